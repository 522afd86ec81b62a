//! The link to the hub. Nothing else in the spoke waits for it.

mod commands;
mod connection;
mod identity;
mod inventory;
mod logs;
mod reports;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use backon::{BackoffBuilder, ExponentialBuilder};
use comal_wire::link::JoinToken;

use self::identity::Enrolment;
use crate::spoke::Spoke;

/// A connection that lasted this long shows that the hub is well, so the backoff starts over.
const STEADY: Duration = Duration::from_secs(5);

/// An empty token, as an unset chart value gives, is no token.
pub fn parse_token(text: Option<String>) -> anyhow::Result<Option<JoinToken>> {
    text.filter(|text| !text.trim().is_empty()).map(|text| text.parse()).transpose().context("--join")
}

/// Keeps the link up. It never returns.
pub async fn maintain(spoke: Arc<Spoke>, token: Option<JoinToken>) {
    // Jitter adds up to as much again, so that a fleet does not return all at once.
    let backoff = ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(250))
        .with_max_delay(Duration::from_secs(10))
        .without_max_times()
        .with_jitter();
    let mut waits = backoff.build();
    let mut last_fault = String::new();
    loop {
        let started = Instant::now();
        let fault = match Enrolment::obtain(&spoke, token.as_ref()).await {
            Ok(Some(enrolment)) => {
                let Err(fault) = connection::hold(&spoke, enrolment).await;
                fault
            }
            Ok(None) => {
                tracing::info!("no join token: working without a hub");
                return std::future::pending().await;
            }
            Err(fault) => fault,
        };
        if started.elapsed() > STEADY {
            (waits, last_fault) = (backoff.build(), String::new());
        }
        let fault = format!("{fault:#}");
        if fault != last_fault {
            tracing::warn!("no link to the hub, retrying: {fault}");
            last_fault = fault;
        }
        tokio::time::sleep(waits.next().unwrap_or(STEADY)).await;
    }
}

/// A gRPC status in words: the root cause of a transport error, else the hub's message.
fn explain(status: tonic::Status) -> anyhow::Error {
    let root = std::iter::successors(std::error::Error::source(&status), |cause| cause.source()).last();
    anyhow::anyhow!(root.map_or_else(|| status.message().to_owned(), ToString::to_string))
}
