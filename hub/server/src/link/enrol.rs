//! Which key speaks for a cluster.

use super::Peer;
use crate::clock::from_millis;
use crate::db::{Sql, Store};
use crate::error::{Error, Result};
use crate::{event, secret};

impl Store {
    /// Binds the token to `key`, which becomes the cluster's. Only that key may use the token again.
    pub(super) async fn join(&self, secret: &str, key: String) -> Result<Peer> {
        let hash = secret::sha256_hex(secret);
        // Strangers are turned away without taking the writer's lock.
        self.check_token(&hash, &key).await?;
        let mut write = self.write().await?;
        // A new key starts a new epoch, which ends the old key's connection.
        let bind = Sql::new(
            "UPDATE clusters SET token_key = $2, spoke_key = $2,
                 epoch = CASE WHEN spoke_key = $2 THEN epoch ELSE epoch + 1 END,
                 online_until = CASE WHEN spoke_key = $2 THEN online_until ELSE 0 END
             WHERE token_hash = $1 AND (token_key IS NULL OR token_key = $2) RETURNING name, id",
        );
        let bound: Option<(String, String)> = bind.bind(hash).bind(&key).first(write.db()).await?;
        let (cluster, id) = bound.ok_or_else(|| refusal("was used by another spoke"))?;
        write.announce(event::cluster(&cluster));
        write.wake_link(&cluster);
        write.commit().await?;
        Ok(Peer { cluster, id, key })
    }

    pub(super) async fn recognise(&self, peer: &Peer) -> Result<()> {
        let select = Sql::new("SELECT name FROM clusters WHERE name = $1 AND id = $2 AND spoke_key = $3");
        let rows = select.bind(&peer.cluster).bind(&peer.id).bind(&peer.key).rows(self.read()).await?;
        if rows.is_empty() { Err(peer.unknown()) } else { Ok(()) }
    }

    async fn check_token(&self, hash: &str, key: &str) -> Result<()> {
        let select = Sql::new("SELECT token_expires_at, token_key FROM clusters WHERE token_hash = $1").bind(hash);
        match select.first::<(i64, Option<String>)>(self.read()).await? {
            None => Err(refusal("is not known to this hub, or a newer one has replaced it")),
            Some((_, Some(bound))) if bound != key => Err(refusal("was used by another spoke")),
            Some((expiry, _)) if from_millis(expiry) <= self.now() => Err(refusal("has expired")),
            Some(_) => Ok(()),
        }
    }
}

fn refusal(fault: &str) -> Error {
    Error::Denied(format!("the join token {fault}; get a new one with `comal cluster add`"))
}
