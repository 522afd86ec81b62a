//! All that can happen to a run.

use comal_model::{PlanOutline, RunPhase};

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// Says what the run is waiting for.
    Wait(String),
    /// The run holds the Lease, and its runner may be created.
    Assign,
    /// A runner has started, and proved which pod it is.
    Claim {
        runner: String,
        instance: String,
    },
    Planned {
        runner: String,
        plan: Box<Planned>,
        verdict: Verdict,
    },
    Approve {
        by: Actor,
        digest: String,
    },
    RefuseApproval {
        digest: String,
        message: String,
    },
    /// The apply gate.
    BeginApply {
        runner: String,
        digest: String,
    },
    /// The runner is done, or gone.
    End {
        runner: String,
        ending: Ending,
    },
    /// For a run with no runner.
    Supersede(String),
    Cancel {
        by: Actor,
        even_an_apply: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Actor {
    pub name: String,
    /// The hub's command, recorded with its effect.
    pub command: Option<String>,
}

impl Actor {
    pub const AUTOMATIC: &str = "autoApply";

    pub fn automatic() -> Self {
        Self { name: Self::AUTOMATIC.into(), command: None }
    }

    pub fn kubectl() -> Self {
        Self { name: "kubectl".into(), command: None }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Planned {
    pub outline: PlanOutline,
    pub changes: Vec<String>,
    pub engine_version: String,
    pub variations: Option<u32>,
}

/// What becomes of a plan with changes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Wait,
    ApplyNow,
    /// A waiting run, whose plan this is, stays in its place.
    MergeInto(PlanOutline),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ending {
    pub phase: RunPhase,
    pub reason: &'static str,
    pub message: String,
    pub detail: String,
}

impl Ending {
    pub fn new(phase: RunPhase, reason: &'static str, message: impl ToString) -> Self {
        Self { phase, reason, message: message.to_string(), detail: String::new() }
    }

    pub fn failed(reason: &'static str, message: impl ToString) -> Self {
        Self::new(RunPhase::Failed, reason, message)
    }

    pub fn superseded(message: impl ToString) -> Self {
        Self::new(RunPhase::Superseded, "Superseded", message)
    }
}
