use glam::DVec2;

use crate::physics::{Bounds, Motion, Real, World};

/// Bounds the law's own rounding, as a share of the coordinates and of speed × clock.
const LAW_SLOP: f64 = 1.0 / (1u64 << 48) as f64;

/// The falling frame of one window, which all its tiles share.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FallingFrame {
    pub start: f64,
    pub end: f64,
    pub drift: DVec2,
    pub gravity: f64,
    /// By the end, radii exceed those of the flights by this share.
    pub growth: f64,
}

impl FallingFrame {
    pub fn length(&self) -> f64 {
        self.end - self.start
    }

    /// How far the frame has moved by `time`.
    #[inline(always)]
    pub fn travel(&self, time: f64) -> DVec2 {
        let elapsed = time - self.start;
        (self.drift - DVec2::Y * (0.5 * self.gravity * elapsed)) * elapsed
    }

    /// Covers its travel through the window: a parabola, which lies in this triangle.
    pub fn travel_bounds(&self) -> Bounds {
        Bounds::of_points([DVec2::ZERO, self.drift * (self.length() / 2.0), self.travel(self.end)])
    }

    /// Bounds the ball's radius within the window, with the law's rounding of any position on this flight.
    #[inline(always)]
    pub fn reach<T: Real>(&self, world: &World, motion: &Motion<T>) -> T {
        let speed = motion.velocity_at(motion.time.splat(self.start), self.gravity).taxicab();
        let frame_speed = self.drift.abs().element_sum() + self.gravity.abs() * self.length();
        let extent = motion.position.taxicab() + speed * self.end + (world.size.element_sum() + frame_speed * self.end);
        motion.radius * (1.0 + self.growth) + extent * LAW_SLOP
    }
}
