//! A certificate that someone else, such as cert-manager, keeps in files.

use std::{
    convert::Infallible,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use k8s_openapi::jiff::Timestamp;
use tracing::warn;

use super::{Serving, x509::Pair};

const CERTIFICATE_FILE: &str = "tls.crt";
const KEY_FILE: &str = "tls.key";

/// Reading by path sees every kind of replacement, also the kubelet's swap of a symlink above the files.
const POLL: Duration = Duration::from_secs(1);

pub struct Files {
    directory: PathBuf,
    loaded: Pair,
}

impl Files {
    pub async fn load(directory: PathBuf, serving: &Serving) -> Result<Self> {
        let loaded = read_pair(&directory, Timestamp::now()).await?;
        serving.switch_to(&loaded, None);
        Ok(Self { directory, loaded })
    }

    pub async fn follow(mut self, serving: &Serving) -> Infallible {
        let mut last_complaint = None;
        loop {
            serving.report_readiness(Timestamp::now(), "a new certificate in --webhook-cert-path");
            tokio::time::sleep(POLL).await;
            let complaint = self.reload(serving).await.err().map(|error| format!("{error:#}"));
            if complaint.is_some() && complaint != last_complaint {
                warn!(error = complaint, "keeping the certificate that is loaded");
            }
            last_complaint = complaint;
        }
    }

    async fn reload(&mut self, serving: &Serving) -> Result<()> {
        let pair = read_pair(&self.directory, Timestamp::now()).await?;
        if pair.signer.cert != self.loaded.signer.cert {
            serving.switch_to(&pair, None);
            self.loaded = pair;
        }
        Ok(())
    }
}

async fn read_pair(directory: &Path, now: Timestamp) -> Result<Pair> {
    let chain = read(&directory.join(CERTIFICATE_FILE)).await?;
    let key = read(&directory.join(KEY_FILE)).await?;
    let directory = directory.display();
    let pair = Pair::parse(&chain, &key).with_context(|| {
        format!("{CERTIFICATE_FILE} and {KEY_FILE} in {directory} must be a PEM certificate and its private key")
    })?;
    let expiry = pair.certificate.not_after;
    ensure!(now < expiry, "{CERTIFICATE_FILE} in {directory} expired at {expiry}; renew it");
    Ok(pair)
}

async fn read(path: &Path) -> Result<Vec<u8>> {
    tokio::fs::read(path).await.with_context(|| {
        let path = path.display();
        format!("cannot read {path} (set --webhook-cert-path to a directory with {CERTIFICATE_FILE} and {KEY_FILE})")
    })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    async fn load(files: &[(&str, &str)]) -> Result<(), String> {
        let directory = tempfile::tempdir().unwrap();
        for (name, contents) in files {
            fs::write(directory.path().join(name), contents).unwrap();
        }
        read_pair(directory.path(), Timestamp::now()).await.map(drop).map_err(|error| format!("{error:#}"))
    }

    fn certificate_and_key() -> (String, String) {
        let issued = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        (issued.cert.pem(), issued.signing_key.serialize_pem())
    }

    #[tokio::test]
    async fn a_missing_file_is_named_with_the_flag_to_set() {
        let (certificate, key) = certificate_and_key();
        for (present, missing) in [(("tls.key", &*key), "/tls.crt"), (("tls.crt", &*certificate), "/tls.key")] {
            let error = load(&[present]).await.unwrap_err();
            assert!(error.contains(&format!("{missing} (set --webhook-cert-path")), "{error}");
        }
    }

    #[tokio::test]
    async fn only_a_certificate_with_its_own_key_loads() {
        let (certificate, key) = certificate_and_key();
        let (_, other_key) = certificate_and_key();
        assert_eq!(load(&[("tls.crt", &certificate), ("tls.key", &key)]).await, Ok(()));

        for (certificate, key) in
            [(&*certificate, &*other_key), ("", &key), (&certificate, "text"), (&key, &certificate)]
        {
            let error = load(&[("tls.crt", certificate), ("tls.key", key)]).await.unwrap_err();
            assert!(error.contains("must be a PEM certificate and its private key"), "{error}");
        }
    }

    #[tokio::test]
    async fn an_expired_certificate_does_not_load() {
        let key = rcgen::KeyPair::generate().unwrap();
        let mut params = rcgen::CertificateParams::default();
        params.not_after = rcgen::date_time_ymd(2001, 1, 1);
        let certificate = params.self_signed(&key).unwrap().pem();
        let error = load(&[("tls.crt", &certificate), ("tls.key", &key.serialize_pem())]).await.unwrap_err();
        assert!(error.ends_with("expired at 2001-01-01T00:00:00Z; renew it"), "{error}");
    }
}
