//! A layer's runs and a run's layer, as the API server has them now.

use std::sync::Arc;

use comal_crds::{TerraformLayer, TerraformRun, metadata};
use kube::Client;
use kube::api::ListParams;

use crate::cluster::{Object, names};
use crate::error::Result;
use crate::run::RunExt;
use crate::spoke::Spoke;

/// With more runs that the cache may have missed, a list is quicker than asking for each.
const MOST_UNSEEN: u32 = 8;

/// Those of the layer with this name and of earlier namesakes, without pull requests'. One that was deleted a moment
/// ago may be among them.
///
/// A list costs the API server as much as the namespace has runs, whatever its selector. So this asks by name: for
/// those that may still change, and for the numbers that come next.
pub async fn read_runs(spoke: &Spoke, layer: &TerraformLayer) -> Result<Vec<Arc<TerraformRun>>> {
    read_runs_through(spoke, layer, 0).await
}

/// For a caller that has just `started` the run of that number, which neither the cache nor the status need know.
pub async fn read_runs_through(spoke: &Spoke, layer: &TerraformLayer, started: u32) -> Result<Vec<Arc<TerraformRun>>> {
    let (api, name) = (layer.api::<TerraformRun>(&spoke.client), layer.name_str());
    let is_own = |run: &TerraformRun| run.spec.layer == name && !run.is_speculative();
    let cached = spoke.caches.runs.of_layer(layer.namespace_str(), name, is_own);
    let newest = cached.iter().map(|run| run.spec.number).max().unwrap_or(0);
    let recorded = layer.status.as_ref().and_then(|status| status.last_run_number).unwrap_or(0).max(started);
    if recorded.saturating_sub(newest) > MOST_UNSEEN {
        let of_layer = ListParams::default().labels(&format!("{}={}", metadata::LAYER_LABEL, names::label(name)));
        return Ok(api.list(&of_layer).await?.into_iter().filter(is_own).map(Arc::new).collect());
    }
    let (mut runs, open): (Vec<_>, Vec<_>) = cached.into_iter().partition(|run| run.is_settled());
    for run in open {
        runs.extend(api.get_opt(run.name_str()).await?.filter(is_own).map(Arc::new));
    }
    for number in (newest..=u32::MAX).skip(1) {
        match api.get_opt(&names::run(name, number)).await? {
            None if number > recorded => break,
            found => runs.extend(found.filter(is_own).map(Arc::new)),
        }
    }
    Ok(runs)
}

/// `None` if it is gone, going, or replaced by a namesake.
pub async fn read_owner(client: &Client, run: &TerraformRun) -> Result<Option<TerraformLayer>> {
    let layer = run.api::<TerraformLayer>(client).get_opt(&run.spec.layer).await?;
    Ok(layer.filter(|layer| layer.uid_str() == run.spec.layer_uid && layer.metadata.deletion_timestamp.is_none()))
}
