//! The folder in which one layer's runner processes take turns.
//!
//! A runner's standard input is the slot's lock file, locked, and its engine inherits it. The lock
//! is free only when they have all ended, which any later spoke can see without being their parent.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Slot(pub PathBuf);

/// The runner that was last started in a slot.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Occupant {
    pub run_uid: String,
    pub runner: String,
    pub pid: Option<u32>,
    pub stopping: bool,
}

impl Slot {
    pub fn workspace(&self) -> PathBuf {
        self.0.join("workspace")
    }

    pub fn token_file(&self) -> PathBuf {
        self.0.join("token")
    }

    pub fn error_file(&self) -> PathBuf {
        self.0.join("stderr")
    }

    fn lock_file(&self) -> io::Result<File> {
        fs::create_dir_all(&self.0)?;
        File::options().read(true).append(true).create(true).open(self.0.join("lock"))
    }

    /// The locked file, unless the slot is in use.
    pub fn take(&self) -> io::Result<Option<File>> {
        let file = self.lock_file()?;
        Ok(acquired(file.try_lock())?.then_some(file))
    }

    pub fn is_busy(&self) -> io::Result<bool> {
        Ok(!acquired(self.lock_file()?.try_lock_shared())?)
    }

    /// Blocks the thread.
    pub fn wait_until_free(&self) -> io::Result<()> {
        self.lock_file()?.lock_shared()
    }

    pub fn occupant(&self) -> Option<Occupant> {
        serde_json::from_slice(&fs::read(self.0.join("occupant.json")).ok()?).ok()
    }

    pub fn record(&self, occupant: &Occupant) -> io::Result<()> {
        let draft = self.0.join("occupant.new");
        fs::write(&draft, serde_json::to_vec(occupant)?)?;
        fs::rename(draft, self.0.join("occupant.json"))
    }

    pub async fn clear_workspace(&self) -> io::Result<()> {
        match tokio::fs::remove_dir_all(self.workspace()).await {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }

    pub fn last_words(&self) -> String {
        let said = fs::read(self.error_file()).unwrap_or_default();
        let said = String::from_utf8_lossy(&said);
        said.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("its process was killed").to_owned()
    }
}

fn acquired(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}
