//! Runs the growth that places a dense group.

use super::{Options, Simulation};
use crate::{Backend, Ball, Group, Result, Scene};

/// Beyond this PA/NkT, the area fraction at which the balls will jam can be told from it.
const TELLING_PRESSURE: f64 = 3000.0;

impl Scene {
    /// Adds groups of balls, clear of obstacles and of the balls that are there, as a scene file's `[[group]]` does.
    /// Groups that follow each other in one region are mixed. [`World::seed`](crate::World::seed) decides all that is
    /// random.
    ///
    /// ```
    /// use carom::{Group, Scene, World, glam::dvec2};
    ///
    /// let mut scene = Scene::new(World::periodic(dvec2(50.0, 50.0)), Vec::new());
    /// scene.add_groups(&[Group { area_fraction: Some(0.3), temperature: Some(1.0), ..Group::default() }])?;
    /// assert_eq!((scene.balls.len(), scene.max_overlap()), (955, 0.0));
    /// # Ok::<(), carom::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a value is out of range, or the balls do not fit. Nothing is changed then.
    pub fn add_groups(&mut self, groups: &[Group]) -> Result<()> {
        self.add_groups_with(groups, grow)
    }
}

/// A [`Grower`](crate::scene::Grower).
pub(crate) fn grow(scene: Scene) -> Result<Vec<Ball>, f64> {
    let wanted = scene.world.growth.and_then(|growth| growth.to).unwrap_or(1.0) * scene.world.size.element_product();
    let mut simulation = Simulation::new(scene, &Options::from(Backend::Cpu)).map_err(|_| 0.0)?;
    while let Some(drive) = simulation.drive {
        let share = simulation.discs().map(|(_, radius)| std::f64::consts::PI * radius * radius).sum::<f64>() / wanted;
        // Near a jam, PA/NkT is 2 over the share of the area that is left. Rearrangements give some more.
        if drive.is_jammed || drive.pressure > TELLING_PRESSURE && share < 1.0 - 10.0 / drive.pressure {
            return Err(share);
        }
        simulation.advance_to(drive.next).map_err(|_| share)?;
    }
    Ok(simulation.balls())
}
