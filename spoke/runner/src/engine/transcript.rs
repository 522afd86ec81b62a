//! Sorts an engine's output into progress, which is safe to show at once, and text that may hold
//! values, which must wait until the secrets among them are known.

use std::collections::HashMap;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use comal_wire::runner::{Failure, StateLock};
use serde_json::Value;
use serde_json::value::RawValue;

use super::diagnostic::Diagnostic;
use super::lock::{self, CANNOT_LOCK, CANNOT_UNLOCK};
use super::missing::NO_WORKSPACE;
use crate::failure::Failed;
use crate::process::{Exit, Held};

const MAX_DIAGNOSTICS: usize = 200;
const MAX_HEADLINES: usize = 3;
/// How an apply refuses a plan that no longer fits, before it changes anything.
const OUTDATED_PLAN: [&str; 4] = [
    "Saved plan is stale",
    "Saved plan does not match the given state",
    "Inconsistent dependency lock file",
    "Mismatch between input and plan variable value",
];

#[derive(Default)]
pub struct Transcript {
    diagnostics: Vec<Diagnostic>,
    provisioners: Held,
    /// What is on stdout, yet is no event.
    stray: Held,
    pub(super) stderr: Held,
    status: ExitStatus,
    /// The lock that kept the engine from starting.
    pub lock: Option<StateLock>,
    began_changing: bool,
    /// A plan was made to its end.
    has_totals: bool,
    tells_of_changes: bool,
    /// State that could be written neither to the backend nor to a file.
    pub dumped_state: Option<String>,
}

impl Transcript {
    /// Takes a line of the `-json` stream, and returns the progress in it.
    pub(super) fn read_event(&mut self, line: &str) -> Option<String> {
        let Ok(event @ Value::Object(_)) = serde_json::from_str(line) else {
            self.stray.push(line);
            return None;
        };
        let (kind, message) = (event["type"].as_str().unwrap_or_default(), event["@message"].as_str()?);
        self.began_changing |= kind == "apply_start";
        self.has_totals |= kind == "change_summary";
        self.tells_of_changes |= is_change(kind, &event);
        match kind {
            _ if event["state"].is_object() => self.dumped_state = dumped_state(line),
            "diagnostic" => self.add(Diagnostic::from_json(&event["diagnostic"])),
            "provision_progress" => self.provisioners.push(message),
            "refresh_start" | "apply_start" | "apply_progress" | "apply_complete" | "apply_errored"
            | "provision_start" | "provision_errored" => return Some(without_id(message, &event["hook"])),
            "change_summary" if event["changes"]["operation"] != "plan" => return Some(message.to_owned()),
            _ => {}
        }
        None
    }

    /// Takes a line from a command that has no `-json`.
    pub(super) fn read_text(&mut self, line: &str) {
        self.stray.push(line);
    }

    pub(super) fn end(&mut self, exit: Exit) {
        (self.status, self.stderr) = (exit.status, exit.stderr);
        self.lock = self.lock_error().and_then(lock::held_in);
    }

    /// Takes the status as `-detailed-exitcode` means it. Go's runtime also exits with 2, when it crashes.
    pub(super) fn of_plan(mut self) -> Self {
        if self.status.code() == Some(2) && self.has_totals {
            (self.status, self.tells_of_changes) = (ExitStatus::default(), true);
        }
        self
    }

    /// Both the plan's status and its events say that nothing is to do, and it has nothing else to say.
    pub fn is_uneventful(&self) -> bool {
        self.succeeded() && self.has_totals && !self.tells_of_changes && self.held_text().is_empty()
    }

    /// The engine asked for the state's lock and did not get it, for whatever reason.
    pub fn lock_error(&self) -> Option<&str> {
        let reported = self.diagnostics.iter().find(|diagnostic| diagnostic.summary == CANNOT_LOCK);
        let printed = self.stderr.text().split_once(CANNOT_LOCK).map(|(_, rest)| rest);
        reported.map(|error| error.detail.as_str()).or(printed).filter(|_| !self.succeeded() && !self.began_changing)
    }

    pub fn failed_to_unlock(&self) -> bool {
        let summaries = self.diagnostics.iter().map(|diagnostic| diagnostic.summary.as_str());
        summaries.chain([self.stderr.text()]).any(|text| text.contains(CANNOT_UNLOCK))
    }

    pub(super) fn lacks_workspace(&self) -> bool {
        !self.succeeded() && self.stderr.text().contains(NO_WORKSPACE)
    }

    /// Killed or crashed. An engine that got to save its state exits with 0 or 1.
    pub fn died(&self) -> bool {
        !matches!(self.status.code(), Some(0 | 1))
    }

    /// Warnings give way to errors.
    fn add(&mut self, diagnostic: Diagnostic) {
        if self.diagnostics.len() < MAX_DIAGNOSTICS / if diagnostic.is_error { 1 } else { 2 } {
            self.diagnostics.push(diagnostic);
        }
    }

    pub fn succeeded(&self) -> bool {
        self.status.success()
    }

    pub fn refused_outdated_plan(&self) -> bool {
        let is_outdated = |error: &Diagnostic| OUTDATED_PLAN.contains(&error.summary.as_str());
        !self.succeeded() && !self.began_changing && self.diagnostics.iter().any(is_outdated)
    }

    /// All that was held back, for the log.
    pub fn held_text(&self) -> String {
        let diagnostics: String = self.diagnostics.iter().map(|diagnostic| format!("\n{diagnostic}")).collect();
        [self.provisioners.text(), &diagnostics, self.stray.without_state(), self.stderr.without_state()].concat()
    }

    /// For when the secrets cannot be learned: keeps only what holds no values.
    pub fn forget_values(&mut self) {
        self.diagnostics.extend(Diagnostic::errors_in(self.stderr.without_state()));
        self.diagnostics.iter_mut().for_each(|diagnostic| diagnostic.detail.clear());
        (self.provisioners, self.stray, self.stderr) = Default::default();
        self.stderr.push("Details are left out: the secrets that they may hold could not be learned.");
    }

    /// Functions and provisioners repeat what they were given, marked or not.
    pub fn forget_quoted_arguments(&mut self) {
        const LEFT_OUT: &str = "(left out: it may quote an ephemeral or sensitive value that cannot be masked)";
        let quotes = |summary: &str| ["function", "provisioner"].iter().any(|word| summary.contains(word));
        for diagnostic in self.diagnostics.iter_mut().filter(|diagnostic| quotes(&diagnostic.summary)) {
            diagnostic.detail = LEFT_OUT.into();
        }
        if !std::mem::take(&mut self.provisioners).text().is_empty() {
            self.provisioners.push(&format!("Provisioners' output {LEFT_OUT}"));
        }
    }

    /// `command` is as the user knows it: `tofu init`.
    pub fn failure(&self, kind: Failure, command: &str) -> Failed {
        let errors: Vec<_> = self.diagnostics.iter().filter(|diagnostic| diagnostic.is_error).collect();
        let stderr = self.stderr.without_state();
        let printed = Diagnostic::errors_in(stderr);
        let mut headlines: Vec<_> = errors.iter().copied().chain(&printed).map(Diagnostic::headline).collect();
        headlines.dedup();
        if headlines.len() > MAX_HEADLINES {
            let more = headlines.split_off(MAX_HEADLINES).len();
            headlines.push(format!("and {more} more"));
        }
        let message = match self.status.signal() {
            Some(signal) => format!("{command} was killed by signal {signal}, perhaps for lack of memory"),
            None if headlines.is_empty() => format!("{command} ended with {}; see the log", self.status),
            None => headlines.join("; "),
        };
        let detail: String = errors.iter().map(|error| format!("{error}\n")).chain([stderr.to_owned()]).collect();
        let detail = detail.trim().to_owned();
        match self.lock.clone() {
            Some(held) => lock::failure(held, detail),
            None => Failed { detail, ..Failed::new(kind, message) },
        }
    }
}

fn is_change(kind: &str, event: &Value) -> bool {
    let members = |name: &str| event[name].as_object().into_iter().flat_map(|members| members.values());
    match kind {
        "change_summary" => members("changes").any(|count| count.as_u64().is_some_and(|count| count > 0)),
        "outputs" => members("outputs").any(|output| output["action"] != "noop"),
        _ => kind.starts_with("planned_"),
    }
}

/// Byte for byte, since parsing would round large numbers.
fn dumped_state(event: &str) -> Option<String> {
    let fields: HashMap<String, &RawValue> = serde_json::from_str(event).ok()?;
    Some(fields.get("state")?.get().to_owned())
}

/// An ID can be a secret, or the hash of one.
fn without_id(message: &str, hook: &Value) -> String {
    let address = hook["resource"]["addr"].as_str().unwrap_or_default();
    let progress = message.strip_prefix(address).unwrap_or(message);
    let (words, _) = progress.split_once(" [").unwrap_or((progress, ""));
    let elapsed = hook["elapsed_seconds"].as_u64().filter(|_| words.ends_with("..."));
    format!("{address}{words}{}", elapsed.map(|seconds| format!(" [{seconds}s elapsed]")).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn progress_has_addresses_and_no_ids() {
        for (kind, message, expected) in [
            ("refresh_start", "Refreshing state... [id=secret]", "Refreshing state... [10s elapsed]"),
            ("apply_progress", "Still modifying... [id=secret, 10s elapsed]", "Still modifying... [10s elapsed]"),
            ("apply_complete", "Creation complete after 10s [id=a [secret]]", "Creation complete after 10s"),
        ] {
            let event = json!({"type": kind, "@message": format!("a.b[\"x [y\"]: {message}"),
                               "hook": {"resource": {"addr": "a.b[\"x [y\"]"}, "elapsed_seconds": 10}});
            let progress = Transcript::default().read_event(&event.to_string());
            assert_eq!(progress, Some(format!("a.b[\"x [y\"]: {expected}")));
        }
    }

    #[test]
    fn printed_state_reaches_neither_the_log_nor_the_failure() {
        let mut transcript = Transcript::default();
        for line in ["{", "  \"lineage\": \"1\",", "  \"password\": \"canary\"", "}"] {
            transcript.stderr.push(line);
            assert_eq!(transcript.read_event(line), None);
        }
        let text = transcript.held_text() + &transcript.failure(Failure::Apply, "tofu apply").detail;
        assert!(text.contains("left out") && !text.contains("canary"), "{text}");
    }

    #[test]
    fn a_plan_is_uneventful_only_if_its_status_and_all_its_events_agree() {
        let totals = |add: u8| json!({"type": "change_summary", "changes": {"add": add, "operation": "plan"}});
        let output = |action: &str| json!({"type": "outputs", "outputs": {"a": {"action": action}}});
        let warning = json!({"type": "diagnostic", "diagnostic": {"severity": "warning", "summary": "Old"}});
        for (code, events, succeeded, is_uneventful) in [
            (0, vec![totals(0), output("noop")], true, true),
            (2, vec![totals(0)], true, false),
            // As when a wrapper loses the status.
            (0, vec![totals(1)], true, false),
            (0, vec![totals(0), output("update")], true, false),
            (0, vec![json!({"type": "planned_change"}), totals(0)], true, false),
            (0, vec![totals(0), warning], true, false),
            (0, vec![], true, false),
            (1, vec![totals(0)], false, false),
            (2, vec![], false, false),
        ] {
            let mut transcript = Transcript::default();
            for mut event in events.clone() {
                event["@message"] = "".into();
                transcript.read_event(&event.to_string());
            }
            transcript.end(Exit { status: ExitStatus::from_raw(code << 8), stderr: Held::default() });
            let plan = transcript.of_plan();
            assert_eq!((plan.succeeded(), plan.is_uneventful()), (succeeded, is_uneventful), "{code} {events:?}");
        }
    }

    #[test]
    fn dumped_state_is_kept_exactly() {
        let (mut transcript, state) = (Transcript::default(), r#"{"b":123456789012345678901234567890,"a":1.10}"#);
        assert_eq!(transcript.read_event(&format!(r#"{{"type":"log","@message":"Dump","state":{state}}}"#)), None);
        assert_eq!(transcript.dumped_state.as_deref(), Some(state));
    }

    #[test]
    fn forgetting_values_keeps_summaries_and_places() {
        let mut transcript = Transcript::default();
        let diagnostic = json!({"severity": "error", "summary": "Refused", "detail": "canary",
                                "range": {"filename": "a.tf", "start": {"line": 4}}, "snippet": {"code": "canary"}});
        transcript.read_event(&json!({"type": "diagnostic", "@message": "", "diagnostic": diagnostic}).to_string());
        transcript.read_event(&json!({"type": "provision_progress", "@message": "canary"}).to_string());
        transcript.stderr.push("canary");
        transcript.forget_values();
        let failed = transcript.failure(Failure::Apply, "tofu apply");
        assert_eq!(failed.message, "Refused (a.tf:4)");
        assert!(!(transcript.held_text() + &failed.detail).contains("canary"));
    }

    #[test]
    fn fuzzed_output_shows_no_id_and_gives_a_failure_that_says_something() {
        let hook = serde_json::json!({"resource": {"addr": "a.b[\"é\"]"}, "elapsed_seconds": 10});
        let event = serde_json::json!({"type": "apply_progress", "@message": "a.b[\"é\"]: Still...", "hook": hook});
        comal_fuzz::documents(&[event], |event| {
            let mut event = event.clone();
            event["@message"] = format!("{} [id=canary]", event["@message"].as_str()?).into();
            Transcript::default().read_event(&event.to_string()).map(|shown| assert!(!shown.contains("canary")))
        });
        let printed = "Error: Error acquiring the state lock\n  on main.tf line 3, in a:\nID=a1\nLock Info:\n  \
                       ID: a1\n  Who: me\n  Created: 2026-12-25 09:21:17.57763 +0000 UTC";
        comal_fuzz::texts(&[printed], |text| {
            let (mut transcript, mut stderr) = (Transcript::default(), Held::default());
            text.lines().for_each(|line| stderr.push(line));
            transcript.end(Exit { status: ExitStatus::from_raw(256), stderr });
            let failed = transcript.failure(Failure::Plan, "plan");
            assert!(!failed.message.is_empty() || Diagnostic::errors_in(text).iter().all(|it| it.summary.is_empty()));
            failed.lock.map(|lock| assert!(!lock.id.is_empty() && text.contains(&lock.id)))
        });
    }
}
