//! Observes a run, its Lease and its runner, and takes the steps that `decide` names.

use std::sync::Arc;

use comal_crds::{TerraformRun, metadata};
use futures::{StreamExt, stream};
use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::Lease;
use kube::ResourceExt;
use kube::runtime::Controller;
use kube::runtime::controller::{Action, Config};
use kube::runtime::events::EventType;
use kube::runtime::reflector::ObjectRef;
use serde_json::json;

use super::decide::{Holder, Observed, Step};
use super::{Actor, Change, Ending, RunExt, approve, change, change_once, lease, reread};
use crate::cluster::{self, Object, names};
use crate::error::{Error, Result};
use crate::executor::Liveness;
use crate::spoke::Spoke;

pub async fn control(spoke: Arc<Spoke>) {
    let caches = &spoke.caches;
    let refs = |runs: Vec<Arc<TerraformRun>>| stream::iter(runs.into_iter().map(|run| ObjectRef::from_obj(&*run)));
    let (by_lease, by_layer) = (caches.runs.clone(), caches.runs.clone());
    let of_lease = caches.leases.changes().flat_map(move |lease| {
        refs(by_lease.filter(|run| {
            lease::is_for_layer(&lease, run) && (run.phase().is_active() || lease::is_held_by(&lease, run))
        }))
    });
    let of_layer = caches.layers.changes().flat_map(move |layer| {
        refs(by_layer.filter(|run| run.spec.layer_uid == layer.uid_str() && run.phase().is_active()))
    });
    Controller::for_shared_stream(caches.runs.all_then_changes(), caches.runs.store())
        .with_config(Config::default().concurrency(32))
        .reconcile_on(of_lease)
        .reconcile_on(of_layer)
        .reconcile_on(spoke.executor.changes())
        .run(reconcile, |run, error, _| error.retry(&*run), spoke.clone())
        .for_each(|_| async {})
        .await;
}

async fn reconcile(cached: Arc<TerraformRun>, spoke: Arc<Spoke>) -> Result<Action> {
    // Most runs are over, and the caches are enough to see that. All others are read afresh: a stale
    // view could free a Lease that is in use.
    if cached.runner().is_none() {
        let lease = spoke.caches.leases.get(cached.namespace_str(), &names::lease(&cached.spec.layer));
        if observed(&spoke, &cached, lease.as_deref(), Liveness::Missing).next_step(Timestamp::now())
            == Step::Rest(None)
        {
            return Ok(Action::await_change());
        }
    }
    while let Some(run) = reread(&spoke, &cached).await? {
        let lease = lease::read(&spoke.client, &run).await?;
        let liveness = match run.runner() {
            Some(runner) => spoke.executor.observe(&run, runner).await?,
            None => Liveness::Missing,
        };
        let now = Timestamp::now();
        match observed(&spoke, &run, lease.as_ref(), liveness).next_step(now) {
            Step::Rest(until) => return Ok(cluster::wake_at(until)),
            step => {
                let taken = take(&spoke, &run, lease.as_ref(), step).await;
                if let Err(error @ Error::Transient(_)) = &taken {
                    // A quota on Leases, say, would otherwise show only in the spoke's log.
                    let _ = change_once(&spoke, &run, &Change::Wait(format!("held up: {error}"))).await;
                }
                taken?;
            }
        }
    }
    Ok(Action::await_change())
}

fn observed<'a>(spoke: &Spoke, run: &'a TerraformRun, lease: Option<&Lease>, runner: Liveness) -> Observed<'a> {
    let lease = match lease {
        None => Holder::Nobody,
        Some(lease) if lease::is_held_by(lease, run) => Holder::ThisRun,
        Some(lease) => {
            let holder = spoke.caches.runs.get(run.namespace_str(), lease::holder(lease));
            let is_working = holder.is_some_and(|holder| lease::is_held_by(lease, &holder) && !holder.lost_its_apply());
            Holder::Other { run: lease::holder(lease).to_owned(), is_working }
        }
    };
    let layer = spoke.caches.layers.get(run.namespace_str(), &run.spec.layer);
    let suspended = layer.is_some_and(|layer| layer.spec.suspend == Some(true));
    Observed { run, lease, runner, suspended, start_timeout: spoke.options.runner_start_timeout }
}

async fn take(spoke: &Spoke, run: &TerraformRun, lease: Option<&Lease>, step: Step) -> Result<()> {
    match (step, run.runner(), lease) {
        (Step::Change(change), ..) => change_once(spoke, run, &change).await.map(drop),
        (Step::Approve(digest), ..) => answer_annotation(spoke, run, digest).await,
        (Step::AddFinalizer, ..) => set_finalizer(spoke, run, true).await,
        (Step::AcquireLease, ..) => lease::acquire(&spoke.client, run).await,
        (Step::StartRunner, Some(runner), _) => match spoke.executor.start(run, runner).await {
            Err(Error::Refused(cause)) => {
                let ending = Ending::failed("RunnerFailed", format!("runner {} cannot start: {cause}", runner.name));
                change_once(spoke, run, &Change::End { runner: runner.name.clone(), ending }).await.map(drop)
            }
            started => started,
        },
        (Step::StopRunner, Some(runner), _) => spoke.executor.stop(run, runner).await,
        (Step::ReleaseLease, _, Some(lease)) => cluster::delete(&spoke.client, lease).await,
        (Step::Finalize, ..) => {
            spoke.executor.tidy(run).await?;
            set_finalizer(spoke, run, false).await
        }
        (step, ..) => Err(anyhow::anyhow!("{step:?} does not fit what was observed").into()),
    }
}

async fn answer_annotation(spoke: &Spoke, run: &TerraformRun, digest: String) -> Result<()> {
    let message = match approve(spoke, run, Actor::kubectl(), &digest).await {
        Err(Error::Refused(message)) => message,
        other => return other,
    };
    let run = change(spoke, run, &Change::RefuseApproval { digest: digest.clone(), message: message.clone() }).await?;
    cluster::announce(&spoke.client, &run, EventType::Warning, "ApprovalRefused", &message).await;
    // A refused approval must not take effect later, when nobody expects it.
    if run.annotations().get(metadata::APPROVE) == Some(&digest) {
        cluster::patch_metadata(&spoke.client, &run, json!({"annotations": {metadata::APPROVE: null}})).await?;
    }
    Ok(())
}

async fn set_finalizer(spoke: &Spoke, run: &TerraformRun, present: bool) -> Result<()> {
    let others = run.finalizers().iter().map(String::as_str).filter(|name| *name != metadata::RUNNER_FINALIZER);
    let finalizers: Vec<&str> = others.chain(present.then_some(metadata::RUNNER_FINALIZER)).collect();
    cluster::patch_metadata(&spoke.client, run, json!({"finalizers": finalizers})).await.map(drop)
}
