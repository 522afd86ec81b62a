//! `comal-spoke` with the process executor.

use std::path::PathBuf;
use std::sync::LazyLock;

use crate::process::{Daemon, locate};
use crate::tenant::Tenant;
use crate::{scratch, serve};

/// Their defaults are public sites. A flag overrides each.
const UPSTREAMS: [&str; 4] =
    ["COMAL_TERRAFORM_RELEASES", "COMAL_OPENTOFU_RELEASES", "COMAL_TERRAGRUNT_RELEASES", "COMAL_PROVIDER_MIRROR"];

static EMPTY_SITE: LazyLock<String> = LazyLock::new(|| format!("http://{}/", serve("127.0.0.1", axum::Router::new())));

/// It serves the tenant's whole cluster, so that must have no other spoke.
pub struct Spoke<'a> {
    home: &'a Tenant,
    flags: String,
    daemon: Option<Daemon>,
}

impl<'a> Spoke<'a> {
    /// It keeps its own Secrets in `home`. `flags` are split at spaces.
    pub fn start(home: &'a Tenant, flags: &str) -> Self {
        let mut spoke = Self { home, flags: flags.to_owned(), daemon: None };
        spoke.restart();
        spoke
    }

    pub fn data_dir(&self) -> PathBuf {
        self.folder().join("data")
    }

    pub fn process_id(&self) -> u32 {
        self.daemon.as_ref().expect("the spoke is not running").id()
    }

    /// With SIGKILL.
    pub fn kill(&mut self) {
        self.daemon = None;
    }

    /// With these in place of its flags.
    pub fn restart_with(&mut self, flags: &str) {
        flags.clone_into(&mut self.flags);
        self.restart();
    }

    pub fn restart(&mut self) {
        self.kill();
        // The spoke would say so only in the status of each run.
        locate("comal-runner");
        let mut command = self.home.cluster.command("comal-spoke");
        command.args(["run", "--executor", "process", "--retry-delay", "1s", "--namespace", &self.home.namespace]);
        command.arg("--data-dir").arg(self.data_dir()).args(self.flags.split_whitespace());
        command.envs(UPSTREAMS.map(|name| (name, &*EMPTY_SITE)));
        // As the chart sets it.
        command.env("GLIBC_TUNABLES", "glibc.malloc.arena_max=1:glibc.malloc.mmap_threshold=131072");
        command.env("GIT_TRACE", self.folder().join("git-trace"));
        self.daemon = Some(Daemon::start(&format!("{}-spoke", self.home.namespace), &mut command));
        self.until_it_logs("the spoke is ready");
    }

    #[track_caller]
    pub fn until_it_logs(&mut self, text: &str) {
        self.daemon.as_mut().expect("the spoke is not running").until_it_logs(text);
    }

    /// How often it has asked a `file://` repository for news.
    pub fn polls(&self) -> usize {
        scratch::read(&self.folder().join("git-trace")).matches("built-in: git upload-pack").count()
    }

    fn folder(&self) -> PathBuf {
        scratch::folder(&format!("{}-spoke", self.home.namespace))
    }
}
