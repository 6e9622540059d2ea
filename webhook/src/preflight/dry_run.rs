//! One child's dry-run: read the live object, then send what the operator would.

use appstack::{
    AppStack,
    child::{Obstacle, claim},
    render::Child,
};
use axum::http::{HeaderValue, Request, header::WARNING};
use kube::{
    Client, Resource,
    api::{DynamicObject, GetParams, PostParams},
    client::Body,
    core::{self, Status},
};

use super::attempt;

/// Another writer may get in between the read and the dry-run.
const ATTEMPTS: usize = 4;

pub enum Answer {
    Accepted,
    Failure(Box<Status>),
    /// Why the API server gave none.
    None(String),
}

/// A child, and what the API server said about it.
pub struct Trial {
    pub child: Child,
    /// Why the stack may not write the object that has the child's name.
    pub obstacle: Option<Obstacle>,
    pub warnings: Vec<String>,
    pub answer: Answer,
}

impl Trial {
    pub fn new(child: Child) -> Self {
        Self { child, obstacle: None, warnings: Vec::new(), answer: Answer::Accepted }
    }

    pub async fn run(&mut self, client: &Client, stack: &AppStack) -> Answer {
        let mut attempt = 1;
        loop {
            match self.send(client, stack).await {
                Ok(()) => return Answer::Accepted,
                // The name is the last thing that the API server checks, so all the rest has passed.
                Err(kube::Error::Api(status)) if status.is_already_exists() && self.obstacle.is_some() => {
                    return Answer::Accepted;
                }
                Err(kube::Error::Api(status)) if status.code == 409 && attempt < ATTEMPTS => attempt += 1,
                Err(kube::Error::Api(status)) => return Answer::Failure(status),
                Err(error) => return Answer::None(error.to_string()),
            }
        }
    }

    async fn send(&mut self, client: &Client, stack: &AppStack) -> kube::Result<()> {
        let child = &self.child;
        let path = DynamicObject::url_path(&child.kind.api_resource(), stack.metadata.namespace.as_deref());
        let collection = core::Request::new(path);
        // A name that cannot be in a URL is no object's, and the dry-run will say what is wrong with it.
        let live = match collection.get(&child.name, &GetParams::default()) {
            Ok(request) => read(client, request).await?,
            Err(_) => None,
        };
        let claimed = live.map(|live| claim(&stack.metadata, &live.metadata).map(|claim| (live, claim))).transpose();
        self.obstacle = claimed.as_ref().err().cloned();

        let params = PostParams { dry_run: true, field_manager: Some(crate::COMPONENT.to_owned()) };
        let request = match claimed {
            Ok(Some((live, claim))) => {
                let body = attempt::replacement(stack, child, live, claim);
                collection.replace(&child.name, &params, body.to_string().into())
            }
            _ => collection.create(&params, attempt::creation(stack, child).to_string().into()),
        };
        let request = strictly(request.map_err(kube::Error::BuildRequest)?)?;

        // `Client::request` would drop the warnings.
        let (head, body) = client.send(request.map(Body::from)).await?.into_parts();
        self.warnings = head.headers.get_all(WARNING).iter().filter_map(warning_text).collect();
        let body = body.collect_bytes().await?;
        if head.status.is_success() {
            return Ok(());
        }
        let status = serde_json::from_slice(&body).unwrap_or_else(|_| Status::failure(&head.status.to_string(), ""));
        Err(kube::Error::Api(status.with_code(head.status.as_u16()).boxed()))
    }
}

async fn read(client: &Client, request: Request<Vec<u8>>) -> kube::Result<Option<DynamicObject>> {
    match client.request(request).await {
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(None),
        answer => answer.map(Some),
    }
}

/// Otherwise a field that is newer than the cluster would be dropped.
fn strictly(mut request: Request<Vec<u8>>) -> kube::Result<Request<Vec<u8>>> {
    let uri = format!("{}&fieldValidation=Strict", request.uri());
    *request.uri_mut() = uri.parse().map_err(|error| kube::Error::HttpError(axum::http::Error::from(error)))?;
    Ok(request)
}

/// The text of `299 - "text"`, whose two escapes are also JSON's.
fn warning_text(header: &HeaderValue) -> Option<String> {
    serde_json::from_slice(header.as_bytes().splitn(3, |byte| *byte == b' ').nth(2)?).ok()
}
