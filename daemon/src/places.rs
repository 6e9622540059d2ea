//! Counts the connections that are open, in all and for each peer.

use std::{net::IpAddr, sync::Arc};

use parking_lot::Mutex;

pub struct Places {
    in_all: usize,
    for_each_peer: usize,
    taken: Arc<Mutex<Vec<IpAddr>>>,
}

/// Free again when dropped.
pub struct Place {
    peer: IpAddr,
    taken: Arc<Mutex<Vec<IpAddr>>>,
}

impl Places {
    pub fn new(in_all: usize, for_each_peer: usize) -> Self {
        Self { in_all, for_each_peer, taken: Arc::default() }
    }

    pub fn take(&self, peer: IpAddr) -> Option<Place> {
        let mut taken = self.taken.lock();
        if taken.len() >= self.in_all || taken.iter().filter(|other| **other == peer).count() >= self.for_each_peer {
            return None;
        }
        taken.push(peer);
        Some(Place { peer, taken: Arc::clone(&self.taken) })
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut taken = self.taken.lock();
        if let Some(index) = taken.iter().position(|peer| *peer == self.peer) {
            taken.swap_remove(index);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_peer_cannot_take_every_place_and_all_together_take_no_more_than_there_are() {
        let places = Places::new(3, 2);
        let take = |host| places.take([127, 0, 0, host].into());
        let mut held = vec![take(1), take(1), take(1), take(2), take(3)];
        assert_eq!(held.iter().map(Option::is_some).collect::<Vec<_>>(), [true, true, false, true, false]);
        held.remove(0);
        assert!(take(1).is_some() && take(3).is_some());
    }
}
