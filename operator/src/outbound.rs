//! One request to a pod, to Prometheus or to a receiver, on a connection of its own. It follows no redirect, uses no proxy, and is bounded in time and size.

use std::{fmt, io::ErrorKind, sync::Arc, time::Duration};

use http::{HeaderMap, Method, Request, StatusCode, Uri, header};
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper_util::rt::TokioIo;
use kube::{Config, client::ConfigExt};
use rustls::{ClientConfig, pki_types::ServerName};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
    time::{Instant, timeout, timeout_at},
};
use tokio_rustls::TlsConnector;
use tokio_util::task::AbortOnDropHandle;

/// Long enough for one lost packet to be sent again.
const CONNECT_WITHIN: Duration = Duration::from_secs(3);
const MAX_HEAD_BYTES: usize = 64 << 10;

pub struct Server {
    pub host: String,
    pub port: u16,
    pub tls: Option<Arc<ClientConfig>>,
}

pub struct Call<'a> {
    pub server: &'a Server,
    pub path: String,
    pub headers: HeaderMap,
    /// With one it is a POST, and otherwise a GET.
    pub body: Option<Bytes>,
    /// For the whole answer, once there is a connection.
    pub timeout: Duration,
    pub max_bytes: usize,
}

/// An answer whose body has yet to be read.
pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub sent_at: Instant,
    body: Incoming,
    /// `None` once the body has been too large.
    room: Option<usize>,
    deadline: Instant,
    _connection: AbortOnDropHandle<()>,
}

/// Its words hold nothing that the other side has sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Refused,
    Unreachable,
    Closed,
    NoHttp,
    Slow,
    TooLarge,
}

impl Server {
    /// With no `authorities`, it trusts those of the system.
    pub fn at(url: &Uri, authorities: Option<Vec<Vec<u8>>>) -> kube::Result<Self> {
        let mut config = Config::new(url.clone());
        config.root_cert = authorities;
        let tls = (url.scheme_str() == Some("https")).then(|| config.rustls_client_config()).transpose()?;
        Ok(Self {
            host: url.host().unwrap_or_default().trim_matches(['[', ']']).to_owned(),
            port: url.port_u16().unwrap_or(if tls.is_some() { 443 } else { 80 }),
            tls: tls.map(Arc::new),
        })
    }
}

impl Call<'_> {
    /// The `Host` that is sent.
    pub fn authority(&self) -> String {
        let Server { host, port, .. } = self.server;
        match self.headers.get(header::HOST).and_then(|host| host.to_str().ok()) {
            Some(host) => host.to_owned(),
            None if host.contains(':') => format!("[{host}]:{port}"),
            None => format!("{host}:{port}"),
        }
    }

    pub async fn send(&self) -> Result<Response, Failure> {
        let Server { host, port, tls } = self.server;
        let stream = match timeout(CONNECT_WITHIN, TcpStream::connect((&**host, *port))).await {
            Ok(Ok(stream)) => stream,
            Ok(Err(error)) if error.kind() == ErrorKind::ConnectionRefused => return Err(Failure::Refused),
            _ => return Err(Failure::Unreachable),
        };
        let Some(tls) = tls else { return self.exchange(stream).await };
        let name = ServerName::try_from(host.clone()).map_err(|_| Failure::Unreachable)?;
        // Boxed, or every check would have room for the state of TLS.
        Box::pin(async move {
            let securing = timeout(CONNECT_WITHIN, TlsConnector::from(Arc::clone(tls)).connect(name, stream)).await;
            self.exchange(securing.ok().and_then(Result::ok).ok_or(Failure::NoHttp)?).await
        })
        .await
    }

    async fn exchange(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    ) -> Result<Response, Failure> {
        let method = if self.body.is_some() { Method::POST } else { Method::GET };
        let request = Request::builder().method(method).uri(&self.path).header(header::HOST, self.authority());
        let request =
            request.header(header::USER_AGENT, "appstack-check").body(Full::new(self.body.clone().unwrap_or_default()));
        let mut request = request.map_err(|_| Failure::NoHttp)?;
        request.headers_mut().extend(self.headers.clone());

        let mut http = hyper::client::conn::http1::Builder::new();
        let (mut sender, connection) = http.max_buf_size(MAX_HEAD_BYTES).handshake(TokioIo::new(stream)).await?;
        let connection = AbortOnDropHandle::new(tokio::spawn(async { drop(connection.await) }));
        let sent_at = Instant::now();
        let deadline = sent_at + self.timeout;
        let (head, body) =
            timeout_at(deadline, sender.send_request(request)).await.map_err(|_| Failure::Slow)??.into_parts();
        let (status, headers, room) = (head.status, head.headers, Some(self.max_bytes));
        Ok(Response { status, headers, sent_at, body, room, deadline, _connection: connection })
    }
}

impl Response {
    /// `None` at the end of the body.
    pub async fn next_piece(&mut self) -> Result<Option<Bytes>, Failure> {
        let room = self.room.ok_or(Failure::TooLarge)?;
        // A body that never makes us wait would never time out.
        if Instant::now() > self.deadline {
            return Err(Failure::Slow);
        }
        let Some(frame) = timeout_at(self.deadline, self.body.frame()).await.map_err(|_| Failure::Slow)? else {
            return Ok(None);
        };
        let bytes = frame?.into_data().unwrap_or_default();
        self.room = room.checked_sub(bytes.len());
        Ok(Some(bytes.slice(..bytes.len().min(room))))
    }
}

impl From<hyper::Error> for Failure {
    fn from(error: hyper::Error) -> Self {
        if error.is_parse() { Self::NoHttp } else { Self::Closed }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Refused => "the connection is refused; the server may still be starting, or may not listen on that port for all addresses",
            Self::Unreachable => "connecting times out; a NetworkPolicy must allow the operator",
            Self::Closed => "the connection is closed with no answer, as by a crash or a mesh's mutual TLS",
            Self::NoHttp => "the connection gave no HTTP answer; check the port and the scheme",
            Self::Slow => "the answer takes too long",
            Self::TooLarge => "the answer is too large",
        })
    }
}
