//! A cluster of one test's own, with nothing of AppStack's in it. The pods are simulated.

use std::process::Command;

use appstack_tests::{Cluster, LAZY_COLLECTOR, Run, Scratch, eventually, paths::repository_file};

use super::{STACK, tool};

pub const CRD: &str = "crd/appstacks.apps.htunn.io";
pub const CONFIGURATIONS: &str = "mutatingwebhookconfiguration/appstack validatingwebhookconfiguration/appstack";
pub const POLICY: &str =
    "validatingadmissionpolicy/appstack-webhook-dry-run validatingadmissionpolicybinding/appstack-webhook-dry-run";
pub const GUARD: &str =
    "validatingadmissionpolicy/appstack-crd-guard validatingadmissionpolicybinding/appstack-crd-guard";

pub struct Bare(pub Cluster);

impl Bare {
    pub fn start() -> Self {
        Self(Cluster::start_empty(Scratch::temporary().unwrap()).unwrap())
    }

    pub fn command(&self, program: &str, words: &str) -> Command {
        let mut command = self.0.command(program);
        command.current_dir(repository_file("")).envs([LAZY_COLLECTOR]).args(words.split(' '));
        command
    }

    #[track_caller]
    pub fn run(&self, program: &str, words: &str) -> String {
        Run::of(&mut self.command(program, words)).ok().stdout
    }

    #[track_caller]
    pub fn kubectl(&self, words: &str) -> String {
        self.run("kubectl", words)
    }

    #[track_caller]
    pub fn helm(&self, words: &str) -> String {
        self.run(&tool("helm"), words)
    }

    pub fn create_stack(&self) {
        let file = self.0.dir().join("stack.yaml");
        std::fs::write(&file, STACK).unwrap();
        let created = || Run::of(self.command("kubectl", "create -f").arg(&file)).code == 0;
        eventually("a stack is admitted", || created().then_some(()));
    }
}
