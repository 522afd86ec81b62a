use std::path::Path;

/// Rebuilds the hub when the dashboard that it embeds changes or appears.
fn main() {
    // Cargo takes a missing path for changed on every build, so until `dist` exists, watch where it will be.
    let watched = ["../ui/dist", "../ui"].into_iter().find(|path| Path::new(path).exists());
    println!("cargo::rerun-if-changed={}", watched.unwrap_or(".."));
}
