//! What to do about a layer. No I/O and no clock.

use std::time::Duration;

use comal_crds::{RunSpec, TerraformLayer, TerraformRun};
use comal_model::{Purpose, RunPhase, Trigger};
use jiff::Timestamp;

use super::history::{History, Kind};
use super::requests::Requests;
use super::schedule;
use super::target::{Source, Target};
use crate::cluster::Object;
use crate::run::{RunExt, outdated_message};

pub struct Observed {
    pub layer: TerraformLayer,
    pub source: Source,
    pub history: History,
    pub requests: Requests,
    /// The highest number of any run under this name, an earlier namesake's included.
    pub last_number: u32,
    pub retry_delay: Duration,
    /// Why the run that is due could not be created.
    pub obstacle: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum Step {
    Start(Box<RunSpec>),
    Supersede { run: String, message: String },
    AutoApprove { run: String },
    Prune { run: String },
}

/// The next plan: why, and from when on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Due {
    pub trigger: Trigger,
    pub at: Timestamp,
}

impl Observed {
    pub fn target(&self) -> Option<&Target> {
        match &self.source {
            Source::Ready(target) => Some(target),
            Source::Pending | Source::Broken(_) => None,
        }
    }

    /// Someone asked for a plan, and it could start now.
    pub fn has_open_request(&self) -> bool {
        !self.requests.pending.is_empty() && self.history.active().is_none() && self.layer.spec.suspend != Some(true)
    }

    /// One step at a time: each changes what there is to observe.
    pub fn next_step(&self, now: Timestamp) -> Option<Step> {
        let target = self.target()?;
        let name = |run: &TerraformRun| run.name_str().to_owned();
        let unstarted = |run: &&TerraformRun| !run.phase().is_finished() && run.runner().is_none();
        // A queued run that someone waits for goes ahead, so that their request gets an answer.
        let awaited = |run: &TerraformRun| run.phase() == RunPhase::Queued && !run.spec.requests.is_empty();
        if let Some(run) =
            self.history.runs().filter(unstarted).find(|run| run.spec.revision != target.revision && !awaited(run))
        {
            return Some(Step::Supersede { run: name(run), message: outdated_message(run, target) });
        }
        let automatic = |run: &&TerraformRun| run.plan().is_some_and(|plan| target.effective.applies_by_itself(plan));
        if let Some(run) = self.history.waiting().filter(automatic) {
            return Some(Step::AutoApprove { run: name(run) });
        }
        let due = self.due(target);
        if due.at <= now && self.history.active().is_none() && !target.effective.suspended {
            return Some(Step::Start(Box::new(self.new_run(target, due.trigger))));
        }
        self.history.surplus(target.effective.kept_runs).next().map(|run| Step::Prune { run: name(run) })
    }

    pub fn due(&self, target: &Target) -> Due {
        let at_once = |trigger| Due { trigger, at: Timestamp::UNIX_EPOCH };
        if !self.requests.pending.is_empty() {
            return at_once(Trigger::Request);
        }
        let Some(newest) = self.history.newest().filter(|run| run.spec.revision == target.revision) else {
            return at_once(Trigger::Revision);
        };
        let finding = self.history.finding();
        let tried_at = newest.status.as_ref().and_then(|status| status.finished_at.or(status.planned_at));
        // Someone who cancels a run does not want it back before its time.
        let cancelled = newest.phase() == RunPhase::Cancelled;
        let last = match &finding {
            Some(finding) if cancelled => tried_at.unwrap_or(finding.at),
            Some(finding) if finding.kind != Kind::Outdated && finding.run.spec.revision == target.revision => {
                finding.at
            }
            None if cancelled => tried_at.unwrap_or(Timestamp::UNIX_EPOCH),
            _ => return at_once(Trigger::Retry),
        };
        let period = target.effective.period;
        let periodic = Due { trigger: Trigger::Period, at: schedule::next_check(self.layer.uid_str(), period, last) };
        let retried = |run: &TerraformRun| run.spec.failures < target.effective.max_retries && run.may_be_retried();
        match finding.filter(|finding| finding.kind == Kind::PlanFailed && !cancelled && retried(finding.run)) {
            Some(failed) => {
                let wait = schedule::retry_wait(self.retry_delay, failed.run.spec.failures);
                Due { trigger: Trigger::Retry, at: schedule::after(failed.at, wait.min(period)) }
            }
            None => periodic,
        }
    }

    fn new_run(&self, target: &Target, trigger: Trigger) -> RunSpec {
        let failed =
            self.history.finding().filter(|finding| finding.kind == Kind::PlanFailed).map(|finding| &finding.run.spec);
        RunSpec {
            layer: self.layer.name_str().to_owned(),
            layer_uid: self.layer.uid_str().to_owned(),
            number: self.last_number.saturating_add(1),
            purpose: Purpose::Check,
            trigger,
            requests: self.requests.pending.clone(),
            failures: failed
                .filter(|run| run.revision == target.revision)
                .map_or(0, |run| run.failures.saturating_add(1)),
            commit: target.commit.clone(),
            revision: target.revision.clone(),
            repository: target.repository.clone(),
            inputs: target.effective.inputs.clone(),
            timeout_seconds: target.effective.timeout.as_secs().try_into().unwrap_or(u32::MAX),
        }
    }
}
