//! Applying a plan: the saved one if it still fits, and otherwise a new one that the gate accepts.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use comal_wire::runner::{Artifact, Failure};

use super::{Outcome, Site, Task};
use crate::engine::{Engine, LockFile, Transcript};
use crate::failure::{Failed, Result};
use crate::mask::printable;
use crate::plan::{Plan, changes_hash};
use crate::stop::Stop;

/// How long a runner that must stop may take to learn the secrets that its apply made.
const LAST_LOOK: Duration = Duration::from_secs(10);

impl Task {
    /// Leaves a plan in the workspace, ready to apply.
    pub(super) async fn recover_plan(&mut self, site: &mut Site) -> Result<Plan> {
        if self.stop.guard(self.spoke.download(Artifact::SavedPlan, &site.workspace.saved_plan())).await? {
            let failed = match self.restore_plan(site).await {
                Ok(plan) => return Ok(plan),
                Err(failed) if self.stop.reason().is_some() => return Err(failed),
                Err(failed) => failed,
            };
            self.log.write(&format!("\nThe saved plan cannot be used, so it is made again: {}", failed.message));
            site.module = self.check_out(&site.workspace, site.engine.kind).await?;
        } else {
            self.log.write("There is no saved plan, so it is made again.");
        }
        self.init(site, LockFile::Complete).await?;
        self.plan(site).await
    }

    async fn restore_plan(&mut self, site: &mut Site) -> Result<Plan> {
        site.workspace.restore_plan()?;
        self.init(site, LockFile::ReadOnly).await?;
        self.read_plan(site).await
    }

    pub(super) async fn apply(&mut self, site: &Site, plan: Plan) -> Result<Outcome> {
        let Some(mut transcript) = self.apply_if_granted(site, plan).await? else { return Ok(Outcome::Reported) };
        if transcript.refused_outdated_plan() {
            self.log.write("The saved plan is stale, so it is made again.");
            let plan = self.plan(site).await?;
            let Some(second) = self.apply_if_granted(site, plan).await? else { return Ok(Outcome::Reported) };
            transcript = second;
        }
        self.finish_apply(site, transcript).await.map(|()| Outcome::Applied)
    }

    async fn apply_if_granted(&mut self, site: &Site, plan: Plan) -> Result<Option<Transcript>> {
        let hash = changes_hash(&plan, &site.engine.versions.providers);
        drop(plan);
        let answer = self.after_log(self.spoke.begin_apply(hash)).await?;
        if !answer.granted {
            // The session has ended, and the log with it.
            let _ = writeln!(std::io::stdout(), "Nothing is applied: {}", printable(&answer.refusal));
            return Ok(None);
        }
        self.began_applying = true;
        self.start_timer();
        self.log.write("\nApplying");
        let with_variables = site.module.declarations.has_ephemeral;
        site.engine.apply(&site.workspace.plan(), with_variables, &mut self.log).await.map(Some)
    }

    async fn finish_apply(&mut self, site: &Site, mut transcript: Transcript) -> Result<()> {
        let errored_file = Some(site.module.errored_state()).filter(|_| !transcript.succeeded());
        let written = errored_file.as_ref().and_then(|file| std::fs::read(file).ok());
        // The engine dumps its state when it cannot write the file, so a file beside a dump is torn.
        let unsaved = transcript.dumped_state.take().map(String::into_bytes).or(written);
        let rescue = match &unsaved {
            Some(state) => Some(self.spoke.upload(Artifact::ErroredState, state).await),
            None => None,
        };
        let newest_state = errored_file.as_deref().filter(|_| unsaved.is_some());
        if !transcript.held_text().is_empty() && !self.learn_applied_state(&site.engine, newest_state).await {
            transcript.forget_values();
        }
        if site.has_fleeting_secrets {
            transcript.forget_quoted_arguments();
        }
        site.engine.conclude(&transcript, Failure::Apply, "apply", &mut self.log).map_err(|failed| {
            let message = match rescue {
                None => return failed,
                Some(Ok(())) => format!("the state could not be saved, and the spoke keeps a copy; {}", failed.message),
                Some(Err(error)) => format!("the state could be neither saved nor rescued: {error:#}"),
            };
            Failed { message, ..failed }
        })
    }

    /// An apply makes new secrets, and only the state that it leaves tells which they are.
    async fn learn_applied_state(&mut self, engine: &Engine, file: Option<&Path>) -> bool {
        let mut engine = engine.clone();
        if self.stop.reason().is_some() {
            engine.stop = Stop::default();
            engine.stop.expire_after(LAST_LOOK, Duration::ZERO);
        }
        let state = engine.show_json(file).await.ok().and_then(|json| serde_json::from_str(&json).ok());
        state.inspect(|state| self.log.masker.learn_shown_state(state)).is_some()
    }
}
