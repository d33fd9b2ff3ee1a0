//! Density, flow and temperature on a grid.

use std::f64::consts::PI;

use glam::{DVec2, UVec2};
use serde::{Deserialize, Serialize};

use super::{Column, Table};
use crate::error::ensure;
use crate::{Ball, Result, Snapshot, World};

/// A picture of so many bins takes 20 MB.
const MOST_BINS: u64 = 512 * 512;
/// By default the bins are about square, with so many balls each, and from 64 to 1,600 in all.
const BALLS_A_BIN: f64 = 8.0;
const DEFAULT_BINS: [f64; 2] = [64.0, 1600.0];

pub(crate) fn check_bins([columns, rows]: [u32; 2]) -> Result<()> {
    let bins = u64::from(columns) * u64::from(rows);
    ensure!((1..=MOST_BINS).contains(&bins), "{columns} × {rows} bins: there must be from 1 to {MOST_BINS} in all");
    Ok(())
}

/// Sums over all balls that have been seen in a bin.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Bin {
    count: f64,
    area: f64,
    mass: f64,
    momentum: DVec2,
    energy: f64,
    spin: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FieldSums {
    shape: UVec2,
    /// Row by row, from the bottom.
    bins: Vec<Bin>,
    /// The first one counts only until there is another.
    observations: u64,
}

impl FieldSums {
    pub fn new(snapshot: &Snapshot, shape: Option<[u32; 2]>) -> Self {
        let size = snapshot.world().size;
        let count = (snapshot.ball_count() as f64 / BALLS_A_BIN).clamp(DEFAULT_BINS[0], DEFAULT_BINS[1]);
        let even = (size * (count / size.element_product()).sqrt()).round().clamp(DVec2::ONE, DVec2::splat(count));
        let shape = shape.map_or(even.as_uvec2(), UVec2::from);
        Self { shape, bins: vec![Bin::default(); shape.element_product() as usize], observations: 0 }
    }

    pub fn is_sound(&self) -> bool {
        check_bins(self.shape.into()).is_ok() && self.bins.len() == self.shape.element_product() as usize
    }

    /// The balls are in the order of their ids, so no backend can change the sums.
    pub fn observe(&mut self, world: &World, balls: &[Ball]) {
        if self.observations == 1 {
            self.bins.fill(Bin::default());
        }
        self.observations += 1;
        for ball in balls {
            let cell =
                (world.wrap(ball.position).0 / world.size * self.shape.as_dvec2()).as_uvec2().min(self.shape - 1);
            let bin = &mut self.bins[(cell.y * self.shape.x + cell.x) as usize];
            bin.count += 1.0;
            bin.area += PI * ball.radius * ball.radius;
            bin.mass += ball.mass;
            bin.momentum += ball.velocity * ball.mass;
            bin.energy += 0.5 * ball.mass * ball.velocity.length_squared();
            bin.spin += ball.spin;
        }
    }

    pub fn table(&self, snapshot: &Snapshot) -> Table {
        let cell = snapshot.world().size / self.shape.as_dvec2();
        let area = cell.element_product() * (self.observations.max(2) - 1) as f64;
        let middles = || {
            (0..self.shape.element_product())
                .map(|bin| (UVec2::new(bin % self.shape.x, bin / self.shape.x).as_dvec2() + 0.5) * cell)
        };
        let column = |name: &str, of: &dyn Fn(&Bin) -> f64| Column::new(name, self.bins.iter().map(of));
        let heat = |bin: &Bin| bin.energy - 0.5 * bin.momentum.length_squared() / bin.mass;
        let mut columns = vec![
            Column::new("x", middles().map(|middle| middle.x)),
            Column::new("y", middles().map(|middle| middle.y)),
            column("density", &|bin| bin.count / area),
            column("area_fraction", &|bin| bin.area / area),
            column("vx", &|bin| bin.momentum.x / bin.mass),
            column("vy", &|bin| bin.momentum.y / bin.mass),
            // The flow takes one ball's freedom.
            column("temperature", &|bin| {
                if bin.count > 1.0 { heat(bin).max(0.0) / (bin.count - 1.0) } else { f64::NAN }
            }),
        ];
        columns.extend(snapshot.has_spin().then(|| column("spin", &|bin| bin.spin / bin.count)));
        Table { name: "fields", columns }
    }
}
