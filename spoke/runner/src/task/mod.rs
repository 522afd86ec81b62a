//! A runner's task, from the assignment to the final report.

mod apply;
mod plan;
mod prepare;

use std::time::Duration;

use anyhow::{Context, anyhow};
use comal_model::clip;
use comal_wire::runner::{self, Assignment, FailRequest};

use crate::engine::{Engine, LockFile};
use crate::failure::{Failed, Result};
use crate::mask::printable;
use crate::module::Module;
use crate::spoke::{Log, Settings, Spoke};
use crate::stop::{Reason, Stop};
use crate::workspace::Workspace;

/// After a timeout, the engine has this long to finish its calls and save its state.
const KILL_GRACE: Duration = Duration::from_secs(15 * 60);
/// How long a runner that was told to stop, and has applied nothing, waits to say so.
const FAREWELL: Duration = Duration::from_secs(15);
const MAX_MESSAGE_BYTES: usize = 1024;
const MAX_DETAIL_BYTES: usize = 16 * 1024;

struct Task {
    settings: Settings,
    assignment: Assignment,
    spoke: Spoke,
    stop: Stop,
    log: Log,
    began_applying: bool,
}

/// A checkout, and the engine that works in it.
struct Site {
    workspace: Workspace,
    module: Module,
    engine: Engine,
}

enum Outcome {
    /// The spoke's last answer ended the run.
    Reported,
    Applied,
}

/// Succeeds if the spoke got a final report, whatever that says.
pub async fn carry_out(settings: Settings, spoke: Spoke, assignment: Assignment, stop: Stop) -> anyhow::Result<()> {
    if assignment.timeout_seconds > 0 {
        stop.expire_after(Duration::from_secs(assignment.timeout_seconds), KILL_GRACE);
    }
    let log = Log::start(spoke.clone(), assignment.log_offset, stop.clone());
    let mut task = Task { settings, assignment, spoke, stop, log, began_applying: false };
    match task.work().await {
        Ok(Outcome::Reported) => Ok(()),
        Ok(Outcome::Applied) => {
            task.log.flush().await;
            task.spoke.report_applied().await
        }
        Err(failed) => task.report_failure(failed).await,
    }
}

impl Task {
    async fn work(&mut self) -> Result<Outcome> {
        let mut site = self.prepare().await?;
        let plan = match self.assignment.task() {
            runner::Task::Plan => {
                self.init(&mut site, LockFile::Complete).await?;
                let plan = self.plan(&site).await?;
                if !self.report_plan(&site, &plan).await? {
                    return Ok(Outcome::Reported);
                }
                plan
            }
            runner::Task::Apply => self.recover_plan(&mut site).await?,
            runner::Task::Unspecified => {
                return Err(anyhow!("this runner does not know its task; use the spoke's version of it").into());
            }
        };
        self.apply(&site, plan).await
    }

    async fn report_failure(&mut self, failed: Failed) -> anyhow::Result<()> {
        // A cut comes after masking, or it could leave half a secret.
        let redact = |text: &str, limit| clip(&printable(&self.log.masker.mask(text)), limit);
        let message = redact(&failed.message, MAX_MESSAGE_BYTES).replace('\n', " ");
        let detail = redact(&failed.detail, MAX_DETAIL_BYTES);
        self.log.write(&format!("\nFailed: {message}"));
        let report = async {
            self.log.flush().await;
            self.spoke.fail(FailRequest { failure: failed.kind.into(), message: message.clone(), detail }).await
        };
        let reported = match self.stop.reason() {
            Some(Reason::Signal) if !self.began_applying => tokio::time::timeout(FAREWELL, report)
                .await
                .unwrap_or_else(|_| Err(anyhow!("the spoke is out of reach"))),
            _ => report.await,
        };
        reported.context(message)
    }

    /// Makes a call that may end the session, so the log goes first.
    async fn after_log<T>(&self, call: impl Future<Output = anyhow::Result<T>>) -> Result<T> {
        let flushed_call = async {
            self.log.flush().await;
            call.await
        };
        self.stop.guard(flushed_call).await
    }
}
