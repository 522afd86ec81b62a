//! What must hold for a plan to be applied. It is checked at approval, and again at the apply gate.

use comal_crds::TerraformRun;
use comal_model::{RunPhase, short_hash};
use jiff::Timestamp;

use super::{Actor, Change, RunExt, advance};
use crate::cluster::Object;
use crate::error::{Error, Result};
use crate::layer::{self, Target};
use crate::spoke::Spoke;

pub enum Blocker {
    /// The plan will never be applied.
    Outdated(String),
    Suspended,
    /// Something needs mending first.
    Fault(String),
}

pub fn outdated_message(run: &TerraformRun, target: &Target) -> String {
    if run.spec.inputs == target.effective.inputs && run.spec.commit != target.commit {
        format!("commit {} changed the layer after this plan was made", short_hash(&target.commit))
    } else {
        "the layer's spec changed after this plan was made".into()
    }
}

/// Fetches first, so that a push which no poll has seen yet counts too.
pub async fn check_gates(spoke: &Spoke, run: &TerraformRun) -> Result<Option<Blocker>> {
    let Some(layer) = layer::read_owner(&spoke.client, run).await? else {
        return Ok(Some(Blocker::Outdated("the layer was deleted".into())));
    };
    let target = match layer::fresh_target(spoke, &layer).await? {
        Ok(target) => target,
        Err(problem) => return Ok(Some(Blocker::Fault(format!("cannot confirm that the plan is current: {problem}")))),
    };
    let approver = run.status.as_ref().and_then(|status| status.approval.as_ref()).map(|approval| approval.by.as_str());
    Ok(if target.revision != run.spec.revision {
        Some(Blocker::Outdated(outdated_message(run, &target)))
    } else if target.effective.suspended {
        Some(Blocker::Suspended)
    } else if approver == Some(Actor::AUTOMATIC)
        && !run.plan().is_some_and(|plan| target.effective.applies_by_itself(plan))
    {
        Some(Blocker::Outdated("autoApply no longer covers this plan".into()))
    } else {
        spoke.states.rescue_notice(run.namespace_str(), &run.spec.layer).await?.map(Blocker::Fault)
    })
}

pub async fn approve(spoke: &Spoke, run: &TerraformRun, by: Actor, digest: &str) -> Result<()> {
    let approval = Change::Approve { by, digest: digest.trim().to_ascii_lowercase() };
    advance(run, &approval, Timestamp::now()).map_err(Error::Refused)?;
    if run.phase() != RunPhase::AwaitingApproval {
        // The same command took effect before.
        return Ok(());
    }
    match check_gates(spoke, run).await? {
        None => super::change(spoke, run, &approval).await.map(drop),
        Some(Blocker::Outdated(message)) => {
            super::change(spoke, run, &Change::Supersede(message.clone())).await?;
            Err(Error::refused(format!("run {} is superseded: {message}", run.name_str())))
        }
        Some(Blocker::Suspended) => Err(Error::refused("the layer is suspended; set spec.suspend to false first")),
        Some(Blocker::Fault(message)) => Err(Error::Refused(message)),
    }
}
