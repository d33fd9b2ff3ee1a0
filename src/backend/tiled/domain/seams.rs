//! Proves that tiles which ran apart gave the true history.
//!
//! Take the rectangle that a tile's own balls swept. The foreign flights that touched it in the
//! tile's run must be the very ones that touched it in their owners' runs, with the same ends. If
//! that holds for every tile, there is no first wrong event: up to it all own flights are true, so
//! the tile saw every true flight that could reach one of its balls, and no other. The two sets are
//! compared by a sum of hashes.

use glam::{DVec2, IVec2};

use super::frame::FallingFrame;
use super::plan::{SeamCheck, TilePlan};
use crate::physics::{Bounds, EventKey, Flight, World};

/// One flight, as far as it lies in the window.
#[derive(Clone, Copy)]
struct Stretch {
    /// What it swept in the window's frame, at the image that its owner has. Every tile that has
    /// the flight works out the same bits.
    swept: Bounds,
    hash: u64,
    side: IVec2,
}

/// Other tiles' flights. They are needed only until the seam is closed, so a thread lends this to each of its runs.
#[derive(Default)]
pub(crate) struct Foreign(Vec<Stretch>);

/// The flights near a tile's edges.
pub(crate) struct Seam {
    own: Vec<Stretch>,
    pub foreign: Foreign,
    /// Covers `own`.
    reach: Bounds,
    /// Covers everything that the tile's own balls swept.
    swept: Bounds,
    /// The sum over the foreign flights that touched `swept` here.
    seen: u64,
}

impl Default for Seam {
    fn default() -> Self {
        Self { own: Vec::new(), foreign: Foreign::default(), reach: Bounds::EMPTY, swept: Bounds::EMPTY, seen: 0 }
    }
}

impl Seam {
    pub fn clear(&mut self) {
        self.own.clear();
        self.foreign.0.clear();
    }

    /// Notes a flight that ends at `key`. Its copy lies `side` images from where its owner has it.
    #[inline(always)]
    #[expect(clippy::too_many_arguments, reason = "it is inlined, and a struct would serve only this call")]
    pub fn note(
        &mut self,
        world: &World,
        frame: &FallingFrame,
        is_own: bool,
        side: IVec2,
        base_image: DVec2,
        flight: &Flight,
        key: &EventKey,
    ) {
        let shift = (base_image + side.as_dvec2()) * world.size;
        let place = |time: f64| Bounds::point(flight.position_at(time, frame.gravity) - shift - frame.travel(time));
        let path = place(flight.time.max(frame.start)).union(place(key.time));
        let end = [key.time.to_bits(), u64::from(key.ball) << 32 | u64::from(key.partner)];
        let hash = xxhash_rust::xxh3::xxh3_64_with_seed(bytemuck::bytes_of(&end), flight.hash() ^ u64::from(key.depth));
        let stretch = Stretch { swept: path.grown(frame.reach(world, &flight.motion())), hash, side };
        let stretches = if is_own { &mut self.own } else { &mut self.foreign.0 };
        stretches.push(stretch);
    }

    /// Sums up, once every flight has been noted.
    #[inline(always)]
    pub fn close(&mut self, world: &World, plan: &TilePlan) {
        self.reach = self.own.iter().map(|stretch| stretch.swept).fold(Bounds::EMPTY, Bounds::union);
        self.swept = self.reach.union(plan.tile.rect);
        let seen = self.foreign.0.iter().map(|stretch| stretch.term(world, self.swept, stretch.side));
        self.seen = seen.fold(0, u64::wrapping_add);
    }

    /// How far the tile's own balls reached out of its hull.
    pub fn overhang(&self, plan: &TilePlan) -> f64 {
        let beyond = (plan.hull.min - self.reach.min).max(self.reach.max - plan.hull.max);
        beyond.max(DVec2::ZERO).max_element()
    }
}

impl Stretch {
    #[inline(always)]
    fn term(&self, world: &World, target: Bounds, image: IVec2) -> u64 {
        let touches = self.swept.touches(target.moved(-world.shift(image)));
        let image_code = (i64::from(image.x) << 33) + (i64::from(image.y) << 1) + 1;
        self.hash.wrapping_mul(image_code as u64) * u64::from(touches)
    }
}

pub(crate) fn check(world: &World, this: usize, plan: &TilePlan, seams: &[&Seam]) -> SeamCheck {
    let target = seams[this].swept;
    let mut sum = 0u64;
    let mut intrusion = None;
    for (other, seam) in seams.iter().enumerate().filter(|(_, seam)| !seam.own.is_empty()) {
        for image in world.images_touching(seam.reach.grown(1e-9 * world.size.max_element()), target) {
            if (other != this || image != IVec2::ZERO) && seam.reach.touches(target.moved(-world.shift(image))) {
                sum = seam.own.iter().map(|stretch| stretch.term(world, target, image)).fold(sum, u64::wrapping_add);
            }
        }
        for image in world.images_touching(seam.swept.intersection(seam.reach.union(world.bounds())), plan.inner) {
            let common = seam.swept.moved(world.shift(image)).intersection(plan.inner).size().min_element();
            if (other != this || image != IVec2::ZERO) && common >= 0.0 {
                intrusion = Some(common.max(intrusion.unwrap_or(0.0)));
            }
        }
    }
    SeamCheck { differs: sum != seams[this].seen, intrusion }
}

#[cfg(test)]
mod tests {
    use super::super::partition::Tile;
    use super::*;

    /// Checks the left half of a box, given a ball of the right half as its owner has it and as the left one does.
    fn check_left(owned: Flight, seen: Option<Flight>) -> SeamCheck {
        let world = World::walled(DVec2::splat(20.0));
        let frame = FallingFrame { end: 1.0, ..FallingFrame::default() };
        let plans = [0.0, 10.0].map(|left| {
            let rect = Bounds { min: DVec2::new(left, 0.0), max: DVec2::new(left + 10.0, 20.0) };
            let tile = Tile { rect, origin: DVec2::ZERO, cell: 3.0, halo_factor: 1.0 };
            TilePlan { tile, hull: rect, region: rect.grown(3.0), inner: rect.grown(-2.0) }
        });
        let seams = [(0, seen), (1, Some(owned))].map(|(index, flight)| {
            let mut seam = Seam::default();
            if let Some(flight) = flight {
                seam.note(&world, &frame, index == 1, IVec2::ZERO, DVec2::ZERO, &flight, &EventKey::first_at(1.0));
            }
            seam.close(&world, &plans[index]);
            seam
        });
        check(&world, 0, &plans[0], &seams.each_ref())
    }

    fn flight(vx: f64) -> Flight {
        Flight::new(7, 0.0, DVec2::new(11.0, 5.0), DVec2::new(vx, 0.0), 0.5, 1.0)
    }

    #[test]
    fn a_flight_that_comes_in_must_be_the_owners_to_the_last_bit() {
        assert!(!check_left(flight(-1.0), Some(flight(-1.0))).differs);
        assert!(check_left(flight(-1.0), Some(flight((-1f64).next_up()))).differs);
        assert!(check_left(flight(-1.0), None).differs);
    }

    #[test]
    fn one_that_stays_out_may_be_wrong() {
        assert!(!check_left(flight(1.0), Some(flight(2.0))).differs);
    }

    #[test]
    fn one_that_reaches_the_inner_rectangle_is_an_intrusion() {
        assert_eq!(check_left(flight(-1.0), Some(flight(-1.0))).intrusion, None);
        assert!(check_left(flight(-4.0), Some(flight(-4.0))).intrusion.is_some_and(|depth| (depth - 1.5).abs() < 1e-9));
    }
}
