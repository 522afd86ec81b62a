//! Where the layer's state goes. The engine's own record of that has the last word.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use anyhow::Context;
use serde_json::Value;

use crate::failure::{Failed, Result};

/// Init writes the backend that it configured here.
pub const RECORD: &str = ".terraform/terraform.tfstate";
/// A plain file, and not an override: beside a declared backend it is an error, never a replacement.
pub const INJECTED_FILE: &str = "comal_backend.tf";
const LOCAL_STATE: &str = "terraform.tfstate";

#[derive(Debug, PartialEq, Eq)]
pub enum Backend {
    Missing,
    /// With its state's path, as configured.
    Local(PathBuf),
    Remote,
}

/// Declares an `http` backend, whose settings all come from the environment and so stay out of the plan.
pub fn inject(module: &Path) -> Result<()> {
    if module.join(LOCAL_STATE).metadata().is_ok_and(|state| state.len() > 0) {
        return Err(Failed::invalid_layer(format!(
            "the module has a committed {LOCAL_STATE} and no backend; \
             migrate that state to a backend, or remove the file to start with empty state"
        )));
    }
    let path = module.join(INJECTED_FILE);
    let written =
        File::create_new(path).and_then(|mut file| file.write_all(b"terraform {\n  backend \"http\" {}\n}\n"));
    Ok(written.context("cannot add comal_backend.tf to the module")?)
}

impl Backend {
    /// `workspace` is the engine's, from `TF_WORKSPACE`.
    pub fn recorded(module: &Path, workspace: Option<&str>) -> Self {
        let record = fs::read(module.join(RECORD)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Self::from_record(&record.unwrap_or_default(), workspace)
    }

    pub(super) fn from_record(record: &Value, workspace: Option<&str>) -> Self {
        let backend = &record["backend"];
        let setting = |name: &str, default| backend["config"][name].as_str().unwrap_or(default).into();
        match (backend["type"].as_str(), workspace) {
            (Some("local"), None | Some("" | "default")) => Self::Local(setting("path", LOCAL_STATE)),
            (Some("local"), Some(_)) => Self::Local(setting("workspace_dir", "terraform.tfstate.d")),
            (None, _) if !record["state_store"].is_object() => Self::Missing,
            _ => Self::Remote,
        }
    }

    /// Refuses state inside `temporary`, the folder that goes with the runner.
    pub fn check_lasts(&self, module: &Path, temporary: &Path) -> Result<()> {
        match self {
            Self::Missing => Err(Failed::invalid_layer("init configured no backend, so the state would be lost")),
            Self::Local(path) if resolve(&module.join(path)).starts_with(temporary) => {
                Err(Failed::invalid_layer(format!(
                    "the `local` backend keeps its state at {}, among the runner's own files, where it would be lost after \
                     each run; remove the backend block to keep the state in the cluster, or use a remote backend",
                    path.display()
                )))
            }
            Self::Local(_) | Self::Remote => Ok(()),
        }
    }
}

/// Follows links and `..`, in a path that may not exist yet.
fn resolve(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut resolved, component| {
        match component {
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
        resolved.canonicalize().unwrap_or(resolved)
    })
}
