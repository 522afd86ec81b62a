//! Plan requests: values in an annotation, each answered once. Whoever owns the spec leaves them alone.

use comal_crds::metadata::PLAN_REQUEST;
use comal_crds::{TerraformLayer, TerraformRun};
use kube::{Api, ResourceExt};
use serde_json::json;

use crate::cluster::{self, Object};
use crate::error::{Error, Result, retry_conflicts};
use crate::spoke::Spoke;

const MAX_REQUESTS: usize = 100;

/// The annotation's values, split by whether a run has taken them.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Requests {
    pub handled: Vec<String>,
    pub pending: Vec<String>,
}

impl Requests {
    pub fn of<'a>(layer: &TerraformLayer, runs: impl IntoIterator<Item = &'a TerraformRun>) -> Self {
        let status = layer.status.clone().unwrap_or_default();
        // A run that the status does not know yet was created just before a crash or a conflict.
        let unrecorded = runs.into_iter().filter(|run| Some(run.spec.number) > status.last_run_number);
        let taken: Vec<&String> =
            unrecorded.flat_map(|run| &run.spec.requests).chain(&status.handled_requests).collect();
        let values = layer.annotations().get(PLAN_REQUEST).map_or("", String::as_str).rsplit(',').map(str::trim);
        let mut values: Vec<String> =
            values.filter(|value| !value.is_empty()).take(MAX_REQUESTS).map(bounded).collect();
        values.reverse();
        let (handled, pending) = values.into_iter().partition(|value| taken.contains(&value));
        Self { handled, pending }
    }
}

fn bounded(value: &str) -> String {
    if value.len() > 128 { crate::keys::hash(&[value]) } else { value.to_owned() }
}

/// Adds a request, unless it was added before.
pub async fn request_plan(spoke: &Spoke, namespace: &str, name: &str, id: &str) -> Result<()> {
    let layers = Api::<TerraformLayer>::namespaced(spoke.client.clone(), namespace);
    let read = async || {
        layers.get_opt(name).await?.ok_or_else(|| Error::refused(format!("there is no layer {namespace}/{name}")))
    };
    let layer = read().await?;
    if layer.spec.suspend == Some(true) {
        return Err(Error::refused("the layer is suspended; set spec.suspend to false first"));
    }
    // With no code there will be no run, so the one who asked hears the cause now.
    super::fresh_target(spoke, &layer).await?.map_err(Error::refused)?;
    retry_conflicts(|| async {
        let layer = read().await?;
        let runs = super::read_runs(&spoke.client, layer.namespace_str(), name).await?;
        let Requests { handled, pending } = Requests::of(&layer, &runs);
        if handled.iter().chain(&pending).chain(runs.iter().flat_map(|run| &run.spec.requests)).any(|known| known == id)
        {
            return Ok(());
        }
        let Some(room) = (MAX_REQUESTS - 1).checked_sub(pending.len()) else {
            return Err(Error::refused(format!("{MAX_REQUESTS} plan requests are waiting for this layer already")));
        };
        // A few answered ones stay, so that a late repeat of their command is still recognised.
        let remembered = &handled[handled.len().saturating_sub(room.min(20))..];
        let value = [remembered, &pending, &[id.to_owned()]].concat().join(",");
        cluster::patch_metadata(&spoke.client, &layer, json!({"annotations": {PLAN_REQUEST: value}})).await.map(drop)
    })
    .await
}
