use std::collections::BTreeMap;
use std::sync::Arc;

use comal_model::{Approval, Engine, PlanOptions, PlanOutline, PolicyVerdict, Purpose, RunPhase, StateLock, Trigger};
use jiff::Timestamp;
use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::settings::any_object;
use crate::{
    Consent, DriftFacts, Hooks, IgnoreRule, OutputFacts, Outputs, RunnerSpec, StateFacts, TakenOutput, Terms, Variables,
};

/// What to plan. The spoke writes it once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, KubeSchema, CustomResource)]
#[kube(
    group = "terraform.comal.dev",
    version = "v1alpha1",
    kind = "TerraformRun",
    doc = "One plan of a layer, and at most one apply. Only the spoke creates runs.",
    namespaced,
    status = "RunStatus",
    shortname = "run",
    shortname = "runs",
    shortname = "tfrun",
    category = "comal",
    selectable = ".spec.layer",
    printcolumn(name = "Layer", type_ = "string", json_path = ".spec.layer"),
    printcolumn(name = "Purpose", type_ = "string", json_path = ".spec.purpose"),
    printcolumn(name = "Trigger", type_ = "string", json_path = ".spec.trigger"),
    printcolumn(name = "Phase", type_ = "string", json_path = ".status.phase"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(name = "Message", type_ = "string", json_path = ".status.message"),
    printcolumn(name = "Digest", type_ = "string", json_path = ".status.plan.digest", priority = "1")
)]
#[x_kube(validation = Rule::new("self == oldSelf").message("a run's spec is immutable"))]
#[serde(rename_all = "camelCase")]
pub struct RunSpec {
    pub layer: String,
    /// Tells a recreated layer from its namesake.
    pub layer_uid: String,
    /// Counts up within the layer.
    pub number: u32,
    pub purpose: Purpose,
    #[serde(default, skip_serializing_if = "PlanOptions::is_empty")]
    pub options: PlanOptions,
    /// The lock that an unlock removes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lock_id: Option<String>,
    /// Set for a speculative run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pull_request: Option<Speculation>,
    pub trigger: Trigger,
    /// A hash of the layer's `disturbed` annotation when the run was created.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub disturbance: String,
    /// The plan requests that this run answers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<String>,
    /// Who made them, where that is known.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requesters: Vec<String>,
    /// How many plans of this revision failed in a row before this one.
    pub failures: u32,
    /// Empty for an inline layer.
    pub commit: String,
    /// The hash of the files that the layer reads at that commit, and of `inputs`.
    pub revision: String,
    /// What Terragrunt had last said that the layer reads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reads: Option<Reads>,
    /// The outputs that other layers were waiting for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wanted_outputs: Vec<String>,
    /// The TerraformRepository, as NAMESPACE/NAME. Empty for an inline layer.
    pub repository: String,
    /// The part of the layer's effective spec that can change what a plan does.
    #[schemars(schema_with = "any_object")]
    pub inputs: Arc<RunInputs>,
    /// For the plan, and again for the apply.
    pub timeout_seconds: u32,
}

/// The pull request that a speculative run is for. The run's `commit` is the result of merging it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Speculation {
    pub number: u32,
    pub head: String,
    /// The base branch's commit that it was merged into.
    pub base: String,
    /// The layer's, which policies select by. The layer itself may not exist yet.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub layer_labels: BTreeMap<String, String>,
}

/// The part of a layer's effective spec that can change what a plan does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunInputs {
    pub path: String,
    pub engine: Engine,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub engine_version: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub terragrunt: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terragrunt_version: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub inline: BTreeMap<String, String>,
    /// Empty for the default one.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub workspace: String,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: Variables,
    /// More variables, whose values stay in a Secret.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub taken_outputs: BTreeMap<String, TakenOutput>,
    /// By layer, the hash of outputs that the code may read by itself, as Terragrunt does.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub upstream_outputs: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub var_files: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub backend_config: Variables,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hooks: Option<Hooks>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outputs: Option<Outputs>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub apply_without_plan_artifact: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<IgnoreRule>,
    pub runner: RunnerSpec,
}

/// What a Terragrunt unit reads beyond its own folder, by paths from the repository's root.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Reads {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// It may read anything.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unsure: bool,
    /// The units whose outputs it takes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dependencies: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunStatus {
    pub phase: RunPhase,
    /// One word for why it is in that phase.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// The same in a sentence.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// The engine's own words on a failure, masked.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<PlanOutline>,
    /// The plan's first changes, destroys first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<String>,
    /// Equal for two plans of this layer that would do the same, whatever their purpose and revision.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub changes_digest: String,
    #[serde(default, skip_serializing_if = "DriftFacts::is_empty")]
    pub drift: DriftFacts,
    /// How many periodic plans in a row, up to this one, made the same change of the same code with
    /// other values. From 2 on, the layer's plans count as never repeating.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variations: Option<u32>,
    /// The digest of this run's own plan, where it was merged into one with another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub own_digest: Option<String>,
    /// The version of the engine that made the plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub engine_version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terragrunt_version: Option<String>,
    /// What Terragrunt said that the layer reads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reads: Option<Reads>,
    /// The revision by those reads. It takes the place of the spec's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// The state that the plan was made from, and after an apply, the state that it left.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<StateFacts>,
    /// How that differs from the state that was expected. No such plan applies by itself.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub caution: String,
    /// The lock that stopped it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state_lock: Option<StateLock>,
    /// Its plan took the state's lock, and so showed that nobody held it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lock_was_free: bool,
    /// Its apply ended with no chance to save the state.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub killed: bool,
    /// Its apply may have left the state locked, so the next plan looks.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lock_left: bool,
    /// The outputs that its plan found, or its apply left.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outputs: Option<OutputFacts>,
    /// Why the outputs could not be written to their Secret.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub outputs_problem: String,
    #[serde(default, skip_serializing_if = "Terms::is_empty")]
    pub terms: Terms,
    /// What the policies' Rego said of the plan, the gravest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub verdicts: Vec<PolicyVerdict>,
    /// Who asked for a later plan that was merged into this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub later_requesters: Vec<String>,
    /// People's approvals so far.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub consents: Vec<Consent>,
    /// Set once every approval rule is met.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,
    /// Why the last approval by annotation was refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused_approval: Option<RefusedApproval>,
    /// Who told the run to stop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cancelled_by: Option<String>,
    /// The hub's commands and kubectl's approvals that took effect here, so that a repeat does nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<String>,
    /// The runner that is at work. Only it may speak for the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runner: Option<Runner>,
    /// How many runners were started for its apply. One that finds a sync window closed makes way for another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub apply_runners: Option<u32>,
    /// The one runner that passed the apply gate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub applied_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub planned_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finished_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RefusedApproval {
    pub digest: String,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Runner {
    /// The name of its pod.
    pub name: String,
    pub started_at: Timestamp,
    /// The UID of the pod that claimed the work. Until it is set, no engine has started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance: Option<String>,
}
