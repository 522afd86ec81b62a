use std::time::Duration;

use comal_api::{Cluster, Fleet, Link, LinkCounts, NewCluster, Page, StatusCounts};
use comal_model::{HubAccess, SyncStatus};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::Row;
use sqlx::any::AnyRow;
use uuid::Uuid;

use crate::authz::{Enrol, Permit, View};
use crate::clock::{from_millis, later};
use crate::db::{Sql, Store};
use crate::error::{Error, Result};
use crate::http::Window;
use crate::layer::EFFECTIVE_STATUS;
use crate::{event, secret};

const SELECT: &str = "SELECT name, labels, created_at, spoke_key, online_until, last_seen_at, spoke FROM clusters";

/// What a spoke says of itself when it connects.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct SpokeFacts {
    pub version: String,
    pub hub_access: Option<HubAccess>,
    pub withholds_values: bool,
}

pub struct Invited {
    pub expires_at: Timestamp,
    pub has_joined: bool,
}

impl Store {
    /// Adds the cluster if it is new, and makes `secret` its only join token.
    pub async fn invite(
        &self,
        _: &Permit<Enrol>,
        cluster: &NewCluster,
        secret: &str,
        ttl: Duration,
    ) -> Result<Invited> {
        let mut write = self.write().await?;
        let expires_at = later(write.now, ttl);
        let upsert = Sql::new(
            "INSERT INTO clusters (name, id, labels, created_at, token_hash, token_expires_at)
             VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (name) DO UPDATE SET token_hash = $5, token_expires_at = $6, token_key = NULL,
                 labels = CASE WHEN $3 = '{}' THEN clusters.labels ELSE $3 END
             RETURNING spoke_key",
        )
        .bind(&cluster.name)
        .bind(Uuid::new_v4().simple().to_string())
        .bind(serde_json::to_string(&cluster.labels)?)
        .bind(write.now)
        .bind(secret::sha256_hex(secret))
        .bind(expires_at);
        let has_joined = matches!(upsert.first::<(Option<String>,)>(write.db()).await?, Some((Some(_),)));
        if has_joined && !cluster.rejoin {
            return Err(Error::Conflict(format!(
                "cluster {} has joined already; choose another name, or if its spoke must enrol again, \
                 ask to rejoin (`comal cluster add --rejoin`)",
                cluster.name
            )));
        }
        write.announce(event::cluster(&cluster.name));
        write.commit().await?;
        Ok(Invited { expires_at, has_joined })
    }

    pub async fn clusters(&self, _: &Permit<View>, window: &Window<String>) -> Result<Page<Cluster>> {
        let select = Sql::new(SELECT)
            .push_some(" WHERE name > ?", window.after.as_ref())
            .push_with(" ORDER BY name LIMIT ?", window.rows());
        window.page(self.with_counts(select).await?, |cluster| cluster.name.clone())
    }

    pub async fn cluster(&self, _: &Permit<View>, name: &str) -> Result<Cluster> {
        let found = self.with_counts(Sql::new(SELECT).push_with(" WHERE name = ?", name)).await?.pop();
        found.ok_or_else(|| Error::NotFound(format!("there is no cluster {name:?}; `comal clusters` lists them")))
    }

    pub async fn fleet(&self, _: &Permit<View>) -> Result<Fleet> {
        let now = self.now();
        let links =
            Sql::new("SELECT COUNT(*), COUNT(spoke_key), COUNT(*) FILTER (WHERE online_until > $1) FROM clusters");
        let (total, joined, online): (i64, i64, i64) = links.bind(now).first(self.read()).await?.unwrap_or_default();
        let clusters = LinkCounts {
            total: total.unsigned_abs(),
            online: online.unsigned_abs(),
            offline: joined.abs_diff(online),
            pending: total.abs_diff(joined),
        };
        let counts = Sql::new("SELECT ")
            .push_with(EFFECTIVE_STATUS, now)
            .push(", COUNT(*) FROM layers l JOIN clusters c ON c.name = l.cluster GROUP BY 1");
        let mut layers = StatusCounts::default();
        for (status, count) in counts.all::<(String, i64)>(self.read()).await? {
            layers.add(status.parse().unwrap_or_default(), count.unsigned_abs());
        }
        Ok(Fleet { clusters, layers })
    }

    /// `select` must give neighbouring clusters, in order.
    async fn with_counts(&self, select: Sql) -> Result<Vec<Cluster>> {
        let now = self.now();
        let rows = select.rows(self.read()).await?;
        let mut clusters = rows.iter().map(|row| read_cluster(row, now)).collect::<Result<Vec<_>>>()?;
        let (Some(first), Some(last)) = (clusters.first(), clusters.last()) else { return Ok(clusters) };
        let counts =
            Sql::new("SELECT cluster, status, COUNT(*) FROM layers WHERE cluster BETWEEN $1 AND $2 GROUP BY 1, 2")
                .bind(&first.name)
                .bind(&last.name);
        for (name, status, count) in counts.all::<(String, String, i64)>(self.read()).await? {
            if let Ok(index) = clusters.binary_search_by(|cluster| cluster.name.cmp(&name)) {
                let cluster = &mut clusters[index];
                let status = status.parse().ok().filter(|_| cluster.link == Link::Online);
                cluster.layers.add(status.unwrap_or(SyncStatus::Unknown), count.unsigned_abs());
            }
        }
        Ok(clusters)
    }
}

fn read_cluster(row: &AnyRow, now: Timestamp) -> Result<Cluster> {
    let spoke: Option<String> = row.try_get("spoke")?;
    let spoke: SpokeFacts = spoke.as_deref().map(serde_json::from_str).transpose()?.unwrap_or_default();
    let link = match row.try_get::<Option<String>, _>("spoke_key")? {
        None => Link::Pending,
        Some(_) if from_millis(row.try_get("online_until")?) > now => Link::Online,
        Some(_) => Link::Offline,
    };
    Ok(Cluster {
        name: row.try_get("name")?,
        labels: serde_json::from_str(&row.try_get::<String, _>("labels")?)?,
        link,
        created_at: from_millis(row.try_get("created_at")?),
        last_seen_at: row.try_get::<Option<i64>, _>("last_seen_at")?.map(from_millis),
        version: spoke.version,
        hub_access: spoke.hub_access,
        withholds_values: spoke.withholds_values,
        layers: StatusCounts::default(),
    })
}
