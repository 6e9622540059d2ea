//! A certificate in a mounted Secret, as with cert-manager.

use std::{fs, os::unix::fs::symlink, path::Path, process::Command};

use appstack_tests::{eventually, paths};
use rcgen::{CertificateParams, KeyPair, date_time_ymd};

use super::{protocol::connect, replica::Replica};

/// A certificate and its key.
fn pair(expiry_year: i32) -> (String, String) {
    let (mut params, key) = (CertificateParams::new(["127.0.0.1".into()]).unwrap(), KeyPair::generate().unwrap());
    params.not_after = date_time_ymd(expiry_year, 1, 1);
    (params.self_signed(&key).unwrap().pem(), key.serialize_pem())
}

/// As the kubelet does it: fill a new directory, then swap the symlink that the files lead through.
fn project(volume: &Path, certificate: &str, key: &str) {
    let version = tempfile::tempdir_in(volume).unwrap().keep();
    fs::write(version.join("tls.crt"), certificate).unwrap();
    fs::write(version.join("tls.key"), key).unwrap();
    symlink(version, volume.join("..data_tmp")).unwrap();
    fs::rename(volume.join("..data_tmp"), volume.join("..data")).unwrap();
}

fn start(volume: &Path, certificate: &str, key: &str) -> Replica {
    project(volume, certificate, key);
    for file in ["tls.crt", "tls.key"] {
        symlink(Path::new("..data").join(file), volume.join(file)).unwrap();
    }
    let mut command = Command::new(paths::built("appstack-webhook").unwrap());
    let replica = Replica::start(command.args(["--shutdown-delay=1h", "--webhook-cert-path"]).arg(volume));
    replica.wait_until_ready();
    replica
}

#[tokio::test]
async fn a_renewed_pair_is_served_and_a_bad_one_is_not() {
    let volume = tempfile::tempdir().unwrap();
    let ((old, old_key), (new, new_key)) = (pair(2100), pair(2101));
    let replica = start(volume.path(), &old, &old_key);
    let old_expiry = replica.expiry("serving");
    assert_eq!(old_expiry, 4_102_444_800);

    project(volume.path(), &new, &old_key);
    eventually("a warning", || replica.log().contains("keeping the certificate that is loaded").then_some(()));
    connect(&old, replica.address(), "h2").await;
    assert_eq!(replica.probe("/readyz").0, 200);

    project(volume.path(), &new, &new_key);
    eventually("the reload", || (replica.expiry("serving") > old_expiry).then_some(()));
    connect(&new, replica.address(), "h2").await;
}

#[tokio::test]
async fn after_sigterm_it_is_unready_but_alive_and_still_takes_connections() {
    let volume = tempfile::tempdir().unwrap();
    let (certificate, key) = pair(2100);
    let replica = start(volume.path(), &certificate, &key);
    replica.terminate();
    eventually("unreadiness", || (replica.probe("/readyz") == (503, "server: shutting down\n".into())).then_some(()));
    assert_eq!(replica.probe("/livez").0, 200);
    connect(&certificate, replica.address(), "http/1.1").await;
}
