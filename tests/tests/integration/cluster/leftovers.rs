//! However a cluster's owner ends, no process and no file stays behind, and the user's own files are left alone.

use std::io::{self, BufRead, BufReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{env, fs, thread};

use appstack_tests::{Run, Sandbox, eventually};
use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use super::LOCAL_CLUSTER;

const SERVERS: [&str; 6] =
    ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "appstack-webhook", "appstack-operator"];

/// Set for a copy of this test binary whose end a test wants to watch.
const DOOMED: &str = "APPSTACK_TEST_DOOMED";
const STARTED: &str = "the cluster has started";

#[test]
fn a_failed_test_leaves_nothing_behind() {
    let (mut test, temp) = doomed_copy_of_this_test();
    let processes = Processes::under(&test);

    drop(test.stdin.take());

    assert_eq!(test.wait().unwrap().code(), Some(101));
    processes.wait_until_gone();
    wait_until_empty(temp.path());
}

#[test]
fn a_killed_test_leaves_nothing_behind() {
    let (mut test, temp) = doomed_copy_of_this_test();
    let processes = Processes::under(&test);

    test.kill().unwrap();

    assert_eq!(test.wait().unwrap().signal(), Some(Signal::KILL.as_raw()));
    processes.wait_until_gone();
    wait_until_empty(temp.path());
}

#[test]
fn ctrl_c_leaves_nothing_behind() {
    let mut command = Command::new(LOCAL_CLUSTER);
    command.args(["run", "sh", "-c", &format!("echo {STARTED}; read -r _")]);
    let (mut demo, temp) = start(&mut command);
    let processes = Processes::under(&demo);

    kill_process_group(Pid::from_child(&demo), Signal::INT).unwrap();

    assert!(!demo.wait().unwrap().success());
    processes.wait_until_gone();
    wait_until_empty(temp.path());
}

#[test]
fn up_and_down_leave_the_users_kubeconfig_alone_and_nothing_behind() {
    let user = User::new();
    user.local_cluster("up").ok();
    let server = user.server();
    let processes = Processes::under_id(server);

    user.local_cluster("up").ok();
    assert_eq!(user.server(), server, "a second `up` must reuse the cluster");
    user.enter(&["kubectl", "get", "appstacks"]).ok();
    user.enter(&["kubectl", "config", "set-context", "--current", "--namespace", "kube-public"]).ok();
    user.enter(&["kubectl", "appstack", "status"]).ok();
    user.enter(&["helm", "list"]).ok();
    user.local_cluster("down").ok();

    processes.wait_until_gone();
    assert_eq!(entries(user.cluster.path()), ["pid"]);
    assert_eq!(entries(user.home.path()), [".kube"]);
    assert_eq!(entries(&user.home.path().join(".kube")), ["config"]);
    assert_eq!(fs::read_to_string(user.home.path().join(".kube/config")).unwrap(), User::KUBECONFIG);
    assert!(user.local_cluster("down").ok().stdout.contains("No local cluster is running"));
}

/// Runs the calling test again in a new process, where this call starts a sandbox and fails once stdin closes.
fn doomed_copy_of_this_test() -> (Child, TempDir) {
    if env::var_os(DOOMED).is_some() {
        let _sandbox = Sandbox::new();
        println!("{STARTED}");
        io::read_to_string(io::stdin()).unwrap();
        panic!("failing on purpose");
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap(), "--nocapture"]).env(DOOMED, "1");
    start(&mut command)
}

/// Starts a cluster's owner in a process group of its own, as a shell would, with a `TMPDIR` of its own.
fn start(command: &mut Command) -> (Child, TempDir) {
    let temp = TempDir::new().unwrap();
    let (output, writer) = io::pipe().unwrap();
    command.env("TMPDIR", temp.path()).process_group(0);
    let child = command.stdin(Stdio::piped()).stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
    // The command holds our ends of the pipe, which would hide the child's exit.
    command.stdout(Stdio::null()).stderr(Stdio::null());

    let mut lines = BufReader::new(output).lines().map(Result::unwrap);
    let mut said = Vec::new();
    let started = lines.by_ref().inspect(|line| said.push(line.clone())).any(|line| line.contains(STARTED));
    assert!(started, "the cluster did not start:\n{}", said.join("\n"));
    assert!(!entries(temp.path()).is_empty(), "the cluster keeps its files elsewhere");
    thread::spawn(|| lines.count());
    (child, temp)
}

/// Someone with a home directory, whose kubeconfig breaks any program that reads it.
struct User {
    home: TempDir,
    cluster: TempDir,
    /// Runs `down` when its stdin closes, since this cluster is meant to outlive the test that starts it.
    minder: Child,
}

impl Drop for User {
    fn drop(&mut self) {
        let _ = self.minder.wait();
    }
}

impl User {
    const KUBECONFIG: &str = "{not a kubeconfig";

    fn new() -> Self {
        // Fetches the binaries if need be, since the installer keeps its cache in the home directory.
        appstack_tests::cluster();
        let home = TempDir::new().unwrap();
        fs::create_dir(home.path().join(".kube")).unwrap();
        fs::write(home.path().join(".kube/config"), Self::KUBECONFIG).unwrap();
        let cluster = TempDir::new().unwrap();
        let mut minder = Command::new("sh");
        minder.args(["-c", r#"read -r _; "$0" down --dir "$1""#, LOCAL_CLUSTER]).arg(cluster.path());
        let minder = minder.stdin(Stdio::piped()).stdout(Stdio::null()).process_group(0).spawn().unwrap();
        Self { home, cluster, minder }
    }

    fn local_cluster(&self, verb: &str) -> Run {
        self.run(Command::new(LOCAL_CLUSTER).arg(verb).arg("--dir").arg(self.cluster.path()))
    }

    fn enter(&self, command: &[&str]) -> Run {
        self.run(Command::new(self.cluster.path().join("enter")).args(command))
    }

    fn run(&self, command: &mut Command) -> Run {
        Run::of(command.env("HOME", self.home.path()).env("KUBECONFIG", self.home.path().join(".kube/config")))
    }

    fn server(&self) -> u32 {
        fs::read_to_string(self.cluster.path().join("pid")).unwrap().parse().unwrap()
    }
}

/// A process and all that descended from it at one moment.
struct Processes(Vec<u32>);

impl Processes {
    fn under(child: &Child) -> Self {
        Self::under_id(child.id())
    }

    fn under_id(root: u32) -> Self {
        let all = running();
        let mut family: Vec<_> = all.iter().filter(|process| process.id == root).collect();
        let mut next = 0;
        while let Some(parent) = family.get(next).map(|process| process.id) {
            family.extend(all.iter().filter(|process| process.parent == parent));
            next += 1;
        }
        for server in SERVERS {
            assert!(family.iter().any(|process| process.program.ends_with(server)), "{server} is not running");
        }
        Self(family.iter().map(|process| process.id).collect())
    }

    fn wait_until_gone(&self) {
        eventually(&format!("processes {:?} to end", self.0), || {
            running().iter().all(|process| !self.0.contains(&process.id)).then_some(())
        });
    }
}

struct Process {
    id: u32,
    parent: u32,
    program: String,
}

/// Leaves out zombies, which have ended and only wait for init.
fn running() -> Vec<Process> {
    let table = Run::of(Command::new("ps").args(["-Aww", "-o", "pid=,ppid=,stat=,args="])).ok().stdout;
    let parse = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [id, parent, state, program, ..] if !state.starts_with('Z') => {
            Some(Process { id: id.parse().unwrap(), parent: parent.parse().unwrap(), program: program.into() })
        }
        _ => None,
    };
    table.lines().filter_map(parse).collect()
}

fn wait_until_empty(dir: &Path) {
    eventually("the cluster's files to be removed", || entries(dir).is_empty().then_some(()));
}

fn entries(dir: &Path) -> Vec<String> {
    fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}
