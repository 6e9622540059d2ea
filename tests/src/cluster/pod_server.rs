//! The web server of a simulated pod, for canary checks to ask. It listens on a loopback address of the pod's own.

use std::net::Ipv4Addr;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use axum::Router;
use axum::extract::Path;
use axum::routing::get;
use http::StatusCode;
use k8s_openapi::api::core::v1::Pod;
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use super::pod_status::tag;

/// Its metrics count this many, as if users had sent them.
const REQUESTS_A_SECOND: u64 = 20;

/// On a large page, so many routes have one more request each.
const BUSY_ROUTES: usize = 100;

/// 1 MiB of histograms, as clients write them.
static OTHER_METRICS: LazyLock<String> = LazyLock::new(|| {
    let of_series = |number: usize| {
        let (name, labels) =
            (format!("http_stage{}_seconds", number / BUSY_ROUTES), format!("route=\"/{}\"", number % BUSY_ROUTES));
        let buckets: Vec<_> =
            (1..=14).map(|bound| format!("{name}_bucket{{{labels},le=\"{bound}.5\"}} 1234567\n")).collect();
        format!("{}{name}_sum{{{labels}}} 1234.567\n{name}_count{{{labels}}} 1234567\n", buckets.concat())
    };
    let mut page = String::new();
    for series in (0..).map(of_series) {
        if page.len() >= 1 << 20 {
            break;
        }
        page += &series;
    }
    page
});

/// How many pages of metrics the pods have been asked for.
pub static PAGES_SERVED: AtomicU32 = AtomicU32::new(0);

/// As many series as a page has room for, each with ten labels that a regular expression can find no end to.
static COSTLY_METRICS: LazyLock<String> = LazyLock::new(|| {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut label = |number| format!("l{number}=\"{}\",", (0..256).map(|_| rng.char('a'..='b')).collect::<String>());
    let lines = (0..6000).map(|_| format!("http_requests_total{{{}}} 1", (0..10).map(&mut label).collect::<String>()));
    lines.collect::<Vec<_>>().join("\n") + "\n"
});

/// Dropping it stops it.
pub struct PodServer {
    pub address: Ipv4Addr,
    _task: AbortOnDropHandle<()>,
}

impl PodServer {
    /// For an image whose tag starts with `right` or `wrong`, if its first port is free. It answers 200 or 500,
    /// until somebody asks it for `/turn/<status>`.
    /// If the tag ends with `large`, its page of metrics has 1 MiB, and with `costly` 15 MiB that are hard to match.
    pub async fn of(pod: &Pod) -> Option<Self> {
        let main = pod.spec.as_ref()?.containers.first()?;
        let mut statuses = [("right", StatusCode::OK), ("wrong", StatusCode::INTERNAL_SERVER_ERROR)].into_iter();
        let (_, status) = statuses.find(|(prefix, _)| tag(main).starts_with(prefix))?;

        let address = Ipv4Addr::new(127, fastrand::u8(1..255), fastrand::u8(..), fastrand::u8(1..255));
        let port = main.ports.as_ref()?.first()?.container_port.try_into().ok()?;
        let (listener, started) = (TcpListener::bind((address, port)).await.ok()?, Instant::now());
        let (others, routes) = match tag(main).rsplit('-').next() {
            Some("large") => (&**OTHER_METRICS, BUSY_ROUTES),
            Some("costly") => (&**COSTLY_METRICS, 0),
            _ => ("", 0),
        };
        let metrics = async move || {
            PAGES_SERVED.fetch_add(1, Ordering::Relaxed);
            let (code, seconds) = (status.as_u16(), started.elapsed().as_secs());
            let of_route = |route| format!("http_requests_total{{code=\"{code}\",route=\"/{route}\"}} {seconds}\n");
            let by_route: String = (0..routes).map(of_route).collect();
            format!("{others}{by_route}http_requests_total{{code=\"{code}\"}} {}\n", seconds * REQUESTS_A_SECOND)
        };
        let answer = Arc::new(Mutex::new(status));
        let turned = Arc::clone(&answer);
        let turn = async move |Path(code)| *turned.lock() = StatusCode::from_u16(code).unwrap_or(status);
        let routes = Router::new().route("/metrics", get(metrics)).route("/turn/{code}", get(turn));
        let routes = routes.fallback(async move || *answer.lock());
        let serve = async move { drop(axum::serve(listener, routes).await) };
        Some(Self { address, _task: AbortOnDropHandle::new(tokio::spawn(serve)) })
    }
}
