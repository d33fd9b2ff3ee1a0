//! Plays a simulation for someone who watches: pause, step, edit and rewind.
//!
//! It has no thread, clock or file of its own. Whoever owns it calls [`Player::tick`] for each frame.

mod change;
mod check;
#[cfg(feature = "gpu")]
#[doc(hidden)]
pub mod session;
mod timeline;

use std::sync::Arc;

use glam::DVec2;
use web_time::Instant;

use self::change::{Change, Laws};
use self::check::Check;
use self::timeline::{Moment, Timeline};
use crate::error::ensure;
pub use crate::scene::view::{Coloring, LabKind, Overlay, PlotKind, Presentation, SceneView, Units};
use crate::{Backend, Collision, Edit, Error, Goal, Options, Result, Simulation, Snapshot};

/// The reference tries all pairs, so with more balls it would hold everything up.
const MOST_FOR_REFERENCE: usize = 10_000;
/// While it waits for a collision, each tick looks this many seconds of playing ahead.
const SECONDS_TO_LOOK_AHEAD: f64 = 10.0;

/// What the owner of a [`Player`] may see and limit during a tick. `()` sees nothing and has all the time it needs.
pub trait Watcher: Send {
    /// When the simulation should stop for this tick.
    fn deadline(&self) -> Option<Instant> {
        None
    }

    /// Whether that moment has passed.
    fn is_out_of_time(&self) -> bool {
        false
    }

    /// Whether to call [`collision`](Self::collision) for every one, which costs time.
    fn wants_collisions(&self) -> bool {
        false
    }

    /// A collision has happened.
    fn collision(&mut self, _collision: &Collision) {}
}

impl Watcher for () {}

/// The last collision in a scene of two balls.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Exchange {
    /// When it was.
    pub time: f64,
    /// Their masses, in the order of their ids.
    pub masses: [f64; 2],
    /// Their velocities before it.
    pub before: [DVec2; 2],
    /// And after it.
    pub after: [DVec2; 2],
    /// The size of the momentum that changed hands.
    pub impulse: f64,
    /// The line of centres, from the first ball to the second.
    pub normal: DVec2,
    /// The restitution between the two.
    pub restitution: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Playing,
    Paused,
    /// Goes to this time, and then pauses.
    Seeking(f64),
    /// Goes to the next collision of two balls, and then pauses.
    UntilCollision,
}

/// A simulation with its past.
///
/// ```
/// use carom::player::Player;
/// use carom::{Edit, Options, Overrides, Recipe};
///
/// let scene = Recipe::builtin("two-balls")?.build(&Overrides::default())?;
/// let mut player = Player::new(scene.try_into()?, 2.0, &Options::default())?;
/// player.tick(0.5, &mut ())?;
/// player.edit(Edit::Heat(4.0))?;
/// player.seek(0.25)?;
/// player.tick(0.0, &mut ())?;
/// assert_eq!(player.simulation().time(), 0.25);
/// # Ok::<(), carom::Error>(())
/// ```
pub struct Player {
    /// Time units to play in a second.
    pub speed: f64,
    simulation: Simulation,
    options: Options,
    timeline: Timeline,
    mode: Mode,
    check: Option<Check>,
    exchange: Option<Exchange>,
    /// The backend is yet to start. A scene that is being arranged changes too often to start it each time.
    is_asleep: bool,
    changes: u64,
}

impl Player {
    /// Starts playing.
    ///
    /// # Errors
    /// As for [`Simulation::resume`].
    pub fn new(scene: Snapshot, speed: f64, options: &Options) -> Result<Self> {
        Ok(Self {
            speed,
            simulation: Simulation::resume(scene.clone(), options)?,
            options: options.clone(),
            timeline: Timeline::new(Arc::new(scene), speed),
            mode: Mode::Playing,
            check: None,
            exchange: None,
            is_asleep: false,
            changes: 0,
        })
    }

    /// The present.
    pub fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    /// Where the timeline begins.
    pub fn start(&self) -> &Snapshot {
        self.timeline.start()
    }

    /// The latest time that it has reached.
    pub fn end(&self) -> f64 {
        self.timeline.end
    }

    /// Counts edits and jumps. No average should span a change of it.
    pub fn changes(&self) -> u64 {
        self.changes
    }

    /// Whether it is paused, or will be once a seek or a step is done.
    pub fn is_paused(&self) -> bool {
        self.mode != Mode::Playing
    }

    /// Whether a tick has anything to do.
    pub fn is_busy(&self) -> bool {
        self.mode != Mode::Paused
    }

    /// Whether the backend that checks the run has agreed so far, if there is one.
    pub fn agrees(&self) -> Option<bool> {
        self.check.as_ref().map(|check| check.agrees)
    }

    /// The last collision, if there are just two balls.
    pub fn exchange(&self) -> Option<Exchange> {
        self.exchange
    }

    /// The backend that runs, or will once the clock moves.
    pub(crate) fn backend(&self) -> Backend {
        if self.is_asleep { self.suitable_backend(self.simulation.world()) } else { self.simulation.backend() }
    }

    /// Pauses or plays, and gives up any seek.
    pub fn set_paused(&mut self, paused: bool) {
        self.mode = if paused { Mode::Paused } else { Mode::Playing };
    }

    /// Goes on by this many seconds of playing, and pauses.
    pub fn step(&mut self, seconds: f64) {
        let from = if let Mode::Seeking(time) = self.mode { time } else { self.simulation.time() };
        self.mode = Mode::Seeking(from + self.speed * seconds);
    }

    /// Goes to the next collision of two balls, and pauses.
    pub fn go_to_next_collision(&mut self) {
        self.mode = Mode::UntilCollision;
    }

    /// Goes to this time, with the edits that were made before it, and pauses.
    ///
    /// # Errors
    /// If the backend cannot start again.
    pub fn seek(&mut self, time: f64) -> Result<()> {
        self.mode = Mode::Seeking(time.max(self.start().time()));
        self.timeline.rewind(self.simulation.time(), time).map_or(Ok(()), |moment| self.jump(moment))
    }

    /// Starts a new timeline. If the backend does not suit the scene, `cpu` takes over.
    ///
    /// # Errors
    /// If the backend cannot start.
    pub fn restart(&mut self, scene: Snapshot) -> Result<()> {
        self.arrange(Arc::new(scene))?;
        self.wake()
    }

    /// Like [`restart`](Self::restart), but the backend starts only when the clock does.
    pub(crate) fn arrange(&mut self, scene: Arc<Snapshot>) -> Result<()> {
        self.take_up(Timeline::new(scene, self.speed))
    }

    /// Goes back to the start, with the restitution, friction and gravity of the present. All other edits come again
    /// at their times, if they still can.
    ///
    /// # Errors
    /// If the backend cannot start.
    pub fn replay(&mut self) -> Result<()> {
        let start = self.start_under_present_laws()?;
        self.take_up(self.timeline.replayed_from(Arc::new(start), self.speed))?;
        self.wake()
    }

    fn start_under_present_laws(&self) -> Result<Snapshot> {
        Laws::of(self.simulation.world()).applied_to(self.start())
    }

    /// The timeline, cut down to what brings back the present.
    fn bookmark(&self) -> Result<Timeline> {
        Ok(self.timeline.ending_with(self.simulation.snapshot()?.clone(), self.exchange))
    }

    /// Goes to the last moment that this timeline has kept.
    fn take_up(&mut self, timeline: Timeline) -> Result<()> {
        self.timeline = timeline;
        self.set_paused(self.is_paused());
        self.jump(self.timeline.last().clone())
    }

    /// Changes the present, which replaces all that came later on the timeline.
    ///
    /// # Errors
    /// As for [`Simulation::edit`].
    pub fn edit(&mut self, edit: Edit) -> Result<()> {
        self.change(Change::Edit(edit))
    }

    /// A change of the laws keeps the edits that are still to come. One at the very start becomes part of it.
    fn change(&mut self, change: Change) -> Result<()> {
        self.apply(&change)?;
        self.timeline.note(self.simulation.snapshot()?, change);
        Ok(())
    }

    /// Carries on with another backend or other threads.
    ///
    /// # Errors
    /// If those cannot run the scene. Nothing is changed then.
    pub fn set_options(&mut self, options: &Options) -> Result<()> {
        self.check_reference_fits(options.backend == Backend::Reference)?;
        self.start_backend(options)?;
        self.options = options.clone();
        Ok(())
    }

    /// Runs the reference beside the simulation, or stops that.
    ///
    /// # Errors
    /// If there are too many balls for it.
    pub fn set_check(&mut self, on: bool) -> Result<()> {
        self.check_against(on.then_some(Backend::Reference))
    }

    /// Runs this backend beside the simulation, or none.
    ///
    /// # Errors
    /// If it cannot run the scene.
    pub fn check_against(&mut self, backend: Option<Backend>) -> Result<()> {
        self.check_reference_fits(backend == Some(Backend::Reference))?;
        self.check = backend.map(|backend| Check::new(self.simulation.snapshot()?, backend)).transpose()?;
        Ok(())
    }

    /// Simulates towards where this many seconds of playing, or a seek, would lead. Time that the watcher's
    /// deadline cuts off is not made up for, so a heavy scene slows its clock.
    ///
    /// # Errors
    /// If the simulation fails, which pauses it; or if its GPU fails, after which `cpu` carries on.
    pub fn tick(&mut self, seconds: f64, watcher: &mut impl Watcher) -> Result<()> {
        let Err(error) = self.play(seconds, watcher) else { return Ok(()) };
        // A failed window changes nothing.
        let on_cpu = Options { backend: Backend::Cpu, ..self.options.clone() };
        match error {
            Error::Gpu(cause) if self.set_options(&on_cpu).is_ok() => Err(Error::Gpu(cause + "; carrying on with cpu")),
            error => {
                self.mode = Mode::Paused;
                Err(error)
            }
        }
    }

    fn check_reference_fits(&self, wanted: bool) -> Result<()> {
        ensure!(
            !wanted || self.simulation.ball_count() <= MOST_FOR_REFERENCE,
            "the reference tries all pairs, so it takes at most {MOST_FOR_REFERENCE} balls here"
        );
        Ok(())
    }

    fn suits(&self, backend: Backend, world: &crate::World) -> bool {
        backend.supports(world) && (backend != Backend::Reference || self.simulation.ball_count() <= MOST_FOR_REFERENCE)
    }

    fn suitable_backend(&self, world: &crate::World) -> Backend {
        if self.suits(self.options.backend, world) { self.options.backend } else { Backend::Cpu }
    }

    fn start_backend(&mut self, options: &Options) -> Result<()> {
        self.simulation = Simulation::resume(self.simulation.snapshot()?.clone(), options)?;
        self.is_asleep = false;
        Ok(())
    }

    /// The reference holds the balls meanwhile, as it has nothing to set up.
    fn sleep_with(&mut self, snapshot: Snapshot) -> Result<()> {
        self.simulation = Simulation::resume(snapshot, &Backend::Reference.into())?;
        self.is_asleep = true;
        Ok(())
    }

    fn wake(&mut self) -> Result<()> {
        if !self.is_asleep {
            return Ok(());
        }
        self.start_backend(&Options { backend: self.suitable_backend(self.simulation.world()), ..self.options.clone() })
    }

    fn jump(&mut self, Moment { snapshot, exchange, .. }: Moment) -> Result<()> {
        self.sleep_with(Snapshot::clone(&snapshot))?;
        self.check = self.check.take().filter(|check| self.suits(check.backend, snapshot.world()));
        self.check.iter_mut().try_for_each(|check| check.jump(&snapshot))?;
        self.exchange = exchange;
        self.changes += 1;
        Ok(())
    }

    /// Makes all of the change, or none of it.
    fn apply(&mut self, change: &Change) -> Result<()> {
        let edits = change.edits(self.simulation.snapshot()?)?;
        for edit in edits.iter() {
            if matches!(edit, Edit::World(world) if !self.simulation.backend().supports(world)) {
                self.sleep_with(self.simulation.snapshot()?.clone())?;
            }
            self.simulation.edit(edit)?;
            self.changes += 1;
            self.check.iter_mut().try_for_each(|check| check.edit(edit))?;
        }
        Ok(())
    }

    fn play(&mut self, seconds: f64, watcher: &mut impl Watcher) -> Result<()> {
        let now = self.simulation.time();
        let mut end = match self.mode {
            Mode::Playing => now + self.speed * seconds,
            Mode::Paused => now,
            Mode::Seeking(time) => time,
            Mode::UntilCollision => now + self.speed * SECONDS_TO_LOOK_AHEAD,
        };
        loop {
            while let Some(change) = self.timeline.due_change(self.simulation.time()) {
                match self.apply(&change) {
                    // Under other laws, a ball may find its place taken.
                    Err(Error::NoRoom(_) | Error::NoSuchBall(_)) => {}
                    outcome => outcome?,
                }
            }
            if self.simulation.time() >= end || watcher.is_out_of_time() {
                break;
            }
            if self.simulation.world().growth.is_some() && self.simulation.snapshot()?.is_jammed() {
                self.mode = Mode::Paused;
                break;
            }
            self.wake()?;
            let stops = self.mode == Mode::UntilCollision || self.simulation.ball_count() == 2;
            let ball_collisions = stops.then(|| self.simulation.ball_collisions() + 1);
            let deadline = watcher.deadline();
            let goal = Goal { time: Some(end.min(self.timeline.next_change_time())), ball_collisions, deadline };
            let last = self.advance(goal, watcher)?;
            if let Some(collision) = last.filter(|_| ball_collisions == Some(self.simulation.ball_collisions())) {
                self.note_exchange(&collision)?;
                // The rest of that instant belongs to it, or the moment could not be replayed.
                self.advance(Goal { deadline, ..Goal::until(collision.time.next_up()) }, watcher)?;
                if self.mode == Mode::UntilCollision {
                    self.mode = Mode::Paused;
                    end = collision.time;
                }
            }
        }
        if matches!(self.mode, Mode::Seeking(time) if self.simulation.time() >= time) {
            self.mode = Mode::Paused;
        }
        self.timeline.pass(&self.simulation, self.exchange)?;
        self.simulation.gpu_fault().map_or(Ok(()), |fault| Err(Error::Gpu(fault.into())))
    }

    /// Returns the last collision, if it had to look at them.
    fn advance(&mut self, goal: Goal, watcher: &mut impl Watcher) -> Result<Option<Collision>> {
        let mut last = None;
        if watcher.wants_collisions() || goal.ball_collisions.is_some() {
            self.simulation.advance_with(goal, |collision| {
                last = Some(*collision);
                watcher.collision(collision);
            })?;
        } else {
            self.simulation.advance(goal)?;
        }
        self.check.iter_mut().try_for_each(|check| check.follow(&self.simulation, goal))?;
        Ok(last)
    }

    fn note_exchange(&mut self, collision: &Collision) -> Result<()> {
        let present = self.simulation.snapshot()?;
        if let ([a, b], crate::Partner::Ball(other)) = (&present.flights[..], collision.partner) {
            self.exchange = Some(Exchange {
                time: collision.time,
                masses: [present.ball(collision.ball)?.mass, present.ball(other)?.mass],
                before: collision.before.map(|movement| movement.velocity),
                after: collision.after.map(|movement| movement.velocity),
                impulse: collision.impulse,
                normal: -collision.normal,
                restitution: present.law.restitution_of(a, b),
            });
        }
        Ok(())
    }
}
