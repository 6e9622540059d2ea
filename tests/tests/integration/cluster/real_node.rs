//! A real node refuses to start without what it needs, and says what that is.

use std::os::unix::fs::symlink;
use std::process::Command;

use appstack_tests::Run;
use appstack_tests::paths::repository_file;

use super::LOCAL_CLUSTER;

#[test]
fn without_root_or_its_programs_it_says_what_is_missing() {
    let path = tempfile::tempdir().unwrap();
    symlink("/bin/rm", path.path().join("rm")).unwrap();

    let run = Run::of(Command::new(LOCAL_CLUSTER).args(["--node=real", "run", "true"]).env("PATH", path.path()));

    let advice = match (cfg!(target_os = "linux"), rustix::process::geteuid().is_root()) {
        (false, _) => "a real node needs Linux",
        (true, false) => "a real node needs root",
        (true, true) => "run: apt-get install buildah busybox-static containerd ",
    };
    assert_eq!(run.code, 1);
    assert!(run.stderr.contains(advice), "{run:?}");
}

#[test]
fn its_first_script_refuses_to_run_outside_new_namespaces() {
    let run = Run::of(&mut Command::new(repository_file("hack/node/isolate.sh")));

    assert_eq!(run.code, 1);
    assert!(run.stderr.contains("run: make up NODE=real"), "{run:?}");
}
