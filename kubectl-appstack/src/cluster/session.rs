//! A client that is replaced when its credentials end, so that a long wait outlasts them.

use k8s_openapi::jiff::Timestamp;
use kube::{Client, Config};

use super::kuberc::Kuberc;
use super::login;
use super::transport::Transport;
use crate::model::error::Result;

pub struct Session {
    transport: Transport,
    config: Config,
    kuberc: Kuberc,
    client: Client,
    renew_at: Option<Timestamp>,
}

impl Session {
    pub fn open(transport: Transport, mut config: Config, kuberc: Kuberc) -> Result<Self> {
        let credentials = login::credentials(&config.auth_info, &kuberc)?;
        if config.auth_info.token_file.is_some() {
            // It stands in if the file is gone by the next reading.
            config.auth_info.token = credentials.token.clone().map(Into::into);
        }
        let client = transport.client(config.clone(), &credentials)?;
        Ok(Self { transport, config, kuberc, client, renew_at: credentials.renew_at })
    }

    pub fn client(&mut self) -> Result<Client> {
        if self.renew_at.is_some_and(|time| time <= Timestamp::now()) {
            *self = Self::open(self.transport, self.config.clone(), self.kuberc.clone())?;
        }
        Ok(self.client.clone())
    }
}
