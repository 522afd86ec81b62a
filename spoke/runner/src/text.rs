use std::fs::File;
use std::io::Read;
use std::path::Path;

const MAX_BYTES: u64 = 16 * 1024 * 1024;

/// A file's text with plain line ends, or None if there is no such file to read.
pub fn read(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    path.is_file().then(|| File::open(path).ok())??.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
    let wide = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&rest.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    // PowerShell's `>` writes UTF-16.
    let text = match bytes.as_slice() {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes),
        other => String::from_utf8_lossy(other).into_owned(),
    };
    Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}
