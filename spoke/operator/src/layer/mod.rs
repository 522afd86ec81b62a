//! Layers: what each needs next, and how it stands.

mod asking;
mod controller;
pub mod decide;
mod due;
mod episodes;
mod healing;
mod history;
mod pausing;
mod reading;
mod requests;
mod schedule;
mod status;
mod target;
#[cfg(test)]
mod tests;
mod verdict;

pub use asking::{Request, refuse_if_suspended, request_one_off, request_plan, request_unlock};
pub use controller::control;
pub use history::{History, has_yet_to_record};
pub use pausing::{snooze, suspend};
pub use reading::read_owner;
use reading::read_runs;
pub use status::APPLY_HELD;
pub use target::{Target, cached_repository, effective, fresh_target, read_repository, revision_by_reads};
