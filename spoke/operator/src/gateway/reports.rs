//! What a runner's reports do to its run, and the apply gate.

use comal_crds::TerraformRun;
use comal_model::{PlanOutline, RunPhase, Summary, clip};
use comal_wire::runner::{FailRequest, Failure, ReportPlanRequest};

use super::session::Caller;
use crate::cluster::Object;
use crate::error::{Error, Result};
use crate::keys::Signer;
use crate::layer::{self, Effective};
use crate::run::{
    self, Blocker, Change, Ending, INVALID_LAYER, Planned, RunExt, STATE_RESCUED, Succession, Verdict, lease,
};
use crate::spoke::Spoke;

const LISTED_CHANGES: usize = 20;

/// Keyed, since the changes hash covers secrets that could otherwise be guessed from it.
fn digest(signer: &Signer, run: &TerraformRun, changes_hash: &[u8]) -> String {
    let purpose = run.spec.purpose.to_string();
    signer.sign(&[run.namespace_str(), &run.spec.layer, &purpose, &run.spec.revision, &hex::encode(changes_hash)])[..32]
        .to_owned()
}

pub async fn plan(spoke: &Spoke, caller: Caller, report: ReportPlanRequest) -> Result<TerraformRun> {
    let run = &caller.run;
    let summary = Some(&report.summary_json).filter(|json| json.len() <= Summary::MAX_BYTES);
    let Some(summary) = summary.and_then(|json| serde_json::from_slice::<Summary>(json).ok()) else {
        let message = "the runner's summary is unreadable; its image must be of the spoke's version";
        return end(spoke, caller, Ending::failed("RunnerFailed", message)).await;
    };
    // This plan was made from the older state, so it would mislead.
    if let Some(notice) = spoke.states.rescue_notice(run.namespace_str(), &run.spec.layer).await? {
        return end(spoke, caller, Ending::failed(STATE_RESCUED, notice)).await;
    }
    let mut plan = planned(run, &summary, &report, digest(&spoke.keys.signer("digest"), run, &report.changes_hash));
    let mut verdict = Verdict::Wait;
    let cancelled = run.status.as_ref().is_some_and(|status| status.cancelled_by.is_some());
    if run.phase() == RunPhase::Planning && !cancelled {
        // Stored before the status names it, so that whoever sees the plan finds its summary.
        spoke.store.save_summary(run.uid_str(), &summary).await?;
        verdict = match settle_waiting_runs(spoke, run, &mut plan).await? {
            Some(waiting) => Verdict::MergeInto(waiting),
            None if applies_by_itself(spoke, run, &plan.outline).await? => Verdict::ApplyNow,
            None => Verdict::Wait,
        };
    }
    run::change(spoke, run, &Change::Planned { runner: caller.runner.clone(), plan: Box::new(plan), verdict }).await
}

fn planned(run: &TerraformRun, summary: &Summary, report: &ReportPlanRequest, digest: String) -> Planned {
    let resources = summary.resources.iter().map(|resource| format!("{} {}", resource.action, resource.address));
    let outputs = summary.outputs.iter().map(|output| format!("{} output.{}", output.action, output.name));
    let mut changes: Vec<String> =
        resources.chain(outputs).take(LISTED_CHANGES).map(|change| clip(&change, 256)).collect();
    let unlisted = summary.resources.len() + summary.outputs.len() + summary.omitted_resources as usize - changes.len();
    changes.extend((unlisted > 0).then(|| format!("and {unlisted} more")));
    let Summary { changes: has_changes, cause, add, change, destroy, .. } = *summary;
    let (name, commit, shape) = (run.name_str().to_owned(), run.spec.commit.clone(), clip(&report.shape, 64));
    Planned {
        outline: PlanOutline { run: name, commit, digest, shape, changes: has_changes, cause, add, change, destroy },
        changes,
        engine_version: clip(&report.engine_version, 64),
        variations: None,
    }
}

/// Returns the plan of the waiting run that stays, if one does. The caller holds the Lease, so no
/// waiting run can be applied meanwhile.
async fn settle_waiting_runs(spoke: &Spoke, run: &TerraformRun, plan: &mut Planned) -> Result<Option<PlanOutline>> {
    let mut staying = None;
    let mut earlier = layer::read_runs(&spoke.client, run.namespace_str(), &run.spec.layer).await?;
    earlier.retain(|other| run::precedes(other, run));
    plan.variations = run::variations(&earlier, run, &plan.outline);
    for waiting in earlier {
        match run::succession(&waiting, plan) {
            None => {}
            Some(Succession::Refresh) => {
                if let Some(saved) = spoke.store.plan(run.uid_str()).await? {
                    spoke.store.save_plan(waiting.uid_str(), saved).await?;
                }
                staying = waiting.plan().cloned();
            }
            Some(Succession::Spare) => staying = waiting.plan().cloned(),
            Some(Succession::Supersede) => {
                let found = if plan.outline.changes { "different changes" } else { "nothing left to change" };
                let change = Change::Supersede(format!("run {} found {found}", run.name_str()));
                // A refusal means that it was cancelled meanwhile.
                if let Err(error @ (Error::Conflict | Error::Transient(_))) =
                    run::change(spoke, &waiting, &change).await
                {
                    return Err(error);
                }
            }
        }
    }
    Ok(staying)
}

async fn applies_by_itself(spoke: &Spoke, run: &TerraformRun, plan: &PlanOutline) -> Result<bool> {
    let Some(layer) = layer::read_owner(&spoke.client, run).await? else { return Ok(false) };
    let repository = layer::read_repository(spoke, &layer).await?;
    let effective = repository.and_then(|repository| Effective::merge(&layer, &repository).ok());
    Ok(effective.is_some_and(|effective| effective.applies_by_itself(plan)))
}

/// Checks every gate again. The run that comes back is `Applying` only if all of them passed.
pub async fn begin_apply(spoke: &Spoke, caller: Caller, changes_hash: &[u8]) -> Result<TerraformRun> {
    let run = &caller.run;
    let refusal = match run::check_gates(spoke, run).await? {
        Some(Blocker::Outdated(message)) => Ending::superseded(format!("{message}; nothing was applied")),
        Some(Blocker::Suspended) => Ending::superseded("the layer was suspended; nothing was applied"),
        Some(Blocker::Fault(message)) => Ending::failed("ApplyBlocked", format!("nothing was applied: {message}")),
        None if !lease::is_held(&spoke.client, run).await? => {
            Ending::failed("ApplyBlocked", "nothing was applied: the run's Lease was deleted")
        }
        None => {
            let digest = digest(&spoke.keys.signer("digest"), run, changes_hash);
            return run::change(spoke, run, &Change::BeginApply { runner: caller.runner.clone(), digest }).await;
        }
    };
    end(spoke, caller, refusal).await
}

/// A failure's reason, and the start of its message.
fn failure_words(failure: Failure) -> (&'static str, &'static str) {
    match failure {
        Failure::InvalidLayer => (INVALID_LAYER, "the layer cannot be planned"),
        Failure::Init => ("InitFailed", "init failed"),
        Failure::Plan => ("PlanFailed", "the plan failed"),
        Failure::Apply => ("ApplyFailed", "the apply failed"),
        Failure::Interrupted => ("Interrupted", "the runner was interrupted"),
        Failure::Timeout => ("TimedOut", "the run timed out"),
        Failure::Setup | Failure::Unspecified => ("RunnerFailed", "the runner failed"),
    }
}

/// For a reason whose message may quote an engine, and so a value: the same without the quotation.
pub fn unquoted_message(reason: &str) -> Option<&'static str> {
    let quoting = [Failure::Init, Failure::Plan, Failure::Apply, Failure::Setup].map(failure_words);
    quoting.into_iter().find(|(known, _)| *known == reason).map(|(_, message)| message)
}

pub async fn fail(spoke: &Spoke, caller: Caller, report: FailRequest) -> Result<TerraformRun> {
    let (reason, what) = failure_words(report.failure());
    let mut message = format!("{what}: {}", clip(&report.message, 600));
    if caller.run.began_applying()
        && let Some(notice) = spoke.states.rescue_notice(caller.run.namespace_str(), &caller.run.spec.layer).await?
    {
        message = format!("{message}; {notice}");
    }
    end(spoke, caller, Ending { detail: report.detail, ..Ending::failed(reason, message) }).await
}

pub async fn end(spoke: &Spoke, caller: Caller, ending: Ending) -> Result<TerraformRun> {
    run::change(spoke, &caller.run, &Change::End { runner: caller.runner.clone(), ending }).await
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::keys::Keys;
    use crate::testing::new_run;

    #[test]
    fn a_digest_names_the_layer_the_revision_and_the_changes_but_not_the_run() {
        let signer = Keys::for_test().signer("digest");
        let original = digest(&signer, &new_run(1, "r1"), b"changes");
        assert_eq!(digest(&signer, &new_run(2, "r1"), b"changes"), original);

        let mut of_other_layer = new_run(1, "r1");
        of_other_layer.spec.layer = "other".into();
        assert_ne!(digest(&signer, &of_other_layer, b"changes"), original);
        assert_ne!(digest(&signer, &new_run(1, "r2"), b"changes"), original);
        assert_ne!(digest(&signer, &new_run(1, "r1"), b"other changes"), original);
        assert_ne!(digest(&Keys::for_test().signer("digest"), &new_run(1, "r1"), b"changes"), original);
    }
}
