//! What must hold for a run to start, and for its plan to be applied. No I/O and no clock.

use comal_crds::{KnownState, TerraformRun, WindowAction};
use comal_model::{Purpose, RunPhase, short_hash};
use jiff::Timestamp;

use super::{Actor, RunExt, automatic};
use crate::dependency;
use crate::layer::Target;
use crate::policy::approvals::Tally;
use crate::policy::verdicts;
use crate::source::Problem;
use crate::spec::Effective;
pub use crate::spec::Hold;

const MAX_APPLY_RUNNERS: u32 = 5;

#[derive(Debug, PartialEq, Eq)]
pub enum Blocker {
    /// The plan will never be applied.
    Outdated(String),
    /// It may be applied later.
    Held(Hold),
    /// Something needs mending first.
    Fault(String),
}

/// A forge that is away at the gate does not cost an approval, unless that keeps happening.
pub fn without_target(run: &TerraformRun, problem: &Problem) -> Blocker {
    let apply_runners = run.status.as_ref().and_then(|status| status.apply_runners).unwrap_or(0);
    if problem.reason == "FetchFailed" && run.runner().is_some() && apply_runners < MAX_APPLY_RUNNERS {
        Blocker::Held(Hold::for_fetch())
    } else if problem.reason == dependency::WAITING {
        Blocker::Outdated(problem.message.clone())
    } else {
        Blocker::Fault(format!("cannot confirm that the plan is current: {problem}"))
    }
}

/// An unlock changes no infrastructure, and is most needed while a layer is being repaired.
pub fn hold(effective: &Effective, run: &TerraformRun, now: Timestamp) -> Option<Hold> {
    let approval = run.status.as_ref().and_then(|status| status.approval.as_ref());
    if run.spec.purpose == Purpose::Unlock {
        None
    } else if effective.suspended {
        Some(Hold { cause: "the layer is suspended".into(), until: None })
    } else if run.phase() == RunPhase::Queued {
        effective.holds.on(WindowAction::Plan, now)
    } else {
        automatic::hold_on_apply(effective, approval.map_or("", |approval| &approval.by), now)
    }
}

/// Why the run is not for the layer as it is now.
pub fn outdated(run: &TerraformRun, target: &Target) -> Option<String> {
    let effective = &target.effective;
    if run.spec.purpose != Purpose::Heal && target.revision != run.revision() {
        return Some(outdated_message(run, target));
    }
    let may_heal = effective.past.baseline.as_deref() == Some(run.revision());
    if run.spec.purpose == Purpose::Heal && !(may_heal && run.spec.inputs.ignore == effective.inputs.ignore) {
        return Some("what the layer is healed to has changed since this run began".into());
    }
    let has_other_terms = run.plan().is_some() && *run.terms() != target.effective.terms;
    has_other_terms.then(|| "the layer's policies changed after this plan was made".into())
}

fn outdated_message(run: &TerraformRun, target: &Target) -> String {
    let (made, now) = (&*run.spec.inputs, &target.effective.inputs);
    if made == now && run.spec.commit != target.commit {
        format!("commit {} changed the layer after this plan was made", short_hash(&target.commit))
    } else if (&made.taken_outputs, &made.upstream_outputs) != (&now.taken_outputs, &now.upstream_outputs) {
        "a dependency's outputs changed after this plan was made".into()
    } else {
        "the layer's spec changed after this plan was made".into()
    }
}

/// Checked at approval, and again at the apply gate.
pub fn blocker(run: &TerraformRun, target: &Target, known: Option<&KnownState>, now: Timestamp) -> Option<Blocker> {
    let approval = run.status.as_ref().and_then(|status| status.approval.as_ref());
    let is_automatic = approval.is_some_and(|approval| Actor::is_automatic(&approval.by));
    let planned_at = run.status.as_ref().and_then(|status| status.planned_at);
    // Such an apply may have written nothing, so the engine would not find the plan stale.
    let killed_since = known.is_some_and(|known| known.killed_apply.is_some() && Some(known.at) > planned_at);
    let lacks = run.status.as_ref().filter(|_| approval.is_some()).and_then(|it| Tally::of(&run.spec, it).lacks());
    if let Some(message) = outdated(run, target) {
        Some(Blocker::Outdated(message))
    } else if let Some(fault) = verdicts::block(run.verdicts()).or(lacks.map(|lacks| format!("it needs {lacks}"))) {
        Some(Blocker::Fault(fault))
    } else if killed_since {
        Some(Blocker::Outdated("an apply was killed after this plan was made".into()))
    } else if is_automatic && !automatic::needs_no_person(&target.effective, run) {
        let by = approval.map_or("", |approval| &approval.by);
        Some(Blocker::Outdated(format!("{by} no longer covers this plan")))
    } else {
        hold(&target.effective, run, now).map(Blocker::Held)
    }
}
