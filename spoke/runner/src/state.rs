//! What the spoke may know of a state.

use std::collections::BTreeMap;

use comal_wire::runner::{Outputs, StateFacts};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::engine::is_at_least;
use crate::mask::{Masker, scalars};
use crate::module::backend::Location;

const MAX_OUTPUTS_BYTES: usize = 1024 * 1024;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct State {
    /// Of the engine that last wrote it.
    pub terraform_version: String,
    lineage: String,
    serial: u64,
    resources: Vec<Resource>,
    outputs: BTreeMap<String, Output>,
}

#[derive(Deserialize)]
pub struct Resource {
    mode: String,
    /// Empty in the root module.
    #[serde(default)]
    pub module: String,
    #[serde(default, rename = "type")]
    pub resource_type: String,
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    instances: Vec<Instance>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Instance {
    pub index_key: Value,
    pub deposed: Option<String>,
    pub attributes: Value,
    pub sensitive_attributes: Value,
}

#[derive(Deserialize)]
struct Output {
    /// As text, since parsing would round large numbers.
    value: Box<RawValue>,
    #[serde(default)]
    sensitive: bool,
}

impl State {
    /// An error never quotes the text, which is full of secrets.
    pub fn parse(json: &str) -> anyhow::Result<Self> {
        let json = if json.is_empty() { "{}" } else { json };
        serde_json::from_str(json).map_err(|error| anyhow::anyhow!("cannot read the state, at line {}", error.line()))
    }

    /// As stored, and so with those that have since been deleted outside.
    pub fn managed(&self) -> impl Iterator<Item = (&Resource, &Instance)> {
        let managed = self.resources.iter().filter(|resource| resource.mode == "managed");
        managed.flat_map(|resource| resource.instances.iter().map(move |instance| (resource, instance)))
    }

    /// Older engines do not store what a provider marks as sensitive, so only `show` tells of that.
    pub fn marks_all_secrets(&self) -> bool {
        self.resources.is_empty() || is_at_least(&self.terraform_version, [1, 11])
    }

    pub fn facts(&self, location: &Location) -> StateFacts {
        let resources = self.managed().count().try_into().unwrap_or(u32::MAX);
        // An engine may make up a lineage for a state that was never written.
        let lineage = if self.serial == 0 && resources == 0 { String::new() } else { self.lineage.clone() };
        StateFacts { backend: location.backend.clone(), location: location.hash.clone(), lineage, resources }
    }

    /// Empty if they are too large.
    pub fn outputs(&self, masker: &Masker) -> Outputs {
        let is_secret = |output: &Output| {
            let parts = serde_json::from_str(output.value.get()).map(|value| scalars(&value));
            output.sensitive || parts.map_or(true, |parts| parts.iter().any(|part| masker.reveals(part)))
        };
        let secret = self.outputs.iter().filter(|(_, output)| is_secret(output)).map(|(name, _)| name.clone());
        Outputs { json: self.outputs_json(), secret: secret.collect() }
    }

    fn outputs_json(&self) -> Vec<u8> {
        let values: BTreeMap<_, _> = self.outputs.iter().map(|(name, output)| (name, compact(&output.value))).collect();
        serde_json::to_vec(&values).ok().filter(|json| json.len() <= MAX_OUTPUTS_BYTES).unwrap_or_default()
    }
}

/// A JSON string holds no line break, so all white space around one is layout.
fn compact(value: &RawValue) -> Box<RawValue> {
    RawValue::from_string(value.get().lines().map(str::trim).collect()).unwrap_or_else(|_| value.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_recent_engines_state_is_trusted_to_mark_its_secrets() {
        let marks = |version: &str, resources: &str| {
            let json = format!(r#"{{"terraform_version": "{version}", "resources": [{resources}]}}"#);
            State::parse(&json).unwrap().marks_all_secrets()
        };
        let one = r#"{"mode": "data"}"#;
        assert_eq!(["1.9.8", "", "1.11.0", "2.0.0"].map(|version| marks(version, one)), [false, false, true, true]);
        assert!(marks("1.5.7", ""));
    }

    #[test]
    fn outputs_are_exact_up_to_their_limit() {
        let outputs = |value: &str| {
            State::parse(&format!(r#"{{"outputs": {{"a": {{"value": {value}}}}}}}"#)).unwrap().outputs_json()
        };
        assert_eq!(
            outputs("[\n  123456789012345678901234567890,\n  \" b \"\n]"),
            br#"{"a":[123456789012345678901234567890," b "]}"#
        );
        assert!(outputs(&format!("\"{}\"", "x".repeat(MAX_OUTPUTS_BYTES))).is_empty());
    }
}
