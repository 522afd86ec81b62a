//! What a layer's runs say about it.

use std::sync::Arc;

use comal_crds::{KnownState, OutputFacts, Reads, TerraformLayer, TerraformRun};
use comal_model::{Cause, PlanOutline, Purpose, RunPhase, StateLock};
use jiff::Timestamp;

use crate::cluster::Object;
use crate::error::Result;
use crate::run::RunExt;
use crate::spoke::Spoke;
use crate::state;

/// One layer's runs, oldest first. Only its checks speak of the whole layer: a one-off can do no more
/// than put that in doubt.
pub struct History {
    runs: Vec<Arc<TerraformRun>>,
    /// From the status, since the run that last told anything may have been deleted.
    recorded_at: Option<Timestamp>,
}

/// The latest thing that was learnt about the infrastructure.
pub struct Finding<'a> {
    pub kind: Kind,
    /// The run that stands for it. For a merged run, that is the one that it was merged into.
    pub run: &'a TerraformRun,
    pub at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    InSync,
    Changes,
    /// Nothing was touched.
    PlanFailed,
    /// Some changes may have been made.
    ApplyFailed,
    /// The last plan was overtaken, and no newer one has finished.
    Outdated,
}

impl History {
    /// Leaves out the runs of earlier namesakes, and of pull requests.
    pub fn new(layer: &TerraformLayer, mut runs: Vec<Arc<TerraformRun>>) -> Self {
        runs.retain(|run| run.spec.layer_uid == layer.uid_str() && !run.is_speculative());
        runs.sort_by_key(|run| run.spec.number);
        Self { runs, recorded_at: recorded_at(layer) }
    }

    pub async fn read(spoke: &Spoke, layer: &TerraformLayer) -> Result<Self> {
        Ok(Self::new(layer, super::read_runs(spoke, layer).await?))
    }

    pub fn runs(&self) -> impl DoubleEndedIterator<Item = &TerraformRun> {
        self.runs.iter().map(Arc::as_ref)
    }

    pub fn checks(&self) -> impl DoubleEndedIterator<Item = &TerraformRun> {
        self.runs().filter(|run| run.spec.purpose == Purpose::Check)
    }

    /// A run with a runner comes before one that waits to start.
    pub fn active(&self) -> Option<&TerraformRun> {
        self.runs().filter(|run| run.phase().is_active()).min_by_key(|run| run.runner().is_none())
    }

    pub fn waiting(&self) -> Option<&TerraformRun> {
        self.checks().rfind(|run| run.phase() == RunPhase::AwaitingApproval)
    }

    pub fn last_applied(&self) -> Option<&TerraformRun> {
        self.checks().rfind(|run| run.phase() == RunPhase::Applied)
    }

    /// The last check that left the infrastructure equal to its code, or found it so.
    pub fn last_in_sync(&self) -> Option<&TerraformRun> {
        self.checks().filter(|run| kind(run) == Kind::InSync).max_by_key(|run| learnt_at(run))
    }

    /// Of any purpose, and however it ended.
    pub fn last_apply(&self) -> Option<&TerraformRun> {
        let applies = self.runs().filter(|run| run.began_applying() && run.phase().is_finished());
        applies.max_by_key(|run| run.status.as_ref().and_then(|status| status.finished_at))
    }

    pub fn latest_plan(&self) -> Option<&PlanOutline> {
        self.checks().rev().find_map(RunExt::plan)
    }

    /// What Terragrunt last said that the layer reads.
    pub fn reads(&self) -> Option<&Reads> {
        self.word_on_reads()?.status.as_ref()?.reads.as_ref()
    }

    fn word_on_reads(&self) -> Option<&TerraformRun> {
        self.runs().rfind(|run| run.status.as_ref().is_some_and(|status| status.reads.is_some()))
    }

    pub fn known_state(&self, layer: &TerraformLayer) -> Option<KnownState> {
        state::known_state(layer.status.as_ref().and_then(|status| status.known_state.as_ref()), self.runs())
    }

    pub fn outputs<'a>(&'a self, layer: &'a TerraformLayer) -> Option<&'a OutputFacts> {
        let recorded = layer.status.as_ref().and_then(|status| status.outputs.as_ref());
        self.runs()
            .filter_map(|run| run.status.as_ref()?.outputs.as_ref())
            .chain(recorded)
            .max_by_key(|outputs| outputs.at)
    }

    /// The revision that was last seen in place, unless an apply has begun since.
    pub fn applied_revision(&self, recorded: Option<&String>) -> Option<String> {
        let only_drifted = |run: &TerraformRun| run.plan().is_some_and(|plan| plan.cause == Cause::Outside);
        match self.finding() {
            _ if self.runs().any(|run| run.phase() == RunPhase::Applying) => None,
            Some(Finding { kind: Kind::InSync, run, .. }) if !lacks_outputs(run) => Some(run.revision().into()),
            Some(Finding { run, .. }) if run.began_applying() => None,
            Some(Finding { kind: Kind::Changes, run, .. }) if only_drifted(run) => Some(run.revision().into()),
            _ => recorded.cloned(),
        }
    }

    pub fn state_lock(&self) -> Option<&StateLock> {
        self.word_on_lock()?.status.as_ref()?.state_lock.as_ref()
    }

    /// While it may, plans look for the lock.
    pub fn may_be_locked(&self, layer: &TerraformLayer) -> bool {
        let word = self.word_on_lock().and_then(|run| run.status.as_ref());
        word.is_some_and(|status| status.state_lock.is_some() || status.lock_left)
            || self.known_state(layer).is_some_and(|known| known.killed_apply.is_some())
    }

    /// The last run that met a lock, may have left one, or showed that there is none.
    fn word_on_lock(&self) -> Option<&TerraformRun> {
        let spoke_at = |run: &TerraformRun| {
            let status = run.status.as_ref()?;
            let is_free = matches!(status.phase, RunPhase::Applied | RunPhase::Unlocked);
            let is_final = is_free || status.state_lock.is_some() || status.lock_left;
            if is_final { status.finished_at } else { status.planned_at.filter(|_| status.lock_was_free) }
        };
        self.runs().filter(|run| spoke_at(run).is_some()).max_by_key(|run| spoke_at(run))
    }

    /// By time and not by number: an older run may be applied after a newer one has failed.
    pub fn finding(&self) -> Option<Finding<'_>> {
        let (at, run) = self.latest_lesson()?;
        let holder = match run.phase() {
            RunPhase::Merged => {
                self.checks().find(|holder| holder.metadata.name.as_ref() == run.plan().map(|plan| &plan.run))
            }
            _ => Some(run),
        };
        Some(Finding { kind: holder.map_or(Kind::Outdated, kind), run: holder.unwrap_or(run), at })
    }

    fn latest_lesson(&self) -> Option<(Timestamp, &TerraformRun)> {
        let lessons = self.runs().filter_map(|run| Some((learnt_at(run)?, run)));
        lessons.max_by_key(|(at, _)| *at).filter(|(at, _)| Some(*at) >= self.recorded_at)
    }

    pub fn learnt_at(&self) -> Option<Timestamp> {
        self.latest_lesson().map(|(at, _)| at).or(self.recorded_at)
    }

    /// When a plan or an apply last showed how the infrastructure stands.
    pub fn checked_at(&self) -> Option<Timestamp> {
        let checked = |run: &TerraformRun| {
            let status = run.status.as_ref()?;
            if status.phase == RunPhase::Applied { status.finished_at } else { status.planned_at }
        };
        self.checks().filter_map(checked).max()
    }

    /// Finished runs beyond the newest `keep`, but none that the layer's status rests on.
    pub fn surplus(&self, keep: usize) -> impl Iterator<Item = &TerraformRun> {
        let needed = [
            self.runs().next_back(),
            self.checks().next_back(),
            self.checks().rfind(|run| run.plan().is_some()),
            self.last_applied(),
            self.last_in_sync(),
            self.last_apply(),
            self.runs().rfind(|run| run.spec.purpose == Purpose::Heal),
            self.latest_lesson().map(|(_, run)| run),
            self.finding().map(|finding| finding.run),
            self.word_on_lock(),
            self.word_on_reads(),
        ];
        let holder = self.latest_plan().map(|plan| &plan.run);
        self.runs().rev().filter(|run| run.phase().is_finished()).skip(keep).filter(move |run| {
            let is_needed = needed.iter().flatten().any(|needed| needed.spec.number == run.spec.number);
            !is_needed && run.metadata.name.as_ref() != holder && run.metadata.deletion_timestamp.is_none()
        })
    }
}

/// It was applied, and could not report the outputs that it left.
pub fn lacks_outputs(run: &TerraformRun) -> bool {
    let status = run.status.as_ref().filter(|status| status.phase == RunPhase::Applied);
    status.is_some_and(|status| status.outputs.as_ref().is_some_and(|outputs| Some(outputs.at) <= status.planned_at))
}

fn recorded_at(layer: &TerraformLayer) -> Option<Timestamp> {
    layer.status.as_ref()?.learnt_at
}

/// The layer's status lacks what this run has told, so the run must not go yet.
pub fn has_yet_to_record(layer: &TerraformLayer, run: &TerraformRun) -> bool {
    let is_owner = layer.uid_str() == run.spec.layer_uid && layer.metadata.deletion_timestamp.is_none();
    is_owner && !run.is_speculative() && learnt_at(run) > recorded_at(layer)
}

fn learnt_at(run: &TerraformRun) -> Option<Timestamp> {
    let status = run.status.as_ref()?;
    if run.spec.purpose != Purpose::Check {
        let touched_state = run.began_applying() || status.phase == RunPhase::Unlocked || status.state_lock.is_some();
        return status.finished_at.or(run.runner().map(|runner| runner.started_at)).filter(|_| touched_state);
    }
    match kind(run) {
        Kind::InSync | Kind::PlanFailed | Kind::ApplyFailed => status.finished_at,
        Kind::Changes | Kind::Outdated => status.planned_at,
    }
}

fn kind(run: &TerraformRun) -> Kind {
    use RunPhase::*;
    let met_a_lock = run.status.as_ref().is_some_and(|status| status.state_lock.is_some());
    match run.phase() {
        Failed | Cancelled if run.began_applying() && !met_a_lock => Kind::ApplyFailed,
        Failed => Kind::PlanFailed,
        _ if run.spec.purpose != Purpose::Check => Kind::Outdated,
        NoChanges | Applied => Kind::InSync,
        AwaitingApproval | Approved | Applying | Cancelled | Merged => Kind::Changes,
        Queued | Planning | Previewed | Superseded | Unlocked | Unknown => Kind::Outdated,
    }
}
