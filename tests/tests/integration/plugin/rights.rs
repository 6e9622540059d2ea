//! Users who have exactly the RBAC that docs/commands.md lists, so that each verb's test also tests its list.

use appstack_tests::{Sandbox, eventually, paths};
use serde_json::json;

/// The flag that impersonates such a user, for one verb.
pub fn as_documented(sandbox: &Sandbox, verb: &str) -> String {
    let manual = std::fs::read_to_string(paths::repository_file("docs/commands.md")).unwrap();
    let section = manual.split("\n## ").find(|section| section.starts_with(&format!("{verb}\n"))).unwrap();
    let rows = section.lines().filter_map(|line| line.strip_prefix("| Needs | ").or(line.strip_prefix("| Uses | ")));
    let rules = rows.filter_map(|row| row.trim_end_matches(" |").split_once(" | ")).flat_map(|(verbs, resources)| {
        resources.split(", ").map(|resource| {
            let (resource, subresource) = resource.split_at(resource.find('/').unwrap_or(resource.len()));
            let (resource, group) = resource.split_once('.').unwrap_or((resource, ""));
            let resource = format!("{resource}{subresource}");
            json!({"apiGroups": [group], "resources": [resource], "verbs": verbs.split(", ").collect::<Vec<_>>()})
        })
    });
    let rules: Vec<_> = rules.collect();

    let (version, metadata) = ("rbac.authorization.k8s.io/v1", json!({"name": verb}));
    let role = json!({"apiVersion": version, "kind": "Role", "metadata": metadata, "rules": rules});
    let (subjects, reference) = (json!([{"kind": "User", "name": verb}]), json!({"kind": "Role", "name": verb}));
    let binding = json!({
        "apiVersion": version,
        "kind": "RoleBinding",
        "metadata": metadata,
        "subjects": subjects,
        "roleRef": reference,
    });
    sandbox.kubectl_with_input(&["create", "--validate=false", "-f", "-"], &format!("{role}{binding}")).ok();
    let [action, resource] = ["verbs", "resources"].map(|list| rules[0][list][0].as_str().unwrap());
    eventually("the role to be in effect", || {
        (sandbox.kubectl(&["auth", "can-i", action, resource, "--as", verb]).code == 0).then_some(())
    });
    format!("--as={verb}")
}
