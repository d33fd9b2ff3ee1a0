//! Scene files, and what the command line may change in them.

use std::path::{Path, PathBuf};

use glam::{BVec2, DVec2};
use serde::Deserialize;
use serde::de::IntoDeserializer;
use toml::Spanned;

use super::Imported;
use super::color::Named;
use super::fixtures::{Circle, Import, PairEntry, Segment, Walls};
use super::group::Group;
use super::view::{Presentation, SceneView};
use crate::error::ensure;
use crate::memory::check_memory;
use crate::physics::{Growth, Thermostat, World, direction};
use crate::{Ball, Color};
use crate::{Error, Result};

const VERSION: u32 = 1;
/// Room for a million balls or obstacles, each written out in full.
const MOST_BYTES: u64 = 200_000_000;
/// The parser takes about this much for each byte of text.
const MEMORY_A_BYTE: u64 = 40;

/// Refuses a scene file that is too long, before it is read.
pub(crate) fn check_scene_length(path: &Path, bytes: u64) -> Result<()> {
    let fault = |cause: &dyn std::fmt::Display| {
        let message = format!("{cause}; put the balls in a table, and name that in a [[file]]");
        Error::File { path: path.into(), line: None, message }
    };
    if bytes > MOST_BYTES {
        return Err(fault(&format_args!("a scene file may have up to {} MB", MOST_BYTES / 1_000_000)));
    }
    check_memory("reading it", MEMORY_A_BYTE * bytes).map_err(|error| fault(&error))
}

/// Values that replace a scene file's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overrides {
    /// The number of balls. The groups keep their proportions.
    pub balls: Option<u64>,
    /// The share of the box that the groups cover.
    pub area_fraction: Option<f64>,
    /// Seeds all that is random.
    pub seed: Option<u64>,
    /// The box's width and height.
    pub size: Option<DVec2>,
    /// The box's width over its height. Its area stays the same.
    pub aspect: Option<f64>,
    /// Whether the box wraps. Under gravity only x does.
    pub periodic: Option<bool>,
    /// See [`World::restitution`]. Walls follow it unless they have their own.
    pub restitution: Option<f64>,
    /// See [`World::wall_restitution`].
    pub wall_restitution: Option<f64>,
    /// See [`World::gravity`].
    pub gravity: Option<f64>,
    /// See [`World::collapse_guard`].
    pub collapse_guard: Option<f64>,
    /// See [`World::friction`]. Walls follow it unless they have their own.
    pub friction: Option<f64>,
    /// See [`World::wall_friction`].
    pub wall_friction: Option<f64>,
}

impl Overrides {
    /// The world with these values put in.
    pub fn apply(&self, world: World) -> World {
        let gravity = self.gravity.unwrap_or(world.gravity);
        let periodic = self.periodic.map_or(world.periodic, BVec2::splat);
        // Gravity that the command line adds, or adds wrapping to, brings its floor along.
        let floor = gravity != 0.0 && (self.gravity.is_some() || self.periodic.is_some());
        let restitution = self.restitution.unwrap_or(world.restitution);
        let friction = self.friction.unwrap_or(world.friction);
        let world = world.with_ball_restitution(restitution).with_ball_friction(friction);
        World {
            size: self.size.unwrap_or(world.size),
            periodic: BVec2::new(periodic.x, periodic.y && !floor),
            gravity,
            wall_restitution: self.wall_restitution.unwrap_or(world.wall_restitution),
            wall_friction: self.wall_friction.unwrap_or(world.wall_friction),
            collapse_guard: self.collapse_guard.unwrap_or(world.collapse_guard),
            seed: self.seed.unwrap_or(world.seed),
            ..world
        }
    }
}

/// A scene file: how to make a [`Scene`](crate::Scene). `docs/scenes.md` describes the format.
#[derive(Clone, Debug)]
pub struct Recipe {
    pub(super) file: SceneFile,
    pub(super) path: PathBuf,
    text: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SceneFile {
    #[expect(dead_code, reason = "checked before the rest is read")]
    version: u32,
    #[serde(default)]
    description: String,
    seed: Option<u64>,
    /// Time units to show in a second.
    playback_speed: Option<f64>,
    #[serde(default)]
    gravity: f64,
    restitution: Option<f64>,
    pub wall_restitution: Option<f64>,
    collapse_guard: Option<f64>,
    #[serde(default)]
    friction: f64,
    pub wall_friction: Option<f64>,
    #[serde(default)]
    tangential_restitution: f64,
    inertia: Option<f64>,
    #[serde(rename = "box", default = "no_shape")]
    pub shape: Spanned<Shape>,
    #[serde(default)]
    pub ball: Vec<Spanned<Single>>,
    #[serde(default)]
    pub group: Vec<Spanned<Group>>,
    #[serde(default)]
    pub file: Vec<Spanned<Import>>,
    #[serde(default)]
    pub wall: Walls,
    #[serde(default)]
    pub segment: Vec<Spanned<Segment>>,
    #[serde(default)]
    pub circle: Vec<Spanned<Circle>>,
    #[serde(default)]
    pub pair: Vec<Spanned<PairEntry>>,
    pub thermostat: Option<Spanned<Thermostat>>,
    pub growth: Option<Spanned<Growth>>,
    pub view: Option<Spanned<SceneView>>,
}

fn no_shape() -> Spanned<Shape> {
    Spanned::new(0..0, Shape::default())
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Shape {
    pub size: Option<[f64; 2]>,
    pub area_fraction: Option<f64>,
    pub aspect: Option<f64>,
    periodic: Option<Periodic>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(untagged, expecting = "expected true, false, or one of them for each axis: [true, false]")]
enum Periodic {
    Both(bool),
    Each([bool; 2]),
}

/// A `[[ball]]` of a scene file.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Single {
    position: [f64; 2],
    velocity: Option<[f64; 2]>,
    speed: Option<f64>,
    angle: Option<f64>,
    #[serde(default)]
    spin: f64,
    radius: Option<f64>,
    mass: Option<f64>,
    color: Option<Named>,
    pub species: Option<String>,
}

impl Single {
    pub fn ball(&self, species: u16) -> Result<Ball> {
        ensure!(
            self.velocity.and(self.speed.or(self.angle)).is_none(),
            "give a velocity, or a speed and an angle, not both"
        );
        ensure!(self.speed.is_some() || self.angle.is_none(), "an angle needs a speed");
        let polar = direction(self.angle.unwrap_or(0.0)) * self.speed.unwrap_or(0.0);
        let plain = Ball::default();
        Ok(Ball {
            position: self.position.into(),
            velocity: self.velocity.map_or(polar, DVec2::from),
            spin: self.spin,
            radius: self.radius.unwrap_or(plain.radius),
            mass: self.mass.unwrap_or(plain.mass),
            color: self.color.map_or(Color::of_species(species), |named| named.0),
            species,
        })
    }
}

impl Recipe {
    /// Reads a scene file's text. `path` names it in errors.
    ///
    /// # Errors
    /// With the line, if the text is not a scene file that this version can read.
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        check_scene_length(path, text.len() as u64)?;
        let fault = |offset: Option<usize>, message: String| fault_at(path, text, offset, message);
        let misread =
            |error: toml::de::Error| fault(error.span().map(|span| span.start), with_nearest_name(error.message()));
        let table = toml::de::DeTable::parse(text).map_err(misread)?;
        let version = table.get_ref().get("version").map(|value| u32::deserialize(value.clone().into_deserializer()));
        match version.transpose().map_err(misread)? {
            Some(VERSION) => {}
            Some(version) => {
                return Err(fault(
                    None,
                    format!("this is a version {version} scene, and this carom reads version {VERSION}"),
                ));
            }
            None => return Err(fault(None, format!("a scene file starts with the line: version = {VERSION}"))),
        }
        let file = SceneFile::deserialize(table.into_deserializer()).map_err(misread)?;
        if let Some(view) = &file.view {
            view.get_ref().validate().map_err(|error| fault(Some(view.span().start), error.to_string()))?;
        }
        Ok(Self { file, path: path.into(), text: text.into() })
    }

    /// What the scene shows, in a line.
    pub fn description(&self) -> &str {
        &self.file.description
    }

    /// What the file says about how to show the scene.
    pub fn presentation(&self) -> Presentation {
        Presentation {
            description: self.file.description.clone(),
            playback_speed: self.playback_speed(),
            view: self.file.view.as_ref().map(|view| view.get_ref().clone()).unwrap_or_default(),
        }
    }

    /// Whether the seed can change its balls.
    pub fn has_random_balls(&self) -> bool {
        self.file.group.len() > 1 || self.file.group.iter().any(|group| group.get_ref().is_random())
    }

    /// Time units to show in a second, if the file says.
    pub fn playback_speed(&self) -> Option<f64> {
        self.file.playback_speed.filter(|speed| *speed > 0.0 && speed.is_finite())
    }

    /// The file's `[box]`. Without a size of its own, it is that of the first ball file that has one.
    pub(super) fn shape(&self, imports: &[impl Imported]) -> Shape {
        let own = self.file.shape.get_ref().clone();
        match imports.iter().find_map(Imported::own_box) {
            Some((size, periodic)) if own.size.is_none() && own.area_fraction.is_none() => Shape {
                size: Some(size.into()),
                periodic: own.periodic.or(Some(Periodic::Each(periodic.into()))),
                ..own
            },
            _ => own,
        }
    }

    /// The file's world, with a placeholder size if the box is to fit the balls.
    pub(super) fn world(&self, shape: &Shape) -> World {
        let file = &self.file;
        let plain = World::walled(shape.size.map_or(DVec2::ONE, DVec2::from));
        let restitution = file.restitution.unwrap_or(plain.restitution);
        World {
            periodic: match shape.periodic {
                None => BVec2::FALSE,
                Some(Periodic::Both(both)) => BVec2::splat(both),
                Some(Periodic::Each(each)) => each.into(),
            },
            gravity: file.gravity,
            seed: file.seed.unwrap_or(plain.seed),
            walls: file.wall.each().map(|wall| wall.map_or_else(Default::default, |wall| *wall.get_ref())),
            restitution,
            wall_restitution: file.wall_restitution.unwrap_or(restitution),
            collapse_guard: file.collapse_guard.unwrap_or(plain.collapse_guard),
            friction: file.friction,
            wall_friction: file.wall_friction.unwrap_or(file.friction),
            tangential_restitution: file.tangential_restitution,
            inertia: file.inertia.unwrap_or(plain.inertia),
            thermostat: file.thermostat.as_ref().map(|part| *part.get_ref()),
            growth: file.growth.as_ref().map(|part| *part.get_ref()),
            ..plain
        }
    }

    /// Puts the line of this part of the file on an error.
    pub(super) fn blame<T>(&self, part: &Spanned<T>) -> impl Fn(Error) -> Error {
        let offset = part.span().start;
        let in_a_file = self.path.extension().is_some();
        move |error| match error {
            Error::Invalid(message) if in_a_file => fault_at(&self.path, &self.text, Some(offset), message),
            other => other,
        }
    }
}

fn fault_at(path: &Path, text: &str, offset: Option<usize>, message: String) -> Error {
    let line = offset.map(|offset| text.bytes().take(offset).filter(|&byte| byte == b'\n').count() as u64 + 1);
    Error::File { path: path.into(), line, message }
}

/// Turns serde's "unknown field `x`, expected one of `a`, `b`" into a suggestion.
fn with_nearest_name(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    let (true, Some(unknown)) = (message.starts_with("unknown "), names.next()) else { return message.into() };
    let likeness = |name: &str| strsim::jaro_winkler(&unknown.to_lowercase(), name);
    match names.max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) => format!("`{unknown}` is unknown here; did you mean `{nearest}`?"),
        None => message.into(),
    }
}
