//! The class behind `carom.Simulation`.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use carom::formats::{Checkpoint, encode_png};
use carom::glam::DVec2;
use carom::measure::Packing;
use carom::run::{Monitor, PlanOptions, Trajectories};
use carom::{Collision, Color, Edit, Goal, Options, Presentation, Recipe, Scene, Simulation, Snapshot, World};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use pythonize::pythonize;

use crate::arrays::{self, Columns};
use crate::drawing::{Asked, Look};
use crate::errors::{OrRaise, SimulationError, warn};
use crate::events::{Collector, Rows};
use crate::findings::Findings;
use crate::running::{Running, Shared};
use crate::watch::{Observer, watched};
use crate::{settings, threads};

/// Each with its value as it would be typed, or with none if it is a flag.
type Keywords = Vec<(String, Option<String>)>;

fn engine_options(keywords: &Keywords) -> PyResult<Options> {
    carom::cli::parse_keywords(keywords).map(|parsed| parsed.1).or_raise()
}

fn length(time: Option<f64>, collisions: Option<u64>) -> PlanOptions {
    let mut plan = PlanOptions::default();
    plan.time = time;
    plan.collisions = collisions;
    plan
}

#[pyclass(frozen, module = "carom._native")]
pub struct Engine {
    shared: Shared,
    presentation: Presentation,
    /// It is locked only while `shared` is.
    trajectories: Mutex<Trajectories>,
}

impl Engine {
    fn start(py: Python<'_>, snapshot: Snapshot, options: Options, presentation: Presentation) -> PyResult<Self> {
        let shared = Shared::new(Running::start(py, snapshot, options)?);
        Ok(Self { shared, presentation, trajectories: Mutex::default() })
    }

    /// Does work that moves the clock.
    fn watched<T: Send>(
        &self,
        py: Python<'_>,
        watchers: (Option<Py<PyAny>>, Option<Observer<'_>>),
        work: impl FnOnce(&mut Simulation, &mut dyn Monitor) -> carom::Result<T> + Send,
    ) -> PyResult<T> {
        let mut running = self.shared.lock(py)?;
        let pool = running.pool(py)?;
        let outcome = watched(py, &mut running.simulation, pool, watchers, |simulation, monitor| {
            let outcome = work(simulation, monitor);
            // A forked process could not fetch the balls from the GPU.
            simulation.snapshot().and(outcome)
        });
        outcome?.or_raise()
    }

    /// Makes a change that may bring new species, whose indices it is given.
    fn with_species<T>(
        &self,
        py: Python<'_>,
        names: &[String],
        change: impl FnOnce(&mut Running, &[u16]) -> PyResult<T>,
    ) -> PyResult<T> {
        let mut running = self.shared.lock(py)?;
        let known = running.snapshot()?.species();
        let index = |name| known.iter().position(|known| known == name).map(|index| index as u16);
        if let Some(indices) = names.iter().map(index).collect::<Option<Vec<_>>>() {
            return change(&mut running, &indices);
        }
        let mut snapshot = running.snapshot()?.clone();
        let indices =
            names.iter().map(|name| snapshot.species_named(name)).collect::<Result<Vec<_>, _>>().or_raise()?;
        let mut trial = Running::start(py, snapshot, running.options.clone())?;
        change(&mut trial, &indices).inspect(|_| *running = trial)
    }
}

#[pymethods]
impl Engine {
    /// From a built-in name or a path, or else from the `text` of a scene file.
    #[staticmethod]
    fn load(py: Python<'_>, name: String, text: Option<&str>, keywords: Keywords) -> PyResult<Self> {
        let (mut source, options) = carom::cli::parse_keywords(&keywords).or_raise()?;
        source.name = name;
        let pool = threads::pool_for(py, usize::MAX, options.threads)?;
        let loaded = threads::run(py, pool, || {
            let Some(text) = text else {
                return source.load().map(|source| (source.scene, source.presentation, source.notes));
            };
            let recipe = Recipe::parse(text, Path::new(&source.name))?;
            let mut notes = Vec::new();
            Ok((recipe.build_with_notes(&source.overrides, &mut notes)?.try_into()?, recipe.presentation(), notes))
        });
        let (snapshot, presentation, notes) = loaded.or_raise()?;
        notes.iter().try_for_each(|note| warn(py, note))?;
        Self::start(py, snapshot, options, presentation)
    }

    #[staticmethod]
    fn of_balls(py: Python<'_>, balls: Columns<'_>, world: &Bound<'_, PyDict>, keywords: Keywords) -> PyResult<Self> {
        threads::work_alone()?;
        let options = engine_options(&keywords)?;
        let world = settings::changed(&World::walled(DVec2::ONE), world)?;
        let empty = Scene { world: world.clone(), balls: Vec::new(), species: Vec::new() };
        let mut empty = Snapshot::try_from(empty).or_raise()?;
        let species = balls.names.iter().map(|name| empty.species_named(name)).collect::<Result<Vec<_>, _>>();
        let scene = Scene { balls: balls.balls(&world, &species.or_raise()?)?, species: empty.species().into(), world };
        let checked = |snapshot: Snapshot| snapshot.check_overlaps().map(|()| snapshot);
        let snapshot = py.detach(|| scene.try_into().and_then(checked)).or_raise()?;
        Self::start(py, snapshot, options, Presentation::default())
    }

    /// Takes what `state` gives.
    #[staticmethod]
    fn restore(py: Python<'_>, checkpoint: &[u8], shown: &Bound<'_, PyAny>, keywords: Keywords) -> PyResult<Self> {
        threads::work_alone()?;
        let mut presentation = Presentation::default();
        (presentation.description, presentation.playback_speed, presentation.view) = settings::parse("view", shown)?;
        let snapshot = py.detach(|| Checkpoint::from_bytes(checkpoint)).or_raise()?.snapshot;
        Self::start(py, snapshot, engine_options(&keywords)?, presentation)
    }

    /// A checkpoint, and how the scene is shown.
    fn state<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyBytes>, Bound<'py, PyAny>)> {
        let running = self.shared.lock(py)?;
        let snapshot = running.snapshot()?;
        let checkpoint = py.detach(|| Checkpoint::to_bytes(snapshot, &[])).or_raise()?;
        let Presentation { description, playback_speed, view, .. } = &self.presentation;
        Ok((PyBytes::new(py, &checkpoint), pythonize(py, &(description, playback_speed, view))?))
    }

    /// Without keywords, it is computed as this one is.
    fn copy(&self, py: Python<'_>, keywords: Option<Keywords>) -> PyResult<Self> {
        let running = self.shared.lock(py)?;
        let options = keywords.as_ref().map_or_else(|| Ok(running.options.clone()), engine_options)?;
        Self::start(py, running.snapshot()?.clone(), options, self.presentation.clone())
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        let running = self.shared.lock(py)?;
        let snapshot = running.snapshot()?;
        threads::run(py, running.pool(py)?, || carom::run::save(snapshot, &self.presentation, &path)).or_raise()
    }

    /// The clock, and the counts of balls, of their collisions and of those with boundaries.
    fn counts(&self, py: Python<'_>) -> PyResult<(f64, usize, u64, u64)> {
        let simulation = &self.shared.lock(py)?.simulation;
        Ok((simulation.time(), simulation.ball_count(), simulation.ball_collisions(), simulation.wall_collisions()))
    }

    /// What really runs, and the name of its GPU.
    fn backend(&self, py: Python<'_>) -> PyResult<(String, Option<String>)> {
        let simulation = &self.shared.lock(py)?.simulation;
        Ok((simulation.backend().to_string(), simulation.adapter().map(Into::into)))
    }

    fn state_hash(&self, py: Python<'_>) -> PyResult<u64> {
        Ok(self.shared.lock(py)?.snapshot()?.state_hash())
    }

    fn is_jammed(&self, py: Python<'_>) -> PyResult<bool> {
        Ok(self.shared.lock(py)?.snapshot()?.is_jammed())
    }

    fn rattlers(&self, py: Python<'_>) -> PyResult<Vec<u32>> {
        Ok(Packing::of(self.shared.lock(py)?.snapshot()?).rattlers)
    }

    fn species(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        Ok(self.shared.lock(py)?.snapshot()?.species().into())
    }

    fn column<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyBytes>> {
        arrays::column(py, self.shared.lock(py)?.snapshot()?, name)
    }

    /// Replaces one column.
    fn put(&self, py: Python<'_>, columns: Columns<'_>) -> PyResult<()> {
        self.with_species(py, &columns.names, |running, species| {
            let edit = if let Some(colors) = columns.get("colors")? {
                let mut snapshot = running.snapshot()?.clone();
                snapshot.set_colors(&Vec::from_iter(colors.into_iter().map(Color))).or_raise()?;
                return running.restart(py, snapshot);
            } else if let Some(velocities) = columns.get("velocities")? {
                Edit::Velocities(velocities)
            } else if let Some(spins) = columns.get("spins")? {
                Edit::Spins(spins)
            } else {
                let mut balls = running.snapshot()?.balls();
                columns.put_into(&mut balls, species)?;
                Edit::Balls(balls)
            };
            running.edit(py, &edit)
        })
    }

    /// Returns their ids.
    fn add<'py>(&self, py: Python<'py>, columns: Columns<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let ids: Vec<_> = self.with_species(py, &columns.names, |running, species| {
            let balls = columns.balls(running.simulation.world(), species)?;
            running.rehearsed(py, balls.len(), |simulation| {
                balls.iter().map(|&ball| simulation.add(ball).map(i64::from)).collect()
            })
        })?;
        Ok(arrays::to_bytes(py, &ids))
    }

    fn remove(&self, py: Python<'_>, ids: &[u8]) -> PyResult<()> {
        let ids = arrays::from_bytes(ids);
        let remove = |simulation: &mut Simulation| ids.iter().try_for_each(|&id| simulation.edit(&Edit::Remove(id)));
        self.shared.lock(py)?.rehearsed(py, ids.len(), remove)
    }

    fn setting<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        settings::get(py, self.shared.lock(py)?.simulation.world(), name)
    }

    fn change(&self, py: Python<'_>, changes: &Bound<'_, PyDict>) -> PyResult<()> {
        let mut running = self.shared.lock(py)?;
        let old = running.simulation.world();
        let new = settings::changed(old, changes)?;
        if (new.size, new.periodic) == (old.size, old.periodic) {
            return running.edit(py, &Edit::World(new.into()));
        }
        let snapshot = running.snapshot()?.clone().in_world(new).or_raise()?;
        running.restart(py, snapshot)
    }

    /// `more` has the rest of the plan. `events` has the partners to keep, and whether to add velocities.
    #[expect(clippy::too_many_arguments, reason = "a dictionary would cost more than a short run does")]
    fn run(
        &self,
        py: Python<'_>,
        time: Option<f64>,
        collisions: Option<u64>,
        more: Option<&Bound<'_, PyDict>>,
        out: Vec<PathBuf>,
        events: Option<(Vec<String>, bool)>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Findings> {
        let mut plan = more.map_or_else(|| Ok(PlanOptions::default()), |more| settings::parse("run", more))?;
        plan.time = time;
        plan.collisions = collisions;
        let start = |(with, velocities): (Vec<String>, bool)| {
            Collector::new(&with, velocities, self.shared.lock(py)?.snapshot()?).or_raise()
        };
        let mut collector = events.map(start).transpose()?;
        let mut collect = collector.as_mut().map(|collector| |collision: &Collision| collector.see(collision));
        let observer = collect.as_mut().map(|collect| collect as Observer<'_>);
        let found = self.watched(py, (progress, observer), |simulation, monitor| {
            let mut trajectories = self.trajectories.lock().unwrap_or_else(PoisonError::into_inner);
            plan.run_appending(simulation, out, &mut trajectories, monitor)
        })?;
        Ok(Findings {
            found: found.ok_or_else(|| SimulationError::new_err("the run was interrupted"))?,
            events: collector.map(|collector| Py::new(py, Rows::from(collector))).transpose()?,
        })
    }

    fn advance(
        &self,
        py: Python<'_>,
        time: Option<f64>,
        collisions: Option<u64>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<()> {
        self.watched(py, (progress, None), |simulation, monitor| {
            let end = length(time, collisions).end(simulation)?;
            monitor.begin(simulation, end);
            carom::run::advance(simulation, end, monitor).map(drop)
        })
    }

    fn advance_to(&self, py: Python<'_>, time: f64) -> PyResult<()> {
        self.watched(py, (None, None), |simulation, monitor| {
            carom::run::advance(simulation, Goal::until(time), monitor).map(drop)
        })
    }

    /// The scene's `[view]` table.
    fn view<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.presentation.view)?)
    }

    /// Its pixels, and those as a PNG.
    fn picture(&self, py: Python<'_>, look: Asked<'_>) -> PyResult<(Vec<u8>, Vec<u8>)> {
        let look = Look::new(look)?;
        let running = self.shared.lock(py)?;
        let snapshot = running.snapshot()?;
        let pixels = threads::run(py, running.pool(py)?, || look.still(snapshot)).or_raise()?;
        let mut png = Vec::new();
        py.detach(|| encode_png(&mut png, look.size.into(), &pixels))?;
        Ok((pixels, png))
    }

    /// Takes the time to run, how much time a second shows, and the frames in a second.
    fn film(
        &self,
        py: Python<'_>,
        look: Asked<'_>,
        pace: (f64, Option<f64>, u32),
        path: PathBuf,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<()> {
        let look = Look::new(look)?;
        self.watched(py, (progress, None), |simulation, monitor| {
            let speed = pace.1.unwrap_or_else(|| self.presentation.speed_for(simulation));
            look.film(simulation, (pace.0, speed, pace.2), &path, monitor)
        })
    }

    fn frame_times(&self, py: Python<'_>, time: f64, every: f64, per_decade: Option<u32>) -> PyResult<FrameTimes> {
        let mut plan = length(Some(time), None);
        plan.every = Some(every);
        plan.per_decade = per_decade;
        let times = plan.frame_times(&self.shared.lock(py)?.simulation).or_raise()?;
        Ok(FrameTimes(Mutex::new(Box::new(times))))
    }
}

#[pyclass(frozen, module = "carom._native")]
pub struct FrameTimes(Mutex<Box<dyn Iterator<Item = f64> + Send>>);

#[pymethods]
impl FrameTimes {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__(&self) -> Option<f64> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).next()
    }
}
