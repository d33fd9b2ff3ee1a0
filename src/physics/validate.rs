//! Refuses a world that cannot be simulated.

use super::{Bounds, Flight, Growth, Obstacle, ObstacleIndex, Side, Thermostat, Wall, World};
use crate::error::{Number, ensure};
use crate::{Error, Result};

/// Keeps every product in the law far from overflow and underflow.
pub(crate) const SIZES: std::ops::RangeInclusive<f64> = 1e-45..=1e45;
pub(crate) const MOST_OBSTACLES: usize = 1_000_000;

pub(crate) fn check_size(what: &str, value: f64) -> Result<()> {
    ensure!(SIZES.contains(&value), "{what} is {}: it must be a positive number, from 1e-45 to 1e45", Number(value));
    Ok(())
}

pub(crate) fn check_finite(what: &str, value: f64) -> Result<()> {
    ensure!(value.abs() <= *SIZES.end(), "{what} is {}: it must be a number from -1e45 to 1e45", Number(value));
    Ok(())
}

impl World {
    /// # Errors
    /// Names the first value that is out of range.
    pub fn validate(&self) -> Result<()> {
        check_size("the box's width", self.size.x)?;
        check_size("the box's height", self.size.y)?;
        check_finite("gravity", self.gravity)?;
        ensure!(self.gravity == 0.0 || !self.periodic.y, "gravity needs a floor: the box cannot be periodic along y");
        check_restitution(Some(self.restitution)).and(check_restitution(Some(self.wall_restitution)))?;
        for pair in &self.pair_restitutions {
            check_restitution(Some(pair.restitution)).and(check_friction(pair.friction))?;
        }
        check_friction(Some(self.friction)).and(check_friction(Some(self.wall_friction)))?;
        let beta = self.tangential_restitution;
        ensure!((-1.0..=1.0).contains(&beta), "the tangential restitution is {beta}: it must be from -1 to 1");
        let inertia = self.inertia;
        ensure!((1e-6..=1.0).contains(&inertia), "the inertia is {}: it must be from 1e-6 to 1", Number(inertia));
        ensure!(
            self.paired_species().len() < Flight::KINDS,
            "at most {} species can have a restitution or friction of their own",
            Flight::KINDS - 1
        );
        for side in Side::ALL {
            self.validate_wall(side).map_err(|error| Error::Invalid(format!("the {} wall: {error}", side.name())))?;
        }
        ensure!(self.room(0.0).size().min_element() > 0.0, "the pistons leave no room at the start");
        ensure!(self.obstacles.len() <= MOST_OBSTACLES, "there are over {MOST_OBSTACLES} obstacles");
        for (id, obstacle) in self.obstacles.iter().enumerate() {
            obstacle.validate_in(self).map_err(|error| Error::Invalid(format!("obstacle {id}: {error}")))?;
        }
        ensure!(
            !ObstacleIndex::is_too_crowded(&self.obstacles, self.size),
            "the {} obstacles are too long or too large for so many: thousands would lie near every ball",
            self.obstacles.len()
        );
        self.thermostat.map_or(Ok(()), Thermostat::validate).and(self.growth.map_or(Ok(()), Growth::validate))?;
        let guard = self.collapse_guard;
        ensure!((1e-8..=1.0).contains(&guard), "the collapse guard is {}: it must be from 1e-8 to 1", Number(guard));
        Ok(())
    }
}

pub(crate) fn check_restitution(restitution: Option<f64>) -> Result<()> {
    let e = restitution.unwrap_or(1.0);
    ensure!((0.0..=1.0).contains(&e), "the restitution is {e}: it must be from 0 to 1");
    Ok(())
}

pub(crate) fn check_friction(friction: Option<f64>) -> Result<()> {
    let friction = friction.unwrap_or(0.0);
    ensure!(friction >= 0.0, "the friction is {}: it must be 0 or more, or inf", Number(friction));
    Ok(())
}

impl World {
    pub(crate) fn validate_wall(&self, side: Side) -> Result<()> {
        let wall = self.walls[side as usize];
        let length = self.size[side.axis()];
        ensure!(
            wall == Wall::default() || !self.periodic.test(side.axis()),
            "the box is periodic there, so it has no wall"
        );
        ensure!(wall.restitution.and(wall.temperature).is_none(), "give it a restitution or a temperature, not both");
        ensure!(wall.piston.and(wall.shake).is_none(), "it can be a piston or shake, not both");
        check_restitution(wall.restitution).and(check_friction(wall.friction))?;
        check_finite("the slide", wall.slide)?;
        wall.temperature.map_or(Ok(()), |temperature| check_size("the temperature", temperature))?;
        if let Some(piston) = wall.piston {
            check_size("the piston's speed", piston.speed)?;
            let start = piston.start;
            ensure!(
                (0.0..=*SIZES.end()).contains(&start),
                "the piston's start is {}: it must be a time from 0 to 1e45",
                Number(start)
            );
            let within = |place: f64| (0.0..length).contains(&place);
            ensure!(
                within(piston.from) && piston.to.is_none_or(within),
                "the piston's `from` and `to` must be from 0 to under {}",
                Number(length)
            );
        }
        if let Some(shake) = wall.shake {
            check_size("the amplitude", shake.amplitude).and(check_size("the period", shake.period))?;
            ensure!(
                2.0 * shake.amplitude < length,
                "an amplitude of {} would cross the whole box",
                Number(shake.amplitude)
            );
        }
        Ok(())
    }
}

impl Obstacle {
    pub(crate) fn validate_in(&self, world: &World) -> Result<()> {
        ensure!(self.hollow || self.arc.is_none(), "only a hollow circle can be an arc");
        if self.hollow { self.validate_ring(world) } else { self.validate_solid(world) }?;
        check_restitution(self.restitution).and(check_friction(self.friction))
    }

    /// A shallow bowl has its centre far outside the box.
    fn validate_ring(&self, world: &World) -> Result<()> {
        ensure!(self.ends[0] == self.ends[1], "only a circle can be hollow");
        let side = world.size.max_element();
        ensure!(
            self.radius > 0.0 && self.radius <= 1e3 * side,
            "the radius is {}: it must be above 0, and at most 1000 times the box's size",
            Number(self.radius)
        );
        let [from, to] = self.arc.unwrap_or([0.0, 360.0]);
        ensure!(
            from != to && (-360.0 < to - from && to - from <= 360.0) && from.abs() <= 720.0,
            "the arc from {from} to {to} must span more than 0 and at most 360 degrees"
        );
        let bounds = self.bounds();
        ensure!(
            bounds.touches(world.bounds()) && bounds.size().max_element() <= 2.0 * side,
            "the circle must reach into the box, and be at most twice as wide"
        );
        Ok(())
    }

    fn validate_solid(&self, world: &World) -> Result<()> {
        let outside = self.ends.into_iter().find(|&end| !world.bounds().touches(Bounds::point(end)));
        ensure!(
            outside.is_none(),
            "[{}, {}] is outside the {} × {} box",
            Number(outside.unwrap_or_default().x),
            Number(outside.unwrap_or_default().y),
            Number(world.size.x),
            Number(world.size.y)
        );
        ensure!(
            (0.0..=world.size.max_element()).contains(&self.radius),
            "the radius is {}: it must be from 0 to the box's size",
            Number(self.radius)
        );
        Ok(())
    }
}
