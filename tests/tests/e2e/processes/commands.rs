//! `run` and `exec`.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};

use appstack_tests::eventually;
use k8s_openapi::api::batch::v1::Job;

use super::*;

fn small() -> Sandbox {
    let mut spec = shop(1);
    let worker = json!({"name": "mail", "command": ["shop", "work"], "env": [{"name": "QUEUE", "value": "mail"}]});
    json_patch::merge(&mut spec, &json!({"replicas": 1, "preDeploy": null, "workers": [worker]}));
    serving(spec)
}

#[track_caller]
fn wait_until_nothing_is_left(sandbox: &Sandbox) {
    assert_eq!(sandbox.list::<Job>(), []);
    eventually("its pod to go", || {
        sandbox.list::<Pod>().iter().all(|pod| !pod.labels().contains_key(keys::RUN_OF)).then_some(())
    });
}

#[test]
fn run_and_exec_pass_input_output_and_the_exit_code_through() {
    let sandbox = small();
    let script = "echo early; tr a-z A-Z; printf $DATABASE_HOST/$QUEUE; exit 7";

    for (verb, process, queue) in
        [("run", None, ""), ("run", Some("--process=mail"), "mail"), ("exec", Some("--process=mail"), "mail")]
    {
        let args: Vec<_> =
            ["appstack", verb, "shop", "-i"].into_iter().chain(process).chain(["--", "sh", "-c", script]).collect();
        let run = sandbox.kubectl_with_input(&args, "one\ntwo\n");
        assert_eq!((run.code, &*run.stdout), (7, &*format!("early\nONE\nTWO\npostgres/{queue}")), "{run:#?}");
    }
    assert_eq!(
        sandbox.kubectl(&["appstack", "exec", "shop", "--", "cat", "/www/index.html"]).ok().stdout,
        "version 1\n"
    );
    let missing = sandbox.kubectl(&["appstack", "run", "shop", "--", "no-such-program"]);
    assert!(missing.code != 0 && missing.stderr.contains("no-such-program"), "{missing:#?}");
    wait_until_nothing_is_left(&sandbox);
}

#[test]
fn run_gives_a_real_terminal() {
    let sandbox = small();
    let mut terminal = sandbox.command("script");
    terminal.args([
        "--quiet",
        "--return",
        "--command",
        "kubectl appstack run shop -it -- sh -c 'echo hello; sh'",
        "/dev/null",
    ]);
    let mut terminal = terminal.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut keys, mut screen) = (terminal.stdin.take().unwrap(), BufReader::new(terminal.stdout.take().unwrap()));

    keys.write_all(b"[ -t 0 ] && [ -t 1 ] && echo $((6 * 7)); exit 5\n").unwrap();

    let mut shown = String::new();
    screen.read_to_string(&mut shown).unwrap();
    assert_eq!(terminal.wait().unwrap().code(), Some(5), "{shown}");
    assert!(shown.contains("hello") && shown.contains("\n42"), "{shown}");
    wait_until_nothing_is_left(&sandbox);
}

#[test]
fn ctrl_c_leaves_nothing_behind_and_a_detached_run_cleans_up_after_itself() {
    let sandbox = small();
    let mut run = sandbox.command("kubectl");
    run.args(["appstack", "run", "shop", "--", "shop", "work"]);
    let mut run = run.stdout(Stdio::piped()).spawn().unwrap();
    let first = BufReader::new(run.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(first, "work on version 1 with postgres");

    assert!(Command::new("kill").args(["-INT", &run.id().to_string()]).status().unwrap().success());

    assert_eq!(run.wait().unwrap().code(), Some(130));
    wait_until_nothing_is_left(&sandbox);

    sandbox.kubectl(&["appstack", "run", "shop", "--detach", "--deadline=1m", "--", "shop", "work"]).ok();
    let job = sandbox.list::<Job>().remove(0).spec.unwrap();
    assert_eq!((job.active_deadline_seconds, job.ttl_seconds_after_finished), (Some(60), Some(86_400)));
}

#[test]
fn no_scheduled_run_starts_beside_one_that_was_started_by_hand() {
    let mut spec = shop(1);
    let endless = json!({"name": "report", "schedule": "0 3 1 1 *", "command": ["shop", "work"]});
    json_patch::merge(&mut spec, &json!({"replicas": 1, "preDeploy": null, "workers": null, "cronJobs": [endless]}));
    let sandbox = serving(spec);
    let name = sandbox.kubectl(&["appstack", "run", "shop", "--cron-job=report", "--detach"]).ok().stdout;

    let overdue = r#"{"status": {"lastScheduleTime": "2020-01-01T03:00:00Z"}}"#;
    sandbox.kubectl(&["patch", "cronjob/shop-report", "--subresource=status", "--type=merge", "-p", overdue]).ok();

    let decision = eventually("the controller to decide", || {
        let mut reasons = sandbox.events("CronJob", "shop-report").into_iter().filter_map(|event| event.reason);
        reasons.find(|reason| ["JobAlreadyActive", "SuccessfulCreate"].contains(&&**reason))
    });
    assert_eq!((&*decision, sandbox.list::<Job>().len()), ("JobAlreadyActive", 1));
    sandbox.kubectl(&["delete", name.trim()]).ok();
    eventually("the overdue run", || sandbox.list::<Job>().pop());
}
