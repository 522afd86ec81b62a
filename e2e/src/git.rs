//! A git repository, and a clone to push from.

use std::path::PathBuf;
use std::process::Command;

use crate::process::{Run, command};
use crate::scratch;

pub struct Repository {
    /// With no credentials in it.
    pub url: String,
    /// The user name and the password.
    pub credentials: Option<(String, String)>,
    clone: PathBuf,
}

impl Repository {
    /// A `file://` repository.
    pub fn local() -> Self {
        let origin = scratch::folder(&scratch::unique("origin"));
        command("git").args(["init", "--bare", "--initial-branch", "main"]).arg(&origin).succeeds();
        Self::at(format!("file://{}", origin.display()), None)
    }

    /// The remote must be empty.
    pub fn at(url: String, credentials: Option<(String, String)>) -> Self {
        let repository = Self { url, credentials, clone: scratch::folder(&scratch::unique("clone")) };
        repository.git().args(["init", "--initial-branch", "main"]).succeeds();
        repository
    }

    /// Writes the files, pushes them to `main`, and gives the commit.
    pub fn push(&self, files: &[(impl AsRef<str>, impl AsRef<str>)]) -> String {
        for (path, content) in files {
            scratch::write(&self.clone.join(path.as_ref()), content.as_ref());
        }
        let url = match &self.credentials {
            Some((user, password)) => self.url.replacen("://", &format!("://{user}:{password}@"), 1),
            None => self.url.clone(),
        };
        for step in [&["add", "--all"][..], &["commit", "--message", "Change the code"], &["push", &url, "main"]] {
            self.git().args(step).succeeds();
        }
        self.git().args(["rev-parse", "HEAD"]).succeeds().trim().to_owned()
    }

    fn git(&self) -> Command {
        let mut git = command("git");
        git.current_dir(&self.clone).args(["-c", "user.name=e2e", "-c", "user.email=e2e@comal.test"]);
        git
    }
}
