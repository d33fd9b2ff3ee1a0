//! How the balls lie among their neighbours.

use std::f64::consts::PI;

use glam::DVec2;
use rayon::prelude::*;

use crate::Snapshot;
use crate::state::Neighbours;

pub(super) const DISTANCE_BINS: usize = 120;

/// g(r) in each bin up to `range`, which is at most half the box.
pub(super) fn pair_correlation(snapshot: &Snapshot, range: f64) -> Vec<f64> {
    let world = snapshot.world();
    let count = snapshot.ball_count();
    let width = range / DISTANCE_BINS as f64;
    let neighbours = Neighbours::with_cell(world, snapshot.discs(), 6.0);
    let tally = |mut bins: Vec<u64>, ball: usize| {
        neighbours.within(ball, range, |_, offset| bins[(offset.length() / width) as usize] += 1);
        bins
    };
    let empty = || vec![0u64; DISTANCE_BINS + 2];
    let add = |a: Vec<u64>, b: Vec<u64>| a.iter().zip(b).map(|(a, b)| a + b).collect();
    let pairs = (0..count).into_par_iter().with_min_len(1024).fold(empty, tally).reduce(empty, add);
    let size = world.room(snapshot.time()).size();
    let ideal = |bin: usize| {
        // Between walls, part of each ring lies outside the box.
        let r = (bin as f64 + 0.5) * width;
        let cut = DVec2::select(world.periodic, DVec2::ZERO, r / size);
        let inside = 1.0 - 2.0 / PI * cut.element_sum() + cut.element_product() / PI;
        count as f64 * (count as f64 - 1.0) / size.element_product() * 2.0 * PI * r * width * inside
    };
    (0..DISTANCE_BINS).map(|bin| pairs[bin] as f64 / ideal(bin)).collect()
}

pub(super) fn mean_radius(snapshot: &Snapshot) -> f64 {
    let [radii] = crate::state::sums(&snapshot.flights, |flight| [flight.radius]);
    radii / snapshot.ball_count().max(1) as f64
}

/// The standard deviation of the radii over their mean.
pub(super) fn compute_polydispersity(snapshot: &Snapshot) -> f64 {
    let mean = mean_radius(snapshot);
    let [squared_deviations] = crate::state::sums(&snapshot.flights, |flight| [(flight.radius - mean).powi(2)]);
    (squared_deviations / snapshot.ball_count() as f64).sqrt() / mean
}

/// The fraction of balls that do not have exactly six neighbours, in a periodic box that a triangular lattice fills.
pub(super) fn compute_defect_fraction(snapshot: &Snapshot) -> f64 {
    let world = snapshot.world();
    let ball_count = snapshot.ball_count();
    let lattice_constant = (world.size.element_product() / ball_count as f64 / 0.75f64.sqrt()).sqrt();
    // Halfway between the first and the second shell of neighbours.
    let range = lattice_constant * 1f64.midpoint(3f64.sqrt());
    let neighbours = Neighbours::new(world, snapshot.discs());
    let is_defect = |ball: &usize| {
        let mut neighbour_count = 0;
        neighbours.within(*ball, range, |_, _| neighbour_count += 1);
        neighbour_count != 6
    };
    (0..ball_count).into_par_iter().with_min_len(1024).filter(is_defect).count() as f64 / ball_count as f64
}

/// Each ball's ψ6, in the order of their ids: the mean of e^(6iθ) over its six nearest neighbours, as a complex number.
/// Its length is 1 in a perfect triangular lattice.
pub fn local_psi6(snapshot: &Snapshot) -> Vec<DVec2> {
    let world = snapshot.world();
    let count = snapshot.ball_count();
    let radius = mean_radius(snapshot);
    let spacing = (world.size.element_product() / count as f64).sqrt();
    // Cells for an even gas, but not so large that a cluster would crowd them.
    let cell = (1.5 * spacing / radius).clamp(3.0, 24.0);
    let neighbours = Neighbours::with_cell(world, snapshot.discs(), cell);
    let psi6 = |offsets: &mut Vec<DVec2>, ball: usize| {
        let mut range = cell * radius;
        offsets.clear();
        while offsets.len() < 6.min(count - 1) {
            offsets.clear();
            neighbours.within(ball, range, |_, offset| offsets.push(offset));
            range *= 1.7;
        }
        offsets.sort_unstable_by(|a, b| {
            a.length_squared().total_cmp(&b.length_squared()).then(a.x.total_cmp(&b.x)).then(a.y.total_cmp(&b.y))
        });
        let sixfold = |offset: &DVec2| {
            let once = offset.normalize_or_zero();
            let twice = once.rotate(once);
            twice.rotate(twice).rotate(twice)
        };
        offsets.iter().take(6).map(sixfold).sum::<DVec2>() / 6.0
    };
    let in_memory: Vec<_> = (0..count).into_par_iter().with_min_len(1024).map_init(Vec::new, psi6).collect();
    snapshot.places().iter().filter_map(|&place| in_memory.get(place as usize).copied()).collect()
}

/// Global ψ6, the size of the balls' mean; and local, the mean of their sizes.
pub(super) fn order(snapshot: &Snapshot) -> [f64; 2] {
    let psi6 = local_psi6(snapshot);
    let sums = [psi6.iter().sum::<DVec2>().length(), psi6.iter().map(|psi6| psi6.length()).sum()];
    sums.map(|sum| sum / psi6.len() as f64)
}
