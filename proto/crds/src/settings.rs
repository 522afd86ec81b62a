//! What both a repository and a layer may set. A value on the layer wins.

use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::{DriftDetection, Period, RunnerSpec};

/// Input variables by name.
pub type Variables = BTreeMap<String, serde_json::Value>;

pub(crate) fn any_object(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    /// Use Terraform.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terraform: Option<Tool>,
    /// Use OpenTofu, which is the default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opentofu: Option<Tool>,
    /// Wrap the engine in Terragrunt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terragrunt: Option<Tool>,
    /// The engine's workspace, which is created if it is missing.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = 90), regex(pattern = "^([A-Za-z0-9_][A-Za-z0-9_.-]*)?$"))]
    pub workspace: String,
    /// Input variables. A layer's are merged over its repository's by name. Secrets belong in
    /// `overrideRunnerSpec.env`, as `TF_VAR_name` from a Secret.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(schema_with = "any_object")]
    pub variables: Variables,
    /// Variable files, relative to the layer's path: the repository's, then the layer's. Later ones
    /// win, and `variables` over all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100), inner(length(min = 1, max = 1024)))]
    pub var_files: Vec<String>,
    /// Settings for the code's backend, as with `init -backend-config`. Merged by key. They are not secret.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(schema_with = "any_object")]
    pub backend_config: Variables,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hooks: Option<Hooks>,
    /// How long a plan, or an apply, may take. The default is 1h.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Period>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drift_detection: Option<DriftDetection>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remediation_strategy: Option<RemediationStrategy>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_history_policy: Option<RunHistoryPolicy>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub override_runner_spec: Option<RunnerSpec>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tool {
    /// Whether to use it. Terraform and OpenTofu exclude each other, and Terragrunt wraps either.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enabled: Option<bool>,
    /// A version such as 1.11.5, a constraint such as `~> 1.11`, or `latest`, `latest-allowed` or
    /// `min-required`. Without one, the code's version files and `required_version` decide.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 128))]
    pub version: Option<String>,
}

/// What happens to a plan with changes, and to one that fails.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RemediationStrategy {
    /// Apply plans without waiting for approval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auto_apply: Option<bool>,
    /// Apply a plan without approval if it only undoes outside changes. It never applies new code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub self_heal: Option<bool>,
    /// Let `autoApply` and `selfHeal` delete and replace resources. Without it, such a plan waits for approval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow_destroy: Option<bool>,
    /// Save no plan. The apply plans again, and goes on only if the changes are the approved ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub apply_without_plan_artifact: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_error: Option<OnError>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OnError {
    /// How often a failed plan is tried again before it waits for the next period. The default is 5.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(max = 1000))]
    pub max_retries: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunHistoryPolicy {
    /// How many finished runs the cluster keeps. The default is 5.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(max = 1000))]
    pub runs: Option<u32>,
}

/// Shell commands, run in order in the layer's folder. One that fails ends the run. For each step, a
/// layer's list, unless empty, replaces its repository's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Hooks {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub before_init: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after_init: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub before_plan: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after_plan: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub before_apply: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after_apply: Vec<String>,
}
