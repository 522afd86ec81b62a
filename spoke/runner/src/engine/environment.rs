//! The environment that an engine sees.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use serde_json::Value;
use tokio::process::Command;

/// The spoke reads only the password.
pub const STATE_USER: &str = "runner";

#[derive(Clone)]
pub struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    pub fn new(inherited: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let mut environment = Self(inherited.into_iter().collect());
        environment.remove_all("COMAL_RUNNER_");
        // The runner must know where the engine keeps its modules and its backend's record.
        environment.remove("TF_DATA_DIR");
        environment.set([("TF_IN_AUTOMATION", "1"), ("TF_INPUT", "0"), ("CHECKPOINT_DISABLE", "1")]);
        environment
    }

    /// Points an `http` backend at the spoke.
    pub fn keep_state_at(&mut self, url: &str, session: &str, authority_pem: &str) {
        self.remove_all("TF_HTTP_");
        // That backend has no workspaces. The spoke knows the layer's.
        self.remove("TF_WORKSPACE");
        self.set([
            ("TF_HTTP_ADDRESS", url),
            ("TF_HTTP_USERNAME", STATE_USER),
            ("TF_HTTP_PASSWORD", session),
            ("TF_HTTP_CLIENT_CA_CERTIFICATE_PEM", authority_pem),
            // Enough to ride out a restart of the spoke.
            ("TF_HTTP_RETRY_MAX", "30"),
            ("TF_HTTP_RETRY_WAIT_MAX", "5"),
        ]);
    }

    pub fn keeps_state_at(&self, url: &str) -> bool {
        self.get("TF_HTTP_ADDRESS").is_some_and(|address| address == url)
    }

    /// An empty variable counts as unset.
    pub fn get(&self, name: &str) -> Option<String> {
        self.0.get(OsStr::new(name)).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into_owned())
    }

    pub fn names(&self, prefix: &str) -> impl Iterator<Item = &OsString> {
        self.0.keys().filter(|name| name.as_encoded_bytes().starts_with(prefix.as_bytes()))
    }

    pub fn set(&mut self, variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) {
        self.0.extend(variables.into_iter().map(|(name, value)| (name.as_ref().into(), value.as_ref().into())));
    }

    pub fn remove(&mut self, name: &str) {
        self.0.remove(OsStr::new(name));
    }

    /// OpenTofu refuses to apply a plan if the environment gives a variable another value than the `planned`.
    /// One that agrees stays, since the state's encryption may need it to open the plan.
    pub fn drop_variable_unless(&mut self, variable: &str, planned: &Value) {
        let name = format!("TF_VAR_{variable}");
        let given = self.get(&name).unwrap_or_default();
        if *planned != *given && serde_json::from_str::<Value>(&given).ok().as_ref() != Some(planned) {
            self.remove(&name);
        }
    }

    fn remove_all(&mut self, prefix: &str) {
        self.0.retain(|name, _| !name.as_encoded_bytes().starts_with(prefix.as_bytes()));
    }

    /// Lets scripts call `executable` by its name.
    pub fn put_on_path(&mut self, executable: &Path) {
        let mut folders: Vec<_> = self.0.get(OsStr::new("PATH")).into_iter().flat_map(std::env::split_paths).collect();
        if let Some(folder) = executable.parent().filter(|folder| !folders.iter().any(|known| known == folder)) {
            folders.insert(0, folder.into());
            self.set(std::env::join_paths(folders).map(|path| ("PATH", path)));
        }
    }

    pub fn command(&self, program: impl AsRef<OsStr>, folder: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(folder).env_clear().envs(&self.0);
        command
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn state_goes_straight_to_the_spoke_whatever_was_inherited() {
        let inherited = [("TF_HTTP_LOCK_ADDRESS", "elsewhere"), ("TF_WORKSPACE", "staging")];
        let mut environment = Environment::new(inherited.map(|(name, value)| (name.into(), value.into())));
        environment.keep_state_at("https://spoke.svc:9443/state", "session", "pem");
        assert_eq!(environment.get("TF_HTTP_LOCK_ADDRESS"), None);
        assert_eq!(environment.get("TF_WORKSPACE"), None);
    }
}
