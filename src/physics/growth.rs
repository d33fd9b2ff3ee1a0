//! Balls that grow (Lubachevsky and Stillinger, J. Stat. Phys. 60, 561, 1990).

use serde::{Deserialize, Serialize};

use super::contact::GRAZE;
use super::validate::check_size;
use super::{Flight, Real, Vector};
use crate::Result;
use crate::error::{Number, ensure};

/// Growing balls part faster than their edges advance by this share, so that rounding cannot bring them back together.
pub(super) const LEAST_LEAD: f64 = 1e-3;

/// Makes all radii grow, at a constant kT.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Growth {
    /// A radius is r₀(1 + rate·t).
    pub rate: f64,
    /// The area fraction at which it stops. By default it goes on until the balls jam.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<f64>,
}

impl Growth {
    pub(crate) fn validate(self) -> Result<()> {
        let to = self.to.unwrap_or(0.5);
        ensure!(
            to > 0.0 && to < 1.0,
            "the growth's `to` is {}: it must be an area fraction, between 0 and 1",
            Number(to)
        );
        check_size("the growth's rate", self.rate)
    }
}

/// How the radii grow just now. Flights hold those of the time `since`, which never lies far back: so all but the law
/// itself may take a flight's radius as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Swell {
    pub since: f64,
    /// A share of those radii in a unit of time; 0 if nothing grows.
    pub rate: f64,
}

impl Swell {
    #[inline(always)]
    pub fn is_under_way(&self) -> bool {
        self.rate != 0.0
    }

    /// The radii at this time over those of the flights.
    #[inline(always)]
    pub fn scale<T: Real>(&self, time: T) -> T {
        if self.is_under_way() { (time - self.since) * self.rate + 1.0 } else { time.splat(1.0) }
    }

    #[inline(always)]
    pub fn radius(&self, flight: &Flight, time: f64) -> f64 {
        flight.radius * self.scale(time)
    }

    /// How fast the ball's edge advances.
    #[inline(always)]
    pub fn speed(&self, flight: &Flight) -> f64 {
        flight.radius * self.rate
    }

    /// The contact distance at this time, times its rate of change. `radii` is the sum of the flights'.
    #[inline(always)]
    pub(super) fn advance<T: Real>(&self, radii: T, time: T) -> T {
        radii * self.scale(time) * (radii * self.rate)
    }

    /// [`Law::meeting_time`](super::Law::meeting_time), for balls with this relative motion at `start`.
    #[inline(always)]
    pub(super) fn meeting_time<T: Real>(&self, p: Vector<T>, v: Vector<T>, radii: T, start: T) -> T {
        let zero = start.splat(0.0);
        let reach = radii * self.scale(start);
        let speed = radii * self.rate;
        let opening = p.dot(v) - self.advance(radii, start);
        // Above 0, the edges are faster than the centres, and so meet in any case.
        let lead = speed * speed - v.dot(v);
        let aim = v * reach - p * speed;
        let discriminant = aim.dot(aim) - p.cross(v) * p.cross(v);
        let root = discriminant.max(zero).sqrt();
        let closes = opening.below(zero);
        let delay =
            T::select(closes, p.dot(p) - reach * reach, opening + root) / T::select(closes, root - opening, lead);
        let hits = closes & (aim.dot(aim) * GRAZE).below(discriminant) | zero.below(lead);
        T::select(hits, start + delay.max(zero), zero.splat(f64::INFINITY))
    }
}
