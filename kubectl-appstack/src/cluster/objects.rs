//! Reads and writes objects of any kind.

use std::fmt::Debug;

use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::batch::v1::{CronJob, Job};
use kube::api::{Api, ApiResource, DynamicObject, ListParams, Patch, PatchParams, PostParams};
use kube::{Resource, ResourceExt};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Cluster, FIELD_MANAGER};
use crate::model::error::Result;

/// kubectl's default `--chunk-size`.
const PAGE_SIZE: u32 = 500;

/// Which objects of a kind to read.
#[derive(Clone, Copy, Default)]
pub struct Filter<'a> {
    pub labels: Option<&'a str>,
    pub fields: Option<&'a str>,
}

impl<'a> Filter<'a> {
    pub fn labels(selector: &'a str) -> Self {
        Self { labels: Some(selector), fields: None }
    }

    pub fn fields(selector: &'a str) -> Self {
        Self { labels: None, fields: Some(selector) }
    }
}

pub trait Object: Resource + Clone + Debug + DeserializeOwned + Send + 'static {}
impl<K: Resource + Clone + Debug + DeserializeOwned + Send + 'static> Object for K {}

impl Cluster {
    pub fn typed<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self) -> Api<K> {
        match self.namespace() {
            Some(namespace) => Api::namespaced(self.client.clone(), namespace),
            None => Api::all(self.client.clone()),
        }
    }

    pub fn untyped(&self, resource: &ApiResource) -> Api<DynamicObject> {
        match self.namespace() {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, resource),
            None => Api::all_with(self.client.clone(), resource),
        }
    }

    pub async fn get<K: Object>(&self, api: Api<K>, name: &str) -> Result<Option<K>> {
        // Any other name would be read as part of the URL.
        if appstack::names::is_dns_subdomain(name) { self.call(api.get_opt(name)).await } else { Ok(None) }
    }

    pub async fn list<K: Object>(&self, api: Api<K>, filter: Filter<'_>) -> Result<Vec<K>> {
        let (label_selector, field_selector) = (filter.labels.map(Into::into), filter.fields.map(Into::into));
        let mut params = ListParams { label_selector, field_selector, ..ListParams::default() }.limit(PAGE_SIZE);
        let mut items = Vec::new();
        loop {
            let page = self.call(api.list(&params)).await?;
            items.extend(page.items);
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(items);
            }
        }
    }

    /// From the API server's cache, which is far cheaper to read than etcd, and can be a moment behind.
    pub async fn list_cached<K: Object>(&self, api: Api<K>, labels: Option<&str>) -> Result<Vec<K>> {
        let params = ListParams { label_selector: labels.map(Into::into), ..ListParams::default() };
        Ok(self.call(api.list(&params.match_any())).await?.items)
    }

    pub async fn create(&self, resource: &ApiResource, object: &DynamicObject, dry_run: bool) -> Result<DynamicObject> {
        self.call(self.untyped(resource).create(&post_params(dry_run), object)).await
    }

    pub async fn create_job(&self, job: &Job) -> Result<Job> {
        self.call(self.typed().create(&post_params(false), job)).await
    }

    pub async fn patch_cron_job_status(&self, name: &str, patch: &Value, dry_run: bool) -> Result<()> {
        let (params, patch) = (patch_params(dry_run), Patch::Merge(patch));
        self.call(self.typed::<CronJob>().patch_status(name, &params, &patch)).await.map(drop)
    }

    pub async fn replace(
        &self,
        resource: &ApiResource,
        object: &DynamicObject,
        dry_run: bool,
    ) -> Result<DynamicObject> {
        self.call(self.untyped(resource).replace(&object.name_any(), &post_params(dry_run), object)).await
    }

    /// What the API server would store, or `None` if it finds the object invalid.
    pub async fn dry_replace_if_valid(
        &self,
        resource: &ApiResource,
        object: &DynamicObject,
    ) -> Result<Option<DynamicObject>> {
        self.call(async {
            match self.untyped(resource).replace(&object.name_any(), &post_params(true), object).await {
                Err(kube::Error::Api(status)) if matches!(status.code, 400 | 422) => Ok(None),
                answer => answer.map(Some),
            }
        })
        .await
    }

    pub async fn patch(
        &self,
        resource: &ApiResource,
        name: &str,
        patch: Patch<Value>,
        dry_run: bool,
    ) -> Result<DynamicObject> {
        self.call(self.untyped(resource).patch(name, &patch_params(dry_run), &patch)).await
    }
}

fn post_params(dry_run: bool) -> PostParams {
    PostParams { dry_run, field_manager: Some(FIELD_MANAGER.into()) }
}

fn patch_params(dry_run: bool) -> PatchParams {
    PatchParams { dry_run, field_manager: Some(FIELD_MANAGER.into()), ..PatchParams::default() }
}
