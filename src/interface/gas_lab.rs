//! A gas's readings, and its piston, heater and pump.

use egui::{Align2, FontId, Sense, Ui, vec2};

use super::skin::SMALL;
use super::widgets::{Spacing, row, slide};
use super::{Action, Interface};
use crate::Thermostat;
use crate::player::session::words::{grouped, number};
use crate::player::session::{Change, Command};

/// The balls in one stroke of the pump.
const STROKE: i32 = 50;

impl Interface {
    pub(super) fn gas_controls(&mut self, ui: &mut Ui) {
        self.gas_readings(ui);
        let status = &self.report.status;
        let gas = status.gas;
        if let Some((side, to, deepest)) = gas.piston {
            let size = status.world.size;
            let [length, breadth] = [size[side.axis()], size[1 - side.axis()]];
            let range = (length - deepest) * breadth..=length * breadth;
            let area = slide(
                ui,
                ["Area", "Where the piston goes. You can drag it too"],
                (length - to) * breadth,
                range,
                Spacing::Even,
            );
            area.into_iter().for_each(|area| self.send(Command::Squeeze(length - area / breadth)));
        }
        row(ui, "Heater", "Change the temperature", |ui| {
            [Action::Heat, Action::Cool].into_iter().for_each(|action| self.button(ui, action));
        });
        row(ui, "Pump", "New balls are as hot as the gas", |ui| {
            for (label, balls) in [(format!("{STROKE} in"), STROKE), (format!("{STROKE} out"), -STROKE)] {
                if ui.button(label).clicked() {
                    self.send(Command::Pump(balls));
                }
            }
        });
        self.thermostat(ui);
        ui.separator();
    }

    pub(super) fn thermostat(&mut self, ui: &mut Ui) {
        let status = &self.report.status;
        let gas = status.gas;
        let change = if let Some(Thermostat::WhiteNoise { strength, interval }) = status.world.thermostat {
            let usual = status.usual_speed.powi(-3) * status.radius.powi(2);
            let words = ["Kicks", "Random kicks heat the balls: the variance of a velocity grows at this rate"];
            let strength = slide(
                ui,
                words,
                strength,
                strength.min(usual / 100.0)..=strength.max(usual * 1e4),
                Spacing::Logarithmic,
            );
            strength.map(|strength| Change::Thermostat(Some(Thermostat::WhiteNoise { strength, interval })))
        } else {
            let mut holds = gas.held_temperature.is_some();
            let can_hold = holds || gas.temperature > 0.0;
            let switch = ui.add_enabled(can_hold, egui::Checkbox::new(&mut holds, "Hold the temperature"));
            let changed =
                switch.on_hover_text("A thermostat keeps kT where it is. Heat and Cool change its setting").changed();
            changed
                .then(|| if holds { Change::holding(&status.world, gas.temperature) } else { Change::Thermostat(None) })
        };
        change.into_iter().for_each(|change| self.send(Command::Change(change)));
    }

    fn gas_readings(&self, ui: &mut Ui) {
        let skin = self.skin();
        let status = &self.report.status;
        let gas = status.gas;
        let units = &self.view.units;
        let ratio = gas.pressure.map(|pressure| pressure * gas.area / (status.balls as f64 * gas.temperature));
        let readings = [
            (format!("Pressure P ({})", units.pressure()), gas.pressure.map_or("…".into(), number)),
            (format!("Area A ({}²)", units.length), number(gas.area)),
            (format!("Temperature kT ({})", units.energy), number(gas.temperature)),
            ("Balls N".into(), grouped(status.balls as u64)),
        ];
        let size = vec2((ui.available_width() - ui.spacing().item_spacing.x) / 2.0, 42.0);
        for two in readings.chunks(2) {
            ui.horizontal(|ui| {
                for (label, value) in two {
                    let (card, _) = ui.allocate_exact_size(size.floor(), Sense::hover());
                    let painter = ui.painter_at(card);
                    painter.rect_filled(card, 5.0, ui.visuals().extreme_bg_color);
                    painter.text(
                        card.min + vec2(7.0, 2.0),
                        Align2::LEFT_TOP,
                        label,
                        FontId::proportional(SMALL),
                        skin.faint,
                    );
                    painter.text(
                        card.min + vec2(7.0, 16.0),
                        Align2::LEFT_TOP,
                        value,
                        FontId::proportional(20.0),
                        skin.ink,
                    );
                }
            });
        }
        let ratio = ratio.map_or("…".into(), |ratio| format!("{ratio:.2}"));
        ui.label(format!("PA / NkT = {ratio}")).on_hover_text(format!(
            "It is 1 for an ideal gas. These balls cover {:.0}% of the area, which raises it",
            100.0 * gas.area_fraction
        ));
    }
}
