//! What the operator's parts share, and how they start and stop.

use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, bail};
use kube::Client;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinSet;

use crate::cluster::{self, Caches};
use crate::engine::{Engines, Releases};
use crate::executor::Executor;
use crate::gateway::{self, Gateway};
use crate::keys::Keys;
use crate::options::{ExecutorKind, Options};
use crate::source::{self, Sources};
use crate::state::States;
use crate::store::{self, Store};
use crate::{layer, link, run};

pub struct Spoke {
    pub options: Options,
    pub client: Client,
    /// Where the spoke's own Secrets are.
    pub namespace: String,
    pub caches: Caches,
    pub keys: Keys,
    pub sources: Sources,
    pub store: Store,
    pub states: States,
    pub engines: Engines,
    pub executor: Executor,
}

pub async fn run(mut options: Options) -> anyhow::Result<()> {
    let token = link::parse_token(options.join.take())?;
    options.data_dir = std::path::absolute(&options.data_dir)?;
    let _lock = lock_data_dir(&options.data_dir)?;
    let client = cluster::connect(options.context.as_deref()).await?;
    let namespace = options.namespace.clone().unwrap_or_else(|| client.default_namespace().to_owned());
    let keys = Keys::load_or_create(&client, &namespace).await?;
    let gateway = Gateway::reserve(&options).await?;
    let releases =
        Releases { terraform: options.terraform_releases.clone(), opentofu: options.opentofu_releases.clone() };
    let spoke = Arc::new(Spoke {
        caches: Caches::start(&client).await?,
        sources: Sources::new(&client, options.data_dir.join("git"), options.executor == ExecutorKind::Process),
        store: Store::open(&options.data_dir.join("store"), &keys)?,
        states: States::new(&client),
        engines: Engines::new(options.data_dir.join("engines"), releases)?,
        executor: Executor::new(&options, &client, &keys, gateway.address()).await?,
        options,
        client,
        namespace,
        keys,
    });

    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let mut parts = JoinSet::new();
    parts.spawn(gateway::serve(spoke.clone(), gateway)?);
    parts.spawn(source::control(spoke.clone()));
    parts.spawn(layer::control(spoke.clone()));
    parts.spawn(run::control(spoke.clone()));
    parts.spawn(store::sweep(spoke.clone()));
    parts.spawn(link::maintain(spoke.clone(), token));
    tracing::info!(version = env!("CARGO_PKG_VERSION"), "the spoke is ready");

    // Every step is safe to repeat after a crash, so there is nothing to finish before leaving.
    tokio::select! {
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
        ended = parts.join_next() => bail!("a part of the spoke stopped: {ended:?}"),
    }
    if spoke.options.stop_runners_on_exit {
        spoke.executor.drain().await;
    }
    Ok(())
}

fn lock_data_dir(path: &Path) -> anyhow::Result<File> {
    let lock = DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)
        .and_then(|()| File::create(path.join("lock")))
        .with_context(|| format!("cannot write to {}; set --data-dir", path.display()))?;
    lock.try_lock().with_context(|| format!("another spoke is using {}", path.display()))?;
    Ok(lock)
}
