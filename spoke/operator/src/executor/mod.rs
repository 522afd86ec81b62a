//! Starts runners, as pods or as processes, and says whether they live.

pub mod environment;
mod pod;
mod pod_spec;
mod pod_status;
mod process;
mod slot;

use comal_crds::{Runner, TerraformRun};
use comal_wire::runner::env;
use futures::StreamExt;
use futures::stream::BoxStream;
use kube::Client;
use kube::runtime::reflector::ObjectRef;

use self::pod::Pods;
use self::process::Processes;
use crate::cluster::Object;
use crate::error::Result;
use crate::keys::Keys;
use crate::options::{ExecutorKind, Options};
use crate::run::RunExt;

#[derive(Debug, PartialEq, Eq)]
pub enum Liveness {
    /// Not created yet, or gone without a trace.
    Missing,
    /// With what holds it up, if anything does.
    Starting(Option<String>),
    /// It will not start until someone mends this.
    Stuck(String),
    Running {
        stopping: bool,
    },
    /// Its process is known to have ended, for this reason.
    Ended(String),
    /// Given up on, with no proof that its process ended.
    Lost,
}

/// How runners find and recognise the spoke.
struct Contact {
    address: String,
    authority_pem: String,
}

impl Contact {
    fn environment(&self, run: &TerraformRun, token_file: &str, workspace: &str) -> [(&'static str, String); 6] {
        [
            (env::SPOKE, self.address.clone()),
            (env::AUTHORITY, self.authority_pem.clone()),
            (env::TOKEN_FILE, token_file.to_owned()),
            (env::NAMESPACE, run.namespace_str().to_owned()),
            (env::RUN, run.name_str().to_owned()),
            (env::WORKSPACE, workspace.to_owned()),
        ]
    }
}

pub enum Executor {
    Pod(Box<Pods>),
    Process(Box<Processes>),
}

impl Executor {
    pub async fn new(options: &Options, client: &Client, keys: &Keys, address: &str) -> anyhow::Result<Self> {
        let contact =
            Contact { address: address.to_owned(), authority_pem: keys.authority.certificate_pem().to_owned() };
        Ok(match options.executor {
            ExecutorKind::Pod => Self::Pod(Box::new(Pods::new(options, client, contact).await?)),
            ExecutorKind::Process => Self::Process(Box::new(Processes::new(options, client, keys, contact)?)),
        })
    }

    /// Each run whose runner may have changed.
    pub fn changes(&self) -> BoxStream<'static, ObjectRef<TerraformRun>> {
        match self {
            Self::Pod(pods) => pods.changes().boxed(),
            Self::Process(processes) => processes.changes().boxed(),
        }
    }

    pub async fn observe(&self, run: &TerraformRun, runner: &Runner) -> Result<Liveness> {
        match self {
            Self::Pod(pods) => pods.observe(run, runner).await,
            Self::Process(processes) => processes.observe(run, runner),
        }
    }

    /// The same with no request, so it may be stale.
    pub fn glance(&self, run: &TerraformRun, runner: &Runner) -> Option<Liveness> {
        match self {
            Self::Pod(pods) => Some(pods.glance(run, runner)),
            Self::Process(processes) => processes.observe(run, runner).ok(),
        }
    }

    /// A refusal means that this runner will never start.
    pub async fn start(&self, run: &TerraformRun, runner: &Runner) -> Result<()> {
        match self {
            Self::Pod(pods) => pods.start(run, runner).await,
            Self::Process(processes) => processes.start(run, runner).await,
        }
    }

    /// Sends the runner one SIGTERM.
    pub async fn stop(&self, run: &TerraformRun, runner: &Runner) -> Result<()> {
        match self {
            Self::Pod(pods) => pods.stop(run, runner).await,
            Self::Process(processes) => processes.stop(run, runner),
        }
    }

    /// For a runner whose work is over. If this fails, [`Self::tidy`] still follows.
    pub async fn dismiss(&self, run: &TerraformRun, runner: &Runner) {
        if let Self::Pod(pods) = self
            && let Err(error) = pods.dismiss(run, runner).await
        {
            tracing::debug!(runner = runner.name, "cannot stop its sidecars yet: {error}");
        }
    }

    /// Removes what is no longer worth keeping of a run that has no runner at work.
    pub async fn tidy(&self, run: &TerraformRun) -> Result<()> {
        match self {
            Self::Pod(pods) => pods.tidy(run).await,
            Self::Process(processes) => processes.tidy(run).await,
        }
    }

    /// Why Kubernetes is stopping the run's runner, if it says.
    pub async fn disruption(&self, run: &TerraformRun) -> Result<Option<String>> {
        match (self, run.runner()) {
            (Self::Pod(pods), Some(runner)) => {
                Ok(pods.read(run, runner).await?.and_then(|pod| pod_status::disruption(&pod)))
            }
            _ => Ok(None),
        }
    }

    /// The folders whose files outlast the run's runner, apart from its workspace.
    pub fn lasting_folders(&self, run: &TerraformRun) -> Vec<String> {
        match self {
            Self::Pod(_) => pod_spec::mount_paths(&run.spec.inputs.runner, pod_spec::outlasts_pod),
            Self::Process(_) => vec!["/".into()],
        }
    }

    pub fn secret_folders(&self, run: &TerraformRun) -> Vec<String> {
        match self {
            Self::Pod(_) => pod_spec::mount_paths(&run.spec.inputs.runner, pod_spec::holds_secrets),
            Self::Process(_) => Vec::new(),
        }
    }

    /// The instance that `token` proves to be this runner, or a refusal.
    pub async fn identify(&self, run: &TerraformRun, runner: &Runner, token: &str) -> Result<String> {
        match self {
            Self::Pod(pods) => pods.identify(run, runner, token).await,
            Self::Process(processes) => processes.identify(run, runner, token),
        }
    }

    /// Starts no more processes, interrupts those that run, and waits for them. Pods are left alone.
    pub async fn drain(&self) {
        if let Self::Process(processes) = self {
            processes.drain().await;
        }
    }
}
