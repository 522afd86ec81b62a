//! Passes log requests to the spoke's connection, and the answers back. Nothing is stored.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use comal_api::Log;
use comal_wire::link::{LogChunk, LogRequest};
use tokio::sync::{mpsc, oneshot};
use uuid::Uuid;

use super::Connection;
use crate::authz::{Permit, ReadLog};
use crate::error::{Error, Result};
use crate::layer::LayerId;

/// What a spoke gets to answer in, beyond the wait that was asked for.
const PATIENCE: Duration = Duration::from_secs(15);

pub struct LogAsk {
    pub request: LogRequest,
    pub reply: oneshot::Sender<Result<LogChunk>>,
}

/// The way to each cluster's latest connection, with its epoch.
type Routes = HashMap<String, (i64, mpsc::Sender<LogAsk>)>;

#[derive(Default)]
pub struct LogRelay(Mutex<Routes>);

impl LogRelay {
    pub async fn fetch(
        &self,
        permit: &Permit<ReadLog, LayerId>,
        run_uid: String,
        offset: u64,
        wait: u32,
    ) -> Result<Log> {
        let cluster = &permit.layer().cluster;
        let unavailable = |fault| Error::Unavailable(format!("logs stay in their cluster, and {cluster} {fault}"));
        let request = LogRequest { id: Uuid::new_v4().to_string(), run_uid, offset, wait_seconds: wait };
        let route = self.routes().get(cluster).map(|(_, route)| route.clone());
        let (reply, answer) = oneshot::channel();
        let exchange = async {
            route?.send(LogAsk { request, reply }).await.ok()?;
            answer.await.ok()
        };
        let chunk = tokio::time::timeout(Duration::from_secs(wait.into()) + PATIENCE, exchange)
            .await
            .map_err(|_| unavailable("did not answer in time; try again"))?
            .ok_or_else(|| unavailable("is offline; try again when it is back"))??;
        if chunk.refusal.is_empty() { Ok(text_of(chunk, offset)) } else { Err(Error::Conflict(chunk.refusal)) }
    }

    /// Makes this connection the one that is asked, until the receiver is dropped.
    pub(super) fn attach(&self, connection: &Connection) -> mpsc::Receiver<LogAsk> {
        let (route, asks) = mpsc::channel(1);
        let mut routes = self.routes();
        if routes.get(&connection.cluster).is_none_or(|(epoch, old)| *epoch < connection.epoch || old.is_closed()) {
            routes.insert(connection.cluster.clone(), (connection.epoch, route));
        }
        asks
    }

    fn routes(&self) -> MutexGuard<'_, Routes> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A character that the chunk's end cuts in two is left for the next request.
fn text_of(chunk: LogChunk, offset: u64) -> Log {
    let LogChunk { mut data, mut next_offset, complete, .. } = chunk;
    let tail = data.utf8_chunks().last().map_or(0, |last| last.invalid().len());
    let counts_bytes = next_offset.checked_sub(offset) == Some(data.len() as u64);
    if !complete && counts_bytes && tail < data.len() {
        data.truncate(data.len() - tail);
        next_offset -= tail as u64;
    }
    Log { text: String::from_utf8_lossy(&data).into_owned(), next_offset, complete }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_become_text_without_splitting_a_character() {
        for (data, complete, text, next_offset) in [
            (&b"caf\xc3\xa9"[..], false, "café", 15),
            (b"caf\xc3", false, "caf", 13),
            (b"caf\xc3", true, "caf\u{fffd}", 14),
            (b"\xff", false, "\u{fffd}", 11),
            (b"a\xff\0b", false, "a\u{fffd}\0b", 14),
            (b"", false, "", 10),
        ] {
            let end = 10 + data.len() as u64;
            let chunk = LogChunk { data: data.into(), next_offset: end, complete, ..Default::default() };
            assert_eq!(text_of(chunk, 10), Log { text: text.into(), next_offset, complete });
        }
    }
}
