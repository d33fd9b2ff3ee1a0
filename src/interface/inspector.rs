//! The numbers of what is selected, to read and to change.

use egui::Ui;
use glam::DVec2;

use super::widgets::{field, row};
use super::{Action, Interface};
use crate::physics::validate::SIZES;
use crate::player::session::words::number;
use crate::player::session::{Change, Command, Selection, grid_step};
use crate::{Ball, Obstacle};

pub(super) const ANY: std::ops::RangeInclusive<f64> = -*SIZES.end()..=*SIZES.end();

const AXES: &str = "x to the right, and y up";

fn scalar(ui: &mut Ui, label: &str, unit: &str, value: &mut f64, range: std::ops::RangeInclusive<f64>, pace: f64) {
    row(ui, label, "Drag the number, or click it to type", |ui| {
        *value = field(ui, *value, range, pace).unwrap_or(*value);
        ui.weak(unit);
    });
}

fn vector(ui: &mut Ui, [label, tip]: [&str; 2], unit: &str, value: &mut DVec2, pace: f64) {
    row(ui, label, tip, |ui| {
        for axis in 0..2 {
            value[axis] = field(ui, value[axis], ANY, pace).unwrap_or(value[axis]);
        }
        ui.weak(unit);
    });
}

impl Interface {
    /// What a dragged length and a dragged velocity change by for each point.
    pub(super) fn paces(&self) -> [f64; 2] {
        let length = grid_step(&self.report.status.world) / 10.0;
        [length, length / self.report.marks.scales.arrow_time]
    }

    pub(super) fn inspector(&mut self, ui: &mut Ui) {
        let change = match self.report.status.selection.clone() {
            // The collision lab has a table of its own.
            Some(Selection::Ball { .. }) if self.report.status.pair.is_some() => return,
            Some(Selection::Ball { id, ball, species, last_collision }) => {
                let kind = if species == crate::scene::PLAIN_SPECIES { String::new() } else { format!(" ({species})") };
                self.heading(ui, &format!("Ball {id}{kind}"));
                let new = self.ball_fields(ui, ball);
                let units = &self.view.units;
                let speed = format!("Speed {} {}/{}", number(ball.velocity.length()), units.length, units.time);
                let impulse = last_collision.map(|collision| format!(", last impulse {}", number(collision.impulse)));
                ui.weak(speed + &impulse.unwrap_or_default());
                (new != ball).then(|| Command::Adjust(id, Box::new([ball, new])))
            }
            Some(Selection::Obstacle(id, obstacle)) => {
                let new = self.obstacle_fields(ui, obstacle);
                (new != obstacle).then_some(Command::Change(Change::Obstacle(id, Some(new))))
            }
            None => return,
        };
        change.into_iter().for_each(|change| self.send(change));
        ui.horizontal_wrapped(|ui| {
            if let Some(Selection::Ball { .. }) = self.report.status.selection {
                self.button(ui, Action::Follow);
            }
            self.button(ui, Action::Delete);
            if ui.button("Done").clicked() {
                self.send(Command::Deselect);
            }
        });
        ui.separator();
    }

    fn ball_fields(&self, ui: &mut Ui, mut ball: Ball) -> Ball {
        let units = &self.view.units;
        let [length, speed] = self.paces();
        vector(ui, ["Position", AXES], &units.length, &mut ball.position, length);
        vector(ui, ["Velocity", AXES], &format!("{}/{}", units.length, units.time), &mut ball.velocity, speed);
        if self.report.status.world.has_friction() || ball.spin != 0.0 {
            scalar(ui, "Spin", &format!("rad/{}", units.time), &mut ball.spin, ANY, speed / ball.radius);
        }
        for (label, unit, value) in [("Mass", &units.mass, &mut ball.mass), ("Radius", &units.length, &mut ball.radius)]
        {
            scalar(ui, label, unit, value, SIZES, *value / 100.0);
        }
        row(ui, "Colour", "Its own colour", |ui| ui.color_edit_button_srgb(&mut ball.color.0));
        ball
    }

    fn obstacle_fields(&self, ui: &mut Ui, mut obstacle: Obstacle) -> Obstacle {
        let unit = &self.view.units.length;
        let [pace, _] = self.paces();
        if obstacle.ends[0] == obstacle.ends[1] {
            self.heading(ui, if obstacle.hollow { "Ring" } else { "Peg" });
            vector(ui, ["Position", AXES], unit, &mut obstacle.ends[0], pace);
            obstacle.ends[1] = obstacle.ends[0];
            scalar(ui, "Radius", unit, &mut obstacle.radius, SIZES, pace / 2.0);
            ui.checkbox(&mut obstacle.hollow, "Hollow").on_hover_text("A thin ring, with balls inside or outside");
            let whole = DVec2::new(0.0, 360.0);
            let mut arc = obstacle.arc.map_or(whole, DVec2::from);
            if obstacle.hollow {
                vector(ui, ["Arc", "Anticlockwise from one angle to the other"], "°", &mut arc, 1.0);
            }
            obstacle.arc = (obstacle.hollow && arc != whole).then_some(arc.into());
        } else {
            self.heading(ui, "Wall");
            vector(ui, ["From", AXES], unit, &mut obstacle.ends[0], pace);
            vector(ui, ["To", AXES], unit, &mut obstacle.ends[1], pace);
            let mut thickness = 2.0 * obstacle.radius;
            scalar(ui, "Thickness", unit, &mut thickness, 0.0..=f64::MAX, pace / 2.0);
            obstacle.radius = thickness / 2.0;
        }
        let laws = self.report.status.laws;
        let own = [
            ("Restitution", &mut obstacle.restitution, laws.wall_restitution, 1.0),
            ("Friction", &mut obstacle.friction, laws.wall_friction, f64::MAX),
        ];
        for (label, own, usual, most) in own {
            let mut value = own.unwrap_or(usual);
            scalar(ui, label, if own.is_some() { "its own" } else { "as the walls" }, &mut value, 0.0..=most, 0.005);
            *own = if value == own.unwrap_or(usual) { *own } else { Some(value) };
        }
        obstacle
    }
}
