//! The clusters that the hub knows, and how a new one is invited.

mod helm;
mod names;
mod store;

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use comal_api::{Cluster, Fleet, Invitation, NewCluster, Page, PageQuery};
use comal_wire::link::JoinToken;
pub use store::SpokeFacts;
use utoipa_axum::routes;

use crate::authz::{Enrol, Permit, View};
use crate::error::Result;
use crate::http::{JsonBody, Routes, Window};
use crate::hub::Hub;
use crate::secret;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(add_cluster, list_clusters)).routes(routes!(get_cluster)).routes(routes!(get_fleet))
}

/// Make a join token for a cluster
///
/// It replaces the cluster's earlier token. A cluster that has joined is a 409, unless `rejoin` is set.
#[utoipa::path(
    post, path = "/clusters", tag = "clusters", request_body = NewCluster,
    responses((status = 201, description = "The token", body = Invitation)),
)]
async fn add_cluster(
    permit: Permit<Enrol>,
    State(hub): State<Arc<Hub>>,
    JsonBody(cluster): JsonBody<NewCluster>,
) -> Result<(StatusCode, Json<Invitation>)> {
    names::check(&cluster)?;
    let secret = secret::generate()?;
    let invited = hub.store.invite(&permit, &cluster, &secret, hub.settings.join_ttl).await?;
    tracing::info!(cluster = cluster.name, actor = permit.actor(), "made a join token");
    let token = JoinToken { address: hub.advertised_address.clone(), pin: hub.authority.pin().into(), secret }.encode();
    let helm = helm::install_line(&hub.settings, &token, invited.has_joined);
    Ok((StatusCode::CREATED, Json(Invitation { name: cluster.name, token, expires_at: invited.expires_at, helm })))
}

/// List clusters by name
#[utoipa::path(
    get, path = "/clusters", tag = "clusters", params(PageQuery),
    responses((status = 200, description = "A page of clusters", body = Page<Cluster>)),
)]
async fn list_clusters(
    permit: Permit<View>,
    State(hub): State<Arc<Hub>>,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<Cluster>>> {
    hub.store.clusters(&permit, &Window::new(page)?).await.map(Json)
}

/// Get a cluster
#[utoipa::path(
    get, path = "/clusters/{cluster}", tag = "clusters", params(("cluster" = String, Path)),
    responses((status = 200, description = "The cluster", body = Cluster)),
)]
async fn get_cluster(
    permit: Permit<View>,
    State(hub): State<Arc<Hub>>,
    Path(name): Path<String>,
) -> Result<Json<Cluster>> {
    hub.store.cluster(&permit, &name).await.map(Json)
}

/// Count clusters by link and layers by status
#[utoipa::path(
    get, path = "/fleet", tag = "clusters",
    responses((status = 200, description = "The counts", body = Fleet)),
)]
async fn get_fleet(permit: Permit<View>, State(hub): State<Arc<Hub>>) -> Result<Json<Fleet>> {
    hub.store.fleet(&permit).await.map(Json)
}
