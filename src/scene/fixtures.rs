//! The parts of a scene file besides its balls: walls, obstacles, pairs of species and ball files.

use std::path::PathBuf;

use glam::DVec2;
use serde::Deserialize;
use toml::Spanned;

use super::{Recipe, Scene};
use crate::error::ensure;
use crate::physics::validate::{MOST_OBSTACLES, SIZES, check_friction, check_restitution};
use crate::physics::{Obstacle, PairRestitution, Side, Wall, World};
use crate::{Error, Result};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Walls {
    left: Option<Spanned<Wall>>,
    right: Option<Spanned<Wall>>,
    bottom: Option<Spanned<Wall>>,
    top: Option<Spanned<Wall>>,
}

impl Walls {
    pub fn each(&self) -> [Option<&Spanned<Wall>>; 4] {
        [&self.left, &self.right, &self.bottom, &self.top].map(Option::as_ref)
    }
}

/// Copies of an obstacle: so many, each one step further. Several of these make a lattice.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Repeat {
    count: u32,
    step: DVec2,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Segment {
    from: DVec2,
    to: DVec2,
    #[serde(default)]
    thickness: f64,
    restitution: Option<f64>,
    friction: Option<f64>,
    #[serde(default)]
    repeat: Vec<Repeat>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Circle {
    #[serde(alias = "centre", alias = "center")]
    position: DVec2,
    radius: f64,
    hollow: Option<bool>,
    from: Option<f64>,
    to: Option<f64>,
    restitution: Option<f64>,
    friction: Option<f64>,
    #[serde(default)]
    repeat: Vec<Repeat>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PairEntry {
    species: [String; 2],
    restitution: Option<f64>,
    friction: Option<f64>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Import {
    pub path: PathBuf,
    pub frame: Option<u64>,
    pub radius: Option<f64>,
}

fn add(world: &mut World, obstacle: Obstacle, repeats: &[Repeat]) -> Result<()> {
    let copies: f64 = repeats.iter().map(|repeat| f64::from(repeat.count.max(1))).product();
    ensure!(
        world.obstacles.len() as f64 + copies <= MOST_OBSTACLES as f64,
        "there are over {MOST_OBSTACLES} obstacles"
    );
    let shifts = repeats.iter().fold(vec![DVec2::ZERO], |shifts, repeat| {
        (0..repeat.count)
            .flat_map(|copy| shifts.iter().map(move |shift| shift + repeat.step * f64::from(copy)))
            .collect()
    });
    for shift in shifts {
        let copy = Obstacle { ends: obstacle.ends.map(|end| end + shift), ..obstacle };
        copy.validate_in(world)?;
        world.obstacles.push(copy);
    }
    Ok(())
}

impl Recipe {
    /// The ball files that the scene reads.
    pub fn imports(&self) -> impl Iterator<Item = PathBuf> {
        self.import_entries().map(|entry| entry.0)
    }

    /// The path, the frame and the radius of each `[[file]]`.
    pub(crate) fn import_entries(&self) -> impl Iterator<Item = (PathBuf, Option<u64>, Option<f64>)> {
        let imports = self.file.file.iter().map(Spanned::get_ref);
        imports.map(|import| (self.path.with_file_name("").join(&import.path), import.frame, import.radius))
    }

    /// Checks the world before its box is fitted to the balls, so a size that is still to come passes.
    pub(super) fn check_walls(&self, world: &World, sized: bool) -> Result<()> {
        self.file.thermostat.iter().try_for_each(|part| part.get_ref().validate().map_err(self.blame(part)))?;
        self.file.growth.iter().try_for_each(|part| part.get_ref().validate().map_err(self.blame(part)))?;
        let size = if !sized { DVec2::splat(*SIZES.end()) } else { world.size };
        let world = World { size, ..world.clone() };
        World { walls: Default::default(), ..world.clone() }.validate()?;
        for (side, wall) in Side::ALL.into_iter().zip(self.file.wall.each()) {
            wall.map_or(Ok(()), |wall| world.validate_wall(side).map_err(self.blame(wall)))?;
        }
        world.validate()
    }

    pub(super) fn add_fixtures(&self, world: &mut World) -> Result<()> {
        for part in &self.file.segment {
            let Segment { from, to, thickness, restitution, friction, ref repeat } = *part.get_ref();
            add(
                world,
                Obstacle { ends: [from, to], radius: thickness / 2.0, restitution, friction, ..Obstacle::default() },
                repeat,
            )
            .map_err(self.blame(part))?;
        }
        for part in &self.file.circle {
            let Circle { position, radius, hollow, from, to, restitution, friction, ref repeat } = *part.get_ref();
            if from.is_some() != to.is_some() {
                return Err(self.blame(part)(Error::Invalid("an arc needs both `from` and `to`, in degrees".into())));
            }
            let arc = from.zip(to).map(Into::into);
            let hollow = hollow.unwrap_or(arc.is_some());
            add(world, Obstacle { ends: [position; 2], radius, restitution, friction, hollow, arc }, repeat)
                .map_err(self.blame(part))?;
        }
        world.validate()
    }

    pub(super) fn add_pairs(&self, scene: &mut Scene) -> Result<()> {
        for part in &self.file.pair {
            let index = |name: &String| {
                let unknown = || {
                    Error::Invalid(format!("no ball has the species '{name}'; there are: {}", scene.species.join(", ")))
                };
                scene
                    .species
                    .iter()
                    .position(|known| known == name)
                    .map(|index| index as u16)
                    .ok_or_else(unknown)
                    .map_err(self.blame(part))
            };
            let PairEntry { species: [ref a, ref b], restitution, friction } = *part.get_ref();
            let empty = || Error::Invalid("give the pair a restitution or a friction".into());
            let checked = restitution.or(friction).ok_or_else(empty).and(check_restitution(restitution));
            checked.and(check_friction(friction)).map_err(self.blame(part))?;
            let pair = PairRestitution {
                species: [index(a)?, index(b)?],
                restitution: restitution.unwrap_or(scene.world.restitution),
                friction,
            };
            scene.world.pair_restitutions.push(pair);
        }
        self.file.pair.last().map_or(Ok(()), |last| scene.world.validate().map_err(self.blame(last)))
    }
}
