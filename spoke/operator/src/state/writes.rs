//! A write of several Secrets is not atomic. So it goes to a spare set first, and at every moment
//! one of the two sets holds a whole state.

use super::chunks::unpack;
use crate::error::{Error, Result};

/// Numbered chunks, each of which is written atomically.
pub trait ChunkSet {
    fn name(&self) -> String;
    /// In order, up to the first gap.
    async fn load(&self) -> Result<Vec<Vec<u8>>>;
    async fn put(&self, index: usize, chunk: &[u8]) -> Result<()>;
    /// Removes the chunks from `count` on.
    async fn truncate(&self, count: usize) -> Result<()>;
}

pub async fn read(current: &impl ChunkSet, spare: &impl ChunkSet) -> Result<Option<Vec<u8>>> {
    let chunks = current.load().await?;
    if chunks.is_empty() {
        return Ok(None);
    }
    if let Some(state) = unpack(&chunks) {
        return Ok(Some(state));
    }
    // Never "no state": the engine would plan to create everything again.
    let damaged =
        || Error::refused(format!("the state in the Secret {} is damaged; restore it from a backup", current.name()));
    unpack(&spare.load().await?).map(Some).ok_or_else(damaged)
}

pub async fn write(current: &impl ChunkSet, spare: &impl ChunkSet, chunks: Vec<Vec<u8>>) -> Result<()> {
    if chunks.len() > 1 {
        // After a torn write the spare is the only whole copy, so it must not be the next to tear.
        let only_copy = spare.load().await?;
        if unpack(&only_copy).is_some() && unpack(&current.load().await?).is_none() {
            overwrite(current, &only_copy).await?;
        }
        overwrite(spare, &chunks).await?;
    }
    overwrite(current, &chunks).await?;
    spare.truncate(0).await
}

pub async fn overwrite(set: &impl ChunkSet, chunks: &[Vec<u8>]) -> Result<()> {
    for (index, chunk) in chunks.iter().enumerate() {
        set.put(index, chunk).await?;
    }
    set.truncate(chunks.len()).await
}

#[cfg(test)]
mod tests {
    use std::cell::{Cell, RefCell};

    use super::*;

    /// Fails every change once `steps` is used up, as a crash would.
    struct Crashing<'a> {
        chunks: RefCell<Vec<Vec<u8>>>,
        steps: &'a Cell<usize>,
    }

    impl Crashing<'_> {
        fn step(&self) -> Result<()> {
            self.steps.set(self.steps.get().checked_sub(1).ok_or(Error::Conflict)?);
            Ok(())
        }
    }

    impl ChunkSet for Crashing<'_> {
        fn name(&self) -> String {
            "state".into()
        }

        async fn load(&self) -> Result<Vec<Vec<u8>>> {
            Ok(self.chunks.borrow().clone())
        }

        async fn put(&self, index: usize, chunk: &[u8]) -> Result<()> {
            self.step()?;
            let mut chunks = self.chunks.borrow_mut();
            let count = chunks.len().max(index + 1);
            chunks.resize(count, Vec::new());
            chunks[index] = chunk.to_vec();
            Ok(())
        }

        async fn truncate(&self, count: usize) -> Result<()> {
            self.step()?;
            self.chunks.borrow_mut().truncate(count);
            Ok(())
        }
    }

    fn in_chunks(state: &str, count: usize) -> Vec<Vec<u8>> {
        let gzip = super::super::chunks::pack(state.as_bytes()).unwrap().concat();
        gzip.chunks(gzip.len().div_ceil(count)).map(<[u8]>::to_vec).collect()
    }

    #[tokio::test]
    async fn two_crashes_in_a_row_at_any_steps_leave_a_whole_state_that_is_no_older() {
        let states = ["the first state", "a second, longer state", "third"];
        for counts in [[1, 1, 1], [1, 3, 2], [3, 1, 3], [2, 3, 1], [3, 2, 3]] {
            for crashes in (0..14).flat_map(|second| (0..14).map(move |third| [99, second, third])) {
                let steps = Cell::new(0);
                let [current, spare] = [(); 2].map(|()| Crashing { chunks: RefCell::default(), steps: &steps });
                let mut previous = None;
                for ((state, count), crash) in states.into_iter().zip(counts).zip(crashes) {
                    steps.set(crash);
                    let written = write(&current, &spare, in_chunks(state, count)).await.is_ok();
                    let stored = read(&current, &spare).await.unwrap();
                    assert!(stored == Some(state.into()) || (!written && stored == previous), "{counts:?} {crashes:?}");
                    previous = stored;
                }
            }
        }
    }

    #[tokio::test]
    async fn a_damaged_state_is_an_error_and_not_an_empty_state() {
        let steps = Cell::new(0);
        let set = |chunks| Crashing { chunks: RefCell::new(chunks), steps: &steps };
        assert_eq!(read(&set(vec![]), &set(vec![])).await.unwrap(), None);
        for damaged in [b"not gzip".to_vec(), Vec::new()] {
            assert!(matches!(read(&set(vec![damaged]), &set(vec![])).await, Err(Error::Refused(_))));
        }
    }
}
