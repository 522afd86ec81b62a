//! A layer's drift in words. They may hold text from the cluster, so they pass through `one_line` later.

use comal_api::{Layer, Need};
use comal_model::{Coverage, Episode, Healing, HealingState, Origin, Summary, Witness};
use jiff::Timestamp;

use crate::name::LayerName;
use crate::plan::diff;
use crate::terminal::{BOLD, YELLOW, one_line, paint, relative};

pub fn open_episode(layer: &Layer) -> Option<&Episode> {
    layer.drift.episodes.last().filter(|episode| episode.end.is_none())
}

/// `by kubectl-edit, 5m ago`, or `by whom is not known, first seen 5m ago`.
pub fn origin(origin: Option<&Origin>, now: Timestamp) -> String {
    let Origin { witness, by, since } = origin.cloned().unwrap_or_default();
    let seen = if witness == Witness::Unknown { "first seen " } else { "" };
    let when = since.map(|time| format!(", {seen}{}", relative(time, now))).unwrap_or_default();
    format!("by {}{when}", if by.is_empty() { "whom is not known" } else { &by })
}

/// Each with its label. One that does not apply is empty.
pub fn of_layer(layer: &Layer, now: Timestamp) -> [(&'static str, String); 4] {
    let drift = &layer.drift;
    let perpetual = "the same change came back right after it was applied, so only a person applies it again";
    [
        ("Drifted", open_episode(layer).map(|episode| since(episode, now)).unwrap_or_default()),
        ("Watching", drift.watch.as_ref().map(coverage).unwrap_or_default()),
        ("Healing", drift.healing.as_ref().map(|state| healing(state, now)).unwrap_or_default()),
        ("Perpetual", if drift.perpetual { perpetual.into() } else { String::new() }),
    ]
}

fn since(Episode { began_at, found_at, actors, .. }: &Episode, now: Timestamp) -> String {
    let began = began_at.map(|time| format!("{}, ", relative(time, now))).unwrap_or_default();
    let by = if actors.is_empty() { String::new() } else { format!(", by {}", actors.join(", ")) };
    format!("{began}found {}{by}", relative(*found_at, now))
}

fn coverage(Coverage { watched, unwatched, message }: &Coverage) -> String {
    explained(format!("{watched} of {} objects", u64::from(*watched) + u64::from(*unwatched)), message)
}

fn healing(Healing { state, message, until, .. }: &Healing, now: Timestamp) -> String {
    let end = until.map(|time| format!(", ends {}", relative(time, now))).unwrap_or_default();
    explained(format!("{state}{end}"), message)
}

/// A snooze or a fight does. After a failed apply only a successful one helps.
fn ends_on_request(Healing { state, contested, .. }: &Healing) -> bool {
    *state == HealingState::Snoozed || *contested
}

fn explained(fact: String, why: &str) -> String {
    if why.is_empty() { fact } else { format!("{fact}: {why}") }
}

/// What the rules leave in place, the rules that do nothing, and what a person can do.
pub fn sections(layer: &Layer, summary: Option<&Summary>, now: Timestamp) -> Vec<String> {
    let (name, drift) = (LayerName::of(layer), &layer.drift);
    let tolerated = summary.iter().flat_map(|summary| &summary.tolerated).map(|it| {
        let notes = [it.rule.clone(), origin(it.origin.as_ref(), now)];
        let notes = one_line(&notes.join(", "));
        let (place, actual) = (one_line(&format!("{}.{}", it.address, it.path)), diff::value(&it.actual));
        format!("  {place} is {actual}, and the code says {}  [{notes}]\n", diff::value(&it.coded))
    });
    let title =
        format!("Tolerated drift, in {} attribute{}", drift.tolerated, if drift.tolerated == 1 { "" } else { "s" });
    let idle = drift.idle_rules.iter().map(|idle| {
        format!("{} {}\n", paint(YELLOW.bold(), "Idle rule:"), one_line(&explained(idle.rule.clone(), &idle.message)))
    });
    let is_paused = drift.healing.as_ref().is_some_and(ends_on_request);
    let steps = [
        is_paused.then(|| format!("To let it heal again: comal unsnooze {name}")),
        layer
            .needs
            .contains(&Need::DoubleClaim)
            .then(|| format!("Another layer manages one of its objects too: comal claims {name}")),
    ];
    let sections = [
        if drift.tolerated == 0 {
            String::new()
        } else {
            format!("{}\n{}", paint(BOLD, &title), tolerated.collect::<String>())
        },
        idle.collect(),
        steps.into_iter().flatten().map(|step| one_line(&step) + "\n").collect(),
    ];
    sections.into_iter().filter(|section| !section.is_empty()).collect()
}
