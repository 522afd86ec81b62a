use comal_api::{Page, Resource, RunDetail};
use comal_e2e::assert_contains;
use comal_e2e::layer::Layer;
use comal_e2e::process::Run;
use comal_e2e::spoke::Spoke;
use comal_model::Engine::{OpenTofu, Terraform};
use comal_model::RunPhase::{Applied, AwaitingApproval};
use comal_model::Trigger::{Change, Revision};
use comal_model::{Cause, HealingState, Resolution, SyncStatus, Witness};
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::ConfigMap;
use serde_json::json;

use super::{coverage, disturbed, until_watched, watched_layer};
use crate::rig::Rig;

const TYPED: &str = include_str!("typed.tf");

fn scale(layer: &Layer<'_>, manager: &str, replicas: u32) {
    let patch = format!("patch deployment/web --subresource scale --type merge --field-manager {manager} --patch");
    layer.tenant.kubectl(&patch).arg(json!({"spec": {"replicas": replicas}}).to_string()).succeeds();
}

#[test]
fn a_deleted_deployment_is_seen_at_once_and_comes_back_and_nothing_else_is_planned() {
    let rig = Rig::new("watch");
    let (hub, mut spoke) = rig.hub_and_spoke("");
    let (tenant, self_heal) = (&rig.tenant, json!({"remediationStrategy": {"selfHeal": true}}));
    let mut spec = self_heal.clone();
    spec["driftDetection"] = json!({"ignore": [{"manager": "autoscaler"}]});
    let web = watched_layer(&rig, "web", OpenTofu, TYPED, spec);
    let api = watched_layer(&rig, "api", Terraform, include_str!("manifest.tf"), json!({}));
    for layer in [&web, &api] {
        layer.approve(&layer.waiting_plan(1));
    }
    assert_eq!((until_watched(&web, 2).message, until_watched(&api, 1).unwatched), (String::new(), 0));

    // None of this may have `web` planned: its own apply, a controller's work, and a manager that it tolerates.
    web.patch(json!({"variables": {"image": "web:2"}}));
    web.approve(&web.waiting_plan(2));
    web.run_reaches(2, Applied);
    let work =
        json!({"metadata": {"annotations": {"deployment.kubernetes.io/revision": "2"}}, "status": {"replicas": 2}});
    tenant.kubectl("patch deployment/web --subresource status --type merge --patch").arg(work.to_string()).succeeds();
    scale(&web, "autoscaler", 5);

    // One watch serves both layers, so once this is answered, all of that has been weighed.
    tenant.kubectl("delete deployment/api").succeeds();
    let plan = hub.waiting_plan(&api, 2);
    let drift = hub.shows(&api, SyncStatus::Drifted).drift;
    assert_eq!((plan.cause, plan.add, disturbed(&web)), (Cause::Outside, 1, None));
    let run: RunDetail = hub.get(&format!("/layers/{}/runs/{}", api.address(), plan.run)).unwrap();
    let origin = run.summary.unwrap().resources.remove(0).origin.unwrap();
    assert_eq!((origin.witness, origin.since), (Witness::Unknown, drift.episodes[0].began_at));
    assert!(origin.since.is_some_and(|since| since < drift.episodes[0].found_at));
    assert_eq!(api.history(), [(Revision, Applied), (Change, AwaitingApproval)]);
    api.patch(self_heal);
    api.run_reaches(2, Applied);
    let api_was_disturbed = disturbed(&api);

    tenant.kubectl("delete deployment/web").succeeds();
    assert_eq!(web.run_reaches(3, Applied).approval.unwrap().by, "selfHeal");
    assert!(tenant.get::<Deployment>("web").is_some() && tenant.get::<Deployment>("api").is_some());
    hub.until(&format!("/layers/{}", web.address()), "healed", |shown: &comal_api::Layer| {
        shown.drift.episodes.iter().any(|it| it.end.as_ref().is_some_and(|end| end.how == Resolution::Healed))
    });
    hub.until("/resources", "indexed", |page: &Page<Resource>| page.items.len() == 3);

    spoke.kill();
    tenant.kubectl("delete configmap/web").succeeds();
    spoke.restart();
    web.run_reaches(4, Applied);
    assert!(tenant.get::<ConfigMap>("web").is_some());
    assert_eq!(web.history(), [(Revision, Applied), (Revision, Applied), (Change, Applied), (Change, Applied)]);
    assert_eq!((api.runs().len(), disturbed(&api)), (2, api_was_disturbed));
}

#[test]
fn a_controller_that_fights_the_healer_gets_three_applies_and_is_named() {
    let rig = Rig::new("fight");
    let _spoke = Spoke::start(&rig.tenant, "--watch-pause 1s");
    let web = watched_layer(&rig, "web", Terraform, TYPED, json!({"remediationStrategy": {"selfHeal": true}}));
    web.approve(&web.waiting_plan(1));
    until_watched(&web, 2);
    for heal in 2..=4 {
        scale(&web, "rogue-operator", 7);
        web.run_reaches(heal, Applied);
    }
    scale(&web, "rogue-operator", 7);
    web.waiting_plan(5);

    let status = web.until("drifted and rate-limited", |status| {
        status.waiting_run.is_some() && coverage(status).message.contains("rate-limited")
    });
    let healing = status.drift.unwrap().healing.unwrap();
    assert_eq!((status.status, healing.state), (Some(SyncStatus::Drifted), HealingState::Stopped));
    assert!(healing.contested);
    assert_contains(&healing.message, &["kubernetes_deployment_v1.web", "3 times", "rogue-operator"]);
    assert_eq!(web.history().iter().filter(|run| **run == (Change, Applied)).count(), 3);
    assert_eq!(rig.tenant.get::<Deployment>("web").and_then(|web| web.spec?.replicas), Some(7));
}
