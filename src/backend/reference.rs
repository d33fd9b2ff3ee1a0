//! The `reference` backend: all pairs, one thread, no grid. The others are checked against it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{DVec2, IVec2};

use super::{Profile, Request, Stepper, Window};
use crate::physics::{Bounds, EventKey, Flight, Law, Partner};
use crate::state::Record;
use crate::{Error, Result};

/// A window ends after so many events, so that a deadline or an interrupt is heard.
const EVENTS_A_BALL: usize = 8;
const SPARE_EVENTS: usize = 1000;
/// With more balls than this, a typical one flies about so many distances between neighbours up to the horizon.
const FEW_BALLS: usize = 64;
const SPACINGS_AHEAD: f64 = 4.0;

pub(crate) struct Reference;

impl Stepper for Reference {
    fn span(&self) -> f64 {
        f64::INFINITY
    }

    fn run(&mut self, request: &Request<'_>, flights: &mut [Flight], profile: &mut Profile) -> Result<Option<Window>> {
        profile.windows += 1;
        flights.copy_from_slice(request.flights);
        let law = request.law;
        let mut window = Window { end: request.end, ..Window::default() };
        let mut now = request.start;
        // Every contact up to the horizon is in the queue.
        let mut horizon = request.start;
        let mut queue = Queue::new();
        let mut ranges = Vec::new();
        let mut played = 0;
        let mut last_event = vec![0; flights.len()];
        let mut budget = EVENTS_A_BALL * flights.len() + SPARE_EVENTS;
        loop {
            let contact = queue.pop().map(|Reverse(contact)| contact);
            if contact.is_some_and(|it| it.places.iter().any(|&ball| last_event[ball as usize] > it.found_after)) {
                continue;
            }
            let time = contact.map_or(horizon, |contact| contact.key.time);
            if let Some(Prediction { key, .. }) = contact.filter(|_| time < now) {
                return Err(Error::Missed { time, ball: key.ball, partner: Partner::from_code(key.partner) });
            }
            now = time;
            window.too_deep = contact.is_some_and(|contact| contact.key.depth >= request.depth_limit);
            if window.too_deep || budget == 0 || now == request.end {
                return Ok(Some(Window { end: now, ..window }));
            }
            if let Some(Prediction { key, image, places, .. }) = contact {
                budget -= 1;
                played += 1;
                let event = Record { key, places, image: image.into() };
                event.play(law, flights, &mut window.tally);
                window.journal.extend(request.journal.then_some(event));
                let balls = &places[..if places[0] == places[1] { 1 } else { 2 }];
                for &ball in balls {
                    last_event[ball as usize] = played;
                    ranges[ball as usize] = Range::of(law, &flights[ball as usize], now, horizon);
                }
                for &ball in balls {
                    find_contacts(law, flights, &ranges, ball, [now, horizon], played, &mut queue);
                }
            } else {
                budget = budget.saturating_sub(flights.len());
                horizon = (now + look_ahead(law, flights, now)).clamp(now.next_up(), request.end);
                ranges.clear();
                ranges.extend(flights.iter().map(|flight| Range::of(law, flight, now, horizon)));
                for ball in 0..flights.len() as u32 {
                    find_contacts(law, flights, &ranges, ball, [now, horizon], played, &mut queue);
                }
            }
        }
    }
}

/// It happens unless one of its balls has another event first. The fields are in the order that sorts events.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Prediction {
    key: EventKey,
    image: [i32; 2],
    places: [u32; 2],
    /// So many events.
    found_after: usize,
}

type Queue = BinaryHeap<Reverse<Prediction>>;

/// A rectangle, with room to spare, that a ball's flight stays in up to the horizon.
struct Range {
    centre: DVec2,
    half: DVec2,
}

impl Range {
    fn of(law: &Law, flight: &Flight, now: f64, horizon: f64) -> Self {
        let swept = law.swept(flight, now, horizon);
        Self { centre: law.wrap(swept.min.midpoint(swept.max)).0, half: 0.55 * swept.size() }
    }

    /// In every image. `period` is infinite between walls.
    fn is_clear_of(&self, other: &Self, period: DVec2) -> bool {
        let apart = (self.centre - other.centre).abs();
        let reach = self.half + other.half;
        (apart.cmpgt(reach) & (period - apart).cmpgt(reach)).any()
    }
}

/// A time so short that few balls, and few images of one, are within reach.
fn look_ahead(law: &Law, flights: &[Flight], now: f64) -> f64 {
    let velocities = Bounds::of_points(flights.iter().map(|flight| flight.velocity_at(now, law.gravity)));
    // Obstacles stand still.
    let velocities = if law.obstacles.is_empty() { velocities } else { velocities.union(Bounds::point(DVec2::ZERO)) };
    let one_box = 1.0 / DVec2::select(law.periodic, velocities.size() / law.size, DVec2::ZERO).max_element();
    if flights.len() <= FEW_BALLS {
        return one_box;
    }
    let count = flights.len() as f64;
    let speed = flights.iter().map(|flight| flight.velocity_at(now, law.gravity).length()).sum::<f64>() / count;
    one_box.min(SPACINGS_AHEAD * (law.size.element_product() / count).sqrt() / speed)
}

/// Queues the ball's contacts with walls, obstacles and all other balls.
fn find_contacts(
    law: &Law,
    flights: &[Flight],
    ranges: &[Range],
    ball: u32,
    [now, horizon]: [f64; 2],
    found_after: usize,
    queue: &mut Queue,
) {
    let mut add = |key: EventKey, places: [u32; 2], image: IVec2| {
        if key.time < horizon {
            queue.push(Reverse(Prediction { key, image: image.into(), places, found_after }));
        }
    };
    let a = &flights[ball as usize];
    add(law.first_wall(a), [ball; 2], IVec2::ZERO);
    for (id, obstacle) in (0..).zip(&law.obstacles) {
        for image in law.images_touching(obstacle.bounds(), law.swept(a, now, horizon)) {
            add(law.boundary_event(a, Partner::Obstacle(id), image), [ball; 2], image);
        }
    }

    let period = DVec2::select(law.periodic, law.size, DVec2::INFINITY);
    let own = &ranges[ball as usize];
    let near = (0..).zip(ranges).filter(|&(other, range)| !own.is_clear_of(range, period) && other != ball);
    for (other, _) in near {
        let b = &flights[other as usize];
        let mut try_image = |image: IVec2| {
            let time = law.contact_time(a, b, image);
            if time < horizon {
                let (places, image) = if a.id < b.id { ([ball, other], image) } else { ([other, ball], -image) };
                add(law.pair_key(time, a, b), places, image);
            }
        };
        if law.periodic.any() {
            let apart = |time| b.position_at(time, law.gravity) - a.position_at(time, law.gravity);
            let reach = Bounds::point(DVec2::ZERO).grown(1.1 * (a.radius + b.radius));
            law.images_touching(Bounds::of_points([apart(now), apart(horizon)]), reach).for_each(try_image);
        } else {
            try_image(IVec2::ZERO);
        }
    }
}
