use std::io::{self, IsTerminal};

use anyhow::{Context, Result, ensure};
use comal_api::{ApproveRequest, Layer, RunDetail};
use comal_model::{RunPhase, short_hash};

use crate::hub::Hub;
use crate::name::LayerName;
use crate::{plan, terminal};

/// Shows the waiting plan, and gives a request for that plan alone once the user agrees to it.
pub async fn review(hub: &Hub, name: &LayerName, agreed: bool) -> Result<ApproveRequest> {
    let layer: Layer = hub.layer(name).await?;
    let waiting: Option<RunDetail> = match &layer.waiting_run {
        Some(run) => hub.run(name, run).await?,
        None => None,
    };
    let waiting = waiting.filter(|detail| detail.run.phase == RunPhase::AwaitingApproval);
    let (detail, outline) =
        waiting.as_ref().and_then(|detail| Some((detail, detail.run.plan.as_ref()?))).with_context(|| {
            format!("no plan is waiting for approval: {name} is {}; `comal plan {name} --wait` makes one", layer.status)
        })?;

    terminal::note(&plan::render(outline, Some(detail)));
    if !agreed {
        ensure!(
            io::stdin().is_terminal() && io::stderr().is_terminal(),
            "nothing was approved, since there is no terminal to ask on; \
             pass `--digest {}` to approve this plan, or --yes for whichever is waiting",
            short_hash(&outline.digest)
        );
        let question = format!("Apply this to {name} ({})? Type yes:", plan::counts(outline));
        let answer = terminal::ask(&question).context("nothing was approved: cannot read the answer")?;
        ensure!(answer.trim().eq_ignore_ascii_case("yes"), "nothing was approved: the answer was not `yes`");
    }
    Ok(ApproveRequest { digest: outline.digest.clone(), run: Some(detail.run.name.clone()) })
}
