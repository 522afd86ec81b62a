//! How a layer stands, as conditions, and the state that follows from them. No I/O and no clock.

use comal_crds::{LastApplied, LayerStatus, TerraformRun, WindowAction};
use comal_model::{DriftReport, HealingState, LayerState, Purpose, RunPhase, SyncStatus, Trigger, short_hash};
use jiff::Timestamp;
use kube::ResourceExt;

use super::decide::Observed;
use super::due::Due;
use super::target::Source;
use super::verdict::{NEVER_REPEATS, PERPETUAL, Verdict, progress};
use crate::cluster::{Conditions, Object};
use crate::dependency::WAITING;
use crate::link::labels_that_fit;
use crate::run::RunExt;
use crate::spec::Hold;

pub const APPLY_HELD: &str = "ApplyHeld";

impl Observed {
    /// The status, and when time alone will next change it or call for a step.
    pub fn status(&self, now: Timestamp) -> (LayerStatus, Option<Timestamp>) {
        let previous = self.layer.status.clone().unwrap_or_default();
        let verdict = self.verdict(now);
        let due = self.target().filter(|target| !target.effective.suspended).map(|target| self.due(target));
        let drift = self.drift(previous.drift.as_ref(), now);
        let snooze_end = drift.healing.as_ref().and_then(|healing| healing.until);
        let mut conditions = self.conditions(&previous, &verdict, due, now);
        add_drift_conditions(&mut conditions, &drift);
        let name = |run: &TerraformRun| run.name_str().to_owned();
        let last_applied = self.history.last_applied().and_then(|run| {
            Some(LastApplied { run: name(run), commit: run.spec.commit.clone(), at: run.status.as_ref()?.finished_at? })
        });
        let mut handled_requests = self.requests.handled.clone();
        if let Source::Broken(_) = self.source {
            // The failure is their answer. One-offs wait for the code.
            handled_requests.extend(self.requests.plans.iter().cloned());
        }
        let next_check_at =
            due.map(|due| due.at).filter(|at| *at > now && self.checks_in_the_way(now).next().is_none());
        let status = LayerStatus {
            observed_generation: self.layer.metadata.generation,
            state: Some(state(&conditions)),
            status: Some(verdict.status),
            reason: verdict.reason,
            message: verdict.message,
            detail: verdict.detail,
            revision: self.target().map(|target| target.revision.clone()),
            applied_revision: self.history.applied_revision(previous.applied_revision.as_ref()),
            unit_dependencies: self.history.reads().map(|reads| reads.dependencies.clone()).unwrap_or_default(),
            dependencies: self.target().map_or(previous.dependencies.clone(), |it| it.effective.dependencies.clone()),
            outputs: self.history.outputs(&self.layer).cloned(),
            upstream: self.upstream.clone(),
            checked_at: self.history.checked_at(),
            learnt_at: self.history.learnt_at(),
            next_check_at,
            overdue_at: verdict.expires,
            plan: self.history.latest_plan().cloned(),
            active_run: self.history.active().map(name),
            waiting_run: self.history.waiting().map(name),
            last_applied: last_applied.or(previous.last_applied.clone()),
            known_state: self.history.known_state(&self.layer),
            drift: Some(drift).filter(|drift| *drift != DriftReport::default()),
            state_lock: self.history.state_lock().cloned(),
            last_run_number: Some(self.last_number).filter(|number| *number > 0),
            handled_requests,
            conditions: conditions.finish(),
        };
        let override_end = self.target().and_then(|target| target.effective.holds.override_end(now));
        let heal_retry = self.target().and_then(|target| Some(self.next_heal(target, now)?.1)).filter(|at| *at > now);
        let hold_end = self.apply_hold(now).and_then(|hold| hold.until);
        (
            status,
            [next_check_at, verdict.expires, hold_end, override_end, snooze_end, heal_retry]
                .into_iter()
                .flatten()
                .min(),
        )
    }

    fn drift(&self, previous: Option<&DriftReport>, now: Timestamp) -> DriftReport {
        let latest = self.history.checks().rfind(|run| run.plan().is_some());
        let facts = latest.map(|run| run.drift().clone()).unwrap_or_default();
        let effective = self.target().map(|target| &target.effective);
        let coverage = self.coverage.clone().or_else(|| previous?.watch.clone());
        DriftReport {
            episodes: self.episodes.clone(),
            tolerated: facts.tolerated,
            idle_rules: facts.idle_rules,
            perpetual: facts.perpetual,
            watch: coverage.filter(|_| effective.is_none_or(|effective| effective.watch)),
            healing: effective.and_then(|effective| self.healing(effective, now)),
        }
    }

    /// A freeze always shows. Windows and dependencies come and go, so they show only while a plan waits.
    fn apply_hold(&self, now: Timestamp) -> Option<Hold> {
        let holds = &self.target()?.effective.holds;
        let waits = |run: &TerraformRun| matches!(run.phase(), RunPhase::AwaitingApproval | RunPhase::Approved);
        let matters = holds.freeze(now).is_some() || self.history.runs().any(waits);
        matters.then(|| holds.on(WindowAction::Apply, now))?
    }

    fn conditions<'a>(
        &self,
        previous: &'a LayerStatus,
        verdict: &Verdict,
        due: Option<Due>,
        now: Timestamp,
    ) -> Conditions<'a> {
        let mut conditions = Conditions::new(&previous.conditions, self.layer.metadata.generation, now);
        let (reason, message) = (verdict.reason.as_str(), verdict.message.as_str());
        match self.target() {
            Some(target) => {
                let breadth =
                    target.reads_everything.as_ref().map(|why| format!("; every commit changes it, since {why}"));
                let message = format!("revision {}{}", short_hash(&target.revision), breadth.unwrap_or_default());
                conditions.set("SourceReady", true, "Fetched", &message);
            }
            None => conditions.set("SourceReady", false, reason, message),
        }

        let active = self.history.active();
        match active {
            Some(run) => conditions.set("Running", true, &run.phase().to_string(), &progress(run)),
            None => conditions.set("Running", false, "NoActiveRun", "no run is under way"),
        }

        let planning = self.history.checks().any(|run| run.phase().is_active() && run.plan().is_none());
        match (verdict.is_planned, planning || (active.is_none() && due.is_some_and(|due| due.at <= now))) {
            (false, _) => conditions.set("PlanCurrent", false, reason, message),
            (true, true) => conditions.set("PlanCurrent", false, "PlanDue", "a new plan is due"),
            (true, false) => conditions.set("PlanCurrent", true, "Planned", "the latest plan is of this revision"),
        }

        conditions.set_if("PlansNeverRepeat", self.plans_never_repeat(), "ValuesKeepChanging", NEVER_REPEATS);
        if let Some(hold) = self.apply_hold(now) {
            conditions.set(APPLY_HELD, true, "Held", &hold.cause);
        }
        let is_one_off = |run: &&TerraformRun| !matches!(run.spec.purpose, Purpose::Check | Purpose::Heal);
        if let Some(run) = self.history.runs().filter(is_one_off).rfind(|run| run.phase() == RunPhase::AwaitingApproval)
        {
            conditions.set("OneOffWaiting", true, "AwaitingApproval", &progress(run));
        }
        if let Some(refusal) = &self.requests.refusal {
            conditions.set("RequestRefused", true, "NotUnderstood", refusal);
        }
        if let Some(first) = self.layer.labels().keys().nth(labels_that_fit(&self.layer)) {
            let message = format!("its labels are too many or too long for a hub, which lacks those from {first} on");
            conditions.set("LabelsLeftOut", true, "TooMany", &message);
        }

        let synced = verdict.status == SyncStatus::Synced;
        conditions.set("Applied", synced, reason, message);
        conditions.set("Ready", synced, reason, &verdict.full_message());
        let retrying = due.is_some_and(|due| due.trigger != Trigger::Period);
        // The next run waits for a Lease that only a person may release.
        let is_locked_out = self.history.finding().is_some_and(|finding| finding.run.lost_its_apply())
            && active.is_none_or(|run| run.runner().is_none());
        let progressing = (active.is_some() || retrying || matches!(self.source, Source::Pending) || reason == WAITING)
            && !is_locked_out;
        conditions.set_if("Reconciling", progressing && !synced, reason, message);
        conditions.set_if("Stalled", verdict.status == SyncStatus::Failed && !progressing, reason, message);
        conditions
    }
}

fn add_drift_conditions(conditions: &mut Conditions<'_>, drift: &DriftReport) {
    conditions.set_if("PerpetualDiff", drift.perpetual, "SameChangeAgain", PERPETUAL);
    if let Some(idle) = drift.idle_rules.first() {
        conditions.set("IgnoreRuleIdle", true, "NoEffect", &format!("{}: {}", idle.rule, idle.message));
    }
    if let Some(healing) = drift.healing.as_ref().filter(|healing| healing.state == HealingState::Stopped) {
        conditions.set("HealingStopped", true, "NeedsAPerson", &healing.message);
    }
}

fn state(conditions: &Conditions<'_>) -> LayerState {
    match (conditions.holds("SourceReady") && conditions.holds("PlanCurrent"), conditions.holds("Applied")) {
        (false, _) => LayerState::PlanNeeded,
        (true, false) => LayerState::ApplyNeeded,
        (true, true) => LayerState::Idle,
    }
}
