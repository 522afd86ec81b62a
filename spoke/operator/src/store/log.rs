//! A run's log, as chunks named by where they start and end. Writing one twice changes nothing.

use std::ops::Range;

use futures::{Stream, TryStreamExt};
use object_store::path::Path;

use super::{Store, run_object};

/// Part of a log.
#[derive(Debug, PartialEq, Eq)]
pub struct Excerpt {
    pub data: Vec<u8>,
    pub next_offset: u64,
    /// There is no more yet.
    pub at_end: bool,
}

fn chunk_path(run: &str, span: &Range<u64>) -> Path {
    Path::from_iter(["runs", run, "log", &format!("{}-{}", span.start, span.end)])
}

impl Store {
    pub async fn append_log(&self, run: &str, offset: u64, data: Vec<u8>) -> anyhow::Result<()> {
        self.put(&chunk_path(run, &(offset..offset + data.len() as u64)), data).await?;
        self.appended.publish(&run.to_owned());
        Ok(())
    }

    /// The UID of each run whose log grows from now on.
    pub fn appends(&self) -> impl Stream<Item = String> + use<> {
        self.appended.subscribe()
    }

    pub async fn log_length(&self, run: &str) -> anyhow::Result<u64> {
        Ok(self.chunks(run).await?.iter().map(|span| span.end).max().unwrap_or(0))
    }

    /// Reads whole chunks until it has `enough` bytes, so that no character is split. Lost chunks are skipped.
    pub async fn read_log(&self, run: &str, offset: u64, enough: usize) -> anyhow::Result<Excerpt> {
        let mut excerpt = Excerpt { data: Vec::new(), next_offset: offset, at_end: true };
        for span in self.chunks(run).await? {
            if span.end <= excerpt.next_offset {
                continue;
            }
            if excerpt.data.len() >= enough {
                excerpt.at_end = false;
                break;
            }
            let chunk = self.get(&chunk_path(run, &span)).await?.unwrap_or_default();
            let seen = usize::try_from(excerpt.next_offset.saturating_sub(span.start))?;
            excerpt.data.extend(chunk.get(seen..).unwrap_or_default());
            excerpt.next_offset = span.end;
        }
        Ok(excerpt)
    }

    async fn chunks(&self, run: &str) -> anyhow::Result<Vec<Range<u64>>> {
        let objects: Vec<_> = self.objects.list(Some(&run_object(run, "log"))).try_collect().await?;
        let span =
            |name: &str| name.split_once('-').and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?));
        let mut spans: Vec<Range<u64>> =
            objects.iter().filter_map(|object| span(object.location.filename()?)).collect();
        spans.sort_by_key(|span| span.start);
        Ok(spans)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::keys::Keys;

    #[tokio::test]
    async fn a_log_reads_back_once_whatever_was_repeated_or_lost() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path(), &Keys::for_test()).unwrap();
        for (offset, text) in [(0, "one "), (0, "one "), (4, "two "), (4, "two three "), (100, "late")] {
            store.append_log("run", offset, text.into()).await.unwrap();
        }
        assert_eq!(store.log_length("run").await.unwrap(), 104);
        for (offset, enough, text, next_offset, at_end) in
            [(0, 99, "one two three late", 104, true), (2, 1, "e ", 4, false), (104, 9, "", 104, true)]
        {
            let expected = Excerpt { data: text.into(), next_offset, at_end };
            assert_eq!(store.read_log("run", offset, enough).await.unwrap(), expected);
        }
    }
}
