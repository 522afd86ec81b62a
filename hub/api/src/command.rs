use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};
use utoipa::ToSchema;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ApproveRequest {
    /// The digest of the plan that was reviewed: all of it, or its first 12 characters or more.
    pub digest: String,
    /// The run that holds the plan. By default, the waiting run if it has that digest, else the newest that does.
    pub run: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct CancelRequest {
    /// By default the active run, else the waiting one.
    pub run: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum CommandKind {
    Plan,
    Approve,
    Cancel,
    /// A kind from a later version.
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum CommandState {
    /// Stored, and waiting for the cluster to connect.
    Queued,
    /// Sent, with no answer yet.
    Delivered,
    /// The cluster recorded it. The run tells what came of it.
    Done,
    /// The cluster said no. `message` says why.
    Refused,
    /// The cluster did not answer in time.
    Expired,
    /// A state from a later version.
    #[serde(other)]
    Unknown,
}

impl CommandState {
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Refused | Self::Expired)
    }
}

/// Something that the hub asks of a cluster.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Command {
    pub id: String,
    pub kind: CommandKind,
    pub cluster: String,
    pub namespace: String,
    pub layer: String,
    /// The run to approve or cancel. For a plan, list the layer's runs with `request` set to `id`.
    #[schema(required)]
    pub run: Option<String>,
    /// The approved plan's whole digest.
    #[schema(required)]
    pub digest: Option<String>,
    pub actor: String,
    pub state: CommandState,
    pub message: String,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
}
