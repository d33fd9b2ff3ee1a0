//! When two balls touch.

use glam::IVec2;

use super::{Flight, Law, Motion, Real, Vector};

/// A pass that would overlap by less than half this share of the contact distance is a miss. Rounding would
/// otherwise wedge a ball in a gap of its own width.
pub(crate) const GRAZE: f64 = 1e-12;

impl Law {
    /// When `a` meets this image of `b`; infinite if never. An overlapping pair meets at once if it
    /// is approaching and is left alone if it is parting. Swapping the balls gives the same bits.
    #[inline(always)]
    pub(crate) fn meeting_time<T: Real>(&self, a: &Motion<T>, b: &Motion<T>, image: Vector<T>) -> T {
        let start = a.time.max(b.time);
        let zero = a.time.splat(0.0);
        let (p, v) = self.relative_motion(a, b, image, start);
        if self.swell.is_under_way() {
            return self.swell.meeting_time(p, v, a.radius + b.radius, start);
        }
        let reach_squared = (a.radius + b.radius) * (a.radius + b.radius);
        let opening = p.dot(v);
        let clearance = p.dot(p) - reach_squared;
        // The textbook form, opening² − v²·clearance, cancels after a long flight.
        let head_on = v.dot(v) * reach_squared;
        let discriminant = head_on - p.cross(v) * p.cross(v);
        let hits = (head_on * GRAZE).below(discriminant);
        let never = zero.splat(f64::INFINITY);
        if T::rules_out(hits) {
            return never;
        }
        let delay = clearance / (discriminant.sqrt() - opening);
        T::select(hits & opening.below(zero), start + delay.max(zero), never)
    }

    /// [`meeting_time`](Self::meeting_time) for one pair.
    #[inline(always)]
    pub(crate) fn contact_time(&self, a: &Flight, b: &Flight, image: IVec2) -> f64 {
        self.meeting_time(&a.motion(), &b.motion(), image.as_dvec2().into())
    }

    /// Position and velocity of an image of `b` as seen from `a`. Gravity cancels between them.
    #[inline(always)]
    pub(crate) fn relative_motion<T: Real>(
        &self,
        a: &Motion<T>,
        b: &Motion<T>,
        image: Vector<T>,
        time: T,
    ) -> (Vector<T>, Vector<T>) {
        let gravity = self.gravity;
        (
            b.position_at(time, gravity) - a.position_at(time, gravity) + image.scaled(self.size),
            b.velocity_at(time, gravity) - a.velocity_at(time, gravity),
        )
    }
}

#[cfg(test)]
mod tests {
    use glam::{DVec2, dvec2};

    use super::*;

    #[test]
    fn stays_accurate_after_a_flight_of_a_million_diameters() {
        let a = Flight::new(0, 0.0, dvec2(0.0, 0.0), dvec2(1.0, 0.0), 0.5, 1.0);
        let b = Flight::new(1, 0.0, dvec2(1e6, 0.6), DVec2::ZERO, 0.5, 1.0);
        let time = Law::new(crate::World::walled(DVec2::splat(2e6)), DVec2::ZERO).contact_time(&a, &b, IVec2::ZERO);
        assert!((time - (1e6 - 0.8)).abs() < 1e-9, "{time}");
    }
}
