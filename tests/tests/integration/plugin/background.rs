//! The plugin while it runs: a wait, a watch, or a followed log.

use std::io::{BufRead, BufReader};
use std::process::Child;
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use appstack_tests::{Sandbox, eventually};

use super::command;

const PATIENCE: Duration = Duration::from_secs(90);

pub struct Background {
    child: Child,
    /// Of standard output and standard error together.
    lines: Receiver<String>,
    pub said: String,
}

impl Background {
    pub fn start(sandbox: &Sandbox, args: &str) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        let child = command(sandbox, args).stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        let (sender, lines) = channel();
        thread::spawn(move || {
            BufReader::new(reader).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { child, lines, said: String::new() }
    }

    #[track_caller]
    pub fn until_it_says(&mut self, part: &str) {
        while let Ok(line) = self.lines.recv_timeout(PATIENCE) {
            self.said.extend([&line, "\n"]);
            if line.contains(part) {
                return;
            }
        }
        panic!("it did not say {part:?}, but:\n{}", self.said);
    }

    #[track_caller]
    pub fn code(mut self) -> Option<i32> {
        eventually("the plugin to end", || self.child.try_wait().unwrap()).code()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
