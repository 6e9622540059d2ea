//! Fetches the credentials that a kubeconfig only points to.
//!
//! kube would run a login program up to three times, and send a token file's line break along with the token.

use std::fs;
use std::io::{self, ErrorKind, IsTerminal};
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::config::{AuthInfo, ExecConfig, ExecInteractiveMode};
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde_json::json;

use super::kuberc::Kuberc;
use crate::model::error::{Error, Result};

/// A pod's token is replaced on disk well before it ends.
const TOKEN_FILE_LIFE: SignedDuration = SignedDuration::from_mins(1);
/// So that a credential does not end while a request is on its way.
const MARGIN: SignedDuration = SignedDuration::from_secs(10);

#[derive(Default)]
pub struct Credentials {
    pub token: Option<String>,
    /// A client certificate and its key, as PEM.
    pub identity: Option<(Vec<u8>, Vec<u8>)>,
    pub renew_at: Option<Timestamp>,
}

/// As in kubectl, a login program runs only for a user who has no other credentials.
pub fn credentials(user: &AuthInfo, kuberc: &Kuberc) -> Result<Credentials> {
    // For `gcp`, kube would run a program that the kubeconfig names, whatever the kuberc says.
    if let Some(provider) = user.auth_provider.as_ref().filter(|provider| provider.name != "oidc") {
        return Err(failure(&format!("kubectl has no auth-provider {:?}; use an exec section", provider.name)));
    }
    let key_data = user.client_key_data.as_ref().map(ExposeSecret::expose_secret);
    let certificate = pem("certificate", user.client_certificate_data.as_deref(), user.client_certificate.as_deref())?;
    let identity = paired(certificate, pem("key", key_data, user.client_key.as_deref())?)?;
    let written = user.token.as_ref().map(|token| token.expose_secret().to_owned());
    if let Some(file) = &user.token_file {
        let token = match fs::read_to_string(file) {
            Ok(text) if !text.trim().is_empty() => text.trim().to_owned(),
            Ok(_) => written.ok_or_else(|| failure(&format!("the token file {file} is empty")))?,
            Err(cause) => written.ok_or_else(|| failure(&format!("cannot read the token file {file}: {cause}")))?,
        };
        return Ok(Credentials { token: Some(token), identity, renew_at: Some(Timestamp::now() + TOKEN_FILE_LIFE) });
    }
    match &user.exec {
        Some(program) if written.is_none() && identity.is_none() && user.username.is_none() => run(program, kuberc),
        _ => Ok(Credentials { token: written, identity, renew_at: None }),
    }
}

fn pem(what: &str, data: Option<&str>, file: Option<&str>) -> Result<Option<Vec<u8>>> {
    let read = match (data, file) {
        (Some(data), _) => BASE64_STANDARD.decode(data).map_err(|_| format!("client-{what}-data is not base64")),
        (None, Some(file)) => fs::read(file).map_err(|cause| format!("cannot read the client {what} {file}: {cause}")),
        (None, None) => return Ok(None),
    };
    read.map(Some).map_err(|cause| failure(&cause))
}

fn paired(certificate: Option<Vec<u8>>, key: Option<Vec<u8>>) -> Result<Option<(Vec<u8>, Vec<u8>)>> {
    if certificate.is_some() && key.is_none() {
        return Err(failure("the client certificate has no key"));
    }
    Ok(certificate.zip(key))
}

#[derive(Deserialize)]
struct ExecCredential {
    status: ExecStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ExecStatus {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<Timestamp>,
}

fn run(program: &ExecConfig, kuberc: &Kuberc) -> Result<Credentials> {
    let name = program.command.as_deref().ok_or_else(|| failure("the user's exec section has no command"))?;
    let failed = |what: &str| failure(&format!("the login program {name} {what}"));
    kuberc.permit(name).map_err(|why| Error::LoginForbidden { name: name.into(), why })?;
    // Standard input may be a manifest, which the program must not eat.
    let interactive = program.interactive_mode != Some(ExecInteractiveMode::Never) && io::stdin().is_terminal();
    if !interactive && program.interactive_mode == Some(ExecInteractiveMode::Always) {
        return Err(failed("needs a terminal, and standard input is not one"));
    }
    let mut request =
        json!({"apiVersion": program.api_version, "kind": "ExecCredential", "spec": {"interactive": interactive}});
    if let Some(cluster) = &program.cluster {
        request["spec"]["cluster"] = json!(cluster);
    }
    let output = Command::new(name)
        .args(program.args.iter().flatten())
        .envs(program.env.iter().flatten().filter_map(|variable| variable.get("name").zip(variable.get("value"))))
        .env("KUBERNETES_EXEC_INFO", request.to_string())
        .stdin(if interactive { Stdio::inherit() } else { Stdio::null() })
        .stderr(Stdio::inherit())
        .output()
        .map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => Error::NoLoginProgram { name: name.into(), hint: program.install_hint.clone() },
            _ => failed(&format!("cannot be started: {cause}")),
        })?;
    if !output.status.success() {
        return Err(failed(&format!("failed ({})", output.status)));
    }

    // The parser's message could quote a credential.
    let ExecCredential { status } = serde_saphyr::from_slice(&output.stdout)
        .map_err(|_| failed("did not print an ExecCredential with a status"))?;
    let [token, certificate, key] = [status.token, status.client_certificate_data, status.client_key_data]
        .map(|text| text.filter(|text| !text.is_empty()));
    let identity = paired(certificate.map(Into::into), key.map(Into::into))?;
    if token.is_none() && identity.is_none() {
        return Err(failed("gave neither a token nor a certificate"));
    }
    let renew_at = status.expiration_timestamp.map(|end| end.checked_sub(MARGIN).unwrap_or(end));
    Ok(Credentials { token, identity, renew_at })
}

pub fn failure(cause: &str) -> Error {
    Error::BadConnection(format!("cannot log in: {cause}"))
}
