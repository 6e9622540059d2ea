//! Addresses to listen on, spelled as in kubebuilder's flags.

use std::{
    io,
    net::{AddrParseError, Ipv6Addr, SocketAddr, TcpListener},
    str::FromStr,
};

/// `IP:PORT`, or `:PORT` for every address of both families, or of IPv4 where the kernel has no IPv6.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BindAddress {
    candidates: Vec<SocketAddr>,
    text: String,
}

impl FromStr for BindAddress {
    type Err = AddrParseError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let candidates = if text.starts_with(':') {
            let ipv4: SocketAddr = format!("0.0.0.0{text}").parse()?;
            vec![(Ipv6Addr::UNSPECIFIED, ipv4.port()).into(), ipv4]
        } else {
            vec![text.parse()?]
        };
        Ok(Self { candidates, text: text.to_owned() })
    }
}

impl BindAddress {
    pub fn listen(&self) -> io::Result<TcpListener> {
        let listener = TcpListener::bind(&*self.candidates)
            .map_err(|error| io::Error::new(error.kind(), format!("cannot listen on {}: {error}", self.text)))?;
        listener.set_nonblocking(true)?;
        Ok(listener)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_port_means_both_families() {
        let parse = |text: &str| text.parse::<BindAddress>().map(|address| format!("{:?}", address.candidates));
        assert_eq!(parse(":8080").unwrap(), "[[::]:8080, 0.0.0.0:8080]");
        assert_eq!(parse("127.0.0.1:80").unwrap(), "[127.0.0.1:80]");
        assert!(parse("8080").is_err());
    }
}
