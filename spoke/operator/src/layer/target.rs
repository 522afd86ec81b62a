//! What a layer should be planned at now.

use std::sync::Arc;

use comal_crds::{TerraformLayer, TerraformRepository};
use kube::Api;

use super::effective::{Effective, allows_namespace, repository_ref};
use crate::cluster::Object;
use crate::error::Result;
use crate::keys::hash;
use crate::source::{Fetched, Problem};
use crate::spoke::Spoke;

#[derive(Clone, Debug)]
pub struct Target {
    pub effective: Effective,
    /// As NAMESPACE/NAME.
    pub repository: String,
    pub commit: String,
    /// A hash of the files that the layer reads, and of its inputs.
    pub revision: String,
}

pub enum Source {
    /// The spoke has not fetched the repository since it started.
    Pending,
    Broken(Problem),
    Ready(Box<Target>),
}

impl From<Result<Target, Problem>> for Source {
    fn from(target: Result<Target, Problem>) -> Self {
        target.map_or_else(Self::Broken, |target| Self::Ready(Box::new(target)))
    }
}

/// The target as of the last poll.
pub async fn known_source(
    spoke: &Spoke,
    layer: &TerraformLayer,
    repository: Option<Arc<TerraformRepository>>,
) -> Source {
    let (repository, effective) = match consent(layer, repository.as_deref()) {
        Ok(found) => found,
        Err(problem) => return Source::Broken(problem),
    };
    match spoke.sources.mirror(repository).latest() {
        Some((_, fetched)) => target(repository, effective, fetched).await.into(),
        None => Source::Pending,
    }
}

/// Fetches, if the layer may use its repository. The outcome is in [`known_source`].
pub async fn refresh_source(spoke: &Spoke, layer: &TerraformLayer, repository: Option<Arc<TerraformRepository>>) {
    if let Ok((repository, _)) = consent(layer, repository.as_deref()) {
        let _ = spoke.sources.fetch(repository).await;
    }
}

/// The target as of this moment: it reads the repository's spec, and fetches.
pub async fn fresh_target(spoke: &Spoke, layer: &TerraformLayer) -> Result<Result<Target, Problem>> {
    let repository = read_repository(spoke, layer).await?;
    Ok(match consent(layer, repository.as_ref()) {
        Ok((repository, effective)) => target(repository, effective, spoke.sources.fetch(repository).await).await,
        Err(problem) => Err(problem),
    })
}

pub async fn read_repository(spoke: &Spoke, layer: &TerraformLayer) -> Result<Option<TerraformRepository>> {
    let wanted = repository_ref(layer);
    let namespace = wanted.namespace.as_deref().unwrap_or_default();
    if !crate::cluster::names::is_valid(namespace) || !crate::cluster::names::is_valid(&wanted.name) {
        return Ok(None);
    }
    Ok(Api::namespaced(spoke.client.clone(), namespace).get_opt(&wanted.name).await?)
}

fn consent<'a>(
    layer: &TerraformLayer,
    repository: Option<&'a TerraformRepository>,
) -> Result<(&'a TerraformRepository, Effective), Problem> {
    let (namespace, wanted) = (layer.namespace_str(), repository_ref(layer));
    match repository.filter(|repository| allows_namespace(repository, namespace)) {
        Some(repository) => Ok((repository, Effective::merge(layer, repository)?)),
        // One message for both faults, so that a tenant cannot probe another's namespace.
        None => Err(Problem::new(
            "RepositoryNotFound",
            match wanted.namespace.filter(|other| other != namespace) {
                Some(other) => format!(
                    "the TerraformRepository {other}/{} does not exist, or does not list {namespace} in spec.allowedNamespaces",
                    wanted.name
                ),
                None => format!("the TerraformRepository {namespace}/{} does not exist", wanted.name),
            },
        )),
    }
}

async fn target(repository: &TerraformRepository, effective: Effective, fetched: Fetched) -> Result<Target, Problem> {
    let snapshot = fetched?;
    let commit = snapshot.refs.resolve(&effective.branch)?;
    let content = snapshot.content_hash(commit, &effective.reader).await?;
    Ok(Target {
        repository: format!("{}/{}", repository.namespace_str(), repository.name_str()),
        commit: commit.to_owned(),
        revision: hash(&[&content, &serde_json::json!(effective.inputs).to_string()])[..32].to_owned(),
        effective,
    })
}
