//! Balls that are not in the fat bounds of their slot: those that left them, and those too large for them.

use glam::IVec2;

use crate::backend::tiled::broad::grid::{COLUMNS, Grid, REACH};
use crate::backend::tiled::broad::proxy::Rect;

#[derive(Clone, Copy)]
pub(crate) struct OverflowEntry {
    /// The entry is out of date once the ball has other fat bounds.
    pub fat_bounds: Rect,
    pub image: IVec2,
    pub slot: u32,
}

/// For each square of the grid, the overflowed balls that a ball sorted there might touch.
#[derive(Default)]
pub(crate) struct OverflowList {
    lists: Vec<Vec<OverflowEntry>>,
    /// Which lists may hold something. Every look-up reads this, so it is kept small.
    occupied: Vec<bool>,
    used: Vec<u32>,
}

impl OverflowList {
    #[inline(always)]
    pub fn square(cell: usize) -> usize {
        cell / COLUMNS as usize
    }

    pub fn reset(&mut self, grid: &Grid) {
        for square in self.used.drain(..) {
            self.lists[square as usize].clear();
            self.occupied[square as usize] = false;
        }
        let squares = Self::square(grid.cells()).max(self.lists.len());
        self.lists.resize_with(squares, Vec::new);
        self.occupied.resize(squares, false);
    }

    #[inline(always)]
    pub fn any_in(&self, square: usize) -> bool {
        self.occupied[square]
    }

    /// Enters an image of a ball, whose fat bounds cover `covered`. Entries that are no longer `current` cost only
    /// an idle test, so they stay until their list is full.
    #[inline(always)]
    pub fn enter(
        &mut self,
        grid: &Grid,
        entry: OverflowEntry,
        covered: Rect,
        current: impl Fn(&OverflowEntry) -> bool,
    ) {
        for cells in grid.cover(covered.grown(REACH)) {
            for square in Self::square(cells.start)..Self::square(cells.end - 1) + 1 {
                if !std::mem::replace(&mut self.occupied[square], true) {
                    self.used.push(square as u32);
                }
                let list = &mut self.lists[square];
                if list.len() == list.capacity() {
                    list.retain(&current);
                }
                list.push(entry);
            }
        }
    }

    #[inline(always)]
    pub fn list(&self, square: usize) -> &[OverflowEntry] {
        &self.lists[square]
    }
}

/// The slots and images that one search has found in the lists, as a sparse set: clearing it takes constant time.
#[derive(Default)]
pub(crate) struct NearbySet {
    members: Vec<(u32, IVec2)>,
    /// For each slot, the index in `members` at which it was last inserted.
    indices: Vec<u32>,
}

impl NearbySet {
    #[inline(always)]
    pub fn clear(&mut self, slot_count: usize) {
        self.members.clear();
        if self.indices.len() < slot_count {
            self.indices.resize(slot_count, 0);
        }
    }

    /// Only a slot's latest image is recognised. In a box so small that images alternate, a repeated member merely
    /// yields a candidate that is stale once its twin has been played.
    #[inline(always)]
    pub fn insert(&mut self, slot: u32, image: IVec2) {
        let index = &mut self.indices[slot as usize];
        if self.members.get(*index as usize) != Some(&(slot, image)) {
            *index = self.members.len() as u32;
            self.members.push((slot, image));
        }
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[(u32, IVec2)] {
        &self.members
    }
}
