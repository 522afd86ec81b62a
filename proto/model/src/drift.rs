//! What changed outside Terraform: who did it, what is tolerated, and how it ended.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;
use utoipa::ToSchema;

use crate::Value as PlanValue;

/// Who made an outside change, and when, as far as that is known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Origin {
    pub witness: Witness,
    /// The field manager, or the event's actor. Empty if it is not known.
    pub by: String,
    /// When it was changed or, failing that, when the change was first seen.
    pub since: Option<Timestamp>,
}

/// What tells of an outside change's author.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum Witness {
    /// The object's `managedFields`.
    FieldManager,
    /// An event that was sent to the hub.
    Event,
    /// Nothing does.
    #[default]
    #[serde(other)]
    Unknown,
}

/// A difference from the code that a rule of `driftDetection.ignore` leaves in place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tolerated {
    pub address: String,
    pub path: String,
    pub actual: PlanValue,
    /// What the code asks for.
    pub coded: PlanValue,
    /// The rule, in words.
    pub rule: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

/// A rule of `driftDetection.ignore` that matches nothing, or cannot be honoured.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ToSchema)]
pub struct IdleRule {
    /// The rule, in words.
    pub rule: String,
    pub message: String,
    /// An apply might undo what the rule is for, so this plan undoes no drift without a person.
    #[serde(default)]
    pub unheeded: bool,
}

/// A layer's drift beyond its latest plan.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct DriftReport {
    /// The latest few, oldest first. Only the last can be open.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub episodes: Vec<Episode>,
    /// How many attributes the latest plan tolerated.
    pub tolerated: u32,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub idle_rules: Vec<IdleRule>,
    /// The same change came back right after it was applied, so it is not applied again without a person.
    pub perpetual: bool,
    /// Unset unless `driftDetection.watch` is on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub watch: Option<Coverage>,
    /// Unset unless `selfHeal` is on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub healing: Option<Healing>,
}

/// One stretch of time in which a layer was drifted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Episode {
    /// When the outside change was made, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub began_at: Option<Timestamp>,
    /// When a plan first showed it. No two episodes of a layer share this.
    pub found_at: Timestamp,
    /// That plan's run.
    pub found_by: String,
    /// The first few drifted resources.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<String>,
    /// The field managers and actors that are known.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub actors: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub end: Option<EpisodeEnd>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ToSchema)]
pub struct EpisodeEnd {
    pub at: Timestamp,
    pub how: Resolution,
    pub run: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, Serialize, Deserialize, JsonSchema, ToSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Resolution {
    /// `selfHeal` or `autoApply` undid it.
    Healed,
    /// Another apply undid it.
    Applied,
    /// It was undone outside Terraform.
    Reverted,
    /// A rule now tolerates it.
    Tolerated,
    /// The code now asks for it.
    Adopted,
    /// An end from a later version.
    #[default]
    #[serde(other)]
    Unknown,
}

/// How many of a layer's Kubernetes objects are watched. The timer covers the rest.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ToSchema)]
pub struct Coverage {
    pub watched: u32,
    pub unwatched: u32,
    /// Why some are not, and whether the layer is being rate-limited.
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ToSchema)]
pub struct Healing {
    pub state: HealingState,
    /// Why, unless it is ready.
    pub message: String,
    /// When a snooze ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Timestamp>,
    /// It stopped because something keeps undoing it. `comal unsnooze` lets it try again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub contested: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, Serialize, Deserialize, JsonSchema, ToSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum HealingState {
    Ready,
    /// A person has paused it.
    Snoozed,
    /// Something keeps undoing it, or the last apply failed.
    Stopped,
    /// The drift that there is now needs a person, or a window or a freeze is in the way.
    Held,
    /// A state from a later version.
    #[default]
    #[serde(other)]
    Unknown,
}
