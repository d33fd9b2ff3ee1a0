use glam::{BVec2, DVec2, IVec2};
use serde::{Deserialize, Serialize};

use super::{Growth, Obstacle, Thermostat, Wall};

/// The restitution and friction between two species, which may be the same.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PairRestitution {
    /// As in [`Ball::species`](crate::Ball::species).
    pub species: [u16; 2],
    /// From 0 to 1.
    pub restitution: f64,
    /// Their own friction; by default [`World::friction`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub friction: Option<f64>,
}

/// I/mr² of a uniform disk.
const DISK_INERTIA: f64 = 0.5;

fn disk_inertia() -> f64 {
    DISK_INERTIA
}

fn is_disk_inertia(inertia: &f64) -> bool {
    *inertia == DISK_INERTIA
}

/// For fields that files leave out.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The box `[0, size.x] × [0, size.y]`, with y up, and the laws that hold in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct World {
    /// Width and height.
    pub size: DVec2,
    /// The axes that wrap around. The others end in walls.
    pub periodic: BVec2,
    /// Acceleration along −y.
    pub gravity: f64,
    /// Parting speed over approach speed of two balls, from 0 to 1.
    pub restitution: f64,
    /// The same for a ball and a wall.
    pub wall_restitution: f64,
    /// A collision is rapid if the ball came less than this share of its radius since its last one.
    /// Slow ones in a long series of rapid collisions turn elastic, which prevents inelastic collapse.
    pub collapse_guard: f64,
    /// Exceptions to `restitution`, among at most 15 species.
    pub pair_restitutions: Vec<PairRestitution>,
    /// Left, right, bottom and top. Those of a periodic axis must be plain.
    pub walls: [Wall; 4],
    /// An obstacle's id is its index.
    pub obstacles: Vec<Obstacle>,
    /// Seeds the thermostat, and the walls that have a temperature.
    pub seed: u64,
    /// Coulomb's μ between two balls: 0 or more. An infinite one never slips.
    #[serde(default, skip_serializing_if = "is_default")]
    pub friction: f64,
    /// The same for a ball and a wall or an obstacle.
    #[serde(default, skip_serializing_if = "is_default")]
    pub wall_friction: f64,
    /// β, from −1 to 1: a contact that does not slip leaves with −β of its tangential speed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tangential_restitution: f64,
    /// I/mr² of every ball: 0.5 for a disk, 0.4 for a sphere, 1 for a ring.
    #[serde(default = "disk_inertia", skip_serializing_if = "is_disk_inertia")]
    pub inertia: f64,
    /// During growth it only sets the kT that is held, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thermostat: Option<Thermostat>,
    /// Makes the balls grow.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub growth: Option<Growth>,
}

impl World {
    /// An elastic box with four walls and no gravity.
    pub fn walled(size: DVec2) -> Self {
        Self {
            size,
            periodic: BVec2::FALSE,
            gravity: 0.0,
            restitution: 1.0,
            wall_restitution: 1.0,
            collapse_guard: 1e-2,
            pair_restitutions: Vec::new(),
            walls: Default::default(),
            obstacles: Vec::new(),
            seed: 1,
            friction: 0.0,
            wall_friction: 0.0,
            tangential_restitution: 0.0,
            inertia: DISK_INERTIA,
            thermostat: None,
            growth: None,
        }
    }

    /// An elastic box that wraps on both axes.
    pub fn periodic(size: DVec2) -> Self {
        Self { periodic: BVec2::TRUE, ..Self::walled(size) }
    }

    /// The same world with this restitution for balls and walls.
    #[must_use]
    pub fn with_restitution(self, restitution: f64) -> Self {
        Self { restitution, wall_restitution: restitution, ..self }
    }

    /// The same world with this restitution between balls. Walls follow it unless they have their own.
    pub(crate) fn with_ball_restitution(self, restitution: f64) -> Self {
        let walls_follow = self.wall_restitution == self.restitution;
        if walls_follow { self.with_restitution(restitution) } else { Self { restitution, ..self } }
    }

    /// The same world with this friction for balls and walls.
    #[must_use]
    pub fn with_friction(self, friction: f64) -> Self {
        Self { friction, wall_friction: friction, ..self }
    }

    /// The same world with this friction between balls. Walls follow it unless they have their own.
    pub(crate) fn with_ball_friction(self, friction: f64) -> Self {
        if self.wall_friction == self.friction { self.with_friction(friction) } else { Self { friction, ..self } }
    }

    /// Whether any contact has friction.
    pub fn has_friction(&self) -> bool {
        let pairs = self.pair_restitutions.iter().filter_map(|pair| pair.friction).chain([self.friction]);
        let walls = self.sides().map(|side| self.walls[side as usize].friction);
        let boundaries = walls.chain(self.obstacles.iter().map(|obstacle| obstacle.friction));
        pairs.chain(boundaries.map(|own| own.unwrap_or(self.wall_friction))).any(|friction| friction > 0.0)
    }

    /// The position brought into the box, and how many box lengths were taken off.
    #[inline(always)]
    pub fn wrap(&self, position: DVec2) -> (DVec2, IVec2) {
        let image = DVec2::select(self.periodic, (position / self.size).floor(), DVec2::ZERO);
        let wrapped = position - image * self.size;
        let inside = wrapped.clamp(DVec2::ZERO, self.size.map(f64::next_down));
        (DVec2::select(self.periodic, inside, position), image.as_ivec2())
    }

    /// The shortest way between two points that lie `offset` apart, across periodic edges if need be.
    pub fn nearest(&self, offset: DVec2) -> DVec2 {
        offset + self.shift(self.nearest_image(offset))
    }

    /// The image that brings a point at this offset nearest.
    pub(crate) fn nearest_image(&self, offset: DVec2) -> IVec2 {
        DVec2::select(self.periodic, -(offset / self.size).round(), DVec2::ZERO).as_ivec2()
    }

    /// The displacement of a periodic image.
    #[inline(always)]
    pub(crate) fn shift(&self, image: IVec2) -> DVec2 {
        image.as_dvec2() * self.size
    }

    /// Whether it has neither walls nor obstacles.
    pub(crate) fn is_boundless(&self) -> bool {
        self.periodic.all() && self.obstacles.is_empty()
    }

    /// Whether nothing but balls can push a ball.
    pub(crate) fn keeps_momentum(&self) -> bool {
        self.is_boundless() && !matches!(self.thermostat, Some(Thermostat::Langevin { .. }))
    }

    /// The degrees of freedom of so many balls' centres, over two.
    pub(crate) fn freedom(&self, balls: f64) -> f64 {
        (balls - f64::from(u8::from(self.keeps_momentum()))).max(1.0)
    }

    /// Whether the seed can change a run.
    pub(crate) fn has_noise(&self) -> bool {
        self.walls.iter().any(|wall| wall.temperature.is_some()) || self.thermostat.is_some()
    }

    /// The species that `pair_restitutions` names, in order.
    pub(crate) fn paired_species(&self) -> Vec<u16> {
        let species: std::collections::BTreeSet<_> =
            self.pair_restitutions.iter().flat_map(|pair| pair.species).collect();
        species.into_iter().collect()
    }
}
