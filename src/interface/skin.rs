//! Colours, fonts and sizes.

use egui::{Color32, FontDefinitions, FontFamily, FontId, Stroke, Style, TextStyle, vec2};

use crate::Color;
use crate::render::Theme;

pub(super) const SMALL: f32 = 12.0;
pub(super) const BODY: f32 = 14.0;
pub(super) const LARGE: f32 = 17.0;

pub(super) fn color32(Color([red, green, blue]): Color) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

#[derive(Clone, Copy)]
pub(super) struct Skin {
    theme: Theme,
    pub background: Color32,
    pub ink: Color32,
    /// For text that matters less.
    pub faint: Color32,
    pub rule: Color32,
    /// Of buttons and fields.
    pub raised: Color32,
    pub accent: Color32,
    pub good: Color32,
    pub warning: Color32,
}

impl Skin {
    pub fn of(theme: Theme) -> Self {
        let pick = |dark, light| color32(theme.pick(dark, light));
        Self {
            theme,
            background: color32(theme.background()),
            ink: color32(theme.ink()),
            faint: pick(0xb0b8c5, 0x404a58),
            rule: pick(0x303743, 0xd6dbe3),
            raised: pick(0x262c36, 0xebeef3),
            accent: pick(0x62b8f0, 0x0b62b0),
            good: pick(0x4cd39b, 0x04693f),
            warning: pick(0xffb03b, 0xb23c00),
        }
    }

    /// A ball's or a curve's colour, as it can be seen on the background.
    pub fn legible(&self, color: Color) -> Color32 {
        color32(self.theme.legible(color))
    }

    /// The same for text, whose thin lines need more contrast on white.
    pub fn lettering(&self, color: Color) -> Color32 {
        self.legible(color).lerp_to_gamma(self.ink, if self.theme == Theme::Dark { 0.2 } else { 0.45 })
    }

    /// The background, with a little of this colour.
    pub fn tinted(&self, color: Color32) -> Color32 {
        self.background.lerp_to_gamma(color, 0.18)
    }

    fn dress(&self, style: &mut Style) {
        let sizes =
            [(TextStyle::Small, SMALL), (TextStyle::Body, BODY), (TextStyle::Button, BODY), (TextStyle::Heading, 20.0)];
        style.text_styles.extend(sizes.map(|(kind, size)| (kind, FontId::proportional(size))));
        style.drag_value_text_style = TextStyle::Body;
        style.interaction.selectable_labels = false;
        style.spacing.item_spacing = vec2(6.0, 5.0);
        style.spacing.button_padding = vec2(8.0, 3.0);
        style.spacing.interact_size = vec2(36.0, 22.0);
        style.spacing.slider_rail_height = 5.0;
        style.spacing.scroll = egui::style::ScrollStyle { bar_width: 5.0, ..egui::style::ScrollStyle::solid() };
        let visuals = &mut style.visuals;
        // Fuller letters, which the thin font needs on white too.
        visuals.text_options = egui::Visuals::dark().text_options;
        visuals.panel_fill = self.background;
        visuals.window_fill = self.background.lerp_to_gamma(self.raised, 0.35);
        visuals.window_stroke = Stroke::new(1.0, self.rule);
        visuals.extreme_bg_color = self.background.lerp_to_gamma(self.raised, 0.5);
        visuals.faint_bg_color = visuals.extreme_bg_color;
        visuals.weak_text_color = Some(self.faint);
        visuals.selection.bg_fill = self.background.lerp_to_gamma(self.accent, 0.36);
        visuals.selection.stroke = Stroke::new(1.0, self.ink);
        visuals.slider_trailing_fill = true;
        visuals.handle_shape = egui::style::HandleShape::Circle;
        visuals.indent_has_left_vline = false;
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke = Stroke::new(1.0, self.rule);
        widgets.noninteractive.fg_stroke.color = self.ink;
        for (look, emphasis) in [
            (&mut widgets.inactive, 0.0),
            (&mut widgets.hovered, 0.1),
            (&mut widgets.active, 0.2),
            (&mut widgets.open, 0.1),
        ] {
            look.weak_bg_fill = self.raised.lerp_to_gamma(self.ink, emphasis);
            look.bg_fill = self.rule.lerp_to_gamma(self.ink, emphasis);
            look.fg_stroke.color = self.ink;
            look.corner_radius = 5.into();
        }
    }
}

pub(super) fn context() -> egui::Context {
    let context = egui::Context::default();
    install(&context);
    context
}

pub(super) fn install(context: &egui::Context) {
    let mut fonts = FontDefinitions::default();
    // It has the arrows and the raised minus that the usual font lacks.
    fonts.families.entry(FontFamily::Proportional).or_default().push("Hack".into());
    context.set_fonts(fonts);
    context.style_mut_of(egui::Theme::Dark, |style| Skin::of(Theme::Dark).dress(style));
    context.style_mut_of(egui::Theme::Light, |style| Skin::of(Theme::Light).dress(style));
    context.set_theme(egui::Theme::Dark);
    context.options_mut(|options| options.zoom_with_keyboard = false);
}
