//! The scene's area: its camera, what the pointer does there, and what is drawn over it.

use egui::{Align2, CursorIcon, PointerButton, Rect, Response, RichText, Sense, Shape, Stroke, StrokeKind, Ui, vec2};
use glam::{DVec2, UVec2};

use super::overlays::{KEY_HEIGHT, Projection, has_key, paint_key, paint_marks};
use super::{Action, Interface};
use crate::player::session::{Command, Report, Selection, Tool, grid_step};
use crate::render::{Camera, Framing};

/// Points by which a press may miss, with a mouse and with a finger.
const REACH: [f64; 2] = [9.0, 16.0];
/// Seconds for which a notice shows, unless it is an error.
const NOTICE_SECONDS: f64 = 5.0;
/// Following a ball zooms in at least so far, since a whole box cannot move.
const FOLLOWING_MAGNIFICATION: f64 = 3.0;

pub(super) struct Stage {
    pub camera: Camera,
    /// In pixels.
    pub corner: UVec2,
    pub follows: bool,
    framing: Framing,
    /// The camera and the reach that the session has.
    sent: Option<(Camera, f64)>,
    presses: u64,
    is_pressed: bool,
}

impl Stage {
    pub fn new(report: &Report) -> Self {
        let camera = Camera::fitting(&report.status.world, UVec2::ONE);
        Self {
            camera,
            corner: UVec2::ZERO,
            follows: false,
            framing: Framing::WHOLE,
            sent: None,
            presses: 0,
            is_pressed: false,
        }
    }

    pub fn fit(&mut self) {
        self.framing = Framing::WHOLE;
        self.follows = false;
    }

    pub fn toggle_following(&mut self) {
        self.follows ^= true;
        if self.follows {
            self.framing.magnification = self.framing.magnification.max(FOLLOWING_MAGNIFICATION);
        }
    }
}

impl Interface {
    pub(super) fn show_stage(&mut self, ui: &mut Ui) {
        let whole = ui.available_rect_before_wrap();
        let key_height = if has_key(&self.report.marks, &self.view) { KEY_HEIGHT } else { 0.0 };
        let (area, strip) = whole.split_top_bottom_at_y((whole.bottom() - key_height).max(whole.top()));
        let response = ui.allocate_rect(area, Sense::CLICK | Sense::DRAG);
        let projection = self.aim(ui, area);
        self.zoom_and_pan(ui, &response, &projection);
        let projection = self.aim(ui, area);
        let reach = REACH[usize::from(ui.input(egui::InputState::has_touch_screen))] / projection.scale();
        if self.stage.sent.replace((projection.camera, reach)) != self.stage.sent {
            self.commands.push(Command::Camera(projection.camera, reach));
        }
        self.use_tool(ui, &response, &projection);

        let skin = self.skin();
        let painter = ui.painter_at(area);
        self.paint_guides(&painter, &projection);
        paint_marks(&painter, &self.report.marks, &projection, &skin);
        paint_key(&ui.painter_at(whole), strip, &self.report.marks, &self.view, &projection, &skin);
        self.paint_handles(&painter, &response, &projection, reach);
        if self.stage.framing.magnification > 1.0 {
            self.map(ui, area, &projection);
        }
        if let Some(seconds) = self.recorded {
            let text = RichText::new(format!("Recording, {seconds:.0} s: stop")).color(skin.warning);
            let button =
                ui.place(Rect::from_min_size(area.min + vec2(12.0, 12.0), vec2(170.0, 26.0)), egui::Button::new(text));
            self.bind(button, Action::Film);
        }
        self.show_notice(ui, area);
    }

    fn aim(&mut self, ui: &Ui, area: Rect) -> Projection {
        let pixels_per_point = ui.pixels_per_point();
        let [corner, end] =
            [area.min, area.max].map(|corner| glam::Vec2::from_array((corner * pixels_per_point).into()).as_uvec2());
        let status = &self.report.status;
        if let (Some(Selection::Ball { ball, .. }), true) =
            (&status.selection, self.stage.follows && !self.stage.is_pressed)
        {
            self.stage.framing.centre = ball.position / status.world.size;
        }
        self.stage.corner = corner;
        self.stage.camera = self.stage.framing.camera(&status.world, end.saturating_sub(corner).max(UVec2::ONE));
        let corner = egui::Pos2::from((corner.as_vec2() / pixels_per_point).to_array());
        Projection { camera: self.stage.camera, corner, pixels_per_point }
    }

    fn zoom_and_pan(&mut self, ui: &Ui, response: &Response, projection: &Projection) {
        let Some(place) = response.interact_pointer_pos().or(response.hover_pos()) else { return };
        let status = &self.report.status;
        let (factor, fingers) =
            ui.input(|input| (input.zoom_delta() * (input.smooth_scroll_delta.y / 200.0).exp(), input.multi_touch()));
        let holds_nothing = self.tool == Tool::Move && status.missed_press == Some(self.stage.presses);
        let pans = response.dragged() && (holds_nothing || !response.dragged_by(PointerButton::Primary));
        let (place, moved) = match fingers {
            Some(fingers) => (fingers.center_pos, fingers.translation_delta),
            None => (place, if pans { response.drag_delta() } else { egui::Vec2::ZERO }),
        };
        if factor != 1.0 || moved != egui::Vec2::ZERO {
            let anchor = [projection.point(place - moved), projection.pixel(place)];
            self.stage.framing =
                self.stage.framing.moved(&status.world, projection.camera.size, status.radius, factor.into(), anchor);
            self.stage.follows &= !pans;
        }
    }

    fn use_tool(&mut self, ui: &Ui, response: &Response, projection: &Projection) {
        let (is_down, origin, velocity, has_moved) = ui.input(|input| {
            let pointer = &input.pointer;
            (
                pointer.primary_down() && input.multi_touch().is_none(),
                pointer.press_origin(),
                pointer.velocity(),
                pointer.delta(),
            )
        });
        let is_down = is_down && response.is_pointer_button_down_on();
        let place = response.interact_pointer_pos();
        // A quick click is down and up again within one frame.
        if let Some(place) = origin.or(place).filter(|_| !self.stage.is_pressed && (is_down || response.clicked())) {
            self.stage.is_pressed = true;
            self.stage.presses += 1;
            self.send(Command::Press(self.tool, projection.point(place)));
        }
        if !self.stage.is_pressed {
            return;
        }
        let is_dragged =
            response.dragged() && has_moved != egui::Vec2::ZERO || response.drag_started() || response.drag_stopped();
        if let Some(place) = place.filter(|_| is_dragged) {
            self.send(Command::Drag(projection.point(place)));
        }
        if !is_down {
            self.stage.is_pressed = false;
            self.send(Command::Release(DVec2::new(velocity.x.into(), (-velocity.y).into()) / projection.scale()));
        }
        if response.clicked() && self.tool == Tool::Move {
            self.send(Command::DeselectIfMissed);
        }
    }

    /// The grid that things snap to, and where the piston is going.
    fn paint_guides(&self, painter: &egui::Painter, projection: &Projection) {
        let skin = self.skin();
        let status = &self.report.status;
        let size = status.world.size;
        let across = |axis: usize, at: f64| {
            [DVec2::ZERO, size].map(|mut end| {
                end[axis] = at;
                projection.place(end)
            })
        };
        let step = grid_step(&status.world);
        for axis in (0..2).filter(|_| self.snaps) {
            for line in 1..(size[axis] / step).ceil() as u32 {
                let strength = if line % 2 == 0 { 0.16 } else { 0.07 };
                painter.line_segment(
                    across(axis, f64::from(line) * step),
                    Stroke::new(1.0, skin.ink.gamma_multiply(strength)),
                );
            }
        }
        let Some((side, to, _)) = status.gas.piston else { return };
        let offset = status.world.walls[side as usize].stance(status.time).offset;
        let at = |offset: f64| if side.normal().max_element() > 0.0 { offset } else { size[side.axis()] - offset };
        if offset != to {
            painter.extend(Shape::dashed_line(&across(side.axis(), at(to)), Stroke::new(2.0, skin.accent), 8.0, 6.0));
        }
        let [top, bottom] = across(side.axis(), at(offset - 0.022 * size.min_element()));
        let grip = top.lerp(bottom, 0.5);
        let way = if side.axis() == 0 { egui::Vec2::X } else { egui::Vec2::Y };
        painter.circle_filled(grip, 14.0, skin.accent);
        for way in [way, -way] {
            let arrow =
                vec![grip + way * 10.0, grip + way * 3.0 + way.rot90() * 5.0, grip + way * 3.0 - way.rot90() * 5.0];
            painter.add(Shape::convex_polygon(arrow, skin.background, Stroke::NONE));
        }
    }

    fn paint_handles(&self, painter: &egui::Painter, response: &Response, projection: &Projection, reach: f64) {
        let skin = self.skin();
        let reach = (reach * projection.scale()) as f32;
        let hover = response.hover_pos();
        let mut cursor = if self.tool == Tool::Move { CursorIcon::Default } else { CursorIcon::Crosshair };
        for place in self.report.status.handles.iter().map(|&handle| projection.place(handle)) {
            painter.circle(place, 8.0, skin.accent.gamma_multiply(0.25), Stroke::new(1.5, skin.accent));
            cursor = if hover.is_some_and(|hover| hover.distance(place) <= reach) { CursorIcon::Grab } else { cursor };
        }
        if let Some(hover) = hover {
            response.ctx.set_cursor_icon(cursor);
            if self.tool == Tool::Stir {
                painter.circle_stroke(hover, Tool::STIR_REACHES as f32 * reach, Stroke::new(1.0, skin.faint));
            }
        }
    }

    /// Where in the box a magnified picture lies, and the way back.
    fn map(&mut self, ui: &mut Ui, area: Rect, projection: &Projection) {
        let skin = self.skin();
        let size = self.report.status.world.size;
        let shape = egui::Vec2::from((size / size.max_element() * 84.0).as_vec2().to_array()).max(vec2(4.0, 4.0));
        let card = Align2::RIGHT_TOP.anchor_size(area.right_top() + vec2(-10.0, 10.0), vec2(100.0, shape.y + 32.0));
        let response = ui.interact(card, ui.scope_id().with("map"), Sense::click());
        let painter = ui.painter_at(area);
        painter.rect(
            card,
            6.0,
            ui.style().interact(&response).weak_bg_fill,
            Stroke::new(1.0, skin.rule),
            StrokeKind::Inside,
        );
        let map = Align2::CENTER_TOP.anchor_size(card.center_top() + vec2(0.0, 8.0), shape);
        let [a, b] = [area.min, area.max].map(|corner| {
            let share = (projection.point(corner) / size).clamp(DVec2::ZERO, DVec2::ONE).as_vec2();
            map.lerp_inside(vec2(share.x, 1.0 - share.y))
        });
        painter.rect(map, 0.0, skin.background, Stroke::new(1.0, skin.faint), StrokeKind::Outside);
        painter.rect_filled(Rect::from_two_pos(a, b).expand(1.0), 0.0, skin.accent);
        let font = egui::TextStyle::Small.resolve(ui.style());
        painter.text(
            card.center_bottom() - vec2(0.0, 5.0),
            Align2::CENTER_BOTTOM,
            Action::Fit.entry().2,
            font,
            skin.ink,
        );
        self.bind(response, Action::Fit);
    }

    fn show_notice(&mut self, ui: &Ui, area: Rect) {
        let skin = self.skin();
        let Some(notice) = &self.report.status.notice else { return };
        let now = ui.input(|input| input.time);
        if notice.number != self.notice.0 {
            self.notice = (notice.number, now);
        }
        let left = self.notice.1 + NOTICE_SECONDS - now;
        if !notice.is_error {
            if left <= 0.0 {
                return;
            }
            ui.ctx().request_repaint_after_secs(left as f32);
        }
        let color = if notice.is_error { skin.warning } else { skin.accent };
        let painter = ui.painter();
        let text = painter.layout(
            notice.text.clone(),
            egui::TextStyle::Body.resolve(ui.style()),
            skin.ink,
            area.width() - 60.0,
        );
        let card =
            Align2::CENTER_BOTTOM.anchor_size(area.center_bottom() - vec2(0.0, 20.0), text.size() + vec2(24.0, 14.0));
        painter.rect(card, 6.0, skin.tinted(color), Stroke::new(1.0, color), StrokeKind::Inside);
        painter.galley(card.min + vec2(12.0, 7.0), text, skin.ink);
    }
}
