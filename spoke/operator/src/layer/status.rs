//! How a layer stands, as conditions, and the state that follows from them. No I/O and no clock.

use comal_crds::{LastApplied, LayerStatus, TerraformRun};
use comal_model::{LayerState, RunPhase, SyncStatus, Trigger, short_hash};
use jiff::Timestamp;

use super::decide::{Due, Observed};
use super::history::{Finding, Kind};
use super::schedule;
use super::target::{Source, Target};
use crate::cluster::{Conditions, Object};
use crate::run::{RunExt, never_repeats};

const NEVER_REPEATS: &str = "its values differ in every plan, so periodic checks leave the waiting one alone";

struct Verdict {
    status: SyncStatus,
    reason: String,
    message: String,
    detail: String,
    /// When it turns to `unknown`, if nothing else happens.
    expires: Option<Timestamp>,
}

impl Verdict {
    fn new(status: SyncStatus, reason: &str, message: impl ToString) -> Self {
        Self { status, reason: reason.to_owned(), message: message.to_string(), detail: String::new(), expires: None }
    }

    fn full_message(&self) -> String {
        [self.message.as_str(), &self.detail].join("\n").trim_end().to_owned()
    }
}

impl Observed {
    /// The status, and when time alone will next change it or call for a step.
    pub fn status(&self, now: Timestamp) -> (LayerStatus, Option<Timestamp>) {
        let previous = self.layer.status.clone().unwrap_or_default();
        let verdict = self.verdict(now);
        let due = self.target().filter(|target| !target.effective.suspended).map(|target| self.due(target));
        let conditions = self.conditions(&previous, &verdict, due, now);
        let name = |run: &TerraformRun| run.name_str().to_owned();
        let last_applied = self.history.last_applied().and_then(|run| {
            Some(LastApplied { run: name(run), commit: run.spec.commit.clone(), at: run.status.as_ref()?.finished_at? })
        });
        let mut handled_requests = self.requests.handled.clone();
        if let Source::Broken(_) = self.source {
            // The failure is their answer.
            handled_requests.extend(self.requests.pending.iter().cloned());
        }
        let next_check_at = due.map(|due| due.at).filter(|at| *at > now && self.history.active().is_none());
        let status = LayerStatus {
            observed_generation: self.layer.metadata.generation,
            state: Some(state(&conditions)),
            status: Some(verdict.status),
            reason: verdict.reason,
            message: verdict.message,
            detail: verdict.detail,
            revision: self.target().map(|target| target.revision.clone()),
            checked_at: self.history.checked_at(),
            next_check_at,
            overdue_at: verdict.expires,
            plan: self.history.latest_plan().cloned(),
            active_run: self.history.active().map(name),
            waiting_run: self.history.waiting().map(name),
            last_applied: last_applied.or(previous.last_applied.clone()),
            last_run_number: Some(self.last_number).filter(|number| *number > 0),
            handled_requests,
            conditions: conditions.finish(),
        };
        (status, next_check_at.into_iter().chain(verdict.expires).min())
    }

    fn verdict(&self, now: Timestamp) -> Verdict {
        let target = match &self.source {
            Source::Pending => return Verdict::new(SyncStatus::Unknown, "Fetching", "the repository is being fetched"),
            Source::Broken(problem) => return Verdict::new(SyncStatus::Failed, problem.reason, &problem.message),
            Source::Ready(target) => target,
        };
        if let Some(obstacle) = &self.obstacle {
            return Verdict::new(SyncStatus::Failed, "CannotStartRun", format!("cannot create a run: {obstacle}"));
        }
        let unknown = |reason, fact: String| {
            Verdict::new(SyncStatus::Unknown, reason, format!("{fact}{}", self.hindrance(target)))
        };
        let is_current =
            |finding: &Finding<'_>| finding.kind != Kind::Outdated && finding.run.spec.revision == target.revision;
        let Some(finding) = self.history.finding().filter(is_current) else {
            return unknown("NotPlanned", format!("commit {} is not planned yet", short_hash(&target.commit)));
        };
        let mut verdict = found(&finding, target);
        if finding.run.phase() == RunPhase::AwaitingApproval && self.plans_never_repeat() {
            verdict.message = format!("{}; {NEVER_REPEATS}", verdict.message);
        }
        let overdue_at = schedule::overdue_at(target.effective.period, finding.at);
        // No check can start during an apply, which may take its time.
        let overdue_at = finding.run.deadline().map_or(overdue_at, |deadline| deadline.max(overdue_at));
        match verdict.status {
            SyncStatus::Failed => verdict,
            _ if now >= overdue_at => unknown("Overdue", format!("not checked since {:.0}", finding.at)),
            _ => Verdict { expires: Some(overdue_at), ..verdict },
        }
    }

    fn plans_never_repeat(&self) -> bool {
        self.history.runs().rfind(|run| run.plan().is_some()).is_some_and(never_repeats)
    }

    /// What stands between the layer and its next plan, as the end of a sentence.
    fn hindrance(&self, target: &Target) -> String {
        match self.history.active().or(self.history.newest().filter(|run| run.phase() == RunPhase::Cancelled)) {
            _ if target.effective.suspended => "; the layer is suspended".into(),
            Some(run) => format!("; {}", progress(run)),
            None => String::new(),
        }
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
                conditions.set("SourceReady", true, "Fetched", &format!("revision {}", short_hash(&target.revision)))
            }
            None => conditions.set("SourceReady", false, reason, message),
        }

        let active = self.history.active();
        match active {
            Some(run) => conditions.set("Running", true, &run.phase().to_string(), &progress(run)),
            None => conditions.set("Running", false, "NoActiveRun", "no run is under way"),
        }

        let known = !matches!(verdict.status, SyncStatus::Failed | SyncStatus::Unknown);
        let planning = active.is_some_and(|run| run.plan().is_none());
        match (known, planning || (active.is_none() && due.is_some_and(|due| due.at <= now))) {
            (false, _) => conditions.set("PlanCurrent", false, reason, message),
            (true, true) => conditions.set("PlanCurrent", false, "PlanDue", "a new plan is due"),
            (true, false) => conditions.set("PlanCurrent", true, "Planned", "the latest plan is of this revision"),
        }

        conditions.set_if("PlansNeverRepeat", self.plans_never_repeat(), "ValuesKeepChanging", NEVER_REPEATS);

        let synced = verdict.status == SyncStatus::Synced;
        conditions.set("Applied", synced, reason, message);
        conditions.set("Ready", synced, reason, &verdict.full_message());
        let retrying = due.is_some_and(|due| due.trigger != Trigger::Period);
        let progressing = active.is_some() || retrying || matches!(self.source, Source::Pending);
        conditions.set_if("Reconciling", progressing && !synced, reason, message);
        conditions.set_if("Stalled", verdict.status == SyncStatus::Failed && !progressing, reason, message);
        conditions
    }
}

fn state(conditions: &Conditions<'_>) -> LayerState {
    match (conditions.holds("SourceReady") && conditions.holds("PlanCurrent"), conditions.holds("Applied")) {
        (false, _) => LayerState::PlanNeeded,
        (true, false) => LayerState::ApplyNeeded,
        (true, true) => LayerState::Idle,
    }
}

fn progress(run: &TerraformRun) -> String {
    let message = run.status.as_ref().map_or("queued", |status| &status.message);
    format!("run {}: {message}", run.name_str())
}

fn found(finding: &Finding<'_>, target: &Target) -> Verdict {
    let status = finding.run.status.clone().unwrap_or_default();
    let plan = status.plan.unwrap_or_default();
    match finding.kind {
        Kind::InSync => Verdict::new(SyncStatus::Synced, "Synced", "the infrastructure matches the code"),
        Kind::PlanFailed | Kind::ApplyFailed | Kind::Outdated => {
            Verdict { detail: status.detail, ..Verdict::new(SyncStatus::Failed, &status.reason, status.message) }
        }
        Kind::Changes => {
            let (sync, cause) = match plan.cause {
                comal_model::Cause::Both => (SyncStatus::Drifted, "changed outside Terraform, and the code is ahead"),
                comal_model::Cause::Outside => (SyncStatus::Drifted, "changed outside Terraform"),
                comal_model::Cause::Code | comal_model::Cause::None => (SyncStatus::Unapplied, "the code is ahead"),
            };
            let held_back =
                status.phase == RunPhase::AwaitingApproval && target.effective.auto_apply && plan.destroy > 0;
            let why = if held_back && !target.effective.allow_destroy {
                " (autoApply destroys only with allowDestroy)"
            } else {
                ""
            };
            Verdict::new(sync, &status.phase.to_string(), format!("{cause}; {}{why}", progress(finding.run)))
        }
    }
}
