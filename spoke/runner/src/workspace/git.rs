//! The checkout, made from a pack with one commit in it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};
use tokio::process::Command;

use super::{Workspace, remove};

impl Workspace {
    /// Replaces any earlier checkout.
    pub async fn check_out(&self, commit: &str) -> Result<()> {
        let is_hash = commit.bytes().all(|byte| byte.is_ascii_hexdigit());
        let format = match commit.len() {
            40 if is_hash => "--object-format=sha1",
            64 if is_hash => "--object-format=sha256",
            _ => bail!("`{commit}` is not a full commit hash"),
        };
        let checkout = self.checkout();
        remove(&checkout)?;
        fs::create_dir(&checkout).context("cannot make the checkout's folder")?;
        self.git(&["init", "--quiet", "--template=", format], Stdio::null()).await?;
        let pack = File::open(self.source_pack()).context("cannot read the source")?;
        self.git(&["index-pack", "--stdin"], pack.into()).await?;
        // The commit's parents are not in the pack.
        fs::write(checkout.join(".git/shallow"), format!("{commit}\n")).context("cannot write to the checkout")?;
        self.git(&["checkout", "--quiet", "--detach", commit], Stdio::null()).await.map(drop)
    }

    /// The files and folders that are new or changed since the checkout, ignored ones included.
    pub(super) async fn changed_paths(&self) -> Result<Vec<PathBuf>> {
        let list = self.git(&["ls-files", "-z", "--others", "--directory", "--modified"], Stdio::null()).await?;
        let names = list.split(|byte| *byte == 0).filter(|name| !name.is_empty());
        Ok(names.map(|name| self.checkout().join(OsStr::from_bytes(name))).collect())
    }

    /// Git sees none of the user's settings, so a commit gives the same files everywhere.
    async fn git(&self, arguments: &[&str], input: Stdio) -> Result<Vec<u8>> {
        let output = Command::new("git")
            .args(arguments)
            .current_dir(self.checkout())
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_ATTR_NOSYSTEM", "1"), ("GIT_CONFIG_GLOBAL", "/dev/null")])
            .stdin(input)
            .kill_on_drop(true)
            .output()
            .await
            .context("cannot run git, which a runner needs on its PATH")?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "`git {}` failed: {}", arguments.join(" "), complaint.trim());
        Ok(output.stdout)
    }
}
