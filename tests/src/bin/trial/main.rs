//! The long runs that are no part of `make test`.

mod corpus;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
enum Trial {
    /// Convert and adopt every Deployment under a folder, and compare with the originals
    Corpus { dir: PathBuf },
}

fn main() -> Result<()> {
    match Trial::parse() {
        Trial::Corpus { dir } => corpus::run(&dir),
    }
}
