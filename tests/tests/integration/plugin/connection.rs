//! kubectl's connection flags and kubeconfig rules.

use std::{env, fs};

use appstack_tests::{Run, Sandbox, cluster};
use k8s_openapi::ByteString;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{assert_error, command, grant, read_kubeconfig, server, web};

/// A namespace with one stack, and a home directory for the files that lead to it.
struct Home {
    sandbox: Sandbox,
    dir: TempDir,
}

impl Home {
    fn new() -> Self {
        let sandbox = Sandbox::without_operator();
        sandbox.apply_stack("api", web());
        let home = Self { sandbox, dir: tempfile::tempdir().unwrap() };
        let config = read_kubeconfig(&home.sandbox);
        let pem = |key: &str| serde_json::from_value::<ByteString>(config["users"][0]["user"][key].clone()).unwrap().0;
        home.write("admin", config.to_string());
        home.write("pki/ca.crt", cluster().ca_pem());
        home.write("pki/admin.crt", pem("client-certificate-data"));
        home.write("pki/admin.key", pem("client-key-data"));
        home
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.dir.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Lists the stacks, with these files as `KUBECONFIG`.
    fn status(&self, files: &[&str], flags: &str) -> Run {
        let mut status = command(&self.sandbox, &format!("status -o name {flags}"));
        Run::of(
            status
                .current_dir(&self.dir)
                .env("HOME", self.dir.path())
                .env("KUBECONFIG", env::join_paths(files).unwrap()),
        )
    }

    #[track_caller]
    fn assert_reaches(&self, files: &[&str], flags: &str) {
        assert_eq!(self.status(files, flags).ok().stdout, "appstack.apps.htunn.io/api\n");
    }

    /// The flags that say where to go, but not who is going or whom to trust.
    fn address(&self) -> String {
        format!("--server {} --namespace {}", server(&self.sandbox), self.sandbox.namespace())
    }
}

fn context(name: &str, cluster: &str, user: &str, namespace: &str) -> Value {
    json!({"name": name, "context": {"cluster": cluster, "user": user, "namespace": namespace}})
}

#[test]
fn the_flag_beats_the_variable_which_beats_the_home_directory() {
    let home = Home::new();
    home.write("empty", "");
    home.write(".kube/config", read_kubeconfig(&home.sandbox).to_string());

    home.assert_reaches(&[], "");
    assert_error(&home.status(&["empty"], ""), &["no cluster is configured"]);
    home.assert_reaches(&["empty"], "--kubeconfig admin");
    assert_error(&home.status(&["admin"], "--kubeconfig missing"), &["cannot read missing"]);
}

#[test]
fn a_list_of_files_is_merged_with_missing_ones_skipped_and_the_first_value_winning() {
    let home = Home::new();
    home.write("blank", json!({"current-context": ""}).to_string());
    home.write("elsewhere", json!({"contexts": [context("local", "local", "admin", "kube-public")]}).to_string());

    home.assert_reaches(&["missing", "", "blank", "admin", "elsewhere"], "");
    assert_eq!(home.status(&["elsewhere", "admin"], "").ok().stdout, "");
}

#[test]
fn a_broken_kubeconfig_is_named_and_not_quoted() {
    let home = Home::new();
    home.write("broken", "users:\n- name: a\n  user: {token: hunter2\nclusters: [");

    let run = home.status(&["broken"], "");

    assert_error(&run, &["cannot read broken", "line"]);
    assert!(!run.stderr.contains("hunter2"), "{}", run.stderr);
}

#[test]
fn context_cluster_and_user_pick_entries_and_unknown_names_are_refused() {
    let home = Home::new();
    let contexts = [context("lost", "gone", "nobody", home.sandbox.namespace())];
    home.write("lost", json!({"current-context": "lost", "contexts": contexts}).to_string());
    let files = ["lost", "admin"];

    home.assert_reaches(&files, "--context local");
    home.assert_reaches(&files, "--cluster local --user admin");
    assert_error(&home.status(&files, ""), &[r#"no cluster "gone""#]);
    assert_error(&home.status(&files, "--cluster local"), &["system:anonymous"]);
    for what in ["context", "cluster", "user"] {
        assert_error(&home.status(&["admin"], &format!("--{what} typo")), &[&format!("kubectl config get-{what}s")]);
    }
}

#[test]
fn tls_flags_work_with_no_kubeconfig() {
    let home = Home::new();
    let admin = format!("{} --client-certificate pki/admin.crt --client-key pki/admin.key", home.address());
    let trusting = format!("{admin} --certificate-authority pki/ca.crt");
    let stranger = rcgen::generate_simple_self_signed(["stranger".to_owned()]).unwrap();
    home.write("pki/stranger.crt", stranger.cert.pem());

    home.assert_reaches(&[], &trusting);
    home.assert_reaches(&[], &format!("{admin} --insecure-skip-tls-verify"));
    assert_error(
        &home.status(&[], &format!("{trusting} --tls-server-name other.test")),
        &["cannot trust", "other.test"],
    );
    assert_error(&home.status(&["admin"], "--certificate-authority pki/stranger.crt"), &["cannot trust"]);
}

#[test]
fn a_token_logs_in_and_a_wrong_one_is_explained() {
    let home = Home::new();
    grant(&home.sandbox, &["list"], "group", "system:serviceaccounts");
    let token = home.sandbox.kubectl(&["create", "token", "default"]).ok().stdout;
    let flags = format!("{} --certificate-authority pki/ca.crt", home.address());

    home.assert_reaches(&[], &format!("{flags} --token {token}"));
    assert_error(&home.status(&[], &format!("{flags} --token wrong")), &["did not accept your credentials"]);
}

#[test]
fn impersonation_flags_change_who_asks() {
    let home = Home::new();
    grant(&home.sandbox, &["list"], "group", "readers");

    home.assert_reaches(&["admin"], "--as ann --as-uid 7 --as-group readers --as-group others");
    assert_error(&home.status(&["admin"], "--as ann --as-group others"), &[r#"User "ann" cannot list"#]);
    assert_error(&home.status(&["admin"], "--as-uid 7"), &["need --as"]);
}
