//! A layer's spec merged over its repository's, checked, with defaults filled in.

use std::time::Duration;

use comal_crds::{Period, RunInputs, RunnerSpec, Settings, TerraformLayer, TerraformRepository, Tool};
use comal_model::{Engine, PlanOutline};
use k8s_openapi::api::core::v1::EnvFromSource;
use kube::runtime::reflector::ObjectRef;

use crate::cluster::Object;
use crate::engine::is_exact_version;
use crate::source::{Problem, Reader, normalize};

const HOUR: Duration = Duration::from_hours(1);
/// Each run holds a copy of the inputs, and must fit in etcd with room to spare.
const MAX_INPUT_BYTES: usize = 256 * 1024;

#[derive(Clone, Debug)]
pub struct Effective {
    pub branch: String,
    pub reader: Reader,
    pub inputs: RunInputs,
    pub timeout: Duration,
    pub period: Duration,
    pub auto_apply: bool,
    pub allow_destroy: bool,
    pub max_retries: u32,
    pub kept_runs: usize,
    pub suspended: bool,
}

pub fn repository_ref(layer: &TerraformLayer) -> ObjectRef<TerraformRepository> {
    let repository = &layer.spec.repository;
    let namespace = repository.namespace.as_deref().filter(|namespace| !namespace.is_empty());
    ObjectRef::new(&repository.name).within(namespace.unwrap_or(layer.namespace_str()))
}

pub fn allows_namespace(repository: &TerraformRepository, namespace: &str) -> bool {
    repository.namespace_str() == namespace
        || repository.spec.allowed_namespaces.iter().any(|allowed| allowed == namespace || allowed == "*")
}

/// The layer's settings, then the repository's.
struct Levels<'a>([&'a Settings; 2]);

impl<'a> Levels<'a> {
    fn first<T>(&self, field: impl Fn(&'a Settings) -> Option<T>) -> Option<T> {
        self.0.into_iter().find_map(field)
    }

    fn period(&self, name: &str, field: impl Fn(&'a Settings) -> Option<&'a Period>) -> Result<Duration, String> {
        self.first(field).map_or(Ok(HOUR), Period::duration).map_err(|error| format!("{name}: {error}"))
    }
}

impl Effective {
    pub fn merge(layer: &TerraformLayer, repository: &TerraformRepository) -> Result<Self, Problem> {
        Self::try_merge(layer, repository).map_err(|fault| Problem::new("InvalidSpec", fault))
    }

    fn try_merge(layer: &TerraformLayer, repository: &TerraformRepository) -> Result<Self, String> {
        let spec = &layer.spec;
        let levels = Levels([&spec.settings, &repository.spec.defaults]);
        let path =
            normalize(spec.path.trim()).ok_or_else(|| format!("spec.path `{}` leaves the repository", spec.path))?;
        let engine = engine(&levels)?;
        let inputs = RunInputs {
            path: path.clone(),
            engine,
            engine_version: version(&levels, engine)?,
            variables: levels.0.into_iter().rev().flat_map(|settings| settings.variables.clone()).collect(),
            runner: runner(&levels),
        };
        if serde_json::to_vec(&inputs).is_ok_and(|json| json.len() > MAX_INPUT_BYTES) {
            return Err("variables and env take more than 256 KiB; move large values into a .auto.tfvars file".into());
        }
        Ok(Self {
            branch: spec.branch.trim().to_owned(),
            reader: Reader::new(&path, &spec.trigger_paths).map_err(|fault| format!("spec.triggerPaths: {fault}"))?,
            inputs,
            timeout: levels.period("timeout", |s| s.timeout.as_ref())?,
            period: levels.period("driftDetection.period", |s| s.drift_detection.as_ref()?.period.as_ref())?,
            auto_apply: levels.first(|s| s.remediation_strategy.as_ref()?.auto_apply).unwrap_or(false),
            allow_destroy: levels.first(|s| s.remediation_strategy.as_ref()?.allow_destroy).unwrap_or(false),
            max_retries: levels.first(|s| s.remediation_strategy.as_ref()?.on_error.as_ref()?.max_retries).unwrap_or(5),
            kept_runs: levels.first(|s| s.run_history_policy.as_ref()?.runs).unwrap_or(5) as usize,
            suspended: spec.suspend.unwrap_or(false),
        })
    }

    pub fn applies_by_itself(&self, plan: &PlanOutline) -> bool {
        self.auto_apply && !self.suspended && (plan.destroy == 0 || self.allow_destroy)
    }
}

fn tool(settings: &Settings, engine: Engine) -> Option<&Tool> {
    match engine {
        Engine::Terraform => settings.terraform.as_ref(),
        Engine::OpenTofu => settings.opentofu.as_ref(),
    }
}

fn engine(levels: &Levels<'_>) -> Result<Engine, String> {
    let enabled = |settings, engine| tool(settings, engine)?.enabled;
    for settings in levels.0 {
        match (enabled(settings, Engine::Terraform), enabled(settings, Engine::OpenTofu)) {
            (None, None) => {}
            (Some(terraform), Some(opentofu)) if terraform == opentofu => {
                return Err(format!("terraform.enabled and opentofu.enabled are both {terraform}; enable one of them"));
            }
            (Some(true), _) | (_, Some(false)) => return Ok(Engine::Terraform),
            (Some(false), _) | (_, Some(true)) => return Ok(Engine::OpenTofu),
        }
    }
    // Otherwise a layer that names only a Terraform version would silently get OpenTofu.
    let has_version = |engine| levels.first(|settings| written_version(settings, engine)).is_some();
    if has_version(Engine::Terraform) && !has_version(Engine::OpenTofu) {
        return Err(
            "terraform.version is set but no engine is enabled; set terraform.enabled or opentofu.enabled".into()
        );
    }
    Ok(Engine::default())
}

fn written_version(settings: &Settings, engine: Engine) -> Option<&str> {
    tool(settings, engine)?.version.as_deref().map(str::trim).filter(|version| !version.is_empty())
}

fn version(levels: &Levels<'_>, engine: Engine) -> Result<Option<String>, String> {
    let Some(written) = levels.first(|settings| written_version(settings, engine)) else { return Ok(None) };
    let version = written.trim_start_matches('v');
    if !is_exact_version(version) {
        return Err(format!("{engine}.version `{written}` is not an exact version, such as 1.11.5"));
    }
    Ok(Some(version.to_owned()))
}

fn runner(levels: &Levels<'_>) -> RunnerSpec {
    let [own, inherited] = levels.0.map(|settings| settings.override_runner_spec.clone().unwrap_or_default());
    let source = |from: &EnvFromSource| {
        (
            from.config_map_ref.as_ref().map(|map| map.name.clone()),
            from.secret_ref.as_ref().map(|secret| secret.name.clone()),
        )
    };
    let mut env_from = inherited.env_from;
    env_from.retain(|from| own.env_from.iter().all(|own| source(own) != source(from)));
    env_from.extend(own.env_from);
    RunnerSpec {
        service_account_name: [own.service_account_name, inherited.service_account_name]
            .into_iter()
            .flatten()
            .find(|name| !name.is_empty()),
        env: if own.env.is_empty() { inherited.env } else { own.env },
        env_from,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::testing::{layer, repository};

    fn merge(of_layer: Value, of_repository: Value) -> Result<Effective, String> {
        Effective::merge(&layer(of_layer), &repository(of_repository)).map_err(|problem| problem.message)
    }

    #[test]
    fn the_layer_wins_even_with_false_and_zero() {
        let merged = merge(
            json!({"path": "./envs//web/", "variables": {"a": 1}, "remediationStrategy": {"autoApply": false, "onError": {"maxRetries": 0}},
                   "overrideRunnerSpec": {"serviceAccountName": "", "envFrom": [{"secretRef": {"name": "s"}, "prefix": "P_"}]}}),
            json!({"variables": {"a": 0, "b": 2}, "timeout": "5m", "remediationStrategy": {"autoApply": true, "allowDestroy": true},
                   "overrideRunnerSpec": {"serviceAccountName": "deployer", "env": [{"name": "E", "value": "1"}],
                                          "envFrom": [{"secretRef": {"name": "s"}}, {"configMapRef": {"name": "s"}}]}}),
        )
        .unwrap();
        assert_eq!((merged.auto_apply, merged.allow_destroy, merged.max_retries), (false, true, 0));
        assert_eq!((merged.timeout, merged.period), (Duration::from_mins(5), HOUR));
        assert_eq!(
            json!(merged.inputs),
            json!({"path": "envs/web", "engine": "opentofu", "variables": {"a": 1, "b": 2}, "runner": {
                "serviceAccountName": "deployer", "env": [{"name": "E", "value": "1"}],
                "envFrom": [{"configMapRef": {"name": "s"}}, {"secretRef": {"name": "s"}, "prefix": "P_"}]}})
        );
    }

    #[test]
    fn the_nearest_choice_of_engine_holds_and_versions_inherit_apart_from_it() {
        let terraform = json!({"terraform": {"enabled": true, "version": "v1.9.0"}});
        for (of_layer, of_repository, expected) in [
            (json!({}), json!({}), (Engine::OpenTofu, None)),
            (json!({}), terraform.clone(), (Engine::Terraform, Some("1.9.0"))),
            (json!({"opentofu": {"enabled": true}}), terraform.clone(), (Engine::OpenTofu, None)),
            (json!({"terraform": {"version": "1.15.5"}}), terraform, (Engine::Terraform, Some("1.15.5"))),
        ] {
            let inputs = merge(of_layer, of_repository).unwrap().inputs;
            assert_eq!((inputs.engine, inputs.engine_version.as_deref()), expected);
        }
    }

    #[test]
    fn a_bad_spec_names_its_field() {
        for (spec, expected) in [
            (json!({"path": "a/../.."}), "spec.path"),
            (json!({"triggerPaths": ["a/[b"]}), "spec.triggerPaths"),
            (json!({"driftDetection": {"period": "0s"}}), "driftDetection.period"),
            (json!({"opentofu": {"version": "../1.0.0"}}), "opentofu.version"),
            (json!({"terraform": {"version": "1.9.0"}}), "terraform.enabled"),
            (json!({"terraform": {"enabled": true}, "opentofu": {"enabled": true}}), "both true"),
            (json!({"variables": {"big": "x".repeat(MAX_INPUT_BYTES)}}), "256 KiB"),
        ] {
            let message = merge(spec, json!({})).unwrap_err();
            assert!(message.contains(expected), "{message}");
        }
    }
}
