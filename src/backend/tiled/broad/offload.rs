//! What a broad phase hands to the resolver.

use bytemuck::{Pod, Zeroable};

use super::input::TileInput;
use crate::Result;
use crate::backend::Profile;

/// Two balls whose free paths may touch while both are in their fat bounds.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Pair {
    pub slot: u32,
    pub other: u32,
    /// No later than the contact.
    pub time: f32,
    /// Of the other ball.
    pub image: [i16; 2],
}

/// A tile's balls in cell order.
#[derive(Clone, Copy)]
pub(crate) struct Layout<'a> {
    /// The input's member in each slot. Within a cell, any order will do.
    pub order: &'a [u32],
    /// The first slot of each cell, and then the number of slots.
    pub starts: &'a [u32],
    /// `None` leaves the search to the resolver.
    pub pairs: Option<&'a [Pair]>,
}

/// A broad phase on another processor. It has two lanes, so that it can work on one batch of tiles
/// while the CPU resolves another.
pub(crate) trait Offload: Send + Sync {
    fn adapter(&self) -> &str;

    /// Roughly the nanoseconds that it adds to the CPU's work on a window, and on each ball in it.
    fn costs(&self) -> (f64, f64) {
        (0.0, 0.0)
    }

    fn start(&mut self, lane: usize, inputs: &[TileInput], profile: &mut Profile) -> Result<()>;

    /// Waits for the lane, and lends out a layout for each of the `inputs` that it was started
    /// with: `None` for a tile that is too large or too crowded for it.
    fn finish(
        &mut self,
        lane: usize,
        inputs: &[TileInput],
        profile: &mut Profile,
        borrower: &mut dyn FnMut(&[Option<Layout<'_>>]),
    ) -> Result<()>;
}
