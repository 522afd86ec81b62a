//! What a layer's runs say about it.

use std::sync::Arc;

use comal_crds::TerraformRun;
use comal_model::{PlanOutline, RunPhase};
use jiff::Timestamp;

use crate::run::RunExt;

/// One layer's runs, oldest first.
pub struct History(Vec<Arc<TerraformRun>>);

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
    pub fn new(mut runs: Vec<Arc<TerraformRun>>) -> Self {
        runs.sort_by_key(|run| run.spec.number);
        Self(runs)
    }

    pub fn runs(&self) -> impl DoubleEndedIterator<Item = &TerraformRun> {
        self.0.iter().map(Arc::as_ref)
    }

    pub fn newest(&self) -> Option<&TerraformRun> {
        self.runs().next_back()
    }

    /// A run with a runner comes before one that waits for the Lease.
    pub fn active(&self) -> Option<&TerraformRun> {
        self.runs().filter(|run| run.phase().is_active()).min_by_key(|run| run.runner().is_none())
    }

    pub fn waiting(&self) -> Option<&TerraformRun> {
        self.runs().rfind(|run| run.phase() == RunPhase::AwaitingApproval)
    }

    pub fn last_applied(&self) -> Option<&TerraformRun> {
        self.runs().rfind(|run| run.phase() == RunPhase::Applied)
    }

    pub fn latest_plan(&self) -> Option<&PlanOutline> {
        self.runs().rev().find_map(RunExt::plan)
    }

    /// By time and not by number: an older run may be applied after a newer one has failed.
    pub fn finding(&self) -> Option<Finding<'_>> {
        let (at, run) = self.runs().filter_map(|run| Some((learnt_at(run)?, run))).max_by_key(|(at, _)| *at)?;
        let holder = match run.phase() {
            RunPhase::Merged => {
                self.runs().find(|holder| holder.metadata.name.as_ref() == run.plan().map(|plan| &plan.run))
            }
            _ => Some(run),
        };
        Some(Finding { kind: holder.map_or(Kind::Outdated, kind), run: holder.unwrap_or(run), at })
    }

    /// When a plan or an apply last showed how the infrastructure stands.
    pub fn checked_at(&self) -> Option<Timestamp> {
        let checked = |run: &TerraformRun| {
            let status = run.status.as_ref()?;
            if status.phase == RunPhase::Applied { status.finished_at } else { status.planned_at }
        };
        self.runs().filter_map(checked).max()
    }

    /// Finished runs beyond the newest `keep`, but none that the layer's status rests on.
    pub fn surplus(&self, keep: usize) -> impl Iterator<Item = &TerraformRun> {
        let finding = self.finding();
        let planned = self.runs().rfind(|run| run.plan().is_some());
        let needed = [self.newest(), self.last_applied(), planned, finding.map(|finding| finding.run)];
        let holder = self.latest_plan().map(|plan| &plan.run);
        self.runs().rev().filter(|run| run.phase().is_finished()).skip(keep).filter(move |run| {
            let is_needed = needed.iter().flatten().any(|needed| needed.spec.number == run.spec.number);
            !is_needed && run.metadata.name.as_ref() != holder && run.metadata.deletion_timestamp.is_none()
        })
    }
}

fn learnt_at(run: &TerraformRun) -> Option<Timestamp> {
    let status = run.status.as_ref()?;
    match kind(run) {
        Kind::InSync | Kind::PlanFailed | Kind::ApplyFailed => status.finished_at,
        Kind::Changes | Kind::Outdated => status.planned_at,
    }
}

fn kind(run: &TerraformRun) -> Kind {
    use RunPhase::*;
    match run.phase() {
        NoChanges | Applied => Kind::InSync,
        Failed | Cancelled if run.began_applying() => Kind::ApplyFailed,
        Failed => Kind::PlanFailed,
        AwaitingApproval | Approved | Applying | Cancelled | Merged => Kind::Changes,
        Queued | Planning | Superseded | Unknown => Kind::Outdated,
    }
}
