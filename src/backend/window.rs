//! What a backend does: turn the flights at the start of a window into those at its end.

use web_time::Instant;

use super::{Interrupt, Profile};
use crate::physics::{Flight, Law};
use crate::state::{Record, Tally};
use crate::{Result, Snapshot};

#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub law: &'a Law,
    pub flights: &'a [Flight],
    pub start: f64,
    /// Excluded. The backend may stop sooner.
    pub end: f64,
    pub journal: bool,
    /// The window must stop before an event this deep.
    pub depth_limit: u32,
    pub interrupt: Option<&'a Interrupt>,
}

impl<'a> Request<'a> {
    pub fn new(present: &'a Snapshot, end: f64, journal: bool) -> Self {
        let Snapshot { law, flights, time, chain, .. } = present;
        Self { law, flights, start: *time, end, journal, depth_limit: chain.depth_limit, interrupt: None }
    }

    /// Whether the backend may drop the window.
    pub fn is_interrupted(&self) -> bool {
        self.interrupt.is_some_and(Interrupt::is_raised)
    }
}

/// What ends a series of windows, besides the request's end.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// It stops short of this many ball collisions.
    pub collisions: u64,
    /// The longest window.
    pub step: f64,
    pub deadline: Option<Instant>,
}

#[derive(Default)]
pub(crate) struct Window {
    /// Every event before this time has happened, and perhaps some at it.
    pub end: f64,
    pub tally: Tally,
    /// In event order; empty unless requested.
    pub journal: Vec<Record>,
    /// The next event reaches the depth limit.
    pub too_deep: bool,
}

pub(crate) trait Stepper {
    /// The window length that suits the backend now. It may be infinite.
    fn span(&self) -> f64;

    /// Fills `next` with the flights at the window's end, in any order. `None` leaves this window to the CPU,
    /// whose backends give that only when they are interrupted.
    fn run(&mut self, request: &Request<'_>, next: &mut [Flight], profile: &mut Profile) -> Result<Option<Window>>;

    /// The next window will not start from the flights that the last one ended with.
    fn invalidate(&mut self) {}
}
