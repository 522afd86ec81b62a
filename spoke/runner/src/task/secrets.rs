//! Teaches the masker each secret before anything can print it.

use std::fs;

use walkdir::WalkDir;

use super::{Site, Task};
use crate::engine::{Arguments, Engine, Step};
use crate::failure::Result;
use crate::module::Module;
use crate::spoke::https;
use crate::state::State;

/// The most that a Secret holds.
const MAX_SECRET_BYTES: u64 = 1024 * 1024;
const MAX_SECRET_FILES: usize = 1000;

impl Task {
    pub(super) fn learn_own_secrets(&mut self) {
        let in_environment = self.assignment.secret_env.iter().filter_map(std::env::var_os);
        let token = fs::read_to_string(&self.settings.token_file).unwrap_or_default();
        let own = [self.spoke.session().to_owned(), token];
        let mut mounted = Vec::new();
        for folder in &self.assignment.secret_folders {
            let (texts, warning) = mounted_texts(folder);
            mounted.extend(texts);
            warning.iter().for_each(|warning| self.log.write(warning));
        }
        for secret in in_environment.map(|value| value.to_string_lossy().into_owned()).chain(own).chain(mounted) {
            self.log.masker.learn_text(&secret);
        }
        let variables: serde_json::Value = serde_json::from_str(&self.assignment.variables_json).unwrap_or_default();
        self.assignment.secret_variables.iter().for_each(|name| self.log.masker.learn_value(&variables[name]));
    }

    /// Learns the values that a command with `arguments` would give to sensitive variables.
    pub(super) fn learn_variables(&mut self, site: &Site, arguments: &Arguments) {
        let Engine { module, kind, variables, environment, .. } = &site.engine;
        let inherited = Arguments::in_environment(Step::Plan, environment).unwrap_or_default();
        let arguments = inherited.and(arguments).and(variables);
        for value in Module::read(module, *kind).sensitive_values(&arguments, |name| environment.get(name)) {
            self.log.masker.learn_value(&value);
        }
        for (name, value) in arguments.values("backend-config").filter_map(|setting| setting.split_once('=')) {
            self.log.masker.learn_if_credential(name, value);
        }
    }

    /// Terragrunt adds them to the engine's environment for `iam_role`, `env_vars` and `auth-provider-cmd`.
    pub(super) fn learn_added_credentials(&mut self, site: &Site) {
        let environment = &site.engine.environment;
        let names = environment.names("").map(|name| name.to_string_lossy());
        for name in names.filter(|name| !name.starts_with("TF_VAR_")) {
            if let Some(value) =
                environment.get(&name).filter(|value| site.environment.get(&name).as_ref() != Some(value))
            {
                self.log.masker.learn_if_credential(&name, &value);
            }
        }
    }

    pub(super) async fn read_state(&mut self, engine: &Engine) -> Result<State> {
        let (url, mut json) = (&self.assignment.state_url, None);
        if engine.environment.keeps_state_at(url) {
            let fetch = async { anyhow::Ok(https::plain_state(&self.settings, url, self.spoke.session()).await) };
            json = engine.stop.guard(fetch).await?;
        }
        let is_pulled = json.is_none();
        let json = match json {
            Some(json) => json,
            None => engine.pull_state().await?,
        };
        self.log.masker.learn_stored_state(&serde_json::from_str(&json).unwrap_or_default());
        let mut state = State::parse(&json)?;
        // `state pull` puts its own version there.
        if is_pulled {
            state.terraform_version.clone_from(&self.assignment.applied_with);
        }
        Ok(state)
    }
}

/// Kubernetes keeps a second copy of a Secret's files, in folders that start with `..`.
fn mounted_texts(folder: &str) -> (Vec<String>, Option<String>) {
    let entries = WalkDir::new(folder).follow_links(true).into_iter();
    let mut entries = entries.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".."));
    // The first is the folder itself.
    let files = entries.by_ref().take(1 + MAX_SECRET_FILES).flatten();
    let (small, large): (Vec<_>, Vec<_>) = (files.filter(|entry| entry.file_type().is_file()))
        .partition(|entry| entry.metadata().is_ok_and(|file| file.len() <= MAX_SECRET_BYTES));
    let warning = (!large.is_empty() || entries.next().is_some()).then(|| {
        format!("Warning: only {MAX_SECRET_FILES} files of {folder} are masked, and none of more than 1 MiB.")
    });
    (small.iter().filter_map(|entry| fs::read_to_string(entry.path()).ok()).collect(), warning)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mounted_secrets_past_the_limits_get_a_warning() {
        let folder = tempfile::tempdir().unwrap();
        let read = |name: &str| {
            let (texts, warning) = mounted_texts(folder.path().join(name).to_str().unwrap());
            (texts.len(), warning.is_some())
        };
        (0..MAX_SECRET_FILES).for_each(|name| fs::write(folder.path().join(name.to_string()), "a").unwrap());
        assert_eq!([read(""), read("0")], [(MAX_SECRET_FILES, false), (1, false)]);
        fs::write(folder.path().join("more"), "a").unwrap();
        assert_eq!(read(""), (MAX_SECRET_FILES, true));
        fs::write(folder.path().join("more"), vec![b'a'; MAX_SECRET_BYTES as usize + 1]).unwrap();
        assert_eq!(read("more"), (0, true));
    }
}
