use std::error::Error as StdError;

use comal_api::Problem;
use reqwest::{StatusCode, Url};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot reach the hub at {hub}: {cause}; check that it is running, and that COMAL_HUB or --hub is right")]
    Unreachable { hub: Url, cause: String },
    #[error(
        "the hub at {0} does not accept the token; check COMAL_TOKEN or --token \
         (the first is in the file admin-token, in the hub's data folder)"
    )]
    Token(Url),
    #[error(transparent)]
    Problem(Problem),
    #[error("{hub} answered {status}, and not as a comal hub does; check COMAL_HUB or --hub, and any proxy in between")]
    Foreign { hub: Url, status: StatusCode },
    #[error(
        "cannot read the answer of {hub}: {cause}; check that COMAL_HUB or --hub names a comal hub, or upgrade comal"
    )]
    Unreadable { hub: Url, cause: serde_json::Error },
}

impl Error {
    pub(super) fn unreachable(hub: &Url, error: &reqwest::Error) -> Self {
        // The outer errors only say that a request failed.
        let mut cause: &dyn StdError = error;
        while let Some(inner) = cause.source() {
            cause = inner;
        }
        Self::Unreachable { hub: hub.clone(), cause: cause.to_string() }
    }

    fn status(&self) -> Option<StatusCode> {
        match self {
            Self::Problem(problem) => StatusCode::from_u16(problem.status).ok(),
            Self::Foreign { status, .. } => Some(*status),
            _ => None,
        }
    }

    /// The same request may work later.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unreachable { .. })
            || self.status().is_some_and(|status| status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS)
    }

    pub(super) fn is_missing(&self) -> bool {
        matches!(self, Self::Problem(problem) if problem.status == StatusCode::NOT_FOUND)
    }
}
