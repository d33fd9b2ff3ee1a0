//! Tests a vector of pairs of paths at once. `shaders/contact_search.wgsl` does the same on the GPU.

use fearless_simd::prelude::*;
use glam::{IVec2, Vec2};

use super::queries::Leg;
use super::queue::{Candidate, Queue};
use crate::backend::tiled::broad::columns::{ProxyColumns, vectors_from};
use crate::backend::tiled::broad::proxy::SLOP;
use crate::backend::vectors::LANES;

/// Which lanes of `seekers` touch the same lanes of `others` from `start` on, within `duration`,
/// and a time no later than that.
#[inline(always)]
pub(crate) fn touches<S: Simd, V: SimdFloat<S, Element = f32>>(
    seekers: &[V; 5],
    others: &[V; 5],
    start: V,
    duration: V,
) -> (V::Mask, V) {
    let [x, y, vx, vy, radius] = *others;
    let vx = vx - seekers[2];
    let vy = vy - seekers[3];
    let reach = radius + seekers[4];
    let px = vx.mul_add(start, x - seekers[0]);
    let py = vy.mul_add(start, y - seekers[1]);
    let reach_squared = reach * reach;
    let opening = px.mul_add(vx, py * vy);
    let cross = px.mul_sub(vy, py * vx);
    let clearance = px.mul_add(px, py.mul_sub(py, reach_squared));
    let discriminant = vx.mul_add(vx, vy * vy).mul_sub(reach_squared, cross * cross);
    // A pair that misses gets NaN here, and one that parts a negative delay.
    let delay = clearance / (discriminant.sqrt() - opening);
    let delay = clearance.simd_le(0.0).select(V::splat(delay.token(), 0.0), delay);
    (delay.simd_ge(0.0) & delay.simd_le(duration), delay + start)
}

/// One leg of one image of a ball, ready to be tested against slots.
#[derive(Clone, Copy)]
pub(crate) struct Seeker<S: Simd> {
    proxy: [S::f32s; 5],
    start: S::f32s,
    duration: S::f32s,
    /// What its candidates have in common. Their `other` is a slot to ignore, besides its own.
    origin: Candidate,
}

impl<S: Simd> Seeker<S> {
    #[inline(always)]
    pub fn new(simd: S, Leg { queries, lane, origin }: Leg<'_>) -> Self {
        let [x, y, vx, vy, _] = &queries.proxies;
        let radius = &queries.tight_radii;
        let proxy = [
            S::f32s::splat(simd, x[lane]),
            S::f32s::splat(simd, y[lane]),
            S::f32s::splat(simd, vx[lane]),
            S::f32s::splat(simd, vy[lane]),
            S::f32s::splat(simd, radius[lane]),
        ];
        Self {
            proxy,
            start: S::f32s::splat(simd, queries.starts[lane]),
            duration: S::f32s::splat(simd, queries.durations[lane]),
            origin,
        }
    }

    /// The seeker for this image of the others.
    #[inline(always)]
    pub fn towards(mut self, image: IVec2, period: Vec2) -> Self {
        let shift = image.as_vec2() * period;
        self.proxy[4] += (self.proxy[0].abs() + self.proxy[1].abs() + shift.abs().element_sum()) * SLOP;
        self.proxy[0] -= shift.x;
        self.proxy[1] -= shift.y;
        self.origin.image = [image.x as i16, image.y as i16];
        self
    }

    /// Searches the slots from `begin` up to `end`.
    #[inline(always)]
    pub fn search(&self, columns: &ProxyColumns, begin: u32, end: u32, queue: &mut Queue) {
        for first in (begin..end).step_by(LANES) {
            queue.make_room(self.start.token(), 1);
            self.search_short(columns, first, end, queue);
        }
    }

    /// Searches at most [`LANES`] slots from `first` on, and only up to `end`. The queue must have room.
    #[inline(always)]
    pub fn search_short(&self, columns: &ProxyColumns, first: u32, end: u32, queue: &mut Queue) {
        let bit = |slot: u32| 1u64 << slot.wrapping_sub(first).min(LANES as u32);
        let wanted = (bit(end.max(first)) - 1) & !(bit(self.origin.slot) | bit(self.origin.other));
        let others = columns.lanes_from(first as usize);
        queue.offer(
            Candidate { other: first, ..self.origin },
            0,
            wanted,
            #[inline(always)]
            |lane| touches(&self.proxy, &vectors_from(self.start.token(), others, lane), self.start, self.duration),
        );
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::prelude::*;
    use fearless_simd::{Level, dispatch, f32x16, f64x8};
    use glam::{DVec2, IVec2};

    use super::touches;
    use crate::backend::tiled::broad::proxy::{TileTransform, tight_radii};
    use crate::backend::tiled::domain::frame::FallingFrame;
    use crate::backend::vectors::Flights;
    use crate::physics::{Flight, Law, Random, Vector, World};

    /// Two balls that hit or graze within the window, near a power of two, where rounding is worst.
    fn pair(seed: u64) -> [Flight; 2] {
        let mut random = Random::new(&[seed]);
        let [power, radius, speed] =
            [(-4, 30), (-12, 12), (-14, 20)].map(|(least, count)| 2f64.powi(least + random.below(count) as i32));
        let point = random.direction().round() * power + random.direction() * random.unit();
        let normal = random.direction();
        let time = 0.5 + 0.4 * random.unit();
        let directness = random.unit().powi(4);
        [normal, -normal].map(|normal| {
            let velocity = (normal.perp() * random.unit() - normal * directness) * speed;
            Flight::new(0, 0.0, point + normal * radius - velocity * time, velocity, radius, 1.0)
        })
    }

    #[test]
    fn with_tight_radii_it_is_still_never_later_than_the_law() {
        let world = Law::new(World::walled(DVec2::ONE), DVec2::ZERO);
        let transform = TileTransform::new(FallingFrame { end: 1.0, ..FallingFrame::default() }, DVec2::ZERO, 1.0);
        let mut contacts = 0;
        for [a, b] in (0..200_000).map(pair) {
            let exact = world.contact_time(&a, &b, IVec2::ZERO);
            let (hit, time) = dispatch!(Level::new(), simd => {
                let base_image = Vector { x: f64x8::splat(simd, 0.0), y: f64x8::splat(simd, 0.0) };
                let [mut seeker, other] = [a, b].map(|it| transform.proxies(&world, [&Flights::splat(simd, &it); 2], [base_image; 2]));
                seeker[4] = tight_radii(&seeker);
                let (hits, times) = touches(&seeker, &other, f32x16::splat(simd, 0.3), f32x16::splat(simd, 0.7));
                (hits.all_true(), f64::from(times[0]))
            });
            if (0.3..1.0).contains(&exact) {
                contacts += 1;
                assert!(hit && time <= exact, "{time} for {exact}: {a:?} with {b:?}");
            }
        }
        assert!(contacts > 150_000, "only {contacts} contacts were tried");
    }
}
