//! The manual's links, its manifests, and its list of reasons.

use std::fs;
use std::path::{Path, PathBuf};

use appstack::status::Reason;
use appstack::{admission, defaults, schema};
use appstack_tests::paths::repository_file;
use serde_json::{Value, json};

use super::{blocks, parse, text};

fn pages() -> Vec<(PathBuf, String)> {
    let files = ["", "docs"].into_iter().flat_map(|folder| fs::read_dir(repository_file(folder)).unwrap());
    let pages = files.map(|file| file.unwrap().path()).filter(|path| path.extension().is_some_and(|it| it == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn prose(page: &str) -> String {
    page.split("```").step_by(2).collect()
}

/// Whether the file exists, and has a heading that GitHub gives this anchor.
fn leads_somewhere(from: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { from.to_owned() } else { from.with_file_name(file) };
    let anchor_of = |heading: &str| {
        heading.trim().to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    let has_anchor = |page: String| {
        prose(&page)
            .lines()
            .filter(|line| line.starts_with('#'))
            .any(|line| anchor_of(line.trim_start_matches('#')) == anchor)
    };
    if anchor.is_empty() { target.exists() } else { fs::read_to_string(target).is_ok_and(has_anchor) }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let (mut links, mut broken) = (0, Vec::new());
    for (path, page) in pages() {
        for (link, _) in prose(&page).split("](").skip(1).filter_map(|rest| rest.split_once(')')) {
            links += 1;
            broken.extend((!leads_somewhere(&path, link)).then(|| format!("{}: {link}", path.display())));
        }
    }
    assert!(links > 100 && broken.is_empty(), "of {links} links: {broken:#?}");
}

#[test]
fn every_manifest_is_yaml_and_every_stack_or_part_of_one_is_admitted() {
    let mut stacks = 0;
    for (path, page) in pages() {
        for object in blocks(&page).filter(|(language, _)| *language == "yaml").flat_map(|(_, yaml)| parse(yaml)) {
            let Some(part) = as_spec(object) else { continue };
            let proxy = json!({"name": "sql-proxy", "image": "proxy:1"});
            let mut spec = json!({"image": "api:1", "port": 8080, "pod": {"containers": [proxy]}});
            json_patch::merge(&mut spec, &part);
            let mut stack = json!({"apiVersion": "apps.htunn.io/v1alpha1", "kind": "AppStack", "metadata": {"name": "example"}, "spec": spec});
            let mut errors = schema::check_object(&stack);
            defaults::apply(&mut stack);
            errors.extend(admission::review(&stack, None).findings.errors);
            assert_eq!(errors, [], "{}: {part}", path.display());
            stacks += 1;
        }
    }
    assert!(stacks >= 12, "only {stacks}");
}

/// `None` for an example of something else, such as a kustomization.
fn as_spec(mut example: Value) -> Option<Value> {
    match example.get("kind") {
        Some(kind) if kind != "AppStack" => None,
        _ if example[0].get("from").is_some() => None,
        _ if example.is_array() => Some(json!({"rollout": {"canary": {"checks": example}}})),
        _ if example.get("canary").is_some() => Some(json!({"rollout": example})),
        _ if example.get("preDeploy").is_some() => Some(example),
        _ => example.get_mut("spec").map(Value::take),
    }
}

#[test]
fn troubleshooting_explains_every_reason_and_every_alert_links_to_its_entry() {
    let [page, rules] = ["docs/troubleshooting.md", "deploy/chart/files/alerts.yaml"]
        .map(|path| fs::read_to_string(repository_file(path)).unwrap());
    let mut wanted: Vec<_> = Reason::ALL.iter().map(|reason| reason.as_str()).collect();
    let rules = parse(&rules).remove(0);
    for rule in rules["groups"].as_array().unwrap().iter().flat_map(|group| group["rules"].as_array().unwrap()) {
        let name = text(&rule["alert"]);
        assert_eq!(rule["annotations"]["runbook_url"], format!("docs/troubleshooting.md#{}", name.to_lowercase()));
        wanted.push(name);
    }
    let mut entries: Vec<_> = page.lines().filter_map(|line| line.strip_prefix("### ")).collect();
    entries.sort_unstable();
    wanted.sort_unstable();
    assert_eq!(entries, wanted);
}
