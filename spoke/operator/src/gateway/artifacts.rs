//! What runners download and upload.

use bytes::Bytes;
use comal_crds::TerraformRun;
use comal_model::{Engine, RunPhase, short_hash};
use comal_wire::runner::{Artifact, CHUNK_BYTES, DownloadResponse, MAX_ARTIFACT_BYTES, UploadRequest};
use futures::stream::BoxStream;
use futures::{Stream, StreamExt, TryStreamExt};
use tokio::io::AsyncRead;
use tokio_util::io::ReaderStream;
use tonic::{Status, Streaming};

use super::session::Caller;
use crate::cluster::Object;
use crate::error::Error;
use crate::layer::allows_namespace;
use crate::run::RunExt;
use crate::spoke::Spoke;

pub type Download = BoxStream<'static, Result<DownloadResponse, Status>>;

pub async fn download(spoke: &Spoke, run: &TerraformRun, artifact: Artifact) -> Result<Download, Status> {
    match artifact {
        Artifact::Source => source(spoke, run).await,
        Artifact::Engine => engine(spoke, run).await,
        Artifact::SavedPlan => match spoke.store.plan(run.uid_str()).await.map_err(Error::from)? {
            Some(plan) => Ok(read(std::io::Cursor::new(plan))),
            None => Err(Status::not_found("the saved plan is lost")),
        },
        Artifact::ErroredState | Artifact::Unspecified => Err(Status::invalid_argument("that cannot be downloaded")),
    }
}

fn read(reader: impl AsyncRead + Send + 'static) -> Download {
    send(ReaderStream::with_capacity(reader, CHUNK_BYTES).err_into())
}

fn send(chunks: impl Stream<Item = anyhow::Result<Bytes>> + Send + 'static) -> Download {
    chunks.map_ok(|data| DownloadResponse { data: data.into() }).map_err(|error| Error::from(error).into()).boxed()
}

async fn source(spoke: &Spoke, run: &TerraformRun) -> Result<Download, Status> {
    let (name, commit) = (&run.spec.repository, &run.spec.commit);
    let repository = name
        .split_once('/')
        .and_then(|(namespace, name)| spoke.caches.repositories.get(namespace, name))
        .filter(|repository| allows_namespace(repository, run.namespace_str()))
        .ok_or_else(|| {
            Status::failed_precondition(format!("the TerraformRepository {name} is gone, or closed to this namespace"))
        })?;
    let mirror = spoke.sources.mirror(&repository);
    // After a restart, the mirror may be empty.
    if !mirror.has(commit).await {
        spoke.sources.fetch(&repository).await.map_err(|problem| Status::failed_precondition(problem.message))?;
        if !mirror.has(commit).await {
            return Err(Status::failed_precondition(format!(
                "commit {} is no longer in the repository",
                short_hash(commit)
            )));
        }
    }
    Ok(send(mirror.pack(commit).await.map_err(Error::from)?))
}

async fn engine(spoke: &Spoke, run: &TerraformRun) -> Result<Download, Status> {
    let inputs = &run.spec.inputs;
    let default = match inputs.engine {
        Engine::Terraform => &spoke.options.terraform_version,
        Engine::OpenTofu => &spoke.options.opentofu_version,
    };
    let executable = spoke.engines.executable(inputs.engine, inputs.engine_version.as_ref().unwrap_or(default)).await;
    let executable = executable.map_err(|error| Status::failed_precondition(error.to_string()))?;
    Ok(read(tokio::fs::File::open(executable).await.map_err(Error::from)?))
}

pub async fn upload(spoke: &Spoke, session: &str, mut messages: Streaming<UploadRequest>) -> Result<(), Status> {
    let first = messages.message().await?.ok_or_else(cut_short)?;
    match first.artifact() {
        Artifact::SavedPlan => {
            let Caller { run, .. } = Caller::working(spoke, session).await?;
            if run.phase() != RunPhase::Planning {
                return Err(Status::permission_denied("the run has its plan already"));
            }
            Ok(spoke.store.save_plan(run.uid_str(), collect(first, messages).await?).await.map_err(Error::from)?)
        }
        Artifact::ErroredState => {
            let Caller { run, .. } = Caller::applying(spoke, session).await?;
            Ok(spoke.states.rescue(run.namespace_str(), &run.spec.layer, collect(first, messages).await?).await?)
        }
        Artifact::Source | Artifact::Engine | Artifact::Unspecified => {
            Err(Status::invalid_argument("that cannot be uploaded"))
        }
    }
}

async fn collect(first: UploadRequest, mut rest: Streaming<UploadRequest>) -> Result<Vec<u8>, Status> {
    let (mut data, mut last) = (first.data, first.last);
    while !last {
        let message = rest.message().await?.ok_or_else(cut_short)?;
        if data.len() + message.data.len() > MAX_ARTIFACT_BYTES {
            return Err(Status::resource_exhausted("an upload holds 256 MiB at most"));
        }
        data.extend(message.data);
        last = message.last;
    }
    Ok(data)
}

fn cut_short() -> Status {
    Status::cancelled("the upload ended early")
}
