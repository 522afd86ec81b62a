//! Approving a plan, and observing what its gates need.

use comal_crds::TerraformRun;
use comal_model::RunPhase;
use jiff::Timestamp;

use super::gates::{Blocker, blocker, without_target};
use super::{Actor, Change, RunExt, advance, automatic};
use crate::cluster::Object;
use crate::error::{Error, Result};
use crate::layer;
use crate::policy::approvals::Tally;
use crate::spoke::Spoke;

/// Fetches first, so that a push which no poll has seen yet counts too.
pub async fn check_gates(spoke: &Spoke, run: &TerraformRun) -> Result<Option<Blocker>> {
    let Some(layer) = layer::read_owner(&spoke.client, run).await? else {
        return Ok(Some(Blocker::Outdated("the layer was deleted".into())));
    };
    let mut target = match layer::fresh_target(spoke, &layer, run.reads()).await? {
        Ok(target) => target,
        Err(problem) => return Ok(Some(without_target(run, &problem))),
    };
    let history = layer::History::read(spoke, &layer).await?;
    history.inform(&layer, &mut target.effective, Timestamp::now());
    let known = history.known_state(&layer);
    Ok(match blocker(run, &target, known.as_ref(), Timestamp::now()) {
        outdated @ Some(Blocker::Outdated(_)) => outdated,
        held => spoke.states.rescue_notice(run.namespace_str(), &run.spec.layer).await?.map(Blocker::Fault).or(held),
    })
}

/// An approval that is given while the layer is held takes effect when the hold ends. Says what the run still
/// needs, if this one counts and is not enough.
pub async fn approve(spoke: &Spoke, run: &TerraformRun, by: Actor, digest: &str) -> Result<Option<String>> {
    let approval = Change::Approve { by, digest: digest.trim().to_ascii_lowercase() };
    if Some(advance(run, &approval, Timestamp::now()).map_err(Error::Refused)?) == run.status {
        // The same command took effect before.
        return Ok(lack(run));
    }
    if let Some(layer) = layer::read_owner(&spoke.client, run).await? {
        layer::refuse_if_suspended(&layer)?;
    }
    match check_gates(spoke, run).await? {
        None | Some(Blocker::Held(_)) => super::change(spoke, run, &approval).await.map(|run| lack(&run)),
        Some(Blocker::Outdated(message)) => {
            super::change(spoke, run, &Change::Supersede(message.clone())).await?;
            Err(Error::refused(format!("run {} is superseded: {message}", run.name_str())))
        }
        Some(Blocker::Fault(message)) => Err(Error::Refused(message)),
    }
}

/// For a waiting check whose changes are those that a pull request showed. It is refused where a policy or a
/// caution asks for a person.
pub async fn approve_as_reviewed(spoke: &Spoke, run: &TerraformRun, pull_request: u32) -> Result<()> {
    let Some(plan) = run.plan().filter(|_| automatic::takes_a_review(run)) else {
        return Err(Error::refused("a policy or the state that it found asks for a person"));
    };
    approve(spoke, run, Actor::named(&format!("pullRequest:{pull_request}")), &plan.digest).await.map(drop)
}

fn lack(run: &TerraformRun) -> Option<String> {
    let status = run.status.as_ref().filter(|status| status.phase == RunPhase::AwaitingApproval)?;
    Some(format!("run {} needs {}", run.name_str(), Tally::of(&run.spec, status).lacks()?))
}
