//! All that a window does, but for showing it: [`Command`]s come in, and a [`Report`] goes out for each frame.
//!
//! The desktop runs a [`Session`] on a thread of its own, and a browser between frames. All work that is linear in
//! the balls happens here.

mod command;
mod files;
mod gas;
mod gesture;
mod graphs;
mod marks;
mod readings;
mod report;
mod sharing;
mod undo;
pub mod words;

use std::path::PathBuf;
use std::sync::Arc;

use glam::UVec2;
use web_time::Instant;

pub use self::command::Command;
pub use self::files::OpenedFiles;
use self::gesture::Grip;
pub use self::gesture::{Thing, Tool, grid_step};
pub use self::graphs::{Curve, Graph, GraphAxis, Look};
pub use self::marks::Marks;
pub use self::readings::EnergyAccount;
use self::readings::Readings;
pub use self::report::{Agreement, GasState, Notice, Report, Selection, Status};
use self::undo::UndoHistory;
pub use super::change::{Change, Laws};
use super::{Coloring, LabKind, Player, Presentation, SceneView, Watcher};
use crate::render::{Camera, Discs, Painter, Scales, Style};
use crate::{Backend, Ball, Collision, Edit, Error, Gpu, Options, Partner, Result, Scene, Snapshot};

/// The seconds of playing in one step.
const STEP: f64 = 1.0 / 60.0;
/// And in one step back, which is longer so that a missed moment is quickly found.
const STEP_BACK: f64 = 0.5;
/// Up to so many balls, a check against `cpu` or against the reference costs too little to notice.
const MOST_CHECKED_ON_CPU: usize = 20_000;
const MOST_CHECKED_BY_REFERENCE: usize = 200;

/// A scene, ready to show.
#[derive(Clone)]
pub struct Loaded {
    pub name: String,
    pub scene: Arc<Snapshot>,
    pub presentation: Presentation,
    /// The files that it was read from.
    pub inputs: Vec<PathBuf>,
}

/// Loads a scene by name or path, perhaps with another number of balls.
pub type Loader = Box<dyn Fn(&str, Option<u64>) -> Result<Loaded> + Send>;

/// One slice of simulating.
struct Slice<'a> {
    deadline: Option<Instant>,
    wants_collisions: bool,
    painter: &'a mut Painter,
    last_collision: &'a mut Option<Collision>,
}

impl Watcher for Slice<'_> {
    fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    fn is_out_of_time(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn wants_collisions(&self) -> bool {
        self.wants_collisions
    }

    fn collision(&mut self, collision: &Collision) {
        self.painter.see(collision);
        let selected = self.painter.style.selected;
        if selected.is_some_and(|id| collision.ball == id || collision.partner == Partner::Ball(id)) {
            *self.last_collision = Some(*collision);
        }
    }
}

pub struct Session {
    player: Player,
    loader: Loader,
    loaded: Loaded,
    /// The ball count asked for.
    count: Option<u64>,
    /// The scene's own, with the user's changes and with no choice left open.
    view: SceneView,
    /// Counts the views that did not come from the interface.
    serial: u64,
    /// That count when this scene was opened.
    opening: u64,
    /// The scene's own playback speed.
    usual_speed: f64,
    options: Options,
    /// `gpu-resident` runs on the screen's device, so that its balls can be drawn where they are.
    screen: Option<(Gpu, Discs)>,
    /// The user's choice of a check, if there has been one.
    check: Option<Option<Backend>>,
    camera: Camera,
    reach: f64,
    snaps: bool,
    grip: Option<Grip>,
    presses: u64,
    /// The last one took hold of nothing.
    has_missed: bool,
    selected: Option<Thing>,
    /// The selected ball's.
    last_collision: Option<Collision>,
    painter: Painter,
    readings: Readings,
    history: UndoHistory,
    notice: Option<Notice>,
    notices: u64,
    has_unsaved_work: bool,
}

impl Session {
    /// `screen` is the device that will draw, if that can compute too.
    ///
    /// # Errors
    /// If the backend cannot run the scene.
    pub fn new(first: Loaded, loader: Loader, options: Options, screen: Option<&Gpu>) -> Result<Self> {
        let screen = screen.map(|gpu| (gpu.clone(), Discs::new(gpu)));
        let start = Snapshot::clone(&first.scene);
        let mut session = Self {
            player: Player::new(start, 1.0, &options_for(options.backend, &options, screen.as_ref()))?,
            camera: Camera::fitting(first.scene.world(), UVec2::new(1280, 720)),
            loader,
            loaded: first.clone(),
            count: None,
            view: SceneView::default(),
            serial: 0,
            opening: 0,
            usual_speed: 1.0,
            options,
            screen,
            check: None,
            reach: 0.0,
            snaps: false,
            grip: None,
            presses: 0,
            has_missed: false,
            selected: None,
            last_collision: None,
            painter: Painter::default(),
            readings: Readings::default(),
            history: UndoHistory::default(),
            notice: None,
            notices: 0,
            has_unsaved_work: false,
        };
        session.open(first).map(|()| session)
    }

    pub fn player(&self) -> &Player {
        &self.player
    }

    /// The scene's, as it was loaded.
    pub fn name(&self) -> &str {
        &self.loaded.name
    }

    /// The files that the scene was read from.
    pub fn inputs(&self) -> &[PathBuf] {
        &self.loaded.inputs
    }

    /// How the scene is shown now, to be saved with it.
    pub fn presentation(&self) -> Presentation {
        let mut presentation = self.loaded.presentation.clone();
        presentation.playback_speed = Some(self.player.speed);
        presentation.view = self.view.clone();
        // A saved scene's clock starts again at 0.
        let left = self.view.pause_at.map(|time| time - self.player.simulation().time());
        presentation.view.pause_at = left.filter(|&left| left > 0.0);
        presentation
    }

    pub fn mark_saved(&mut self) {
        self.has_unsaved_work = false;
    }

    /// Carries out the commands in order. Of a slider's many, only the last counts. Errors become notices.
    pub fn carry_out(&mut self, commands: impl IntoIterator<Item = Command>) {
        let mut commands = commands.into_iter().peekable();
        while let Some(command) = commands.next() {
            let is_outdated = matches!(
                (&command, commands.peek()),
                (Command::Count(_), Some(Command::Count(_))) | (Command::Seek(_), Some(Command::Seek(_)))
            );
            if !is_outdated && let Err(error) = self.obey(command) {
                self.tell(Err(error));
            }
        }
    }

    /// Plays for this many seconds, or as far as it gets by the deadline.
    pub fn tick(&mut self, seconds: f64, deadline: Option<Instant>) {
        if let Err(error) = self.play(seconds, deadline) {
            self.tell(Err(error));
        }
    }

    fn play(&mut self, seconds: f64, deadline: Option<Instant>) -> Result<()> {
        self.steer()?;
        let now = self.player.simulation().time();
        let is_due = |time: &f64| now < *time && *time <= now + seconds * self.player.speed;
        if let Some(time) = self.view.pause_at.filter(|time| is_due(time) && !self.player.is_paused()) {
            self.player.seek(time)?;
        }
        let balls = self.player.simulation().ball_count();
        let wants_collisions = self.painter.wants_collisions(balls) || self.painter.style.selected.is_some();
        let Self { painter, last_collision, .. } = self;
        let outcome = self.player.tick(seconds, &mut Slice { deadline, wants_collisions, painter, last_collision });
        self.readings.time_passes(seconds, &self.player);
        outcome
    }

    fn tell(&mut self, outcome: Result<String>) {
        self.notices += 1;
        let is_error = outcome.is_err();
        let text = outcome.unwrap_or_else(|error| match error {
            Error::NoRoom(_) => "There is no room for that: a ball would overlap something.".into(),
            error => error.to_string(),
        });
        self.notice = Some(Notice { text, is_error, number: self.notices });
    }

    fn obey(&mut self, command: Command) -> Result<()> {
        if !matches!(command, Command::Camera(..) | Command::Settle | Command::Release(_) | Command::Drag(_)) {
            self.notice = None;
        }
        let now = self.player.simulation().time();
        match command {
            Command::Load(name) => {
                let loaded = (self.loader)(&name, None)?;
                self.remember()?;
                self.count = None;
                self.open(loaded)?;
            }
            Command::Reload => {
                let loaded = (self.loader)(&self.loaded.name, self.count)?;
                let was_paused = self.player.is_paused();
                self.remember()?;
                self.history.settle();
                self.open(loaded)?;
                self.player.set_paused(was_paused);
            }
            Command::Count(count) => self.resize(count)?,
            Command::Reset => self.remember().and_then(|()| self.open(self.loaded.clone()))?,
            Command::Restart => {
                self.player.replay()?;
                self.forget_run();
            }
            Command::StartHere => self.remember().and_then(|()| self.start_here())?,
            Command::Pair(balls) => self.set_pair(balls)?,
            Command::TogglePause => self.player.set_paused(!self.player.is_paused()),
            Command::Step => self.player.step(STEP),
            Command::Back => self.seek(now - STEP_BACK * self.player.speed)?,
            Command::NextCollision => self.player.go_to_next_collision(),
            Command::Seek(time) => self.seek(time)?,
            Command::Speed(speed) => self.player.speed = speed,
            Command::Backend(backend) => {
                self.player.set_options(&options_for(backend, &self.options, self.screen.as_ref()))?;
                self.player.check = None;
                self.choose_check()?;
            }
            Command::Check(backend) => {
                self.player.check_against(backend)?;
                self.check = Some(backend);
            }
            Command::View(view) => self.view = *view,
            Command::Theme(theme) => self.painter.theme = theme,
            Command::Camera(camera, reach) => (self.camera, self.reach) = (camera, reach),
            Command::Rescale => self.painter.scales = Some(Scales::of(self.player.simulation().snapshot()?)),
            Command::Change(change) => self.change(change)?,
            Command::Adjust(id, balls) => self.adjust(id, *balls)?,
            Command::Pump(balls) => self.pump(balls)?,
            Command::Squeeze(to) => self.squeeze(None, to)?,
            Command::Snap(snaps) => self.snaps = snaps,
            Command::Press(tool, point) => self.press(tool, point)?,
            Command::Drag(point) => self.drag(point)?,
            Command::Release(velocity) => self.release(velocity)?,
            Command::Settle => self.history.settle(),
            Command::Deselect => self.selected = None,
            Command::DeselectIfMissed => self.selected = self.selected.filter(|_| !self.has_missed),
            Command::Delete => self.selected.map_or(Ok(()), |thing| self.delete(thing))?,
            Command::Undo => self.undo(false)?,
            Command::Redo => self.undo(true)?,
            Command::Tell(outcome) => self.tell(outcome),
        }
        self.restyle();
        Ok(())
    }

    fn restyle(&mut self) {
        let selected = if let Some(Thing::Ball(id)) = self.selected { Some(id) } else { None };
        self.last_collision.take_if(|_| selected != self.painter.style.selected);
        self.painter.style = Style::of(&self.view, selected);
        self.painter.traced.clone_from(&self.view.trace);
        self.painter.begin_at(self.player.start());
    }

    fn open(&mut self, mut loaded: Loaded) -> Result<()> {
        if loaded.scene.species().is_empty() {
            // A new ball needs one.
            Arc::make_mut(&mut loaded.scene).species.push(crate::scene::PLAIN_SPECIES.into());
        }
        self.usual_speed = loaded.presentation.speed_for(&loaded.scene);
        self.player.speed = self.usual_speed;
        self.player.set_paused(loaded.presentation.view.paused);
        self.view = loaded.presentation.view_of(&loaded.name, &loaded.scene);
        self.serial += 1;
        self.opening = self.serial;
        self.has_unsaved_work = false;
        self.loaded = loaded;
        self.begin(Arc::clone(&self.loaded.scene))
    }

    /// Starts a run that has nothing in common with the last.
    fn begin(&mut self, scene: Arc<Snapshot>) -> Result<()> {
        if scene.world().size != self.player.simulation().world().size {
            self.camera = Camera::fitting(scene.world(), self.camera.size);
        }
        self.player.check = None;
        self.player.arrange(scene)?;
        self.selected = None;
        self.grip = None;
        self.painter.scales = None;
        self.forget_run();
        self.choose_check()
    }

    fn forget_run(&mut self) {
        self.readings = Readings::default();
        self.last_collision = None;
        self.painter.clear();
        self.restyle();
    }

    /// Unless the user has chosen, a run is checked wherever that is cheap.
    fn choose_check(&mut self) -> Result<()> {
        let simulation = self.player.simulation();
        let (usual, most) = match self.player.backend() {
            Backend::Cpu => (Backend::Reference, MOST_CHECKED_BY_REFERENCE),
            _ => (Backend::Cpu, MOST_CHECKED_ON_CPU),
        };
        let wanted = self.check.unwrap_or((simulation.ball_count() <= most).then_some(usual));
        let can =
            |&backend: &Backend| backend != self.player.backend() && self.player.suits(backend, simulation.world());
        self.player.check_against(wanted.filter(can))
    }

    fn resize(&mut self, count: u64) -> Result<()> {
        let loaded = (self.loader)(&self.loaded.name, Some(count))?;
        let laws = Laws::of(self.player.simulation().world());
        self.remember()?;
        // Colours that were chosen for the scene are chosen again for its new size.
        let is_chosen = self.view.color == Some(Coloring::suiting(&self.loaded.scene));
        if is_chosen && loaded.presentation.view.color.is_none() {
            self.view.color = Some(Coloring::suiting(&loaded.scene));
        }
        self.serial += 1;
        self.opening = self.serial;
        self.count = Some(count);
        self.loaded = loaded;
        self.begin(Arc::clone(&self.loaded.scene))?;
        self.player.change(Change::Laws(laws))
    }

    fn rearrange(&mut self, scene: Snapshot) -> Result<()> {
        self.player.arrange(Arc::new(scene))?;
        self.forget_run();
        Ok(())
    }

    fn start_here(&mut self) -> Result<()> {
        let present = self.player.simulation().snapshot()?;
        // A scene's ids have no gaps.
        if present.ball_count() != present.labels.len() {
            self.selected = None;
            self.grip = None;
        }
        self.rearrange(present.to_scene().try_into()?)
    }

    fn set_pair(&mut self, balls: [Ball; 2]) -> Result<()> {
        let mut scene: Snapshot =
            Scene { balls: Vec::new(), ..self.player.start_under_present_laws()?.to_scene() }.try_into()?;
        let mut editor = crate::state::Editor::default();
        balls.into_iter().try_for_each(|ball| editor.add(&mut scene, ball).map(drop))?;
        self.remember()?;
        self.player.set_paused(true);
        self.rearrange(scene)
    }

    fn seek(&mut self, time: f64) -> Result<()> {
        let changes = self.player.changes();
        self.player.seek(time)?;
        if self.player.changes() != changes {
            let time = self.player.simulation().time();
            self.readings.jump_to(time);
            self.painter.jump_to(time);
            self.last_collision = None;
        }
        Ok(())
    }

    /// Makes a change that can be undone.
    fn change(&mut self, change: Change) -> Result<()> {
        let before = self.step_to_remember()?;
        let builds = matches!(change, Change::Obstacle(..)) || self.view.lab == Some(LabKind::Editor);
        let placed = match change {
            Change::Ball(_, ball) | Change::Edit(Edit::Add(ball)) => Some(ball.position),
            _ => None,
        };
        let is_selected = matches!(change, Change::Ball(id, _) if self.selected == Some(Thing::Ball(id)));
        let jumps = placed.is_some() || matches!(change, Change::Edit(Edit::Move(..)));
        self.player.change(change)?;
        self.history.push(before);
        self.has_unsaved_work |= builds;
        let present = self.player.simulation().snapshot()?;
        if is_selected {
            // It has taken the lowest free id.
            self.selected =
                placed.and_then(|place| present.nearest_ball(place, None)).map(|found| Thing::Ball(found.0));
        }
        if jumps {
            self.painter.jump_to(present.time());
        }
        if present.time() == self.player.start().time() {
            self.forget_run();
        } else {
            self.readings.change_at(present.time());
        }
        Ok(())
    }
}

fn options_for(backend: Backend, options: &Options, screen: Option<&(Gpu, Discs)>) -> Options {
    let is_shared =
        |gpu: &Gpu| backend == Backend::GpuResident && options.gpu.as_ref().is_none_or(|own| own.name() == gpu.name());
    let shared = screen.map(|screen| screen.0.clone()).filter(is_shared);
    Options { backend, gpu: shared.or_else(|| options.gpu.clone()), ..options.clone() }
}

impl Presentation {
    /// The view with every default filled in, for a scene of this name.
    pub fn view_of(&self, name: &str, scene: &Snapshot) -> SceneView {
        let mut view = self.view.clone();
        if view.title.is_empty() {
            let file = std::path::Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
            view.title = file.chars().take(SceneView::LONGEST_TITLE).collect();
        }
        if view.caption.is_empty() {
            view.caption = self.description.chars().take(SceneView::LONGEST_CAPTION).collect();
        }
        if view.plots.is_none() && scene.ball_count() == 2 {
            view.lab.get_or_insert(LabKind::Collision);
        }
        view.color.get_or_insert_with(|| Coloring::suiting(scene));
        view.plots.get_or_insert_with(|| graphs::suiting(scene));
        view
    }
}
