//! The programs that a task runs, and what they need to find their providers.

mod cli_config;
mod declared;
mod mirror;
mod network;
mod obtain;
mod version_files;
mod wanted;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use comal_model::Engine;
use comal_versions::Program;
use comal_wire::runner::Assignment;
use mirror::Mirror;
use obtain::Executable;

use crate::engine::LockFile;
use crate::failure::Result;
use crate::lock_file::Lock;
use crate::spoke::{Log, Settings, Spoke};
use crate::stop::Stop;
use crate::workspace::Workspace;

pub struct Needs<'a> {
    pub spoke: &'a Spoke,
    pub assignment: &'a Assignment,
    pub settings: &'a Settings,
    pub workspace: &'a Workspace,
    pub engine: Engine,
    /// The layer's folder in the checkout.
    pub folder: &'a Path,
    pub log: &'a mut Log,
    pub stop: &'a Stop,
}

pub struct Tools {
    pub engine: PathBuf,
    /// Empty if it is not known.
    pub engine_version: String,
    pub terragrunt: Option<Terragrunt>,
    /// For the engine, Terragrunt and hooks, over what the runner inherited.
    pub environment: Vec<(OsString, OsString)>,
    program: Program,
    mirror: Option<Mirror>,
}

pub struct Terragrunt {
    pub executable: PathBuf,
    /// Empty if it is not known.
    pub version: String,
}

/// What is on the runner's PATH. It does not depend on the code, so it is found while that is checked out.
pub struct Installed {
    engine: Option<Executable>,
    terragrunt: Option<Executable>,
}

impl Installed {
    pub async fn find(engine: Engine, with_terragrunt: bool, workspace: &Workspace) -> Self {
        let find = |program| obtain::installed(program, workspace.root());
        let terragrunt = async { if with_terragrunt { find(Program::Terragrunt).await } else { None } };
        let (engine, terragrunt) = tokio::join!(find(program_of(engine)), terragrunt);
        Self { engine, terragrunt }
    }
}

fn program_of(engine: Engine) -> Program {
    match engine {
        Engine::Terraform => Program::Terraform,
        Engine::OpenTofu => Program::OpenTofu,
    }
}

pub async fn provide(mut needs: Needs<'_>, installed: Installed) -> Result<Tools> {
    let (assignment, program) = (needs.assignment, program_of(needs.engine));
    let engine = obtain::obtain(&mut needs, program, &assignment.engine_version, installed.engine).await?;
    let mut terragrunt = None;
    if let Some(asked) = &assignment.terragrunt {
        let found = obtain::obtain(&mut needs, Program::Terragrunt, &asked.version, installed.terragrunt).await?;
        terragrunt = Some(Terragrunt { version: found.version_text(), executable: found.path });
    }
    let mirror = Mirror::open(&mut needs, program)?;
    let mut environment = network::environment(&needs, mirror.is_some())?;
    environment.extend(mirror.iter().flat_map(Mirror::environment));
    Ok(Tools { engine_version: engine.version_text(), engine: engine.path, terragrunt, environment, program, mirror })
}

impl Tools {
    /// Readies the engine's configuration, and the lock file in `folder` if there is one.
    pub async fn before_init(&self, folder: &Path, lock_file: LockFile, log: &mut Log) -> Result<()> {
        let mut lock = Lock::read(folder).filter(|_| matches!(lock_file, LockFile::Complete));
        if let Some(note) = lock.as_ref().and_then(|lock| lock.other_engine_note(self.program)) {
            log.write(&note);
            lock = None;
        }
        match &self.mirror {
            Some(mirror) => mirror.before_init(folder, lock, log).await,
            None => Ok(()),
        }
    }
}

/// One that the runner inherited. An empty variable counts as unset.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}
