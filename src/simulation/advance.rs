//! Takes a simulation to its goal: resolves windows, and plays them as far as is wanted.

use web_time::Instant;

use super::Simulation;
use super::goal::Stop;
use crate::backend::{Limits, Request, Window, replay};
use crate::error::{Number, ensure};
use crate::physics::Flight;
use crate::state::{Record, Tally};
use crate::{Collision, Error, Interrupt, Result};

/// A goal nearer than this share of a window is overshot, so that short frames share one window.
const NEAR_GOAL: f64 = 1.0 / 3.0;
/// But by no more than this many times the call's length, which a program may never ask for again.
const MOST_CALLS_AHEAD: f64 = 1024.0;
/// Windows are stretched by up to this share of one, if that saves a window before the goal.
const STRETCH: f64 = 0.2;

pub(super) type Observer<'a, 'b> = Option<&'a mut (dyn FnMut(&Collision) + Send + 'b)>;

/// A window that has been resolved but not yet played to its end.
struct Resolved {
    window: Window,
    /// How much of its journal has been played.
    played: usize,
    /// The totals at its end.
    tally: Tally,
}

/// What has been worked out beyond the present, and what decides how far to do so.
pub(super) struct Lookahead {
    resolved: Option<Resolved>,
    /// Ball collisions in the last window.
    last_count: u64,
    pub edited_at: f64,
}

impl Lookahead {
    /// The start at `time` counts as an edit, so a short run computes little beyond its goal.
    pub fn new(time: f64) -> Self {
        Self { resolved: None, last_count: u64::MAX, edited_at: time }
    }

    /// Returns whether there was anything to discard.
    pub fn discard(&mut self) -> bool {
        self.resolved.take().is_some()
    }

    /// Where the window from `start` should end, in a call that goes from `since` to `until`.
    fn window_end(&self, [since, start, until]: [f64; 3], span: f64, step: f64) -> f64 {
        let left = until - start;
        // An edit would waste what lies ahead, and one is likelier the more recent the last was.
        let unedited = start - self.edited_at;
        let end = if left < NEAR_GOAL * span.min(unedited) && span.is_finite() {
            start + span.min(MOST_CALLS_AHEAD * (until - since)).min(unedited)
        } else {
            // Equal windows that end on the goal need no journal.
            let windows = (left / span - STRETCH).ceil().max(left / step).ceil();
            if windows <= 1.0 { until } else { start + left / windows }
        };
        end.max(start.next_up())
    }
}

impl Simulation {
    pub(super) fn run(&mut self, stop: Stop, mut observer: Observer<'_, '_>) -> Result<f64> {
        let now = self.time();
        ensure!(stop.time >= now, "cannot run to time {}: the clock shows {}", Number(stop.time), Number(now));
        if self.state.snapshot.is_jammed() && stop.time > now && !stop.has_counted(&self.state.snapshot) {
            return Err(Error::Stalled(format!("the balls have grown until they jam, at time {}", Number(now))));
        }
        if !stop.has_come(&self.state.snapshot) {
            self.state.editor = None;
            self.play(&stop, observer.as_deref_mut())?;
        }
        if !stop.has_come(&self.state.snapshot) {
            self.suit_engine_to_count()?;
            // Handing a small scene to the pool would cost more than the scene does.
            let pool = (self.engine.parallel || self.state.snapshot.drives_in_parallel()).then(|| self.pool.clone());
            let mut go_on = || self.run_windows(&stop, now, observer.as_deref_mut());
            if let Some(pool) = pool { pool.run(go_on) } else { go_on() }?;
        }
        Ok(self.time())
    }

    /// The call began at time `since`.
    fn run_windows(&mut self, stop: &Stop, since: f64, mut observer: Observer<'_, '_>) -> Result<()> {
        while !stop.has_come(&self.state.snapshot) {
            let until = if stop.time.is_finite() { stop.time } else { self.stall_horizon()? };
            let before = self.ball_collisions();
            let step = self.options.step.unwrap_or(f64::INFINITY);
            let limits = Limits { collisions: stop.ball_collisions - before, step, deadline: stop.deadline };
            if observer.is_some() || !self.run_resident(until, &limits) {
                self.download()?;
                self.resolve(since, until, &limits, observer.is_some())?;
                self.play(stop, observer.as_deref_mut())?;
            }
            crate::browser::give_way();
            if self.ball_collisions() > before {
                self.stall.quiet_since = self.time();
            }
            let is_interrupted = self.interrupt.as_ref().is_some_and(Interrupt::is_raised);
            if is_interrupted || stop.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                break;
            }
        }
        Ok(())
    }

    /// A time by which balls must have collided. It fails if they never will.
    pub(crate) fn stall_horizon(&mut self) -> Result<f64> {
        if self.stall.needs_update(self.time()) {
            self.download()?;
            self.stall.update(&self.state.snapshot);
        }
        self.stall.horizon(self.time())
    }

    /// Runs windows whose flights stay on the GPU. Returns whether that got anywhere.
    fn run_resident(&mut self, until: f64, limits: &Limits) -> bool {
        self.state.keep_download();
        if self.ball_count() == 0 {
            return false;
        }
        let request = Request::new(&self.state.snapshot, until, false);
        let window = self.engine.run_resident(&request, limits, &mut self.profile);
        window.inspect(|window| self.state.advance_on_device(window)).is_some()
    }

    /// Resolves the next window, with a journal if the goal may lie inside it. An interrupt leaves none.
    fn resolve(&mut self, since: f64, until: f64, limits: &Limits, observed: bool) -> Result<()> {
        let span = self.engine.span().min(limits.step);
        let next_drive = self.state.snapshot.next_drive();
        let end =
            self.lookahead.window_end([since, self.time(), until.min(next_drive)], span, limits.step).min(next_drive);
        let count_is_near = limits.collisions / 2 <= self.lookahead.last_count.min(u64::MAX / 4);
        let mut journal = observed || end > until || count_is_near;
        loop {
            let window = if self.ball_count() == 0 {
                Window { end, ..Window::default() }
            } else {
                let interrupt = self.interrupt.as_ref();
                let request = Request { interrupt, ..Request::new(&self.state.snapshot, end, journal) };
                let Some(window) = self.engine.run(&request, &mut self.state.next, &mut self.profile)? else {
                    return Ok(());
                };
                window
            };
            self.lookahead.last_count = window.tally.ball_collisions;
            if journal || window.tally.ball_collisions < limits.collisions {
                let mut tally = self.state.snapshot.tally.clone();
                tally.merge(&window.tally);
                self.lookahead.resolved = Some(Resolved { window, played: 0, tally });
                return Ok(());
            }
            // The count came sooner than expected, and only a journal can stop on it.
            self.engine.invalidate();
            journal = true;
        }
    }

    /// Moves through the resolved window, as far as the goal allows.
    fn play(&mut self, stop: &Stop, mut observer: Observer<'_, '_>) -> Result<()> {
        let Some(Resolved { window, played, tally }) = &mut self.lookahead.resolved else { return Ok(()) };
        let present = &mut self.state.snapshot;
        let until = stop.time;
        let ends_first =
            window.end < until || window.end == until && window.journal.last().is_none_or(|last| last.key.time < until);
        if observer.is_some() || !ends_first || tally.ball_collisions >= stop.ball_collisions {
            let due = stop.records_due(present, &window.journal[*played..]);
            *played += due.len();
            let law = &present.law;
            let played = observer.as_mut().map(|observer| {
                |record: &Record, flights: [[&Flight; 2]; 2], impulse| observer(&record.describe(law, flights, impulse))
            });
            replay(law, due, &mut present.flights, &mut present.tally, played);
            if let Some(last) = due.last().filter(|_| stop.has_counted(present)) {
                present.time = last.key.time;
                self.stall.quiet_since = last.key.time;
                return Ok(());
            }
        }
        if !ends_first {
            present.time = until;
            return Ok(());
        }
        std::mem::swap(&mut present.flights, &mut self.state.next);
        std::mem::swap(&mut present.tally, tally);
        present.time = window.end;
        present.places = Default::default();
        let too_deep = window.too_deep && window.end < until;
        self.lookahead.discard();
        if present.time >= present.next_drive() || too_deep && present.law.swell.is_under_way() {
            // Every flight keeps its place, in memory and in the box, so what the backend knows of those still holds.
            present.apply_drive();
        } else if too_deep && present.rule_out_jam()? {
            self.engine.invalidate();
        }
        Ok(())
    }
}
