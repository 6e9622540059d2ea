//! Makes the writes of a plan. Any but a new stack's first is made over the object as it is now, not as it was cached.

use appstack::{
    AppStack,
    child::{claim, class, refusal::duplicated_ingress},
    render::ChildKind,
};
use tokio::time::sleep;
use tracing::{info, warn};

use super::{Outdated, Pass};
use crate::{
    backoff,
    model::{Change, ChildId, LiveChild, Observed, Outcome, Problem},
    plan::{Action, Cause, Mark, Plan, PodChange, Request, Wanted, Write, plan},
    release::decide,
};

/// A Deployment's controller writes its status often during a rollout, and so wins a race or two.
const ATTEMPTS: u32 = 4;

type Put = Result<(LiveChild, Option<Change>), Problem>;

impl Pass<'_> {
    /// A request that has reached a canary cannot be taken back, and the watches may not have shown that canary yet.
    /// If the fresh reads fail, only the Service's write is put off.
    pub(super) async fn confirmed_plan(&self, observed: &Observed, outcome: &mut Outcome) -> Plan {
        let mut cached = plan(observed, &decide(observed, self.now).intent(observed));
        let Some(service) = cached.lets_canaries_in.clone() else { return cached };
        match self.reader.with_workloads(observed.clone(), self.now).await {
            Ok(fresh) => {
                let confirmed = plan(&fresh, &decide(&fresh, self.now).intent(&fresh));
                outcome.was_unconfirmed |= confirmed.lets_canaries_in.is_none();
                confirmed
            }
            Err(error) => {
                cached.writes.retain(|write| write.child != service);
                outcome.fail(service, Problem::Transient(error.to_string()));
                cached
            }
        }
    }

    pub(super) async fn write_children(
        &self,
        stack: &AppStack,
        plan: &Plan,
        outcome: &mut Outcome,
    ) -> Result<(), Outdated> {
        for Write { child, action, after } in &plan.writes {
            if outcome.holds_back(&child.slot, after) {
                continue;
            }
            let result = match action {
                Action::Put(wanted) => self.put(stack, child, wanted).await?.map(|(live, change)| {
                    outcome.written.push((wanted.digests(&live), live));
                    change
                }),
                Action::Recall => {
                    self.confirm(stack).await?;
                    self.recall(child, outcome).await
                }
                Action::Delete => {
                    self.confirm(stack).await?;
                    self.prune(stack, child).await
                }
            };
            match result {
                Ok(None) => {}
                Ok(Some(change)) => {
                    info!(kind = %child.slot.kind, name = child.name, ?change, "wrote a child");
                    outcome.changes.push((child.clone(), change));
                }
                Err(problem) => {
                    // The others last, and are logged once, as events.
                    if let Problem::Transient(error) = &problem {
                        warn!(kind = %child.slot.kind, name = child.name, error, "cannot write a child; retrying");
                    }
                    outcome.fail(child.clone(), problem);
                }
            }
        }
        Ok(())
    }

    pub(super) async fn mark_pods(&self, changes: &[PodChange], outcome: &mut Outcome) {
        for PodChange { pod, mark, is_on } in changes {
            let written = match mark {
                Mark::OpenGate => self.writer.set_gate(pod, *is_on).await,
                Mark::ReadyLabel => self.writer.set_ready_label(pod, *is_on).await,
            };
            match written {
                Ok(()) => info!(pod, ?mark, is_on, "marked a canary's pod"),
                Err(error) if error.code() == Some(404) => {}
                Err(error) => _ = outcome.release_problem.get_or_insert((format!("Pod {pod:?}"), error.into())),
            }
        }
    }

    async fn put(&self, stack: &AppStack, id: &ChildId, wanted: &Wanted) -> Result<Put, Outdated> {
        if self.reader.cache.children[&id.slot.kind].is_missing().await {
            return Ok(Err(Problem::KindMissing));
        }
        if wanted.cause == Cause::New && wanted.succeeds.is_none() {
            match self.writer.put_child(id, &wanted.creation()).await {
                // An existing object's own node port or share of a quota is refused before its name is.
                Err(error) if matches!(error.code(), Some(403 | 409 | 422)) => {}
                created => return Ok(created.map_err(Problem::from)),
            }
        }
        self.confirm(stack).await?;
        let put = self.put_over_live(stack, id, wanted).await;
        Ok(match &wanted.succeeds {
            Some(old) if is_refused_beside(old, stack, &put) => self.put_in_place_of(old, stack, id, wanted).await,
            _ => put,
        })
    }

    /// ingress-nginx allows each path only once, and takes a moment to see that the old Ingress has gone.
    async fn put_in_place_of(&self, old: &ChildId, stack: &AppStack, id: &ChildId, wanted: &Wanted) -> Put {
        self.prune(stack, old).await?;
        let mut attempt = 0;
        loop {
            let put = self.put_over_live(stack, id, wanted).await;
            if attempt == ATTEMPTS || !is_refused_beside(old, stack, &put) {
                return put;
            }
            sleep(backoff::delay(attempt)).await;
            attempt += 1;
        }
    }

    async fn put_over_live(&self, stack: &AppStack, id: &ChildId, wanted: &Wanted) -> Put {
        let mut attempt = 1;
        loop {
            let replica_sets = match &wanted.rejoins {
                Some(labels) => self.reader.replica_sets(labels).await?,
                None => Vec::new(),
            };
            let live = self.reader.child(id).await?;
            let had_class = id.slot.kind == ChildKind::Ingress && live.as_ref().is_some_and(class::is_set);
            let mut request = wanted.request(&stack.metadata, live, &replica_sets)?;
            if had_class && let Some(question) = class::question(&request.body) {
                let answer = self.reader.api.dry_create(&id.slot.kind.api_resource(), &question).await?;
                class::take_default(&mut request.body, &answer);
            }
            match self.writer.put_child(id, &request).await {
                Err(error) if error.code() == Some(409) && attempt < ATTEMPTS => attempt += 1,
                answer => return Ok(answer?),
            }
        }
    }

    async fn recall(&self, id: &ChildId, outcome: &mut Outcome) -> Result<Option<Change>, Problem> {
        let Some(request) = self.reader.child(id).await?.as_ref().and_then(Request::recalling) else { return Ok(None) };
        let (live, change) = self.writer.put_child(id, &request).await?;
        outcome.note_recall(live);
        Ok(change)
    }

    /// Deletes a child that is no longer wanted, if it still is the stack's.
    async fn prune(&self, stack: &AppStack, id: &ChildId) -> Result<Option<Change>, Problem> {
        let live = self.reader.child(id).await?.filter(|live| claim(&stack.metadata, &live.metadata).is_ok());
        let Some(live) = live else { return Ok(None) };
        Ok(self.writer.delete_child(id, live.metadata.resource_version).await?.then_some(Change::Deleted))
    }
}

fn is_refused_beside(old: &ChildId, stack: &AppStack, put: &Put) -> bool {
    let namespace = stack.metadata.namespace.as_deref().unwrap_or_default();
    matches!(put, Err(Problem::Forbidden(words)) if duplicated_ingress(words, namespace) == Some(&old.name))
}
