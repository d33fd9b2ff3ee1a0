//! Cuts the box into tiles that cost equally much, with no ball far from the rest.

use std::ops::Range;

use glam::DVec2;

use crate::physics::{Bounds, Flight, World};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tile {
    /// The tile owns the balls in here, its upper edges excluded. It has no end on an axis that it
    /// spans, nor at a wall.
    pub rect: Bounds,
    /// A point among its balls.
    pub origin: DVec2,
    pub cell: f64,
    /// Widens the halo of a tile that has failed lately.
    pub halo_factor: f64,
}

impl Tile {
    fn owns(&self, point: DVec2) -> bool {
        (self.rect.min.cmple(point) & point.cmplt(self.rect.max)).all()
    }
}

/// Points of a sample: enough for a median; and enough for even cuts, to within about 6%.
const FEW: usize = 31;
const POINTS_A_TILE: usize = 256;
const LEAST_POINTS: usize = 2048;
/// A gap is a void only if it is this many times as wide as the clusters. In an even gas, none is by chance.
const VOID_OVER_CLUSTERS: f64 = 30.0;
/// Shares of a periodic box.
const CUTS_AROUND_AN_AXIS: Range<f64> = 0.02..0.98;
/// Clusters this far apart get tiles of their own, since `f32` cannot tell the balls of both apart.
const VOID_CELLS: f64 = 2e4;
/// In points of the sample. Fewer are only strays.
const LEAST_CLUSTER: usize = 4;

/// Roughly the median place of some flights.
pub(crate) fn middle(world: &World, flights: &[Flight], time: f64) -> DVec2 {
    median(&mut sample(world, flights, time, FEW).collect::<Vec<_>>())
}

/// The places of so many flights, which may come more than once.
fn sample(world: &World, flights: &[Flight], time: f64, count: usize) -> impl Iterator<Item = DVec2> {
    let step = flights.len() as f64 / count as f64;
    (0..if flights.is_empty() { 0 } else { count }).map(move |index| {
        // Uneven steps, so that the sample does not beat with a lattice.
        let place = (index as f64 + (index as f64 * std::f64::consts::GOLDEN_RATIO).fract()) * step;
        world.wrap(flights[(place as usize).min(flights.len() - 1)].position_at(time, world.gravity)).0
    })
}

fn median(points: &mut [DVec2]) -> DVec2 {
    DVec2::from(
        [0, 1].map(|axis| points.select_nth_unstable_by(points.len() / 2, |a, b| a[axis].total_cmp(&b[axis])).1[axis]),
    )
}

/// Whether the box has room for a void between clusters with cells of this size.
pub(crate) fn is_vast(world: &World, cell: f64) -> bool {
    world.size.max_element() > VOID_CELLS * cell
}

/// Flights that follow each other in memory, and what their tile cost in the last window.
pub(crate) type Load = (Range<usize>, f64);

/// About `count` new tiles, or else exactly one. Each is tuned like the `old` one that held its middle.
pub(crate) fn cut(
    world: &World,
    flights: &[Flight],
    time: f64,
    count: Option<usize>,
    old: &[Tile],
    loads: &[Load],
) -> Vec<Tile> {
    let cell = old.iter().map(|tile| tile.cell).fold(f64::INFINITY, f64::min);
    let void = count.filter(|_| is_vast(world, cell)).map(|_| VOID_CELLS * cell);
    let count = count.unwrap_or(1);
    let wanted = if count == 1 && void.is_none() { FEW } else { (POINTS_A_TILE * count).max(LEAST_POINTS) };
    // A cluster that costs little must show too.
    let even = [(0..flights.len(), 1.0)];
    let loads = if loads.is_empty() || void.is_some() || count == 1 { &even } else { loads };
    let points_a_cost = wanted.min(flights.len()) as f64 / loads.iter().map(|load| load.1).sum::<f64>();
    let points_of =
        |(range, cost): &Load| sample(world, &flights[range.clone()], time, (cost * points_a_cost).ceil() as usize);
    let mut points: Vec<_> = loads.iter().flat_map(points_of).collect();
    let mut tiles = Vec::with_capacity(count);
    split(world, Bounds::EVERYWHERE, &mut points, (count, void), &mut |rect, origin| {
        let like = old.iter().find(|tile| tile.owns(origin)).unwrap_or(&old[0]);
        tiles.push(Tile { rect, origin, ..*like });
    });
    tiles
}

/// A line across a tile, with the points before it first.
struct Cut {
    axis: usize,
    at: f64,
    points_before: usize,
}

/// The middle of a gap that is wider than `void`, and far wider than the clusters on its sides.
fn cut_in_void(world: &World, points: &mut [DVec2], void: f64) -> Option<Cut> {
    (0..2).find_map(|axis| {
        points.sort_unstable_by(|a, b| a[axis].total_cmp(&b[axis]));
        let mut gaps: Vec<_> =
            (1..points.len()).map(|next| (points[next][axis] - points[next - 1][axis], next)).collect();
        gaps.retain(|&(_, next)| next.min(points.len() - next) >= LEAST_CLUSTER);
        gaps.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let &(width, next) = gaps.last()?;
        let at = points[next][axis] - width / 2.0;
        let clusters = gaps[gaps.len() / 2].0 * points.len() as f64;
        // A tile must leave room for its halo around a periodic axis.
        let fits = !world.periodic.test(axis) || CUTS_AROUND_AN_AXIS.contains(&(at / world.size[axis]));
        (width > void.max(VOID_OVER_CLUSTERS * clusters) && fits).then_some(Cut { axis, at, points_before: next })
    })
}

fn even_cut(points: &mut [DVec2], count: usize) -> Option<Cut> {
    let spread = Bounds::of_points(points.iter().copied()).size();
    (count > 1 && points.len() >= count && spread.max_element() > 0.0).then(|| {
        let axis = spread.max_position();
        let points_before = points.len() * (count / 2) / count;
        let at = points.select_nth_unstable_by(points_before, |a, b| a[axis].total_cmp(&b[axis])).1[axis];
        Cut { axis, at, points_before }
    })
}

fn split(
    world: &World,
    mut rect: Bounds,
    points: &mut [DVec2],
    (count, void): (usize, Option<f64>),
    emit: &mut impl FnMut(Bounds, DVec2),
) {
    let cut = void.and_then(|void| cut_in_void(world, points, void)).or_else(|| even_cut(points, count));
    let Some(Cut { axis, at, points_before }) = cut else { return emit(rect, median(points)) };
    if world.periodic.test(axis) {
        rect.min[axis] = rect.min[axis].max(0.0);
        rect.max[axis] = rect.max[axis].min(world.size[axis]);
    }
    let at = at.clamp(rect.min[axis], rect.max[axis]);
    let mut lower = rect;
    let mut upper = rect;
    lower.max[axis] = at;
    upper.min[axis] = at;
    let lower_count = (count * points_before).div_ceil(points.len());
    let (lower_points, upper_points) = points.split_at_mut(points_before);
    split(world, lower, lower_points, (lower_count, void), emit);
    split(world, upper, upper_points, (count - lower_count, void), emit);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::physics::Random;

    /// How many of the balls each tile owns.
    fn shares(world: &World, count: usize, loads: &[Load], place: impl Fn(u32, DVec2) -> DVec2) -> Vec<usize> {
        let mut random = Random::new(&[1]);
        let flight =
            |id| Flight::new(id, 0.0, place(id, DVec2::new(random.unit(), random.unit())), DVec2::ZERO, 0.5, 1.0);
        let flights: Vec<_> = (0..12_000).map(flight).collect();
        let whole = Tile { rect: Bounds::EVERYWHERE, origin: DVec2::ZERO, cell: 3.0, halo_factor: 1.0 };
        let tiles = cut(world, &flights, 0.0, Some(count), &[whole], loads);
        assert!(flights.iter().all(|flight| tiles.iter().filter(|tile| tile.owns(flight.position)).count() == 1));
        tiles.iter().map(|tile| flights.iter().filter(|flight| tile.owns(flight.position)).count()).collect()
    }

    #[test]
    fn tiles_share_an_uneven_gas_evenly() {
        for world in [World::walled(DVec2::splat(500.0)), World::periodic(DVec2::splat(500.0))] {
            let shares = shares(&world, 6, &[], |_, unit| 500.0 * unit * unit);
            assert!(shares.len() == 6 && shares.iter().all(|share| (1700..2300).contains(share)), "{shares:?}");
        }
    }

    #[test]
    fn costly_balls_get_smaller_tiles() {
        let in_order = |id: u32, unit: DVec2| DVec2::new(f64::from(id), unit.y);
        let shares = shares(&World::walled(DVec2::splat(12e3)), 2, &[(0..6000, 3.0), (6000..12_000, 1.0)], in_order);
        assert!(shares[0].abs_diff(4000) < 50, "{shares:?}");
    }

    #[test]
    fn clusters_far_apart_get_a_tile_each() {
        let apart = |id: u32, unit: DVec2| 100.0 * unit + DVec2::X * if id < 3000 { 0.0 } else { 1e8 };
        assert_eq!(shares(&World::walled(DVec2::splat(2e8)), 1, &[], apart), [3000, 9000]);
    }
}
