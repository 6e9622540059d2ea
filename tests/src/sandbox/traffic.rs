//! Steady requests in the background, to show that something went on working while a test disturbed it.

use std::collections::BTreeMap;
use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use http::header::HOST;
use http::{HeaderMap, Response};
use http_body_util::{BodyExt, Empty};
use hyper::body::Bytes;
use hyper_util::rt::TokioIo;
use k8s_openapi::api::core::v1::Service;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::oneshot;
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::{self, MissedTickBehavior};

use super::{Sandbox, block_on, cluster};
use crate::cluster::Node;
use crate::wait::eventually;

const HTTP_INTERVAL: Duration = Duration::from_millis(20);
pub(super) const LIGHT_HTTP_INTERVAL: Duration = Duration::from_millis(200);
pub(super) const HTTP_TIMEOUT: Duration = Duration::from_secs(5);
/// Enough to keep the pace while every request runs into its timeout.
const HTTP_AT_ONCE: usize = 250;
const LONGEST_RUN: Duration = Duration::from_mins(15);

/// Requests that go on until this is stopped or dropped, or for 15 minutes.
pub struct Traffic {
    stop: oneshot::Sender<()>,
    task: JoinHandle<Option<Tally>>,
}

#[derive(Debug, Default)]
pub struct Tally {
    pub sent: usize,
    pub failed: usize,
    /// How many failed for each cause.
    pub causes: BTreeMap<String, usize>,
    /// How many succeeded with each body, trimmed.
    pub bodies: BTreeMap<String, usize>,
}

impl Traffic {
    /// Starts `request` once every `interval`, with a serial number, while fewer than `at_once` are unanswered.
    pub fn of<F>(interval: Duration, at_once: usize, request: impl Fn(usize) -> F + Send + 'static) -> Self
    where
        F: Future<Output = Result<String>> + Send + 'static,
    {
        let (stop, mut stopped) = oneshot::channel();
        let send = async move {
            let mut ticks = time::interval(interval);
            ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
            let (mut unanswered, mut outcomes) = (JoinSet::new(), Vec::new());
            loop {
                tokio::select! {
                    _ = ticks.tick(), if unanswered.len() < at_once => {
                        unanswered.spawn(request(outcomes.len() + unanswered.len()));
                    }
                    Some(outcome) = unanswered.join_next() => {
                        outcomes.push(outcome.unwrap_or_else(|panic| Err(panic.into())));
                    }
                    _ = &mut stopped => break,
                }
            }
            outcomes.extend(unanswered.join_all().await);
            Tally::of(outcomes)
        };
        Self { stop, task: cluster().runtime.spawn(async { time::timeout(LONGEST_RUN, send).await.ok() }) }
    }

    /// Asks `address` for the first page of `host`, each time on a new connection.
    pub(super) fn http(interval: Duration, address: SocketAddr, host: String) -> Self {
        Self::of(interval, HTTP_AT_ONCE, move |_| get(address, host.clone(), "/"))
    }

    /// Waits for the requests that are under way.
    #[track_caller]
    pub fn stop(self) -> Tally {
        drop(self.stop);
        block_on(self.task).expect("send the requests").expect("stop the traffic before it ends by itself")
    }
}

impl Tally {
    pub(super) fn of(outcomes: Vec<Result<String>>) -> Self {
        let mut tally = Self { sent: outcomes.len(), ..Self::default() };
        for outcome in outcomes {
            match outcome {
                Ok(body) => *tally.bodies.entry(body.trim().into()).or_default() += 1,
                Err(cause) => *tally.causes.entry(format!("{cause:#}")).or_default() += 1,
            }
        }
        tally.failed = tally.causes.values().sum();
        tally
    }

    /// Fails the test if a request failed, or if none was sent.
    #[track_caller]
    pub fn assert_none_failed(&self) {
        assert!(self.sent > 0 && self.failed == 0, "{self:#?}");
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} requests failed", self.failed, self.sent)?;
        self.causes.iter().try_for_each(|(cause, count)| write!(f, "; {count}: {cause}"))
    }
}

impl Sandbox {
    /// Waits until a Service answers on its first port, then sends it 50 requests a second, each on a new connection.
    #[track_caller]
    pub fn traffic(&self, service: &str) -> Traffic {
        self.traffic_every(HTTP_INTERVAL, service)
    }

    /// The same at 5 a second, for the many long tests that run side by side. At 50 they starve the pods of CPU.
    #[track_caller]
    pub fn light_traffic(&self, service: &str) -> Traffic {
        self.traffic_every(LIGHT_HTTP_INTERVAL, service)
    }

    /// The same at any pace.
    #[track_caller]
    pub fn traffic_every(&self, interval: Duration, service: &str) -> Traffic {
        self.wait_for_answer(service);
        let address = self.service_address(service);
        Traffic::http(interval, address, address.to_string())
    }

    /// The first page that a Service gives, trimmed. kube-proxy learns of a ready pod a moment after we do.
    #[track_caller]
    pub fn wait_for_answer(&self, service: &str) -> String {
        let address = self.service_address(service);
        eventually(&format!("Service {service} to answer"), || http_get(address, "/").ok()).trim().into()
    }

    #[track_caller]
    fn service_address(&self, name: &str) -> SocketAddr {
        let spec = self.wait_for::<Service>(name, "exist", |_| true).spec.unwrap_or_default();
        let port = spec.ports.iter().flatten().next().expect("a port").port;
        format!("{}:{port}", spec.cluster_ip.unwrap_or_default()).parse().expect("a cluster IP")
    }
}

/// The body of a successful answer from a pod or a Service.
pub fn http_get(address: SocketAddr, path: &str) -> Result<String> {
    block_on(get(address, address.to_string(), path))
}

pub(super) async fn get(address: SocketAddr, host: String, path: &str) -> Result<String> {
    request(address, &host, path, HeaderMap::new()).await.map(Response::into_body)
}

pub(super) async fn request(
    address: SocketAddr,
    host: &str,
    path: &str,
    headers: HeaderMap,
) -> Result<Response<String>> {
    // Anywhere else, the address could be someone's real machine.
    ensure!(cluster().node() == Node::Real, "only a real node has a network of its own");
    let answer = async { exchange(TcpStream::connect(address).await?, host, path, headers).await };
    time::timeout(HTTP_TIMEOUT, answer).await.context("no answer in time")?
}

/// Sends one request. An answer that is no success is an error.
pub(super) async fn exchange(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    host: &str,
    path: &str,
    headers: HeaderMap,
) -> Result<Response<String>> {
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    let mut request = http::Request::get(path).header(HOST, host).body(Empty::<Bytes>::new())?;
    request.headers_mut().extend(headers);
    let (head, body) = sender.send_request(request).await?.into_parts();
    ensure!(head.status.is_success(), "answered {}", head.status);
    Ok(Response::from_parts(head, String::from_utf8_lossy(&body.collect().await?.to_bytes()).into_owned()))
}

#[cfg(test)]
mod tests {
    use anyhow::anyhow;

    use super::*;

    #[test]
    fn a_tally_counts_bodies_and_causes() {
        let tally =
            Tally::of(vec![Ok("one\n".into()), Err(anyhow!("refused")), Ok("one".into()), Err(anyhow!("refused"))]);

        assert_eq!((tally.sent, tally.failed), (4, 2));
        assert_eq!(tally.bodies, [("one".into(), 2)].into());
        assert_eq!(tally.causes, [("refused".into(), 2)].into());
        assert_eq!(tally.to_string(), "2 of 4 requests failed; 2: refused");
    }
}
