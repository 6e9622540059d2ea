//! A release by weights, with something going wrong in every step.

use appstack_tests::chaos::{Fault, Rig};
use appstack_tests::{Exclusive, Traefik};

use super::weights::{HOST, STEPS, site, steer, wait_in_step};
use super::*;
use crate::{assert_none_failed, report};

const INTERVAL: Duration = Duration::from_millis(20);
/// The requests of three seconds, which is how long Traefik may take to follow.
const WHILE_TRAEFIK_FOLLOWS: usize = 150;

fn canary_pods(sandbox: &Sandbox) -> Vec<String> {
    let is_canary = |pod: &&Pod| pod.labels().contains_key(keys::CANARY) && pod.metadata.deletion_timestamp.is_none();
    sandbox.list::<Pod>().iter().filter(is_canary).map(ResourceExt::name_any).collect()
}

#[test]
#[ignore = "it takes the installed operator away for minutes; run: make traffic"]
fn an_operator_that_is_killed_after_each_write_fails_no_request() {
    let _exclusive = Exclusive::take();
    Sandbox::system().remove_installed_operator();
    let rig = Rig::new();
    let traefik = Traefik::start(&rig);
    rig.apply_stack("web", site(1, &STEPS, &json!({})));
    rig.wait_ready("web");
    let traffic = traefik.traffic_every(INTERVAL, HOST);
    rig.proxy.arm(Fault::CrashAfterEach);

    for (number, last) in [(2, "abort"), (3, "promote")] {
        rig.apply_stack("web", site(number, &STEPS, &json!({})));
        for percent in STEPS {
            wait_in_step(&rig, percent);
            steer(&rig, if percent == 100 { last } else { "promote" });
        }
        assert_eq!(wait_for_verdict(&rig).is(ConditionType::Ready), last == "promote");
        wait_until_no_trace(&rig);
    }

    let kills = rig.proxy.record().crashes;
    assert!(kills > 30, "the operator was killed only {kills} times");
    assert_none_failed(&format!("two releases, in which the operator was killed {kills} times"), &traffic.stop());
}

#[test]
#[ignore = "it counts on Traefik's pace, so it needs the machine to itself; run: make traffic"]
fn an_eviction_or_an_autoscaler_in_each_step_costs_no_more_than_the_gateways_delay() {
    let scaled = |number, least: i32| {
        let autoscaling = json!({"enabled": true, "minReplicas": least, "maxReplicas": 20});
        site(number, &STEPS, &json!({"autoscaling": autoscaling, "resources": {"requests": {"cpu": "1m"}}}))
    };
    let sandbox = Sandbox::new();
    let traefik = Traefik::start(&sandbox);
    sandbox.apply_stack("web", scaled(1, 3));
    sandbox.wait_ready("web");
    sandbox.apply_stack("web", scaled(2, 3));

    for (percent, (main, canary)) in STEPS.into_iter().zip([(4, 1), (5, 1), (6, 3), (7, 7)]) {
        wait_in_step(&sandbox, percent);
        let (traffic, evicted) = (traefik.traffic_every(INTERVAL, HOST), canary_pods(&sandbox).remove(0));
        sandbox.kubectl(&["delete", "pod", &evicted]).ok();
        wait_in_step(&sandbox, percent);
        let tally = traffic.stop();
        report(&format!("an eviction at {percent}%: {tally}"));
        assert!(tally.failed <= (WHILE_TRAEFIK_FOLLOWS * usize::try_from(percent).unwrap()).div_ceil(100), "{tally:?}");

        let traffic = traefik.traffic_every(INTERVAL, HOST);
        sandbox.apply_stack("web", scaled(2, main));
        wait_until(&sandbox, "the counts to follow", |stack| {
            stack.status.iter().any(|it| it.ready_replicas == main && it.canary.iter().any(|it| it.pods == canary))
        });
        wait_in_step(&sandbox, percent);
        assert_eq!(
            [main_pods(&sandbox).len(), canary_pods(&sandbox).len()].map(|it| i32::try_from(it).unwrap()),
            [main, canary]
        );
        assert_none_failed(&format!("the main count moved to {main} at {percent}%"), &traffic.stop());
        steer(&sandbox, "promote");
    }
    assert_eq!(wait_for_verdict(&sandbox).status.map(|it| (it.replicas, it.last_failure)), Some((7, None)));
}
