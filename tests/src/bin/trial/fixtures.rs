//! Stores what this version writes, for every later version to be tested against.

use std::fs;

use anyhow::{Result, ensure};
use appstack_tests::chaos::backup;
use appstack_tests::{Sandbox, crd, paths};

pub fn run() -> Result<()> {
    let folder = paths::repository_file(concat!("tests/fixtures/stored/", env!("CARGO_PKG_VERSION")));
    ensure!(
        !folder.exists(),
        "{} exists, and what a version stored does not change; raise the version first",
        folder.display()
    );
    let sandbox = Sandbox::new();
    backup::populate(&sandbox);
    let objects: Vec<_> = backup::take(&sandbox)
        .iter()
        .map(|object| object.to_string().replace(sandbox.namespace(), "shop") + "\n")
        .collect();
    let mut definition = appstack::schema::crd();
    crd::without_prose(&mut definition);

    fs::create_dir_all(&folder)?;
    fs::write(folder.join("objects.jsonl"), objects.concat())?;
    Ok(fs::write(folder.join("crd.json"), definition.to_string() + "\n")?)
}
