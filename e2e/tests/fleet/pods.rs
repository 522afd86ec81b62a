use comal_e2e::assert_contains;
use comal_e2e::layer::code_with;
use comal_e2e::process::Run;
use comal_model::{RunPhase, SyncStatus};
use serde_json::json;

use crate::rig::{self, held};

#[test]
fn a_missing_service_account_fails_with_the_cause_until_it_exists() {
    let fleet = rig::shared();
    let (tenant, _) = fleet.tenant(&fleet.production, "account", &[("app/main.tf", &code_with("v1"))]);
    let spec = json!({
        "overrideRunnerSpec": {"serviceAccountName": "absent"},
        "remediationStrategy": {"onError": {"maxRetries": 0}},
    });
    let layer = tenant.add_layer("app", spec);
    let cause = r#"serviceaccount "absent" not found"#;
    assert_contains(&fleet.hub.shows(&layer, SyncStatus::Failed).message, &[cause]);
    assert_contains(&layer.describe(), &[cause]);

    tenant.kubectl("create serviceaccount absent").succeeds();
    assert_contains(&fleet.hub.plan(&layer).succeeds(), &["1 to add"]);
}

#[test]
fn after_an_apply_whose_pod_was_force_deleted_only_a_person_releases_the_lease() {
    let fleet = rig::shared();
    let (tenant, repository) = fleet.tenant(&fleet.production, "vanish", &[("app/main.tf", &held::code("v1"))]);
    let layer = tenant.add_layer("app", json!({"remediationStrategy": {"autoApply": true}}));
    tenant.kubectl(&format!("delete pod {} --force --grace-period 0", held::pod(&layer, 1))).succeeds();

    let release = format!("kubectl delete lease comal-app --namespace {}", tenant.namespace);
    let failed = fleet.hub.shows(&layer, SyncStatus::Failed);
    assert_eq!(failed.reason, "RunnerLost");
    assert_contains(&failed.message, &[&release]);

    repository.push(&[("app/main.tf", code_with("v2"))]);
    let queued = layer.run_until(2, "told of the lock", |run| run.message.contains(&release));
    assert_eq!((queued.phase, queued.runner), (RunPhase::Queued, None));
    assert_eq!(layer.lease_holder().as_deref(), Some("app-1"));

    tenant.cluster.command("sh").args(["-c", &release]).succeeds();
    layer.run_until(2, "planned", |run| run.plan.is_some());
}
