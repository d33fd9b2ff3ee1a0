//! One tile's loose, folded grid.
//!
//! A cell is 1 high and 1/[`COLUMNS`] wide, and balls are sorted by cell, so the balls under any
//! rectangle form one run of slots a row. The grid is *loose*: a ball's fat bounds are its cell grown by
//! [`REACH`], and it stays in its slot as long as its disc stays in them. It is *folded*:
//! cell numbers wrap at a few times the ball count, so memory does not depend on the size of the
//! box. Cells that share a number only cost a few wasted tests.
//!
//! These are the ideas of the loose octree (Ulrich, 2000) and of spatial hashing (Teschner and others, 2003).

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u32x16};
use glam::{IVec2, Vec2, Vec4};

use super::columns::ProxyColumns;
use super::proxy::{FARTHEST, Rect, SLOP};
use crate::backend::vectors::{Extremes, LANES};
use crate::physics::images_between;

/// Narrow cells fit a run of slots closely to a rectangle. A square of the grid has this many.
pub(crate) const COLUMNS: i32 = 8;
/// In cell heights. More means longer searches, and less means more exits.
pub(crate) const REACH: f32 = 0.3;
/// Leaves a slot's mark room for its flags.
const MOST_CELLS: usize = 1 << 23;
/// Far beyond any proxy, and far from overflow.
const FAR_FENCE: f32 = 1e18;
const CELL_SCALE: Vec2 = Vec2::new(COLUMNS as f32, 1.0);

/// How cells are numbered, and how the tile wraps.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Grid {
    /// The box grown by [`REACH`] on the axes that wrap; unbounded on the others. It cuts fat bounds.
    pub fence: Vec4,
    /// The box's size on the axes that wrap; 0 on the others.
    pub period: Vec2,
    pub stride: i32,
    pub offset: i32,
    /// The number of cells less one.
    pub mask: u32,
    padding: [u32; 3],
}

impl Grid {
    /// A grid for `count` balls that start within `spread`.
    pub fn new(spread: Rect, count: usize, fence: Rect, period: Vec2) -> Self {
        let first = Self::cell_at(spread.min() - 1.0);
        let last = Self::cell_at(spread.max() + 1.0);
        let size = (last - first + 1).max(IVec2::ONE);
        // An odd number of squares a row keeps folded rows from landing on each other.
        let stride = ((size.x / COLUMNS + 1) | 1) * COLUMNS;
        let cells = (stride as usize * (size.y as usize + 1)).min(3 * count).clamp(256, MOST_CELLS).next_power_of_two();
        let offset = first.y.wrapping_mul(stride).wrapping_add(first.x & -COLUMNS).wrapping_neg();
        Self { fence: fence.0, period, stride, offset, mask: cells as u32 - 1, padding: [0; 3] }
    }

    /// For a GPU: under Metal's fast math, infinity is undefined.
    pub fn with_finite_fence(self) -> Self {
        Self { fence: self.fence.min(Vec4::splat(FAR_FENCE)), ..self }
    }

    pub fn cells(&self) -> usize {
        self.mask as usize + 1
    }

    #[inline(always)]
    pub fn cell_at(place: Vec2) -> IVec2 {
        (place.clamp(Vec2::splat(-FARTHEST), Vec2::splat(FARTHEST)) * CELL_SCALE).floor().as_ivec2()
    }

    #[inline(always)]
    pub fn number(&self, cell: IVec2) -> usize {
        (cell.y.wrapping_mul(self.stride).wrapping_add(cell.x).wrapping_add(self.offset) as u32 & self.mask) as usize
    }

    /// [`cell_at`](Self::cell_at), a vector at a time: column and row, as whole floats.
    #[inline(always)]
    pub fn cells_at<S: Simd>(x: f32x16<S>, y: f32x16<S>) -> [f32x16<S>; 2] {
        [
            (x.greater(-FARTHEST).lesser(FARTHEST) * COLUMNS as f32).floor(),
            y.greater(-FARTHEST).lesser(FARTHEST).floor(),
        ]
    }

    #[inline(always)]
    pub fn numbers<S: Simd>(&self, [column, row]: [f32x16<S>; 2]) -> u32x16<S> {
        (row.to_int::<i32x16<S>>() * self.stride + column.to_int::<i32x16<S>>() + self.offset).cast_unsigned()
            & self.mask
    }

    /// The sides of the cells' fat bounds, in the order of a [`Rect`].
    #[inline(always)]
    pub fn fat_bounds<S: Simd>(&self, [column, row]: [f32x16<S>; 2]) -> [f32x16<S>; 4] {
        let width = 1.0 / COLUMNS as f32;
        let fence = self.fence.to_array();
        let left = column * width;
        [
            (-left + REACH).lesser(fence[0]),
            (-row + REACH).lesser(fence[1]),
            (left + (width + REACH)).lesser(fence[2]),
            (row + (1.0 + REACH)).lesser(fence[3]),
        ]
    }

    /// The stretches of cell numbers under `rect`; all cells at once if that is fewer.
    #[inline(always)]
    pub fn cover(&self, rect: Rect) -> impl Iterator<Item = Range<usize>> {
        let first = Self::cell_at(rect.min());
        let last = Self::cell_at(rect.max());
        let columns = (last.x - first.x + 1) as usize;
        let rows = (last.y - first.y + 1) as usize;
        let (mut stretch, mut row) =
            if columns * rows >= self.cells() { (0..self.cells(), last.y + 1) } else { (0..0, first.y) };
        std::iter::from_fn(
            #[inline(always)]
            move || {
                if stretch.is_empty() {
                    let start = (row <= last.y).then_some(self.number(IVec2::new(first.x, row)))?;
                    stretch = start..start + columns;
                    row += 1;
                }
                let part = stretch.start..stretch.end.min(self.cells());
                stretch = 0..stretch.end - part.end;
                Some(part)
            },
        )
    }

    /// The images of `rect` that may hold a ball of this tile.
    #[inline(always)]
    pub fn images(&self, rect: Rect) -> impl Iterator<Item = IVec2> + use<> {
        // The fence is rounded inwards, which in a vast box would leave a gap between two images.
        let fence = Rect(self.fence).grown(SLOP * self.period.element_sum());
        let wraps = self.period.cmpgt(Vec2::ZERO);
        let first = Vec2::select(wraps, ((fence.min() - rect.max()) / self.period).ceil(), Vec2::ZERO).as_ivec2();
        let last = Vec2::select(wraps, ((fence.max() - rect.min()) / self.period).floor(), Vec2::ZERO).as_ivec2();
        images_between(first, last)
    }
}

/// The Rust counterpart of `shaders/grid_sort.wgsl`: a counting sort.
#[derive(Default)]
pub(crate) struct Sorter {
    /// The member in each slot.
    pub order: Vec<u32>,
    /// The first slot of each cell, and then the number of slots.
    pub starts: Vec<u32>,
    cells: Vec<u32>,
    ranks: Vec<u32>,
}

impl Sorter {
    #[inline(always)]
    pub fn sort<S: Simd>(&mut self, simd: S, grid: &Grid, proxies: &ProxyColumns, count: usize) {
        self.starts.clear();
        self.starts.resize(grid.cells() + 1, 0);
        self.cells.resize(count + LANES, 0);
        self.ranks.resize(count, 0);
        self.order.resize(count, 0);
        for first in (0..count).step_by(LANES) {
            let [x, y, ..] = proxies.load(simd, first);
            grid.numbers(Grid::cells_at(x, y)).store_slice(&mut self.cells[first..first + LANES]);
        }
        let starts = &mut self.starts[..];
        for (rank, &cell) in self.ranks.iter_mut().zip(&self.cells) {
            *rank = starts[cell as usize];
            starts[cell as usize] += 1;
        }
        let mut total = 0;
        for start in starts.iter_mut() {
            total += std::mem::replace(start, total);
        }
        for (rank, &cell) in self.ranks.iter_mut().zip(&self.cells) {
            *rank += starts[cell as usize];
        }
        for (member, &slot) in self.ranks.iter().enumerate() {
            self.order[slot as usize] = member as u32;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::physics::Random;

    fn grid(side: f32, count: usize, period: Vec2) -> Grid {
        let spread = Rect::new(Vec2::ZERO, Vec2::splat(side));
        Grid::new(spread, count, spread.grown(REACH), period)
    }

    #[test]
    fn memory_follows_the_balls_and_not_the_box() {
        assert_eq!(grid(1e5, 1000, Vec2::ZERO).cells(), 4096);
    }

    #[test]
    fn the_cover_of_a_rectangle_has_each_cell_under_it_even_across_the_fold() {
        let mut random = Random::new(&[1]);
        let mut point = |size: f32| Vec2::new(random.unit() as f32, random.unit() as f32) * size;
        let grid = grid(300.0, 500, Vec2::ZERO);
        for size in [0.5, 3.0, 100.0].repeat(300) {
            let corner = point(300.0);
            let extent = point(size);
            let cell = grid.number(Grid::cell_at(corner + point(1.0) * extent));
            let cover: Vec<_> = grid.cover(Rect::new(corner, corner + extent)).collect();
            assert!(cover.iter().any(|cells| cells.contains(&cell)));
            assert!(cover.iter().all(|cells| cells.end <= grid.cells()));
        }
    }

    #[test]
    fn rounding_leaves_no_gap_between_the_images_of_a_vast_box() {
        let spread = Rect::new(Vec2::ZERO, Vec2::splat(1e8 - 24.0));
        let grid = Grid::new(spread, 100, spread.grown(REACH), Vec2::splat(1e8));
        assert!(grid.images(Rect::new(Vec2::splat(-9.0), Vec2::splat(-8.0))).count() > 0);
    }

    #[test]
    fn only_a_rectangle_at_a_periodic_edge_has_a_second_image() {
        let grid = grid(10.0, 100, Vec2::new(10.0, 0.0));
        let images = |x: f32| Vec::from_iter(grid.images(Rect::new(Vec2::new(x, 0.0), Vec2::new(x + 1.0, 1.0))));
        assert_eq!(images(5.0), [IVec2::ZERO]);
        assert_eq!(images(0.1), [IVec2::ZERO, IVec2::X]);
    }
}
