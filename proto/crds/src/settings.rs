//! What both a repository and a layer may set. A value on the layer wins.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{EnvFromSource, EnvVar};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::Period;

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
    /// Input variables. A layer's are merged over its repository's by name. Secrets belong in
    /// `overrideRunnerSpec.env`, as `TF_VAR_name` from a Secret.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(schema_with = "any_object")]
    pub variables: Variables,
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
    /// Enabling one engine on a layer disables the other.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enabled: Option<bool>,
    /// An exact version, such as 1.11.5, which the spoke downloads. Without one, the runner's own is used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
}

/// How changes made outside Terraform are found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DriftDetection {
    /// The layer is planned once per period. The default is 1h.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub period: Option<Period>,
}

/// What happens to a plan with changes, and to one that fails.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RemediationStrategy {
    /// Apply plans without waiting for approval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auto_apply: Option<bool>,
    /// Let `autoApply` delete and replace resources. Without it, such a plan waits for approval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow_destroy: Option<bool>,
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

/// The runner's identity and environment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunnerSpec {
    /// A service account in the layer's namespace. The default is `default`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service_account_name: Option<String>,
    /// A layer's list, unless empty, replaces its repository's. Values from Secrets are masked in summaries and logs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub env: Vec<EnvVar>,
    /// A layer's sources are added to its repository's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub env_from: Vec<EnvFromSource>,
}
