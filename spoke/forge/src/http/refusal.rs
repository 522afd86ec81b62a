//! Turns a forge's refusal into an error that says what to do.

use reqwest::StatusCode;
use serde_json::Value;

use crate::Error;

const MAX_MESSAGE_BYTES: usize = 300;

/// What the forge says, on one line. A page of HTML from a proxy says nothing.
pub fn message(body: &[u8], secrets: &[String]) -> String {
    let answer: Value = serde_json::from_slice(body).unwrap_or_default();
    let parts = ["message", "error", "error_description", "errors"].map(|field| match &answer[field] {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        details => details.to_string(),
    });
    let secrets = secrets.iter().filter(|secret| !secret.is_empty());
    let text = secrets.fold(parts.join(" "), |text, secret| text.replace(secret, "***"));
    let words = text.split(|letter: char| letter.is_whitespace() || letter.is_control());
    comal_model::clip(&words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "), MAX_MESSAGE_BYTES)
}

/// `secret` is the name of the Secret.
pub fn explain(request: &str, status: StatusCode, message: &str, secret: &str) -> Error {
    let said =
        format!("the forge answered {request} with {status}{}{message}", if message.is_empty() { "" } else { ": " });
    match status.as_u16() {
        300..=399 => Error::Invalid(format!(
            "{said}; credentials follow no redirect, so if the repository has moved, give it its new URL"
        )),
        401 => Error::Denied(format!("{said}; the credentials in the Secret {secret} are wrong or have expired")),
        403 => Error::Denied(format!("{said}; check the rights of the credentials in the Secret {secret}")),
        404 | 410 => Error::NotFound(format!("{said}; it is not there, or the Secret {secret} gives no access to it")),
        // GitLab answers 409 while another status of the commit is being written.
        408 | 409 | 500.. => Error::Unavailable(said),
        _ => Error::Rejected(said),
    }
}

/// A request that got no whole answer.
pub fn unanswered(request: &str, error: &reqwest::Error) -> Error {
    let mut cause: &dyn std::error::Error = error;
    while let Some(deeper) = cause.source() {
        cause = deeper;
    }
    match cause.to_string() {
        _ if error.is_timeout() => Error::Unavailable(format!("the forge did not answer {request} in time")),
        cause if cause.contains("certificate") => Error::Invalid(format!(
            "cannot trust the forge for {request}: {cause}; put its CA in spec.repository.caBundle"
        )),
        cause => Error::Unavailable(format!("cannot reach the forge for {request}: {cause}")),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn fuzzed_refusals_give_one_short_line_with_no_secret() {
        comal_fuzz::documents(&[json!({"message": "Bad\ncredentials", "errors": [{"field": "body"}]})], |answer| {
            let mut answer = answer.as_object()?.clone();
            answer.insert("error".into(), json!(["canary", answer]));
            let said = message(Value::from(answer).to_string().as_bytes(), &["canary".into()]);
            assert!(said.len() <= MAX_MESSAGE_BYTES && !said.contains(char::is_control) && !said.contains("canary"));
            Some(())
        });
    }
}
