//! What a user changes. Each says only its own part, so that it can be made again under other laws.

use std::borrow::Cow;

use crate::state::Editor;
use crate::{Ball, Edit, Obstacle, Piston, Result, Side, Snapshot, Thermostat, World};

/// What sliders set, and what a restart keeps.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Laws {
    /// As in [`World`].
    pub restitution: f64,
    /// As in [`World`].
    pub wall_restitution: f64,
    /// As in [`World`].
    pub friction: f64,
    /// As in [`World`].
    pub wall_friction: f64,
    /// As in [`World`].
    pub gravity: f64,
}

impl Laws {
    pub(super) fn of(&World { restitution, wall_restitution, friction, wall_friction, gravity, .. }: &World) -> Self {
        Self { restitution, wall_restitution, friction, wall_friction, gravity }
    }

    pub(super) fn applied_to(self, scene: &Snapshot) -> Result<Snapshot> {
        let mut changed = scene.clone();
        if self != Self::of(scene.world()) {
            Editor::default().apply(&mut changed, &Edit::World(self.put_in(scene.world()).into()))?;
        }
        Ok(changed)
    }

    fn put_in(self, world: &World) -> World {
        let Self { restitution, wall_restitution, friction, wall_friction, gravity } = self;
        World { restitution, wall_restitution, friction, wall_friction, gravity, ..world.clone() }
    }
}

/// A change to the present.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// Any edit.
    Edit(Edit),
    /// Sets the laws.
    Laws(Laws),
    /// Replaces the ball with this id.
    Ball(u32, Ball),
    /// Replaces or removes the obstacle with this id, or adds one if there is none.
    Obstacle(usize, Option<Obstacle>),
    /// Sends a wall from where it is to this distance from its side of the box.
    Piston {
        /// Which wall.
        side: Side,
        /// Where it stops.
        to: f64,
        /// Above 0.
        speed: f64,
    },
    /// Sets the thermostat, or switches it off.
    Thermostat(Option<Thermostat>),
}

impl Change {
    /// Holds kT at this value: with the world's thermostat if that aims at one, and else by rescaling.
    pub fn holding(world: &World, temperature: f64) -> Self {
        Self::Thermostat(Some(match world.thermostat {
            Some(Thermostat::Langevin { rate, interval, .. }) => Thermostat::Langevin { temperature, rate, interval },
            Some(Thermostat::Rescale { interval, .. }) => Thermostat::Rescale { temperature, interval },
            _ => Thermostat::Rescale { temperature, interval: None },
        }))
    }

    pub(super) fn sets_a_law(&self) -> bool {
        matches!(self, Self::Laws(_) | Self::Edit(Edit::Gravity(_) | Edit::Restitution(_) | Edit::Friction(_)))
    }

    /// The edits that make it. If the first succeeds, all do.
    pub(super) fn edits(&self, present: &Snapshot) -> Result<Cow<'_, [Edit]>> {
        let world_with = |change: &dyn Fn(&mut World)| {
            let mut world = present.world().clone();
            change(&mut world);
            vec![Edit::World(world.into())]
        };
        Ok(Cow::Owned(match *self {
            Self::Edit(ref edit) => return Ok(Cow::Borrowed(std::slice::from_ref(edit))),
            Self::Laws(laws) => vec![Edit::World(laws.put_in(present.world()).into())],
            Self::Ball(id, ball) => replacement(present, id, ball)?,
            Self::Obstacle(id, obstacle) => world_with(&|world| {
                let count = world.obstacles.len();
                world.obstacles.splice(id.min(count)..(id + 1).min(count), obstacle);
            }),
            Self::Piston { side, to, speed } => world_with(&|world| {
                let wall = &mut world.walls[side as usize];
                let start = present.time();
                wall.piston = Some(Piston { speed, from: wall.stance(start).offset, to: Some(to), start });
            }),
            Self::Thermostat(thermostat) => world_with(&|world| world.thermostat = thermostat),
        }))
    }
}

fn replacement(present: &Snapshot, id: u32, ball: Ball) -> Result<Vec<Edit>> {
    let old = present.ball(id)?;
    if ball == (Ball { velocity: ball.velocity, ..old }) {
        return Ok(vec![Edit::Throw(id, ball.velocity)]);
    }
    let edits = vec![Edit::Remove(id), Edit::Add(ball)];
    let mut trial = present.clone();
    let mut editor = Editor::default();
    edits.iter().try_for_each(|edit| editor.apply(&mut trial, edit)).map(|()| edits)
}
