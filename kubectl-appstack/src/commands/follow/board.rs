//! Shows a wait's progress: redrawn on a terminal, and a line for each change in a log.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use crate::terminal::{self, Channel, Live};
use crate::view::progress::{self, Step};

pub struct Board {
    steps: RefCell<Vec<Step>>,
    live: Option<Live>,
    started: Instant,
}

impl Board {
    pub fn new(names: impl Iterator<Item = String>) -> Self {
        let steps = names.map(|name| Step::note(&name, "connecting")).collect();
        Self { steps: RefCell::new(steps), live: Live::on(Channel::Errors), started: Instant::now() }
    }

    pub fn show(&self, place: usize, step: &Step) {
        let earlier = std::mem::replace(&mut self.steps.borrow_mut()[place], step.clone());
        match &self.live {
            _ if earlier == *step => {}
            Some(_) => self.redraw(),
            None => terminal::tell(step.as_log_line()),
        }
    }

    pub async fn keep_time<Never>(&self) -> Never {
        loop {
            self.redraw();
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    pub fn first_unfinished(&self) -> Option<String> {
        self.steps.borrow().iter().find(|step| !step.is_done).map(|step| step.name.clone())
    }

    fn redraw(&self) {
        if let Some(live) = &self.live {
            // The wait's outcome matters more than its display.
            let _ = live.draw(&progress::board(&self.steps.borrow(), self.started.elapsed()));
        }
    }
}
