//! The engine's errors and warnings.

use std::fmt::{self, Display, Formatter};

use serde_json::Value;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Diagnostic {
    pub is_error: bool,
    pub summary: String,
    /// As `main.tf:3`.
    pub place: Option<String>,
    /// The resource, the code and the explanation. Values turn up here.
    pub detail: String,
}

impl Diagnostic {
    pub fn from_json(json: &Value) -> Self {
        let text = |pointer| json.pointer(pointer).and_then(Value::as_str).filter(|text| !text.is_empty());
        let line = json.pointer("/range/start/line").and_then(Value::as_u64).unwrap_or(1);
        let values =
            json["snippet"]["values"].as_array().into_iter().flatten().filter_map(|value| {
                Some(format!("    {} {}", value["traversal"].as_str()?, value["statement"].as_str()?))
            });
        let detail: Vec<_> = (text("/address").map(|address| format!("  with {address}")).into_iter())
            .chain(text("/snippet/code").map(|code| format!("  {line}: {code}")))
            .chain(values)
            .chain(text("/detail").map(str::to_owned))
            .collect();
        Self {
            is_error: json["severity"] == "error",
            summary: text("/summary").unwrap_or_default().to_owned(),
            place: text("/range/filename").map(|file| format!("{file}:{line}")),
            detail: detail.join("\n"),
        }
    }

    /// Finds the errors in what a command without `-json` printed. Their details stay in that text.
    pub fn errors_in(text: &str) -> Vec<Self> {
        let mut errors: Vec<Self> = Vec::new();
        for line in text.lines() {
            if let Some(summary) = line.strip_prefix("Error: ") {
                errors.push(Self { is_error: true, summary: summary.to_owned(), ..Self::default() });
            } else if let Some((error, place)) = errors.last_mut().zip(place_in(line)) {
                error.place.get_or_insert(place);
            }
        }
        // Init puts this ahead of the errors that say something.
        errors.retain(|error| !error.summary.contains("encountered problems during initiali"));
        errors
    }

    pub fn headline(&self) -> String {
        match &self.place {
            Some(place) => format!("{} ({place})", self.summary),
            None => self.summary.clone(),
        }
    }
}

impl Display for Diagnostic {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}", if self.is_error { "Error" } else { "Warning" }, self.headline())?;
        if self.detail.is_empty() { Ok(()) } else { writeln!(f, "{}", self.detail.trim_end()) }
    }
}

/// Reads `  on main.tf line 3, in resource "a" "b":`.
fn place_in(line: &str) -> Option<String> {
    let (file, rest) = line.strip_prefix("  on ")?.split_once(" line ")?;
    let number: u64 = rest.split([',', ':']).next()?.parse().ok()?;
    Some(format!("{file}:{number}"))
}
