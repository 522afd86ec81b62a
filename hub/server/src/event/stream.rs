use std::convert::Infallible;
use std::sync::Arc;

use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum::response::sse::{self, KeepAlive, Sse};
use comal_api::Event;
use futures::{StreamExt, stream};
use tokio::sync::watch;
use utoipa_axum::routes;

use crate::authz::{Permit, View};
use crate::db::{Sql, Store};
use crate::error::Result;
use crate::http::Routes;
use crate::hub::Hub;

const BATCH: i64 = 500;

/// An event's id and JSON.
type Row = (i64, String);

pub fn routes() -> Routes {
    Routes::new().routes(routes!(stream_events))
}

/// Follow changes, as server-sent events
///
/// A stream that does not resume opens with a `resync` event: fetch after that, and you miss nothing.
/// A comment is sent after 15 seconds of quiet.
#[utoipa::path(
    get, path = "/events", tag = "events",
    params(("Last-Event-ID" = Option<String>, Header, nullable = false, description = "Resume after this event")),
    responses((status = 200, description = "Each event's data", body = Event, content_type = "text/event-stream")),
)]
async fn stream_events(
    permit: Permit<View>,
    State(hub): State<Arc<Hub>>,
    headers: HeaderMap,
) -> Result<impl IntoResponse> {
    let seen = headers.get("last-event-id").and_then(|id| id.to_str().ok()?.parse().ok());
    let wakeups = hub.store.watch_events();
    let latest = hub.store.latest_event(&permit).await?;
    let seen = seen.filter(|id| (0..=latest).contains(id));
    let opening = match seen {
        // Some clients and proxies show nothing of a response until it has a body.
        Some(_) => sse::Event::default().comment("resumed"),
        None => message(resync(latest)?),
    };

    let (stopping, heartbeats) = (hub.stopping.clone(), KeepAlive::new().interval(hub.settings.heartbeat_period));
    let follower = Follower { hub, permit, wakeups, seen: seen.unwrap_or(latest) };
    let changes = stream::unfold(follower, |mut follower| async {
        // After an error the stream ends, and the client resumes.
        let batch = follower.next_batch().await.inspect_err(|error| error.log_cause()).ok()?;
        Some((stream::iter(batch).map(message), follower))
    });
    let events = stream::iter([opening]).chain(changes.flatten()).take_until(stopping.cancelled_owned());
    Ok(([("x-accel-buffering", "no")], Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(heartbeats)))
}

/// Reads the table at the client's pace, so a slow client costs no memory.
struct Follower {
    hub: Arc<Hub>,
    permit: Permit<View>,
    wakeups: watch::Receiver<()>,
    seen: i64,
}

impl Follower {
    async fn next_batch(&mut self) -> Result<Vec<Row>> {
        let store = &self.hub.store;
        loop {
            self.wakeups.mark_unchanged();
            let mut batch = store.events_after(&self.permit, self.seen).await?;
            // Ids have no gaps, so a jump means that events were pruned.
            if batch.first().is_some_and(|(first, _)| *first != self.seen + 1) {
                batch = vec![resync(store.latest_event(&self.permit).await?)?];
            }
            if let Some((last, _)) = batch.last() {
                self.seen = *last;
                return Ok(batch);
            }
            self.wakeups.changed().await.map_err(anyhow::Error::new)?;
        }
    }
}

impl Store {
    async fn latest_event(&self, _: &Permit<View>) -> Result<i64> {
        Sql::new("SELECT last_id FROM event_counter").number(self.read()).await
    }

    async fn events_after(&self, _: &Permit<View>, id: i64) -> Result<Vec<Row>> {
        let select = Sql::new("SELECT id, body FROM events WHERE id > $1 ORDER BY id LIMIT $2");
        select.bind(id).bind(BATCH).all(self.read()).await
    }
}

fn resync(id: i64) -> Result<Row> {
    Ok((id, serde_json::to_string(&super::resync())?))
}

fn message((id, json): Row) -> sse::Event {
    sse::Event::default().id(id.to_string()).data(json)
}
