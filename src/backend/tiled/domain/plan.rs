//! Decides how far each tile looks beyond its edges.

use super::block_index::BlockIndex;
use super::partition::Tile;
use crate::physics::{Bounds, World};

/// A halo that proves too narrow first grows by this fraction, since most misses are near ones. The increment doubles
/// in each further round, since a chain of collisions in a dense cluster can reach many halos away.
const WIDENING: f64 = 0.4;
/// The inner rectangle keeps this far clear of how deep other tiles' balls have lately come, and after an intrusion
/// of how deep that was, and so many cells.
const OVERHANG_MARGIN: f64 = 1.25;
const INTRUSION_MARGIN: f64 = 1.5;
const INTRUSION_CELLS: f64 = 0.25;

/// How far one run of a tile looks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TilePlan {
    pub tile: Tile,
    /// The tile's rectangle with its giants.
    pub hull: Bounds,
    /// The balls in here take part.
    pub region: Bounds,
    /// Own flights that stay in here need no check, provided that no other tile's ball comes in.
    pub inner: Bounds,
}

/// What the check found for one tile.
#[derive(Clone, Copy, Default)]
pub(crate) struct SeamCheck {
    /// Its halo differs from the owners' history.
    pub differs: bool,
    /// Another tile's balls came into its inner rectangle, by this much.
    pub intrusion: Option<f64>,
}

impl TilePlan {
    /// Corrects what the check found in `round`, counted from 1. Fails if the halo would meet itself around the box.
    pub fn widen(&mut self, world: &World, check: &SeamCheck, halo: f64, round: usize) -> bool {
        if check.differs {
            self.region = self.region.grown(WIDENING * halo * f64::from(1 << (round - 1)));
        }
        if let Some(depth) = check.intrusion {
            self.inner = self.inner.grown(-(INTRUSION_MARGIN * depth + INTRUSION_CELLS * self.tile.cell));
        }
        self.fits(world)
    }

    fn fits(&self, world: &World) -> bool {
        let size = self.region.size();
        !(world.periodic & size.is_finite_mask() & size.cmpge(0.99 * world.size)).any()
    }
}

/// A plan for each tile, unless a halo would meet itself around the box. `overhang` is how far balls have lately
/// reached out of their tiles, in cells.
pub(crate) fn plan_tiles(
    world: &World,
    tiles: &[Tile],
    block_indexes: &[BlockIndex],
    halo_of: impl Fn(&Tile) -> f64,
    overhang: f64,
) -> Option<Vec<TilePlan>> {
    // A giant makes its owner sweep far, and ties together every ball that it can touch.
    let giants_near = |bounds: Bounds| {
        let block_indexes =
            block_indexes.iter().filter(|block_index| !block_index.giants.is_empty() && tiles.len() > 1);
        let images = block_indexes.flat_map(move |block_index| {
            world.images_touching(block_index.bounds, bounds).map(move |image| (block_index, world.shift(image)))
        });
        let near = images.filter(move |(block_index, shift)| block_index.bounds.moved(*shift).touches(bounds));
        near.flat_map(|(block_index, shift)| block_index.giants.iter().map(move |giant| giant.moved(shift)))
            .filter(move |giant| giant.touches(bounds))
    };
    let hull = |tile: &Tile| {
        let own = giants_near(tile.rect)
            .filter(|giant| tile.rect.grown(0.01 * tile.cell).touches(Bounds::point(giant.min.midpoint(giant.max))));
        own.fold(tile.rect, Bounds::union)
    };
    let hulls: Vec<_> = tiles.iter().map(hull).collect();
    let bulging: Vec<_> = (0..tiles.len()).filter(|&index| hulls[index] != tiles[index].rect).collect();
    let plan = |(index, (tile, &hull)): (usize, (&Tile, &Bounds))| {
        let halo = halo_of(tile);
        let region = giants_near(hull.grown(halo / 2.0)).fold(hull, Bounds::union).grown(halo);
        let mut bulge: f64 = 0.0;
        for &other in bulging.iter().filter(|&&other| other != index) {
            for image in world
                .images_touching(hulls[other].intersection(world.bounds().grown(world.size.max_element())), tile.rect)
            {
                bulge = bulge.max(hulls[other].moved(world.shift(image)).intersection(tile.rect).size().min_element());
            }
        }
        let inner = tile.rect.grown(-(bulge + OVERHANG_MARGIN * overhang * tile.cell));
        Some(TilePlan { tile: *tile, hull, region, inner }).filter(|plan| plan.fits(world))
    };
    tiles.iter().zip(&hulls).enumerate().map(plan).collect()
}
