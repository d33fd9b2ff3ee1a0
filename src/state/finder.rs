//! Finds the balls around a point while the clock stands still and balls come and go.

use glam::DVec2;

use super::Snapshot;
use super::grid::PointGrid;
use crate::physics::World;

/// Keeps a scene of a few balls from starting afresh at every other edit.
const SPARE_ENTRIES: usize = 64;

/// A grid for each power of two of the radius, so that one large ball does not slow the search among small ones.
/// An entry is only a hint: it stays when its ball moves or goes.
pub(super) struct Finder {
    /// A ball is in the one with the smallest cells that are wider than it.
    grids: Vec<PointGrid>,
    /// How many more entries it takes before starting afresh is worth it.
    room: usize,
}

impl Finder {
    pub fn new(snapshot: &Snapshot) -> Self {
        let mut finder = Self { grids: Vec::new(), room: 2 * snapshot.ball_count() + SPARE_ENTRIES };
        for (flight, (centre, radius)) in snapshot.flights.iter().zip(snapshot.discs()) {
            finder.insert(snapshot.world(), flight.id, centre, radius);
        }
        finder
    }

    pub fn is_full(&self) -> bool {
        self.room == 0
    }

    #[inline]
    pub fn insert(&mut self, world: &World, id: u32, centre: DVec2, radius: f64) {
        let cell = 4.0 * f64::from_bits(radius.to_bits() & f64::INFINITY.to_bits());
        let level = self.grids.iter().position(|grid| grid.cell() == cell).unwrap_or(self.grids.len());
        if level == self.grids.len() {
            // Most scenes have one size, whose grid then never has to grow.
            self.grids.push(PointGrid::new(world, cell, if level == 0 { self.room } else { 1 }));
        }
        self.grids[level].insert(id, world.wrap(centre).0);
        self.room = self.room.saturating_sub(1);
    }

    /// The ids, in order, of all balls that come within `range` of the point, among a few others.
    pub fn around(&self, world: &World, point: DVec2, range: f64) -> Vec<u32> {
        // No ball is further away than this, and a longer range would only go through more images.
        let range = range.min(world.size.element_sum() + (world.wrap(point).0).length());
        let mut ids = Vec::new();
        for grid in &self.grids {
            // A radius is under half a cell.
            grid.within(world, world.wrap(point).0, range + 0.51 * grid.cell(), |id, _| ids.push(id));
        }
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}
