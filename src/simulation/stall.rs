//! Tells when a count of collisions will never come.

use crate::error::Number;
use crate::physics::Flight;
use crate::{Error, Result, Snapshot, Wall};

/// Stall timeout in box crossings: 1e3 / `cross_section`, clamped to this range.
const CROSSINGS: [f64; 2] = [1e3, 1e7];

pub(super) struct StallWatch {
    /// No balls have collided since about then.
    pub quiet_since: f64,
    /// The longest time without a collision that is no stall.
    timeout: f64,
    /// The time without a collision after which the speeds are measured again; 0 before the first measurement.
    update_interval: f64,
}

impl StallWatch {
    pub fn new(time: f64) -> Self {
        Self { quiet_since: time, timeout: 0.0, update_interval: 0.0 }
    }

    /// Whether the speeds should be measured again, since they may have changed.
    pub fn needs_update(&self, time: f64) -> bool {
        time >= self.quiet_since + self.update_interval
    }

    /// Finds a time within which two balls will collide if any ever do; infinite if nothing moves.
    pub fn update(&mut self, Snapshot { law, flights, time, .. }: &Snapshot) {
        let side = law.size.max_element();
        let stirs = |wall: &Wall| {
            wall.piston.map(|piston| piston.speed).or(wall.shake.map(|shake| shake.amplitude / shake.period))
        };
        let walls: f64 = law.walls.iter().filter_map(stirs).sum();
        let driven =
            |flight: &Flight| law.thermostat.map_or(0.0, |thermostat| thermostat.speed(law.mass(flight), side));
        let speed =
            |flight: &Flight| flight.velocity.length() + (law.gravity.abs() * side).sqrt() + walls + driven(flight);
        let fastest = flights.iter().map(speed).fold(0.0, f64::max);
        let cross_section = flights.iter().map(|flight| flight.radius).sum::<f64>() / side;
        let [min_crossings, max_crossings] = CROSSINGS;
        self.timeout = side / fastest * (min_crossings / cross_section).clamp(min_crossings, max_crossings);
        // Under drag the timeout grows exponentially, so an interval that followed it would never elapse.
        let quiet_time = time - self.quiet_since;
        self.update_interval = if quiet_time > 0.0 { 2.0 * quiet_time } else { f64::INFINITY }.min(self.timeout / 2.0);
    }

    /// The time by which balls must have collided, if that is still to come.
    pub fn horizon(&mut self, time: f64) -> Result<f64> {
        let horizon = self.quiet_since + self.timeout;
        if time < horizon && horizon.is_finite() {
            return Ok(horizon);
        }
        self.update_interval = 0.0;
        let since = Number(self.quiet_since);
        Err(Error::Stalled(format!("no balls collide after time {since}; run for a set time instead")))
    }
}
