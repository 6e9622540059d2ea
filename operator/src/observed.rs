//! Everything that a pass knows about one stack.

use appstack::{
    AppStack, Digest, Finding,
    diagnosis::PodHealth,
    release::{
        History, Ledger, Revision, Source,
        config::{Contents, snapshot_name},
    },
    render::{ChildKind, NamespaceDefaults},
    status::{ActiveProfile, ChildRecord},
};
use k8s_openapi::jiff::Timestamp;

use crate::cache::{ConfigState, Content, Kept, KeptKind, LiveChild, LiveJob, Rollout, StepPod};
use crate::release::{Peers, Predecessor};

pub struct Observed {
    /// With an empty spec if that cannot be read.
    pub stack: AppStack,
    /// Why the spec cannot be acted on. Running children are then left as they are.
    pub invalid: Vec<Finding>,
    /// Every object that carries the stack's label, whoever owns it.
    pub children: Vec<LiveChild>,
    /// Newer than those in the status, which could not be written.
    pub unstored_records: Option<Vec<ChildRecord>>,
    /// The stack's own revisions, snapshots and Jobs.
    pub kept: Vec<Kept>,
    pub history: History,
    pub pods: Vec<PodHealth>,
    pub config: Vec<UsedConfig>,
    pub ledger: Ledger,
    pub step_pods: Vec<StepPod>,
    pub peers: Peers,
    pub predecessor: Option<Predecessor>,
    /// The scaling profile in force, which is already merged into `stack`.
    pub profile: Result<Option<ActiveProfile>, Vec<Finding>>,
    pub namespace: NamespaceDefaults,
}

#[derive(Clone, Debug)]
pub struct UsedConfig {
    pub name: String,
    pub is_required: bool,
    pub state: ConfigState,
}

impl Observed {
    /// A stack with nothing around it yet.
    pub fn of(stack: AppStack, unreadable: Vec<Finding>) -> Self {
        let invalid = if unreadable.is_empty() { appstack::validate(&stack).errors } else { unreadable };
        Self {
            stack,
            invalid,
            children: Vec::new(),
            unstored_records: None,
            kept: Vec::new(),
            history: History::default(),
            pods: Vec::new(),
            config: Vec::new(),
            ledger: Ledger::default(),
            step_pods: Vec::new(),
            peers: Peers::new(),
            predecessor: None,
            profile: Ok(None),
            namespace: NamespaceDefaults::default(),
        }
    }

    /// Takes in those that are the stack's, or that a restore from backup left with no owner.
    pub fn keep_all(&mut self, objects: impl IntoIterator<Item = Kept>) {
        let is_ours = |kept: &Kept| {
            kept.content.is_some() && (kept.controller_uid.is_none() || kept.controller_uid == self.stack.metadata.uid)
        };
        for new in objects.into_iter().filter(is_ours) {
            self.kept.retain(|kept| (kept.kind, &kept.name) != (new.kind, &new.name));
            self.kept.push(new);
        }
        let mut revisions = Vec::new();
        for content in self.kept.iter().filter_map(|kept| kept.content.as_ref()) {
            match content {
                Content::Revision(revision) => revisions.push(Revision::clone(revision)),
                Content::Ledger(ledger) => self.ledger.clone_from(ledger),
                Content::Snapshot | Content::Job(_) => {}
            }
        }
        self.history = revisions.into_iter().collect();
    }

    pub fn select_profile(&mut self, now: Timestamp) {
        self.profile = appstack::profile::apply(&mut self.stack, now);
    }

    pub fn find_kept(&self, kind: KeptKind, name: &str) -> Option<&Kept> {
        self.kept.iter().find(|kept| kept.kind == kind && kept.name == name)
    }

    pub fn owned_jobs(&self) -> impl Iterator<Item = &LiveJob> {
        self.kept
            .iter()
            .filter_map(|kept| if let Some(Content::Job(job)) = &kept.content { Some(&**job) } else { None })
    }

    pub fn pods_of_job<'a>(&'a self, job: &'a LiveJob) -> impl Iterator<Item = &'a PodHealth> {
        self.step_pods.iter().filter(|pod| pod.job == job.name).map(|pod| &pod.health)
    }

    /// The pods that can speak for a revision.
    pub fn pods_of(&self, revision: &Revision) -> impl Iterator<Item = &PodHealth> + use<'_> {
        let id = Some(revision.id);
        self.pods.iter().filter(move |pod| pod.revision == id && !pod.is_over)
    }

    /// Whether the stack's name may be that of a Deployment that is not its own yet. A new stack with the default
    /// selector hardly ever meets one, and finds out by creating its own.
    pub fn may_have_predecessor(&self) -> bool {
        let is_in_sight = || self.children.iter().any(|child| child.kind == ChildKind::Deployment);
        self.rollout().is_none()
            && (self.stack.spec.selector.is_some() || self.history.head().is_some() || is_in_sight())
    }

    /// The adopted revision that serves, while there is something to know about its pods.
    pub fn adopted_in_question(&self) -> Option<&Revision> {
        let adopted = [self.history.target(), self.history.serving()]
            .into_iter()
            .flatten()
            .find(|revision| revision.is_adopted)?;
        let rollout = self.rollout()?;
        let is_at_rest =
            rollout.is_complete(0) && rollout.revision == Some(adopted.id) && self.history.target() == Some(adopted);
        (!is_at_rest).then_some(adopted)
    }

    /// Of the pods that the selector finds, those of no other revision are the adopted one's.
    pub fn attribute_pods(&mut self, adopted: Digest, selected: impl Iterator<Item = PodHealth>) {
        for pod in selected.filter(|pod| self.history.get(pod.revision).is_none()) {
            self.pods.retain(|known| known.name != pod.name);
            self.pods.push(PodHealth { revision: Some(adopted), ..pod });
        }
    }

    pub fn config_contents(&self) -> Contents {
        self.config.iter().map(|used| (used.name.clone(), used.state.content)).collect()
    }

    /// The ConfigMaps that differ from the latest attempt's, if nothing else does.
    pub fn config_changed_alone(&self, source: Source) -> Vec<&UsedConfig> {
        let differs_in_config =
            |known: &[Source]| !known.contains(&source) && known.iter().any(|known| known.spec == source.spec);
        let Some(head) = self.history.head().filter(|head| differs_in_config(&head.record.sources)) else {
            return Vec::new();
        };
        self.config.iter().filter(|used| head.snapshots.get(&used.name) != Some(&self.snapshot_name(used))).collect()
    }

    pub fn missing_snapshots(&self) -> Vec<UsedConfig> {
        let exists = |name: String| self.find_kept(KeptKind::Snapshot, &name).is_some();
        self.config
            .iter()
            .filter(|used| used.state.content.is_some() && !exists(self.snapshot_name(used)))
            .cloned()
            .collect()
    }

    pub fn snapshot_name(&self, used: &UsedConfig) -> String {
        snapshot_name(&self.stack, &used.name, used.state.content)
    }

    pub fn is_deleting(&self) -> bool {
        self.stack.metadata.deletion_timestamp.is_some()
    }

    /// The children that the stack controls, and that are not on their way out.
    pub fn owned(&self) -> impl Iterator<Item = &LiveChild> {
        let uid = self.stack.metadata.uid.as_deref();
        self.children.iter().filter(move |child| child.controller_uid.as_deref() == uid && !child.deleting)
    }

    pub fn child(&self, kind: ChildKind, name: &str) -> Option<&LiveChild> {
        self.owned().find(|child| child.kind == kind && *child.name == *name)
    }

    pub fn rollout(&self) -> Option<&Rollout> {
        self.owned().find_map(LiveChild::rollout)
    }

    pub fn records(&self) -> &[ChildRecord] {
        let stored = self.stack.status.as_ref().map(|status| &status.children);
        self.unstored_records.as_ref().or(stored).map_or(&[], Vec::as_slice)
    }

    pub fn record(&self, kind: ChildKind, name: &str) -> Option<&ChildRecord> {
        self.records().iter().find(|record| record.kind == kind.as_str() && record.name == name)
    }
}
