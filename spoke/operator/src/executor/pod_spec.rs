//! The runner's pod. Unless a layer overrides that, it meets the `restricted` Pod Security Standard.
//!
//! It has no owner while it works: a foreground deletion of the layer would interrupt its apply.
//! The run's finalizer sees to it instead.

use comal_crds::{Runner, RunnerSpec, TerraformRun, metadata};
use comal_model::{Purpose, RunPhase};
use k8s_openapi::api::core::v1::{Pod, ResourceRequirements, Volume};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use serde_json::{Value, json};

use super::Contact;
use crate::cluster::{Object, names};
use crate::run::RunExt;
use crate::spec::service_account;

/// The token's audience. The API server takes no token made for it.
pub const AUDIENCE: &str = "comal-spoke";
pub const CONTAINER: &str = "runner";
const TOKEN_FOLDER: &str = "/var/run/secrets/comal";
const WORKSPACE: &str = "/workspace";
const HOME: &str = "/home/comal";
const USER: u32 = 65532;

pub struct Template {
    pub image: String,
    pub pull_policy: String,
    pub(super) contact: Contact,
}

impl Template {
    pub fn pod(&self, run: &TerraformRun, runner: &Runner) -> anyhow::Result<Pod> {
        let spec = &run.spec.inputs.runner;
        let writes = run.phase() != RunPhase::Planning || run.spec.purpose == Purpose::Unlock;
        let scratch = ["comal-workspace", "comal-home", "comal-tmp"].map(|name| json!({"name": name, "emptyDir": {}}));
        let token = json!({"name": "comal-token", "projected": {"sources": [
            {"serviceAccountToken": {"audience": AUDIENCE, "path": "token"}},
        ]}});
        let restricted = json!({
            "runAsNonRoot": true, "runAsUser": USER, "runAsGroup": USER, "fsGroup": USER,
            "seccompProfile": {"type": "RuntimeDefault"},
        });
        let init_containers = spec.init_containers.iter().map(|container| {
            let mut container = json!(container);
            if container["securityContext"].is_null() {
                container["securityContext"] = unprivileged(false);
            }
            container
        });
        Ok(serde_json::from_value(json!({
            "metadata": pod_metadata(run, runner),
            "spec": {
                "restartPolicy": "Never",
                "serviceAccountName": filled(service_account(spec, writes)),
                "enableServiceLinks": false,
                // An interrupted engine waits for the calls in flight before it saves its state.
                "terminationGracePeriodSeconds": run.spec.timeout_seconds.max(600),
                "securityContext": spec.security_context.as_ref().map_or(restricted, |own| json!(own)),
                "imagePullSecrets": spec.image_pull_secrets,
                "nodeSelector": spec.node_selector,
                "affinity": spec.affinity,
                "tolerations": spec.tolerations,
                "priorityClassName": filled(&spec.priority_class_name),
                "initContainers": init_containers.collect::<Vec<_>>(),
                "containers": [self.container(run)],
                "volumes": followed_by(scratch.into_iter().chain([token]), &spec.volumes),
            },
        }))?)
    }

    fn container(&self, run: &TerraformRun) -> Value {
        let spec = &run.spec.inputs.runner;
        let variable = |(name, value): (&str, String)| json!({"name": name, "value": value});
        // Of two with one name the later wins: users may move HOME, but not the spoke.
        let mut env = followed_by([variable(("HOME", HOME.into()))], &spec.env);
        env.extend(self.contact.environment(run, &format!("{TOKEN_FOLDER}/token"), WORKSPACE).map(variable));
        let is_free =
            |path: &str| spec.volume_mounts.iter().all(|mount| mount.mount_path.trim_end_matches('/') != path);
        let scratch = [("comal-home", HOME), ("comal-tmp", "/tmp")].into_iter().filter(|(_, path)| is_free(path));
        let mounts = [("comal-workspace", WORKSPACE)]
            .into_iter()
            .chain(scratch)
            .map(|(name, path)| json!({"name": name, "mountPath": path}))
            .chain([json!({"name": "comal-token", "mountPath": TOKEN_FOLDER, "readOnly": true})]);
        json!({
            "name": CONTAINER,
            "image": filled(&spec.image).unwrap_or(&self.image),
            "imagePullPolicy": filled(&spec.image_pull_policy).unwrap_or(&self.pull_policy),
            "command": if spec.command.is_empty() { json!(["comal-runner"]) } else { json!(spec.command) },
            "args": spec.args,
            "env": env,
            "envFrom": spec.env_from,
            "resources": resources(spec),
            "securityContext": unprivileged(true),
            "volumeMounts": followed_by(mounts, &spec.volume_mounts),
        })
    }
}

/// The spoke finds its pods by their labels, so those cannot be overridden.
fn pod_metadata(run: &TerraformRun, runner: &Runner) -> Value {
    let mut own = run.spec.inputs.runner.metadata.clone().unwrap_or_default();
    own.labels.entry("app.kubernetes.io/name".into()).or_insert("comal-runner".into());
    own.labels.extend(names::run_labels(run));
    for (key, value) in [
        ("cluster-autoscaler.kubernetes.io/safe-to-evict", "false"),
        ("karpenter.sh/do-not-disrupt", "true"),
        ("kubectl.kubernetes.io/default-container", CONTAINER),
    ] {
        own.annotations.entry(key.into()).or_insert(value.into());
    }
    own.annotations.insert(metadata::RUN_UID.into(), run.uid_str().into());
    json!({"name": runner.name, "labels": own.labels, "annotations": own.annotations})
}

/// A limit alone is its own request, and may be lower than the default one.
fn resources(spec: &RunnerSpec) -> ResourceRequirements {
    let mut resources = spec.resources.clone().unwrap_or_default();
    for (name, amount) in [("cpu", "100m"), ("memory", "256Mi")] {
        if resources.limits.as_ref().is_none_or(|limits| !limits.contains_key(name)) {
            resources.requests.get_or_insert_default().entry(name.into()).or_insert(Quantity(amount.into()));
        }
    }
    resources
}

fn unprivileged(read_only: bool) -> Value {
    json!({"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": read_only, "capabilities": {"drop": ["ALL"]}})
}

fn filled(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn followed_by(built_in: impl IntoIterator<Item = Value>, own: &[impl serde::Serialize]) -> Vec<Value> {
    built_in.into_iter().chain(own.iter().map(|entry| json!(entry))).collect()
}

/// Where the runner's container has volumes of some kind.
pub fn mount_paths(spec: &RunnerSpec, is_of_kind: fn(&Volume) -> bool) -> Vec<String> {
    let is_wanted = |name: &str| spec.volumes.iter().any(|volume| volume.name == name && is_of_kind(volume));
    spec.volume_mounts.iter().filter(|mount| is_wanted(&mount.name)).map(|mount| mount.mount_path.clone()).collect()
}

pub fn outlasts_pod(volume: &Volume) -> bool {
    volume.persistent_volume_claim.is_some() || volume.host_path.is_some() || volume.nfs.is_some()
}

pub fn holds_secrets(volume: &Volume) -> bool {
    let mut projected = volume.projected.iter().flat_map(|projected| projected.sources.iter().flatten());
    let from_store = volume.csi.as_ref().is_some_and(|csi| csi.driver.starts_with("secrets-store"));
    volume.secret.is_some() || from_store || projected.any(|source| source.secret.is_some())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Story, new_run};

    fn pod(mut run: TerraformRun, overrides: Value) -> Value {
        std::sync::Arc::make_mut(&mut run.spec.inputs).runner = serde_json::from_value(overrides).unwrap();
        let contact = Contact { address: "spoke:9443".into(), authority_pem: String::new() };
        let template = Template { image: "comal".into(), pull_policy: "Never".into(), contact };
        json!(template.pod(&run, run.runner().unwrap()).unwrap())
    }

    fn planning() -> TerraformRun {
        new_run(1, "r1").claimed()
    }

    fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
        list.as_array().unwrap().iter().map(|entry| entry[field].as_str().unwrap()).collect()
    }

    #[test]
    fn every_override_reaches_the_pod() {
        let of_pod = json!({"imagePullSecrets": [{"name": "pull"}], "nodeSelector": {"a": "b"}, "affinity": {"podAffinity": {}},
            "tolerations": [{"key": "k"}], "priorityClassName": "high", "securityContext": {"runAsUser": 7}});
        let of_container = json!({"image": "own", "imagePullPolicy": "Always", "command": ["sh"], "args": ["-c"],
            "envFrom": [{"secretRef": {"name": "s", "optional": true}}], "resources": {"limits": {"cpu": "1", "memory": "9Mi"}}});
        for (overrides, place) in [(of_pod, "/spec"), (of_container, "/spec/containers/0")] {
            let pod = pod(planning(), overrides.clone());
            for (field, value) in overrides.as_object().unwrap() {
                assert_eq!(&pod.pointer(place).unwrap()[field], value, "{field}");
            }
        }
    }

    #[test]
    fn a_users_env_volumes_and_mounts_follow_the_built_in_ones() {
        let overrides = json!({"env": [{"name": "COMAL_RUNNER_SPOKE", "value": "elsewhere"}], "volumes": [{"name": "own"}],
            "volumeMounts": [{"name": "own", "mountPath": "/tmp/"}],
            "initContainers": [{"name": "z"}, {"name": "a", "securityContext": {"runAsUser": 1}}]});
        let spec = &pod(planning(), overrides)["spec"];
        let container = &spec["containers"][0];
        assert_eq!(each(&spec["volumes"], "name").last(), Some(&"own"));
        assert_eq!(each(&container["volumeMounts"], "mountPath"), [WORKSPACE, HOME, TOKEN_FOLDER, "/tmp/"]);
        assert_eq!(each(&container["env"], "value")[..3], [HOME, "elsewhere", "spoke:9443"]);
        let contexts = [0, 1].map(|at| spec["initContainers"][at]["securityContext"].clone());
        assert_eq!(contexts, [unprivileged(false), json!({"runAsUser": 1})]);
    }

    #[test]
    fn a_users_metadata_cannot_hide_the_pod() {
        let own =
            json!({"team": "a", metadata::RUN_LABEL: "x", metadata::RUN_UID: "x", "karpenter.sh/do-not-disrupt": "no"});
        let written = &pod(planning(), json!({"metadata": {"labels": own, "annotations": own}}))["metadata"];
        assert_eq!([&written["labels"]["team"], &written["labels"][metadata::RUN_LABEL]], ["a", "web-1"]);
        let annotations = &written["annotations"];
        assert_eq!([&annotations[metadata::RUN_UID], &annotations["karpenter.sh/do-not-disrupt"]], ["web-1-uid", "no"]);
    }

    #[test]
    fn only_what_writes_gets_the_apply_service_account() {
        let mut unlock = new_run(1, "r1");
        unlock.spec.purpose = Purpose::Unlock;
        let accounts = json!({"planServiceAccountName": "reader", "applyServiceAccountName": "writer"});
        let used = [planning(), new_run(1, "r1").approved().claimed(), unlock.claimed()]
            .map(|run| pod(run, accounts.clone())["spec"]["serviceAccountName"].clone());
        assert_eq!(used, ["reader", "writer", "writer"]);
    }
}
