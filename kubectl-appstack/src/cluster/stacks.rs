//! Reads and writes stacks.

use appstack::AppStack;
use kube::api::{Api, ApiResource, DynamicObject, PostParams};

use super::Cluster;
use crate::error::Result;
use crate::stack::Stack;

/// Flux undoes the changes of any manager whose name starts with `kubectl`.
const FIELD_MANAGER: &str = "appstack-cli";

impl Cluster {
    pub async fn stack(&self, name: &str) -> Result<Stack> {
        self.call(self.stack_api().get(name)).await.map(Stack::from)
    }

    pub async fn stacks(&self, all_namespaces: bool, selector: Option<&str>) -> Result<Vec<Stack>> {
        let api = if all_namespaces { Api::all_with(self.client.clone(), &resource()) } else { self.stack_api() };
        Ok(self.list(api, selector).await?.into_iter().map(Stack::from).collect())
    }

    pub async fn create(&self, stack: &Stack, dry_run: bool) -> Result<Stack> {
        let params = PostParams { dry_run, field_manager: Some(FIELD_MANAGER.into()) };
        self.call(self.stack_api().create(&params, &stack.object)).await.map(Stack::from)
    }

    pub(super) fn stack_api(&self) -> Api<DynamicObject> {
        Api::default_namespaced_with(self.client.clone(), &resource())
    }
}

fn resource() -> ApiResource {
    ApiResource::erase::<AppStack>(&())
}
