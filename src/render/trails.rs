//! Where balls have been. A trail's length is a distance, so a slow or large ball has one too.

use std::collections::{BTreeMap, VecDeque};

use glam::DVec2;

use crate::physics::Flight;
use crate::{Collision, Partner, Snapshot};

/// Up to this many balls can be followed one by one.
pub(crate) const FEW_BALLS: usize = 16;
/// More trails than this only hide each other.
const MOST_TRAILS: usize = 150;
/// The length of a trail among many balls, in radii of its own.
const SHORT_RADII: f64 = 40.0;
/// The length of a long one, in sides of the box.
const LONG_SIDES: f64 = 1.5;
/// A traced ball's trail has no other limit.
const MOST_POINTS: usize = 6000;
/// Points lie at least this share of the box apart, which is about two pixels.
const SPACING: f64 = 1.0 / 500.0;
/// A ball of this many mean radii stands out, and gets a long trail.
const LARGE_RADII: f64 = 3.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Waypoint {
    /// Wrapped into the box.
    pub place: DVec2,
    time: f64,
    /// The length of the trail up to here.
    pub along: f64,
    /// Whether the way from the point before is known.
    pub is_joined: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Trail {
    /// Oldest first.
    pub points: VecDeque<Waypoint>,
    pub is_traced: bool,
    radius: f64,
    has_gap: bool,
}

impl Trail {
    fn add(&mut self, snapshot: &Snapshot, place: DVec2, time: f64, least_step: f64) {
        let world = snapshot.world();
        let last = self.points.back().copied();
        let step = last.map_or(0.0, |last| world.nearest(place - last.place).length());
        if last.is_none_or(|last| time > last.time && (step >= least_step || self.has_gap)) {
            let is_joined = !std::mem::take(&mut self.has_gap);
            let along = last.map_or(0.0, |last| last.along) + step;
            self.points.push_back(Waypoint { place: world.wrap(place).0, time, along, is_joined });
        }
    }

    fn shorten(&mut self, length: f64) {
        let end = self.points.back().map_or(0.0, |last| last.along);
        let old = self.points.partition_point(|point| point.along < end - length).saturating_sub(1);
        self.points.drain(..old.max(self.points.len().saturating_sub(MOST_POINTS)));
    }
}

#[derive(Debug, Default)]
pub(super) struct Trails {
    by_id: BTreeMap<u32, Trail>,
    /// The turns of trailed balls since the last frame: id, centre and time.
    corners: Vec<(u32, DVec2, f64)>,
}

impl Trails {
    pub fn see(&mut self, collision: &Collision) {
        let partner = if let Partner::Ball(id) = collision.partner { Some((id, -1.0)) } else { None };
        for (id, side) in partner.into_iter().chain([(collision.ball, 1.0)]) {
            if let Some(trail) = self.by_id.get(&id).filter(|_| self.corners.len() < MOST_POINTS) {
                self.corners.push((id, collision.point + collision.normal * (side * trail.radius), collision.time));
            }
        }
    }

    /// Forgets what comes after this time, and the way from what is left to the next frame.
    pub fn cut(&mut self, time: f64) {
        self.corners.clear();
        for trail in self.by_id.values_mut() {
            trail.points.retain(|point| point.time <= time);
            trail.has_gap = true;
        }
    }

    /// Extends the trails of the `traced` balls and, if `some_more`, of a choice of the others. Returns each one
    /// with its ball's id.
    pub fn follow(&mut self, snapshot: &Snapshot, traced: &[u32], some_more: bool) -> Vec<(u32, Trail)> {
        let side = snapshot.world().size.max_element();
        let mut lengths: BTreeMap<_, _> = if some_more { choose(snapshot, side) } else { BTreeMap::new() };
        lengths.extend(traced.iter().filter(|&&id| snapshot.ball(id).is_ok()).map(|&id| (id, f64::INFINITY)));
        self.by_id.retain(|id, _| lengths.contains_key(id));
        for (id, place, time) in std::mem::take(&mut self.corners) {
            self.by_id.entry(id).and_modify(|trail| trail.add(snapshot, place, time, 0.0));
        }
        let extended = |(id, length): (u32, f64)| {
            let flight = &snapshot.flights[snapshot.places()[id as usize] as usize];
            let trail = self.by_id.entry(id).or_default();
            let place = snapshot.ball_of(flight).position;
            trail.radius = flight.radius;
            trail.is_traced = length.is_infinite();
            if !trail.points.is_empty() && !trail.has_gap {
                // The last collision puts the corner where it belongs.
                trail.add(snapshot, flight.position, flight.time, SPACING * side);
            }
            trail.add(snapshot, place, snapshot.time(), SPACING * side);
            trail.shorten(length);
            let mut shown = trail.clone();
            shown.add(snapshot, place, snapshot.time(), 0.0);
            (id, shown)
        };
        lengths.into_iter().map(extended).collect()
    }
}

/// The balls to trail, and how far: an even choice, and all that stand out.
fn choose(snapshot: &Snapshot, side: f64) -> BTreeMap<u32, f64> {
    let count = snapshot.ball_count();
    let every = (count / MOST_TRAILS + 1) as u32;
    let large = LARGE_RADII * snapshot.flights.iter().map(|flight| flight.radius).sum::<f64>() / count as f64;
    let stands_out = |flight: &&Flight| count <= FEW_BALLS || flight.radius > large;
    let long =
        snapshot.flights.iter().filter(stands_out).take(MOST_TRAILS).map(|flight| (flight.id, LONG_SIDES * side));
    let short = snapshot.flights.iter().filter(|flight| flight.id.is_multiple_of(every));
    short.map(|flight| (flight.id, SHORT_RADII * flight.radius)).chain(long).collect()
}
