//! Candidates in buckets over the window. Only the open bucket is put in exact order, as in the queue of
//! Paul (2007), doi:10.1016/j.jcp.2006.06.042.

use fearless_simd::prelude::*;
use fearless_simd::u32x16;

use crate::backend::tiled::broad::proxy::SLOP;
use crate::backend::vectors::{LANES, lanes_of};

/// A candidate's `other` when the ball leaves its fat bounds.
pub(crate) const EXIT: u32 = u32::MAX;
/// Searches whose finds may wait to be filed.
const WAITING: usize = 128;

#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
pub(crate) struct Candidate {
    pub slot: u32,
    /// A slot, the code of a wall or an obstacle, or [`EXIT`].
    pub other: u32,
    /// Legs are stamped in order, so a candidate is stale once either ball has a later stamp.
    pub stamp: u32,
    /// Of the other, as seen from this ball's copy.
    pub image: [i16; 2],
}

impl Candidate {
    #[inline(always)]
    pub fn is_pair(&self) -> bool {
        self.other < crate::physics::FIRST_BOUNDARY
    }

    /// A candidate of this ball with itself, for a search to start from.
    #[inline(always)]
    pub fn of(slot: u32, stamp: u32) -> Self {
        Self { slot, other: slot, stamp, image: [0; 2] }
    }
}

/// What searches have found. A search always takes the next place, found or not, so that no address
/// depends on its result and the processor can start on the next one.
#[repr(C, align(64))]
struct Finds {
    times: [[f32; LANES]; WAITING],
    /// A bit for each lane that hit; above those, whether `slot` too goes up with the lane.
    hits: [u32; WAITING],
    /// The candidate of lane 0.
    origins: [Candidate; WAITING],
}

pub(crate) struct Queue {
    finds: Finds,
    waiting: usize,
    buckets: Vec<Vec<Candidate>>,
    count: usize,
    /// Candidates before this time go to the open bucket.
    open_until: f32,
    open: usize,
    /// Some do, and so cannot wait.
    pub urgent: bool,
}

impl Default for Queue {
    fn default() -> Self {
        let finds =
            Finds { times: [[0.0; LANES]; WAITING], hits: [0; WAITING], origins: [Candidate::default(); WAITING] };
        Self { finds, waiting: 0, buckets: Vec::new(), count: 0, open_until: 0.0, open: 0, urgent: false }
    }
}

impl Queue {
    pub fn reset(&mut self, count: usize) {
        self.buckets.iter_mut().take(self.count).for_each(Vec::clear);
        self.buckets.resize_with(count.max(self.buckets.len()), Vec::new);
        self.count = count;
        self.waiting = 0;
        self.open = 0;
        self.open(0);
    }

    /// Opens a bucket, and returns the time at which it ends.
    ///
    /// The bucket takes over the candidates that remain in the previous one. `open_until` and a candidate's bucket are
    /// rounded separately, so a candidate that is not urgent can still be filed in the open bucket.
    #[inline(always)]
    pub fn open(&mut self, bucket: usize) -> f32 {
        let end = (bucket + 1) as f32 / self.count as f32;
        if let Ok([previous, next]) = self.buckets.get_disjoint_mut([self.open, bucket]) {
            next.append(previous);
        }
        self.open = bucket;
        self.open_until = end + SLOP;
        end
    }

    /// A call in the middle of a search would spill its vectors, so the busiest make room first.
    #[inline(always)]
    pub fn make_room<S: Simd>(&mut self, simd: S, searches: usize) {
        if self.waiting + searches > WAITING {
            crate::backend::vectors::out_of_line(
                simd,
                #[inline(always)]
                || self.file_finds(simd),
            );
        }
    }

    /// Takes the `wanted` lanes that a search hits; there must be room. From lane to lane, `slot` goes up by `slot_step`.
    ///
    /// `test` gives the hits and times of a vector from a lane on. Most runs fill half the lanes, so narrow vectors stop early.
    #[inline(always)]
    pub fn offer<S: Simd, V: SimdFloat<S, Element = f32>>(
        &mut self,
        origin: Candidate,
        slot_step: u32,
        wanted: u64,
        test: impl Fn(usize) -> (V::Mask, V),
    ) {
        let place = self.waiting % WAITING;
        let mut all_hits = 0;
        let mut early = 0;
        for lane in (0..LANES).step_by(V::LEN) {
            let (hits, times) = test(lane);
            times.store_slice(&mut self.finds.times[place][lane..lane + V::LEN]);
            all_hits |= hits.to_bitmask() << lane;
            early |= times.simd_lt(self.open_until).to_bitmask() << lane;
            if wanted >> (lane + V::LEN) == 0 {
                break;
            }
        }
        self.urgent |= all_hits & wanted & early != 0;
        self.finds.hits[place] = (all_hits & wanted) as u32 | slot_step << LANES;
        self.finds.origins[place] = origin;
        self.waiting = place + 1;
    }

    #[inline(always)]
    pub fn file(&mut self, time: f32, candidate: Candidate) {
        self.urgent |= time < self.open_until;
        self.file_from(self.open, time, candidate);
    }

    /// Files a candidate that has turned out to lie beyond the open bucket.
    #[inline(always)]
    pub fn defer(&mut self, time: f32, candidate: Candidate) {
        if self.open + 1 < self.count {
            self.file_from(self.open + 1, time - SLOP, candidate);
        }
    }

    #[inline(always)]
    fn file_from(&mut self, first: usize, time: f32, candidate: Candidate) {
        let bucket = ((time * self.count as f32) as i32).max(first as i32).min(self.count as i32 - 1);
        self.buckets[bucket as usize].push(candidate);
    }

    #[inline(always)]
    fn file_finds<S: Simd>(&mut self, simd: S) {
        let waiting = std::mem::take(&mut self.waiting);
        for first in (0..waiting).step_by(64) {
            // Most searches find nothing, or one ball. So each round takes one from all that have any.
            let mut left = 0;
            for part in (0..64).step_by(LANES) {
                let hits = u32x16::from_slice(simd, &self.finds.hits[first + part..][..LANES]);
                left |= (hits & 0xffff).simd_ne(0).to_bitmask() << part;
            }
            left &= u64::MAX >> (64 - (waiting - first).min(64));
            while left != 0 {
                for index in lanes_of(std::mem::take(&mut left)) {
                    let place = (first + index) % WAITING;
                    let hits = self.finds.hits[place];
                    let origin = self.finds.origins[place];
                    let lane = hits.trailing_zeros();
                    let rest = hits & (hits - 1);
                    self.finds.hits[place] = rest;
                    left |= u64::from(rest & 0xffff != 0) << index;
                    let candidate =
                        Candidate { slot: origin.slot + lane * (hits >> LANES), other: origin.other + lane, ..origin };
                    // A pair that touches already has the time of its leg's start, which may have been rounded up.
                    self.file_from(self.open, self.finds.times[place][lane as usize % LANES] - SLOP, candidate);
                }
            }
        }
    }

    /// Swaps the open bucket's candidates, the latest included, into `candidates`.
    #[inline(always)]
    pub fn take_open<S: Simd>(&mut self, simd: S, candidates: &mut Vec<Candidate>) {
        self.file_finds(simd);
        self.urgent = false;
        candidates.clear();
        std::mem::swap(candidates, &mut self.buckets[self.open]);
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch, f32x16, mask32x16};

    use super::*;

    /// The slot and the other of each candidate in the open bucket.
    fn taken(queue: &mut Queue) -> Vec<(u32, u32)> {
        let mut candidates = Vec::new();
        dispatch!(Level::new(), simd => queue.take_open(simd, &mut candidates));
        let mut pairs: Vec<_> = candidates.iter().map(|candidate| (candidate.slot, candidate.other)).collect();
        pairs.sort_unstable();
        pairs
    }

    #[test]
    fn every_hit_comes_up_once_in_the_bucket_of_its_time() {
        let mut queue = Queue::default();
        queue.reset(4);
        // More searches than may wait. Lanes 1 and 9 hit, at times 1/16 and 9/16.
        let searches = 3 * WAITING as u32;
        dispatch!(Level::new(), simd => for slot in 0..searches {
            let times = f32x16::from_fn(simd, |lane| lane as f32 / 16.0);
            let hits = mask32x16::from_bitmask(simd, 1 << 1 | 1 << 9);
            queue.make_room(simd, 1);
            queue.offer(Candidate { other: 1000, ..Candidate::of(slot, 0) }, 0, 0xffff, |_| (hits, times));
        });
        for (bucket, other) in [Some(1001), None, Some(1009), None].into_iter().enumerate() {
            queue.open(bucket);
            let wanted: Vec<_> = (0..searches).filter_map(|slot| Some((slot, other?))).collect();
            assert_eq!(taken(&mut queue), wanted);
        }
    }

    #[test]
    fn a_hit_that_is_rounded_up_to_the_end_of_its_bucket_comes_up_in_it() {
        let mut queue = Queue::default();
        queue.reset(3);
        queue.open(1);
        dispatch!(Level::new(), simd => {
            queue.offer(Candidate::of(5, 0), 0, 0xffff, |_| (mask32x16::from_bitmask(simd, 1), f32x16::splat(simd, 2.0 / 3.0)));
        });
        assert!(queue.urgent);
        assert_eq!(taken(&mut queue), [(5, 5)]);
    }

    #[test]
    fn no_candidate_is_lost_at_the_end_of_a_bucket() {
        let mut queue = Queue::default();
        let mut carried_count = 0;
        for (bucket_count, bucket) in (2..60).flat_map(|count| (0..count - 1).map(move |bucket| (count, bucket))) {
            queue.reset(bucket_count);
            queue.open(bucket);
            // The earliest time that is not urgent. `make_room` files it while the bucket is still open.
            let time = queue.open_until;
            dispatch!(Level::new(), simd => {
                queue.urgent = false;
                queue.offer(Candidate::of(5, 0), 0, 1, |_| (mask32x16::from_bitmask(simd, 1), f32x16::splat(simd, time)));
                queue.make_room(simd, WAITING);
            });
            assert!(!queue.urgent);
            carried_count += queue.buckets[bucket].len();
            queue.open(bucket + 1);
            assert_eq!(taken(&mut queue), [(5, 5)], "bucket {bucket} of {bucket_count}");
        }
        assert!(carried_count > 0, "no time was rounded into the open bucket");
    }

    #[test]
    fn an_early_candidate_is_urgent_and_a_deferred_one_waits() {
        let mut queue = Queue::default();
        queue.reset(4);
        queue.open(2);
        queue.defer(0.6, Candidate::of(1, 0));
        assert!(!queue.urgent);
        queue.file(0.1, Candidate::of(2, 0));
        assert!(queue.urgent);
        assert_eq!(taken(&mut queue), [(2, 2)]);
        queue.open(3);
        assert_eq!(taken(&mut queue), [(1, 1)]);
    }
}
