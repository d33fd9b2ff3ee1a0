//! Moves a scene through time, on any backend, with the same result.

mod advance;
#[cfg(feature = "gpu")]
mod auto_select;
mod engine;
mod filling;
mod goal;
#[cfg(feature = "gpu")]
mod handover;
#[cfg(all(test, feature = "gpu"))]
mod long_window_tests;
pub(crate) mod options;
mod stall;
mod state;
#[cfg(all(test, feature = "gpu"))]
mod tests;

pub(crate) use filling::grow;
pub use goal::Goal;
pub use options::Options;

use self::advance::Lookahead;
use self::engine::Engine;
use self::goal::Stop;
use self::options::Pool;
use self::stall::StallWatch;
use self::state::State;
use crate::error::{Number, ensure};
use crate::physics::{Bounds, Flight};
use crate::state::Editor;
use crate::{Backend, Ball, Collision, Edit, Interrupt, Profile, Result, Scene, Snapshot, Thermostat, World};

/// Even with two balls, so many windows take an hour.
const MOST_WINDOWS: f64 = 1e10;

/// Balls in motion.
///
/// ```
/// use carom::{Ball, Options, Scene, Simulation, World, glam::dvec2};
///
/// let ball = |x, vx| Ball { position: dvec2(x, 10.0), velocity: dvec2(vx, 0.0), ..Ball::default() };
/// let scene = Scene::new(World::walled(dvec2(20.0, 20.0)), vec![ball(8.0, 1.0), ball(12.0, -1.0)]);
/// let mut simulation = Simulation::new(scene, &Options::default())?;
/// simulation.advance_to(3.0)?;
/// assert_eq!(simulation.ball_collisions(), 1);
/// assert_eq!(simulation.balls()[0], ball(8.0, -1.0));
/// # Ok::<(), carom::Error>(())
/// ```
pub struct Simulation {
    state: State,
    lookahead: Lookahead,
    stall: StallWatch,
    engine: Engine,
    options: Options,
    pool: Pool,
    profile: Profile,
    interrupt: Option<Interrupt>,
}

/// A simulation can be read like the [`snapshot`](Simulation::snapshot) of its present, and `clone` on that keeps it.
///
/// # Panics
/// Where `snapshot` fails.
impl std::ops::Deref for Simulation {
    type Target = Snapshot;

    fn deref(&self) -> &Snapshot {
        self.snapshot().unwrap_or_else(|error| panic!("{error}"))
    }
}

impl Simulation {
    /// Starts the scene at time 0.
    ///
    /// # Errors
    /// If the scene or the options are invalid, or the backend cannot run here.
    pub fn new(scene: Scene, options: &Options) -> Result<Self> {
        Self::resume(scene.try_into()?, options)
    }

    /// Carries on from a snapshot, exactly as the run that it came from would have.
    ///
    /// # Errors
    /// If the options are invalid, or the backend cannot run here.
    pub fn resume(mut state: Snapshot, options: &Options) -> Result<Self> {
        options.validate()?;
        let pool = Pool::new(options.threads)?;
        let mut options = options.clone();
        let engine = pool.run(|| Engine::start(&mut options, &mut state))?;
        Ok(Self {
            stall: StallWatch::new(state.time),
            lookahead: Lookahead::new(state.time),
            state: State::new(state),
            engine,
            options,
            pool,
            profile: Profile::default(),
            interrupt: None,
        })
    }

    /// Starts the backend afresh once edits have doubled or halved the balls that it was set up for.
    fn suit_engine_to_count(&mut self) -> Result<()> {
        if !(self.engine.balls / 2..=2 * self.engine.balls).contains(&self.ball_count()) {
            self.restart_engine()?;
        }
        Ok(())
    }

    fn restart_engine(&mut self) -> Result<()> {
        self.engine = self.pool.run(|| Engine::start(&mut self.options, &mut self.state.snapshot))?;
        Ok(())
    }

    /// The present. On [`Backend::GpuResident`], the first look after an advance downloads the balls. If the device
    /// has been lost by then, the CPU does its work again.
    ///
    /// # Errors
    /// Only if that fails too, as when no thread can be started.
    pub fn snapshot(&self) -> Result<&Snapshot> {
        self.state.present(&self.engine, &self.pool)
    }

    fn download(&mut self) -> Result<()> {
        self.state.download(&self.engine, &self.pool)
    }

    /// The clock. Like the four below, it needs no download.
    pub fn time(&self) -> f64 {
        self.state.snapshot.time()
    }

    /// The box and its laws.
    pub fn world(&self) -> &World {
        self.state.snapshot.world()
    }

    /// The number of balls.
    pub fn ball_count(&self) -> usize {
        self.state.snapshot.ball_count()
    }

    /// Collisions between two balls so far.
    pub fn ball_collisions(&self) -> u64 {
        self.state.snapshot.ball_collisions()
    }

    /// Collisions with walls and obstacles so far. A corner counts twice.
    pub fn wall_collisions(&self) -> u64 {
        self.state.snapshot.wall_collisions()
    }

    /// Runs until the clock shows `time`.
    ///
    /// # Errors
    /// As for [`advance`](Self::advance).
    pub fn advance_to(&mut self, time: f64) -> Result<()> {
        self.advance(Goal::until(time)).map(drop)
    }

    /// Runs until the goal, or until growing balls [jam](Snapshot::is_jammed), and returns the time reached.
    ///
    /// # Errors
    /// If the goal lies in the past or will never come, balls that do not grow jam, or the GPU fails. A jammed
    /// simulation can still be read and edited, and goes on once the balls have room.
    pub fn advance(&mut self, goal: Goal) -> Result<f64> {
        self.run(self.stop_at(goal)?, None)
    }

    /// Like [`advance`](Self::advance), and shows `observer` every collision on the way, in order.
    ///
    /// # Errors
    /// As for [`advance`](Self::advance).
    pub fn advance_with(&mut self, goal: Goal, mut observer: impl FnMut(&Collision) + Send) -> Result<f64> {
        self.run(self.stop_at(goal)?, Some(&mut observer))
    }

    /// Once this is raised, each advance returns early, until it is replaced. A [deadline](Goal::deadline) waits for the
    /// window's end, which is long in coming among millions of balls; this drops the window, and changes no result.
    pub fn set_interrupt(&mut self, interrupt: Option<Interrupt>) {
        self.interrupt = interrupt;
    }

    /// Refuses a step, or a thermostat's interval, so short that the goal would never come.
    pub(crate) fn check_step(&self, goal: Goal) -> Result<()> {
        let present = &self.state.snapshot;
        let interval = present.law.thermostat.and_then(Thermostat::longest_interval);
        for (what, step) in [("a step", self.options.step), ("the thermostat's interval", interval)] {
            let Some(step) = step else { continue };
            let windows = present.time_until(goal) / step;
            ensure!(
                windows <= MOST_WINDOWS,
                "{what} of {} would cut the run into {windows:.0e} windows, and the most is {MOST_WINDOWS:e}",
                Number(step)
            );
        }
        Ok(())
    }

    fn stop_at(&self, goal: Goal) -> Result<Stop> {
        if goal.deadline.is_none() {
            self.check_step(goal)?;
        }
        let stop = Stop::from(goal);
        ensure!(
            !stop.time.is_infinite() || goal.ball_collisions.is_some() || goal.deadline.is_some(),
            "the run has no end"
        );
        Ok(stop)
    }

    /// Runs through the next collision, with a ball or a boundary, and returns it; `None` if the goal
    /// comes first.
    ///
    /// # Errors
    /// As for [`advance`](Self::advance).
    pub fn next_collision(&mut self, goal: Goal) -> Result<Option<Collision>> {
        let mut next = None;
        self.advance_through(1, goal, |collision| next = Some(*collision))?;
        Ok(next)
    }

    /// Like [`advance_with`](Self::advance_with), through at most so many collisions of any kind.
    pub(crate) fn advance_through(
        &mut self,
        count: u64,
        goal: Goal,
        mut observer: impl FnMut(&Collision) + Send,
    ) -> Result<f64> {
        let all_collisions = self.ball_collisions() + self.wall_collisions() + count;
        self.run(Stop { all_collisions, ..goal.into() }, Some(&mut observer))
    }

    /// Whether the goal's time or count has come, or growth has ended in a jam.
    pub fn has_reached(&self, goal: Goal) -> bool {
        Stop::from(goal).has_come(&self.state.snapshot)
    }

    /// Makes a change. The first at each instant takes time linear in the balls; further ones cost only
    /// as much as they change. No measurement should span one.
    ///
    /// # Errors
    /// If it names no ball, or would leave an overlap, an invalid value or a world that the backend cannot run.
    /// Nothing is changed then.
    pub fn edit(&mut self, edit: &Edit) -> Result<()> {
        let Some(world) = edit.of_world(self.world()) else {
            return self.change(|editor, state| editor.apply(state, edit));
        };
        let backend = self.options.backend;
        backend.check(&world)?;
        let suited_all = Backend::GpuResident.supports(self.world());
        self.change(|editor, state| editor.apply(state, edit))?;
        // `auto` must choose again.
        if backend == Backend::Auto && Backend::GpuResident.supports(&world) != suited_all {
            self.restart_engine()?;
        }
        Ok(())
    }

    /// Makes an [`Edit::Add`], and returns the new ball's id.
    ///
    /// # Errors
    /// As for [`edit`](Self::edit).
    pub fn add(&mut self, ball: Ball) -> Result<u32> {
        self.change(|editor, state| editor.add(state, ball))
    }

    fn change<T>(&mut self, change: impl FnOnce(&mut Editor, &mut Snapshot) -> Result<T>) -> Result<T> {
        self.download()?;
        let State { snapshot, next, editor, .. } = &mut self.state;
        let outcome = change(editor.get_or_insert_default(), snapshot)?;
        snapshot.release_jam();
        next.resize(snapshot.flights.len(), Flight::default());
        self.lookahead.discard();
        self.lookahead.edited_at = snapshot.time;
        self.stall = StallWatch::new(snapshot.time);
        self.engine.invalidate();
        Ok(outcome)
    }

    /// Each tile of the broad phase, and the height of its cells.
    pub(crate) fn tiles(&self) -> Vec<(Bounds, f64)> {
        self.engine.tiles()
    }

    /// Whether a look at the balls would have to download them.
    pub(crate) fn is_on_device(&self) -> bool {
        self.state.is_on_device()
    }

    /// Fills `discs` from the flights, if they are on this GPU only. Returns whether it did.
    #[cfg(feature = "gpu")]
    pub(crate) fn place_discs(&self, gpu: &crate::Gpu, discs: (&wgpu::Buffer, u64)) -> bool {
        let resident = self.engine.resident().filter(|_| self.is_on_device());
        resident.is_some_and(|resident| resident.place_discs(gpu, &self.state.snapshot.labels, discs))
    }

    /// Drops whatever has been resolved beyond the present, and starts the profile afresh.
    pub fn restart_profile(&mut self) {
        if self.lookahead.discard() {
            self.engine.invalidate();
        }
        self.profile = Profile::default();
    }

    /// The backend that really runs: never [`Backend::Auto`], and [`Backend::Cpu`] after a [GPU fault](Self::gpu_fault).
    pub fn backend(&self) -> Backend {
        self.engine.backend().0
    }

    /// The name of the GPU, if one is used.
    pub fn adapter(&self) -> Option<&str> {
        self.engine.backend().1
    }

    /// The error after which `gpu-resident` replayed the run from its last snapshot, and left the rest
    /// to the CPU.
    pub fn gpu_fault(&self) -> Option<&str> {
        self.engine.fault()
    }

    /// Where the time has gone.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }
}
