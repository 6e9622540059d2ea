//! Makes the text that the plugin prints. Nothing here does I/O or reads the clock.

mod age;
mod child;
pub mod document;
mod events;
pub mod list;
pub mod notice;
mod pod;
pub mod report;
mod table;
#[cfg(test)]
mod tests;
pub mod text;
mod tree;
pub mod verdict;
