//! A real Gitea on the lab's host.

use std::os::unix::process::CommandExt;

use comal_e2e::git::Repository;
use comal_e2e::hub::{fetch, http_client};
use comal_e2e::process::{Daemon, Run, command_at, free_port, locate};
use comal_e2e::scratch;
use serde_json::json;

use super::HOST;

const USER: &str = "platform";
/// Gitea refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Gitea {
    url: String,
    pub password: String,
    _server: Daemon,
}

impl Gitea {
    pub fn start() -> Self {
        let (home, port, password) = (scratch::folder("gitea"), free_port(), scratch::random());
        let url = format!("http://{HOST}:{port}");
        // The checkout, and the tools in it, may be in a folder that only root can enter.
        let program = home.join("gitea");
        comal_e2e::process::command("cp").arg(locate("gitea")).arg(&program).succeeds();
        let settings = home.join("app.ini");
        scratch::write(
            &settings,
            include_str!("gitea.ini").replace("{host}", HOST).replace("{port}", &port.to_string()),
        );
        for path in [&home, &settings] {
            std::os::unix::fs::chown(path, Some(NOBODY), Some(NOBODY)).expect("cannot give Gitea its folder");
        }
        let gitea = |arguments: &str| {
            let mut gitea = command_at(program.clone());
            gitea.uid(NOBODY).gid(NOBODY).current_dir(&home).env("USER", "nobody").env("HOME", &home);
            gitea.arg("--work-path").arg(&home).arg("--config").arg(&settings).args(arguments.split_whitespace());
            gitea
        };
        let mut server = Daemon::start("gitea", &mut gitea("web"));
        let http = http_client();
        server.until("Gitea", |_| fetch(http.get(format!("{url}/api/healthz"))));
        let account = format!("--username {USER} --password {password} --email {USER}@comal.test");
        gitea(&format!("admin user create {account} --must-change-password=false")).succeeds();
        Self { url, password, _server: server }
    }

    /// A new one, which is private and empty.
    pub fn repository(&self, name: &str) -> Repository {
        let name = scratch::unique(name);
        let create =
            http_client().post(format!("{}/api/v1/user/repos", self.url)).basic_auth(USER, Some(&self.password));
        fetch(create.json(&json!({"name": name, "private": true, "default_branch": "main"}))).expect("Gitea refused");
        Repository::at(format!("{}/{USER}/{name}.git", self.url), Some((USER.into(), self.password.clone())))
    }
}
