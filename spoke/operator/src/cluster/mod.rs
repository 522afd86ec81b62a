//! Talking to the API server.

mod cache;
mod conditions;
mod groups;
pub mod names;
pub mod secrets;
mod subscribers;
mod thrift;
mod turns;

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
pub use cache::Cache;
use comal_crds::{
    TerraformFreeze, TerraformLayer, TerraformOverride, TerraformPolicy, TerraformRepository, TerraformRun, metadata,
};
pub use conditions::Conditions;
use futures::{Stream, StreamExt, stream};
use jiff::Timestamp;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::coordination::v1::Lease;
use kube::api::{DeleteParams, ListParams, Patch};
use kube::config::KubeConfigOptions;
use kube::runtime::controller::Action;
use kube::runtime::events::{Event, EventType, Recorder};
use kube::runtime::watcher;
use kube::{Api, Client, Config, Resource, ResourceExt};
use serde::de::DeserializeOwned;
use serde_json::json;
pub use subscribers::Subscribers;
use thrift::Thrift;
pub use turns::{Turns, yielding_if_slow};

use crate::error::Result;

/// A namespaced kind that the spoke reads.
pub trait Object:
    Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + DeserializeOwned + Send + Sync + 'static
{
    /// Every stored object of such a kind has a namespace, a name and a UID.
    fn namespace_str(&self) -> &str {
        self.meta().namespace.as_deref().unwrap_or_default()
    }

    fn name_str(&self) -> &str {
        self.meta().name.as_deref().unwrap_or_default()
    }

    fn uid_str(&self) -> &str {
        self.meta().uid.as_deref().unwrap_or_default()
    }

    /// The API for kind `K` in this object's namespace.
    fn api<K: Object>(&self, client: &Client) -> Api<K> {
        Api::namespaced(client.clone(), self.namespace_str())
    }
}

impl<K> Object for K where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope>
        + Clone
        + Debug
        + DeserializeOwned
        + Send
        + Sync
        + 'static
{
}

pub struct Caches {
    pub repositories: Cache<TerraformRepository>,
    pub layers: Cache<TerraformLayer>,
    pub runs: Cache<TerraformRun>,
    pub leases: Cache<Lease>,
    pub freezes: Cache<TerraformFreeze>,
    pub overrides: Cache<TerraformOverride>,
    pub policies: Cache<TerraformPolicy>,
}

impl Caches {
    /// Returns once every cache is filled, so that no controller mistakes "not yet listed" for "gone".
    pub async fn start(client: &Client) -> anyhow::Result<Self> {
        let (all, mut thrift) = (watcher::Config::default, Thrift::default());
        let by_lease = |run: &TerraformRun| vec![names::lease(&run.spec.layer)];
        let (repositories, layers, runs, leases, freezes, overrides, policies) = tokio::try_join!(
            Cache::start(client, all()),
            Cache::start_grouped(client, all(), crate::dependency::groups, |_| ()),
            Cache::start_grouped(client, all(), by_lease, move |run| thrift.shrink(run)),
            Cache::start(client, all().labels(metadata::LAYER_LABEL)),
            Cache::start(client, all()),
            Cache::start(client, all()),
            Cache::start(client, all()),
        )?;
        Ok(Self { repositories, layers, runs, leases, freezes, overrides, policies })
    }

    /// Whenever a freeze, an override or a policy changes. Any of them may concern any layer.
    pub fn restraints(&self) -> impl Stream<Item = ()> + use<> {
        let of_freezes = stream::select(self.freezes.changes().map(drop), self.overrides.changes().map(drop));
        stream::select(of_freezes, self.policies.changes().map(drop))
    }
}

impl Cache<TerraformRun> {
    /// Of every purpose, and those of earlier namesakes too.
    pub fn of_layer(
        &self,
        namespace: &str,
        layer: &str,
        keep: impl Fn(&TerraformRun) -> bool,
    ) -> Vec<Arc<TerraformRun>> {
        self.under_lease(namespace, &names::lease(layer), |run| run.spec.layer == layer && keep(run))
    }

    /// Those of the layer that has a Lease of this name.
    pub fn under_lease(
        &self,
        namespace: &str,
        lease: &str,
        keep: impl Fn(&TerraformRun) -> bool,
    ) -> Vec<Arc<TerraformRun>> {
        self.groups().get(namespace, lease).iter().filter(|run| keep(run)).cloned().collect()
    }
}

pub async fn connect(context: Option<&str>) -> anyhow::Result<Client> {
    let config = match context {
        Some(context) => {
            Config::from_kubeconfig(&KubeConfigOptions { context: Some(context.to_owned()), ..Default::default() })
                .await?
        }
        None => Config::infer().await.context("found no cluster; set KUBECONFIG")?,
    };
    let address = config.cluster_url.clone();
    let client = Client::try_from(config)?;
    client.apiserver_version().await.with_context(|| format!("cannot reach the API server at {address}"))?;
    Ok(client)
}

async fn check_access<K: Object>(client: &Client) -> anyhow::Result<()> {
    match Api::<K>::all(client.clone()).list_metadata(&ListParams::default().limit(1)).await {
        Err(kube::Error::Api(status)) if status.code == 404 => {
            bail!("the {} CRD is not installed; run `comal-spoke crds | kubectl apply -f -`", K::kind(&()))
        }
        listed => listed.map(drop).with_context(|| format!("cannot list {} in all namespaces", K::plural(&()))),
    }
}

/// Reconciles again at that time, if nothing changes before.
pub fn wake_at(time: Option<Timestamp>) -> Action {
    let wait = |time: Timestamp| Duration::try_from(time.duration_since(Timestamp::now())).unwrap_or_default();
    // The scheduler's timers do not reach as far as the longest period.
    time.map_or_else(Action::await_change, |time| Action::requeue(wait(time).min(Duration::from_hours(24))))
}

/// Merges `changes` into the object's metadata, unless the object changed since it was read.
pub async fn patch_metadata<K: Object>(client: &Client, object: &K, mut changes: serde_json::Value) -> Result<K> {
    changes["resourceVersion"] = json!(object.resource_version());
    let patch = Patch::Merge(json!({"metadata": changes}));
    Ok(object.api::<K>(client).patch(object.name_str(), &Default::default(), &patch).await?)
}

/// Deletes this very object, not a namesake. It is no error if it is gone.
pub async fn delete<K: Object>(client: &Client, object: &K) -> Result<()> {
    delete_within(client, object, None).await
}

/// The same, with a grace period in place of the object's own.
pub async fn delete_within<K: Object>(client: &Client, object: &K, grace_period_seconds: Option<u32>) -> Result<()> {
    let same = kube::api::Preconditions { uid: object.uid(), resource_version: None };
    let params = DeleteParams { grace_period_seconds, ..DeleteParams::background().preconditions(same) };
    match object.api::<K>(client).delete(object.name_str(), &params).await {
        Err(kube::Error::Api(status)) if matches!(status.code, 404 | 409) => Ok(()),
        deleted => Ok(deleted.map(drop)?),
    }
}

/// Adds an Event for `kubectl describe`. Events are a courtesy, so a failure is only logged.
pub async fn announce<K: Resource<DynamicType = ()>>(
    client: &Client,
    object: &K,
    type_: EventType,
    reason: &str,
    note: &str,
) {
    let note = Some(comal_model::clip(note, 1024));
    let event = Event { type_, reason: reason.to_owned(), note, action: "Reconcile".to_owned(), secondary: None };
    if let Err(error) =
        Recorder::new(client.clone(), "comal-spoke".into()).publish(&event, &object.object_ref(&())).await
    {
        tracing::debug!(%error, "cannot publish an event");
    }
}
