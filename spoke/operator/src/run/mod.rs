//! Runs: one plan and at most one apply. Every write to a run's status is a `Change`, made by compare-and-swap.

mod annotation;
mod approval;
pub mod automatic;
mod change;
mod consent;
mod controller;
pub mod decide;
pub mod drift;
pub mod gates;
pub mod lease;
mod succession;
#[cfg(test)]
mod tests;
mod transition;

use std::sync::LazyLock;
use std::time::Duration;

pub use approval::{approve, approve_as_reviewed, check_gates};
pub use change::{Actor, Change, Ending, Planned, Verdict};
use comal_crds::{DriftFacts, Reads, Runner, Terms, TerraformRun};
use comal_model::{PlanOutline, PolicyVerdict, Purpose, RunPhase};
pub use controller::control;
use jiff::Timestamp;
use kube::runtime::events::EventType;
pub use succession::{Settlement, Succession, never_repeats, settle};
pub use transition::{INVALID_LAYER, MOCK_OUTPUTS, NOT_STARTED, RUNNER_LOST, STATE_RESCUED, advance};

use crate::cluster::{self, Object};
use crate::error::{Error, Result, retry_conflicts};
use crate::spoke::Spoke;

/// For a runner to start, and for its engine to stop after a timeout.
const WINDING_DOWN: Duration = Duration::from_mins(30);

pub trait RunExt {
    fn phase(&self) -> RunPhase;
    fn plan(&self) -> Option<&PlanOutline>;
    fn runner(&self) -> Option<&Runner>;
    /// By what Terragrunt said that the layer reads, once it has.
    fn revision(&self) -> &str;
    /// Those that its revision was computed by.
    fn reads(&self) -> Option<&Reads>;
    fn caution(&self) -> &str;
    /// What the policies asked when its plan was made.
    fn terms(&self) -> &Terms;
    fn verdicts(&self) -> &[PolicyVerdict];
    fn drift(&self) -> &DriftFacts;
    /// It is a pull request's, and no part of its layer's history.
    fn is_speculative(&self) -> bool;
    /// It is over and tidied, so what it says of its layer is final.
    fn is_settled(&self) -> bool;
    /// It passed the apply gate, so the infrastructure may have changed.
    fn began_applying(&self) -> bool;
    /// Its failure might not happen again with the same code.
    fn may_be_retried(&self) -> bool;
    /// Its apply may still be going on out of sight, so only a person may release its Lease.
    fn lost_its_apply(&self) -> bool;
    /// By when its runner, which keeps the timeouts itself, has surely failed to.
    fn deadline(&self) -> Option<Timestamp>;
}

impl RunExt for TerraformRun {
    fn phase(&self) -> RunPhase {
        self.status.as_ref().map(|status| status.phase).unwrap_or_default()
    }

    fn plan(&self) -> Option<&PlanOutline> {
        self.status.as_ref()?.plan.as_ref()
    }

    fn runner(&self) -> Option<&Runner> {
        self.status.as_ref()?.runner.as_ref()
    }

    fn revision(&self) -> &str {
        self.status.as_ref().and_then(|status| status.revision.as_ref()).unwrap_or(&self.spec.revision)
    }

    fn reads(&self) -> Option<&Reads> {
        self.status.as_ref().and_then(|status| status.reads.as_ref()).or(self.spec.reads.as_ref())
    }

    fn caution(&self) -> &str {
        self.status.as_ref().map_or("", |status| &status.caution)
    }

    fn terms(&self) -> &Terms {
        static NONE: Terms = Terms { approval_rules: Vec::new(), rego: Vec::new() };
        self.status.as_ref().map_or(&NONE, |status| &status.terms)
    }

    fn verdicts(&self) -> &[PolicyVerdict] {
        self.status.as_ref().map_or(&[], |status| &status.verdicts)
    }

    fn drift(&self) -> &DriftFacts {
        static NONE: LazyLock<DriftFacts> = LazyLock::new(DriftFacts::default);
        self.status.as_ref().map_or(&NONE, |status| &status.drift)
    }

    fn is_speculative(&self) -> bool {
        self.spec.purpose == Purpose::Speculative
    }

    fn is_settled(&self) -> bool {
        let is_tidied = self.metadata.finalizers.as_ref().is_none_or(Vec::is_empty);
        self.phase().is_finished() && is_tidied && !self.lost_its_apply()
    }

    fn began_applying(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.applied_by.is_some())
    }

    fn may_be_retried(&self) -> bool {
        let hopeless = [INVALID_LAYER, MOCK_OUTPUTS, STATE_RESCUED];
        self.status.as_ref().is_some_and(|status| !hopeless.contains(&status.reason.as_str()))
    }

    fn lost_its_apply(&self) -> bool {
        self.began_applying() && self.status.as_ref().is_some_and(|status| status.reason == RUNNER_LOST)
    }

    fn deadline(&self) -> Option<Timestamp> {
        let plan_and_apply = Duration::from_secs(self.spec.timeout_seconds.into()) * 2;
        self.runner()?.started_at.checked_add(plan_and_apply + WINDING_DOWN).ok()
    }
}

/// Changes the run exactly as it was observed, or fails with a conflict.
pub async fn change_once(spoke: &Spoke, run: &TerraformRun, change: &Change) -> Result<TerraformRun> {
    let status = Some(advance(run, change, Timestamp::now()).map_err(Error::Refused)?);
    if status == run.status {
        return Ok(run.clone());
    }
    let api = run.api::<TerraformRun>(&spoke.client);
    let changed =
        api.replace_status(run.name_str(), &Default::default(), &TerraformRun { status, ..run.clone() }).await?;
    if let Some(status) = changed.status.as_ref().filter(|status| status.phase != run.phase()) {
        tracing::info!(namespace = run.namespace_str(), run = run.name_str(), phase = %status.phase, "{}", status.message);
        announce_phase(spoke, &changed);
    }
    if let Some(runner) = run.runner().filter(|_| changed.runner().is_none() && !changed.lost_its_apply()) {
        spoke.executor.dismiss(run, runner).await;
    }
    Ok(changed)
}

/// The phases of a routine check that finds nothing new would only drown the others.
fn announce_phase(spoke: &Spoke, run: &TerraformRun) {
    let kind = match run.phase() {
        RunPhase::Queued | RunPhase::Planning | RunPhase::NoChanges | RunPhase::Previewed | RunPhase::Merged => return,
        RunPhase::Failed => EventType::Warning,
        _ => EventType::Normal,
    };
    let (client, run, status) = (spoke.client.clone(), run.clone(), run.status.clone().unwrap_or_default());
    tokio::spawn(async move { cluster::announce(&client, &run, kind, &status.reason, &status.message).await });
}

/// Changes the run as it is now. For changes whose own rules say whether they still make sense.
pub async fn change(spoke: &Spoke, run: &TerraformRun, change: &Change) -> Result<TerraformRun> {
    retry_conflicts(|| async {
        let current =
            reread(spoke, run).await?.ok_or_else(|| Error::refused(format!("run {} is gone", run.name_str())))?;
        change_once(spoke, &current, change).await
    })
    .await
}

async fn reread(spoke: &Spoke, run: &TerraformRun) -> Result<Option<TerraformRun>> {
    let current = run.api::<TerraformRun>(&spoke.client).get_opt(run.name_str()).await?;
    Ok(current.filter(|current| current.uid_str() == run.uid_str()))
}
