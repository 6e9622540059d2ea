//! Everything that a pass knows about one stack.

mod afresh;
mod children;
mod pods;
mod traffic;

use std::{collections::BTreeMap, sync::Arc};

use appstack::{
    AppStack, Digest, Finding, Stage,
    diagnosis::PodHealth,
    release::{
        History, Ledger, Phase, Revision, Source, Unreadable,
        config::{Contents, snapshot_name},
        log::Restart,
    },
    render::NamespaceDefaults,
    status::{ActiveProfile, ChildDigests},
};
use k8s_openapi::jiff::Timestamp;

use self::traffic::Settling;
pub use self::traffic::Silence;
use super::{
    Audience, Content, Kept, KeptKind, LiveChild, LiveJob, Neighbours, Outcome, Peers, Predecessor, ProcessPod,
    Reading, Role, Run, Slot, Stopwatch, UsedConfig,
};

#[derive(Clone)]
pub struct Observed {
    /// With an empty spec if that cannot be read.
    pub stack: Box<AppStack>,
    /// Why the spec cannot be acted on. Running children are then left as they are.
    pub invalid: Vec<Finding>,
    /// The scaling profile in force, which is already merged into `stack`.
    pub profile: Result<Option<ActiveProfile>, Vec<Finding>>,
    /// Every object that carries the stack's label, whoever owns it.
    pub children: Vec<LiveChild>,
    pub carried: Carried,
    /// The stack's own revisions, snapshots, ledger and Jobs.
    pub kept: Vec<Kept>,
    /// The revisions in `kept` that can be read.
    pub history: History,
    /// Empty if `kept` has none that can be read.
    pub ledger: Arc<Ledger>,
    /// Of the main Deployment and of the workers.
    pub pods: Vec<PodHealth>,
    pub canary_pods: Vec<PodHealth>,
    /// How many ready endpoints the canary's own Service has.
    pub canary_endpoints: usize,
    /// The `pod-template-hash` of most of an adopted revision's ready pods, which have no label of ours to be selected by.
    pub adopted_hash: Option<String>,
    /// By the digests of [`super::Assignment::checks`].
    pub readings: Vec<(Digest, Reading)>,
    /// Of the Jobs of cron jobs and checks.
    pub run_pods: Vec<ProcessPod>,
    pub step_pods: Vec<ProcessPod>,
    /// The steps' Jobs whose pod the API server refuses, with its words.
    pub refused_jobs: Vec<(String, String)>,
    pub config: Vec<UsedConfig>,
    /// The digest of each followed Secret, if it exists. `None` if the operator may not read Secrets.
    pub secrets: Option<BTreeMap<String, Option<Digest>>>,
    pub peers: Peers,
    pub predecessor: Option<Box<Predecessor>>,
    /// A Deployment that is not on offer has the stack's name. It is looked for only when a predecessor is.
    pub is_name_taken: bool,
    pub namespace: NamespaceDefaults,
    pub neighbours: Neighbours,
    pub audience: Audience,
}

/// What one pass leaves to the next in memory. Losing it costs one more write, or one more try at a refused one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Carried {
    /// The children's digests, while they are newer than those in the status.
    pub digests: Option<Vec<ChildDigests>>,
    /// The templates that the API server would not let a Deployment have, and its words.
    pub refusals: Vec<(Digest, String)>,
    pub stopwatch: Option<Stopwatch>,
    /// While there is a canary that a route or the Service may lead to by name.
    pub settling: Option<Settling>,
    /// For a stack with dependencies: a digest of what its spec asks to release, and when that was first seen.
    pub wanted_since: Option<(Digest, Timestamp)>,
}

impl Observed {
    /// A stack with nothing around it yet.
    pub fn of(mut stack: AppStack, undecodable: Vec<Finding>, now: Timestamp) -> Self {
        let invalid = if undecodable.is_empty() { appstack::validate(&stack).errors } else { undecodable };
        Self {
            profile: appstack::profile::apply(&mut stack, now),
            stack: Box::new(stack),
            invalid,
            children: Vec::new(),
            carried: Carried::default(),
            kept: Vec::new(),
            history: History::default(),
            ledger: Arc::default(),
            pods: Vec::new(),
            canary_pods: Vec::new(),
            canary_endpoints: 0,
            adopted_hash: None,
            readings: Vec::new(),
            run_pods: Vec::new(),
            step_pods: Vec::new(),
            refused_jobs: Vec::new(),
            config: Vec::new(),
            secrets: None,
            peers: Peers::new(),
            predecessor: None,
            is_name_taken: false,
            namespace: NamespaceDefaults::default(),
            neighbours: Neighbours::default(),
            audience: Audience::default(),
        }
    }

    /// Takes in those that are the stack's, or that a restore from backup left with no owner.
    pub fn with_kept(mut self, objects: impl IntoIterator<Item = Kept>) -> Self {
        let is_ours = |kept: &Kept| {
            let is_owned = kept.controller_uid.is_none() || kept.controller_uid == self.stack.metadata.uid;
            kept.content.as_ref().is_some_and(|content| is_owned || matches!(content, Content::Run(_)))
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
                _ => {}
            }
        }
        Self { history: revisions.into_iter().collect(), ..self }
    }

    /// As it is once the children have been written.
    pub fn after(mut self, outcome: &Outcome) -> Self {
        if !outcome.written.is_empty() {
            let mut digests = self.digests().to_vec();
            for (new, answer) in &outcome.written {
                self.children.retain(|child| (child.slot.kind, &child.name) != (answer.slot.kind, &answer.name));
                self.children.push(answer.clone());
                digests.retain(|old| (&old.kind, &old.name) != (&new.kind, &new.name));
                digests.push(new.clone());
            }
            self.carried.digests = Some(digests);
        }
        let refusal = |target: &Revision, role| {
            Some((target.template_id(role)?, outcome.refusal_of(&Slot::workload(role))?.to_owned()))
        };
        let of_roles = |target| Revision::roles(target).filter_map(move |role| refusal(target, role));
        let of_canary = self.history.head().and_then(|head| refusal(head, &Role::Canary));
        self.carried.refusals = self.history.target().into_iter().flat_map(of_roles).chain(of_canary).collect();
        self
    }

    /// Call it once the ConfigMaps are known.
    pub fn note_wanted(&mut self, now: Timestamp) {
        let spec = &self.stack.spec;
        let wanted =
            (!spec.dependencies().is_empty()).then(|| Digest::of(&(self.source(), spec.steps(Stage::PreDeploy))));
        let earlier = self.carried.wanted_since;
        self.carried.wanted_since = wanted.map(|it| earlier.filter(|(known, _)| *known == it).unwrap_or((it, now)));
    }

    /// Tells the stack from an earlier one of the same name.
    pub fn identity(&self) -> Digest {
        Digest::of(&self.stack.metadata.uid)
    }

    pub fn is_deleting(&self) -> bool {
        self.stack.metadata.deletion_timestamp.is_some()
    }

    pub fn source(&self) -> Source {
        self.history.source_of(&self.stack, &self.config_contents())
    }

    /// The stored revision that stands for the spec, or else the one that it renders as.
    pub fn wanted_revision(&self) -> Revision {
        let render = || {
            Revision::render(&self.stack, &self.config_contents(), self.namespace)
                .without_worker_labels(|role, worker| self.neighbours.labels_to_leave_out(&self.stack, role, &worker))
        };
        let mut revision = match self.afresh() {
            Some(afresh) => render().in_epoch(afresh.epoch),
            None => self.history.revision_for(self.source(), render),
        };
        if let Some(epoch) = self.epoch_in_place_of(&revision) {
            let fresh = render().in_epoch(epoch);
            revision = self.history.get(Some(fresh.id)).cloned().unwrap_or(fresh);
        }
        self.ledger.pin(&mut revision);
        revision
    }

    pub fn last_restart(&self, role: &Role) -> Option<&Restart> {
        self.history.head()?.record.last_restart(role)
    }

    /// A release that ended in one of its steps has used up a number too.
    pub fn next_number(&self) -> i64 {
        let next = self.history.next_number();
        let abandoned = self.ledger.runs.iter().filter(|run| run.number >= Some(next) && run.source != self.source());
        let failed = self.ledger.failed.as_ref().map(|step| step.failure.revision);
        abandoned.filter_map(|run| run.number).chain(failed).map(|used| used + 1).fold(next, i64::max)
    }

    /// Whether a `postDeploy` step of the latest attempt has failed.
    pub fn has_failed_after(&self) -> bool {
        let failed = self.ledger.failed_after.as_ref().map(|step| step.failure.revision);
        self.history
            .head()
            .is_some_and(|head| Some(head.number) == failed && head.record.progress.phase == Phase::Stable)
    }

    pub fn find_kept(&self, kind: KeptKind, name: &str) -> Option<&Kept> {
        self.kept.iter().find(|kept| kept.kind == kind && kept.name == name)
    }

    /// The name of an object of this kind that cannot be read, and why.
    pub fn unreadable(&self, kind: KeptKind) -> Option<(&str, &Unreadable)> {
        self.kept.iter().filter(|kept| kept.kind == kind).find_map(|kept| match &kept.content {
            Some(Content::Unreadable { why, .. }) => Some((&*kept.name, why)),
            _ => None,
        })
    }

    pub fn jobs(&self) -> impl Iterator<Item = &LiveJob> {
        self.kept
            .iter()
            .filter_map(|kept| if let Some(Content::Job(job)) = &kept.content { Some(&**job) } else { None })
    }

    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.kept
            .iter()
            .filter_map(|kept| if let Some(Content::Run(run)) = &kept.content { Some(&**run) } else { None })
    }

    pub fn config_contents(&self) -> Contents {
        self.config.iter().map(|used| (used.name.clone(), used.released)).collect()
    }

    /// The ConfigMaps that differ from the latest attempt's, if nothing else does.
    pub fn config_changed_alone(&self, source: Source) -> Vec<&UsedConfig> {
        let differs_in_config =
            |known: &[Source]| !known.contains(&source) && known.iter().any(|known| known.spec == source.spec);
        let Some(head) = self.history.head().filter(|head| differs_in_config(&head.record.wanted.sources)) else {
            return Vec::new();
        };
        self.config.iter().filter(|used| head.snapshots.get(&used.name) != Some(&self.snapshot_name(used))).collect()
    }

    pub fn snapshot_name(&self, used: &UsedConfig) -> String {
        snapshot_name(&self.stack, &used.name, used.released)
    }
}
