//! What goes into the collision log.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::error::ensure;
use crate::{Collision, Error, Partner, Result, Snapshot};

/// Which rows and columns the collision log has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct LogOptions {
    /// Keeps only the collisions with one of these: a ball's id, a boundary's name in the log, or `balls`, `walls`
    /// or `obstacles`. With none, it keeps all.
    pub with: Vec<String>,
    /// Adds the normal, and both partners' velocities and spins before and after.
    pub velocities: bool,
}

/// [`LogOptions::with`], ready for use.
#[derive(Clone, Debug)]
pub struct LogFilter {
    /// All balls, all walls and all obstacles.
    kinds: [bool; 3],
    codes: BTreeSet<u32>,
}

impl LogFilter {
    /// # Errors
    /// If a name is not one of the scene's.
    pub fn new(names: &[String], scene: &Snapshot) -> Result<Self> {
        const KINDS: [&str; 3] = ["balls", "walls", "obstacles"];
        let world = scene.world();
        let mut filter = Self { kinds: [names.is_empty(); 3], codes: BTreeSet::new() };
        for name in names {
            let word = name.trim().to_lowercase();
            let wall = world.sides().find(|side| side.name() == word).map(Partner::Wall);
            let number = word.strip_prefix("obstacle-").and_then(|number| number.parse::<u32>().ok());
            let obstacle = number.filter(|&id| (id as usize) < world.obstacles.len()).map(Partner::Obstacle);
            let ball = word.parse().ok().filter(|&id| scene.ball(id).is_ok()).map(Partner::Ball);
            if let Some(kind) = KINDS.iter().position(|kind| *kind == word) {
                let exists = [true, !world.periodic.all(), !world.obstacles.is_empty()][kind];
                ensure!(exists, "the scene has no {word} to log collisions with");
                filter.kinds[kind] = true;
                continue;
            }
            let partner = wall.or(obstacle).or(ball).ok_or_else(|| {
                let choices =
                    "a ball's id, a wall such as left, an obstacle such as obstacle-0, or balls, walls or obstacles";
                Error::Invalid(format!("the scene has no '{name}' to log collisions with; name {choices}"))
            })?;
            filter.codes.insert(partner.code());
        }
        Ok(filter)
    }

    /// Whether the log has this collision.
    pub fn admits(&self, collision: &Collision) -> bool {
        let kind = match collision.partner {
            Partner::Ball(_) => 0,
            Partner::Wall(_) => 1,
            Partner::Obstacle(_) => 2,
        };
        self.kinds[kind] || self.codes.contains(&collision.partner.code()) || self.codes.contains(&collision.ball)
    }
}
