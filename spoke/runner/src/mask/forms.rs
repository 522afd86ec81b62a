//! The spellings that a secret takes on its way through engines, providers and shells.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use serde_json::Value;

use super::ANYWHERE_CHARS;
use crate::module::literal;

pub fn of(secret: &str) -> Vec<String> {
    let json = json_escaped(secret);
    let go_json = json.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
    let query = percent_encoded(secret, b"-_.~");
    let mut forms = vec![
        secret.to_owned(),
        // JSON inside a quoted string is escaped twice.
        json_escaped(&json),
        json_escaped(&go_json),
        json.replace("${", "$${").replace("%{", "%%{"),
        json,
        go_json,
        query.replace("%20", "+"),
        query,
        // As Go writes a URL's path and its password, and as JavaScript writes any part.
        percent_encoded(secret, b"-_.~$&+=:@"),
        percent_encoded(secret, b"-_.~$&+,;="),
        percent_encoded(secret, b"-_.~!*'()"),
        STANDARD.encode(secret),
    ];
    forms.extend(embedded_base64(secret.as_bytes()));
    forms
}

fn json_escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

fn percent_encoded(text: &str, kept: &[u8]) -> String {
    text.bytes().fold(String::with_capacity(text.len()), |mut encoded, byte| {
        if byte.is_ascii_alphanumeric() || kept.contains(&byte) {
            encoded.push(byte.into());
        } else {
            encoded.push_str(&format!("%{byte:02X}"));
        }
        encoded
    })
}

/// Inside a longer text, a secret's base64 depends on its offset, and its ends on its neighbours.
fn embedded_base64(secret: &[u8]) -> impl Iterator<Item = String> {
    let cores = (0..3).flat_map(move |offset| {
        let shifted = [&[0; 2][..offset], secret].concat();
        let own = (offset * 8).div_ceil(6)..shifted.len() * 8 / 6;
        [STANDARD_NO_PAD, URL_SAFE_NO_PAD].map(|base64| base64.encode(&shifted).get(own.clone()).map(str::to_owned))
    });
    cores.flatten().filter(|core| core.len() >= ANYWHERE_CHARS)
}

/// Reads a list or an object, in JSON or as HCL writes a variable's value or a file of them.
pub fn parse_document(text: &str) -> Option<Value> {
    let text = text.trim_start_matches('\u{feff}').trim();
    let body = match text.chars().next()? {
        '{' | '[' => match serde_json::from_str(text) {
            Ok(json) => return Some(json),
            Err(_) => hcl::parse(&format!("value = {text}\n")),
        },
        _ if text.contains('=') && text.contains('"') => hcl::parse(text),
        _ => return None,
    };
    Some(body.ok()?.attributes().map(|attribute| literal(attribute.expr())).collect())
}
