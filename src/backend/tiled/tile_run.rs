//! One run of one tile: load, find first contacts, resolve, write out.

use super::domain::frame::FallingFrame;
use crate::backend::Request;
use std::mem::take;
use std::sync::Mutex;

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, mask32x16, u32x16};
use glam::{DVec2, Vec2};
use prefetch_index::prefetch_index;

use super::broad::grid::{COLUMNS, Grid};
use super::broad::input::TileInput;
use super::broad::offload::Layout;
use super::broad::proxy::Rect;
use super::domain::block_index::{Block, BlockIndex, GIANT};
use super::domain::partition;
use super::domain::plan::TilePlan;
use super::resolve::context::TileContext;
use super::resolve::queue::Candidate;
use super::resolve::resolver::{History, Resolver};
use super::resolve::slots::{Mark, Slots};
use super::tune::{Tuner, Work};
use crate::backend::vectors::{FLIGHTS_AHEAD, LANES, lanes_of};
use crate::backend::{Profile, Stopwatch};
use crate::physics::{EventKey, Flight};

/// Candidates a bucket. More of them overlap better in the processor, but disturb each other more.
const BUCKET_LOAD: f64 = 48.0;
/// In a small tile, two candidates of a bucket soon share a ball. That happens at about the root of the count.
const SMALL_TILE_LOAD: f64 = 1.2;
const LEAST_LOAD: f64 = 4.0;
const MOST_BUCKETS: usize = 1 << 16;
/// A run that takes more legs than this stops, so that a burst of collisions cannot hold up an interrupt.
const LEGS_A_BALL: f64 = 16.0;
const SPARE_LEGS: f64 = 131_072.0;
/// Stamps have 32 bits.
const MOST_LEGS: f64 = 2e9;
/// So many balls give a tile's crowding.
const CROWDING_SAMPLE: usize = 128;

/// The part of the next state that no tile has claimed yet, and its first index.
pub(crate) struct Unclaimed<'a>(pub Mutex<(usize, &'a mut [Flight])>);

impl Unclaimed<'_> {
    pub fn is_spent(&self) -> bool {
        self.0.lock().is_ok_and(|rest| rest.1.is_empty())
    }
}

/// What all runs of a window share.
#[derive(Clone, Copy)]
pub(crate) struct WindowContext<'a, 'next> {
    pub request: &'a Request<'a>,
    pub frame: FallingFrame,
    pub block_indexes: &'a [BlockIndex],
    pub tuner: &'a Tuner,
    pub unclaimed: &'a Unclaimed<'next>,
}

/// A tile's share of one window.
pub(crate) struct TileRun<'a> {
    pub plan: TilePlan,
    pub pending: bool,
    /// Where its own balls go in the next state.
    pub claim: Option<(usize, &'a mut [Flight])>,
    /// Two threads that claim from opposite ends keep writing to memory that is in their own cache.
    from_back: bool,
    pub history: &'a mut History,
    pub block_index: BlockIndex,
    /// Of its own balls, at the end.
    pub middle: DVec2,
    pub work: Work,
    pub profile: Profile,
}

impl<'a> TileRun<'a> {
    pub fn new(plan: TilePlan, history: &'a mut History, from_back: bool) -> Self {
        let block_index = BlockIndex::new(Vec::new(), Vec::new());
        let work = Work::default();
        let profile = Profile::default();
        Self {
            plan,
            pending: true,
            claim: None,
            from_back,
            history,
            block_index,
            middle: plan.tile.origin,
            work,
            profile,
        }
    }

    #[inline(always)]
    pub fn execute<S: Simd>(
        &mut self,
        simd: S,
        resolver: &mut Resolver,
        shared: &WindowContext<'_, 'a>,
        input: &TileInput,
        layout: Layout<'_>,
    ) {
        let WindowContext { request, tuner, unclaimed, .. } = *shared;
        let mut watch = Stopwatch::start();
        let budget = (LEGS_A_BALL * input.count as f64 + SPARE_LEGS).min(MOST_LEGS) as u32;
        let max_exits = tuner.compute_max_exits(input.count);
        let context = &TileContext { request, law: request.law, input, starts: layout.starts, budget, max_exits };
        let history = &mut *self.history;
        let frame = &input.transform.frame;
        let count = input.count as f64;
        let searcher = &mut resolver.searcher;
        *history = History {
            journal: take(&mut history.journal),
            seam: take(&mut history.seam),
            now: frame.start,
            ..History::default()
        };
        history.journal.clear();
        history.seam.foreign = take(&mut resolver.foreign);
        history.seam.clear();
        searcher.slots.load(simd, request.law, &self.plan, input, layout.order, request.flights);
        self.profile.copy_seconds += watch.lap();

        let load = (SMALL_TILE_LOAD * count.sqrt()).clamp(LEAST_LOAD, BUCKET_LOAD);
        let buckets = ((tuner.candidates_per_ball * count / load) as usize).clamp(1, MOST_BUCKETS);
        searcher.queue.reset(buckets);
        searcher.find_first_contacts(simd, context, layout.pairs.is_none());
        for pair in layout.pairs.unwrap_or_default() {
            searcher
                .queue
                .file(pair.time, Candidate { slot: pair.slot, other: pair.other, stamp: 0, image: pair.image });
        }
        self.profile.first_contact_seconds += watch.lap();

        history.halt = resolver.run(simd, context, buckets, history).err();
        self.profile.resolve_seconds += watch.lap();

        let slots = &resolver.searcher.slots;
        for first in (0..slots.count).step_by(LANES) {
            for slot in lanes_of(marked(simd, slots, first, Mark::WATCHED).to_bitmask()).map(|lane| first + lane) {
                let mark = slots.mark(slot as u32);
                let base_image = slots.slot_bounds[slot].base_image;
                history.seam.note(
                    request.law,
                    frame,
                    mark.is_own(),
                    mark.side(),
                    base_image,
                    &slots.flights[slot],
                    &EventKey::first_at(frame.end),
                );
            }
        }
        history.seam.close(request.law, &self.plan);
        resolver.foreign = take(&mut history.seam.foreign);
        self.profile.check_seconds += watch.lap();

        self.work = Work {
            balls: input.count as u64,
            own_balls: input.own_count as u64,
            events: history.events,
            own_events: history.tally.ball_collisions + history.tally.wall_collisions,
            candidates: history.candidates,
            stale: history.stale,
            exits: history.exits,
            oversized: history.oversized,
            crowding: crowding(input, layout),
            velocity_sum: DVec2::ZERO,
        };
        self.write_out(simd, input, slots, unclaimed);
        if let Some((_, flights)) = self.claim.as_ref().filter(|(_, flights)| !flights.is_empty()) {
            let time = if self.history.halt.is_some() { self.history.now } else { frame.end };
            self.middle = partition::middle(request.law, flights, time);
        }
        self.profile.copy_seconds += watch.lap();
    }

    /// Writes the tile's own flights to the next state, and indexes them.
    #[inline(always)]
    fn write_out<S: Simd>(&mut self, simd: S, input: &TileInput, slots: &Slots, unclaimed: &Unclaimed<'a>) {
        let (first, next) = self.claim.get_or_insert_with(|| {
            let (first, rest) = &mut *unclaimed.0.lock().expect("no tile panics while it claims");
            let split = rest.len().checked_sub(input.own_count).expect("a ball has one owner");
            if self.from_back {
                return (*first + split, rest.split_off_mut(split..).unwrap_or_default());
            }
            *first += input.own_count;
            (*first - input.own_count, rest.split_off_mut(..input.own_count).unwrap_or_default())
        });
        let mut blocks = Vec::with_capacity(slots.count / LANES + 1);
        let mut giants = Vec::new();
        let zero = f32x16::splat(simd, 0.0);
        let least = f32x16::splat(simd, f32::MIN);
        let mut written = 0;
        let mut velocity_sum = [zero; 2];
        for begin in (0..slots.count).step_by(LANES) {
            let own = marked(simd, slots, begin, Mark::OWN);
            let before = written;
            if !own.any_true() {
                continue;
            }
            for lane in lanes_of(own.to_bitmask()) {
                next[written] = slots.flights[begin + lane];
                prefetch_index(&**next, written + FLIGHTS_AHEAD);
                written += 1;
            }
            let [x, y, vx, vy, radius] = slots.columns.load(simd, begin);
            velocity_sum = [velocity_sum[0] + own.select(vx, zero), velocity_sum[1] + own.select(vy, zero)];
            let mut rect = [0.0; 4];
            for (side, value) in rect.iter_mut().zip([-x - vx, -y - vy, x + vx, y + vy]) {
                *side = own.select(value + radius, least).reduce_max();
            }
            let flights = (*first + before) as u32..(*first + written) as u32;
            blocks.push(Block { flights, bounds: input.transform.bounds_at_end(Rect(rect.into())) });
            for lane in lanes_of((own & radius.simd_gt(GIANT)).to_bitmask()) {
                giants.push(input.transform.bounds_at_end(slots.columns.get(begin + lane).disc_at(1.0)));
            }
        }
        self.block_index = BlockIndex::new(blocks, giants);
        let velocity_sum = Vec2::new(velocity_sum[0].reduce_sum(), velocity_sum[1].reduce_sum());
        self.work.velocity_sum = velocity_sum.as_dvec2() / input.transform.cells_per_speed;
    }
}

/// Which of the slots from `first` on have this flag.
#[inline(always)]
fn marked<S: Simd>(simd: S, slots: &Slots, first: usize, flag: u32) -> mask32x16<S> {
    (u32x16::from_slice(simd, &slots.marks[first..first + LANES]) & flag).simd_ne(0)
}

/// How many balls lie in the square around a ball, on average.
#[inline(always)]
fn crowding(input: &TileInput, layout: Layout<'_>) -> f64 {
    let sample = (0..input.count).step_by((input.count / CROWDING_SAMPLE) | 1);
    let mut balls = 0;
    let count = sample.len().max(1);
    for member in sample {
        let first =
            input.grid.number(Grid::cell_at(input.proxies.get(member).place)).saturating_sub(COLUMNS as usize / 2);
        balls += u64::from(layout.starts[(first + COLUMNS as usize).min(input.grid.cells())] - layout.starts[first]);
    }
    balls as f64 / count as f64
}
