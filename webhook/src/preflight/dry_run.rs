//! One child's dry-run: sends what the operator would.

use appstack::{
    AppStack,
    admission::Change,
    child::{Obstacle, claim, class, dry_run, refusal::duplicated_ingress},
    render::{Child, ChildKind, child_name},
};
use axum::http::{HeaderValue, Request, header::WARNING};
use kube::{
    Client, Resource,
    api::{DynamicObject, GetParams, PostParams},
    client::Body,
    core::{self, Status},
};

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

    pub async fn run(&mut self, client: &Client, change: &Change) -> Answer {
        let mut attempt = 1;
        loop {
            match self.attempt(client, change).await {
                Ok(()) => return Answer::Accepted,
                // The name is the last thing that the API server checks, so all the rest has passed.
                Err(kube::Error::Api(status)) if status.is_already_exists() && self.obstacle.is_some() => {
                    return Answer::Accepted;
                }
                Err(kube::Error::Api(status)) if duplicates_its_predecessor(&status, change) => {
                    let advice = "the ingress controller allows a path only once, so the old Ingress is deleted first, \
                                  and requests may fail for a moment";
                    self.warnings.push(advice.to_owned());
                    return Answer::Accepted;
                }
                Err(kube::Error::Api(status)) if status.code == 409 && attempt < ATTEMPTS => attempt += 1,
                Err(kube::Error::Api(status)) => return Answer::Failure(status),
                Err(error) => return Answer::None(error.to_string()),
            }
        }
    }

    async fn attempt(&mut self, client: &Client, Change { old, new }: &Change) -> kube::Result<()> {
        // A new stack's names are nearly always free, so only a refusal is worth the read.
        // A step's Job is only ever created, and under a name of the operator's choosing.
        if self.child.kind == ChildKind::Job {
            return self.send(client, new, None).await;
        }
        let refusal = match old {
            Some(_) => None,
            None => match self.send(client, new, None).await {
                Err(refusal @ kube::Error::Api(_)) => Some(refusal),
                outcome => return outcome,
            },
        };
        match (self.read(client, new).await?, refusal) {
            (None, Some(refusal)) => Err(refusal),
            (live, _) => self.send(client, new, live).await,
        }
    }

    async fn read(&self, client: &Client, stack: &AppStack) -> kube::Result<Option<DynamicObject>> {
        // A name that cannot be in a URL is no object's, and the dry-run will say what is wrong with it.
        let Ok(request) = self.collection(stack).get(&self.child.name, &GetParams::default()) else { return Ok(None) };
        match client.request(request).await {
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(None),
            answer => answer.map(Some),
        }
    }

    async fn send(&mut self, client: &Client, stack: &AppStack, live: Option<DynamicObject>) -> kube::Result<()> {
        let (child, collection) = (&self.child, self.collection(stack));
        let claimed = live.map(|live| claim(&stack.metadata, &live.metadata).map(|claim| (live, claim))).transpose();
        self.obstacle = claimed.as_ref().err().cloned();

        let params = PostParams { dry_run: true, field_manager: Some(crate::COMPONENT.to_owned()) };
        let request = match claimed {
            Ok(Some((live, claim))) => {
                let had_class = child.kind == ChildKind::Ingress && class::is_set(&live);
                let mut body = dry_run::replacement(stack, child, live, claim);
                if had_class && let Some(question) = class::question(&body) {
                    let request = collection.create(&params, question.to_string().into());
                    let answer = client.request(request.map_err(kube::Error::BuildRequest)?).await?;
                    class::take_default(&mut body, &answer);
                }
                collection.replace(&child.name, &params, body.to_string().into())
            }
            _ => collection.create(&params, dry_run::creation(stack, child).to_string().into()),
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

    fn collection(&self, stack: &AppStack) -> core::Request {
        let namespace = stack.metadata.namespace.as_deref();
        core::Request::new(DynamicObject::url_path(&self.child.kind.api_resource(), namespace))
    }
}

fn duplicates_its_predecessor(refusal: &Status, Change { old, new }: &Change) -> bool {
    let duplicated = duplicated_ingress(&refusal.message, new.metadata.namespace.as_deref().unwrap_or_default());
    let earlier = old.iter().filter(|old| old.spec.ingress.is_some()).map(|old| child_name(old, ChildKind::Ingress));
    earlier.into_iter().any(|name| Some(&*name) == duplicated)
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
