//! Terraform's and OpenTofu's commands.

mod arguments;
mod diagnostic;
mod environment;
mod lock;
mod missing;
mod transcript;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::pin::pin;

use anyhow::Context;
pub use arguments::{Arguments, Step};
use comal_wire::runner::Failure;
pub use environment::{Environment, STATE_USER};
pub use missing::{Unselectable, lacks_state};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::process::Command;
pub use transcript::Transcript;

use crate::failure::{Failed, Result};
use crate::lock_file::locked_versions;
use crate::process::{self, Captured, OnStop};
use crate::spoke::Log;
use crate::stop::Stop;

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Versions {
    #[serde(rename = "terraform_version")]
    pub engine: String,
    #[serde(default, rename = "provider_selections")]
    pub providers: BTreeMap<String, String>,
}

/// In each command, the runner's own flags follow the user's, and so win.
#[derive(Clone)]
pub struct Engine {
    pub kind: comal_model::Engine,
    pub executable: PathBuf,
    pub module: PathBuf,
    /// The layer's variable files.
    pub variables: Arguments,
    pub environment: Environment,
    pub stop: Stop,
    /// The variables that the user gave to [`Self::init`].
    pub init_variables: Arguments,
    /// The engine's may be known from the start. All are after [`Self::init`].
    pub versions: Versions,
}

/// What init may do with the dependency lock file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LockFile {
    /// Keep the versions in it, and add what it lacks.
    Complete,
    ReadOnly,
}

impl Engine {
    pub async fn init(&mut self, arguments: &Arguments, lock_file: LockFile, log: &mut Log) -> Result<()> {
        let command = || self.init_command(arguments, lock_file);
        let mut transcript = self.run(command(), |_, line| log.write(line)).await?;
        // Init refuses a workspace that is missing. Later commands take it for an empty one.
        if transcript.lacks_workspace() {
            let mut in_default = command();
            in_default.env_remove("TF_WORKSPACE");
            transcript = self.run(in_default, |_, line| log.write(line)).await?;
        }
        self.finish_init(&transcript, arguments, log).await
    }

    /// Returns false if the workspace or its state is missing, as far as that shows without creating either.
    pub async fn init_existing(&mut self, arguments: &Arguments, lock_file: LockFile, log: &mut Log) -> Result<bool> {
        let held = Unselectable::hold(&self.module, &self.environment)?;
        let transcript = self.run(self.init_command(arguments, lock_file), |_, line| log.write(line)).await?;
        drop(held);
        if !transcript.succeeded() && lacks_state(transcript.stderr.text()) {
            return Ok(false);
        }
        self.finish_init(&transcript, arguments, log).await.map(|()| true)
    }

    fn init_command(&self, arguments: &Arguments, lock_file: LockFile) -> Command {
        let mut command = self.command(&["init"]);
        command.args(&arguments.0).args(&self.variables.0).args(["-no-color", "-input=false"]);
        if lock_file == LockFile::ReadOnly {
            command.args(["-lockfile=readonly", "-upgrade=false"]);
        }
        command
    }

    async fn finish_init(&mut self, transcript: &Transcript, arguments: &Arguments, log: &mut Log) -> Result<()> {
        self.conclude(transcript, Failure::Init, "init", log)?;
        self.init_variables = arguments.variables();
        // The engine would only read the same file.
        if let Some(providers) = locked_versions(&self.module).filter(|_| !self.versions.engine.is_empty()) {
            self.versions.providers = providers;
            return Ok(());
        }
        let json = self.capture(self.plain_command(&["version", "-json"]), "version").await?;
        self.versions = serde_json::from_str(first_object(&json)).context("cannot read the engine's version")?;
        Ok(())
    }

    /// Without the state's lock a plan can leave none. If the state changes meanwhile, the plan is stale.
    pub async fn plan(&self, arguments: &Arguments, file: &Path, locks: bool, log: &mut Log) -> Result<Transcript> {
        let mut command = self.command(&["plan"]);
        command.args(&arguments.0).args(&self.variables.0).args(["-json", "-input=false", "-detailed-exitcode"]);
        command.args([&format!("-lock={locks}"), "-lock-timeout=0s"]);
        command.arg(["-out=".as_ref(), file.as_os_str()].into_iter().collect::<OsString>());
        self.stream(command, log).await.map(Transcript::of_plan)
    }

    pub async fn apply(&self, arguments: &Arguments, file: &Path, log: &mut Log) -> Result<Transcript> {
        let inherited = Arguments::in_environment(Step::Apply, &self.environment)?;
        let mut command = self.command(&["apply"]);
        command.args(inherited.values("lock-timeout").next().is_none().then_some("-lock-timeout=1m"));
        command.args(&arguments.0).args(["-json", "-input=false"]).arg(file);
        self.stream(command, log).await
    }

    /// A plan or state file as JSON; with no file, the current state.
    pub async fn show_json(&self, file: Option<&Path>) -> Result<String> {
        let mut command = self.reading_command(&["show", "-json"]);
        command.args(file);
        self.capture(command, "show").await.map(|text| first_object(&text).to_owned())
    }

    /// Of every provider in use, as JSON.
    pub async fn schemas(&self) -> Result<String> {
        let command = self.reading_command(&["providers", "schema", "-json"]);
        self.capture(command, "providers schema").await.map(|text| first_object(&text).to_owned())
    }

    pub async fn show_text(&self, file: &Path) -> Result<String> {
        let mut command = self.reading_command(&["show"]);
        command.arg(file);
        self.capture(command, "show").await
    }

    /// The state as it is stored, or nothing. Unlike `show`, this works across a provider's upgrade.
    pub async fn pull_state(&self) -> Result<String> {
        let text = self.capture(self.reading_command(&["state", "pull"]), "state pull").await?;
        Ok(first_object(&text).to_owned())
    }

    /// Releases what the transcript held back, and fails if its command did.
    pub fn conclude(&self, transcript: &Transcript, kind: Failure, command: &str, log: &mut Log) -> Result<()> {
        let held = transcript.held_text();
        if !held.is_empty() {
            log.write(&held);
        }
        self.check(transcript, kind, command)
    }

    fn check(&self, transcript: &Transcript, kind: Failure, command: &str) -> Result<()> {
        if transcript.succeeded() {
            return Ok(());
        }
        Err(self.stop.explain(transcript.failure(kind, &format!("{} {command}", self.kind.program()))))
    }

    async fn stream(&self, command: Command, log: &mut Log) -> Result<Transcript> {
        let log = RefCell::new(log);
        let show = |transcript: &mut Transcript, line: &str| {
            transcript.read_event(line).iter().for_each(|text| log.borrow_mut().write(text))
        };
        let mut running = pin!(self.run(command, show));
        let reason = tokio::select! {
            biased;
            transcript = &mut running => return transcript,
            reason = self.stop.requested() => Failed::from(reason).message,
        };
        log.borrow_mut().write(&format!("Interrupting the engine, and waiting for its calls in flight: {reason}"));
        running.await
    }

    async fn capture(&self, command: Command, name: &str) -> Result<String> {
        let mut output = Captured::default();
        let transcript = self.run(command, |_, line| output.push(line)).await?;
        self.check(&transcript, Failure::Plan, name)?;
        output.whole().map_err(|fault| Failed::new(Failure::Plan, format!("{} {name} {fault}", self.kind.program())))
    }

    async fn run(&self, command: Command, mut on_line: impl FnMut(&mut Transcript, &str)) -> Result<Transcript> {
        self.stop.check()?;
        let mut transcript = Transcript::default();
        let exit = process::run(command, &self.stop, OnStop::Interrupt, |line| on_line(&mut transcript, line)).await;
        transcript.end(exit.with_context(|| format!("cannot run {}", self.executable.display()))?);
        Ok(transcript)
    }

    fn command(&self, words: &[&str]) -> Command {
        let mut command = self.environment.command(&self.executable, &self.module);
        command.args(words);
        command
    }

    /// A command that is the runner's own business, and takes none of the user's flags.
    fn plain_command(&self, words: &[&str]) -> Command {
        let mut command = self.command(words);
        self.environment.names("TF_CLI_ARGS").for_each(|name| _ = command.env_remove(name));
        command.arg("-no-color");
        command
    }

    /// Since 1.8, OpenTofu allows variables in backends and module sources, and so takes them everywhere.
    fn reading_command(&self, words: &[&str]) -> Command {
        let mut command = self.plain_command(words);
        // These mostly load schemas, and keep them. Collecting half as often saves an eighth of their time.
        command.env("GOGC", self.environment.get("GOGC").as_deref().unwrap_or("200"));
        // Their providers are never configured, and only give their schemas. The keys would cost 40 ms for each.
        command.env("TF_DISABLE_PLUGIN_TLS", "1");
        if self.kind == comal_model::Engine::OpenTofu && is_at_least(&self.versions.engine, [1, 8]) {
            command.args(&self.init_variables.0).args(&self.variables.0);
        }
        command
    }
}

pub fn is_at_least(version: &str, release: [u32; 2]) -> bool {
    version.split('.').map_while(|part| part.parse::<u32>().ok()).ge(release)
}

/// The JSON in an engine's output, which may have warnings on either side. Empty if there is none.
pub fn first_object(text: &str) -> &str {
    let start = if text.starts_with('{') { Some(0) } else { text.find("\n{") };
    let rest = &text[start.unwrap_or(text.len())..];
    let object = serde_json::Deserializer::from_str(rest).into_iter::<&RawValue>().next();
    object.and_then(|object| object.ok()).map_or(rest, RawValue::get)
}
