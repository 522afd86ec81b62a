//! Which layers a pull request affects, and the plan that each should get.

use comal_crds::{PullRequestStatus, Reads, RunInputs, RunSpec, Speculation, TerraformLayer, TerraformRun};
use comal_model::{Presence, Purpose, Trigger};
use comal_source::{Contents, FETCH_FAILED, Refs};
use kube::ResourceExt;

use super::estate::{Key, address, key};
use super::{Scene, speculation};
use crate::cluster::Object;
use crate::dependency::{self, shared};
use crate::discovery;
use crate::error::Error;
use crate::keys::hash;
use crate::source::{Problem, Reader, Snapshot, is_hash, normalize};
use crate::spec::Effective;

const NO_FOLDER: &str = "PathNotFound";
const NO_SUBMODULE: &str = "SubmoduleFailed";

pub struct Finding {
    pub layer: Key,
    pub path: String,
    pub presence: Presence,
    pub fate: Fate,
}

pub enum Fate {
    /// The run's number and trigger are yet to be set.
    Plan(Box<RunSpec>),
    Skip(String),
    Fail(String),
}

/// Two commits to compare, for one pull request.
pub struct Survey<'a> {
    pub scene: &'a Scene<'a>,
    pub snapshot: &'a Snapshot,
    pub number: u32,
    pub status: &'a PullRequestStatus,
    pub before: &'a str,
    pub after: &'a str,
}

/// Whether a layer's `branch`, or one of its `additionalTargetRefs`, names that branch.
pub fn names_branch(name: &str, branch: &str, refs: &Refs) -> bool {
    let name = Some(name.trim()).filter(|name| !name.is_empty()).or(refs.head.as_deref()).unwrap_or_default();
    !is_hash(name) && !name.starts_with("refs/tags/") && name.strip_prefix("refs/heads/").unwrap_or(name) == branch
}

/// Whether what is merged into the branch reaches the layer. One from a set follows a branch while it is pinned.
pub fn follows(layer: &TerraformLayer, branch: &str, refs: &Refs) -> bool {
    let followed = layer.membership().and_then(|membership| membership.follows);
    names_branch(followed.as_ref().unwrap_or(&layer.spec.branch), branch, refs)
}

pub fn concerns(layer: &TerraformLayer, branch: &str, refs: &Refs) -> bool {
    let mut others = layer.spec.additional_target_refs.iter().filter(|name| !name.trim().is_empty());
    follows(layer, branch, refs) || others.any(|name| names_branch(name, branch, refs))
}

impl Scene<'_> {
    pub fn discovers(&self, branch: &str, refs: &Refs) -> bool {
        self.repository.spec.discovery.as_ref().is_some_and(|it| names_branch(&it.branch, branch, refs))
    }

    /// Whether a pull request for that branch could affect any layer.
    pub fn cares_for(&self, branch: &str, refs: &Refs) -> bool {
        self.discovers(branch, refs) || self.estate.layers.values().any(|(layer, _)| concerns(layer, branch, refs))
    }
}

impl Survey<'_> {
    /// By namespace and name.
    pub async fn findings(&self) -> Result<Vec<Finding>, Problem> {
        let found = self.search().await;
        self.snapshot.release(self.after);
        found
    }

    async fn search(&self) -> Result<Vec<Finding>, Problem> {
        let (Scene { spoke, repository, estate, .. }, refs) = (self.scene, &self.snapshot.refs);
        let mut findings = Vec::new();
        for (layer, history) in estate.layers.values() {
            if concerns(layer, &self.status.base, refs) {
                findings.extend(self.examine(layer, history.reads(), Presence::Existing, false).await?);
                tokio::task::consume_budget().await;
            }
        }
        if self.scene.discovers(&self.status.base, refs) {
            let missing = |commit| discovery::missing_layers(spoke, repository, self.snapshot, commit);
            let mut new = missing(self.after).await?;
            new.retain(|layer| !estate.layers.contains_key(&key(layer)));
            // A folder can become a layer with no change to its files, as when its last caller goes.
            let due = if new.is_empty() { Vec::new() } else { missing(self.before).await.unwrap_or_default() };
            for layer in &new {
                let is_its_doing = due.iter().all(|other| key(other) != key(layer));
                findings.extend(self.examine(layer, None, Presence::New, is_its_doing).await?);
            }
        }
        findings.sort_by(|one, other| one.layer.cmp(&other.layer));
        Ok(findings)
    }

    async fn examine(
        &self,
        layer: &TerraformLayer,
        reads: Option<&Reads>,
        presence: Presence,
        is_affected: bool,
    ) -> Result<Option<Finding>, Problem> {
        let Some(path) = normalize(layer.spec.path.trim()) else { return Ok(None) };
        let effective = Effective::merge(layer, Some(self.scene.repository), &self.scene.spoke.defaults);
        // A layer whose spec is broken fails only the pull requests that touch its folder.
        let by_folder = || Reader::new(&RunInputs { path: path.clone(), ..RunInputs::default() }, &[]).ok();
        let Some(reader) = effective.as_ref().ok().map(|it| it.reader.clone()).or_else(by_folder) else {
            return Ok(None);
        };
        let (before, after) =
            (self.read(self.before, &reader, reads).await?, self.read(self.after, &reader, reads).await?);
        let (presence, fate) = match (before, after, effective) {
            (Ok(before), Ok(after), _) if before.hash == after.hash && !is_affected => return Ok(None),
            (Err(before), Err(after), _) if before.reason == after.reason && after.reason != NO_SUBMODULE => {
                return Ok(None);
            }
            (_, Err(after), _) if after.reason == NO_FOLDER => (Presence::Removed, Fate::Skip(String::new())),
            (_, Err(problem), _) | (_, _, Err(problem)) => (presence, Fate::Fail(problem.message)),
            (_, Ok(after), Ok(effective)) => (presence, self.fate(layer, reads, effective, &after.hash).await?),
        };
        Ok(Some(Finding { layer: key(layer), path, presence, fate }))
    }

    /// The outer problem may pass, and says nothing of the layer.
    async fn read(
        &self,
        commit: &str,
        reader: &Reader,
        reads: Option<&Reads>,
    ) -> Result<Result<Contents, Problem>, Problem> {
        match self.snapshot.contents(commit, reader, reads).await {
            Err(problem) if problem.is_transient() => Err(problem),
            found => Ok(found),
        }
    }

    async fn fate(
        &self,
        layer: &TerraformLayer,
        reads: Option<&Reads>,
        mut effective: Effective,
        content: &str,
    ) -> Result<Fate, Problem> {
        let Scene { spoke, repository, settings, .. } = self.scene;
        if effective.suspended {
            return Ok(Fate::Skip("the layer is suspended".into()));
        }
        match dependency::connect(&spoke.caches.layers, layer, None, &mut effective) {
            Err(problem) if problem.reason == dependency::WAITING => return Ok(Fate::Skip(problem.message)),
            Err(problem) => return Ok(Fate::Fail(problem.message)),
            Ok(()) => {}
        }
        let inputs = speculation::inputs(effective.inputs, settings);
        let (head, base) = (self.status.head.clone(), self.before.to_owned());
        let spec = RunSpec {
            layer: layer.name_str().into(),
            layer_uid: layer.uid().unwrap_or_else(|| format!("new-{}", repository.uid_str())),
            purpose: Purpose::Speculative,
            pull_request: Some(Speculation { number: self.number, head, base, layer_labels: layer.labels().clone() }),
            trigger: Trigger::Revision,
            commit: self.after.into(),
            revision: hash(&[content, &serde_json::json!(inputs).to_string()])[..32].to_owned(),
            reads: reads.cloned(),
            repository: address(repository),
            inputs: inputs.into(),
            timeout_seconds: effective.timeout.as_secs().try_into().unwrap_or(u32::MAX),
            ..RunSpec::default()
        };
        let mut run = TerraformRun::new(layer.name_str(), spec);
        run.metadata.namespace.clone_from(&layer.metadata.namespace);
        let taken = match shared::taken(spoke, &run).await {
            Ok(taken) => taken,
            Err(Error::Refused(fault)) => return Ok(Fate::Fail(fault)),
            Err(error) => return Err(Problem::new(FETCH_FAILED, error)),
        };
        Ok(match taken.iter().find(|(_, output)| output.secret && !settings.secret_outputs) {
            Some((variable, _)) => Fate::Skip(format!(
                "its variable `{variable}` is a dependency's secret output, which needs spec.pullRequests.secretOutputs"
            )),
            None => Fate::Plan(Box::new(run.spec)),
        })
    }
}
