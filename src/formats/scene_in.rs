//! Gives a scene file the ball files that it names.

use std::path::Path;

use super::{BallFile, ReadOptions};
use crate::{Overrides, Recipe, Result, Scene};

impl Recipe {
    /// Makes the scene. The same recipe and overrides give the same scene on every machine.
    ///
    /// # Errors
    /// If a value is out of range, overrides contradict each other, or the balls do not fit.
    pub fn build(&self, overrides: &Overrides) -> Result<Scene> {
        self.build_with_notes(overrides, &mut Vec::new())
    }

    /// Like [`build`](Self::build), and adds to `notes` what the user should know about the result.
    ///
    /// # Errors
    /// As for [`build`](Self::build).
    pub fn build_with_notes(&self, overrides: &Overrides, notes: &mut Vec<String>) -> Result<Scene> {
        self.build_reading(overrides, BallFile::read_with, notes)
    }

    /// `read` fetches each ball file.
    pub(crate) fn build_reading(
        &self,
        overrides: &Overrides,
        read: impl Fn(&Path, &ReadOptions) -> Result<BallFile>,
        notes: &mut Vec<String>,
    ) -> Result<Scene> {
        let imports = self.import_entries().map(|(path, frame, radius)| read(&path, &ReadOptions { frame, radius }));
        self.build_from(overrides, imports.collect::<Result<_>>()?, crate::simulation::grow, notes)
    }
}
