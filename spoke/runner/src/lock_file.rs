//! The dependency lock file. One that cannot be read is for the engine to report.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use comal_versions::Program;

use crate::module::literal;
use crate::text;
use crate::workspace::remove;

const NAME: &str = ".terraform.lock.hcl";

pub struct Lock {
    path: PathBuf,
    text: String,
    pub providers: Vec<Locked>,
}

pub struct Locked {
    /// As `host/namespace/type`.
    pub address: String,
    pub version: String,
    pub hashes: Vec<String>,
}

/// Each provider's version, by its address. None if there is a lock file that cannot be read.
pub fn locked_versions(folder: &Path) -> Option<BTreeMap<String, String>> {
    match Lock::read(folder) {
        Some(lock) => Some(lock.providers.into_iter().map(|locked| (locked.address, locked.version)).collect()),
        None => (!folder.join(NAME).exists()).then(BTreeMap::new),
    }
}

impl Lock {
    pub fn read(folder: &Path) -> Option<Self> {
        let path = folder.join(NAME);
        let text = text::read(&path)?;
        let providers = hcl::parse(&text).ok()?.blocks().filter_map(Locked::from_block).collect();
        Some(Self { path, text, providers })
    }

    /// Each engine has its own default registry, with its own builds.
    pub fn other_engine_note(&self, engine: Program) -> Option<String> {
        let has = |host: &str| self.providers.iter().any(|provider| provider.host() == host);
        let (other, effect) = match (engine, has("registry.terraform.io"), has("registry.opentofu.org")) {
            (Program::OpenTofu, true, false) => (Program::Terraform, "its hashes do not apply"),
            (Program::Terraform, false, true) => (Program::OpenTofu, "its versions and hashes do not apply"),
            _ => return None,
        };
        Some(format!(
            "Warning: {NAME} was made by {other}. {engine} takes providers from another registry, so {effect}. \
             Run `{} init` and commit the file.",
            engine.executable()
        ))
    }

    /// Adds each hash before the one beside it, which the file has already.
    pub fn add_hashes(&self, additions: &[(String, &str)]) -> Result<()> {
        let add = |text: String, (new, known): &(String, &str)| {
            text.replace(&format!("\"{known}\""), &format!("\"{new}\",\n    \"{known}\""))
        };
        // The file may be a link to one that other folders share.
        remove(&self.path)?;
        fs::write(&self.path, additions.iter().fold(self.text.clone(), add))
            .with_context(|| format!("cannot write {NAME}"))
    }
}

impl Locked {
    fn from_block(block: &hcl::Block) -> Option<Self> {
        let value =
            |name: &str| block.body().attributes().find(|found| found.key() == name).map(|it| literal(it.expr()));
        Some(Self {
            address: block.labels().first().filter(|_| block.identifier() == "provider")?.as_str().to_owned(),
            version: value("version")?.as_str()?.to_owned(),
            hashes: value("hashes").and_then(|hashes| serde_json::from_value(hashes).ok()).unwrap_or_default(),
        })
    }

    pub fn host(&self) -> &str {
        self.address.split('/').next().unwrap_or_default()
    }
}
