//! A hub, two clusters with real pods, Gitea and Chromium. Run it with `e2e/run fleet`, as root.

mod approving;
mod deploying;
mod failing;
mod joining;
mod outages;
mod pods;
mod rig;
mod secrecy;
mod serialising;
