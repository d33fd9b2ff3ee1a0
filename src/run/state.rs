//! A run and how far it has come, which a checkpoint keeps beside the simulation.
//!
//! The names of the fields here, and in the types that they hold, are a file format.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::plan::{Plan, PlanOptions};
use super::{Files, LogOptions, version_1};
use crate::formats::Bookmark;
use crate::formats::checkpoint::{decode, encode};
use crate::formats::output::resolved;
use crate::measure::Recorder;
use crate::measure::fields::{FieldSums, check_bins};
use crate::physics::is_default;
use crate::{Error, Result, Snapshot, World};

/// Tells a run's state from what another program keeps in a checkpoint.
const MARK: &[u8] = b"carom run\n";

/// How far one trajectory or log had come.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Place {
    pub path: PathBuf,
    pub is_log: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub log: LogOptions,
    /// It is written under this partial name, since it replaces an earlier result only once it is complete.
    pub partial: Option<u32>,
    pub bookmark: Bookmark,
}

/// In memory its paths are resolved. In a file they count from the checkpoint's folder, if they lie within that.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RunState {
    /// The [`fingerprint`] of what it started from.
    pub scene: u64,
    pub plan: Plan,
    pub files: Files,
    /// Of a run that saves over the checkpoint that it started from: this alone tells a repeat of its command.
    pub in_place: Option<PlanOptions>,
    /// `None` during the warm-up.
    pub recorder: Option<Recorder>,
    /// The index of the next frame.
    pub frame: u64,
    /// Also those of the runs that led up to this one.
    pub places: Vec<Place>,
    pub seconds: f64,
    /// It has reached its end, and all its files are written.
    pub done: bool,
}

fn folder_of(checkpoint: &Path) -> PathBuf {
    resolved(checkpoint).with_file_name("")
}

impl RunState {
    pub fn new(plan: Plan, scene: &Snapshot, files: &Files) -> Self {
        Self {
            scene: fingerprint(scene),
            plan,
            files: files.map(resolved),
            in_place: None,
            recorder: None,
            frame: 0,
            places: Vec::new(),
            seconds: 0.0,
            done: false,
        }
    }

    pub fn place_of(&self, path: &Path) -> Option<&Place> {
        let path = resolved(path);
        self.places.iter().find(|place| place.path == path)
    }

    pub fn update_places(&mut self, places: Vec<Place>) {
        self.places.retain(|old| places.iter().all(|new| new.path != old.path));
        self.places.extend(places);
    }

    fn with_paths(mut self, change: impl Fn(&Path) -> PathBuf) -> Self {
        self.files = self.files.map(&change);
        self.places.iter_mut().for_each(|place| place.path = change(&place.path));
        self
    }

    pub fn encode(&self, checkpoint: &Path) -> Result<Vec<u8>> {
        let folder = folder_of(checkpoint);
        let stored = |path: &Path| path.strip_prefix(&folder).unwrap_or(path).to_string_lossy().into_owned().into();
        encode(&self.clone().with_paths(stored), MARK.into())
    }

    /// `None` if the checkpoint holds no run.
    pub fn decode(extra: &[u8], checkpoint: &Path, snapshot: &Snapshot) -> Result<Option<Self>> {
        let fault = |message| Error::File { path: checkpoint.into(), line: None, message };
        let state = match extra.strip_prefix(MARK) {
            Some(bytes) => Some(decode::<Self>(bytes).map_err(fault)?),
            None => version_1::run_state(extra, snapshot),
        };
        let folder = folder_of(checkpoint);
        Ok(state.filter(Self::is_sound).map(|state| state.with_paths(|path| resolved(&folder.join(path)))))
    }

    fn is_sound(&self) -> bool {
        let has_end = self.plan.time.is_some() != self.plan.collisions.is_some();
        let has_begun = self.recorder.as_ref().map_or(!self.done, |recorder| !recorder.readings().is_empty());
        let mut fields = self.recorder.iter().flat_map(|recorder| &recorder.fields);
        let has_bins = fields.all(FieldSums::is_sound) && self.plan.bins.is_none_or(|bins| check_bins(bins).is_ok());
        has_end && has_begun && has_bins && self.plan.samples > 0 && self.plan.every.is_none_or(|every| every > 0.0)
    }

    /// The first of its files that lies outside the checkpoint's folder.
    pub fn stray<'a>(files: &'a Files, checkpoint: &Path) -> Option<&'a PathBuf> {
        let folder = folder_of(checkpoint);
        let climbs = |path: &Path| path.components().any(|part| part == std::path::Component::ParentDir);
        files.all().find(|path| !path.starts_with(&folder) || climbs(path))
    }
}

/// A hash of the world, the clock and the flights. Stored checkpoints hold it, so these bytes must not change:
/// a new field may add to them only where a scene uses it.
fn fingerprint(scene: &Snapshot) -> u64 {
    fn numbers(values: &[f64]) -> Vec<u8> {
        values.iter().flat_map(|value| value.to_le_bytes()).collect()
    }
    fn optional(bytes: Option<Vec<u8>>) -> Vec<u8> {
        [vec![u8::from(bytes.is_some())], bytes.unwrap_or_default()].concat()
    }
    let number = |value: Option<f64>| optional(value.map(|value| numbers(&[value])));
    let World {
        size,
        periodic,
        gravity,
        restitution,
        wall_restitution,
        collapse_guard,
        pair_restitutions,
        walls,
        obstacles,
        seed,
        friction,
        wall_friction,
        tangential_restitution,
        inertia,
        thermostat,
        growth,
    } = scene.world();
    let mut bytes = numbers(&[size.x, size.y]);
    bytes.extend([periodic.x, periodic.y].map(u8::from));
    bytes.extend(numbers(&[*gravity, *restitution, *wall_restitution, *collapse_guard]));
    bytes.extend((pair_restitutions.len() as u64).to_le_bytes());
    for pair in pair_restitutions {
        bytes.extend(pair.species.map(u16::to_le_bytes).as_flattened());
        bytes.extend(numbers(&[pair.restitution]));
    }
    for wall in walls {
        bytes.extend(number(wall.restitution));
        bytes.extend(number(wall.temperature));
        bytes.extend(optional(
            wall.piston.map(|piston| [numbers(&[piston.speed, piston.from]), number(piston.to)].concat()),
        ));
        bytes.extend(optional(wall.shake.map(|shake| numbers(&[shake.amplitude, shake.period]))));
    }
    bytes.extend((obstacles.len() as u64).to_le_bytes());
    for obstacle in obstacles {
        let [from, to] = obstacle.ends;
        bytes.extend(numbers(&[from.x, from.y, to.x, to.y, obstacle.radius]));
        bytes.extend(number(obstacle.restitution));
    }
    bytes.extend(seed.to_le_bytes());
    bytes.extend(numbers(&[scene.time()]));
    if scene.has_spin() || walls.iter().any(|wall| wall.slide != 0.0) {
        bytes.extend(numbers(&[*friction, *wall_friction, *tangential_restitution, *inertia]));
        bytes.extend(numbers(&walls.map(|wall| wall.slide)));
        let own = pair_restitutions.iter().map(|pair| pair.friction).chain(walls.map(|wall| wall.friction));
        bytes.extend(own.chain(obstacles.iter().map(|obstacle| obstacle.friction)).flat_map(number));
    }
    let starts = walls.map(|wall| wall.piston.map_or(0.0, |piston| piston.start));
    bytes.extend(if starts == [0.0; 4] { Vec::new() } else { numbers(&starts) });
    for (id, ring) in (0u32..).zip(obstacles).filter(|(_, obstacle)| obstacle.hollow) {
        bytes.extend(id.to_le_bytes());
        bytes.extend(optional(ring.arc.map(|arc| numbers(&arc))));
    }
    if thermostat.is_some() || growth.is_some() {
        bytes.extend(encode(&(thermostat, growth), Vec::new()).unwrap_or_default());
    }
    xxhash_rust::xxh3::xxh3_64_with_seed(&bytes, scene.state_hash())
}
