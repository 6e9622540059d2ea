//! Gathers what belongs to a stack.

use std::collections::HashSet;

use appstack::child::{Obstacle, claim, controller_of};
use appstack::diagnosis::PodHealth;
use appstack::render::{self, ChildKind, NamespaceDefaults};
use appstack::status::Reason;
use appstack::{Role, keys};
use futures::future::{join_all, try_join_all};
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::apps::v1::ReplicaSet;
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::{Event, Pod};
use kube::api::{ApiResource, DynamicObject};
use kube::{Resource, ResourceExt};

use super::objects::Object;
use super::{Cluster, Filter};
use crate::model::error::Result;
use crate::model::family::Family;
use crate::model::related::{Child, Related, Unread};
use crate::model::stack::{Health, Stack};

/// More would push the verdict off the screen. `logs --failed` has them all.
const LAST_LINES: i64 = 10;

impl Cluster {
    pub async fn related(&self, stack: &Stack) -> Related {
        let label = stack.label();
        let kinds = ChildKind::ALL.into_iter().filter(|kind| stack.may_have(*kind));
        let children = join_all(kinds.map(async |kind| {
            // With a name, the API server reads one object. With only a label, it may read the whole namespace.
            let by_name = stack.only_child(kind).map(|name| format!("metadata.name={name}"));
            let filter = Filter { labels: Some(&label), fields: by_name.as_deref() };
            (kind, self.objects_of(&kind.api_resource(), filter).await)
        }));
        let jobs = async {
            if !stack.has_steps()
                && stack.status.step.is_none()
                && !stack.may_have(ChildKind::CronJob)
                && !stack.has_canaries()
            {
                Ok(Vec::new())
            } else {
                self.list(self.typed::<Job>(), Filter::labels(&label)).await
            }
        };
        // A field selector names one object at most, and children mostly have the stack's name.
        let by_name = format!("involvedObject.name={}", stack.name());
        let events = self.list(self.typed::<Event>(), Filter::fields(&by_name));
        let (children, jobs, revisions, pods, events, lease) = tokio::join!(
            children,
            jobs,
            self.cached_revisions(stack),
            self.of_every_role::<Pod>(stack),
            events,
            self.lease(),
        );

        let mut unread = Unread::default();
        let children = children.into_iter().flat_map(|(kind, listed)| {
            unread.or_note(&kind.api_resource().plural, listed).into_iter().map(move |object| Child { kind, object })
        });
        let mut related = Related {
            children: children.filter(|child| stack.owns(&child.object)).collect(),
            jobs: unread.or_note("jobs", jobs),
            revisions: unread.or_note("controllerrevisions", revisions),
            pods: unread.or_note("pods", pods),
            events: unread.or_note("events", events),
            lease: lease.ok().flatten(),
            in_the_way: self.in_the_way(stack).await,
            last_words: None,
            unread,
        };

        let failed = related.revisions.failed().and_then(|(failed, before)| Some((before?, failed)));
        related.revisions.values = self.values_of(failed).await;
        if let Some((failed, _)) = related.revisions.failed().filter(|_| stack.has_failed_release()) {
            related.last_words = self.last_words(failed, LAST_LINES).await;
        }

        let owners = related.children.iter().map(|child| child.object.metadata.uid.as_deref()).chain([stack.uid()]);
        let owners: Vec<_> = owners.flatten().collect();
        related.jobs.retain(|job| controller_of(&job.metadata).is_some_and(|owner| owners.contains(&&*owner.uid)));

        // The API server reads every event of the namespace for each list, so this one is asked only for a reason.
        let is_troubled = |pod: &Pod| {
            matches!(PodHealth::of(pod), PodHealth { crash: Some(_), .. } | PodHealth { symptom: Some(_), .. })
        };
        let has_events = related.unread.0.iter().all(|(resource, _)| resource != "events");
        if has_events
            && (matches!(stack.verdict().health, Health::Degraded | Health::Stalled)
                || related.pods.iter().any(is_troubled))
        {
            let of_others = format!("type=Warning,involvedObject.name!={}", stack.name());
            let warnings = self.list(self.typed::<Event>(), Filter::fields(&of_others)).await;
            related.events.extend(related.unread.or_note("events", warnings));
        }

        let mut family = Family::of([stack]);
        family.admit(related.children.iter().map(|child| &child.object.metadata));
        family.admit(related.jobs.iter().map(Resource::meta));
        family.include(related.pods.iter().map(Resource::meta));
        // Only its ReplicaSet can vouch for a pod that is gone, as the pods of an undone release are.
        let stem = format!("{:.57}-", stack.name());
        let is_in_doubt = |event: &Event| !family.has(&event.involved_object) && event.name_any().starts_with(&stem);
        if related.events.iter().any(is_in_doubt) {
            let sets = self.of_every_role::<ReplicaSet>(stack).await;
            family.admit(related.unread.or_note("replicasets", sets).iter().map(Resource::meta));
        }
        related.events.retain(|event| family.has(&event.involved_object));
        related
    }

    /// The operator names only the first. A kind that cannot be listed is already among those that are not shown.
    async fn in_the_way(&self, stack: &Stack) -> Vec<Child> {
        let typed = (stack.verdict().reason == Reason::NameConflict.as_str()).then(|| stack.decode().ok()).flatten();
        let wanted = typed.iter().flat_map(|typed| render::stack(typed, NamespaceDefaults::default()).children);
        let namesakes = join_all(wanted.map(async |render::Child { kind, name, .. }| {
            let listed = self.objects_of(&kind.api_resource(), Filter::fields(&format!("metadata.name={name}"))).await;
            Some(Child { kind, object: listed.ok()?.pop()? })
        }));
        let is_ownerless = |child: &Child| {
            claim(&stack.object.metadata, &child.object.metadata) == Err(Obstacle::Taken { controller: None })
        };
        namesakes.await.into_iter().flatten().filter(is_ownerless).collect()
    }

    /// The pods or the ReplicaSets of the main pods, the canary, the workers and the cron jobs.
    async fn of_every_role<K>(&self, stack: &Stack) -> Result<Vec<K>>
    where
        K: Object + Resource<DynamicType = (), Scope = NamespaceResourceScope>,
    {
        // A worker that a failed release added is in the spec, so its last pods are found too.
        let selectors = [
            Some(stack.pod_selector()),
            stack.has_canaries().then(|| stack.selector_of(&Role::Canary)),
            (!stack.members().is_empty()).then(|| stack.member_selector()),
        ];
        let lists = selectors.iter().flatten().map(|selector| self.list(self.typed::<K>(), Filter::labels(selector)));
        // The stack's own selector takes in a canary that has a weight or all the traffic.
        let (mut found, mut seen) = (try_join_all(lists).await?.concat(), HashSet::new());
        found.retain(|it| seen.insert(it.name_any()));
        Ok(found)
    }

    /// Of one stack, or of all.
    pub async fn family(&self, name: Option<&str>) -> Result<(Family, Unread)> {
        let stacks = match name {
            Some(name) => vec![self.stack(name).await?],
            None => self.stacks(None).await?,
        };
        let (label, selector) = match (name, &*stacks) {
            (Some(_), [stack]) => {
                (stack.label(), (stack.members().is_empty() && !stack.has_canaries()).then(|| stack.pod_selector()))
            }
            _ => (keys::STACK.to_owned(), None),
        };
        let kinds = ChildKind::ALL.into_iter().filter(|kind| stacks.iter().any(|stack| stack.may_have(*kind)));
        let children = join_all(kinds.map(async |kind| (kind.api_resource(), self.children(kind, &label).await)));
        let of = async |resource: ApiResource, labels| {
            let listed = self.list(self.untyped(&resource), Filter { labels, fields: None }).await;
            (resource, listed)
        };
        let (children, jobs, sets) = tokio::join!(
            children,
            of(ApiResource::erase::<Job>(&()), Some(&label)),
            of(ApiResource::erase::<ReplicaSet>(&()), selector.as_deref()),
        );

        let (mut family, mut unread) = (Family::of(&stacks), Unread::default());
        for (resource, listed) in children.into_iter().chain([jobs, sets]) {
            family.admit(unread.or_note(&resource.plural, listed).iter().map(Resource::meta));
        }
        Ok((family, unread))
    }

    pub async fn children(&self, kind: ChildKind, label: &str) -> Result<Vec<DynamicObject>> {
        self.objects_of(&kind.api_resource(), Filter::labels(label)).await
    }
}
