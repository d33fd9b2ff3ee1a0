//! Sums over all balls, measured afresh before each thermostat or growth step.

use std::f64::consts::PI;

use glam::DVec2;

use crate::Snapshot;
use crate::physics::Swell;
use crate::state::sums;

/// Upper bound on the speed of a growing edge, as a fraction of the thermal speed. Above it, rescaling would undo
/// each collision.
const MAX_EDGE_SPEED_FRACTION: f64 = 0.25;
/// Thermal energy below this fraction of the flow's energy is rounding error, and counts as 0.
const MIN_THERMAL_FRACTION: f64 = 1e-12;

pub(super) struct SystemTotals {
    pub ball_count: f64,
    /// The centre-of-mass velocity along the periodic axes, and 0 along the others. A single ball among boundaries has
    /// no flow, since all of its motion is thermal.
    pub flow_velocity: DVec2,
    /// Translational kinetic energy in the frame of `flow_velocity`.
    pub thermal_energy: f64,
    /// Half the number of degrees of freedom.
    pub freedom: f64,
    pub mass: f64,
    pub radius_sum: f64,
    pub area: f64,
}

impl SystemTotals {
    pub fn from_snapshot(Snapshot { law, flights, time, .. }: &Snapshot) -> Self {
        let [energy, momentum_x, momentum_y, mass, radius_sum, squared_radius_sum] = sums(flights, |flight| {
            let mass = law.mass(flight);
            let radius = law.swell.radius(flight, *time);
            let velocity = flight.velocity_at(*time, law.gravity) - law.drift;
            let momentum = velocity * mass;
            [0.5 * momentum.dot(velocity), momentum.x, momentum.y, mass, radius, radius * radius]
        });
        let ball_count = flights.len() as f64;
        let has_flow = flights.len() > usize::from(!law.is_boundless());
        let mean_velocity = if has_flow { DVec2::new(momentum_x, momentum_y) / mass } else { DVec2::ZERO };
        let flow_offset = DVec2::select(law.periodic, mean_velocity, DVec2::ZERO);
        let thermal_energy = energy - 0.5 * mass * flow_offset.length_squared();
        Self {
            ball_count,
            flow_velocity: law.drift + flow_offset,
            thermal_energy: if thermal_energy > MIN_THERMAL_FRACTION * energy { thermal_energy } else { 0.0 },
            freedom: law.freedom(ball_count),
            mass,
            radius_sum,
            area: PI * squared_radius_sum,
        }
    }

    /// The lowest kT at which growing edges stay within [`MAX_EDGE_SPEED_FRACTION`] of the thermal speed.
    pub fn compute_min_temperature(&self, growth: Swell) -> f64 {
        let speed = growth.rate * self.radius_sum / self.ball_count / MAX_EDGE_SPEED_FRACTION;
        0.5 * self.mass / self.ball_count * speed * speed
    }

    /// The thermal energy at `temperature` over the current one; `None` if the balls have no thermal motion.
    pub fn compute_energy_ratio(&self, temperature: f64) -> Option<f64> {
        Some(temperature * self.freedom / self.thermal_energy).filter(|ratio| ratio.is_finite())
    }
}
