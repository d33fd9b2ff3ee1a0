//! The lines of a picture: walls, obstacles, trails, arrows and the grid.

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, Vec2};

use super::picture::tinted;
use super::{FEW_BALLS, Paint, Picture};
use crate::physics::Bounds;
use crate::{Side, Snapshot, World};

/// More arrows than this only hide the balls.
const MOST_ARROWS: usize = 20_000;
/// Half the thickness of a piston's head and of its rod, as shares of the box's shorter side.
const PISTON_HEAD: f64 = 0.022;
const PISTON_ROD: f64 = 0.016;
const WHOLE_TURN: [f64; 2] = [0.0, 360.0];
/// An arc is drawn in chords that stray from it by this many pixels, but in no more than so many.
const CHORD_ERROR: f64 = 0.1;
const MOST_CHORDS: f64 = 4096.0;
/// The marks that move with a sliding wall.
const SLIDE_MARKS: u32 = 24;
/// A smaller ball has no room for the mark that shows its turning.
const LEAST_MARKED_PIXELS: f64 = 2.5;

/// A line with round ends.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Stroke {
    pub start: Vec2,
    pub end: Vec2,
    pub radius: f32,
    pub color: [u8; 4],
}

impl Picture {
    /// Adds a line this many pixels from middle to edge, cut to what can be seen.
    fn stroke(&mut self, [start, end]: [DVec2; 2], radius: f64, color: [u8; 4]) {
        let near = self.seen.grown(radius / self.camera.zoom);
        let way = end - start;
        if Bounds::of_points([start, end]).touches(near) {
            let low = (near.min - start) / way;
            let high = (near.max - start) / way;
            let shares = [low.min(high).max_element().max(0.0), low.max(high).min_element().min(1.0)];
            let [start, end] = shares.map(|share| self.camera.offset(start + way * share).as_vec2());
            self.strokes.extend((shares[0] <= shares[1]).then_some(Stroke {
                start,
                end,
                radius: radius as f32,
                color,
            }));
        }
    }

    /// A thin line, anticlockwise from one angle to the other, in degrees.
    fn arc(&mut self, centre: DVec2, radius: f64, [from, to]: [f64; 2], color: [u8; 4]) {
        let span = if to > from { to - from } else { to - from + 360.0 }.to_radians();
        let chords = (span * (radius * self.camera.zoom / (8.0 * CHORD_ERROR)).sqrt()).ceil().clamp(1.0, MOST_CHORDS);
        let point =
            |chord: u32| centre + DVec2::from_angle(from.to_radians() + span * f64::from(chord) / chords) * radius;
        for chord in 0..chords as u32 {
            self.stroke([point(chord), point(chord + 1)], self.line, color);
        }
    }

    pub(super) fn add_boundaries(&mut self, world: &World, time: f64) {
        let room = world.room(time);
        // A piston slides in a cylinder as long as the box.
        let cylinder = world.inside(world.walls.map(|wall| wall.shake.map_or(0.0, |_| wall.stance(time).offset)));
        let frame = cylinder.grown(self.line / self.camera.zoom);
        for side in Side::ALL {
            let wall = &world.walls[side as usize];
            let color = match wall.temperature {
                _ if world.periodic.test(side.axis()) => self.theme.periodic_edge(),
                Some(_) => self.theme.hot_wall(),
                None => self.theme.wall(),
            };
            match wall.piston {
                Some(_) => self.add_piston(world, edge(room, side), side, tinted(color, 1.0)),
                None => self.stroke(edge(frame, side), self.line, tinted(color, 1.0)),
            }
            let [start, end] = edge(frame, side);
            for mark in (0..SLIDE_MARKS).filter(|_| wall.slide != 0.0) {
                let share = f64::from(mark) / f64::from(SLIDE_MARKS) + wall.slide * time / start.distance(end);
                let foot = start.lerp(end, share.rem_euclid(1.0));
                self.stroke(
                    [foot, foot - side.normal() * (7.0 * self.line / self.camera.zoom)],
                    self.line,
                    tinted(color, 1.0),
                );
            }
        }
        for obstacle in &world.obstacles {
            for image in world.images_touching(obstacle.bounds(), world.bounds()) {
                let ends = obstacle.ends.map(|end| end + world.shift(image));
                let color = tinted(self.theme.obstacle(), 1.0);
                match obstacle.hollow {
                    true => self.arc(ends[0], obstacle.radius, obstacle.arc.unwrap_or(WHOLE_TURN), color),
                    false => self.stroke(ends, (obstacle.radius * self.camera.zoom).max(self.line), color),
                }
            }
        }
    }

    fn add_piston(&mut self, world: &World, face: [DVec2; 2], side: Side, color: [u8; 4]) {
        let head = PISTON_HEAD * world.size.min_element();
        let along = (face[1] - face[0]).normalize_or_zero() * head;
        let behind = -side.normal() * head;
        let middle = face[0].midpoint(face[1]) + behind;
        let [near, far] = edge(world.bounds(), side);
        let mut end = middle;
        end[side.axis()] = (near.midpoint(far) + behind)[side.axis()];
        let rod = PISTON_ROD * world.size.min_element() * self.camera.zoom;
        self.stroke([middle, end], rod, tinted(self.theme.obstacle(), 1.0));
        self.stroke([face[0] + along + behind, face[1] - along + behind], head * self.camera.zoom, color);
        self.stroke(face.map(|end| end - side.normal() * self.line / self.camera.zoom), self.line, color);
    }

    /// A spoke on each ball, if they can spin.
    pub(super) fn add_spin_marks(&mut self, snapshot: &Snapshot, paint: &Paint) {
        let color = tinted(self.theme.background(), 0.85);
        for flight in snapshot.flights.iter().filter(|_| !paint.angles.is_empty()) {
            let pixels = flight.radius * self.camera.zoom;
            if pixels >= LEAST_MARKED_PIXELS {
                let centre = snapshot.world().wrap(flight.position_at(snapshot.time(), snapshot.world().gravity)).0;
                let spoke = DVec2::from_angle(paint.angles[flight.id as usize]) * (0.8 * flight.radius);
                self.stroke([centre, centre + spoke], (0.11 * pixels).max(0.6), color);
            }
        }
    }

    pub(super) fn add_trails(&mut self, snapshot: &Snapshot, paint: &Paint) {
        let world = snapshot.world();
        let is_crowded = snapshot.ball_count() > FEW_BALLS;
        for (id, trail) in &paint.trails {
            let Some((first, last)) = trail.points.front().zip(trail.points.back()) else { continue };
            let is_bright = trail.is_traced && is_crowded;
            let color = if is_bright { self.theme.ink() } else { paint.color(*id, snapshot.labels[*id as usize]) };
            let steps = trail.points.iter().zip(trail.points.iter().skip(1));
            for (from, to) in steps.filter(|(_, to)| to.is_joined) {
                let start = (to.place - world.nearest(to.place - from.place)).clamp(DVec2::ZERO, world.size);
                let freshness = (to.along - first.along) / (last.along - first.along);
                let opacity = if trail.is_traced { 0.6 + 0.4 * freshness } else { 0.85 * freshness };
                let width = if is_crowded && !is_bright { 0.9 } else { 1.4 };
                self.stroke([start, to.place], width * self.line, tinted(color, opacity));
            }
        }
    }

    pub(super) fn add_arrows(&mut self, snapshot: &Snapshot, paint: &Paint) {
        if !paint.style.arrows || self.sprites.len() > MOST_ARROWS {
            return;
        }
        for ball in snapshot.flights.iter().map(|flight| snapshot.ball_of(flight)) {
            let start = snapshot.world().wrap(ball.position).0;
            let way = ball.velocity * paint.scales.arrow_time;
            if way == DVec2::ZERO {
                continue;
            }
            let width = (0.1 * ball.radius * self.camera.zoom).clamp(0.5, 2.0 * self.line);
            let barb = way.normalize_or_zero() * (0.35 * way.length()).min(8.0 * width / self.camera.zoom);
            for from in [start, start + way - barb + 0.5 * barb.perp(), start + way - barb - 0.5 * barb.perp()] {
                self.stroke([from, start + way], width, tinted(self.theme.ink(), 1.0));
            }
        }
    }

    /// Marks the selected ball.
    pub(super) fn add_ring(&mut self, snapshot: &Snapshot, paint: &Paint) {
        let Some(ball) = paint.style.selected.and_then(|id| snapshot.ball(id).ok()) else { return };
        let centre = snapshot.world().wrap(ball.position).0;
        let radius = ball.radius + 4.0 * self.line / self.camera.zoom;
        self.arc(centre, radius, WHOLE_TURN, tinted(self.theme.ink(), 1.0));
    }

    /// Adds the broad phase's tiles, and their rows and squares where those are large enough to see.
    pub(crate) fn add_grid(&mut self, world: &World, tiles: &[(Bounds, f64)]) {
        let seen = self.seen;
        for &(rect, cell) in tiles.iter().filter(|tile| tile.0.intersection(world.bounds()).touches(seen)) {
            let rect = rect.intersection(world.bounds());
            let shown = rect.intersection(self.seen);
            for axis in 0..2 {
                let steps = [shown.min, shown.max].map(|corner| ((corner - rect.min)[axis] / cell).ceil() as u64);
                let cells = (steps[0]..steps[1]).take(if cell * self.camera.zoom > 6.0 { usize::MAX } else { 0 });
                for (at, opacity) in
                    cells.map(|step| (rect.min[axis] + step as f64 * cell, 0.3)).chain([(rect.max[axis], 1.0)])
                {
                    let mut start = shown.min;
                    let mut end = shown.max;
                    start[axis] = at;
                    end[axis] = at;
                    self.stroke([start, end], 0.6 * self.line, tinted(self.theme.ink(), opacity));
                }
            }
        }
    }
}

/// The ends of one side of a rectangle.
fn edge(bounds: Bounds, side: Side) -> [DVec2; 2] {
    let at = if side.normal().max_element() > 0.0 { bounds.min } else { bounds.max }[side.axis()];
    [bounds.min, bounds.max].map(|mut corner| {
        corner[side.axis()] = at;
        corner
    })
}
