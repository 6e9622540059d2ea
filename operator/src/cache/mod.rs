//! What the watches have seen, cut down to what planning reads.

mod limit_range;
mod stack;
mod store;
mod watch;

use std::{collections::BTreeMap, sync::Arc};

use appstack::{
    AppStack, keys,
    render::{ChildKind, NamespaceDefaults},
};
use k8s_openapi::api::core::v1::LimitRange;
use kube::{Client, core::ApiResource};
use tokio::{sync::mpsc::UnboundedSender, task::JoinSet};

use self::{limit_range::CachedLimitRange, stack::CachedStack, watch::Watches};
pub use self::{
    store::{Projection, Store},
    watch::Signal,
};
use crate::{child::LiveChild, key::Key, observed::Observed};

/// One cache for the whole cluster, or one for each watched namespace, in order.
pub struct Caches(Vec<(Option<String>, Cache)>);

impl Caches {
    /// Each of the watches sends [`Signal::Synced`] once, and never ends.
    pub fn start(client: &Client, namespaces: &[String], signals: &UnboundedSender<Signal>) -> (Self, JoinSet<()>) {
        let mut scopes: Vec<_> = namespaces.iter().cloned().map(Some).collect();
        scopes.sort();
        scopes.dedup();
        if scopes.is_empty() {
            scopes.push(None);
        }
        let mut tasks = JoinSet::new();
        let caches = scopes.into_iter().map(|scope| {
            let cache = Cache::start(&mut Watches { client, namespace: scope.as_deref(), signals, tasks: &mut tasks });
            (scope, cache)
        });
        (Self(caches.collect()), tasks)
    }

    /// The cache of a namespace that one of the watches has named.
    pub fn of(&self, namespace: &str) -> &Cache {
        let after = self.0.partition_point(|(scope, _)| scope.as_deref() <= Some(namespace));
        &self.0[after - 1].1
    }
}

pub struct Cache {
    pub stacks: Arc<Store<CachedStack>>,
    pub children: BTreeMap<ChildKind, Arc<Store<LiveChild>>>,
    limit_ranges: Arc<Store<CachedLimitRange>>,
}

impl Cache {
    fn start(watches: &mut Watches) -> Self {
        Self {
            stacks: watches.start(ApiResource::erase::<AppStack>(&()), None, ()),
            children: ChildKind::ALL
                .map(|kind| (kind, watches.start(kind.api_resource(), Some(keys::STACK), kind)))
                .into(),
            limit_ranges: watches.start(ApiResource::erase::<LimitRange>(&()), None, ()),
        }
    }

    pub fn observe(&self, key: &Key) -> Option<Observed> {
        let (stack, unreadable) = self.stacks.get(key)?.decode();
        let cpu_request = self.limit_ranges.shared_in(key).iter().any(|range| range.supplies_cpu_request);
        Some(Observed {
            stack,
            unreadable,
            children: self.children.values().flat_map(|store| store.of_stack(key)).collect(),
            namespace: NamespaceDefaults { cpu_request },
        })
    }
}
