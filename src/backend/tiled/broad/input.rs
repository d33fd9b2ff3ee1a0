//! Collects a tile's own balls and a halo of foreign ones.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8, mask32x16};
use glam::{BVec2, DVec2, vec4};
use prefetch_index::prefetch_index;

use super::columns::ProxyColumns;
use super::grid::{Grid, REACH};
use super::proxy::{Proxies, Rect, TileTransform};
use crate::backend::tiled::domain::block_index::BlockIndex;
use crate::backend::tiled::domain::frame::FallingFrame;
use crate::backend::tiled::domain::plan::TilePlan;
use crate::backend::vectors::{FLIGHTS_AHEAD, Flights, HALF, LANES, counting};
use crate::physics::{Bounds, Flight, Vector, World};

/// Sixteen balls as one tile sees them at the start of the window.
pub(crate) struct ProjectedBalls<S: Simd> {
    pub proxies: Proxies<S>,
    pub base_image: [Vector<f64x8<S>>; 2],
    /// Along x and y, the copy's image, counted from where the ball's owner has it.
    pub sides: [f32x16<S>; 2],
    /// A bit for each lane.
    pub present: u64,
    pub own: u64,
}

impl<S: Simd> ProjectedBalls<S> {
    #[inline(always)]
    pub fn new<'a>(
        simd: S,
        world: &World,
        transform: &TileTransform,
        plan: &TilePlan,
        flight: impl Fn(usize) -> &'a Flight,
    ) -> Self {
        let motions = [Flights::load(simd, &flight).motion, Flights::load(simd, |lane| flight(HALF + lane)).motion];
        let zero = f64x8::splat(simd, 0.0);
        let one = f64x8::splat(simd, 1.0);
        let mut base_image = [[zero; 2]; 2];
        let mut sides = [[zero; 2]; 2];
        let mut present = 0;
        let mut own = 0;
        for half in 0..2 {
            let position = motions[half].position_at(f64x8::splat(simd, transform.frame.start), world.gravity);
            let mut present_here = 0xff;
            let mut own_here = 0xff;
            for (axis, mut place) in [position.x, position.y].into_iter().enumerate() {
                let size = world.size[axis];
                let region = plan.region;
                let rect = plan.tile.rect;
                if world.periodic.test(axis) {
                    base_image[half][axis] = (place * (1.0 / size)).floor();
                    place = (place - base_image[half][axis] * size).max(0.0).min(size.next_down());
                    sides[axis][half] =
                        place.simd_lt(region.min[axis]).select(one, place.simd_gt(region.max[axis]).select(-one, zero));
                    base_image[half][axis] -= sides[axis][half];
                }
                let copy = place + sides[axis][half] * size;
                present_here &= (copy.simd_ge(region.min[axis]) & copy.simd_le(region.max[axis])).to_bitmask();
                own_here &= (place.simd_ge(rect.min[axis]) & place.simd_lt(rect.max[axis])).to_bitmask();
            }
            present |= present_here << (HALF * half);
            own |= own_here << (HALF * half);
        }
        let base_image =
            [Vector { x: base_image[0][0], y: base_image[0][1] }, Vector { x: base_image[1][0], y: base_image[1][1] }];
        let sides = [sides[0][0].narrow(sides[0][1]), sides[1][0].narrow(sides[1][1])];
        Self {
            proxies: transform.proxies(world, [&motions[0], &motions[1]], base_image),
            base_image,
            sides,
            present,
            own,
        }
    }
}

/// The input of a broad phase: one tile's balls, in no order.
#[derive(Default)]
pub(crate) struct TileInput {
    pub count: usize,
    /// Where each member's flight stands at the window's start. Like `proxies`, it has spare room.
    pub sources: Vec<u32>,
    pub proxies: ProxyColumns,
    pub own_count: usize,
    pub transform: TileTransform,
    pub grid: Grid,
    pub inner: Rect,
    /// No wall comes in here during the window.
    pub clear_of_walls: Rect,
    /// No ball from across a periodic edge does.
    pub clear_of_images: Rect,
    /// Neither does.
    pub open: Rect,
}

impl TileInput {
    #[inline(always)]
    pub fn gather<S: Simd>(
        &mut self,
        simd: S,
        world: &World,
        flights: &[Flight],
        block_indexes: &[BlockIndex],
        frame: FallingFrame,
        plan: &TilePlan,
    ) {
        self.transform = TileTransform::new(frame, plan.tile.origin, plan.tile.cell);
        let stretches = BlockIndex::flights_near(block_indexes, world, plan.region);
        let room = stretches.iter().map(ExactSizeIterator::len).sum::<usize>();
        self.proxies.reserve(room);
        self.sources.resize(self.sources.len().max(room + LANES), 0);
        let transform = self.transform;
        let mut count = 0;
        let mut own_count = 0;
        let mut spread = [f32x16::splat(simd, f32::MIN); 4];
        for stretch in stretches {
            let flights = &flights[..stretch.end as usize];
            let last = stretch.end as usize - 1;
            for first in stretch.step_by(LANES) {
                (0..LANES).for_each(|lane| prefetch_index(flights, first as usize + FLIGHTS_AHEAD + lane));
                let projected = ProjectedBalls::new(simd, world, &transform, plan, |lane| {
                    &flights[(first as usize + lane).min(last)]
                });
                let filled = (1 << (last + 1 - first as usize).min(LANES)) - 1;
                let present = mask32x16::from_bitmask(simd, projected.present & filled);
                let mut proxies = projected.proxies;
                let mut sources = counting(simd, first);
                for (side, value) in spread.iter_mut().zip([-proxies[0], -proxies[1], proxies[0], proxies[1]]) {
                    *side = present.select(side.max(value), *side);
                }
                if projected.present != 0xffff {
                    sources = sources.compress(present);
                    for field in &mut proxies {
                        *field = field.compress(present);
                    }
                }
                self.proxies.store(count, &proxies);
                sources.store_slice(&mut self.sources[count..count + LANES]);
                count += (projected.present & filled).count_ones() as usize;
                own_count += (projected.own & filled).count_ones() as usize;
            }
        }
        self.count = count;
        self.own_count = own_count;
        let spread =
            vec4(spread[0].reduce_max(), spread[1].reduce_max(), spread[2].reduce_max(), spread[3].reduce_max());
        self.set_regions(world, plan, Rect(spread));
    }

    fn set_regions(&mut self, world: &World, plan: &TilePlan, spread: Rect) {
        let transform = self.transform;
        let only = |axes: BVec2, bounds: Bounds| Bounds {
            min: DVec2::select(axes, bounds.min, DVec2::NEG_INFINITY),
            max: DVec2::select(axes, bounds.max, DVec2::INFINITY),
        };
        let wraps = world.periodic & !plan.tile.rect.size().is_finite_mask();
        let wrapped_box = transform.rect_inside(only(wraps, world.bounds()));
        let period = DVec2::select(wraps, world.size * transform.cells_per_length, DVec2::ZERO).as_vec2();
        self.grid = Grid::new(spread, self.count, wrapped_box.grown(REACH), period);

        // The walls move in the falling frame.
        let frame = transform.frame;
        let travel = transform.frame.travel_bounds();
        let room = world.inside(world.walls.map(|wall| wall.deepest(frame.start, frame.end)));
        let room = only(!world.periodic, Bounds { min: room.min - travel.min, max: room.max - travel.max });
        self.clear_of_walls = transform.rect_inside(room);
        self.clear_of_images = wrapped_box.grown(-1.01 * REACH);
        self.open = self.clear_of_walls.intersection(self.clear_of_images);
        self.inner = transform.rect_inside(plan.inner);
    }
}
