use std::borrow::Cow;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// A length of time as Kubernetes writes it: `90s`, `1h30m`.
///
/// It keeps its text, so that a bad value fails its own object with a message, not the whole watch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Period(pub String);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a duration between 1s and 8760h; write it like 90s, 10m or 1h30m")]
pub struct InvalidPeriod(String);

impl Period {
    pub fn duration(&self) -> Result<Duration, InvalidPeriod> {
        let allowed = Duration::from_secs(1)..=Duration::from_hours(8760);
        let parsed = self.0.parse::<kube::core::Duration>().ok().filter(|duration| !duration.is_negative());
        parsed.map(Duration::from).filter(|d| allowed.contains(d)).ok_or_else(|| InvalidPeriod(self.0.clone()))
    }
}

impl JsonSchema for Period {
    fn schema_name() -> Cow<'static, str> {
        "Period".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "maxLength": 32, "pattern": r"^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$"})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_are_go_durations_within_bounds() {
        for (text, seconds) in [
            ("90s", Some(90)),
            ("1h30m", Some(5400)),
            ("1.5h", Some(5400)),
            ("0s", None),
            ("500ms", None),
            ("-1m", None),
            ("1d", None),
            ("", None),
            ("99999999999999999999999999h", None),
        ] {
            assert_eq!(Period(text.into()).duration().ok(), seconds.map(Duration::from_secs), "{text}");
        }
    }
}
