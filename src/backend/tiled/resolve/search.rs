//! Finds the candidates of each new leg.
//!
//! Of two balls that meet, the one whose leg began later finds the other: among the sorted slots if
//! that one is still in the fat bounds of its slot, and else in the overflow list.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8, u32x16};
use glam::{IVec2, Vec2, Vec4};

use super::context::TileContext;
use super::filter::{Seeker, touches};
use super::overflow::{NearbySet, OverflowEntry, OverflowList};
use super::queries::{Leg, SweptQueries, has};
use super::queue::{Candidate, EXIT, Queue};
use super::slots::{Mark, Slots};
use crate::backend::tiled::broad::grid::{Grid, REACH};
use crate::backend::tiled::broad::proxy::{Rect, SLOP, outward};
use crate::backend::vectors::{Flights, HALF, LANES, SlotBoundsLanes, lanes_of, out_of_line};
use crate::physics::{EventKey, Flight, Partner};

/// Cells a window. It keeps a proxy's margin small, and a candidate's image within 16 bits.
const TOO_FAST: f32 = 4096.0;
/// New fat bounds cover so many cells of the way ahead, or this share of a large ball's radius: more would bring up
/// idle candidates, and less more exits. The margin lets a collision deflect the ball a little within them.
const REFIT_AHEAD: f32 = 0.7;
const REFIT_AHEAD_OF_RADIUS: f32 = 1.0 / 4.0;
const REFIT_MARGIN: f32 = 0.15;
const REFIT_MARGIN_OF_RADIUS: f32 = 1.0 / 32.0;

#[derive(Default)]
pub(crate) struct Searcher {
    pub slots: Slots,
    pub queue: Queue,
    overflow: OverflowList,
    nearby: NearbySet,
    /// The stamp of the latest leg.
    pub stamp: u32,
}

impl Searcher {
    /// Finds every ball's first contacts: with walls, and with balls if `pairs` are still to be found.
    #[inline(always)]
    pub fn find_first_contacts<S: Simd>(&mut self, simd: S, context: &TileContext<'_>, pairs: bool) {
        let TileContext { law, input, starts, .. } = *context;
        self.overflow.reset(&input.grid);
        self.stamp = 0;
        let mut queries = SweptQueries::default();
        let zero = f32x16::splat(simd, 0.0);
        for first in (0..self.slots.count).step_by(LANES) {
            let proxies = self.slots.columns.load(simd, first);
            let fat_bounds = input.grid.fat_bounds(Grid::cells_at(proxies[0], proxies[1]));
            queries.plan(input, &proxies, &fat_bounds, zero, true);
            let filled = (1 << (self.slots.count - first).min(LANES)) - 1;
            if !law.obstacles.is_empty() && any_obstacle_in(context, &fat_bounds, filled) {
                lanes_of(filled).for_each(|lane| self.slots.marks[first + lane] |= Mark::OBSTRUCTED);
                queries.near_edge = filled;
            }
            for lane in lanes_of(queries.near_seam & filled) {
                self.slots.marks[first + lane] |= Mark::WATCHED;
            }
            if pairs {
                // Along the row, each lane tries its next neighbour, then the one after, and so on.
                let plain = fearless_simd::mask32x16::from_bitmask(simd, filled & !queries.awkward);
                let row_ends = u32x16::simd_from(simd, queries.cells[0][1]) << Mark::CELL_SHIFT;
                let duration = f32x16::simd_from(simd, queries.durations);
                let mut proxies = proxies;
                proxies[4] = f32x16::simd_from(simd, queries.tight_radii);
                for other in first + 1.. {
                    let in_reach =
                        plain & u32x16::from_slice(simd, &self.slots.marks[other..other + LANES]).simd_lt(row_ends);
                    if !in_reach.any_true() {
                        break;
                    }
                    self.queue.make_room(simd, 1);
                    let (hits, times) = touches(&proxies, &self.slots.columns.load(simd, other), zero, duration);
                    let origin = Candidate { other: other as u32, ..Candidate::of(first as u32, 0) };
                    self.queue.offer(origin, 1, in_reach.to_bitmask(), |_| (hits, times));
                }
                self.queue.make_room(simd, LANES);
                let [begins, ends] = queries.cells[1];
                for lane in lanes_of((plain & u32x16::simd_from(simd, begins).simd_ne(ends)).to_bitmask()) {
                    let begin = starts[begins[lane] as usize];
                    let end = starts[ends[lane] as usize];
                    let seeker = Seeker::new(simd, Leg::first(&queries, first, lane));
                    seeker.search_short(&self.slots.columns, begin, end, &mut self.queue);
                    queries.awkward |= u64::from(end - begin > LANES as u32) << lane;
                }
            }
            for lane in lanes_of((queries.leaves | queries.near_edge | queries.awkward) & filled) {
                out_of_line(
                    simd,
                    #[inline(always)]
                    || self.first_contacts_unusual(simd, context, Leg::first(&queries, first, lane), pairs),
                );
            }
        }
    }

    #[inline(always)]
    fn first_contacts_unusual<S: Simd>(
        &mut self,
        simd: S,
        context: &TileContext<'_>,
        leg @ Leg { queries, lane, .. }: Leg<'_>,
        pairs: bool,
    ) {
        if !self.plan_exit(leg) {
            return;
        }
        if pairs && has(queries.awkward, lane) {
            let mut ahead = queries.swept(lane).grown(REACH);
            ahead.0.y = -queries.proxies[1][lane];
            self.search_under(context, &Seeker::new(simd, leg), ahead);
        }
        if has(queries.near_edge, lane) {
            self.search_edges(simd, context, leg, |image| pairs && (image.y, image.x) > (0, 0));
        }
    }

    /// Begins the legs in these lanes for these slots, and finds their candidates. Two balls that
    /// have just parted need not try each other in the same image; they are `parted`.
    #[inline(always)]
    pub fn begin<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        context: &TileContext<'_>,
        queries: &SweptQueries,
        legs: [(usize, u32); N],
        parted: bool,
    ) {
        self.stamp += 1;
        self.queue.make_room(simd, 2 * N);
        let stamp = self.stamp;
        if !parted {
            legs.into_iter().for_each(|(lane, slot)| self.slots.columns.set(slot as usize, &queries.proxies, lane));
        }
        let leg = |index: usize| {
            let other = legs[if parted { N - 1 - index } else { index }].1;
            Leg {
                queries,
                lane: legs[index].0 % LANES,
                origin: Candidate { other, ..Candidate::of(legs[index].1, stamp) },
            }
        };
        // The compiler would not unroll a loop.
        self.search_runs(simd, leg(0));
        if N > 1 {
            self.search_runs(simd, leg(N - 1));
        }
        for (lane, slot) in legs {
            self.slots.stamps[slot as usize] = stamp;
            // Only now, because a vector load stalls on a store that is still on its way.
            self.slots.columns.set(slot as usize, &queries.proxies, lane % LANES);
        }
        for index in 0..N {
            let lane = leg(index).lane;
            if has(queries.unusual, lane) | self.overflow.any_in(OverflowList::square(Mark(queries.marks[lane]).cell()))
            {
                self.search_unusual(simd, context, leg(index));
            } else if has(queries.wraps, lane) {
                self.search_wrapped(simd, context, leg(index));
            }
        }
    }

    /// Searches one vector of each of the leg's runs.
    #[inline(always)]
    fn search_runs<S: Simd>(&mut self, simd: S, leg @ Leg { queries, lane, .. }: Leg<'_>) {
        let seeker = Seeker::new(simd, leg);
        for [begins, ends] in &queries.runs {
            seeker.search_short(&self.slots.columns, begins[lane], ends[lane], &mut self.queue);
        }
    }

    /// Searches across the one periodic edge that the leg is near.
    #[inline(always)]
    fn search_wrapped<S: Simd>(
        &mut self,
        simd: S,
        context: &TileContext<'_>,
        leg @ Leg { queries, lane, .. }: Leg<'_>,
    ) {
        self.queue.make_room(simd, 2);
        let image = IVec2::new(queries.images[0][lane], queries.images[1][lane]);
        let seeker = Seeker::new(simd, leg.with_no_exception()).towards(-image, context.input.grid.period);
        let mut runs = [(0, 0); 2];
        for ((begin, end), [begins, ends]) in runs.iter_mut().zip(&queries.wrapped_cells) {
            (*begin, *end) = (context.starts[begins[lane] as usize], context.starts[ends[lane] as usize]);
            seeker.search_short(&self.slots.columns, *begin, *end, &mut self.queue);
        }
        for (begin, end) in runs {
            seeker.search(&self.slots.columns, begin + LANES as u32, end, &mut self.queue);
        }
    }

    /// Has the check of the seams take in the flight of this leg, if it comes near one.
    #[inline(always)]
    pub fn watch(&mut self, queries: &SweptQueries, (lane, slot): (usize, u32)) {
        self.slots.marks[slot as usize] |= Mark::WATCHED * u32::from(has(queries.near_seam, lane));
    }

    /// Plans legs outside a batch: for the first slot in lane 0, and for the second in lane 8.
    #[inline(always)]
    pub fn plan_legs<S: Simd>(
        &self,
        simd: S,
        context: &TileContext<'_>,
        slots: [u32; 2],
        flights: [&Flight; 2],
        time: f64,
        queries: &mut SweptQueries,
    ) {
        let TileContext { law, input, .. } = *context;
        let slot_bounds = SlotBoundsLanes::splat(
            simd,
            [&self.slots.slot_bounds[slots[0] as usize], &self.slots.slot_bounds[slots[1] as usize]],
        );
        let motions = [Flights::splat(simd, flights[0]), Flights::splat(simd, flights[1])];
        let proxies = input.transform.proxies(law, [&motions[0], &motions[1]], slot_bounds.base_image);
        queries.plan(input, &proxies, &slot_bounds.fat_bounds, input.transform.times(f64x8::splat(simd, time)), false);
        queries.look_up(context.starts, 0, self.slots.mark(slots[0]));
        queries.look_up(context.starts, HALF, self.slots.mark(slots[1]));
        queries.find_unusual(simd);
    }

    /// Gives a ball that is leaving its fat bounds new ones along its way. Fails, with its speed, if it
    /// is too fast for so long a window.
    #[inline(always)]
    pub fn refit(&mut self, grid: &Grid, slot: u32, now: f32) -> Result<(), f32> {
        let proxy = self.slots.columns.get(slot as usize);
        let speed = proxy.velocity.abs().max_element();
        if speed > TOO_FAST {
            return Err(speed);
        }
        let ahead = (REFIT_AHEAD.max(proxy.radius * REFIT_AHEAD_OF_RADIUS) / speed).min(1.0 - now).max(0.0);
        let way = proxy.disc_at(now).0 + outward(proxy.velocity * ahead).max(Vec4::ZERO);
        // Far from the tile's origin, a fixed margin would round away and the ball would leave at once.
        let fat_bounds =
            Rect(way).grown(REFIT_MARGIN + proxy.radius * REFIT_MARGIN_OF_RADIUS + SLOP * way.abs().max_element());
        self.slots.slot_bounds[slot as usize].fat_bounds = fat_bounds.0.into();
        self.slots.marks[slot as usize] |= Mark::OVERFLOWED | Mark::OBSTRUCTED;
        for image in grid.images(fat_bounds) {
            self.overflow.enter(
                grid,
                OverflowEntry { fat_bounds, image, slot },
                fat_bounds.shifted(image.as_vec2() * grid.period),
                |entry| entry.fat_bounds.0.to_array() == self.slots.slot_bounds[entry.slot as usize].fat_bounds,
            );
        }
        Ok(())
    }

    /// Queues the end of a leg that leaves its fat bounds. Returns whether the leg has any length.
    #[inline(always)]
    fn plan_exit(&mut self, Leg { queries, lane, origin }: Leg<'_>) -> bool {
        if has(queries.leaves, lane) {
            // A little early, so that rounding cannot put it after a contact that the leg did not cover.
            let time = queries.starts[lane] + queries.durations[lane] - SLOP / 8.0;
            self.slots.exits[origin.slot as usize] = time;
            self.queue.file(time, Candidate { other: EXIT, ..origin });
        }
        !has(queries.leaves, lane) || queries.durations[lane] > 0.0
    }

    #[inline(always)]
    fn is_obstructed(&self, context: &TileContext<'_>, slot: u32) -> bool {
        self.slots.mark(slot).has(Mark::OBSTRUCTED) && !context.law.obstacles.is_empty()
    }

    /// Searches the sorted balls under any rectangle.
    #[inline(always)]
    fn search_under<S: Simd>(&mut self, context: &TileContext<'_>, seeker: &Seeker<S>, rect: Rect) {
        for cells in context.input.grid.cover(rect) {
            let begin = context.starts[cells.start];
            let end = context.starts[cells.end];
            seeker.search(&self.slots.columns, begin, end, &mut self.queue);
        }
    }

    /// Exits, large legs, walls, periodic edges and overflowed balls.
    #[inline(never)]
    fn search_unusual<S: Simd>(
        &mut self,
        simd: S,
        context: &TileContext<'_>,
        leg @ Leg { queries, lane, origin }: Leg<'_>,
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                if !self.plan_exit(leg) {
                    return;
                }
                let seeker = Seeker::new(simd, leg);
                if has(queries.awkward, lane) {
                    self.search_under(context, &seeker, queries.swept(lane).grown(REACH));
                } else {
                    for [begins, ends] in &queries.runs {
                        seeker.search(&self.slots.columns, begins[lane] + LANES as u32, ends[lane], &mut self.queue);
                    }
                }
                if has(queries.wraps, lane) && !Mark(queries.marks[lane]).has(Mark::OVERFLOWED | Mark::OBSTRUCTED) {
                    self.search_wrapped(simd, context, leg);
                } else if has(queries.near_edge, lane) || self.is_obstructed(context, origin.slot) {
                    self.search_edges(simd, context, leg.with_no_exception(), |image| image != IVec2::ZERO);
                }
                self.search_overflow(simd, &context.input.grid, leg);
            },
        );
    }

    /// Searches the walls, and from the `wanted` images of the ball across periodic edges.
    #[inline(always)]
    fn search_edges<S: Simd>(
        &mut self,
        simd: S,
        context: &TileContext<'_>,
        leg @ Leg { queries, lane, origin }: Leg<'_>,
        wanted: impl Fn(IVec2) -> bool,
    ) {
        let TileContext { law, input, .. } = *context;
        let swept = queries.swept(lane);
        let walled = !swept.is_inside(input.clear_of_walls);
        let obstructed = self.is_obstructed(context, origin.slot);
        if walled || obstructed {
            let slot = origin.slot as usize;
            let transform = &input.transform;
            let flight = &self.slots.flights[slot];
            let end = queries.starts[lane] + queries.durations[lane];
            let start = transform.clock(queries.starts[lane] - SLOP).max(flight.time);
            let wall = if walled { law.first_wall(flight) } else { EventKey::first_at(f64::INFINITY) };
            let (key, image) = if obstructed {
                law.first_obstacle(flight, start, transform.clock(end + SLOP), wall)
            } else {
                (wall, IVec2::ZERO)
            };
            // One beyond the leg need not be the first; the next leg will search again.
            if key.time < transform.frame.end && transform.time(key.time) <= end + SLOP {
                let image = image - self.slots.slot_bounds[slot].base_image.as_ivec2();
                let image = if matches!(Partner::from_code(key.partner), Partner::Wall(_)) {
                    [0; 2]
                } else {
                    [image.x as i16, image.y as i16]
                };
                self.queue.file(transform.time(key.time) - SLOP, Candidate { other: key.partner, image, ..origin });
            }
        }
        if input.grid.period != Vec2::ZERO {
            for image in input.grid.images(swept) {
                if wanted(image) {
                    let seeker = Seeker::new(simd, leg).towards(-image, input.grid.period);
                    self.search_under(
                        context,
                        &seeker,
                        swept.shifted(image.as_vec2() * input.grid.period).grown(REACH),
                    );
                }
            }
        }
    }

    #[inline(always)]
    fn search_overflow<S: Simd>(&mut self, simd: S, grid: &Grid, leg @ Leg { queries, lane, origin }: Leg<'_>) {
        let Self { overflow, slots, nearby, queue, .. } = self;
        let mark = slots.mark(origin.slot);
        let swept = queries.swept(lane);
        nearby.clear(slots.count);
        let mut collect = |square: usize, own_image: IVec2| {
            if !overflow.any_in(square) {
                return;
            }
            for entry in overflow.list(square) {
                let image = entry.image - own_image;
                let fat_bounds = if image == IVec2::ZERO {
                    entry.fat_bounds
                } else {
                    entry.fat_bounds.shifted(image.as_vec2() * grid.period)
                };
                if (entry.slot != origin.slot) & swept.touches(fat_bounds) {
                    nearby.insert(entry.slot, image);
                }
            }
        };
        if mark.has(Mark::OVERFLOWED) {
            for image in grid.images(swept) {
                // Entries are listed within `REACH` of their fat bounds, so the rim of the swept rectangle adds none.
                for cells in grid.cover(swept.shifted(image.as_vec2() * grid.period).shrink(REACH)) {
                    (OverflowList::square(cells.start)..=OverflowList::square(cells.end - 1))
                        .for_each(|square| collect(square, image));
                }
            }
        } else {
            collect(OverflowList::square(mark.cell()), IVec2::ZERO);
        }
        for &(other, image) in nearby.as_slice() {
            let leg = if image == IVec2::ZERO { leg } else { leg.with_no_exception() };
            Seeker::new(simd, leg).towards(image, grid.period).search(&slots.columns, other, other + 1, queue);
        }
    }
}

/// Whether an obstacle may come into any of the fat bounds in these lanes.
#[inline(always)]
fn any_obstacle_in<S: Simd>(context: &TileContext<'_>, fat_bounds: &[f32x16<S>; 4], lanes: u64) -> bool {
    let simd = fat_bounds[0].simd;
    let mut sides = [0.0; 4];
    let mut any = false;
    for (side, fat_bounds) in sides.iter_mut().zip(fat_bounds) {
        *side = fearless_simd::mask32x16::from_bitmask(simd, lanes)
            .select(*fat_bounds, f32x16::splat(simd, f32::MIN))
            .reduce_max();
    }
    context
        .law
        .obstacle_index
        .near(context.law, context.input.transform.bounds_during(Rect(sides.into())), |_, _| any = true);
    any
}
