//! The comal hub: the fleet's inventory, the HTTP API and dashboard, and dispatch to spokes.

mod audit;
mod authz;
mod backup;
mod clock;
mod cluster;
mod command;
mod dashboard;
mod db;
mod drift;
mod error;
mod event;
mod freeze;
mod housekeeping;
mod http;
mod hub;
mod joining;
mod layer;
mod link;
mod metrics;
mod notify;
mod object;
mod overview;
mod policy;
mod pull;
mod reconcile;
mod review;
mod run;
mod secrets;
mod set;
mod settings;
mod signin;
#[cfg(test)]
mod tests;
mod webhook;

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;

use crate::clock::Clock;
use crate::hub::Server;
use crate::secrets::rotation;
use crate::settings::{Settings, Storage};

/// For SQLite too. Rows are made on one thread and freed on another, which stalls glibc's allocator for seconds.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The comal hub shows a fleet's Terraform layers, and dispatches work to its clusters.
#[derive(Parser)]
#[command(name = "comal-hub", version)]
enum Command {
    /// Serve the API, the dashboard and the spokes' link
    Serve(Box<Settings>),
    /// Make the CA and the admin token, unless they are there, as the first start would
    Init(Storage),
    /// Replace the CA, without any cluster joining again
    Ca {
        #[command(subcommand)]
        step: rotation::Step,
        #[command(flatten)]
        storage: Storage,
    },
    /// Write the database and the CA into one file. The hub may be running
    Backup {
        /// `-` is standard output
        file: PathBuf,
        #[command(flatten)]
        storage: Storage,
    },
    /// Fill the database from a backup, with the hub stopped. Layer sets are paused, and waiting commands expire
    Restore {
        /// `-` is standard input
        file: PathBuf,
        /// Replace a database that is not empty
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        storage: Storage,
    },
    /// Copy the database into an empty one, as from SQLite to PostgreSQL, with the hub stopped
    Move {
        /// In the form of --database
        #[arg(long, env = "COMAL_MOVE_TO", value_name = "URL", hide_env_values = true)]
        to: String,
        #[command(flatten)]
        storage: Storage,
    },
    /// Print the API's OpenAPI document
    Openapi,
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

#[tokio::main]
async fn run(command: Command) -> anyhow::Result<()> {
    comal_wire::tls::install_provider();
    let outcome = match command {
        Command::Serve(settings) => return serve(*settings).await,
        Command::Openapi => return print_openapi(),
        Command::Init(storage) => {
            let folder = storage.secrets()?;
            folder.admin_token().and(folder.authorities_or_new())?;
            format!("{folder} has admin-token, ca.pem and ca.key.")
        }
        Command::Ca { step, storage } => rotation::take(step, &storage).await?,
        Command::Backup { file, storage } => backup::backup(&storage, &file).await?,
        Command::Restore { file, force, storage } => backup::restore(&storage, &file, force).await?,
        Command::Move { to, storage } => backup::relocate(&storage, &to).await?,
    };
    Ok(writeln!(std::io::stderr(), "{outcome}")?)
}

async fn serve(settings: Settings) -> anyhow::Result<()> {
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::try_from_default_env().unwrap_or_else(|_| "info,sqlx=warn".into()))
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .init();
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    allow_many_connections();
    let server = Server::open(settings, Clock::default()).await?;
    server
        .run(async {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
        })
        .await
}

/// Each spoke takes a file descriptor, and a process often starts with a soft limit of 1,024.
fn allow_many_connections() {
    let limit = getrlimit(Resource::Nofile);
    if let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }) {
        tracing::debug!(%error, "cannot raise the limit on open files");
    }
}

fn print_openapi() -> anyhow::Result<()> {
    Ok(writeln!(std::io::stdout(), "{}", http::openapi().to_pretty_json()?)?)
}
