//! Fixed segments and circles: when a ball meets one, and which ones lie along its way.

use std::ops::Range;

use glam::{DVec2, IVec2, UVec2};
use serde::{Deserialize, Serialize};

use super::contact::GRAZE;
use super::ring::Ring;
use super::wall::closing_time;
use super::{Bounds, Flight};

/// A graze halves its distance with each step, so this is far more than any flight needs.
const MOST_STEPS: usize = 400;

/// All points within `radius` of a segment: a circle if its ends coincide, a thin wall if the radius is 0.
/// More fields may come, so end it with `..Obstacle::default()`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Obstacle {
    /// The segment's end points.
    pub ends: [DVec2; 2],
    /// 0 or more.
    pub radius: f64,
    /// Its own restitution; by default that of the walls.
    pub restitution: Option<f64>,
    /// Its own friction; by default that of the walls.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub friction: Option<f64>,
    /// Makes a circle a thin ring, with balls on either side.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub hollow: bool,
    /// Keeps only a part of that ring: anticlockwise from one angle to the other, in degrees from +x.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arc: Option<[f64; 2]>,
}

impl Obstacle {
    /// How far it reaches from its segment or ring.
    #[inline]
    pub(crate) fn padding(&self) -> f64 {
        if self.hollow { 0.0 } else { self.radius }
    }

    pub(crate) fn is_solid_circle(&self) -> bool {
        !self.hollow && self.ends[0] == self.ends[1]
    }

    /// The curvature of the path along which it leads a ball at `point`; 0 where it is flat or convex.
    #[inline]
    pub(super) fn curvature(&self, point: DVec2) -> f64 {
        self.ring().map_or(0.0, |ring| ring.curvature(point))
    }

    /// The way from the nearest point of the segment or ring to `point`.
    #[inline]
    pub(crate) fn away(&self, point: DVec2) -> DVec2 {
        if let Some(ring) = self.ring() {
            return ring.away(point);
        }
        let offset = point - self.ends[0];
        let along = self.ends[1] - self.ends[0];
        let share = offset.dot(along);
        let length_squared = along.length_squared();
        if share <= 0.0 {
            offset
        } else if share >= length_squared {
            point - self.ends[1]
        } else {
            along.perp() * (along.perp_dot(offset) / length_squared)
        }
    }

    /// The offsets to `point` from each point of the segment or ring that a ball there can touch: the nearest one, and
    /// the ends of an arc.
    pub(super) fn list_contact_offsets(&self, point: DVec2) -> impl Iterator<Item = DVec2> {
        let arc_ends = self.ring().into_iter().flat_map(Ring::end_points);
        arc_ends.map(move |end| point - end).chain([self.away(point)])
    }

    /// Whether the nearest point of the segment is one of its ends.
    fn is_round_at(&self, point: DVec2) -> bool {
        self.ends.iter().any(|&end| self.away(point) == point - end)
    }

    /// The direction in which the obstacle pushes a ball at `point`, and the distance to its segment or ring.
    #[inline]
    pub(crate) fn normal(&self, point: DVec2) -> (DVec2, f64) {
        let away = self.away(point);
        let distance = away.length();
        (
            if distance > 0.0 { away / distance } else { (self.ends[1] - self.ends[0]).perp().normalize_or(DVec2::Y) },
            distance,
        )
    }

    /// The directions in which it pushes a ball at `point`: from its nearest point, and from each end of an arc if the
    /// ball touches both. Else the first is repeated.
    #[inline]
    pub(super) fn normals(&self, point: DVec2) -> [DVec2; 3] {
        let nearest = self.normal(point).0;
        let ends = self.ring().and_then(|ring| ring.away_from_both_ends(point));
        ends.map_or([nearest; 3], |[first, last]| [nearest, first.normalize(), last.normalize()])
    }

    pub(crate) fn bounds(&self) -> Bounds {
        self.ring().map_or_else(|| Bounds::of_points(self.ends).grown(self.radius), |ring| ring.bounds())
    }

    fn length(&self) -> f64 {
        self.ring().map_or_else(|| self.ends[0].distance(self.ends[1]), |ring| ring.length())
    }

    /// Covers its segment or ring between these two shares of the length.
    fn piece(&self, shares: [f64; 2]) -> Bounds {
        let straight = || Bounds::of_points(shares.map(|share| self.ends[0].lerp(self.ends[1], share)));
        self.ring().map_or_else(straight, |ring| ring.piece(shares))
    }

    /// When the flight meets the obstacle moved by `shift`; infinite if never. The ball's edge advances at the speed
    /// `swelling`.
    ///
    /// A solid obstacle is convex, so it lies behind its tangent at the nearest point, and the ball can
    /// safely fly to that tangent. Repeating this is Newton's method from the safe side. It solves a
    /// circle's quartic under gravity, and a segment with its ends, alike.
    pub(crate) fn contact_time(&self, flight: &Flight, swelling: f64, shift: DVec2, gravity: f64) -> f64 {
        if let Some(ring) = self.ring() {
            return ring.contact_time(flight, swelling, shift, gravity);
        }
        let start = flight.position - shift;
        let mut elapsed = 0.0;
        for _ in 0..MOST_STEPS {
            let point = start + (flight.velocity - DVec2::Y * (0.5 * gravity * elapsed)) * elapsed;
            let velocity = flight.velocity - DVec2::Y * (gravity * elapsed);
            let (normal, distance) = self.normal(point);
            let reach = flight.radius + self.radius + swelling * elapsed;
            let gap = distance - reach;
            let approach = swelling - velocity.dot(normal);
            let next = elapsed + closing_time(gap, approach, gravity * normal.y);
            if next.is_infinite() {
                return next;
            }
            if next != elapsed && !(approach > 0.0 && gap <= f64::EPSILON * (point.abs().element_sum() + reach)) {
                elapsed = next;
                continue;
            }
            // Past a round end, the surface falls away at this acceleration.
            let along = normal.perp_dot(velocity);
            let receding = along * along / reach - gravity * normal.y;
            let depth = approach * approach / (2.0 * receding) - gap;
            if !(receding > 0.0 && depth < 0.5 * GRAZE * reach && self.is_round_at(point)) {
                return flight.time + elapsed;
            }
            elapsed = (elapsed + 2.0 * approach.max(0.0) / receding).max(elapsed.next_up());
        }
        f64::INFINITY
    }
}

/// Obstacles by the cells that they cross.
#[derive(Clone, Debug)]
pub(crate) struct ObstacleIndex {
    pub bounds: Bounds,
    pub cell: f64,
    size: UVec2,
    /// Each obstacle's id, and what it covers there.
    cells: Vec<Vec<(u32, Bounds)>>,
}

/// The index may have this many entries for each obstacle, and [`SPARE_ENTRIES`] more: memory stays linear.
const ENTRIES_AN_OBSTACLE: f64 = 12.0;
const SPARE_ENTRIES: f64 = 4e6;
/// With more obstacles in a cell, each flight would take milliseconds.
const MOST_IN_A_CELL: f64 = 4096.0;

/// A ring is mostly empty. With this many cells more, few of the balls within it share one with it.
const CELLS_FOR_RINGS: usize = 4096;

/// The cells of an index.
struct IndexLayout {
    bounds: Bounds,
    cell: f64,
    size: UVec2,
    /// About how many entries they would hold.
    entries: f64,
}

impl IndexLayout {
    /// About one cell for each obstacle, or fewer if each would cross too many.
    fn new(obstacles: &[Obstacle], box_size: DVec2) -> Self {
        let bounds = obstacles.iter().map(Obstacle::bounds).fold(Bounds::EMPTY, Bounds::union);
        let extent = bounds.size().max(DVec2::ZERO);
        let has_ring = obstacles.iter().any(|obstacle| obstacle.hollow);
        let count = (obstacles.len() + if has_ring { CELLS_FOR_RINGS } else { 0 }).max(1) as f64;
        let mut cell = (extent.element_product() / count)
            .sqrt()
            .max(extent.max_element() / count)
            .max(1e-6 * box_size.max_element());
        loop {
            let cells_under = |obstacle: &Obstacle| {
                let width = 2.0 * obstacle.padding() / cell + 1.0;
                let straight = (obstacle.ends[1] - obstacle.ends[0]).abs().element_sum();
                width * (width + if obstacle.hollow { 2.0 * obstacle.length() } else { straight } / cell)
            };
            let entries = obstacles.iter().map(cells_under).sum();
            if entries <= ENTRIES_AN_OBSTACLE * count + SPARE_ENTRIES || !cell.is_finite() {
                return Self { bounds, cell, size: (extent / cell).as_uvec2() + 1, entries };
            }
            cell *= 1.5;
        }
    }
}

impl ObstacleIndex {
    pub fn is_too_crowded(obstacles: &[Obstacle], box_size: DVec2) -> bool {
        let IndexLayout { size, entries, .. } = IndexLayout::new(obstacles, box_size);
        entries > MOST_IN_A_CELL * f64::from(size.element_product())
    }

    pub fn new(obstacles: &[Obstacle], box_size: DVec2) -> Self {
        let IndexLayout { bounds, cell, size, .. } = IndexLayout::new(obstacles, box_size);
        let mut index = Self { bounds, cell, size, cells: vec![Vec::new(); size.element_product() as usize] };
        for (id, obstacle) in (0..).zip(obstacles) {
            let pieces = (obstacle.length() / cell).ceil().max(1.0) as u32;
            for piece in 0..pieces {
                let shares = [piece, piece + 1].map(|end| f64::from(end) / f64::from(pieces));
                let covered = obstacle.piece(shares).grown(obstacle.padding() + 1e-6 * cell);
                for place in index.rows_under(covered).flatten() {
                    match index.cells[place].last_mut() {
                        Some(last) if last.0 == id => last.1 = last.1.union(covered),
                        _ => index.cells[place].push((id, covered)),
                    }
                }
            }
        }
        index
    }

    /// For each row under `bounds`, its stretch of cells.
    #[inline(always)]
    fn rows_under(&self, bounds: Bounds) -> impl Iterator<Item = Range<usize>> + use<> {
        let size = self.size;
        let first = ((bounds.min - self.bounds.min) / self.cell).as_uvec2().min(size - 1);
        let last = ((bounds.max - self.bounds.min) / self.cell).as_uvec2().min(size - 1);
        (first.y..last.y + 1).map(move |y| (y * size.x + first.x) as usize..(y * size.x + last.x) as usize + 1)
    }

    /// Every obstacle that may touch `bounds`, with its image; some more than once.
    #[inline(always)]
    pub fn near(&self, world: &super::World, bounds: Bounds, mut visit: impl FnMut(u32, IVec2)) {
        for image in world.images_touching(self.bounds, bounds) {
            let bounds = bounds.moved(-world.shift(image));
            for row in self.rows_under(bounds).take_while(|_| bounds.touches(self.bounds)) {
                for cell in &self.cells[row] {
                    cell.iter().filter(|entry| entry.1.touches(bounds)).for_each(|entry| visit(entry.0, image));
                }
            }
        }
    }
}
