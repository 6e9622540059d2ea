//! What a user does to the cluster, with kubectl or the plugin.

use appstack::{Digest, keys, render::ChildKind};
use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::SignedDuration};
use kube::ResourceExt;
use serde_json::{Value, json};

use super::{cluster::Cluster, event::HandEdit, pod::Mishap};
use crate::{
    fixtures::{at, stack},
    model::{ConfigState, Role, Slot},
};

impl Cluster {
    pub fn edit_spec(&mut self, edit: &Value) {
        json_patch::merge(&mut self.spec, edit);
        let spec = stack(&self.spec).spec;
        *self.stack.metadata.generation.get_or_insert(0) += i64::from(spec != self.stack.spec);
        self.stack.spec = spec;
    }

    pub fn edit_config(&mut self, content: Option<u8>) {
        let content = content.map(|content| Digest::of(&content));
        if content != self.config.content {
            self.config = ConfigState { content, ..ConfigState::of(None, at(self.now)) };
        }
    }

    pub fn retry(&mut self) {
        self.stack.annotations_mut().insert(keys::RETRY.to_owned(), self.version.to_string());
    }

    /// Writes the annotation of `promote` or `abort`, as the plugin does.
    pub fn mark_head(&mut self, key: &str, with_step: bool) {
        if let Some(head) = self.history().head() {
            let step = head.unpassed_canary().filter(|_| with_step).map(|canary| canary.step);
            self.stack.annotations_mut().insert(key.to_owned(), head.request(step, at(self.now)));
        }
    }

    pub fn restart(&mut self, is_direct: bool) {
        let now = at(self.now) + SignedDuration::from_micros(self.version.try_into().unwrap());
        if is_direct {
            let template = json!({"metadata": {"annotations": {keys::RESTARTED_AT: now}}});
            self.edit_child(&Slot::workload(&Role::Main), &json!({"spec": {"template": template}}));
        } else {
            self.stack.annotations_mut().insert(keys::RESTART.to_owned(), now.to_string());
        }
    }

    pub fn edit_by_hand(&mut self, edit: HandEdit) {
        let main = Slot::workload(&Role::Main);
        match edit {
            HandEdit::Unhold => {
                self.edit_child(
                    &Slot::main(ChildKind::Service),
                    &json!({"spec": {"selector": {keys::REVISION: null}}}),
                );
            }
            HandEdit::RolloutUndo => {
                if let Some(template) = self.earlier_template.clone() {
                    self.edit_child(&main, &json!({"spec": {"template": null}}));
                    self.edit_child(&main, &json!({"spec": {"template": template}}));
                }
            }
            HandEdit::Scale(replicas) => self.edit_child(&main, &json!({"spec": {"replicas": replicas}})),
        }
    }

    pub fn delete_serving_revision(&mut self) {
        let has_orphans = self.children.values().any(|(_, live)| live.is_orphan);
        if let Some(serving) = self.history().serving().filter(|_| !has_orphans) {
            self.delete_kept(&serving.name(&self.stack));
        }
    }

    /// The simulation cannot adopt, so neither this nor a deletion leaves an orphan whose revision is gone.
    pub fn can_orphan(&self) -> bool {
        self.knows(self.deployed(&Role::Main).map(|(template, _)| template))
    }

    pub fn recreate(&mut self, orphans: bool) {
        let (orphans, ownerless) = (orphans && self.can_orphan(), json!({"metadata": {"ownerReferences": null}}));
        for (name, (_, kept)) in self.kept.clone() {
            if orphans { drop(self.store_kept(kept.kind, &name, &ownerless)) } else { self.delete_kept(&name) }
        }
        for slot in self.children.keys().cloned().collect::<Vec<_>>() {
            if orphans { self.edit_child(&slot, &ownerless) } else { self.delete_child(&slot) }
        }
        (self.stack.metadata.uid, self.stack.status) = (Some(self.version.to_string()), None);
        self.stack.metadata.creation_timestamp = Some(Time(at(self.now)));
    }

    fn edit_child(&mut self, slot: &Slot, patch: &Value) {
        let Some((mut object, _)) = self.children.get(slot).cloned() else { return };
        json_patch::merge(&mut object, patch);
        object["metadata"]["generation"] = json!(object["metadata"]["generation"].as_i64().unwrap_or(0) + 1);
        self.store_child(slot.clone(), object);
    }

    pub fn strike(&mut self, mishap: Mishap, count: usize) {
        for pod in self.pods.iter_mut().rev().take(count) {
            pod.mishap.get_or_insert((mishap, self.now));
        }
        self.pods.retain(|pod| !matches!(pod.mishap, Some((Mishap::Eviction, _))));
    }
}
