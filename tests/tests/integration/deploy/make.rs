//! The make targets that need a registry.

use std::process::Command;

use appstack_tests::{Run, paths::repository_file};

fn dry_run(args: &[&str]) -> Run {
    let mut make = Command::new("make");
    make.current_dir(repository_file("")).env_remove("REGISTRY").env_remove("MAKEFLAGS");
    Run::of(make.args(["--dry-run", "CONTAINER_TOOL=podman"]).args(args))
}

#[test]
fn a_missing_registry_is_named_with_its_fix() {
    for target in ["images", "deploy"] {
        let run = dry_run(&[target]);
        assert!(run.code != 0 && run.stderr.contains(&format!("make {target} REGISTRY=")), "{}", run.stderr);
    }
}

#[test]
fn both_images_are_built_and_pushed_to_the_users_registry() {
    let commands = dry_run(&["images", "REGISTRY=localhost/team/", "TAG=7"]).ok().stdout;
    let commands = commands.split_whitespace().collect::<Vec<_>>().join(" ");
    for server in ["operator", "webhook"] {
        let image = format!("localhost/team/appstack-{server}:7");
        let wanted = format!("podman build --file Dockerfile.{server} --tag {image} . podman push {image}");
        assert!(commands.contains(&wanted), "{commands}");
    }
}
