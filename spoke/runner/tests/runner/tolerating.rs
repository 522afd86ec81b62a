//! Rules match whatever a difference's cause, so a changed variable stands in for drift here.

use comal_model::{Action, Engine, Summary, Value};
use comal_wire::runner::{Failure, IgnoreRule};
use serde_json::json;

use crate::harness::{ENGINES, Layer, assert_contains, policy, strings};

const ROOT: &str = r#"
variable "v" {}
variable "image" {}
variable "secret" { sensitive = true }
module "a" {
  source = "./m"
  for_each = toset(["x.y"])
  v = var.v
}
module "b" {
  source = "./m"
  v = var.v
}
module "fetched" {
  source = "git::file://REMOTE"
  v = var.v
}
resource "terraform_data" "root" {
  input = { held = var.v, own = var.v, image = var.image, secret = var.secret }
  lifecycle { ignore_changes = [input.image] }
}
resource "null_resource" "each" {
  count    = 2
  triggers = { held = var.v }
}
"#;
/// It replaces the list in the resource's own block.
const OVERRIDE: &str = "resource \"terraform_data\" \"root\" {\r\nlifecycle { ignore_changes = [input.own] }\r\n}";
const MODULE: &str = r#"
variable "v" {}
resource "null_resource" "n" {
  triggers = { held = var.v, "own/key" = var.v, folder = path.module }
  lifecycle { ignore_changes = [triggers["own/key"]] }
}
"#;
const FETCHED: &str = r#"{"variable": {"v": {}}, "resource": [{"terraform_data": {"d": {
  "input": {"held": "${var.v}", "own": "${var.v}"}, "lifecycle": {"ignore_changes": ["input.own"]}}}}]}"#;

fn rule(resource: &str, attributes: &[&str]) -> IgnoreRule {
    IgnoreRule { resource: resource.into(), attributes: strings(attributes), manager: String::new() }
}

fn set(layer: &Layer, variables: serde_json::Value) {
    layer.assign(|assignment| assignment.variables_json = variables.to_string());
}

fn changed(summary: &Summary) -> Vec<&str> {
    summary.resources.iter().map(|resource| resource.address.as_str()).collect()
}

#[test]
fn tolerated_values_outlast_an_apply_in_every_kind_of_module() {
    for (engine, discards_plan) in ENGINES.into_iter().zip([false, true]) {
        let (layer, remote) = (Layer::new(engine), Layer::new(engine));
        remote.push(&[("main.tf.json", FETCHED)]);
        let root = ROOT.replace("REMOTE", &remote.path("repository").display().to_string());
        let module = if engine == Engine::OpenTofu { "layer/m/main.tofu" } else { "layer/m/main.tf" };
        layer.push(&[("layer/main.tf", &root), ("layer/zz_override.tf", OVERRIDE), (module, MODULE)]);
        set(&layer, json!({"v": "old", "image": "1", "secret": "canary-one"}));
        layer.assign(|assignment| {
            assignment.discards_plan = discards_plan;
            assignment.policies = vec![policy(
                "p",
                "warn contains r.address if { some r in input.resource_changes; r.change.actions != [\"no-op\"] }",
            )];
            assignment.ignore_rules = vec![
                rule("module.a.null_resource.n", &["triggers.held"]),
                rule("*terraform_data.*", &["input.held", "input.secret", "x]}\nresource \"a\" \"b\" {"]),
                rule("null_resource.each[0]", &[]),
            ];
        });
        let created = layer.plan_and_apply();
        created.assert_applied();
        assert!(!created.heard.log.contains("Planning again"));

        set(&layer, json!({"v": "new", "image": "2", "secret": "canary-two"}));
        let planned = layer.plan();
        let summary = planned.summary();
        assert_eq!(changed(&summary), ["module.b.null_resource.n", "terraform_data.root"], "{planned:#?}");
        assert_eq!(planned.verdicts(), ["warn p: module.b.null_resource.n", "warn p: terraform_data.root"]);
        let mut tolerated: Vec<_> = summary.tolerated.iter().map(|it| format!("{} {}", it.address, it.path)).collect();
        tolerated.sort();
        let expected = [
            "module.a[\"x.y\"].null_resource.n triggers.held",
            "module.fetched.terraform_data.d input.held",
            "null_resource.each[0] triggers.held",
            "null_resource.each[1] triggers.held",
            "terraform_data.root input.held",
            "terraform_data.root input.secret",
        ];
        assert_eq!(tolerated, expected);
        assert!(summary.tolerated.iter().any(|it| it.actual == Value::Sensitive));
        let [not_a_path, sibling] = &summary.idle_rules[..] else { panic!("{:#?}", summary.idle_rules) };
        assert_contains(&not_a_path.message, "is not a path");
        assert_contains(&sibling.message, "holds back a change to triggers.held of null_resource.each[1]");
        planned.assert_hides("canary");

        layer.apply_saved().assert_applied();
        let state: serde_json::Value = serde_json::from_str(&layer.state()).unwrap();
        let root = state["resources"].as_array().unwrap().iter().find(|it| it["name"] == "root").unwrap();
        let input = &root["instances"][0]["attributes"]["input"]["value"];
        assert_eq!(*input, json!({"held": "old", "own": "old", "image": "2", "secret": "canary-one"}));
        assert_eq!(layer.state().matches("\"new\"").count(), 2, "only module.b has the new value");
    }
}

const GUARDED: &str = r#"
variable "v" {}
variable "other" { default = "" }
resource "terraform_data" "trigger" { input = var.other == "trigger" }
resource "null_resource" "n" {
  triggers = { held = var.v }
  lifecycle {
    create_before_destroy = true
    replace_triggered_by  = [terraform_data.trigger]
    postcondition {
      condition     = var.other != "condition" || self.triggers.held == var.v
      error_message = "The condition still holds."
    }
  }
}
output "held" { value = "is ${null_resource.n.triggers.held}" }
"#;

#[test]
fn the_rest_of_a_lifecycle_still_holds_also_under_terragrunt() {
    for engine in ENGINES {
        let layer = Layer::under_terragrunt(engine, &[("layer/terragrunt.hcl", ""), ("layer/main.tf", GUARDED)]);
        layer.assign(|assignment| drop(assignment.terragrunt.take_if(|_| engine == Engine::Terraform)));
        layer.assign(|assignment| assignment.ignore_rules = vec![rule("null_resource.n", &["triggers"])]);
        set(&layer, json!({"v": "old"}));
        layer.plan_and_apply().assert_applied();

        set(&layer, json!({"v": "new"}));
        let quiet = layer.plan().summary();
        assert!(!quiet.changes && quiet.tolerated.len() == 1 && quiet.idle_rules.is_empty(), "{quiet:#?}");
        set(&layer, json!({"v": "new", "other": "condition"}));
        assert_contains(&layer.plan().failure(Failure::Plan).detail, "The condition still holds.");

        set(&layer, json!({"v": "new", "other": "trigger"}));
        let planned = layer.plan();
        let summary = planned.summary();
        assert!(summary.resources[0].action == Action::Replace && summary.tolerated.is_empty(), "{summary:#?}");
        assert_contains(&summary.idle_rules[0].message, "the resource is replaced");
        assert_contains(&planned.heard.log, "create replacement and then destroy");
        let applied = layer.apply_saved();
        applied.assert_applied();
        assert_contains(&applied.heard.log, "may have moved since the plan");
    }
}

const PROTECTED: &str = r#"
variable "v" {}
variable "other" { default = "" }
resource "terraform_data" "kept" {
  triggers_replace = { held = var.v, other = var.other }
  lifecycle { prevent_destroy = true }
}
resource "terraform_data" "later" { input = { held = var.v, id = terraform_data.kept.id } }
"#;

#[test]
fn tolerated_drift_does_not_trip_prevent_destroy_but_another_change_does() {
    for engine in ENGINES {
        let layer = Layer::with_code(engine, PROTECTED);
        layer.assign(|assignment| assignment.ignore_rules = vec![rule("*", &["triggers_replace.held", "input.held"])]);
        set(&layer, json!({"v": "old"}));
        layer.plan_and_apply().assert_applied();
        set(&layer, json!({"v": "new"}));
        let quiet = layer.plan().summary();
        assert!(!quiet.changes && quiet.tolerated.len() == 2, "{quiet:#?}");
        set(&layer, json!({"v": "new", "other": "new"}));
        assert_contains(&layer.plan().failure(Failure::Plan).detail, "prevent_destroy");
    }
}

/// An engine that plans to scale a Deployment back.
fn scaled() -> Layer {
    let layer = Layer::with_code(Engine::OpenTofu, "resource \"terraform_data\" \"a\" {}");
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/src/plan/fixtures/tofu-scaled.json");
    layer.wrap_engine(&format!("#!/bin/sh\n[ \"$1 $2\" = 'show -json' ] && exec cat '{fixture}'\nexec tofu \"$@\""));
    layer
}

#[test]
fn without_its_managers_a_plan_lacks_names_unless_a_rule_needs_them() {
    let layer = scaled();
    let unnamed = layer.plan();
    assert_eq!(unnamed.summary().resources[0].origin, Some(Default::default()));

    layer.assign(|assignment| assignment.ignore_rules = vec![IgnoreRule { manager: "scaler".into(), ..rule("", &[]) }]);
    assert_contains(&layer.plan().failure(Failure::Setup).message, "cannot read the objects' field managers");

    layer.spoke.memory().description = Some(Default::default());
    layer.spoke.memory().description.as_mut().unwrap().problem = "it is in another cluster".into();
    let unjudged = layer.plan();
    assert!(unjudged.summary().idle_rules[0].unheeded);
    assert_contains(&unjudged.summary().idle_rules[0].message, "it is in another cluster");
    let [one, other] = [unnamed, unjudged].map(|run| run.heard.plan.unwrap());
    assert_eq!((one.changes_hash, one.shape), (other.changes_hash, other.shape));
}
