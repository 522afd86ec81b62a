//! The runner's plan cases, all the way from git to a layer's status.

use std::path::Path;

use comal_e2e::process::{Run, command};
use comal_e2e::scratch;
use comal_model::{Cause, Engine, PlanOutline, RunPhase, SyncStatus};
use serde_json::{Value, json};

use crate::rig::Rig;

#[test]
fn each_plan_case_gives_its_expected_summary_on_opentofu() {
    check_cases(Engine::OpenTofu);
}

#[test]
fn each_plan_case_gives_its_expected_summary_on_terraform() {
    check_cases(Engine::Terraform);
}

fn check_cases(engine: Engine) {
    let rig = Rig::new(&engine.to_string());
    let _spoke = rig.spoke();
    let entries = scratch::project().join("spoke/runner/tests/plans").read_dir().expect("the plan cases");
    let cases: Vec<_> = entries.flatten().map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    assert!(cases.len() >= 12, "{cases:?}");
    cases.iter().for_each(|case| check_case(&rig, engine, case));
}

fn check_case(rig: &Rig, engine: Engine, case: &Path) {
    let name = case.file_name().expect("a name").to_string_lossy();
    let world = scratch::folder(&scratch::unique("world"));
    let spec = json!({
        engine.to_string(): {"enabled": true},
        "variables": {"world": world},
        "remediationStrategy": {"autoApply": true, "onError": {"maxRetries": 0}},
    });
    let layer = rig.layer(&name, &scratch::read(&case.join("before/main.tf")), spec);
    layer.run_reaches(1, RunPhase::Applied);
    layer.patch(json!({"remediationStrategy": {"autoApply": false}}));
    if case.join("disturb.sh").exists() {
        command("sh").arg(case.join("disturb.sh")).env("TF_VAR_world", &world).succeeds();
    }
    match std::fs::read_to_string(case.join("after/main.tf")) {
        Ok(code) => drop(rig.push(&name, &code)),
        Err(_) => layer.request_plan(),
    }

    let run = layer.run_until(2, "planned", |run| !run.phase.is_active());
    let error = run.reason == "PlanFailed";
    assert_ne!(run.plan.is_some(), error, "{name}: {run:#?}");
    let PlanOutline { changes, cause, add, change, destroy, .. } = run.plan.unwrap_or_default();
    let expected: Value = serde_json::from_str(&scratch::read(&case.join("expected.json"))).expect("expected.json");
    let found =
        json!({"changes": changes, "cause": cause, "add": add, "change": change, "destroy": destroy, "error": error});
    assert_eq!(found, expected, "{name}");
    layer.becomes(match cause {
        Cause::None if error => SyncStatus::Failed,
        Cause::None => SyncStatus::Synced,
        Cause::Code => SyncStatus::Unapplied,
        Cause::Outside | Cause::Both => SyncStatus::Drifted,
    });
}
