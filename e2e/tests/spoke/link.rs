use comal_api::{Command, CommandState, Invitation, Link, Page, RunDetail};
use comal_e2e::layer::code_with;
use comal_e2e::process::{Daemon, Run, command};
use comal_e2e::spoke::Spoke;
use comal_e2e::{assert_contains, scratch, wait};
use comal_model::RunPhase::*;
use comal_model::{SyncStatus, Trigger};
use k8s_openapi::api::core::v1::Secret;
use serde_json::{Value, json};

use crate::rig::{Rig, auto_apply, await_polls};

#[test]
fn a_cluster_that_only_lets_the_hub_observe_refuses_every_command() {
    let rig = Rig::new("observe");
    let (hub, _spoke) = rig.hub_and_spoke("--hub-may observe");
    let layer = rig.app(json!({}));
    let plan = hub.waiting_plan(&layer, 1);
    for mut command in [hub.plan(&layer), hub.approve(&layer, &plan), hub.comal(&format!("cancel {}", layer.address()))]
    {
        assert_contains(&command.fails(), &["only observe", "hub.may"]);
    }
    assert_eq!(layer.history(), [(Trigger::Revision, AwaitingApproval)]);
    assert_contains(&hub.comal(&format!("logs {}", layer.address())).succeeds(), &["will be created"]);
}

#[test]
fn a_cluster_that_withholds_values_sends_no_value_error_text_or_log() {
    let rig = Rig::new("withhold");
    let (hub, _spoke) = rig.hub_and_spoke("--withhold-values");
    let value = scratch::random();
    let layer = rig.layer("app", &code_with(&value), json!({}));
    let refusing = format!("output \"a\" {{ value = tonumber(\"{value}\") }}");
    let broken = rig.layer("broken", &refusing, json!({"remediationStrategy": {"onError": {"maxRetries": 0}}}));

    let plan = hub.waiting_plan(&layer, 1);
    let run: RunDetail = hub.get(&format!("/layers/{}/runs/{}", layer.address(), plan.run)).unwrap();
    let summary = run.summary.unwrap();
    assert!(summary.values_withheld && summary.add == 1, "{summary:?}");
    assert_contains(&hub.comal(&format!("logs {}", layer.address())).fails(), &["withholds its logs"]);
    assert_eq!(hub.shows(&broken, SyncStatus::Failed).detail, "");
    assert_contains(&broken.describe(), &[&value]);
    hub.approve(&layer, &plan).succeeds();

    let database = hub.database();
    assert!(database.contains("terraform_data.value") && !database.contains(&value));
}

#[test]
fn a_silent_clusters_layers_are_unknown_and_a_command_for_it_arrives_once() {
    let rig = Rig::new("silent");
    let (hub, mut spoke) = rig.hub_and_spoke("");
    let layer = rig.app(auto_apply());
    hub.shows(&layer, SyncStatus::Synced);

    spoke.kill();
    assert_eq!(hub.shows(&layer, SyncStatus::Unknown).reason, "ClusterOffline");
    let answer: Value = hub.comal_json(&format!("plan {}", layer.address()));
    let queued: Command = serde_json::from_value(answer["command"].clone()).unwrap();
    assert_eq!(queued.state, CommandState::Queued);

    spoke.restart();
    hub.until(&format!("/commands/{}", queued.id), "done", |command: &Command| command.state == CommandState::Done);
    layer.run_reaches(2, NoChanges);
    // Nor does it arrive again with the next connection.
    spoke.restart();
    spoke.until_it_logs("linked");
    await_polls(&spoke);
    hub.shows(&layer, SyncStatus::Synced);
    let requests: Vec<_> = layer.runs().into_iter().map(|run| run.spec.requests).collect();
    assert_eq!(requests, [vec![], vec![queued.id]]);
}

#[test]
fn a_hub_restored_from_an_old_backup_is_corrected_and_changes_nothing() {
    let rig = Rig::new("restore");
    let (mut hub, _spoke) = rig.hub_and_spoke("");
    let (layer, removed) = (rig.app(json!({})), rig.tenant.add_layer("removed", json!({})));
    let plan = hub.waiting_plan(&layer, 1);
    hub.shows(&removed, SyncStatus::Failed);
    let backup = rig.world.join("backup");
    hub.while_down(|data| drop(command("cp").arg("-Rp").args([&data, &backup]).succeeds()));

    hub.until_link("local", Link::Online);
    hub.approve(&layer, &plan).succeeds();
    removed.delete();
    let added = rig.tenant.add_layer("added", json!({}));
    hub.shows(&added, SyncStatus::Failed);
    hub.while_down(|data| std::fs::remove_dir_all(&data).and_then(|()| std::fs::rename(&backup, &data)).unwrap());

    hub.until(&format!("/layers?namespace={}", rig.tenant.namespace), "corrected", |page: &Page<comal_api::Layer>| {
        let shown = page.items.iter().map(|layer| (layer.name.as_str(), layer.status));
        shown.eq([("added", SyncStatus::Failed), ("app", SyncStatus::Synced)])
    });
    hub.runs_until(&layer, "applied", |runs| runs.iter().map(|run| run.phase).eq([Applied]));
    assert_eq!(layer.history(), [(Trigger::Revision, Applied)]);
    added.becomes(SyncStatus::Failed);
}

#[test]
fn comal_follows_an_applys_log_and_cancels_it() {
    let rig = Rig::new("follow");
    let (hub, _spoke) = rig.hub_and_spoke("");
    let layer = rig.layer("app", &rig.held_code("v1"), auto_apply());
    rig.until_held();
    hub.runs_until(&layer, "applying", |runs| runs.iter().any(|run| run.phase == Applying));
    let address = layer.address();
    hub.until(&format!("/layers/{address}"), "active", |shown: &comal_api::Layer| shown.active_run.is_some());

    let name = format!("{}-follower", rig.tenant.namespace);
    let mut follower = Daemon::start(&name, &mut hub.comal(&format!("logs {address} --follow")));
    follower.until_it_logs("Provisioning with");
    hub.comal(&format!("cancel {address} --wait")).succeeds();
    assert!(layer.run_reaches(1, Cancelled).cancelled_by.unwrap().starts_with("hub:"));

    let whole = hub.comal(&format!("logs {address} --run app-1")).succeeds();
    assert_contains(&whole, &["will be created", "Executing:", "local-exec provisioner error"]);
    wait::for_value("the follower to print the whole log", || follower.log(), |log| log.contains(&whole));
}

#[test]
fn comal_cancel_discards_a_waiting_plan_for_good() {
    let rig = Rig::new("discard");
    let (hub, _spoke) = rig.hub_and_spoke("");
    let layer = rig.app(json!({}));
    let plan = hub.waiting_plan(&layer, 1);
    hub.comal(&format!("cancel {} --wait", layer.address())).succeeds();
    assert_contains(&hub.approve(&layer, &plan).fails(), &["run app-1 is Cancelled"]);
    assert_eq!(hub.shows(&layer, SyncStatus::Unapplied).waiting_run, None);

    assert_contains(&hub.plan(&layer).succeeds(), &["app-2", "1 to add"]);
    hub.approve(&layer, &plan).succeeds();
    assert_eq!(layer.history(), [(Trigger::Revision, Cancelled), (Trigger::Request, Applied)]);
}

#[test]
fn a_spoke_keeps_its_identity_across_a_refused_token_and_rejoins_with_a_new_key() {
    let rig = Rig::new("rejoin");
    let (hub, spoke) = rig.hub_and_spoke("");
    let cluster = &rig.tenant.cluster.name;
    let key = || rig.tenant.get::<Secret>("comal-spoke-identity").unwrap().data.unwrap().remove("tls.key").unwrap();
    let first_key = key();
    drop(spoke);

    // The second token replaces the first.
    let invitations: [Invitation; 2] = [(); 2].map(|()| hub.comal_json(&format!("cluster add {cluster} --rejoin")));
    for (invitation, is_valid) in invitations.iter().zip([false, true]) {
        hub.until_link(cluster, Link::Offline);
        let _spoke = Spoke::start(&rig.tenant, &format!("--join {}", invitation.token));
        hub.until_link(cluster, Link::Online);
        assert_eq!(key() != first_key, is_valid);
    }
}
