//! Executes a plan.

use std::time::Instant;

use appstack::{
    child::{Claim, claim, creation, rejoin, replacement},
    status::ChildRecord,
};
use k8s_openapi::api::apps::v1::ReplicaSet;
use kube::{Resource, api::ApiResource};
use tracing::{info, warn};

use super::{Outdated, Writer};
use crate::{
    cache::{LiveChild, Wire},
    outcome::{Change, Outcome, Problem},
    plan::{Cause, Plan, Wanted, Write},
};

/// A Deployment's controller writes its status often during a rollout, and so wins a race or two.
const ATTEMPTS: usize = 4;

type Written = (ChildRecord, LiveChild);

impl Writer<'_> {
    pub async fn execute(&self, plan: &Plan, outcome: &mut Outcome) -> Result<(), Outdated> {
        for write in &plan.writes {
            let subject = write.subject();
            // This also keeps a child from being pruned when its successor could not be written.
            if outcome.blocks(subject.kind) {
                continue;
            }
            let result = match write {
                Write::Put(_) if self.cache.children[&subject.kind].is_missing() => Err(Problem::KindMissing),
                Write::Put(wanted) => {
                    let written = if let Some(created) = self.create_new(wanted).await.transpose() {
                        created
                    } else {
                        self.confirm().await?;
                        self.put(wanted).await
                    };
                    written.map(|(written, change)| {
                        outcome.written.push(written);
                        change
                    })
                }
                Write::Delete(live) => {
                    self.confirm().await?;
                    self.prune(live).await
                }
            };
            match result {
                Ok(None) => {}
                Ok(Some(change)) => {
                    info!(kind = %subject.kind, name = subject.name, ?change, "wrote a child");
                    outcome.changes.push((subject, change));
                }
                Err(problem) => {
                    // The others last, and are logged once, as events.
                    if let Problem::Transient(error) = &problem {
                        warn!(kind = %subject.kind, name = subject.name, error, "cannot write a child; retrying");
                    }
                    outcome.problems.push((subject, problem));
                }
            }
        }
        Ok(())
    }

    /// Creates a new stack's child in one call. `None` means that it takes the careful way of [`Self::put`].
    async fn create_new(&self, wanted: &Wanted) -> Result<Option<(Written, Option<Change>)>, Problem> {
        if wanted.cause != Cause::New {
            return Ok(None);
        }
        let sent = Instant::now();
        match self.create(&wanted.child.kind.api_resource(), &creation(&wanted.child, wanted.autoscaled_start)).await {
            Ok(answer) => Ok(Some((self.record(wanted, &answer, sent), Some(Change::Created)))),
            // An existing object's own node port or share of a quota is refused before its name is.
            Err(error) if matches!(error.code(), Some(403 | 409 | 422)) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// Reads the object of the child's name, and creates it or, if the stack may, replaces it.
    async fn put(&self, wanted: &Wanted) -> Result<(Written, Option<Change>), Problem> {
        let (resource, name) = (wanted.child.kind.api_resource(), &wanted.child.name);
        let has_drifted = wanted.cause == Cause::Drifted;
        let mut attempt = 1;
        loop {
            let live = self.get(&resource, name).await?;
            let version = live.as_ref().and_then(|live| live.metadata.resource_version.clone());
            let sent = Instant::now();
            let (answer, change) = match live {
                None => (
                    self.create(&resource, &creation(&wanted.child, wanted.autoscaled_start)).await,
                    if has_drifted { Change::Recreated } else { Change::Created },
                ),
                Some(live) => {
                    let claim = claim(&self.stack, &live.metadata)?;
                    let change = match claim {
                        Claim::Offered if !wanted.may_take_over => {
                            return Err(Problem::Transient("its template is not a revision yet".to_owned()));
                        }
                        Claim::Offered => Change::TakenOver,
                        Claim::Owned if has_drifted => Change::Reverted,
                        Claim::Owned => Change::Updated,
                    };
                    let mut object = replacement(&wanted.child, wanted.autoscaled_start, live, claim);
                    if let Some(labels) = &wanted.rejoins {
                        rejoin(&mut object, &self.list(&ApiResource::erase::<ReplicaSet>(&()), labels).await?);
                    }
                    (self.replace(&resource, name, &object).await, change)
                }
            };
            match answer {
                Ok(answer) => {
                    let change = (answer.meta().resource_version != version).then_some(change);
                    return Ok((self.record(wanted, &answer, sent), change));
                }
                Err(error) if error.code() == Some(409) && attempt < ATTEMPTS => attempt += 1,
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// Deletes a child that is no longer wanted, if it still is the stack's.
    async fn prune(&self, cached: &LiveChild) -> Result<Option<Change>, Problem> {
        let resource = cached.kind.api_resource();
        let live = self.get(&resource, &cached.name).await?;
        let Some(live) = live.filter(|live| claim(&self.stack, &live.metadata).is_ok()) else {
            return Ok(None);
        };
        Ok(self.delete(&resource, &cached.name, live.metadata.resource_version).await?.then_some(Change::Deleted))
    }

    fn record(&self, wanted: &Wanted, answer: &Wire, sent: Instant) -> Written {
        let live = self.cache.children[&wanted.child.kind].record(answer, sent);
        (wanted.record(&live), live)
    }
}
