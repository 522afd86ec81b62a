//! The layers that the hub's sets keep here. Each write names the version that it replaces.

use std::sync::Arc;

use comal_crds::metadata::{FROM_SET, PREFIX, SET_LABEL};
use comal_crds::{LayerSpec, Membership, RepositoryRef, TerraformLayer, read_strictly};
use comal_wire::link::{RemoveCommand, ResolveCommand, WriteCommand};
use kube::api::{DeleteParams, Preconditions};
use kube::{Api, ResourceExt};
use serde_json::json;

use crate::cluster::{self, Object};
use crate::error::{Error, Result};
use crate::layer::read_repository;
use crate::source::{Snapshot, is_hash};
use crate::spec::check_consent;
use crate::spoke::Spoke;

pub enum Written {
    Done,
    /// The layer is not as the hub believes. This says how.
    Conflict(String),
}

fn blank(namespace: &str, name: &str, spec: LayerSpec) -> TerraformLayer {
    let mut layer = TerraformLayer::new(name, spec);
    layer.metadata.namespace = Some(namespace.into());
    layer
}

/// The layer and its membership, unless there is none of that name.
async fn find(api: &Api<TerraformLayer>, name: &str) -> Result<Option<(TerraformLayer, Membership)>> {
    let Some(layer) = api.get_opt(name).await? else { return Ok(None) };
    let membership = layer.membership().ok_or_else(|| {
        Error::refused(format!(
            "the layer {}/{name} was made by hand, and a set never takes one over",
            layer.namespace_str()
        ))
    })?;
    Ok(Some((layer, membership)))
}

fn conflict(found: &str, expected: &str) -> Written {
    let describe = |version: &str| if version.is_empty() { "no layer".into() } else { format!("version {version}") };
    Written::Conflict(format!("the cluster has {}, where the hub expected {}", describe(found), describe(expected)))
}

pub async fn write(spoke: &Spoke, namespace: &str, name: &str, command: &WriteCommand) -> Result<Written> {
    let spec =
        serde_json::from_str(&command.spec_json).map_err(|error| error.to_string()).and_then(|it| read_strictly(&it));
    let spec = spec.map_err(|fault| Error::refused(format!("this spoke cannot read the spec: {fault}")))?;
    spoke.options.hub.policy.admit_spec(namespace, &spec, &spoke.namespace).map_err(Error::Refused)?;
    let mut layer = blank(namespace, name, spec);
    let api = layer.api::<TerraformLayer>(&spoke.client);
    let (existing, earlier) = find(&api, name).await?.unzip();
    let earlier = earlier.unwrap_or_default();
    if existing.is_some() && earlier.version == command.version {
        return Ok(Written::Done);
    }
    if earlier.version != command.replaces {
        return Ok(conflict(&earlier.version, &command.replaces));
    }
    vouch_for_commit(spoke, &layer, existing.as_ref().filter(|_| earlier.follows == command.follows), command).await?;
    // Whoever suspended it here had a reason.
    let is_held_here = existing.as_ref().is_some_and(|it| it.spec.suspend == Some(true)) && !earlier.suspends;
    let suspends = layer.spec.suspend == Some(true) && !is_held_here;
    layer.spec.suspend = is_held_here.then_some(true).or(layer.spec.suspend);
    if let Some(existing) = &existing {
        layer.metadata = existing.metadata.clone();
    }
    mark(&mut layer, &earlier, command, suspends);
    let written = match existing {
        Some(_) => api.replace(name, &Default::default(), &layer).await,
        None => api.create(&Default::default(), &layer).await,
    };
    match written {
        Err(kube::Error::Api(status)) if matches!(status.code, 400 | 403 | 404 | 422) => {
            Err(Error::refused(status.message))
        }
        written => Ok(written.map(|_| Written::Done)?),
    }
}

/// A commit is the word of the hub or of another cluster. It must not bring in code that was never merged, or bring back old code.
async fn vouch_for_commit(
    spoke: &Spoke,
    layer: &TerraformLayer,
    before: Option<&TerraformLayer>,
    command: &WriteCommand,
) -> Result<()> {
    let commit = layer.spec.branch.trim();
    if command.follows.is_none() && !(layer.spec.repository.is_some() && is_hash(commit)) {
        return Ok(());
    }
    let snapshot = fetch(spoke, layer).await?;
    let Some(branch) = &command.follows else {
        return snapshot.confirm_on_a_branch(commit).await.map_err(Error::refused);
    };
    let after = before.filter(|_| !command.is_rollback).map(|before| before.spec.branch.as_str());
    snapshot.confirm_in_history(branch, commit, after).await.map_err(Error::refused)
}

/// Labels that others have added stay.
fn mark(layer: &mut TerraformLayer, earlier: &Membership, command: &WriteCommand, suspends: bool) {
    let WriteCommand { version, content, mut labels, follows, .. } = command.clone();
    labels.retain(|key, _| !key.starts_with(PREFIX));
    let set = layer.name_any();
    let membership =
        Membership { set: set.clone(), version, content, follows, labels: labels.keys().cloned().collect(), suspends };
    layer.labels_mut().retain(|key, _| !earlier.labels.contains(key));
    layer.labels_mut().extend(labels.into_iter().chain([(SET_LABEL.into(), set)]));
    layer.annotations_mut().insert(FROM_SET.into(), json!(membership).to_string());
}

pub async fn remove(spoke: &Spoke, namespace: &str, name: &str, command: &RemoveCommand) -> Result<Written> {
    let api = Api::<TerraformLayer>::namespaced(spoke.client.clone(), namespace);
    let (layer, membership) = match find(&api, name).await {
        Ok(None) | Err(Error::Refused(_)) => return Ok(Written::Done),
        Ok(Some(found)) => found,
        Err(error) => return Err(error),
    };
    if membership.version != command.replaces {
        return Ok(conflict(&membership.version, &command.replaces));
    }
    if command.keep {
        let removal = json!({"annotations": {FROM_SET: null}, "labels": {SET_LABEL: null}});
        cluster::patch_metadata(&spoke.client, &layer, removal).await?;
    } else {
        let unchanged = Preconditions { uid: layer.uid(), resource_version: layer.resource_version() };
        api.delete(name, &DeleteParams::background().preconditions(unchanged)).await?;
    }
    Ok(Written::Done)
}

/// The commit that the branch names now.
pub async fn resolve(spoke: &Spoke, namespace: &str, name: &str, command: &ResolveCommand) -> Result<String> {
    let repository =
        RepositoryRef { name: command.repository.clone(), namespace: Some(command.repository_namespace.clone()) };
    let layer = blank(namespace, name, LayerSpec { repository: Some(repository), ..LayerSpec::default() });
    spoke.options.hub.policy.admit_spec(namespace, &layer.spec, &spoke.namespace).map_err(Error::Refused)?;
    fetch(spoke, &layer).await?.resolve(&command.branch).await.map_err(Error::refused)
}

async fn fetch(spoke: &Spoke, layer: &TerraformLayer) -> Result<Arc<Snapshot>> {
    let repository = read_repository(spoke, layer).await?;
    check_consent(layer, repository.as_ref()).map_err(Error::refused)?;
    let repository = repository.ok_or_else(|| Error::refused("the layer has no repository"))?;
    spoke.sources.fetch(&repository).await.map_err(Error::refused)
}
