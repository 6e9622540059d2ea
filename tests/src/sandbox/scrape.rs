//! Reading the metrics that name a stack, as the shipped `ServiceMonitor` does.

use std::net::SocketAddr;

use anyhow::Result;
use http::header::AUTHORIZATION;
use kube::client::Body;
use kube::{Client, Config};

use super::{block_on, cluster};
use crate::{Node, wait};

/// The code and the body of the answer. It tries again if the server has no room for the connection.
#[track_caller]
pub fn scrape(address: SocketAddr, token: Option<&str>) -> (u16, String) {
    assert!(address.ip().is_loopback() || cluster().node() == Node::Real, "{address} could be someone's machine");
    wait::eventually_ok("an answer over TLS", || block_on(scrape_once(address, token)))
}

pub async fn scrape_once(address: SocketAddr, token: Option<&str>) -> Result<(u16, String)> {
    let mut config = Config::new(format!("https://{address}").parse()?);
    (config.accept_invalid_certs, config.root_cert, config.default_retry) = (true, Some(Vec::new()), false);
    let mut request = http::Request::get("/metrics");
    if let Some(token) = token {
        request = request.header(AUTHORIZATION, format!("Bearer {token}"));
    }
    let (head, body) = Client::try_from(config)?.send(request.body(Body::empty())?).await?.into_parts();
    Ok((head.status.as_u16(), String::from_utf8(body.collect_bytes().await?.into())?))
}
