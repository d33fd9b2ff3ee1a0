//! Works out, for sixteen balls at once, the leg that each will fly and where to search along it.
//! A leg lasts until the ball leaves its fat bounds or the window ends.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u32x16};
use glam::{Vec2, Vec4};

use super::queue::Candidate;
use super::slots::Mark;
use crate::backend::tiled::broad::grid::{Grid, REACH};
use crate::backend::tiled::broad::input::TileInput;
use crate::backend::tiled::broad::proxy::{Proxies, Rect, SLOP, tight_radii};
use crate::backend::vectors::{Extremes, LANES};

/// One leg in each lane. The masks have a bit a lane.
#[derive(Clone, Default)]
#[repr(C, align(64))]
pub(crate) struct SweptQueries {
    pub proxies: [[f32; LANES]; 5],
    pub tight_radii: [f32; LANES],
    pub starts: [f32; LANES],
    pub durations: [f32; LANES],
    /// What each disc sweeps, as the sides of a [`Rect`].
    swept: [[f32; LANES]; 4],
    /// In the lower and in the upper row to search, the first cell and the one after the last.
    pub cells: [[[u32; LANES]; 2]; 2],
    /// The same as slots, and each ball's mark, once they have been looked up.
    pub runs: [[[u32; LANES]; 2]; 2],
    pub marks: [u32; LANES],
    /// For a leg that `wraps`, its own image across the edge along x and y, and the cells under that.
    pub images: [[i32; LANES]; 2],
    pub wrapped_cells: [[[u32; LANES]; 2]; 2],
    /// The leg ends before the window does.
    pub leaves: u64,
    /// It may meet a wall, or a ball from across a periodic edge.
    pub near_edge: u64,
    /// Only the second, and across one edge.
    pub wraps: u64,
    /// It may touch what another tile sweeps.
    pub near_seam: u64,
    /// `cells` cannot cover it, and is empty: there are more rows, or the fold of the grid cuts one.
    pub awkward: u64,
    /// A vector for each of its runs does not find everything.
    pub unusual: u64,
}

impl SweptQueries {
    /// With `ahead_only`, the search starts at the ball's own cell. That is enough at the start of a
    /// window, when each pair is tried from one side.
    #[inline(always)]
    pub fn plan<S: Simd>(
        &mut self,
        input: &TileInput,
        proxies: &Proxies<S>,
        fat_bounds: &[f32x16<S>; 4],
        now: f32x16<S>,
        ahead_only: bool,
    ) {
        let [x, y, vx, vy, radius] = *proxies;
        let x = vx.mul_add(now, x);
        let y = vy.mul_add(now, y);
        let disc = [radius - x, radius - y, radius + x, radius + y];
        let rates = [(-vx).greater(1e-20), (-vy).greater(1e-20), vx.greater(1e-20), vy.greater(1e-20)];
        let left = -now + 1.0;
        let mut duration = left;
        for side in 0..4 {
            duration = duration.lesser((fat_bounds[side] - disc[side]) / rates[side]);
        }
        self.leaves = duration.simd_lt(left).to_bitmask();
        let duration = duration.greater(0.0);

        let mut swept = disc;
        let open = input.open.0.to_array();
        let inner = input.inner.0.to_array();
        self.near_edge = 0;
        self.near_seam = 0;
        for side in 0..4 {
            swept[side] = rates[side].mul_add(duration, disc[side]);
            swept[side].store_array(&mut self.swept[side]);
            self.near_edge |= swept[side].simd_gt(open[side]).to_bitmask();
            self.near_seam |= swept[side].simd_gt(inner[side]).to_bitmask();
        }

        (self.cells, self.awkward) = cells_under(&input.grid, &swept, ahead_only.then_some([x, y]));
        self.wraps = 0;
        if !ahead_only && self.near_edge != 0 && input.grid.period != Vec2::ZERO {
            self.plan_wraps(input, swept);
        }
        self.proxies = [*proxies[0], *proxies[1], *vx, *vy, *radius];
        self.tight_radii = *tight_radii(proxies);
        self.starts = *now;
        self.durations = *duration;
    }

    /// Plans the search across a periodic edge, for the legs that are near just one edge.
    #[inline(always)]
    fn plan_wraps<S: Simd>(&mut self, input: &TileInput, mut swept: [f32x16<S>; 4]) {
        let zero = f32x16::splat(swept[0].simd, 0.0);
        let mut images = [zero; 2];
        let mut one_edge = 0;
        let mut more = 0;
        for side in 0..4 {
            let near = swept[side].simd_gt(input.clear_of_images.0[side]);
            images[side % 2] = near.select(zero + if side < 2 { 1.0 } else { -1.0 }, images[side % 2]);
            more |= one_edge & near.to_bitmask() | swept[side].simd_gt(input.clear_of_walls.0[side]).to_bitmask();
            one_edge |= near.to_bitmask();
        }
        let period = input.grid.period;
        for side in 0..4 {
            let outward = if side < 2 { -period[side] } else { period[side - 2] };
            swept[side] += images[side % 2] * outward + SLOP * period.element_sum();
        }
        let (cells, awkward) = cells_under(&input.grid, &swept, None);
        self.wrapped_cells = cells;
        self.images = [*images[0].to_int::<i32x16<S>>(), *images[1].to_int::<i32x16<S>>()];
        // In a box as small as fat bounds, further images come within reach.
        let is_roomy = (period.cmpeq(Vec2::ZERO) | period.cmpgt(Vec2::splat(3.0 * REACH))).all();
        self.wraps = if is_roomy { one_edge & !more & !awkward } else { 0 };
    }

    /// Looks up what a search needs for the ball in this slot. Many at once wait for memory together.
    #[inline(always)]
    pub fn look_up(&mut self, starts: &[u32], lane: usize, mark: Mark) {
        self.marks[lane] = mark.0;
        for row in 0..2 {
            for end in 0..2 {
                self.runs[row][end][lane] = starts[self.cells[row][end][lane] as usize];
            }
        }
    }

    /// After the last look-up.
    #[inline(always)]
    pub fn find_unusual<S: Simd>(&mut self, simd: S) {
        let mut unusual = self.marked(simd, Mark::OVERFLOWED | Mark::OBSTRUCTED);
        for [begins, ends] in self.runs {
            let lengths = u32x16::simd_from(simd, ends) - u32x16::simd_from(simd, begins);
            unusual |= lengths.simd_gt(LANES as u32).to_bitmask();
        }
        self.unusual = unusual | self.leaves | self.near_edge & !self.wraps | self.awkward;
    }

    /// The lanes whose marks have any of these flags.
    #[inline(always)]
    pub fn marked<S: Simd>(&self, simd: S, flags: u32) -> u64 {
        (u32x16::simd_from(simd, self.marks) & flags).simd_ne(0).to_bitmask()
    }

    #[inline(always)]
    pub fn swept(&self, lane: usize) -> Rect {
        Rect(Vec4::new(self.swept[0][lane], self.swept[1][lane], self.swept[2][lane], self.swept[3][lane]))
    }
}

/// [`SweptQueries::cells`] and `awkward` for these rectangles, perhaps only from the cell of a place on.
#[inline(always)]
fn cells_under<S: Simd>(
    grid: &Grid,
    swept: &[f32x16<S>; 4],
    from: Option<[f32x16<S>; 2]>,
) -> ([[[u32; LANES]; 2]; 2], u64) {
    let [first_column, first_row] = Grid::cells_at(-swept[0] - REACH, -swept[1] - REACH);
    let [last_column, last_row] = Grid::cells_at(swept[2] + REACH, swept[3] + REACH);
    let [lower_column, first_row] =
        if let Some([x, y]) = from { Grid::cells_at(x, y) } else { [first_column, first_row] };
    let lower = grid.numbers([lower_column, first_row]);
    let upper = grid.numbers([first_column, first_row + 1.0]);
    let more_rows = last_row - first_row;
    let lower_end = lower + (last_column - lower_column + 1.0).to_int::<i32x16<S>>().cast_unsigned();
    let upper_end =
        upper + ((last_column - first_column + 1.0) * more_rows.lesser(1.0)).to_int::<i32x16<S>>().cast_unsigned();
    let awkward = more_rows.simd_gt(1.0) | lower_end.max(upper_end).simd_gt(grid.cells() as u32);
    ([[*lower, *awkward.select(lower, lower_end)], [*upper, *awkward.select(upper, upper_end)]], awkward.to_bitmask())
}

#[inline(always)]
pub(crate) fn has(mask: u64, lane: usize) -> bool {
    mask >> lane & 1 == 1
}

/// One lane of some queries.
#[derive(Clone, Copy)]
pub(crate) struct Leg<'a> {
    pub queries: &'a SweptQueries,
    pub lane: usize,
    /// Its slot and stamp, and as the other a ball that it need not try.
    pub origin: Candidate,
}

impl<'a> Leg<'a> {
    /// The leg with which the ball in slot `first + lane` begins the window.
    #[inline(always)]
    pub fn first(queries: &'a SweptQueries, first: usize, lane: usize) -> Self {
        Self { queries, lane, origin: Candidate::of((first + lane) as u32, 0) }
    }

    #[inline(always)]
    pub fn with_no_exception(self) -> Self {
        Self { origin: Candidate::of(self.origin.slot, self.origin.stamp), ..self }
    }
}
