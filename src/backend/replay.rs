//! Plays a journal, eight collisions at a time where they share no ball.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8, u32x16};
use prefetch_index::prefetch_index;

use super::vectors::{FLIGHTS_AHEAD, Flights, HALF, pairings, vector_level};
use crate::physics::{Flight, Law, Vector};
use crate::state::{Record, Tally};

/// Plays the records in order. `played` gets each one with its impulse, and with the flights that it ended and began.
pub(crate) fn replay(
    law: &Law,
    records: &[Record],
    flights: &mut [Flight],
    tally: &mut Tally,
    mut played: Option<impl FnMut(&Record, [[&Flight; 2]; 2], f64)>,
) {
    let mut coming = records.iter().flat_map(|record| record.places);
    let mut fetch = |flights: &[Flight], count| {
        coming.by_ref().take(count).for_each(|place| prefetch_index(flights, place as usize))
    };
    fetch(flights, FLIGHTS_AHEAD);
    for records in records.chunks(HALF) {
        fetch(flights, 2 * HALF);
        let batch = records.try_into().ok();
        let together =
            |batch| dispatch!(vector_level(), simd => play_together(simd, law, batch, flights, tally, &mut played));
        if batch.is_some_and(together) {
            continue;
        }
        for record in records {
            let [a, b] = record.places.map(|place| flights[place as usize]);
            let impulse = record.play(law, flights, tally);
            if let Some(played) = &mut played {
                played(record, [[&a, &b], record.places.map(|place| &flights[place as usize])], impulse);
            }
        }
    }
}

/// Returns whether it played the records, which it does if they have 16 different balls.
#[inline(always)]
fn play_together<S: Simd>(
    simd: S,
    law: &Law,
    records: &[Record; HALF],
    flights: &mut [Flight],
    tally: &mut Tally,
    played: &mut Option<impl FnMut(&Record, [[&Flight; 2]; 2], f64)>,
) -> bool {
    let places = u32x16::from_fn(simd, |lane| records[lane / 2].places[lane % 2]);
    if places.iter().map(|&place| places.simd_eq(place).to_bitmask().count_ones()).sum::<u32>() > 16 {
        return false;
    }
    let flight = |lane: usize, side: usize| &flights[records[lane].places[side] as usize];
    let a = Flights::load(simd, |lane| flight(lane, 0));
    let b = Flights::load(simd, |lane| flight(lane, 1));
    let times = f64x8::from_fn(simd, |lane| records[lane].key.time);
    let image = Vector {
        x: f64x8::from_fn(simd, |lane| records[lane].image.x.into()),
        y: f64x8::from_fn(simd, |lane| records[lane].image.y.into()),
    };
    let pairing = pairings(simd, law, [&a.motion, &b.motion], |lane| [flight(lane, 0), flight(lane, 1)]);
    let (motions, effect) = law.bounce(times, &a.motion, &b.motion, image, pairing);

    let mut new = [[Flight::default(); HALF]; 2];
    a.store_with(&motions[0], &mut new[0]);
    b.store_with(&motions[1], &mut new[1]);
    for (lane, record) in records.iter().enumerate() {
        if let Some(played) = played {
            let before = record.places.map(|place| &flights[place as usize]);
            played(record, [before, [&new[0][lane], &new[1][lane]]], effect.impulse[lane]);
        }
        flights[record.places[0] as usize] = new[0][lane];
        flights[record.places[1] as usize] = new[1][lane];
    }
    tally.count_pairs(law, &effect, HALF as u32);
    true
}
