//! Runs one tile through one window, in event order.
//!
//! A bucket's collisions are worked out in batches, before their turn, and then played in order.
//! That is safe because each is checked again when its turn comes, and a candidate that falls into
//! the open bucket is dealt with at once.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use glam::IVec2;

use super::batch::{Event, PairBatch};
use super::context::TileContext;
use super::queries::{SweptQueries, has};
use super::queue::{Candidate, EXIT};
use super::search::Searcher;
use super::slots::Mark;
use crate::backend::tiled::domain::seams::{Foreign, Seam};
use crate::backend::vectors::{HALF, lanes_of};
use crate::physics::{EventKey, Partner};
use crate::state::{Record, Tally};

/// Why a tile did not reach the end of its window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Halt {
    OverBudget,
    /// The exits exceed [`TileContext::max_exits`], so the window is far too long for the balls' speeds.
    TooManyExits,
    /// A ball crosses this many cells in the window.
    TooFast(f32),
    TooDeep,
    /// This contact came to light only after its time.
    Missed(EventKey),
}

/// What a run through the window gave.
#[derive(Default)]
pub(crate) struct History {
    /// Of the events that this tile owns.
    pub tally: Tally,
    pub journal: Vec<Record>,
    pub seam: Seam,
    pub halt: Option<Halt>,
    /// The time of the last event, or of the one that caused the halt.
    pub now: f64,
    /// See [`Work`](crate::backend::tiled::tune::Work).
    pub events: u64,
    pub candidates: u64,
    pub stale: u64,
    pub exits: u64,
    pub oversized: u64,
}

#[derive(Default)]
pub(crate) struct Resolver {
    pub searcher: Searcher,
    pub foreign: Foreign,
    /// The open bucket's pairs, what they will do, and the order of those that are due.
    pairs: Vec<Candidate>,
    batches: Vec<PairBatch>,
    order: Vec<u32>,
    /// Its other events: walls, exits, and those that were found after it was opened.
    late: BinaryHeap<Reverse<Event>>,
    late_queries: SweptQueries,
    taken: Vec<Candidate>,
}

impl Resolver {
    /// Resolves the window. The slots must have been loaded, and their first contacts found.
    #[inline(always)]
    pub fn run<S: Simd>(
        &mut self,
        simd: S,
        context: &TileContext<'_>,
        buckets: usize,
        history: &mut History,
    ) -> Result<(), Halt> {
        let transform = &context.input.transform;
        self.late.clear();
        for bucket in 0..buckets {
            let end = self.searcher.queue.open(bucket);
            let end =
                if bucket + 1 == buckets { transform.frame.end } else { transform.clock(end).min(transform.frame.end) };
            self.open_bucket(simd, context, end, history);
            let outcome = self.play_bucket(simd, context, end, history);
            for batch in &self.batches[..self.pairs.len() / HALF] {
                history.events += u64::from(batch.played.count_ones());
                batch.count(simd, context.law, &mut history.tally);
            }
            outcome?;
        }
        Ok(())
    }

    /// Plays the open bucket, but leaves the batches' collisions to be counted.
    #[inline(always)]
    fn play_bucket<S: Simd>(
        &mut self,
        simd: S,
        context: &TileContext<'_>,
        end: f64,
        history: &mut History,
    ) -> Result<(), Halt> {
        for turn in 0..self.order.len() {
            let index = self.order[turn] as usize;
            let candidate = self.pairs[index];
            let lane = index % HALF;
            let time = self.batches[index / HALF].times[lane];
            if self.late.peek().is_some_and(|late| late.0.key.time <= time) {
                let next = Event::of_pair(self.batches[index / HALF].key(lane), candidate, &self.searcher.slots);
                self.play_late(simd, context, Some(&next), end, history)?;
            }
            let searcher = &mut self.searcher;
            if !searcher.slots.is_current(&candidate) {
                continue;
            }
            let batch = &mut self.batches[index / HALF];
            let legs = [(lane, candidate.slot), (HALF + lane, candidate.other)];
            if has(batch.notable, lane) | (time < history.now) | (searcher.stamp > context.budget) {
                let key = batch.key(lane);
                searcher.advance_clock(context, &key, history)?;
                searcher.note_pair(context, &key, &candidate, has(batch.own, lane), history);
                legs.into_iter().for_each(|leg| searcher.watch(&batch.queries, leg));
            }
            history.now = time;
            batch.played |= 1 << lane;
            searcher.slots.flights[candidate.slot as usize] = batch.flights[0][lane];
            searcher.slots.flights[candidate.other as usize] = batch.flights[1][lane];
            searcher.begin(simd, context, &batch.queries, legs, candidate.image == [0; 2]);
            if searcher.queue.urgent {
                self.admit_urgent(simd, context, end, history);
            }
        }
        if self.late.is_empty() { Ok(()) } else { self.play_late(simd, context, None, end, history) }
    }

    /// Works out what each of the bucket's candidates will do, and sorts those that are due before `end`.
    #[inline(always)]
    fn open_bucket<S: Simd>(&mut self, simd: S, context: &TileContext<'_>, end: f64, history: &mut History) {
        self.searcher.queue.take_open(simd, &mut self.taken);
        self.pairs.clear();
        for first in (0..self.taken.len()).step_by(64) {
            let mut current = 0;
            let mut lone = 0;
            for (index, candidate) in self.taken[first..].iter().take(64).enumerate() {
                current |= u64::from(self.searcher.slots.is_current(candidate)) << index;
                lone |= u64::from(!candidate.is_pair()) << index;
            }
            for index in lanes_of(current & !lone) {
                self.pairs.push(self.taken[first + index]);
            }
            for index in lanes_of(current & lone) {
                self.admit(context, self.taken[first + index], end, history.now);
            }
        }
        let count = self.pairs.len();
        history.candidates += self.taken.len() as u64;
        history.stale += (self.taken.len() - count).saturating_sub(self.late.len()) as u64;
        self.order.clear();
        let Some(&filler) = self.pairs.first() else { return };
        self.pairs.extend([filler; HALF - 1]);
        let batches = count.div_ceil(HALF);
        if self.batches.len() < batches {
            self.batches.resize(batches, PairBatch::default());
        }

        let mut due = count;
        for (index, (batch, candidates)) in self.batches.iter_mut().zip(self.pairs.as_chunks().0).enumerate() {
            batch.prepare(simd, context, &self.searcher.slots, candidates);
            let times = f64x8::simd_from(simd, batch.times);
            let filled = (1 << (count - index * HALF).min(HALF)) - 1;
            let in_time = times.simd_lt(end).to_bitmask() & filled;
            for lane in lanes_of(filled & !in_time) {
                due -= 1;
                if batch.times[lane] < context.request.end {
                    self.searcher.queue.defer(context.input.transform.time(batch.times[lane]), candidates[lane]);
                }
            }
            batch.times =
                *fearless_simd::mask64x8::from_bitmask(simd, in_time).select(times, f64x8::splat(simd, f64::INFINITY));
        }
        self.sort(simd, count, due);
    }

    #[inline(always)]
    fn sort<S: Simd>(&mut self, simd: S, count: usize, due: usize) {
        let batches = &self.batches[..count.div_ceil(HALF)];
        let time = |index: usize| batches[index / HALF].times[index % HALF];
        if count < 64 {
            // Counting earlier times takes no branch. A tie shows as a rank that nobody has.
            let mut ranks = [0; 64];
            let mut order = [0; 64];
            let mut seen = 0u64;
            for (batch, ranks) in batches.iter().zip(ranks.as_chunks_mut().0) {
                let times = f64x8::simd_from(simd, batch.times);
                let mut earlier = fearless_simd::i64x8::splat(simd, 0);
                for other in batches.iter().flat_map(|batch| batch.times) {
                    earlier = times.simd_gt(other).select(earlier + 1, earlier);
                }
                earlier.store_array(ranks);
            }
            for (index, &rank) in ranks[..count].iter().enumerate() {
                order[rank as usize % 64] = index as u32;
                seen |= 1 << (rank % 64);
            }
            if seen.trailing_ones() as usize >= due {
                self.order.extend(order);
                return self.order.truncate(due);
            }
        }
        let event = |index: usize| {
            Event::of_pair(batches[index / HALF].key(index % HALF), self.pairs[index], &self.searcher.slots)
        };
        self.order.extend((0..count as u32).filter(|&index| time(index as usize).is_finite()));
        self.order.sort_unstable_by(|&a, &b| {
            let a = a as usize;
            let b = b as usize;
            time(a).total_cmp(&time(b)).then_with(|| event(a).cmp(&event(b)))
        });
    }

    /// Confirms one candidate. It joins the late events if it is due before `end`.
    #[inline(always)]
    fn admit(&mut self, context: &TileContext<'_>, candidate: Candidate, end: f64, now: f64) {
        let law = context.law;
        let transform = &context.input.transform;
        let slots = &self.searcher.slots;
        let a = &slots.flights[candidate.slot as usize];
        let event = if candidate.is_pair() {
            let b = &slots.flights[candidate.other as usize];
            Event::of_pair(law.pair_key(law.contact_time(a, b, slots.image(&candidate)), a, b), candidate, slots)
        } else if candidate.other == EXIT {
            let time = transform.clock(slots.exits[candidate.slot as usize]).max(now);
            Event { key: EventKey::first_at(time), image: IVec2::ZERO, candidate }
        } else {
            let image = slots.image(&candidate);
            Event { key: law.boundary_event(a, Partner::from_code(candidate.other), image), image, candidate }
        };
        if event.key.time < end {
            self.late.push(Reverse(event));
        } else if event.key.time < transform.frame.end {
            self.searcher.queue.defer(transform.time(event.key.time), candidate);
        }
    }

    #[inline(never)]
    fn admit_urgent<S: Simd>(&mut self, simd: S, context: &TileContext<'_>, end: f64, history: &mut History) {
        simd.vectorize(
            #[inline(always)]
            || {
                self.searcher.queue.take_open(simd, &mut self.taken);
                history.candidates += self.taken.len() as u64;
                for index in 0..self.taken.len() {
                    self.admit(context, self.taken[index], end, history.now);
                }
            },
        );
    }

    /// Plays the late events that come before `next`, one at a time.
    #[inline(never)]
    fn play_late<S: Simd>(
        &mut self,
        simd: S,
        context: &TileContext<'_>,
        next: Option<&Event>,
        end: f64,
        history: &mut History,
    ) -> Result<(), Halt> {
        simd.vectorize(
            #[inline(always)]
            || {
                while let Some(&Reverse(event)) = self.late.peek().filter(|late| next.is_none_or(|next| late.0 < *next))
                {
                    self.late.pop();
                    if self.searcher.slots.is_current(&event.candidate) {
                        self.searcher.advance_clock(context, &event.key, history)?;
                        self.searcher.play_one(simd, context, &event, &mut self.late_queries, history)?;
                        if self.searcher.queue.urgent {
                            self.admit_urgent(simd, context, end, history);
                        }
                    }
                }
                Ok(())
            },
        )
    }
}

impl Searcher {
    /// Moves the clock to an event, unless the run must stop before it.
    #[inline(always)]
    fn advance_clock(&self, context: &TileContext<'_>, key: &EventKey, history: &mut History) -> Result<(), Halt> {
        if key.time < history.now {
            return Err(Halt::Missed(*key));
        }
        history.now = key.time;
        if self.stamp > context.budget {
            return Err(Halt::OverBudget);
        }
        if key.depth >= context.request.depth_limit { Err(Halt::TooDeep) } else { Ok(()) }
    }

    /// Tells the journal and the seam of a collision of two balls, before their flights change.
    #[inline(always)]
    fn note_pair(
        &mut self,
        context: &TileContext<'_>,
        key: &EventKey,
        candidate: &Candidate,
        is_own: bool,
        history: &mut History,
    ) {
        if context.request.journal && is_own {
            let image = Event::of_pair(*key, *candidate, &self.slots).image;
            let [lower, higher] = self.by_id(key, candidate);
            history.journal.push(Record {
                key: *key,
                places: [self.slots.source(lower), self.slots.source(higher)],
                image,
            });
        }
        self.end_flight(context, key, candidate.slot, &mut history.seam);
        self.end_flight(context, key, candidate.other, &mut history.seam);
    }

    /// The pair's slots. A collision counts in the tile that owns the first.
    #[inline(always)]
    fn by_id(&self, key: &EventKey, &Candidate { slot, other, .. }: &Candidate) -> [u32; 2] {
        std::hint::select_unpredictable(self.slots.flights[slot as usize].id == key.ball, [slot, other], [other, slot])
    }

    /// Tells the seam that a ball's flight ends at `key`, if it is watched.
    #[inline(always)]
    fn end_flight(&mut self, context: &TileContext<'_>, key: &EventKey, slot: u32, seam: &mut Seam) {
        let mark = self.slots.mark(slot);
        let index = slot as usize;
        if mark.has(Mark::WATCHED) {
            seam.note(
                context.law,
                &context.input.transform.frame,
                mark.is_own(),
                mark.side(),
                self.slots.slot_bounds[index].base_image,
                &self.slots.flights[index],
                key,
            );
            self.slots.marks[index] &= !(Mark::WATCHED * u32::from(mark.is_own()));
        }
    }

    /// Plays an event that no batch has worked out.
    #[inline(always)]
    fn play_one<S: Simd>(
        &mut self,
        simd: S,
        context: &TileContext<'_>,
        event: &Event,
        queries: &mut SweptQueries,
        history: &mut History,
    ) -> Result<(), Halt> {
        let Event { key, candidate, .. } = event;
        let TileContext { law, input, .. } = *context;
        let slot = candidate.slot;
        let mut other = candidate.slot;
        let a = &self.slots.flights[slot as usize];
        if candidate.is_pair() {
            other = candidate.other;
            let (flights, effect) =
                law.collide(key.time, a, &self.slots.flights[other as usize], self.slots.image(candidate));
            let is_own = self.slots.mark(self.by_id(key, candidate)[0]).is_own();
            if is_own {
                history.tally.count_pairs(law, &effect, 1);
            }
            history.events += 1;
            self.note_pair(context, key, candidate, is_own, history);
            [self.slots.flights[slot as usize], self.slots.flights[other as usize]] = flights;
        } else if candidate.other != EXIT {
            let (flight, effect) = law.reflect(key, a, event.image);
            if self.slots.mark(slot).is_own() {
                history.tally.count_boundary(law, key, &effect);
                if context.request.journal {
                    history.journal.push(Record {
                        key: *key,
                        places: [self.slots.source(slot); 2],
                        image: event.image,
                    });
                }
            }
            history.events += 1;
            self.end_flight(context, key, slot, &mut history.seam);
            self.slots.flights[slot as usize] = flight;
        } else {
            // A ball that leaves at the very start was never in its fat bounds.
            if key.time > input.transform.frame.start {
                history.exits += 1;
                if history.exits > context.max_exits {
                    return Err(Halt::TooManyExits);
                }
            } else {
                history.oversized += 1;
            }
            self.refit(&input.grid, slot, input.transform.time(key.time)).map_err(Halt::TooFast)?;
        }
        let flights = [&self.slots.flights[slot as usize], &self.slots.flights[other as usize]];
        self.plan_legs(simd, context, [slot, other], flights, key.time, queries);
        self.watch(queries, (0, slot));
        if other == slot {
            self.begin(simd, context, queries, [(0, slot)], true);
        } else {
            self.watch(queries, (HALF, other));
            self.begin(simd, context, queries, [(0, slot), (HALF, other)], candidate.image == [0; 2]);
        }
        Ok(())
    }
}
