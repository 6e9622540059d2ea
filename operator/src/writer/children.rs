//! Executes a plan.

use std::time::Instant;

use appstack::{
    AppStack,
    child::{Claim, claim, creation, replacement},
    status::ChildRecord,
};
use kube::api::{ApiResource, DynamicObject};
use tracing::{debug, info, warn};

use super::Writer;
use crate::{
    cache::{LiveChild, Projection},
    outcome::{Change, Outcome, Problem},
    plan::{Cause, Plan, Wanted, Write},
};

/// A Deployment's controller writes its status often during a rollout, and so wins a race or two.
const ATTEMPTS: usize = 4;

type Written = (ChildRecord, LiveChild);

/// The plan was made for a stack that has changed since, or may have.
pub struct Outdated;

impl Writer<'_> {
    pub async fn execute(&self, plan: &Plan) -> Result<Outcome, Outdated> {
        let mut outcome = Outcome::default();
        if plan.is_suspended {
            return Ok(outcome);
        }
        let mut is_confirmed = false;
        for write in &plan.writes {
            let subject = write.subject();
            // Nor is a child pruned whose successor could not be written.
            if outcome.blocks(subject.kind) || outcome.has_problem_with(subject.kind) {
                continue;
            }
            let result = match write {
                Write::Put(_) if self.cache.children[&subject.kind].is_missing() => Err(Problem::KindMissing),
                Write::Put(wanted) => {
                    let written = if let Some(created) = self.create_new(wanted).await.transpose() {
                        created
                    } else {
                        self.confirm(&mut is_confirmed).await?;
                        self.put(wanted).await
                    };
                    written.map(|(written, change)| {
                        outcome.written.push(written);
                        change
                    })
                }

                Write::Delete(live) => {
                    self.confirm(&mut is_confirmed).await?;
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
        Ok(outcome)
    }

    /// Watches are not ordered across kinds. A child's deletion or orphaning can arrive before the deletion or
    /// suspension of the stack that explains it, and "repairing" it then would do harm.
    async fn confirm(&self, is_confirmed: &mut bool) -> Result<(), Outdated> {
        if !*is_confirmed {
            let live = self.get(&ApiResource::erase::<AppStack>(&()), &self.key.name).await;
            let live = live.inspect_err(|error| warn!(%error, "cannot read the stack; retrying")).ok().flatten();
            *is_confirmed = live.is_some_and(|DynamicObject { metadata: live, .. }| {
                live.uid == self.stack.uid
                    && live.generation == self.stack.generation
                    && live.deletion_timestamp.is_none()
            });
        }
        if *is_confirmed {
            Ok(())
        } else {
            debug!("the cached stack is out of date");
            Err(Outdated)
        }
    }

    /// Creates a new stack's child in one call. `None` means that it takes the careful way of [`Self::put`].
    async fn create_new(&self, wanted: &Wanted) -> Result<Option<(Written, Option<Change>)>, Problem> {
        if wanted.cause != Cause::New {
            return Ok(None);
        }
        let sent = Instant::now();
        match self.create(&wanted.child.kind.api_resource(), &creation(&wanted.child, wanted.autoscaled_start)).await {
            Ok(answer) => Ok(Some((self.record(wanted, answer, sent), Some(Change::Created)))),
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
                    let claim = claim(self.stack, &live.metadata)?;
                    let change = match claim {
                        Claim::Offered => Change::TakenOver,
                        Claim::Owned if has_drifted => Change::Reverted,
                        Claim::Owned => Change::Updated,
                    };
                    (
                        self.replace(
                            &resource,
                            name,
                            &replacement(&wanted.child, wanted.autoscaled_start, live, claim),
                        )
                        .await,
                        change,
                    )
                }
            };
            match answer {
                Ok(answer) => {
                    let change = (answer.metadata.resource_version != version).then_some(change);
                    return Ok((self.record(wanted, answer, sent), change));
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
        let Some(live) = live.filter(|live| claim(self.stack, &live.metadata).is_ok()) else {
            return Ok(None);
        };
        Ok(self.delete(&resource, &live).await?.then_some(Change::Deleted))
    }

    fn record(&self, wanted: &Wanted, answer: DynamicObject, sent: Instant) -> Written {
        let kind = wanted.child.kind;
        let live = LiveChild::project(answer.clone(), &kind);
        self.cache.children[&kind].record(answer, sent);
        (wanted.record(&live), live)
    }
}
