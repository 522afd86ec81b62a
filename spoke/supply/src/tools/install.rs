//! Fetches, verifies and unpacks one build.

use std::io::{self, Read};
use std::sync::Arc;

use tempfile::NamedTempFile;

use super::release::Build;
use crate::Error;
use crate::digest::{MAX_UNPACKED_BYTES, sha256, too_large};
use crate::error::blocking;
use crate::shelf::Shelf;
use crate::web::{Web, shown};

pub async fn download(web: Web, shelf: Arc<Shelf>, build: Build) -> Result<NamedTempFile, Error> {
    let (list_place, name) = (shown(&build.checksums), &build.file_name);
    let list = web.document(&build.checksums).await.map_err(|error| match error {
        Error::Missing(fault) => {
            Error::Missing(format!("{fault}; check the version, and the spoke's address for releases"))
        }
        other => other,
    })?;
    let expected = checksum_in(&list.text, name).ok_or_else(|| {
        Error::Missing(format!("{list_place} lists no {name}; choose a version that was released for this platform"))
    })?;
    let download = shelf.draft()?;
    web.download(&build.file, download.as_file()).await?;
    blocking(move || {
        let place = shown(&build.file);
        if download.reopen().and_then(sha256).map_err(Error::disk)? != expected {
            return Err(Error::Checksum(place));
        }
        let Some(entry) = build.zipped_as else { return Ok(download) };
        unpack(&download, entry, shelf.draft()?).map_err(|error| Error::at(format!("{entry} out of {place}"), error))
    })
    .await
}

fn unpack(archive: &NamedTempFile, entry: &str, mut executable: NamedTempFile) -> io::Result<NamedTempFile> {
    let mut archive = zip::ZipArchive::new(archive.reopen()?)?;
    let length = io::copy(&mut archive.by_name(entry)?.take(MAX_UNPACKED_BYTES + 1), &mut executable)?;
    if length > MAX_UNPACKED_BYTES { Err(too_large()) } else { Ok(executable) }
}

/// From a list as `sha256sum` writes it.
fn checksum_in(list: &str, name: &str) -> Option<String> {
    list.lines()
        .filter_map(|line| line.trim().split_once(char::is_whitespace))
        .find(|(_, file)| file.trim_start().trim_start_matches('*').trim_start_matches("./") == name)
        .map(|(checksum, _)| checksum.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    #[test]
    fn checksum_lists_are_read_however_they_were_saved() {
        for list in ["ab12  name", "AB12 *name\r\n", "\ncd34  name.zip\nab12\t./name \n\n"] {
            assert_eq!(super::checksum_in(list, "name").as_deref(), Some("ab12"), "{list:?}");
        }
    }

    #[test]
    fn fuzzed_checksum_lists_never_give_another_files_checksum() {
        comal_fuzz::texts(&["ab12  name\ncd34 *./other\n"], |list| {
            let checksum = super::checksum_in(list, "name")?;
            let is_its = |line: &str| line.trim().to_ascii_lowercase().starts_with(&checksum) && line.contains("name");
            assert!(!checksum.is_empty() && list.lines().any(is_its));
            Some(())
        });
    }
}
