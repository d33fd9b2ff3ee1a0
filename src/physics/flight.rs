use std::ops::{BitAnd, Shr};

use bytemuck::{Pod, Zeroable};
use glam::DVec2;

use super::guard::{PEAK_CODES, PEAK_UNIT};
use super::motion::flushed;
use super::{Motion, Real};

/// A ball as it left its last collision. Only a collision or an edit rewrites it; stepping,
/// drawing and saving evaluate it. It fills exactly one cache line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Flight {
    /// Never wrapped into a periodic box.
    pub position: DVec2,
    pub velocity: DVec2,
    pub time: f64,
    pub radius: f64,
    /// The spin in a rough world, and else the mass. Read it with [`Law::mass`](super::Law::mass) and
    /// [`Law::spin`](super::Law::spin).
    pub mass_or_spin: f64,
    pub id: u32,
    /// From the top: the ball's kind, [`Motion::depth`] and [`Motion::guard`].
    counters: u32,
}

/// The depth and the guard in a flight's counters, for one flight or for one in each lane.
#[inline(always)]
pub(crate) fn unpack_counters<U: Copy + Shr<u32, Output = U> + BitAnd<u64, Output = U>>(counters: U) -> [U; 2] {
    [counters >> Flight::GUARD_BITS & u64::from(Flight::MAX_DEPTH), counters & ((1 << Flight::GUARD_BITS) - 1)]
}

impl<T: Real> Motion<T> {
    /// The reverse of [`unpack_counters`], as a whole number.
    #[inline(always)]
    pub fn packed_counters(&self) -> T {
        self.depth * f64::from(1 << Flight::GUARD_BITS) + self.guard
    }
}

impl Flight {
    pub const NOWHERE: u32 = u32::MAX;
    pub const GUARD_BITS: u32 = (PEAK_UNIT * PEAK_CODES).ilog2();
    /// Balls of one kind have the same restitutions.
    pub const KINDS: usize = 16;
    const KIND_SHIFT: u32 = u32::BITS - Self::KINDS.ilog2();
    pub const KIND_MASK: u32 = u32::MAX << Self::KIND_SHIFT;
    pub const MAX_DEPTH: u32 = !Self::KIND_MASK >> Self::GUARD_BITS;

    /// A rough world must still [`enrol`](super::Law::enrol) it.
    pub fn new(id: u32, time: f64, position: DVec2, velocity: DVec2, radius: f64, mass: f64) -> Self {
        Self { position, velocity: flushed(velocity.into()).into(), time, radius, mass_or_spin: mass, id, counters: 0 }
    }

    #[inline(always)]
    pub fn holding(self, mass_or_spin: f64) -> Self {
        Self { mass_or_spin, ..self }
    }

    #[inline(always)]
    pub fn motion(&self) -> Motion<f64> {
        Motion {
            position: self.position.into(),
            velocity: self.velocity.into(),
            time: self.time,
            radius: self.radius,
            mass_or_spin: self.mass_or_spin,
            depth: self.depth().into(),
            guard: self.guard().into(),
        }
    }

    /// The same ball on a new flight.
    #[inline(always)]
    pub fn with(&self, motion: &Motion<f64>) -> Self {
        let counters = motion.packed_counters() as u32 | self.counters & Self::KIND_MASK;
        Self {
            position: motion.position.into(),
            velocity: motion.velocity.into(),
            time: motion.time,
            mass_or_spin: motion.mass_or_spin,
            counters,
            ..*self
        }
    }

    #[inline(always)]
    pub fn position_at(&self, time: f64, gravity: f64) -> DVec2 {
        self.motion().position_at(time, gravity).into()
    }

    #[inline(always)]
    pub fn velocity_at(&self, time: f64, gravity: f64) -> DVec2 {
        self.motion().velocity_at(time, gravity).into()
    }

    #[inline(always)]
    pub fn depth(&self) -> u32 {
        unpack_counters(u64::from(self.counters))[0] as u32
    }

    #[inline(always)]
    pub fn guard(&self) -> u32 {
        unpack_counters(u64::from(self.counters))[1] as u32
    }

    /// `None` if one is out of range.
    pub fn with_counters(self, depth: u32, guard: u32) -> Option<Self> {
        let fits = depth <= Self::MAX_DEPTH && guard < 1 << Self::GUARD_BITS;
        fits.then(|| self.with(&Motion { depth: depth.into(), guard: guard.into(), ..self.motion() }))
    }

    #[inline(always)]
    pub fn kind(&self) -> usize {
        (self.counters >> Self::KIND_SHIFT) as usize
    }

    #[must_use]
    pub fn of_kind(self, kind: u32) -> Self {
        Self { counters: self.counters & !Self::KIND_MASK | kind << Self::KIND_SHIFT, ..self }
    }

    /// Where the flight with each id stands; [`NOWHERE`](Self::NOWHERE) for an id that no ball has.
    pub fn places_by_id(flights: &[Self]) -> Vec<u32> {
        let mut places = vec![Self::NOWHERE; flights.len()];
        for (place, flight) in (0..).zip(flights) {
            if flight.id as usize >= places.len() {
                places.resize(flight.id as usize + 1, Self::NOWHERE);
            }
            places[flight.id as usize] = place;
        }
        places
    }

    /// Of these fields in this order, however they lie in memory: users compare hashes across versions.
    #[inline(always)]
    pub fn hash(&self) -> u64 {
        let Self { position, velocity, time, radius, mass_or_spin: mass, id, counters } = *self;
        // The depth starts at bit 6, and the guard lies around it.
        let guard = (self.guard() % 64) | (self.guard() / 64) << (6 + Self::MAX_DEPTH.count_ones());
        let tags = u64::from(id) | u64::from(counters & Self::KIND_MASK | self.depth() << 6 | guard) << 32;
        let [x, y, vx, vy, time, radius, mass] =
            [position.x, position.y, velocity.x, velocity.y, time, radius, mass].map(f64::to_bits);
        xxhash_rust::xxh3::xxh3_64([x, y, vx, vy, time, radius, mass, tags].map(u64::to_le_bytes).as_flattened())
    }
}
