//! The link to the hub. Nothing else in the spoke waits for it.

mod commands;
mod connection;
mod freezes;
mod identity;
mod inventory;
mod logs;
mod policies;
mod policy;
mod reports;
mod sets;

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, ensure};
use comal_wire::link::JoinToken;
use comal_wire::link::spoke::{Fault, STEADY, backoff};
use comal_wire::tls::Proxy;
use policy::Policy;
pub use reports::labels_that_fit;
use tonic::Code;

use self::identity::{Enrolment, is_denial};
use crate::keys::random;
use crate::spoke::Spoke;

#[derive(clap::Args)]
#[group(id = "hub")]
pub struct Options {
    /// A token from `comal cluster add`. Without one, and with no earlier join, the spoke works alone
    #[arg(long, env = "COMAL_JOIN", hide_env_values = true, value_name = "TOKEN")]
    join: Option<String>,

    /// With a reusable token, the name that the cluster asks for
    #[arg(long, env = "COMAL_CLUSTER_NAME", default_value = "", hide_default_value = true, value_name = "NAME")]
    cluster_name: String,

    /// An HTTP proxy on the way to the hub, or `none` [default: by HTTPS_PROXY and NO_PROXY]
    #[arg(
        long,
        env = "COMAL_HUB_PROXY",
        default_value = "",
        hide_default_value = true,
        hide_env_values = true,
        value_name = "URL"
    )]
    hub_proxy: String,

    /// A secret that clusters share, and the hub lacks. With it, a review can tell whether their hidden values are equal
    #[arg(
        long,
        env = "COMAL_COMPARISON_KEY",
        default_value = "",
        hide_default_value = true,
        hide_env_values = true,
        value_name = "KEY"
    )]
    pub comparison_key: String,

    #[command(flatten)]
    pub policy: Policy,
}

impl Options {
    /// Checks the rest too. An empty token, as an unset chart value gives, is no token.
    pub fn token(&self) -> anyhow::Result<Option<JoinToken>> {
        self.proxy()?;
        let key = self.comparison_key.trim();
        ensure!(
            key.is_empty() || key.len() >= 20,
            "--comparison-key needs 20 characters or more, or the hub could guess it"
        );
        let text = self.join.as_deref().filter(|text| !text.trim().is_empty());
        let token: Option<JoinToken> = text.map(str::parse).transpose().context("--join")?;
        if token.as_ref().is_some_and(|token| token.is_reusable) {
            let checked = comal_model::check_name("a cluster's", self.cluster_name.trim()).map_err(anyhow::Error::msg);
            checked.context("a reusable token needs the chart's join.clusterName (--cluster-name)")?;
        }
        Ok(token)
    }

    fn proxy(&self) -> anyhow::Result<Proxy> {
        Proxy::choose(&self.hub_proxy).context("--hub-proxy")
    }
}

/// Keeps the link up. It never returns.
pub async fn maintain(spoke: Arc<Spoke>, token: Option<JoinToken>) {
    let mut waits = backoff();
    let (mut last_fault, mut is_disowned) = (String::new(), false);
    let process = random::<16>().map(hex::encode).unwrap_or_default();
    loop {
        let started = Instant::now();
        let fault = match Enrolment::obtain(&spoke, token.as_ref(), is_disowned).await {
            Ok(Some(mut enrolment)) => {
                let joinable = enrolment.until_joinable(&spoke, token.as_ref());
                let fault = tokio::select! {
                    Err(fault) = connection::hold(&spoke, &mut enrolment, &process) => fault,
                    () = joinable => anyhow::anyhow!("the new token is accepted now"),
                };
                is_disowned = disowns(&spoke, &mut enrolment, &fault).await;
                fault
            }
            Ok(None) => {
                tracing::info!("no join token: working without a hub");
                spoke.journal.note_no_hub();
                spoke.pulls.note_no_hub();
                return std::future::pending().await;
            }
            Err(fault) => fault,
        };
        if started.elapsed() > STEADY {
            (waits, last_fault) = (backoff(), String::new());
        }
        let fault = format!("{fault:#}");
        if fault != last_fault {
            tracing::warn!("no link to the hub, retrying: {fault}");
            last_fault = fault;
        }
        tokio::time::sleep(waits.next().unwrap_or(STEADY)).await;
    }
}

/// Whether the hub no longer takes the spoke's key. A certificate that has expired, or whose CA is retired, fails in
/// the handshake, with no word from the hub. So that is followed by asking for a new one without it.
async fn disowns(spoke: &Spoke, enrolment: &mut Enrolment, fault: &anyhow::Error) -> bool {
    match fault.downcast_ref() {
        Some(Fault::Transport(_)) if !enrolment.has_linked => {
            enrolment.enrol_again(spoke).await.is_err_and(|fault| is_denial(&fault))
        }
        other => matches!(other, Some(Fault::Refused { code: Code::Unauthenticated, .. })),
    }
}
