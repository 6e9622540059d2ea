//! What the status says of the Secrets that a stack follows.

use appstack::{Abilities, diagnosis::Diagnosis, status::Reason};

use k8s_openapi::jiff::{SignedDuration, Timestamp};

use crate::model::Observed;

/// Long enough for a weekend.
const SUSPECTED_FOR: SignedDuration = SignedDuration::from_hours(72);

pub fn missing(observed: &Observed) -> Option<Diagnosis> {
    let first = observed.stack.spec.rollout().follow_secrets().first().filter(|_| observed.invalid.is_empty())?;
    let message = match &observed.secrets {
        None => format!("Secret {first:?} cannot be followed: {}", Abilities::NO_SECRETS),
        Some(secrets) => {
            format!("the followed Secret {:?} does not exist", secrets.iter().find(|(_, it)| it.is_none())?.0)
        }
    };
    Some(Diagnosis { reason: Reason::SecretMissing, message })
}

/// For a message about pods that fail, if a Secret has changed since their release.
pub fn remark(observed: &Observed, now: Timestamp) -> Option<String> {
    let record = &observed.history.head()?.record;
    let restart = record.past.restarts.log.iter().rfind(|it| !it.secrets.is_empty());
    let restart = restart.filter(|it| it.at >= record.origin.opened_at && now.duration_since(it.at) < SUSPECTED_FOR)?;
    let names: Vec<_> = restart.secrets.iter().map(|name| format!("{name:?}")).collect();
    Some(format!("; pods were restarted at {:.0} because Secret {} changed", restart.at, names.join(", ")))
}
