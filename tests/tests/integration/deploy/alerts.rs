//! The alert rules, under promtool.

use std::{fs, process::Command};

use appstack_tests::{Run, paths::repository_file};

use super::{items, named, parse, render, text, tool};

const RULES: &str = "deploy/chart/files/alerts.yaml";
const CASES: &str = "tests/tests/integration/deploy/alerts.yaml";

#[test]
fn each_alert_fires_when_it_should_and_not_before() {
    let promtool = tool("promtool");
    Run::of(Command::new(&promtool).args(["check", "rules"]).arg(repository_file(RULES))).ok();
    Run::of(Command::new(&promtool).args(["test", "rules"]).arg(repository_file(CASES))).ok();
}

#[test]
fn the_chart_ships_the_rules_that_were_tested() {
    let [rules, cases] = [RULES, CASES].map(|path| fs::read_to_string(repository_file(path)).unwrap());
    let objects = render("home", &["alerts.enabled=true"]);
    let shipped = &named(&objects, "PrometheusRule", "appstack")["spec"];
    assert_eq!(shipped, &parse(&rules)[0]);
    for rule in items(&shipped["groups"]).iter().flat_map(|group| items(&group["rules"])) {
        assert!(cases.contains(text(&rule["alert"])), "{} has no case in {CASES}", rule["alert"]);
    }
}
