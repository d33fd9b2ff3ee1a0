//! What to draw, in pixels. Working that out in `f64` keeps circles steady at any zoom.

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, Vec2};
use rayon::prelude::*;

use super::strokes::Stroke;
use super::{Camera, Disc, Discs, Paint, Theme};
use crate::physics::{Bounds, Flight};
use crate::{Color, Snapshot, World};

/// So much of a picture's size beyond its edges is drawn too, for a camera that moves before the next one is ready.
const SPARE: f64 = 0.25;
/// Beyond this many pixels, `f32` is too coarse to fly a ball from its last collision.
const LONGEST_FLIGHT: f64 = 1e5;

/// `Sprite` in `shaders/instances.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Sprite {
    pub(super) place: Vec2,
    pub(super) velocity: Vec2,
    pub(super) gravity: f32,
    pub(super) radius: f32,
    pub(super) color: [u8; 4],
}

impl Sprite {
    /// What `instances.wgsl` makes of it, for devices without compute shaders.
    pub(super) fn flown(&self) -> Disc {
        let centre = self.place + self.velocity - Vec2::Y * (0.5 * self.gravity);
        Disc { centre: centre.into(), radius: self.radius, color: self.color }
    }
}

/// One frame, ready for a [`Renderer`](super::Renderer).
pub struct Picture {
    pub(super) camera: Camera,
    pub(super) theme: Theme,
    pub(super) box_size: DVec2,
    /// The part of the plane in the picture.
    pub(super) seen: Bounds,
    /// Half the width of a line, in pixels.
    pub(super) line: f64,
    /// The size of the box on periodic axes, and else 0.
    pub(super) period: Vec2,
    pub(super) discs: Option<Discs>,
    pub(super) sprites: Vec<Sprite>,
    pub(super) strokes: Vec<Stroke>,
}

pub(super) fn tinted(Color([red, green, blue]): Color, opacity: f64) -> [u8; 4] {
    [red, green, blue, (255.0 * opacity) as u8]
}

impl Picture {
    fn empty(world: &World, camera: Camera, theme: Theme) -> Self {
        let seen = Bounds::of_points([DVec2::ZERO, camera.size.as_dvec2()].map(|pixel| camera.point(pixel)))
            .grown(SPARE * f64::from(camera.size.max_element()) / camera.zoom);
        let line = (f64::from(camera.size.min_element()) / 700.0).max(0.75);
        let period = DVec2::select(world.periodic, world.size, DVec2::ZERO).as_vec2();
        Self {
            camera,
            theme,
            box_size: world.size,
            seen,
            line,
            period,
            discs: None,
            sprites: Vec::new(),
            strokes: Vec::new(),
        }
    }

    /// Balls that are already on the renderer's [`Gpu`](crate::Gpu), in their own colours. `f32` limits the zoom.
    pub fn of_discs(discs: &Discs, world: &World, time: f64, camera: Camera) -> Self {
        Self::of_discs_in(Theme::Dark, discs, world, time, camera)
    }

    pub(crate) fn of_discs_in(theme: Theme, discs: &Discs, world: &World, time: f64, camera: Camera) -> Self {
        let mut picture = Self { discs: Some(discs.clone()), ..Self::empty(world, camera, theme) };
        picture.add_boundaries(world, time);
        picture
    }

    /// The camera that it was made for.
    pub fn camera(&self) -> Camera {
        self.camera
    }

    pub(crate) fn theme(&self) -> Theme {
        self.theme
    }

    /// The simulation as it is now.
    pub fn new(snapshot: &Snapshot, camera: Camera, paint: &Paint) -> Self {
        let world = snapshot.world();
        let time = snapshot.time();
        let mut picture = Self::empty(world, camera, paint.theme);
        let seen = picture.seen;
        let sprites_of = |flights: &[Flight]| {
            let mut sprites = Vec::with_capacity(flights.len());
            for flight in flights {
                let place = flight.position_at(time, world.gravity);
                let color = paint.color(flight.id, snapshot.labels[flight.id as usize]);
                let disc = Bounds::point(place).grown(flight.radius);
                let near = place.distance_squared(flight.position) < (LONGEST_FLIGHT / camera.zoom).powi(2);
                let (start, age) = if near { (flight.position, time - flight.time) } else { (place, 0.0) };
                // The flight's age is its unit of time, so that no choice of units can overflow an `f32`.
                let mut add = |shift: DVec2| {
                    sprites.extend(disc.moved(shift).touches(seen).then(|| Sprite {
                        place: camera.offset(start + shift).as_vec2(),
                        velocity: (flight.velocity * age * camera.zoom).as_vec2(),
                        gravity: (world.gravity * age * age * camera.zoom) as f32,
                        radius: (flight.radius * camera.zoom) as f32,
                        color: tinted(color, 1.0),
                    }));
                };
                match world.periodic.any() {
                    true => world.images_touching(disc, world.bounds()).for_each(|image| add(world.shift(image))),
                    false => add(DVec2::ZERO),
                }
            }
            sprites
        };
        picture.sprites = snapshot.flights.par_chunks(1 << 14).map(sprites_of).collect::<Vec<_>>().concat();
        picture.add_spin_marks(snapshot, paint);
        picture.add_trails(snapshot, paint);
        picture.add_boundaries(world, time);
        picture.add_arrows(snapshot, paint);
        picture.add_ring(snapshot, paint);
        picture
    }
}
