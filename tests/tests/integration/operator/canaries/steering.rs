//! The verbs and the kubectl commands that meet a canary.

use super::*;

fn waiting() -> Sandbox {
    let sandbox = stable(tried("1", &in_traffic()));
    sandbox.apply_stack("api", tried("2", &in_traffic()));
    wait_step(&sandbox, 2, 1);
    sandbox
}

fn canary_pods(sandbox: &Sandbox) -> Vec<String> {
    pods(sandbox).into_iter().filter(|name| name.starts_with(CANARY)).collect()
}

#[test]
fn restart_run_and_exec_reach_the_canary() {
    let sandbox = waiting();
    for restart in ["restart api", "restart api --process canary"] {
        let before = canary_pods(&sandbox);
        plugin(&sandbox, restart);
        eventually("a new canary pod", || canary_pods(&sandbox).pop().filter(|pod| !before.contains(pod)));
        eventually("the old one to go", || canary_pods(&sandbox).iter().all(|it| !before.contains(it)).then_some(()));
    }

    plugin(&sandbox, "run api --process canary --detach -- true");
    assert_eq!(json!(sandbox.list::<Job>()[0].spec)["template"]["spec"]["containers"][0]["image"], "api:2");

    // The simulated kubelet runs no command, so only the choice of the pod shows.
    wait_step(&sandbox, 2, 1);
    let exec = sandbox.kubectl(&["appstack", "exec", "api", "--process=canary", "--", "true"]);
    assert!(!exec.stderr.contains("no pod"), "{exec:?}");
}

#[test]
fn promote_right_after_a_change_of_the_spec_is_for_the_new_release() {
    let sandbox = waiting();
    sandbox.stop_operator();
    plugin(&sandbox, "set api --image api:3");

    let said = std::thread::scope(|scope| {
        let promotion = scope.spawn(|| plugin(&sandbox, "promote api --all"));
        sandbox.start_operator();
        promotion.join().unwrap()
    });

    assert!(said.contains("revision 3 (api:3)"), "{said}");
    assert_eq!(sandbox.wait_ready("api").status.unwrap().revision.unwrap().image, "api:3");
}

#[test]
fn a_stack_that_is_made_again_does_not_meet_its_old_promote() {
    let sandbox = waiting();
    plugin(&sandbox, "promote api --all --wait");
    let old = sandbox.get::<AppStack>("api").unwrap().annotations()[keys::PROMOTE].clone();
    sandbox.kubectl(&["delete", "appstack/api", "--cascade=foreground"]).ok();
    sandbox.apply_stack("api", tried("1", &in_traffic()));
    sandbox.kubectl(&["annotate", "appstack/api", &format!("{}={old}", keys::PROMOTE)]).ok();
    wait_stable(&sandbox);

    sandbox.apply_stack("api", tried("2", &in_traffic()));

    wait_step(&sandbox, 2, 1);
    plugin(&sandbox, "promote api --all --wait");
}

#[test]
fn abort_is_done_while_the_stack_is_suspended() {
    let sandbox = waiting();
    plugin(&sandbox, "promote api --all --wait");
    plugin(&sandbox, "suspend api");

    plugin(&sandbox, "abort api");

    eventually("the main pods to go back", || (image_of(&sandbox, "api") == "api:1").then_some(()));
    let refusal = sandbox.kubectl(&["appstack", "retry", "api"]);
    assert!(refusal.code == 1 && refusal.stderr.contains("waits while the stack is suspended"), "{refusal:?}");
}

#[test]
fn rollout_undo_beside_a_canary_that_has_passed_does_not_make_the_main_pods_canaries() {
    let sandbox = stable(tried("1", &in_traffic()));
    // The main pods of this release stay pending, so its canary stays too.
    sandbox.apply_stack("api", with(tried("manual", &in_traffic()), &json!({"replicas": 1})));
    sandbox.make_ready(&eventually("the canary", || canary_pods(&sandbox).pop()));
    wait_step(&sandbox, 2, 1);
    plugin(&sandbox, "promote api");
    eventually("a new main pod", || (main_pods(&sandbox).len() == 2).then_some(()));

    sandbox.kubectl(&["rollout", "undo", "deployment/api"]).ok();

    eventually("the repair", || (image_of(&sandbox, "api") == "api:manual").then_some(()));
    let labels = sandbox.get::<Deployment>("api").unwrap().spec.template.metadata.unwrap().labels.unwrap();
    assert!(!labels.contains_key(keys::CANARY), "{labels:?}");
}

#[test]
fn a_canary_that_an_orphaning_deletion_left_blocks_no_release() {
    let sandbox = waiting();
    sandbox.kubectl(&["delete", "appstack/api", "--cascade=orphan"]).ok();

    sandbox.apply_stack("api", tried("3", &in_traffic()));

    wait_step(&sandbox, 3, 1);
    plugin(&sandbox, "promote api --wait");
    wait_until_no_trace(&sandbox);
}
