//! Serves HTTP to anybody who can reach the pod, at a bounded cost in memory and in work.

use std::time::Duration;

use axum::{Router, serve::Listener};
use hyper::server::conn::http1;
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    time::{Instant, sleep_until, timeout},
};

use crate::places::Places;

/// For the handshake, the request and the answer. By default Prometheus gives up after this long.
const LONGEST_CONNECTION: Duration = Duration::from_secs(10);
/// It has room for the largest tokens.
const LARGEST_HEAD: usize = 16 << 10;

#[derive(Clone, Copy)]
pub struct Limits {
    /// Connections at once. Any more are closed unread.
    pub in_all: usize,
    /// The same for one address, so that one peer cannot keep the others out.
    pub for_each_peer: usize,
    /// A connection counts for at least this long, which bounds how many there are in a second.
    pub counts_for: Duration,
}

/// Runs for as long as the process lives.
pub async fn accept<F>(mut listener: TcpListener, limits: Limits, serve: impl Fn(TcpStream) -> F)
where
    F: Future<Output: Send> + Send + 'static,
{
    let places = Places::new(limits.in_all, limits.for_each_peer);
    loop {
        // axum's waits out an error, such as a lack of file descriptors.
        let (socket, peer) = Listener::accept(&mut listener).await;
        let Some(place) = places.take(peer.ip()) else { continue };
        let (exchange, counts_until) = (serve(socket), Instant::now() + limits.counts_for);
        tokio::spawn(async move {
            timeout(LONGEST_CONNECTION, exchange).await.ok();
            sleep_until(counts_until).await;
            drop(place);
        });
    }
}

/// Answers one request, so that a limit on connections is a limit on requests.
pub async fn answer(stream: impl AsyncRead + AsyncWrite + Unpin, router: Router) {
    let mut http = http1::Builder::new();
    http.keep_alive(false).max_buf_size(LARGEST_HEAD);
    // An error here is the peer's doing, and must not let it fill the log.
    http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)).await.ok();
}
