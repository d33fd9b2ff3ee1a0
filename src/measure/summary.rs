use serde::Serialize;

use super::means::Intervals;
use super::{Balance, Gauge, Packing};
use crate::{Backend, Simulation};

/// What `carom run` prints. `docs/commands.md` explains each key.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the keys are documented once, with the command")]
pub struct Summary {
    pub version: &'static str,
    pub backend: Backend,
    pub adapter: Option<String>,
    pub balls: usize,
    pub seed: u64,
    #[serde(rename = "box")]
    pub size: [f64; 2],
    pub area_fraction: f64,
    pub restitution: f64,
    pub time: f64,
    pub ball_collisions: u64,
    pub wall_collisions: u64,
    pub guarded_collisions: u64,
    pub guard_energy: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handed_over: Option<f64>,
    pub kinetic_energy: f64,
    pub momentum: [f64; 2],
    pub energy_drift: f64,
    pub temperature: f64,
    pub rotational_temperature: Option<f64>,
    pub pressure: Option<f64>,
    pub stress: Option<[f64; 3]>,
    pub compressibility: Option<f64>,
    pub compressibility_error: Option<f64>,
    pub still_drifting: Option<bool>,
    pub correlation_time: Option<f64>,
    pub too_short: Option<bool>,
    pub wall_forces: Option<[f64; 4]>,
    #[serde(flatten)]
    pub balance: Option<Balance>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jammed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contacts: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rattlers: Option<usize>,
    pub max_overlap: f64,
    pub state_hash: String,
    pub seconds: f64,
    pub collisions_per_second: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

impl Summary {
    /// Sums up the run since the first of `readings`, which took `seconds`. Further readings, at
    /// even intervals and ending with the present, give the error bar.
    ///
    /// # Panics
    /// If there is no reading.
    pub fn new(simulation: &Simulation, readings: &[Gauge], seconds: f64) -> Self {
        let world = simulation.world();
        let time = simulation.time();
        let first = &readings[0];
        let last = Gauge::read(simulation);
        let mean = last.since(first, world);
        let present = readings.last().filter(|reading| reading.time < time).map(|_| last);
        let readings = Vec::from_iter(readings.iter().copied().chain(present));
        let intervals = Intervals::new(&readings, world);
        let estimate = intervals.estimate(|mean| mean.compressibility);
        let estimates = [estimate, intervals.estimate(|mean| Some(mean.temperature))];
        let interval = (time - first.time) / (readings.len() - 1) as f64;
        let energy = |gauge: &Gauge| gauge.kinetic_energy + gauge.potential_energy;
        let scale = first.kinetic_energy + first.potential_energy.abs();
        let ball_collisions = last.ball_collisions - first.ball_collisions;
        let packing = simulation.is_jammed().then(|| Packing::of(simulation));
        Self {
            version: env!("CARGO_PKG_VERSION"),
            backend: simulation.backend(),
            adapter: simulation.adapter().map(Into::into),
            balls: simulation.ball_count(),
            seed: world.seed,
            size: world.size.into(),
            area_fraction: last.area_fraction,
            restitution: world.restitution,
            time,
            ball_collisions,
            wall_collisions: last.wall_collisions - first.wall_collisions,
            guarded_collisions: last.guarded_collisions - first.guarded_collisions,
            guard_energy: last.guard_energy - first.guard_energy,
            handed_over: (simulation.backend() == Backend::GpuResident).then(|| simulation.profile().handed_over()),
            kinetic_energy: last.kinetic_energy,
            momentum: last.momentum.into(),
            energy_drift: if scale > 0.0 { (energy(&last) - energy(first)) / scale } else { 0.0 },
            temperature: last.temperature,
            pressure: intervals.mean(|mean| mean.pressure),
            rotational_temperature: simulation.has_spin().then_some(last.rotational_temperature),
            stress: mean.stress,
            compressibility: intervals.mean(|mean| mean.compressibility),
            compressibility_error: estimate.map(|estimate| estimate.error),
            still_drifting: estimates.iter().flatten().map(|estimate| estimate.drifts).max(),
            correlation_time: estimate.map(|estimate| estimate.correlation_time * interval),
            too_short: estimate.map(|estimate| estimate.too_short),
            wall_forces: (!world.periodic.all() && time > first.time).then_some(mean.wall_forces),
            balance: last.balance_since(first, world),
            jammed: world.growth.map(|_| packing.is_some()),
            contacts: packing.as_ref().map(|packing| packing.contacts),
            rattlers: packing.map(|packing| packing.rattlers.len()),
            max_overlap: simulation.max_overlap(),
            state_hash: format!("{:016x}", simulation.state_hash()),
            seconds,
            collisions_per_second: ball_collisions as f64 / seconds,
            failure: None,
        }
    }
}
