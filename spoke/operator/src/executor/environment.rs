//! A runner's `env` and `envFrom`, read as the kubelet would.

use std::collections::BTreeMap;

use comal_crds::{RunnerSpec, TerraformRun};
use k8s_openapi::api::core::v1::{ConfigMap, EnvVarSource};
use kube::Client;

use crate::cluster::{Object, names, secrets};
use crate::error::{Error, Result};

type Values = BTreeMap<String, String>;

/// The names of the variables whose values come from a Secret.
pub async fn secret_names(client: &Client, run: &TerraformRun) -> Result<Vec<String>> {
    let RunnerSpec { env, env_from, .. } = &run.spec.inputs.runner;
    let from_secret =
        env.iter().filter(|variable| variable.value_from.as_ref().is_some_and(|from| from.secret_key_ref.is_some()));
    let mut names: Vec<String> = from_secret.map(|variable| variable.name.clone()).collect();
    for (source, secret) in env_from.iter().filter_map(|source| Some((source, source.secret_ref.as_ref()?))) {
        let keys = secret_values(client, run, &secret.name, secret.optional).await?.into_keys();
        names.extend(keys.map(|key| format!("{}{key}", source.prefix.as_deref().unwrap_or_default())));
    }
    Ok(names)
}

/// For the process executor, which has no kubelet.
pub async fn resolve(client: &Client, run: &TerraformRun) -> Result<Values> {
    let RunnerSpec { env, env_from, .. } = &run.spec.inputs.runner;
    let mut resolved = Values::new();
    for source in env_from {
        let values = match (&source.secret_ref, &source.config_map_ref) {
            (Some(secret), _) => secret_values(client, run, &secret.name, secret.optional).await?,
            (None, Some(map)) => map_values(client, run, &map.name, map.optional).await?,
            (None, None) => Values::new(),
        };
        let prefix = source.prefix.as_deref().unwrap_or_default();
        resolved.extend(values.into_iter().map(|(key, value)| (format!("{prefix}{key}"), value)));
    }
    for variable in env {
        let value = match &variable.value_from {
            None => Some(variable.value.clone().unwrap_or_default()),
            Some(source) => value_from(client, run, &variable.name, source).await?,
        };
        resolved.extend(value.map(|value| (variable.name.clone(), value)));
    }
    Ok(resolved)
}

async fn value_from(
    client: &Client,
    run: &TerraformRun,
    variable: &str,
    source: &EnvVarSource,
) -> Result<Option<String>> {
    let (mut values, name, key, optional) = match (&source.secret_key_ref, &source.config_map_key_ref) {
        (Some(at), _) => (secret_values(client, run, &at.name, at.optional).await?, &at.name, &at.key, at.optional),
        (None, Some(at)) => (map_values(client, run, &at.name, at.optional).await?, &at.name, &at.key, at.optional),
        (None, None) => {
            return Err(Error::refused(format!(
                "env {variable}: the process executor reads only Secrets and ConfigMaps"
            )));
        }
    };
    match values.remove(key) {
        None if optional != Some(true) => Err(Error::refused(format!("env {variable}: {name} has no key `{key}`"))),
        value => Ok(value),
    }
}

async fn secret_values(client: &Client, run: &TerraformRun, name: &str, optional: Option<bool>) -> Result<Values> {
    let secret = secrets::read(client, run.namespace_str(), name).await?;
    let values = secret.map(|secret| secret.data.unwrap_or_default().into_iter());
    let values =
        values.map(|data| data.map(|(key, value)| (key, String::from_utf8_lossy(&value.0).into_owned())).collect());
    required(values, "Secret", run, name, optional)
}

async fn map_values(client: &Client, run: &TerraformRun, name: &str, optional: Option<bool>) -> Result<Values> {
    let map = if names::is_valid(name) { run.api::<ConfigMap>(client).get_opt(name).await? } else { None };
    required(map.map(|map| map.data.unwrap_or_default()), "ConfigMap", run, name, optional)
}

fn required(
    values: Option<Values>,
    kind: &str,
    run: &TerraformRun,
    name: &str,
    optional: Option<bool>,
) -> Result<Values> {
    let missing = || Error::refused(format!("the {kind} {}/{name} does not exist", run.namespace_str()));
    values.or_else(|| (optional == Some(true)).then(Values::new)).ok_or_else(missing)
}
