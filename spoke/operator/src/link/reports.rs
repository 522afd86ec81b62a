//! All that the hub learns of a layer or a run. Variables, env and credentials are not in it.

use comal_crds::{Membership, RunSpec, RunStatus, TerraformLayer, TerraformRepository, TerraformRun};
use comal_model::{
    Clearance, DriftReport, LayerReport, LayerState, PolicyVerdict, RunPhase, RunReport, SetMark, SyncStatus,
    WITHHELD_CAUSE, WITHHELD_MESSAGE,
};
use jiff::Timestamp;
use kube::ResourceExt;

use crate::cluster::Object;
use crate::gateway::unquoted_message;
use crate::layer::APPLY_HELD;
use crate::policy::approvals::Tally;
use crate::policy::verdicts;
use crate::run::Actor;
use crate::source::public_url;
use crate::spec::{Defaults, Effective, allows_namespace};

const MAX_LABELS: usize = 64;
/// As JSON. A hub lists a layer with more as if it had none.
const MAX_LABELS_BYTES: usize = 8 * 1024;

/// How many of the layer's labels its hub gets: the first, by key.
pub fn labels_that_fit(layer: &TerraformLayer) -> usize {
    let mut bytes = "{".len();
    let fits = |(key, value): &(&String, &String)| {
        bytes += key.len() + value.len() + r#""":"","#.len();
        bytes <= MAX_LABELS_BYTES
    };
    layer.labels().iter().take(MAX_LABELS).take_while(fits).count()
}

pub fn layer(
    layer: &TerraformLayer,
    repository: Option<&TerraformRepository>,
    defaults: &Defaults,
    withhold: bool,
    now: Timestamp,
) -> LayerReport {
    let repository = repository.filter(|repository| allows_namespace(repository, layer.namespace_str()));
    let effective = Effective::merge(layer, repository, defaults).ok();
    let mut status = layer.status.clone().unwrap_or_default();
    // The spoke may reach the hub while it cannot reach its API server, and so cannot correct a status.
    let doubt = if status.observed_generation != layer.metadata.generation {
        Some(("NotObserved", "the spoke has not looked at this spec yet"))
    } else {
        status.is_overdue(now).then_some(("Overdue", "its check is overdue, and the spoke has not updated its status"))
    };
    if let Some((reason, message)) = doubt {
        (status.state, status.status) = (Some(LayerState::PlanNeeded), Some(SyncStatus::Unknown));
        (status.reason, status.message, status.detail) = (reason.into(), message.into(), String::new());
    }
    let (message, detail) = words(&status.reason, status.message, status.detail, withhold);
    LayerReport {
        uid: layer.uid_str().into(),
        namespace: layer.namespace_str().into(),
        name: layer.name_str().into(),
        labels: layer.labels().clone().into_iter().take(labels_that_fit(layer)).collect(),
        repository: repository.map(|repository| public_url(&repository.spec.repository.url)).unwrap_or_default(),
        branch: layer.spec.branch.clone(),
        path: layer.spec.path.clone(),
        engine: effective.as_ref().map(|effective| effective.inputs.engine.to_string()).unwrap_or_default(),
        auto_apply: effective.as_ref().is_some_and(|effective| effective.auto_apply),
        period_seconds: effective.map_or(0, |effective| effective.period.as_secs()),
        depends_on: status.dependencies,
        applied_commit: status.last_applied.map(|applied| applied.commit).unwrap_or_default(),
        drift: drift(status.drift.unwrap_or_default(), withhold),
        suspended: layer.is_suspended(),
        state: status.state.unwrap_or_default(),
        status: status.status.unwrap_or_default(),
        reason: status.reason,
        message,
        detail,
        checked_at: status.checked_at,
        next_check_at: status.next_check_at,
        plan: status.plan,
        active_run: status.active_run,
        waiting_run: status.waiting_run,
        state_lock: status.state_lock,
        set: layer.membership().map(|Membership { version, content, .. }| SetMark {
            version,
            content,
            upstream: status.upstream.unwrap_or_default(),
        }),
        held: status.conditions.into_iter().find(|it| it.type_ == APPLY_HELD).map(|it| it.message).unwrap_or_default(),
    }
}

pub fn run(run: &TerraformRun, withhold: bool) -> RunReport {
    let status = run.status.clone().unwrap_or_default();
    let clearance = clearance(&run.spec, &status, withhold);
    let (message, detail) = words(&status.reason, status.message, status.detail, withhold);
    RunReport {
        uid: run.uid_str().into(),
        namespace: run.namespace_str().into(),
        name: run.name_str().into(),
        layer: run.spec.layer.clone(),
        layer_uid: run.spec.layer_uid.clone(),
        number: run.spec.number,
        purpose: run.spec.purpose,
        options: run.spec.options.clone(),
        trigger: run.spec.trigger,
        requests: run.spec.requests.clone(),
        commit: run.spec.commit.clone(),
        phase: status.phase,
        reason: status.reason,
        message,
        detail,
        created_at: run.creation_timestamp().map(|time| time.0),
        planned_at: status.planned_at,
        finished_at: status.finished_at,
        plan: status.plan,
        approval: status.approval,
        caution: status.caution,
        clearance,
        pull_request: run.spec.pull_request.as_ref().map(|pull| pull.number),
    }
}

/// These messages name objects, and keys of maps.
fn drift(mut report: DriftReport, withhold: bool) -> DriftReport {
    let of_rules = report.idle_rules.iter_mut().map(|idle| &mut idle.message);
    let messages = of_rules.chain(report.watch.as_mut().map(|coverage| &mut coverage.message));
    messages.filter(|message| withhold && !message.is_empty()).for_each(|message| *message = WITHHELD_MESSAGE.into());
    report
}

fn clearance(spec: &RunSpec, status: &RunStatus, withhold: bool) -> Clearance {
    // The hub's own Rego sees values too, and could quote them.
    let wordless =
        |(level, policy): (_, &str)| PolicyVerdict { policy: policy.into(), level, message: WITHHELD_MESSAGE.into() };
    let tally = Tally::of(spec, status);
    let blocking = status.verdicts.iter().find(|verdict| verdicts::blocks(verdict));
    let lacks = blocking.map(|verdict| format!("a plan that passes the policy {}", verdict.policy)).or(tally.lacks());
    Clearance {
        verdicts: match withhold {
            true => verdicts::gist(&status.verdicts).into_iter().map(wordless).collect(),
            false => status.verdicts.clone(),
        },
        requesters: tally.requesters.iter().map(|name| name.to_string()).collect(),
        approvers: status.consents.iter().map(|consent| Actor::shown(&consent.by).into()).collect(),
        lacks: lacks.filter(|_| status.phase == RunPhase::AwaitingApproval).unwrap_or_default(),
    }
}

/// The message and the detail. Some providers put values even into an error's summary.
fn words(reason: &str, message: String, detail: String, withhold: bool) -> (String, String) {
    if !withhold {
        return (message, detail);
    }
    let unquoted = unquoted_message(reason).map(|what| format!("{what}; {WITHHELD_CAUSE}"));
    (unquoted.unwrap_or(message), String::new())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::run::Ending;
    use crate::testing::{self, NOON, Story, at};

    #[test]
    fn no_variable_env_or_url_credential_goes_up() {
        let spec = json!({"variables": {"a": "hush"}, "overrideRunnerSpec": {"env": [{"name": "A", "value": "hush"}]}});
        let repository = testing::repository(json!({"repository": {"url": "https://me:hush@git.example/a"}}));
        let layer = testing::layer(spec);
        let mut run = testing::new_run(1, "r1");
        run.spec.inputs = Effective::merge(&layer, Some(&repository), &Defaults::default()).unwrap().inputs.into();
        let sent = json!([
            super::layer(&layer, Some(&repository), &Defaults::default(), false, NOON),
            super::run(&run, false)
        ])
        .to_string();
        assert!(!sent.contains("hush"), "{sent}");
    }

    #[test]
    fn withholding_keeps_an_engines_words_in_the_cluster() {
        let failed = testing::new_run(1, "r1").claimed().ended(Ending::failed("PlanFailed", "Invalid value: hush"));
        assert!(run(&failed, false).message.contains("hush"));
        assert_eq!(run(&failed, true).message, "the plan failed; this cluster shows the cause only to kubectl");
    }

    #[test]
    fn withholding_keeps_a_policys_words_in_the_cluster() {
        let (mut plan, level) = (testing::plan(comal_model::Cause::Code, 0), comal_model::Level::Deny);
        plan.verdicts = vec![PolicyVerdict { policy: "tags".into(), level, message: "hush".into() }];
        let denied = testing::new_run(1, "r1").claimed().planned(plan, crate::run::Verdict::Wait);
        assert_eq!(run(&denied, false).clearance.verdicts[0].message, "hush");
        let sent = run(&denied, true);
        assert!(!json!(sent).to_string().contains("hush"));
        assert_eq!(
            (sent.clearance.verdicts[0].level, &*sent.clearance.lacks),
            (level, "a plan that passes the policy tags")
        );
    }

    #[test]
    fn withholding_keeps_the_words_on_rules_and_watches_in_the_cluster() {
        let mut layer = testing::layer(json!({}));
        let watch = json!({"watched": 0, "unwatched": 1, "message": "hush"});
        let status = json!({"drift": {"idleRules": [{"rule": "a.b", "message": "hush"}], "watch": watch}});
        layer.status = serde_json::from_value(status).unwrap();
        let sent = |withhold| json!(super::layer(&layer, None, &Defaults::default(), withhold, NOON)).to_string();
        assert_eq!([false, true].map(|withhold| sent(withhold).matches("hush").count()), [2, 0]);
    }

    #[test]
    fn a_stale_status_is_not_green_and_details_can_be_withheld() {
        let mut layer = testing::layer(json!({}));
        let status = json!({"observedGeneration": 1, "status": "synced", "detail": "a value", "overdueAt": at(60)});
        layer.status = serde_json::from_value(status).unwrap();
        let report = |layer: &TerraformLayer, withhold, now| {
            let report = super::layer(layer, None, &Defaults::default(), withhold, now);
            (report.status, report.detail)
        };
        assert_eq!(report(&layer, false, NOON), (SyncStatus::Synced, "a value".into()));
        assert_eq!(report(&layer, true, NOON), (SyncStatus::Synced, String::new()));
        assert_eq!(report(&layer, false, at(60)).0, SyncStatus::Unknown, "overdue");
        layer.metadata.generation = Some(2);
        assert_eq!(report(&layer, false, NOON).0, SyncStatus::Unknown, "of an older spec");
    }
}
