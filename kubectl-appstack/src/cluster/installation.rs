//! Looks at AppStack's own parts in the cluster.

use appstack::guard::{self, Part};
use futures::future::try_join_all;
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::authorization::v1::{ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec};
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::api::core::v1::Secret;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{Api, ApiResource, DynamicObject, PostParams};
use serde_json::json;

use super::{Cluster, Filter};
use crate::checkup::{Facts, Servers};
use crate::model::error::Result;
use crate::model::rights::Permission;
use crate::model::stack::Stack;

impl Cluster {
    pub async fn lease(&self) -> Result<Option<Lease>> {
        self.get(self.system().typed(), "appstack-operator").await
    }

    pub async fn kubernetes_version(&self) -> Result<String> {
        Ok(self.call(self.client.apiserver_version()).await?.git_version)
    }

    pub async fn servers(&self) -> Result<Servers> {
        let ours = Filter::labels("app.kubernetes.io/name=appstack");
        Ok(Servers(self.list(self.system().typed::<Deployment>(), ours).await?))
    }

    /// Fails only if the cluster cannot be reached at all.
    pub async fn facts(&self, wanted: Vec<Permission>) -> Result<Facts> {
        let kubernetes = self.kubernetes_version().await?;
        let definitions =
            Api::<DynamicObject>::all_with(self.client.clone(), &ApiResource::erase::<CustomResourceDefinition>(&()));
        let stacks = Stack::resource();
        let definition = format!("{}.{}", stacks.plural, stacks.group);
        let (served, definition, servers, lease, admission, webhooks, metrics, denied) = tokio::join!(
            self.discover(&stacks.api_version),
            self.get(definitions, &definition),
            self.servers(),
            self.lease(),
            self.try_admission(),
            self.get(Api::<ValidatingWebhookConfiguration>::all(self.client.clone()), "appstack"),
            self.discover("metrics.k8s.io/v1beta1"),
            self.denied(wanted),
        );
        let part = |part: Part| {
            self.get(Api::<DynamicObject>::all_with(self.client.clone(), &part.api_resource()), guard::NAME)
        };
        let guard = tokio::join!(part(Part::Policy), part(Part::Binding)).into();
        let certificate = match &servers {
            Ok(servers) => self.certificate(servers).await,
            Err(_) => Ok(None),
        };
        let authority =
            webhooks.map(|webhooks| Some(webhooks?.webhooks?.into_iter().next()?.client_config.ca_bundle?.0));
        Ok(Facts {
            namespace: self.namespace().unwrap_or_default().into(),
            operator_namespace: self.operator_namespace.clone(),
            kubernetes,
            served,
            definition,
            guard,
            servers,
            lease,
            admission,
            authority,
            certificate,
            metrics,
            denied,
        })
    }

    /// A switch to or from cert-manager leaves the other Secret behind, so the Deployment says which one is in use.
    async fn certificate(&self, servers: &Servers) -> Result<Option<Vec<u8>>> {
        let name = servers.mounted_certificate().unwrap_or("appstack-webhook-tls");
        let secret = self.get(self.system().typed::<Secret>(), name).await?;
        Ok(secret.and_then(|secret| Some(secret.data?.remove("tls.crt")?.0)))
    }

    fn system(&self) -> Self {
        self.in_namespace(&self.operator_namespace)
    }

    pub(super) async fn discover(&self, group_version: &str) -> Result<()> {
        self.call(self.client.list_api_group_resources(group_version)).await.map(drop)
    }

    /// Dry-runs a stack that the schema takes and only the webhook refuses.
    async fn try_admission(&self) -> Result<()> {
        let mut probe =
            DynamicObject::new("", &Stack::resource()).data(json!({"spec": {"image": "probe:1", "port": 0}}));
        (probe.metadata.name, probe.metadata.generate_name) = (None, Some("doctor-".into()));
        self.create(&Stack::resource(), &probe, true).await.map(drop)
    }

    pub async fn denied(&self, wanted: Vec<Permission>) -> Result<Vec<Permission>> {
        let reviews = Api::<SelfSubjectAccessReview>::all(self.client.clone());
        let review = async |permission: Permission| {
            let (group, resource, subresource) = permission.parts();
            let attributes = ResourceAttributes {
                namespace: self.namespace.clone(),
                verb: Some(permission.verb.into()),
                group: Some(group.into()),
                resource: Some(resource.into()),
                subresource: subresource.map(Into::into),
                ..ResourceAttributes::default()
            };
            let spec =
                SelfSubjectAccessReviewSpec { resource_attributes: Some(attributes), non_resource_attributes: None };
            let question = SelfSubjectAccessReview { spec, ..SelfSubjectAccessReview::default() };
            let answer = self.call(reviews.create(&PostParams::default(), &question)).await;
            answer.map(|answer| answer.status.is_none_or(|status| !status.allowed).then_some(permission))
        };
        Ok(try_join_all(wanted.into_iter().map(review)).await?.into_iter().flatten().collect())
    }
}
