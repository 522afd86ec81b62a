use axum::Json;
use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;

use crate::error::Error;

/// A JSON body as `curl -d @file` sends it: under any content type, and perhaps with a BOM. None counts as `{}`.
pub struct JsonBody<T>(pub T);

impl<T: DeserializeOwned, S: Sync + Send> FromRequest<S> for JsonBody<T> {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        let body = Bytes::from_request(request, state).await.map_err(IntoResponse::into_response)?;
        let json = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body).trim_ascii();
        match Json::from_bytes(if json.is_empty() { b"{}" } else { json }) {
            Ok(Json(value)) => Ok(Self(value)),
            Err(rejection) => Err(Error::Invalid(rejection.body_text()).into_response()),
        }
    }
}
