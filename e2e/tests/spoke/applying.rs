use comal_e2e::layer::{code_running, code_with};
use comal_e2e::{assert_contains, scratch, wait};
use comal_model::RunPhase::*;
use comal_model::{LayerState, PlanOutline, SyncStatus, Trigger};
use k8s_openapi::api::core::v1::Secret;
use kube::ResourceExt;
use serde_json::json;

use crate::rig::{Rig, auto_apply, await_polls};

#[test]
fn an_annotation_approves_a_plan_only_with_its_digest() {
    let rig = Rig::new("approve");
    let _spoke = rig.spoke();
    let layer = rig.app(json!({}));
    let plan = layer.waiting_plan(1);
    wait::for_value("a waiting plan to hold no Lease", || layer.lease_holder(), Option::is_none);

    let wrong = scratch::random();
    layer.approve(&PlanOutline { digest: wrong.clone(), ..plan.clone() });
    assert_contains(&layer.refusal(1), &[&format!("has the digest {}, not {wrong}", plan.digest)]);
    assert!(layer.state().is_null());

    layer.approve(&plan);
    let status = layer.becomes(SyncStatus::Synced);
    assert_eq!((status.state, status.last_applied.unwrap().commit), (Some(LayerState::Idle), plan.commit));
    assert_eq!(layer.run_reaches(1, Applied).approval.unwrap().by, "kubectl");
    assert_eq!(layer.applied_value().as_deref(), Some("v1"));
}

#[test]
fn auto_apply_destroys_only_with_allow_destroy() {
    let rig = Rig::new("auto");
    let _spoke = rig.spoke();
    let layer = rig.app(auto_apply());
    assert_eq!(layer.run_reaches(1, Applied).approval.unwrap().by, "autoApply");

    rig.push("app", "# Nothing is left.\n");
    assert_eq!(layer.waiting_plan(2).destroy, 1);
    assert_contains(&layer.becomes(SyncStatus::Unapplied).message, &["only with allowDestroy"]);
    assert_eq!(layer.applied_value().as_deref(), Some("v1"));

    layer.patch(json!({"remediationStrategy": {"allowDestroy": true}}));
    layer.run_reaches(2, Applied);
    assert_eq!(layer.applied_value(), None);
}

#[test]
fn a_cancelled_apply_saves_its_state_and_frees_the_lease() {
    let rig = Rig::new("cancel");
    let _spoke = rig.spoke();
    let layer = rig.layer("app", &rig.held_code("v1"), auto_apply());
    rig.until_held();
    assert_eq!(layer.lease_holder().as_deref(), Some("app-1"));

    layer.cancel(&layer.run_reaches(1, Applying).plan.unwrap());
    assert_contains(&layer.run_reaches(1, Cancelled).message, &["cancelled by kubectl during the apply"]);
    layer.becomes(SyncStatus::Failed);
    assert_eq!(layer.state()["resources"][0]["instances"][0]["status"], "tainted");
    wait::for_value("the Lease to go", || layer.lease_holder(), Option::is_none);
}

#[test]
fn a_failed_apply_is_never_retried_and_its_approval_is_spent() {
    let rig = Rig::new("failure");
    let spoke = rig.spoke();
    let script = format!("echo >>'{}/applies'; echo the cloud said no; false", rig.world.display());
    let layer = rig.layer("app", &code_running("v1", &script), json!({}));
    layer.approve(&layer.waiting_plan(1));
    let status = layer.becomes(SyncStatus::Failed);
    assert_eq!(status.reason, "ApplyFailed");
    assert_contains(&status.detail, &["the cloud said no"]);
    await_polls(&spoke);
    assert_eq!(layer.history(), [(Trigger::Revision, Failed)]);

    layer.request_plan();
    layer.waiting_plan(2);
    assert_eq!(rig.applies(), 1);
}

#[test]
fn a_spoke_killed_during_an_apply_adopts_its_runner() {
    let rig = Rig::new("adopt");
    let mut spoke = rig.spoke();
    let layer = rig.layer("app", &rig.held_code("v1"), auto_apply());
    rig.until_held();

    // The engine goes on to write its state while nobody is there to take it.
    spoke.kill();
    rig.release();
    spoke.restart();
    layer.becomes(SyncStatus::Synced);
    assert_eq!(layer.history(), [(Trigger::Revision, Applied)]);
    assert_eq!((layer.applied_value().as_deref(), rig.applies()), (Some("v1"), 1));
}

#[test]
fn an_apply_that_was_given_up_as_lost_still_saves_its_first_state() {
    let rig = Rig::new("lost");
    let mut spoke = rig.spoke();
    let layer = rig.layer("app", &rig.held_code("v1"), auto_apply());
    rig.until_held();

    // Without its records of the process, the spoke sees what it sees of a force-deleted pod.
    spoke.kill();
    for record in ["lock", "occupant.json"] {
        let slot = spoke.data_dir().join("runners").join(&rig.tenant.namespace).join("app");
        std::fs::remove_file(slot.join(record)).unwrap();
    }
    spoke.restart();
    assert_eq!(layer.run_reaches(1, Failed).reason, "RunnerLost");

    // An engine that began with no state reads it again before it writes.
    rig.release();
    let is_state = |name: &String| name.starts_with("tfstate-");
    let states = || rig.tenant.list::<Secret>().iter().map(Secret::name_any).filter(is_state).collect::<Vec<_>>();
    assert_eq!(wait::for_value("a state", states, |names| !names.is_empty()), ["tfstate-default-app-comal"]);
    assert_eq!((layer.applied_value().as_deref(), layer.lease_holder().as_deref()), (Some("v1"), Some("app-1")));
}

#[test]
fn with_the_store_lost_a_plan_is_made_again_and_applied_only_on_an_equal_digest() {
    let rig = Rig::new("store");
    let mut spoke = rig.spoke();
    let outside = rig.world.join("value");
    scratch::write(&outside, "reviewed");
    let same = rig.app(json!({}));
    let changed = rig.layer("changed", &code_with(&format!("${{file({outside:?})}}")), json!({}));
    let plans = [same.waiting_plan(1), changed.waiting_plan(1)];

    spoke.kill();
    for cache in ["store", "git"] {
        std::fs::remove_dir_all(spoke.data_dir().join(cache)).unwrap();
    }
    scratch::write(&outside, "never reviewed");
    spoke.restart();
    same.approve(&plans[0]);
    changed.approve(&plans[1]);

    same.run_reaches(1, Applied);
    assert_eq!(same.applied_value().as_deref(), Some("v1"));
    assert_contains(&changed.run_reaches(1, Superseded).message, &["differ from the approved ones"]);
    assert_ne!(changed.waiting_plan(2).digest, plans[1].digest);
    assert!(changed.state().is_null());
}
