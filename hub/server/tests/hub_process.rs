//! The program itself: its log, its files and its signals.
#![cfg(test)]

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::Duration;

use comal_api::Invitation;
use comal_wire::link::JoinToken;
use rustix::process::{Pid, Signal, kill_process};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::Command;

#[tokio::test]
async fn the_hub_logs_its_address_keeps_its_secrets_and_stops_on_sigterm() {
    tokio::time::timeout(Duration::from_secs(120), serve_and_stop()).await.expect("the test should not hang");
}

async fn serve_and_stop() {
    comal_wire::tls::install_provider();
    let folder = tempfile::tempdir().unwrap();
    let mut hub = Command::new(env!("CARGO_BIN_EXE_comal-hub"))
        .args(["serve", "--http", "127.0.0.1:0", "--grpc", "127.0.0.1:0"])
        .env_clear()
        .envs([("COMAL_SPOKE_SET", "a=1,b=2"), ("COMAL_DATABASE", ""), ("RUST_LOG", "debug")])
        .env("COMAL_DATA_DIR", folder.path())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let (mut stderr, mut log) = (BufReader::new(hub.stderr.take().unwrap()), String::new());
    while !log.contains("listening http=") {
        assert_ne!(stderr.read_line(&mut log).await.unwrap(), 0, "{log}");
    }
    let address = log.split_whitespace().find_map(|word| word.strip_prefix("http=")).unwrap();
    let api = format!("http://{address}/api/v1");
    let log = tokio::spawn(async move { stderr.read_to_string(&mut log).await.map(|_| log) });

    let token = std::fs::read_to_string(folder.path().join("admin-token")).unwrap();
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let added = client.post(format!("{api}/clusters")).bearer_auth(&token).body(r#"{"name": "staging"}"#);
    let invitation: Invitation = added.send().await.unwrap().json().await.unwrap();
    assert!(invitation.helm.ends_with("--set a=1 --set b=2"), "{}", invitation.helm);
    let events = client.get(format!("{api}/events")).bearer_auth(&token).send().await.unwrap();
    for file in std::fs::read_dir(folder.path()).unwrap().map(Result::unwrap) {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600, "{file:?}");
    }

    kill_process(Pid::from_raw(hub.id().unwrap().cast_signed()).unwrap(), Signal::TERM).unwrap();
    assert!(events.text().await.is_ok(), "the open stream should end, not break");
    assert!(hub.wait().await.unwrap().success());
    let log = log.await.unwrap().unwrap();
    assert!(log.contains("set --advertise"), "{log}");
    for secret in [token, invitation.token.parse::<JoinToken>().unwrap().secret, invitation.token] {
        assert!(!log.contains(&secret));
    }
}
