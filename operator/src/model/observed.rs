//! Everything that a pass knows about one stack.

use std::collections::BTreeMap;

use appstack::{
    AppStack, Digest, Finding, Member,
    diagnosis::PodHealth,
    release::{
        History, Ledger, Phase, Revision, Source, Unreadable,
        config::{Contents, snapshot_name},
        log::Restart,
    },
    render::{NamespaceDefaults, Size, Workload},
    status::{ActiveProfile, ChildDigests},
};
use k8s_openapi::jiff::Timestamp;

use super::{
    ChildId, Content, JobPod, JobState, Kept, KeptKind, LiveChild, LiveJob, Outcome, Peers, Predecessor, Progress,
    Reading, Role, Run, Slot, Stopwatch, UsedConfig, child::Scaling,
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
    pub ledger: Ledger,
    /// Of the main Deployment and of the workers.
    pub pods: Vec<PodHealth>,
    pub canary_pods: Vec<PodHealth>,
    /// The `pod-template-hash` of most of an adopted revision's ready pods, which have no label of ours to be selected by.
    pub adopted_hash: Option<String>,
    /// By the digests of [`super::Assignment::checks`].
    pub readings: Vec<(Digest, Reading)>,
    /// Of the Jobs of cron jobs and checks.
    pub run_pods: Vec<JobPod>,
    pub step_pods: Vec<JobPod>,
    pub config: Vec<UsedConfig>,
    /// The digest of each followed Secret, if it exists. `None` if the operator may not read Secrets.
    pub secrets: Option<BTreeMap<String, Option<Digest>>>,
    pub peers: Peers,
    pub predecessor: Option<Box<Predecessor>>,
    /// A Deployment that is not on offer has the stack's name. It is looked for only when a predecessor is.
    pub is_name_taken: bool,
    pub namespace: NamespaceDefaults,
}

/// What one pass leaves to the next in memory. Losing it costs one more write, or one more try at a refused one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Carried {
    /// The children's digests, while they are newer than those in the status.
    pub digests: Option<Vec<ChildDigests>>,
    /// The templates that the API server would not let a Deployment have, and its words.
    pub refusals: Vec<(Digest, String)>,
    pub stopwatch: Option<Stopwatch>,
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
            ledger: Ledger::default(),
            pods: Vec::new(),
            canary_pods: Vec::new(),
            adopted_hash: None,
            readings: Vec::new(),
            run_pods: Vec::new(),
            step_pods: Vec::new(),
            config: Vec::new(),
            secrets: None,
            peers: Peers::new(),
            predecessor: None,
            is_name_taken: false,
            namespace: NamespaceDefaults::default(),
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

    /// Replaces the pods of Deployments.
    pub fn set_pods(&mut self, pods: Vec<PodHealth>) {
        (self.canary_pods, self.pods) = pods.into_iter().partition(|pod| pod.canary.is_some());
    }

    /// Those that are not being deleted, and have not been evicted.
    pub fn live_canary_pods(&self) -> impl Iterator<Item = &PodHealth> {
        self.canary_pods.iter().filter(|pod| !pod.is_over)
    }

    /// Whether the main Deployment still has the template of a revision that has been rolled back.
    pub fn is_going_back(&self) -> bool {
        let deployed = self.progress(&Role::Main).and_then(|main| main.revision);
        deployed != self.history.target().map(Revision::main_id)
            && self.history.with_template(deployed).is_some_and(|it| it.record.phase == Phase::Failed)
    }

    pub fn has_canary(&self) -> bool {
        self.progress(&Role::Canary).is_some() || self.live_canary_pods().next().is_some()
    }

    /// Even if the watches show none.
    pub fn may_have_a_canary(&self) -> bool {
        let could_start = self.stack.spec.rollout().canary.is_some() && self.history.serving().is_some();
        could_start || self.has_canary() || self.has_had_a_canary()
    }

    pub fn has_had_a_canary(&self) -> bool {
        self.history.revisions().iter().any(|revision| revision.record.canary.is_some())
    }

    /// Takes in the pods of workers and cron jobs.
    pub fn add_member_pods(&mut self, pods: Vec<JobPod>) {
        let (of_workers, of_jobs): (Vec<_>, _) = pods.into_iter().partition(|pod| pod.job.is_empty());
        self.pods.extend(of_workers.into_iter().map(|pod| pod.health));
        self.run_pods = of_jobs;
    }

    /// Call it once the ConfigMaps are known.
    pub fn note_wanted(&mut self, now: Timestamp) {
        let spec = &self.stack.spec;
        let wanted = (!spec.dependencies().is_empty()).then(|| Digest::of(&(self.source(), spec.steps())));
        let earlier = self.carried.wanted_since;
        self.carried.wanted_since = wanted.map(|it| earlier.filter(|(known, _)| *known == it).unwrap_or((it, now)));
    }

    pub fn is_deleting(&self) -> bool {
        self.stack.metadata.deletion_timestamp.is_some()
    }

    pub fn source(&self) -> Source {
        self.history.source_of(&self.stack, &self.config_contents())
    }

    /// The stored revision that stands for the spec, or else the one that it renders as.
    pub fn wanted_revision(&self) -> Revision {
        let render = || Revision::render(&self.stack, &self.config_contents(), self.namespace);
        self.history.revision_for(self.source(), render)
    }

    pub fn last_restart(&self, role: &Role) -> Option<&Restart> {
        self.history.head()?.record.restarts.of(role)
    }

    /// A failed step has used up a number too.
    pub fn next_number(&self) -> i64 {
        let after_step = self.ledger.failed.as_ref().map_or(0, |step| step.failure.revision + 1);
        self.history.next_number().max(after_step)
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

    /// Why a run's last pod failed, unless it was the Job's deadline that stopped it.
    pub fn exit_of_run(&self, run: &Run) -> Option<&str> {
        let exits = self.run_pods.iter().filter(|pod| pod.job == run.name).filter_map(|pod| pod.health.exit.as_ref());
        let is_timeout = matches!(&run.state, JobState::Failed(words) if words.contains("deadline"));
        exits.max_by_key(|exit| exit.at).filter(|_| !is_timeout).map(|exit| &*exit.diagnosis.message)
    }

    pub fn pods_of_job<'a>(&'a self, job: &'a LiveJob) -> impl Iterator<Item = &'a JobPod> {
        self.step_pods.iter().filter(|pod| pod.job == job.name)
    }

    /// The pods that can speak for a template.
    pub fn pods_with(&self, template: Digest) -> impl Iterator<Item = &PodHealth> {
        self.pods.iter().filter(move |pod| pod.revision == Some(template) && !pod.is_over)
    }

    /// A revision's main pods.
    pub fn pods_of(&self, revision: &Revision) -> impl Iterator<Item = &PodHealth> + use<'_> {
        self.pods_with(revision.main_id())
    }

    pub fn ready_pods_of(&self, revision: &Revision) -> usize {
        self.pods_of(revision).filter(|pod| pod.ready_since.is_some()).count()
    }

    /// Whether the pod has a log, and can be stopped ahead of its Deployment's own rollback. One that serves cannot.
    /// Nor can one that still runs under `Recreate`, since the Deployment would no longer wait for it to end.
    pub fn can_spare(&self, pod: &PodHealth) -> bool {
        let is_down = pod.crash.as_ref().is_some_and(|crash| crash.is_down);
        let role = pod.revision.and_then(|id| self.history.with_template(Some(id))?.role_of(id));
        let may_overlap = !role.and_then(|role| self.progress(role)).is_some_and(|progress| progress.recreates);
        let is_idle = pod.canary.is_some() || (pod.ready_since.is_none() && may_overlap);
        !pod.is_over && (is_down || (pod.running_since.is_some() && is_idle))
    }

    /// Those of every process.
    pub fn all_pods(&self) -> impl Iterator<Item = &PodHealth> {
        self.pods
            .iter()
            .chain(&self.canary_pods)
            .chain(self.step_pods.iter().chain(&self.run_pods).map(|pod| &pod.health))
    }

    /// Whether the stack's name may be that of a Deployment that is not its own yet. A new stack with the default
    /// selector hardly ever meets one, and finds out by creating its own.
    pub fn may_have_predecessor(&self) -> bool {
        let has_traces = !(self.children.is_empty() && self.kept.is_empty() && self.pods.is_empty());
        self.progress(&Role::Main).is_none() && (self.stack.spec.selector.is_some() || has_traces)
    }

    /// The adopted revision that serves, while there is something to know about its pods.
    pub fn adopted_in_question(&self) -> Option<&Revision> {
        let adopted = [self.history.target(), self.history.serving()]
            .into_iter()
            .flatten()
            .find(|revision| revision.is_adopted)?;
        let progress = self.progress(&Role::Main)?;
        let is_at_rest = progress.is_complete(0)
            && progress.revision == Some(adopted.main_id())
            && self.history.target() == Some(adopted);
        // Released again, it needs its pods to be seen before it can turn stable.
        let is_compared =
            self.history.head().is_some_and(|head| head.record.canary.is_some() && head.record.phase == Phase::Rolling);
        (!is_at_rest || adopted.record.phase == Phase::Ready || is_compared || self.has_canary()).then_some(adopted)
    }

    pub fn config_contents(&self) -> Contents {
        self.config.iter().map(|used| (used.name.clone(), used.released)).collect()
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

    pub fn snapshot_name(&self, used: &UsedConfig) -> String {
        snapshot_name(&self.stack, &used.name, used.released)
    }

    /// The children that the stack controls, and that are not on their way out.
    pub fn owned(&self) -> impl Iterator<Item = &LiveChild> {
        let uid = self.stack.metadata.uid.as_deref();
        self.children.iter().filter(move |child| child.controller_uid.as_deref() == uid && !child.deleting)
    }

    pub fn child(&self, id: &ChildId) -> Option<&LiveChild> {
        self.owned().find(|child| child.is(id))
    }

    /// How far the role's Deployment has got.
    pub fn progress(&self, role: &Role) -> Option<&Progress> {
        self.owned().filter(|child| child.slot.role == *role).find_map(LiveChild::progress)
    }

    /// The same, with the pods that rest between two shifts counted as available. The kubelet makes them wait longer
    /// each time, so they would seldom all be available at once.
    pub fn progress_with_shifts(&self, role: &Role) -> Option<Progress> {
        let progress = self.progress(role)?;
        let pods = if *role == Role::Canary { &self.canary_pods } else { &self.pods };
        let ready = pods.iter().filter(|pod| pod.revision == progress.revision && pod.ready_since.is_some());
        let (in_shifts, others) = ready.fold((0, 0), |(in_shifts, others), pod| match pod.shift_end {
            Some(_) => (in_shifts + 1, others),
            None => (in_shifts, others + 1),
        });
        let available = progress.available.max(in_shifts + progress.available.min(others));
        Some(Progress { available, ..progress.clone() })
    }

    pub fn autoscaler(&self, role: &Role) -> Option<&Scaling> {
        self.owned().filter(|child| child.slot.role == *role).find_map(LiveChild::scaling)
    }

    /// The progress of each worker that has a Deployment.
    pub fn workers(&self) -> impl Iterator<Item = (&Role, &Progress)> {
        let of_workers = self.owned().filter(|child| matches!(child.slot.role, Role::Worker(_)));
        of_workers.filter_map(|child| Some((&child.slot.role, child.progress()?)))
    }

    /// Who chooses the role's number of pods.
    pub fn size(&self, role: &Role) -> Size {
        match self.history.settings(&self.stack.spec, role) {
            Some(Member::Worker(worker)) => Workload { stack: &self.stack, worker: Some(&worker) }.size(),
            _ if *role == Role::Main => Workload::main(&self.stack).size(),
            _ => match self.history.head().and_then(|head| head.record.canary.as_ref()) {
                Some(canary) if *role == Role::Canary => Size::Fixed(canary.pods),
                _ => Size::LeftToOthers,
            },
        }
    }

    pub fn digests(&self) -> &[ChildDigests] {
        let stored = self.stack.status.as_ref().map(|status| &status.children);
        self.carried.digests.as_ref().or(stored).map_or(&[], Vec::as_slice)
    }
}
