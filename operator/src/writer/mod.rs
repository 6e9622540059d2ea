//! The only module that writes to the API server.

mod children;
mod request;
mod status;

use kube::{Client, api::ObjectMeta};

use crate::{cache::Cache, key::Key};

/// Writes on behalf of one stack, for one pass.
pub struct Writer<'a> {
    client: Client,
    cache: &'a Cache,
    key: &'a Key,
    stack: &'a ObjectMeta,
}

impl<'a> Writer<'a> {
    pub fn new(client: Client, cache: &'a Cache, key: &'a Key, stack: &'a ObjectMeta) -> Self {
        Self { client, cache, key, stack }
    }
}
