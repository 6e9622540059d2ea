//! The records of children that a failed write of the status was to store. Without them the next pass would write
//! those children again, and a throttled operator could go round in that circle.

use std::collections::HashMap;

use appstack::{AppStack, status::ChildRecord};
use parking_lot::Mutex;

use crate::key::Key;

#[derive(Default)]
pub struct Unstored(Mutex<HashMap<Key, Entry>>);

struct Entry {
    stack_uid: Option<String>,
    records: Vec<ChildRecord>,
}

impl Unstored {
    pub fn keep(&self, key: &Key, stack: &AppStack, records: Vec<ChildRecord>) {
        self.0.lock().insert(key.clone(), Entry { stack_uid: stack.metadata.uid.clone(), records });
    }

    /// An earlier stack of the same name has nothing to say about this one's children.
    pub fn of(&self, key: &Key, stack: &AppStack) -> Option<Vec<ChildRecord>> {
        self.0.lock().get(key).filter(|entry| entry.stack_uid == stack.metadata.uid).map(|entry| entry.records.clone())
    }

    pub fn forget(&self, key: &Key) {
        self.0.lock().remove(key);
    }
}
