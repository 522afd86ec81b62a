//! Serves the dashboard's files from inside the binary.

use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, ETAG, IF_NONE_MATCH};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use rust_embed::RustEmbed;

use crate::error::Error;

/// Vite names the files in here after their content.
const HASHED_FOLDER: &str = "assets/";
const NOT_BUILT: &str = "This hub was built without its dashboard. To get it, run `npm ci && npm run build` in hub/ui, \
                         then build comal-hub again. The API works without it: see /api/v1/openapi.json.\n";

#[derive(RustEmbed)]
#[folder = "../ui/dist"]
#[allow_missing = true]
struct Files;

pub async fn serve(uri: Uri, headers: HeaderMap) -> Response {
    let path = uri.path().trim_start_matches('/');
    let is_hashed = path.starts_with(HASHED_FOLDER);
    // Any other path is one of the dashboard's own routes.
    let file = match Files::get(path).or_else(|| Files::get("index.html").filter(|_| !is_hashed)) {
        Some(file) => file,
        None if is_hashed => return Error::NotFound("there is no such file; reload the page".into()).into_response(),
        None => return NOT_BUILT.into_response(),
    };
    let tag = format!("\"{}\"", hex::encode(file.metadata.sha256_hash()));
    let is_current = headers.get(IF_NONE_MATCH).and_then(|tags| tags.to_str().ok()).is_some_and(|t| t.contains(&tag));
    let cache = if is_hashed { "public, max-age=31536000, immutable" } else { "no-cache" };
    let caching = [(CACHE_CONTROL, cache.to_owned()), (ETAG, tag)];
    if is_current {
        return (StatusCode::NOT_MODIFIED, caching).into_response();
    }
    (caching, [(CONTENT_TYPE, file.metadata.mimetype().to_owned())], file.data).into_response()
}
