//! Single calls to the API server, each with a deadline.

mod error;
mod list;
mod wire;

use std::time::Duration;

use http::{StatusCode, header::RETRY_AFTER};
use kube::{
    Client, Resource,
    api::{
        ApiResource, DeleteParams, DynamicObject, GetParams, ListParams, Patch, PatchParams, PostParams, Preconditions,
    },
    client::Body,
    core::{Request, Status},
};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use tokio::time::{sleep, timeout};

pub use self::{error::Error, list::Collection, wire::Wire};
use crate::{COMPONENT, backoff, leader::Mandate};

/// Longer than the 10 s that one of the cluster's webhooks may take by default.
const DEADLINE: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Connection {
    pub client: Client,
    pub mandate: Mandate,
}

/// The API server, as seen from one namespace.
#[derive(Clone, Copy)]
pub struct Api<'a> {
    pub connection: &'a Connection,
    pub namespace: &'a str,
}

impl Api<'_> {
    pub async fn get<T: DeserializeOwned>(&self, resource: &ApiResource, name: &str) -> Result<Option<T>, Error> {
        found(self.send(self.collection(resource).get(name, &GetParams::default())).await)
    }

    /// Holds one whole object at a time, and of the others only what `keep` has made of them.
    pub async fn list<T>(
        &self,
        resource: &ApiResource,
        params: ListParams,
        mut keep: impl FnMut(DynamicObject) -> T,
    ) -> Result<Vec<T>, Error> {
        let (collection, mut kept) =
            (Collection { request: self.collection(resource), params, metadata_only: false }, Vec::new());
        let listing = collection.list(&self.connection.client, |object| kept.push(keep(object.parse())));
        self.connection.mandate.guard(listing).await.ok_or(Error::Deposed)??;
        Ok(kept)
    }

    pub async fn merge(&self, resource: &ApiResource, name: &str, patch: &Value) -> Result<Wire, Error> {
        self.send(self.collection(resource).patch(name, &patch_params(), &Patch::Merge(patch))).await
    }

    pub async fn create(&self, resource: &ApiResource, object: &Value) -> Result<Wire, Error> {
        self.send(self.collection(resource).create(&post_params(), encode_as_go(object))).await
    }

    pub async fn replace(&self, resource: &ApiResource, name: &str, object: &Value) -> Result<Wire, Error> {
        self.send(self.collection(resource).replace(name, &post_params(), object.to_string().into())).await
    }

    pub async fn dry_create(&self, resource: &ApiResource, object: &Value) -> Result<DynamicObject, Error> {
        let params = PostParams { dry_run: true, ..post_params() };
        self.send(self.collection(resource).create(&params, object.to_string().into())).await
    }

    pub async fn dry_replace(
        &self,
        resource: &ApiResource,
        name: &str,
        object: &Value,
    ) -> Result<DynamicObject, Error> {
        let params = PostParams { dry_run: true, ..post_params() };
        self.send(self.collection(resource).replace(name, &params, object.to_string().into())).await
    }

    /// Deletes the object as it was read, and says whether it was still there.
    pub async fn delete(
        &self,
        resource: &ApiResource,
        name: &str,
        resource_version: Option<String>,
    ) -> Result<bool, Error> {
        let params = DeleteParams::background().preconditions(Preconditions { uid: None, resource_version });
        let request = self.collection(resource).delete(name, &params);
        Ok(found(self.send::<IgnoredAny>(request).await)?.is_some())
    }

    pub async fn patch_status(
        &self,
        resource: &ApiResource,
        name: &str,
        patch: json_patch::Patch,
    ) -> Result<Option<Wire>, Error> {
        let request =
            self.collection(resource).patch_subresource("status", name, &patch_params(), &Patch::<()>::Json(patch));
        found(self.send(request).await)
    }

    /// With a strategic merge patch. `None` if the object is gone.
    pub async fn merge_status(&self, resource: &ApiResource, name: &str, patch: &Value) -> Result<Option<Wire>, Error> {
        let request =
            self.collection(resource).patch_subresource("status", name, &patch_params(), &Patch::Strategic(patch));
        found(self.send(request).await)
    }

    fn collection(&self, resource: &ApiResource) -> Request {
        Request::new(DynamicObject::url_path(resource, Some(self.namespace)))
    }

    async fn send<T: DeserializeOwned>(
        &self,
        request: Result<http::Request<Vec<u8>>, kube::core::request::Error>,
    ) -> Result<T, Error> {
        let request = request.map_err(kube::Error::BuildRequest)?;
        let exchange = async {
            let (head, body) = self.connection.client.send(request.map(Body::from)).await?.into_parts();
            body.collect_bytes().await.map(|body| (head, body))
        };
        let call = timeout(DEADLINE, self.connection.mandate.guard(exchange));
        let (head, body) = call.await.map_err(|_| Error::TimedOut(DEADLINE))?.ok_or(Error::Deposed)??;
        if head.status.is_success() {
            return Ok(serde_json::from_slice(&body).map_err(kube::Error::SerdeError)?);
        }
        Err(refusal(&head, &body).await)
    }
}

async fn refusal(head: &http::response::Parts, body: &[u8]) -> Error {
    if head.status == StatusCode::TOO_MANY_REQUESTS {
        // Waiting here keeps this pass's place taken, so that the operator as a whole slows down.
        let asked = head.headers.get(RETRY_AFTER).and_then(|seconds| seconds.to_str().ok()?.parse().ok());
        sleep(asked.map_or(backoff::WHEN_THROTTLED, Duration::from_secs).min(backoff::LONGEST)).await;
    }
    let status =
        serde_json::from_slice(body).unwrap_or_else(|_| Status::failure(String::from_utf8_lossy(body).trim(), ""));
    Error::Refused(status.with_code(head.status.as_u16()).boxed())
}

fn post_params() -> PostParams {
    PostParams { field_manager: Some(COMPONENT.to_owned()), ..PostParams::default() }
}

fn patch_params() -> PatchParams {
    PatchParams { field_manager: Some(COMPONENT.to_owned()), ..PatchParams::default() }
}

/// A ControllerRevision's data is stored byte for byte and may not change, yet every patch encodes it again with Go's
/// escapes. Without them here, a revision with an `&` in it could never be patched, by us or by the garbage collector.
fn encode_as_go(object: &Value) -> Vec<u8> {
    let escape = |json: String, c: char| json.replace(c, &format!("\\u{:04x}", u32::from(c)));
    ['<', '>', '&', '\u{2028}', '\u{2029}'].into_iter().fold(object.to_string(), escape).into()
}

fn found<T>(answer: Result<T, Error>) -> Result<Option<T>, Error> {
    match answer {
        Err(error) if error.code() == Some(404) => Ok(None),
        answer => answer.map(Some),
    }
}
