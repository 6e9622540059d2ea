//! Loopback ports that stay ours between choosing them and a server binding them.

use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::ops::Range;

use anyhow::{Context, Result};

/// Below the ports that kernels give to outgoing connections, and below Kubernetes' node ports.
const CANDIDATES: Range<u16> = 20_000..30_000;
const ATTEMPTS: usize = 100;

/// A free TCP port. Holding the UDP port of the same number tells other local clusters that it is taken.
pub struct Port {
    pub address: SocketAddr,
    _claim: UdpSocket,
}

impl Port {
    pub fn reserve() -> Result<Self> {
        (0..ATTEMPTS)
            .find_map(|_| Self::claim(fastrand::u16(CANDIDATES)))
            .with_context(|| format!("no free loopback port in {CANDIDATES:?}"))
    }

    fn claim(number: u16) -> Option<Self> {
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, number));
        let claim = UdpSocket::bind(address).ok()?;
        TcpListener::bind(address).ok()?;
        Some(Self { address, _claim: claim })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reserved_port_can_be_listened_on_but_not_reserved_again() {
        let port = Port::reserve().unwrap();
        assert!(Port::claim(port.address.port()).is_none());
        TcpListener::bind(port.address).unwrap();
    }
}
