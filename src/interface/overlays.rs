//! Draws a frame's marks over its picture, and the key to its colours and arrows.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke, Vec2, vec2};
use glam::DVec2;

use super::actions::COLORINGS;
use super::skin::{BODY, LARGE, SMALL, Skin, color32};
use crate::Color;
use crate::player::session::Marks;
use crate::player::session::words::{grouped, number};
use crate::player::{Coloring, Overlay, SceneView};
use crate::render::{Camera, Paint, round_down};

/// Of the strip below the picture that holds the key.
pub(super) const KEY_HEIGHT: f32 = 24.0;

/// Where a camera's picture lies among egui's points.
#[derive(Clone, Copy)]
pub(super) struct Projection {
    pub camera: Camera,
    pub corner: Pos2,
    pub pixels_per_point: f32,
}

impl Projection {
    pub fn place(&self, point: DVec2) -> Pos2 {
        self.corner + Vec2::from(self.camera.pixel(point).as_vec2().to_array()) / self.pixels_per_point
    }

    pub fn pixel(&self, place: Pos2) -> DVec2 {
        glam::Vec2::from_array(((place - self.corner) * self.pixels_per_point).into()).as_dvec2()
    }

    pub fn point(&self, place: Pos2) -> DVec2 {
        self.camera.point(self.pixel(place))
    }

    /// Points for a unit of length.
    pub fn scale(&self) -> f64 {
        self.camera.zoom / f64::from(self.pixels_per_point)
    }
}

fn fat_arrow(painter: &Painter, from: Pos2, to: Pos2, half: f32, color: Color32) {
    let length = from.distance(to);
    if length < 1.0 {
        return;
    }
    let along = (to - from) / length;
    let neck = to - along * length.min(3.0 * half);
    let side = along.rot90() * half;
    let fill = color.gamma_multiply(0.45);
    painter.add(Shape::convex_polygon(vec![from + side, neck + side, neck - side, from - side], fill, Stroke::NONE));
    painter.add(Shape::convex_polygon(vec![neck + 2.0 * side, to, neck - 2.0 * side], fill, Stroke::NONE));
    let outline =
        [from + side, neck + side, neck + 2.0 * side, to, neck - 2.0 * side, neck - side, from - side, from + side];
    painter.extend(outline.windows(2).map(|two| Shape::line_segment([two[0], two[1]], Stroke::new(1.2, color))));
}

fn centre_mark(painter: &Painter, place: Pos2, skin: &Skin) {
    painter.circle(place, 6.0, skin.background, Stroke::new(1.5, skin.ink));
    for way in [vec2(4.2, 4.2), vec2(4.2, -4.2)] {
        painter.line_segment([place - way, place + way], Stroke::new(1.5, skin.ink));
    }
}

/// Text on a plate, so that it can be read over balls.
pub(super) fn plate(
    painter: &Painter,
    place: Pos2,
    align: Align2,
    text: &str,
    (size, color): (f32, Color32),
    skin: &Skin,
) -> Rect {
    let text = painter.layout_no_wrap(text.into(), FontId::proportional(size), color);
    let rect = align.anchor_size(place, text.size() + vec2(14.0, 4.0));
    painter.rect_filled(rect, 6.0, skin.background.gamma_multiply(0.85));
    painter.galley(rect.min + vec2(7.0, 2.0), text, color);
    rect
}

/// The painter is clipped to the picture.
pub(super) fn paint_marks(painter: &Painter, marks: &Marks, projection: &Projection, skin: &Skin) {
    let place = |point: DVec2| projection.place(point);
    let seen = Rect::from_two_pos(place(DVec2::ZERO), place(marks.box_size)).intersect(painter.clip_rect());
    let below = vec2(0.0, 14.0);
    for &(from, way, color) in &marks.momenta {
        fat_arrow(painter, place(from) + below, place(from + way) + below, 5.0, skin.legible(color));
    }
    if let Some((centre, total)) = marks.centre_of_mass {
        if let Some(lowest) = marks.momenta.iter().map(|momentum| momentum.0.y).reduce(f64::min) {
            let [from, to] = [DVec2::ZERO, total].map(|way| place(centre.with_y(lowest) + way) + 3.0 * below);
            fat_arrow(painter, from, to, 5.0, skin.faint);
            let (side, align) = if to.x < from.x { (6.0, Align2::LEFT_CENTER) } else { (-6.0, Align2::RIGHT_CENTER) };
            painter.text(from + vec2(side, 0.0), align, "total momentum", FontId::proportional(SMALL), skin.faint);
        }
        centre_mark(painter, place(centre), skin);
    }
    for (name, &(centre, radius)) in ["1", "2"].into_iter().zip(&marks.numbered) {
        let above = place(centre + DVec2::Y * radius) - vec2(0.0, 7.0);
        painter.text(above, Align2::CENTER_BOTTOM, name, FontId::proportional(LARGE), skin.ink);
    }
    let bell: Vec<_> = marks.bell.iter().copied().map(place).collect();
    if !bell.is_empty() {
        painter.line(bell.clone(), Stroke::new(5.0, skin.background.gamma_multiply(0.7)));
        painter.line(bell, Stroke::new(2.5, skin.ink));
    }
    if let Some(count) = marks.counter {
        let size = (0.13 * painter.clip_rect().height()).clamp(24.0, 96.0).round();
        let top = egui::pos2(seen.center().x, (seen.top() - 1.6 * size).max(painter.clip_rect().top() + 6.0));
        let digits = plate(painter, top, Align2::CENTER_TOP, &grouped(count), (size, skin.ink), skin);
        plate(
            painter,
            digits.center_bottom() - vec2(0.0, 4.0),
            Align2::CENTER_TOP,
            "collisions",
            (BODY, skin.faint),
            skin,
        );
    }
    if let Some((cover, is_jammed)) = marks.growth {
        let text = format!("{} {:.1}%", if is_jammed { "Jammed at" } else { "The balls cover" }, 100.0 * cover);
        plate(painter, seen.center_top() + vec2(0.0, 8.0), Align2::CENTER_TOP, &text, (20.0, skin.ink), skin);
    }
    let size = (0.03 * seen.width()).clamp(BODY, 30.0).round();
    for (half, across) in [0.25, 0.75].into_iter().enumerate() {
        let mut top = seen.lerp_inside(vec2(across, 0.0)) + vec2(0.0, 8.0);
        for (counts, (name, color)) in marks.sides.iter().zip(&marks.species) {
            let text = format!("{} {name}", grouped(counts[half]));
            top = plate(painter, top, Align2::CENTER_TOP, &text, (size, skin.lettering(*color)), skin).center_bottom();
        }
    }
}

/// Whether the picture needs a key.
pub(super) fn has_key(marks: &Marks, view: &SceneView) -> bool {
    let is_keyed = |overlay: &Overlay| matches!(overlay, Overlay::Arrows | Overlay::Momenta | Overlay::CentreOfMass);
    view.overlays.iter().any(is_keyed) || view.color != Some(Coloring::Own) || marks.species.len() > 1
}

/// Lays out the key's entries from left to right, and then centres them.
struct KeyRow<'a> {
    painter: &'a Painter,
    skin: &'a Skin,
    /// Its left end, when nothing is drawn yet.
    at: Pos2,
}

impl KeyRow<'_> {
    /// Takes this much room, and returns its left end.
    fn take(&mut self, width: f32) -> Pos2 {
        self.at.x += width + 5.0;
        self.at - vec2(width + 5.0, 0.0)
    }

    fn text(&mut self, text: &str, gap: f32) {
        let rect = self.painter.text(self.at, Align2::LEFT_CENTER, text, FontId::proportional(SMALL), self.skin.faint);
        self.at.x = rect.right() + gap;
    }

    fn scale(&mut self, name: &str, top: &str) {
        self.text(&format!("{name}   0"), 5.0);
        let left = self.take(96.0);
        for step in 0..32u8 {
            let piece = Rect::from_min_size(left + vec2(3.0 * f32::from(step), -5.0), vec2(3.5, 10.0));
            self.painter.rect_filled(piece, 0.0, self.skin.legible(Paint::shade(f32::from(step) / 31.0)));
        }
        self.text(top, 16.0);
    }

    fn all(&mut self, marks: &Marks, view: &SceneView, scale: f64) {
        let Self { painter, skin, .. } = *self;
        let units = &view.units;
        let coloring = view.color.unwrap_or_default();
        let name = COLORINGS.iter().find(|entry| entry.0 == coloring).map_or("", |entry| entry.1);
        let top = number(marks.top_colored);
        match coloring {
            Coloring::Speed => self.scale(name, &format!("{top} {}/{}", units.length, units.time)),
            Coloring::CollisionRate => self.scale(name, &format!("{top} /{}", units.time)),
            Coloring::Psi6 => self.scale(name, "1"),
            Coloring::Origin => self.text("Colours show the stripe in which a ball started", 16.0),
            _ => {
                for (species, (name, own)) in (0..).zip(&marks.species) {
                    let color = if coloring == Coloring::Species { Color::of_species(species) } else { *own };
                    painter.circle_filled(self.take(10.0) + vec2(5.0, 0.0), 5.0, skin.legible(color));
                    self.text(name, 16.0);
                }
            }
        }
        if view.overlays.contains(&Overlay::Arrows) {
            let points_a_speed = marks.scales.arrow_time * scale;
            let speed = round_down(64.0 / points_a_speed);
            let length = (speed * points_a_speed) as f32;
            let tip = self.take(length) + vec2(length, 0.0);
            for way in [vec2(length, 0.0), vec2(7.0, 3.5), vec2(7.0, -3.5)] {
                painter.line_segment([tip - way, tip], Stroke::new(1.5, skin.ink));
            }
            self.text(&format!("{} {}/{}", number(speed), units.length, units.time), 16.0);
        }
        if !marks.momenta.is_empty() {
            let left = self.take(24.0);
            fat_arrow(painter, left, left + vec2(24.0, 0.0), 3.0, color32(Color::PALETTE[0]));
            self.text("momentum", 16.0);
        }
        if marks.centre_of_mass.is_some() {
            centre_mark(painter, self.take(12.0) + vec2(6.0, 0.0), skin);
            self.text("centre of mass", 16.0);
        }
    }
}

pub(super) fn paint_key(
    painter: &Painter,
    strip: Rect,
    marks: &Marks,
    view: &SceneView,
    projection: &Projection,
    skin: &Skin,
) {
    // It stays close below a box that does not fill the picture.
    let strip = strip.translate(vec2(0.0, (projection.place(DVec2::ZERO).y + 8.0 - strip.top()).min(0.0)));
    let mut unseen = painter.clone();
    unseen.set_invisible();
    let mut trial = KeyRow { painter: &unseen, skin, at: Pos2::ZERO };
    trial.all(marks, view, projection.scale());
    let left = (strip.center().x - (trial.at.x - 16.0) / 2.0).max(strip.left() + 4.0).round();
    KeyRow { painter, skin, at: egui::pos2(left, strip.center().y - 2.0) }.all(marks, view, projection.scale());
}
