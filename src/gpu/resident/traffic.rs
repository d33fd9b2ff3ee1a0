//! The bytes that the kernels move, from their counts of work. Caches are taken to help only in the sort and the first
//! search, which go through memory in order.

use super::layout::{BOUNDS_BYTES, CANDIDATE_BYTES, Clock, EVENT_BYTES, FLIGHT_BYTES, LEG_BYTES, Setup};

const WORD: u64 = 4;

pub(super) fn bytes_moved(setup: &Setup, clock: &Clock) -> u64 {
    let work = &clock.work;
    let windows = u64::from(clock.windows + clock.setbacks);
    let first_legs = windows * u64::from(setup.balls);
    // A leg is written, moved and searched from, and its bounds are written and read.
    let sort = first_legs * (FLIGHT_BYTES + 4 * LEG_BYTES + 2 * BOUNDS_BYTES + WORD);
    // Cleared, counted, summed and read.
    let cells = windows * u64::from(setup.cells.element_product()) * 4 * WORD;
    let later_searches = work.searches.saturating_sub(first_legs) * LEG_BYTES + work.glances * BOUNDS_BYTES;
    // Written and read, with two claims each time.
    let candidates = work.candidates * 2 * (CANDIDATE_BYTES + 2 * WORD);
    // For each ball: its leg and flight are read, and new ones written, with the old leg's end and the bounds.
    let collide = work.events * (EVENT_BYTES + 2 * (2 * (LEG_BYTES + FLIGHT_BYTES) + LEG_BYTES / 2 + BOUNDS_BYTES));
    let collisions = u64::from(clock.collisions[0] + clock.collisions[1]);
    let commit = collisions * (EVENT_BYTES + LEG_BYTES) + u64::from(clock.collisions[3]) * 2 * FLIGHT_BYTES;
    sort + cells + later_searches + work.tests * LEG_BYTES + candidates + collide + commit
}
