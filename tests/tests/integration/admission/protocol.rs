//! The webhook's own port, with no API server in between.

use std::{convert::Infallible, net::SocketAddr, sync::Arc};

use appstack_tests::cluster;
use http::{Request, StatusCode, Version};
use http_body_util::{BodyExt, Full, StreamBody, combinators::BoxBody};
use hyper::{
    body::{Bytes, Frame},
    client::conn::{http1, http2},
};
use hyper_util::rt::{TokioExecutor, TokioIo};
use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_rustls::{TlsConnector, client::TlsStream};

use super::manifest;

const VERSIONS: [Version; 2] = [Version::HTTP_11, Version::HTTP_2];
const LIMIT: usize = 8 << 20;

type Body = BoxBody<Bytes, Infallible>;

fn review(spec: &Value) -> Value {
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
        "uid": "42",
        "kind": {"group": "apps.htunn.io", "version": "v1alpha1", "kind": "AppStack"},
        "operation": "CREATE",
        "object": manifest("api", spec),
    }})
}

fn whole(bytes: impl Into<Bytes>) -> Body {
    Full::new(bytes.into()).boxed()
}

/// A valid review of `length` bytes, which no header announces.
fn streamed_review(length: usize) -> Body {
    let mut bytes = review(&json!({"image": "api:1"})).to_string().into_bytes();
    bytes.resize(length, b' ');
    StreamBody::new(futures::stream::iter([Ok(Frame::data(Bytes::from(bytes)))])).boxed()
}

pub async fn connect(ca_pem: &str, address: SocketAddr, protocol: &str) -> TlsStream<TcpStream> {
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_slice(ca_pem.as_bytes()).unwrap()).unwrap();
    #[expect(deprecated, reason = "ring, our only provider, has no post-quantum key exchange")]
    let mut config = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    config.alpn_protocols = vec![protocol.into()];

    let socket = TcpStream::connect(address).await.unwrap();
    let stream = TlsConnector::from(Arc::new(config)).connect(address.ip().into(), socket).await.unwrap();
    assert_eq!(stream.get_ref().1.alpn_protocol(), Some(protocol.as_bytes()));
    stream
}

fn post(version: Version, path: &str, body: Body) -> (StatusCode, Value) {
    let (ca_pem, address) = (cluster().ca_pem(), cluster().webhook_address());
    let request = Request::post(format!("https://{address}{path}")).body(body).unwrap();
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let response = if version == Version::HTTP_2 {
            let stream = TokioIo::new(connect(&ca_pem, address, "h2").await);
            let (mut sender, connection) = http2::handshake(TokioExecutor::new(), stream).await.unwrap();
            tokio::spawn(connection);
            sender.send_request(request).await.unwrap()
        } else {
            let stream = TokioIo::new(connect(&ca_pem, address, "http/1.1").await);
            let (mut sender, connection) = http1::handshake(stream).await.unwrap();
            tokio::spawn(connection);
            sender.send_request(request).await.unwrap()
        };
        assert_eq!(response.version(), version);
        assert_eq!(response.headers()["content-type"], "application/json");
        let status = response.status();
        (status, serde_json::from_slice(&response.collect().await.unwrap().to_bytes()).unwrap())
    })
}

#[test]
fn both_webhooks_answer_over_http1_and_http2() {
    let review = review(&json!({"image": "api:1", "port": 0})).to_string();
    for version in VERSIONS {
        let (status, reply) = post(version, "/mutate", whole(review.clone()));
        assert_eq!(status, 200);
        assert_eq!(
            (&reply["response"]["allowed"], &reply["response"]["patchType"]),
            (&json!(true), &json!("JSONPatch"))
        );

        let (status, reply) = post(version, "/validate", whole(review.clone()));
        assert_eq!(status, 200);
        assert_eq!((&reply["response"]["uid"], &reply["response"]["status"]["code"]), (&json!("42"), &json!(422)));
    }
}

#[test]
fn a_malformed_review_is_refused_with_its_cause() {
    let valid = review(&json!({"image": "api:1"})).to_string();
    let cases = [
        (Vec::new(), "EOF"),
        (b"kind: AdmissionReview".to_vec(), "expected value"),
        (vec![0xff, 0xfe], "expected value"),
        (valid.as_bytes()[..valid.len() / 2].to_vec(), "EOF"),
        (br#"{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"}"#.to_vec(), "missing field `request`"),
        (valid.replace(r#""uid""#, r#""id""#).into_bytes(), "missing field `uid`"),
        (valid.replace("k8s.io/v1", "k8s.io/v1beta1").into_bytes(), "unknown variant `admission.k8s.io/v1beta1`"),
        (valid.replace("CREATE", &"X".repeat(100_000)).into_bytes(), "unknown variant `XXX"),
        (format!(r#"{{"x": {}"#, "[".repeat(100_000)).into_bytes(), "EOF"),
    ];
    for (version, path) in VERSIONS.into_iter().zip(["/mutate", "/validate"]) {
        for (body, cause) in cases.clone() {
            let (status, reply) = post(version, path, whole(body));
            let message = reply["message"].as_str().unwrap();
            assert_eq!(status, 400, "{message}");
            assert!(message.contains("AdmissionReview") && message.contains(cause), "expected {cause:?} in: {message}");
            assert!(message.len() <= 512, "{message}");
        }
    }
}

#[test]
fn a_review_may_be_8_mib_and_not_a_byte_more() {
    for version in VERSIONS {
        let (status, reply) = post(version, "/validate", streamed_review(LIMIT + 1));
        assert_eq!(status, 413);
        assert_eq!(reply["message"], "the review is larger than the limit of 8 MiB");

        let (status, reply) = post(version, "/validate", streamed_review(LIMIT));
        assert_eq!((status, &reply["response"]["allowed"]), (StatusCode::OK, &json!(true)));
    }
}
