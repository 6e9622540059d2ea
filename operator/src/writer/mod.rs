//! The only module that writes to the API server.

mod children;
mod request;
mod status;

use kube::{Client, api::ObjectMeta};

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
    stack: &'a ObjectMeta,
}

impl<'a> Writer<'a> {
    pub fn new(connection: &'a Connection, cache: &'a Cache, key: &'a Key, stack: &'a ObjectMeta) -> Self {
        Self { connection, cache, key, stack }
    }
}
