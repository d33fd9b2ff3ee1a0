//! The walls of the box: when a ball meets one that stands, pushes or shakes.

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::{Flight, Law, World};

/// Pieces of a shaking wall's path that a ball within its stroke may outlast. Only one that hovers
/// at the very end of the stroke does.
const MOST_PIECES: usize = 256;

/// One of the box's four sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// x = 0
    Left,
    /// x = width
    Right,
    /// y = 0
    Bottom,
    /// y = height
    Top,
}

impl Side {
    /// In the order of [`World::walls`], which also breaks ties.
    pub const ALL: [Self; 4] = [Self::Left, Self::Right, Self::Bottom, Self::Top];

    /// The wall's name in files and messages.
    pub fn name(self) -> &'static str {
        ["left", "right", "bottom", "top"][self as usize]
    }

    #[inline(always)]
    pub(crate) fn axis(self) -> usize {
        self as usize / 2
    }

    /// Points into the box.
    #[inline(always)]
    pub(crate) fn normal(self) -> DVec2 {
        [DVec2::X, DVec2::NEG_X, DVec2::Y, DVec2::NEG_Y][self as usize]
    }
}

/// What a wall does. The default stands still and follows [`World::wall_restitution`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wall {
    /// Its own restitution.
    pub restitution: Option<f64>,
    /// Its kT. Balls leave it as if from a gas at that temperature, however they arrived.
    pub temperature: Option<f64>,
    /// Makes it move at a set speed.
    pub piston: Option<Piston>,
    /// Makes it move in and out.
    pub shake: Option<Shake>,
    /// Its own friction; by default [`World::wall_friction`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub friction: Option<f64>,
    /// Its speed along itself, towards +x or +y. It acts through friction or a temperature.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub slide: f64,
}

/// A wall that moves steadily from one distance inside the box to another, and then stands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Piston {
    /// Above 0.
    pub speed: f64,
    /// Where it starts, from its side of the box.
    #[serde(default)]
    pub from: f64,
    /// Where it stops; by default it goes on inwards until the balls jam.
    pub to: Option<f64>,
    /// When it sets out.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub start: f64,
}

/// A wall that moves from its side of the box inwards by twice the amplitude and back, along
/// parabolas that are close to a cosine.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shake {
    /// Half the stroke.
    pub amplitude: f64,
    /// The time of one stroke in and out.
    pub period: f64,
}

impl Shake {
    pub(super) fn acceleration(self) -> f64 {
        32.0 * self.amplitude / (self.period * self.period)
    }
}

/// A wall at one instant. All three point into the box.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stance {
    pub offset: f64,
    pub speed: f64,
    pub acceleration: f64,
    /// When the acceleration or the speed next jumps.
    until: f64,
}

impl Wall {
    #[inline(always)]
    pub(crate) fn moves(&self) -> bool {
        self.piston.is_some() || self.shake.is_some()
    }

    pub(crate) fn stance(&self, time: f64) -> Stance {
        if let Some(Piston { speed, from, to, start }) = self.piston {
            if time < start {
                return Stance { offset: from, until: start, ..Stance::default() };
            }
            let to = to.unwrap_or(f64::INFINITY);
            let until = start + (to - from).abs() / speed;
            let speed = speed.copysign(to - from);
            if time < until {
                return Stance { offset: from + speed * (time - start), speed, acceleration: 0.0, until };
            }
            return Stance { offset: to, until: f64::INFINITY, ..Stance::default() };
        }
        let Some(shake) = self.shake else { return Stance { until: f64::INFINITY, ..Stance::default() } };
        // Each parabola is centred on a turning point: the even ones outside, the odd ones inside.
        let half = shake.period / 2.0;
        let mut turn = (time / half).round();
        turn += f64::from(u8::from(time >= (turn + 0.5) * half));
        let inside = turn % 2.0;
        let since = time - turn * half;
        let acceleration = shake.acceleration() * (1.0 - 2.0 * inside);
        let offset = 2.0 * shake.amplitude * inside + 0.5 * acceleration * since * since;
        Stance { offset, speed: acceleration * since, acceleration, until: (turn + 0.5) * half }
    }

    /// How far into the box it comes between two times.
    pub(crate) fn deepest(&self, start: f64, end: f64) -> f64 {
        self.shake.map_or_else(|| self.stance(start).offset.max(self.stance(end).offset), |shake| 2.0 * shake.amplitude)
    }
}

/// How long a ball takes to close a gap to a plane, with this speed and acceleration towards it;
/// infinite if it never does. One that is in too deep hits at once, or when it turns back.
#[inline(always)]
pub(super) fn closing_time(gap: f64, approach: f64, pull: f64) -> f64 {
    if approach > 0.0 {
        let gap = gap.max(0.0);
        let discriminant = approach * approach + 2.0 * pull * gap;
        if pull == 0.0 {
            gap / approach
        } else if discriminant > 0.0 {
            2.0 * gap / (approach + discriminant.sqrt())
        } else {
            f64::INFINITY
        }
    } else if pull > 0.0 {
        ((approach * approach + 2.0 * pull * gap).max(0.0).sqrt() - approach) / pull
    } else {
        f64::INFINITY
    }
}

impl World {
    /// The sides that have a wall.
    #[inline(always)]
    pub(crate) fn sides(&self) -> impl Iterator<Item = Side> + use<> {
        let periodic = self.periodic;
        Side::ALL.into_iter().filter(move |side| !periodic.test(side.axis()))
    }

    /// The room between a disc and a side of the box; negative if it sticks out.
    #[inline(always)]
    pub(crate) fn side_gap(&self, position: DVec2, radius: f64, side: Side) -> f64 {
        match side {
            Side::Left | Side::Bottom => position[side.axis()] - radius,
            Side::Right | Side::Top => self.size[side.axis()] - radius - position[side.axis()],
        }
    }
}

impl Law {
    /// When the flight meets the wall; infinite if never.
    #[inline(always)]
    pub(crate) fn wall_time(&self, flight: &Flight, side: Side) -> f64 {
        if self.walls[side as usize].moves() {
            return self.moving_wall_time(flight, side);
        }
        let gap = self.side_gap(flight.position, self.swell.radius(flight, flight.time), side);
        let approach = self.swell.speed(flight) - flight.velocity.dot(side.normal());
        flight.time + closing_time(gap, approach, self.gravity * side.normal().y)
    }

    fn moving_wall_time(&self, flight: &Flight, side: Side) -> f64 {
        let wall = &self.walls[side as usize];
        let pull = self.gravity * side.normal().y;
        let mut time = flight.time;
        for _ in 0..MOST_PIECES {
            let gap = self.side_gap(flight.position_at(time, self.gravity), self.swell.radius(flight, time), side);
            let approach = self.swell.speed(flight) - flight.velocity_at(time, self.gravity).dot(side.normal());
            let stance = wall.stance(time);
            let contact = time + closing_time(gap - stance.offset, approach + stance.speed, pull + stance.acceleration);
            if contact < stance.until {
                return contact;
            }
            // A ball beyond a shaking wall's stroke can skip to when it comes back in.
            let beyond = wall.shake.map_or(0.0, |shake| gap - 2.0 * shake.amplitude);
            time =
                if beyond > 0.0 { stance.until.max(time + closing_time(beyond, approach, pull)) } else { stance.until };
            if time.is_infinite() {
                break;
            }
        }
        f64::INFINITY
    }
}
