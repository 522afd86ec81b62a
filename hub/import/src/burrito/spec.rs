//! Burrito's specs, with the fields that it has retired. A field that only comal has is unknown here,
//! since it had no effect and must not start to have one.

use std::collections::BTreeMap;

use comal_crds::{PodMetadata, Tool};
use k8s_openapi::api::core::v1::{
    Affinity, Container, EnvFromSource, EnvVar, LocalObjectReference, ResourceRequirements, Toleration, Volume,
    VolumeMount,
};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Repository {
    pub repository: Remote,
    pub max_concurrent_runner_pods: i64,
    pub sync_windows: Vec<Window>,
    #[serde(flatten)]
    pub settings: Settings,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Remote {
    pub url: String,
    /// Retired.
    pub secret_name: String,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Window {
    pub kind: String,
    pub schedule: String,
    pub duration: String,
    pub actions: Vec<String>,
    pub layers: Vec<String>,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Layer {
    pub repository: Reference,
    pub path: String,
    pub branch: String,
    pub additional_target_refs: Vec<String>,
    /// Later versions have this in place of the annotation.
    pub additional_trigger_paths: Vec<String>,
    #[serde(flatten)]
    pub settings: Settings,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Reference {
    pub name: String,
    pub namespace: String,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Settings {
    pub terraform: Terraform,
    pub opentofu: Tool,
    pub terragrunt: Tool,
    pub remediation_strategy: Strategy,
    pub run_history_policy: History,
    pub override_runner_spec: Runner,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Terraform {
    #[serde(flatten)]
    pub tool: Tool,
    /// Retired.
    pub terragrunt: Tool,
}

#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Strategy {
    Fields(Remediation),
    /// Retired: `dry` or `autoApply`.
    Word(String),
}

impl Default for Strategy {
    fn default() -> Self {
        Self::Fields(Remediation::default())
    }
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Remediation {
    pub auto_apply: Option<bool>,
    pub apply_without_plan_artifact: Option<bool>,
    pub on_error: OnError,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct OnError {
    pub max_retries: Option<i64>,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct History {
    pub runs: Option<i64>,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Runner {
    pub image: String,
    pub image_pull_policy: String,
    pub image_pull_secrets: Vec<LocalObjectReference>,
    pub service_account_name: String,
    pub command: Vec<String>,
    pub args: Vec<String>,
    pub env: Vec<EnvVar>,
    pub env_from: Vec<EnvFromSource>,
    pub extra_init_args: Vec<String>,
    pub extra_plan_args: Vec<String>,
    pub extra_apply_args: Vec<String>,
    pub metadata: PodMetadata,
    pub resources: ResourceRequirements,
    pub node_selector: BTreeMap<String, String>,
    pub affinity: Option<Box<Affinity>>,
    pub tolerations: Vec<Toleration>,
    pub volumes: Vec<Volume>,
    pub volume_mounts: Vec<VolumeMount>,
    pub init_containers: Vec<Container>,
}

/// `None` for a value that says nothing, so that the output is no longer than it must be.
pub fn if_set<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}

/// Burrito takes a count below zero, and it acts as zero.
pub fn count(number: i64) -> u32 {
    number.max(0).try_into().unwrap_or(u32::MAX)
}
