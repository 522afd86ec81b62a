//! Layers: what each needs next, and how it stands.

mod controller;
mod decide;
mod effective;
mod history;
mod requests;
mod schedule;
mod status;
mod target;
#[cfg(test)]
mod tests;

use comal_crds::{TerraformLayer, TerraformRun, metadata};
pub use controller::control;
pub use effective::{Effective, allows_namespace, repository_ref};
use kube::Client;
use kube::api::ListParams;
pub use requests::request_plan;
pub use target::{Target, fresh_target, read_repository};

use crate::cluster::{Object, names};
use crate::error::Result;

/// The runs of the layer with this name, and of earlier namesakes, straight from the API server.
pub async fn read_runs(client: &Client, namespace: &str, layer: &str) -> Result<Vec<TerraformRun>> {
    let of_layer = ListParams::default().labels(&format!("{}={}", metadata::LAYER_LABEL, names::label(layer)));
    let runs = kube::Api::<TerraformRun>::namespaced(client.clone(), namespace).list(&of_layer).await?;
    Ok(runs.into_iter().filter(|run| run.spec.layer == layer).collect())
}

/// The run's own layer, straight from the API server. `None` if it is gone, going, or replaced by a namesake.
pub async fn read_owner(client: &Client, run: &TerraformRun) -> Result<Option<TerraformLayer>> {
    let layer = run.api::<TerraformLayer>(client).get_opt(&run.spec.layer).await?;
    Ok(layer.filter(|layer| layer.uid_str() == run.spec.layer_uid && layer.metadata.deletion_timestamp.is_none()))
}
