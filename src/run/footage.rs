//! Takes a simulation through the frames of a film.

use super::Monitor;
use crate::error::ensure;
use crate::physics::validate::SIZES;
use crate::render::{Paint, Painter};
use crate::{Goal, Result, Simulation};

const MOST_FRAMES: f64 = 1e5;

/// Frames at even intervals, of which the last is at the end of a run.
#[derive(Clone, Copy, Debug)]
pub struct Footage {
    step: f64,
    steps: u32,
}

impl Footage {
    /// As many frames, a `step` apart, as fit into this `time`.
    ///
    /// # Errors
    /// If those are too many.
    pub fn new(time: f64, step: f64) -> Result<Self> {
        ensure!((0.0..=*SIZES.end()).contains(&time), "a time must be from 0 to 1e45");
        ensure!(step > 0.0 && step.is_finite(), "the time between frames must be above 0");
        let steps = (time / step).floor();
        ensure!(
            steps < MOST_FRAMES,
            "the film would have {steps:.0} frames, and the most is {MOST_FRAMES}; raise the option `speed`"
        );
        Ok(Self { step, steps: steps as u32 })
    }

    /// Runs until the clock shows `end`, and hands on each frame. Returns whether it got there, or to a jam.
    ///
    /// # Errors
    /// If the run fails, or `draw` does.
    pub fn shoot(
        self,
        simulation: &mut Simulation,
        end: f64,
        painter: &mut Painter,
        monitor: &mut dyn Monitor,
        mut draw: impl FnMut(&Simulation, &Paint) -> Result<()>,
    ) -> Result<bool> {
        simulation.check_step(Goal::until(end))?;
        monitor.begin(simulation, Goal::until(end));
        for left in (0..=self.steps).rev() {
            let goal = Goal::until(end - f64::from(left) * self.step);
            let is_seen = painter.wants_collisions(simulation.ball_count()) && left < self.steps;
            while !simulation.has_reached(goal) {
                let Some(deadline) = monitor.tick(simulation) else { return Ok(false) };
                let slice = Goal { deadline: Some(deadline), ..goal };
                match is_seen {
                    true => simulation.advance_with(slice, |collision| painter.see(collision))?,
                    false => simulation.advance(slice)?,
                };
            }
            draw(simulation, &painter.paint(simulation))?;
            if simulation.is_jammed() {
                break;
            }
        }
        Ok(true)
    }
}
