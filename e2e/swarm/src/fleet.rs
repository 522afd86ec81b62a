//! A hub's answers and memory with the whole swarm, against a tenth of it, under the same rate of updates.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use comal_e2e::bench::{rounded, setting};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::database::Engine;
use crate::hub::Hub;
use crate::probes::{self, Probe, Times};
use crate::swarm::{Links, Swarm};
use crate::usage::{Meter, memory_kib};
use crate::wire::Wire;

const PROBES: [Probe; 4] = [Probe::List, Probe::Filter, Probe::Overview, Probe::Dispatch];
const WARM_UP: Duration = Duration::from_secs(3);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Figures {
    spokes: usize,
    /// Those that the hub committed and announced.
    updates_per_second: f64,
    #[serde(flatten)]
    times: BTreeMap<Probe, Times>,
    hub_kib: f64,
    hub_peak_kib: f64,
    database_kib: i64,
    cores: Value,
    broken_links: usize,
    hub_errors: usize,
}

pub async fn measure(spokes: usize) -> Value {
    let (whole, engines) = (Swarm::new(spokes), Engine::chosen());
    let round_trip = Duration::from_millis(setting("ROUND_TRIP_MS", 50) as u64);
    let (mut result, mut worst, mut most_memory) = (json!({}), 0_f64, 0_f64);
    for &engine in &engines {
        let (small, _) = on_a_new_hub(engine, &whole.first(spokes.div_ceil(10)), None).await;
        let distance = Some(round_trip).filter(|time| !time.is_zero() && engines.last() == Some(&engine));
        let (large, distant) = on_a_new_hub(engine, &whole, distance).await;
        let ratio = |probe| (probe, rounded(large.times[&probe].p99_ms / small.times[&probe].p99_ms));
        let (ratios, memory) = (BTreeMap::from(PROBES.map(ratio)), rounded(large.hub_kib / spokes as f64));
        (worst, most_memory) = (ratios.values().copied().fold(worst, f64::max), most_memory.max(memory));
        result[engine.name()] = json!({
            "ratios": ratios,
            "hubKibPerCluster": memory,
            "hubKibPerAddedCluster": rounded((large.hub_kib - small.hub_kib) / (large.spokes - small.spokes) as f64),
            "small": small,
            "large": large,
        });
        if let Some(distant) = distant {
            result["distant"] =
                json!({"database": engine.name(), "roundTripMs": round_trip.as_millis(), "large": distant});
        }
    }
    (result["ratio"], result["hubKibPerCluster"]) = (worst.into(), most_memory.into());
    result
}

/// With a round trip, the swarm then connects again from that far away, and is measured a second time.
async fn on_a_new_hub(engine: Engine, swarm: &Swarm, round_trip: Option<Duration>) -> (Figures, Option<Figures>) {
    let hub = Hub::start(engine, swarm).await;
    let links = swarm.connect(&hub.grpc);
    let near = under_load(&hub, swarm, &links).await;
    let Some(round_trip) = round_trip else { return (near, None) };
    links.close(&hub.api).await;
    let wire = Wire::to(&hub.grpc, round_trip);
    (near, Some(under_load(&hub, swarm, &swarm.connect(&wire.address)).await))
}

async fn under_load(hub: &Hub, swarm: &Swarm, links: &Links) -> Figures {
    let connecting = Instant::now();
    links.until_whole(&hub.api).await;
    hub.database.until_noticed().await;
    hub.database.settle().await;
    eprintln!("{} spokes were linked and settled in {:.1?}", swarm.size(), connecting.elapsed());
    let (database_kib, updates) = (hub.database.bytes().await / 1024, Cell::new(0));
    let (probes, length) = ((&PROBES[..], setting("PROBES", 25)), Duration::from_secs(setting("SECONDS", 40) as u64));
    let measuring = async {
        probes::run(&hub.api, swarm, probes, sleep(WARM_UP)).await;
        let (meter, started) = (Meter::start(hub.daemon.id()), Instant::now());
        updates.set(0);
        let times = probes::run(&hub.api, swarm, probes, sleep(length)).await;
        Figures {
            spokes: swarm.size(),
            updates_per_second: rounded(updates.get() as f64 / started.elapsed().as_secs_f64()),
            times,
            hub_kib: memory_kib(hub.daemon.id(), "VmRSS"),
            hub_peak_kib: memory_kib(hub.daemon.id(), "VmHWM"),
            database_kib,
            cores: meter.cores(),
            broken_links: links.route.broken_links.load(Relaxed),
            hub_errors: hub.errors(),
        }
    };
    let figures = tokio::select! {
        figures = measuring => figures,
        () = swarm.keep_changing(setting("UPDATES", 500)) => unreachable!("it never ends"),
        () = hub.api.count_layer_events(&updates) => panic!("the hub ended its events"),
    };
    eprintln!("{}", json!(figures));
    figures
}
