//! The window's layout, read from the text that it would draw.

use carom::glam::DVec2;
use carom::interface::{Action, Interface};
use carom::player::session::Session;
use carom::{Backend, Recipe};
use egui::{Event, Modifiers, PointerButton, Pos2, Rect, Shape, Vec2, vec2};

use crate::session::session;

const SIZES: [Vec2; 3] = [vec2(1280.0, 720.0), vec2(800.0, 600.0), vec2(390.0, 844.0)];

struct Visitor {
    session: Session,
    interface: Interface,
    context: egui::Context,
    screen: Rect,
    /// Each text, its place, and the part of the screen that it is cut to.
    texts: Vec<(String, Rect, Rect)>,
}

impl Visitor {
    fn opens(scene: &str, size: Vec2) -> Self {
        let mut session = session(scene, Backend::Cpu.into());
        let interface = Interface::new(session.report().unwrap());
        let screen = Rect::from_min_size(Pos2::ZERO, size);
        let mut visitor = Self { session, interface, context: Interface::context(), screen, texts: Vec::new() };
        visitor.gives([]);
        visitor
    }

    /// A frame for each event, and some more for the layout to settle.
    fn gives(&mut self, events: impl IntoIterator<Item = Event>) {
        for event in events.into_iter().map(Some).chain([const { None }; 4]) {
            let input = egui::RawInput {
                screen_rect: Some(self.screen),
                events: Vec::from_iter(event),
                predicted_dt: 0.05,
                ..Default::default()
            };
            let mut output = self.context.run_ui(input, |ui| self.interface.show(ui));
            output.textures_delta.clear();
            let texts = output.shapes.iter().filter_map(|clipped| match &clipped.shape {
                Shape::Text(text) => Some((text.galley.text().into(), text.visual_bounding_rect(), clipped.clip_rect)),
                _ => None,
            });
            self.texts = texts.collect();
            self.session.carry_out(self.interface.commands.drain(..));
            self.session.tick(0.0, None);
            self.interface.take(self.session.report().unwrap());
        }
    }

    /// Where a text that starts so can be read in full.
    fn finds(&self, start: &str) -> Pos2 {
        let is_whole =
            |&&(_, place, clip): &&(String, Rect, Rect)| clip.intersect(self.screen).expand(1.0).contains_rect(place);
        let found = self.texts.iter().filter(|text| text.0.starts_with(start)).rfind(is_whole);
        found.unwrap_or_else(|| panic!("{start:?} cannot be read in {}", self.screen.size())).1.center()
    }

    fn clicks_at(&mut self, pos: Pos2) {
        let button =
            |pressed| Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE };
        self.gives([Event::PointerMoved(pos), button(true), button(false)]);
    }

    fn clicks(&mut self, start: &str) {
        self.clicks_at(self.finds(start));
    }

    fn place_of(&self, point: DVec2) -> Pos2 {
        let (camera, corner) = self.interface.viewport();
        (camera.pixel(point) + corner.as_dvec2()).as_vec2().to_array().into()
    }
}

#[test]
fn every_scene_shows_its_caption_the_controls_and_a_large_box_at_every_size() {
    for size in SIZES {
        let mut visitor = Visitor::opens("classic", size);
        for (name, _) in Recipe::BUILTIN {
            let view = Recipe::builtin(name).unwrap().presentation().view;
            assert!(!view.caption.is_empty() && !view.hint.is_empty(), "{name} teaches nothing");
            for text in [&view.title, &view.caption, "Try this", "Scenes", "Help", "Next hit", "Move", "Snap"] {
                visitor.finds(text);
            }
            let room = visitor.interface.viewport().0.size.as_vec2();
            assert!(room.x > 0.55 * size.x && room.y > 0.24 * size.y, "{name} has {room} of {size}");
            let sticks_out = visitor.texts.iter().find(|text| text.1.right() > text.2.right().min(size.x) + 1.0);
            assert_eq!(sticks_out, None, "{name} in {size}");
            visitor.interface.act(Action::NextScene);
            visitor.gives([]);
        }
    }
}

#[test]
fn help_fits() {
    for size in SIZES {
        let mut visitor = Visitor::opens("classic", size);
        visitor.clicks("Help");
        for text in ["carom works", "Play or pause", "Redo", "Full screen", "Quit", "Close"] {
            visitor.finds(text);
        }
    }
}

#[test]
fn the_collision_stays_in_sight_when_a_ball_is_selected() {
    for size in &SIZES[..2] {
        let mut visitor = Visitor::opens("collision-lab", *size);
        visitor.clicks("Next hit");
        visitor.clicks_at(visitor.place_of(visitor.interface.report().marks.numbered[1].0));
        assert!(visitor.interface.title().contains("ball 1 selected"));
        for text in [
            "1×2 + 2×(−0.5) + 2×1×((−0.5) − 2)",
            "= −1.33 m/s",
            "= 1.17 m/s",
            "Kinetic energy (J)",
            "Velocity y",
            "lost",
        ] {
            visitor.finds(text);
        }
    }
}

#[test]
fn zooming_cannot_leave_the_box_and_offers_the_way_back() {
    let mut visitor = Visitor::opens("gas", SIZES[0]);
    let (whole, corner) = visitor.interface.viewport();
    let outside = Pos2::from(corner.as_vec2().to_array()) + vec2(12.0, 12.0);
    visitor.gives([Event::PointerMoved(outside)].into_iter().chain(std::iter::repeat_n(Event::Zoom(3.0), 30)));
    let camera = visitor.interface.viewport().0;
    let balls = visitor.session.player().simulation().positions();
    let is_seen = |place: &&DVec2| {
        camera.pixel(**place).cmpgt(DVec2::ZERO).all() && camera.pixel(**place).cmplt(camera.size.as_dvec2()).all()
    };
    assert!(camera.zoom > 5.0 * whole.zoom && balls.iter().filter(is_seen).count() > 8);
    visitor.clicks("Whole box");
    assert_eq!(visitor.interface.viewport().0, whole);
    visitor.gives([Event::PointerMoved(outside)].into_iter().chain(std::iter::repeat_n(Event::Zoom(0.3), 30)));
    assert_eq!(visitor.interface.viewport().0, whole);
}

#[test]
fn unsaved_work_is_not_lost_by_one_key() {
    let mut visitor = Visitor::opens("empty", SIZES[1]);
    visitor.clicks("Ball");
    visitor.clicks_at(visitor.place_of(DVec2::splat(4.0)));
    visitor.finds("Mass");
    visitor.interface.act(Action::Quit);
    visitor.gives([]);
    assert!(visitor.interface.requests.is_empty());
    visitor.clicks("Quit without saving");
    assert_eq!(visitor.interface.requests, [Action::Quit]);
}
