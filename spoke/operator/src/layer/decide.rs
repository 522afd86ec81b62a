//! What to do about a layer. No I/O and no clock.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use comal_crds::{RunSpec, TerraformLayer, TerraformRun};
use comal_model::{Coverage, Episode, Purpose, RunPhase, StateLock, Trigger, clip};
use jiff::Timestamp;

use super::episodes;
use super::history::{History, Kind};
use super::requests::{OneOff, Requests, Unlock, requesters};
pub use super::target::Source;
use super::target::Target;
use crate::cluster::Object;
use crate::run::{Actor, RunExt, automatic, gates};

pub struct Observed {
    pub layer: TerraformLayer,
    pub source: Source,
    pub history: History,
    /// Those in the status, brought up to date by the history.
    pub episodes: Vec<Episode>,
    pub requests: Requests,
    /// The highest number of any run under this name, an earlier namesake's included.
    pub last_number: u32,
    pub retry_delay: Duration,
    /// Those of its outputs that other layers take.
    pub wanted_outputs: BTreeSet<String>,
    /// As in the status.
    pub upstream: Option<String>,
    /// Why the run that is due could not be created.
    pub obstacle: Option<String>,
    /// `None` until the watches know.
    pub coverage: Option<Coverage>,
}

#[derive(Debug, PartialEq)]
pub enum Step {
    Start(Box<RunSpec>),
    Supersede {
        run: String,
        message: String,
    },
    AutoApprove {
        run: String,
        by: Actor,
    },
    /// Remove the unlock annotation, which must not take effect later, when nobody expects it.
    ForgetUnlock {
        refusal: Option<String>,
    },
    Prune {
        run: String,
    },
}

fn name(run: &TerraformRun) -> String {
    run.name_str().to_owned()
}

/// Only the lock that a person has been shown is removed.
pub fn refuse_unlock(lock: Option<&StateLock>, id: &str) -> Option<String> {
    match lock {
        Some(lock) if lock.id == id => None,
        Some(lock) => Some(format!("the state's lock has the id {}, not {}", lock.id, clip(id, 128))),
        None => Some("no run has found the state locked".into()),
    }
}

impl Observed {
    /// With its source still pending. `runs` are all that bear the layer's name.
    pub fn new(layer: TerraformLayer, runs: Vec<Arc<TerraformRun>>, retry_delay: Duration) -> Self {
        let recorded = layer.status.as_ref().and_then(|status| status.last_run_number);
        let last_number =
            runs.iter().filter(|run| !run.is_speculative()).map(|run| run.spec.number).chain(recorded).max();
        let last_number = last_number.unwrap_or(0);
        let history = History::new(&layer, runs);
        let (episodes, requests) = (history.episodes(&layer), Requests::of(&layer, history.runs()));
        let (source, (wanted_outputs, upstream, obstacle, coverage)) = (Source::Pending, Default::default());
        Self {
            layer,
            source,
            history,
            episodes,
            requests,
            last_number,
            retry_delay,
            wanted_outputs,
            upstream,
            obstacle,
            coverage,
        }
    }

    #[must_use]
    pub fn with_source(self, mut source: Source, now: Timestamp) -> Self {
        if let Source::Ready(target) = &mut source {
            self.history.inform_with(&self.layer, &self.episodes, &mut target.effective, now);
        }
        Self { source, ..self }
    }

    pub fn target(&self) -> Option<&Target> {
        match &self.source {
            Source::Ready(target) => Some(target),
            Source::Pending | Source::Broken(_) => None,
        }
    }

    /// Someone asked for a plan, and its run could be created now.
    pub fn has_open_request(&self, now: Timestamp) -> bool {
        let is_free = self.checks_in_the_way(now).all(is_unawaited);
        let has_one_off = !self.requests.one_offs.is_empty() && self.target().is_some();
        !self.layer.is_suspended() && (has_one_off || (!self.requests.plans.is_empty() && is_free))
    }

    /// One step at a time: each changes what there is to observe.
    pub fn next_step(&self, now: Timestamp) -> Option<Step> {
        let target = self.target()?;
        self.supersede(target)
            .or_else(|| self.unlock(target, self.requests.unlock.as_ref()?))
            .or_else(|| self.auto_approve(target, now))
            .or_else(|| self.start(target, now))
            .or_else(|| self.prune(target))
    }

    fn supersede(&self, target: &Target) -> Option<Step> {
        // A queued run that someone waits for goes ahead, so that their request gets an answer.
        let may_go = |run: &&TerraformRun| match run.phase() {
            RunPhase::Queued => is_unawaited(run),
            phase => !phase.is_finished() && run.runner().is_none(),
        };
        let mut runs = self.history.runs().filter(may_go);
        runs.find_map(|run| {
            let needless = || self.is_needless_heal(run).then(|| "a later plan found no drift".into());
            Some(Step::Supersede { message: gates::outdated(run, target).or_else(needless)?, run: name(run) })
        })
    }

    fn unlock(&self, target: &Target, Unlock { lock_id, id }: &Unlock) -> Option<Step> {
        let recorded = self.layer.status.as_ref().and_then(|status| status.last_run_number);
        let answers = |run: &TerraformRun| {
            run.spec.lock_id.as_ref() == Some(lock_id) && (run.phase().is_active() || Some(run.spec.number) > recorded)
        };
        Some(match refuse_unlock(self.history.state_lock(), lock_id) {
            _ if self.history.runs().any(answers) => Step::ForgetUnlock { refusal: None },
            refusal @ Some(_) => Step::ForgetUnlock { refusal },
            None => Step::Start(Box::new(RunSpec {
                purpose: Purpose::Unlock,
                lock_id: Some(lock_id.clone()),
                ..self.new_run(target, Trigger::Request, vec![id.clone()])
            })),
        })
    }

    fn auto_approve(&self, target: &Target, now: Timestamp) -> Option<Step> {
        let mut waiting = self.history.runs().rev().filter(|run| run.phase() == RunPhase::AwaitingApproval);
        let (run, by) = waiting.find_map(|run| Some((run, automatic::approver(&target.effective, run)?)))?;
        automatic::could_apply(&target.effective, &by, now).then(|| Step::AutoApprove { run: name(run), by })
    }

    fn start(&self, target: &Target, now: Timestamp) -> Option<Step> {
        if target.effective.suspended {
            return None;
        }
        if let Some(OneOff { id, options }) = self.requests.one_offs.first() {
            let run = self.new_run(target, Trigger::Request, vec![id.clone()]);
            return Some(Step::Start(Box::new(RunSpec {
                purpose: options.purpose(),
                options: options.clone(),
                ..run
            })));
        }
        if let Some((heal, _)) = self.next_heal(target, now).filter(|(_, at)| *at <= now) {
            return Some(Step::Start(Box::new(heal)));
        }
        let due = Some(self.due(target)).filter(|due| due.at <= now)?;
        match self.checks_in_the_way(now).next() {
            None => Some(Step::Start(Box::new(self.new_check(target, due.trigger)))),
            Some(run) if due.trigger == Trigger::Change && is_unawaited(run) && run.spec.trigger == Trigger::Period => {
                Some(Step::Supersede { run: name(run), message: "a plan for a change takes its place".into() })
            }
            // A person does not wait at the back of the queue for a routine check.
            Some(run) if due.trigger == Trigger::Request && is_unawaited(run) => {
                Some(Step::Supersede { run: name(run), message: "a requested plan takes its place".into() })
            }
            Some(_) => None,
        }
    }

    /// Checks go on while an approved plan waits for its window, which may take days.
    pub fn checks_in_the_way(&self, now: Timestamp) -> impl Iterator<Item = &TerraformRun> {
        let waits_for_window = move |run: &TerraformRun| {
            let is_idle = run.phase() == RunPhase::Approved && run.runner().is_none();
            is_idle && self.target().is_some_and(|target| gates::hold(&target.effective, run, now).is_some())
        };
        self.history.checks().filter(move |run| run.phase().is_active() && !waits_for_window(run))
    }

    fn prune(&self, target: &Target) -> Option<Step> {
        // What the runs taught must be in the status before they go.
        let recorded = self.layer.status.as_ref().and_then(|status| status.known_state.clone());
        let run = self.history.surplus(target.effective.kept_runs).next()?;
        let is_recorded =
            recorded == self.history.known_state(&self.layer) && episodes::recorded(&self.layer) == self.episodes;
        is_recorded.then(|| Step::Prune { run: name(run) })
    }

    fn new_check(&self, target: &Target, trigger: Trigger) -> RunSpec {
        let failed = self.history.finding().filter(|finding| finding.kind == Kind::PlanFailed).map(|found| found.run);
        RunSpec {
            failures: failed
                .filter(|run| run.revision() == target.revision)
                .map_or(0, |run| run.spec.failures.saturating_add(1)),
            ..self.new_run(target, trigger, self.requests.plans.clone())
        }
    }

    pub(super) fn new_run(&self, target: &Target, trigger: Trigger, requests: Vec<String>) -> RunSpec {
        // A retry still answers whoever asked.
        let retried = self
            .history
            .checks()
            .next_back()
            .filter(|run| trigger == Trigger::Retry && run.revision() == target.revision);
        RunSpec {
            layer: self.layer.name_str().to_owned(),
            layer_uid: self.layer.uid_str().to_owned(),
            number: self.last_number.saturating_add(1),
            trigger,
            disturbance: self.disturbance(),
            requesters: retried.map_or_else(|| requesters(&self.layer, &requests), |run| run.spec.requesters.clone()),
            requests,
            commit: target.commit.clone(),
            revision: target.revision.clone(),
            reads: self.history.reads().filter(|_| target.effective.inputs.terragrunt).cloned(),
            wanted_outputs: self.wanted_outputs.iter().cloned().collect(),
            repository: target.repository.clone(),
            inputs: target.effective.inputs.clone().into(),
            timeout_seconds: target.effective.timeout.as_secs().try_into().unwrap_or(u32::MAX),
            ..Default::default()
        }
    }
}

/// It has not started, and nobody has asked for it.
fn is_unawaited(run: &TerraformRun) -> bool {
    run.phase() == RunPhase::Queued && run.spec.requests.is_empty()
}
