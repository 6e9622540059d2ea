//! Pure reasoning about one live child: whose it is, what state it is in, and what replaces it.

mod claim;
mod content;
mod live;
mod replace;
#[cfg(test)]
mod tests;

pub use claim::{Claim, claim};
pub use live::{LiveChild, Rollout};
pub use replace::{creation, replacement};
