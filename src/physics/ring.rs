//! Hollow circles and their arcs: thin curved walls, with balls on either side.

use glam::DVec2;

use super::contact::GRAZE;
use super::{Bounds, Flight, Obstacle, direction};

/// Bisection alone would need no more than this to reach the last bit of a root that is 2⁻¹⁰⁰ of its bracket.
const MOST_STEPS: usize = 160;
/// A quartic's derivatives cut time into no more than four pieces.
const MOST_CUTS: usize = 5;
/// A ball of the ring's own radius gets this share of it as room. With none, nothing would tell where it touches.
const SNUG: f64 = 1e-10;
/// Distances that differ by less than this share are equal. It allows for the rounding of a late clock.
const TIE: f64 = 1e-9;

/// The shape of a hollow [`Obstacle`].
#[derive(Clone, Copy)]
pub(super) struct Ring {
    centre: DVec2,
    radius: f64,
    /// In degrees, anticlockwise.
    start: f64,
    span: f64,
    /// The directions of its ends, unless it is whole.
    ends: Option<[DVec2; 2]>,
}

impl Obstacle {
    #[inline]
    pub(super) fn ring(&self) -> Option<Ring> {
        self.hollow.then(|| {
            let [start, end] = self.arc.unwrap_or([0.0, 360.0]);
            let span = if end > start { end - start } else { end - start + 360.0 };
            let ends = (span < 360.0).then(|| [direction(start), direction(end)]);
            Ring { centre: self.ends[0], radius: self.radius, start, span, ends }
        })
    }

    /// As [`Ring::encases`].
    pub(crate) fn encases(&self, point: DVec2) -> bool {
        self.ring().is_some_and(|ring| ring.encases(point))
    }
}

impl Ring {
    /// Whether it lies in this direction from its centre.
    fn covers(&self, offset: DVec2) -> bool {
        self.ends.is_none_or(|[first, last]| {
            let sides = [first.perp_dot(offset) >= 0.0, offset.perp_dot(last) >= 0.0];
            if self.span > 180.0 { sides.contains(&true) } else { sides == [true; 2] }
        })
    }

    pub fn end_points(self) -> impl Iterator<Item = DVec2> {
        self.ends.into_iter().flatten().map(move |end| self.centre + end * self.radius)
    }

    /// The way from its nearest point to `point`.
    pub fn away(&self, point: DVec2) -> DVec2 {
        let offset = point - self.centre;
        let from_ends =
            self.end_points().map(|end| point - end).filter(|_| !self.covers(offset) || offset == DVec2::ZERO);
        let nearest = from_ends.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
        nearest.unwrap_or_else(|| offset.normalize_or(DVec2::X) * (offset.length() - self.radius))
    }

    /// The ways from its two ends to `point`, if a ball there touches both at once.
    pub fn away_from_both_ends(&self, point: DVec2) -> Option<[DVec2; 2]> {
        let ways = self.ends?.map(|end| point - (self.centre + end * self.radius));
        let nearest = self.away(point).length();
        ways.iter().all(|way| way.length() - nearest < TIE * nearest).then_some(ways)
    }

    /// Whether a ball that touches it from `point` fills it, and cannot get out.
    pub fn encases(&self, point: DVec2) -> bool {
        self.span > 180.0 && self.is_centred(point)
    }

    fn is_centred(&self, point: DVec2) -> bool {
        point.distance(self.centre) < TIE * self.radius
    }

    /// The curvature of the path along which it leads a ball at `point`; 0 on its outside.
    pub fn curvature(&self, point: DVec2) -> f64 {
        let offset = point - self.centre;
        let distance = offset.length();
        if !self.is_centred(point) && distance < self.radius && self.covers(offset) { 1.0 / distance } else { 0.0 }
    }

    pub fn length(&self) -> f64 {
        self.span.to_radians() * self.radius
    }

    pub fn bounds(&self) -> Bounds {
        let axes = [DVec2::X, DVec2::Y, DVec2::NEG_X, DVec2::NEG_Y].into_iter().filter(|&axis| self.covers(axis));
        Bounds::of_points(axes.map(|axis| self.centre + axis * self.radius).chain(self.end_points()))
    }

    /// Covers what lies between these two shares of its length.
    pub fn piece(&self, shares: [f64; 2]) -> Bounds {
        let [from, to] = shares.map(|share| self.start + share * self.span);
        Self { start: from, span: to - from, ends: Some([direction(from), direction(to)]), ..*self }.bounds()
    }

    /// As [`Obstacle::contact_time`].
    pub fn contact_time(&self, flight: &Flight, swelling: f64, shift: DVec2, gravity: f64) -> f64 {
        let offset = flight.position - shift - self.centre;
        let is_inside = offset.length() < self.radius;
        // Only an opening lets a ball reach the other side.
        let sides = [-1.0, 1.0].into_iter().filter(|&side| self.ends.is_some() || (side < 0.0) == is_inside);
        let on_side = |side: f64| {
            let reach = self.radius + side * flight.radius;
            let reach = if reach.abs() < SNUG * self.radius { SNUG * self.radius } else { reach };
            let path = Passage { offset, velocity: flight.velocity, gravity, reach, swelling: side * swelling, side };
            flight.time + if reach > 0.0 { self.first_contact(&path) } else { f64::INFINITY }
        };
        let on_end = |end: DVec2| {
            Obstacle { ends: [end; 2], ..Obstacle::default() }.contact_time(flight, swelling, shift, gravity)
        };
        sides.map(on_side).chain(self.end_points().map(on_end)).fold(f64::INFINITY, f64::min)
    }

    /// Between two roots of its derivative a polynomial has at most one root of its own. So the roots of each
    /// derivative in turn lead to the stretches in which the clearance falls, and no contact can be stepped over.
    fn first_contact(&self, path: &Passage) -> f64 {
        let end = path.horizon(self.radius);
        if !end.is_finite() {
            return f64::INFINITY;
        }
        let mut cuts = [end; MOST_CUTS];
        cuts[0] = 0.0;
        for order in (1..=if path.gravity == 0.0 { 1 } else { 3 }).rev() {
            let pieces = cuts;
            let roots = pieces.windows(2).filter_map(|piece| path.root(order, piece[0], piece[1]));
            cuts[1..].fill(end);
            cuts[1..MOST_CUTS - 1].iter_mut().zip(roots).for_each(|(cut, root)| *cut = root);
        }
        for piece in cuts.windows(2) {
            let [first, last] = [piece[0], piece[1]].map(|time| path.clearance(time)[0]);
            if last < first && last < -0.5 * GRAZE * path.reach * path.reach {
                // One that is in too deep hits at once, or when it turns back.
                let time = path.root(0, piece[0], piece[1]).unwrap_or(piece[0]);
                let offset = path.offset_at(time);
                if self.covers(offset) && (offset.length() - self.radius) * path.side > 0.0 {
                    return time;
                }
            }
        }
        f64::INFINITY
    }
}

/// A flight as one side of a ring sees it. Time counts from the flight's start.
struct Passage {
    offset: DVec2,
    velocity: DVec2,
    gravity: f64,
    /// The distance from the centre at which the ball touches, and its rate of change.
    reach: f64,
    swelling: f64,
    /// −1 inside, and 1 outside.
    side: f64,
}

impl Passage {
    fn offset_at(&self, time: f64) -> DVec2 {
        self.offset + (self.velocity - DVec2::Y * (0.5 * self.gravity * time)) * time
    }

    /// Half the difference of the squares of the distance and the reach, and its four derivatives. They come from
    /// the ball's place rather than from coefficients, which would cancel after a long flight.
    fn clearance(&self, time: f64) -> [f64; 5] {
        let Self { gravity, swelling, .. } = *self;
        let offset = self.offset_at(time);
        let velocity = self.velocity - DVec2::Y * (gravity * time);
        let reach = self.reach + swelling * time;
        let terms = [
            0.5 * (offset.length_squared() - reach * reach),
            offset.dot(velocity) - reach * swelling,
            velocity.length_squared() - gravity * offset.y - swelling * swelling,
            -3.0 * gravity * velocity.y,
            3.0 * gravity * gravity,
        ];
        terms.map(|term| term * self.side)
    }

    /// By then the ball has left the ring far behind, or has grown more than any flight lets it.
    fn horizon(&self, radius: f64) -> f64 {
        let distance = 2.0 * (self.offset.length() + radius + self.reach);
        let speed = self.velocity.length();
        let swelling = self.swelling.abs();
        if self.gravity == 0.0 {
            return distance / (speed - swelling).max(swelling);
        }
        (2.0 * (speed + swelling) + (2.0 * self.gravity.abs() * distance).sqrt()) / self.gravity.abs()
    }

    /// Where this derivative of the clearance changes its sign, if it does so between two times.
    fn root(&self, order: usize, mut early: f64, mut late: f64) -> Option<f64> {
        let starts_above = self.clearance(early)[order] > 0.0;
        if early >= late || starts_above == (self.clearance(late)[order] > 0.0) {
            return None;
        }
        let mut time = early.midpoint(late);
        for _ in 0..MOST_STEPS {
            let values = self.clearance(time);
            if (values[order] > 0.0) == starts_above {
                early = time
            } else {
                late = time
            }
            let newton = time - values[order] / values[order + 1];
            if (newton - time).abs() <= f64::EPSILON * time {
                break;
            }
            time = if early < newton && newton < late { newton } else { early.midpoint(late) };
            if time == early || time == late {
                break;
            }
        }
        Some(time)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(3000))]

        #[test]
        fn a_contact_is_the_first_moment_at_which_the_ball_touches(
            arc in proptest::option::of([0.0..360.0, 0.0..360.0]),
            [x, y, vx, vy] in [-6.0..6.0, -6.0..6.0, -3.0..3.0, -3.0..3.0],
            gravity in prop_oneof![Just(0.0), -2.0..2.0],
            swelling in prop_oneof![Just(0.0), Just(1e-3)],
        ) {
            let ring = Obstacle { radius: 4.0, hollow: true, arc, ..Obstacle::default() }.ring().unwrap();
            let flight = Flight::new(0, 0.0, DVec2::new(x, y), DVec2::new(vx, vy), 0.3, 1.0);
            let gap = |time: f64| ring.away(flight.position_at(time, gravity)).length() - 0.3 - swelling * time;
            prop_assume!(gap(0.0) > 0.0);
            let time = ring.contact_time(&flight, swelling, DVec2::ZERO, gravity);
            prop_assert!(time.is_infinite() || gap(time).abs() < 1e-13, "{}", gap(time));
            prop_assert!((0..1000).all(|step| gap(time.min(30.0) * f64::from(step) / 1000.0) > 0.0));
        }
    }
}
