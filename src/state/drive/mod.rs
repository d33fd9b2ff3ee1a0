//! What acts on all balls at once, between windows: the thermostat, and the rescaling that holds kT during growth.
//!
//! Every backend ends a window at the same times, and these follow from exact sums, so all this is part of the law.

mod steps;
mod totals;

use serde::{Deserialize, Serialize};

use self::totals::SystemTotals;
use super::snapshot::collisions_a_length;
use super::{ExactSum, Snapshot};
use crate::error::{Number, ensure};
use crate::physics::{Swell, is_default};
use crate::{Result, Thermostat};

/// By default, a rescaling step changes the thermal energy by this fraction. kT deviates from its mean by half of that.
const RESCALE_ENERGY_FRACTION: f64 = 0.05;
/// The same for white noise. It is larger, since noise costs more to generate and does not bias the mean.
const NOISE_ENERGY_FRACTION: f64 = 0.07;
/// Upper bound on a default interval, in mean free times.
const MAX_INTERVAL_FREE_TIMES: f64 = 1.0;
/// The longest default interval over the shortest.
const MAX_INTERVAL_RATIO: f64 = 32.0;
/// Upper bound on the relative growth of the radii between two steps.
pub(crate) const MAX_GROWTH_PER_STEP: f64 = 2e-3;
/// Growing balls have jammed once PA/NkT exceeds this. Their gaps are then about its inverse, in diameters.
pub(crate) const JAMMING_PRESSURE: f64 = 1e7;
/// Growth has arrived if it has less than this share of a radius to go.
const ARRIVED: f64 = 1e-13;

/// When the drive acts, and what it remembers.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Drive {
    pub last: f64,
    pub next: f64,
    /// The kT that growth holds.
    pub temperature: f64,
    /// The tally's, when it last acted.
    virial: f64,
    /// PA/NkT − 1 up to then, during growth.
    pub pressure: f64,
    pub is_jammed: bool,
    /// The time beyond `last` that the last noise step has already covered.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lead_time: f64,
}

/// The interval in which the thermal energy will change by [`RESCALE_ENERGY_FRACTION`], given that it changed by the
/// fraction `energy_change` in the time `elapsed`. The interval at most doubles.
fn adapt_interval(elapsed: f64, energy_change: f64) -> f64 {
    elapsed * (RESCALE_ENERGY_FRACTION / energy_change).min(2.0)
}

impl Snapshot {
    /// Whether the balls have grown until they jam. The clock then goes no further, unless an edit makes room.
    pub fn is_jammed(&self) -> bool {
        self.drive.is_some_and(|drive| drive.is_jammed)
    }

    /// When the drive next acts. No window may go beyond that.
    pub(crate) fn next_drive(&self) -> f64 {
        self.drive.map_or(f64::INFINITY, |drive| drive.next)
    }

    /// Whether the drive shares its work among the threads of the pool that it finds itself in.
    pub(crate) fn drives_in_parallel(&self) -> bool {
        self.drive.is_some() && self.flights.len() > ExactSum::CHUNK
    }

    /// For balls that may have been given room.
    pub(crate) fn release_jam(&mut self) {
        self.drive.iter_mut().for_each(|drive| drive.is_jammed = false);
    }

    /// Refuses growth that cannot start from these balls.
    pub(crate) fn check_growth(&self) -> Result<()> {
        let Some(growth) = self.law.growth.filter(|_| self.ball_count() > 0) else { return Ok(()) };
        let totals = SystemTotals::from_snapshot(self);
        let area_fraction = totals.area / self.law.room(self.time).size().element_product();
        ensure!(
            growth.to.is_none_or(|to| area_fraction <= to * (1.0 + 1e-9)),
            "the balls already cover {area_fraction:.4} of the box, which is more than the growth's `to`"
        );
        let min_temperature = totals.compute_min_temperature(self.law.swell);
        ensure!(
            self.drive.is_none_or(|drive| drive.temperature >= min_temperature),
            "the balls are too slow to grow at the rate {}: give them a temperature of {min_temperature:.1e} or more, \
             or lower the rate",
            Number(growth.rate)
        );
        Ok(())
    }

    /// Schedules the first step, if the world has a thermostat or growth.
    pub(crate) fn start_drive(&mut self) {
        self.drive = None;
        if self.law.swell.is_under_way() || self.law.thermostat.is_some() {
            let totals = SystemTotals::from_snapshot(self);
            let target = self.law.thermostat.and_then(Thermostat::temperature).filter(|target| *target > 0.0);
            let temperature = target.unwrap_or(totals.thermal_energy / totals.freedom);
            self.schedule_next_step(Drive { temperature, ..Drive::default() }, &totals, None);
        }
    }

    /// Applies one step to all balls. It is due at [`next_drive`](Self::next_drive), and during growth at any deep chain.
    pub(crate) fn apply_drive(&mut self) {
        let Some(mut drive) = self.drive else { return };
        let elapsed = self.time - drive.last;
        let totals = SystemTotals::from_snapshot(self);
        if self.law.swell.is_under_way() {
            let virial = self.tally.virial.value() - drive.virial;
            drive.pressure = if virial > 0.0 { virial / (2.0 * totals.thermal_energy * elapsed) } else { 0.0 };
            drive.is_jammed = drive.pressure > JAMMING_PRESSURE;
            let temperature = drive.temperature.max(totals.compute_min_temperature(self.law.swell));
            let energy_change = self.rescale_velocities(&totals, temperature);
            let energy_change = energy_change.max(self.law.swell.rate * virial / totals.thermal_energy);
            return self.schedule_next_step(drive, &totals, Some(adapt_interval(elapsed, energy_change)));
        }
        match self.law.thermostat {
            Some(Thermostat::WhiteNoise { strength, .. }) => {
                let duration = self.schedule_noise_step(drive, &totals);
                self.apply_white_noise_step(totals.mass, (strength * duration).sqrt());
            }
            Some(Thermostat::Langevin { temperature, rate, .. }) => {
                let duration = self.schedule_noise_step(drive, &totals);
                self.apply_langevin_step(temperature, rate * duration);
            }
            Some(Thermostat::Rescale { temperature, .. }) => {
                let energy_change = self.rescale_velocities(&totals, temperature);
                self.schedule_next_step(drive, &totals, Some(adapt_interval(elapsed, energy_change)));
            }
            None => self.drive = None,
        }
    }

    /// Schedules the next step, and returns the duration that the current one covers: from the end of the previous
    /// step's to the midpoint of the next interval. This symmetric splitting makes distances right to second order.
    fn schedule_noise_step(&mut self, drive: Drive, totals: &SystemTotals) -> f64 {
        let elapsed = self.time - drive.last;
        self.schedule_next_step(drive, totals, Some(elapsed));
        let lead_time = 0.5 * (self.next_drive() - self.time);
        self.drive.iter_mut().for_each(|drive| drive.lead_time = lead_time);
        elapsed - drive.lead_time + lead_time
    }

    /// `suggested_interval` follows from the last step, and is `None` before the first.
    fn schedule_next_step(&mut self, mut drive: Drive, totals: &SystemTotals, suggested_interval: Option<f64>) {
        let time = self.time;
        let is_growing = self.law.swell.is_under_way();
        let suggested_interval = suggested_interval.filter(|interval| *interval > 0.0);
        let growth_interval = is_growing.then(|| self.choose_growth_interval(&mut drive, totals, suggested_interval));
        let next = growth_interval.flatten().map(|interval| time + interval).or_else(|| {
            self.law.swell = Swell::default();
            let thermostat = self.law.thermostat?;
            Some(thermostat.interval().map_or_else(
                || {
                    time + self.choose_thermostat_interval(
                        thermostat,
                        totals,
                        suggested_interval.filter(|_| !is_growing),
                    )
                },
                |interval| next_multiple(time, interval),
            ))
        });
        drive.last = time;
        drive.virial = self.tally.virial.value();
        self.drive = next.map(|next| Drive { next: next.max(time.next_up()), ..drive });
    }

    /// `None` once the balls have reached their area fraction.
    fn choose_growth_interval(&self, drive: &mut Drive, totals: &SystemTotals, suggested: Option<f64>) -> Option<f64> {
        let law = &self.law;
        let target_area = law.growth?.to.unwrap_or(1.0) * law.room(self.time).size().element_product();
        let remaining_growth = (target_area / totals.area).sqrt() - 1.0;
        // In a periodic box a ball would meet itself.
        let max_radius = self.flights.iter().map(|flight| flight.radius).fold(0.0, f64::max);
        let possible_growth = (1.0 - 1.0 / JAMMING_PRESSURE) * law.size.min_element() / (2.0 * max_radius) - 1.0;
        drive.is_jammed |= possible_growth < ARRIVED;
        let max_interval = remaining_growth.min(possible_growth).min(MAX_GROWTH_PER_STEP) / law.swell.rate;
        let interval = suggested.unwrap_or(MAX_GROWTH_PER_STEP / MAX_INTERVAL_RATIO / law.swell.rate);
        (remaining_growth > ARRIVED).then_some(interval.min(max_interval))
    }

    /// `suggested` is `None` before the first step. That step comes after half an interval, in the middle of the time
    /// that it covers.
    fn choose_thermostat_interval(&self, thermostat: Thermostat, totals: &SystemTotals, suggested: Option<f64>) -> f64 {
        let size = self.law.size;
        let mass = if totals.ball_count > 0.0 { totals.mass / totals.ball_count } else { 1.0 };
        let free_path = 1.0 / (collisions_a_length(size, totals.radius_sum, totals.area) + 1.0 / size.min_element());
        let max_travel = MAX_INTERVAL_FREE_TIMES * free_path;
        let free_time = max_travel / thermostat.speed(mass, free_path);
        let (max_interval, interval) = match thermostat {
            Thermostat::WhiteNoise { strength, .. } => {
                let squared_speed = 2.0 * totals.thermal_energy / (mass * totals.freedom);
                (
                    free_time.min(max_travel / squared_speed.sqrt()),
                    NOISE_ENERGY_FRACTION * 0.5 * squared_speed / strength,
                )
            }
            // The interval must not depend on the velocities, or their distribution would be biased.
            Thermostat::Langevin { .. } => {
                (free_time.min(thermostat.longest_interval().unwrap_or(free_time)), f64::INFINITY)
            }
            Thermostat::Rescale { .. } => (free_time, suggested.unwrap_or(0.0)),
        };
        interval.max(max_interval / MAX_INTERVAL_RATIO).min(max_interval) * if suggested.is_some() { 1.0 } else { 0.5 }
    }
}

fn next_multiple(time: f64, interval: f64) -> f64 {
    let count = (time / interval).floor() + 1.0;
    if count * interval > time { count * interval } else { (count + 1.0) * interval }
}
