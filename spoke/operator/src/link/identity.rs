//! The cluster's key and certificate, kept in a Secret.

use std::time::Duration;

use anyhow::Context;
use comal_wire::link::join_service_client::JoinServiceClient;
use comal_wire::link::link_service_client::LinkServiceClient;
use comal_wire::link::{JoinRequest, JoinToken, RenewRequest};
use comal_wire::tls::{self, Identity, Trust};
use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use kube::api::Patch;
use serde_json::json;
use tonic::transport::Channel;

use super::explain;
use crate::cluster::secrets;
use crate::keys::hash;
use crate::spoke::Spoke;

const SECRET: &str = "comal-spoke-identity";
const JOINING_KEY: &str = "joining.key";
const CALL_TIMEOUT: Duration = Duration::from_secs(30);

/// What joining gave this cluster.
pub struct Enrolment {
    pub address: String,
    identity: Identity,
    authorities_pem: String,
    /// A hash of the token that was used, to tell it from a new one.
    token: String,
}

fn secrets_api(spoke: &Spoke) -> Api<Secret> {
    Api::namespaced(spoke.client.clone(), &spoke.namespace)
}

impl Enrolment {
    /// Joins if there is a token that this cluster has not used yet. `None` if it has no hub.
    pub async fn obtain(spoke: &Spoke, token: Option<&JoinToken>) -> anyhow::Result<Option<Self>> {
        let stored =
            secrets_api(spoke).get_opt(SECRET).await.with_context(|| format!("cannot read the Secret {SECRET}"))?;
        let enrolled = stored.as_ref().and_then(Self::read);
        let is_new =
            |token: &&JoinToken| enrolled.as_ref().is_none_or(|enrolled| enrolled.token != hash(&[&token.secret]));
        let Some(token) = token.filter(is_new) else { return Ok(enrolled) };
        match (
            Self::join(spoke, token, stored).await.with_context(|| format!("cannot join {}", token.address)),
            enrolled,
        ) {
            (Err(fault), Some(earlier)) => {
                tracing::warn!("keeping the earlier identity: {fault:#}");
                Ok(Some(earlier))
            }
            (joined, _) => joined.map(Some),
        }
    }

    fn read(secret: &Secret) -> Option<Self> {
        let field = |key| secrets::text(secret, key);
        Some(Self {
            address: field("hub")?.trim().to_owned(),
            identity: Identity { certificate_pem: field("tls.crt")?, key_pem: field("tls.key")? },
            authorities_pem: field("ca.crt")?,
            token: field("token-hash")?,
        })
    }

    async fn join(spoke: &Spoke, token: &JoinToken, stored: Option<Secret>) -> anyhow::Result<Self> {
        let key_pem = joining_key(spoke, stored).await?;
        let request = JoinRequest { secret: token.secret.clone(), csr_pem: tls::signing_request(&key_pem)? };
        let mut hub = JoinServiceClient::new(tls::dial(&token.address, Trust::Pin(&token.pin), None)?);
        let joined = tokio::time::timeout(CALL_TIMEOUT, hub.join(request)).await?.map_err(explain)?.into_inner();
        let enrolment = Self {
            address: token.address.clone(),
            identity: Identity { certificate_pem: joined.certificate_pem, key_pem },
            authorities_pem: joined.authorities_pem,
            token: hash(&[&token.secret]),
        };
        enrolment.save(spoke).await?;
        tracing::info!(cluster = joined.cluster, hub = token.address, "joined");
        Ok(enrolment)
    }

    async fn save(&self, spoke: &Spoke) -> anyhow::Result<()> {
        let patch = json!({
            "data": {JOINING_KEY: null},
            "stringData": {
                "hub": self.address,
                "tls.crt": self.identity.certificate_pem,
                "tls.key": self.identity.key_pem,
                "ca.crt": self.authorities_pem,
                "token-hash": self.token,
            },
        });
        secrets_api(spoke).patch(SECRET, &Default::default(), &Patch::Merge(patch)).await?;
        Ok(())
    }

    pub fn client(&self) -> anyhow::Result<LinkServiceClient<Channel>> {
        Ok(LinkServiceClient::new(tls::dial(
            &self.address,
            Trust::Authorities(&self.authorities_pem),
            Some(&self.identity),
        )?))
    }

    /// Renews the certificate once half its life is over, so that a long outage does not outlast it.
    pub async fn renew_if_due(&mut self, spoke: &Spoke) -> anyhow::Result<()> {
        if !is_past_half_life(&self.identity.certificate_pem, jiff::Timestamp::now())? {
            return Ok(());
        }
        let request = RenewRequest { csr_pem: tls::signing_request(&self.identity.key_pem)? };
        let renewed =
            tokio::time::timeout(CALL_TIMEOUT, self.client()?.renew(request)).await?.map_err(explain)?.into_inner();
        (self.identity.certificate_pem, self.authorities_pem) = (renewed.certificate_pem, renewed.authorities_pem);
        self.save(spoke).await
    }
}

/// Each join has a new key, so that joining again locks out a stolen one. A token binds to the first
/// key that it sees, so the key is saved before it is shown.
async fn joining_key(spoke: &Spoke, stored: Option<Secret>) -> anyhow::Result<String> {
    if let Some(key_pem) = stored.as_ref().and_then(|stored| secrets::text(stored, JOINING_KEY)) {
        return Ok(key_pem);
    }
    let key_pem = tls::generate_key()?;
    let secret = secrets::build(SECRET, [(JOINING_KEY, &key_pem)]);
    match stored {
        Some(_) => secrets_api(spoke).patch(SECRET, &Default::default(), &Patch::Merge(secret)).await?,
        None => secrets_api(spoke).create(&Default::default(), &secret).await?,
    };
    Ok(key_pem)
}

fn is_past_half_life(certificate_pem: &str, now: jiff::Timestamp) -> anyhow::Result<bool> {
    let (_, pem) =
        x509_parser::pem::parse_x509_pem(certificate_pem.as_bytes()).context("the certificate is not PEM")?;
    let validity = pem.parse_x509().context("the certificate is damaged")?.validity().clone();
    Ok(now.as_second() >= validity.not_before.timestamp().midpoint(validity.not_after.timestamp()))
}

#[cfg(test)]
mod tests {
    use jiff::{SignedDuration, Timestamp};

    use super::*;

    #[test]
    fn a_certificate_is_renewed_from_the_middle_of_its_life() {
        let request =
            tls::SigningRequest::parse(&tls::signing_request(&tls::generate_key().unwrap()).unwrap()).unwrap();
        let issued =
            crate::keys::Keys::for_test().authority.issue_client("a", &request, Duration::from_hours(30 * 24)).unwrap();
        let due_after = |days: i64| {
            is_past_half_life(&issued.certificate_pem, Timestamp::now() + SignedDuration::from_hours(24 * days))
        };
        assert_eq!([0, 13, 16, 40].map(|days| due_after(days).unwrap()), [false, false, true, true]);
        assert!(is_past_half_life("nonsense", Timestamp::now()).is_err());
    }
}
