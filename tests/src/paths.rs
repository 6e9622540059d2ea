//! Where the repository and what Cargo built from it are.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

/// A file of this repository, such as `deploy/crd.yaml`.
pub fn repository_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

/// Cargo's `target` directory, as the Makefile finds it.
pub fn target_dir() -> PathBuf {
    repository_file(&std::env::var("CARGO_TARGET_DIR").unwrap_or_else(|_| "target".into()))
}

/// The directory of the binaries that were built with this one, such as `target/debug`.
pub fn profile_dir() -> Result<PathBuf> {
    let mut dir = std::env::current_exe()?;
    dir.pop();
    if dir.ends_with("deps") {
        dir.pop();
    }
    Ok(dir)
}

/// One of the workspace's binaries.
pub fn built(name: &str) -> Result<PathBuf> {
    let path = profile_dir()?.join(name);
    ensure!(path.exists(), "{} is not built; run: make build", path.display());
    Ok(path)
}
