use std::path::PathBuf;

use anyhow::{Context, Result};
use comal_wire::runner::env;

/// What the executor tells a runner.
pub struct Settings {
    pub spoke: String,
    pub authority_pem: String,
    pub token_file: PathBuf,
    pub namespace: String,
    pub run: String,
    pub workspace: PathBuf,
}

impl Settings {
    pub fn from_env() -> Result<Self> {
        let read = |name: &str| {
            let value = std::env::var(name).ok().filter(|value| !value.is_empty());
            value.with_context(|| format!("{name} is not set; this program is started by comal-spoke"))
        };
        Ok(Self {
            spoke: read(env::SPOKE)?,
            authority_pem: read(env::AUTHORITY)?,
            token_file: read(env::TOKEN_FILE)?.into(),
            namespace: read(env::NAMESPACE)?,
            run: read(env::RUN)?,
            workspace: read(env::WORKSPACE)?.into(),
        })
    }
}
