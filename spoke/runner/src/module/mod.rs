//! The layer's root module: where it is, and what the runner must know of it before the engine runs.

pub mod backend;
mod declarations;
mod fleeting;
mod literal;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use comal_model::{Engine, short_hash};
pub use declarations::Declarations;
pub use literal::literal;
use serde_json::Value;

use crate::failure::{Failed, Result};

pub struct Module {
    pub folder: PathBuf,
    pub declarations: Declarations,
    /// The contents of the variable files that the engine reads by itself.
    variable_files: Vec<Value>,
    /// The text of those that do not parse. The engine will quote them, and any line may hold a secret.
    broken_variable_files: Vec<Value>,
}

impl Module {
    /// `checkout` must be canonical.
    pub fn open(checkout: &Path, path: &str, commit: &str, engine: Engine) -> Result<Self> {
        let invalid = |fault: &str| {
            let (path, commit) = (if path.is_empty() { "." } else { path }, short_hash(commit));
            Failed::invalid_layer(format!("path `{path}` {fault} at commit {commit}; set spec.path to a root module"))
        };
        let folder =
            checkout.join(path.trim_start_matches('/')).canonicalize().map_err(|_| invalid("does not exist"))?;
        if !folder.starts_with(checkout) {
            return Err(invalid("leads out of the repository"));
        }
        let entries = fs::read_dir(&folder).map_err(|_| invalid("is not a folder"))?;
        let files = entries.flatten().filter(|entry| entry.path().is_file());
        let names: BTreeSet<_> = files.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();

        let code: Vec<_> = names.iter().filter(|name| is_code(name, &names, engine)).collect();
        if code.is_empty() {
            return Err(invalid("has no Terraform files"));
        }
        let read = |name: &str| fs::read_to_string(folder.join(name)).ok();
        let mut declarations = Declarations::default();
        for name in code {
            declarations.add_file(name, read(name).as_deref());
        }
        let (mut variable_files, mut broken_variable_files) = (Vec::new(), Vec::new());
        for (name, text) in
            names.iter().filter(|name| is_variable_file(name)).filter_map(|name| Some((name, read(name)?)))
        {
            match declarations::parse(name, &text) {
                Some(variables) => variable_files.push(variables),
                None => broken_variable_files.push(text.trim_start_matches('\u{feff}').into()),
            }
        }
        Ok(Self { folder, declarations, variable_files, broken_variable_files })
    }

    /// Call it after init, which fetches the other modules.
    pub fn has_fleeting_secrets(&self) -> bool {
        fleeting::in_modules(&self.folder)
    }

    /// Every value that a variable declared sensitive may get: from `supplied`, a file, `env` or its default.
    pub fn sensitive_values(&self, supplied: &Value, env: impl Fn(&str) -> Option<String>) -> Vec<Value> {
        let mut values = [&self.broken_variable_files[..], &self.declarations.unread_defaults].concat();
        for name in &self.declarations.sensitive {
            let given = self.variable_files.iter().chain([supplied]).filter_map(|variables| variables.get(name));
            let defaults = self.declarations.defaults.iter().filter(|(of, _)| of == name).map(|(_, value)| value);
            values.extend(given.chain(defaults).cloned().chain(env(&format!("TF_VAR_{name}")).map(Value::String)));
        }
        values
    }

    /// Where the engine writes state that its backend refused.
    pub fn errored_state(&self) -> PathBuf {
        self.folder.join("errored.tfstate")
    }

    /// Removes committed files that would pass for this run's own.
    pub fn remove_leftovers(&self) -> anyhow::Result<()> {
        [self.errored_state(), self.folder.join(backend::RECORD)]
            .iter()
            .try_for_each(|path| crate::workspace::remove(path))
            .context("cannot clean the checkout")
    }
}

/// OpenTofu reads `x.tofu` in place of `x.tf`. Terraform does not read it.
fn is_code(name: &str, names: &BTreeSet<String>, engine: Engine) -> bool {
    let (native, json) = name.strip_suffix(".json").map_or((name, ""), |native| (native, ".json"));
    match native.rsplit_once('.') {
        _ if name.starts_with('.') => false,
        Some((stem, "tf")) => engine == Engine::Terraform || !names.contains(&format!("{stem}.tofu{json}")),
        Some((_, "tofu")) => engine == Engine::OpenTofu,
        _ => false,
    }
}

fn is_variable_file(name: &str) -> bool {
    let native = name.strip_suffix(".json").unwrap_or(name);
    native == "terraform.tfvars" || native.ends_with(".auto.tfvars")
}
