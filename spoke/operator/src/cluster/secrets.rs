use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use kube::api::ObjectMeta;
use kube::{Api, Client};

/// For a name that a user wrote.
pub async fn read(client: &Client, namespace: &str, name: &str) -> kube::Result<Option<Secret>> {
    if !super::names::is_valid(name) {
        return Ok(None);
    }
    Api::namespaced(client.clone(), namespace).get_opt(name).await
}

pub fn build<const N: usize>(name: &str, fields: [(&str, &String); N]) -> Secret {
    let data = fields.into_iter().map(|(key, value)| (key.to_owned(), ByteString(value.clone().into_bytes())));
    Secret {
        metadata: ObjectMeta { name: Some(name.to_owned()), ..Default::default() },
        data: Some(data.collect()),
        ..Default::default()
    }
}

/// The text under `key`, in whatever letter case the key was written.
pub fn text(secret: &Secret, key: &str) -> Option<String> {
    let data = secret.data.as_ref()?;
    let value = data.get(key).or_else(|| Some(data.iter().find(|(name, _)| name.eq_ignore_ascii_case(key))?.1))?;
    String::from_utf8(value.0.clone()).ok()
}
