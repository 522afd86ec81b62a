//! TLS between comal's own parts. Each server has a private CA, and nothing else is trusted.

mod authorities;
mod authority;
mod client;
mod proxy;
mod server;

use std::sync::Arc;

pub use authorities::Authorities;
pub use authority::{Authority, Identity, Issued, SigningRequest, generate_key, signing_request};
pub use client::{Trust, dial, dial_through, split_address};
pub use proxy::Proxy;
use rustls::NamedGroup;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::{self, PemObject};
pub use server::{Clients, Credentials, accept, accept_with};

/// Every server certificate has this name, and comal's clients check it in place of the host that
/// they dialled. The private CA is the proof of identity, so a server can get a new address.
const SERVER_NAME: &str = "comal.internal";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read or make a certificate: {0}")]
    Certificate(#[from] rcgen::Error),
    #[error("cannot read PEM: {0}")]
    Pem(#[from] pem::Error),
    #[error("cannot set up TLS: {0}")]
    Tls(#[from] rustls::Error),
    #[error("cannot set up TLS: {0}")]
    Verifier(#[from] rustls::server::VerifierBuilderError),
    #[error("the CA's key does not belong to its certificate")]
    KeyMismatch,
    #[error("`{0}` is not an address of the form HOST:PORT")]
    Address(String),
    #[error("a proxy must be http://HOST:PORT, perhaps with USER:PASSWORD@ before the host, or `none`")]
    Proxy,
    #[error("the certificate is not a CA's")]
    NotAnAuthority,
}

/// Gives libraries that bring no TLS provider, such as reqwest, the one that comal uses.
pub fn install_provider() {
    // An error means that one is installed already.
    let _ = full_provider().install_default();
}

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds with only a C compiler")]
fn full_provider() -> CryptoProvider {
    let mut provider = rustls::crypto::ring::default_provider();
    // The first is the one that a client offers, and X25519 costs a fraction of the others.
    provider.kx_groups.sort_by_key(|group| group.name() != NamedGroup::X25519);
    provider
}

/// A server that has P-384 asks for it whatever the client offers, at the cost of a round trip and a millisecond.
fn provider() -> Arc<CryptoProvider> {
    let mut provider = full_provider();
    provider.kx_groups.retain(|group| group.name() != NamedGroup::secp384r1);
    Arc::new(provider)
}

fn certificates(pem: &str) -> Result<Vec<CertificateDer<'static>>, Error> {
    let certificates: Vec<_> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<_, _>>()?;
    if certificates.is_empty() { Err(pem::Error::NoItemsFound.into()) } else { Ok(certificates) }
}

/// The [pin](Authority::pin) of each certificate, in order.
pub fn pins(pem: &str) -> Result<Vec<String>, Error> {
    Ok(certificates(pem)?.iter().map(|certificate| sha256_hex(certificate)).collect())
}

fn roots<'a>(certificates: impl IntoIterator<Item = CertificateDer<'a>>) -> Result<Arc<rustls::RootCertStore>, Error> {
    let mut roots = rustls::RootCertStore::empty();
    certificates.into_iter().try_for_each(|certificate| roots.add(certificate))?;
    Ok(Arc::new(roots))
}

fn sha256_hex(bytes: &[u8]) -> String {
    hex::encode(ring::digest::digest(&ring::digest::SHA256, bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn handshakes_use_the_fast_curves_and_one_round_trip() {
        let authority = Authority::generate("test").unwrap();
        let server = Authority::load(&authority).unwrap().issue_server("localhost").unwrap();
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let socket = tokio::net::TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
        let _connections = accept(listener, &server, Clients::Anonymous).unwrap();
        let client = rustls::ClientConfig::builder_with_provider(full_provider().into());
        let trusted = roots(certificates(&authority.certificate_pem).unwrap()).unwrap();
        let client = client.with_safe_default_protocol_versions().unwrap().with_root_certificates(trusted);
        let client = tokio_rustls::TlsConnector::from(Arc::new(client.with_no_client_auth()));
        let stream = client.connect(SERVER_NAME.try_into().unwrap(), socket).await.unwrap();
        let (_, connection) = stream.get_ref();
        assert_eq!(connection.negotiated_key_exchange_group().unwrap().name(), NamedGroup::X25519);
        assert_eq!(connection.handshake_kind(), Some(rustls::HandshakeKind::Full));
        for pem in [generate_key().unwrap(), authority.key_pem, server.key_pem] {
            assert_eq!(rcgen::KeyPair::from_pem(&pem).unwrap().algorithm(), &rcgen::PKCS_ECDSA_P256_SHA256);
        }
    }
}
