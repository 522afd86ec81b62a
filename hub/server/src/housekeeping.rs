//! Turns the passing of time into events, and keeps tables bounded.
//!
//! Nothing waits for it: reads work out liveness and expiry from the rows themselves.

use std::time::Duration;

use tokio::time::MissedTickBehavior;

use crate::clock::earlier;
use crate::error::Result;
use crate::hub::Hub;

const PERIOD: Duration = Duration::from_secs(10);

pub async fn run(hub: &Hub) {
    let mut ticks = tokio::time::interval(PERIOD);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        ticks.tick().await;
        if let Err(error) = sweep(hub).await {
            error.log_cause();
        }
    }
}

pub async fn sweep(hub: &Hub) -> Result<()> {
    let store = &hub.store;
    let horizon = earlier(store.now(), hub.settings.history);
    store.announce_silent_clusters().await?;
    store.expire_commands().await?;
    store.prune_commands(horizon).await?;
    store.prune_runs(horizon).await?;
    store.prune_events().await
}
