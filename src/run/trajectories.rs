//! Records where a simulation's trajectories end, so that its next run can append to them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use glam::{BVec2, DVec2};

use super::state::Place;
use crate::error::ensure;
use crate::formats::output::resolved;
use crate::{Result, Snapshot};

/// What all frames of one trajectory have in common.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct FrameLayout {
    box_size: DVec2,
    periodic: BVec2,
    has_spin: bool,
}

impl FrameLayout {
    pub fn from_snapshot(snapshot: &Snapshot) -> Self {
        let world = snapshot.world();
        Self { box_size: world.size, periodic: world.periodic, has_spin: snapshot.has_spin() }
    }

    /// Refuses to append frames of this layout to the trajectory `name`, which has the layout `stored`.
    pub fn check_appendable(self, stored: Self, name: &Path) -> Result<()> {
        let name = name.display();
        let has_same_box = (self.box_size, self.periodic) == (stored.box_size, stored.periodic);
        ensure!(has_same_box, "{name} holds frames of another box; name a new file");
        ensure!(self.has_spin == stored.has_spin, "{name} holds frames that differ in having spin; name a new file");
        Ok(())
    }
}

/// The trajectories that earlier runs of one simulation have written. See
/// [`PlanOptions::run_appending`](super::PlanOptions::run_appending).
#[derive(Debug, Default)]
pub struct Trajectories(HashMap<PathBuf, (Place, FrameLayout)>);

impl Trajectories {
    /// The end of each of the files `names` that is a recorded trajectory. A file that has been deleted starts afresh.
    pub(super) fn find_cursors(&self, names: &[PathBuf], layout: FrameLayout) -> Result<Vec<Place>> {
        let recorded = names.iter().filter_map(|name| Some((name, self.0.get(&resolved(name))?)));
        recorded
            .filter(|(_, (cursor, _))| cursor.working_path().exists())
            .map(|(name, (cursor, stored))| layout.check_appendable(*stored, name).map(|()| cursor.clone()))
            .collect()
    }

    pub(super) fn record_cursors(&mut self, cursors: &[Place], layout: FrameLayout) {
        self.0.extend(cursors.iter().map(|cursor| (cursor.path.clone(), (cursor.clone(), layout))));
    }
}
