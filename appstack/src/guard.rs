//! The admission policy that refuses to delete the CRD, and with it every application, until the CRD is annotated.

use k8s_openapi::api::admissionregistration::v1::{ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding};
use kube::api::{ApiResource, DynamicObject};
use serde_json::{Value, json};

pub const CRD: &str = "appstacks.apps.htunn.io";
/// Of the policy, and of its binding.
pub const NAME: &str = "appstack-crd-guard";
/// Annotation on the CRD: with the value `true`, it may be deleted.
pub const ALLOW_DELETION: &str = "apps.htunn.io/allow-deletion";

/// Neither does anything without the other.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    Policy,
    Binding,
}

impl Part {
    pub const BOTH: [Self; 2] = [Self::Policy, Self::Binding];

    pub fn api_resource(self) -> ApiResource {
        match self {
            Self::Policy => ApiResource::erase::<ValidatingAdmissionPolicy>(&()),
            Self::Binding => ApiResource::erase::<ValidatingAdmissionPolicyBinding>(&()),
        }
    }

    /// With its defaults spelled out, so that it equals what the API server stores.
    pub fn spec(self) -> Value {
        match self {
            Self::Policy => policy(),
            Self::Binding => json!({"policyName": NAME, "validationActions": ["Deny"]}),
        }
    }

    pub fn is_intact(self, live: &DynamicObject) -> bool {
        live.data["spec"] == self.spec()
    }
}

fn policy() -> Value {
    json!({
        "failurePolicy": "Fail",
        "matchConstraints": {
            "matchPolicy": "Equivalent",
            "namespaceSelector": {},
            "objectSelector": {},
            "resourceRules": [{
                "apiGroups": ["apiextensions.k8s.io"],
                "apiVersions": ["*"],
                "resources": ["customresourcedefinitions"],
                "operations": ["DELETE"],
                "scope": "*",
            }],
        },
        // `resourceNames` would miss the deletion of a whole collection, whose request has no name.
        "matchConditions": [{"name": "is-the-crd", "expression": format!("oldObject.metadata.name == '{CRD}'")}],
        "validations": [{
            "expression": format!("oldObject.metadata.?annotations[?'{ALLOW_DELETION}'].orValue('') == 'true'"),
            "message": format!(
                "deleting this CRD deletes every AppStack and its pods. To keep the pods, first run `kubectl delete \
                 appstacks --all --all-namespaces --cascade=orphan`. To allow the deletion, run `kubectl annotate crd \
                 {CRD} {ALLOW_DELETION}=true`"
            ),
            "reason": "Forbidden",
        }],
    })
}
