//! The deadline, against an API server that never answers.

use std::{convert::Infallible, future::pending, time::Duration};

use axum::http::{Request, Response};
use kube::{Client, client::Body};
use prometheus_client::{encoding::text::encode, registry::Registry};
use serde_json::json;

use super::{Args, Change, Preflight};

#[tokio::test]
async fn a_silent_api_server_admits_with_one_warning_and_is_counted() {
    let silent = tower::service_fn(|_: Request<Body>| pending::<Result<Response<Body>, Infallible>>());
    let args = Args { preflight: true, preflight_timeout: Duration::from_millis(10) };
    let mut registry = Registry::default();
    let preflight = Preflight::new(&args, Client::new(silent, "shop"), &mut registry);
    let new = appstack::decode(&json!({
        "apiVersion": "apps.htunn.io/v1alpha1",
        "kind": "AppStack",
        "metadata": {"name": "api", "namespace": "shop"},
        "spec": {"image": "api:1", "port": 80},
    }));

    let findings = preflight.check(&Change { old: None, new: new.unwrap() }).await;
    assert_eq!(findings.errors, []);
    let warnings: Vec<_> = findings.warnings.iter().map(ToString::to_string).collect();
    assert_eq!(warnings, ["spec: Deployment, Service not checked: the API server did not answer within 10ms"]);
    let mut metrics = String::new();
    encode(&mut metrics, &registry).unwrap();
    assert!(metrics.contains("preflights_total{result=\"not_checked\"} 1\n"), "{metrics}");
}
