//! Turns what a [`Recorder`] has collected into tables and means.

use super::distributions::{PROFILE_BINS, SPEED_BINS};
use super::estimate::weighted_mean;
use super::means::Intervals;
use super::structure::DISTANCE_BINS;
use super::{Column, Estimate, Observable, Recorder, Summary, Table};
use crate::{Side, Simulation, Snapshot};

fn value(row: &[f64], index: usize) -> f64 {
    row.get(index).copied().unwrap_or(f64::NAN)
}

/// Without the first, unless there is no other.
fn later<T>(rows: &[T]) -> &[T] {
    &rows[usize::from(rows.len() > 1)..]
}

/// The mean of each row's value with its weight, and the error of that.
fn average(rows: &[Vec<f64>], sample: impl Fn(&[f64]) -> (f64, f64)) -> (f64, f64) {
    let samples: Vec<_> = later(rows).iter().map(|row| sample(row)).filter(|sample| sample.0.is_finite()).collect();
    (weighted_mean(&samples), Estimate::of_weighted(&samples).map_or(f64::NAN, |estimate| estimate.error))
}

fn middles(name: &str, bins: usize, top: f64) -> Column {
    Column::new(name, (0..bins).map(|bin| (bin as f64 + 0.5) * top / bins as f64))
}

/// The index and the column of each species, if there are several.
fn species_columns(snapshot: &Snapshot) -> impl Iterator<Item = (usize, String)> {
    let names = snapshot.species().iter().filter(|_| snapshot.species().len() > 1);
    names.map(|name| format!("temperature_{name}")).enumerate()
}

fn force_column(side: Side) -> String {
    format!("force_{}", side.name())
}

const PSI6_COLUMNS: [&str; 2] = ["psi6_global", "psi6_local"];

impl Recorder {
    /// The results so far. `snapshot` supplies the box and the names of the species.
    pub fn tables(&self, snapshot: &Snapshot) -> Vec<Table> {
        let start = self.readings.first().map_or(0.0, |gauge| gauge.time);
        let mut tables = Vec::new();
        for (observable, rows) in &self.samples {
            match observable {
                Observable::Series => tables.push(self.series(snapshot)),
                Observable::Speeds => tables.push(self.speeds(rows)),
                Observable::Profile => tables.extend([0, 1].map(|axis| profile(rows, snapshot, axis))),
                Observable::Gr => {
                    let g = (0..DISTANCE_BINS).map(|bin| average(rows, |row| (value(row, bin), 1.0)));
                    let columns = vec![middles("r", DISTANCE_BINS, self.range), Column::with_errors("g", g)];
                    tables.push(Table { name: "gr", columns });
                }
                Observable::Psi6 => {
                    let mut columns = vec![Column::new("time", self.instants.iter().map(|instant| instant.0))];
                    for (index, name) in PSI6_COLUMNS.into_iter().enumerate() {
                        columns.push(Column::new(name, rows.iter().map(|row| value(row, index))));
                    }
                    tables.push(Table { name: "psi6", columns });
                }
                Observable::Fields => tables.extend(self.fields.iter().map(|fields| fields.table(snapshot))),
                Observable::Msd => {
                    tables.extend(self.correlator.iter().map(|all| all.table("msd", start, |lag| &lag.squares)))
                }
                Observable::Vacf => {
                    tables.extend(self.correlator.iter().map(|all| all.table("vacf", start, |lag| &lag.products)))
                }
            }
        }
        tables
    }

    /// Values at each reading, and averages since the one before.
    fn series(&self, snapshot: &Snapshot) -> Table {
        let world = snapshot.world();
        let readings = &self.readings;
        let since_last = |index: usize| readings[index].since(&readings[index.saturating_sub(1)], world);
        let averages: Vec<_> = (0..readings.len()).map(since_last).collect();
        let mut columns = vec![
            Column::new("time", readings.iter().map(|gauge| gauge.time)),
            Column::new("kinetic_energy", readings.iter().map(|gauge| gauge.kinetic_energy)),
            Column::new("potential_energy", readings.iter().map(|gauge| gauge.potential_energy)),
            Column::new("pressure", averages.iter().map(|mean| mean.pressure.unwrap_or(f64::NAN))),
            Column::new("compressibility", averages.iter().map(|mean| mean.compressibility.unwrap_or(f64::NAN))),
            Column::new("collision_rate", averages.iter().map(|mean| mean.collision_rate)),
        ];
        for side in world.sides() {
            columns.push(Column::new(force_column(side), averages.iter().map(|mean| mean.wall_forces[side as usize])));
        }
        columns.push(Column::new("temperature", readings.iter().map(|gauge| gauge.temperature)));
        for (index, name) in species_columns(snapshot) {
            let at = |reading: usize| self.temperatures.get(reading).map_or(f64::NAN, |row| value(row, index));
            columns.push(Column::new(name, (0..readings.len()).map(at)));
        }
        Table { name: "series", columns }
    }

    /// Each sample is in units of its own thermal speed, and the table in those of the mean kT.
    fn speeds(&self, rows: &[Vec<f64>]) -> Table {
        let thermal =
            weighted_mean(&Vec::from_iter(later(&self.instants).iter().map(|instant| (instant.1, 1.0)))).sqrt();
        let density = |index: usize| average(rows, |row| (value(row, index) / thermal, 1.0));
        let columns = vec![
            middles("speed", SPEED_BINS, self.top_speed * thermal),
            Column::with_errors("density", (0..SPEED_BINS).map(density)),
            Column::new("maxwell", (SPEED_BINS..2 * SPEED_BINS).map(|index| density(index).0)),
        ];
        Table { name: "speeds", columns }
    }

    /// The mean over time of each column of the series and of ψ6, given four samples or more. Where collisions
    /// give an exact integral, it comes from that.
    pub fn averages(&self, snapshot: &Snapshot) -> Vec<(String, Estimate)> {
        let intervals = Intervals::new(&self.readings, snapshot.world());
        let mut averages = Vec::new();
        let mut add = |name: &str, estimate: Option<Estimate>| {
            averages.extend(
                estimate.filter(|estimate| estimate.mean.is_finite()).map(|estimate| (name.to_owned(), estimate)),
            );
        };
        for (observable, rows) in &self.samples {
            // Each observation stands for the interval that it lies in.
            let durations = || self.readings.windows(2).map(|pair| pair[1].time - pair[0].time);
            let observed = |index: usize| {
                let values = rows.iter().skip(1).map(|row| value(row, index));
                Estimate::of_weighted(&Vec::from_iter(values.zip(durations())))
            };
            if *observable == Observable::Series {
                add("kinetic_energy", intervals.estimate(|mean| Some(mean.kinetic_energy)));
                add("potential_energy", observed(0));
                add("pressure", intervals.estimate(|mean| mean.pressure));
                add("compressibility", intervals.estimate(|mean| mean.compressibility));
                add("collision_rate", intervals.estimate(|mean| Some(mean.collision_rate)));
                for side in snapshot.world().sides() {
                    add(&force_column(side), intervals.estimate(|mean| Some(mean.wall_forces[side as usize])));
                }
                add("temperature", intervals.estimate(|mean| Some(mean.temperature)));
                species_columns(snapshot).for_each(|(index, name)| add(&name, observed(1 + index)));
            } else if *observable == Observable::Psi6 {
                PSI6_COLUMNS.into_iter().enumerate().for_each(|(index, name)| add(name, observed(index)));
            }
        }
        if !averages.is_empty() && self.may_be_metastable(snapshot) {
            averages.iter_mut().for_each(|(_, estimate)| estimate.too_short = true);
        }
        averages
    }

    /// Like [`Summary::new`] of the readings, and also knows whether the balls may be in a metastable state.
    pub fn summary(&self, simulation: &Simulation, seconds: f64) -> Summary {
        let summary = Summary::new(simulation, &self.readings, seconds);
        Summary { too_short: summary.too_short.map(|short| short || self.may_be_metastable(simulation)), ..summary }
    }
}

fn profile(rows: &[Vec<f64>], snapshot: &Snapshot, axis: usize) -> Table {
    let size = snapshot.world().size;
    let area = size.element_product() / PROFILE_BINS as f64;
    let bins = || 2 * axis * PROFILE_BINS..(2 * axis + 1) * PROFILE_BINS;
    let density = |bin: usize| average(rows, |row| (value(row, bin) / area, 1.0));
    let temperature =
        |bin: usize| average(rows, |row| (value(row, PROFILE_BINS + bin) / value(row, bin), value(row, bin)));
    let columns = vec![
        middles(["x", "y"][axis], PROFILE_BINS, size[axis]),
        Column::with_errors("density", bins().map(density)),
        Column::with_errors("temperature", bins().map(temperature)),
    ];
    Table { name: ["profile_x", "profile_y"][axis], columns }
}
