//! What a runner is told to do.

use std::collections::BTreeMap;

use comal_crds::{Hooks, IgnoreRule, RunInputs, TerraformRun, Variables};
use comal_model::{Purpose, RunPhase};
use comal_wire::runner::{self as wire, Assignment, Task, Terragrunt};
use serde_json::Value;
use serde_json::value::to_raw_value;

use super::{backend, source, supply};
use crate::cluster::Object;
use crate::dependency::shared::{self, Output};
use crate::error::Result;
use crate::executor::environment;
use crate::layer::{self, History};
use crate::policy;
use crate::run::RunExt;
use crate::spoke::Spoke;

/// `origin` is the gateway's own URL, with no path.
pub async fn assign(spoke: &Spoke, run: &TerraformRun, origin: &str) -> Result<Assignment> {
    let (provider_mirror_url, mirrored_registries) = supply::provider_mirror(spoke, origin);
    let (trusted_certificates, known_hosts) = source::trust(spoke, run).await?;
    let taken = shared::taken(spoke, run).await?;
    let (checks_lock, applied_with) = from_history(spoke, run).await?.unwrap_or_default();
    Ok(Assignment {
        variables_json: variables_json(&run.spec.inputs.variables, &taken).map_err(anyhow::Error::from)?,
        secret_variables: taken.into_iter().filter(|(_, output)| output.secret).map(|(name, _)| name).collect(),
        secret_env: environment::secret_names(&spoke.client, run).await?,
        secret_folders: spoke.executor.secret_folders(run),
        lasting_folders: spoke.executor.lasting_folders(run),
        state_url: format!("{origin}{}", backend::PATH),
        log_offset: spoke.store.log_length(run.uid_str()).await?,
        checks_lock,
        applied_with,
        policies: policy::assign(spoke, run).await?,
        provider_mirror_url,
        mirrored_registries,
        trusted_certificates,
        known_hosts,
        ..from_spec(run)
    })
}

/// An output wins over a variable of the same name.
fn variables_json(own: &Variables, taken: &BTreeMap<String, Output>) -> serde_json::Result<String> {
    let own = own.iter().map(|(name, value)| Ok((name, to_raw_value(value)?)));
    let taken = taken.iter().map(|(name, output)| Ok((name, output.value.clone())));
    serde_json::to_string(&own.chain(taken).collect::<serde_json::Result<BTreeMap<_, _>>>()?)
}

/// For a plan of the layer's own: whether its state may be locked, and the engine's version at its last apply.
async fn from_history(spoke: &Spoke, run: &TerraformRun) -> Result<Option<(bool, String)>> {
    if run.phase() != RunPhase::Planning || run.is_speculative() {
        return Ok(None);
    }
    let Some(layer) = layer::read_owner(&spoke.client, run).await? else { return Ok(None) };
    let history = History::read(spoke, &layer).await?;
    let version = history.last_applied().and_then(|applied| applied.status.as_ref()?.engine_version.clone());
    Ok(Some((history.may_be_locked(&layer), version.unwrap_or_default())))
}

fn from_spec(run: &TerraformRun) -> Assignment {
    // No `..`: a new input must fail the build until it is passed on.
    let RunInputs {
        path,
        engine,
        engine_version,
        terragrunt,
        terragrunt_version,
        inline,
        workspace,
        variables: _,
        taken_outputs: _,
        upstream_outputs: _,
        var_files,
        backend_config,
        hooks,
        outputs: _,
        apply_without_plan_artifact,
        ignore,
        runner,
    } = RunInputs::clone(&run.spec.inputs);
    // An apply uses the versions that made its plan, whatever has been released since.
    let planned = run.status.clone().unwrap_or_default();
    let task = match (run.spec.purpose, run.phase()) {
        (Purpose::Unlock, _) => Task::Unlock,
        (_, RunPhase::Planning) => Task::Plan,
        _ => Task::Apply,
    };
    let text = |value| match value {
        Value::String(text) => text,
        other => other.to_string(),
    };
    let Hooks { before_init, after_init, before_plan, after_plan, before_apply, after_apply } =
        hooks.unwrap_or_default();
    Assignment {
        task: task.into(),
        commit: run.spec.commit.clone(),
        path,
        engine: engine.to_string(),
        engine_version: planned.engine_version.or(engine_version).unwrap_or_default(),
        terragrunt: terragrunt
            .then(|| Terragrunt { version: planned.terragrunt_version.or(terragrunt_version).unwrap_or_default() }),
        inline_files: inline.into_iter().collect(),
        workspace,
        var_files,
        backend_config: backend_config.into_iter().map(|(key, value)| (key, text(value))).collect(),
        extra_init_args: runner.extra_init_args,
        extra_plan_args: runner.extra_plan_args,
        extra_apply_args: runner.extra_apply_args,
        hooks: Some(wire::Hooks { before_init, after_init, before_plan, after_plan, before_apply, after_apply }),
        plan_flags: run.spec.options.flags(),
        discards_plan: apply_without_plan_artifact || run.is_speculative(),
        is_speculative: run.is_speculative(),
        ignore_rules: ignore
            .into_iter()
            .map(|IgnoreRule { resource, attributes, manager }| wire::IgnoreRule { resource, attributes, manager })
            .collect(),
        lock_id: run.spec.lock_id.clone().unwrap_or_default(),
        timeout_seconds: run.spec.timeout_seconds.into(),
        ..Default::default()
    }
}
