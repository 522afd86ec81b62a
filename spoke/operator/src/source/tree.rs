//! The files of one commit, and the paths that each of them mentions.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::git::{Git, GitError};

const SYMLINK_MODE: &str = "120000";
const CODE_SUFFIXES: [&str; 5] = [".tf", ".tofu", ".tf.json", ".tofu.json", ".hcl"];
/// Larger code files are not scanned. They count as reading the whole repository.
const MAX_SCANNED_BYTES: usize = 4 * 1024 * 1024;
/// Beyond these, too, a file counts as reading everything.
const MAX_PATH_BYTES: usize = 1024;
const MAX_PATHS: usize = 500;
/// Blobs are read in batches of about this size.
const BATCH_BYTES: usize = 16 * 1024 * 1024;

/// Files by path.
#[derive(Default)]
pub struct Tree(pub BTreeMap<String, File>);

pub struct File {
    /// Its mode and blob.
    pub id: String,
    pub mentions: Mentions,
}

pub enum Mentions {
    /// Relative paths that leave the file's folder.
    Paths(Vec<String>),
    LinkTo(String),
    Anything,
}

struct Listed<'a> {
    path: &'a str,
    mode: &'a str,
    blob: &'a str,
    size: usize,
}

impl Tree {
    pub async fn read(git_dir: &Path, commit: &str) -> Result<Self, GitError> {
        let listing = Git::at(git_dir).run(&["ls-tree", "-r", "-z", "--long", commit]).await?;
        let listing = String::from_utf8_lossy(&listing);
        let mut tree = Self::default();
        let (mut batch, mut batch_bytes) = (Vec::new(), 0);
        for listed in listing.split('\0').filter_map(parse_entry) {
            let is_code = CODE_SUFFIXES.iter().any(|suffix| listed.path.ends_with(suffix));
            if listed.size == 0 || !(is_code || listed.mode == SYMLINK_MODE) {
                tree.insert(&listed, Mentions::Paths(Vec::new()));
            } else if listed.size > MAX_SCANNED_BYTES {
                tree.insert(&listed, Mentions::Anything);
            } else {
                batch_bytes += listed.size;
                batch.push(listed);
            }
            if batch_bytes > BATCH_BYTES {
                tree.scan(git_dir, &std::mem::take(&mut batch)).await?;
                batch_bytes = 0;
            }
        }
        tree.scan(git_dir, &batch).await?;
        Ok(tree)
    }

    async fn scan(&mut self, git_dir: &Path, files: &[Listed<'_>]) -> Result<(), GitError> {
        let request: String = files.iter().flat_map(|file| [file.blob, "\n"]).collect();
        let output = Git::at(git_dir).pipe(&["cat-file", "--batch=%(objecttype)"], &request).await?;
        let mut rest = &output[..];
        for file in files {
            let (content, after) = rest
                .strip_prefix(b"blob\n")
                .and_then(|rest| rest.split_at_checked(file.size))
                .ok_or_else(|| GitError(format!("the mirror lacks {}", file.path)))?;
            rest = after.get(1..).unwrap_or_default();
            let text = String::from_utf8_lossy(content);
            let is_link = file.mode == SYMLINK_MODE;
            self.insert(
                file,
                if is_link {
                    Mentions::LinkTo(text.into_owned())
                } else {
                    outward_paths(&text).map_or(Mentions::Anything, Mentions::Paths)
                },
            );
        }
        Ok(())
    }

    fn insert(&mut self, listed: &Listed<'_>, mentions: Mentions) {
        self.0.insert(listed.path.to_owned(), File { id: format!("{} {}", listed.mode, listed.blob), mentions });
    }
}

fn parse_entry(entry: &str) -> Option<Listed<'_>> {
    let (fields, path) = entry.split_once('\t')?;
    let [mode, _, blob, size] = fields.split_ascii_whitespace().collect::<Vec<_>>()[..] else { return None };
    // A submodule has no size.
    Some(Listed { path, mode, blob, size: size.parse().unwrap_or(0) })
}

/// Finds `../x` wherever it stands: a module's `source`, `file()`, a script's argument. Reading the
/// text, not its syntax, errs towards too much, and works on code that does not parse.
fn outward_paths(code: &str) -> Option<Vec<String>> {
    let starts = code.match_indices("..").map(|(at, _)| at).filter(|&at| {
        let (before, after) = (&code[..at], &code[at + 2..]);
        let inner = before.ends_with("../");
        let alone = before.is_empty() || before.ends_with(['"', '\'', '/', ' ', '=', '\t', '\n']);
        alone && !inner && after.starts_with(['/', '"'])
    });
    let mut paths = BTreeSet::new();
    for start in starts {
        let rest = &code[start..code.floor_char_boundary(start + MAX_PATH_BYTES)];
        let end = rest.find(['"', '\'', '\\', '\r', '\n', '$', '%', '*', '?', '[', '{']).unwrap_or(rest.len());
        let (literal, computed) =
            (&rest[..end], !rest[end..].starts_with(['"', '\'', '\\', '\r', '\n']) && end < rest.len());
        // What follows is computed, so all of the last whole folder may be read.
        let path = if computed { literal.rsplit_once('/').map_or(literal, |(folder, _)| folder) } else { literal };
        paths.insert(path.to_owned());
        // In a command line, a space ends the path.
        paths.extend(literal.split_once(' ').map(|(word, _)| word.to_owned()));
        if end == MAX_PATH_BYTES || paths.len() > MAX_PATHS {
            return None;
        }
    }
    Some(paths.into_iter().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outward_paths_are_found_wherever_they_stand() {
        for (code, expected) in [
            (r#"source = "../../modules/net""#, vec!["../../modules/net"]),
            (r#"source = "..""#, vec![".."]),
            ("file(\"${path.module}/../common/a.json\")\r\n", vec!["../common/a.json"]),
            (r#"file("../envs/${var.env}.json")"#, vec!["../envs"]),
            (r#"fileset(path.module, "../policies/p-*.json")"#, vec!["../policies"]),
            (r#"command = "sh ../run.sh now""#, vec!["../run.sh", "../run.sh now"]),
            (r#"source = "./inside" # wait... concat(lists...)"#, vec![]),
        ] {
            assert_eq!(outward_paths(code).unwrap(), expected, "{code}");
        }
        let many: String = (0..=MAX_PATHS).map(|number| format!("\"../{number}\"\n")).collect();
        assert_eq!([outward_paths(&"../a ".repeat(100_000)), outward_paths(&many)], [None, None]);
    }
}
