//! Where the Kubernetes binaries come from, and what happens without them.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use appstack_tests::Run;

use super::LOCAL_CLUSTER;

#[test]
fn without_binaries_or_an_installer_it_says_what_to_install() {
    let path = tempfile::tempdir().unwrap();
    symlink("/bin/rm", path.path().join("rm")).unwrap();

    let run =
        Run::of(Command::new(LOCAL_CLUSTER).args(["run", "true"]).env("PATH", path.path()).env("KUBERNETES", "1.0.0"));

    assert_eq!(run.code, 1);
    assert!(run.stderr.contains("no Kubernetes 1.0.0 binaries: install micromamba, mamba or conda"), "{run:?}");
}

#[test]
fn a_malformed_version_is_refused() {
    let run = Run::of(Command::new(LOCAL_CLUSTER).args(["run", "true"]).env("KUBERNETES", "v1.34"));

    assert_eq!(run.code, 1);
    assert!(run.stderr.contains("KUBERNETES=v1.34 is not a version"), "{run:?}");
}

#[test]
fn kubebuilder_assets_are_used_and_a_server_that_cannot_start_is_quoted() {
    let assets = tempfile::tempdir().unwrap();
    for name in ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"] {
        let path = assets.path().join(name);
        fs::write(&path, "#!/bin/sh\necho 'the disk is full' >&2\nexit 7\n").unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    let mut command = Command::new(LOCAL_CLUSTER);
    let run = Run::of(command.args(["run", "true"]).env("KUBEBUILDER_ASSETS", assets.path()).env_remove("KUBERNETES"));

    assert_eq!(run.code, 1);
    assert!(run.stderr.contains("etcd ended with exit status: 7; its log ends:\nthe disk is full"), "{run:?}");
}
