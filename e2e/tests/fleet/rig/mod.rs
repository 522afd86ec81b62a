//! A hub, two spokes and a Gitea, in the lab. They are set up once, and shared by all tests.

pub mod browser;
pub mod gitea;
pub mod held;
pub mod hub;
pub mod releases;
pub mod web;

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::{LazyLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use comal_api::Link;
use comal_e2e::cluster::Cluster;
use comal_e2e::git::Repository;
use comal_e2e::hub::Hub;
use comal_e2e::process::Run;
use comal_e2e::scratch;
use comal_e2e::tenant::{self, REPOSITORY, Tenant};
use comal_wire::tls::Identity;
use k8s_openapi::api::core::v1::Secret;
use serde_json::json;

use self::gitea::Gitea;
use self::hub::HubRelease;

/// The lab's host, where the tests run.
const HOST: &str = "10.213.0.1";

pub struct Fleet {
    pub hub: Hub,
    pub hub_release: HubRelease,
    pub gitea: Gitea,
    /// The hub runs here.
    pub staging: Member,
    pub production: Member,
}

pub struct Member {
    pub cluster: Cluster,
    /// All that `comal cluster add` printed, which a shell then ran.
    pub install_line: String,
}

static FLEET: LazyLock<RwLock<Fleet>> = LazyLock::new(|| RwLock::new(Fleet::set_up()));

pub fn shared() -> RwLockReadGuard<'static, Fleet> {
    FLEET.read().unwrap_or_else(PoisonError::into_inner)
}

/// For a test that stops a part which the others need.
pub fn exclusive() -> RwLockWriteGuard<'static, Fleet> {
    FLEET.write().unwrap_or_else(PoisonError::into_inner)
}

impl Fleet {
    fn set_up() -> Self {
        let lab = std::env::var_os("COMAL_LAB").map(PathBuf::from).expect("run `e2e/run fleet`, as root");
        let open = |name, number| Cluster::open(name, lab.join(format!("{number}/kubeconfig")));
        let clusters = [open("staging", 1), open("production", 2)];
        std::thread::scope(|scope| {
            let gitea = scope.spawn(Gitea::start);
            let releases = scope.spawn(releases::serve_terraform);
            clusters.iter().for_each(remove_earlier_run);
            let hub_release = HubRelease::install(&clusters[0], &releases.join().expect("no release mirror"));
            let hub = hub_release.sign_in();
            let [staging, production] = clusters.map(|cluster| Member::join(&hub, cluster));
            for member in [&staging, &production] {
                member.until_ready(&hub);
            }
            Self { hub, hub_release, gitea: gitea.join().expect("no Gitea"), staging, production }
        })
    }

    pub fn members(&self) -> [&Member; 2] {
        [&self.staging, &self.production]
    }

    /// A namespace that uses a new private repository, which has these files.
    pub fn tenant(&self, member: &Member, name: &str, files: &[(&str, &str)]) -> (Tenant, Repository) {
        let repository = self.gitea.repository(name);
        repository.push(files);
        (member.tenant(name, &repository), repository)
    }
}

impl Member {
    fn join(hub: &Hub, cluster: Cluster) -> Self {
        let install_line = hub.comal(&format!("cluster add {0} --label env={0}", cluster.name)).succeeds();
        cluster.command("sh").current_dir(scratch::project()).args(["-c", &install_line]).succeeds();
        Self { cluster, install_line }
    }

    pub fn until_ready(&self, hub: &Hub) {
        self.kubectl("--namespace comal-system rollout status deployment/comal-spoke --timeout 3m").succeeds();
        hub.until_link(&self.name, Link::Online);
    }

    pub fn join_token(&self) -> &str {
        let token = self.install_line.split_whitespace().find_map(|word| word.strip_prefix("join.token="));
        token.expect("the line has a token")
    }

    /// The key and the certificate that its spoke joined with.
    pub fn identity(&self) -> Identity {
        let json = self.kubectl("--namespace comal-system get secret comal-spoke-identity --output json").succeeds();
        let data = serde_json::from_str::<Secret>(&json).expect("a Secret").data.unwrap_or_default();
        let text = |key: &str| String::from_utf8_lossy(&data[key].0).into_owned();
        Identity { certificate_pem: text("tls.crt"), key_pem: text("tls.key") }
    }

    pub fn tenant(&self, name: &str, repository: &Repository) -> Tenant {
        let tenant = Tenant::new(self, name);
        tenant.add_repository(REPOSITORY, repository, json!({"pollInterval": "3s"}));
        tenant
    }
}

impl Deref for Member {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

/// A lab that is kept up between runs still has the last one's releases.
fn remove_earlier_run(cluster: &Cluster) {
    cluster.kubectl(&format!("delete namespace --selector {} --wait=false", tenant::LABEL)).succeeds();
    for (namespace, release) in [("comal-system", "comal-spoke"), (hub::NAMESPACE, hub::RELEASE)] {
        cluster.command("helm").args(["uninstall", release, "--namespace", namespace, "--ignore-not-found"]).succeeds();
    }
    cluster.kubectl(&format!("delete namespace comal-system {} --ignore-not-found", hub::NAMESPACE)).succeeds();
}
