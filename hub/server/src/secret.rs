use anyhow::anyhow;
use ring::digest::{SHA256, digest};
use ring::rand::SystemRandom;

/// 256 random bits, as hex.
pub fn generate() -> anyhow::Result<String> {
    let random = ring::rand::generate(&SystemRandom::new()).map_err(|_| anyhow!("the system gives no randomness"))?;
    Ok(hex::encode::<[u8; 32]>(random.expose()))
}

pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(digest(&SHA256, bytes.as_ref()))
}
