//! The comal hub: the fleet's inventory, the HTTP API and dashboard, and dispatch to spokes.

mod authz;
mod clock;
mod cluster;
mod command;
mod dashboard;
mod data_dir;
mod db;
mod error;
mod event;
mod housekeeping;
mod http;
mod hub;
mod layer;
mod link;
mod run;
mod secret;
mod settings;
#[cfg(test)]
mod tests;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use clap::Parser;
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;

use crate::clock::Clock;
use crate::hub::Server;
use crate::settings::Settings;

/// The comal hub shows a fleet's Terraform layers, and dispatches work to its clusters.
#[derive(Parser)]
#[command(name = "comal-hub", version)]
enum Command {
    /// Serve the API, the dashboard and the spokes' link
    Serve(Box<Settings>),
    /// Print the API's OpenAPI document
    Openapi,
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Serve(settings) => serve(*settings),
        Command::Openapi => print_openapi(),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

#[tokio::main]
async fn serve(settings: Settings) -> anyhow::Result<()> {
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::try_from_default_env().unwrap_or_else(|_| "info,sqlx=warn".into()))
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .init();
    comal_wire::tls::install_provider();
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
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

fn print_openapi() -> anyhow::Result<()> {
    Ok(writeln!(std::io::stdout(), "{}", http::openapi().to_pretty_json()?)?)
}
