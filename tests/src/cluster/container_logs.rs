//! The simulated kubelet's log endpoint. A container says that it started, and one that crashed says so too.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::pin;

use anyhow::Result;
use axum::Router;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::routing::get;
use axum_server::tls_rustls::RustlsConfig;
use futures::{StreamExt, stream};
use http::{StatusCode, Uri};
use k8s_openapi::api::core::v1::Pod;
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client};

use super::authority::Identity;

pub async fn serve(client: Client, address: SocketAddr, identity: Identity) -> Result<()> {
    let tls = RustlsConfig::from_pem(identity.certificate.into(), identity.key.into()).await?;
    let routes = Router::new().route("/containerLogs/{namespace}/{pod}/{container}", get(log)).with_state(client);
    Ok(axum_server::bind_rustls(address, tls).serve(routes.into_make_service()).await?)
}

async fn log(
    State(client): State<Client>,
    Path((namespace, name, container)): Path<(String, String, String)>,
    uri: Uri,
) -> Result<Body, StatusCode> {
    let query: HashMap<_, _> =
        uri.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('=')).collect();
    let is_set = |flag: &str| query.get(flag) == Some(&"true");
    let pods = Api::<Pod>::namespaced(client, &namespace);
    let status = pods.get(&name).await.ok().and_then(|pod| pod.status).ok_or(StatusCode::NOT_FOUND)?;
    let started = status.start_time.ok_or(StatusCode::BAD_REQUEST)?.0;
    let container = status
        .container_statuses
        .into_iter()
        .flatten()
        .find(|found| found.name == container)
        .ok_or(StatusCode::BAD_REQUEST)?;

    let exit = container
        .state
        .iter()
        .chain(&container.last_state)
        .filter_map(|state| state.terminated.as_ref())
        .find(|exit| exit.exit_code != 0);
    if is_set("previous") && exit.is_none() {
        return Err(StatusCode::BAD_REQUEST);
    }
    let mut lines = vec![(started, format!("{} started {}", container.name, container.image))];
    lines.extend(
        exit.and_then(|exit| Some((exit.finished_at.as_ref()?.0, "\u{1b}[31mfatal:\u{1b}[0m simulated crash".into()))),
    );
    let tail = query.get("tailLines").and_then(|count| count.parse().ok()).unwrap_or(usize::MAX);
    let stamped = lines
        .drain(lines.len().saturating_sub(tail)..)
        .map(|(time, text)| if is_set("timestamps") { format!("{time} {text}\n") } else { text + "\n" });
    let text: String = stamped.collect();

    let stays_open = is_set("follow") && container.state.is_some_and(|state| state.running.is_some());
    let end = async move {
        let mut versions = pin!(watcher::watch_object(pods, &name).default_backoff());
        while stays_open && !matches!(versions.next().await, None | Some(Ok(None))) {}
        String::new()
    };
    Ok(Body::from_stream(stream::iter([text]).chain(stream::once(end)).map(Ok::<_, Infallible>)))
}
