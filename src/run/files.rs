//! The files that a run writes, and the checks that come before any work.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::lock::Lock;
use super::report;
use crate::error::ensure;
use crate::formats::output::resolved;
use crate::formats::{Format, Frame, PendingFile, extension};
use crate::{Error, Result, Snapshot};

/// Fails as bad input, before any work is done, if nothing can be written there.
pub(crate) fn check_writable(path: &Path) -> Result<()> {
    PendingFile::create(path).map(drop).map_err(|error| Error::Invalid(error.to_string()))
}

pub(super) fn same_place(a: &Path, b: &Path) -> bool {
    resolved(a) == resolved(b)
}

fn is_pipe_or_device(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// What a run writes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Files {
    /// Final states or, if the run has frames, trajectories.
    pub out: Vec<PathBuf>,
    /// The collision log.
    pub events: Option<PathBuf>,
    /// The folder for tables and plots.
    pub measurements: Option<PathBuf>,
}

impl Files {
    pub(super) fn all(&self) -> impl Iterator<Item = &PathBuf> {
        self.out.iter().chain(&self.events).chain(&self.measurements)
    }

    pub(super) fn map(&self, change: impl Fn(&Path) -> PathBuf) -> Self {
        Self {
            out: self.out.iter().map(|path| change(path)).collect(),
            events: self.events.as_deref().map(&change),
            measurements: self.measurements.as_deref().map(&change),
        }
    }

    /// Those that grow during the run.
    pub(super) fn streams(&self, has_frames: bool) -> impl Iterator<Item = &PathBuf> {
        self.out.iter().filter(move |_| has_frames).chain(&self.events)
    }

    /// Refuses what could not be written or would destroy something.
    pub(super) fn check(&self, has_frames: bool, inputs: &[PathBuf], scene: &Snapshot) -> Result<()> {
        let mut written: Vec<&PathBuf> = Vec::new();
        for path in self.out.iter().chain(&self.events) {
            let name = path.display();
            ensure!(
                self.events.as_ref() != Some(path) || extension(path) == "csv",
                "{name}: the option `events` writes .csv"
            );
            if Format::of(path)? == Format::Gsd {
                Frame::of(scene).check_fit(path).map_err(|error| Error::Invalid(error.to_string()))?;
            }
            ensure!(!inputs.iter().any(|input| same_place(input, path)), "{name} is the input; write to another file");
            ensure!(!written.iter().any(|other| same_place(other, path)), "{name} is named twice");
            if !(is_pipe_or_device(path) && self.streams(has_frames).any(|stream| stream == path)) {
                check_writable(path)?;
            }
            written.push(path);
        }
        let Some(folder) = &self.measurements else { return Ok(()) };
        let cannot = |error| Error::Invalid(format!("cannot write to {}: {error}", folder.display()));
        std::fs::create_dir_all(folder).map_err(cannot)?;
        for path in report::table_paths(folder) {
            let taken = inputs.iter().chain(written.iter().copied()).any(|other| same_place(other, &path));
            ensure!(
                !taken,
                "{} would be replaced by a measurement; choose another folder with the option `measure-dir`",
                path.display()
            );
            check_writable(&path)?;
        }
        Ok(())
    }

    /// Fails if another run is writing any of them.
    pub(super) fn lock(&self) -> Result<Vec<Lock>> {
        let tables = self.measurements.iter().map(|folder| folder.join("tables"));
        let files = self.out.iter().chain(&self.events).filter(|path| !is_pipe_or_device(path)).cloned();
        files.chain(tables).filter_map(|path| Lock::take(&path).transpose()).collect()
    }
}
