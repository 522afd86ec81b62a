//! A `comal-hub` process.

use std::ops::Deref;
use std::path::PathBuf;

use comal_api::{Invitation, Link};
use comal_e2e::hub::{Hub, fetch, http_client};
use comal_e2e::process::{Daemon, command, free_port};
use comal_e2e::scratch;
use comal_e2e::spoke::Spoke;

use super::Rig;

pub struct LocalHub {
    client: Hub,
    server: Server,
    daemon: Option<Daemon>,
}

struct Server {
    name: String,
    http: String,
    grpc: String,
}

impl Server {
    fn data_dir(&self) -> PathBuf {
        scratch::folder(&self.name)
    }

    fn start(&self) -> Daemon {
        let mut serve = command("comal-hub");
        serve.args(["serve", "--http", &self.http, "--grpc", &self.grpc, "--data-dir"]).arg(self.data_dir());
        let (mut daemon, http) = (Daemon::start(&self.name, &mut serve), http_client());
        daemon.until("the hub", |_| fetch(http.get(format!("http://{}/healthz", self.http))));
        daemon
    }
}

impl Rig {
    /// A hub, and a spoke with these flags that has joined it.
    pub fn hub_and_spoke(&self, flags: &str) -> (LocalHub, Spoke<'_>) {
        let [http, grpc] = [(); 2].map(|()| format!("127.0.0.1:{}", free_port()));
        let server = Server { name: format!("{}-hub", self.tenant.namespace), http, grpc };
        let daemon = Some(server.start());
        let client =
            Hub::new(format!("http://{}", server.http), &scratch::read(&server.data_dir().join("admin-token")));
        let cluster = &self.tenant.cluster.name;
        let invitation: Invitation = client.comal_json(&format!("cluster add {cluster}"));
        let spoke = Spoke::start(&self.tenant, &format!("--join {} {flags}", invitation.token));
        client.until_link(cluster, Link::Online);
        (LocalHub { client, server, daemon }, spoke)
    }
}

impl LocalHub {
    /// Kills it, calls `meanwhile` with its data folder, and starts it again.
    pub fn while_down(&mut self, meanwhile: impl FnOnce(PathBuf)) {
        self.daemon = None;
        meanwhile(self.server.data_dir());
        self.daemon = Some(self.server.start());
    }

    /// The bytes of its database's files, as text.
    pub fn database(&self) -> String {
        ["hub.db", "hub.db-wal"].map(|file| scratch::read(&self.server.data_dir().join(file))).concat()
    }
}

impl Deref for LocalHub {
    type Target = Hub;

    fn deref(&self) -> &Hub {
        &self.client
    }
}
