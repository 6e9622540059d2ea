//! Rules for the `rollout` fields that are ours. The Deployment's own are Kubernetes' to judge.

use crate::{
    AppStack, Findings,
    finding::quote,
    path::{Path, SPEC},
    release::config,
};

const PATH: Path = SPEC.field("rollout");

pub fn check(stack: &AppStack, findings: &mut Findings) {
    let rollout = stack.spec.rollout();
    for (name, value, least) in [
        ("failAfterSeconds", rollout.fail_after_seconds, 1),
        ("failAfterRestarts", rollout.fail_after_restarts, 1),
        ("failAfterUnreadySeconds", rollout.fail_after_unready_seconds, 1),
        ("stabilizationSeconds", rollout.stabilization_seconds, 0),
    ] {
        if let Some(value) = value.filter(|value| *value < least) {
            findings.invalid(PATH.field(name), &value, format_args!("must be {least} or more"));
        }
    }
    let Some(live) = &rollout.live_config_maps else { return };
    let named = config::named_by(stack);
    for (index, name) in live.iter().enumerate().filter(|(_, name)| !named.contains_key(*name)) {
        findings
            .warn(PATH.field("liveConfigMaps").index(index), format_args!("the pods use no ConfigMap {}", quote(name)));
    }
}
