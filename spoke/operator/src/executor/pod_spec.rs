//! The runner's pod, within the `restricted` Pod Security Standard.
//!
//! It has no owner while it works: a foreground deletion of the layer would interrupt its apply.
//! The run's finalizer sees to it instead.

use comal_crds::{Runner, TerraformRun, metadata};
use k8s_openapi::api::core::v1::Pod;
use serde_json::json;

use super::Contact;
use crate::cluster::names;

/// The token's audience. The API server takes no token made for it.
pub const AUDIENCE: &str = "comal-spoke";
pub const CONTAINER: &str = "runner";
const TOKEN_FOLDER: &str = "/var/run/secrets/comal";
const USER: u32 = 65532;

pub struct Template {
    pub image: String,
    pub pull_policy: String,
    pub(super) contact: Contact,
}

impl Template {
    pub fn pod(&self, run: &TerraformRun, runner: &Runner) -> anyhow::Result<Pod> {
        let spec = &run.spec.inputs.runner;
        let variable = |(name, value): (&str, String)| json!({"name": name, "value": value});
        let own = self.contact.environment(run, &format!("{TOKEN_FOLDER}/token"), "/workspace");
        // Of two with one name the later wins: users may move HOME, but not the spoke.
        let env: Vec<_> = [variable(("HOME", "/home/comal".into()))]
            .into_iter()
            .chain(spec.env.iter().map(|variable| json!(variable)))
            .chain(own.map(variable))
            .collect();
        let mut labels = names::run_labels(run);
        labels.insert("app.kubernetes.io/name".into(), "comal-runner".into());
        Ok(serde_json::from_value(json!({
            "metadata": {
                "name": runner.name,
                "labels": labels,
                "annotations": {
                    "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
                    "karpenter.sh/do-not-disrupt": "true",
                    metadata::RUN_UID: run.metadata.uid,
                },
            },
            "spec": {
                "restartPolicy": "Never",
                "serviceAccountName": spec.service_account_name,
                "enableServiceLinks": false,
                // An interrupted engine waits for the calls in flight before it saves its state.
                "terminationGracePeriodSeconds": run.spec.timeout_seconds.max(600),
                "securityContext": {
                    "runAsNonRoot": true,
                    "runAsUser": USER,
                    "runAsGroup": USER,
                    "fsGroup": USER,
                    "seccompProfile": {"type": "RuntimeDefault"},
                },
                "containers": [{
                    "name": CONTAINER,
                    "image": self.image,
                    "imagePullPolicy": self.pull_policy,
                    "command": ["comal-runner"],
                    "env": env,
                    "envFrom": spec.env_from,
                    "resources": {"requests": {"cpu": "100m", "memory": "256Mi"}},
                    "securityContext": {
                        "allowPrivilegeEscalation": false,
                        "readOnlyRootFilesystem": true,
                        "capabilities": {"drop": ["ALL"]},
                    },
                    "volumeMounts": [
                        {"name": "comal-workspace", "mountPath": "/workspace"},
                        {"name": "comal-home", "mountPath": "/home/comal"},
                        {"name": "comal-tmp", "mountPath": "/tmp"},
                        {"name": "comal-token", "mountPath": TOKEN_FOLDER, "readOnly": true},
                    ],
                }],
                "volumes": [
                    {"name": "comal-workspace", "emptyDir": {}},
                    {"name": "comal-home", "emptyDir": {}},
                    {"name": "comal-tmp", "emptyDir": {}},
                    {"name": "comal-token", "projected": {"sources": [
                        {"serviceAccountToken": {"audience": AUDIENCE, "path": "token"}},
                    ]}},
                ],
            },
        }))?)
    }
}
