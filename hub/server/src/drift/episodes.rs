//! Keeps the episodes that a layer's reports pass through, since a report holds only the latest few.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use comal_api::Ending;
use comal_model::{Episode, LayerReport, clip};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::clock::later;
use crate::db::{Lookup, Sql, Store, Value, Write};
use crate::error::Result;
use crate::event;
use crate::layer::LayerId;

const MAX_PER_REPORT: usize = 16;
const MAX_PER_LAYER: i64 = 500;
const MAX_PER_CLUSTER: i64 = 20_000;
/// A cluster's history is cut when it is this far over, so that it is cut seldom.
const CLUSTER_SLACK: i64 = 1000;
const MAX_NAMES: usize = 10;
const MAX_NAME_BYTES: usize = 512;
/// An episode from further in the future would head every list, and never grow old.
const MAX_SKEW: Duration = Duration::from_hours(24);

const TABLE: &str = "episodes (cluster, namespace, name, found_at, uid, labels, ending, details, began_at, ended_at)";
const REPLACE: &str = "ON CONFLICT (cluster, namespace, name, found_at) DO UPDATE SET uid = excluded.uid,
    labels = excluded.labels, ending = excluded.ending, details = excluded.details, began_at = excluded.began_at,
    ended_at = excluded.ended_at";
const OF_LAYERS: Lookup = Lookup {
    columns: "DISTINCT t.cluster, t.namespace, t.name",
    table: "episodes",
    matching: "t.cluster = k.column1 AND t.namespace = k.column2 AND t.name = k.column3",
};

/// What no query asks about.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Details {
    pub found_by: String,
    pub ended_by: String,
    pub resources: Vec<String>,
    pub actors: Vec<String>,
}

/// A report whose episodes may have changed.
pub struct History<'a> {
    pub cluster: &'a str,
    pub report: &'a LayerReport,
    /// The layer's, as JSON.
    pub labels: &'a str,
}

impl History<'_> {
    fn key(&self) -> [String; 3] {
        [self.cluster.into(), self.report.namespace.clone(), self.report.name.clone()]
    }

    fn rows(&self, latest: Timestamp) -> Result<Vec<[Value; 10]>> {
        let episodes = self.report.drift.episodes.iter().rev().take(MAX_PER_REPORT);
        let episodes = episodes.filter(|episode| (Timestamp::UNIX_EPOCH..=latest).contains(&episode.found_at));
        let kept = episodes.enumerate().filter(|(age, episode)| *age == 0 || episode.end.is_some());
        let by_time = BTreeMap::from_iter(kept.map(|(_, episode)| (episode.found_at.as_millisecond(), episode)));
        by_time.into_values().map(|episode| self.row(episode, latest)).collect()
    }

    fn row(&self, episode: &Episode, latest: Timestamp) -> Result<[Value; 10]> {
        let Episode { began_at, found_at, found_by, resources, actors, end } = episode;
        let names = |all: &[String]| all.iter().take(MAX_NAMES).map(|name| clip(name, MAX_NAME_BYTES)).collect();
        let details = Details {
            found_by: clip(found_by, MAX_NAME_BYTES),
            ended_by: end.as_ref().map(|end| clip(&end.run, MAX_NAME_BYTES)).unwrap_or_default(),
            resources: names(resources),
            actors: names(actors),
        };
        let [cluster, namespace, name] = self.key().map(Value::from);
        Ok([
            cluster,
            namespace,
            name,
            (*found_at).into(),
            (&self.report.uid).into(),
            self.labels.into(),
            end.as_ref().map(|end| end.how.to_string()).unwrap_or_default().into(),
            serde_json::to_string(&details)?.into(),
            began_at.map(|at| at.min(*found_at)).into(),
            end.as_ref().map(|end| end.at.min(latest).max(*found_at)).into(),
        ])
    }
}

/// Only a layer that has episodes already takes statements of its own.
pub async fn record_episodes(write: &mut Write, histories: &[History<'_>]) -> Result<()> {
    let keys = Vec::from_iter(histories.iter().map(History::key));
    let known = BTreeSet::from_iter(write.look_up::<(String, String, String), 3>(&OF_LAYERS, keys).await?);
    let (mut rows, mut grown_layers, mut grown_clusters) = (Vec::new(), Vec::new(), BTreeSet::new());
    for history in histories {
        let (own, key) = (history.rows(later(write.now, MAX_SKEW))?, history.key().into());
        if known.contains(&key) {
            let (cluster, namespace, name) = key;
            let (id, uid) = (LayerId { cluster, namespace, name }, &history.report.uid);
            // The one that is still open is opened again below. Any other has ended unheard of, or was a namesake's.
            close(write, &id, Some(uid)).await?;
            let relabel = of_layer("UPDATE episodes SET labels = $5", &id).push(" AND uid = $4 AND labels <> $5");
            relabel.bind(uid).bind(history.labels).run(write.db()).await?;
            grown_layers.extend((!own.is_empty()).then_some(id));
        }
        grown_clusters.extend((!own.is_empty()).then_some(history.cluster));
        rows.extend(own);
    }
    write.insert(TABLE, rows, REPLACE).await?;
    for id in grown_layers {
        trim_layer(write, &id).await?;
    }
    for cluster in grown_clusters {
        trim_cluster(write, cluster).await?;
    }
    Ok(())
}

/// For a layer that is gone.
pub async fn abandon_episodes(write: &mut Write, id: &LayerId) -> Result<()> {
    close(write, id, None).await
}

impl Store {
    pub async fn prune_episodes(&self, ended_before: Timestamp) -> Result<()> {
        let prune = Sql::new("DELETE FROM episodes WHERE ended_at >= 0 AND ended_at < $1");
        self.write_quietly(prune.bind(ended_before)).await
    }
}

/// Takes the first three parameters.
fn of_layer(start: &'static str, id: &LayerId) -> Sql {
    let sql = Sql::new(start).push(" WHERE cluster = $1 AND namespace = $2 AND name = $3");
    sql.bind(&id.cluster).bind(&id.namespace).bind(&id.name)
}

/// `present` is the UID of the layer that has the name now.
async fn close(write: &mut Write, id: &LayerId, present: Option<&str>) -> Result<()> {
    let update = of_layer(
        "UPDATE episodes SET ended_at = CASE WHEN found_at > $4 THEN found_at ELSE $4 END,
             ending = CASE WHEN uid = $5 THEN $6 ELSE $7 END",
        id,
    );
    let update = update.push(" AND ended_at IS NULL").bind(write.now).bind(present.unwrap_or_default());
    update.bind(Ending::Unknown.to_string()).bind(Ending::Removed.to_string()).run(write.db()).await.map(drop)
}

/// COALESCE keeps PostgreSQL from reading all of the cluster's episodes, by the index `episodes_by_cluster`.
const TRIM_LAYER: &str = "DELETE FROM episodes
    WHERE cluster = $1 AND namespace = $2 AND name = $3 AND COALESCE(ended_at, -1) >= 0 AND found_at <= (
        SELECT found_at FROM episodes WHERE cluster = $1 AND namespace = $2 AND name = $3
        ORDER BY found_at DESC LIMIT 1 OFFSET $4)";
const NTH_NEWEST_END: &str = "SELECT ended_at FROM episodes WHERE cluster = $1 AND ended_at IS NOT NULL
    ORDER BY ended_at DESC LIMIT 1 OFFSET $2";

async fn trim_layer(write: &mut Write, id: &LayerId) -> Result<()> {
    let trim = Sql::new(TRIM_LAYER).bind(&id.cluster).bind(&id.namespace).bind(&id.name);
    trim.bind(MAX_PER_LAYER).run(write.db()).await.map(drop)
}

/// The limit for each layer is no bound, since the spoke names the layers.
async fn trim_cluster(write: &mut Write, cluster: &str) -> Result<()> {
    let nth_newest = |offset: i64| Sql::new(NTH_NEWEST_END).bind(cluster).bind(offset);
    if nth_newest(MAX_PER_CLUSTER + CLUSTER_SLACK).first::<(i64,)>(write.db()).await?.is_some() {
        let cutoff = nth_newest(MAX_PER_CLUSTER).number(write.db()).await?;
        let delete = Sql::new("DELETE FROM episodes WHERE cluster = $1 AND ended_at <= $2");
        delete.bind(cluster).bind(cutoff).run(write.db()).await?;
        write.announce(event::cluster(cluster));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::rig::on_postgres;

    #[tokio::test]
    async fn postgres_trims_episodes_by_the_narrowest_index_though_it_has_seen_none_end_yet() {
        let fill = "INSERT INTO episodes (cluster, namespace, name, found_at, uid, labels, ending, details)
            SELECT c::text, '2', l::text, 1, '', '', '', '' FROM generate_series(1, 20) c, generate_series(1, 100) l";
        let expected = [(TRIM_LAYER, "episodes_pkey"), (NTH_NEWEST_END, "episodes_by_cluster")];
        on_postgres(async |database| database.assert_indexes(fill, &expected).await).await;
    }
}
