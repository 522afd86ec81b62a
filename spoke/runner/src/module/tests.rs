use serde_json::json;
use tempfile::TempDir;

use super::backend::Backend;
use super::*;

fn open(engine: Engine, files: &[(&str, &str)]) -> Module {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    Module::open(&folder.path().canonicalize().unwrap(), "", "commit", engine).unwrap()
}

#[test]
fn a_backend_is_ruled_out_only_when_every_file_is_understood() {
    const S3: &str = "terraform {\n  backend \"s3\" {}\n}\n";
    for (name, text, for_terraform, for_opentofu) in [
        ("a.tf", S3, true, true),
        ("a_override.tf", "\u{feff}terraform {\r\n  cloud {}\r\n}", true, true),
        ("a.tf.json", "\u{feff}[{\"terraform\": {\"backend\": [{\"s3\": {}}]}}]\r\n", true, true),
        ("a.tf", "resource {", true, true),
        ("a.tofu", S3, false, true),
        ("shadowed.tf", S3, true, false),
        (".hidden.tf", S3, false, false),
        ("a.tf.bak", S3, false, false),
        ("a.tf", "\u{feff}# backend \"s3\" {}\r\nresource \"a\" \"b\" {\r\n  backend {}\r\n}", false, false),
        ("a.tf.json", "{\"terraform\": {\"required_version\": \">= 1\"}}", false, false),
    ] {
        let found = [Engine::Terraform, Engine::OpenTofu]
            .map(|engine| open(engine, &[("main.tf", ""), ("shadowed.tofu", ""), (name, text)]))
            .map(|module| module.declarations.may_have_backend);
        assert_eq!(found, [for_terraform, for_opentofu], "{name}: {text}");
    }
}

#[test]
fn a_sensitive_variables_values_are_found_in_every_source() {
    let code = "variable \"open\" { default = \"x\" }\nvariable secret {\n default = <<-EOT\n  default\n  EOT\n}";
    let module = open(
        Engine::Terraform,
        &[
            ("main.tf", code),
            ("override.tf.json", r#"{"variable": {"secret": {"sensitive": true}}}"#),
            ("a.auto.tfvars", "\u{feff}open = \"x\"\r\nsecret = { key = \"auto\" }\r\n"),
            ("terraform.tfvars.json", r#"{"secret": "file"}"#),
        ],
    );
    let values = module.sensitive_values(&json!({"open": "x", "secret": "supplied"}), |name| Some(name.to_owned()));
    assert_eq!(json!(values), json!([{"key": "auto"}, "file", "supplied", "default\n", "TF_VAR_secret"]));
}

#[test]
fn arithmetic_is_left_to_the_engine() {
    let default = r#"[1 / 0, 5 % 0, 18446744073709551615 * 99, "${1 % 0}", ("kept"), -2]"#;
    let code = format!("variable \"a\" {{\n sensitive = true\n default = {default}\n}}");
    let values = open(Engine::OpenTofu, &[("main.tf", &code)]).sensitive_values(&Value::Null, |_| None);
    assert_eq!(values, [json!([null, null, null, null, "kept", -2])]);
}

#[test]
fn local_state_lasts_only_outside_the_workspace() {
    let lasts = |config: Value, workspace| {
        let backend = Backend::from_record(&json!({"backend": {"type": "local", "config": config}}), workspace);
        backend.check_lasts(Path::new("/workspace/source/layer"), Path::new("/workspace")).is_ok()
    };
    assert!(lasts(json!({"path": "/volume/state"}), None));
    assert!(lasts(json!({"path": "../../../volume/state"}), Some("default")));
    assert!(!lasts(json!({"path": null}), None));
    assert!(!lasts(json!({"path": "/volume/../workspace/state"}), None));
    assert!(!lasts(json!({"path": "/volume/state"}), Some("staging")));
    assert_eq!(Backend::from_record(&json!({"version": 3}), None), Backend::Missing);
}
