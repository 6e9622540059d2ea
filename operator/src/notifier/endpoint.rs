//! A receiver's address and keys, and one POST to it. The URL is a secret, so no error here repeats any of it.

use std::{io::ErrorKind, path::Path, time::Duration};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode, Uri, header};
use k8s_openapi::jiff::{Timestamp, fmt::rfc2822};
use ring::hmac;

use crate::{
    model::Format,
    outbound::{Call, Failure, Server},
};

/// The least that the Standard Webhooks specification recommends.
const TIMEOUT: Duration = Duration::from_secs(15);
/// However long a receiver asks to be left alone.
const LONGEST_PAUSE: Duration = Duration::from_hours(1);
/// With our backoff, about a quarter of an hour.
const DOUBTFUL_TRIES: u32 = 100;
const MIN_KEY_BYTES: usize = 24;

#[derive(PartialEq, Eq)]
pub struct Endpoint {
    url: Uri,
    /// Several while one replaces another.
    keys: Vec<Vec<u8>>,
    /// Trusted beside the public ones.
    authorities: Vec<Vec<u8>>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Refusal {
    pub words: String,
    pub remedy: Remedy,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Remedy {
    /// No sooner than this.
    Retry(Duration),
    /// It may object to this message, or to any, as when it has another signing key.
    Doubtful,
    /// The receiver objects to this very message, which would hold up all that follow it.
    None,
}

impl Remedy {
    /// `None` if the message is to be given up.
    pub fn pause_after(&self, earlier_failures: u32) -> Option<Duration> {
        match self {
            Self::Retry(pause) => Some(*pause),
            Self::Doubtful => (earlier_failures < DOUBTFUL_TRIES).then_some(Duration::ZERO),
            Self::None => None,
        }
    }
}

impl Endpoint {
    pub async fn read(secret: &Path, format: Format) -> Result<Self, String> {
        let value = async |key: &str| match tokio::fs::read_to_string(secret.join(key)).await {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(Some).map_err(|error| format!("its Secret's {key} cannot be read: {error}")),
        };
        let url = value("url").await?.ok_or("its Secret does not exist, or has no key named url")?;
        let keys = if format == Format::CloudEvents { value("signingKey").await? } else { None };
        Self::of(&url, keys.as_deref(), &value("ca.crt").await?.unwrap_or_default())
    }

    pub fn of(url: &str, keys: Option<&str>, authorities: &str) -> Result<Self, String> {
        let is_plain = |url: &Uri| {
            let port = url.port_u16().map(|port| format!(":{port}")).unwrap_or_default();
            matches!(url.scheme_str(), Some("http" | "https"))
                && url.authority().is_some_and(|it| it.as_str() == it.host().to_owned() + &port)
        };
        let url = url.trim_start_matches('\u{feff}').trim().parse().ok().filter(is_plain);
        let url = url.ok_or("its Secret's url must be like https://host/path, with no user name")?;
        let key = |key: &str| {
            BASE64_STANDARD.decode(key.trim_start_matches("whsec_")).ok().filter(|key| key.len() >= MIN_KEY_BYTES)
        };
        let keys = match keys {
            Some(keys) => keys.split_whitespace().map(key).collect::<Option<Vec<_>>>().filter(|keys| !keys.is_empty()),
            None => Some(Vec::new()),
        };
        let keys = keys.ok_or("its Secret's signingKey must be whsec_ and then at least 24 bytes in base64")?;
        let authorities = pem::parse_many(authorities).map_err(|_| "its Secret's ca.crt is not PEM")?;
        Ok(Self { url, keys, authorities: authorities.into_iter().map(pem::Pem::into_contents).collect() })
    }

    /// The answer's body is never read, so one with no end costs nothing.
    pub async fn post(&self, id: &str, content_type: &str, body: String, now: Timestamp) -> Result<(), Refusal> {
        let again = |words: &str| Refusal { words: words.to_owned(), remedy: Remedy::Retry(Duration::ZERO) };
        let call = Call {
            server: &self.server().map_err(again)?,
            path: format!("{}{}", self.url.path(), self.url.query().map(|it| format!("?{it}")).unwrap_or_default()),
            headers: self.headers(id, content_type, &body, now),
            body: Some(body.into()),
            timeout: TIMEOUT,
            max_bytes: 0,
        };
        let answer = call.send().await.map_err(|failure| again(words_for(failure)))?;
        judge(answer.status, &answer.headers, Timestamp::now())
    }

    pub fn headers(&self, id: &str, content_type: &str, body: &str, now: Timestamp) -> HeaderMap {
        let (second, named) = (now.as_second().to_string(), HeaderName::from_static);
        let signature = |key: &Vec<u8>| {
            let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), format!("{id}.{second}.{body}").as_bytes());
            format!("v1,{}", BASE64_STANDARD.encode(tag))
        };
        let signatures = self.keys.iter().map(signature).collect::<Vec<_>>().join(" ");
        let headers = [
            (header::HOST, self.url.authority().map_or("", |authority| authority.as_str())),
            (header::USER_AGENT, concat!("appstack-operator/", env!("CARGO_PKG_VERSION"))),
            (header::CONTENT_TYPE, content_type),
            (named("webhook-id"), id),
            (named("webhook-timestamp"), &second),
            (named("webhook-signature"), &signatures),
        ];
        let headers = headers.into_iter().filter(|(_, value)| !value.is_empty());
        headers.filter_map(|(name, value)| Some((name, HeaderValue::try_from(value).ok()?))).collect()
    }

    /// The image has no certificates, so the public authorities are compiled in.
    fn server(&self) -> Result<Server, &'static str> {
        let public = webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter().map(|certificate| certificate.to_vec());
        Server::at(&self.url, Some(public.chain(self.authorities.iter().cloned()).collect()))
            .map_err(|_| "its Secret's ca.crt holds something that is no certificate")
    }
}

pub fn judge(status: StatusCode, headers: &HeaderMap, now: Timestamp) -> Result<(), Refusal> {
    let asked = headers.get(header::RETRY_AFTER).and_then(|value| {
        let value = value.to_str().ok()?;
        let until = || rfc2822::parse(value).ok()?.timestamp().duration_since(now).try_into().ok();
        value.parse().ok().map(Duration::from_secs).or_else(until)
    });
    let remedy = match status.as_u16() {
        200..300 => return Ok(()),
        400 => Remedy::Doubtful,
        413 | 422 => Remedy::None,
        410 => Remedy::Retry(LONGEST_PAUSE),
        _ => Remedy::Retry(asked.unwrap_or_default().min(LONGEST_PAUSE)),
    };
    Err(Refusal { words: format!("it answered with status {}", status.as_u16()), remedy })
}

const fn words_for(failure: Failure) -> &'static str {
    match failure {
        Failure::Refused => "the connection is refused",
        Failure::Unreachable => "its host is not found, or a firewall or a NetworkPolicy keeps the operator from it",
        Failure::Closed => "the connection is closed with no answer",
        Failure::NoHttp | Failure::TooLarge => {
            "it gave no HTTP answer; check the scheme, and for a private authority add ca.crt to the Secret"
        }
        Failure::Slow => "it gave no answer in 15 s",
    }
}
