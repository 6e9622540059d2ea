//! The projections of one kind of object, indexed by the stack that they concern.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
    time::Instant,
};

use appstack::keys;
use kube::{ResourceExt, api::DynamicObject, runtime::watcher::Event};
use parking_lot::Mutex;

use super::watch::{Presence, Signal, Sink};
use crate::{api::Wire, model::Key};

/// Stands in for a stack's name on objects that concern every stack of their namespace.
const SHARED: &str = "";

/// What is kept of an object. A change that leaves it equal wakes nobody.
pub trait Projection: Clone + PartialEq + Send + 'static {
    type Context: Send + Sync;

    fn project(object: DynamicObject, context: &Self::Context) -> Self;

    /// The one stack that the object concerns. `None` means all of its namespace.
    fn stack_of(object: &DynamicObject) -> Option<&str> {
        object.labels().get(keys::STACK).map(String::as_str)
    }

    /// Takes over what only a change between two versions can show.
    fn follow(&mut self, _earlier: &Self) {}

    /// Whether the operator can do without the kind.
    fn is_optional(_: &Self::Context) -> bool {
        false
    }
}

pub struct Store<P: Projection> {
    context: P::Context,
    presence: Presence,
    state: Mutex<State<P>>,
}

struct State<P> {
    /// Boxed, since up to half of a table's places are empty.
    entries: HashMap<Key, Box<Entry<P>>>,
    by_stack: BTreeSet<(Key, Arc<str>)>,
    /// The resource version that the watch has reached.
    reached: u64,
    /// When the last list ended. `None` during a list.
    watching_since: Option<Instant>,
}

struct Entry<P> {
    value: P,
    stack: Key,
    version: u64,
    /// False from the start of a list until the list names the object.
    listed: bool,
}

impl<P: Projection> Store<P> {
    pub fn new(context: P::Context) -> Self {
        let state = State { entries: HashMap::new(), by_stack: BTreeSet::new(), reached: 0, watching_since: None };
        Self { context, presence: Presence::default(), state: Mutex::new(state) }
    }

    /// Whether the cluster lacks the kind. Asking has the watch look again, so nothing polls until a stack needs it.
    pub async fn is_missing(&self) -> bool {
        self.presence.is_missing().await
    }

    pub fn context(&self) -> &P::Context {
        &self.context
    }

    pub fn get(&self, key: &Key) -> Option<P> {
        self.state.lock().entries.get(key).map(|entry| entry.value.clone())
    }

    pub fn of_stack(&self, stack: &Key) -> Vec<P> {
        let state = self.state.lock();
        let names = state.by_stack.range((stack.clone(), Arc::default())..).take_while(|(key, _)| key == stack);
        names
            .map(|(_, name)| Key { namespace: Arc::clone(&stack.namespace), name: Arc::clone(name) })
            .filter_map(|key| Some(state.entries.get(&key)?.value.clone()))
            .collect()
    }

    /// The objects that concern every stack in the namespace of `stack`.
    pub fn shared_in(&self, stack: &Key) -> Vec<P> {
        self.of_stack(&stack.sibling(SHARED))
    }

    /// What `pick` takes of each object in the namespace of `stack`.
    pub fn pick_in<T>(&self, stack: &Key, pick: impl Fn(&P) -> Option<T>) -> Vec<T> {
        let state = self.state.lock();
        let names = state.by_stack.range((stack.sibling(SHARED), Arc::default())..);
        let names = names.take_while(|(key, _)| key.namespace == stack.namespace);
        let key = |name| Key { namespace: Arc::clone(&stack.namespace), name: Arc::clone(name) };
        names.filter_map(|(_, name)| pick(&state.entries.get(&key(name))?.value)).collect()
    }

    /// `None` means every namespace.
    pub fn keys_in(&self, namespace: Option<&str>) -> Vec<Key> {
        let state = self.state.lock();
        state
            .entries
            .keys()
            .filter(|key| namespace.is_none_or(|namespace| *key.namespace == *namespace))
            .cloned()
            .collect()
    }

    /// Takes in the answer to a write of ours ahead of the watch, so that the next pass does not repeat the write.
    ///
    /// An answer that the watch has passed, or that overlaps a list, adds no object: that may be gone by now.
    pub fn absorb(&self, answer: &Wire, sent: Instant) -> P {
        let (mut state, key) = (self.state.lock(), answer.key());
        if let Some(entry) = state.entries.get(&key).filter(|entry| entry.version == answer.version()) {
            return entry.value.clone();
        }
        let entry = self.entry(&key, answer);
        let value = entry.value.clone();
        let is_ahead = state.watching_since.is_some_and(|since| since <= sent) && entry.version > state.reached;
        match state.entries.get(&key).map(|known| (known.version, known.listed)) {
            Some((version, listed)) if version < entry.version => drop(state.insert(key, Entry { listed, ..entry })),
            None if is_ahead => drop(state.insert(key, entry)),
            _ => {}
        }
        value
    }

    fn entry(&self, key: &Key, sent: &Wire) -> Entry<P> {
        let object = sent.parse();
        let stack = key.sibling(P::stack_of(&object).unwrap_or(SHARED));
        Entry { stack, version: sent.version(), listed: true, value: P::project(object, &self.context) }
    }
}

impl<P: Projection> Sink for Store<P> {
    fn apply(&self, event: Event<Wire>) -> Vec<Signal> {
        let mut state = self.state.lock();
        let version = if let Event::Apply(object) = &event { Some(object.version()) } else { None };
        let stacks = match event {
            Event::Init => {
                (state.reached, state.watching_since) = (0, None);
                state.entries.values_mut().for_each(|entry| entry.listed = false);
                Vec::new()
            }
            // Equal or not: an answer absorbed while the watch was broken may hold a change that no pass has seen.
            Event::InitApply(object) => {
                let key = object.key();
                let earlier = state.remove(&key);
                let stack = earlier.as_ref().map(|entry| entry.stack.clone());
                // A list can be older than a write that was answered while it ran.
                let newer = earlier.filter(|entry| entry.version > object.version());
                let entry = newer.map_or_else(|| self.entry(&key, &object), |entry| Entry { listed: true, ..entry });
                stack.into_iter().chain(state.insert(key, entry)).collect()
            }
            Event::InitDone => {
                state.watching_since = Some(Instant::now());
                let gone: Vec<_> =
                    state.entries.iter().filter(|(_, entry)| !entry.listed).map(|(key, _)| key.clone()).collect();
                gone.iter().filter_map(|key| state.remove(key)).map(|entry| entry.stack).collect()
            }
            Event::Apply(object) => state.advance(&object, |state, key| {
                // The echo of our own write is not parsed again.
                if state.entries.get(&key).is_some_and(|entry| entry.version == object.version()) {
                    return Vec::new();
                }
                let entry = self.entry(&key, &object);
                state.insert(key, entry)
            }),
            Event::Delete(object) => {
                state.advance(&object, |state, key| state.remove(&key).map(|entry| entry.stack).into_iter().collect())
            }
        };
        let signal = |stack: Key| match version {
            _ if &*stack.name == SHARED => Signal::Namespace(stack.namespace),
            Some(version) => Signal::Version(stack, version),
            None => Signal::Stack(stack),
        };
        stacks.into_iter().map(signal).collect()
    }

    fn presence(&self) -> Option<&Presence> {
        P::is_optional(&self.context).then_some(&self.presence)
    }
}

impl<P: Projection> State<P> {
    /// Follows the watch by one event, which changes nothing if [`Store::absorb`] is ahead of it.
    fn advance(&mut self, object: &Wire, change: impl FnOnce(&mut Self, Key) -> Vec<Key>) -> Vec<Key> {
        let key = object.key();
        self.reached = object.version();
        match self.entries.get(&key) {
            // Somebody else's change came in with our answer, and no pass has looked at it yet.
            Some(entry) if entry.version > self.reached => vec![entry.stack.clone()],
            _ => change(self, key),
        }
    }

    /// Returns the stacks that see a difference.
    fn insert(&mut self, key: Key, mut entry: Entry<P>) -> Vec<Key> {
        let earlier = self.remove(&key).inspect(|earlier| entry.value.follow(&earlier.value));
        let concerned = match earlier {
            Some(old) if old.stack != entry.stack => vec![old.stack, entry.stack.clone()],
            Some(old) if old.value == entry.value => Vec::new(),
            _ => vec![entry.stack.clone()],
        };
        self.by_stack.insert((entry.stack.clone(), Arc::clone(&key.name)));
        self.entries.insert(key, entry.into());
        concerned
    }

    fn remove(&mut self, key: &Key) -> Option<Entry<P>> {
        let entry = self.entries.remove(key)?;
        self.by_stack.remove(&(entry.stack.clone(), Arc::clone(&key.name)));
        Some(*entry)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    impl Projection for Value {
        type Context = ();

        fn project(mut object: DynamicObject, (): &()) -> Self {
            object.data["value"].take()
        }

        fn stack_of(object: &DynamicObject) -> Option<&str> {
            object.data["stack"].as_str()
        }
    }

    fn object(version: u64, stack: &str, value: &str) -> Wire {
        let metadata = json!({"namespace": "shop", "name": "child", "resourceVersion": version.to_string()});
        serde_json::from_str(&json!({"metadata": metadata, "stack": stack, "value": value}).to_string()).unwrap()
    }

    fn key(stack: &str) -> Key {
        Key::new("shop", stack)
    }

    fn synced() -> Store<Value> {
        let store = Store::new(());
        store.apply(Event::InitDone);
        store
    }

    #[test]
    fn only_a_change_to_the_projection_wakes_the_stack() {
        let store = synced();
        assert_eq!(store.apply(Event::Apply(object(1, "api", "a"))), [Signal::Version(key("api"), 1)]);
        assert_eq!(store.apply(Event::Apply(object(2, "api", "a"))), []);
        assert_eq!(
            store.apply(Event::Apply(object(3, "web", "a"))),
            ["api", "web"].map(|stack| Signal::Version(key(stack), 3))
        );
        assert_eq!((store.of_stack(&key("api")), store.of_stack(&key("web"))), (vec![], vec![json!("a")]));
    }

    #[test]
    fn a_late_event_does_not_undo_our_write_but_does_wake_the_stack() {
        let store = synced();
        store.absorb(&object(5, "api", "ours"), Instant::now());
        assert_eq!(store.apply(Event::Delete(object(4, "api", "theirs"))), [Signal::Stack(key("api"))]);
        assert_eq!(store.of_stack(&key("api")), ["ours"]);
        assert_eq!(store.apply(Event::Apply(object(5, "api", "ours"))), []);
    }

    #[test]
    fn a_write_during_a_list_outlasts_that_list_unless_the_object_is_gone() {
        for is_listed in [true, false] {
            let store = synced();
            store.apply(Event::Apply(object(4, "api", "before")));
            store.apply(Event::Init);
            store.absorb(&object(5, "api", "ours"), Instant::now());
            if is_listed {
                store.apply(Event::InitApply(object(4, "api", "before")));
            }
            store.apply(Event::InitDone);
            assert_eq!(store.get(&key("child")), is_listed.then(|| json!("ours")));
        }
    }

    #[test]
    fn a_late_answer_does_not_bring_back_a_deleted_object() {
        let (store, sent) = (synced(), Instant::now());
        store.apply(Event::Delete(object(6, "api", "ours")));
        store.absorb(&object(5, "api", "ours"), sent);
        store.apply(Event::Init);
        store.absorb(&object(7, "api", "ours"), sent);
        assert_eq!(store.get(&key("child")), None);
    }

    #[test]
    fn a_list_wakes_the_stack_for_a_change_that_only_an_answer_brought() {
        let store = synced();
        store.absorb(&object(5, "api", "edited"), Instant::now());
        store.apply(Event::Init);
        assert!(store.apply(Event::InitApply(object(5, "api", "edited"))).contains(&Signal::Stack(key("api"))));
    }

    #[test]
    fn a_list_reveals_a_deletion_that_the_watch_missed() {
        let store = synced();
        store.apply(Event::Apply(object(1, "api", "a")));
        store.apply(Event::Init);
        assert_eq!(store.of_stack(&key("api")), ["a"]);
        assert_eq!(store.apply(Event::InitDone), [Signal::Stack(key("api"))]);
        assert_eq!(store.get(&key("child")), None);
    }
}
