//! The layer's rules, as tables.

mod asking;
mod healing;

use std::sync::Arc;
use std::time::Duration;

use comal_crds::{TerraformLayer, TerraformRun, metadata};
use comal_model::LayerState::{ApplyNeeded, Idle, PlanNeeded};
use comal_model::SyncStatus::{Drifted, Failed, Synced, Unapplied, Unknown};
use comal_model::{Cause, PlanOutline, RunPhase, Trigger};
use kube::ResourceExt;
use serde_json::{Value, json};

use super::Target;
use super::decide::{Observed, Step};
use super::requests::Requests;
use super::target::Source;
use crate::run::{Change, Ending, INVALID_LAYER, Verdict};
use crate::source::Problem;
use crate::spec::{Defaults, Effective};
use crate::testing::{Story, at, automatic, layer, new_run, plan, repository};

const SOON: i64 = 10;
const HOURS_LATER: i64 = 2 * 3600;

/// A layer whose revision is `r1`.
fn observed(spec: Value, runs: &[TerraformRun]) -> Observed {
    observed_in(json!({}), layer(spec), runs)
}

fn observed_in(of_repository: Value, layer: TerraformLayer, runs: &[TerraformRun]) -> Observed {
    let effective = Effective::merge(&layer, Some(&repository(of_repository)), &Defaults::default()).unwrap();
    let target = Target {
        effective,
        repository: "team/code".into(),
        commit: "c1".into(),
        revision: "r1".into(),
        reads_everything: None,
    };
    let runs = runs.iter().cloned().map(Arc::new).collect();
    Observed::new(layer, runs, Duration::from_secs(15)).with_source(Ok(target).into(), at(SOON))
}

fn run(number: u32) -> TerraformRun {
    new_run(number, "r1")
}

fn failed_plan(number: u32, earlier_failures: u32) -> TerraformRun {
    let mut run = run(number);
    run.spec.failures = earlier_failures;
    run.claimed().ended(Ending::failed("PlanFailed", "broken"))
}

fn failed_apply(number: u32) -> TerraformRun {
    run(number).applying().ended(Ending::failed("ApplyFailed", "broken"))
}

fn applied(run: TerraformRun, seconds: i64) -> TerraformRun {
    let run = run.applying();
    let runner = run.runner_name();
    run.at(seconds, Change::End { runner, ending: Ending::new(RunPhase::Applied, "Applied", "") })
}

fn merged(number: u32, into: &str) -> TerraformRun {
    let waiting = PlanOutline { run: into.into(), ..plan(Cause::Code, 0).outline };
    run(number).claimed().planned(plan(Cause::Code, 0), Verdict::MergeInto(waiting))
}

fn started(observed: &Observed, seconds: i64) -> Option<(Trigger, u32)> {
    match observed.next_step(at(seconds)) {
        Some(Step::Start(spec)) => Some((spec.trigger, spec.failures)),
        None => None,
        Some(other) => panic!("{other:?}"),
    }
}

#[test]
fn a_plan_starts_when_one_is_due_and_none_is_under_way() {
    let synced = run(1).waiting(Cause::None);
    let superseded = run(1).waiting(Cause::Code).then(Change::Supersede("overtaken".into()));
    let invalid = run(1).claimed().ended(Ending::failed(INVALID_LAYER, "no files"));
    for (rule, runs, seconds, expected) in [
        ("never planned", vec![], SOON, Some((Trigger::Revision, 0))),
        ("just checked", vec![synced.clone()], SOON, None),
        ("the period passed", vec![synced.clone()], HOURS_LATER, Some((Trigger::Period, 0))),
        ("a waiting plan is checked too", vec![run(1).waiting(Cause::Code)], HOURS_LATER, Some((Trigger::Period, 0))),
        ("a new revision", vec![new_run(1, "r0").waiting(Cause::None)], SOON, Some((Trigger::Revision, 0))),
        ("one at a time", vec![new_run(1, "r0").claimed()], HOURS_LATER, None),
        ("its plan was overtaken", vec![superseded.clone()], SOON, Some((Trigger::Retry, 0))),
        ("also after a merge", vec![superseded, merged(2, "web-1")], SOON, Some((Trigger::Retry, 0))),
        ("a failure backs off", vec![failed_plan(1, 2)], 100, None),
        ("and is then retried", vec![failed_plan(1, 2)], 110, Some((Trigger::Retry, 3))),
        ("past the limit, only by period", vec![failed_plan(1, 5)], HOURS_LATER, Some((Trigger::Period, 6))),
        ("a hopeless failure is not retried", vec![invalid], 100, None),
        ("nor is a failed apply", vec![failed_apply(1)], 100, None),
        ("nor a cancelled plan", vec![run(1).cancelled()], 100, None),
        ("until its period", vec![synced, run(2).cancelled()], HOURS_LATER, Some((Trigger::Period, 0))),
    ] {
        assert_eq!(started(&observed(json!({}), &runs), seconds), expected, "{rule}");
    }
    assert_eq!(started(&observed(json!({"suspend": true}), &[]), SOON), None);
}

#[test]
fn a_new_revision_supersedes_what_has_not_started() {
    for waiting in [new_run(1, "r0"), new_run(1, "r0").waiting(Cause::Code), new_run(1, "r0").approved()] {
        let step = observed(json!({"remediationStrategy": {"autoApply": true}}), &[waiting]).next_step(at(SOON));
        assert!(matches!(step, Some(Step::Supersede { .. })), "{step:?}");
    }
    assert_eq!(observed(json!({}), &[new_run(1, "r0").applying()]).next_step(at(SOON)), None);
}

#[test]
fn auto_apply_destroys_only_with_leave() {
    for (strategy, destroy, expected) in [
        (json!({}), 0, false),
        (json!({"autoApply": true}), 0, true),
        (json!({"autoApply": true}), 1, false),
        (json!({"autoApply": true, "allowDestroy": true}), 1, true),
    ] {
        let waiting = run(1).claimed().planned(plan(Cause::Code, destroy), Verdict::Wait);
        let step = observed(json!({"remediationStrategy": strategy}), &[waiting]).next_step(at(SOON));
        assert_eq!(
            step,
            expected.then(|| Step::AutoApprove { run: "web-1".into(), by: automatic() }),
            "{strategy} {destroy}"
        );
    }
}

#[test]
fn unknown_is_never_green() {
    let synced = run(1).waiting(Cause::None);
    let interrupted = run(1).applying().cancelled().ended(Ending::failed("Interrupted", ""));
    for (rule, runs, seconds, expected) in [
        ("never checked", vec![run(1)], SOON, (Unknown, PlanNeeded)),
        ("no changes", vec![synced.clone()], SOON, (Synced, Idle)),
        ("being checked again", vec![synced.clone(), run(2).claimed()], SOON, (Synced, PlanNeeded)),
        ("overdue", vec![synced.clone(), run(2)], HOURS_LATER, (Unknown, PlanNeeded)),
        ("of older code", vec![new_run(1, "r0").waiting(Cause::None)], SOON, (Unknown, PlanNeeded)),
        ("code ahead", vec![run(1).waiting(Cause::Code)], SOON, (Unapplied, ApplyNeeded)),
        ("changed outside", vec![run(1).waiting(Cause::Outside)], SOON, (Drifted, ApplyNeeded)),
        ("both", vec![run(1).waiting(Cause::Both)], SOON, (Drifted, ApplyNeeded)),
        (
            "a discarded plan still tells",
            vec![run(1).waiting(Cause::Outside).cancelled()],
            SOON,
            (Drifted, ApplyNeeded),
        ),
        ("merged", vec![run(1).waiting(Cause::Code), merged(2, "web-1")], SOON, (Unapplied, ApplyNeeded)),
        ("a long apply", vec![run(1).applying()], HOURS_LATER, (Unapplied, ApplyNeeded)),
        ("an apply that never ends", vec![run(1).applying()], 2 * HOURS_LATER, (Unknown, PlanNeeded)),
        ("failed after a success", vec![synced, failed_plan(2, 0)], SOON, (Failed, PlanNeeded)),
        ("a failed apply", vec![failed_apply(1)], SOON, (Failed, PlanNeeded)),
        ("an interrupted apply", vec![interrupted], SOON, (Failed, PlanNeeded)),
        ("applied after a later failure", vec![applied(run(1), 5), failed_plan(2, 0)], SOON, (Synced, Idle)),
    ] {
        let (status, _) = observed(json!({}), &runs).status(at(seconds));
        assert_eq!((status.status.unwrap(), status.state.unwrap()), expected, "{rule}");
        let ready = status.conditions.iter().find(|condition| condition.type_ == "Ready").unwrap();
        assert_eq!(ready.status == "True", expected.0 == Synced, "{rule}");
    }
}

#[test]
fn a_layer_says_which_labels_its_hub_lacks() {
    let said = |count: usize, padding: usize| {
        let mut layer = layer(json!({}));
        let label = |number| (format!("k{number:02}"), "x".repeat(if number == 1 { padding } else { 0 }));
        layer.metadata.labels = Some((1..=count).map(label).collect());
        let conditions = observed_in(json!({}), layer, &[]).status(at(SOON)).0.conditions;
        conditions.into_iter().find(|it| it.type_ == "LabelsLeftOut").map(|it| it.message)
    };
    assert_eq!(said(64, 0), None);
    assert_eq!(said(70, 0).unwrap(), "its labels are too many or too long for a hub, which lacks those from k65 on");
    let room = 8192 - json!({"k01": "", "k02": ""}).to_string().len();
    assert_eq!(said(2, room), None);
    assert!(said(2, room + 1).unwrap().ends_with("from k02 on"));
}

#[test]
fn deleting_a_run_does_not_bring_back_an_older_ones_green() {
    let runs = [run(1).waiting(Cause::None), run(2).waiting(Cause::Outside)];
    let mut layer = layer(json!({}));
    layer.status = Some(observed(json!({}), &runs).status(at(SOON)).0);
    let observed = observed_in(json!({}), layer, &runs[..1]);
    assert_eq!(
        (observed.status(at(SOON)).0.status, started(&observed, SOON)),
        (Some(Unknown), Some((Trigger::Retry, 0)))
    );
}

#[test]
fn a_broken_source_fails_a_synced_layer_and_stalls_it() {
    let source = Source::Broken(Problem::new("BranchNotFound", "no such branch"));
    let (status, wake) = Observed { source, ..observed(json!({}), &[run(1).waiting(Cause::None)]) }.status(at(SOON));
    assert_eq!((status.status, status.message.as_str(), wake), (Some(Failed), "no such branch", None));
    assert!(status.conditions.iter().any(|condition| condition.type_ == "Stalled"));
}

#[test]
fn a_layer_whose_apply_was_lost_is_stalled_though_its_next_run_is_queued() {
    let lost = run(1).applying().ended(Ending::killed(crate::run::RUNNER_LOST, "vanished"));
    assert_eq!(started(&observed(json!({}), std::slice::from_ref(&lost)), SOON), Some((Trigger::Retry, 0)));
    let (status, _) = observed(json!({}), &[lost, run(2)]).status(at(SOON));
    assert!(status.conditions.iter().any(|condition| condition.type_ == "Stalled"));
}

#[test]
fn a_run_that_cannot_be_created_fails_a_synced_layer() {
    let obstacle = Some("exceeded quota".into());
    let (status, _) = Observed { obstacle, ..observed(json!({}), &[run(1).waiting(Cause::None)]) }.status(at(SOON));
    assert_eq!((status.status, status.message.as_str()), (Some(Failed), "cannot create a run: exceeded quota"));
}

#[test]
fn an_idle_layer_keeps_its_status_until_it_asked_to_be_woken() {
    let mut observed = observed(json!({}), &[run(1).waiting(Cause::Code)]);
    let (status, wake) = observed.status(at(SOON));
    observed.layer.status = Some(status.clone());
    let just_before = wake.unwrap() - jiff::SignedDuration::from_millis(1);
    assert_eq!((observed.status(just_before).0, observed.next_step(just_before)), (status, None));
    assert!(observed.next_step(wake.unwrap()).is_some());
}

#[test]
fn pruning_spares_the_runs_that_the_status_rests_on() {
    let runs = [
        applied(run(1), 1),
        applied(run(2), 2),
        run(3).waiting(Cause::Code),
        merged(4, "web-3"),
        merged(5, "web-3"),
        failed_plan(6, 0),
    ];
    let history = observed(json!({}), &runs).history;
    assert_eq!(history.surplus(0).map(|run| run.spec.number).collect::<Vec<_>>(), [4, 1]);
    assert_eq!(history.surplus(5).count(), 0);
}

#[test]
fn each_request_is_answered_once_even_across_a_crash() {
    let mut layer = layer(json!({}));
    layer.annotations_mut().insert(metadata::PLAN_REQUEST.into(), "old, taken,,new\n".into());
    layer.status = serde_json::from_value(json!({"handledRequests": ["old", "dropped"], "lastRunNumber": 1})).unwrap();
    let [mut recorded, mut unrecorded] = [run(1), run(2)];
    (recorded.spec.requests, unrecorded.spec.requests) = (vec!["new".into()], vec!["taken".into()]);
    let requests = Requests::of(&layer, [&recorded, &unrecorded]);
    assert_eq!(
        requests,
        Requests { handled: vec!["old".into(), "taken".into()], plans: vec!["new".into()], ..Default::default() }
    );

    let asked = Observed { requests, ..observed(json!({}), &[run(1).waiting(Cause::None)]) };
    assert_eq!(started(&asked, SOON), Some((Trigger::Request, 0)));
}
