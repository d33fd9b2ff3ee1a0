//! Works out what a command means: a new run, a resumed one, or one that goes further.

use std::path::Path;

use super::files::same_place;
use super::lock::Lock;
use super::plan::Plan;
use super::runner::Runner;
use super::source::Saved;
use super::state::RunState;
use super::trajectories::FrameLayout;
use super::{Files, Job, Monitor, Outcome, check_writable};
use crate::error::{Number, ensure};
use crate::formats::output::resolved;
use crate::formats::{Checkpoint, extension};
use crate::{Error, Result, Simulation, Snapshot};

fn no_run(path: &Path) -> Error {
    let message = "the checkpoint holds no run to finish; say how long to run, with the option `time`".into();
    Error::File { path: path.into(), line: None, message }
}

impl Job {
    /// Starts, resumes or extends the run, whichever its checkpoint and its length call for.
    ///
    /// # Errors
    /// If the job is wrong, so that nothing was run. A run that fails is an [`Outcome::Failed`].
    pub fn run(mut self, monitor: &mut dyn Monitor) -> Result<Outcome> {
        let from = self.scene.checkpoint().map(Path::to_owned);
        if !self.request.has_length() {
            self.checkpoint = self.checkpoint.or(from.clone());
        }
        // The lock comes first, so that what is read is not out of date.
        let _checkpoint_lock = self.checkpoint.as_deref().map(Lock::take).transpose()?;
        let mut source = self.scene.load()?;
        source.notes.iter().for_each(|note| monitor.note(&format!("warning: {note}")));
        if let Some(path) = &self.checkpoint {
            ensure!(extension(path) == "carom", "{}: a checkpoint is a .carom file", path.display());
            check_writable(path)?;
        }
        let from = from.as_deref().zip(source.checkpoint.as_ref());
        let mut state = match from {
            _ if self.request.has_length() => self.state_for_request(from, &mut source.scene, monitor)?,
            Some((path, saved)) => self.state_to_finish(path, saved, &source.scene)?,
            None => {
                return Err(Error::Invalid(
                    "say how long to run, with the option `time` or the option `collisions`".into(),
                ));
            }
        };
        self.files.check(state.plan.every.is_some(), &source.inputs, &source.scene)?;
        self.check_places(&state)?;
        let _locks = self.files.lock()?;
        let mut simulation = Simulation::resume(source.scene, &self.engine)?;
        Runner::run(&mut simulation, &mut state, self, monitor)
    }

    /// For a command that says how long to run.
    fn state_for_request(
        &self,
        from: Option<(&Path, &Saved)>,
        scene: &mut Snapshot,
        monitor: &mut dyn Monitor,
    ) -> Result<RunState> {
        let before = from.map(|(path, saved)| RunState::decode(&saved.extra, path, scene)).transpose()?.flatten();
        let in_place = from.zip(self.checkpoint.as_ref()).filter(|((from, _), to)| same_place(from, to));
        let mut resuming = |path: &Path, state: &RunState, scene: &Snapshot| {
            let verb = if state.done { "nothing is left to run in" } else { "resuming" };
            monitor.note(&format!("{verb} {} at time {}", path.display(), Number(scene.time())));
        };
        if let (Some(((path, saved), _)), Some(before)) = (in_place, &before)
            && !before.done
            && !saved.new_stage
            && before.in_place.as_ref() == Some(&self.request)
            && before.files == self.files.map(resolved)
        {
            resuming(path, before, scene);
            return Ok(before.clone());
        }

        self.request.check_outputs(&self.files)?;
        let mut state = RunState::new(Plan::new(&self.request, scene)?, scene, &self.files);
        if let Some(path) = self.checkpoint.as_deref().filter(|path| path.exists() && in_place.is_none()) {
            let Checkpoint { snapshot, extra } = Checkpoint::read(path)?;
            let saved = RunState::decode(&extra, path, &snapshot)?.ok_or_else(|| no_run(path))?;
            let name = path.display();
            ensure!(
                saved.scene == state.scene,
                "{name} is the checkpoint of another scene; delete it, or choose another name"
            );
            let samples = self.request.samples.unwrap_or(saved.plan.samples);
            ensure!(
                saved.plan == Plan { samples, ..state.plan } && saved.files == state.files,
                "{name} is the checkpoint of a run with another length or other outputs; \
                 to go on from it, run that file itself with the option `time`"
            );
            resuming(path, &saved, &snapshot);
            *scene = snapshot;
            return Ok(saved);
        }

        state.in_place = in_place.map(|_| self.request.clone());
        state.places = before.map(|before| before.places).unwrap_or_default();
        // A file that has been deleted or moved away starts afresh.
        state.places.retain(|place| place.working_path().exists());
        if let Some(((_, saved), path)) = from.zip(self.files.out.iter().find(|path| state.place_of(path).is_some())) {
            FrameLayout::from_snapshot(scene).check_appendable(saved.frame_layout, path)?;
        }
        Ok(state)
    }

    /// For a checkpoint alone. Outputs that are named anew get the rest of the run.
    fn state_to_finish(&mut self, path: &Path, saved: &Saved, scene: &Snapshot) -> Result<RunState> {
        let name = path.display();
        let mut state = RunState::decode(&saved.extra, path, scene)?.ok_or_else(|| no_run(path))?;
        let as_planned = self.request == Default::default() && !saved.new_stage;
        ensure!(
            as_planned,
            "{name} finishes its run as it was planned; add the option `time` to start another from it"
        );
        let is_new = |stream: &Path| state.place_of(stream).is_none();
        ensure!(
            !state.done || !self.files.streams(state.plan.every.is_some()).any(|stream| is_new(stream)),
            "the run of {name} is finished, and has no more to write there; add the option `time` to start another from it"
        );
        if let Some(other) = self.checkpoint.as_ref().filter(|other| other.exists() && !same_place(other, path)) {
            return Err(Error::Invalid(format!("{} exists; finish that, or choose another name", other.display())));
        }

        let named = std::mem::take(&mut self.files);
        let kept = Files {
            out: if named.out.is_empty() { state.files.out.clone() } else { Vec::new() },
            events: state.files.events.clone().filter(|_| named.events.is_none()),
            measurements: state.files.measurements.clone(),
        };
        // A checkpoint from someone else must not be able to write just anywhere.
        if let Some(stray) = RunState::stray(&kept, path) {
            let stray = stray.display();
            let message = format!("the run writes {stray}, outside the checkpoint's folder; repeat its command");
            return Err(Error::Invalid(message));
        }
        self.files = Files { out: [named.out, kept.out].concat(), events: named.events.or(kept.events), ..kept };
        state.files = self.files.map(resolved);
        Ok(state)
    }

    /// Refuses to put anything else in the place of the run's own trajectory or log.
    pub(super) fn check_places(&self, state: &RunState) -> Result<()> {
        for path in self.files.out.iter().chain(&self.files.events) {
            let Some(place) = state.place_of(path) else { continue };
            let is_log = self.files.events.as_ref() == Some(path);
            let (kind, option) = if place.is_log {
                ("log", "the option `events`")
            } else {
                ("trajectory", "the option `out` and the option `every`")
            };
            ensure!(
                place.is_log == is_log && (is_log || state.plan.every.is_some()),
                "{} is this run's {kind}; carry it on with {option}, or name a new file",
                path.display()
            );
            ensure!(
                !is_log || place.log == state.plan.log,
                "{} was written with another choice of rows or columns; repeat that, or name a new file",
                path.display()
            );
            let exists = state.done || place.working_path().exists();
            ensure!(exists, "{} is missing; put it back, or name a new file for the rest of the run", path.display());
        }
        Ok(())
    }
}
