//! The files in which version managers keep a version.

use std::path::{Path, PathBuf};

use comal_versions::Program;

use crate::text;

const ASDF: &str = ".tool-versions";
const TGSWITCH: &str = ".tgswitch.toml";

/// The first that names a version, and what it says. `folders` are the nearest first.
pub fn find(program: Program, folders: &[&Path]) -> Option<(PathBuf, String)> {
    let names: &[&str] = match program {
        Program::Terraform => &[".terraform-version", ".tfswitchrc", ASDF],
        Program::OpenTofu => &[".opentofu-version", ASDF],
        Program::Terragrunt => &[".terragrunt-version", ".tgswitchrc", TGSWITCH, ASDF],
    };
    folders.iter().flat_map(|folder| names.iter().map(move |name| (folder.join(name), name))).find_map(
        |(path, name)| {
            let version = version_in(name, &text::read(&path)?, program)?.to_owned();
            Some((path, version))
        },
    )
}

fn version_in<'a>(name: &str, text: &'a str, program: Program) -> Option<&'a str> {
    let mut lines = text.lines().filter_map(|line| line.split('#').next()).map(str::trim);
    match name {
        ASDF => lines.find_map(|line| {
            let mut words = line.split_whitespace();
            let tool = words.next()?;
            let is_ours =
                [program.executable(), &program.to_string()].iter().any(|name| name.eq_ignore_ascii_case(tool));
            words.next().filter(|version| is_ours && *version != "system")
        }),
        TGSWITCH => lines.find_map(|line| {
            let (key, value) = line.split_once('=')?;
            (key.trim() == "version").then(|| value.trim().trim_matches(['"', '\'']))
        }),
        _ => lines.find(|line| !line.is_empty()),
    }
}
