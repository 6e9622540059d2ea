//! Writes that the API server turns away.

use appstack::AppStack;
use appstack::status::ConditionType;
use appstack_tests::chaos::{Fault, Refusal, Rig};

use super::web;

#[test]
fn a_refused_status_does_not_have_a_child_written_again() {
    let rig = Rig::new();
    rig.apply_stack("api", web("web:1"));
    rig.wait_ready("api");
    rig.proxy.arm(Fault::Refuse(Refusal::InternalError));

    rig.apply_stack("api", web("web:2"));
    rig.wait_for("api", "serve web:2", |stack: &AppStack| {
        let serving = stack.status.as_ref().and_then(|status| status.revision.as_ref());
        stack.is(ConditionType::Ready) && serving.is_some_and(|revision| revision.image == "web:2")
    });

    let mut updates = rig.operator_writes();
    updates.retain(|write| write.resource == "deployments" && write.verb == "update" && write.code == 200);
    assert_eq!(updates.len(), 1, "{updates:?}");
}
