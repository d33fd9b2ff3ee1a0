//! Draws a graph with its title, key, axes and units.

use egui::epaint::TextShape;
use egui::{Align2, FontId, Pos2, Rect, Sense, Shape, Stroke, Ui, pos2, vec2};

use super::skin::{BODY, SMALL, Skin};
use crate::player::session::words::number;
use crate::player::session::{Graph, GraphAxis, Look};
use crate::render::round_down;

/// Where the value lies on the axis, from 0 to 1.
fn share(axis: &GraphAxis, value: f64) -> f32 {
    let [from, to, value] =
        [axis.range[0], axis.range[1], value].map(|value| if axis.is_logarithmic { value.log10() } else { value });
    // What lies far outside is cut off in any case.
    ((value - from) / (to - from)).clamp(-10.0, 10.0) as f32
}

/// Up to about so many round values, or the axis's names.
fn ticks(axis: &GraphAxis, most: f32) -> Vec<(f64, String)> {
    let [from, to] = axis.range;
    if !axis.names.is_empty() {
        return (0..).map(|at| f64::from(at) + 0.5).zip(axis.names.iter().cloned()).collect();
    }
    let values: Vec<_> = if axis.is_logarithmic {
        let powers = from.log10().round() as i32..=to.log10().round() as i32;
        powers.clone().step_by(powers.count() / 7 + 1).map(|power| 10f64.powi(power)).collect()
    } else {
        let step = round_down(2.49 * (to - from) / f64::from(most.max(2.0)));
        let multiples = (0..20).map(|count| ((from / step).ceil() + f64::from(count)) * step);
        multiples.take_while(|&value| value <= to + 1e-9 * step).collect()
    };
    values.into_iter().map(|value| (value, number(value))).collect()
}

pub(super) fn show(ui: &mut Ui, graph: &Graph, height: f32, skin: &Skin) {
    let (whole, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
    if !ui.is_rect_visible(whole) {
        return;
    }
    let painter = ui.painter();
    let small = FontId::proportional(SMALL);
    let color = |color: Option<crate::Color>| color.map_or(skin.ink, |color| skin.legible(color));
    painter.text(whole.left_top(), Align2::LEFT_TOP, graph.kind.title(), FontId::proportional(BODY), skin.accent);
    painter.text(whole.right_top(), Align2::RIGHT_TOP, &graph.reading, FontId::proportional(BODY), skin.ink);

    let y_ticks = ticks(&graph.y, height / 32.0);
    let labels: Vec<_> =
        y_ticks.iter().map(|tick| painter.layout_no_wrap(tick.1.clone(), small.clone(), skin.faint)).collect();
    let left = labels.iter().map(|label| label.size().x).fold(20.0, f32::max) + 21.0;
    let has_key = graph.curves.iter().any(|curve| !curve.name.is_empty());
    let bottom = if graph.x.label.is_empty() { 20.0 } else { 33.0 };
    let area =
        Rect::from_min_max(whole.min + vec2(left, if has_key { 36.0 } else { 26.0 }), whole.max - vec2(10.0, bottom));
    let place = |[x, y]: [f64; 2]| area.lerp_inside(vec2(share(&graph.x, x), 1.0 - share(&graph.y, y)));
    for ((value, _), label) in y_ticks.into_iter().zip(labels) {
        let y = place([0.0, value]).y;
        painter.hline(area.x_range(), y, Stroke::new(1.0, skin.rule));
        painter.galley(pos2(area.left() - 5.0 - label.size().x, y - label.size().y / 2.0), label, skin.faint);
    }
    for (value, label) in ticks(&graph.x, area.width() / 42.0) {
        let x = place([value, 1.0]).x;
        painter.vline(x, area.bottom()..=area.bottom() + 3.0, Stroke::new(1.0, skin.faint));
        let label = painter.layout_no_wrap(label, small.clone(), skin.faint);
        painter.galley(
            pos2((x - label.size().x / 2.0).min(whole.right() - label.size().x), area.bottom() + 3.0),
            label,
            skin.faint,
        );
    }
    painter.line(vec![area.left_top(), area.left_bottom(), area.right_bottom()], Stroke::new(1.0, skin.faint));
    painter.text(
        pos2(area.center().x, area.bottom() + 16.0),
        Align2::CENTER_TOP,
        &graph.x.label,
        small.clone(),
        skin.faint,
    );
    let label = painter.layout_no_wrap(graph.y.label.clone(), small.clone(), skin.faint);
    let foot = pos2(whole.left(), area.center().y + label.size().x / 2.0).round();
    painter.add(TextShape::new(foot, label, skin.faint).with_angle(-std::f32::consts::FRAC_PI_2));

    let mut key = pos2(whole.right(), whole.top() + 26.0);
    for curve in graph.curves.iter().rev().filter(|curve| !curve.name.is_empty()) {
        key.x = painter.text(key, Align2::RIGHT_CENTER, &curve.name, small.clone(), skin.faint).left() - 4.0;
        painter.extend(line(&[key - vec2(12.0, 0.0), key], curve.look, color(curve.color)));
        key.x -= 20.0;
    }
    let inside = painter.with_clip_rect(area.expand(3.0).intersect(painter.clip_rect()));
    for curve in &graph.curves {
        let mut points: Vec<_> =
            curve.points.iter().map(|&point| place(point)).filter(|point| point.is_finite()).collect();
        if let Look::Bars(width) = curve.look {
            let half = area.width() * (width / (graph.x.range[1] - graph.x.range[0])) as f32 / 2.0;
            for top in points {
                let bar = Rect::from_x_y_ranges(top.x - half..=top.x + half, top.y.max(area.top())..=area.bottom());
                inside.rect_filled(bar, 0.0, curve.color.map_or(skin.faint, |own| skin.legible(own)));
            }
            continue;
        }
        let last = points.last().copied().filter(|_| curve.look == Look::Trace);
        points.dedup_by(|a, b| a.distance(*b) < 1.0);
        inside.extend(line(&points, curve.look, color(curve.color)));
        inside.extend(last.map(|last| Shape::circle_filled(last, 3.0, color(curve.color))));
    }
}

/// In separate pieces, as the joint of a sharp turn would else grow a spike.
fn line(points: &[Pos2], look: Look, color: egui::Color32) -> Vec<Shape> {
    match look {
        _ if points.len() < 2 => Vec::new(),
        Look::Dashed => Shape::dashed_line(points, Stroke::new(1.5, color), 5.0, 3.0),
        _ => points.windows(2).map(|two| Shape::line_segment([two[0], two[1]], Stroke::new(2.0, color))).collect(),
    }
}
