use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Period, Settings};

/// A git repository, and defaults for the layers that use it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, CustomResource)]
#[kube(
    group = "terraform.comal.dev",
    version = "v1alpha1",
    kind = "TerraformRepository",
    doc = "A git repository with Terraform code, and defaults for its layers.",
    namespaced,
    status = "RepositoryStatus",
    shortname = "repo",
    shortname = "tfr",
    category = "comal",
    printcolumn(name = "URL", type_ = "string", json_path = ".spec.repository.url"),
    printcolumn(name = "Ready", type_ = "string", json_path = r#".status.conditions[?(@.type=="Ready")].status"#),
    printcolumn(name = "Message", type_ = "string", json_path = r#".status.conditions[?(@.type=="Ready")].message"#),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
pub struct RepositorySpec {
    pub repository: Remote,
    /// How often to look for new commits. The default is 1m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub poll_interval: Option<Period>,
    /// Other namespaces whose layers may use this repository. `*` allows all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowed_namespaces: Vec<String>,
    #[serde(flatten)]
    pub defaults: Settings,
}

/// Where the code is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Remote {
    /// An HTTP or HTTPS git URL, with no credentials in it.
    #[schemars(length(min = 1, max = 2048))]
    pub url: String,
    /// A Secret in this namespace with the keys `username` and `password`. A token goes in `password`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_name: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RepositoryStatus {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// `Ready` says whether the last fetch worked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
}
