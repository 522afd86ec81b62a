//! Waiting on conditions.

use std::fmt::Debug;
use std::time::{Duration, Instant};

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_mins(3);
const POLL_PERIOD: Duration = Duration::from_millis(150);

/// Repeats `look` until it succeeds. Its error is what it saw instead.
#[track_caller]
pub fn until<T>(what: &str, mut look: impl FnMut() -> Result<T, String>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match look() {
            Ok(found) => return found,
            Err(seen) => assert!(Instant::now() < deadline, "gave up waiting for {what}; last seen:\n{seen}"),
        }
        std::thread::sleep(POLL_PERIOD);
    }
}

/// Repeats `read` until its value is as wanted.
#[track_caller]
pub fn for_value<T: Debug>(what: &str, read: impl Fn() -> T, is_wanted: impl Fn(&T) -> bool) -> T {
    until(what, || check(read(), &is_wanted))
}

pub fn check<T: Debug>(value: T, is_wanted: impl Fn(&T) -> bool) -> Result<T, String> {
    if is_wanted(&value) { Ok(value) } else { Err(format!("{value:#?}")) }
}
