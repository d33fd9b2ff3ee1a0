//! The velocity updates of thermostats and growth. Each starts a new flight for every ball.

use glam::DVec2;
use rayon::prelude::*;

use super::totals::SystemTotals;
use crate::Snapshot;
use crate::physics::{Flight, Random, Swell, stress_terms};
use crate::state::ExactSum;

impl Snapshot {
    /// Scales the thermal velocities to `temperature`, and returns the relative change of the thermal energy.
    ///
    /// The velocities are scaled about the measured flow velocity. About any stored value, each step would multiply the
    /// momentum or its rounding error, until an inelastic gas moved as one body.
    pub(super) fn rescale_velocities(&mut self, totals: &SystemTotals, temperature: f64) -> f64 {
        // No factor heats balls at rest, so they first get Maxwell's velocities.
        let seeded_totals = totals.compute_energy_ratio(temperature).is_none().then(|| {
            self.apply_langevin_step(temperature, f64::INFINITY);
            SystemTotals::from_snapshot(self)
        });
        let current = seeded_totals.as_ref().unwrap_or(totals);
        let energy_ratio = current.compute_energy_ratio(temperature);
        let factor = energy_ratio.map_or(0.0, f64::sqrt);
        self.restart_all(|_, _, velocity| totals.flow_velocity + (velocity - current.flow_velocity) * factor);
        if self.law.keeps_momentum() {
            self.law.drift = totals.flow_velocity;
        }
        energy_ratio.map_or(0.0, |ratio| (1.0 - 1.0 / ratio).abs())
    }

    /// Adds a normal number with standard deviation `deviation` to each velocity component.
    pub(super) fn apply_white_noise_step(&mut self, total_mass: f64, deviation: f64) {
        let Self { law, flights, time, .. } = &*self;
        let random = Random::new(&[law.seed, time.to_bits()]);
        let draw_kick = |flight: &Flight| random.normal_pair(flight.id) * deviation;
        let kicks: Vec<_> = flights.par_iter().with_min_len(ExactSum::CHUNK).map(draw_kick).collect();
        // Along a periodic axis the mean kick is subtracted, since nothing would bound the momentum's random walk.
        let summed_flights = if law.periodic.any() && flights.len() > 1 { &flights[..] } else { &[] };
        let chunks = summed_flights.par_chunks(ExactSum::CHUNK).zip(kicks.par_chunks(ExactSum::CHUNK));
        let momentum =
            ExactSum::of_chunks(chunks.map(|(flights, kicks)| {
                flights.iter().zip(kicks).map(|(flight, kick)| (kick * law.mass(flight)).into())
            }));
        let mean = DVec2::select(law.periodic, DVec2::from(momentum.map(|sum| sum.value())) / total_mass, DVec2::ZERO);
        self.restart_all(|index, _, velocity| velocity + (kicks[index] - mean));
        if self.ball_count() == 1 {
            self.measure_drift();
        }
    }

    /// The exact step of an Ornstein-Uhlenbeck process. `decay_exponent` is the rate times the step's duration.
    pub(super) fn apply_langevin_step(&mut self, temperature: f64, decay_exponent: f64) {
        let decay = libm::exp(-decay_exponent);
        let variance = -temperature * libm::expm1(-2.0 * decay_exponent);
        let random = Random::new(&[self.law.seed, self.time.to_bits()]);
        self.restart_all(|_, (id, mass), velocity| {
            velocity * decay + random.normal_pair(id) * (variance / mass).sqrt()
        });
    }

    /// Starts a new flight for every ball, with its current radius, and updates the ledger. `redirect` gives the new
    /// velocity from the flight's index, the ball's id and mass, and the old velocity.
    pub(in crate::state) fn restart_all(&mut self, redirect: impl Fn(usize, (u32, f64), DVec2) -> DVec2 + Sync) {
        let Self { ref law, ref mut flights, time, ref mut tally, .. } = *self;
        let scale = law.swell.scale(time);
        let chunks = flights.par_chunks_mut(ExactSum::CHUNK).enumerate().map(|(chunk, flights)| {
            // In a loop of their own, the logarithms and roots of neighbouring balls overlap.
            let redirected = |(index, flight): (usize, &Flight)| {
                redirect(
                    chunk * ExactSum::CHUNK + index,
                    (flight.id, law.mass(flight)),
                    flight.velocity_at(time, law.gravity),
                )
            };
            let velocities: Vec<_> = flights.iter().enumerate().map(redirected).collect();
            flights.iter_mut().zip(velocities).map(move |(flight, after)| {
                let old = flight.motion();
                let mass = law.mass(flight);
                let before = flight.velocity_at(time, law.gravity);
                let new = old.restarted(time, law.gravity, after.into(), 0.0, old.guard);
                *flight = flight.with(&new);
                flight.radius *= scale;
                // The rim keeps its speed, and so the spin its energy.
                if law.is_rough {
                    flight.mass_or_spin /= scale;
                }
                let push = (after - before) * mass;
                let [excess, shear] = stress_terms((-push).into(), new.position);
                [law.kinetic_energy_integral(&old, mass, time), 0.5 * push.dot(after + before), excess, shear]
            })
        });
        let [integral, energy, excess, shear] = ExactSum::of_chunks(chunks);
        tally.kinetic_energy_integral.merge(&integral);
        tally.ledger.thermostat_energy.merge(&energy);
        if law.has_stress {
            tally.ledger.stress[0].merge(&excess);
            tally.ledger.stress[1].merge(&shear);
        }
        self.law.idle_spins.iter_mut().for_each(|spin| *spin /= scale);
        self.law.swell = Swell { since: time, rate: self.law.swell.rate / scale };
    }
}
