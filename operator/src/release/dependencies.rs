//! Whether the stacks in `dependsOn` let a new revision go ahead.

use std::collections::HashSet;

use appstack::{AppStack, Dependency, diagnosis::after, status::Reason};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

use super::config::SETTLES_FOR;
use crate::model::{Observed, Peer, Peers};

#[derive(Debug, PartialEq, Eq)]
pub enum Blocker {
    /// `why` ends a sentence about that stack.
    Stack { name: String, why: String },
    /// The stacks that each wait for the next.
    Cycle(String),
    /// The apply that changed this stack may be about to change a dependency, which until then looks Ready.
    Settling { until: Timestamp },
}

fn is_waiting(peer: &Peer) -> bool {
    peer.unready.as_deref() == Some(Reason::WaitingForDependency.as_str())
}

/// Why `dependent` cannot go ahead of `peer`, as the end of a sentence.
fn objection(dependent: &Peer, dependency: &Dependency, peer: Option<&Peer>) -> Option<String> {
    let Some(peer) = peer else { return Some("does not exist".to_owned()) };
    if dependency.same_image == Some(true) && peer.image != dependent.image {
        return Some(format!("has the image {}, not {}", peer.image, dependent.image));
    }
    if let Some(key) = &dependency.match_label {
        match (dependent.labels.get(key), peer.labels.get(key)) {
            (None, _) => return Some(format!("must match the label {key}, which this stack lacks")),
            (Some(ours), theirs) if theirs != Some(ours) => {
                return Some(format!("does not have the label {key}={ours} yet"));
            }
            _ => {}
        }
    }
    peer.unready.as_ref().map(|reason| format!("is not Ready ({reason})"))
}

pub fn wait(observed: &Observed, now: Timestamp) -> Option<Blocker> {
    let until = observed.carried.wanted_since.map(|(_, since)| after(since, SETTLES_FOR)).filter(|until| now < *until);
    blocker(&observed.stack, &observed.peers).or(until.map(|until| Blocker::Settling { until }))
}

fn blocker(stack: &AppStack, peers: &Peers) -> Option<Blocker> {
    let (this, name) = (Peer::of(stack), stack.name_any());
    let peer = |name: &str| peers.get(name).and_then(Option::as_ref);
    let (blocker, why) = this
        .dependencies
        .iter()
        .find_map(|dependency| Some((&dependency.name, objection(&this, dependency, peer(&dependency.name))?)))?;

    // A way back to this stack through stacks that each wait for the next.
    let (mut paths, mut visited) = (vec![(&this, vec![&*name])], HashSet::new());
    while let Some((from, path)) = paths.pop() {
        for next in from
            .dependencies
            .iter()
            .filter(|next| next.name == name || objection(from, next, peer(&next.name)).is_some())
        {
            let path = [&*path, &[&*next.name]].concat();
            if next.name == name {
                return Some(Blocker::Cycle(path.join(" -> ")));
            }
            let waiting = peer(&next.name).filter(|peer| is_waiting(peer) && visited.insert(&next.name));
            paths.extend(waiting.map(|peer| (peer, path)));
        }
    }
    Some(Blocker::Stack { name: blocker.clone(), why })
}
