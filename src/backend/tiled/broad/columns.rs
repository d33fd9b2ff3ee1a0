use fearless_simd::prelude::*;
use glam::Vec2;

use super::proxy::{Proxies, Proxy};
use crate::backend::vectors::LANES;

/// Proxies, one array a field, padded for a last whole vector.
#[derive(Default)]
pub(crate) struct ProxyColumns {
    /// The five arrays, one after another.
    values: Vec<f32>,
    stride: usize,
}

impl ProxyColumns {
    /// Makes room for this many proxies, and forgets the old ones.
    pub fn reserve(&mut self, count: usize) {
        // An odd number of cache lines keeps a proxy's fields out of one cache set.
        self.stride = ((count / LANES + 2) | 1) * LANES;
        self.values.resize(self.values.len().max(5 * self.stride), 0.0);
    }

    #[cfg(feature = "gpu")]
    pub fn fields(&self, count: usize) -> impl Iterator<Item = &[f32]> {
        self.values.chunks(self.stride).take(5).map(move |field| &field[..count])
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Proxy {
        let field = |field: usize| self.values[field * self.stride + index];
        Proxy { place: Vec2::new(field(0), field(1)), velocity: Vec2::new(field(2), field(3)), radius: field(4) }
    }

    /// Sets one proxy from a lane of several.
    #[inline(always)]
    pub fn set(&mut self, index: usize, proxies: &[[f32; LANES]; 5], lane: usize) {
        let index = index as u32 as usize;
        let stride = self.stride as u32 as usize;
        let values = &mut self.values[index..index + 4 * stride + 1];
        for field in 0..5 {
            values[field * stride] = proxies[field][lane];
        }
    }

    /// Each field of the proxies from `first` on.
    #[inline(always)]
    pub fn lanes_from(&self, first: usize) -> [&[f32]; 5] {
        // With 32-bit terms the compiler can see that one bounds check covers all five.
        let first = first as u32 as usize;
        let stride = self.stride as u32 as usize;
        let values = &self.values[first..first + 4 * stride + LANES];
        std::array::from_fn(|field| &values[field * stride..][..LANES])
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, first: usize) -> Proxies<S> {
        vectors_from(simd, self.lanes_from(first), 0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, first: usize, proxies: &Proxies<S>) {
        for (field, proxy) in proxies.iter().enumerate() {
            proxy.store_slice(&mut self.values[field * self.stride + first..][..LANES]);
        }
    }
}

/// A vector of each field, from this lane on.
#[inline(always)]
pub(crate) fn vectors_from<S: Simd, V: SimdBase<S, Element = f32>>(
    simd: S,
    fields: [&[f32]; 5],
    lane: usize,
) -> [V; 5] {
    let mut vectors = [V::splat(simd, 0.0); 5];
    for (vector, field) in vectors.iter_mut().zip(fields) {
        *vector = V::from_slice(simd, &field[lane..lane + V::LEN]);
    }
    vectors
}
