//! The readers of a layer's code, and of what engines print.

use std::fs;

use comal_model::{Engine, ManagedResource, Summary};
use serde_json::{Value, json};

use crate::engine::{Arguments, Step, first_object};
use crate::inventory::resources_json;
use crate::kubernetes::managers::Managers;
use crate::lock_file::{Lock, locked_versions};
use crate::mask::{MASK, Masker};
use crate::module::{Lifecycles, Module, workspace_name};
use crate::plan::{Plan, masked_address, quoted, summarize, without_keys};
use crate::state::State;

const SECRET: &str = "canary-secret";

fn knowing(secret: &str) -> Masker {
    let mut masker = Masker::default();
    masker.learn_text(secret);
    masker
}

#[test]
fn fuzzed_secrets_are_masked_and_fuzzed_text_hides_none() {
    let samples = ["{\"a\": [\"b\\\"c\", 1e3]}", "key = \"${a}\"\nlist = [<<E\ntwo  words\nE\n]\n", "https://a:b@c/d"];
    let masker = knowing(SECRET);
    comal_fuzz::texts(&samples, |text| {
        assert!(!masker.mask(&format!("{text}{SECRET}{text}")).contains(SECRET));
        // Text that repeats itself matches at each place, and is slow to mask in this build.
        let secret = format!("<secret {}>", &text[..text.floor_char_boundary(2000)]);
        assert_eq!(knowing(&secret).mask(&format!("1{secret}2")), format!("1{MASK}2"));
        assert!(text.trim().is_empty() || knowing(text).is_secret(text));
        Some(())
    });
}

#[test]
fn fuzzed_keys_of_addresses_are_dropped_or_masked() {
    let masker = knowing(SECRET);
    comal_fuzz::texts(&["a.b]", "module.a[\"x\\\"]\"].b.c[0]"], |text| {
        let address = format!("module.m[{}].t.n[{}]", quoted(text), quoted(&format!("{text}{SECRET}")));
        assert_eq!(without_keys(&address), "module.m.t.n");
        assert!(!masked_address(&address, &masker).contains(SECRET));
        assert!(without_keys(text).len() <= text.len() && masked_address(text, &masker).is_empty() == text.is_empty());
        Some(())
    });
}

#[test]
fn fuzzed_modules_get_their_workspace_or_stay_as_they_are() {
    let code = "terraform {\n  backend \"s3\" { key = \"é\" }\n}\nvariable \"a\" {\n  sensitive = true\n  \
                default = { b = [1, \"c\"] }\n}\nresource \"t\" \"n\" {\n  name = \"é-${terraform.workspace}\"\n  \
                size = tofu.workspace == \"a\" ? 1 : 2\n  lifecycle { ignore_changes = [tags[\"a\"], b[0].c] }\n}\n";
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    let file = root.join("main.tf");
    comal_fuzz::texts(&[code], |text| {
        fs::write(&file, text).unwrap();
        let read = || {
            let module = Module::read(&root, Engine::OpenTofu);
            module.sensitive_values(&Arguments::default(), |_| None);
            (module.declarations.may_have_backend, Lifecycles::read(&root, Engine::OpenTofu).ignored("t", "n").is_ok())
        };
        let before = read();
        let outcome = workspace_name::write_in(&root, &root, "blue");
        let named = fs::read_to_string(&file).unwrap();
        assert!(outcome.is_ok() || named == text);
        assert_eq!(hcl::parse(&named).is_ok(), hcl::parse(text.trim_start_matches('\u{feff}')).is_ok());
        assert_eq!(read(), before);
        outcome.ok()?;
        workspace_name::write_in(&root, &root, "green").unwrap();
        assert_eq!(fs::read_to_string(&file).unwrap(), named, "a reference was left");
        Some(())
    });
}

#[test]
fn fuzzed_plans_and_managed_fields_give_a_bounded_summary_with_no_secret() {
    let values = |replicas: u32, image: &str| {
        json!({"metadata": [{"labels": {"a.b/c": replicas.to_string()}}],
               "spec": [{"replicas": replicas, "container": [{"name": "a", "image": image, "cpu": "500m"}]}]})
    };
    let resource = |before: Value, after: Value| {
        let change = json!({"actions": ["update"], "before": before, "after": after, "after_unknown": {"id": true},
                            "replace_paths": [["spec", 0]], "after_sensitive": {"spec": [{"replicas": false}]}});
        json!([{"address": "a.b[\"c\"]", "type": "kubernetes_pod", "mode": "managed", "change": change}])
    };
    let fields = json!({"f:metadata": {"f:labels": {"f:a.b/c": {}}},
                        "f:spec": {"f:replicas": {}, "f:containers": {"k:{\"name\":\"a\"}": {"f:image": {}}}}});
    let sample = json!({
        "format_version": "1.2",
        "resource_drift": resource(values(1, "old"), values(2, "new")),
        "resource_changes": resource(values(2, "new"), values(1, "old")),
        "managers": [{"manager": "editor", "operation": "Update", "time": "2026-01-01T00:00:00Z", "fieldsV1": fields}],
    });
    let masker = knowing(SECRET);
    comal_fuzz::documents(&[sample], |json| {
        // Only values are masked, and an edit may make a name of one.
        let mut plan = Plan::parse(&json.to_string()).ok()?;
        let resource = plan.resource_changes.first_mut()?;
        resource.change.after.as_object_mut()?.insert("note".into(), json!({SECRET: [SECRET]}));
        let managers: Managers = serde_json::from_value(json["managers"].clone()).ok()?;
        plan.outside.managers.insert(resource.address.clone(), managers);
        let summary = summarize(&plan, &masker);
        let written = serde_json::to_string(&summary).unwrap();
        assert!(written.len() <= Summary::MAX_BYTES && !written.contains(SECRET));
        assert_eq!(serde_json::from_str::<Summary>(&written).unwrap(), summary);
        written.contains("editor").then_some(())
    });
}

#[test]
fn fuzzed_states_give_a_list_with_no_secret() {
    let instance = json!({
        "index_key": "k", "sensitive_attributes": [[{"type": "get_attr", "value": "token"}]],
        "attributes": {"id": "n/a", "arn": "arn:aws:iam::1:policy/a", "token": "t0ken", "name": "a",
                       "object": {"type": "object", "value": {"kind": "Pod", "metadata": {"name": "a"}}}},
    });
    let resource = json!({"mode": "managed", "type": "kubernetes_manifest", "name": "a", "instances": [instance]});
    let sample = json!({"serial": 1, "resources": [resource], "outputs": {"a": {"value": [1], "sensitive": true}}});
    comal_fuzz::documents(&[sample], |json| {
        let mut masker = Masker::default();
        masker.learn_stored_state(json);
        let printed = format!("Warning: {{a}}\n{json:#}\nWarning: b");
        let state = State::parse(first_object(&printed)).ok()?;
        let list: Vec<ManagedResource> = serde_json::from_slice(&resources_json(&state, &masker)).unwrap();
        assert!(list.iter().flat_map(|resource| &resource.ids).all(|id| !masker.reveals(id)));
        assert!(serde_json::from_slice::<Value>(&state.outputs(&masker).json).unwrap().is_object());
        list.first().map(drop)
    });
}

#[test]
fn fuzzed_arguments_read_back() {
    comal_fuzz::texts(&["-var 'a=b c' -var-file=x.tfvars", "-parallelism=3 -var=\"a=\\\"b\\\"\""], |text| {
        let arguments = Arguments::parse(Step::Plan, text, "a test").ok()?;
        let written = shlex::try_join(arguments.0.iter().map(String::as_str)).ok()?;
        assert_eq!(Arguments::parse(Step::Plan, &written, "a test").unwrap().0, arguments.0);
        assert!(arguments.variables().0.len() <= 2 * arguments.0.len());
        Some(())
    });
}

#[test]
fn fuzzed_lock_files_keep_their_versions_when_a_hash_is_added() {
    let sample = "# Made by init.\nprovider \"registry.example/a/b\" {\n  version = \"1.2.3\"\n  hashes = [\n    \
                  \"h1:known=\",\n    \"zh:00ff\",\n  ]\n}\n";
    let folder = tempfile::tempdir().unwrap();
    comal_fuzz::texts(&[sample], |text| {
        fs::write(folder.path().join(".terraform.lock.hcl"), text).unwrap();
        let (versions, lock) = (locked_versions(folder.path())?, Lock::read(folder.path()).unwrap());
        let known = lock.providers.first()?.hashes.iter().find(|hash| *hash == "h1:known=")?;
        lock.add_hashes(&[("h1:new=".into(), known)]).unwrap();
        assert_eq!(locked_versions(folder.path()), Some(versions));
        let hashes = &Lock::read(folder.path()).unwrap().providers[0].hashes;
        assert!(hashes.contains(known) && hashes.iter().any(|hash| hash == "h1:new="));
        Some(())
    });
}
