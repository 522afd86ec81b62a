//! Observes a layer, takes the steps that `decide` names, and writes its status.

use std::sync::Arc;
use std::time::Duration;

use comal_crds::{LayerStatus, RunSpec, TerraformLayer, TerraformRepository, TerraformRun, metadata};
use comal_model::{SyncStatus, clip};
use futures::{StreamExt, stream};
use jiff::Timestamp;
use kube::runtime::Controller;
use kube::runtime::controller::Action;
use kube::runtime::events::EventType;
use kube::runtime::reflector::ObjectRef;
use kube::{Resource, ResourceExt};
use serde_json::json;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::decide::{Observed, Step};
use super::reading::read_runs_through;
use super::requests::Requests;
use super::target::{Source, cached_repository, known_source, read_repository, refresh_source, upstream};
use crate::cluster::{self, Object, Turns, names, yielding_if_slow};
use crate::dependency;
use crate::error::{Error, Result};
use crate::run::{self, Change, RunExt};
use crate::spec::repository_ref;
use crate::spoke::Spoke;

const FETCH_PATIENCE: Duration = Duration::from_secs(10);

struct Rations {
    /// By repository. After a push, all its layers wait for the same commit to be read.
    glances: Turns<Option<ObjectRef<TerraformRepository>>>,
    /// For the work on the API server. Each at once takes a connection, with its buffers.
    steps: Semaphore,
}

type Turn<'a> = Option<SemaphorePermit<'a>>;

enum Glance {
    Rest(Option<Timestamp>),
    /// With the layer's requests, if any is open.
    Act(Option<Requests>),
}

pub async fn control(spoke: Arc<Spoke>) {
    let caches = &spoke.caches;
    let edited = caches.repositories.changes().map(|repository| ObjectRef::from_obj(&*repository));
    let layers = caches.layers.clone();
    let of_repository = stream::select(edited, spoke.sources.changes()).flat_map(move |repository| {
        let users = layers.filter(|layer| repository_ref(layer).as_ref() == Some(&repository));
        stream::iter(users.into_iter().map(|layer| ObjectRef::from_obj(&*layer)))
    });
    let own_runs = caches.runs.changes().filter(|run| std::future::ready(!run.is_speculative()));
    let of_run = own_runs.map(|run| ObjectRef::new(&run.spec.layer).within(run.namespace_str()));
    let layers = caches.layers.clone();
    let of_restraint = caches.restraints().flat_map(move |()| {
        stream::iter(layers.filter(|_| true).into_iter().map(|layer| ObjectRef::from_obj(&*layer)))
    });
    // Not the controller's own limit, under which layers that wait for a slow forge would hold up all others.
    let rations = Arc::new(Rations { glances: Turns::new(32), steps: Semaphore::new(8) });
    Controller::for_shared_stream(caches.layers.all_then_changes(), caches.layers.store())
        .reconcile_on(of_repository)
        .reconcile_on(of_run)
        .reconcile_on(dependency::changes(&caches.layers))
        .reconcile_on(of_restraint)
        .reconcile_on(spoke.watches.changes())
        .run(
            move |layer, spoke: Arc<Spoke>| {
                let rations = rations.clone();
                async move { spoke.metrics.timed("layer", reconcile(layer, &spoke, &rations)).await }
            },
            |layer, error, _| error.retry(&*layer),
            spoke.clone(),
        )
        .for_each(|_| async {})
        .await;
}

/// Every layer may be in here at once, so what takes room is boxed, and made only in its turn.
async fn reconcile(cached: Arc<TerraformLayer>, spoke: &Spoke, rations: &Rations) -> Result<Action> {
    let repository = cached_repository(spoke, &cached);
    let look = || async {
        let mut turn = rations.glances.take(repository_ref(&cached)).await;
        yielding_if_slow(&mut turn, Box::pin(glance(spoke, &cached, repository.as_deref()))).await
    };
    let asked = match look().await {
        Glance::Rest(wake) => return Ok(cluster::wake_at(wake)),
        Glance::Act(asked) => asked,
    };

    // Someone who pushes and then asks for a plan expects it to be of that push. A new or edited
    // layer, too, may name what was pushed a moment ago, but its status should not wait for long.
    let fetch = || refresh_source(spoke, &cached, repository.as_deref());
    if asked.is_some() {
        fetch().await;
    } else if cached.status.as_ref().and_then(|status| status.observed_generation) != cached.metadata.generation {
        let _ = tokio::time::timeout(FETCH_PATIENCE, fetch()).await;
    }

    // A new commit's submodules are fetched by the first look at it, which must not be in a turn that all share.
    look().await;
    let turn = rations.steps.acquire().await.ok();
    Box::pin(act(spoke, &cached, asked.unwrap_or_default(), turn)).await
}

/// The caches say whether there is anything to do. They may lag behind the spoke's own writes,
/// so what is then done is decided again from the API server.
async fn glance(spoke: &Spoke, cached: &TerraformLayer, repository: Option<&TerraformRepository>) -> Glance {
    let runs = spoke.caches.runs.of_layer(cached.namespace_str(), cached.name_str(), |_| true);
    let seen = observed(spoke, cached.clone(), repository, runs).await;
    let now = Timestamp::now();
    let (status, wake) = seen.status(now);
    let is_asked = seen.has_open_request(now);
    if !is_asked && is_unchanged(&seen, &status, now) && seen.next_step(now).is_none() {
        return Glance::Rest(wake);
    }
    Glance::Act(is_asked.then_some(seen.requests))
}

async fn act(spoke: &Spoke, cached: &TerraformLayer, fetched_for: Requests, mut turn: Turn<'_>) -> Result<Action> {
    let mut started = 0;
    while let Some(mut observed) = observe(spoke, cached, started, &mut turn).await? {
        // A later request has its own event, and its own fetch.
        observed.requests.limit_to(&fetched_for);
        let now = Timestamp::now();
        let step = observed.next_step(now);
        let is_start = matches!(step, Some(Step::Start(_)));
        if let Some(Step::Start(spec)) = &step {
            started = spec.number;
        }
        // The run stays in sight until the cache hears of its end, which then brings the next step.
        let is_last = matches!(step, Some(Step::Prune { .. }));
        let failure = match step {
            None => None,
            Some(step) => match take(spoke, &observed, step).await {
                Ok(()) if is_last => None,
                Ok(()) => continue,
                Err(Error::Conflict) => return Err(Error::Conflict),
                Err(failure) => Some(failure),
            },
        };
        observed.obstacle = failure.as_ref().filter(|_| is_start).map(|failure| clip(&failure.to_string(), 1024));
        let (status, wake) = observed.status(now);
        if !is_unchanged(&observed, &status, now) {
            write_status(spoke, observed.layer, status).await?;
        }
        return failure.map_or(Ok(cluster::wake_at(wake)), Err);
    }
    Ok(Action::await_change())
}

/// Until its first fetch, a restarted spoke knows less than the status says, so it leaves it alone while it counts.
fn is_unchanged(observed: &Observed, status: &LayerStatus, now: Timestamp) -> bool {
    observed.layer.status.as_ref().is_some_and(|written| {
        let counts = written.observed_generation == status.observed_generation && !written.is_overdue(now);
        written == status || (matches!(observed.source, Source::Pending) && counts)
    })
}

async fn observe(
    spoke: &Spoke,
    cached: &TerraformLayer,
    started: u32,
    turn: &mut Turn<'_>,
) -> Result<Option<Observed>> {
    let layer = cached.api::<TerraformLayer>(&spoke.client).get_opt(cached.name_str()).await?;
    let Some(layer) = layer.filter(|layer| layer.metadata.deletion_timestamp.is_none()) else { return Ok(None) };
    let runs = read_runs_through(spoke, &layer, started).await?;
    let repository = read_repository(spoke, &layer).await?;
    Ok(Some(yielding_if_slow(turn, Box::pin(observed(spoke, layer, repository.as_ref(), runs))).await))
}

async fn observed(
    spoke: &Spoke,
    layer: TerraformLayer,
    repository: Option<&TerraformRepository>,
    runs: Vec<Arc<TerraformRun>>,
) -> Observed {
    let mut observed = Observed::new(layer, runs, spoke.options.retry_delay);
    let reads = observed.history.reads();
    let source = known_source(spoke, &observed.layer, repository, reads).await;
    observed.upstream = upstream(spoke, &observed.layer, repository, reads).await;
    let layer = &observed.layer;
    observed.wanted_outputs = dependency::wanted_outputs(&spoke.caches.layers, layer.namespace_str(), layer.name_str());
    observed.coverage = spoke.watches.coverage(layer);
    observed.with_source(source, Timestamp::now())
}

async fn take(spoke: &Spoke, observed: &Observed, step: Step) -> Result<()> {
    let find = |name: &str| observed.history.runs().find(|run| run.name_str() == name).ok_or(Error::Conflict);
    match step {
        Step::Start(spec) => create_run(spoke, &observed.layer, *spec).await,
        Step::Supersede { run, message } => {
            run::change_once(spoke, find(&run)?, &Change::Supersede(message)).await.map(drop)
        }
        Step::AutoApprove { run, by } => {
            let run = find(&run)?;
            let digest = run.plan().map(|plan| plan.digest.clone()).unwrap_or_default();
            run::change_once(spoke, run, &Change::Approve { by, digest }).await.map(drop)
        }
        Step::ForgetUnlock { refusal } => {
            if let Some(refusal) = refusal {
                cluster::announce(&spoke.client, &observed.layer, EventType::Warning, "UnlockRefused", &refusal).await;
            }
            let removal = json!({"annotations": {metadata::UNLOCK: null}});
            cluster::patch_metadata(&spoke.client, &observed.layer, removal).await.map(drop)
        }
        Step::Prune { run } => cluster::delete(&spoke.client, find(&run)?).await,
    }
}

async fn create_run(spoke: &Spoke, layer: &TerraformLayer, spec: RunSpec) -> Result<()> {
    let mut run = TerraformRun::new(&names::run(&spec.layer, spec.number), spec);
    run.labels_mut().insert(metadata::LAYER_LABEL.into(), names::label(layer.name_str()));
    run.owner_references_mut().extend(layer.controller_owner_ref(&()));
    run.finalizers_mut().push(metadata::RUNNER_FINALIZER.into());
    layer.api::<TerraformRun>(&spoke.client).create(&Default::default(), &run).await?;
    Ok(())
}

async fn write_status(spoke: &Spoke, mut layer: TerraformLayer, status: LayerStatus) -> Result<()> {
    let previous = layer.status.replace(status.clone()).unwrap_or_default();
    layer.api::<TerraformLayer>(&spoke.client).replace_status(layer.name_str(), &Default::default(), &layer).await?;
    if (previous.status, &previous.reason) != (status.status, &status.reason) {
        let kind = if status.status == Some(SyncStatus::Failed) { EventType::Warning } else { EventType::Normal };
        cluster::announce(&spoke.client, &layer, kind, &status.reason, &status.message).await;
    }
    Ok(())
}
