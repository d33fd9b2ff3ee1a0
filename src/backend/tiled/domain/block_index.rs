//! An index of where the flights are, so that a tile reads little more than its own.

use std::ops::Range;

use glam::{DVec2, UVec2};
use rayon::prelude::*;

use crate::physics::{Bounds, Flight, World};

/// Flights that follow each other in memory and lie close together.
#[derive(Clone)]
pub(crate) struct Block {
    pub flights: Range<u32>,
    pub bounds: Bounds,
}

/// The blocks that one tile wrote. Bounds may be off by whole box lengths.
#[derive(Clone)]
pub(crate) struct BlockIndex {
    pub bounds: Bounds,
    pub blocks: Vec<Block>,
    /// The discs that are too large for a halo of the usual width.
    pub giants: Vec<Bounds>,
}

/// A radius, in cells, from which a ball is a giant.
pub(crate) const GIANT: f32 = 0.5;
const BLOCK: usize = crate::backend::vectors::LANES;

impl BlockIndex {
    pub fn new(blocks: Vec<Block>, giants: Vec<Bounds>) -> Self {
        Self { bounds: blocks.iter().map(|block| block.bounds).fold(Bounds::EMPTY, Bounds::union), blocks, giants }
    }

    /// Stretches of flights that include every ball in `region`.
    pub fn flights_near(block_indexes: &[Self], world: &World, region: Bounds) -> Vec<Range<u32>> {
        let mut stretches = Vec::<Range<u32>>::new();
        let mut wanted = Vec::new();
        for block_index in block_indexes.iter().filter(|block_index| !block_index.blocks.is_empty()) {
            wanted.clear();
            wanted.extend(
                world.images_touching(block_index.bounds, region).map(|image| region.moved(-world.shift(image))),
            );
            wanted.retain(|region| region.touches(block_index.bounds));
            let blocks = if wanted.is_empty() { &[] } else { &block_index.blocks[..] };
            for block in blocks.iter().filter(|block| wanted.iter().any(|region| region.touches(block.bounds))) {
                match stretches.last_mut() {
                    Some(last) if last.end == block.flights.start => last.end = block.flights.end,
                    _ => stretches.push(block.flights.clone()),
                }
            }
        }
        stretches
    }

    /// Indexes flights that no tile has written.
    pub fn index(world: &World, flights: &[Flight], time: f64, cell: f64) -> Vec<Self> {
        const FLIGHTS_AN_INDEX: usize = 512 * BLOCK;
        let disc =
            |flight: &Flight| Bounds::point(world.wrap(flight.position_at(time, world.gravity)).0).grown(flight.radius);
        let block_index = |(block_index, flights): (usize, &[Flight])| {
            let blocks = flights.chunks(BLOCK).zip(((block_index * FLIGHTS_AN_INDEX) as u32..).step_by(BLOCK)).map(
                |(flights, first)| Block {
                    flights: first..first + flights.len() as u32,
                    bounds: flights.iter().map(disc).fold(Bounds::EMPTY, Bounds::union),
                },
            );
            let giants = flights.iter().filter(|flight| flight.radius > f64::from(GIANT) * cell);
            Self::new(blocks.collect(), giants.map(disc).collect())
        };
        flights.par_chunks(FLIGHTS_AN_INDEX).enumerate().map(block_index).collect()
    }
}

/// Orders flights along a Z curve, so that neighbours in memory are neighbours in the box.
pub(crate) fn sorted_in_space(world: &World, flights: &[Flight], time: f64) -> Vec<Flight> {
    let place = |flight: &Flight| world.wrap(flight.position_at(time, world.gravity)).0;
    let scale = f64::from(u32::MAX) / world.size.max_element();
    let key = |(index, flight): (usize, &Flight)| (z_order((place(flight) * scale).as_uvec2()), index as u32);
    let mut keys: Vec<_> = flights.par_iter().enumerate().map(key).collect();
    keys.par_sort_unstable_by_key(|key| key.0);
    keys.par_iter().map(|key| flights[key.1 as usize]).collect()
}

fn z_order(point: UVec2) -> u64 {
    let spread = |bits: u32| {
        let steps = [
            (16, 0x0000_ffff_0000_ffff),
            (8, 0x00ff_00ff_00ff_00ff),
            (4, 0x0f0f_0f0f_0f0f_0f0f),
            (2, 0x3333_3333_3333_3333),
            (1, 0x5555_5555_5555_5555),
        ];
        steps.into_iter().fold(u64::from(bits), |bits, (shift, mask)| (bits | bits << shift) & mask)
    };
    spread(point.x) | spread(point.y) << 1
}

/// The typical distance between neighbours, where the balls are, of flights sorted in space.
pub(crate) fn spacing(world: &World, flights: &[Flight], time: f64) -> f64 {
    let side = |group: &[Flight; BLOCK]| {
        let places = group.iter().map(|flight| world.wrap(flight.position_at(time, world.gravity)).0);
        let size: DVec2 = Bounds::of_points(places).size();
        // On a Z curve, the rectangle around a group is about two thirds full.
        (size.element_product() / (1.5 * BLOCK as f64)).sqrt().max(size.max_element() / 10.0)
    };
    let mut sides: Vec<_> = flights.as_chunks().0.iter().step_by(flights.len() / 4096 + 1).map(side).collect();
    sides.sort_by(f64::total_cmp);
    sides.get(sides.len() / 2).copied().unwrap_or(world.size.max_element())
}
