//! Scenes to and from bytes, for a host that has no file system.

use std::collections::HashMap;
use std::path::Path;

use super::{Loaded, Session};
use crate::error::ensure;
use crate::formats::{BallFile, Checkpoint, ReadOptions, extension};
use crate::memory::check_room;
use crate::player::Presentation;
use crate::{Error, Overrides, Recipe, Result, Snapshot};

/// The files that the user has opened, by name. They know no folders.
#[derive(Default)]
pub struct OpenedFiles(HashMap<String, Vec<u8>>);

/// As UTF-8, whichever byte-order mark it starts with.
fn text_of(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

impl OpenedFiles {
    /// Keeps files that were chosen together, and returns the one to load: a scene file, before those that it may name.
    pub fn add(&mut self, files: Vec<(String, Vec<u8>)>) -> Option<String> {
        let first = files.iter().map(|file| &file.0).min_by_key(|name| extension(name) != "toml").cloned();
        self.0.extend(files);
        first
    }

    /// Loads one of them or a built-in scene, as a [`Loader`](super::Loader) does.
    ///
    /// # Errors
    /// If it cannot be read, or cannot have this many balls.
    pub fn load(&self, name: &str, balls: Option<u64>) -> Result<Loaded> {
        let overrides = Overrides { balls, ..Overrides::default() };
        let build = |recipe: Recipe| {
            let scene =
                recipe.build_reading(&overrides, |path, options| self.ball_file(path, options), &mut Vec::new());
            Ok::<_, Error>((scene?.try_into()?, recipe.presentation()))
        };
        let (scene, presentation): (Snapshot, _) = match self.0.get(name) {
            None => build(Recipe::builtin(name)?)?,
            Some(bytes) if extension(name) == "toml" => build(Recipe::parse(&text_of(bytes), Path::new(name))?)?,
            Some(bytes) if extension(name) == "carom" => {
                ensure!(balls.is_none(), "a checkpoint fixes its balls");
                (Checkpoint::from_bytes(bytes)?.snapshot, Presentation::default())
            }
            Some(_) => {
                let file = self.ball_file(Path::new(name), &ReadOptions::default())?;
                (file.into_scene(&overrides)?.try_into()?, Presentation::default())
            }
        };
        check_room(scene.ball_count() as u64)?;
        Ok(Loaded { name: name.into(), scene: scene.into(), presentation, inputs: Vec::new() })
    }

    fn ball_file(&self, path: &Path, options: &ReadOptions) -> Result<BallFile> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        ensure!(extension(path) != "gsd", "{name}: the page reads no GSD; save the frame as CSV or XYZ");
        let missing = || Error::Invalid(format!("the scene names {name}: open the two files together"));
        BallFile::from_text(text_of(self.0.get(&*name).ok_or_else(missing)?).as_bytes(), path, options)
    }
}

impl Session {
    /// The present as one scene file, however many balls it has.
    ///
    /// # Errors
    /// If a text is too long to be read again.
    pub fn scene_text(&self) -> Result<String> {
        Ok(self.presentation().scene_table(self.player.simulation().snapshot()?, usize::MAX)?.to_string())
    }
}
