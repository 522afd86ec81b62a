//! The run's log. Text is masked on its way in, and writing never waits for a reader.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use comal_wire::runner::{AppendLogRequest, LOG_CHUNK_BYTES, MAX_LOG_BYTES};
use tokio::io::AsyncWriteExt;
use tokio::sync::{mpsc, watch};
use tokio::time::timeout;
use tonic::Code;

use super::{PATIENCE, Spoke, is_transient};
use crate::mask::{Masker, printable};
use crate::stop::{Reason, Stop};

const FULL: &str = "\nThe log has reached its limit of 64 MiB. The rest is left out.\n";
/// The spoke checks each call with the API server, and an engine may print hundreds of lines a second.
const PACE: Duration = Duration::from_millis(500);

pub struct Log {
    pub masker: Masker,
    late: LateSecrets,
    /// The length of the run's log, once all that is queued is sent.
    end: u64,
    full: bool,
    readers: [Reader; 2],
}

/// Secrets that another task hands out while the engine runs.
#[derive(Clone, Default)]
pub struct LateSecrets(Arc<Mutex<Vec<String>>>);

impl LateSecrets {
    /// Call it before the secret is handed out.
    pub fn learn(&self, secret: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(secret.to_owned());
    }

    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// A task that takes the log somewhere.
struct Reader {
    queue: mpsc::UnboundedSender<String>,
    position: watch::Receiver<u64>,
    /// The position that a flush waits for.
    awaited: watch::Sender<u64>,
}

/// The task's side of a [`Reader`].
struct Feed {
    queue: mpsc::UnboundedReceiver<String>,
    position: watch::Sender<u64>,
    awaited: watch::Receiver<u64>,
    pending: String,
}

impl Log {
    pub fn start(spoke: Spoke, offset: u64, stop: Stop) -> Self {
        let readers = [Reader::spawn(offset, |feed| send(feed, spoke, stop)), Reader::spawn(offset, print)];
        Self { masker: Masker::default(), late: LateSecrets::default(), end: offset, full: false, readers }
    }

    pub fn late_secrets(&self) -> LateSecrets {
        self.late.clone()
    }

    /// Text that is fit to show.
    pub fn redact(&mut self, text: &str) -> String {
        self.late.take().iter().for_each(|secret| self.masker.learn_text(secret));
        printable(&self.masker.mask(text))
    }

    /// Takes whole lines: a secret that is split between two calls would be missed.
    pub fn write(&mut self, lines: &str) {
        let text = self.redact(lines.strip_suffix('\n').unwrap_or(lines));
        self.write_masked(&text);
    }

    /// For a line that needs no more masking.
    pub fn write_masked(&mut self, line: &str) {
        if self.full {
            return;
        }
        let mut text = printable(line) + "\n";
        let room = MAX_LOG_BYTES.saturating_sub(self.end.saturating_add(FULL.len() as u64)) as usize;
        if text.len() > room {
            text.truncate(text.floor_char_boundary(room));
            text.push_str(FULL);
            self.full = true;
        }
        self.end = self.end.saturating_add(text.len() as u64);
        // In pieces, or a feed would move all the rest of a long text for each chunk that it takes.
        let mut rest = text.as_str();
        while !rest.is_empty() {
            let piece;
            (piece, rest) = rest.split_at(rest.floor_char_boundary(LOG_CHUNK_BYTES));
            for reader in &self.readers {
                // A reader that has given up misses the rest.
                let _ = reader.queue.send(piece.to_owned());
            }
        }
    }

    /// Waits until what is written has arrived, or cannot.
    pub async fn flush(&self) {
        for reader in &self.readers {
            reader.awaited.send_replace(self.end);
            let _ = timeout(PATIENCE, reader.position.clone().wait_for(|position| *position >= self.end)).await;
        }
    }
}

impl Reader {
    fn new(offset: u64) -> (Self, Feed) {
        let ((sender, receiver), (progress, position)) = (mpsc::unbounded_channel(), watch::channel(offset));
        let awaited = watch::Sender::new(offset);
        let feed = Feed { queue: receiver, position: progress, awaited: awaited.subscribe(), pending: String::new() };
        (Self { queue: sender, position, awaited }, feed)
    }

    fn spawn<F: Future<Output = ()> + Send + 'static>(offset: u64, read: impl FnOnce(Feed) -> F) -> Self {
        let (reader, feed) = Self::new(offset);
        tokio::spawn(read(feed));
        reader
    }
}

impl Feed {
    /// All that is waiting, in whole characters, up to the size of a chunk.
    async fn next(&mut self) -> Option<AppendLogRequest> {
        if self.pending.is_empty() {
            self.pending = self.queue.recv().await?;
        }
        while self.pending.len() < LOG_CHUNK_BYTES
            && let Ok(text) = self.queue.try_recv()
        {
            self.pending.push_str(&text);
        }
        let data: String = self.pending.drain(..self.pending.floor_char_boundary(LOG_CHUNK_BYTES)).collect();
        Some(AppendLogRequest { offset: *self.position.borrow(), data: data.into_bytes() })
    }

    fn delivered(&self, chunk: &AppendLogRequest) {
        self.position.send_replace(chunk.offset.saturating_add(chunk.data.len() as u64));
    }

    /// Gives each chunk to `deliver`, until that says false. After a small one lines gather, unless a flush waits.
    async fn pace<F: Future<Output = bool>>(mut self, deliver: impl Fn(AppendLogRequest) -> F) {
        while let Some(chunk) = self.next().await
            && deliver(chunk.clone()).await
        {
            self.delivered(&chunk);
            if chunk.data.len() < LOG_CHUNK_BYTES / 2 {
                let position = *self.position.borrow();
                let _ = timeout(PACE, self.awaited.wait_for(|awaited| *awaited > position)).await;
            }
        }
    }
}

async fn send(feed: Feed, spoke: Spoke, stop: Stop) {
    feed.pace(|chunk| deliver(chunk, &spoke, &stop)).await;
}

/// An apply may outlast any outage, so its log never gives up on one.
async fn deliver(chunk: AppendLogRequest, spoke: &Spoke, stop: &Stop) -> bool {
    while let Err(status) = spoke.append_log(chunk.clone()).await {
        if status.code() == Code::PermissionDenied {
            stop.request(Reason::Disowned);
        }
        if !is_transient(&status) {
            return false;
        }
    }
    true
}

async fn print(mut feed: Feed) {
    let mut stdout = tokio::io::stdout();
    while let Some(chunk) = feed.next().await {
        if stdout.write_all(&chunk.data).await.is_err() || stdout.flush().await.is_err() {
            return;
        }
        feed.delivered(&chunk);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn chunks_are_bounded_contiguous_and_in_whole_characters() {
        let (reader, mut feed) = Reader::new(7);
        let texts = ["a".to_owned(), "é€".repeat(LOG_CHUNK_BYTES / 2), "end".to_owned()];
        texts.iter().for_each(|text| reader.queue.send(text.clone()).unwrap());
        drop(reader);
        let mut received = String::new();
        while let Some(chunk) = feed.next().await {
            assert!(chunk.data.len() <= LOG_CHUNK_BYTES);
            assert_eq!(chunk.offset, 7 + received.len() as u64);
            received.push_str(std::str::from_utf8(&chunk.data).unwrap());
            feed.delivered(&chunk);
        }
        assert!(received == texts.concat());
    }

    #[tokio::test(start_paused = true)]
    async fn lines_gather_between_calls_but_neither_a_flush_nor_a_long_text_waits() {
        let calls = watch::Sender::new(0);
        let counted = calls.clone();
        let count = move |_| {
            counted.send_modify(|calls| *calls += 1);
            async { true }
        };
        let paced = Reader::spawn(0, |feed| feed.pace(count));
        let (masker, late, readers) = (Masker::default(), LateSecrets::default(), [paced, Reader::new(0).0]);
        let mut log = Log { masker, late, end: 0, full: false, readers };
        for _ in 0..200 {
            log.write("Refreshing state...");
            tokio::time::sleep(PACE / 100).await;
        }
        assert!((2..=3).contains(&*calls.borrow()), "{} calls", *calls.borrow());

        let start = tokio::time::Instant::now();
        log.write("The end");
        log.flush().await;
        assert_eq!((*log.readers[0].position.borrow(), start.elapsed()), (log.end, Duration::ZERO));

        log.write_masked(&"a".repeat(8 * LOG_CHUNK_BYTES));
        log.readers[0].position.clone().wait_for(|position| *position == log.end).await.unwrap();
        assert!(start.elapsed() < 2 * PACE);
    }

    #[test]
    fn a_full_log_ends_by_saying_so() {
        let (reader, Feed { queue: mut sent, .. }) = Reader::new(0);
        let readers = [reader, Reader::new(0).0];
        let room = 2 * LOG_CHUNK_BYTES;
        let (masker, late, end) = (Masker::default(), LateSecrets::default(), MAX_LOG_BYTES - room as u64);
        let mut log = Log { masker, late, end, full: false, readers };
        log.write_masked(&"€".repeat(LOG_CHUNK_BYTES));
        log.write("too late");
        let pieces: Vec<_> = std::iter::from_fn(|| sent.try_recv().ok()).collect();
        assert!(pieces.iter().all(|piece| piece.len() <= LOG_CHUNK_BYTES));
        assert!(pieces.concat() == "€".repeat((room - FULL.len()) / 3) + FULL);
        assert!(FULL.contains(&format!("{} MiB", MAX_LOG_BYTES >> 20)));
    }
}
