use std::sync::Arc;

use futures::StreamExt;

use crate::cluster::Object;
use crate::run::RunExt;
use crate::spoke::Spoke;

/// Removes a run's saved plan once it cannot be applied, and the rest once the run is gone.
pub async fn sweep(spoke: Arc<Spoke>) {
    let report = |swept: anyhow::Result<()>| {
        if let Err(error) = swept {
            tracing::warn!("cannot tidy the store: {error:#}");
        }
    };
    let mut runs = spoke.caches.runs.all_then_changes();
    report(remove_leftovers(&spoke).await);
    while let Some(run) = runs.next().await {
        match spoke.caches.runs.get(run.namespace_str(), run.name_str()).filter(|now| now.uid_str() == run.uid_str()) {
            None => report(spoke.store.remove_run(run.uid_str()).await),
            Some(run) if run.phase().is_finished() => report(spoke.store.remove_plan(run.uid_str()).await),
            Some(_) => {}
        }
    }
}

/// For runs that went while the spoke was down.
async fn remove_leftovers(spoke: &Spoke) -> anyhow::Result<()> {
    let stored = spoke.store.runs().await?;
    let runs = spoke.caches.runs.filter(|_| true);
    let known: std::collections::HashSet<&str> = runs.iter().map(|run| run.uid_str()).collect();
    for uid in stored.iter().filter(|uid| !known.contains(uid.as_str())) {
        spoke.store.remove_run(uid).await?;
    }
    Ok(())
}
