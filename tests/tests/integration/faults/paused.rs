//! An API server that stops answering for longer than the Lease lasts. `make pause` runs this at full length.

use std::time::Duration;

use appstack_tests::chaos::rollbacks_after_pauses;

#[test]
fn no_operator_exits_and_a_rollback_follows_each_pause() {
    let timings =
        ["--leader-elect-lease-duration=5s", "--leader-elect-renew-deadline=4s", "--leader-elect-retry-period=500ms"];
    assert_eq!(rollbacks_after_pauses(2, Duration::from_secs(6), &timings).unwrap().len(), 2);
}
