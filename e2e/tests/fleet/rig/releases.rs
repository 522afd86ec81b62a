//! A mirror of Terraform's release site, with the installed Terraform as its one release.

use std::fs::File;
use std::io::Cursor;

use axum::body::Bytes;
use axum::routing::get;
use comal_e2e::process::{Run, command, locate};
use comal_e2e::runtime;
use ring::digest::{SHA256, digest};
use serde_json::Value;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::HOST;

/// The installed engine's answer to `version -json`, under `key`.
pub fn about(engine: &str, key: &str) -> String {
    let about: Value = serde_json::from_str(&command(engine).args(["version", "-json"]).succeeds()).expect("JSON");
    about[key].as_str().expect("the engine does not say").to_owned()
}

/// Gives the address for the chart's `engines.terraformReleases`.
pub fn serve_terraform() -> String {
    let version = about("terraform", "terraform_version");
    let name = format!("terraform_{version}_{}.zip", about("terraform", "platform"));
    let archive = Bytes::from(zipped().expect("cannot zip Terraform"));
    let checksums = format!("{}  {name}\n", hex::encode(digest(&SHA256, &archive)));
    let site = axum::Router::new()
        .route(&format!("/terraform/{version}/{name}"), get(archive))
        .route(&format!("/terraform/{version}/terraform_{version}_SHA256SUMS"), get(checksums));
    let listener = runtime().block_on(tokio::net::TcpListener::bind((HOST, 0))).expect("this is not the lab's host");
    let address = listener.local_addr().expect("it is bound");
    runtime().spawn(async { axum::serve(listener, site).await });
    format!("http://{address}/terraform")
}

/// Not compressed, which would take a debug build most of a minute.
fn zipped() -> zip::result::ZipResult<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("terraform", SimpleFileOptions::default().compression_method(CompressionMethod::Stored))?;
    std::io::copy(&mut File::open(locate("terraform"))?, &mut archive)?;
    Ok(archive.finish()?.into_inner())
}
