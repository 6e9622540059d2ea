use appstack::{
    diagnosis::{Crash, Diagnosis, PodHealth, Symptom},
    release::{Phase, Trigger},
    render::ChildKind::Deployment,
    status::Reason,
};
use serde_json::json;

use super::{Milestone::*, *};
use crate::{
    cache::ConfigState,
    fixtures::{World, at},
    observed::UsedConfig,
};

impl World {
    /// Decides at `second`, and stores the step.
    fn step(&mut self, second: i64) -> Option<Milestone> {
        let step = decide(&self.observed, at(second)).step?;
        self.observed.store(step.revision);
        Some(step.milestone)
    }

    fn head(&self) -> &Revision {
        self.observed.history.head().unwrap()
    }

    /// Gives the head its only pod.
    fn run(&mut self, pod: PodHealth) {
        let revision = Some(self.head().id);
        self.observed.pods.retain(|other| other.revision != revision);
        self.observed.pods.push(PodHealth { revision, ..pod });
    }

    fn complete(&mut self) {
        let labels = json!({"apps.htunn.io/revision": self.head().id});
        let status = json!({"replicas": 1, "updatedReplicas": 1, "availableReplicas": 1});
        self.edit_child(Deployment, &json!({"spec": {"template": {"metadata": {"labels": labels}}}, "status": status}));
    }

    fn retry(&mut self, token: &str) {
        self.observed.stack.metadata.annotations = Some([("apps.htunn.io/retry".to_owned(), token.to_owned())].into());
    }
}

fn ready_at(second: i64) -> PodHealth {
    PodHealth { ready_since: Some(at(second)), running_since: Some(at(0)), ..PodHealth::default() }
}

fn showing(reason: Reason, since: i64, allowance: i64) -> PodHealth {
    let diagnosis = Diagnosis { reason, message: "the cause".to_owned() };
    PodHealth {
        symptom: Some(Symptom { diagnosis, since: at(since), allowance: SignedDuration::from_secs(allowance) }),
        ..PodHealth::default()
    }
}

fn restarted(restarts: i32, second: i64) -> PodHealth {
    let diagnosis = Diagnosis { reason: Reason::ContainerCrashed, message: "exited".to_owned() };
    PodHealth { crash: Some(Crash { diagnosis, restarts, at: at(second) }), ..ready_at(second) }
}

/// Revision 1 is stable, having taken `startup` seconds to start. Revision 2 opened at second 1000.
fn releasing(startup: i64) -> World {
    let mut world = World::new(json!({}));
    world.run(ready_at(startup));
    world.complete();
    assert_eq!([world.step(100), world.step(159), world.step(160)], [Some(Ready), None, Some(Stable)]);
    world.edit_spec(&json!({"image": "api:2"}));
    assert_eq!(world.step(1000), Some(Started));
    world
}

#[test]
fn each_symptom_fails_an_attempt_after_its_own_patience() {
    for (startup, pod, fails_at) in [
        (1, showing(Reason::ImagePullFailed, 1002, 0), Some(1047)),
        (1, showing(Reason::ContainerConfigError, 5, 0), Some(1045)),
        (1, showing(Reason::ProbeFailing, 1000, 0), Some(1120)),
        (1, showing(Reason::ProbeFailing, 1000, 300), Some(1300)),
        (90, showing(Reason::ProbeFailing, 1000, 0), Some(1270)),
        (1, showing(Reason::Unschedulable, 1000, 0), None),
        (1, showing(Reason::SlowStart, 1000, 0), None),
        (1, restarted(1, 1001), None),
        (1, restarted(9, 999), None),
    ] {
        let mut world = releasing(startup);
        world.run(pod.clone());
        assert_eq!(decide(&world.observed, at(1001)).wake_at, fails_at.map(at), "{pod:?}");
        assert_eq!(world.step(fails_at.unwrap_or(9999)), fails_at.map(|_| RolledBack), "{pod:?}");
    }
}

#[test]
fn a_failed_attempt_stays_rolled_back_until_it_is_retried_or_withdrawn() {
    let mut world = releasing(1);
    world.run(restarted(2, 1020));
    assert_eq!([world.step(1020), world.step(9000)], [Some(RolledBack), None]);
    assert_eq!(world.observed.history.target().unwrap().number, 1);

    world.retry("again");
    assert_eq!([world.step(9001), world.step(9002)], [Some(Started), None]);
    assert_eq!((world.head().number, world.head().record.trigger), (3, Trigger::Retry));

    world.edit_spec(&json!({}));
    assert_eq!([world.step(9003), world.step(9004)], [Some(Resumed), None]);
    assert_eq!((world.head().number, world.head().record.phase), (1, Phase::Stable));
    assert_eq!(world.observed.history.last_failure().unwrap().revision, 2);
}

#[test]
fn a_restart_starts_the_window_again_and_nothing_fails_after_it() {
    let mut world = releasing(1);
    world.complete();
    world.run(restarted(1, 1030));
    assert_eq!([world.step(1010), world.step(1089), world.step(1090)], [Some(Ready), None, Some(Stable)]);
    world.run(restarted(5, 1100));
    assert_eq!(world.step(1100), None);
    world.retry("x");
    assert_eq!([world.step(1101), world.step(1102)], [Some(Started), None]);
}

#[test]
fn a_revision_with_no_pod_is_ready_but_never_stable() {
    let mut world = releasing(1);
    world.complete();
    assert_eq!([world.step(1010), world.step(9999)], [Some(Ready), None]);
}

#[test]
fn with_nothing_to_go_back_to_an_attempt_recovers_once_its_pods_stay_up() {
    let mut world = World::new(json!({}));
    world.run(restarted(2, 30));
    world.complete();
    assert_eq!([30, 89, 90, 150].map(|second| world.step(second)), [Some(Failed), None, Some(Ready), Some(Stable)]);
}

#[test]
fn another_spelling_of_the_same_pods_is_no_release() {
    let mut world = World::new(json!({"port": 80}));
    world.edit_spec(&json!({"port": null, "ports": [{"name": "http", "containerPort": 80}]}));
    assert_eq!([world.step(1), world.step(2)], [Some(Respelled), None]);
    assert_eq!((world.head().number, world.observed.history.revisions().len()), (1, 1));
}

#[test]
fn config_must_exist_and_a_change_of_it_alone_settles_first() {
    let mut world = releasing(1);
    world.edit_spec(&json!({"envFrom": [{"configMapRef": {"name": "settings"}}]}));
    let mut with = |content: Option<&str>, second| {
        let state = ConfigState {
            content: content.map(|text| appstack::Digest::of(&text)),
            manager: None,
            seen_at: at(second),
        };
        world.observed.config = vec![UsedConfig { name: "settings".to_owned(), is_required: true, state }];
        (decide(&world.observed, at(second)).wait, world.step(second), world.step(second + 5))
    };
    let names = || vec!["settings".to_owned()];
    assert_eq!(with(None, 1001), (Some(Wait::MissingConfig(names())), None, None));
    assert_eq!(with(Some("a"), 1010), (None, Some(Started), None));
    assert_eq!(with(Some("b"), 1020).0, Some(Wait::Settling(names())));
}

#[test]
fn giving_up_a_change_does_not_judge_the_serving_revision_by_its_past() {
    let mut world = releasing(1);
    world.run(restarted(2, 5000));
    world.observed.pods.iter_mut().for_each(|pod| pod.is_over = true);
    world.complete();
    assert_eq!(world.step(1010), Some(Ready));
    world.edit_spec(&json!({"image": "api:3"}));
    assert_eq!(world.step(1020), Some(Started));

    world.observed.pods.iter_mut().for_each(|pod| pod.is_over = false);
    world.edit_spec(&json!({"image": "api:2"}));
    assert_eq!([world.step(9000), world.step(9001)], [Some(Resumed), Some(Stable)]);
}
