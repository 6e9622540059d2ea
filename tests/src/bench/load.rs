//! Sends prepared requests, 16 at a time.

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use http::header::CONTENT_TYPE;
use http::{Method, Request};
use kube::Client;

const AT_ONCE: usize = 16;

#[derive(Clone)]
pub struct Call {
    pub method: Method,
    pub path: String,
    pub content_type: String,
    pub body: String,
}

impl Call {
    pub fn post(path: &str, body: &impl ToString) -> Self {
        Self {
            method: Method::POST,
            path: path.into(),
            content_type: "application/json".into(),
            body: body.to_string(),
        }
    }

    pub fn merge(path: &str, body: &impl ToString) -> Self {
        Self { method: Method::PATCH, content_type: "application/merge-patch+json".into(), ..Self::post(path, body) }
    }

    pub fn replacing(&self, old: &str, new: &str) -> Self {
        Self { path: self.path.replace(old, new), body: self.body.replace(old, new), ..self.clone() }
    }

    pub fn request(self) -> Result<Request<Vec<u8>>> {
        let request = Request::builder().method(self.method).uri(self.path).header(CONTENT_TYPE, self.content_type);
        Ok(request.body(self.body.into_bytes())?)
    }

    /// Fails unless it succeeds.
    pub async fn send(self, client: &Client) -> Result<String> {
        Ok(client.request_text(self.request()?).await?)
    }
}

/// The calls of one series go in order. Gives what `keep` takes from each series' last answer.
pub async fn send_all<T>(
    client: &Client,
    series: impl Iterator<Item = Vec<Call>>,
    keep: impl Fn(String) -> T,
) -> Result<Vec<T>> {
    let sending = stream::iter(series).map(async |calls| {
        let mut answer = String::new();
        for call in calls {
            answer = call.send(client).await?;
        }
        Ok(keep(answer))
    });
    sending.buffer_unordered(AT_ONCE).try_collect().await
}
