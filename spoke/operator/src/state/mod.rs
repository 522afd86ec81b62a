//! State for layers that declare no backend, kept as Terraform's own `kubernetes` backend keeps it.
//! The Secrets have no owner, so nothing that comal deletes takes them along.

mod chunks;
mod secrets;
mod writes;

use kube::Client;

use self::secrets::SecretSet;
use crate::error::Result;

pub struct States {
    client: Client,
}

impl States {
    pub fn new(client: &Client) -> Self {
        Self { client: client.clone() }
    }

    fn set(&self, namespace: &str, layer: &str, workspace: &'static str) -> SecretSet {
        SecretSet::new(&self.client, namespace, layer, workspace)
    }

    fn current_and_spare(&self, namespace: &str, layer: &str) -> (SecretSet, SecretSet) {
        (self.set(namespace, layer, "default"), self.set(namespace, layer, "comal-spare"))
    }

    fn rescued(&self, namespace: &str, layer: &str) -> SecretSet {
        self.set(namespace, layer, "comal-errored")
    }

    pub async fn read(&self, namespace: &str, layer: &str) -> Result<Option<Vec<u8>>> {
        let (current, spare) = self.current_and_spare(namespace, layer);
        writes::read(&current, &spare).await
    }

    pub async fn write(&self, namespace: &str, layer: &str, state: Vec<u8>) -> Result<()> {
        let (current, spare) = self.current_and_spare(namespace, layer);
        writes::write(&current, &spare, pack(state).await?).await
    }

    /// Keeps the state that an engine could not write to its backend, whichever backend that is.
    pub async fn rescue(&self, namespace: &str, layer: &str, state: Vec<u8>) -> Result<()> {
        writes::overwrite(&self.rescued(namespace, layer), &pack(state).await?).await
    }

    /// What a person must do before the next apply, if a rescued state waits.
    pub async fn rescue_notice(&self, namespace: &str, layer: &str) -> Result<Option<String>> {
        Ok(self.rescued(namespace, layer).first_name().await?.map(|secret| {
            format!(
                "state that an apply could not write is in the Secret {namespace}/{secret}; \
                 push it to the backend, then delete that Secret"
            )
        }))
    }
}

async fn pack(state: Vec<u8>) -> Result<Vec<Vec<u8>>> {
    Ok(tokio::task::spawn_blocking(move || chunks::pack(&state)).await.map_err(anyhow::Error::from)??)
}
