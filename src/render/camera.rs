use glam::{DVec2, UVec2};

use crate::World;

/// Which part of the box fills the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// The point in the middle of the picture.
    pub centre: DVec2,
    /// Pixels for a unit of length.
    pub zoom: f64,
    /// The picture's width and height in pixels.
    pub size: UVec2,
}

impl Camera {
    /// Shows the whole box, with a small margin.
    pub fn fitting(world: &World, size: UVec2) -> Self {
        let margin = 0.04 * f64::from(size.min_element());
        Self { centre: world.size / 2.0, zoom: ((size.as_dvec2() - margin) / world.size).min_element(), size }
    }

    /// A point's place in pixels from the middle of the picture, with y up.
    pub(crate) fn offset(&self, point: DVec2) -> DVec2 {
        (point - self.centre) * self.zoom
    }

    /// A point's place in pixels from the top left corner.
    pub fn pixel(&self, point: DVec2) -> DVec2 {
        self.size.as_dvec2() / 2.0 + self.offset(point) * DVec2::new(1.0, -1.0)
    }

    /// The point at this place in the picture.
    pub fn point(&self, pixel: DVec2) -> DVec2 {
        self.centre + (pixel - self.size.as_dvec2() / 2.0) * DVec2::new(1.0, -1.0) / self.zoom
    }
}

/// Zooming ends where the picture is this many of the smallest radii high.
const CLOSEST_RADII: f64 = 12.0;
/// Any scene may be magnified by so much.
const LEAST_MAGNIFICATION: f64 = 3.0;

/// A part of the box, for a picture of any size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Framing {
    /// The point in the middle, as a share of the box.
    pub centre: DVec2,
    /// 1 shows the whole box.
    pub magnification: f64,
}

impl Framing {
    pub const WHOLE: Self = Self { centre: DVec2::splat(0.5), magnification: 1.0 };

    /// It never shows more than a margin of what lies outside the box.
    pub fn camera(self, world: &World, size: UVec2) -> Camera {
        let whole = Camera::fitting(world, size);
        let zoom = whole.zoom * self.magnification;
        let margin = (size.as_dvec2() - world.size * whole.zoom).min_element();
        let play = ((world.size - (size.as_dvec2() - margin) / zoom) / 2.0).max(DVec2::ZERO);
        let centre = (self.centre * world.size).clamp(whole.centre - play, whole.centre + play);
        Camera { centre, zoom, size }
    }

    /// Magnifies by this factor, no closer than balls of this radius are worth, and puts `point` at `pixel`.
    #[must_use]
    pub fn moved(self, world: &World, size: UVec2, radius: f64, factor: f64, [point, pixel]: [DVec2; 2]) -> Self {
        let closest = f64::from(size.min_element()) / (CLOSEST_RADII * radius) / Camera::fitting(world, size).zoom;
        let magnification = (self.magnification * factor).clamp(1.0, closest.max(LEAST_MAGNIFICATION));
        let camera = Self { magnification, ..self }.camera(world, size);
        let wanted = Self { centre: (camera.centre + point - camera.point(pixel)) / world.size, magnification };
        Self { centre: wanted.camera(world, size).centre / world.size, magnification }
    }
}
