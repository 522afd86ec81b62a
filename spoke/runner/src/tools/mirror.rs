//! The spoke's provider cache, as the engine's network mirror.

use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use comal_versions::{Platform, Program};
use futures::future::join_all;
use reqwest::Client;
use url::{Position, Url};

use super::{Needs, cli_config, variable};
use crate::failure::Result;
use crate::lock_file::{Lock, Locked};
use crate::spoke::{Log, https};
use crate::stop::Stop;

/// The engine's patience with the mirror, unless the user sets it: enough for a restart of the spoke.
const PATIENCE: [(&str, &str); 2] = [("TF_REGISTRY_CLIENT_TIMEOUT", "60"), ("TF_REGISTRY_DISCOVERY_RETRY", "4")];

pub struct Mirror {
    url: Url,
    registries: Vec<String>,
    session: String,
    client: Client,
    engine: Program,
    /// Outside the checkout, so that the session in it is never saved with a plan.
    config: PathBuf,
    stop: Stop,
}

impl Mirror {
    /// None if the engine is to get its providers by itself.
    pub fn open(needs: &mut Needs<'_>, engine: Program) -> anyhow::Result<Option<Self>> {
        let (url, registries) = (&needs.assignment.provider_mirror_url, needs.assignment.mirrored_registries.clone());
        if url.is_empty() || registries.is_empty() {
            return Ok(None);
        }
        let obstacle = if cli_config::installs_providers(&cli_config::of_user(engine, needs.folder)) {
            Some("the CLI configuration has its own provider_installation")
        } else {
            cfg!(target_os = "macos").then_some("on macOS the engine trusts only the keychain's CAs")
        };
        if let Some(obstacle) = obstacle {
            needs.log.write(&format!("Not using the spoke's provider cache: {obstacle}"));
            return Ok(None);
        }
        let mirror = Self {
            url: url.parse().context("the spoke gave an unusable address for providers")?,
            registries,
            session: needs.spoke.session().to_owned(),
            client: https::client(needs.settings)?,
            engine,
            config: needs.workspace.root().join("cli.tfrc"),
            stop: needs.stop.clone(),
        };
        mirror.configure(needs.folder)?;
        Ok(Some(mirror))
    }

    pub fn environment(&self) -> impl Iterator<Item = (OsString, OsString)> {
        let patience = PATIENCE.into_iter().filter(|(name, _)| variable(name).is_none());
        let patience = patience.map(|(name, value)| (name.into(), value.into()));
        patience.chain([("TF_CLI_CONFIG_FILE".into(), self.config.clone().into())])
    }

    /// Adds this platform's hash to each entry of `lock` that the spoke vouches for. It fails no entry,
    /// since one may be unused: the engine refuses what it needs and cannot verify.
    pub async fn before_init(&self, folder: &Path, lock: Option<Lock>, log: &mut Log) -> Result<()> {
        // A hook may have written credentials since.
        let at_hand = self.configure(folder)?;
        let (Some(lock), Some(at_hand)) = (lock, at_hand) else { return Ok(()) };
        let mirrored: Vec<_> = (lock.providers.iter())
            .filter(|locked| self.registries.iter().any(|host| host == locked.host()))
            .filter(|locked| !locked.hashes.is_empty() && !at_hand.contains(&locked.address))
            .collect();
        let asking = async { anyhow::Ok(join_all(mirrored.iter().map(|locked| self.vouch(locked))).await) };
        let mut additions = Vec::new();
        for (locked, answer) in mirrored.iter().zip(self.stop.guard(asking).await?) {
            let Locked { address, version, hashes } = locked;
            match answer {
                Ok(hash) if hashes.contains(&hash) => {}
                Ok(hash) => {
                    log.write(&format!("The lock file covers {address} {version}; adding this platform's hash"));
                    additions.extend(hashes.first().map(|known| (hash, known.as_str())));
                }
                Err(fault) => log.write(&format!("Warning: cannot verify {address} {version}: {fault:#}")),
            }
        }
        if additions.is_empty() { Ok(()) } else { Ok(lock.add_hashes(&additions)?) }
    }

    /// Writes the CLI configuration. Returns the providers that come from folders on the runner, or None if
    /// the user's configuration has taken over.
    fn configure(&self, folder: &Path) -> anyhow::Result<Option<Vec<String>>> {
        let mut config = cli_config::of_user(self.engine, folder);
        let local = (!cli_config::installs_providers(&config)).then(|| cli_config::local_mirrors(self.engine, folder));
        if let Some(local) = &local {
            let spoke = &self.url[Position::BeforeHost..Position::AfterPort];
            config += &cli_config::for_mirror(self.url.as_str(), spoke, &self.session, &self.registries, local);
        }
        let file = File::options().write(true).create(true).truncate(true).mode(0o600).open(&self.config);
        file.and_then(|mut file| file.write_all(config.as_bytes())).context("cannot write the CLI configuration")?;
        Ok(local.map(|local| local.into_iter().flat_map(|mirror| mirror.providers).collect()))
    }

    async fn vouch(&self, locked: &Locked) -> anyhow::Result<String> {
        let mut url = self.url.clone();
        (url.path_segments_mut().map_err(|()| anyhow!("the spoke's address has no path"))?.pop_if_empty())
            .extend(locked.address.split('/'))
            .extend([&locked.version, &Platform::current().to_string(), "lock"]);
        url.query_pairs_mut().extend_pairs(locked.hashes.iter().map(|hash| ("hash", hash)));
        let response = self.client.get(url).bearer_auth(&self.session).send().await.map_err(|e| e.without_url())?;
        let (status, answer) = (response.status(), response.text().await?);
        ensure!(status.is_success(), "{}", if answer.is_empty() { status.to_string() } else { answer });
        Ok(answer)
    }
}
