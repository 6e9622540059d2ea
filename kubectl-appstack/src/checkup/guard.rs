//! Whether the CRD, and so every application, is safe from being deleted by mistake.

use appstack::guard::{ALLOW_DELETION, CRD, NAME, Part};
use kube::ResourceExt;

use super::{Facts, Finding, Grade, fine, unknown};

pub(super) fn check(facts: &Facts) -> Finding {
    let definition = match &facts.definition {
        Ok(Some(definition)) => definition,
        Ok(None) => return Grade::Unknown.because("there is no CRD to guard", "install the CRD"),
        Err(error) => return unknown("get customresourcedefinitions", error),
    };
    if definition.annotations().get(ALLOW_DELETION).is_some_and(|value| value == "true") {
        return Grade::Warning.because(
            "the CRD is annotated to allow its deletion, which deletes every application",
            format!("unless you are removing AppStack, run: kubectl annotate crd {CRD} {ALLOW_DELETION}-"),
        );
    }
    for (part, live) in Part::BOTH.into_iter().zip(&facts.guard) {
        let resource = part.api_resource();
        let fault = match live {
            Ok(Some(live)) if part.is_intact(live) => continue,
            Ok(Some(_)) => "is not as this version makes it",
            Ok(None) => "is missing",
            Err(error) => return unknown(&format!("get {}", resource.plural), error),
        };
        let message = format!("the {} {NAME} {fault}, so deleting the CRD may delete every application", resource.kind);
        return Grade::Warning.because(message, fix(facts));
    }
    fine("the CRD cannot be deleted by mistake")
}

fn fix(facts: &Facts) -> String {
    if facts.servers.as_ref().is_ok_and(|servers| servers.mounted_certificate().is_some()) {
        return "with cert-manager the chart applies it, so run helm upgrade again".into();
    }
    let namespace = &facts.operator_namespace;
    format!("the webhook should apply it; see why not with: kubectl logs deployment/appstack-webhook -n {namespace}")
}
