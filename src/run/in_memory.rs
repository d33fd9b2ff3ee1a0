//! Runs a simulation that the caller keeps, and hands back its results.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::plan::Plan;
use super::runner::Runner;
use super::state::RunState;
use super::trajectories::FrameLayout;
use super::{Files, Job, Monitor, Outcome, PlanOptions, Trajectories};
use crate::error::ensure;
use crate::formats::{Checkpoint, Format, Frame, extension};
use crate::measure::{Estimate, Recorder, Summary, Table};
use crate::scene::view::Presentation;
use crate::{Backend, Error, Goal, Result, Simulation, Snapshot};

/// Two copies of so many balls and obstacles cost less than their summary, and little to keep.
const MOST_COPIED: usize = 500;

/// What a run has found.
#[non_exhaustive]
pub struct Findings {
    summary: LazySummary,
    /// Of what was measured.
    pub tables: Vec<Table>,
    /// As in [`Recorder::averages`].
    pub averages: Vec<(String, Estimate)>,
    /// What ended the run early. The rest describes it up to then.
    pub failure: Option<Error>,
}

/// A summary costs more than a short run of a few balls, and a loop of those seldom looks at it.
enum LazySummary {
    Made(Box<Summary>),
    Due { ends: Box<[Snapshot; 2]>, backend: Backend, seconds: f64 },
}

impl Findings {
    /// What `carom run` prints.
    ///
    /// # Errors
    /// Only if no thread can be started.
    pub fn summary(&self) -> Result<Summary> {
        match &self.summary {
            LazySummary::Made(summary) => Ok(Summary::clone(summary)),
            LazySummary::Due { ends, backend, seconds } => {
                let end = Simulation::resume(ends[1].clone(), &Backend::Reference.into())?;
                let mut recorder = Recorder::new(&ends[0], &[]);
                recorder.read(&end);
                let failure = self.failure.as_ref().map(Error::to_string);
                Ok(Summary { backend: *backend, failure, ..recorder.summary(&end, *seconds) })
            }
        }
    }
}

impl PlanOptions {
    fn plan(&self, simulation: &Simulation) -> Result<Plan> {
        ensure!(self.has_length(), "say how long to run, with the option `time` or the option `collisions`");
        Plan::new(self, simulation)
    }

    /// Where a run of this length from the present ends.
    ///
    /// # Errors
    /// If a value is out of range.
    pub fn end(&self, simulation: &Simulation) -> Result<Goal> {
        let end = Self { samples: Some(1), ..self.clone() }.plan(simulation)?.end(simulation.ball_collisions());
        simulation.check_step(end).map(|()| end)
    }

    /// The clock at each frame of a run from the present.
    ///
    /// # Errors
    /// If a value is out of range.
    pub fn frame_times(&self, simulation: &Simulation) -> Result<impl Iterator<Item = f64> + use<>> {
        let plan = self.plan(simulation)?;
        Ok((0..).map_while(move |index| plan.frame(index)))
    }

    /// Runs on from the present, as [`Job::run`] does from a scene, and replaces the files in `out`. `None` if the
    /// monitor interrupts it.
    ///
    /// # Errors
    /// If the plan or a file is wrong, so that nothing was run.
    pub fn run(
        &self,
        simulation: &mut Simulation,
        out: Vec<PathBuf>,
        monitor: &mut dyn Monitor,
    ) -> Result<Option<Findings>> {
        self.run_appending(simulation, out, &mut Trajectories::default(), monitor)
    }

    /// Like [`run`](Self::run), but appends to the files in `trajectories`, and records those that it starts there.
    ///
    /// # Errors
    /// Also if such a file has been changed, or cannot hold the new frames.
    pub fn run_appending(
        &self,
        simulation: &mut Simulation,
        out: Vec<PathBuf>,
        trajectories: &mut Trajectories,
        monitor: &mut dyn Monitor,
    ) -> Result<Option<Findings>> {
        let files = Files { out, ..Files::default() };
        self.check_outputs(&files)?;
        let plan = self.plan(simulation)?;
        let looks_only_at_ends = plan.samples == 1 && plan.measure.is_empty() && files.out.is_empty();
        let is_small = simulation.ball_count() + simulation.world().obstacles.len() <= MOST_COPIED;
        if looks_only_at_ends && is_small && self.warmup.is_none() && !simulation.backend().needs_gpu() {
            return run_briefly(simulation, plan.end(simulation.ball_collisions()), monitor);
        }

        let job = Job { files, ..Job::new("") };
        job.files.check(plan.every.is_some(), &[], simulation)?;
        let _locks = job.files.lock()?;
        let mut state = RunState::new(plan, simulation, &job.files);
        let layout = FrameLayout::from_snapshot(simulation.snapshot()?);
        state.places = trajectories.find_cursors(&job.files.out, layout)?;
        job.check_places(&state)?;
        let outcome = Runner::run(simulation, &mut state, job, monitor);
        trajectories.record_cursors(&state.places, layout);
        let (summary, failure) = match outcome? {
            Outcome::Done(summary) => (summary, None),
            Outcome::Failed(summary, cause) => (summary, Some(cause)),
            Outcome::Interrupted => return Ok(None),
        };
        let measured = |recorder: Recorder| (recorder.tables(simulation), recorder.averages(simulation));
        let (tables, averages) = state.recorder.map(measured).unwrap_or_default();
        Ok(Some(Findings { summary: LazySummary::Made(summary.into()), tables, averages, failure }))
    }
}

fn run_briefly(simulation: &mut Simulation, end: Goal, monitor: &mut dyn Monitor) -> Result<Option<Findings>> {
    simulation.check_step(end)?;
    let start = simulation.snapshot()?.clone();
    let clock = Instant::now();
    monitor.begin(simulation, end);
    let failure = match advance(simulation, end, monitor) {
        Ok(false) => return Ok(None),
        reached => reached.err(),
    };
    let seconds = clock.elapsed().as_secs_f64();
    let ends = Box::new([start, simulation.snapshot()?.clone()]);
    let summary = LazySummary::Due { ends, backend: simulation.backend(), seconds };
    Ok(Some(Findings { summary, tables: Vec::new(), averages: Vec::new(), failure }))
}

/// Runs to the goal in the monitor's slices, and measures nothing. Returns whether it got there.
///
/// # Errors
/// As for [`Simulation::advance`].
pub fn advance(simulation: &mut Simulation, goal: Goal, monitor: &mut dyn Monitor) -> Result<bool> {
    while !simulation.has_reached(goal) {
        let Some(deadline) = monitor.tick(simulation) else { return Ok(false) };
        let slice = Goal { deadline: Some(deadline), ..goal };
        match monitor.observer() {
            Some(observer) => simulation.advance_with(slice, observer)?,
            None => simulation.advance(slice)?,
        };
    }
    Ok(true)
}

/// Saves the present as a checkpoint, a scene file or a ball file, by the path's extension.
///
/// # Errors
/// If that is none of theirs, or the file cannot be written.
pub fn save(snapshot: &Snapshot, presentation: &Presentation, path: &Path) -> Result<()> {
    match extension(path).as_str() {
        "carom" => Checkpoint::write(path, snapshot, &[]),
        "toml" => presentation.save_scene(snapshot, path),
        _ => {
            let name = path.display();
            ensure!(Format::of(path).is_ok(), "{name}: a state is saved as .carom, .toml, .csv, .tsv, .xyz or .gsd");
            Frame::of(snapshot).save(path)
        }
    }
}

/// The way from a simulation's present to a goal.
#[derive(Clone, Copy, Debug)]
pub struct Journey {
    time: f64,
    ball_collisions: u64,
    end: Goal,
}

impl Journey {
    /// From now to `end`.
    pub fn new(simulation: &Simulation, end: Goal) -> Self {
        Self { time: simulation.time(), ball_collisions: simulation.ball_collisions(), end }
    }

    /// The share that is done, and the collisions between balls on the way.
    pub fn done(&self, simulation: &Simulation) -> (f64, u64) {
        let collisions = simulation.ball_collisions() - self.ball_collisions;
        let by_time = self.end.time.map(|end| (simulation.time() - self.time) / (end - self.time));
        let by_count = self.end.ball_collisions.map(|end| collisions as f64 / (end - self.ball_collisions) as f64);
        (by_time.or(by_count).filter(|share| share.is_finite()).unwrap_or(0.0), collisions)
    }
}
