//! Spreads tile runs over the threads, and feeds the GPU in batches.

use std::sync::Mutex;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::broad::grid::Sorter;
use super::broad::input::TileInput;
use super::broad::offload::{Layout, Offload};
use super::resolve::resolver::Resolver;
use super::tile_run::{TileRun, WindowContext};
use crate::Result;
use crate::backend::vectors::vector_level;
use crate::backend::{Profile, Stopwatch};

/// Enough balls to fill a GPU, and few enough to be in the CPU's cache still when they come back.
const BATCH_BALLS: usize = 125_000;
/// Only the first batch's round trip is waited for. A batch has a tile for each thread, so small scenes have fewer.
const LEAST_BATCHES: usize = 4;

/// One thread's memory, which stays in its cache from tile to tile.
#[derive(Default)]
struct ThreadScratch {
    input: TileInput,
    sorter: Sorter,
    resolver: Resolver,
}

pub(crate) struct TileScheduler {
    level: Level,
    scratches: Vec<Mutex<ThreadScratch>>,
    offload: Option<Box<dyn Offload>>,
    lanes: [Vec<TileInput>; 2],
}

impl TileScheduler {
    pub fn new(offload: Option<Box<dyn Offload>>) -> Self {
        let scratches = (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect();
        Self { level: vector_level(), scratches, offload, lanes: Default::default() }
    }

    /// The GPU that does the broad phase, if one does.
    pub fn adapter(&self) -> Option<&str> {
        self.offload.as_ref().map(|offload| offload.adapter())
    }

    /// Carries out the runs that are pending, unless it is interrupted.
    pub fn run<'a>(
        &mut self,
        shared: &WindowContext<'_, 'a>,
        runs: &mut [TileRun<'a>],
        profile: &mut Profile,
    ) -> Result<()> {
        let Self { level, scratches, offload, lanes } = self;
        let level = *level;
        let scratch = || {
            let thread = rayon::current_thread_index().unwrap_or(0) % scratches.len();
            scratches[thread].lock().expect("a panic in a tile ends the simulation")
        };
        let balls = shared.request.flights.len();
        let batch_balls = BATCH_BALLS.min(balls / LEAST_BATCHES);
        let tiles_a_batch = (batch_balls * runs.len() / balls).max(1).next_multiple_of(scratches.len());
        let mut pending: Vec<_> = runs.iter_mut().filter(|run| run.pending).collect();
        if let Some(offload) = offload {
            let mut batches: Vec<_> = pending.chunks_mut(tiles_a_batch).collect();
            for step in 0..=batches.len() {
                if shared.request.is_interrupted() {
                    // The one that is on the GPU must still be fetched.
                    batches.truncate(step);
                }
                if let Some(batch) = batches.get_mut(step) {
                    let inputs = &mut lanes[step % 2];
                    inputs.resize_with(batch.len().max(inputs.len()), TileInput::default);
                    batch.par_iter_mut().zip(&mut *inputs).for_each(|(run, input)| gather(level, shared, run, input));
                    offload.start(step % 2, &inputs[..batch.len()], profile)?;
                }
                if let Some(step) = step.checked_sub(1).filter(|&step| step < batches.len()) {
                    let batch = &mut *batches[step];
                    let inputs = &lanes[step % 2][..batch.len()];
                    offload.finish(step % 2, inputs, profile, &mut |layouts| {
                        batch.par_iter_mut().zip(inputs).zip(layouts).with_max_len(1).for_each(
                            |((run, input), layout)| {
                                let ThreadScratch { sorter, resolver, .. } = &mut *scratch();
                                resolve(level, shared, run, input, *layout, sorter, resolver);
                            },
                        );
                    })?;
                }
            }
        } else {
            pending.par_iter_mut().with_max_len(1).filter(|_| !shared.request.is_interrupted()).for_each(|run| {
                let ThreadScratch { input, sorter, resolver } = &mut *scratch();
                gather(level, shared, run, input);
                resolve(level, shared, run, input, None, sorter, resolver);
            });
        }
        profile.add_round(pending.iter().map(|run| run.work.cost()), scratches.len());
        pending.into_iter().for_each(|run| profile.add_tile(&std::mem::take(&mut run.profile)));
        Ok(())
    }
}

fn gather(level: Level, shared: &WindowContext<'_, '_>, run: &mut TileRun<'_>, input: &mut TileInput) {
    let mut watch = Stopwatch::start();
    let WindowContext { request, block_indexes, frame, .. } = *shared;
    dispatch!(level, simd => input.gather(simd, request.law, request.flights, block_indexes, frame, &run.plan));
    run.profile.copy_seconds += watch.lap();
}

fn resolve<'a>(
    level: Level,
    shared: &WindowContext<'_, 'a>,
    run: &mut TileRun<'a>,
    input: &TileInput,
    layout: Option<Layout<'_>>,
    sorter: &mut Sorter,
    resolver: &mut Resolver,
) {
    let layout = layout.unwrap_or_else(|| {
        let mut watch = Stopwatch::start();
        dispatch!(level, simd => sorter.sort(simd, &input.grid, &input.proxies, input.count));
        run.profile.sort_seconds += watch.lap();
        run.profile.cpu_broad_phase_balls += input.count as u64;
        Layout { order: &sorter.order, starts: &sorter.starts, pairs: None }
    });
    dispatch!(level, simd => run.execute(simd, resolver, shared, input, layout));
}
