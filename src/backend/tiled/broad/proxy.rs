//! The `f32` picture of a tile that both broad phases and every look-up work on. It only proposes
//! candidates; the law decides.
//!
//! Lengths are in cells, from a point of the tile. Time runs from 0 to 1 over the window. The
//! picture drifts with the balls and falls freely, so every path in it is straight.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8};
use glam::{DVec2, Vec2, Vec4, Vec4Swizzles};

use crate::backend::tiled::domain::frame::FallingFrame;
use crate::backend::vectors::Extremes;
use crate::physics::{Bounds, Motion, Real, Vector, World};

/// A proxy's radius grows by this share of its speed and radius. Between a flight and a candidate,
/// at most a dozen `f32` operations depend on those. Each is off by at most 2⁻²⁴, or three times
/// that for a GPU's division and root, so 2⁻¹⁹ covers them.
pub(crate) const SLOP: f32 = 1.0 / (1 << 19) as f32;
/// The same for its coordinates, which pass through at most six.
const PLACE_SLOP: f32 = SLOP / 4.0;
/// Beyond this a proxy's margin exceeds its fat bounds, so its cell no longer matters.
pub(crate) const FARTHEST: f32 = (1 << 20) as f32;

/// A ball's path: `place + velocity·time`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Proxy {
    pub place: Vec2,
    pub velocity: Vec2,
    /// Includes the margin for rounding.
    pub radius: f32,
}

/// A rectangle as `(−min.x, −min.y, max.x, max.y)`, which makes its operations single instructions.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rect(pub Vec4);

/// How a [`Rect`] changes when it moves by `by`.
#[inline(always)]
pub(crate) fn outward(by: Vec2) -> Vec4 {
    Vec4::new(by.x, by.y, by.x, by.y) * Vec4::new(-1.0, -1.0, 1.0, 1.0)
}

impl Rect {
    #[inline(always)]
    pub fn new(min: Vec2, max: Vec2) -> Self {
        Self(Vec4::new(-min.x, -min.y, max.x, max.y))
    }

    #[inline(always)]
    pub fn min(self) -> Vec2 {
        -self.0.xy()
    }

    #[inline(always)]
    pub fn max(self) -> Vec2 {
        self.0.zw()
    }

    #[inline(always)]
    pub fn grown(self, margin: f32) -> Self {
        Self(self.0 + margin)
    }

    /// A rectangle that touches `other.grown(margin)` for every `other` that this one touches. It has a width of 0 on
    /// an axis where this one is narrower than two margins.
    #[inline(always)]
    pub fn shrink(self, margin: f32) -> Self {
        let min = self.min() + margin;
        Self::new(min, (self.max() - margin).max(min))
    }

    /// Moved by a periodic shift, and grown by that shift's rounding.
    #[inline(always)]
    pub fn shifted(self, by: Vec2) -> Self {
        Self(self.0 + outward(by) + SLOP * by.abs().element_sum())
    }

    #[inline(always)]
    pub fn intersection(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    #[inline(always)]
    pub fn touches(self, other: Self) -> bool {
        (self.0 + other.0.zwxy()).cmpge(Vec4::ZERO).all()
    }

    #[inline(always)]
    pub fn is_inside(self, other: Self) -> bool {
        self.0.cmple(other.0).all()
    }
}

/// Sixteen proxies, one a lane: x, y, vx, vy and radius.
pub(crate) type Proxies<S> = [f32x16<S>; 5];

/// The radii with which to test these proxies against their neighbours'. Every margin makes candidates
/// come up early, to be worked out twice. The test takes the difference of two places first, so it
/// needs only a quarter of the margins for the coordinates and for a cell, on both balls.
#[inline(always)]
pub(crate) fn tight_radii<S: Simd>(&[x, y, _, _, radius]: &Proxies<S>) -> f32x16<S> {
    radius - (x.abs() + y.abs()).lesser(FARTHEST).mul_add(1.5 * PLACE_SLOP, 1.5 * SLOP)
}

impl Proxy {
    #[inline(always)]
    pub fn disc_at(&self, time: f32) -> Rect {
        Rect(outward(self.place) + outward(self.velocity) * time + self.radius)
    }
}

/// Turns flights into one tile's proxies.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TileTransform {
    pub frame: FallingFrame,
    pub origin: DVec2,
    pub cells_per_length: f64,
    /// Cells a window for a unit of speed.
    pub cells_per_speed: f64,
}

impl TileTransform {
    pub fn new(frame: FallingFrame, origin: DVec2, cell: f64) -> Self {
        Self { frame, origin, cells_per_length: 1.0 / cell, cells_per_speed: frame.length() / cell }
    }

    /// The proxies of copies of balls that lie `base_image` box lengths short of their flights.
    #[inline(always)]
    pub fn proxies<S: Simd>(
        &self,
        world: &World,
        motions: [&Motion<f64x8<S>>; 2],
        base_image: [Vector<f64x8<S>>; 2],
    ) -> Proxies<S> {
        let low = self.half(world, motions[0], base_image[0]);
        let high = self.half(world, motions[1], base_image[1]);
        // Adding 1 rounds subnormals away: they are slow on CPUs, and GPUs may flush them.
        let x = low[0].narrow(high[0]) + 1.0 - 1.0;
        let y = low[1].narrow(high[1]) + 1.0 - 1.0;
        let vx = low[2].narrow(high[2]) + 1.0 - 1.0;
        let vy = low[3].narrow(high[3]) + 1.0 - 1.0;
        let radius = low[4].narrow(high[4]);
        [x, y, vx, vy, radius + ((x.abs() + y.abs()) * PLACE_SLOP + (vx.abs() + vy.abs() + radius + 1.0) * SLOP)]
    }

    #[inline(always)]
    fn half<T: Real>(&self, world: &World, motion: &Motion<T>, base_image: Vector<T>) -> [T; 5] {
        let start = motion.time.splat(self.frame.start);
        let gravity = self.frame.gravity;
        let place = (motion.position_at(start, gravity) - base_image.scaled(world.size)).less(self.origin)
            * start.splat(self.cells_per_length);
        let velocity = motion.velocity_at(start, gravity).less(self.frame.drift) * start.splat(self.cells_per_speed);
        [place.x, place.y, velocity.x, velocity.y, self.frame.reach(world, motion) * self.cells_per_length]
    }

    /// [`time`](Self::time), for both halves of a vector.
    #[inline(always)]
    pub fn times<S: Simd>(&self, times: f64x8<S>) -> f32x16<S> {
        let times = (times - self.frame.start) / self.frame.length();
        times.narrow(times)
    }

    #[inline(always)]
    pub fn time(&self, time: f64) -> f32 {
        ((time - self.frame.start) / self.frame.length()) as f32
    }

    #[inline(always)]
    pub fn clock(&self, time: f32) -> f64 {
        self.frame.start + f64::from(time) * self.frame.length()
    }

    /// A rectangle of the frame, rounded inwards.
    pub fn rect_inside(&self, bounds: Bounds) -> Rect {
        let corner = |point: DVec2| ((point - self.origin) * self.cells_per_length).as_vec2();
        let rect = Rect::new(corner(bounds.min), corner(bounds.max)).0;
        Rect(rect - rect.abs().min(Vec4::MAX) * (SLOP / 8.0))
    }

    /// What a rectangle of the picture covers in the box during the window.
    pub fn bounds_during(&self, rect: Rect) -> Bounds {
        let end = self.bounds_at_end(rect).moved(-self.frame.travel(self.frame.end));
        let travel = self.frame.travel_bounds();
        Bounds { min: end.min + travel.min, max: end.max + travel.max }
    }

    /// Where a rectangle of the picture lies in the box when the window ends.
    pub fn bounds_at_end(&self, rect: Rect) -> Bounds {
        let corner = |point: Vec2| point.as_dvec2() / self.cells_per_length;
        Bounds { min: corner(rect.min()), max: corner(rect.max()) }
            .moved(self.origin + self.frame.travel(self.frame.end))
    }
}
