use std::fs;
use std::path::Path;

use comal_model::{Engine, Summary};
use comal_wire::runner::{Artifact, Failure};
use serde_json::{Value, json};

use crate::harness::{ENGINES, Layer, WORLD, assert_contains};

const RESOURCE: &str = "resource \"terraform_data\" \"a\" {}\n";

fn check_cases(engine: Engine) {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/plans").read_dir().unwrap();
    let cases: Vec<_> = cases.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect();
    assert_eq!(cases.len(), 12);
    for case in cases {
        let read = |name: &str| fs::read_to_string(case.join(name)).ok();
        let layer = Layer::with_code(engine, &read("before/main.tf").unwrap());
        layer.plan_and_apply().assert_applied();
        if let Some(script) = read("disturb.sh") {
            layer.shell(&script);
        }
        if let Some(code) = read("after/main.tf") {
            layer.push(&[("layer/main.tf", &code)]);
        }
        layer.spoke.memory().artifacts.remove(&Artifact::SavedPlan);
        let run = layer.plan();
        let error = run.heard.failure.as_ref().is_some_and(|failure| failure.failure() == Failure::Plan);
        let Summary { changes, cause, add, change, destroy, .. } =
            if error { Summary::default() } else { run.summary() };
        assert_eq!(
            json!({"changes": changes, "cause": cause, "add": add, "change": change, "destroy": destroy, "error": error}),
            serde_json::from_str::<Value>(&read("expected.json").unwrap()).unwrap(),
            "{case:?}: {run:#?}"
        );
        assert_eq!(layer.spoke.memory().artifacts.contains_key(&Artifact::SavedPlan), changes, "{case:?}");
    }
}

#[test]
fn terraform_gives_each_case_its_summary() {
    check_cases(Engine::Terraform);
}

#[test]
fn opentofu_gives_each_case_its_summary() {
    check_cases(Engine::OpenTofu);
}

#[test]
fn variables_reach_the_plan_and_the_plan_reaches_stdout() {
    for engine in ENGINES {
        let layer = Layer::with_code(engine, "variable \"v\" {}\nresource \"terraform_data\" \"a\" { input = var.v }");
        layer.spoke.memory().assignment.variables_json = r#"{"v": {"sizes": [2], "text": "${kept}"}}"#.into();
        let (run, again) = (layer.plan(), layer.plan());
        let attributes = serde_json::to_value(&run.summary().resources[0].attributes).unwrap();
        assert_eq!((&attributes[0]["path"], &attributes[0]["after"]["text"]), (&json!("input.sizes[0]"), &json!("2")));
        assert_eq!(attributes[1]["after"]["text"], "\"${kept}\"");
        assert_contains(&run.stdout, "# terraform_data.a will be created");
        assert_eq!(run.stdout, run.heard.log);
        assert_eq!(run.heard.plan, again.heard.plan);
        assert!(run.heard.plan.unwrap().engine_version.starts_with("1."));
    }
}

#[test]
fn a_plan_that_finds_nothing_reports_the_same_without_being_shown() {
    let code = "resource \"random_password\" \"a\" { length = 12 }\n\
                resource \"terraform_data\" \"b\" { input = random_password.a.result }\n\
                output \"plain\" { value = nonsensitive(random_password.a.result) }\n";
    for engine in ENGINES {
        let layer = Layer::with_code(engine, code);
        layer.plan_and_apply().assert_applied();
        let calls = layer.world("calls");
        layer.wrap_engine(&format!("#!/bin/sh\necho $1 >>'{}'\nexec {} \"$@\"", calls.display(), engine.program()));
        let plan = || {
            fs::write(&calls, "").unwrap();
            (layer.plan().heard.plan.unwrap(), fs::read_to_string(&calls).unwrap().contains("show"))
        };
        let (unshown, was_shown) = plan();
        assert!(!was_shown);
        assert_eq!(unshown.outputs.as_ref().unwrap().secret, ["plain"]);

        layer.spoke.memory().assignment.hooks.get_or_insert_default().after_plan = vec!["true".into()];
        assert_eq!(plan(), (unshown, true));
    }
}

#[test]
fn an_empty_plan_is_shown_unless_a_recent_engine_wrote_the_backends_state() {
    let layer = Layer::new(Engine::OpenTofu);
    let (state, calls) = (layer.world("state"), layer.world("calls"));
    let backend = format!("terraform {{\n  backend \"local\" {{ path = \"{}\" }}\n}}\n", state.display());
    layer.push(&[("layer/main.tf", &(backend + RESOURCE))]);
    layer.plan_and_apply().assert_applied();
    layer.wrap_engine(&format!("#!/bin/sh\necho $1 >>'{}'\nexec tofu \"$@\"", calls.display()));
    for (applied_with, is_shown) in [("", true), ("1.5.7", true), ("1.11.5", false)] {
        fs::write(&calls, "").unwrap();
        layer.spoke.memory().assignment.applied_with = applied_with.into();
        assert!(!layer.plan().summary().changes);
        assert_eq!(fs::read_to_string(&calls).unwrap().contains("show"), is_shown, "{applied_with}");
    }
}

#[test]
fn a_declared_backend_is_used_however_its_file_was_saved() {
    let hcl = "terraform {\n  backend \"local\" {\n    path = \"STATE\"\n  }\n}\n";
    let windows = format!("\u{feff}{}", hcl.replace('\n', "\r\n"));
    let json = r#"{"terraform": [{"backend": {"local": {"path": "STATE"}}}]}"#;
    for (engine, name, text) in [
        (Engine::Terraform, "layer/backend.tf", &*windows),
        (Engine::Terraform, "layer/backend_override.tf.json", json),
        (Engine::OpenTofu, "layer/override.tofu", &*windows),
    ] {
        let layer = Layer::new(engine);
        let state = layer.world("state");
        layer.push(&[("layer/main.tf", RESOURCE), (name, &text.replace("STATE", state.to_str().unwrap()))]);
        layer.plan_and_apply().assert_applied();
        assert_contains(&fs::read_to_string(state).unwrap(), "terraform_data");
        assert_eq!(layer.state(), "", "{name}");
    }
}

#[test]
fn code_that_only_the_engine_can_parse_keeps_its_state_in_the_right_place() {
    let too_deep = format!("locals {{\n  deep = {}1{}\n}}\n", "(".repeat(300), ")".repeat(300));
    assert!(hcl::parse(&too_deep).is_err());
    for engine in ENGINES {
        let without_backend = Layer::with_code(engine, &format!("{too_deep}{RESOURCE}"));
        without_backend.plan().summary();
        without_backend.apply_saved().assert_applied();
        assert_contains(&without_backend.state(), "terraform_data");

        let with_backend = Layer::with_code(engine, &format!("{too_deep}terraform {{\n backend \"local\" {{}}\n}}"));
        assert_contains(&with_backend.plan().failure(Failure::InvalidLayer).message, "`local` backend");
    }
}

#[test]
fn a_committed_lock_file_is_respected() {
    for (engine, registry) in ENGINES.into_iter().zip(["registry.terraform.io", "registry.opentofu.org"]) {
        let layer = Layer::new(engine);
        let lock = format!("provider \"{registry}/hashicorp/null\" {{\n  version = \"0.0.1\"\n}}\n");
        layer.push(&[("layer/main.tf", "resource \"null_resource\" \"a\" {}"), ("layer/.terraform.lock.hcl", &lock)]);
        assert_contains(&layer.plan().failure(Failure::Init).detail, "0.0.1");
    }
}

#[test]
fn the_users_git_settings_are_ignored() {
    let mut layer = Layer::new(Engine::OpenTofu);
    let code = format!("{WORLD}output \"text\" {{ value = file(\"text\") }}");
    layer.push(&[("layer/main.tf", &code), ("layer/text", "line\n")]);
    fs::write(layer.path("gitconfig"), "[core]\nautocrlf = true\n").unwrap();
    layer.env.insert("GIT_CONFIG_GLOBAL", layer.path("gitconfig").display().to_string());
    assert_eq!(layer.plan().summary().outputs[0].after, comal_model::Value::Known { text: r#""line\n""#.into() });
}
