//! comal's gRPC contracts, and the TLS that carries them.
//!
//! A field number is never reused, and a reader ignores what it does not know.

pub mod link;
pub mod runner;
pub mod tls;
