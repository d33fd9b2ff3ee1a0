//! What the window shows, in egui. It has no thread, file or window of its own: it reads a session's
//! [`Report`]s, and leaves [`Command`]s for the session and [`Action`]s for its host.

mod actions;
mod backdrop;
mod bars;
mod collision_lab;
mod compositor;
mod dialogs;
mod gas_lab;
mod icons;
mod inspector;
mod overlays;
mod plot;
mod poster;
mod sidebar;
mod skin;
mod stage;
mod widgets;

use egui::{Frame, Margin, Panel, Ui};
use glam::UVec2;

pub use self::actions::Action;
pub use self::backdrop::Backdrop;
pub use self::compositor::Compositor;
use self::dialogs::Dialog;
pub use self::poster::Poster;
use self::skin::Skin;
use self::stage::Stage;
use crate::Backend;
use crate::player::session::{Command, Report, Selection, Tool};
use crate::player::{LabKind, SceneView};
use crate::render::{Camera, Theme};

/// In fewer points than this, the sidebar goes below the scene.
const NARROW: f32 = 640.0;
const PROJECTOR_ZOOM: f32 = 1.35;

pub struct Interface {
    /// For the host to pass on to the session.
    pub commands: Vec<Command>,
    /// For the host to carry out: those that need files or the window.
    pub requests: Vec<Action>,
    /// Those that the host cannot carry out.
    pub hidden: Vec<Action>,
    /// Those that it offers.
    pub backends: Vec<Backend>,
    /// The seconds of the film that it is recording.
    pub recorded: Option<f64>,
    pub theme: Theme,
    report: Report,
    /// The session's, with the changes that it may not have heard of yet.
    view: SceneView,
    stage: Stage,
    tool: Tool,
    snaps: bool,
    is_large: bool,
    has_sidebar: bool,
    has_caption: bool,
    dialog: Option<Dialog>,
    /// Commands have been sent since the last gesture ended.
    is_unsettled: bool,
    /// The number of the last notice, and when it came.
    notice: (u64, f64),
    /// Reports since a moment, and their rate before it.
    frames: (u32, f64, Option<f64>),
}

impl Interface {
    pub fn new(report: Report) -> Self {
        Self {
            commands: Vec::new(),
            requests: Vec::new(),
            hidden: vec![Action::Share],
            backends: vec![Backend::Gpu, Backend::GpuResident, Backend::Cpu, Backend::Reference],
            recorded: None,
            theme: Theme::Dark,
            view: report.view.clone(),
            stage: Stage::new(&report),
            report,
            tool: Tool::Move,
            snaps: false,
            is_large: false,
            has_sidebar: true,
            has_caption: true,
            dialog: None,
            is_unsettled: false,
            notice: (0, 0.0),
            frames: (0, 0.0, None),
        }
    }

    /// A context with the interface's fonts and styles.
    pub fn context() -> egui::Context {
        skin::context()
    }

    /// Gives them to a context that the host has made.
    pub fn adopt(context: &egui::Context) {
        skin::install(context);
    }

    pub fn report(&self) -> &Report {
        &self.report
    }

    pub fn take(&mut self, report: Report) {
        if report.status.serial != self.report.status.serial {
            self.view = report.view.clone();
        }
        if (&report.status.name, report.status.world.size) != (&self.report.status.name, self.report.status.world.size)
        {
            self.stage.fit();
            self.tool = Tool::Move;
        }
        self.frames.0 += 1;
        self.report = report;
    }

    /// The camera of the scene's area, and that area's top left corner in pixels.
    pub fn viewport(&self) -> (Camera, UVec2) {
        (self.stage.camera, self.stage.corner)
    }

    /// For a title bar.
    pub fn title(&self) -> String {
        let status = &self.report.status;
        let selected = match status.selection {
            Some(Selection::Ball { id, .. }) => format!(", ball {id} selected"),
            _ => String::new(),
        };
        let state = match (&status.notice, status.is_paused) {
            (Some(notice), _) if notice.is_error => " (error)",
            (_, true) => " (paused)",
            _ => "",
        };
        format!(
            "carom: {} on {}, {} balls{selected}, time {:.3}{state}",
            status.name, status.backend, status.balls, status.time
        )
    }

    fn skin(&self) -> Skin {
        Skin::of(self.theme)
    }

    fn send(&mut self, command: Command) {
        self.is_unsettled = true;
        self.commands.push(command);
    }

    /// Lays out one frame. The scene's area is left bare, for the [`Compositor`] to draw the picture in.
    pub fn show(&mut self, ui: &mut Ui) {
        let view = self.view.clone();
        self.take_keys(ui);
        self.count_frames(ui.input(|input| input.time));
        let size = ui.available_size();
        let is_narrow = size.x < NARROW;
        // The panels have no fill, which saves a software GPU from shading half of the window.
        let frame = |x: i8, y: i8| Frame::NONE.inner_margin(Margin::symmetric(x, y));
        Panel::top("top").frame(frame(8, 6)).show(ui, |ui| self.top_bar(ui, is_narrow));
        Panel::bottom("transport").frame(frame(8, 5)).show(ui, |ui| self.transport(ui, is_narrow));
        let has_formula = self.view.lab == Some(LabKind::Collision) && self.report.status.pair.is_some();
        if is_narrow {
            if self.has_sidebar {
                let sheet = Panel::bottom("sheet").exact_size((0.34 * size.y).round()).resizable(false);
                sheet.frame(frame(10, 6)).show(ui, |ui| self.sidebar(ui, has_formula));
            }
            Panel::bottom("tool row").frame(frame(4, 3)).show(ui, |ui| ui.horizontal(|ui| self.tools(ui)));
        } else {
            if self.has_sidebar {
                let width = (0.25 * size.x).clamp(264.0, 340.0).round();
                let sidebar = Panel::right("sidebar").exact_size(width).resizable(false);
                sidebar.frame(frame(10, 6)).show(ui, |ui| self.sidebar(ui, false));
            }
            Panel::left("tools").exact_size(56.0).resizable(false).frame(frame(4, 6)).show(ui, |ui| self.tools(ui));
            if has_formula {
                Panel::bottom("formula").resizable(false).frame(frame(12, 6)).show(ui, |ui| self.collision_results(ui));
            }
        }
        if self.has_caption {
            Panel::top("caption").show_separator_line(false).frame(frame(12, 6)).show(ui, |ui| self.caption(ui));
        }
        egui::CentralPanel::default().frame(Frame::NONE).show(ui, |ui| self.show_stage(ui));
        self.show_dialog(ui.ctx());

        if self.view != view {
            self.send(Command::View(self.view.clone().into()));
        }
        if self.is_unsettled && !ui.input(|input| input.pointer.any_down()) {
            self.commands.push(Command::Settle);
            self.is_unsettled = false;
        }
        self.dress(ui.ctx());
    }

    fn dress(&self, context: &egui::Context) {
        let theme = if self.theme == Theme::Dark { egui::Theme::Dark } else { egui::Theme::Light };
        if context.theme() != theme {
            context.set_theme(theme);
            context.request_discard("the theme has changed");
        }
        context.set_zoom_factor(if self.is_large { PROJECTOR_ZOOM } else { 1.0 });
    }

    fn count_frames(&mut self, now: f64) {
        let (count, since, rate) = self.frames;
        if self.report.status.is_paused || now < since {
            self.frames = (0, f64::INFINITY, None);
        }
        if !self.report.status.is_paused && !(since..since + 1.0).contains(&now) {
            self.frames = (0, now, if now > since { Some(f64::from(count) / (now - since)) } else { rate });
        }
    }
}
