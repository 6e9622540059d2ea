//! Prepares each accepted socket, beneath TLS.

use std::{
    future::{Ready, ready},
    io,
    pin::Pin,
    time::Duration,
};

use axum_server::accept::Accept;
use tokio::net::TcpStream;
use tokio_io_timeout::TimeoutStream;

#[derive(Clone, Copy)]
pub struct SocketAcceptor {
    /// Kept on the socket because hyper has no idle timeout for HTTP/2.
    pub idle_timeout: Duration,
}

impl<S> Accept<TcpStream, S> for SocketAcceptor {
    type Stream = Pin<Box<TimeoutStream<TcpStream>>>;
    type Service = S;
    type Future = Ready<io::Result<(Self::Stream, S)>>;

    fn accept(&self, socket: TcpStream, service: S) -> Self::Future {
        // Nagle's algorithm would hold a small reply back until the peer's delayed ACK.
        ready(socket.set_nodelay(true).map(|()| {
            let mut stream = TimeoutStream::new(socket);
            stream.set_read_timeout(Some(self.idle_timeout));
            stream.set_write_timeout(Some(self.idle_timeout));
            (Box::pin(stream), service)
        }))
    }
}
