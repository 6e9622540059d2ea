//! A rendered child meets the live object of its name: whose that is, and what replaces it.

mod admitted;
mod claim;
pub mod class;
mod content;
pub mod dry_run;
mod offer;
pub mod refusal;
mod replace;
mod solver;
#[cfg(test)]
mod tests;

pub use claim::{Claim, Obstacle, claim, controller_of, is_managed};
pub(crate) use content::list_managed_keys;
pub use content::{Content, is_by_hand, restarted_at};
pub use offer::{Offer, deployed_revision};
pub use replace::{creation, rejoin, replacement};
