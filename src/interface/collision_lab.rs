//! Two balls: their numbers at the start, and the formula with those of their last collision.

use egui::{Align, Grid, Layout, RichText, Stroke, Ui, vec2};
use glam::DVec2;

use super::Interface;
use super::inspector::ANY;
use super::sidebar::RESTITUTION;
use super::skin::BODY;
use super::widgets::{Spacing, field, row, slide};
use crate::physics::validate::SIZES;
use crate::player::Exchange;
use crate::player::session::words::number_beside;
use crate::player::session::{Command, Laws};
use crate::{Ball, Color};

const SUBSCRIPTS: [char; 2] = ['₁', '₂'];
/// The formulas and the table fit side by side in so many points: in full, and in brief.
const WIDE: f32 = 760.0;
const MEDIUM: f32 = 560.0;

/// Each preset's name, the second ball's speed in those of the first, and how far it is off centre, in contact distances.
const PRESETS: [(&str, f64, f64); 4] =
    [("Head-on", -0.5, 0.0), ("At rest", 0.0, 0.0), ("Chase", 0.25, 0.0), ("Glancing", 0.0, 0.5)];

/// A line of text and fractions.
enum Term {
    Text(String),
    Over(String, String),
}

fn formula(ui: &mut Ui, terms: &[Term], color: egui::Color32) {
    let set =
        |text: &String, size: f32| ui.painter().layout_no_wrap(text.clone(), egui::FontId::proportional(size), color);
    let parts = |size: f32| -> Vec<_> {
        let part = |term: &Term| match term {
            Term::Text(text) => vec![set(text, size)],
            Term::Over(above, below) => vec![set(above, size), set(below, size)],
        };
        terms.iter().map(part).collect()
    };
    let width =
        |part: &Vec<std::sync::Arc<egui::Galley>>| part.iter().map(|text| text.size().x).fold(0.0, f32::max) + 5.0;
    let shrink = (ui.available_width() / parts(BODY).iter().map(width).sum::<f32>()).min(1.0);
    let parts = parts((2.0 * BODY * shrink).floor() / 2.0);
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 36.0), egui::Sense::hover());
    let mut left = rect.left();
    for part in parts {
        let width = width(&part);
        let mut top = rect.center().y - part.iter().map(|text| text.size().y).sum::<f32>() / 2.0;
        if part.len() == 2 {
            ui.painter().hline(left + 1.0..=left + width - 1.0, rect.center().y, Stroke::new(1.0, color));
        }
        for text in part {
            let size = text.size();
            ui.painter().galley(egui::pos2(left + (width - size.x) / 2.0, top), text, color);
            top += size.y;
        }
        left += width;
    }
}

impl Interface {
    pub(super) fn collision_controls(&mut self, ui: &mut Ui) {
        let Some(old) = self.report.status.pair else { return };
        let mut balls = old;
        let units = &self.view.units;
        let [length, speed] = self.paces();
        row(ui, "At the start", "Changing one of these goes back to the start", |ui| {
            for (name, ball) in ["ball 1", "ball 2"].into_iter().zip(&balls) {
                ui.add_sized(
                    [56.0, 18.0],
                    egui::Label::new(RichText::new(name).color(self.skin().lettering(ball.color))),
                );
            }
        });
        let velocity = format!("{}/{}", units.length, units.time);
        type Part = fn(&mut Ball) -> &mut f64;
        let rows: [(&str, &str, Part, Option<f64>); 5] = [
            ("Mass", &units.mass, |ball| &mut ball.mass, None),
            ("Position x", &units.length, |ball| &mut ball.position.x, Some(length)),
            ("Position y", &units.length, |ball| &mut ball.position.y, Some(length)),
            ("Velocity x", &velocity, |ball| &mut ball.velocity.x, Some(speed)),
            ("Velocity y", &velocity, |ball| &mut ball.velocity.y, Some(speed)),
        ];
        for (label, unit, part, pace) in rows {
            row(ui, label, "Drag a number, or click it to type", |ui| {
                for value in balls.iter_mut().map(part) {
                    *value =
                        field(ui, *value, if pace.is_some() { ANY } else { SIZES }, pace.unwrap_or(*value / 100.0))
                            .unwrap_or(*value);
                }
                ui.weak(unit);
            });
        }
        let mut is_chosen = false;
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().button_padding.x = 4.0;
            ui.spacing_mut().item_spacing.x = 4.0;
            for (name, second, off_centre) in PRESETS {
                if ui.button(name).on_hover_text("Place and aim the balls for this kind of collision").clicked() {
                    balls = self.preset(balls, second, off_centre);
                    is_chosen = true;
                }
            }
        });
        if balls != old || is_chosen {
            self.send(Command::Pair(balls));
        }
        let laws = self.report.status.laws;
        let restitution = slide(ui, RESTITUTION, laws.restitution, 0.0..=1.0, Spacing::Even);
        self.set_laws(Laws { restitution: restitution.unwrap_or(laws.restitution), ..laws });
        ui.separator();
    }

    /// The first ball would cross the box in eight seconds.
    fn preset(&self, [a, b]: [Ball; 2], second: f64, off_centre: f64) -> [Ball; 2] {
        let status = &self.report.status;
        let size = status.world.size;
        let velocity = DVec2::X * (size.x / 8.0 / status.usual_speed);
        let place = |x: f64| size * DVec2::new(x, 0.5);
        let ahead = place(if second < 0.0 { 0.6875 } else { 0.5 }) + DVec2::Y * off_centre * (a.radius + b.radius);
        [
            Ball { position: place(0.25), velocity, ..a },
            Ball { position: ahead, velocity: velocity * second + 0.0, ..b },
        ]
    }

    pub(super) fn collision_results(&mut self, ui: &mut Ui) {
        let Some(balls) = self.report.status.pair else { return };
        let exchange = self.report.status.exchange;
        let colors = balls.map(|ball| ball.color);
        ui.spacing_mut().item_spacing.y = 1.0;
        ui.spacing_mut().interact_size.y = 16.0;
        let is_wide = ui.available_width() >= WIDE;
        if ui.available_width() < MEDIUM {
            self.formulas(ui, exchange, colors, false);
            self.table(ui, exchange, false);
        } else {
            ui.horizontal_top(|ui| {
                let width = ui.available_width() - if is_wide { 330.0 } else { 290.0 };
                ui.allocate_ui_with_layout(vec2(width, 0.0), Layout::top_down(Align::Min), |ui| {
                    self.formulas(ui, exchange, colors, is_wide)
                });
                self.table(ui, exchange, is_wide);
            });
        }
    }

    fn formulas(&self, ui: &mut Ui, exchange: Option<Exchange>, colors: [Color; 2], is_wide: bool) {
        // A collision along x is told in velocities along x, whichever ball is on the left.
        let line = exchange.map_or(DVec2::X, |exchange| exchange.normal * exchange.normal.x.signum());
        let is_rough = self.report.status.laws.friction > 0.0;
        let along = if line.y == 0.0 && !is_rough { "" } else { ", along the line of centres" };
        ui.label(
            RichText::new(format!("Velocities before (u) and after (v){along}; e is the restitution")).small().weak(),
        );
        for (own, other) in [(0, 1), (1, 0)] {
            let [i, j] = [own, other].map(|ball| SUBSCRIPTS[ball]);
            let mut terms = vec![Term::Text(format!("v{i} ="))];
            if is_wide || exchange.is_none() {
                terms.push(Term::Over(format!("m₁u₁ + m₂u₂ + m{j}e(u{j} − u{i})"), "m₁ + m₂".into()));
            }
            if let Some(Exchange { masses, before, after, restitution, .. }) = exchange {
                let scale = before[0].length() + before[1].length();
                let m = masses.map(|mass| number_beside(mass, 0.0));
                let e = number_beside(restitution, 0.0);
                let u = before.map(|velocity| number_beside(velocity.dot(line), scale));
                let u = u.map(|text| if text.starts_with('−') { format!("({text})") } else { text });
                let above =
                    format!("{}×{} + {}×{} + {}×{e}×({} − {})", m[0], u[0], m[1], u[1], m[other], u[other], u[own]);
                let units = &self.view.units;
                terms.extend(is_wide.then(|| Term::Text("=".into())));
                terms.push(Term::Over(above, format!("{} + {}", m[0], m[1])));
                terms.push(Term::Text(format!(
                    "= {} {}/{}",
                    number_beside(after[own].dot(line), scale),
                    units.length,
                    units.time
                )));
            }
            formula(ui, &terms, self.skin().lettering(colors[own]));
        }
    }

    /// Where there is little room, it has only the totals.
    fn table(&self, ui: &mut Ui, exchange: Option<Exchange>, is_wide: bool) {
        let units = &self.view.units;
        let momentum = format!("{}·{}/{}", units.mass, units.length, units.time);
        let cells = |cell: &dyn Fn([DVec2; 2], [f64; 2], f64) -> String| {
            exchange.map_or(["–".into(), "–".into()], |Exchange { masses, before, after, .. }| {
                let scale = masses[0] * before[0].length() + masses[1] * before[1].length();
                [before, after]
                    .map(|velocities| cell([0, 1].map(|ball| velocities[ball] * masses[ball]), masses, scale))
            })
        };
        let is_along_x = exchange
            .is_none_or(|exchange| exchange.before.iter().chain(&exchange.after).all(|velocity| velocity.y == 0.0));
        let vector = |vector: DVec2, scale: f64| {
            let [x, y] = vector.to_array().map(|part| number_beside(part, scale));
            if is_along_x { x } else { format!("{x}, {y}") }
        };
        let energy = |[p, q]: [DVec2; 2], [m, n]: [f64; 2], scale: f64| {
            number_beside(0.5 * (p.length_squared() / m + q.length_squared() / n), 1e-6 * scale * scale / (m + n))
        };
        let rows = [
            ("Momentum of ball 1".into(), cells(&|momenta, _, scale| vector(momenta[0], scale))),
            ("Momentum of ball 2".into(), cells(&|momenta, _, scale| vector(momenta[1], scale))),
            (format!("Total ({momentum})"), cells(&|momenta, _, scale| vector(momenta[0] + momenta[1], scale))),
            (format!("Kinetic energy ({})", units.energy), cells(&energy)),
        ];
        Grid::new("exchange").striped(true).min_col_width(if is_wide { 76.0 } else { 52.0 }).spacing([8.0, 2.0]).show(
            ui,
            |ui| {
                let when = exchange.map_or("No collision yet", |_| "Last collision");
                for text in [when, "before", "after"] {
                    ui.weak(text);
                }
                ui.end_row();
                for (index, (label, [before, after])) in rows.into_iter().enumerate().skip(if is_wide { 0 } else { 2 })
                {
                    let label = if index == 2 && !is_wide { format!("Total momentum ({momentum})") } else { label };
                    for text in [label, before, after] {
                        ui.label(text);
                    }
                    ui.end_row();
                }
            },
        );
    }
}
