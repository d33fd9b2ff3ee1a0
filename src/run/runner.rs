//! Carries a run from stop to stop, and writes its results however it ends.

use std::path::PathBuf;
use std::time::Instant;

use super::state::RunState;
use super::streams::Streams;
use super::{Job, LogFilter, Monitor, report};
use crate::error::Number;
use crate::formats::output::beside;
use crate::formats::{Checkpoint, Frame};
use crate::measure::{Recorder, Summary};
use crate::{Error, Goal, Result, Simulation};

/// How a run ended.
#[derive(Debug)]
pub enum Outcome {
    /// It reached its end.
    Done(Summary),
    /// Its monitor stopped it, and its checkpoint has been saved.
    Interrupted,
    /// Its results so far have been written, as far as they could be.
    Failed(Summary, Error),
}

pub(super) struct Runner<'a> {
    simulation: &'a mut Simulation,
    state: &'a mut RunState,
    job: Job,
    streams: Streams,
    filter: LogFilter,
    monitor: &'a mut dyn Monitor,
    last_saved: Instant,
}

impl<'a> Runner<'a> {
    pub fn run(
        simulation: &'a mut Simulation,
        state: &'a mut RunState,
        job: Job,
        monitor: &'a mut dyn Monitor,
    ) -> Result<Outcome> {
        if let Some(recorder) = state.recorder.as_ref().filter(|_| state.done) {
            // A later run may have written to the same names, so only what is missing is written.
            if state.plan.every.is_none() {
                let mut missing = job.files.out.iter().filter(|path| !path.exists());
                missing.try_for_each(|path| Frame::of(simulation).save(path))?;
            }
            if let Some(folder) = job.files.measurements.as_ref().filter(|folder| !report::has_tables(folder)) {
                report::save_measurements(folder, recorder, simulation)?;
            }
            return Ok(Outcome::Done(recorder.summary(simulation, state.seconds)));
        }
        simulation.check_step(Goal::until(state.plan.start))?;
        simulation.check_step(state.plan.end(simulation.ball_collisions()))?;
        let filter = LogFilter::new(&state.plan.log.with, simulation)?;
        let streams = Streams::open(&job.files, state)?;
        Self { simulation, state, job, streams, filter, monitor, last_saved: Instant::now() }.run_to_end()
    }

    fn run_to_end(mut self) -> Result<Outcome> {
        let reached = self.warm_up().and_then(|warm| Ok(warm && self.go()?));
        if let Some(fault) = self.simulation.gpu_fault() {
            self.monitor.note(&format!("the CPU took over, with the same result, after {fault}"));
        }
        let outcome = match reached {
            Ok(true) => self.complete(),
            Ok(false) => self.interrupt(),
            Err(error) => self.fail(error),
        };
        for (path, partial) in self.streams.partials() {
            self.monitor.note(&format!("{} is as it was; this run's part is in {}", path.display(), partial.display()));
        }
        outcome
    }

    /// Returns whether it reached the end of the warm-up.
    fn warm_up(&mut self) -> Result<bool> {
        if self.state.recorder.is_some() {
            return Ok(true);
        }
        let goal = Goal::until(self.state.plan.start);
        self.monitor.begin(self.simulation, goal);
        // From here on a killed run finds its own files again. Files that it carries on must first be seen to agree.
        let known: Vec<_> = self.job.files.streams(self.has_frames()).map(|path| self.state.place_of(path)).collect();
        if !known.is_empty() && known.iter().all(Option::is_none) {
            self.save()?;
        }
        let warms_up = !self.simulation.has_reached(goal);
        while !self.simulation.has_reached(goal) {
            let Some(deadline) = self.monitor.tick(self.simulation) else { return Ok(false) };
            self.simulation.advance(Goal { deadline: Some(deadline), ..goal })?;
            self.save_if_due()?;
        }
        if warms_up {
            self.simulation.restart_profile();
        }
        let plan = &self.state.plan;
        let mut recorder = Recorder::start(self.simulation, &plan.measure, plan.bins);
        let length = self.simulation.time_until(plan.end(self.simulation.ball_collisions()));
        recorder.add_short_lags(self.simulation, length / plan.samples as f64);
        self.state.recorder = Some(recorder);
        Ok(true)
    }

    /// Returns whether it reached the end.
    fn go(&mut self) -> Result<bool> {
        let plan = self.state.plan.clone();
        let counted = self.state.recorder.as_ref().map_or(0, |recorder| recorder.readings()[0].ball_collisions);
        self.monitor.begin(self.simulation, plan.end(counted));
        let clock = Instant::now();
        let earlier = self.state.seconds;
        while let Some(recorder) = &mut self.state.recorder {
            let index = recorder.readings().len() as u64;
            let frame = plan.frame(self.state.frame);
            let short_lag = recorder.next_short_lag();
            let observes = !plan.measure.is_empty() && recorder.instants.len() as u64 <= index;
            let sample = if observes { plan.observation(index, counted) } else { plan.sample(index, counted) };
            let deadline = self.monitor.tick(self.simulation);
            if self.simulation.is_jammed() {
                // The packing is the result, so a trajectory ends with it.
                if plan.every.is_some() {
                    self.streams.frame(self.simulation)?;
                }
                return Ok(true);
            } else if frame.is_some_and(|time| time <= self.simulation.time()) {
                self.streams.frame(self.simulation)?;
                self.state.frame += 1;
            } else if short_lag.is_some_and(|time| time <= self.simulation.time()) {
                recorder.sample_short_lag(self.simulation);
            } else if index > plan.samples {
                return Ok(true);
            } else if self.simulation.has_reached(sample) {
                if observes { recorder.observe(self.simulation) } else { recorder.read(self.simulation) }
            } else if deadline.is_some() {
                let time = [sample.time, frame, short_lag].into_iter().flatten().reduce(f64::min);
                let advanced = self.advance(Goal { time, deadline, ..sample });
                self.state.seconds = earlier + clock.elapsed().as_secs_f64();
                advanced?;
            }
            if deadline.is_none() {
                break;
            }
            self.save_if_due()?;
        }
        Ok(false)
    }

    fn advance(&mut self, goal: Goal) -> Result<()> {
        if goal.ball_collisions.is_some() {
            // The time of the next frame would hide that the count never comes.
            self.simulation.stall_horizon()?;
        }
        if self.job.files.events.is_none() {
            return match self.monitor.observer() {
                Some(observer) => self.simulation.advance_with(goal, observer).map(drop),
                None => self.simulation.advance(goal).map(drop),
            };
        }
        let mut collisions = Vec::new();
        let reached = self
            .simulation
            .advance_with(goal, |collision| collisions.extend(self.filter.admits(collision).then_some(*collision)));
        self.streams.events(collisions).and(reached).map(drop)
    }

    fn has_frames(&self) -> bool {
        self.state.plan.every.is_some()
    }

    fn save_if_due(&mut self) -> Result<()> {
        if self.last_saved.elapsed() >= self.job.checkpoint_every { self.save() } else { Ok(()) }
    }

    fn save(&mut self) -> Result<()> {
        self.note_places().and_then(|()| self.write_checkpoint())
    }

    /// The streams reach the disk first, so a checkpoint never points past their ends.
    fn note_places(&mut self) -> Result<()> {
        self.streams.places().map(|places| self.state.update_places(places))
    }

    fn write_checkpoint(&mut self) -> Result<()> {
        if let Some(path) = &self.job.checkpoint {
            Checkpoint::write(path, self.simulation, &self.state.encode(path)?)?;
        }
        self.last_saved = Instant::now();
        Ok(())
    }

    /// The samples so far, ending with the present.
    fn recorder(&self) -> Recorder {
        let started = self.state.recorder.clone();
        let mut recorder =
            started.unwrap_or_else(|| Recorder::start(self.simulation, &self.state.plan.measure, self.state.plan.bins));
        if recorder.readings().last().is_some_and(|last| last.time < self.simulation.time()) {
            recorder.read(self.simulation);
        }
        recorder
    }

    /// Writes the final states and the measurements. Unless the run is `complete`, they replace nothing.
    fn write_results(&mut self, recorder: &Recorder, complete: bool) -> Vec<Error> {
        let mut place = |path: &PathBuf, is_taken: bool| {
            let place = if is_taken && !complete { beside(path) } else { path.clone() };
            if place != *path {
                self.monitor.note(&format!("{} is as it was; this run's is {}", path.display(), place.display()));
            }
            place
        };
        let mut errors = Vec::new();
        if self.state.plan.every.is_none() && !self.job.files.out.is_empty() {
            let frame = Frame::of(self.simulation);
            errors.extend(self.job.files.out.iter().filter_map(|path| frame.save(&place(path, path.exists())).err()));
        }
        if let Some(folder) = &self.job.files.measurements {
            let folder = place(folder, report::has_tables(folder));
            errors.extend(report::save_measurements(&folder, recorder, self.simulation).err());
        }
        errors
    }

    /// The first error is the cause, and the others are noted.
    fn conclude(&mut self, recorder: &Recorder, errors: Vec<Error>) -> Outcome {
        let summary = recorder.summary(self.simulation, self.state.seconds);
        let mut errors = errors.into_iter();
        let Some(cause) = errors.next() else { return Outcome::Done(summary) };
        errors.for_each(|error| self.monitor.note(&format!("error: {error}")));
        Outcome::Failed(Summary { failure: Some(cause.to_string()), ..summary }, cause)
    }

    /// The checkpoint comes last: once it says that the run is done, nothing is written again.
    fn complete(&mut self) -> Result<Outcome> {
        if let Err(error) = self.note_places() {
            return self.fail(error);
        }
        let recorder = self.recorder();
        let completed = self.streams.complete().map(|places| self.state.update_places(places));
        let mut errors = Vec::from_iter(completed.err());
        errors.extend(self.write_results(&recorder, true));
        self.state.done = errors.is_empty();
        errors.extend(self.write_checkpoint().err());
        Ok(self.conclude(&recorder, errors))
    }

    fn interrupt(&mut self) -> Result<Outcome> {
        if let Err(error) = self.save() {
            return self.fail(error);
        }
        let saved = |path: &PathBuf| format!("; saved {}, which the same command resumes", path.display());
        let saved = self.job.checkpoint.as_ref().map(saved).unwrap_or_default();
        self.monitor.note(&format!("interrupted at time {}{saved}", Number(self.simulation.time())));
        Ok(Outcome::Interrupted)
    }

    fn fail(&mut self, cause: Error) -> Result<Outcome> {
        // A file of another run was named: the command is wrong, and it has changed nothing.
        if matches!(cause, Error::File { .. }) {
            return Err(cause);
        }
        let recorder = self.recorder();
        let mut errors = vec![cause];
        errors.extend(self.write_results(&recorder, false));
        if self.note_places().is_ok() {
            errors.extend(self.write_checkpoint().err());
        } else if let Some(path) = &self.job.checkpoint {
            // Only the last checkpoint agrees with the streams, so that one must stay.
            let path = beside(path);
            match Checkpoint::write(&path, self.simulation, &[]) {
                Ok(()) => self.monitor.note(&format!("the present state is in {}", path.display())),
                Err(error) => errors.push(error),
            }
        }
        Ok(self.conclude(&recorder, errors))
    }
}
