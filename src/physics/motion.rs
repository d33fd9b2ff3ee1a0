use super::{Real, Vector};

/// Some drivers flush subnormals, so no product of two velocities may become one.
pub(crate) const LEAST_VELOCITY: f64 = 1e-100;

/// A [`Flight`](super::Flight) unpacked for the law's arithmetic, or one flight in each lane.
#[derive(Clone, Copy)]
pub(crate) struct Motion<T> {
    pub position: Vector<T>,
    pub velocity: Vector<T>,
    pub time: T,
    pub radius: T,
    /// As in the flight.
    pub mass_or_spin: T,
    /// Of the event that started the flight.
    pub depth: T,
    /// A packed [`Guard`](super::guard::Guard).
    pub guard: T,
}

impl<T: Real> Motion<T> {
    #[inline(always)]
    pub fn position_at(&self, time: T, gravity: f64) -> Vector<T> {
        let elapsed = time - self.time;
        self.position + Vector { x: self.velocity.x, y: self.velocity.y - elapsed * (0.5 * gravity) } * elapsed
    }

    #[inline(always)]
    pub fn velocity_at(&self, time: T, gravity: f64) -> Vector<T> {
        Vector { x: self.velocity.x, y: self.velocity.y - (time - self.time) * gravity }
    }

    /// The same ball's next flight.
    #[inline(always)]
    pub fn restarted(&self, time: T, gravity: f64, velocity: Vector<T>, depth: T, guard: T) -> Self {
        Self { position: self.position_at(time, gravity), velocity: flushed(velocity), time, depth, guard, ..*self }
    }
}

/// Also turns −0 into 0, so that the order of a pair cannot show in a hash.
#[inline(always)]
pub(super) fn flushed_number<T: Real>(speed: T) -> T {
    T::select(speed.abs().below(speed.splat(LEAST_VELOCITY)), speed.splat(0.0), speed)
}

#[inline(always)]
pub(super) fn flushed<T: Real>(velocity: Vector<T>) -> Vector<T> {
    Vector { x: flushed_number(velocity.x), y: flushed_number(velocity.y) }
}
