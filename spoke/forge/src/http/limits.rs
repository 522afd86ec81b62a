//! When a forge asks to be left alone, and for how long.

use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{SignedDuration, Timestamp};
use reqwest::StatusCode;
use reqwest::header::HeaderMap;

/// What GitHub asks for when it names no time.
const USUAL_SECONDS: i64 = 60;
/// No forge's window is longer, and a wrong header must not silence comal for good.
const MOST_SECONDS: i64 = 3600;
/// A reset below this is a number of seconds, as in the IETF's draft, and not a time.
const LEAST_UNIX_TIME: i64 = 1_000_000_000;

/// A success can ask for a pause too, if it was the last request that the limit allows.
pub fn pause(status: StatusCode, headers: &HeaderMap, message: &str, now: Timestamp) -> Option<SignedDuration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let date = |text: &str| Some(DateTimeParser::new().parse_timestamp(text).ok()?.as_second());
    // Its times are on its own clock.
    let now = header("date").and_then(date).unwrap_or(now.as_second());
    let asked = header("retry-after").and_then(|text| text.parse().ok().or_else(|| Some(date(text)? - now)));
    let is_spent = header("x-ratelimit-remaining").or(header("ratelimit-remaining")) == Some("0");
    let reset = header("x-ratelimit-reset").or(header("ratelimit-reset")).and_then(|text| text.parse::<i64>().ok());
    let reset =
        reset.filter(|_| is_spent).map(|reset| if reset < LEAST_UNIX_TIME { reset } else { reset.saturating_sub(now) });
    let message = message.to_lowercase();
    let seconds = match status.as_u16() {
        429 => asked.or(reset).or(Some(USUAL_SECONDS)),
        403 | 422 if is_spent || message.contains("rate limit") || message.contains("submitted too quickly") => {
            asked.or(reset).or(Some(USUAL_SECONDS))
        }
        403 | 503 => asked,
        _ => reset,
    };
    seconds.map(|seconds| SignedDuration::from_secs(seconds.clamp(1, MOST_SECONDS)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_headers_ask_for_a_bounded_pause() {
        let names = ["date", "retry-after", "x-ratelimit-remaining", "x-ratelimit-reset"];
        let samples = [
            "Thu, 31 Dec 2026 06:00:00 GMT|Thu, 31 Dec 2026 06:01:00 +0000|0|1798696900",
            "Mon, 01 Jan 1900 00:00:00 GMT|none|0|9223372036854775807",
            "none|-9223372036854775808|1|30",
        ];
        comal_fuzz::texts(&samples, |text| {
            let pairs = names.iter().zip(text.split('|'));
            let headers = pairs.filter_map(|(name, value)| Some((name.parse().ok()?, value.parse().ok()?))).collect();
            let pauses = [429, 403, 503, 200]
                .map(|code| pause(StatusCode::from_u16(code).unwrap(), &headers, text, Timestamp::UNIX_EPOCH));
            assert!(pauses.iter().flatten().all(|pause| (1..=MOST_SECONDS).contains(&pause.as_secs())));
            assert!(pauses[0].is_some());
            Some(())
        });
    }
}
