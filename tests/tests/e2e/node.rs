//! What the other tests count on in the node itself.

use std::path::{Path, PathBuf};
use std::{env, fs};

use appstack_tests::{Run, Sandbox};
use serde_json::Value;

use crate::servers;

const SHARES_OF_A_THREAD: u32 = 1024;

/// Otherwise pods starve on a slow machine, and their requests time out now and then.
#[test]
fn the_control_plane_does_not_outweigh_the_pods() {
    let system = Sandbox::system();
    let pod = servers::leader(&system);
    let info = Run::of(system.command("ctr").args(["containers", "info", "--spec", servers::container_id(&pod)]));
    let spec: Value = serde_json::from_str(&info.ok().stdout).unwrap();
    let own = spec["linux"]["cgroupsPath"].as_str().unwrap();
    let of_all_pods = Path::new(own.trim_start_matches('/')).parent().unwrap();

    let socket = env::var("CONTAINERD_ADDRESS").unwrap();
    let root = Path::new(socket.split_once("/run/").unwrap().0).join("sys/fs/cgroup");
    let weight = |file: PathBuf| Some(fs::read_to_string(file).ok()?.trim().parse::<u32>().unwrap());
    if let Some(control_plane) = weight(root.join("node/cpu.weight")) {
        assert!(weight(root.join(of_all_pods).join("cpu.weight")) >= Some(control_plane), "{own}");
    } else {
        let mut hierarchies = fs::read_dir(root).unwrap().map(|it| it.unwrap().path());
        let shares = hierarchies.find_map(|dir| weight(dir.join(of_all_pods).join("cpu.shares")));
        assert_eq!(shares, Some(32 * SHARES_OF_A_THREAD), "{own}");
    }
}
