//! Making a plan, and reporting it.

use std::fs;

use anyhow::Context;
use comal_wire::runner::{self, Artifact, Assignment, Failure, ReportPlanRequest};
use ring::digest::{SHA256, digest};
use serde_json::Value;

use super::hooks::Hook;
use super::step::Stepped;
use super::{Site, Task};
use crate::engine::{Arguments, LockFile, Step, Transcript};
use crate::failure::{Failed, Result};
use crate::inventory::resources_json;
use crate::module::backend::Location;
use crate::plan::{Plan, changes_hash, shape, summarize};
use crate::state::State;
use crate::terragrunt::Survey;
use crate::workspace::{Snapshot, remove};

/// The plan in the workspace.
pub struct Planned {
    pub(super) plan: Plan,
    /// As the engine printed it, kept out of the hooks' reach. Empty if there is no policy to read it.
    json: String,
    pub location: Location,
    pub changes_hash: Vec<u8>,
    /// Of the file, as it was when it was read.
    file_hash: Vec<u8>,
    /// What it was made from. Not known for a saved plan.
    state: Option<State>,
    lock_was_free: bool,
    /// Why the engine stopped. The plan then lacks some resources.
    pub(super) failure: Option<Failed>,
}

pub(super) struct Wishes {
    /// Take the state's lock, to see whether it is free.
    pub locks: bool,
    /// Read the plan even if the engine says that it is empty.
    pub shows: bool,
}

impl Planned {
    pub fn variables(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.plan.variables.as_object().into_iter().flatten().map(|(name, variable)| (name, &variable["value"]))
    }

    pub(super) fn hash_changes(&mut self, site: &Site) {
        self.changes_hash = changes_hash(&self.plan, &site.engine.versions.providers, &self.location.hash);
    }

    /// What is applied must be what was hashed.
    pub fn check_untouched(&self, site: &Site) -> Result<()> {
        match file_hash(site) {
            Ok(hash) if hash == self.file_hash => Ok(()),
            _ => Err(Failed::new(Failure::Hook, "a hook changed the plan file, which hooks may only read")),
        }
    }
}

impl Task {
    pub(super) async fn plan(&mut self, site: &mut Site) -> Result<Planned> {
        self.survey(site).await?;
        if self.has_plan_flag("-destroy") && site.survey.as_ref().is_some_and(Survey::prevents_destroy) {
            return Err(Failed::invalid_layer("the unit sets prevent_destroy; remove that to destroy it"));
        }
        let Stepped { outcome, terragrunt: ended } =
            self.step(site, Step::Plan, LockFile::Complete, Self::run_plan).await;
        // A plan often fails on a mock, which is then the thing to tell.
        let may_blame_mocks = outcome.as_ref().err().is_none_or(|failed| failed.kind == Failure::Plan);
        if let (Some(terragrunt), Some(survey), Some(ended), true) =
            (&site.terragrunt, &site.survey, ended, may_blame_mocks)
        {
            let detail = outcome.as_ref().err().map(|failed| failed.detail.clone()).unwrap_or_default();
            terragrunt.refuse_mocks(survey, &ended).map_err(|failed| Failed { detail, ..failed })?;
        }
        let planned = outcome?;
        self.run_hooks(site, Hook::AfterPlan { has_changes: planned.plan.has_changes() }).await?;
        planned.check_untouched(site).map(|()| planned)
    }

    /// Secrets are learned in the order that output needs them: the state's before any progress,
    /// and the plan's before any diagnostic or value.
    async fn run_plan(&mut self, site: &mut Site, arguments: Arguments) -> Result<Planned> {
        let mut state = self.read_state(&site.engine).await;
        if self.has_hook(Hook::BeforePlan) {
            self.run_hooks(site, Hook::BeforePlan).await?;
            state = self.read_state(&site.engine).await;
        }
        self.learn_variables(site, &arguments);
        if site.keeps_state_in_cluster() {
            self.name_workspace(site)?;
        }
        let (engine, file) = (&site.engine, site.workspace.plan());
        self.log.write(&format!("\nPlanning with {} {}", engine.kind.program(), engine.versions.engine));
        let before = site.terragrunt.is_some().then(|| Snapshot::take(&site.workspace.checkout()));
        let Assignment { checks_lock, is_speculative, .. } = self.assignment;
        let locks = checks_lock && !is_speculative && self.assignment.task() == runner::Task::Plan;
        let shows = self.reads_empty_plan(site) || !state.as_ref().is_ok_and(State::marks_all_secrets);
        let (planned, lock_was_free) = self.make_plan(site, &arguments, Wishes { locks, shows }).await?;
        let planned = self.tolerate(site, &arguments, planned).await?;
        let text = if planned.plan.has_changes() { engine.show_text(&file).await? } else { "\nNo changes.".to_owned() };
        self.log.write(&text);
        if let Some(before) = before {
            site.workspace.keep_made_files(&before, &engine.module)?;
        }
        // Where the state could not be read, the plan has usually failed too, with a better message.
        Ok(Planned { state: Some(state?), lock_was_free, ..planned })
    }

    /// Whether anything needs a plan's JSON even if it changes nothing.
    fn reads_empty_plan(&self, site: &Site) -> bool {
        let Assignment { policies, ignore_rules, plan_flags, .. } = &self.assignment;
        self.assignment.task() != runner::Task::Plan
            || !(policies.is_empty() && ignore_rules.is_empty() && plan_flags.is_empty())
            || self.has_hook(Hook::AfterPlan { has_changes: false })
            || site.terragrunt.is_some()
    }

    /// One that failed late is returned with its failure. Also says whether it took the state's lock.
    pub(super) async fn make_plan(
        &mut self,
        site: &Site,
        arguments: &Arguments,
        Wishes { locks, shows }: Wishes,
    ) -> Result<(Planned, bool)> {
        let (engine, file) = (&site.engine, site.workspace.plan());
        remove(&file)?;
        let (mut transcript, took_lock) = self.plan_with_lock_if_asked(site, arguments, locks).await?;
        // Most checks end so, and `show` would start every provider once more.
        if !shows && transcript.is_uneventful() {
            return Ok((self.take_plan(site, Plan::default(), String::new())?, took_lock));
        }
        // A plan that fails late is still written, with its marks.
        let planned = if file.exists() { Some(self.read_plan(site).await) } else { None };
        if matches!(planned, Some(Err(_))) {
            self.has_unknown_secrets = true;
            transcript.forget_values();
        }
        if site.has_fleeting_secrets() {
            transcript.forget_quoted_arguments();
        }
        let planned = match (engine.conclude(&transcript, Failure::Plan, "plan", &mut self.log).err(), planned) {
            (failure, Some(Ok(planned))) if planned.plan.errored => {
                let marked = || Failed::new(Failure::Plan, "the engine marked its plan as failed; see the log");
                Planned { failure: Some(failure.unwrap_or_else(marked)), ..planned }
            }
            (Some(failed), _) => return Err(failed),
            (None, planned) => planned.context("the engine wrote no plan")??,
        };
        Ok((planned, took_lock))
    }

    /// Also says whether this was the attempt with the lock.
    async fn plan_with_lock_if_asked(
        &mut self,
        site: &Site,
        arguments: &Arguments,
        locks: bool,
    ) -> Result<(Transcript, bool)> {
        let (engine, file) = (&site.engine, site.workspace.plan());
        if locks {
            let transcript = engine.plan(arguments, &file, true, &mut self.log).await?;
            if transcript.lock.is_some() || transcript.lock_error().is_none() {
                return Ok((transcript, true));
            }
            self.log.write("The state's lock cannot be taken, as with read-only access, so it is not checked.");
        }
        Ok((engine.plan(arguments, &file, false, &mut self.log).await?, false))
    }

    pub(super) async fn read_plan(&mut self, site: &Site) -> Result<Planned> {
        let json = site.engine.show_json(Some(&site.workspace.plan())).await?;
        let mut plan = Plan::parse(&json)?;
        self.log.masker.learn_plan(&plan);
        if self.has_plan_flag("-refresh-only") {
            plan = plan.into_refresh();
        }
        if self.assignment.hooks.is_some() {
            fs::write(site.workspace.plan_json(), &json).context("cannot write the plan's JSON")?;
        }
        self.take_plan(site, plan, if self.assignment.policies.is_empty() { String::new() } else { json })
    }

    fn take_plan(&self, site: &Site, plan: Plan, json: String) -> Result<Planned> {
        let (file_hash, location) = (file_hash(site)?, site.location(&self.assignment)?);
        let changes_hash = changes_hash(&plan, &site.engine.versions.providers, &location.hash);
        Ok(Planned { plan, json, location, changes_hash, file_hash, state: None, lock_was_free: false, failure: None })
    }

    /// Returns whether to go on and apply.
    pub(super) async fn report_plan(&mut self, site: &Site, planned: &Planned) -> Result<bool> {
        let verdicts = self.judge(&planned.json).await?;
        let summary = summarize(&planned.plan, &self.log.masker);
        if summary.changes && !self.assignment.discards_plan && !self.assignment.is_speculative {
            fs::write(site.workspace.planned_location(), &planned.location.hash).context("cannot save the plan")?;
            let archive = site.workspace.pack_plan(&site.given, &site.folder)?;
            self.stop.guard(self.spoke.upload(Artifact::SavedPlan, &archive)).await?;
        }
        let report = ReportPlanRequest {
            summary_json: serde_json::to_vec(&summary).context("cannot write the summary")?,
            changes_hash: planned.changes_hash.clone(),
            resources_json: planned.state.as_ref().map(|it| resources_json(it, &self.log.masker)).unwrap_or_default(),
            shape: shape(&planned.plan),
            engine_version: site.engine.versions.engine.clone(),
            terragrunt_version: site.tools.terragrunt.as_ref().map(|found| found.version.clone()).unwrap_or_default(),
            state: planned.state.as_ref().map(|state| state.facts(&planned.location)),
            outputs: planned.state.as_ref().map(|state| state.outputs(&self.log.masker)),
            lock_was_free: planned.lock_was_free,
            verdicts,
        };
        Ok(self.after_log(self.spoke.report_plan(report)).await?.apply)
    }

    pub(super) fn has_plan_flag(&self, flag: &str) -> bool {
        self.assignment.plan_flags.iter().any(|given| given == flag)
    }
}

fn file_hash(site: &Site) -> anyhow::Result<Vec<u8>> {
    Ok(digest(&SHA256, &fs::read(site.workspace.plan()).context("cannot read the plan")?).as_ref().to_vec())
}
