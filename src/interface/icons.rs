//! Small pictures for buttons, drawn in a square of 16 units.

use egui::{Color32, Painter, Pos2, Shape, Stroke, Vec2, vec2};

#[derive(Clone, Copy)]
pub(super) enum Icon {
    Play,
    Pause,
    Step,
    Back,
    NextHit,
    Restart,
    Undo,
    Redo,
    Open,
    Tick,
    Sidebar,
    Pointer,
    Ball,
    Stir,
    Wall,
    Peg,
    Erase,
    Grid,
}

impl Icon {
    pub fn paint(self, painter: &Painter, centre: Pos2, size: f32, color: Color32) {
        let unit = size / 16.0;
        let at = |[x, y]: [f32; 2]| centre + vec2(x, y) * unit;
        let pen = Stroke::new(1.6 * unit, color);
        let line = |points: &[[f32; 2]]| {
            painter.line(points.iter().copied().map(at).collect(), pen);
        };
        let solid = |points: &[[f32; 2]]| {
            painter.add(Shape::convex_polygon(points.iter().copied().map(at).collect(), color, Stroke::NONE));
        };
        let bar = |x: f32, width: f32| solid(&[[x, -6.0], [x + width, -6.0], [x + width, 6.0], [x, 6.0]]);
        let disc = |place: [f32; 2], radius: f32| {
            painter.circle_filled(at(place), radius * unit, color);
        };
        // From one angle and radius to another, with an arrowhead.
        let turn = |degrees: [f32; 2], radii: [f32; 2], lower: f32| {
            let point = |share: f32| {
                let way = Vec2::angled(egui::lerp(degrees[0]..=degrees[1], share).to_radians());
                way * egui::lerp(radii[0]..=radii[1], share) + vec2(0.0, lower)
            };
            line(&Vec::from_iter((0..=24u8).map(|step| point(f32::from(step) / 24.0).into())));
            let ahead = (point(1.0) - point(0.97)).normalized();
            solid(&[4.0 * ahead, 3.2 * ahead.rot90(), -3.2 * ahead.rot90()].map(|way| (point(1.0) + way).into()));
        };
        match self {
            Self::Play => solid(&[[-4.5, -7.0], [7.0, 0.0], [-4.5, 7.0]]),
            Self::Pause => [-5.0, 1.5].into_iter().for_each(|x| bar(x, 3.5)),
            Self::Step => {
                solid(&[[-5.5, -6.0], [3.0, 0.0], [-5.5, 6.0]]);
                bar(3.5, 2.0);
            }
            Self::Back => [0.0, 7.0].into_iter().for_each(|x| solid(&[[x, -5.5], [x, 5.5], [x - 7.5, 0.0]])),
            Self::NextHit => {
                [-4.2, 4.2].into_iter().for_each(|x| disc([x, 1.5], 4.0));
                [-1.0, 0.0, 1.0].into_iter().for_each(|x: f32| line(&[[1.8 * x, -4.0], [3.8 * x, x.abs() - 8.0]]));
            }
            Self::Restart => turn([170.0, -115.0], [6.0; 2], 0.5),
            Self::Undo => turn([40.0, -150.0], [6.0; 2], 1.5),
            Self::Redo => turn([140.0, 330.0], [6.0; 2], 1.5),
            Self::Open => line(&[[-4.0, -1.5], [0.0, 2.5], [4.0, -1.5]]),
            Self::Tick => line(&[[-5.5, 0.5], [-1.5, 4.5], [6.0, -4.5]]),
            Self::Sidebar => {
                for (y, x) in [(-5.0, 3.0), (0.0, -3.0), (5.0, 1.0)] {
                    line(&[[-7.0, y], [7.0, y]]);
                    disc([x, y], 2.2);
                }
            }
            Self::Pointer => {
                solid(&[[-4.5, -8.0], [6.0, 2.0], [-4.5, 6.0]]);
                line(&[[0.0, 1.0], [3.0, 8.0]]);
            }
            Self::Ball => {
                disc([-1.5, 1.5], 5.5);
                line(&[[3.0, -5.5], [9.0, -5.5]]);
                line(&[[6.0, -8.5], [6.0, -2.5]]);
            }
            Self::Stir => turn([-180.0, 330.0], [1.0, 7.0], 0.5),
            Self::Wall => {
                line(&[[-6.0, 5.0], [6.0, -5.0]]);
                [-1.0, 1.0].into_iter().for_each(|side| disc([6.0 * side, -5.0 * side], 2.0));
            }
            Self::Peg => {
                painter.circle_stroke(centre, 6.0 * unit, pen);
                disc([0.0; 2], 2.0);
            }
            Self::Erase => [-5.0, 5.0].into_iter().for_each(|y| line(&[[-5.0, y], [5.0, -y]])),
            Self::Grid => {
                (0..9u8).for_each(|dot| disc([dot % 3, dot / 3].map(|step| 5.5 * (f32::from(step) - 1.0)), 1.3))
            }
        }
    }
}
