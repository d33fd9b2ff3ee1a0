//! A tile's balls in cell order.

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, mask32x16, u32x16};
use glam::IVec2;
use prefetch_index::prefetch_index;

use super::queue::Candidate;
use crate::backend::tiled::broad::columns::ProxyColumns;
use crate::backend::tiled::broad::grid::Grid;
use crate::backend::tiled::broad::input::{ProjectedBalls, TileInput};
use crate::backend::tiled::domain::plan::TilePlan;
use crate::backend::vectors::{FLIGHTS_AHEAD, LANES, SlotBounds, SlotBoundsLanes};
use crate::physics::{Flight, World};

/// A slot's cell number, above its side and flags.
#[derive(Clone, Copy)]
pub(crate) struct Mark(pub u32);

impl Mark {
    pub const OWN: u32 = 1;
    /// The current flight goes into the check of the seams.
    pub const WATCHED: u32 = 2;
    pub const OVERFLOWED: u32 = 4;
    /// An obstacle may come into its fat bounds.
    pub const OBSTRUCTED: u32 = 8;
    const SIDE_SHIFTS: [u32; 2] = [4, 6];
    pub const CELL_SHIFT: u32 = 8;

    #[inline(always)]
    pub fn has(self, flag: u32) -> bool {
        self.0 & flag != 0
    }

    #[inline(always)]
    pub fn is_own(self) -> bool {
        self.has(Self::OWN)
    }

    #[inline(always)]
    pub fn cell(self) -> usize {
        (self.0 >> Self::CELL_SHIFT) as usize
    }

    /// The copy's image, counted from where the ball's owner has it.
    #[inline(always)]
    pub fn side(self) -> IVec2 {
        IVec2::new((self.0 >> Self::SIDE_SHIFTS[0] & 3) as i32, (self.0 >> Self::SIDE_SHIFTS[1] & 3) as i32) - 1
    }
}

/// Every array has spare room after `count`.
#[derive(Default)]
pub(crate) struct Slots {
    pub count: usize,
    pub flights: Vec<Flight>,
    pub slot_bounds: Vec<SlotBounds>,
    pub marks: Vec<u32>,
    pub columns: ProxyColumns,
    /// Of each ball's current leg.
    pub stamps: Vec<u32>,
    /// When the leg ends, if it does so within the window.
    pub exits: Vec<f32>,
    sources: Vec<u32>,
}

impl Slots {
    #[inline(always)]
    pub fn load<S: Simd>(
        &mut self,
        simd: S,
        world: &World,
        plan: &TilePlan,
        input: &TileInput,
        order: &[u32],
        flights: &[Flight],
    ) {
        self.count = order.len();
        let room = self.count.next_multiple_of(LANES) + LANES;
        if self.flights.len() < room {
            self.flights.resize(room, Flight::default());
            self.slot_bounds.resize(room, SlotBounds::default());
            self.marks.resize(room, 0);
            self.exits.resize(room, 0.0);
        }
        self.columns.reserve(room);
        self.stamps.clear();
        self.stamps.resize(room, 0);
        self.sources.clear();
        self.sources.extend(order.iter().map(|&member| input.sources[member as usize]));
        self.sources.resize(self.count.next_multiple_of(LANES), 0);

        let transform = input.transform;
        let grid = input.grid;
        let chunks = self.flights.as_chunks_mut::<LANES>().0.iter_mut().zip(self.slot_bounds.as_chunks_mut().0);
        for (index, ((copies, slot_bounds), sources)) in chunks.zip(self.sources.as_chunks::<LANES>().0).enumerate() {
            for &source in self.sources.iter().skip(index * LANES + FLIGHTS_AHEAD).take(LANES) {
                prefetch_index(flights, source as usize);
            }
            for lane in 0..LANES {
                copies[lane] = flights[sources[lane] as usize];
            }
            let ProjectedBalls { proxies, base_image, sides, own, .. } =
                ProjectedBalls::new(simd, world, &transform, plan, |lane| &copies[lane]);
            let cells = Grid::cells_at(proxies[0], proxies[1]);
            self.columns.store(index * LANES, &proxies);
            SlotBoundsLanes { fat_bounds: grid.fat_bounds(cells), base_image }.store(slot_bounds);
            let flags = mask32x16::from_bitmask(simd, own)
                .select(u32x16::splat(simd, Mark::OWN), u32x16::splat(simd, Mark::WATCHED));
            let mut marks = grid.numbers(cells) << Mark::CELL_SHIFT | flags;
            for (side, shift) in sides.into_iter().zip(Mark::SIDE_SHIFTS) {
                marks |= (side + 1.0).to_int::<i32x16<S>>().cast_unsigned() << shift;
            }
            marks.store_slice(&mut self.marks[index * LANES..][..LANES]);
        }
        // No search runs on into these, and they are neither own nor watched.
        self.marks[self.count..room].fill(u32::MAX << Mark::CELL_SHIFT);
    }

    #[inline(always)]
    pub fn mark(&self, slot: u32) -> Mark {
        Mark(self.marks[slot as usize])
    }

    /// Where the slot's flight stands at the window's start.
    #[inline(always)]
    pub fn source(&self, slot: u32) -> u32 {
        self.sources[slot as usize]
    }

    #[inline(always)]
    pub fn is_current(&self, candidate: &Candidate) -> bool {
        let other = std::hint::select_unpredictable(candidate.is_pair(), candidate.other, candidate.slot);
        self.stamps[candidate.slot as usize].max(self.stamps[other as usize]) <= candidate.stamp
    }

    /// The other's image, as the law counts it.
    #[inline(always)]
    pub fn image(&self, candidate: &Candidate) -> IVec2 {
        let other_base =
            if candidate.is_pair() { self.slot_bounds[candidate.other as usize].base_image } else { glam::DVec2::ZERO };
        let base_image = self.slot_bounds[candidate.slot as usize].base_image - other_base;
        IVec2::new(candidate.image[0].into(), candidate.image[1].into()) + base_image.as_ivec2()
    }
}
