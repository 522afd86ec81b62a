//! Runners as bare pods. A Job might start its program twice.

use anyhow::Context;
use comal_crds::{Runner, TerraformRun, metadata};
use comal_model::RunPhase;
use futures::{Stream, StreamExt};
use k8s_openapi::api::authentication::v1::{TokenReview, TokenReviewSpec};
use k8s_openapi::api::core::v1::Pod;
use kube::api::{ListParams, Patch};
use kube::runtime::reflector::ObjectRef;
use kube::runtime::watcher;
use kube::{Api, Client, Resource, ResourceExt};
use serde_json::json;

use super::pod_spec::{self, Template};
use super::{Contact, Liveness, pod_status};
use crate::cluster::{self, Cache, Object};
use crate::error::{Error, Result};
use crate::options::Options;
use crate::run::{NOT_STARTED, RunExt};

const SIDECAR_GRACE_SECONDS: u32 = 10;

pub struct Pods {
    client: Client,
    cache: Cache<Pod>,
    template: Template,
}

fn belongs_to(pod: &Pod, run: &TerraformRun) -> bool {
    pod.annotations().get(metadata::RUN_UID).is_some_and(|uid| uid == run.uid_str())
}

fn liveness(pod: Option<&Pod>, run: &TerraformRun, runner: &Runner) -> Liveness {
    match (pod, &runner.instance) {
        (None, _) => Liveness::Missing,
        (Some(pod), Some(instance)) if pod.uid_str() != instance => Liveness::Missing,
        (Some(pod), None) if !belongs_to(pod, run) => Liveness::Starting(Some("another pod has its name".into())),
        (Some(pod), _) => pod_status::liveness(pod),
    }
}

impl Pods {
    pub(super) async fn new(options: &Options, client: &Client, contact: Contact) -> anyhow::Result<Self> {
        let image = options.runner_image.clone().context("the pod executor needs --runner-image")?;
        Ok(Self {
            client: client.clone(),
            cache: Cache::start(client, watcher::Config::default().labels(metadata::RUN_LABEL)).await?,
            template: Template { image, pull_policy: options.runner_image_pull_policy.clone(), contact },
        })
    }

    pub fn changes(&self) -> impl Stream<Item = ObjectRef<TerraformRun>> + use<> {
        let run_of =
            |pod: &Pod| Some(ObjectRef::new(pod.labels().get(metadata::RUN_LABEL)?).within(pod.namespace_str()));
        self.cache.changes().filter_map(move |pod| std::future::ready(run_of(&pod)))
    }

    pub async fn read(&self, run: &TerraformRun, runner: &Runner) -> Result<Option<Pod>> {
        Ok(run.api::<Pod>(&self.client).get_opt(&runner.name).await?)
    }

    pub async fn observe(&self, run: &TerraformRun, runner: &Runner) -> Result<Liveness> {
        Ok(liveness(self.read(run, runner).await?.as_ref(), run, runner))
    }

    pub fn glance(&self, run: &TerraformRun, runner: &Runner) -> Liveness {
        liveness(self.cache.get(run.namespace_str(), &runner.name).as_deref(), run, runner)
    }

    pub async fn start(&self, run: &TerraformRun, runner: &Runner) -> Result<()> {
        match run.api::<Pod>(&self.client).create(&Default::default(), &self.template.pod(run, runner)?).await {
            // A missing service account, or an admission policy. A full quota may pass, so it is tried again.
            Err(kube::Error::Api(status))
                if matches!(status.code, 400 | 403 | 422) && !status.message.contains("exceeded quota") =>
            {
                Err(Error::Refused(status.message))
            }
            created => Ok(created.map(drop)?),
        }
    }

    pub async fn stop(&self, run: &TerraformRun, runner: &Runner) -> Result<()> {
        match self.read(run, runner).await? {
            Some(pod) => cluster::delete(&self.client, &pod).await,
            None => Ok(()),
        }
    }

    /// Once the kubelet has seen the runner exit, it gives a native sidecar the pod's whole grace period, and no
    /// later deletion shortens that. So this comes before the runner's last report is answered.
    pub async fn dismiss(&self, run: &TerraformRun, runner: &Runner) -> Result<()> {
        let pod = self.cache.get(run.namespace_str(), &runner.name);
        match pod.filter(|pod| belongs_to(pod, run) && pod_status::has_live_sidecars(pod)) {
            Some(pod) => cluster::delete_within(&self.client, &*pod, Some(SIDECAR_GRACE_SECONDS)).await,
            None => Ok(()),
        }
    }

    /// A pod whose log someone may want stays, for `kubectl logs`, until its run is pruned.
    pub async fn tidy(&self, run: &TerraformRun) -> Result<()> {
        let has_news = matches!(run.phase(), RunPhase::AwaitingApproval | RunPhase::Applied | RunPhase::Failed);
        let has_started = run.status.as_ref().is_some_and(|status| status.reason != NOT_STARTED);
        let of_run = ListParams::default().labels(&format!("{}={}", metadata::RUN_LABEL, run.name_str()));
        let pods = run.api::<Pod>(&self.client);
        for pod in pods.list(&of_run).await?.into_iter().filter(|pod| belongs_to(pod, run)) {
            if !has_news || !pod_status::ends_by_itself(&pod, has_started) || run.metadata.deletion_timestamp.is_some()
            {
                // The pod's own grace period is for an engine at work, and a sidecar would use all of it.
                let grace = Some(SIDECAR_GRACE_SECONDS).filter(|_| !run.lost_its_apply());
                cluster::delete_within(&self.client, &pod, grace).await?;
            } else if pod.owner_references().is_empty() {
                let adoption = Patch::Merge(json!({"metadata": {"ownerReferences": [run.owner_ref(&())]}}));
                pods.patch(pod.name_str(), &Default::default(), &adoption).await?;
            }
        }
        Ok(())
    }

    pub async fn identify(&self, run: &TerraformRun, runner: &Runner, token: &str) -> Result<String> {
        let spec = TokenReviewSpec { token: Some(token.to_owned()), audiences: Some(vec![pod_spec::AUDIENCE.into()]) };
        let reviews = Api::<TokenReview>::all(self.client.clone());
        let review = reviews.create(&Default::default(), &TokenReview { spec, ..Default::default() }).await?;
        let user = review.status.filter(|status| status.authenticated == Some(true)).and_then(|status| status.user);
        let bound_to = user.and_then(|user| user.extra?.remove("authentication.kubernetes.io/pod-uid")?.pop());
        match self.read(run, runner).await? {
            Some(pod) if belongs_to(&pod, run) && bound_to.is_some() && pod.uid() == bound_to => {
                Ok(pod.uid_str().to_owned())
            }
            _ => Err(Error::refused(format!("the token is not that of pod {}", runner.name))),
        }
    }
}
