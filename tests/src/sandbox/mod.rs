//! One test's share of the cluster: a namespace, and an operator that serves it.

#![expect(clippy::expect_used, reason = "the harness fails the test that calls it")]

mod browser;
mod commands;
mod exclusive;
mod gateway_api;
mod invariants;
pub(crate) mod objects;
mod prometheus;
mod recording;
mod scrape;
pub(crate) mod stacks;
mod traefik;
mod traffic;

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::{env, fs, thread};

use k8s_openapi::api::core::v1::{Namespace, ServiceAccount};
use kube::api::{DeleteParams, DynamicObject, ListParams, ObjectMeta, PostParams};
use kube::{Api, ResourceExt};
use parking_lot::{Mutex, RecursiveRwLockReadGuard};
use serde_json::Value;

pub use self::browser::{Browser, load_page_and_script};
pub use self::commands::{LAZY_COLLECTOR, Run};
pub use self::exclusive::Exclusive;
pub use self::gateway_api::{HttpRoute, SimulatedGateway, install_gateway_api};
pub use self::prometheus::Prometheus;
pub use self::recording::Recording;
pub use self::scrape::scrape;
pub(crate) use self::scrape::scrape_once;
pub use self::traefik::Traefik;
pub use self::traffic::{Tally, Traffic, http_get};
use crate::cluster::{ADMIN, ApiRequest, Cluster, Node, Operator, SYSTEM_NAMESPACE, real};
use crate::paths;
use crate::process::Scratch;

/// The cluster that this process's tests share: the real node that it runs in, or else one started on first use.
#[track_caller]
pub fn cluster() -> &'static Cluster {
    static CLUSTER: LazyLock<anyhow::Result<Cluster>> = LazyLock::new(|| match env::var_os(real::DIR_VARIABLE) {
        Some(dir) => Cluster::attach(Path::new(&dir)),
        None => Cluster::start(Scratch::temporary()?),
    });
    match &*CLUSTER {
        Ok(cluster) => cluster,
        Err(error) => panic!("the local cluster did not start: {error:#}"),
    }
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    cluster().runtime.block_on(future)
}

/// A namespace for one test. Every method fails the test if it cannot do what it says.
///
/// When dropped, it checks the status invariants on every version of every stack that the namespace has held.
pub struct Sandbox {
    namespace: String,
    kubeconfig: PathBuf,
    operator: Arc<Mutex<Option<Operator>>>,
    proxy: Option<SocketAddr>,
    history: Option<Recording<DynamicObject>>,
    _share: Option<RecursiveRwLockReadGuard<'static, ()>>,
}

impl Sandbox {
    /// A new namespace with a running operator: its own, or on a real node the installed one.
    #[expect(clippy::new_without_default, reason = "starting processes is no default")]
    pub fn new() -> Self {
        let sandbox = Self::create();
        if cluster().node() == Node::Simulated {
            sandbox.start_operator();
        }
        sandbox
    }

    pub fn without_operator() -> Self {
        assert_eq!(cluster().node(), Node::Simulated, "a real node's operator serves every namespace");
        Self::create()
    }

    /// With a running operator that reaches the API server through this proxy.
    pub(crate) fn behind(proxy: SocketAddr) -> Self {
        let mut sandbox = Self::create();
        sandbox.proxy = Some(proxy);
        sandbox.start_operator();
        sandbox
    }

    /// The namespace in which a real node runs both servers. To change anything there, be [`Exclusive`].
    pub fn system() -> Self {
        assert_eq!(cluster().node(), Node::Real, "this test needs a real node; run: make e2e");
        Self::of(SYSTEM_NAMESPACE.into())
    }

    /// Of [`Self::system`]. The installed operator serves every namespace, so it must go before a sandbox runs its own.
    pub fn remove_installed_operator(&self) {
        self.kubectl(&["delete", "deployment", "appstack-operator", "--cascade=foreground"]).ok();
        let role = ["--clusterrole=appstack-operator", "--user=appstack-operator"];
        self.kubectl(&[&["create", "clusterrolebinding", "outside-operator"][..], &role].concat()).ok();
    }

    fn of(namespace: String) -> Self {
        Self {
            _share: exclusive::share(),
            kubeconfig: cluster().access.kubeconfig(ADMIN, &namespace).expect("write a kubeconfig"),
            operator: Arc::default(),
            proxy: None,
            history: None,
            namespace,
        }
    }

    fn create() -> Self {
        let metadata = ObjectMeta { generate_name: Some("test-".into()), ..ObjectMeta::default() };
        let namespaces = Api::all(cluster().client.clone());
        let namespace = Namespace { metadata, ..Namespace::default() };
        let namespace = block_on(namespaces.create(&PostParams::default(), &namespace)).expect("create a namespace");
        let mut sandbox = Self::of(namespace.name_any());
        sandbox.history = Some(Recording::start(stacks::untyped(&sandbox.namespace)));
        sandbox.wait_for::<ServiceAccount>("default", "exist, since pods are refused without it", |_| true);
        sandbox
    }

    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// The administrator's kubeconfig, with this namespace as its default.
    pub fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    /// The kubeconfig of a user who has no rights until the test binds some.
    pub fn kubeconfig_for(&self, user: &str) -> PathBuf {
        cluster().access.kubeconfig(user, &self.namespace).expect("write a kubeconfig")
    }

    /// Has both webhooks skip this namespace, and returns once they do.
    pub fn bypass_webhook(&self) {
        cluster().bypass_webhook(&self.namespace).expect("bypass the webhook");
    }

    /// Returns once the operator's caches are in sync.
    pub fn start_operator(&self) {
        self.start_operator_from(&paths::built("appstack-operator").expect("find the operator"));
    }

    /// The same with another build of the operator.
    pub fn start_operator_from(&self, program: &Path) {
        let mut operator = self.operator.lock();
        assert!(operator.is_none(), "the operator is already running");
        let started = Operator::start_from(program, cluster(), &self.namespace, self.proxy, &self.log_path());
        *operator = Some(started.expect("start"));
    }

    /// Kills the operator and starts it again, from any thread.
    pub(crate) fn restarter(&self) -> impl Fn() + Send + use<> {
        let (operator, namespace, proxy, log) =
            (Arc::clone(&self.operator), self.namespace.clone(), self.proxy, self.log_path());
        move || {
            let mut operator = operator.lock();
            operator.take();
            *operator = Some(Operator::start(cluster(), &namespace, proxy, &log).expect("start"));
        }
    }

    /// Sends SIGTERM, and expects a clean exit.
    pub fn stop_operator(&self) {
        self.take_operator().stop().expect("stop the operator");
    }

    pub fn kill_operator(&self) {
        drop(self.take_operator());
    }

    /// The log records of every operator that has run here.
    pub fn operator_log(&self) -> Vec<Value> {
        let parse = |line| serde_json::from_str(line).unwrap_or_else(|_| panic!("a log line is not JSON: {line}"));
        let log = self.log_text();
        log.split_inclusive('\n').filter(|line| line.ends_with('\n')).map(parse).collect()
    }

    /// The operator's requests in this namespace, from the audit log. Call [`Self::settle`] first to have them all.
    pub fn operator_requests(&self) -> Vec<ApiRequest> {
        let mut requests = cluster().operator_requests(&self.namespace).expect("read the audit log");
        requests.retain(|request| !stacks::is_marker(&request.name));
        requests
    }

    pub fn operator_writes(&self) -> Vec<ApiRequest> {
        self.operator_requests().into_iter().filter(ApiRequest::is_write).collect()
    }

    /// Checks the status invariants now and no later, for a test that changes the CRD: that ends every watch.
    pub fn end_history(&mut self) {
        self.check_history().expect("the status invariants hold");
        self.history = None;
    }

    pub(crate) fn print_log(&self) {
        eprintln!("--- the operator's log in {} ---\n{}", self.namespace, self.log_text());
    }

    fn check_history(&self) -> anyhow::Result<()> {
        self.history.iter().try_for_each(|history| invariants::check(&history.try_versions()?))
    }

    fn take_operator(&self) -> Operator {
        self.operator.lock().take().expect("no operator is running")
    }

    fn log_path(&self) -> PathBuf {
        cluster().dir().join(format!("operator-{}.log", self.namespace))
    }

    fn log_text(&self) -> String {
        match cluster().node() {
            Node::Simulated => fs::read_to_string(self.log_path()).unwrap_or_default(),
            Node::Real => {
                let log = cluster().pod_logs("operator").unwrap_or_default();
                log.split_inclusive('\n').filter(|line| line.contains(&self.namespace)).collect()
            }
        }
    }

    fn final_checks(&self) -> anyhow::Result<()> {
        self.operator.lock().take().as_mut().map(Operator::ensure_running).transpose()?;
        self.check_history()
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let verdict = if thread::panicking() { Ok(()) } else { self.final_checks() };
        if thread::panicking() || verdict.is_err() {
            self.print_log();
        }
        // Deleting the namespace would cost a request for every kind there is; this is enough to quiet it.
        let stacks = stacks::untyped(&self.namespace);
        let _ = block_on(stacks.delete_collection(&DeleteParams::background(), &ListParams::default()));
        if let Err(error) = verdict {
            panic!("{error:#}");
        }
    }
}
