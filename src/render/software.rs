//! Draws a picture without an adapter. The shapes are those of `shaders/circles.wgsl`.

use glam::{DVec2, UVec2, Vec2};

use super::Picture;
use super::picture::Sprite;
use crate::Result;
use crate::error::ensure;
use crate::physics::Bounds;

const MOST_PIXELS: u32 = 8192;
/// As in the shader: a smaller ball is drawn at this radius and paler.
const LEAST_RADIUS: f32 = 1.0;

struct Raster {
    size: UVec2,
    /// Rows of RGBA, from the top.
    pixels: Vec<[u8; 4]>,
    /// The first pixel that may be drawn on, and the one past the last.
    clip: [UVec2; 2],
}

impl Raster {
    /// Blends in all within `radius` of a segment, whose ends are in pixels from the middle, with y up.
    fn fill(&mut self, ends: [Vec2; 2], radius: f32, color: [u8; 4], opacity: f32) {
        let [start, end] = ends.map(|end| self.size.as_vec2() / 2.0 + end * Vec2::new(1.0, -1.0));
        let way = end - start;
        let reach = radius + 0.5;
        let min = (start.min(end) - reach).floor().as_uvec2().max(self.clip[0]);
        let max = (start.max(end) + reach).ceil().as_uvec2().min(self.clip[1]);
        let along = way / way.length_squared().max(f32::MIN_POSITIVE);
        let opacity = opacity * f32::from(color[3]) / 255.0;
        for y in min.y..max.y {
            let middle = y as f32 + 0.5;
            // A slanting line covers little of its rectangle.
            let [above, below] = [(-reach, 0.0), (reach, 1.0)].map(|(side, level)| {
                let share = if way.y == 0.0 { level } else { ((middle + side - start.y) / way.y).clamp(0.0, 1.0) };
                start.x + way.x * share
            });
            for x in min.x.max((above.min(below) - reach) as u32)..max.x.min((above.max(below) + reach + 1.0) as u32) {
                let offset = Vec2::new(x as f32 + 0.5, middle) - start;
                let from_spine = (offset - way * offset.dot(along).clamp(0.0, 1.0)).length();
                let share = opacity * (reach - from_spine).clamp(0.0, 1.0);
                for (old, new) in self.pixels[(y * self.size.x + x) as usize][..3].iter_mut().zip(color) {
                    *old = (f32::from(*old) * (1.0 - share) + f32::from(new) * share + 0.5) as u8;
                }
            }
        }
    }
}

impl Picture {
    /// Rows of RGBA bytes from the top, as [`Offscreen::draw`](super::Offscreen::draw) gives, drawn on the CPU.
    ///
    /// # Errors
    /// If it is empty or too large, or its balls are on a GPU.
    pub fn rasterize(&self) -> Result<Vec<u8>> {
        let size = self.camera.size;
        ensure!(
            size.min_element() > 0 && size.max_element() <= MOST_PIXELS,
            "the picture is {} × {}: each side must be 1 to {MOST_PIXELS} pixels",
            size.x,
            size.y
        );
        ensure!(self.discs.is_none(), "discs on a GPU can only be drawn there");
        // Periodic copies end at the edge of the box.
        let edges = Bounds::of_points([DVec2::ZERO, self.box_size].map(|point| self.camera.pixel(point)));
        let mut raster = Raster {
            size,
            pixels: vec![self.theme.background().opaque(); size.element_product() as usize],
            clip: [edges.min.floor(), edges.max.ceil()].map(|pixel| pixel.as_uvec2().min(size)),
        };
        for disc in self.sprites.iter().map(Sprite::flown) {
            let drawn = disc.radius.max(LEAST_RADIUS);
            raster.fill([disc.centre.into(); 2], drawn, disc.color, (disc.radius / drawn).powi(2));
        }
        raster.clip = [UVec2::ZERO, size];
        for stroke in &self.strokes {
            raster.fill([stroke.start, stroke.end], stroke.radius, stroke.color, 1.0);
        }
        Ok(raster.pixels.into_flattened())
    }
}
