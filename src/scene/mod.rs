//! What to simulate: a box and its balls, and the recipes that make them.

mod build;
mod builtin;
mod color;
mod compact;
mod fill;
mod fixtures;
mod group;
mod lattice;
mod recipe;
mod region;
pub(crate) mod revise;
mod scatter;
mod stage;
pub(crate) mod view;

use std::f64::consts::PI;

pub(crate) use build::Imported;
pub(crate) use compact::Grower;
use glam::DVec2;
pub use group::{Arrangement, Colors, Group, Spread};
pub(crate) use recipe::check_scene_length;
pub use recipe::{Overrides, Recipe};
pub use region::Region;

use crate::error::ensure;
use crate::memory::check_room;
use crate::physics::{Bounds, Growth, Law, ObstacleIndex, Piston, World};
use crate::state::max_overlap;
use crate::{Ball, Error, Result, Snapshot};

/// A box and the balls in it. A ball's id is its index.
#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    /// The box and its laws.
    pub world: World,
    /// The balls at time 0.
    pub balls: Vec<Ball>,
    /// The names of the kinds of ball.
    pub species: Vec<String>,
}

/// The species of a ball that names none.
pub(crate) const PLAIN_SPECIES: &str = "ball";

impl Scene {
    /// A scene with one species.
    pub fn new(world: World, balls: Vec<Ball>) -> Self {
        Self { world, balls, species: vec![PLAIN_SPECIES.into()] }
    }

    /// The deepest overlap of two balls, or of a ball and a boundary, as a share of the contact
    /// distance. Overlapping balls run all the same: they bounce if they approach, and else part.
    pub fn max_overlap(&self) -> f64 {
        // Only the shape of the world matters here, and the rest of it need not be valid.
        let law = Law::new(World { pair_restitutions: Vec::new(), ..self.world.clone() }, DVec2::ZERO);
        max_overlap(&law, self.balls.iter().map(|ball| (ball.position, ball.radius)), 0.0)
    }

    /// # Errors
    /// Names the first value that is out of range, and its ball.
    pub fn validate(&self) -> Result<()> {
        self.world.validate()?;
        check_room(self.balls.len() as u64)?;
        for (id, ball) in self.balls.iter().enumerate() {
            ball.validate_in(&self.world).map_err(|error| Error::Invalid(format!("ball {id}: {error}")))?;
            ensure!(usize::from(ball.species) < self.species.len(), "ball {id}: there is no species {}", ball.species);
        }
        if let Some((id, error)) = first_buried(&self.world, self.balls.iter().map(|ball| ball.position)) {
            return Err(Error::Invalid(format!("ball {id}: {error}")));
        }
        let cover = self.balls.iter().map(|ball| PI * ball.radius * ball.radius).sum::<f64>()
            / self.world.size.element_product();
        ensure!(cover <= 1.0, "too many balls for the box: they have {cover:.3} times its area");
        Ok(())
    }
}

/// The first of these points that lies inside a solid circle, and what to do about that. The world must be valid.
fn first_buried(world: &World, points: impl IntoIterator<Item = DVec2>) -> Option<(usize, Error)> {
    world.obstacles.iter().find(|obstacle| obstacle.is_solid_circle())?;
    let index = ObstacleIndex::new(&world.obstacles, world.size);
    points.into_iter().enumerate().find_map(|(place, point)| {
        let mut around = None;
        index.near(world, Bounds::point(point), |id, image| {
            let obstacle = &world.obstacles[id as usize];
            if obstacle.is_solid_circle() && obstacle.away(point - world.shift(image)).length() < obstacle.radius {
                around = Some(id);
            }
        });
        let id = around?;
        let remedy = "to keep balls within it, give it `hollow = true`";
        Some((place, Error::Invalid(format!("{point} is inside obstacle {id}, a solid circle; {remedy}"))))
    })
}

impl TryFrom<Scene> for Snapshot {
    type Error = Error;

    /// The scene at time 0, if it is valid.
    fn try_from(scene: Scene) -> Result<Self> {
        scene.validate()?;
        let start = Self::at_start(scene.world, &scene.balls, scene.species);
        start.check_growth().map(|()| start)
    }
}

impl Snapshot {
    /// The scene that starts where this stands, with the clock at 0.
    pub fn to_scene(&self) -> Scene {
        let mut world = self.world().clone();
        for wall in &mut world.walls {
            wall.piston = wall.piston.map(|piston| Piston {
                from: wall.stance(self.time).offset,
                start: (piston.start - self.time).max(0.0),
                ..piston
            });
        }
        let swell = self.law.swell;
        let rate = swell.rate / swell.scale(self.time);
        world.growth = world.growth.filter(|_| swell.is_under_way()).map(|growth| Growth { rate, ..growth });
        let mut balls = self.balls();
        balls.iter_mut().for_each(|ball| ball.position = world.wrap(ball.position).0);
        Scene { world, balls, species: self.species.clone() }
    }
}

/// The index of a species, which is added if it is new; `None` if there are too many.
pub(crate) fn species_index(names: &mut Vec<String>, name: &str) -> Option<u16> {
    const MOST_SPECIES: usize = 1000;
    let index = names.iter().position(|known| known == name).unwrap_or(names.len());
    if index == MOST_SPECIES {
        return None;
    }
    if index == names.len() {
        names.push(name.into());
    }
    Some(index as u16)
}
