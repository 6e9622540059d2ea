//! What a user asks for.

use std::sync::LazyLock;

use k8s_openapi::{api::core::v1::Container, apimachinery::pkg::apis::meta::v1::LabelSelector};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::embedded::without_placeholders;
use crate::{
    AppStackStatus, Autoscaling, Canary, CanaryStep, Check, CronJob, Dependency, DisruptionBudget, HttpRouteSection,
    IngressSection, Member, Metadata, PodSection, Process, RolloutSection, ServiceSection, Split, Stage, StringMap,
    Worker,
};

pub const DEFAULT_REPLICAS: i32 = 1;
/// The name of the container port that `spec.port` stands for.
pub const PORT_NAME: &str = "http";

/// The application to run. Only `image` is required. Every field of a Kubernetes container, such as `env`,
/// `resources` or `readinessProbe`, can be set here and describes the main container.
#[skip_serializing_none]
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "apps.htunn.io", version = "v1alpha1", kind = "AppStack", namespaced)]
#[kube(status = "AppStackStatus", schema = "disabled", derive = "PartialEq")]
#[serde(rename_all = "camelCase")]
pub struct AppStackSpec {
    #[serde(flatten, serialize_with = "without_placeholders")]
    pub container: Container,

    /// The name of the main container. Defaults to the stack's.
    pub container_name: Option<String>,

    /// The TCP port that the application listens on, from 1 to 65535. It is named `http`, and gets a Service with the
    /// stack's name. Leave it out for a worker that takes no traffic.
    pub port: Option<i32>,

    /// The pods' labels and annotations, and every field of a Kubernetes pod spec, such as `volumes` or
    /// `serviceAccountName`. Its `containers` are sidecars, placed after the main container.
    pub pod: Option<PodSection>,

    /// How many pods to run. Unused while autoscaling is enabled.
    #[schemars(range(min = 0), extend("default" = DEFAULT_REPLICAS))]
    pub replicas: Option<i32>,

    /// Selects the stack's pods, and cannot be changed. Set it only to match an existing Deployment, and give the
    /// pods its labels in `pod.labels`.
    pub selector: Option<LabelSelector>,

    /// Labels for every object that the stack makes, but not for its pods.
    pub common_labels: Option<StringMap>,

    /// Labels and annotations for the Deployment.
    pub deployment: Option<Metadata>,

    /// Lets a HorizontalPodAutoscaler choose the number of pods.
    pub autoscaling: Option<Autoscaling>,

    /// The Service's name and metadata, and every field of a Kubernetes service spec. By default it is a ClusterIP
    /// Service with one port for each port of the main container.
    pub service: Option<ServiceSection>,

    /// An Ingress that leads to the Service.
    pub ingress: Option<IngressSection>,

    /// A Gateway API route that leads to the Service.
    pub http_route: Option<HttpRouteSection>,

    /// Limits how many pods a node drain may take down at once.
    pub disruption_budget: Option<DisruptionBudget>,

    /// How a new version replaces the old one.
    pub rollout: Option<RolloutSection>,

    /// Jobs that must succeed, in order, before the main pods get a new revision. Each inherits the pods' settings.
    pub pre_deploy: Option<Vec<Process>>,

    /// Jobs that run, in order, once a release is stable and no pod of an older revision is left.
    pub post_deploy: Option<Vec<Process>>,

    /// Deployments that run the stack's pod with another command, and take no traffic. They are released and rolled
    /// back with it.
    pub workers: Option<Vec<Worker>>,

    /// Commands that run in the stack's pod on a schedule, always on the revision that serves.
    pub cron_jobs: Option<Vec<CronJob>>,

    /// Stacks that must be Ready before a new revision of this one goes ahead.
    pub depends_on: Option<Vec<Dependency>>,

    /// While true, the operator reports status but creates, changes and repairs nothing. Pods keep running.
    pub suspend: Option<bool>,
}

impl AppStackSpec {
    pub fn image(&self) -> &str {
        self.container.image.as_deref().unwrap_or_default()
    }

    /// The autoscaling settings, if they are in force.
    pub fn active_autoscaling(&self) -> Option<&Autoscaling> {
        self.autoscaling.as_ref().filter(|autoscaling| autoscaling.is_enabled())
    }

    /// The number of pods to run, unless an autoscaler decides.
    pub fn fixed_replicas(&self) -> Option<i32> {
        self.active_autoscaling().is_none().then(|| self.replicas.unwrap_or(DEFAULT_REPLICAS))
    }

    /// The fewest pods that the spec allows.
    pub fn min_replicas(&self) -> i32 {
        self.active_autoscaling().map_or(self.replicas.unwrap_or(DEFAULT_REPLICAS), Autoscaling::min_replicas)
    }

    pub fn has_service(&self) -> bool {
        self.has_service_with(
            self.port.is_some() || self.container.ports.as_ref().is_some_and(|ports| !ports.is_empty()),
        )
    }

    pub(crate) fn has_service_with(&self, container_has_ports: bool) -> bool {
        self.service.as_ref().map_or(container_has_ports, |service| {
            let has_ports = container_has_ports || service.lists_ports();
            service.enabled != Some(false) && (has_ports || service.is_headless() || service.is_external_name())
        })
    }

    pub fn rollout(&self) -> &RolloutSection {
        static UNSET: LazyLock<RolloutSection> = LazyLock::new(RolloutSection::default);
        self.rollout.as_ref().unwrap_or(&UNSET)
    }

    pub fn steps(&self, stage: Stage) -> &[Process] {
        let steps = if stage == Stage::PreDeploy { &self.pre_deploy } else { &self.post_deploy };
        steps.as_deref().unwrap_or_default()
    }

    /// Those before a release, then those after it.
    pub fn all_steps(&self) -> impl Iterator<Item = &Process> {
        Stage::ALL.into_iter().flat_map(|stage| self.steps(stage))
    }

    /// The fields that list processes.
    pub const PROCESS_LISTS: [&str; 4] = ["preDeploy", "postDeploy", "workers", "cronJobs"];

    /// Each of those fields, with its processes.
    pub fn process_lists(&self) -> [(&'static str, Vec<&Process>); 4] {
        let [before, after, workers, cron_jobs] = Self::PROCESS_LISTS;
        [
            (before, self.steps(Stage::PreDeploy).iter().collect()),
            (after, self.steps(Stage::PostDeploy).iter().collect()),
            (workers, self.workers().iter().map(|it| &it.process).collect()),
            (cron_jobs, self.cron_jobs().iter().map(|it| &it.process).collect()),
        ]
    }

    pub fn has_steps(&self) -> bool {
        self.all_steps().next().is_some()
    }

    /// Whether its pods stay on the code that was migrated or checked, wherever their tag moves.
    pub fn keeps_digest(&self) -> bool {
        self.rollout().pin_images() && (self.has_steps() || self.rollout().canary.is_some())
    }

    pub fn workers(&self) -> &[Worker] {
        self.workers.as_deref().unwrap_or_default()
    }

    pub fn cron_jobs(&self) -> &[CronJob] {
        self.cron_jobs.as_deref().unwrap_or_default()
    }

    /// The workers, then the cron jobs.
    pub fn members(&self) -> impl Iterator<Item = Member> {
        let workers = self.workers().iter().map(|worker| Member::Worker(worker.clone().into()));
        workers.chain(self.cron_jobs().iter().map(|cron_job| Member::CronJob(cron_job.clone().into())))
    }

    /// The `autoscaling` sections of the stack and of its workers, in force or not.
    pub fn autoscaling_sections(&self) -> impl Iterator<Item = &Autoscaling> {
        self.autoscaling.iter().chain(self.workers().iter().filter_map(|worker| worker.autoscaling.as_ref()))
    }

    pub fn checks(&self) -> &[Check] {
        self.rollout().canary.as_ref().map_or(&[], Canary::checks)
    }

    /// Empty if it asks for no canaries.
    pub fn canary_steps(&self) -> &[CanaryStep] {
        self.rollout().canary.as_ref().map_or(&[], Canary::steps)
    }

    pub fn split(&self) -> Split {
        let can_weigh = self.http_route.is_some()
            && self.ingress.is_none()
            && !self.service.as_ref().is_some_and(ServiceSection::is_external_name);
        match &self.rollout().canary {
            Some(canary) => canary.named_split().unwrap_or(if can_weigh { Split::Route } else { Split::Pods }),
            None => Split::Pods,
        }
    }

    /// Whether a route or an Ingress leads to the canary's own Service during a release.
    pub fn routes_to_canary(&self) -> bool {
        self.split() == Split::Route || self.rollout().canary.as_ref().is_some_and(|canary| canary.preview.is_some())
    }

    pub fn dependencies(&self) -> &[Dependency] {
        self.depends_on.as_deref().unwrap_or_default()
    }

    pub fn is_suspended(&self) -> bool {
        self.suspend == Some(true)
    }
}
