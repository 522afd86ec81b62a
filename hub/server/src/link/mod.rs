//! The gRPC server that spokes dial.

mod admit;
mod connection;
mod enrol;
mod inventory;
mod logs;
mod peer;
mod session;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use comal_wire::link::join_service_server::{JoinService, JoinServiceServer};
use comal_wire::link::link_service_server::{LinkService, LinkServiceServer};
use comal_wire::link::{ConnectRequest, ConnectResponse, JoinRequest, JoinResponse, RenewRequest, RenewResponse};
use comal_wire::tls::{self, Clients, SigningRequest};
pub use connection::Connection;
use futures::stream::BoxStream;
pub use logs::LogRelay;
use peer::Peer;
use tokio::net::TcpListener;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::Server;
use tonic::{Request, Response, Status, Streaming};

use crate::error::{Error, Result};
use crate::hub::Hub;

const CERTIFICATE_LIFETIME: Duration = Duration::from_secs(90 * 24 * 60 * 60);
/// Anyone may call Join, so it gets little room.
const MAX_JOIN_BYTES: usize = 16 * 1024;
const MAX_MESSAGE_BYTES: usize = 32 * 1024 * 1024;

pub async fn serve(hub: Arc<Hub>, listener: TcpListener) -> anyhow::Result<()> {
    let identity = hub.authority.issue_server(tls::split_address(&hub.advertised_address)?.0)?;
    let connections = tls::accept(listener, &identity, Clients::OptionallySignedBy(hub.authority.certificate_pem()))?;
    let join = JoinServiceServer::new(Service(hub.clone())).max_decoding_message_size(MAX_JOIN_BYTES);
    let link = LinkServiceServer::new(Service(hub.clone())).max_decoding_message_size(MAX_MESSAGE_BYTES);
    // Turns away a caller with no certificate before any of its message is read.
    let certified = |request: Request<()>| Peer::of(&request).map(|_| request).map_err(Status::from);
    Server::builder()
        .http2_keepalive_interval(Some(hub.settings.silence_limit))
        .add_service(join)
        .add_service(InterceptedService::new(link, certified))
        .serve_with_incoming_shutdown(connections, hub.stopping.cancelled())
        .await
        .context("the link's server failed")
}

struct Service(Arc<Hub>);

impl Service {
    fn certify(&self, peer: &Peer, request: &SigningRequest) -> Result<String> {
        let issued = self.0.authority.issue_client(&peer.subject(), request, CERTIFICATE_LIFETIME);
        Ok(issued.context("cannot sign a spoke's certificate")?.certificate_pem)
    }

    fn authorities(&self) -> String {
        self.0.authority.certificate_pem().to_owned()
    }

    async fn recognise(&self, peer: Peer) -> Result<Peer> {
        let known = self.0.store.recognise(&peer).await;
        known.inspect_err(|error| tracing::warn!(cluster = peer.cluster, %error, "refused a spoke")).map(|()| peer)
    }
}

#[tonic::async_trait]
impl JoinService for Service {
    async fn join(&self, request: Request<JoinRequest>) -> Result<Response<JoinResponse>, Status> {
        let from = request.remote_addr().map(|address| address.to_string());
        let JoinRequest { secret, csr_pem } = request.into_inner();
        let signing = signing_request(&csr_pem)?;
        let joined = self.0.store.join(&secret, signing.key_fingerprint()).await;
        let peer = joined.inspect_err(|error| tracing::warn!(from, %error, "refused a join"))?;
        let certificate_pem = self.certify(&peer, &signing)?;
        tracing::info!(cluster = peer.cluster, from, "a spoke joined");
        Ok(Response::new(JoinResponse { cluster: peer.cluster, certificate_pem, authorities_pem: self.authorities() }))
    }
}

#[tonic::async_trait]
impl LinkService for Service {
    type ConnectStream = BoxStream<'static, Result<ConnectResponse, Status>>;

    async fn connect(
        &self,
        request: Request<Streaming<ConnectRequest>>,
    ) -> Result<Response<Self::ConnectStream>, Status> {
        let peer = self.recognise(Peer::of(&request)?).await?;
        Ok(Response::new(session::start(self.0.clone(), peer, request.into_inner())))
    }

    async fn renew(&self, request: Request<RenewRequest>) -> Result<Response<RenewResponse>, Status> {
        let peer = self.recognise(Peer::of(&request)?).await?;
        let signing = signing_request(&request.get_ref().csr_pem)?;
        if signing.key_fingerprint() != peer.key {
            return Err(Error::Denied("a renewal keeps the key; to use another, rejoin the cluster".into()).into());
        }
        let certificate_pem = self.certify(&peer, &signing)?;
        tracing::info!(cluster = peer.cluster, "renewed a spoke's certificate");
        Ok(Response::new(RenewResponse { certificate_pem, authorities_pem: self.authorities() }))
    }
}

fn signing_request(pem: &str) -> Result<SigningRequest> {
    SigningRequest::parse(pem).map_err(|error| Error::Invalid(format!("the signing request is not valid: {error}")))
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        error.log_cause();
        let status = match error {
            Error::Invalid(_) => Self::invalid_argument,
            Error::Unauthenticated(_) => Self::unauthenticated,
            Error::Denied(_) => Self::permission_denied,
            Error::NotFound(_) => Self::not_found,
            Error::Conflict(_) => Self::aborted,
            Error::Busy(_) => Self::resource_exhausted,
            Error::Unavailable(_) | Error::Database(_) => Self::unavailable,
            Error::Internal(_) => Self::internal,
        };
        status(error.to_string())
    }
}
