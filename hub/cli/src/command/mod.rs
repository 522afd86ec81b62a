//! `comal plan`, `approve` and `cancel`: send a command, hear the cluster's answer, and perhaps follow the run.

mod consent;
mod follow;
mod verdict;

use anyhow::{Result, anyhow, bail};
use comal_api::{ApproveRequest, CancelRequest, Command, CommandKind, CommandState, Run, RunDetail};
use comal_model::RunPhase;
use jiff::SignedDuration;
use serde_json::{Value, json};
use verdict::Outcome;

use crate::args::{Format, Target};
use crate::hub::{Hub, Watch};
use crate::name::{LayerName, trim};
use crate::plan;
use crate::terminal::{self, indent, log_text, one_line};

#[derive(Debug, thiserror::Error)]
#[error("stopped waiting after {after:#}, but nothing was cancelled; see `comal show {layer}`, or raise --timeout")]
pub struct TimedOut {
    after: SignedDuration,
    layer: LayerName,
}

pub async fn plan(hub: &Hub, target: &Target, format: Format) -> Result<()> {
    see_through(hub, target, hub.submit(&target.layer, "plan", &json!({})).await?, format).await
}

pub async fn approve(hub: &Hub, target: &Target, digest: Option<String>, yes: bool, format: Format) -> Result<()> {
    let request = match digest {
        Some(digest) => ApproveRequest { digest: trim(&digest).to_ascii_lowercase(), run: None },
        None => consent::review(hub, &target.layer, yes).await?,
    };
    see_through(hub, target, hub.submit(&target.layer, "approve", &request).await?, format).await
}

pub async fn cancel(hub: &Hub, target: &Target, run: Option<String>, format: Format) -> Result<()> {
    see_through(hub, target, hub.submit(&target.layer, "cancel", &CancelRequest { run }).await?, format).await
}

async fn see_through(hub: &Hub, target: &Target, sent: Command, format: Format) -> Result<()> {
    let layer = &target.layer;
    let waiting = async {
        let mut watch = Watch::new(hub, layer);
        let command = follow::answer(hub, &mut watch, &sent, target.wait).await?;
        if !target.wait || command.state != CommandState::Done {
            return anyhow::Ok((command, None));
        }
        let outcome = follow::run(hub, &mut watch, layer, &command).await?;
        Ok((command, Some(outcome)))
    };
    let timed_out = |_| TimedOut { after: target.timeout.try_into().unwrap_or_default(), layer: layer.clone() };
    let (command, outcome) = tokio::time::timeout(target.timeout, waiting).await.map_err(timed_out)??;

    let result = match &outcome {
        None => acknowledgement(&command),
        Some(Outcome::Succeeded(run)) => success(hub, layer, run).await,
        Some(Outcome::Failed(run)) => Err(failure(layer, run)),
        Some(Outcome::NeverRan(message)) => Err(anyhow!("no run started for {layer}: {message}")),
    };
    match (format, &result) {
        (Format::Json, _) => terminal::print_json(&as_json(hub, layer, &command, outcome.as_ref()).await?).map(drop)?,
        (Format::Text, Ok(text)) => terminal::print(text).map(drop)?,
        (Format::Text, Err(_)) => {}
    }
    result.map(drop)
}

async fn as_json(hub: &Hub, layer: &LayerName, command: &Command, outcome: Option<&Outcome>) -> Result<Value> {
    let run: Option<Value> = match outcome {
        Some(Outcome::Succeeded(run) | Outcome::Failed(run)) => hub.run(layer, &run.name).await?,
        _ => None,
    };
    Ok(json!({"command": hub.command::<Value>(&command.id).await?, "run": run}))
}

/// What came of the command itself.
fn acknowledgement(command: &Command) -> Result<String> {
    let Command { cluster, kind, message, expires_at, .. } = command;
    let run = command.run.as_deref().unwrap_or_default();
    let line = match (command.state, kind) {
        (CommandState::Refused, _) => bail!("{cluster} refused to {kind}: {message}"),
        (CommandState::Expired, _) => {
            bail!("{cluster} did not answer by {expires_at:.0}; check it with `comal clusters`, then {kind} again")
        }
        (CommandState::Done, CommandKind::Approve) => format!("Approved. {cluster} will apply run {run}."),
        (CommandState::Done, CommandKind::Cancel) => format!("{cluster} is stopping run {run}."),
        (CommandState::Done, _) => format!("{cluster} will plan {}/{}.", command.namespace, command.layer),
        _ => follow::queued(command),
    };
    Ok(one_line(&line) + "\n")
}

async fn success(hub: &Hub, layer: &LayerName, run: &Run) -> Result<String> {
    let line = match (run.phase, &run.plan) {
        (RunPhase::AwaitingApproval, Some(outline)) => {
            let detail: Option<RunDetail> = hub.run(layer, &run.name).await?;
            let next = one_line(&plan::how_to_apply(layer, outline));
            return Ok(format!("{}\n{next}\n", plan::render(outline, detail.as_ref())));
        }
        (RunPhase::Applied, Some(plan)) => {
            format!(
                "Applied run {}: {} added, {} changed, {} destroyed.",
                run.name, plan.add, plan.change, plan.destroy
            )
        }
        (RunPhase::NoChanges, _) => format!("No changes: {layer} matches its code."),
        (phase, _) => format!("Run {}: {}.", run.name, plan::phase_words(phase)),
    };
    Ok(one_line(&line) + "\n")
}

fn failure(layer: &LayerName, run: &Run) -> anyhow::Error {
    let ending = match run.phase {
        RunPhase::Failed => "failed".to_owned(),
        RunPhase::AwaitingApproval => "is still awaiting approval".to_owned(),
        phase => format!("ended as {phase}"),
    };
    let why = Some(&run.message).filter(|message| !message.is_empty()).map(|message| format!(": {message}"));
    let headline = one_line(&format!("run {} {ending}{}", run.name, why.unwrap_or_default()));
    anyhow!("{headline}\n{}To read its log: comal logs {layer} --run {}", indent(&log_text(&run.detail)), run.name)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{command, failed_layer, run};

    #[test]
    fn each_answer_of_the_cluster_is_put_in_words() {
        use CommandKind::{Approve, Cancel, Plan};
        use CommandState::{Done, Expired, Queued, Refused};
        let answers =
            [(Plan, Done), (Approve, Done), (Cancel, Done), (Plan, Queued), (Approve, Refused), (Plan, Expired)];
        let lines = answers.map(|(kind, state)| {
            acknowledgement(&Command { state, message: "the code has changed".into(), ..command(kind) })
                .unwrap_or_else(|error| format!("error: {error}\n"))
        });
        insta::assert_snapshot!(lines.concat());
    }

    #[test]
    fn a_failed_run_gives_its_cause_and_the_way_to_its_log() {
        let layer = failed_layer();
        let failed = Run { message: layer.message.clone(), detail: layer.detail.clone(), ..run(RunPhase::Failed) };
        insta::assert_snapshot!(failure(&LayerName::of(&layer), &failed));
    }
}
