//! What covers the window for a moment: the list of scenes, the help, and a question before quitting.

use std::sync::LazyLock;

use egui::{Align, Context, FontId, Layout, Modal, RichText, ScrollArea, Sense, Ui, vec2};

use super::actions::{Entry, GROUPS, key_name};
use super::skin::{BODY, SMALL};
use super::{Action, Interface};
use crate::Recipe;
use crate::player::session::Command;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Dialog {
    Scenes,
    Help,
    Unsaved,
}

/// Each built-in scene's name, title and description.
static SCENES: LazyLock<Vec<[String; 3]>> = LazyLock::new(|| {
    let describe = |name: &str| {
        let presentation = Recipe::builtin(name).ok()?.presentation();
        let title = Some(presentation.view.title).filter(|title| !title.is_empty()).unwrap_or(name.into());
        Some([name.into(), title, presentation.description])
    };
    Recipe::BUILTIN.iter().filter_map(|scene| describe(scene.0)).collect()
});

const MOUSE: &str = "Click a ball, a wall or a peg to see and change its numbers. Drag a ball to throw it or, while paused, \
    to move it. The wheel or a pinch zooms, and dragging the background pans.";

impl Interface {
    pub(super) fn show_dialog(&mut self, context: &Context) {
        let Some(dialog) = self.dialog else { return };
        let (title, width) = match dialog {
            Dialog::Scenes => ("Scenes", 1040.0),
            Dialog::Help => ("Help", 760.0),
            Dialog::Unsaved => ("Your scene is not saved", 340.0),
        };
        let room = context.content_rect().size() - vec2(48.0, 96.0);
        let frame = egui::Frame::popup(&context.global_style()).inner_margin(12);
        let modal = Modal::new(egui::Id::unique(title)).frame(frame).show(context, |ui| {
            ui.set_width(room.x.min(width));
            ui.horizontal(|ui| {
                ui.heading(title);
                if ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.button("Close")).inner.clicked() {
                    self.dialog = None;
                }
            });
            ScrollArea::vertical().max_height(room.y).min_scrolled_height(room.y).show(ui, |ui| match dialog {
                Dialog::Scenes => self.scene_list(ui),
                Dialog::Help => self.help(ui),
                Dialog::Unsaved => self.unsaved(ui),
            });
        });
        if modal.should_close() {
            self.dialog = None;
        }
    }

    fn scene_list(&mut self, ui: &mut Ui) {
        let skin = self.skin();
        let gap = ui.spacing().item_spacing.x;
        let columns = ((ui.available_width() + gap) / 236.0).floor().max(1.0);
        let size = vec2(((ui.available_width() + gap) / columns - gap).floor(), 72.0);
        for row in SCENES.chunks(columns as usize) {
            ui.horizontal(|ui| {
                for [name, title, description] in row {
                    let (card, response) = ui.allocate_exact_size(size, Sense::click());
                    let look = ui.style().interact_selectable(&response, *name == self.report.status.name);
                    let painter = ui.painter_at(card);
                    painter.rect_filled(card, 6.0, look.weak_bg_fill);
                    let title = painter.layout_no_wrap(title.clone(), FontId::proportional(BODY + 1.0), skin.ink);
                    painter.galley(card.min + vec2(10.0, 5.0), title, skin.ink);
                    let text =
                        painter.layout(description.clone(), FontId::proportional(SMALL), skin.faint, size.x - 20.0);
                    painter.galley(card.min + vec2(10.0, 25.0), text, skin.faint);
                    if response.clicked() {
                        self.send(Command::Load(name.clone()));
                        self.dialog = None;
                    }
                }
            });
        }
    }

    fn help(&self, ui: &mut Ui) {
        let skin = self.skin();
        ui.label(
            "carom works out every collision at its exact time, and gives the same result on the GPU and the CPU.",
        );
        ui.label(MOUSE);
        let columns = if ui.available_width() < 600.0 { 2 } else { GROUPS.len() };
        for groups in GROUPS.chunks(columns) {
            ui.add_space(6.0);
            ui.columns(columns, |columns| {
                for (ui, (name, entries)) in columns.iter_mut().zip(groups) {
                    ui.label(RichText::new(*name).color(skin.accent));
                    egui::Grid::new(name).min_col_width(44.0).spacing([6.0, 2.0]).show(ui, |ui| {
                        for Entry(action, shortcut, label, explanation) in *entries {
                            let Some(shortcut) = shortcut.filter(|_| !self.hidden.contains(action)) else { continue };
                            ui.weak(key_name(ui.ctx(), shortcut));
                            ui.label(*label).on_hover_text(*explanation);
                            ui.end_row();
                        }
                    });
                }
            });
        }
    }

    fn unsaved(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            for (action, label) in [(Action::SaveAs, "Save as…"), (Action::Quit, "Quit without saving")] {
                if ui.button(label).clicked() {
                    self.requests.push(action);
                    self.dialog = None;
                }
            }
        });
    }
}
