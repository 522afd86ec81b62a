//! Runner to spoke.

pub use generated::*;

mod generated {
    tonic::include_proto!("comal.runner.v1");
}

/// The most data in one upload or download message.
pub const CHUNK_BYTES: usize = 1024 * 1024;
/// The most in one uploaded artifact.
pub const MAX_ARTIFACT_BYTES: usize = 256 * 1024 * 1024;
/// The most data in one `AppendLog` call.
pub const LOG_CHUNK_BYTES: usize = 256 * 1024;
/// The most in one run's log.
pub const MAX_LOG_BYTES: u64 = 64 * 1024 * 1024;

/// The environment that an executor gives a runner. The engine sees none of it.
pub mod env {
    /// `HOST:PORT` of the spoke.
    pub const SPOKE: &str = "COMAL_RUNNER_SPOKE";
    /// The spoke's CA certificate, as PEM.
    pub const AUTHORITY: &str = "COMAL_RUNNER_AUTHORITY";
    /// The file with the token for `Claim`. It rotates, so read it for each try.
    pub const TOKEN_FILE: &str = "COMAL_RUNNER_TOKEN_FILE";
    pub const NAMESPACE: &str = "COMAL_RUNNER_NAMESPACE";
    pub const RUN: &str = "COMAL_RUNNER_RUN";
    /// An empty folder to work in, at the same path for a run's plan and its apply.
    pub const WORKSPACE: &str = "COMAL_RUNNER_WORKSPACE";
}
