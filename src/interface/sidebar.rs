//! The side panel: the lab or the selection, the plots, and the settings.

use egui::{CollapsingHeader, ComboBox, RichText, ScrollArea, TextEdit, Ui};

use super::actions::COLORINGS;
use super::widgets::{Spacing, row, slide};
use super::{Action, Interface, plot};
use crate::player::session::{Change, Command, Laws};
use crate::player::{LabKind, Overlay, PlotKind, SceneView};
use crate::render::{FEW_BALLS, round_up};

const MOST_BALLS_ON_SLIDER: f64 = 1e6;

pub(super) const RESTITUTION: [&str; 2] =
    ["Restitution", "Parting speed over approach speed of two balls: 1 is elastic, and at 0 a head-on pair sticks"];

impl Interface {
    pub(super) fn heading(&self, ui: &mut Ui, text: &str) {
        ui.label(RichText::new(text).color(self.skin().accent));
    }

    fn section(&mut self, ui: &mut Ui, title: &str, is_open: bool, content: fn(&mut Self, &mut Ui)) {
        ui.separator();
        let header = CollapsingHeader::new(RichText::new(title).color(self.skin().accent));
        header.id_salt((title, is_open)).default_open(is_open).show_unindented(ui, |ui| content(self, ui));
    }

    pub(super) fn sidebar(&mut self, ui: &mut Ui, has_formula: bool) {
        let height = ui.available_height();
        let lab = self.view.lab;
        let selected = self.report.status.selection.is_some();
        // A new selection shows at the top, so the panel goes back there.
        ScrollArea::vertical().id_salt((&self.report.status.name, selected)).auto_shrink(false).show(ui, |ui| {
            self.inspector(ui);
            match lab {
                Some(LabKind::Collision) => self.collision_controls(ui),
                Some(LabKind::Gas) => self.gas_controls(ui),
                _ => {}
            }
            if has_formula {
                self.collision_results(ui);
                ui.separator();
            }
            let graphs = self.report.graphs.clone();
            let free = height - ui.min_rect().height() - if lab.is_some() { 125.0 } else { 335.0 };
            let each = (free / graphs.len() as f32).clamp(150.0, 230.0);
            graphs.iter().for_each(|graph| plot::show(ui, graph, each, &self.skin()));
            self.section(ui, "Physics", matches!(lab, None | Some(LabKind::Editor)), Self::physics);
            self.section(ui, "Show", false, Self::looks);
            self.section(ui, "Caption", lab == Some(LabKind::Editor), Self::texts);
        });
    }

    pub(super) fn set_laws(&mut self, laws: Laws) {
        if laws != self.report.status.laws {
            self.send(Command::Change(Change::Laws(laws)));
        }
    }

    fn physics(&mut self, ui: &mut Ui) {
        let status = &self.report.status;
        let mut laws = status.laws;
        let mut share = |ui: &mut Ui, words: [&str; 2], value: fn(&mut Laws) -> &mut f64| {
            let value = value(&mut laws);
            *value = slide(ui, words, *value, 0.0..=1.0, Spacing::Even).unwrap_or(*value);
        };
        share(ui, RESTITUTION, |laws| &mut laws.restitution);
        let has_walls = !status.world.periodic.all();
        if has_walls {
            share(ui, ["   on walls", "The restitution of walls and pegs that have none of their own"], |laws| {
                &mut laws.wall_restitution
            });
        }
        share(ui, ["Friction", "Coulomb's μ between two balls. It makes them spin"], |laws| &mut laws.friction);
        if has_walls {
            share(ui, ["   on walls", "The friction of walls and pegs that have none of their own"], |laws| {
                &mut laws.wall_friction
            });
        }
        if !status.world.periodic.y {
            // Enough to fall through the box in about a second.
            let strongest = round_up(2.0 * status.world.size.y / status.usual_speed.powi(2));
            let range = laws.gravity.min(0.0)..=strongest;
            laws.gravity = slide(ui, ["Gravity", "The acceleration downwards"], laws.gravity, range, Spacing::Even)
                .unwrap_or(laws.gravity);
        }
        if status.balls > FEW_BALLS && self.view.lab != Some(LabKind::Editor) {
            let words = ["Balls", "Start again with this many balls"];
            let most = MOST_BALLS_ON_SLIDER.min(crate::browser::most_balls() as f64);
            let count = slide(ui, words, status.balls as f64, 20.0..=most, Spacing::Logarithmic);
            count.into_iter().for_each(|count| self.send(Command::Count(count.round() as u64)));
        }
        self.set_laws(laws);
        let status = &self.report.status;
        let is_a_gas = status.balls > FEW_BALLS && status.world.growth.is_none();
        if self.view.lab != Some(LabKind::Gas) && (is_a_gas || status.world.thermostat.is_some()) {
            self.thermostat(ui);
        }
        ui.horizontal_wrapped(|ui| [Action::Heat, Action::Cool, Action::Reset].map(|action| self.button(ui, action)));
    }

    fn looks(&mut self, ui: &mut Ui) {
        row(ui, "Colours", "What a ball's colour shows (C)", |ui| {
            let name =
                COLORINGS.iter().find(|coloring| Some(coloring.0) == self.view.color).map_or("", |coloring| coloring.1);
            ComboBox::from_id_salt("colours").selected_text(name).width(ui.available_width()).show_ui(ui, |ui| {
                COLORINGS.map(|(coloring, name)| ui.selectable_value(&mut self.view.color, Some(coloring), name))
            });
        });
        use Overlay::{Arrows, BellCurve, CentreOfMass, Counter, Grid, Momenta, Sides, Trails};
        for overlay in [Arrows, Trails, Momenta, CentreOfMass, Counter, Sides, BellCurve, Grid] {
            self.switch(ui, Action::Show(overlay));
        }
        ui.weak("Plots");
        let plots = self.view.plots.get_or_insert_default();
        for kind in PlotKind::ALL.into_iter().filter(|&kind| kind != PlotKind::Distance || !self.view.trace.is_empty())
        {
            let mut is_shown = plots.contains(&kind);
            if ui.checkbox(&mut is_shown, kind.title()).changed() {
                plots.retain(|&plot| plot != kind);
                plots.extend(is_shown.then_some(kind));
            }
        }
    }

    fn texts(&mut self, ui: &mut Ui) {
        let SceneView { title, caption, hint, .. } = &mut self.view;
        let width = ui.available_width();
        ui.add(
            TextEdit::singleline(title).hint_text("A title").char_limit(SceneView::LONGEST_TITLE).desired_width(width),
        );
        for (text, prompt) in [(caption, "What to look at"), (hint, "What to try")] {
            let edit = TextEdit::multiline(text).hint_text(prompt).char_limit(SceneView::LONGEST_CAPTION);
            ui.add(edit.desired_rows(2).desired_width(width));
        }
    }
}
