//! Writes the hub's requests into a layer's annotations, as a person with kubectl would.

use comal_crds::TerraformLayer;
use comal_crds::metadata::{ONE_OFF, PLAN_REQUEST, REQUESTERS, UNLOCK};
use comal_model::PlanOptions;
use kube::Api;
use serde_json::json;

use super::decide::refuse_unlock;
use super::requests::{MAX_ONE_OFFS, MAX_PLAN_REQUESTS, OneOff, Requests, one_off_lines, requester_lines};
use crate::cluster;
use crate::error::{Error, Result, retry_conflicts};
use crate::spoke::Spoke;

/// One of the hub's commands.
pub struct Request<'a> {
    pub namespace: &'a str,
    pub layer: &'a str,
    pub id: &'a str,
    pub by: &'a str,
}

pub fn refuse_if_suspended(layer: &TerraformLayer) -> Result<()> {
    let remedy = if layer.spec.suspend == Some(true) { "set spec.suspend to false" } else { "resume it" };
    if layer.is_suspended() { Err(Error::refused(format!("the layer is suspended; {remedy} first"))) } else { Ok(()) }
}

pub async fn request_plan(spoke: &Spoke, request: &Request<'_>) -> Result<()> {
    ask(spoke, request, PLAN_REQUEST, |layer, Requests { handled, plans, .. }| {
        refuse_if_suspended(layer)?;
        let room = (MAX_PLAN_REQUESTS - 1).checked_sub(plans.len()).ok_or_else(|| too_many(MAX_PLAN_REQUESTS))?;
        let answered: Vec<&String> = handled.iter().filter(|key| !key.contains([' ', ','])).collect();
        // A few answered ones stay, so that a late repeat of their command is still recognised.
        let remembered = answered[answered.len().saturating_sub(room.min(20))..].iter().copied();
        Ok(remembered.chain(plans).map(String::as_str).chain([request.id]).collect::<Vec<_>>().join(","))
    })
    .await
}

pub async fn request_one_off(spoke: &Spoke, request: &Request<'_>, options: &PlanOptions) -> Result<()> {
    options.check().map_err(Error::Refused)?;
    let line = format!("{} {options}", request.id);
    OneOff::parse(&line).map_err(Error::Refused)?;
    ask(spoke, request, ONE_OFF, |layer, requests| {
        refuse_if_suspended(layer)?;
        let mut lines: Vec<&str> = one_off_lines(layer).collect();
        if lines.len() == MAX_ONE_OFFS {
            let is_pending = |line: &str| OneOff::parse(line).is_ok_and(|one_off| requests.one_offs.contains(&one_off));
            lines.remove(lines.iter().position(|line| !is_pending(line)).ok_or_else(|| too_many(MAX_ONE_OFFS))?);
        }
        lines.push(&line);
        Ok(lines.join("\n"))
    })
    .await
}

pub async fn request_unlock(spoke: &Spoke, request: &Request<'_>, lock_id: &str) -> Result<()> {
    ask(spoke, request, UNLOCK, |layer, requests| {
        if requests.unlock.is_some() {
            return Err(Error::refused("an unlock is waiting for this layer already"));
        }
        let lock = layer.status.as_ref().and_then(|status| status.state_lock.as_ref());
        refuse_unlock(lock, lock_id)
            .map_or_else(|| Ok(format!("{lock_id} {}", request.id)), |refusal| Err(Error::Refused(refusal)))
    })
    .await
}

fn too_many(most: usize) -> Error {
    Error::refused(format!("{most} such requests are waiting for this layer already"))
}

/// Sets the annotation to `value`, unless the request was added before.
async fn ask(
    spoke: &Spoke,
    &Request { namespace, layer: name, id, by }: &Request<'_>,
    annotation: &str,
    value: impl Fn(&TerraformLayer, &Requests) -> Result<String>,
) -> Result<()> {
    let layers = Api::<TerraformLayer>::namespaced(spoke.client.clone(), namespace);
    let read = async || {
        layers.get_opt(name).await?.ok_or_else(|| Error::refused(format!("there is no layer {namespace}/{name}")))
    };
    // With no code there will be no run, so the one who asked hears the cause now.
    super::fresh_target(spoke, &read().await?, None).await?.map_err(Error::refused)?;
    retry_conflicts(|| async {
        let layer = read().await?;
        let runs = super::read_runs(spoke, &layer).await?;
        let written = layer.metadata.annotations.as_ref().and_then(|annotations| annotations.get(annotation));
        let is_written = written.is_some_and(|written| written.split([',', ' ', '\n']).any(|word| word == id));
        if is_written || runs.iter().flat_map(|run| &run.spec.requests).any(|known| known == id) {
            return Ok(());
        }
        let requests = Requests::of(&layer, runs.iter().map(|run| &**run));
        let open = requester_lines(&layer).filter(|(id, _)| requests.is_open(id));
        let requesters: Vec<_> = open.chain([(id, by)]).map(|(id, by)| format!("{id} {by}")).collect();
        let annotations =
            json!({"annotations": {annotation: value(&layer, &requests)?, REQUESTERS: requesters.join("\n")}});
        cluster::patch_metadata(&spoke.client, &layer, annotations).await.map(drop)
    })
    .await
}
