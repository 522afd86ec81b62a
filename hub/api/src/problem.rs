use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// An error, as RFC 9457 describes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[error("{detail}")]
pub struct Problem {
    /// `about:blank`: the status says what kind of error it is.
    #[serde(rename = "type")]
    pub problem_type: String,
    /// The status in words.
    pub title: String,
    pub status: u16,
    /// The cause and the fix, for people.
    pub detail: String,
}

impl Problem {
    pub const CONTENT_TYPE: &str = "application/problem+json";
}
