//! Which versions a source has.

use comal_versions::Version;
use serde_json::Value;
use url::Url;

use super::release::Releases;
use crate::Error;
use crate::options::{OPENTOFU_RELEASES, TERRAGRUNT_RELEASES};
use crate::web::{Web, shown, under};

const OPENTOFU_INDEX: &str = "https://get.opentofu.org/tofu/api.json";
/// The repository's tags, as git asks for them. Unlike GitHub's API, this has no pages and no hourly quota.
const TERRAGRUNT_INDEX: &str = "https://github.com/gruntwork-io/terragrunt.git/info/refs?service=git-upload-pack";

pub async fn read(web: Web, releases: Releases) -> Result<Vec<Version>, Error> {
    let mut fault = None;
    for place in places(&releases.base) {
        match web.document(&place).await.map(|document| versions_in(&document.text)) {
            Ok(versions) if !versions.is_empty() => return Ok(versions),
            Ok(_) | Err(Error::Missing(_)) => {}
            Err(error) => fault = fault.or(Some(error)),
        }
    }
    let Releases { program, base } = releases;
    let advice = "name an exact version, or give it an index.json or a folder listing";
    Err(fault.unwrap_or_else(|| Error::Missing(format!("{} lists no {program} releases; {advice}", shown(&base)))))
}

fn places(base: &Url) -> Vec<Url> {
    match base.as_str().trim_end_matches('/') {
        OPENTOFU_RELEASES => OPENTOFU_INDEX.parse().into_iter().collect(),
        TERRAGRUNT_RELEASES => TERRAGRUNT_INDEX.parse().into_iter().collect(),
        _ => vec![under(base, "index.json"), under(base, "")],
    }
}

fn versions_in(text: &str) -> Vec<Version> {
    let json: Value = serde_json::from_str(text).unwrap_or_default();
    let names: Vec<&str> = match &json["versions"] {
        Value::Object(by_name) => by_name.keys().map(String::as_str).collect(),
        Value::Array(list) => list.iter().filter_map(|item| item.get("id").unwrap_or(item).as_str()).collect(),
        _ => linked_names(text).collect(),
    };
    names.iter().filter_map(|name| name.parse().ok()).collect()
}

/// The last part of each link of a web server's folder listing, and each of git's tags.
fn linked_names(text: &str) -> impl Iterator<Item = &str> {
    let rests = ["href=", "HREF=", " refs/tags/"].into_iter().flat_map(|mark| text.split(mark).skip(1));
    rests.filter_map(|rest| {
        let target = rest.trim_start_matches(['"', '\'']).split(['"', '\'', '>', ' ', '\n', '\0']).next()?;
        target.trim_end_matches('/').rsplit('/').next()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_index_is_read() {
        let id = "0".repeat(40);
        let tags = format!(
            "001e# service=git-upload-pack\n00000047{id} HEAD\0side-band\n003f{id} refs/heads/v9.9.9\n\
             003e{id} refs/tags/v1.2.3\n0041{id} refs/tags/v1.2.3^{{}}\n0043{id} refs/tags/v1.3.0-rc1\n0000"
        );
        for index in [
            r#"{"name": "terraform", "versions": {"1.2.3": {"builds": []}, "1.3.0-rc1": {}, "1.4.0+ent": {}}}"#,
            r#"{"versions": [{"id": "1.2.3", "files": ["tofu_9.9.9_SHA256SUMS"]}, {"id": "1.3.0-rc1"}]}"#,
            r#"{"versions": ["v1.2.3", "1.3.0-rc1"]}"#,
            r#"<a href="../">..</a><a href="v1.2.3/">x</a><a href='/tofu/1.3.0-rc1'>y</a><address>nginx/1.27.0"#,
            &tags,
        ] {
            let found: Vec<_> = versions_in(index).iter().map(Version::to_string).collect();
            assert_eq!(found, ["1.2.3", "1.3.0-rc1"], "{index}");
        }
    }

    #[test]
    fn only_the_projects_own_releases_use_their_own_indexes() {
        let first = |base: &str| places(&base.parse().unwrap())[0].to_string();
        assert_eq!([first(OPENTOFU_RELEASES), first(TERRAGRUNT_RELEASES)], [OPENTOFU_INDEX, TERRAGRUNT_INDEX]);
        assert_eq!(first("https://mirror.example/tofu/"), "https://mirror.example/tofu/index.json");
    }

    #[test]
    fn fuzzed_indexes_give_versions_that_are_safe_in_a_path() {
        let samples =
            [r#"{"versions": [{"id": "1.2.3-rc1"}]}"#, "<a href=\"/a/v1.2.3/\">", "00 refs/tags/v1.2.3-a.1\n"];
        comal_fuzz::texts(&samples, |text| {
            let names: Vec<_> = versions_in(text).iter().map(Version::to_string).collect();
            let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-".contains(&byte);
            assert!(names.iter().all(|name| name.bytes().all(is_plain) && name.as_bytes()[0].is_ascii_digit()));
            names.first().map(drop)
        });
    }
}
