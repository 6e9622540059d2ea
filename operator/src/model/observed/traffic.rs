//! Who gets traffic, as the Services and the routes have it now.

use std::net::IpAddr;

use appstack::{
    CanaryStep, Digest, Split,
    diagnosis::after,
    render::{self, ChildKind, PROXIES_FOLLOW_WITHIN},
};
use k8s_openapi::jiff::Timestamp;

use super::Observed;
use crate::model::{
    Acceptance, ChildId, Exposure, GATEWAY_ANSWERS_WITHIN, LiveChild, Role, Route, Selected, Selection, Slot,
};

/// For how long the ways to the canary have been as they are. A new operator starts counting again.
#[derive(Clone, Debug, PartialEq)]
pub struct Settling {
    of: Digest,
    ends_at: Timestamp,
    is_over: bool,
    /// The route gives the canary a weight, or did when its Gateway last answered. A new operator assumes that it did.
    may_have_weight: bool,
}

/// A Gateway that has not answered for one of the stack's routes.
pub struct Silence<'a> {
    pub route: ChildId,
    pub parent: &'a str,
}

impl Observed {
    /// Those that a restore has left with no owner lead requests just the same. One under another name is somebody's
    /// copy, such as `kubectl expose` makes.
    fn in_use(&self, slot: Slot) -> impl Iterator<Item = &LiveChild> {
        let orphans = self.children.iter().filter(|live| {
            let is_named =
                || live.slot.role != Role::Main || *live.name == render::child_name(&self.stack, live.slot.kind);
            live.is_orphan && !live.deleting && is_named()
        });
        self.owned().chain(orphans).filter(move |live| live.slot == slot)
    }

    fn of_canary(&self, kind: ChildKind) -> Option<&LiveChild> {
        self.in_use(Slot { role: Role::Canary, kind }).next()
    }

    /// There are two while the Service is being renamed.
    pub fn main_services(&self) -> impl Iterator<Item = &LiveChild> {
        self.owned().filter(|live| live.slot == Slot::main(ChildKind::Service))
    }

    fn selections(&self) -> impl Iterator<Item = &Selection> {
        self.in_use(Slot::main(ChildKind::Service)).filter_map(|live| Some(&**live.selection()?))
    }

    /// Without the canary's Service, a second backend is not the canary.
    fn routes_beside_canary(&self) -> impl Iterator<Item = &Route> {
        let routes = self.in_use(Slot::main(ChildKind::HttpRoute)).filter_map(LiveChild::route);
        routes.filter(|_| self.of_canary(ChildKind::Service).is_some())
    }

    /// It keeps the name that it has. Users may have a Service of their own under the usual one.
    pub fn canary_service_name(&self) -> String {
        let is_taken = |name: &str| self.neighbours.services.iter().any(|other| *other.service == *name);
        let present = self.of_canary(ChildKind::Service).map(|live| live.name.to_string());
        present.unwrap_or_else(|| render::canary_service_name(&self.stack, is_taken))
    }

    /// The canary's Deployment and its Service.
    pub fn canary_backends(&self) -> impl Iterator<Item = &LiveChild> {
        [ChildKind::Deployment, ChildKind::Service].into_iter().filter_map(|kind| self.of_canary(kind))
    }

    /// How many pods the canary's own Service leads to.
    pub fn canary_reach(&self) -> usize {
        // On the local cluster, a simulated pod that answers has a loopback address, which no EndpointSlice may hold.
        let ready = self.live_canary_pods().filter(|pod| pod.ready_since.is_some());
        let simulated = ready.filter_map(|pod| pod.canary?.address).filter(IpAddr::is_loopback).count();
        self.of_canary(ChildKind::Service).map_or(0, |_| self.canary_endpoints + simulated)
    }

    pub fn split(&self) -> Split {
        self.canary_record().map_or(Split::Pods, |record| record.split(&self.stack.spec))
    }

    pub fn selected(&self) -> Selected {
        self.selections().map(|selection| selection.selected).max().unwrap_or(Selected::Main)
    }

    /// The canary's weight, if it is one of the route's backends.
    pub fn weight(&self) -> Option<u8> {
        self.routes_beside_canary().filter_map(|route| route.weight).max()
    }

    pub fn has_preview_header(&self) -> bool {
        self.routes_beside_canary().any(|route| route.has_preview_header)
    }

    /// The kinds of the canary's own Ingress and route that exist.
    pub fn preview_kinds(&self) -> impl Iterator<Item = ChildKind> {
        [ChildKind::Ingress, ChildKind::HttpRoute].into_iter().filter(|kind| self.of_canary(*kind).is_some())
    }

    pub fn is_previewed(&self) -> bool {
        self.has_preview_header() || self.preview_kinds().next().is_some()
    }

    /// The most that any Service or route gives the canary.
    pub fn exposure(&self) -> Exposure {
        match (self.selected(), self.weight()) {
            (Selected::Canary, _) => Exposure::All,
            (_, Some(weight @ 1..)) => Exposure::Weight(weight),
            (Selected::Both, _) => Exposure::Pods,
            (Selected::Main, _) => Exposure::None,
        }
    }

    /// Whether the stack's Services, its route and the canary's readiness gates all give it this exposure.
    pub fn is_routed(&self, exposure: Exposure) -> bool {
        let mut gates = self.live_canary_pods().filter_map(|pod| pod.canary?.is_gate_open);
        self.selections().all(|service| service.selected == exposure.selected())
            && gates.all(|is_open| is_open == (exposure.selected() != Selected::Main))
            && self.weight().unwrap_or(0) == exposure.weight(self.split())
    }

    /// Whether some requests can go only to the canary, and would fail without it.
    pub fn names_canary(&self) -> bool {
        self.selected() == Selected::Canary || self.weight().is_some() || self.is_previewed()
    }

    /// What the Gateways say of the role's route, if it has one. Of two, the new one is the one not accepted yet.
    pub fn acceptance(&self, role: Role) -> Option<&Acceptance> {
        let all = self.in_use(Slot { role, kind: ChildKind::HttpRoute }).filter_map(LiveChild::acceptance);
        all.min_by_key(|acceptance| **acceptance == Acceptance::Accepted)
    }

    fn silence(&self) -> Option<Silence<'_>> {
        let routes = [Role::Main, Role::Canary].map(|role| self.in_use(Slot { role, kind: ChildKind::HttpRoute }));
        routes.into_iter().flatten().find_map(|live| match live.acceptance()? {
            Acceptance::Pending(parent) => Some(Silence { route: live.id(), parent }),
            _ => None,
        })
    }

    /// One that has lasted too long, while there is a canary.
    pub fn overdue_silence(&self) -> Option<Silence<'_>> {
        self.carried.settling.as_ref().filter(|settling| settling.is_over).and(self.silence())
    }

    /// Whether the proxies must by now do what the Services and the routes say.
    pub fn has_settled(&self) -> bool {
        self.carried.settling.as_ref().is_none_or(|settling| settling.is_over && self.silence().is_none())
    }

    /// Whether removing the canary could fail a request. A silent Gateway is waited for only if it may still have a
    /// weight for the canary.
    pub fn is_canary_in_use(&self) -> bool {
        self.names_canary() || self.carried.settling.as_ref().is_some_and(|it| !it.is_over || it.may_have_weight)
    }

    pub fn settles_at(&self) -> Option<Timestamp> {
        self.carried.settling.as_ref().filter(|settling| !settling.is_over).map(|settling| settling.ends_at)
    }

    /// Call it whenever the children have been read or written.
    pub fn note_routing(&mut self, now: Timestamp) {
        let (spec, earlier) = (&self.stack.spec, self.carried.settling.take());
        let may_be_named = spec.routes_to_canary() || spec.canary_steps().iter().any(CanaryStep::takes_all);
        if self.canary_backends().next().is_none() || !(earlier.is_some() || may_be_named || self.names_canary()) {
            return;
        }
        let is_silent = self.silence().is_some();
        let of = Digest::of(&(self.selected() == Selected::Canary, self.weight(), self.is_previewed(), is_silent));
        let wait = if is_silent { GATEWAY_ANSWERS_WITHIN } else { PROXIES_FOLLOW_WITHIN };
        let had_weight = earlier.as_ref().is_none_or(|earlier| earlier.may_have_weight);
        let may_have_weight = self.weight() > Some(0) || (had_weight && is_silent);
        let ends_at = earlier.filter(|earlier| earlier.of == of).map_or(after(now, wait), |earlier| earlier.ends_at);
        self.carried.settling = Some(Settling { of, ends_at, is_over: ends_at <= now, may_have_weight });
    }
}
