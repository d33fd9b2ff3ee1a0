//! Lets Python hear Ctrl-C and show progress while a run goes on without the GIL.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use carom::run::{Journey, Monitor};
use carom::{Collision, Goal, Interrupt, Simulation};
use pyo3::prelude::*;
use rayon::ThreadPool;

use crate::errors::warn;
use crate::threads;

/// Between two looks for Ctrl-C, and the length of a slice of work.
const INTERVAL: Duration = Duration::from_millis(25);
/// With more balls a window outlasts that, so even a run on one thread leaves the caller free to look.
const MOST_UNWATCHED: usize = 50_000;

pub type Observer<'a> = &'a mut (dyn FnMut(&Collision) + Send);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What the run and the thread that called it share.
#[derive(Default)]
struct Board {
    /// Is called with `done`.
    progress: Option<Py<PyAny>>,
    done: Mutex<(f64, u64)>,
    raised: Mutex<Option<PyErr>>,
    stop: Interrupt,
}

impl Board {
    /// Only the thread that called the run can handle signals.
    fn look(&self) {
        if self.stop.is_raised() {
            return;
        }
        let done = *lock(&self.done);
        let shown = |py: Python<'_>| self.progress.iter().try_for_each(|progress| progress.call1(py, done).map(drop));
        if let Some(Err(error)) = Python::try_attach(|py| py.check_signals().and_then(|()| shown(py))) {
            *lock(&self.raised) = Some(error);
            self.stop.raise();
        }
    }
}

struct Watch<'a, 'b> {
    board: &'a Board,
    observer: Option<Observer<'b>>,
    journey: Option<Journey>,
    /// When to look next, if the run is on the thread that called it.
    look_at: Option<Instant>,
    notes: Vec<String>,
}

impl Monitor for Watch<'_, '_> {
    fn begin(&mut self, simulation: &Simulation, end: Goal) {
        self.journey = Some(Journey::new(simulation, end));
    }

    fn tick(&mut self, simulation: &Simulation) -> Option<Instant> {
        *lock(&self.board.done) = self.journey.map(|journey| journey.done(simulation)).unwrap_or_default();
        if self.look_at.is_some_and(|due| Instant::now() >= due) {
            self.board.look();
            self.look_at = Some(Instant::now() + INTERVAL);
        }
        (!self.board.stop.is_raised()).then(|| Instant::now() + INTERVAL)
    }

    fn observer(&mut self) -> Option<&mut (dyn FnMut(&Collision) + Send)> {
        self.observer.as_mut().map(|observer| &mut **observer as _)
    }

    fn note(&mut self, text: &str) {
        self.notes.push(text.into());
    }
}

/// Does work that heeds a monitor. It is interrupted only by an exception, which is raised here.
pub fn watched<T: Send>(
    py: Python<'_>,
    simulation: &mut Simulation,
    pool: Option<&ThreadPool>,
    (progress, observer): (Option<Py<PyAny>>, Option<Observer<'_>>),
    work: impl FnOnce(&mut Simulation, &mut dyn Monitor) -> T + Send,
) -> PyResult<T> {
    let own = (pool.is_none() && simulation.ball_count() > MOST_UNWATCHED).then(|| threads::start(1)).transpose()?;
    let pool = pool.or(own.as_ref());
    let board = Board { progress, ..Board::default() };
    let look_at = pool.is_none().then(|| Instant::now() + INTERVAL);
    let mut watch = Watch { board: &board, observer, journey: None, look_at, notes: Vec::new() };
    simulation.set_interrupt(Some(board.stop.clone()));
    let outcome = py.detach(|| match pool {
        Some(pool) => beside(pool, &board, || work(simulation, &mut watch)),
        None => work(simulation, &mut watch),
    });
    simulation.set_interrupt(None);
    if let Some(error) = lock(&board.raised).take() {
        watch.notes.iter().try_for_each(|note| error.add_note(py, note))?;
        return Err(error);
    }
    watch.notes.iter().try_for_each(|note| warn(py, note)).map(|()| outcome)
}

/// Leaves the work to the pool, and keeps looking at the board.
fn beside<T: Send>(pool: &ThreadPool, board: &Board, work: impl FnOnce() -> T + Send) -> T {
    let (sender, receiver) = channel();
    let outcome = pool.in_place_scope(|scope| {
        scope.spawn(move |_| drop(sender.send(work())));
        loop {
            match receiver.recv_timeout(INTERVAL) {
                Err(RecvTimeoutError::Timeout) => board.look(),
                outcome => return outcome,
            }
        }
    });
    outcome.expect("only a panic ends the work without a result, and the scope passes that on")
}
