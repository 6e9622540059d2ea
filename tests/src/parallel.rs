//! Runs cases that mostly wait, a few at a time.

use std::thread;

use parking_lot::Mutex;

/// The outcomes, in no particular order.
pub fn in_parallel<C: Send, T: Send>(
    at_once: usize,
    cases: impl IntoIterator<Item = C>,
    run: impl Fn(C) -> T + Sync,
) -> Vec<T> {
    let cases = Mutex::new(Vec::from_iter(cases).into_iter());
    let next = || cases.lock().next();
    thread::scope(|scope| {
        let workers: Vec<_> =
            (0..at_once).map(|_| scope.spawn(|| std::iter::from_fn(next).map(&run).collect::<Vec<_>>())).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
