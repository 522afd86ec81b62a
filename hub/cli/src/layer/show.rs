use anstyle::Style;
use anyhow::Result;
use comal_api::{Layer, RunDetail};
use comal_model::SyncStatus;
use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::args::Format;
use crate::hub::Hub;
use crate::name::LayerName;
use crate::plan;
use crate::terminal::{self, BLUE, BOLD, DIM, GREEN, RED, YELLOW, indent, log_text, one_line, paint, relative};

pub async fn show(hub: &Hub, name: &LayerName, format: Format) -> Result<()> {
    if format == Format::Json {
        return terminal::print_json(&with_summary(hub, name).await?).map(drop);
    }
    let layer: Layer = hub.layer(name).await?;
    let run = match &layer.plan {
        Some(plan) => hub.run(name, &plan.run).await?,
        None => None,
    };
    terminal::print(&render(&layer, run.as_ref(), Timestamp::now())).map(drop)
}

async fn with_summary(hub: &Hub, name: &LayerName) -> Result<Map<String, Value>> {
    let mut layer: Map<String, Value> = hub.layer(name).await?;
    let run: Option<Map<String, Value>> = match layer.get("plan").and_then(|plan| plan["run"].as_str()) {
        Some(run) => hub.run(name, run).await?,
        None => None,
    };
    layer.insert("summary".into(), run.and_then(|mut run| run.remove("summary")).unwrap_or_default());
    Ok(layer)
}

fn render(layer: &Layer, run: Option<&RunDetail>, now: Timestamp) -> String {
    let mut sections = vec![facts(layer, now)];
    if !layer.detail.is_empty() {
        sections.push(indent(&log_text(&layer.detail)));
    }
    sections.extend(layer.plan.iter().map(|outline| plan::render(outline, run)));
    sections.extend(next_step(layer).map(|step| one_line(&step) + "\n"));
    sections.join("\n")
}

fn facts(layer: &Layer, now: Timestamp) -> String {
    let (style, meaning) = describe(layer.status);
    let checked = layer.checked_at.map_or("never".into(), |time| relative(time, now));
    let next = layer.next_check_at.map(|time| match time > now {
        true => format!(", next {}", relative(time, now)),
        false => ", next is due".into(),
    });
    let reason = (layer.status == SyncStatus::Failed).then(|| format!(" ({})", layer.reason));
    let why = layer.message.clone() + &reason.unwrap_or_default();
    let settings = [(true, layer.engine.as_str()), (layer.auto_apply, "auto-apply"), (layer.suspended, "suspended")];
    let settings: Vec<_> = settings.into_iter().filter_map(|(on, word)| on.then_some(word)).collect();
    let facts = [
        ("Why", if layer.message == meaning { String::new() } else { why.trim().to_owned() }),
        ("Checked", checked + &next.unwrap_or_default()),
        ("Repository", layer.repository.clone()),
        ("Branch", layer.branch.clone()),
        ("Path", layer.path.clone()),
        ("Runs with", settings.join(", ")),
        ("Active run", layer.active_run.clone().unwrap_or_default()),
    ];
    let name = paint(BOLD, &one_line(&LayerName::of(layer).to_string()));
    let mut text = format!("{name}\n{:<12}{}: {meaning}\n", "Status", paint(style, &layer.status.to_string()));
    for (label, value) in facts.iter().filter(|(_, value)| !value.is_empty()) {
        text += &format!("{label:<12}{}\n", one_line(value));
    }
    text
}

fn describe(status: SyncStatus) -> (Style, &'static str) {
    match status {
        SyncStatus::Synced => (GREEN, "the infrastructure matches the code"),
        SyncStatus::Drifted => (YELLOW, "something changed outside Terraform"),
        SyncStatus::Unapplied => (BLUE, "the code is ahead of the infrastructure"),
        SyncStatus::Failed => (RED, "the last attempt did not succeed"),
        SyncStatus::Unknown => (DIM, "there is no recent check to go by"),
    }
}

fn next_step(layer: &Layer) -> Option<String> {
    let name = LayerName::of(layer);
    let waiting = layer.plan.as_ref().filter(|plan| layer.waiting_run.as_ref() == Some(&plan.run));
    match (waiting, &layer.active_run, layer.status) {
        _ if layer.suspended => Some("It is suspended. Unset spec.suspend in its cluster to resume it.".into()),
        (Some(outline), ..) => Some(plan::how_to_apply(&name, outline)),
        (_, Some(_), _) => Some(format!("To follow the run: comal logs {name} --follow")),
        (.., SyncStatus::Synced) => None,
        (.., SyncStatus::Unknown) => Some("To see whether its cluster is online: comal clusters".into()),
        _ => Some(format!("To plan again: comal plan {name} --wait")),
    }
}

#[cfg(test)]
mod tests {
    use anstream::adapter::strip_str;
    use comal_model::RunPhase;

    use super::*;
    use crate::fixtures::{NOW, drifted_layer, failed_layer, run_detail};

    fn plain(layer: &Layer, run: Option<&RunDetail>) -> String {
        strip_str(&render(layer, run, NOW)).to_string()
    }

    #[test]
    fn a_drifted_layer_shows_its_plan_and_how_to_apply_it() {
        insta::assert_snapshot!(plain(&drifted_layer(), Some(&run_detail(RunPhase::AwaitingApproval))));
    }

    #[test]
    fn a_failed_layer_shows_the_engines_words() {
        insta::assert_snapshot!(plain(&failed_layer(), None));
    }

    #[test]
    fn no_field_can_send_an_escape_sequence() {
        // Poisons every free-text field of the fixtures, so that a new one is covered too.
        fn poison<T: serde::Serialize + serde::de::DeserializeOwned>(clean: &T) -> T {
            let mut json = serde_json::to_string(clean).unwrap();
            for (at, _) in json.clone().rmatch_indices("\":\"") {
                let poisoned = format!("{}\\u001b]0;x\\u0007{}", &json[..at + 3], &json[at + 3..]);
                let kept = serde_json::from_str::<T>(&poisoned).map(|value| serde_json::to_string(&value).unwrap());
                if kept.is_ok_and(|kept| kept == poisoned) {
                    json = poisoned;
                }
            }
            serde_json::from_str(&json).unwrap()
        }
        let layer = Layer { detail: "detail".into(), active_run: Some("web-8".into()), ..drifted_layer() };
        let text = render(&poison(&layer), Some(&poison(&run_detail(RunPhase::AwaitingApproval))), NOW);
        assert!(text.matches("\\u001b]").count() > 20 && !text.contains("\u{1b}]"), "{text}");
    }
}
