//! Shows a run's progress, and watches for an interrupt.

use std::time::Instant;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::note;
use super::signals::stop_requested;
use crate::run::{Journey, Monitor, SLICE};
use crate::{Goal, Simulation};

const STEPS: u64 = 10_000;

pub(super) struct Progress {
    bar: ProgressBar,
    journey: Journey,
}

impl Progress {
    /// A bar from now to `end`. It shows only on a terminal. Interrupts are caught from now on.
    pub fn new(simulation: &Simulation, end: Goal) -> Self {
        stop_requested();
        let style = ProgressStyle::with_template("{bar:40} {percent:>3}%  {msg}  {eta} left")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(STEPS).with_style(style).with_finish(ProgressFinish::AndClear);
        Self { bar, journey: Journey::new(simulation, end) }
    }

    /// The deadline for the next slice of work; `None` once the user has interrupted.
    pub fn tick(&self, simulation: &Simulation) -> Option<Instant> {
        if !self.bar.is_hidden() {
            let (share, collisions) = self.journey.done(simulation);
            self.bar.set_position((share * STEPS as f64) as u64);
            self.bar.set_message(format!("{collisions} collisions"));
        }
        (!stop_requested()).then(|| Instant::now() + SLICE)
    }
}

/// Watches a run from the terminal.
#[derive(Default)]
pub(super) struct Terminal(Option<Progress>);

impl Monitor for Terminal {
    fn begin(&mut self, simulation: &Simulation, end: Goal) {
        self.0 = None;
        self.0 = Some(Progress::new(simulation, end));
    }

    fn tick(&mut self, simulation: &Simulation) -> Option<Instant> {
        self.0.as_ref()?.tick(simulation)
    }

    fn note(&mut self, text: &str) {
        self.0.as_ref().map_or_else(|| note(text), |progress| progress.bar.suspend(|| note(text)));
    }
}
