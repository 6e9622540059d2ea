//! Sends the requests of one stack's checks, within that stack's share of the operator.

use std::{
    collections::HashMap,
    ops::{Add, Sub},
    sync::Arc,
    time::Duration,
};

use appstack::PodRequest;
use http::{HeaderMap, HeaderName, HeaderValue, header};
use parking_lot::Mutex;
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    task::spawn_blocking,
    time::{Instant, sleep},
};

use super::{
    Settings,
    redirect::{self, Elsewhere, Rebuff},
    sides::{Side, Sides},
};
use crate::model::Target;
use crate::outbound::{Call, Failure, Response, Server};

/// Enough for one page from each pod, beside an `httpGet`.
const REQUESTS_AT_ONCE: usize = 12;
const MAX_REDIRECTS: usize = 5;
const FORWARDED_PROTO: HeaderName = HeaderName::from_static("x-forwarded-proto");

/// After work that is worth a pause, a stack waits three times as long. So it takes at most a quarter of a core.
const WORTH_A_PAUSE: Duration = Duration::from_millis(2);
const PAUSE_FACTOR: u32 = 3;

pub struct Asker {
    pub settings: Arc<Settings>,
    permits: Semaphore,
    /// The work that the stack has not paused for yet.
    work: tokio::sync::Mutex<Duration>,
    sent: Mutex<HashMap<String, Sent>>,
}

/// What we have asked of one pod. Its own counters may count that too.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sent {
    pub gets: Load,
    pub scrapes: Load,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    pub requests: f64,
    pub errors: f64,
    pub seconds: f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Get { follows_redirects: bool },
    Scrape,
}

pub struct Visit<'a> {
    pub request: PodRequest<'a>,
    pub purpose: Purpose,
    pub timeout: Duration,
    pub max_bytes: usize,
}

/// The last answer of a visit.
pub struct Arrival<'a> {
    pub response: Response,
    pub redirect: Option<Elsewhere>,
    /// When its first request was sent.
    pub began: Instant,
    _permits: [Option<SemaphorePermit<'a>>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Silence {
    /// The operator may not ask that pod or port, for this reason.
    Barred(&'static str),
    Failed(Failure),
}

impl Asker {
    pub fn new(settings: Arc<Settings>) -> Self {
        Self {
            settings,
            permits: Semaphore::new(REQUESTS_AT_ONCE),
            work: tokio::sync::Mutex::default(),
            sent: Mutex::default(),
        }
    }

    /// Hold them for as long as a request is under way.
    pub async fn permits(&self) -> [Option<SemaphorePermit<'_>>; 2] {
        [self.permits.acquire().await.ok(), self.settings.permits.acquire().await.ok()]
    }

    /// Every request goes to the one address and port that `target` allows, wherever a redirect points.
    pub async fn visit(
        &self,
        visit: &Visit<'_>,
        target: &Target,
        side: &Side,
        sides: &Sides,
    ) -> Result<Arrival<'_>, Silence> {
        let port = visit.request.port.or(side.first_port.as_ref());
        let socket = target.socket(port).map_err(Silence::Barred)?;
        let tls = visit.request.is_https.then(|| Arc::clone(&self.settings.pod_tls));
        let server = Server { host: socket.ip().to_string(), port: socket.port(), tls };
        let mut get = Call {
            server: &server,
            body: None,
            path: visit.request.path.to_owned(),
            headers: headers(&visit.request, target, socket.port(), sides),
            timeout: visit.timeout,
            max_bytes: visit.max_bytes,
        };
        let is_https = get.headers.get(FORWARDED_PROTO).map_or(visit.request.is_https, |scheme| scheme == "https");
        let follows = visit.purpose != Purpose::Get { follows_redirects: false };
        let (permits, mut began, mut redirects) = (self.permits().await, None, 0);
        loop {
            let response = get.send().await;
            self.note(target, visit.purpose, &response, get.timeout);
            let response = response.map_err(Silence::Failed)?;
            let began = *began.get_or_insert(response.sent_at);
            let location = response.headers.get(header::LOCATION).and_then(|it| it.to_str().ok());
            let next = (follows && response.status.is_redirection()).then(|| match redirects {
                MAX_REDIRECTS => Err(Elsewhere::Loop),
                _ => redirect::follow(location, is_https, &get.authority(), &get.path),
            });
            let Some(Ok(path)) = next else {
                return Ok(Arrival { response, redirect: next.and_then(Result::err), began, _permits: permits });
            };
            (get.path, get.timeout, redirects) = (path, visit.timeout.saturating_sub(began.elapsed()), redirects + 1);
        }
    }

    /// Does a short piece of work off the thread that times requests. The stacks take turns.
    pub async fn work<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
        let mut unpaused = self.work.lock().await;
        let turn = Arc::clone(&self.settings.turn).lock_owned().await;
        let timed = move || {
            let (_turn, began) = (turn, Instant::now());
            (work(), began.elapsed())
        };
        let (result, took) = spawn_blocking(timed).await.ok()?;
        *unpaused += took;
        if *unpaused > WORTH_A_PAUSE {
            sleep(std::mem::take(&mut *unpaused) * PAUSE_FACTOR).await;
        }
        Some(result)
    }

    pub fn sent_to(&self, pod: &str) -> Sent {
        self.sent.lock().get(pod).copied().unwrap_or_default()
    }

    pub fn forget_all_but(&self, sides: &Sides) {
        self.sent.lock().retain(|pod, _| sides.canary.names.contains(pod) || sides.serving.names.contains(pod));
    }

    fn note(&self, target: &Target, purpose: Purpose, response: &Result<Response, Failure>, timeout: Duration) {
        let (is_error, took) = match response {
            Ok(response) => (response.status.is_server_error(), response.sent_at.elapsed()),
            Err(Failure::Slow) => (false, timeout),
            Err(_) => return,
        };
        let mut sent = self.sent.lock();
        let sent = sent.entry(target.name.clone()).or_default();
        let load = if purpose == Purpose::Scrape { &mut sent.scrapes } else { &mut sent.gets };
        *load = *load + Load { requests: 1.0, errors: is_error.into(), seconds: took.as_secs_f64() };
    }
}

/// On the port that users come by, a request looks like theirs. Frameworks refuse or redirect one that does not.
fn headers(request: &PodRequest, target: &Target, port: u16, sides: &Sides) -> HeaderMap {
    let leads_here = |wanted| target.socket(Some(wanted)).is_ok_and(|socket| socket.port() == port);
    let mut headers = HeaderMap::new();
    if let Some(front) = sides.circumstances.front.as_ref().filter(|front| front.ports.iter().any(leads_here)) {
        headers.extend(HeaderValue::try_from(&front.host).map(|host| (header::HOST, host)));
        headers.extend(front.is_https.then_some((FORWARDED_PROTO, HeaderValue::from_static("https"))));
    }
    let header = |name, value| HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
    headers.extend(request.headers.iter().filter_map(|it| header(&it.name, &it.value)).collect::<HeaderMap>());
    headers
}

impl Arrival<'_> {
    pub const fn rebuff(&self) -> Rebuff {
        Rebuff { status: self.response.status, redirect: self.redirect }
    }
}

impl std::fmt::Display for Silence {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Barred(why) => f.write_str(why),
            Self::Failed(failure) => failure.fmt(f),
        }
    }
}

impl Add for Load {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            requests: self.requests + other.requests,
            errors: self.errors + other.errors,
            seconds: self.seconds + other.seconds,
        }
    }
}

impl Sub for Load {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        let less = |a: f64, b: f64| (a - b).max(0.0);
        Self {
            requests: less(self.requests, other.requests),
            errors: less(self.errors, other.errors),
            seconds: less(self.seconds, other.seconds),
        }
    }
}
