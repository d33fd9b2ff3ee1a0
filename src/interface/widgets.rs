//! Buttons, fields and sliders for values that live in the session. Each returns what the user has changed it to.

use std::ops::RangeInclusive;

use egui::{
    Align, Align2, Color32, DragValue, FontId, Layout, Response, Sense, Slider, SliderClamping, Ui, Vec2, vec2,
};

use super::icons::Icon;
use super::skin::{BODY, SMALL};

const LABEL_WIDTH: f32 = 78.0;
const FIELD_WIDTH: f32 = 56.0;
pub(super) const BUTTON_HEIGHT: f32 = 28.0;

/// A button with a picture and perhaps a word.
pub(super) struct IconButton<'a> {
    pub icon: Icon,
    pub label: &'a str,
    pub is_on: bool,
}

impl IconButton<'_> {
    fn ground(&self, ui: &mut Ui, size: Vec2, is_flat: bool) -> (Response, Color32) {
        let (rect, response) = ui.allocate_exact_size(size, Sense::click());
        let look = ui.style().interact_selectable(&response, self.is_on);
        if self.is_on || response.hovered() || response.has_focus() || !is_flat {
            ui.painter().rect_filled(rect, look.corner_radius, look.weak_bg_fill);
        }
        (response, look.text_color())
    }

    /// With the word beside the picture.
    pub fn wide(self, ui: &mut Ui, least_width: f32) -> Response {
        let text = ui.painter().layout_no_wrap(self.label.into(), FontId::proportional(BODY), Color32::PLACEHOLDER);
        let content = if self.label.is_empty() { 15.0 } else { 21.0 + text.size().x };
        let (response, color) = self.ground(ui, vec2((content + 18.0).max(least_width), BUTTON_HEIGHT), false);
        let left = response.rect.center() - vec2(content / 2.0, 0.0);
        self.icon.paint(ui.painter(), left + vec2(7.5, 0.0), 15.0, color);
        ui.painter().galley(left + vec2(21.0, -text.size().y / 2.0), text, color);
        response
    }

    /// With the word below it.
    pub fn tall(self, ui: &mut Ui, size: Vec2) -> Response {
        let (response, color) = self.ground(ui, size, true);
        let middle = response.rect.center();
        self.icon.paint(ui.painter(), middle - vec2(0.0, 7.0), 17.0, color);
        ui.painter().text(
            middle + vec2(0.0, 11.0),
            Align2::CENTER_CENTER,
            self.label,
            FontId::proportional(SMALL),
            color,
        );
        response
    }
}

/// Four digits that can be read again.
fn digits(value: f64) -> String {
    let rounded = format!("{value:.3e}").parse::<f64>().unwrap_or(value) + 0.0;
    match rounded.abs() {
        ..1e-13 => "0".into(),
        1e-3..1e7 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}

/// Takes a decimal comma too, unless it may be one between thousands.
fn read_number(text: &str) -> Option<f64> {
    let text = text.trim().replace('−', "-");
    let is_unclear =
        text.split_once(',').is_some_and(|(whole, rest)| rest.len() == 3 && whole.trim_start_matches('-') != "0");
    text.replace(',', ".").parse().ok().filter(|value: &f64| value.is_finite() && !is_unclear)
}

/// A number to type or drag. `pace` is its change for each point dragged.
pub(super) fn field(ui: &mut Ui, value: f64, range: RangeInclusive<f64>, pace: f64) -> Option<f64> {
    let mut new = value;
    let field =
        DragValue::new(&mut new).speed(pace).range(range).clamp_existing_to_range(false).update_while_editing(false);
    let field = field.custom_formatter(|value, _| digits(value)).custom_parser(read_number);
    let response = ui.scope(|ui| {
        ui.spacing_mut().button_padding.x = 2.0;
        ui.add_sized([FIELD_WIDTH, 22.0], field)
    });
    // Entering the field and leaving it would else round the value.
    (response.inner.changed() && digits(new) != digits(value)).then_some(new)
}

/// A label in a column of its own.
pub(super) fn row<T>(ui: &mut Ui, label: &str, tip: &str, content: impl FnOnce(&mut Ui) -> T) -> T {
    let row = ui.horizontal(|ui| {
        ui.allocate_ui_with_layout(vec2(LABEL_WIDTH, 22.0), Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_width(LABEL_WIDTH);
            ui.label(label).on_hover_text(tip);
        });
        content(ui)
    });
    row.inner
}

/// How a slider's values are spaced.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spacing {
    Even,
    Logarithmic,
}

pub(super) fn bare_slider(
    ui: &mut Ui,
    width: f32,
    mut value: f64,
    range: RangeInclusive<f64>,
    spacing: Spacing,
) -> (Response, f64) {
    ui.spacing_mut().slider_width = width.max(20.0);
    let slider = Slider::new(&mut value, range).logarithmic(spacing == Spacing::Logarithmic);
    let height = std::mem::replace(&mut ui.spacing_mut().interact_size.y, 18.0);
    let response = ui.add(slider.clamping(SliderClamping::Edits).show_value(false));
    ui.spacing_mut().interact_size.y = height;
    (response, value)
}

/// A label, a slider and a field. The field takes any value above the slider's least.
pub(super) fn slide(
    ui: &mut Ui,
    [label, tip]: [&str; 2],
    value: f64,
    range: RangeInclusive<f64>,
    spacing: Spacing,
) -> Option<f64> {
    row(ui, label, tip, |ui| {
        let width = ui.available_width() - FIELD_WIDTH - 2.0 * ui.spacing().item_spacing.x;
        let (slider, slid) = bare_slider(ui, width, value, range.clone(), spacing);
        let pace = if spacing == Spacing::Even { range.end() - range.start() } else { value } / 200.0;
        field(ui, value, *range.start()..=f64::MAX, pace).or(slider.on_hover_text(tip).changed().then_some(slid))
    })
}
