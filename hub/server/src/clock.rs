use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use jiff::Timestamp;

/// The hub's clock, which alone decides liveness and expiry. Tests move it forward.
#[derive(Clone, Default)]
pub struct Clock {
    seconds_ahead: Arc<AtomicU64>,
}

impl Clock {
    /// In whole milliseconds, as the database keeps it.
    pub fn now(&self) -> Timestamp {
        let now = from_millis(Timestamp::now().as_millisecond());
        later(now, Duration::from_secs(self.seconds_ahead.load(Ordering::Relaxed)))
    }

    #[cfg(test)]
    pub fn advance(&self, by: Duration) {
        self.seconds_ahead.fetch_add(by.as_secs(), Ordering::Relaxed);
    }
}

pub fn from_millis(millis: i64) -> Timestamp {
    Timestamp::from_millisecond(millis).unwrap_or(Timestamp::UNIX_EPOCH)
}

pub fn later(time: Timestamp, by: Duration) -> Timestamp {
    time.checked_add(by).unwrap_or(Timestamp::MAX)
}

pub fn earlier(time: Timestamp, by: Duration) -> Timestamp {
    time.checked_sub(by).unwrap_or(Timestamp::MIN)
}
