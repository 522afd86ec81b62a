use comal_e2e::layer::{Layer, code_with};
use comal_e2e::process::Run;
use comal_e2e::{assert_contains, scratch, wait};
use comal_model::RunPhase::*;
use comal_model::SyncStatus;
use serde_json::json;

use crate::rig::{Rig, auto_apply};

const ATTRIBUTES: &str = "/resources/0/instances/0/attributes";

#[test]
fn deleting_a_layer_destroys_nothing_and_a_recreated_one_finds_its_state() {
    let rig = Rig::new("delete");
    let _spoke = rig.spoke();
    let file = rig.world.join("kept");
    let code = format!("resource \"local_file\" \"kept\" {{\n  filename = {file:?}\n  content = \"here\"\n}}\n");
    let layer = rig.layer("app", &code, auto_apply());
    layer.becomes(SyncStatus::Synced);
    let state = layer.state();

    layer.delete();
    wait::for_value("the garbage collector", || layer.history(), Vec::is_empty);
    assert_eq!((layer.state(), scratch::read(&file).as_str()), (state, "here"));
    assert_eq!(layer.state_secrets()[0].metadata.owner_references, None);

    rig.tenant.add_layer("app", json!({})).run_reaches(1, NoChanges);
}

#[test]
fn deleting_a_layer_lets_its_apply_finish() {
    let rig = Rig::new("leave");
    let _spoke = rig.spoke();
    let layer = rig.layer("app", &rig.held_code("v1"), auto_apply());
    rig.until_held();
    layer.delete();
    wait::for_value("the run's deletion", || layer.runs(), |runs| runs[0].metadata.deletion_timestamp.is_some());

    rig.release();
    wait::for_value("the run to go", || layer.history(), Vec::is_empty);
    assert_eq!(layer.applied_value().as_deref(), Some("v1"));
    assert!(layer.state()["resources"][0]["instances"][0]["status"].is_null(), "it is tainted");
    assert_eq!(layer.lease_holder(), None);
}

/// The state, as that engine's own `kubernetes` backend reads it.
fn pull(layer: &Layer<'_>, engine: &str) -> serde_json::Value {
    let (tenant, folder) = (layer.tenant, scratch::folder(&scratch::unique(engine)));
    let suffix = &layer.state_secrets()[0].metadata.labels.clone().unwrap_or_default()["tfstateSecretSuffix"];
    let backend =
        json!({"namespace": tenant.namespace, "secret_suffix": suffix, "config_path": tenant.cluster.kubeconfig});
    scratch::write(
        &folder.join("main.tf.json"),
        json!({"terraform": {"backend": {"kubernetes": backend}}}).to_string(),
    );
    let run = |arguments: &[&str]| tenant.cluster.command(engine).current_dir(&folder).args(arguments).succeeds();
    run(&["init"]);
    serde_json::from_str(&run(&["state", "pull"])).expect("the state is JSON")
}

#[test]
fn both_engines_own_kubernetes_backend_reads_the_state_even_of_a_layer_with_a_200_character_name() {
    let rig = Rig::new("names");
    let _spoke = rig.spoke();
    let short = rig.app(auto_apply());
    let long = rig.tenant.add_layer(&"quite.long".repeat(20), json!({"path": "app"}));
    long.approve(&long.waiting_plan(1));
    for layer in [&short, &long] {
        layer.becomes(SyncStatus::Synced);
        let state = layer.state();
        assert_eq!(layer.applied_value().as_deref(), Some("v1"));
        for engine in ["terraform", "tofu"] {
            let pulled = pull(layer, engine);
            assert_eq!(pulled["lineage"], state["lineage"], "{engine}");
            assert_eq!(pulled.pointer(ATTRIBUTES).unwrap(), state.pointer(ATTRIBUTES).unwrap(), "{engine}");
        }
    }
}

#[test]
fn a_state_too_large_for_one_secret_is_kept_in_chunks_and_shrinks_again() {
    let rig = Rig::new("chunks");
    let _spoke = rig.spoke();
    // Random hex compresses to a little over half, and the state holds it twice.
    let (file, large) = (rig.world.join("large"), (0..36_000).map(|_| scratch::random()).collect::<String>());
    scratch::write(&file, &large);
    let layer = rig.layer("app", &code_with(&format!("${{file({file:?})}}")), auto_apply());
    layer.run_reaches(1, Applied);
    assert_eq!(layer.state_secrets().len(), 2);
    assert!(layer.applied_value().as_ref() == Some(&large));
    assert_contains(&pull(&layer, "terraform")["resources"].to_string(), &[&large]);

    rig.push("app", &code_with("small"));
    let plan = layer.run_reaches(2, Applied).plan.unwrap();
    assert_eq!((plan.add, plan.change), (0, 1));
    assert_eq!((layer.state_secrets().len(), layer.applied_value().as_deref()), (1, Some("small")));
}
