//! What the servers' accounts may do.

use appstack::render::ChildKind;
use appstack_tests::{Sandbox, eventually};
use serde_json::{Value, json};

use super::{items, list, named, of_kind, render, text};

const VARIANTS: [&[&str]; 3] = [&[], &["watchNamespaces={shop,blog}"], &["certManager.enabled=true"]];

/// Every rule on resources that the chart can grant, with its role.
fn rules() -> Vec<(Value, Value)> {
    let roles = VARIANTS.into_iter().flat_map(|values| of_kind(&render("home", values), "Role"));
    roles
        .flat_map(|role| items(&role["rules"]).iter().map(|rule| (role.clone(), rule.clone())).collect::<Vec<_>>())
        .filter(|(_, rule)| *rule != json!({"nonResourceURLs": ["/metrics"], "verbs": ["get"]}))
        .collect()
}

#[test]
fn no_rule_has_a_wildcard_or_reaches_rbac() {
    for (_, rule) in rules() {
        assert!(!rule.to_string().contains('*'), "{rule}");
        assert!(!items(&rule["apiGroups"]).contains(&json!("rbac.authorization.k8s.io")), "{rule}");
    }
}

#[test]
fn the_only_secret_that_can_be_read_or_changed_is_the_webhooks_own() {
    let mut rules = rules();
    rules.retain(|(_, rule)| items(&rule["resources"]).contains(&json!("secrets")));
    assert!(!rules.is_empty());
    for (role, rule) in rules {
        assert_eq!([&role["kind"], &role["metadata"]["namespace"]], ["Role", "home"]);
        assert!(
            rule["verbs"] == json!(["create"]) || rule["resourceNames"] == json!(["appstack-webhook-tls"]),
            "{rule}"
        );
    }
}

#[test]
fn with_cert_manager_and_no_preflight_the_webhook_has_no_rights() {
    for binding in of_kind(&render("home", &["certManager.enabled=true", "webhook.preflight=false"]), "RoleBinding") {
        assert!(items(&binding["subjects"]).iter().all(|subject| subject["name"] == "appstack-operator"), "{binding}");
    }
}

#[test]
fn preflights_flag_rights_and_policy_come_and_go_together() {
    for values in VARIANTS {
        let objects = render("home", values);
        let pod = &named(&objects, "Deployment", "appstack-webhook")["spec"]["template"]["spec"];
        assert!(items(&pod["containers"][0]["args"]).contains(&json!("--preflight")));
        assert_ne!(pod["automountServiceAccountToken"], false);

        let policy = &named(&objects, "ValidatingAdmissionPolicy", "appstack-webhook-dry-run")["spec"];
        let kinds = |rules: &Value| -> Vec<_> {
            items(rules).iter().map(|rule| json!([rule["apiGroups"], rule["resources"]])).collect()
        };
        let children = ChildKind::ALL.into_iter().chain([ChildKind::Job]).map(ChildKind::api_resource);
        let children: Vec<_> = children.map(|kind| json!([[kind.group], [kind.plural]])).collect();
        assert_eq!(kinds(&policy["matchConstraints"]["resourceRules"]), children);
        let mut roles = of_kind(&objects, "Role");
        roles.retain(|role| role["metadata"]["name"] == "appstack-webhook-preflight");
        assert!(roles.iter().all(|role| kinds(&role["rules"]) == children));
        let scopes: Vec<_> = roles.iter().map(|role| role["metadata"]["namespace"].as_str()).collect();
        let is_limited = values.iter().any(|value| value.starts_with("watchNamespaces"));
        assert_eq!(scopes, if is_limited { vec![Some("shop"), Some("blog")] } else { vec![None] });

        let without = list(&render("home", &[values, &["webhook.preflight=false"]].concat()));
        for trace in ["--preflight", "appstack-webhook-preflight", "appstack-webhook-dry-run"] {
            assert!(!without.contains(trace), "{trace} with {values:?}");
        }
    }
}

#[test]
fn watching_some_namespaces_gives_the_operator_rights_only_there() {
    let [home, watched] = [(); 2].map(|()| Sandbox::without_operator());
    let objects = render(home.namespace(), &[&format!("watchNamespaces={{{}}}", watched.namespace())]);
    for binding in of_kind(&objects, "ClusterRoleBinding") {
        if text(&binding["subjects"][0]["name"]) != "appstack-webhook" {
            let rules = items(&named(&objects, "ClusterRole", text(&binding["roleRef"]["name"]))["rules"]);
            let resources: Value = rules.iter().flat_map(|rule| items(&rule["resources"])).cloned().collect();
            assert_eq!(resources, json!(["tokenreviews", "subjectaccessreviews"]));
        }
    }
    let mut grants = [of_kind(&objects, "Role"), of_kind(&objects, "RoleBinding")].concat();
    grants.retain(|grant| grant["metadata"]["namespace"].is_string());
    watched.kubectl_with_input(&["apply", "--namespace=", "-f", "-"], &list(&grants)).ok();

    let account = format!("--as=system:serviceaccount:{}:appstack-operator", home.namespace());
    let may =
        |place: &Sandbox, verb, what| place.kubectl(&["auth", "can-i", verb, what, &account]).stdout.trim() == "yes";
    eventually("the roles take effect", || {
        (may(&watched, "create", "deployments") && may(&home, "update", "leases/appstack-operator")).then_some(())
    });
    assert!(!may(&home, "create", "deployments"));
    assert!(!may(&home, "update", "leases/another"));
    assert!(!may(&watched, "get", "secrets"));
    assert!(!may(&watched, "update", "appstacks"));
}
