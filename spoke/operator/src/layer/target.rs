//! What a layer should be planned at now.

use std::sync::Arc;

use comal_crds::{Reads, RunInputs, TerraformLayer, TerraformRepository, TerraformRun};
use futures::future::OptionFuture;
use kube::Api;

use crate::cluster::{Object, names};
use crate::error::Result;
use crate::keys::hash;
use crate::run::RunExt;
use crate::source::{Fetched, Problem, Reader};
use crate::spec::{Effective, allows_namespace, repository_ref};
use crate::spoke::Spoke;
use crate::{dependency, freeze, policy};

#[derive(Clone, Debug)]
pub struct Target {
    pub effective: Effective,
    /// As NAMESPACE/NAME. Like the commit, it is empty for an inline layer.
    pub repository: String,
    pub commit: String,
    /// A hash of the files that the layer reads, and of its inputs.
    pub revision: String,
    /// Why every commit changes the revision, if it does.
    pub reads_everything: Option<String>,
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

/// The layer's spec, with what other objects add to it: its policies, dependencies, freezes and overrides.
pub fn effective(
    spoke: &Spoke,
    layer: &TerraformLayer,
    repository: Option<&TerraformRepository>,
    reads: Option<&Reads>,
) -> Result<Effective, Problem> {
    let mut effective = Effective::merge(layer, repository, &spoke.defaults)?;
    policy::restrain(spoke, layer, repository, &mut effective)?;
    dependency::connect(&spoke.caches.layers, layer, reads, &mut effective)?;
    freeze::restrain(spoke, layer, &mut effective.holds);
    Ok(effective)
}

/// The target as of the last poll. `reads` is what Terragrunt last said of the layer.
pub async fn known_source(
    spoke: &Spoke,
    layer: &TerraformLayer,
    repository: Option<&TerraformRepository>,
    reads: Option<&Reads>,
) -> Source {
    match (effective(spoke, layer, repository, reads), repository) {
        (Err(problem), _) => Source::Broken(problem),
        (Ok(effective), None) => Ok(inline_target(effective)).into(),
        (Ok(effective), Some(repository)) => match spoke.sources.known(repository) {
            Some(fetched) => target(repository, effective, fetched, reads).await.into(),
            None => Source::Pending,
        },
    }
}

/// Fetches, if the layer may use its repository. The outcome is in [`known_source`].
pub async fn refresh_source(spoke: &Spoke, layer: &TerraformLayer, repository: Option<&TerraformRepository>) {
    if let Some(repository) = repository.filter(|repository| allows_namespace(repository, layer.namespace_str())) {
        let _ = spoke.sources.fetch(repository).await;
    }
}

/// The target as of this moment: it reads the repository's spec, and fetches.
pub async fn fresh_target(
    spoke: &Spoke,
    layer: &TerraformLayer,
    reads: Option<&Reads>,
) -> Result<Result<Target, Problem>> {
    let repository = read_repository(spoke, layer).await?;
    let usable = repository.as_ref().filter(|repository| allows_namespace(repository, layer.namespace_str()));
    let fetched = OptionFuture::from(usable.map(|repository| spoke.sources.fetch(repository))).await;
    // After the fetch, during which a freeze may have come.
    Ok(match (effective(spoke, layer, repository.as_ref(), reads), usable.zip(fetched)) {
        (Err(problem), _) => Err(problem),
        (Ok(effective), None) => Ok(inline_target(effective)),
        (Ok(effective), Some((repository, fetched))) => target(repository, effective, fetched, reads).await,
    })
}

/// For a layer from a set: a hash of its files at the head of the set's branch, unless they are the pinned ones.
pub async fn upstream(
    spoke: &Spoke,
    layer: &TerraformLayer,
    repository: Option<&TerraformRepository>,
    reads: Option<&Reads>,
) -> Option<String> {
    let follows = layer.membership()?.follows?;
    let Effective { branch, reader, .. } = Effective::merge(layer, repository, &spoke.defaults).ok()?;
    // Forgetting it while the forge is away would make it news again afterwards.
    let Some(Ok(snapshot)) = spoke.sources.known(repository?) else { return layer.status.as_ref()?.upstream.clone() };
    let head = snapshot.resolve(&follows).await.ok()?;
    // A folder that has gone is news too.
    let files = async |commit: &str| {
        snapshot.contents(commit, &reader, reads).await.map_or_else(|problem| problem.reason.into(), |found| found.hash)
    };
    let (at_head, pinned) = (files(&head).await, files(&branch).await);
    (at_head != pinned).then_some(at_head)
}

/// The revision of the run's own commit and inputs, now that Terragrunt has said what it reads. So
/// learning that costs no second plan. `None` if the commit cannot be read.
pub async fn revision_by_reads(
    spoke: &Spoke,
    layer: &TerraformLayer,
    run: &TerraformRun,
    reads: &Reads,
) -> Option<String> {
    let repository = cached_repository(spoke, layer).filter(|found| allows_namespace(found, layer.namespace_str()))?;
    let fetched = match spoke.sources.known(&repository) {
        Some(fetched) => fetched,
        None => spoke.sources.fetch(&repository).await,
    };
    let reader = Reader::new(&run.spec.inputs, &layer.spec.trigger_paths).ok()?;
    let content = fetched.ok()?.contents(&run.spec.commit, &reader, Some(reads)).await.ok()?;
    // A dependency that it has just learnt of counts with the outputs that were on record before it could read them.
    let started_at = run.runner()?.started_at;
    let is_earlier = |name: &str| {
        let dependency = spoke.caches.layers.get(layer.namespace_str(), name);
        dependency.and_then(|it| Some(it.status.as_ref()?.outputs.as_ref()?.at)).is_some_and(|at| at < started_at)
    };
    // Read first, so that outputs which change between the two looks count as later.
    let present = effective(spoke, layer, Some(&repository), Some(reads)).ok()?.inputs.upstream_outputs;
    let as_planned = |(name, hash): (String, String)| {
        let hash = run.spec.inputs.upstream_outputs.get(&name).cloned().or(is_earlier(&name).then_some(hash))?;
        Some((name, hash))
    };
    let upstream_outputs = present.into_iter().filter_map(as_planned).collect();
    Some(revision(&content.hash, &RunInputs { upstream_outputs, ..RunInputs::clone(&run.spec.inputs) }))
}

pub fn cached_repository(spoke: &Spoke, layer: &TerraformLayer) -> Option<Arc<TerraformRepository>> {
    spoke.caches.repositories.store().get(&repository_ref(layer)?)
}

pub async fn read_repository(spoke: &Spoke, layer: &TerraformLayer) -> Result<Option<TerraformRepository>> {
    let Some(wanted) = repository_ref(layer) else { return Ok(None) };
    let namespace = wanted.namespace.as_deref().unwrap_or_default();
    if !names::is_valid(namespace) || !names::is_valid(&wanted.name) {
        return Ok(None);
    }
    Ok(Api::namespaced(spoke.client.clone(), namespace).get_opt(&wanted.name).await?)
}

async fn target(
    repository: &TerraformRepository,
    effective: Effective,
    fetched: Fetched,
    reads: Option<&Reads>,
) -> Result<Target, Problem> {
    let snapshot = fetched?;
    let commit = snapshot.resolve(&effective.branch).await?;
    let content = snapshot.contents(&commit, &effective.reader, reads).await?;
    Ok(Target {
        repository: format!("{}/{}", repository.namespace_str(), repository.name_str()),
        commit,
        revision: revision(&content.hash, &effective.inputs),
        reads_everything: content.everything,
        effective,
    })
}

fn inline_target(effective: Effective) -> Target {
    Target {
        repository: String::new(),
        commit: String::new(),
        revision: revision("", &effective.inputs),
        reads_everything: None,
        effective,
    }
}

fn revision(content: &str, inputs: &RunInputs) -> String {
    hash(&[content, &serde_json::json!(inputs).to_string()])[..32].to_owned()
}
