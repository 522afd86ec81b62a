use comal_api::{Event, Layer, Page, Run, RunDetail, RunQuery};
use comal_model::{RunPhase, RunReport};
use jiff::Timestamp;
use sqlx::{Any, Executor};

use super::{speculative, view};
use crate::authz::{Permit, View};
use crate::db::{Sql, Store, Write};
use crate::error::{Error, Result};
use crate::http::Window;
use crate::layer::LayerId;
use crate::{event, layer, pull};

/// How many removed runs a layer keeps, however young they are.
const MAX_HISTORY: i64 = 200;
/// Runs that the cluster has come before history, which may hold the same names and numbers.
const PRESENT_THEN_NEWEST: &str = " ORDER BY removed_at IS NOT NULL, number DESC, removed_at DESC LIMIT ?";
/// COALESCE keeps PostgreSQL from reading all of the cluster's history, by the index `history_by_cluster`.
const TRIM_LAYER: &str = "DELETE FROM runs WHERE cluster = $1 AND layer_uid = $2 AND COALESCE(removed_at, -1) >= 0
    AND uid NOT IN (SELECT uid FROM runs WHERE cluster = $1 AND layer_uid = $2 AND COALESCE(removed_at, -1) >= 0
                    ORDER BY number DESC, removed_at DESC LIMIT $3)";
const TRIM_CLUSTER: &str = "DELETE FROM runs WHERE cluster = $1 AND removed_at IS NOT NULL AND (removed_at, uid) <= (
    SELECT removed_at, uid FROM runs WHERE cluster = $1 AND removed_at IS NOT NULL
    ORDER BY removed_at DESC, uid DESC LIMIT 1 OFFSET $2)";

impl Store {
    pub async fn runs(
        &self,
        permit: &Permit<View, LayerId>,
        filter: RunQuery,
        window: &Window<(u32, String)>,
    ) -> Result<Page<Run>> {
        let layer = layer::find(self.read(), permit, self.now()).await?;
        let request = filter.request.filter(|id| !id.is_empty()).map(|id| lines(&[id]));
        let phase = (filter.waiting == Some(true)).then(|| RunPhase::AwaitingApproval.to_string());
        let mut select = runs_of(&layer)
            .push_some(" AND REPLACE(requests, ?, '') <> requests", request)
            .push_some(" AND removed_at IS NULL AND phase = ?", phase);
        if let Some((number, uid)) = &window.after {
            select = select.push_with(" AND (number, uid) < (?", i64::from(*number)).push_with(", ?)", uid);
        }
        let select = select.push_with(" ORDER BY number DESC, uid DESC LIMIT ?", window.rows());
        let mut runs = fetch(self.read(), &layer, select).await?;
        pull::trace_landings(self.read(), &mut runs).await?;
        window.page(runs, |run| (run.number, run.uid.clone()))
    }

    pub async fn run<Verb>(&self, permit: &Permit<Verb, LayerId>, name: &str) -> Result<Run> {
        if let Some(run) = speculative::find(self.read(), permit.layer(), name).await? {
            return Ok(run);
        }
        let layer = layer::find(self.read(), permit, self.now()).await?;
        let select = runs_of(&layer).push_with(" AND name = ?", name).push_with(PRESENT_THEN_NEWEST, 1);
        let mut found = fetch(self.read(), &layer, select).await?;
        pull::trace_landings(self.read(), &mut found).await?;
        found.pop().ok_or_else(|| Error::NotFound(format!("layer {} has no run {name:?}", permit.layer())))
    }

    pub async fn run_detail(&self, permit: &Permit<View, LayerId>, name: &str) -> Result<RunDetail> {
        let run = self.run(permit, name).await?;
        let select = Sql::new("SELECT summary FROM runs WHERE cluster = $1 AND uid = $2 AND summary IS NOT NULL");
        let summary: Option<(String,)> = select.bind(&run.cluster).bind(&run.uid).first(self.read()).await?;
        Ok(RunDetail { run, summary: summary.map(|(json,)| serde_json::from_str(&json)).transpose()? })
    }

    pub async fn prune_runs(&self, removed_before: Timestamp) -> Result<()> {
        let prune = Sql::new("DELETE FROM runs WHERE removed_at >= 0 AND removed_at < $1");
        self.write_quietly(prune.bind(removed_before)).await
    }
}

/// The runs that a command may be meant for, newest first.
pub async fn recent(write: &mut Write, layer: &Layer) -> Result<Vec<Run>> {
    fetch(write.db(), layer, runs_of(layer).push_with(PRESENT_THEN_NEWEST, 2 * MAX_HISTORY)).await
}

/// Turns the run with this UID, if there is one, into history.
pub async fn remove(write: &mut Write, cluster: &str, uid: &str) -> Result<Option<Event>> {
    let retire = Sql::new(
        "UPDATE runs SET removed_at = $3 WHERE cluster = $1 AND uid = $2 AND removed_at IS NULL RETURNING report",
    );
    let retire = retire.bind(cluster).bind(uid).bind(write.now);
    let Some((report,)) = retire.first::<(String,)>(write.db()).await? else { return Ok(None) };
    let report: RunReport = serde_json::from_str(&report)?;
    Sql::new(TRIM_LAYER).bind(cluster).bind(&report.layer_uid).bind(MAX_HISTORY).run(write.db()).await?;
    Ok(Some(event::run(cluster, &report)))
}

pub async fn trim_history(write: &mut Write, cluster: &str, kept: i64) -> Result<()> {
    Sql::new(TRIM_CLUSTER).bind(cluster).bind(kept).run(write.db()).await.map(drop)
}

/// By UID, so that a recreated layer does not inherit its namesake's runs.
fn runs_of(layer: &Layer) -> Sql {
    let select = Sql::new("SELECT report, removed_at FROM runs WHERE cluster = $1 AND layer_uid = $2");
    select.bind(&layer.cluster).bind(&layer.uid)
}

async fn fetch(db: impl Executor<'_, Database = Any>, layer: &Layer, select: Sql) -> Result<Vec<Run>> {
    let read = |(report, removed_at): (String, Option<i64>)| {
        Ok(view::run(&layer.cluster, serde_json::from_str(&report)?, removed_at.is_some()))
    };
    select.all(db).await?.into_iter().map(read).collect()
}

pub(super) fn lines(requests: &[String]) -> String {
    format!("\n{}\n", requests.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::rig::on_postgres;

    #[tokio::test]
    async fn postgres_trims_history_by_the_narrowest_index_though_it_has_seen_none_yet() {
        let fill = "INSERT INTO runs (cluster, uid, layer_uid, number, name, phase, requests, report)
            SELECT c::text, l::text, c || '-' || l, 1, '', '', '', ''
            FROM generate_series(1, 20) c, generate_series(1, 100) l";
        let expected = [(TRIM_LAYER, "runs_by_layer"), (TRIM_CLUSTER, "history_by_cluster")];
        on_postgres(async |database| database.assert_indexes(fill, &expected).await).await;
    }
}
