//! The engine's CLI configuration. An engine that is given one file reads no other, so the user's are copied into it.

use std::path::{Path, PathBuf};

use comal_versions::Program;
use serde_json::Value;

use super::variable;
use crate::text;

const INSTALLATION: &str = "provider_installation";

/// A folder that an engine searches for providers when nothing says how to install them.
pub struct LocalMirror {
    pub path: PathBuf,
    /// As `host/namespace/type`.
    pub providers: Vec<String>,
}

/// All that the engine would read by itself when run in `folder`, in the native syntax.
pub fn of_user(program: Program, folder: &Path) -> String {
    let texts = user_files(program, folder).into_iter().filter_map(|path| text::read(&path));
    texts.map(|text| serde_json::from_str(&text).map_or(text, |json| from_json(&json)) + "\n").collect()
}

pub fn installs_providers(config: &str) -> bool {
    config.lines().any(|line| line.trim_start().trim_start_matches('"').starts_with(INSTALLATION))
}

/// `spoke` is the mirror's host and port.
pub fn for_mirror(url: &str, spoke: &str, session: &str, registries: &[String], local: &[LocalMirror]) -> String {
    let quoted = |text: &str| Value::from(text);
    let mirrored: Vec<_> = registries.iter().map(|host| format!("{host}/*/*")).collect();
    let at_hand: Vec<_> = local.iter().flat_map(|mirror| mirror.providers.clone()).collect();
    let not_direct = Value::from([&mirrored[..], &at_hand].concat());
    let (mirrored, at_hand) = (Value::from(mirrored), Value::from(at_hand));
    let (url, spoke, session) = (quoted(url), quoted(spoke), quoted(session));
    let folders = local.iter().map(|mirror| quoted(&mirror.path.to_string_lossy()));
    let folders: String = folders.map(|path| format!("filesystem_mirror {{\npath = {path}\n}}\n")).collect();
    format!(
        "credentials {spoke} {{\ntoken = {session}\n}}\n\
         {INSTALLATION} {{\n{folders}\
         network_mirror {{\nurl = {url}\ninclude = {mirrored}\nexclude = {at_hand}\n}}\n\
         direct {{\nexclude = {not_direct}\n}}\n}}\n"
    )
}

/// An installation block turns these off, so ours must name them.
pub fn local_mirrors(program: Program, folder: &Path) -> Vec<LocalMirror> {
    let mut paths = vec![folder.join("terraform.d/plugins"), home().join(".terraform.d/plugins")];
    let data = variable("XDG_DATA_HOME").map_or(home().join(".local/share"), PathBuf::from);
    paths.extend((program == Program::OpenTofu).then(|| data.join("opentofu/plugins")));
    let shared = variable("XDG_DATA_DIRS").unwrap_or_else(|| "/usr/local/share:/usr/share".into());
    paths.extend([data].into_iter().chain(std::env::split_paths(&shared)).map(|data| data.join("terraform/plugins")));
    let mirrors = paths.into_iter().map(|path| {
        let entries = walkdir::WalkDir::new(&path).follow_links(true).min_depth(3).max_depth(3).into_iter().flatten();
        let folders = entries.filter(|entry| entry.file_type().is_dir());
        let names = folders.filter_map(|entry| Some(entry.path().strip_prefix(&path).ok()?.to_str()?.to_owned()));
        LocalMirror { providers: names.collect(), path }
    });
    mirrors.filter(|mirror| !mirror.providers.is_empty()).collect()
}

fn user_files(program: Program, folder: &Path) -> Vec<PathBuf> {
    if let Some(named) = variable("TF_CLI_CONFIG_FILE").or_else(|| variable("TERRAFORM_CONFIG")) {
        return vec![folder.join(named)];
    }
    let is_tofu = program == Program::OpenTofu;
    let xdg = variable("XDG_CONFIG_HOME").filter(|_| is_tofu).map(|config| Path::new(&config).join("opentofu"));
    let main = [is_tofu.then(|| home().join(".tofurc")), Some(home().join(".terraformrc"))];
    let main = main.into_iter().flatten().chain(xdg.as_ref().map(|xdg| xdg.join("tofurc"))).find(|path| path.exists());
    let entries = [home().join(".terraform.d")].into_iter().chain(xdg).find_map(|folder| folder.read_dir().ok());
    let mut more: Vec<_> = entries.into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    more.retain(|path| path.to_string_lossy().trim_end_matches(".json").ends_with(".tfrc"));
    more.sort();
    main.into_iter().chain(more).collect()
}

fn home() -> PathBuf {
    std::env::home_dir().unwrap_or_else(|| "/".into())
}

/// At the top, all blocks but the installation block have a label.
fn from_json(file: &Value) -> String {
    let items = file.as_object().into_iter().flatten().map(|(key, value)| match value.as_object() {
        Some(labelled) if key != INSTALLATION => {
            labelled.iter().map(|(label, body)| format!("{key} {}", item(label, body))).collect()
        }
        _ => item(key, value),
    });
    items.collect()
}

fn item(key: &str, value: &Value) -> String {
    let key_text = Value::from(key);
    match value {
        Value::Object(body) => {
            format!("{key_text} {{\n{}}}\n", body.iter().map(|(key, value)| item(key, value)).collect::<String>())
        }
        Value::Array(blocks) if blocks.iter().any(Value::is_object) => {
            blocks.iter().map(|one| item(key, one)).collect()
        }
        other => format!("{key_text} = {other}\n"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn fuzzed_json_never_hides_an_installation_block_and_no_value_passes_for_one() {
        let sample = json!({
            "plugin_cache_dir": "/a", "credentials": {"host.example": {"token": "t"}},
            INSTALLATION: [{"direct": {"exclude": ["a/*/*"]}}],
        });
        comal_fuzz::documents(&[sample], |file| {
            let value = json!({"note": format!("\n{INSTALLATION} {{}}\n{file:#}")});
            assert!(!installs_providers(&from_json(&value)));
            let native = from_json(file);
            file.get(INSTALLATION).map(|_| assert!(installs_providers(&native)))
        });
    }
}
