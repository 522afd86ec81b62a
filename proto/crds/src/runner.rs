//! `overrideRunnerSpec`. Each field says how a layer's value meets its repository's.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{
    Affinity, Container, EnvFromSource, EnvVar, LocalObjectReference, PodSecurityContext, ResourceRequirements,
    Toleration, Volume, VolumeMount,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

// A spoke caches two of these for each layer, so the large and rare fields are boxed.
/// The runner's pod, identity and environment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunnerSpec {
    /// An image built on the spoke's, which holds `comal-runner`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub image: String,
    /// Always, IfNotPresent or Never.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(regex(pattern = "^(Always|IfNotPresent|Never)?$"))]
    pub image_pull_policy: String,
    /// Merged by name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub image_pull_secrets: Vec<LocalObjectReference>,
    /// A service account in the layer's namespace. The default is `default`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub service_account_name: String,
    /// In place of `serviceAccountName`, for plans.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub plan_service_account_name: String,
    /// In place of `serviceAccountName`, for applies and unlocks.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub apply_service_account_name: String,
    /// It must end by running `comal-runner`. A layer's list, unless empty, replaces its repository's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    /// For `command`. A layer's list, unless empty, replaces its repository's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// A layer's list, unless empty, replaces its repository's. Values from Secrets are masked in summaries and logs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub env: Vec<EnvVar>,
    /// Merged by kind and name, ConfigMaps before Secrets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub env_from: Vec<EnvFromSource>,
    /// More arguments for `init`. A layer's list, unless empty, replaces its repository's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extra_init_args: Vec<String>,
    /// The same for `plan`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extra_plan_args: Vec<String>,
    /// The same for `apply`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extra_apply_args: Vec<String>,
    /// Merged by key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<PodMetadata>,
    /// Limits and requests are merged by key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<ResourceRequirements>,
    /// Merged by key.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub node_selector: BTreeMap<String, String>,
    /// A layer's replaces its repository's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub affinity: Option<Box<Affinity>>,
    /// A layer's list, unless empty, replaces its repository's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tolerations: Vec<Toleration>,
    /// The pod's PriorityClass.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub priority_class_name: String,
    /// Replaces the pod's own, which meets the restricted profile as user 65532.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub security_context: Option<Box<PodSecurityContext>>,
    /// Merged by name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100))]
    pub volumes: Vec<Volume>,
    /// The repository's mounts of volumes that the layer does not mount, then the layer's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub volume_mounts: Vec<VolumeMount>,
    /// Merged by name, in order. One with no `securityContext` gets that of the restricted profile.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100))]
    pub init_containers: Vec<Container>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PodMetadata {
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
}
