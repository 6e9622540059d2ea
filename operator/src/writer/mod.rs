//! The only module that writes to the API server.

mod adoption;
mod children;
mod config;
mod fresh;
mod kept;
mod pre_deploy;
mod release;
mod request;
mod status;

use appstack::AppStack;
use kube::{
    Client,
    api::{ApiResource, DynamicObject, ObjectMeta},
};
use tokio::sync::OnceCell;
use tracing::warn;

pub use self::release::Setback;
use crate::{cache::Cache, key::Key, leader::Mandate};

#[derive(Clone)]
pub struct Connection {
    pub client: Client,
    pub mandate: Mandate,
}

/// Writes on behalf of one stack, for one pass.
pub struct Writer<'a> {
    connection: &'a Connection,
    cache: &'a Cache,
    key: &'a Key,
    stack: ObjectMeta,
    is_current: OnceCell<bool>,
}

/// The plan was made for a stack that has changed since, or may have.
pub struct Outdated;

/// No plan can be trusted after a read that failed.
impl From<request::Error> for Outdated {
    fn from(error: request::Error) -> Self {
        warn!(%error, "cannot read what the pass needs; retrying");
        Self
    }
}

impl<'a> Writer<'a> {
    pub fn new(connection: &'a Connection, cache: &'a Cache, key: &'a Key, stack: &AppStack) -> Self {
        Self { connection, cache, key, stack: stack.metadata.clone(), is_current: OnceCell::new() }
    }

    /// Watches are not ordered across kinds. A child's deletion or orphaning can arrive before the deletion or
    /// suspension of the stack that explains it, and "repairing" it then would do harm.
    async fn confirm(&self) -> Result<(), Outdated> {
        let check = async || {
            let live = self.get(&ApiResource::erase::<AppStack>(&()), &self.key.name).await;
            let live = live.inspect_err(|error| warn!(%error, "cannot read the stack; retrying")).ok().flatten();
            live.is_some_and(|DynamicObject { metadata: live, .. }| {
                live.uid == self.stack.uid
                    && live.generation == self.stack.generation
                    && live.deletion_timestamp.is_none()
            })
        };
        self.is_current.get_or_init(check).await.then_some(()).ok_or(Outdated)
    }
}
