//! Runners as child processes, for laptops and fast tests. Nothing isolates them.

use std::collections::HashSet;
use std::fs::File;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use comal_crds::{Runner, TerraformRun};
use futures::{Stream, StreamExt};
use kube::Client;
use kube::runtime::reflector::ObjectRef;
use rustix::process::{Pid, Signal, kill_process};
use tokio::process::Command;

use super::slot::{Occupant, Slot};
use super::{Contact, Liveness, environment};
use crate::cluster::{Object, Subscribers};
use crate::error::{Error, Result};
use crate::keys::{Keys, Signer};
use crate::options::Options;

/// The busy slots that a thread waits on, each with the run to wake when it is free.
type Watched = Arc<Mutex<HashSet<(Slot, ObjectRef<TerraformRun>)>>>;

pub struct Processes {
    client: Client,
    folder: PathBuf,
    program: PathBuf,
    context: Option<String>,
    contact: Contact,
    signer: Signer,
    watched: Watched,
    freed: Subscribers<ObjectRef<TerraformRun>>,
    draining: AtomicBool,
}

fn lock(watched: &Watched) -> MutexGuard<'_, HashSet<(Slot, ObjectRef<TerraformRun>)>> {
    watched.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Processes {
    pub(super) fn new(options: &Options, client: &Client, keys: &Keys, contact: Contact) -> anyhow::Result<Self> {
        tracing::warn!(
            "the process executor isolates nothing: every layer's code runs as this user, with this user's credentials"
        );
        let beside = std::env::current_exe()?.with_file_name("comal-runner");
        Ok(Self {
            client: client.clone(),
            folder: options.data_dir.join("runners"),
            program: if beside.exists() { beside } else { "comal-runner".into() },
            context: options.context.clone(),
            contact,
            signer: keys.signer("process"),
            watched: Watched::default(),
            freed: Subscribers::default(),
            draining: AtomicBool::new(false),
        })
    }

    pub fn changes(&self) -> impl Stream<Item = ObjectRef<TerraformRun>> + use<> {
        self.freed.subscribe()
    }

    /// One per layer, so that a plan and its apply see the same path.
    fn slot(&self, run: &TerraformRun) -> Slot {
        Slot(self.folder.join(run.namespace_str()).join(crate::cluster::names::label(&run.spec.layer)))
    }

    fn occupant(&self, run: &TerraformRun, runner: &Runner) -> Option<Occupant> {
        self.slot(run).occupant().filter(|occupant| occupant.run_uid == run.uid_str() && occupant.runner == runner.name)
    }

    pub fn observe(&self, run: &TerraformRun, runner: &Runner) -> Result<Liveness> {
        let slot = self.slot(run);
        let busy = slot.is_busy()?;
        if busy {
            self.watch(slot.clone(), ObjectRef::from_obj(run));
        }
        Ok(match (self.occupant(run, runner), busy) {
            (Some(occupant), true) => Liveness::Running { stopping: occupant.stopping },
            (Some(_), false) => Liveness::Ended(slot.last_words()),
            (None, false) if runner.instance.is_some() || !self.draining.load(Ordering::SeqCst) => Liveness::Missing,
            (None, _) => Liveness::Starting(None),
        })
    }

    fn watch(&self, slot: Slot, run: ObjectRef<TerraformRun>) {
        let key = (slot, run);
        if lock(&self.watched).insert(key.clone()) {
            let (watched, freed) = (self.watched.clone(), self.freed.clone());
            // Not one of the runtime's threads, which would keep the spoke from exiting.
            std::thread::spawn(move || {
                let _ = key.0.wait_until_free();
                lock(&watched).remove(&key);
                freed.publish(&key.1);
            });
        }
    }

    pub async fn start(&self, run: &TerraformRun, runner: &Runner) -> Result<()> {
        let variables = environment::resolve(&self.client, run).await?;
        let slot = self.slot(run);
        let lock = slot.take()?.ok_or(Error::Conflict)?;
        slot.clear_workspace().await?;
        std::fs::create_dir(slot.workspace())?;
        std::fs::write(slot.token_file(), self.signer.sign(&[run.uid_str(), &runner.name]))?;

        let mut command = Command::new(&self.program);
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("COMAL_")) {
            command.env_remove(name);
        }
        command
            .envs(self.cluster_access())
            .envs(variables)
            .envs(self.contact.environment(
                run,
                &slot.token_file().to_string_lossy(),
                &slot.workspace().to_string_lossy(),
            ))
            .stdin(lock)
            .stdout(Stdio::null())
            .stderr(File::create(slot.error_file())?)
            // A Ctrl-C meant for the spoke must not reach an apply.
            .process_group(0);
        let mut occupant =
            Occupant { run_uid: run.uid_str().into(), runner: runner.name.clone(), pid: None, stopping: false };
        slot.record(&occupant)?;
        let mut child = command
            .spawn()
            .map_err(|error| Error::refused(format!("cannot run {}: {error}", self.program.display())))?;
        occupant.pid = child.id();
        tokio::spawn(async move { child.wait().await });
        self.watch(slot.clone(), ObjectRef::from_obj(run));
        Ok(slot.record(&occupant)?)
    }

    /// Points the kubernetes provider at the spoke's cluster, as a pod's service account would.
    fn cluster_access(&self) -> Vec<(&'static str, std::ffi::OsString)> {
        let listed = std::env::var_os("KUBECONFIG").unwrap_or_default();
        let mut files: Vec<PathBuf> =
            std::env::split_paths(&listed).filter_map(|path| std::path::absolute(path).ok()).collect();
        if files.is_empty() {
            files.extend(std::env::home_dir().map(|home| home.join(".kube/config")).filter(|path| path.exists()));
        }
        let name = if files.len() == 1 { "KUBE_CONFIG_PATH" } else { "KUBE_CONFIG_PATHS" };
        let paths = std::env::join_paths(files).ok().filter(|paths| !paths.is_empty()).map(|paths| (name, paths));
        paths.into_iter().chain(self.context.as_ref().map(|context| ("KUBE_CTX", context.into()))).collect()
    }

    pub fn stop(&self, run: &TerraformRun, runner: &Runner) -> Result<()> {
        self.occupant(run, runner).map_or(Ok(()), |occupant| interrupt(&self.slot(run), occupant))
    }

    /// A workspace holds the plan in clear. If the runner is still leaving, the next start clears it.
    pub async fn tidy(&self, run: &TerraformRun) -> Result<()> {
        let slot = self.slot(run);
        match slot.take()? {
            Some(_held) => Ok(slot.clear_workspace().await?),
            None => Ok(()),
        }
    }

    pub fn identify(&self, run: &TerraformRun, runner: &Runner, token: &str) -> Result<String> {
        if self.signer.verify(&[run.uid_str(), &runner.name], token.trim()) {
            return Ok("process".into());
        }
        Err(Error::refused(format!("the token is not that of runner {}", runner.name)))
    }

    pub async fn drain(&self) {
        self.draining.store(true, Ordering::SeqCst);
        let mut freed = self.freed.subscribe();
        loop {
            let slots: Vec<Slot> = lock(&self.watched).iter().map(|(slot, _)| slot.clone()).collect();
            if slots.is_empty() {
                return;
            }
            for (slot, occupant) in slots.iter().filter_map(|slot| Some((slot, slot.occupant()?))) {
                if let Err(error) = interrupt(slot, occupant) {
                    tracing::warn!(%error, "cannot interrupt a runner");
                }
            }
            freed.next().await;
        }
    }
}

fn interrupt(slot: &Slot, occupant: Occupant) -> Result<()> {
    let pid = occupant.pid.and_then(|pid| Pid::from_raw(pid.try_into().ok()?));
    if let Some(pid) = pid.filter(|_| !occupant.stopping && slot.is_busy().unwrap_or(false)) {
        // It may have just ended.
        let _ = kill_process(pid, Signal::TERM);
    }
    Ok(slot.record(&Occupant { stopping: true, ..occupant })?)
}
