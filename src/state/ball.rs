use glam::DVec2;

use super::Color;
use crate::Result;
use crate::error::{Number, ensure};
use crate::physics::validate::{check_finite, check_size};
use crate::physics::{Bounds, Flight, Law, World};

/// Beyond this a radius is lost in the rounding of a position.
const BOX_OVER_RADIUS: f64 = 1e12;

/// One ball. Units are the user's. More fields may come, so end it with `..Ball::default()`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ball {
    /// Its centre.
    pub position: DVec2,
    /// Its velocity.
    pub velocity: DVec2,
    /// Radians a unit of time, counter-clockwise.
    pub spin: f64,
    /// Above 0.
    pub radius: f64,
    /// Above 0.
    pub mass: f64,
    /// How it is drawn.
    pub color: Color,
    /// An index into [`Scene::species`](crate::Scene::species).
    pub species: u16,
}

impl Default for Ball {
    /// At rest at the origin, with diameter 1 and mass 1.
    fn default() -> Self {
        Self {
            position: DVec2::ZERO,
            velocity: DVec2::ZERO,
            spin: 0.0,
            radius: 0.5,
            mass: 1.0,
            color: Color::PALETTE[0],
            species: 0,
        }
    }
}

impl Ball {
    /// Its flight from `time` on. The law takes note of its mass or spin.
    pub(crate) fn launch(&self, law: &mut Law, id: u32, time: f64) -> Flight {
        let scale = law.swell.scale(time);
        let flight = Flight::new(id, time, self.position, self.velocity, self.radius / scale, self.mass);
        law.enrol(flight.of_kind(law.kind_of(self.species)), self.spin * scale)
    }

    /// Checks what does not depend on the box.
    pub(crate) fn validate(&self) -> Result<()> {
        for (what, value) in
            [("x", self.position.x), ("y", self.position.y), ("vx", self.velocity.x), ("vy", self.velocity.y)]
        {
            check_finite(what, value)?;
        }
        check_finite("the spin", self.spin)?;
        check_size("the radius", self.radius)?;
        check_size("the mass", self.mass)
    }

    pub(crate) fn validate_in(&self, world: &World) -> Result<()> {
        self.validate()?;
        let position = self.position;
        let size = world.size;
        ensure!(
            position.min_element() >= 0.0 && position.cmple(size).all(),
            "({}, {}) is outside the {} × {} box; move the ball or enlarge the box",
            Number(position.x),
            Number(position.y),
            Number(size.x),
            Number(size.y)
        );
        let moving = world.walls.iter().any(|wall| wall.piston.is_some());
        ensure!(!moving || world.room(0.0).touches(Bounds::point(position)), "{position} is behind a piston");
        self.validate_size_in(world)
    }

    pub(crate) fn validate_size_in(&self, world: &World) -> Result<()> {
        let radius = self.radius;
        let size = world.size;
        ensure!(
            2.0 * radius <= size.min_element(),
            "a radius of {} does not fit in the {} × {} box",
            Number(radius),
            Number(size.x),
            Number(size.y)
        );
        ensure!(
            size.max_element() <= BOX_OVER_RADIUS * radius,
            "the box is over 1e12 times the radius of {}",
            Number(radius)
        );
        Ok(())
    }
}
