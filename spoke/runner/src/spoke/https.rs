//! The spoke's plain HTTPS side, which is there for the engines.

use std::time::Duration;

use reqwest::{Certificate, Client, StatusCode};
use serde::Deserialize;

use super::Settings;
use crate::engine::STATE_USER;

const TIMEOUT: Duration = Duration::from_secs(10);
const STATE_FORMAT: u32 = 4;

pub fn client(settings: &Settings) -> anyhow::Result<Client> {
    comal_wire::tls::install_provider();
    let authority = Certificate::from_pem_bundle(settings.authority_pem.as_bytes())?;
    Ok(Client::builder().no_proxy().tls_certs_only(authority).connect_timeout(TIMEOUT).build()?)
}

/// What `state pull` would print, without starting an engine. None where only the engine will do: it has the
/// patience for an outage, and can read a state that is encrypted or in an older format.
pub async fn plain_state(settings: &Settings, url: &str, session: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    let request = client(settings).ok()?.get(url).basic_auth(STATE_USER, Some(session)).timeout(TIMEOUT);
    let response = request.send().await.ok()?;
    if response.status() == StatusCode::NOT_FOUND {
        return Some(String::new());
    }
    let json = response.error_for_status().ok()?.text().await.ok()?;
    serde_json::from_str(&json).is_ok_and(|header: Header| header.version == STATE_FORMAT).then_some(json)
}
