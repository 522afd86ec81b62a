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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_files_give_a_part_of_one_line_whatever_comment_comes_first() {
        for (name, sample) in [
            (".terragrunt-version", "\n  1.2.3 # pinned\n"),
            (ASDF, "nodejs 24\nTerragrunt 1.2.3 system\n"),
            (TGSWITCH, "bin = \"a\"\nversion = '1.2.3'\n"),
        ] {
            comal_fuzz::texts(&[sample], |text| {
                let found = version_in(name, text, Program::Terragrunt);
                let commented = format!("# terragrunt 9\n#version = 9\n{text}");
                assert_eq!(version_in(name, &commented, Program::Terragrunt), found);
                found.map(|version| assert!(!version.contains(['\n', '#'])))
            });
        }
    }
}
