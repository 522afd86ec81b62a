//! Once the faults have stopped: waits for the fleet to settle, and reads how it stands.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use comal_api::{AuditEntry, Command};
use comal_crds::TerraformLayer;
use comal_e2e::lab::hub::NAMESPACE;
use comal_e2e::lab::replicated::REPLICAS;
use comal_e2e::process::Run;
use comal_e2e::tenant::Tenant;
use comal_e2e::wait;
use comal_model::SyncStatus;
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::check;
use crate::client::Client;
use crate::journal::{Ending, Entry, LayerEnding, Request, Standing, release};
use crate::site::{Layer, Site, container, pods};

const BETWEEN_LOOKS: Duration = Duration::from_secs(1);
/// An idle layer that is not as its code says gets a request this often, which saves waiting for its period.
const BETWEEN_REQUESTS: Duration = Duration::from_secs(20);

/// Looks until it finds all at rest together. When its patience ends, it gives what it sees.
pub fn settle(site: &Site, client: &Client<'_>) -> Ending {
    // On a slow machine, the periodic checks would leave no such moment.
    for layer in &site.layers {
        let rarely = json!({"driftDetection": {"period": "720h"}});
        tenant(site, layer).patch(&format!("terraformlayer/{}", layer.name), rarely);
    }
    let (deadline, mut asked) = (Instant::now() + wait::PATIENCE, HashMap::<&str, Instant>::new());
    while Instant::now() < deadline {
        let mut is_at_rest = true;
        for layer in &site.layers {
            let standing = in_cluster(site, layer);
            let is_right = standing.status == SyncStatus::Synced && site.world.has_its_setting(&layer.id);
            is_at_rest &= is_right && standing.is_idle();
            let is_due = asked.get(layer.id.as_str()).is_none_or(|at| at.elapsed() > BETWEEN_REQUESTS);
            if !is_right && standing.is_idle() && is_due && client.ask(layer, &Request::Plan) {
                asked.insert(&layer.id, Instant::now());
            }
        }
        if is_at_rest && let Ok(ending) = read(site, client) {
            let mut entries = site.world.journal.entries();
            entries.push(Entry::Ended(ending.clone()));
            if check::has_settled(&entries) {
                return ending;
            }
        }
        std::thread::sleep(BETWEEN_LOOKS);
    }
    read(site, client).unwrap_or_else(|error| panic!("the hub has not recovered: {error}"))
}

/// The clusters first, so that whatever happens meanwhile shows as a difference.
fn read(site: &Site, client: &Client<'_>) -> Result<Ending, String> {
    let layers = site.layers.iter().map(|layer| Ok((layer.id.clone(), read_layer(site, client, layer)?)));
    let (layers, replicas) = (layers.collect::<Result<_, String>>()?, on_replicas(site)?);
    let commands = client.list::<Command>("/commands")?.into_iter().map(|it| (it.id, (it.state, it.message)));
    Ok(Ending { layers, replicas, commands: commands.collect() })
}

fn tenant<'a>(site: &'a Site, layer: &Layer) -> &'a Tenant {
    site.tenants.iter().find(|tenant| tenant.namespace == layer.namespace).expect("a layer has a tenant")
}

fn read_layer(site: &Site, client: &Client<'_>, layer: &Layer) -> Result<LayerEnding, String> {
    let standing = in_cluster(site, layer);
    let handle = comal_e2e::layer::Layer { tenant: tenant(site, layer), name: layer.name.to_owned() };
    let runs = handle.runs().into_iter().map(|run| (run.name_any(), run.status.unwrap_or_default().phase)).collect();
    let state = ids(&handle.state());
    let on_hub = client.list::<comal_api::Run>(&format!("{}/runs", layer.path()))?;
    let applies = client.list::<AuditEntry>(&format!("/audit?action=apply&subject={}", handle.address()))?;
    Ok(LayerEnding {
        standing,
        runs,
        state,
        runs_on_hub: on_hub.into_iter().filter(|run| !run.removed).map(|run| (run.name, run.phase)).collect(),
        audited: applies.iter().filter_map(|entry| Some(entry.message.split_once(':')?.0.to_owned())).collect(),
        has_its_setting: site.world.has_its_setting(&layer.id),
    })
}

fn ids(state: &Value) -> BTreeMap<String, String> {
    let resources = state["resources"].as_array().into_iter().flatten().filter(|it| it["name"] == "release");
    let instances = resources.flat_map(|resource| resource["instances"].as_array().into_iter().flatten());
    let entry = |instance: &Value| {
        let index = usize::try_from(instance["index_key"].as_u64()?).ok()?;
        Some((release(index), instance["attributes"]["id"].as_str()?.to_owned()))
    };
    instances.filter_map(entry).collect()
}

fn in_cluster(site: &Site, layer: &Layer) -> Standing {
    let status = tenant(site, layer).get::<TerraformLayer>(layer.name).and_then(|it| it.status).unwrap_or_default();
    Standing {
        status: status.status.unwrap_or_default(),
        reason: status.reason,
        digest: status.plan.map(|plan| plan.digest),
        applied_commit: status.last_applied.map(|applied| applied.commit).unwrap_or_default(),
        checked_at: status.checked_at.map(|time| time.as_millisecond()),
        active_run: status.active_run,
        waiting_run: status.waiting_run,
    }
}

/// Each lists layers from its own memory, so each is asked, in its own pod.
fn on_replicas(site: &Site) -> Result<Vec<BTreeMap<String, Standing>>, String> {
    let (centre, token) = (&site.fleet.centre, &site.fleet.hub.token);
    let mut replicas = pods(centre, NAMESPACE)?;
    replicas.retain(|pod| container(pod).is_some());
    if replicas.len() != REPLICAS {
        return Err(format!("{} replicas run", replicas.len()));
    }
    let list = |pod: String| {
        let comal = format!("env COMAL_HUB=http://127.0.0.1:8080 COMAL_TOKEN={token} comal layers -o json");
        let json = centre.kubectl(&format!("--namespace {NAMESPACE} exec {pod} -- {comal}")).attempt()?;
        let layers: Vec<comal_api::Layer> = serde_json::from_str(&json).map_err(|error| error.to_string())?;
        Ok(layers.into_iter().map(|layer| (format!("{}/{}", layer.cluster, layer.name), on_hub(layer))).collect())
    };
    replicas.iter().map(ResourceExt::name_any).map(list).collect()
}

fn on_hub(layer: comal_api::Layer) -> Standing {
    Standing {
        status: layer.status,
        reason: layer.reason,
        digest: layer.plan.map(|plan| plan.digest),
        applied_commit: layer.applied_commit,
        checked_at: layer.checked_at.map(|time| time.as_millisecond()),
        active_run: layer.active_run,
        waiting_run: layer.waiting_run,
    }
}
