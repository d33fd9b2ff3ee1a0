//! A frame for a picture file or a film: the scene with its marks, and perhaps its caption, clock and key.

use std::sync::Arc;

use egui::{Align2, FontId, Pos2, Rect, vec2};
use glam::UVec2;

use super::Compositor;
use super::bars::clock;
use super::overlays::{KEY_HEIGHT, Projection, has_key, paint_key, paint_marks};
use super::skin::{self, BODY, LARGE, Skin};
use crate::player::SceneView;
use crate::player::session::Marks;
use crate::render::{Camera, Offscreen, Picture, Theme};
use crate::{Gpu, Result};

/// Text has its size on the screen in a picture of this many pixels, and grows with a larger one.
const PLAIN_SIZE: glam::Vec2 = glam::vec2(640.0, 520.0);
const MARGIN: f32 = 12.0;
const CLOCK_WIDTH: f32 = 90.0;

pub struct Poster {
    canvas: Offscreen,
    compositor: Compositor,
    context: egui::Context,
    /// The letters that were drawn to measure the caption. The first frame uploads them.
    pending: egui::TexturesDelta,
    skin: Skin,
    view: SceneView,
    /// The playback speed, which sets the clock's digits; `None` for a poster without words.
    speed: Option<f64>,
    pixels_per_point: f32,
    /// Where the picture goes, in points.
    area: Rect,
}

impl Poster {
    /// With a playback speed, it carries the caption, the clock and the key.
    ///
    /// # Errors
    /// If the adapter cannot draw at that size.
    pub fn new(
        gpu: &Gpu,
        size: UVec2,
        theme: Theme,
        (view, marks): (&SceneView, &Marks),
        speed: Option<f64>,
    ) -> Result<Self> {
        let pixels_per_point = (size.as_vec2() / PLAIN_SIZE).min_element().max(0.75);
        let mut poster = Self {
            canvas: Offscreen::new(gpu, size)?,
            compositor: Compositor::new(gpu, Offscreen::FORMAT),
            context: skin::context(),
            pending: Default::default(),
            skin: Skin::of(theme),
            view: view.clone(),
            speed,
            pixels_per_point,
            area: Rect::from_min_size(Pos2::ZERO, egui::Vec2::from(size.as_vec2().to_array()) / pixels_per_point),
        };
        poster.context.set_theme(if theme == Theme::Dark { egui::Theme::Dark } else { egui::Theme::Light });
        if speed.is_some() {
            let mut bottom = 0.0;
            let mut output = poster.run(|painter| bottom = poster.paint_caption(painter, 0.0));
            poster.pending = std::mem::take(&mut output.textures_delta);
            poster.area.min.y = bottom.min(poster.area.height() / 2.0);
            poster.area.max.y -= if has_key(marks, view) { KEY_HEIGHT.min(poster.area.height() / 2.0) } else { 0.0 };
        }
        Ok(poster)
    }

    /// The pixels that are left for the picture.
    pub fn room(&self) -> UVec2 {
        let size = glam::Vec2::from_array((self.area.size() * self.pixels_per_point).into());
        size.round().as_uvec2().clamp(UVec2::ONE, self.canvas.size())
    }

    fn run(&self, mut paint: impl FnMut(&egui::Painter)) -> egui::FullOutput {
        let size = egui::Vec2::from(self.canvas.size().as_vec2().to_array()) / self.pixels_per_point;
        let mut input =
            egui::RawInput { screen_rect: Some(Rect::from_min_size(Pos2::ZERO, size)), ..Default::default() };
        input.viewports.entry(egui::ViewportId::ROOT).or_default().native_pixels_per_point =
            Some(self.pixels_per_point);
        self.context.run_ui(input, |ui| paint(ui.painter()))
    }

    /// Returns where it ends.
    fn paint_caption(&self, painter: &egui::Painter, time: f64) -> f32 {
        let ink = self.skin.ink;
        let width = self.area.width() - 2.0 * MARGIN;
        let clock = clock(time, self.speed.unwrap_or(1.0), &self.view.units.time);
        painter.text(egui::pos2(MARGIN + width, 10.0), Align2::RIGHT_TOP, clock, FontId::proportional(LARGE), ink);
        let mut corner = egui::pos2(MARGIN, 8.0);
        for (text, size, width) in [(&self.view.title, 20.0, width - CLOCK_WIDTH), (&self.view.caption, BODY, width)] {
            let text = painter.layout(text.clone(), FontId::proportional(size), ink, width.max(1.0));
            let height = text.size().y;
            painter.galley(corner, text, ink);
            corner += vec2(0.0, height + 2.0);
        }
        corner.y
    }

    /// Rows of RGBA bytes, from the top. The camera should have the size of the [`room`](Self::room).
    ///
    /// # Errors
    /// If the GPU fails.
    pub fn draw(&mut self, picture: &Arc<Picture>, camera: Camera, marks: &Marks) -> Result<Vec<u8>> {
        let projection = Projection { camera, corner: self.area.min, pixels_per_point: self.pixels_per_point };
        let mut output = self.run(|painter| {
            paint_marks(&painter.with_clip_rect(self.area), marks, &projection, &self.skin);
            if self.speed.is_some() {
                self.paint_caption(painter, marks.time);
                let strip = Rect::from_min_size(self.area.left_bottom(), vec2(self.area.width(), KEY_HEIGHT));
                paint_key(painter, strip, marks, &self.view, &projection, &self.skin);
            }
        });
        self.pending.append(std::mem::take(&mut output.textures_delta));
        output.textures_delta = std::mem::take(&mut self.pending);
        let corner = UVec2::new(0, (self.area.top() * self.pixels_per_point).round() as u32);
        self.compositor.draw(self.canvas.target(), (picture, (camera, corner)), &self.context, &mut output);
        self.canvas.read()
    }
}
