//! The spoke on a real API server, with the process executor. Run it with `e2e/run spoke`.

mod applying;
mod link;
mod obstacles;
mod planning;
mod rig;
mod state;
mod summaries;
