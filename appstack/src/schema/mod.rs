//! The resource's schema: as a definition for the API server, and as a guide for walking raw objects.

mod crd;
mod quantities;
mod shape;
mod structural;

pub use crd::crd;
pub(crate) use quantities::for_each_quantity;
pub use shape::{check, check_object};
