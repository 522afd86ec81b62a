//! The folders of one test binary, and the janitor that outlives it by a moment.

use std::fs::{self, DirBuilder, Permissions};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

struct Scratch {
    root: PathBuf,
    janitor: Child,
}

static SCRATCH: LazyLock<Scratch> = LazyLock::new(|| {
    let root = std::env::temp_dir().join(unique("comal-e2e"));
    // Servers that refuse root must be able to reach their own folders.
    for (folder, mode) in [(root.clone(), 0o711), (root.join("work"), 0o711), (root.join("logs"), 0o700)] {
        fs::create_dir(&folder)
            .and_then(|()| fs::set_permissions(&folder, Permissions::from_mode(mode)))
            .expect("scratch");
    }
    let mut janitor = Command::new(project().join("e2e/janitor"));
    janitor.arg(&root).process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let (report, logs) = (std::panic::take_hook(), root.join("logs"));
    std::panic::set_hook(Box::new(move |panic| {
        let _ = fs::write(logs.join("failed"), "");
        report(panic);
        eprintln!("the logs are in {}", logs.display());
    }));
    Scratch { root, janitor: janitor.spawn().expect("cannot start e2e/janitor") }
});

/// The repository's root.
pub fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("e2e/ has a parent")
}

/// 32 random hex digits.
pub fn random() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

pub fn unique(name: &str) -> String {
    format!("{name}-{}", &random()[..6])
}

/// A private folder, made on first use.
pub fn folder(name: &str) -> PathBuf {
    let path = SCRATCH.root.join("work").join(name);
    DirBuilder::new().recursive(true).mode(0o700).create(&path).expect("cannot make a folder");
    path
}

/// A file that is kept if any test fails.
pub fn log(name: &str) -> PathBuf {
    SCRATCH.root.join("logs").join(format!("{name}.log"))
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, content));
    written.unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
}

/// Empty if there is no such file.
pub fn read(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

/// Its members, and their descendants, end with this binary.
pub(crate) fn process_group() -> i32 {
    SCRATCH.janitor.id().cast_signed()
}

/// Has a process end with this binary, although its parent ends before.
pub(crate) fn adopt(pid: &str) {
    let mut janitor = SCRATCH.janitor.stdin.as_ref().expect("it is piped");
    janitor.write_all(format!("{pid}\n").as_bytes()).expect("the janitor has gone");
}
