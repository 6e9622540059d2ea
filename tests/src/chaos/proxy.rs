//! Stands between an operator and the API server, on loopback, and injects one fault.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use axum::Router;
use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, TryStreamExt, stream};
use http::header::{HOST, RETRY_AFTER};
use http::{Method, StatusCode};
use http_body_util::BodyExt;
use kube::Client;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::io::AsyncBufReadExt;
use tokio::sync::{mpsc::unbounded_channel, watch};
use tokio::time::{sleep, sleep_until};
use tokio_util::io::StreamReader;

use super::fault::{Fault, Refusal, WATCH_TROUBLE};
use crate::sandbox::{cluster, stacks::MARKER};

const RETRY_AFTER_SECONDS: u64 = 1;

/// Of some 16 watches and one stack, each backing off. With no backoff there would be thousands.
const MAX_REQUESTS_IN_OUTAGE: usize = 400;

const GONE: &str = "{\"type\":\"ERROR\",\"object\":{\"kind\":\"Status\",\"apiVersion\":\"v1\",\"status\":\"Failure\",\"reason\":\"Expired\",\"code\":410,\"message\":\"too old\"}}\n";

pub struct Proxy {
    pub address: SocketAddr,
    shared: Arc<Shared>,
    server: axum_server::Handle<SocketAddr>,
}

struct Shared {
    upstream: Client,
    record: Mutex<Record>,
    /// Asks for the operator to be killed and started again.
    crash: mpsc::Sender<()>,
    /// Each new value ends every watch, with these last words or with a broken connection.
    end_watches: watch::Sender<Option<&'static str>>,
    /// The kinds whose events are held back until further notice.
    frozen: watch::Sender<&'static [&'static str]>,
}

struct Record {
    fault: Fault,
    writes: usize,
    has_struck: bool,
    recovers_at: Option<Instant>,
    requests_in_outage: usize,
    /// When each write that has yet to be repeated was refused.
    refused: HashMap<(Method, String), Instant>,
    was_hasty: bool,
    dropping_until: Option<Instant>,
}

enum Treatment {
    Forward,
    Refuse(Refusal),
    Tamper,
    /// With the write sent on first, or not.
    Break(bool),
    Crash(bool),
    Hang,
}

impl Record {
    fn new(fault: Fault) -> Self {
        Self {
            fault,
            writes: 0,
            has_struck: false,
            recovers_at: None,
            requests_in_outage: 0,
            refused: HashMap::new(),
            was_hasty: false,
            dropping_until: None,
        }
    }
}

impl Proxy {
    pub fn start(upstream: Client, crash: mpsc::Sender<()>) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let (address, server) = (listener.local_addr()?, axum_server::Handle::new());
        let record = Mutex::new(Record::new(Fault::None));
        let shared = Arc::new(Shared {
            upstream,
            record,
            crash,
            end_watches: watch::Sender::new(None),
            frozen: watch::Sender::new(&[]),
        });
        let (routes, handle) = (Router::new().fallback(relay).with_state(shared.clone()), server.clone());
        let acceptor = axum_server::accept::NoDelayAcceptor::new();
        cluster().runtime.spawn(async move {
            axum_server::from_tcp(listener)?.acceptor(acceptor).handle(handle).serve(routes.into_make_service()).await
        });
        Ok(Self { address, shared, server })
    }

    /// Writes are counted from here.
    pub fn arm(&self, fault: Fault) {
        *self.shared.record.lock() = Record::new(fault);
    }

    /// Holds back the events of these kinds, and lets go of all others.
    pub fn freeze(&self, kinds: &'static [&'static str]) {
        self.shared.frozen.send_replace(kinds);
    }

    pub fn writes(&self) -> usize {
        self.shared.record.lock().writes
    }

    pub fn has_struck(&self) -> bool {
        self.shared.record.lock().has_struck
    }

    pub fn since_recovery(&self) -> Option<Duration> {
        self.shared.record.lock().recovers_at.map(|recovery| recovery.elapsed())
    }

    /// Fails if the operator has stormed.
    pub fn check_restraint(&self) -> Result<()> {
        let record = self.shared.record.lock();
        ensure!(!record.was_hasty, "a write was repeated before its Retry-After");
        ensure!(
            record.requests_in_outage <= MAX_REQUESTS_IN_OUTAGE,
            "{} requests in one outage",
            record.requests_in_outage
        );
        Ok(())
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.server.shutdown();
    }
}

impl Shared {
    fn treatment(&self, method: &Method, path: &str, is_write: bool) -> Treatment {
        let record = &mut *self.record.lock();
        if record.recovers_at.is_some_and(|recovery| Instant::now() < recovery) {
            record.requests_in_outage += 1;
            return Treatment::Break(false);
        }
        record.writes += usize::from(is_write);
        let now = is_write.then_some(record.writes);
        let treatment = match record.fault {
            Fault::CrashBefore(write) if now == Some(write) => Treatment::Crash(false),
            Fault::CrashAfter(write) if now == Some(write) => Treatment::Crash(true),
            Fault::LoseAnswer(write) if now == Some(write) => Treatment::Break(true),
            Fault::Hang(write) if now == Some(write) => Treatment::Hang,
            Fault::Outage(write, duration) if now == Some(write) => {
                record.recovers_at = Some(Instant::now() + duration);
                self.end_watches.send_replace(None);
                Treatment::Break(false)
            }
            Fault::Expire(write) if now == Some(write) => {
                self.end_watches.send_replace(Some(GONE));
                Treatment::Forward
            }
            Fault::Refuse(refusal) if is_write => {
                let request = (method.clone(), path.to_owned());
                let Some(refused) = record.refused.remove(&request) else {
                    record.refused.insert(request, Instant::now());
                    record.has_struck = true;
                    return Treatment::Refuse(refusal);
                };
                record.was_hasty |=
                    refusal == Refusal::TooManyRequests && refused.elapsed().as_secs() < RETRY_AFTER_SECONDS;
                Treatment::Forward
            }
            Fault::PlantDip if !record.has_struck && method == Method::PUT && path.contains("/deployments/") => {
                Treatment::Tamper
            }
            _ => return Treatment::Forward,
        };
        record.has_struck = true;
        treatment
    }

    /// When to pass on an event that has just come, or to end the watch in its place.
    fn fate_of_event(&self, kind: &str) -> (Instant, bool) {
        let (record, now) = (&mut *self.record.lock(), Instant::now());
        let fate = match record.fault {
            Fault::Delay(late) if late == kind => (now + WATCH_TROUBLE, false),
            // Once, or the list that follows would never be the last.
            Fault::Drop(lost) if lost == kind && record.dropping_until.is_none_or(|until| now < until) => {
                (*record.dropping_until.get_or_insert(now + WATCH_TROUBLE), true)
            }
            _ => return (now, false),
        };
        record.has_struck = true;
        fate
    }
}

async fn relay(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let (mut head, body) = request.into_parts();
    head.headers.remove(HOST);
    let Ok(mut body) = to_bytes(body, usize::MAX).await else { return broken() };
    let (path, query) = (head.uri.path().to_owned(), head.uri.query().unwrap_or_default().to_owned());
    let is_write =
        head.method != Method::GET && !query.contains("dryRun") && !path.contains(MARKER) && !is_of_marker(&body);

    let treatment = shared.treatment(&head.method, &path, is_write);
    if matches!(treatment, Treatment::Tamper) {
        let mut deployment: Value = serde_json::from_slice(&body).unwrap_or_default();
        deployment["spec"]["replicas"] = json!(deployment["spec"]["replicas"].as_i64().map(|replicas| replicas - 1));
        body = deployment.to_string().into();
        head.headers.remove(http::header::CONTENT_LENGTH);
    }
    let answer = match treatment {
        Treatment::Refuse(refusal) => return refuse(refusal),
        Treatment::Break(false) | Treatment::Crash(false) | Treatment::Hang => None,
        _ => shared.upstream.send(http::Request::from_parts(head, body.to_vec().into())).await.ok(),
    };
    match (treatment, answer) {
        (Treatment::Crash(_), _) if shared.crash.send(()).is_ok() => std::future::pending().await,
        (Treatment::Hang, _) => std::future::pending().await,
        (Treatment::Break(_), _) | (_, None) => broken(),
        (_, Some(answer)) if query.contains("watch=true") && answer.status().is_success() => {
            let kind = path.rsplit('/').next().unwrap_or_default().to_owned();
            answer.map(|events| disturb(shared, kind, events))
        }
        (_, Some(answer)) => answer.map(Body::new),
    }
}

/// The stacks of `Sandbox::settle` are the harness's own business.
fn is_of_marker(body: &[u8]) -> bool {
    String::from_utf8_lossy(body).contains(&format!("\"{MARKER}-"))
}

fn broken() -> Response {
    Body::from_stream(stream::iter([Err::<Bytes, _>(io::Error::other("injected"))])).into_response()
}

fn refuse(refusal: Refusal) -> Response {
    let (code, reason) = match refusal {
        Refusal::Conflict => (StatusCode::CONFLICT, "Conflict"),
        Refusal::TooManyRequests => (StatusCode::TOO_MANY_REQUESTS, "TooManyRequests"),
        Refusal::InternalError => (StatusCode::INTERNAL_SERVER_ERROR, "InternalError"),
    };
    if refusal == Refusal::TooManyRequests {
        // As priority and fairness does: with the header, and a body that is no Status.
        return (code, [(RETRY_AFTER, RETRY_AFTER_SECONDS.to_string())], "Too many requests, please try again later.")
            .into_response();
    }
    let status = json!({"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code.as_u16(), "reason": reason, "message": "injected"});
    (code, axum::Json(status)).into_response()
}

/// Events are read as they come, so that each is late by the same time and none waits for another's delay.
fn disturb(shared: Arc<Shared>, kind: String, events: kube::client::Body) -> Body {
    let (sender, timed) = unbounded_channel();
    let (mut ended, frozen) = (shared.end_watches.subscribe(), shared.frozen.subscribe());
    let mut lines = StreamReader::new(events.into_data_stream().map_err(io::Error::other)).lines();
    let watched = kind.clone();
    tokio::spawn(async move {
        loop {
            let (at, words, is_last) = tokio::select! {
                Ok(Some(line)) = lines.next_line() => match shared.fate_of_event(&watched) {
                    (at, true) => (at, Some(GONE.to_owned()), true),
                    (at, false) => (at, Some(line + "\n"), false),
                },
                _ = ended.changed() => (Instant::now(), ended.borrow().map(str::to_owned), true),
                () = sender.closed() => return,
                // Well before the API server would end it.
                () = sleep(Duration::from_mins(4)) => return,
            };
            if sender.send((at, words)).is_err() || is_last {
                return;
            }
        }
    });
    let events = stream::unfold((timed, frozen, kind), async |(mut timed, mut frozen, kind)| {
        let (at, words) = timed.recv().await?;
        sleep_until(at.into()).await;
        frozen.wait_for(|kinds| !kinds.contains(&&*kind)).await.ok()?;
        Some((words.ok_or_else(|| io::Error::other("injected")), (timed, frozen, kind)))
    });
    Body::from_stream(events.boxed())
}
