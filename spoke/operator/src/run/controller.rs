//! Observes a run, its Lease and its runner, and takes the steps that `decide` names.

use std::sync::Arc;

use comal_crds::{Runner, TerraformLayer, TerraformRun, metadata};
use comal_model::RunPhase;
use futures::{StreamExt, stream};
use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::Lease;
use kube::ResourceExt;
use kube::runtime::Controller;
use kube::runtime::controller::Action;
use kube::runtime::reflector::ObjectRef;
use serde_json::json;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::decide::{Holder, Observed, Step};
use super::gates::{self, Hold};
use super::{Change, Ending, NOT_STARTED, RunExt, annotation, change_once, lease, reread};
use crate::cluster::{self, Object, names};
use crate::error::{Error, Result};
use crate::executor::Liveness;
use crate::layer::{cached_repository, effective, has_yet_to_record};
use crate::policy;
use crate::spec::Effective;
use crate::spoke::Spoke;

pub async fn control(spoke: Arc<Spoke>) {
    let caches = &spoke.caches;
    let refs = |runs: Vec<Arc<TerraformRun>>| stream::iter(runs.into_iter().map(|run| ObjectRef::from_obj(&*run)));
    let [by_lease, by_layer, by_repository, by_restraint] = [(); 4].map(|()| caches.runs.clone());
    let of_lease = caches.leases.changes().flat_map(move |lease| {
        refs(by_lease.under_lease(lease.namespace_str(), lease.name_str(), |run| {
            run.phase().is_active() || lease::is_held_by(&lease, run)
        }))
    });
    let of_layer = caches.layers.changes().flat_map(move |layer| {
        let is_unsettled = |run: &TerraformRun| run.phase().is_active() || !run.finalizers().is_empty();
        refs(by_layer.of_layer(layer.namespace_str(), layer.name_str(), |run| {
            run.spec.layer_uid == layer.uid_str() && is_unsettled(run)
        }))
    });
    let of_repository = caches.repositories.changes().flat_map(move |repository| {
        let name = format!("{}/{}", repository.namespace_str(), repository.name_str());
        refs(by_repository.filter(|run| run.spec.repository == name && run.phase().is_active()))
    });
    let of_restraint = caches.restraints().flat_map(move |()| refs(by_restraint.filter(|run| run.phase().is_active())));
    // A run whose finalizer was forced off is never reconciled again.
    let free_places = caches.runs.changes().for_each(|run| {
        if caches.runs.get(run.namespace_str(), run.name_str()).is_none() {
            spoke.queue.leave(&run);
        }
        std::future::ready(())
    });
    for run in caches.runs.filter(|run| run.runner().is_some()) {
        spoke.queue.attend(&run, repository_cap(&spoke, &run));
    }
    let turns = Arc::new(Semaphore::new(16));
    let controller = Controller::for_shared_stream(caches.runs.all_then_changes(), caches.runs.store())
        .reconcile_on(of_lease)
        .reconcile_on(of_layer)
        .reconcile_on(spoke.executor.changes())
        .reconcile_on(of_repository)
        .reconcile_on(of_restraint)
        .reconcile_on(spoke.queue.calls())
        .run(
            move |run, spoke: Arc<Spoke>| {
                let turns = turns.clone();
                async move { spoke.metrics.timed("run", reconcile(run, &spoke, &turns)).await }
            },
            |run, error, _| error.retry(&*run),
            spoke.clone(),
        );
    tokio::join!(controller.for_each(|_| async {}), free_places);
}

async fn reconcile(cached: Arc<TerraformRun>, spoke: &Spoke, turns: &Semaphore) -> Result<Action> {
    if let Some(Step::Rest(until)) = glance(spoke, &cached) {
        return Ok(cluster::wake_at(until));
    }
    if let Some(pause) = spoke.queue.pause_of(&cached) {
        return Ok(Action::requeue(pause));
    }
    let turn = turns.acquire().await.ok();
    // Boxed, since thousands may be waiting for their turn, each with room for all that follows.
    Box::pin(act(&cached, spoke, turn)).await
}

/// Most runs are over, or wait for their runner. The caches are enough to see that, since their next change brings
/// another look. Any step is decided again from the API server: a stale view could free a Lease that is in use.
fn glance(spoke: &Spoke, cached: &TerraformRun) -> Option<Step> {
    let liveness = match (cached.runner(), spoke.queue.holds(cached)) {
        (Some(runner), true) => spoke.executor.glance(cached, runner)?,
        (None, false) if !cached.phase().is_active() => Liveness::Missing,
        _ => return None,
    };
    let lease = spoke.caches.leases.get(cached.namespace_str(), &names::lease(&cached.spec.layer));
    let now = Timestamp::now();
    Some(observed(spoke, cached, lease.as_deref(), liveness, now).next_step(now))
}

async fn act(cached: &TerraformRun, spoke: &Spoke, mut turn: Option<SemaphorePermit<'_>>) -> Result<Action> {
    while let Some(run) = reread(spoke, cached).await? {
        // While there is a runner, no step depends on the Lease.
        let (lease, liveness) = match run.runner() {
            Some(runner) => (None, spoke.executor.observe(&run, runner).await?),
            None if run.is_speculative() => (None, Liveness::Missing),
            None => (lease::read(&spoke.client, &run).await?, Liveness::Missing),
        };
        let now = Timestamp::now();
        let mut observed = observed(spoke, &run, lease.as_ref(), liveness, now);
        if observed.needs_place() {
            observed.has_place = spoke.queue.attend(&run, repository_cap(spoke, &run));
        } else {
            spoke.queue.leave(&run);
        }
        match observed.next_step(now) {
            Step::Rest(until) => return Ok(cluster::wake_at(until)),
            step => {
                // An approval fetches, and a slow forge must not hold up other runs.
                turn.take_if(|_| matches!(step, Step::Approve(_)));
                let taken = take(spoke, &run, lease.as_ref(), step).await;
                if let Err(error @ Error::Transient(_)) = &taken {
                    if run.runner().is_none() {
                        spoke.queue.step_aside(&run);
                    }
                    // A quota on Leases, say, would otherwise show only in the spoke's log.
                    let _ = change_once(spoke, &run, &Change::Wait(format!("held up: {error}"))).await;
                }
                taken?;
            }
        }
    }
    spoke.queue.leave(cached);
    Ok(Action::await_change())
}

fn observed<'a>(
    spoke: &Spoke,
    run: &'a TerraformRun,
    lease: Option<&Lease>,
    runner: Liveness,
    now: Timestamp,
) -> Observed<'a> {
    let lease = match lease {
        _ if run.is_speculative() => Holder::NotNeeded,
        None => Holder::Nobody,
        Some(lease) if lease::is_held_by(lease, run) => Holder::ThisRun,
        Some(lease) => {
            let holder = spoke.caches.runs.get(run.namespace_str(), lease::holder(lease));
            let is_working = holder.is_some_and(|holder| lease::is_held_by(lease, &holder) && !holder.lost_its_apply());
            Holder::Other { run: lease::holder(lease).to_owned(), is_working }
        }
    };
    let layer = spoke.caches.layers.get(run.namespace_str(), &run.spec.layer);
    let is_news = layer.as_ref().is_some_and(|layer| has_yet_to_record(layer, run));
    let is_unstarted = run.phase().is_active() && run.runner().is_none();
    let hold = layer.filter(|_| is_unstarted).and_then(|layer| hold(spoke, &layer, run, now));
    Observed { run, lease, runner, hold, is_news, has_place: false, start_timeout: spoke.options.runner_start_timeout }
}

/// While the layer's spec is broken its windows are unknown, so nothing starts. And while its
/// repository cannot be fetched, an apply would only be turned away at the gate.
fn hold(spoke: &Spoke, layer: &TerraformLayer, run: &TerraformRun, now: Timestamp) -> Option<Hold> {
    let repository = cached_repository(spoke, layer);
    if run.is_speculative() {
        return gates::hold(&Effective::merge(layer, repository.as_deref(), &spoke.defaults).ok()?, run, now);
    }
    let mut conditions =
        repository.iter().flat_map(|repository| &repository.status).flat_map(|status| &status.conditions);
    let unready = conditions.find(|condition| condition.type_ == "Ready" && condition.status == "False");
    match (effective(spoke, layer, repository.as_deref(), run.reads()), unready) {
        (Err(problem), _) => Some(Hold { cause: problem.message, until: None }),
        (Ok(_), Some(_)) if run.phase() == RunPhase::Approved => Some(Hold::for_fetch()),
        (Ok(effective), _) => gates::hold(&effective, run, now),
    }
}

fn repository_cap(spoke: &Spoke, run: &TerraformRun) -> usize {
    let (namespace, name) = run.spec.repository.split_once('/').unwrap_or_default();
    let repository = spoke.caches.repositories.get(namespace, name);
    repository.and_then(|repository| repository.spec.max_concurrent_runner_pods).unwrap_or(0) as usize
}

async fn take(spoke: &Spoke, run: &TerraformRun, lease: Option<&Lease>, step: Step) -> Result<()> {
    match (step, run.runner(), lease) {
        (Step::Change(change), ..) => change_once(spoke, run, &change).await.map(drop),
        (Step::Approve(value), ..) => annotation::answer(spoke, run, &value).await,
        (Step::AddFinalizer, ..) => set_finalizer(spoke, run, true).await,
        (Step::AcquireLease, ..) => lease::acquire(&spoke.client, run).await,
        (Step::StartRunner, Some(runner), _) => match start(spoke, run, runner).await {
            Err(Error::Refused(cause)) => {
                let ending = Ending::failed(NOT_STARTED, format!("runner {} cannot start: {cause}", runner.name));
                change_once(spoke, run, &Change::End { runner: runner.name.clone(), ending }).await.map(drop)
            }
            started => started,
        },
        (Step::StopRunner, Some(runner), _) => spoke.executor.stop(run, runner).await,
        (Step::ReleaseLease, _, Some(lease)) => cluster::delete(&spoke.client, lease).await,
        (Step::Finalize, ..) => {
            spoke.executor.tidy(run).await?;
            spoke.journal.add_apply(run).await?;
            set_finalizer(spoke, run, false).await
        }
        (step, ..) => Err(anyhow::anyhow!("{step:?} does not fit what was observed").into()),
    }
}

async fn start(spoke: &Spoke, run: &TerraformRun, runner: &Runner) -> Result<()> {
    policy::admit_runner(spoke, run)?;
    spoke.executor.start(run, runner).await
}

async fn set_finalizer(spoke: &Spoke, run: &TerraformRun, present: bool) -> Result<()> {
    let others = run.finalizers().iter().map(String::as_str).filter(|name| *name != metadata::RUNNER_FINALIZER);
    let finalizers: Vec<&str> = others.chain(present.then_some(metadata::RUNNER_FINALIZER)).collect();
    cluster::patch_metadata(&spoke.client, run, json!({"finalizers": finalizers})).await.map(drop)
}
