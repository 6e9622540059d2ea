//! Whether the stacks in `dependsOn` let a new revision go ahead.

use std::collections::{BTreeMap, HashSet};

use appstack::{
    AppStack, Dependency, StringMap,
    status::{ConditionType, Reason},
};
use kube::ResourceExt;

use super::Wait;

/// What dependents read of a stack.
#[derive(Clone, Debug, PartialEq)]
pub struct Peer {
    image: String,
    labels: StringMap,
    /// The reason, if it is not Ready.
    unready: Option<String>,
    pub dependencies: Vec<Dependency>,
}

/// Every stack that one depends on, directly or not. `None` for one that does not exist.
pub type Peers = BTreeMap<String, Option<Peer>>;

impl Peer {
    pub fn of(stack: &AppStack) -> Self {
        let reason = stack.current_condition(ConditionType::Ready).map_or("Pending", |ready| &ready.reason);
        Self {
            image: stack.spec.image().to_owned(),
            labels: stack.labels().clone(),
            unready: (!stack.is(ConditionType::Ready)).then(|| reason.to_owned()),
            dependencies: stack.spec.dependencies().to_vec(),
        }
    }

    fn is_waiting(&self) -> bool {
        self.unready.as_deref() == Some(Reason::WaitingForDependency.as_str())
    }

    /// Why this stack cannot go ahead of `peer`, as the end of a sentence.
    fn objection(&self, dependency: &Dependency, peer: Option<&Self>) -> Option<String> {
        let Some(peer) = peer else { return Some("does not exist".to_owned()) };
        if dependency.same_image == Some(true) && peer.image != self.image {
            return Some(format!("has the image {}, not {}", peer.image, self.image));
        }
        if let Some(key) = &dependency.match_label {
            match (self.labels.get(key), peer.labels.get(key)) {
                (None, _) => return Some(format!("must match the label {key}, which this stack lacks")),
                (Some(ours), theirs) if theirs != Some(ours) => {
                    return Some(format!("does not have the label {key}={ours} yet"));
                }
                _ => {}
            }
        }
        peer.unready.as_ref().map(|reason| format!("is not Ready ({reason})"))
    }
}

pub fn blocker(stack: &AppStack, peers: &Peers) -> Option<Wait> {
    let (this, name) = (Peer::of(stack), stack.name_any());
    let peer = |name: &str| peers.get(name).and_then(Option::as_ref);
    let (blocker, why) = this
        .dependencies
        .iter()
        .find_map(|dependency| Some((&dependency.name, this.objection(dependency, peer(&dependency.name))?)))?;

    // A way back to this stack through stacks that each wait for the next.
    let (mut paths, mut visited) = (vec![(&this, vec![&*name])], HashSet::new());
    while let Some((from, path)) = paths.pop() {
        for next in from
            .dependencies
            .iter()
            .filter(|next| next.name == name || from.objection(next, peer(&next.name)).is_some())
        {
            let path = [&*path, &[&*next.name]].concat();
            if next.name == name {
                return Some(Wait::Cycle(path.join(" -> ")));
            }
            let waiting = peer(&next.name).filter(|peer| peer.is_waiting() && visited.insert(&next.name));
            paths.extend(waiting.map(|peer| (peer, path)));
        }
    }
    Some(Wait::Dependency { name: blocker.clone(), why })
}
