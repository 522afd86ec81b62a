//! The gRPC calls. Each finds its caller, and hands over.

use std::sync::Arc;

use comal_crds::TerraformRun;
use comal_model::RunPhase;
use comal_wire::runner::runner_service_server::RunnerService;
use comal_wire::runner::*;
use kube::Api;
use tonic::{Request, Response, Status, Streaming};

use super::session::{self, Caller};
use super::{artifacts, reports};
use crate::cluster::{Object, names};
use crate::error::{Error, Result};
use crate::executor::environment;
use crate::options::ExecutorKind;
use crate::run::{self, Change, Ending, RunExt};
use crate::spoke::Spoke;

type Reply<T> = Result<Response<T>, Status>;

pub struct Service {
    pub spoke: Arc<Spoke>,
    pub state_url: String,
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(message) => Self::permission_denied(message),
            Error::Conflict | Error::Transient(_) => {
                tracing::warn!("cannot serve a runner: {error}");
                Self::unavailable(error.to_string())
            }
        }
    }
}

fn session_of<T>(request: &Request<T>) -> String {
    let header = request.metadata().get("authorization").and_then(|value| value.to_str().ok());
    header.and_then(|value| value.strip_prefix("Bearer ")).unwrap_or_default().to_owned()
}

impl Service {
    async fn open<T>(&self, request: Request<T>) -> Result<(Caller, T)> {
        let session = session_of(&request);
        Ok((Caller::working(&self.spoke, &session).await?, request.into_inner()))
    }

    async fn assign(&self, claim: ClaimRequest) -> Result<ClaimResponse> {
        let spoke = &self.spoke;
        // One answer for every fault, since the caller has proved nothing yet.
        let unknown = || Error::refused("this runner has no work here");
        if !names::is_valid(&claim.namespace) || !names::is_valid(&claim.run) || claim.token.is_empty() {
            return Err(unknown());
        }
        let run = Api::<TerraformRun>::namespaced(spoke.client.clone(), &claim.namespace).get_opt(&claim.run).await?;
        let run = run.ok_or_else(unknown)?;
        let runner = run.runner().ok_or_else(unknown)?;
        let instance = match spoke.executor.identify(&run, runner, &claim.token).await {
            Err(Error::Refused(reason)) => {
                tracing::warn!(claim.namespace, claim.run, "refused a runner: {reason}");
                return Err(unknown());
            }
            identified => identified?,
        };
        let inputs = &run.spec.inputs;
        let assignment = Assignment {
            task: if run.phase() == RunPhase::Planning { Task::Plan } else { Task::Apply }.into(),
            commit: run.spec.commit.clone(),
            path: inputs.path.clone(),
            engine: inputs.engine.to_string(),
            engine_version: inputs.engine_version.clone().unwrap_or_default(),
            variables_json: serde_json::json!(inputs.variables).to_string(),
            timeout_seconds: run.spec.timeout_seconds.into(),
            secret_env: environment::secret_names(&spoke.client, &run).await?,
            state_url: self.state_url.clone(),
            files_are_temporary: spoke.options.executor == ExecutorKind::Pod,
            log_offset: spoke.store.log_length(run.uid_str()).await?,
        };
        // The engine would be told only "403", so a damaged state is named here.
        spoke.states.read(run.namespace_str(), &run.spec.layer).await?;
        run::change(spoke, &run, &Change::Claim { runner: runner.name.clone(), instance }).await?;
        Ok(ClaimResponse { session: session::issue(spoke, &run, &runner.name), assignment: Some(assignment) })
    }
}

#[tonic::async_trait]
impl RunnerService for Service {
    type DownloadStream = artifacts::Download;

    async fn claim(&self, request: Request<ClaimRequest>) -> Reply<ClaimResponse> {
        Ok(Response::new(self.assign(request.into_inner()).await?))
    }

    async fn download(&self, request: Request<DownloadRequest>) -> Reply<Self::DownloadStream> {
        let (caller, download) = self.open(request).await?;
        artifacts::download(&self.spoke, &caller.run, download.artifact()).await.map(Response::new)
    }

    async fn upload(&self, request: Request<Streaming<UploadRequest>>) -> Reply<UploadResponse> {
        let session = session_of(&request);
        artifacts::upload(&self.spoke, &session, request.into_inner()).await?;
        Ok(Response::new(UploadResponse {}))
    }

    async fn append_log(&self, request: Request<AppendLogRequest>) -> Reply<AppendLogResponse> {
        let (caller, AppendLogRequest { offset, data }) = self.open(request).await?;
        if data.len() > LOG_CHUNK_BYTES || offset.saturating_add(data.len() as u64) > MAX_LOG_BYTES {
            return Err(Status::resource_exhausted("a log holds 64 MiB, in chunks of 256 KiB at most"));
        }
        self.spoke.store.append_log(caller.run.uid_str(), offset, data).await.map_err(Error::from)?;
        Ok(Response::new(AppendLogResponse {}))
    }

    async fn report_plan(&self, request: Request<ReportPlanRequest>) -> Reply<ReportPlanResponse> {
        let (caller, report) = self.open(request).await?;
        let run = reports::plan(&self.spoke, caller, report).await?;
        Ok(Response::new(ReportPlanResponse { apply: run.phase() == RunPhase::Approved }))
    }

    async fn begin_apply(&self, request: Request<BeginApplyRequest>) -> Reply<BeginApplyResponse> {
        let (caller, begin) = self.open(request).await?;
        let status = reports::begin_apply(&self.spoke, caller, &begin.changes_hash).await?.status.unwrap_or_default();
        let granted = status.phase == RunPhase::Applying;
        Ok(Response::new(BeginApplyResponse { granted, refusal: if granted { String::new() } else { status.message } }))
    }

    async fn report_applied(&self, request: Request<ReportAppliedRequest>) -> Reply<ReportAppliedResponse> {
        let (caller, ReportAppliedRequest {}) = self.open(request).await?;
        reports::end(&self.spoke, caller, Ending::new(RunPhase::Applied, "Applied", "")).await?;
        Ok(Response::new(ReportAppliedResponse {}))
    }

    async fn fail(&self, request: Request<FailRequest>) -> Reply<FailResponse> {
        let (caller, failure) = self.open(request).await?;
        reports::fail(&self.spoke, caller, failure).await?;
        Ok(Response::new(FailResponse {}))
    }
}
