//! The runner's protocol, spoken from the lab's host to a cluster's own spoke.

use std::net::SocketAddr;

use comal_e2e::lab::Member;
use comal_e2e::process::Run;
use comal_e2e::{runtime, scratch, wait};
use comal_wire::runner::runner_service_client::RunnerServiceClient;
use comal_wire::runner::{
    AppendLogRequest, Artifact, CHUNK_BYTES, ClaimRequest, ClaimResponse, DownloadRequest, FailRequest, Failure,
    UploadRequest,
};
use comal_wire::tls::{self, Trust};
use futures::TryStreamExt;
use reqwest::{Method, StatusCode, Url};
use serde_json::Value;
use tonic::transport::Channel;
use tonic::{Code, Request};

pub struct Gateway {
    address: SocketAddr,
    authority: String,
}

impl Gateway {
    /// Through a node port beside the spoke's own Service.
    pub fn expose(member: &Member, authority: String) -> Self {
        let expose = format!("expose service comal-spoke --name {} --type NodePort", scratch::unique("gateway"));
        let json = member.system(&format!("{expose} --port 9443 --target-port runners --output json")).succeeds();
        let service: Value = serde_json::from_str(&json).expect("JSON");
        let address = format!("{}:{}", member.node(), service["spec"]["ports"][0]["nodePort"]);
        wait::until("the node port", || std::net::TcpStream::connect(&address).map_err(|error| error.to_string()));
        Self { address: address.parse().expect("an address"), authority }
    }

    fn call<T>(&self, call: impl AsyncFnOnce(RunnerServiceClient<Channel>) -> tonic::Result<T>) -> Result<T, Code> {
        let answer = runtime().block_on(async {
            let channel = tls::dial(&self.address.to_string(), Trust::Authorities(&self.authority), None);
            call(RunnerServiceClient::new(channel.expect("TLS"))).await
        });
        answer.map_err(|status| status.code())
    }

    pub fn claim(&self, namespace: &str, run: &str, token: &str) -> Result<Session<'_>, Code> {
        let request = ClaimRequest { namespace: namespace.into(), run: run.into(), token: token.trim().into() };
        let ClaimResponse { session, assignment } =
            self.call(async |mut client| client.claim(request).await)?.into_inner();
        let assignment = assignment.expect("an assignment");
        let state_url = assignment.state_url.parse().expect("a URL");
        Ok(Session { gateway: self, key: session, commit: assignment.commit, state_url })
    }
}

#[derive(Clone)]
pub struct Session<'a> {
    gateway: &'a Gateway,
    pub key: String,
    pub commit: String,
    pub state_url: Url,
}

impl Session<'_> {
    pub fn with_key(&self, key: String) -> Self {
        Self { key, ..self.clone() }
    }

    pub fn at(self, state_url: &Url) -> Self {
        Self { state_url: state_url.clone(), ..self }
    }

    fn request<T>(&self, message: T) -> Request<T> {
        let mut request = Request::new(message);
        request.metadata_mut().insert("authorization", format!("Bearer {}", self.key).parse().expect("a header"));
        request
    }

    pub fn download(&self, artifact: Artifact) -> Result<Vec<u8>, Code> {
        let request = self.request(DownloadRequest { artifact: artifact.into(), tool: None });
        self.gateway.call(async |mut client| {
            client.download(request).await?.into_inner().map_ok(|chunk| chunk.data).try_concat().await
        })
    }

    pub fn upload(&self, artifact: Artifact, data: &[u8]) -> Result<(), Code> {
        let part = |data: &[u8], last| UploadRequest { artifact: artifact.into(), data: data.into(), last };
        let parts: Vec<_> = data.chunks(CHUNK_BYTES).map(|data| part(data, false)).chain([part(&[], true)]).collect();
        let request = self.request(futures::stream::iter(parts));
        self.gateway.call(async |mut client| client.upload(request).await.map(drop))
    }

    pub fn append_log(&self, offset: u64, text: &str) -> Result<(), Code> {
        let request = self.request(AppendLogRequest { offset, data: text.into() });
        self.gateway.call(async |mut client| client.append_log(request).await.map(drop))
    }

    pub fn fail(&self, message: &str) -> Result<(), Code> {
        let report = FailRequest { failure: Failure::Plan.into(), message: message.into(), ..Default::default() };
        let request = self.request(report);
        self.gateway.call(async |mut client| client.fail(request).await.map(drop))
    }

    pub fn read_state(&self) -> Result<Value, StatusCode> {
        Ok(serde_json::from_str(&self.state(Method::GET, String::new())?).expect("the state is JSON"))
    }

    pub fn write_state(&self, state: &Value) -> Result<(), StatusCode> {
        self.write_state_text(state.to_string())
    }

    pub fn write_state_text(&self, state: String) -> Result<(), StatusCode> {
        self.state(Method::POST, state).map(drop)
    }

    fn state(&self, method: Method, body: String) -> Result<String, StatusCode> {
        let (Gateway { address, authority }, mut url) = (self.gateway, self.state_url.clone());
        url.set_port(Some(address.port())).expect("it has a host");
        runtime().block_on(async {
            let authority = reqwest::Certificate::from_pem(authority.as_bytes()).expect("PEM");
            let client = reqwest::Client::builder().no_proxy().tls_certs_only([authority]);
            let client = client.resolve(url.host_str().expect("a host"), *address).build().expect("a client");
            let request = client.request(method, url).basic_auth("comal", Some(&self.key)).body(body);
            let response = request.send().await.expect("the spoke answers");
            match response.status() {
                StatusCode::OK => Ok(response.text().await.expect("a body")),
                refusal => Err(refusal),
            }
        })
    }
}
