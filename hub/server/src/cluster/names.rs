//! Cluster names and labels follow Kubernetes' rules, so that selectors and objects can use them.

use comal_api::NewCluster;

use crate::error::{Error, Result};

const MAX_WORD: usize = 63;
const MAX_PREFIX: usize = 253;
const MAX_LABELS: usize = 64;
const LABEL_RULE: &str = "at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end";

pub fn check(cluster: &NewCluster) -> Result<()> {
    let refuse = |text| Err(Error::Invalid(text));
    if !is_domain(&cluster.name, MAX_WORD) {
        return refuse(format!(
            "a cluster's name has at most {MAX_WORD} lower-case letters, digits, `-` and `.`, \
             with a letter or digit at each end and around each `.`; got {:?}",
            cluster.name
        ));
    }
    if cluster.labels.len() > MAX_LABELS {
        return refuse(format!("a cluster has {MAX_LABELS} labels at most; got {}", cluster.labels.len()));
    }
    for (key, value) in &cluster.labels {
        if !is_label_key(key) {
            return refuse(format!("a label's key has {LABEL_RULE}, after an optional `domain/`; got {key:?}"));
        }
        if !value.is_empty() && !is_label_word(value) {
            return refuse(format!("a label's value has {LABEL_RULE}; {key} has {value:?}"));
        }
    }
    Ok(())
}

fn is_label_key(key: &str) -> bool {
    match key.split_once('/') {
        Some((prefix, name)) => is_domain(prefix, MAX_PREFIX) && is_label_word(name),
        None => is_label_word(key),
    }
}

fn is_label_word(text: &str) -> bool {
    text.len() <= MAX_WORD && is_word(text, "-_.")
}

fn is_domain(text: &str, limit: usize) -> bool {
    text.len() <= limit && !text.contains(char::is_uppercase) && text.split('.').all(|part| is_word(part, "-"))
}

fn is_word(text: &str, punctuation: &str) -> bool {
    let alphanumeric = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(alphanumeric)
        && text.ends_with(alphanumeric)
        && text.chars().all(|c| alphanumeric(c) || punctuation.contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_labels_follow_kubernetes() {
        let (longest, too_long) = ("a".repeat(63), "a".repeat(64));
        for (name, key, value, is_valid) in [
            ("eu-1.prod", "example.com/Team_a", "Blue.1", true),
            (&longest, &longest, "", true),
            (&too_long, "env", "", false),
            ("", "env", "", false),
            ("Prod", "env", "", false),
            ("a/b", "env", "", false),
            ("a:b", "env", "", false),
            ("..", "env", "", false),
            ("-a", "env", "", false),
            ("a", "", "", false),
            ("a", "a/b/c", "", false),
            ("a", "env", "two words", false),
            ("a", "env", &too_long, false),
        ] {
            let cluster = NewCluster { name: name.into(), labels: [(key.into(), value.into())].into(), rejoin: false };
            assert_eq!(check(&cluster).is_ok(), is_valid, "{name} {key}={value}");
        }
    }
}
