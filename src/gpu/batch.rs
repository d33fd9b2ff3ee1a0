//! Where each tile of a batch lies in the GPU's buffers.

use bytemuck::{Pod, Zeroable};

use super::shaders::{CHUNK, WORKGROUP};
use crate::backend::tiled::broad::grid::Grid;
use crate::backend::tiled::broad::input::TileInput;
use crate::backend::tiled::broad::offload::{Layout, Pair};

/// Larger tiles would outlast some drivers' loops, or outgrow a 128 MiB binding. They arise only
/// when a whole window falls back to one tile, and the CPU then sorts them.
const MOST_CELLS: usize = 1 << 21;
const MOST_BYTES: u64 = 96 << 20;
const MOST_TILES: usize = 65_535;
/// In a small tile the count of pairs swings widely.
pub(super) const SPARE_PAIRS: u32 = 64;

/// `Tile` in `shaders/tiles.wgsl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct TileEntry {
    pub grid: Grid,
    pub first_ball: u32,
    pub balls: u32,
    pub first_cell: u32,
    pub first_pair: u32,
    pub pair_room: u32,
    pub pairs: u32,
    pub crowded: u32,
    pub searched: u32,
}

/// The buffers, in the order of their bindings.
#[derive(Clone, Copy)]
pub(super) enum Binding {
    Tiles,
    Proxies,
    Flown,
    Cells,
    ChunkEnds,
    Slots,
    Order,
    Pairs,
}

pub(super) const FLOWN_BYTES: usize = 12;
pub(super) const PROXY_BYTES: usize = 20;
pub(super) const SLOT_BYTES: usize = PROXY_BYTES + 4;

impl Binding {
    pub const ALL: [Self; 8] =
        [Self::Tiles, Self::Proxies, Self::Flown, Self::Cells, Self::ChunkEnds, Self::Slots, Self::Order, Self::Pairs];
    /// In the order of their places in the read-back buffer.
    pub const READ_BACK: [Self; 4] = [Self::Tiles, Self::Pairs, Self::Cells, Self::Order];
}

#[derive(Default)]
pub(super) struct Batch {
    pub entries: Vec<TileEntry>,
    /// The input of each entry.
    pub inputs: Vec<usize>,
    balls: u32,
    cells: u32,
    pairs: u32,
}

impl Batch {
    pub fn new(inputs: &[TileInput], pairs_a_ball: f32) -> Self {
        let mut batch = Self::default();
        for (index, input) in inputs.iter().enumerate() {
            let balls = input.count as u32;
            let pair_room = ((balls as f32 * pairs_a_ball) as u32).saturating_add(SPARE_PAIRS);
            let bytes = (u64::from(batch.pairs) + u64::from(pair_room)) * size_of::<Pair>() as u64;
            let bytes = bytes
                .max(u64::from(batch.balls + balls) * SLOT_BYTES as u64)
                .max((u64::from(batch.cells) + input.grid.cells() as u64) * 4);
            if balls == 0 || input.grid.cells() > MOST_CELLS || bytes > MOST_BYTES || batch.entries.len() == MOST_TILES
            {
                continue;
            }
            let first_ball = batch.balls;
            let first_cell = batch.cells;
            let first_pair = batch.pairs;
            batch.entries.push(TileEntry {
                grid: input.grid.with_finite_fence(),
                first_ball,
                balls,
                first_cell,
                first_pair,
                pair_room,
                ..Default::default()
            });
            batch.inputs.push(index);
            batch.balls += balls;
            batch.cells += input.grid.cells() as u32 + CHUNK;
            batch.pairs += pair_room;
        }
        batch
    }

    pub fn bytes(&self, binding: Binding) -> u64 {
        let (count, size) = match binding {
            Binding::Tiles => (self.entries.len() as u32, size_of::<TileEntry>()),
            Binding::Proxies => (self.balls, PROXY_BYTES),
            Binding::Flown => (self.balls, FLOWN_BYTES),
            Binding::Cells => (self.cells, 4),
            Binding::ChunkEnds => (self.cells / CHUNK, 4),
            Binding::Slots => (self.balls, SLOT_BYTES),
            Binding::Order => (self.balls, 4),
            Binding::Pairs => (self.pairs, size_of::<Pair>()),
        };
        u64::from(count) * size as u64
    }

    /// The workgroups that each tile gets, if it needs so many invocations.
    pub fn groups(&self, invocations: impl Fn(&TileEntry) -> u32) -> u32 {
        self.entries.iter().map(invocations).max().unwrap_or(0).div_ceil(WORKGROUP)
    }

    pub fn read_back_bytes(&self) -> u64 {
        Binding::READ_BACK.map(|binding| self.bytes(binding)).iter().sum()
    }

    /// Splits the read-back into the tiles' entries and their layouts. A tile that is crowded, or
    /// ran out of room for pairs, has no layout.
    pub fn unpack<'a>(&self, mut bytes: &'a [u8]) -> impl Iterator<Item = (TileEntry, Option<Layout<'a>>)> {
        let [entries, pairs, cells, order] =
            Binding::READ_BACK.map(|binding| bytes.split_off(..self.bytes(binding) as usize).unwrap_or_default());
        let pairs: &[Pair] = bytemuck::cast_slice(pairs);
        let cells: &[u32] = bytemuck::cast_slice(cells);
        let order: &[u32] = bytemuck::cast_slice(order);
        entries.as_chunks().0.iter().copied().map(bytemuck::cast::<[u8; size_of::<TileEntry>()], _>).map(
            move |entry: TileEntry| {
                let layout = (entry.crowded == 0 && entry.pairs <= entry.pair_room).then(|| Layout {
                    order: &order[entry.first_ball as usize..][..entry.balls as usize],
                    starts: &cells[entry.first_cell as usize..][..=entry.grid.cells()],
                    pairs: Some(&pairs[entry.first_pair as usize..][..entry.pairs as usize]),
                });
                (entry, layout)
            },
        )
    }
}
