//! Epochs and liveness, kept in the cluster's row so that every process agrees on them.

use std::time::Duration;

use comal_model::clip;
use comal_wire::link::Hello;

use super::{Peer, inventory};
use crate::clock::later;
use crate::cluster::SpokeFacts;
use crate::db::{Sql, Store, Write};
use crate::error::{Error, Result};
use crate::event;

const MAX_VERSION_BYTES: usize = 128;

/// A spoke's right to write, until a newer connection takes it.
pub struct Connection {
    pub cluster: String,
    pub epoch: i64,
    /// The hub has the spoke's whole inventory. Only then is the cluster online.
    pub(super) is_in_step: bool,
    id: String,
    capabilities: Vec<String>,
    silence_limit: Duration,
}

impl Connection {
    pub fn can(&self, capability: &str) -> bool {
        self.capabilities.iter().any(|known| known == capability)
    }

    /// Ends an `UPDATE clusters`, so that it misses once the connection is fenced.
    fn own_row(&self, update: Sql) -> Sql {
        update
            .push_with(" WHERE name = ?", &self.cluster)
            .push_with(" AND id = ?", &self.id)
            .push_with(" AND epoch = ?", self.epoch)
    }

    /// Counts the cluster as online until it has been silent for too long.
    pub(super) async fn vouch(&self, write: &mut Write) -> Result<()> {
        let update = Sql::new("UPDATE clusters SET online_until = $1").bind(later(write.now, self.silence_limit));
        self.own_row(update).run(write.db()).await.map(drop)
    }
}

impl Store {
    /// Starts a new epoch, and compares inventories.
    pub(super) async fn connect(&self, peer: &Peer, hello: Hello, silence_limit: Duration) -> Result<Connection> {
        let facts = SpokeFacts {
            version: clip(&hello.version, MAX_VERSION_BYTES),
            hub_access: hello.hub_access.parse().ok(),
            withholds_values: hello.withholds_values,
        };
        let mut write = self.write().await?;
        let advance = Sql::new(
            "UPDATE clusters SET epoch = epoch + 1, online_until = 0, last_seen_at = $4, spoke = $5
             WHERE name = $1 AND id = $2 AND spoke_key = $3 RETURNING epoch",
        )
        .bind(&peer.cluster)
        .bind(&peer.id)
        .bind(&peer.key)
        .bind(write.now)
        .bind(serde_json::to_string(&facts)?);
        let (epoch,) = advance.first(write.db()).await?.ok_or_else(|| peer.unknown())?;
        let connection = Connection {
            cluster: peer.cluster.clone(),
            epoch,
            is_in_step: inventory::hash(&mut write, &peer.cluster).await? == hello.inventory_hash,
            id: peer.id.clone(),
            capabilities: hello.capabilities,
            silence_limit,
        };
        if connection.is_in_step {
            connection.vouch(&mut write).await?;
        }
        write.announce(event::cluster(&peer.cluster));
        write.wake_link(&peer.cluster);
        write.commit().await?;
        Ok(connection)
    }

    /// Begins a write for a connection, unless it is fenced. The row's lock keeps it unfenced until the commit.
    pub async fn write_as(&self, connection: &Connection) -> Result<Write> {
        let mut write = self.write().await?;
        let lock = connection.own_row(Sql::new("UPDATE clusters SET epoch = epoch"));
        if lock.run(write.db()).await? == 0 {
            return Err(Error::Conflict(format!(
                "a newer connection speaks for cluster {}; if this repeats, two spokes share one identity",
                connection.cluster
            )));
        }
        Ok(write)
    }

    /// Like `write_as`, for something that the spoke sent, which shows that it is alive.
    pub(super) async fn write_heard(&self, connection: &Connection) -> Result<Write> {
        let mut write = self.write_as(connection).await?;
        let seen = connection.own_row(Sql::new("UPDATE clusters SET last_seen_at = $1").bind(write.now));
        let online_until = seen.push(" RETURNING online_until").number(write.db()).await?;
        if connection.is_in_step {
            connection.vouch(&mut write).await?;
            if online_until <= write.now.as_millisecond() {
                write.announce(event::cluster(&connection.cluster));
            }
        }
        Ok(write)
    }

    /// A fenced connection changes nothing: the cluster is its successor's.
    pub(super) async fn disconnect(&self, connection: &Connection) -> Result<()> {
        self.take_offline(connection.own_row(Sql::new("UPDATE clusters SET online_until = 0"))).await
    }

    /// For a hub that starts, and cannot know how the last one ended. A connection that is alive in
    /// another process puts its cluster back with its next heartbeat.
    pub async fn forget_links(&self) -> Result<()> {
        let mut write = self.write().await?;
        Sql::new("UPDATE clusters SET online_until = 0 WHERE online_until > 0").run(write.db()).await?;
        write.announce(event::resync());
        write.commit().await
    }

    /// Tells clients of the clusters whose time ran out with nobody there to see their connection end.
    pub async fn announce_silent_clusters(&self) -> Result<()> {
        let lapsed = Sql::new("UPDATE clusters SET online_until = 0 WHERE online_until BETWEEN 1 AND $1");
        self.take_offline(lapsed.bind(self.now())).await
    }

    async fn take_offline(&self, update: Sql) -> Result<()> {
        let mut write = self.write().await?;
        for (name,) in update.push(" RETURNING name").all::<(String,)>(write.db()).await? {
            write.announce(event::cluster(&name));
        }
        write.commit().await
    }
}
