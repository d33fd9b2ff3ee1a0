use std::cmp::Ordering;

use super::{Flight, Law, Motion, Real, Side};

/// [`Partner::code`] of the first wall. Obstacles follow the walls.
pub(crate) const FIRST_BOUNDARY: u32 = 1 << 31;

/// What a ball hit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Partner {
    /// The ball with this id.
    Ball(u32),
    /// A wall of the box.
    Wall(Side),
    /// The obstacle with this index.
    Obstacle(u32),
}

impl Partner {
    /// Balls sort before walls, and those before obstacles.
    #[inline(always)]
    pub(crate) fn code(self) -> u32 {
        match self {
            Self::Ball(id) => id,
            Self::Wall(side) => FIRST_BOUNDARY + side as u32,
            Self::Obstacle(id) => FIRST_BOUNDARY + 4 + id,
        }
    }

    #[inline(always)]
    pub(crate) fn from_code(code: u32) -> Self {
        match code.checked_sub(FIRST_BOUNDARY) {
            None => Self::Ball(code),
            Some(wall @ ..4) => Self::Wall(Side::ALL[wall as usize]),
            Some(other) => Self::Obstacle(other - 4),
        }
    }
}

impl std::fmt::Display for Partner {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Ball(id) => id.fmt(formatter),
            Self::Wall(side) => formatter.write_str(side.name()),
            Self::Obstacle(id) => write!(formatter, "obstacle-{id}"),
        }
    }
}

/// The order of events. Depth puts an event after the ones at the same instant that caused it, so
/// chains (a cradle, a lattice) stay causal and every scheduler agrees on them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct EventKey {
    pub time: f64,
    pub depth: u32,
    /// The lower ball id.
    pub ball: u32,
    /// [`Partner::code`] of the higher ball or the wall.
    pub partner: u32,
}

impl EventKey {
    /// Sorts before every collision at `time`.
    pub const fn first_at(time: f64) -> Self {
        Self { time, depth: 0, ball: 0, partner: 0 }
    }
}

impl Law {
    #[inline(always)]
    pub(crate) fn pair_key(&self, time: f64, a: &Flight, b: &Flight) -> EventKey {
        let depth = self.pair_depth(time, &a.motion(), &b.motion()) as u32;
        EventKey { time, depth, ball: a.id.min(b.id), partner: a.id.max(b.id) }
    }

    #[inline(always)]
    pub(super) fn boundary_key(&self, time: f64, flight: &Flight, partner: Partner) -> EventKey {
        let depth = self.depth_after(&flight.motion(), time, flight.motion().velocity.taxicab()) as u32;
        EventKey { time, depth, ball: flight.id, partner: partner.code() }
    }

    #[inline(always)]
    pub(super) fn pair_depth<T: Real>(&self, time: T, a: &Motion<T>, b: &Motion<T>) -> T {
        let speed = a.velocity.taxicab() + b.velocity.taxicab();
        self.depth_after(a, time, speed).max(self.depth_after(b, time, speed))
    }

    #[inline(always)]
    fn depth_after<T: Real>(&self, motion: &Motion<T>, time: T, speed: T) -> T {
        T::select(
            ((time - motion.time) * speed).at_most(motion.radius * self.chain_gap),
            motion.depth + 1.0,
            time.splat(0.0),
        )
    }
}

impl Eq for EventKey {}

impl Ord for EventKey {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        // Times are never negative, so their bits sort as they do.
        let fields = |key: &Self| (key.time.to_bits(), key.depth, key.ball, key.partner);
        fields(self).cmp(&fields(other))
    }
}

impl PartialOrd for EventKey {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
