//! Applies the law to eight candidate pairs at once, ahead of their turn.

use std::cmp::Ordering;

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, mask64x8};
use glam::IVec2;

use super::context::TileContext;
use super::queries::SweptQueries;
use super::queue::Candidate;
use super::slots::{Mark, Slots};
use crate::backend::vectors::{Flights, HALF, LANES, SlotBoundsLanes, pairings};
use crate::physics::{Effect, EventKey, Flight, Law, Vector};
use crate::state::Tally;

/// What eight collisions will do, if they come about.
#[derive(Clone, Default)]
pub(crate) struct PairBatch {
    /// The new flights of the candidates' first balls, and of their second ones.
    pub flights: [[Flight; HALF]; 2],
    /// Their legs, in the lower and the upper half.
    pub queries: SweptQueries,
    /// Infinite for a pair that never meets.
    pub times: [f64; HALF],
    effects: Effect<[f64; HALF]>,
    /// The rest have a bit for each lane. These collisions count in this tile.
    pub own: u64,
    /// These go into the journal or the check of the seams, or are too deep.
    pub notable: u64,
    pub played: u64,
}

impl PairBatch {
    #[inline(always)]
    pub fn prepare<S: Simd>(
        &mut self,
        simd: S,
        context: &TileContext<'_>,
        slots: &Slots,
        candidates: &[Candidate; HALF],
    ) {
        let TileContext { law, input, .. } = *context;
        let a = Flights::load(simd, |lane| &slots.flights[candidates[lane].slot as usize]);
        let b = Flights::load(simd, |lane| &slots.flights[candidates[lane].other as usize]);
        let slot = |lane: usize| if lane < HALF { candidates[lane].slot } else { candidates[lane - HALF].other };
        let slot_bounds = SlotBoundsLanes::load(simd, |lane| &slots.slot_bounds[slot(lane) as usize]);
        let mut image = slot_bounds.base_image[0] - slot_bounds.base_image[1];
        if candidates.iter().fold(false, |any, candidate| any | (candidate.image != [0; 2])) {
            let x = f64x8::from_fn(simd, |lane| candidates[lane].image[0].into());
            let y = f64x8::from_fn(simd, |lane| candidates[lane].image[1].into());
            image = image + Vector { x, y };
        }

        let times = law.meeting_time(&a.motion, &b.motion, image);
        let pair = |lane: usize| {
            [&slots.flights[candidates[lane].slot as usize], &slots.flights[candidates[lane].other as usize]]
        };
        let pairing = pairings(simd, law, [&a.motion, &b.motion], pair);
        let (motions, effect) = law.bounce(times, &a.motion, &b.motion, image, pairing);
        a.store_with(&motions[0], &mut self.flights[0]);
        b.store_with(&motions[1], &mut self.flights[1]);
        self.times = *times;
        self.effects = effect.map(|lanes| *lanes);
        let proxies = input.transform.proxies(law, [&motions[0], &motions[1]], slot_bounds.base_image);
        self.queries.plan(input, &proxies, &slot_bounds.fat_bounds, input.transform.times(times), false);
        // A mark changes only with a new leg, which makes the candidate stale.
        for lane in 0..LANES {
            self.queries.look_up(context.starts, lane, slots.mark(slot(lane)));
        }
        self.queries.find_unusual(simd);

        let every = (1 << HALF) - 1;
        let own = self.queries.marked(simd, Mark::OWN);
        let first_is_lower = a.precedes(&b);
        self.own = (own & first_is_lower | own >> HALF & !first_is_lower) & every;
        let watched = self.queries.marked(simd, Mark::WATCHED) | self.queries.near_seam;
        let too_deep = motions[0].depth.simd_ge(f64::from(context.request.depth_limit)).to_bitmask();
        self.notable = if context.request.journal { every } else { watched | watched >> HALF | too_deep };
        self.played = 0;
    }

    /// Counts the tile's own collisions that have been played.
    #[inline(always)]
    pub fn count<S: Simd>(&self, simd: S, law: &Law, tally: &mut Tally) {
        let lanes = self.played & self.own;
        let counted = mask64x8::from_bitmask(simd, lanes);
        let effects = self.effects.map(
            #[inline(always)]
            |terms| counted.select(f64x8::simd_from(simd, terms), f64x8::splat(simd, 0.0)),
        );
        tally.count_pairs(law, &effects, lanes.count_ones());
    }

    #[inline(always)]
    pub fn key(&self, lane: usize) -> EventKey {
        let a = &self.flights[0][lane];
        let b = &self.flights[1][lane];
        EventKey { time: a.time, depth: a.depth(), ball: a.id.min(b.id), partner: a.id.max(b.id) }
    }
}

/// A candidate that the law has confirmed, with all that decides its turn.
#[derive(Clone, Copy)]
pub(crate) struct Event {
    pub key: EventKey,
    /// The image of the higher id as seen from the lower. In a tiny box it breaks a last tie.
    pub image: IVec2,
    pub candidate: Candidate,
}

impl Event {
    #[inline(always)]
    pub fn of_pair(key: EventKey, candidate: Candidate, slots: &Slots) -> Self {
        let sign = if slots.flights[candidate.slot as usize].id == key.ball { 1 } else { -1 };
        Self { key, image: slots.image(&candidate) * sign, candidate }
    }
}

impl Ord for Event {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        self.key.cmp(&other.key).then_with(|| self.image.to_array().cmp(&other.image.to_array()))
    }
}

impl PartialOrd for Event {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Event {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Event {}
