//! Servers on loopback, and checks that ask them.

use std::{fmt::Write, net::SocketAddr, sync::Arc};

use clap::Parser;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
};
use tokio_util::task::AbortOnDropHandle;

use super::{Args, Asker, Sampler, Side, Sides};
use crate::model::{Evidence, Reading, Target};

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    checks: Args,
}

pub fn asker(flags: &[&str]) -> Asker {
    Asker::new(Flags::parse_from(["operator"].iter().chain(flags)).checks.settings().unwrap().into())
}

pub fn typed<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

pub fn response(status: u16, headers: &[(&str, &str)], body: &str) -> String {
    let mut head = format!("HTTP/1.1 {status} X\r\ncontent-length: {}\r\n", body.len());
    for (name, value) in headers {
        write!(head, "{name}: {value}\r\n").unwrap();
    }
    format!("{head}\r\n{body}")
}

pub struct Server {
    pub address: SocketAddr,
    requests: Arc<Mutex<Vec<String>>>,
    _task: AbortOnDropHandle<()>,
}

impl Server {
    pub async fn answering(status: u16, body: &str) -> Self {
        let answer = response(status, &[], body);
        Self::start(move |_| Some(answer.clone()), "").await
    }

    /// It answers each request as `answer` says, or hangs up. Then it sends `refrain` for as long as the client reads.
    pub async fn start(mut answer: impl FnMut(&str) -> Option<String> + Send + 'static, refrain: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, requests) = (listener.local_addr().unwrap(), Arc::<Mutex<Vec<_>>>::default());
        let (seen, refrain) = (Arc::clone(&requests), refrain.repeat(4096));
        let serve = async move {
            let mut open = Vec::new();
            while let Ok((mut stream, _)) = listener.accept().await {
                let mut request = vec![0; 8192];
                let length = stream.read(&mut request).await.unwrap();
                let request = String::from_utf8_lossy(&request[..length]).into_owned();
                seen.lock().push(request.clone());
                let Some(opening) = answer(&request) else { continue };
                drop(stream.write_all(opening.as_bytes()).await);
                while !refrain.is_empty() && stream.write_all(refrain.as_bytes()).await.is_ok() {}
                open.push(stream);
            }
        };
        Self { address, requests, _task: AbortOnDropHandle::new(tokio::spawn(serve)) }
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().clone()
    }

    pub fn side(&self) -> Side {
        let target = Target::at(self.address);
        Side { names: vec![target.name.clone()], targets: vec![target], first_port: None }
    }

    pub fn as_prometheus(&self, flags: &[&str]) -> Asker {
        asker(&[&[&*format!("--prometheus-url=http://{}/prefix/", self.address)], flags].concat())
    }
}

/// With traffic, and no warm-up.
pub fn sides(canary: &Server, serving: &Server) -> Sides {
    let mut sides = Sides { canary: canary.side(), serving: serving.side(), ..Sides::default() };
    (sides.circumstances.step, sides.circumstances.has_traffic) = (1, true);
    sides
}

/// The last of so many readings.
pub async fn sampled<S: Sampler>(check: &mut S, sides: &Sides, asker: &Asker, samples: usize) -> Reading {
    for _ in 1..samples {
        check.sample(sides, asker, S::PERIOD).await;
    }
    check.sample(sides, asker, S::PERIOD).await
}

#[track_caller]
pub fn assert_says(reading: &Reading, evidence: Evidence, words: &str) {
    let message = reading.message.as_deref().unwrap_or_default();
    assert!(reading.evidence == evidence && message.contains(words), "not {evidence:?} with {words:?}: {reading:#?}");
}
