//! Claims one run from the spoke, plans or applies it, and reports how that went.

mod engine;
mod failure;
#[cfg(test)]
mod fuzzing;
mod inventory;
mod kubernetes;
mod lock_file;
mod mask;
mod module;
mod plan;
mod policy;
mod process;
mod source;
mod spoke;
mod state;
mod stop;
mod task;
mod terragrunt;
mod text;
mod tolerance;
mod tools;
mod workspace;

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, bail};
use comal_model::clip;

use crate::spoke::{Settings, Spoke};
use crate::stop::Stop;

const TERMINATION_LOG: &str = "/dev/termination-log";
const MAX_TERMINATION_BYTES: usize = 4096;

// The task has the main thread, where it may block. The worker keeps signals and the log going.
#[tokio::main(worker_threads = 1)]
async fn main() -> ExitCode {
    if let Some(code) = terragrunt::stand_in_for_engine() {
        return code;
    }
    let Err(error) = run().await else { return ExitCode::SUCCESS };
    let cause = format!("{error:#}");
    let _ = writeln!(io::stderr(), "comal-runner: {cause}");
    if let Ok(mut file) = OpenOptions::new().write(true).open(TERMINATION_LOG) {
        let _ = file.write_all(clip(&cause, MAX_TERMINATION_BYTES).as_bytes());
    }
    ExitCode::FAILURE
}

async fn run() -> anyhow::Result<()> {
    if let Some(argument) = std::env::args_os().nth(1) {
        if argument == "git-credential" {
            return source::git_credential(std::env::args_os().skip(2).collect()).await;
        }
        if argument == policy::SUBCOMMAND {
            return policy::serve();
        }
        if argument != "--version" {
            bail!("this program is started by comal-spoke, and its only option is --version");
        }
        return Ok(writeln!(io::stdout(), "comal-runner {}", env!("CARGO_PKG_VERSION"))?);
    }
    let stop = Stop::on_signals().context("cannot listen for signals")?;
    let settings = Settings::from_env()?;
    let (spoke, assignment) = tokio::select! {
        claimed = Spoke::claim(&settings) => claimed?,
        _ = stop.requested() => bail!("told to stop before the run was claimed"),
    };
    task::carry_out(settings, spoke, assignment, stop).await
}

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
