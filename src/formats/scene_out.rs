//! Writes a simulation's present as a scene file.

use std::io::Write;
use std::path::Path;

use toml::{Table, Value, toml};

use super::{Frame, PendingFile};
use crate::physics::Obstacle;
use crate::scene::view::{Presentation, SceneView};
use crate::{Ball, Error, PairRestitution, Result, Scene, Snapshot, World};

/// More balls than this go into a table beside the scene file, which is far quicker to read.
const MOST_INLINE: usize = 5000;

/// Saves a scene file that starts where the simulation now is, with the clock at 0.
///
/// # Errors
/// If a file cannot be written.
pub fn save_scene(snapshot: &Snapshot, path: &Path) -> Result<()> {
    Presentation::default().save_scene(snapshot, path)
}

impl Presentation {
    /// Like [`save_scene`], for a scene that is shown in this way.
    ///
    /// # Errors
    /// If a file cannot be written, or a text is too long to be read again.
    pub fn save_scene(&self, snapshot: &Snapshot, path: &Path) -> Result<()> {
        let mut scene = self.scene_table(snapshot, MOST_INLINE)?;
        // Nothing is written unless both files can be.
        let mut file = PendingFile::create(path)?;
        if snapshot.ball_count() > MOST_INLINE {
            let table = path.with_extension("balls.csv");
            Frame::of(snapshot).save(&table)?;
            let name = table.file_name().unwrap_or_default().to_string_lossy().into_owned();
            add_list(&mut scene, "file", [toml! { path = (name) }]);
        }
        file.write(|out| write!(out, "{scene}"))?;
        file.commit()
    }

    /// All of a scene file. It leaves the balls out if there are more than `most_balls`.
    pub(crate) fn scene_table(&self, snapshot: &Snapshot, most_balls: usize) -> Result<Table> {
        let Scene { world, balls, species } = snapshot.to_scene();
        let name = |index: u16| species[usize::from(index)].clone();
        let mut scene = toml! {
            version = 1
            seed = (world.seed as i64 & i64::MAX)
            gravity = (world.gravity)
            restitution = (world.restitution)
            wall_restitution = (world.wall_restitution)
            collapse_guard = (world.collapse_guard)
            [box]
            size = [(world.size.x), (world.size.y)]
            periodic = [(world.periodic.x), (world.periodic.y)]
        };
        let get_friction_law =
            |world: &World| [world.friction, world.wall_friction, world.tangential_restitution, world.inertia];
        if snapshot.has_spin() || get_friction_law(&world) != get_friction_law(&World::walled(world.size)) {
            scene.extend(toml! {
                friction = (world.friction)
                wall_friction = (world.wall_friction)
                tangential_restitution = (world.tangential_restitution)
                inertia = (world.inertia)
            });
        }
        scene.extend((!self.description.is_empty()).then(|| ("description".into(), self.description.clone().into())));
        scene.extend(self.playback_speed.map(|speed| ("playback_speed".into(), speed.into())));
        // The file's ids have no gaps.
        let ids = snapshot.ids();
        let trace = self.view.trace.iter().filter_map(|id| ids.binary_search(id).ok()).map(|index| index as u32);
        let view = SceneView { trace: trace.collect(), ..self.view.clone() };
        view.validate()?;
        if view != SceneView::default() {
            scene.insert("view".into(), value(view)?);
        }
        scene.extend(world.thermostat.map(value).transpose()?.map(|table| ("thermostat".into(), table)));
        scene.extend(world.growth.map(value).transpose()?.map(|table| ("growth".into(), table)));
        let mut walls = Table::new();
        for side in world.sides().filter(|&side| world.walls[side as usize] != Default::default()) {
            walls.insert(side.name().into(), value(world.walls[side as usize])?);
        }
        scene.extend((!walls.is_empty()).then(|| ("wall".into(), walls.into())));

        // Circles are numbered after segments, so an earlier one is written as a segment of no length. A ring cannot
        // be, and gets a later number.
        let segments = world.obstacles.iter().rposition(|obstacle| obstacle.ends[0] != obstacle.ends[1]);
        let (segments, circles) = world.obstacles.split_at(segments.map_or(0, |last| last + 1));
        let (rings, segments): (Vec<_>, Vec<_>) = segments.iter().partition(|obstacle| obstacle.hollow);
        add_list(&mut scene, "segment", segments.into_iter().map(|segment| obstacle_table(segment, false)));
        add_list(&mut scene, "circle", rings.into_iter().chain(circles).map(|circle| obstacle_table(circle, true)));
        let pair = |&PairRestitution { species: [a, b], restitution, friction }: &PairRestitution| {
            with_numbers(
                toml! { species = [(name(a)), (name(b))] restitution = (restitution) },
                [("friction", friction)],
            )
        };
        add_list(&mut scene, "pair", world.pair_restitutions.iter().map(pair));
        if balls.len() <= most_balls {
            add_list(&mut scene, "ball", balls.iter().map(|ball| ball_table(ball, name(ball.species))));
        }
        Ok(scene)
    }
}

fn value(part: impl serde::Serialize) -> Result<Value> {
    Value::try_from(part).map_err(|error| Error::Invalid(error.to_string()))
}

fn add_list(scene: &mut Table, key: &str, tables: impl IntoIterator<Item = Table>) {
    let tables = Vec::from_iter(tables);
    scene.extend((!tables.is_empty()).then(|| (key.into(), tables.into())));
}

fn obstacle_table(obstacle: &Obstacle, is_circle: bool) -> Table {
    let Obstacle { ends: [from, to], radius, restitution, friction, hollow, arc } = *obstacle;
    let table = if hollow {
        let ring = toml! { position = [(from.x), (from.y)] radius = (radius) hollow = true };
        with_numbers(ring, [("from", arc.map(|arc| arc[0])), ("to", arc.map(|arc| arc[1]))])
    } else if is_circle {
        toml! { position = [(from.x), (from.y)] radius = (radius) }
    } else {
        toml! { from = [(from.x), (from.y)] to = [(to.x), (to.y)] thickness = (2.0 * radius) }
    };
    with_numbers(table, [("restitution", restitution), ("friction", friction)])
}

/// Adds those that are there.
fn with_numbers<const N: usize>(mut table: Table, numbers: [(&str, Option<f64>); N]) -> Table {
    table.extend(numbers.into_iter().filter_map(|(key, number)| Some((key.into(), number?.into()))));
    table
}

fn ball_table(ball: &Ball, species: String) -> Table {
    let color = String::from_utf8_lossy(&ball.color.hex()).into_owned();
    let table = toml! {
        position = [(ball.position.x), (ball.position.y)]
        velocity = [(ball.velocity.x), (ball.velocity.y)]
        radius = (ball.radius)
        mass = (ball.mass)
        color = (color)
        species = (species)
    };
    with_numbers(table, [("spin", Some(ball.spin).filter(|spin| *spin != 0.0))])
}
