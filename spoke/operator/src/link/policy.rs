//! What this cluster lets the hub do. Every command passes here. No I/O.

use clap::ValueEnum;
use comal_crds::{Hooks, LayerSpec, RunnerSpec};
use comal_model::HubAccess;
use comal_wire::link::command::Action;

const ALL: &str = "*";

#[derive(Clone, clap::Args)]
pub struct Policy {
    /// What the hub may do here: observe, plan, approve or manage
    #[arg(long = "hub-may", env = "COMAL_HUB_MAY", default_value = "approve", value_parser = access, value_name = "LEVEL")]
    pub may: HubAccess,

    /// The namespaces in which it may do more than observe
    #[arg(long, env = "COMAL_HUB_NAMESPACES", default_value = ALL, value_delimiter = ',', value_name = "NAMES")]
    hub_namespaces: Vec<String>,

    /// The TerraformRepositories that its layers may use, as NAMESPACE/NAME or NAMESPACE/*
    #[arg(long, env = "COMAL_HUB_REPOSITORIES", default_value = ALL, value_delimiter = ',', value_name = "NAMES")]
    hub_repositories: Vec<String>,

    /// The service accounts that its layers may name, in the same form [default: none]
    #[arg(long, env = "COMAL_HUB_SERVICE_ACCOUNTS", value_delimiter = ',', value_name = "NAMES")]
    hub_service_accounts: Vec<String>,

    /// What else its layers may hold. Each lets the hub run code that is in no repository, or reach state [default: none]
    #[arg(long, env = "COMAL_HUB_GRANTS", value_delimiter = ',', ignore_case = true, value_name = "GRANTS")]
    hub_grants: Vec<Grant>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "camelCase")]
enum Grant {
    Inline,
    Hooks,
    ExtraArgs,
    PodOverrides,
    BackendConfig,
}

fn access(text: &str) -> Result<HubAccess, &'static str> {
    text.parse().map_err(|_| "use observe, plan, approve or manage")
}

fn lists(patterns: &[String], namespace: &str, name: &str) -> bool {
    patterns.iter().any(|pattern| match pattern.trim().split_once('/') {
        Some((own_namespace, own_name)) => [ALL, namespace].contains(&own_namespace) && [ALL, name].contains(&own_name),
        None => [ALL, name].contains(&pattern.trim()),
    })
}

fn refusal(what: &str, value: &str) -> String {
    format!("this cluster does not let the hub {what}; its spoke's {value} value must list it")
}

impl Policy {
    pub fn admit(&self, action: &Action, namespace: &str) -> Result<(), String> {
        let needed = match action {
            Action::Plan(_) | Action::OneOff(_) | Action::Cancel(_) | Action::Changed(_) | Action::Notice(_) => {
                HubAccess::Plan
            }
            Action::Approve(_) | Action::Unlock(_) | Action::Snooze(_) | Action::Suspend(_) => HubAccess::Approve,
            Action::Freeze(_) | Action::Thaw(_) | Action::Policy(_) => HubAccess::Approve,
            Action::Write(_) | Action::Remove(_) | Action::Resolve(_) => HubAccess::Manage,
        };
        if needed > self.may {
            let may = self.may;
            return Err(format!(
                "this cluster lets the hub only {may}; its spoke's hub.may value (--hub-may) must be {needed}"
            ));
        }
        match action {
            Action::Freeze(_) | Action::Thaw(_) | Action::Policy(_) => Ok(()),
            _ if self.reaches(namespace) => Ok(()),
            _ => Err(refusal(&format!("act in the namespace {namespace}"), "hub.namespaces")),
        }
    }

    pub fn reaches(&self, namespace: &str) -> bool {
        self.hub_namespaces.iter().any(|listed| [ALL, namespace].contains(&listed.trim()))
    }

    /// Those of `wanted` that a freeze or a policy of the hub may cover. An empty list stands for all.
    pub fn narrow(&self, wanted: &[String]) -> Result<Vec<String>, String> {
        if self.reaches(ALL) {
            return Ok(wanted.to_vec());
        }
        let candidates = if wanted.is_empty() { &self.hub_namespaces } else { wanted }.iter().map(|name| name.trim());
        let shared: Vec<_> =
            candidates.filter(|name| !name.is_empty() && self.reaches(name)).map(String::from).collect();
        Some(shared)
            .filter(|shared| !shared.is_empty())
            .ok_or_else(|| refusal("act in that namespace", "hub.namespaces"))
    }

    pub fn admit_repository(&self, namespace: &str, name: &str) -> Result<(), String> {
        let allowed = lists(&self.hub_repositories, namespace, name);
        allowed
            .then_some(())
            .ok_or_else(|| refusal(&format!("use the repository {namespace}/{name}"), "hub.repositories"))
    }

    /// `own` is the spoke's namespace.
    pub fn admit_spec(&self, namespace: &str, spec: &LayerSpec, own: &str) -> Result<(), String> {
        // A pod there can have the spoke's keys or account, and with those the cluster.
        let is_named = self.hub_namespaces.iter().any(|listed| listed.trim() == own);
        if namespace == own && !is_named && spec.settings.override_runner_spec.is_some() {
            return Err(refusal(&format!("change runners in the spoke's own namespace, {own}"), "hub.namespaces"));
        }
        if let Some(repository) = &spec.repository {
            let owner = repository.namespace.as_deref().filter(|owner| !owner.is_empty());
            self.admit_repository(owner.unwrap_or(namespace), &repository.name)?;
        }
        let mut pod = spec.settings.override_runner_spec.clone().unwrap_or_default();
        let accounts =
            [&mut pod.service_account_name, &mut pod.plan_service_account_name, &mut pod.apply_service_account_name];
        for account in accounts.map(std::mem::take) {
            if !account.is_empty() && !lists(&self.hub_service_accounts, namespace, &account) {
                return Err(refusal(&format!("use the service account {namespace}/{account}"), "hub.serviceAccounts"));
            }
        }
        let arguments =
            [&mut pod.extra_init_args, &mut pod.extra_plan_args, &mut pod.extra_apply_args].map(std::mem::take);
        for (is_used, grant, name) in [
            (!spec.inline.is_empty(), Grant::Inline, "inline"),
            (spec.settings.hooks.as_ref().is_some_and(|hooks| *hooks != Hooks::default()), Grant::Hooks, "hooks"),
            (!arguments.concat().is_empty(), Grant::ExtraArgs, "extraArgs"),
            (!spec.settings.backend_config.is_empty(), Grant::BackendConfig, "backendConfig"),
            // Whatever is left, so that a field from a later version needs the grant too.
            (pod != RunnerSpec::default(), Grant::PodOverrides, "podOverrides"),
        ] {
            if is_used && !self.hub_grants.contains(&grant) {
                return Err(refusal(&format!("set {name}"), "hub.grants"));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;
    use serde_json::json;

    use super::*;

    impl Policy {
        pub fn from_flags(flags: &str) -> Self {
            #[derive(Parser)]
            struct Flags {
                #[command(flatten)]
                policy: Policy,
            }
            Flags::parse_from(["spoke"].into_iter().chain(flags.split_whitespace())).policy
        }
    }

    #[test]
    fn the_cluster_bounds_every_command() {
        let actions = [
            Action::Plan(Default::default()),
            Action::OneOff(Default::default()),
            Action::Cancel(Default::default()),
            Action::Approve(Default::default()),
            Action::Unlock(Default::default()),
            Action::Freeze(Default::default()),
            Action::Thaw(Default::default()),
            Action::Policy(Default::default()),
            Action::Write(Default::default()),
            Action::Remove(Default::default()),
            Action::Resolve(Default::default()),
        ];
        for (flags, allowed) in [
            ("--hub-may observe", 0..0),
            ("--hub-may plan", 0..3),
            ("", 0..8),
            ("--hub-may manage --hub-namespaces a,team", 0..11),
            ("--hub-may manage --hub-namespaces other", 5..8),
        ] {
            let admitted = (0..11).filter(|&index| Policy::from_flags(flags).admit(&actions[index], "team").is_ok());
            assert!(admitted.eq(allowed), "{flags}");
        }
    }

    #[test]
    fn each_way_to_run_code_needs_its_own_grant() {
        let runner = |spec| json!({"overrideRunnerSpec": spec});
        let cases = [
            (json!({"inline": {"main.tf": ""}}), "--hub-grants inline"),
            (json!({"hooks": {"afterApply": ["true"]}}), "--hub-grants hooks"),
            (json!({"backendConfig": {"address": "https://a.test"}}), "--hub-grants backendConfig"),
            (runner(json!({"extraInitArgs": ["-upgrade"]})), "--hub-grants extraArgs"),
            (runner(json!({"env": [{"name": "A"}]})), "--hub-grants podOverrides"),
            (runner(json!({"applyServiceAccountName": "admin"})), "--hub-service-accounts other/*,team/admin"),
        ];
        for (spec, needed) in &cases {
            for flags in cases.iter().map(|case| case.1).chain(["", "--hub-service-accounts other/admin"]) {
                let admitted =
                    Policy::from_flags(flags).admit_spec("team", &serde_json::from_value(spec.clone()).unwrap(), "own");
                assert_eq!(admitted.is_ok(), flags == *needed, "{spec} with {flags}");
            }
        }
    }

    #[test]
    fn runners_beside_the_spoke_change_only_if_its_namespace_is_named() {
        for runner in [json!({"serviceAccountName": "comal-spoke"}), json!({"image": "other"})] {
            let spec = serde_json::from_value(json!({"overrideRunnerSpec": runner})).unwrap();
            let admits = |namespaces: &str, namespace| {
                let flags = format!("--hub-grants podOverrides --hub-service-accounts * --hub-namespaces {namespaces}");
                Policy::from_flags(&flags).admit_spec(namespace, &spec, "own").is_ok()
            };
            assert_eq!([admits("*", "team"), admits("*", "own"), admits("*,own", "own")], [true, false, true]);
        }
    }

    #[test]
    fn repositories_and_freezes_stay_inside_the_lists() {
        let spec = serde_json::from_value(json!({"repository": {"name": "code", "namespace": "shared"}})).unwrap();
        for (listed, expected) in [("*", true), ("shared/*", true), ("code", true), ("team/code", false), ("a", false)]
        {
            assert_eq!(
                Policy::from_flags(&format!("--hub-repositories {listed}")).admit_spec("team", &spec, "own").is_ok(),
                expected
            );
        }
        let narrow = |flags, wanted: &[&str]| {
            Policy::from_flags(flags).narrow(&wanted.iter().map(|&it| it.into()).collect::<Vec<_>>())
        };
        assert_eq!(narrow("", &[]), Ok(vec![]));
        assert_eq!(narrow("--hub-namespaces a,b", &[]), Ok(vec!["a".into(), "b".into()]));
        assert_eq!(narrow("--hub-namespaces a,b", &["b", "c"]), Ok(vec!["b".into()]));
        assert!(narrow("--hub-namespaces a", &["c"]).is_err() && narrow("--hub-namespaces=", &[]).is_err());
    }
}
