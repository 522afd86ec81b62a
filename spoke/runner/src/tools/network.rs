//! Whom the engine, its providers and git trust, and how they reach the spoke.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use comal_wire::tls;

use super::{Needs, variable};
use crate::text;

/// Where systems keep their CAs.
const SYSTEM_BUNDLES: [&str; 5] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

pub fn environment(needs: &Needs<'_>, uses_mirror: bool) -> Result<Vec<(OsString, OsString)>> {
    let mut environment = Vec::new();
    let trusted = needs.assignment.trusted_certificates.trim();
    let spoke = if uses_mirror { needs.settings.authority_pem.as_str() } else { "" };
    for (name, file, more) in
        [("SSL_CERT_FILE", "cas.pem", [trusted, spoke]), ("GIT_SSL_CAINFO", "git-cas.pem", [trusted, ""])]
    {
        if more.iter().any(|pem| !pem.is_empty()) {
            let path = needs.workspace.root().join(file);
            fs::write(&path, [&already_trusted(name), more[0], more[1], ""].join("\n")).context("cannot write CAs")?;
            environment.push((name.into(), path.into()));
        }
    }
    if ["HTTPS_PROXY", "https_proxy"].iter().any(|name| variable(name).is_some()) {
        let spoke = tls::split_address(&needs.settings.spoke)?.0;
        let direct = variable("NO_PROXY").or_else(|| variable("no_proxy"));
        let hosts = direct.map_or(spoke.to_owned(), |direct| format!("{direct},{spoke}"));
        environment.extend(["NO_PROXY", "no_proxy"].map(|name| (name.into(), hosts.as_str().into())));
    }
    Ok(environment)
}

/// Setting the variable replaces these.
fn already_trusted(name: &str) -> String {
    let mut paths =
        [variable(name), variable("SSL_CERT_FILE")].into_iter().flatten().chain(SYSTEM_BUNDLES.map(Into::into));
    paths.find_map(|path| text::read(Path::new(&path))).unwrap_or_default()
}
