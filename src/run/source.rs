//! Turns a name or a path into a scene.

use std::path::{Path, PathBuf};

use super::trajectories::FrameLayout;
use crate::error::ensure;
use crate::formats::{BallFile, Checkpoint, ReadOptions, extension, read_text};
use crate::physics::validate::check_size;
use crate::scene::check_scene_length;
use crate::scene::revise::NOTABLE_OVERLAP;
use crate::scene::view::Presentation;
use crate::{Overrides, Recipe, Result, Snapshot};

/// What to load.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SourceOptions {
    /// A built-in scene, or a path.
    pub name: String,
    /// What to change in it.
    pub overrides: Overrides,
    /// How to read a ball file.
    pub read: ReadOptions,
}

/// A scene that has been loaded.
pub struct Source {
    /// As it was given.
    pub name: String,
    /// Ready to run.
    pub scene: Snapshot,
    /// The files that were read.
    pub inputs: Vec<PathBuf>,
    /// What the user should know about how they were read.
    pub notes: Vec<String>,
    /// What its file says about how to show it.
    pub presentation: Presentation,
    pub(super) checkpoint: Option<Saved>,
}

/// What a checkpoint holds besides the scene.
pub(super) struct Saved {
    pub extra: Vec<u8>,
    /// The options have changed its world.
    pub new_stage: bool,
    /// The layout of its frames, before the options changed it.
    pub frame_layout: FrameLayout,
}

impl Source {
    /// Time units to show in a second. Without a hint, a typical ball takes some seconds to cross the box.
    pub fn playback_speed(&self) -> f64 {
        let crossing = self.scene.world().size.max_element() / self.scene.typical_speed();
        self.presentation.playback_speed.unwrap_or(if crossing.is_finite() { crossing / 6.0 } else { 1.0 })
    }
}

impl SourceOptions {
    /// For a built-in scene or a path, as it is.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), overrides: Overrides::default(), read: ReadOptions::default() }
    }

    /// The file, unless this is a built-in scene.
    fn path(&self) -> Option<&Path> {
        let path = Path::new(&self.name);
        let like_a_path = path.exists() || path.extension().is_some() || path.components().count() > 1;
        (Recipe::builtin_text(&self.name).is_err() && like_a_path).then_some(path)
    }

    pub(super) fn checkpoint(&self) -> Option<&Path> {
        self.path().filter(|path| extension(path) == "carom")
    }

    /// Loads a built-in scene, a scene file, a ball file or a checkpoint.
    ///
    /// # Errors
    /// If it cannot be read, or the options do not suit it.
    pub fn load(&self) -> Result<Source> {
        let ball_file = self.path().filter(|path| !["toml", "carom"].contains(&extension(path).as_str()));
        ensure!(ball_file.is_some() || self.read.frame.is_none(), "the option `frame` applies only to a trajectory");
        ensure!(ball_file.is_some() || self.read.radius.is_none(), "the option `radius` applies only to a ball file");
        self.read.radius.map_or(Ok(()), |radius| check_size("the option `radius`", radius))?;
        let mut inputs = Vec::from_iter(self.path().map(Path::to_owned));
        let mut notes = Vec::new();
        let mut presentation = Presentation::default();
        let mut checkpoint = None;
        let mut has_random_balls = false;
        let mut may_overlap = self.path().is_some();
        let scene: Snapshot = if let Some(path) = self.checkpoint() {
            let Checkpoint { mut snapshot, extra } = Checkpoint::read(path)?;
            let old = snapshot.world().clone();
            let frame_layout = FrameLayout::from_snapshot(&snapshot);
            snapshot.change_world(&self.overrides)?;
            let new = snapshot.world();
            may_overlap = (new.size, new.periodic) != (old.size, old.periodic);
            checkpoint = Some(Saved { extra, new_stage: *new != old, frame_layout });
            snapshot
        } else if let Some(path) = ball_file {
            BallFile::read_with(path, &self.read)?.into_scene_with_notes(&self.overrides, &mut notes)?.try_into()?
        } else {
            let recipe = self.recipe()?;
            inputs.extend(recipe.imports());
            has_random_balls = recipe.has_random_balls();
            presentation = recipe.presentation();
            recipe.build_with_notes(&self.overrides, &mut notes)?.try_into()?
        };
        if self.overrides.seed.is_some() && !has_random_balls && !scene.world().has_noise() {
            notes.push(format!("nothing in {} is random, so the option `seed` changes nothing", self.name));
        }
        let overlap = if may_overlap { scene.max_overlap() } else { 0.0 };
        if overlap > NOTABLE_OVERLAP {
            notes.push(format!(
                "{}: balls overlap each other or a boundary, by up to {:.3}%; they bounce if they approach, and else part",
                self.name,
                100.0 * overlap
            ));
        }
        Ok(Source { name: self.name.clone(), scene, inputs, notes, presentation, checkpoint })
    }

    fn recipe(&self) -> Result<Recipe> {
        let Some(path) = self.path() else { return Recipe::builtin(&self.name) };
        check_scene_length(path, path.metadata().map_or(0, |found| found.len()))?;
        Recipe::parse(&read_text(path)?, path)
    }
}
