//! One revision, and its stored form: a ControllerRevision whose data never changes.

use std::sync::Arc;

use k8s_openapi::api::core::v1::PodTemplateSpec;
use kube::{ResourceExt, api::DynamicObject};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Phase, Record, config, source::pod_fields};
use crate::{
    AppStack, Digest, Metadata, StringMap, json, keys, plain,
    render::{self, NamespaceDefaults, Rendered},
    status::ServingRevision,
};

/// The version of the data's layout.
const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revision {
    /// The digest of its pod template. It ends the object's name, and labels the pods.
    pub id: Digest,
    /// Of its latest attempt.
    pub number: i64,
    pub image: String,
    /// The name of each ConfigMap's snapshot.
    pub snapshots: StringMap,
    pub record: Record,
    /// Its template was a running Deployment's, and does not have its label.
    pub is_adopted: bool,
    /// As JSON, which is a fraction of the typed size.
    template: Arc<str>,
}

impl Revision {
    /// The revision that a stack's spec renders as, before any attempt.
    pub fn render(stack: &AppStack, contents: &config::Contents, namespace: NamespaceDefaults) -> Self {
        let snapshots = contents
            .iter()
            .map(|(name, content)| (name.clone(), config::snapshot_name(stack, name, *content)))
            .collect();
        let mut template = render::pod_template(stack, namespace);
        config::redirect(template.spec.get_or_insert_default(), &snapshots);
        let mut template = json::to_value(&template);
        let id = Digest::of(&template);
        template["metadata"]["labels"][keys::REVISION] = json!(id);
        Self {
            id,
            number: 0,
            image: stack.spec.image().to_owned(),
            snapshots,
            record: Record::default(),
            is_adopted: false,
            template: template.to_string().into(),
        }
    }

    /// The revision that a running Deployment's template is, before any attempt. `None` for one that cannot be read.
    pub fn adopt(template: &Value) -> Option<Self> {
        let template = json::to_value(&PodTemplateSpec::deserialize(template).ok()?);
        Some(Self {
            id: Digest::of(&("adopted", &template)),
            number: 0,
            image: template["spec"]["containers"][0]["image"].as_str()?.to_owned(),
            snapshots: StringMap::new(),
            record: Record::default(),
            is_adopted: true,
            template: template.to_string().into(),
        })
    }

    /// `None` for an object that is not one of ours.
    pub fn read(object: &DynamicObject) -> Option<Self> {
        let data = &object.data["data"];
        (data["format"] == FORMAT && PodTemplateSpec::deserialize(&data["template"]).is_ok()).then_some(())?;
        Some(Self {
            id: object.name_any().rsplit('-').next()?.parse().ok()?,
            number: object.data["revision"].as_i64()?,
            image: data["source"]["image"].as_str()?.to_owned(),
            snapshots: StringMap::deserialize(&data["snapshots"]).ok()?,
            // Without its record a revision is still good to roll out again.
            record: object
                .annotations()
                .get(keys::RELEASE)
                .and_then(|record| serde_json::from_str(record).ok())
                .unwrap_or_default(),
            is_adopted: data["adopted"] == true,
            template: data["template"].to_string().into(),
        })
    }

    pub fn name(&self, stack: &AppStack) -> String {
        format!("{}-{}", stack.name_any(), self.id)
    }

    /// The object to create, for the stack that this was rendered from.
    pub fn to_object(&self, stack: &AppStack) -> Value {
        let source = if self.is_adopted && self.record.sources.is_empty() {
            plain::pod_fields(&stack.name_any(), &json::to_value(&self.template()))
        } else {
            pod_fields(&stack.spec)
        };
        let mut object = json!({
            "apiVersion": "apps/v1",
            "kind": "ControllerRevision",
            "metadata": render::owned(stack, self.name(stack), Metadata::default()),
            "data": {
                "format": FORMAT,
                "source": source,
                "snapshots": self.snapshots,
                "template": self.template(),
            },
        });
        if self.is_adopted {
            object["data"]["adopted"] = json!(true);
        }
        json_patch::merge(&mut object, &self.to_patch());
        crate::child::list_managed_keys(&mut object);
        object
    }

    /// The merge patch that stores its number and its record.
    pub fn to_patch(&self) -> Value {
        json!({"revision": self.number, "metadata": {"annotations": {keys::RELEASE: json::to_string(&self.record)}}})
    }

    pub fn template(&self) -> PodTemplateSpec {
        // Both constructors have had it in typed form.
        serde_json::from_str(&self.template).unwrap_or_default()
    }

    /// The children around it. The Service follows the ports of the revision that is `serving`, if that is another.
    pub fn children(&self, stack: &AppStack, serving: Option<&Self>) -> Rendered {
        let serving = serving.filter(|serving| serving.id != self.id).map(Self::template);
        let mut rendered = render::around(stack, self.template(), serving.as_ref());
        if let Some(deployment) = rendered.children.first_mut().filter(|_| self.is_adopted) {
            deployment.object["metadata"]["annotations"][keys::REVISION] = json!(self.id);
        }
        rendered
    }

    /// Selects its ReplicaSets among the stack's.
    pub fn selector(&self) -> String {
        let labels = self.template().metadata.and_then(|metadata| metadata.labels).unwrap_or_default();
        let absent = (!labels.contains_key(keys::REVISION)).then(|| format!("!{}", keys::REVISION));
        labels.iter().map(|(key, value)| format!("{key}={value}")).chain(absent).collect::<Vec<_>>().join(",")
    }

    pub fn summary(&self) -> ServingRevision {
        ServingRevision { number: self.number, image: self.image.clone(), stable: self.record.phase == Phase::Stable }
    }
}

impl std::fmt::Display for Revision {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "revision {} ({})", self.number, self.image)
    }
}
