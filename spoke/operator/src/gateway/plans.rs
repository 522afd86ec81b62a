//! A runner's reports of what it read and what it planned.

use comal_crds::{Reads, StateFacts, TerraformRun};
use comal_model::{PlanOutline, Purpose, RunPhase, Summary, clip};
use comal_wire::runner::{self as wire, ReportPlanRequest, ReportReadsRequest};
use jiff::Timestamp;

use super::endings::end;
use super::session::Caller;
use crate::cluster::Object;
use crate::dependency::shared;
use crate::error::{Error, Result};
use crate::keys::{Keys, Signer};
use crate::layer::{self, History};
use crate::policy::verdicts;
use crate::run::{self, Change, Ending, Planned, RunExt, STATE_RESCUED, Settlement, Succession, Verdict};
use crate::source::normalize;
use crate::spoke::Spoke;
use crate::{outputs, watch};

const LISTED_CHANGES: usize = 20;
const MAX_READ_PATHS: usize = 500;
const MAX_READ_BYTES: usize = 64 * 1024;

/// Keyed, since the changes hash covers secrets that could otherwise be guessed from it.
pub fn digest(signer: &Signer, run: &TerraformRun, changes_hash: &[u8]) -> String {
    let (options, changes) = (run.spec.options.to_string(), hex::encode(changes_hash));
    let purpose = run.spec.purpose.to_string();
    signer.sign(&[run.namespace_str(), &run.spec.layer, &purpose, &options, run.revision(), &changes])[..32].to_owned()
}

/// The location is keyed too: a backend's address may hold a password.
pub fn state_facts(keys: &Keys, state: wire::StateFacts) -> StateFacts {
    StateFacts {
        backend: clip(&state.backend, 64),
        location: keys.signer("state").sign(&[&state.location])[..16].to_owned(),
        lineage: clip(&state.lineage, 64),
        resources: state.resources,
    }
}

pub async fn reads(spoke: &Spoke, Caller { run, runner }: Caller, report: ReportReadsRequest) -> Result<()> {
    // Those are of other code than the layer's.
    if matches!(run.spec.purpose, Purpose::Heal | Purpose::Speculative) {
        return Ok(());
    }
    let reads = checked_reads(report);
    let Some(layer) = layer::read_owner(&spoke.client, &run).await? else { return Ok(()) };
    // With no new revision the run keeps the one that it began with, which errs towards planning again.
    let Some(revision) = layer::revision_by_reads(spoke, &layer, &run, &reads).await else { return Ok(()) };
    run::change(spoke, &run, &Change::Reads { runner, reads, revision }).await.map(drop)
}

fn checked_reads(report: ReportReadsRequest) -> Reads {
    let bounded = |written: &[String]| {
        let fits = written.len() <= MAX_READ_PATHS && written.iter().map(String::len).sum::<usize>() <= MAX_READ_BYTES;
        let mut paths = written.iter().map(|path| normalize(path)).collect::<Option<Vec<_>>>().filter(|_| fits)?;
        paths.sort();
        paths.dedup();
        Some(paths)
    };
    let paths = bounded(&report.paths).filter(|_| !report.unsure);
    Reads {
        unsure: paths.is_none(),
        paths: paths.unwrap_or_default(),
        dependencies: bounded(&report.dependencies).unwrap_or_default(),
    }
}

pub async fn plan(spoke: &Spoke, caller: Caller, report: ReportPlanRequest) -> Result<TerraformRun> {
    let run = &caller.run;
    let summary = Some(&report.summary_json).filter(|json| json.len() <= Summary::MAX_BYTES);
    let Some(mut summary) = summary.and_then(|json| serde_json::from_slice::<Summary>(json).ok()) else {
        let message = "the runner's summary is unreadable; its image must be of the spoke's version";
        return end(spoke, caller, Ending::failed("RunnerFailed", message)).await;
    };
    seal(&mut summary, spoke.options.hub.comparison_key.trim());
    // This plan was made from the older state, so it would mislead.
    if let Some(notice) = spoke.states.rescue_notice(run.namespace_str(), &run.spec.layer).await? {
        return end(spoke, caller, Ending::failed(STATE_RESCUED, notice)).await;
    }
    let reported_at = Timestamp::now();
    if let Err(fault) = watch::explain(spoke, run, &mut summary).await {
        tracing::warn!(run = run.name_str(), "cannot tell who made the outside changes: {fault}");
    }
    let mut plan = planned(&spoke.keys, run, &summary, &report);
    // Drift that this plan is the first to see began at no known time.
    plan.drift.began_at.take_if(|began_at| *began_at >= reported_at);
    let mut verdict = Verdict::Wait;
    let cancelled = run.status.as_ref().is_some_and(|status| status.cancelled_by.is_some());
    if run.phase() == RunPhase::Planning && !cancelled {
        // Stored before the status names it, so that whoever sees the plan finds its summary.
        spoke.store.save_summary(run.uid_str(), &summary).await?;
        if !run.is_speculative() {
            verdict = settle(spoke, run, &mut plan).await?;
        }
        if run.spec.purpose == Purpose::Check {
            learn(spoke, run, &report.resources_json).await;
        }
        // Workloads must not get the outputs of a state that may be another layer's.
        if run.spec.purpose == Purpose::Check && plan.caution.is_empty() {
            let reported = report.outputs.unwrap_or_default();
            plan.outputs_problem = outputs::write(&spoke.client, run, &reported.json).await?;
            plan.outputs = Some(shared::share(spoke, run, &reported).await?);
        }
    }
    run::change(spoke, run, &Change::Planned { runner: caller.runner.clone(), plan: Box::new(plan), verdict }).await
}

/// A failure must not cost the run its result. The next plan brings the list again.
pub async fn learn(spoke: &Spoke, run: &TerraformRun, resources_json: &[u8]) {
    if let Err(fault) = watch::learn(spoke, run, resources_json).await {
        tracing::warn!(run = run.name_str(), "cannot keep the list of its resources: {fault}");
    }
}

/// The runner's hashes of hidden values would let the hub guess them. Keyed, they tell only which are equal.
fn seal(summary: &mut Summary, key: &str) {
    let signer = (!key.is_empty()).then(|| Signer::with_key(key));
    for (address, path, fingerprint) in summary.fingerprints() {
        // It starts with the key's own mark, so that the hub compares none that were made with different keys.
        let keyed = |signer: &Signer| {
            format!("{}:{}", &signer.sign(&[])[..7], &signer.sign(&[address, path, fingerprint])[..24])
        };
        *fingerprint = signer.as_ref().map(keyed).unwrap_or_default();
    }
}

fn planned(keys: &Keys, run: &TerraformRun, summary: &Summary, report: &ReportPlanRequest) -> Planned {
    let resources = summary.resources.iter().map(|resource| format!("{} {}", resource.action, resource.address));
    let outputs = summary.outputs.iter().map(|output| format!("{} output.{}", output.action, output.name));
    let mut changes: Vec<String> =
        resources.chain(outputs).take(LISTED_CHANGES).map(|change| clip(&change, 256)).collect();
    let unlisted = summary.resources.len() + summary.outputs.len() + summary.omitted_resources as usize - changes.len();
    changes.extend((unlisted > 0).then(|| format!("and {unlisted} more")));
    let Summary { changes: has_changes, cause, add, change, destroy, .. } = *summary;
    let (name, commit, shape) = (run.name_str().to_owned(), run.spec.commit.clone(), clip(&report.shape, 64));
    let digest = digest(&keys.signer("digest"), run, &report.changes_hash);
    let changes_hash = hex::encode(&report.changes_hash);
    Planned {
        outline: PlanOutline { run: name, commit, digest, shape, changes: has_changes, cause, add, change, destroy },
        changes,
        changes_digest: keys.signer("changes").sign(&[run.namespace_str(), &run.spec.layer, &changes_hash])[..32]
            .into(),
        drift: run::drift::facts(summary),
        engine_version: clip(&report.engine_version, 64),
        terragrunt_version: clip(&report.terragrunt_version, 64),
        state: state_facts(keys, report.state.clone().unwrap_or_default()),
        verdicts: verdicts::accept(run.terms(), &report.verdicts),
        lock_was_free: report.lock_was_free,
        ..Default::default()
    }
}

/// The caller holds the Lease, so no waiting run can be applied meanwhile.
async fn settle(spoke: &Spoke, run: &TerraformRun, plan: &mut Planned) -> Result<Verdict> {
    let Some(layer) = layer::read_owner(&spoke.client, run).await? else { return Ok(Verdict::Wait) };
    let (history, repository) = tokio::try_join!(History::read(spoke, &layer), layer::read_repository(spoke, &layer))?;
    let mut effective = layer::effective(spoke, &layer, repository.as_ref(), run.reads()).ok();
    effective.iter_mut().for_each(|effective| history.inform(&layer, effective, Timestamp::now()));
    let known = history.known_state(&layer);
    let Settlement { verdict, waiting, message } =
        run::settle(run, plan, history.runs(), known.as_ref(), effective.as_ref(), Timestamp::now());
    for (earlier, fate) in waiting {
        if fate != Succession::Supersede && !run.spec.requesters.is_empty() {
            run::change(spoke, earlier, &Change::AddRequesters(run.spec.requesters.clone())).await?;
        }
        match fate {
            Succession::Spare => {}
            Succession::Refresh => {
                if let Some(saved) = spoke.store.plan(run.uid_str()).await? {
                    spoke.store.save_plan(earlier.uid_str(), saved).await?;
                }
            }
            Succession::Supersede => match run::change(spoke, earlier, &Change::Supersede(message.clone())).await {
                // It was cancelled meanwhile.
                Ok(_) | Err(Error::Refused(_)) => {}
                Err(error) => return Err(error),
            },
        }
    }
    Ok(verdict)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::new_run;

    #[test]
    fn a_digest_names_the_layer_the_revision_and_the_changes_but_not_the_run() {
        let signer = Keys::for_test().signer("digest");
        let original = digest(&signer, &new_run(1, "r1"), b"changes");
        assert_eq!(digest(&signer, &new_run(2, "r1"), b"changes"), original);

        let [mut of_other_layer, mut targeted] = [new_run(1, "r1"), new_run(1, "r1")];
        of_other_layer.spec.layer = "other".into();
        targeted.spec.options.targets.push("a.b".into());
        for other in [of_other_layer, targeted, new_run(1, "r2")] {
            assert_ne!(digest(&signer, &other, b"changes"), original);
        }
        assert_ne!(digest(&signer, &new_run(1, "r1"), b"other changes"), original);
        assert_ne!(digest(&Keys::for_test().signer("digest"), &new_run(1, "r1"), b"changes"), original);
    }

    #[test]
    fn a_hidden_values_hash_leaves_only_with_a_key_that_the_hub_lacks() {
        let sealed = |hash: &str, key| {
            let (before, after) = (comal_model::Value::Absent, comal_model::Value::Sensitive);
            let action = comal_model::Action::Create;
            let output =
                comal_model::OutputChange { name: "a".into(), action, before, after, fingerprint: Some(hash.into()) };
            let mut summary = Summary { outputs: vec![output], ..Summary::default() };
            seal(&mut summary, key);
            summary.outputs.remove(0).fingerprint.unwrap()
        };
        assert_eq!((sealed("raw", ""), sealed("raw", "key")), (String::new(), sealed("raw", "key")));
        for other in ["raw".into(), sealed("other", "key"), sealed("raw", "other key")] {
            assert_ne!(sealed("raw", "key"), other);
        }
    }

    #[test]
    fn reads_that_are_too_many_or_leave_the_repository_count_as_everything() {
        let reads = |paths: Vec<String>| checked_reads(ReportReadsRequest { paths, ..Default::default() });
        assert_eq!(reads(vec!["b/".into(), "./a".into(), "b".into()]).paths, ["a", "b"]);
        for paths in [vec!["../a".into()], vec!["a".into(); MAX_READ_PATHS + 1], vec!["a".repeat(MAX_READ_BYTES + 1)]] {
            assert_eq!(reads(paths), Reads { unsure: true, ..Default::default() });
        }
    }
}
