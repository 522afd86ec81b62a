//! Runs the `git` program.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::remote::Remote;

const TIMEOUT: Duration = Duration::from_mins(10);
/// Reads the credentials from the environment, so that they are in no argument, URL or file.
const CREDENTIAL_HELPER: &str = r#"!f() { test "$1" = get && printf 'username=%s\npassword=%s\n' "$COMAL_GIT_USERNAME" "$COMAL_GIT_PASSWORD"; }; f"#;

/// What git said, on one line and without the password.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct GitError(pub String);

pub struct Git {
    command: Command,
    password: Option<String>,
}

impl Git {
    pub fn at(git_dir: &Path) -> Self {
        let mut command = Command::new("git");
        command.arg("--git-dir").arg(git_dir).kill_on_drop(true);
        command.envs([("LC_ALL", "C"), ("GIT_TERMINAL_PROMPT", "0"), ("GIT_ALLOW_PROTOCOL", "http:https:file")]);
        command.env_remove("GIT_ASKPASS").env_remove("SSH_ASKPASS");
        for setting in [
            "core.hooksPath=/dev/null",
            // A detached child would outlive its lock, and stay a zombie under process 1.
            "gc.autoDetach=false",
            "maintenance.autoDetach=false",
            "http.lowSpeedLimit=1",
            "http.lowSpeedTime=60",
        ] {
            command.args(["-c", setting]);
        }
        Self { command, password: None }
    }

    /// Offers the credentials to the remote's own host only, so that a redirect does not get them.
    pub fn signed_in(mut self, remote: &Remote) -> Self {
        if let Some(credentials) = remote.credentials.as_ref().filter(|_| remote.url.has_host()) {
            let helper = format!("credential.{}.helper={CREDENTIAL_HELPER}", remote.url.origin().ascii_serialization());
            self.command.args(["-c", "credential.helper=", "-c", &helper]);
            self.command
                .env("COMAL_GIT_USERNAME", &credentials.username)
                .env("COMAL_GIT_PASSWORD", &credentials.password);
            self.password = Some(credentials.password.clone());
        }
        self
    }

    pub async fn run(self, args: &[&str]) -> Result<Vec<u8>, GitError> {
        self.pipe(args, "").await
    }

    pub async fn pipe(mut self, args: &[&str], input: &str) -> Result<Vec<u8>, GitError> {
        let run = async {
            let mut child = self.spawn(args)?;
            let stdin = child.stdin.take();
            // If git leaves early, its exit code says why.
            let write = async move { stdin?.write_all(input.as_bytes()).await.ok() };
            tokio::join!(write, child.wait_with_output()).1
        };
        let output = match tokio::time::timeout(TIMEOUT, run).await {
            Ok(output) => output.map_err(|error| GitError(format!("cannot run git: {error}")))?,
            Err(_) => return Err(GitError(format!("git did not finish in {} minutes", TIMEOUT.as_secs() / 60))),
        };
        if output.status.success() {
            return Ok(output.stdout);
        }
        let mut said = String::from_utf8_lossy(&output.stderr).into_owned();
        if let Some(password) = &self.password {
            said = said.replace(password, "***");
        }
        let lines: Vec<&str> = said.lines().map(|line| line.trim_start_matches("fatal: ").trim()).collect();
        Err(GitError(lines.into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("; ")))
    }

    pub fn spawn(&mut self, args: &[&str]) -> std::io::Result<tokio::process::Child> {
        self.command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
    }
}
