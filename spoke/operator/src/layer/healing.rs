//! `selfHeal`: which code it restores, when it needs a run of its own, and what stops it. No I/O and no clock.

use std::time::Duration;

use comal_crds::{RunInputs, RunSpec, TerraformLayer, TerraformRun, metadata};
use comal_model::{Episode, Healing, HealingState, Purpose, Resolution, RunPhase, Trigger, clip};
use jiff::Timestamp;
use kube::ResourceExt;

use super::decide::Observed;
use super::{History, Target, episodes, schedule};
use crate::cluster::Object;
use crate::run::{Actor, RunExt, automatic};
use crate::spec::{Effective, Past, service_account};

/// The same drift is undone this often in a row, and no more.
const ROUNDS: usize = 3;
/// Drift that a watch sees again within this time is the same fight.
const COMEBACK: Duration = Duration::from_hours(1);

fn healing(state: HealingState, message: impl ToString) -> Healing {
    Healing { state, message: clip(&message.to_string(), 1024), ..Healing::default() }
}

impl History {
    /// Adds what the layer's runs and its snooze say about applying with no person.
    pub fn inform(&self, layer: &TerraformLayer, effective: &mut Effective, now: Timestamp) {
        self.inform_with(layer, &self.episodes(layer), effective, now);
    }

    /// For a caller that has the layer's episodes already.
    pub(super) fn inform_with(
        &self,
        layer: &TerraformLayer,
        episodes: &[Episode],
        effective: &mut Effective,
        now: Timestamp,
    ) {
        let snoozed_until =
            layer.annotations().get(metadata::SNOOZE_UNTIL).map(|time| time.trim().parse::<Timestamp>());
        let brake = match snoozed_until {
            Some(Err(_)) => Some(healing(
                HealingState::Snoozed,
                format!("snoozed, and {} is no time such as 2027-01-31T18:00:00Z", metadata::SNOOZE_UNTIL),
            )),
            Some(Ok(until)) if until > now => Some(Healing {
                until: Some(until),
                ..healing(HealingState::Snoozed, format!("snoozed until {until:.0}"))
            }),
            _ if !effective.self_heal && !effective.watch => None,
            ended => fight(episodes, ended.and_then(Result::ok), effective, now),
        };
        let (baseline, obstacle) = match effective.self_heal.then(|| self.baseline(effective)) {
            Some(Ok(run)) => (Some(run.revision().to_owned()), None),
            other => (None, other.and_then(Result::err)),
        };
        let is_outgrown = self.last_in_sync().is_some_and(|run| Some(run.revision()) != baseline.as_deref());
        let checked = self.checks().rev().filter_map(|run| run.status.as_ref()).find(|status| status.plan.is_some());
        let agreed_changes = is_outgrown.then(|| checked.map(|it| it.changes_digest.clone()).unwrap_or_default());
        effective.past = Past { baseline, agreed_changes, obstacle, brake };
    }

    /// Later code with nothing to apply does not count: a plan shows no new provisioner, and no change that a rule
    /// tolerates, and a heal that makes a resource again would use both.
    fn healed_to(&self) -> Option<&TerraformRun> {
        let in_sync = self.last_in_sync()?;
        Some(self.last_applied().filter(|applied| !is_same_code(applied, in_sync)).unwrap_or(in_sync))
    }

    fn baseline(&self, effective: &Effective) -> Result<&TerraformRun, Healing> {
        if let Some(run) = self.last_apply().filter(|run| run.phase() != RunPhase::Applied) {
            let message = format!("the apply of run {} failed, so healing is off until one succeeds", run.name_str());
            return Err(healing(HealingState::Stopped, message));
        }
        let held = |message| Err(healing(HealingState::Held, message));
        let Some((run, in_sync)) = self.healed_to().zip(self.last_in_sync()) else {
            return held("the layer has never been in sync");
        };
        let (then, now) = (&in_sync.spec.inputs, &effective.inputs);
        if (&then.taken_outputs, &then.upstream_outputs) != (&now.taken_outputs, &now.upstream_outputs) {
            return held("a dependency's outputs have changed since the layer was last in sync");
        }
        let guards_applies = service_account(&then.runner, false) != service_account(&then.runner, true);
        if guards_applies && self.last_applied().is_none() {
            return held("applies have an account of their own, and nothing has been applied with it yet");
        }
        Ok(run)
    }
}

fn is_same_code(one: &TerraformRun, other: &TerraformRun) -> bool {
    let without_rules = |run: &TerraformRun| RunInputs { ignore: Vec::new(), ..RunInputs::clone(&run.spec.inputs) };
    one.revision() == other.revision()
        || (one.spec.commit == other.spec.commit && without_rules(one) == without_rules(other))
}

/// It goes by when drift was found, so a fight lasts until a person ends it.
fn fight(all: &[Episode], truce: Option<Timestamp>, effective: &Effective, now: Timestamp) -> Option<Healing> {
    let open = episodes::open(all);
    let comeback = if effective.watch { COMEBACK } else { COMEBACK.max(effective.period * 2) };
    let is_lost = |(round, back): (&&Episode, Timestamp)| {
        let healed = round.end.as_ref().filter(|end| end.how == Resolution::Healed && Some(end.at) > truce);
        healed.is_some_and(|end| back <= schedule::after(end.at, comeback))
    };
    let suspects = open.map_or(all, std::slice::from_ref).iter().flat_map(|episode| &episode.resources);
    let (contested, rounds) = suspects.rev().find_map(|address| {
        let ended: Vec<_> = all.iter().filter(|it| it.end.is_some() && it.resources.contains(address)).collect();
        let rounds = *ended.last_chunk::<ROUNDS>()?;
        let returns = rounds[1..].iter().map(|next| next.found_at).chain([open.map_or(now, |open| open.found_at)]);
        rounds.iter().zip(returns).all(is_lost).then_some((address, rounds))
    })?;
    let mut actors: Vec<&str> = rounds.into_iter().chain(open).flat_map(|it| &it.actors).map(String::as_str).collect();
    actors.sort_unstable();
    actors.dedup();
    let opponent = if actors.is_empty() { "something that leaves no name".into() } else { actors.join(" or ") };
    let message = format!(
        "{contested} was put back {ROUNDS} times, and {opponent} keeps changing it; stop that, or add a rule to \
         driftDetection.ignore, and then approve a plan or run `comal unsnooze`"
    );
    Some(Healing { contested: true, ..healing(HealingState::Stopped, message) })
}

impl Observed {
    /// A check is of the newest code, so unless that was applied, drift needs a plan of the code that was. Gives that
    /// run, and from when on it is due. In a fight it is made too, to show the drift, and then waits for a person.
    pub(super) fn next_heal(&self, target: &Target, now: Timestamp) -> Option<(RunSpec, Timestamp)> {
        let effective = &target.effective;
        effective.past.baseline.as_ref().filter(|baseline| **baseline != target.revision)?;
        let baseline = self.history.healed_to().filter(|run| run.spec.repository == target.repository)?;
        let latest = self.history.checks().rfind(|run| run.plan().is_some() || run.phase() == RunPhase::Failed)?;
        // Code that does not plan says nothing of drift, and code that drops the resource hides it.
        let may_have_drifted = latest.plan().map_or(latest.spec.trigger != Trigger::Retry, |plan| {
            plan.cause.is_drift() || (plan.changes && latest.spec.trigger == Trigger::Change)
        });
        let is_snoozed = effective.past.brake.as_ref().is_some_and(|brake| brake.state == HealingState::Snoozed);
        let is_free = !is_snoozed
            && automatic::could_apply(effective, &Actor::named(Actor::HEALER), now)
            && self.history.active().is_none();
        if !may_have_drifted || !is_free || latest.spec.number <= baseline.spec.number {
            return None;
        }
        let is_answer = |run: &&TerraformRun| run.spec.purpose == Purpose::Heal && run.spec.number > latest.spec.number;
        let (failures, at) = match self.history.runs().rfind(is_answer) {
            None => (0, Timestamp::UNIX_EPOCH),
            Some(run) => (run.spec.failures.saturating_add(1), self.retry_at(run, effective)?),
        };
        // What is tolerated today must not be undone, and the outputs' old values are gone.
        let RunInputs { ignore, taken_outputs, upstream_outputs, .. } = effective.inputs.clone();
        let heal = RunSpec {
            purpose: Purpose::Heal,
            failures,
            commit: baseline.spec.commit.clone(),
            revision: baseline.revision().into(),
            reads: baseline.reads().cloned(),
            inputs: RunInputs { ignore, taken_outputs, upstream_outputs, ..RunInputs::clone(&baseline.spec.inputs) }
                .into(),
            ..self.new_run(target, Trigger::Change, Vec::new())
        };
        Some((heal, at))
    }

    /// For a heal that changed nothing, since it failed early or something came between its plan and its apply.
    fn retry_at(&self, heal: &TerraformRun, effective: &Effective) -> Option<Timestamp> {
        let is_in_vain = matches!(heal.phase(), RunPhase::Failed | RunPhase::Superseded) && !heal.began_applying();
        let may_retry = is_in_vain && heal.may_be_retried() && heal.spec.failures < effective.max_retries;
        let ended_at = heal.status.as_ref()?.finished_at.filter(|_| may_retry)?;
        Some(schedule::after(ended_at, schedule::retry_wait(self.retry_delay, heal.spec.failures)))
    }

    /// A heal that waits for a person, although a later check found nothing to change.
    pub(super) fn is_needless_heal(&self, run: &TerraformRun) -> bool {
        let mut later = self.history.checks().filter(|check| check.spec.number > run.spec.number);
        run.spec.purpose == Purpose::Heal && later.any(|check| check.phase() == RunPhase::NoChanges)
    }

    /// `None` unless `selfHeal` is on, or something keeps `autoApply` from undoing drift.
    pub(super) fn healing(&self, effective: &Effective, now: Timestamp) -> Option<Healing> {
        let is_drifted = episodes::open(&self.episodes).is_some();
        let brake = effective.past.brake.clone().filter(|brake| is_drifted || brake.state == HealingState::Snoozed);
        if !effective.self_heal {
            return brake.filter(|_| effective.auto_apply);
        }
        let held = || self.why_held(effective, now).map(|cause| healing(HealingState::Held, cause));
        let found = brake.or(effective.past.obstacle.clone()).or_else(|| is_drifted.then(held)?);
        Some(found.unwrap_or_else(|| healing(HealingState::Ready, "")))
    }

    fn why_held(&self, effective: &Effective, now: Timestamp) -> Option<String> {
        if effective.suspended {
            return Some("the layer is suspended".into());
        }
        if let Some(hold) = effective.holds.on_heal(now) {
            return Some(hold.cause);
        }
        let is_whole = |run: &&TerraformRun| matches!(run.spec.purpose, Purpose::Check | Purpose::Heal);
        let mut runs = self.history.runs().filter(is_whole).filter(|run| run.phase() != RunPhase::Merged);
        let run = runs.next_back().filter(|run| !run.phase().is_active())?;
        Some(format!("run {} {}", run.name_str(), automatic::why_no_heal(effective, run)))
    }
}
