use std::time::Duration;

use jiff::Timestamp;

pub fn after(time: Timestamp, wait: Duration) -> Timestamp {
    time.saturating_add(wait).unwrap_or(Timestamp::MAX)
}

/// The next periodic check. Each layer has its own moment in the period, so that layers created or
/// pushed together are not checked together for ever after.
pub fn next_check(layer_uid: &str, period: Duration, last: Timestamp) -> Timestamp {
    let millis = i64::try_from(period.as_millis()).unwrap_or(i64::MAX).max(1);
    let moment = i64::from_str_radix(&crate::keys::hash(&[layer_uid])[..12], 16).unwrap_or(0) % millis;
    let earliest = after(last, period / 10).as_millisecond();
    Timestamp::from_millisecond(earliest + (moment - earliest).rem_euclid(millis)).unwrap_or(Timestamp::MAX)
}

/// When a layer that was checked at `last` and not since stops counting as known.
pub fn overdue_at(period: Duration, last: Timestamp) -> Timestamp {
    after(last, period + period.max(Duration::from_mins(2)) / 2)
}

/// Burrito's backoff: with a delay of 15s, that is 15, 30, 105, 300 and 810 seconds.
pub fn retry_wait(delay: Duration, earlier_failures: u32) -> Duration {
    delay.saturating_mul(f64::from(earlier_failures).exp() as u32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::NOON;

    const HOUR: Duration = Duration::from_hours(1);

    #[test]
    fn checks_are_spread_and_then_exactly_a_period_apart() {
        let mut per_minute = std::collections::BTreeMap::new();
        for layer in (0..600).map(|number| format!("uid-{number}")) {
            let first = next_check(&layer, HOUR, NOON);
            assert!(first >= after(NOON, HOUR / 10) && first < overdue_at(HOUR, NOON));
            assert_eq!(next_check(&layer, HOUR, after(first, Duration::from_secs(30))), after(first, HOUR));
            *per_minute.entry(first.as_second() / 60).or_insert(0) += 1;
        }
        assert!(per_minute.values().all(|&checks| checks < 30), "{per_minute:?}");
    }

    #[test]
    fn retries_back_off_and_never_overflow() {
        let wait = |failures| retry_wait(Duration::from_secs(15), failures);
        assert_eq!([0, 1, 2, 3, 4].map(|failures| wait(failures).as_secs()), [15, 30, 105, 300, 810]);
        assert!(after(NOON, wait(u32::MAX)) > after(NOON, HOUR));
    }
}
