//! The serving certificate, read from files.

use std::path::{Path, PathBuf};

use anyhow::Context;
use axum_server::tls_rustls::RustlsConfig;

const CERTIFICATE_FILE: &str = "tls.crt";
const KEY_FILE: &str = "tls.key";

#[derive(Debug, clap::Args)]
#[group(id = "certificate")]
pub struct Args {
    /// The directory that holds tls.crt and tls.key, in PEM
    #[arg(long, value_name = "DIR", default_value = "/tmp/k8s-webhook-server/serving-certs")]
    webhook_cert_path: PathBuf,
}

impl Args {
    pub async fn load(&self) -> anyhow::Result<RustlsConfig> {
        let directory = &self.webhook_cert_path;
        let chain = read(&directory.join(CERTIFICATE_FILE)).await?;
        let key = read(&directory.join(KEY_FILE)).await?;
        RustlsConfig::from_pem(chain, key).await.with_context(|| {
            let directory = directory.display();
            format!("{CERTIFICATE_FILE} and {KEY_FILE} in {directory} must be a PEM certificate and its private key")
        })
    }
}

async fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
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
        let args = Args { webhook_cert_path: directory.path().to_owned() };
        args.load().await.map(drop).map_err(|error| format!("{error:#}"))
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
}
