//! Where a repository is, and how to sign in to it.

use k8s_openapi::api::core::v1::Secret;
use url::Url;

use super::Problem;
use crate::cluster::secrets;

pub struct Remote {
    pub url: Url,
    pub credentials: Option<Credentials>,
}

pub struct Credentials {
    pub username: String,
    pub password: String,
}

impl Credentials {
    pub fn read(secret: &Secret) -> Result<Self, String> {
        // `kubectl create secret --from-file` keeps the file's BOM and line ending.
        let field = |key| match secrets::text(secret, key) {
            Some(text) => match text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']) {
                "" => Err(format!("has an empty `{key}`")),
                value if value.contains(char::is_control) => {
                    Err(format!("has a line break or control character in `{key}`"))
                }
                value => Ok(value.to_owned()),
            },
            None => Err(format!("has no text under the key `{key}`; it needs `username` and `password`")),
        };
        Ok(Self { username: field("username")?, password: field("password")? })
    }
}

/// The messages do not repeat the URL, since a bad one may hold a token.
pub fn parse_url(text: &str, allow_files: bool) -> Result<Url, Problem> {
    let invalid = |fault| Err(Problem::new("InvalidUrl", format!("the repository's URL {fault}")));
    match Url::parse(text.trim()) {
        Ok(url) if url.scheme() == "file" && allow_files => Ok(url),
        Ok(url) if url.scheme() == "file" => invalid("uses file://, which only the process executor accepts"),
        Ok(url) if matches!(url.scheme(), "http" | "https") => {
            if url.username().is_empty() && url.password().is_none() && url.query().is_none() {
                Ok(url)
            } else {
                invalid("holds credentials or a query; put credentials in a Secret named by spec.repository.secretName")
            }
        }
        _ => invalid("must start with https:// or http://"),
    }
}

/// The URL if it is safe to show outside the cluster, else nothing.
pub fn public_url(text: &str) -> String {
    parse_url(text, true).map(String::from).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_http_urls_are_fetched_and_none_leaks_a_token() {
        assert!(parse_url(" https://git.example/a/b.git\n", false).is_ok());
        assert!(parse_url("file:///srv/code", true).is_ok());
        for url in [
            "file:///srv/hush",
            "https://hush@git.example/a",
            "https://me:hush@git.example/a",
            "https://git.example/a?token=hush",
            "ext::sh -c hush",
            "--upload-pack=hush",
            "git@git.example:hush.git",
        ] {
            assert!(!parse_url(url, false).unwrap_err().message.contains("hush"), "{url}");
        }
        assert_eq!(public_url("https://me:hush@git.example/a"), "");
    }

    #[test]
    fn credentials_are_read_as_people_save_them() {
        let read = |key, password: &str| {
            let secret = secrets::build("git", [("username", &"me\n".into()), (key, &password.into())]);
            Credentials::read(&secret).map(|credentials| (credentials.username, credentials.password))
        };
        for (key, password) in [("password", "p w"), ("password", "\u{feff}p w\r\n"), ("Password", "p w\n")] {
            assert_eq!(read(key, password), Ok(("me".into(), "p w".into())));
        }
        assert!(read("password", "p\nhost=elsewhere").unwrap_err().contains("line break"));
        assert!(read("token", "p").unwrap_err().contains("`password`"));
    }
}
