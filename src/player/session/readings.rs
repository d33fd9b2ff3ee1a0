//! What is measured as the clock runs, and its history.

use glam::DVec2;

use super::words::{number, superscript};
use crate::Snapshot;
use crate::measure::{Gauge, local_psi6};
use crate::player::{Player, PlotKind, SceneView};

/// The history is thinned out beyond this, which is more than a plot has pixels.
const MOST_SAMPLES: usize = 600;
const SECONDS_BETWEEN_SAMPLES: f64 = 1.0 / 16.0;
/// Sampling this many balls takes about a twentieth of a second, so more are sampled less often.
const BALLS_A_SECOND: f64 = 2e5;
/// The pressure forgets over so many hits, which leaves it a noise of about 1%.
const REMEMBERED_HITS: f64 = 6000.0;
/// And over this change of the area fraction, which changes Z by 4% or more.
const REMEMBERED_COVER: f64 = 0.02;
/// Fewer hits than this would leave it over 6%, and it is not shown.
const LEAST_HITS: f64 = 300.0;
/// A smaller change of the energy is rounding.
const ROUNDING: f64 = 1e-9;
/// So many species have a line in a plot.
pub(super) const MOST_SPECIES: usize = 4;

/// What has become of the energy that the scene and the user put in, as a share of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EnergyAccount {
    /// Up to this rounding error.
    Kept(f64),
    /// In inelastic collisions, or to friction.
    Lost(f64),
    /// Walls, a thermostat or growth have a part in this.
    Changed(f64),
}

impl std::fmt::Display for EnergyAccount {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let percent =
            |share: f64| if share.abs() < 0.01 { number(100.0 * share) } else { format!("{:.0}", 100.0 * share) };
        match *self {
            Self::Kept(error) => {
                write!(out, "energy kept to 1 part in 10{}", superscript((-error.log10()).min(15.0) as i32))
            }
            Self::Lost(share) => write!(out, "{}% of the energy lost in collisions", percent(share)),
            Self::Changed(share) if share < 0.0 => write!(out, "energy down by {}%", percent(-share)),
            Self::Changed(share) => write!(out, "energy up by {}%", percent(share)),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub gauge: Gauge,
    pub area: f64,
    /// The energy that there would be if only the user could change it.
    pub supplied: f64,
    /// The pressure and an ideal gas's, each in a fading sum over time, and the hits so far.
    impulses: [f64; 3],
    /// The changes that the user has made before it.
    made: usize,
    pub order: f64,
    pub distance: f64,
    /// By species.
    pub on_the_right: [f64; MOST_SPECIES],
}

fn ideal_pressure(gauge: &Gauge) -> f64 {
    gauge.balls * gauge.temperature / gauge.room.element_product()
}

impl Sample {
    fn take(player: &Player, present: &Snapshot, view: &SceneView, last: Option<&Self>) -> Self {
        let gauge = Gauge::read(present);
        let world = present.world();
        let made = player.timeline.made;
        let energy = gauge.kinetic_energy + gauge.potential_energy;
        let supplied = match last {
            Some(last) if last.made == made => last.supplied,
            Some(last) => energy + last.supplied - last.energy(),
            None => energy,
        };
        let impulses = last.map_or([0.0; 3], |last| {
            let elapsed = gauge.time - last.gauge.time;
            let hits = |gauge: &Gauge| if world.periodic.all() { gauge.ball_collisions } else { gauge.wall_collisions };
            let hits = hits(&gauge).saturating_sub(hits(&last.gauge)) as f64;
            let ideal = ideal_pressure(&gauge).midpoint(ideal_pressure(&last.gauge));
            match gauge.since(&last.gauge, world).pressure {
                _ if elapsed == 0.0 => last.impulses,
                Some(pressure) => {
                    let squeeze = (gauge.area_fraction - last.gauge.area_fraction).abs();
                    let fade = (-hits / REMEMBERED_HITS - squeeze / REMEMBERED_COVER).exp();
                    let [measured, expected, counted] = last.impulses;
                    [measured * fade + pressure * elapsed, expected * fade + ideal * elapsed, counted + hits]
                }
                None => [0.0; 3],
            }
        });
        let plots = |kind: PlotKind| view.plots.iter().flatten().any(|&plot| plot == kind);
        let order = (plots(PlotKind::Order) && present.ball_count() > 1)
            .then(|| local_psi6(present).iter().map(|psi6| psi6.length()).sum::<f64>() / gauge.balls);
        let way = |&id: &u32| Some(present.ball(id).ok()?.position - player.start().ball(id).ok()?.position);
        let sides = if plots(PlotKind::Sides) { super::marks::count_sides(present) } else { Vec::new() };
        let share = |&[left, right]: &[u64; 2]| right as f64 / (left + right) as f64;
        Self {
            gauge,
            area: world.room(gauge.time).size().element_product(),
            supplied,
            impulses,
            made,
            order: order.unwrap_or(f64::NAN),
            distance: view.trace.first().and_then(way).map_or(f64::NAN, DVec2::length),
            on_the_right: std::array::from_fn(|species| sides.get(species).map_or(f64::NAN, share)),
        }
    }

    pub fn energy(&self) -> f64 {
        self.gauge.kinetic_energy + self.gauge.potential_energy
    }

    /// The measured Z = PA/NkT changes slowly, so it can be averaged for long, while N, kT and the area are known at
    /// once. Their product follows the piston and the heater without the lag of a mean.
    pub fn pressure(&self) -> Option<f64> {
        let [measured, ideal, hits] = self.impulses;
        Some(measured / ideal * ideal_pressure(&self.gauge))
            .filter(|pressure| hits >= LEAST_HITS && pressure.is_finite())
    }

    pub fn energy_account(&self, world: &crate::World) -> EnergyAccount {
        let share = if self.supplied == 0.0 { 0.0 } else { self.energy() / self.supplied - 1.0 };
        let is_driven = world.thermostat.is_some()
            || world.growth.is_some()
            || world.walls.iter().any(|wall| wall.moves() || wall.temperature.is_some() || wall.slide != 0.0);
        match share {
            _ if share.abs() < ROUNDING => EnergyAccount::Kept(share.abs()),
            ..0.0 if !is_driven => EnergyAccount::Lost(-share),
            _ => EnergyAccount::Changed(share),
        }
    }
}

#[derive(Default)]
pub(super) struct Readings {
    /// Their times rise. After a rewind, some lie ahead.
    history: Vec<Sample>,
    /// The least time between two of them.
    spacing: f64,
    latest: Option<Sample>,
    /// The plots of the latest sample.
    pub graphs: Option<std::sync::Arc<[super::Graph]>>,
    seconds_since_sample: f64,
    /// Seconds, time and collisions since the rates were last worked out.
    counted: Option<[f64; 3]>,
    pub collisions_per_second: f64,
    /// Simulated time a second.
    pub pace: Option<f64>,
}

impl Readings {
    pub fn time_passes(&mut self, seconds: f64, player: &Player) {
        self.seconds_since_sample += seconds;
        let simulation = player.simulation();
        let time = simulation.time();
        let collisions = crate::player::check::all_collisions(simulation) as f64;
        let [passed, then, earlier] = self.counted.get_or_insert([-seconds, time, collisions]);
        *passed += seconds;
        if player.is_paused() {
            self.counted = None;
            self.pace = None;
        } else if *passed >= 1.0 {
            self.collisions_per_second = (collisions - *earlier) / *passed;
            self.pace = Some((time - *then) / *passed);
            self.counted = Some([0.0, time, collisions]);
        }
    }

    /// The run is deterministic, so the measurements go on from a sample of an earlier pass.
    pub fn jump_to(&mut self, time: f64) {
        self.latest = self.history.iter().rfind(|sample| sample.gauge.time <= time).copied();
        self.counted = None;
    }

    /// The user has changed something, and wants to see its effect.
    pub fn change_at(&mut self, time: f64) {
        self.seconds_since_sample += SECONDS_BETWEEN_SAMPLES;
        self.history.retain(|sample| sample.gauge.time <= time);
    }

    /// The first sample and the latest. There are some after an [`update`](Self::update).
    pub fn ends(&self) -> [&Sample; 2] {
        [&self.history[0], self.latest.as_ref().unwrap_or(&self.history[0])]
    }

    /// The samples up to the latest.
    pub fn past(&self) -> impl Iterator<Item = &Sample> + Clone {
        let now = self.latest.map_or(0.0, |latest| latest.gauge.time);
        self.history.iter().take_while(move |sample| sample.gauge.time < now).chain(&self.latest)
    }

    /// Those too that lie ahead after a rewind, so that scrubbing leaves the axes as they are.
    pub fn all(&self) -> impl Iterator<Item = &Sample> + Clone {
        self.history.iter().chain(&self.latest)
    }

    /// Takes a sample if it is time to, and returns whether it did.
    pub fn update(&mut self, player: &Player, view: &SceneView) -> crate::Result<bool> {
        let simulation = player.simulation();
        let pause = SECONDS_BETWEEN_SAMPLES.max(simulation.ball_count() as f64 / BALLS_A_SECOND);
        if self.latest.is_some() && !player.is_paused() && self.seconds_since_sample < pause {
            return Ok(false);
        }
        self.seconds_since_sample = 0.0;
        if self.history.is_empty() {
            // The start may have been left before the first report.
            let first = Sample { made: 0, ..Sample::take(player, player.start(), view, None) };
            self.history.push(first);
            self.latest = Some(first);
        }
        let sample = Sample::take(player, simulation.snapshot()?, view, self.latest.as_ref());
        if self.history.last().is_some_and(|last| sample.gauge.time > last.gauge.time + self.spacing) {
            self.history.push(sample);
        }
        if self.history.len() > MOST_SAMPLES {
            self.spacing = 2.0 * (sample.gauge.time - self.history[0].gauge.time) / MOST_SAMPLES as f64;
            self.history.dedup_by(|later, earlier| later.gauge.time < earlier.gauge.time + self.spacing);
        }
        self.latest = Some(sample);
        Ok(true)
    }
}
