//! A plan, as a reviewer reads it.

mod diff;

use comal_api::RunDetail;
use comal_model::{Cause, PlanOutline, RunPhase, short_hash};

use crate::name::LayerName;
use crate::terminal::{BOLD, one_line, paint};

pub fn render(outline: &PlanOutline, run: Option<&RunDetail>) -> String {
    let mut title = format!("Plan {} at commit {}", outline.run, short_hash(&outline.commit));
    if let Some(detail) = run {
        title += &format!(": {}", phase_words(detail.run.phase));
    }
    let title = paint(BOLD, &one_line(&title));
    if !outline.changes {
        return title + "\n";
    }
    let changes = match run.and_then(|detail| detail.summary.as_ref()) {
        Some(summary) => diff::render(summary),
        None => "  The hub does not have this plan's details. A new plan will bring them.\n".into(),
    };
    let cause = match outline.cause {
        Cause::None => "",
        Cause::Outside => " It undoes changes made outside Terraform.",
        Cause::Code => " It comes from the code.",
        Cause::Both => " It undoes changes made outside Terraform, and applies new code.",
    };
    format!("{title}\n\n{changes}\n{}.{cause}\nDigest: {}\n", paint(BOLD, &counts(outline)), one_line(&outline.digest))
}

pub fn counts(outline: &PlanOutline) -> String {
    format!("{} to add, {} to change, {} to destroy", outline.add, outline.change, outline.destroy)
}

pub fn how_to_apply(layer: &LayerName, outline: &PlanOutline) -> String {
    format!("To apply it: comal approve {layer} --digest {} --wait", short_hash(&outline.digest))
}

pub fn phase_words(phase: RunPhase) -> &'static str {
    match phase {
        RunPhase::Queued => "queued",
        RunPhase::Planning => "planning",
        RunPhase::AwaitingApproval => "awaiting approval",
        RunPhase::Approved => "approved",
        RunPhase::Applying => "applying",
        RunPhase::NoChanges => "no changes",
        RunPhase::Applied => "applied",
        RunPhase::Failed => "failed",
        RunPhase::Cancelled => "cancelled",
        RunPhase::Superseded => "superseded",
        RunPhase::Merged => "same as the waiting plan",
        RunPhase::Unknown => "in a phase that this version does not know",
    }
}
