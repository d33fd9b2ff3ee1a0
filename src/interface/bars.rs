//! The bars around the scene: menus and the badge, the caption, the tools, and play with its timeline.

use egui::{Align, Layout, Popup, PopupCloseBehavior, RichText, Sense, Stroke, Ui, vec2};

use super::icons::Icon;
use super::skin::{LARGE, SMALL};
use super::widgets::{BUTTON_HEIGHT, IconButton, Spacing, bare_slider};
use super::{Action, Interface};
use crate::Backend;
use crate::player::session::words::{grouped, number};
use crate::player::session::{Command, Tool};

/// Below this share of the speed that was asked for, the status line says that the clock is slow.
const SLOW_PACE: f64 = 0.85;
const SPEEDS: [f64; 10] = [0.01, 0.03, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 10.0, 100.0];

fn short_name(backend: Backend) -> &'static str {
    match backend {
        Backend::Gpu | Backend::GpuResident => "GPU",
        Backend::Reference => "reference",
        _ => "CPU",
    }
}

fn long_name(backend: Backend) -> &'static str {
    match backend {
        Backend::Gpu => "GPU, with collisions on the CPU",
        Backend::GpuResident => "GPU alone",
        Backend::Reference => "All-pairs reference",
        _ => "CPU",
    }
}

/// With as many decimals as a second of playing changes.
pub(super) fn clock(time: f64, speed: f64, unit: &str) -> String {
    let decimals = (2.0 - speed.log10().floor()).max(0.0) as usize;
    if decimals > 6 || time > 1e9 { format!("{} {unit}", number(time)) } else { format!("{time:.decimals$} {unit}") }
}

impl Interface {
    pub(super) fn top_bar(&mut self, ui: &mut Ui, is_narrow: bool) {
        ui.horizontal(|ui| {
            ui.spacing_mut().interact_size.y = BUTTON_HEIGHT;
            let scenes = IconButton { icon: Icon::Open, label: "Scenes", is_on: true }.wide(ui, 0.0);
            self.bind(scenes, Action::Scenes);
            ui.menu_button("File", |ui| self.file_menu(ui));
            let view = ui.button("View");
            Popup::menu(&view).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| self.view_menu(ui));
            let status = &self.report.status;
            for (action, icon, can) in
                [(Action::Undo, Icon::Undo, status.can_undo), (Action::Redo, Icon::Redo, status.can_redo)]
            {
                ui.add_enabled_ui(can, |ui| self.icon_button(ui, action, icon, false));
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                self.icon_button(ui, Action::Sidebar, Icon::Sidebar, false);
                self.button(ui, Action::Help);
                if !is_narrow {
                    if !self.hidden.contains(&Action::Share) {
                        self.button(ui, Action::Share);
                    }
                    self.badge(ui);
                }
            });
        });
    }

    fn file_menu(&mut self, ui: &mut Ui) {
        let groups: [&[Action]; 4] = [
            &[Action::New, Action::Open, Action::SaveAs, Action::Share],
            &[Action::StartHere, Action::Reset],
            &[Action::PictureAs, Action::Film, Action::SaveCheckpoint],
            &[Action::Quit],
        ];
        for (index, group) in groups.into_iter().enumerate() {
            if index > 0 && group.iter().any(|action| !self.hidden.contains(action)) {
                ui.separator();
            }
            group.iter().for_each(|&action| self.menu_item(ui, action));
        }
    }

    fn view_menu(&mut self, ui: &mut Ui) {
        [Action::Light, Action::Large, Action::Sidebar, Action::Caption]
            .into_iter()
            .for_each(|action| self.switch(ui, action));
        ui.separator();
        [Action::FullScreen, Action::Fit, Action::Rescale].into_iter().for_each(|action| self.menu_item(ui, action));
    }

    /// Says what computes the run, and what the check has found. It opens the choice of both.
    fn badge(&mut self, ui: &mut Ui) {
        let skin = self.skin();
        let status = &self.report.status;
        let own = short_name(status.backend);
        let (color, text) = match status.agreement {
            Some(found) if found.agrees => {
                let (count, other) = (grouped(found.collisions), short_name(found.backend));
                let noun = if found.collisions == 1 { "collision" } else { "collisions" };
                (skin.good, format!("{own} = {other}: {count} {noun} identical"))
            }
            Some(found) => (skin.warning, format!("{own} ≠ {}: the results differ", short_name(found.backend))),
            None => (skin.accent, format!("Running on the {own}: check it")),
        };
        let has_tick = status.agreement.is_some_and(|found| found.agrees);
        let inset = if has_tick { 28.0 } else { 12.0 };
        let mut job = egui::text::LayoutJob::simple_singleline(text, egui::TextStyle::Body.resolve(ui.style()), color);
        job.wrap = egui::text::TextWrapping::truncate_at_width(ui.available_width() - inset - 12.0);
        let text = ui.painter().layout_job(job);
        let (rect, response) = ui.allocate_exact_size(vec2(inset + text.size().x + 12.0, 26.0), Sense::click());
        ui.painter().rect_filled(rect, 13.0, skin.tinted(color));
        if has_tick {
            Icon::Tick.paint(ui.painter(), rect.left_center() + vec2(16.0, 0.0), 13.0, color);
        }
        ui.painter().galley(rect.left_center() + vec2(inset, -text.size().y / 2.0), text, color);
        let response = response.on_hover_cursor(egui::CursorIcon::PointingHand);
        Popup::menu(&response).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| self.engine_menu(ui));
    }

    fn engine_menu(&mut self, ui: &mut Ui) {
        let status = self.report.status.clone();
        ui.set_width(270.0);
        ui.label("Compute on");
        for backend in self.backends.clone() {
            let choice = egui::RadioButton::new(status.backend == backend, long_name(backend));
            if ui.add(choice).clicked() {
                self.send(Command::Backend(backend));
            }
        }
        status
            .adapter
            .iter()
            .for_each(|adapter| drop(ui.add(egui::Label::new(RichText::new(adapter).small().weak()).wrap())));
        ui.separator();
        ui.label("Check every bit against");
        let checker = status.agreement.map(|found| found.backend);
        for choice in [Some(Backend::Cpu), Some(Backend::Reference), None] {
            let button = egui::RadioButton::new(checker == choice, choice.map_or("Nothing", long_name));
            if ui.add_enabled(choice != Some(status.backend), button).clicked() {
                self.send(Command::Check(choice));
            }
        }
        let note =
            "A second simulation runs beside the first. After each frame, all positions and velocities are compared.";
        ui.add(egui::Label::new(RichText::new(note).small().weak()).wrap());
    }

    pub(super) fn caption(&mut self, ui: &mut Ui) {
        let skin = self.skin();
        ui.spacing_mut().item_spacing.y = 2.0;
        ui.label(RichText::new(&self.view.title).heading());
        if !self.view.caption.is_empty() {
            ui.label(&self.view.caption);
        }
        if !self.view.hint.is_empty() {
            ui.label(RichText::new(format!("Try this: {}", self.view.hint)).color(skin.accent));
        }
    }

    /// In a row or a column, whichever `ui` is.
    pub(super) fn tools(&mut self, ui: &mut Ui) {
        let tools = [
            (Action::Use(Tool::Move), Icon::Pointer),
            (Action::Use(Tool::Ball), Icon::Ball),
            (Action::Use(Tool::Stir), Icon::Stir),
            (Action::Use(Tool::Wall), Icon::Wall),
            (Action::Use(Tool::Peg), Icon::Peg),
            (Action::Use(Tool::Erase), Icon::Erase),
            (Action::Snap, Icon::Grid),
        ];
        ui.spacing_mut().item_spacing = vec2(2.0, 2.0);
        let room = (ui.available_size() - vec2(20.0, 20.0)) / tools.len() as f32;
        let size = if ui.layout().is_horizontal() { vec2(room.x, 42.0) } else { vec2(48.0, room.y.clamp(36.0, 48.0)) };
        for (action, icon) in tools {
            if action == Action::Snap {
                ui.separator();
            }
            let button = IconButton { icon, label: action.entry().2, is_on: self.is_on(action) }.tall(ui, size);
            self.bind(button, action);
        }
    }

    pub(super) fn transport(&mut self, ui: &mut Ui, is_narrow: bool) {
        ui.spacing_mut().item_spacing.y = 3.0;
        ui.horizontal(|ui| {
            let has_labels = ui.available_width() > 760.0;
            self.icon_button(ui, Action::Restart, Icon::Restart, !is_narrow);
            self.icon_button(ui, Action::Back, Icon::Back, has_labels);
            let (icon, label) =
                if self.report.status.is_paused { (Icon::Play, "Play") } else { (Icon::Pause, "Pause") };
            let play = IconButton { icon, label, is_on: true }.wide(ui, 84.0);
            self.bind(play, Action::Pause);
            self.icon_button(ui, Action::Step, Icon::Step, has_labels);
            self.icon_button(ui, Action::NextCollision, Icon::NextHit, true);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                self.speed_menu(ui, is_narrow);
                if !is_narrow {
                    self.timeline(ui);
                }
            });
        });
        if is_narrow {
            ui.horizontal(|ui| ui.with_layout(Layout::right_to_left(Align::Center), |ui| self.timeline(ui)));
            ui.vertical_centered(|ui| self.badge(ui));
        } else {
            self.status_line(ui);
        }
    }

    fn speed_menu(&mut self, ui: &mut Ui, is_narrow: bool) {
        let status = &self.report.status;
        let (usual, factor) = (status.usual_speed, status.speed / status.usual_speed);
        let label = format!("{}{}×", if is_narrow { "" } else { "Speed " }, number(factor));
        ui.spacing_mut().interact_size.y = BUTTON_HEIGHT;
        let menu = ui.menu_button(label, |ui| {
            for choice in SPEEDS.into_iter().rev() {
                if ui.selectable_label(number(choice) == number(factor), format!("{}×", number(choice))).clicked() {
                    self.send(Command::Speed(choice * usual));
                }
            }
        });
        menu.response.on_hover_text("Slow motion, or fast forward");
    }

    /// From right to left: the clock, and a slider with a dot for each of the user's changes.
    fn timeline(&mut self, ui: &mut Ui) {
        let status = &self.report.status;
        let [start, end] = status.span;
        let time = RichText::new(clock(status.time, status.usual_speed, &self.view.units.time)).size(LARGE);
        ui.add_sized([84.0, 22.0], egui::Label::new(time).extend());
        // A slider with no range would show its handle in the middle.
        let range = start..=end.max(start + 1e-9 * status.usual_speed).max(start.next_up());
        let (slider, time) = bare_slider(ui, ui.available_width() - 10.0, status.time, range, Spacing::Even);
        let rail = slider.rect.x_range().shrink(slider.rect.height() / 2.5);
        for change in status.change_times.iter().filter(|_| end > start) {
            let x = egui::lerp(rail, ((change - start) / (end - start)) as f32);
            ui.painter().vline(
                x,
                slider.rect.top() - 1.0..=slider.rect.top() + 4.0,
                Stroke::new(2.0, self.skin().warning),
            );
        }
        if slider.on_hover_text("Drag to rewind. Marks show where you changed something").changed() {
            self.send(Command::Seek(time));
        }
    }

    fn status_line(&mut self, ui: &mut Ui) {
        let skin = self.skin();
        let status = &self.report.status;
        let mut parts =
            vec![format!("{} {}", grouped(status.balls as u64), if status.balls == 1 { "ball" } else { "balls" })];
        parts.extend((status.balls > 0).then(|| status.energy.to_string()));
        if status.pace.is_some() {
            parts.push(format!("{} collisions a second", grouped(status.collisions_per_second as u64)));
        }
        parts.extend(self.frames.2.map(|rate| format!("{rate:.0} frames a second")));
        parts.extend(status.adapter.clone());
        let share = status.pace.map(|pace| pace / status.speed).filter(|&share| share < SLOW_PACE);
        ui.spacing_mut().interact_size.y = 14.0;
        ui.horizontal(|ui| {
            if let Some(share) = share {
                let text = format!("Too heavy for real time: the clock runs at {:.0}%", 100.0 * share);
                ui.label(RichText::new(text).size(SMALL).color(skin.warning));
            }
            let line = RichText::new(parts.join("   ·   ")).size(SMALL).color(skin.faint);
            ui.add(egui::Label::new(line).truncate());
        });
    }
}
