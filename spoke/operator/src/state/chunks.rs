//! A state as gzip, cut to the size of a Secret.

use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

const CHUNK_BYTES: usize = 1024 * 1024;

pub fn pack(state: &[u8]) -> io::Result<Vec<Vec<u8>>> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    gzip.write_all(state)?;
    Ok(gzip.finish()?.chunks(CHUNK_BYTES).map(<[u8]>::to_vec).collect())
}

/// `None` for a mix of two writes, which gzip's checksum gives away. Chunks past the end are ignored.
pub fn unpack(chunks: &[Vec<u8>]) -> Option<Vec<u8>> {
    let limit = comal_wire::runner::MAX_ARTIFACT_BYTES;
    let mut state = Vec::new();
    GzDecoder::new(&chunks.concat()[..]).take(limit as u64 + 1).read_to_end(&mut state).ok()?;
    (state.len() <= limit).then_some(state)
}
