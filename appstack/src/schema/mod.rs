//! The resource's schema: as a definition for the API server, and as a guide for walking raw objects.

mod crd;
mod shape;
mod structural;

pub use crd::crd;
pub use shape::check;
pub(crate) use shape::for_each_quantity;
