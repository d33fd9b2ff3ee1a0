//! Starts a new stage of a simulation under other laws.

use glam::DVec2;

use crate::error::ensure;
use crate::physics::Flight;
use crate::{Ball, Error, Overrides, Result, Snapshot};

impl Snapshot {
    /// Changes the world. The clock, the counts and each ball's image count go on.
    pub(crate) fn change_world(&mut self, overrides: &Overrides) -> Result<()> {
        ensure!(
            overrides.balls.is_none() && overrides.area_fraction.is_none(),
            "a checkpoint fixes its balls, so the option `balls` and the option `area-fraction` do not apply"
        );
        ensure!(overrides.aspect.is_none(), "a checkpoint fixes its box, so the option `aspect` does not apply");
        self.enter_world(overrides.apply(self.world().clone()))
    }

    /// The same, for a whole world. In another box the balls may overlap.
    pub(super) fn enter_world(&mut self, world: crate::World) -> Result<()> {
        if world == *self.world() {
            return Ok(());
        }
        world.validate()?;
        let same_box = (world.size, world.periodic) == (self.law.size, self.law.periodic);
        let restarted = |flight: &Flight| {
            let mut ball = self.ball_of(flight);
            if !same_box {
                let (position, image) = self.law.wrap(ball.position);
                let inside = Ball { position, ..ball }.validate_in(&world);
                inside.map_err(|error| Error::Invalid(format!("ball {}: {error}", flight.id)))?;
                ball.position = position + DVec2::select(world.periodic, world.shift(image), DVec2::ZERO);
            }
            let restarted =
                Flight::new(flight.id, self.time, ball.position, ball.velocity, flight.radius, flight.mass_or_spin);
            Ok(restarted.with_collapse_state(flight))
        };
        self.flights = self.flights.iter().map(restarted).collect::<Result<_>>()?;
        self.set_world(world);
        self.measure_drift();
        Ok(())
    }
}
