//! Moves records between memory, where each is in one piece, and vectors, where each has a lane.

use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x16, f64x8, u32x16, u64x8};

use crate::physics::{Flight, INTEGER_BIAS, Law, Motion, Pairing, Vector, unpack_counters};

/// The widest vectors that the processor has, unless `CAROM_SIMD` asks for narrower ones.
pub(crate) fn vector_level() -> Level {
    static LEVEL: std::sync::LazyLock<Level> =
        std::sync::LazyLock::new(|| match std::env::var("CAROM_SIMD").as_deref() {
            Ok("baseline") => Level::baseline(),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Ok("avx2") => Level::new().as_avx2().map_or(Level::new(), Level::Avx2),
            _ => Level::new(),
        });
    *LEVEL
}

/// Lanes of `f32`: two halves of [`HALF`] lanes of `f64`.
pub(crate) const LANES: usize = 16;
pub(crate) const HALF: usize = 8;
/// So many flights are on their way from memory. The processor's own prefetching stops at each page.
pub(crate) const FLIGHTS_AHEAD: usize = 48;

/// Calls a generic function with the processor's vector instructions, but out of line, which keeps
/// rare paths from crowding the common one.
#[inline(never)]
pub(crate) fn out_of_line<S: Simd, T>(simd: S, context: impl FnOnce() -> T) -> T {
    simd.vectorize(context)
}

/// The numbers from `first` up, one a lane.
#[inline(always)]
pub(crate) fn counting<S: Simd>(simd: S, first: u32) -> u32x16<S> {
    u32x16::simd_from(simd, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]) + first
}

/// The indices of the bits that are set.
#[inline(always)]
pub(crate) fn lanes_of(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let lane = (bits != 0).then_some(bits.trailing_zeros() as usize);
            bits &= bits.wrapping_sub(1);
            lane
        },
    )
}

/// Turns a record of `N` words for each lane into a vector for each word.
#[inline(always)]
fn to_fields<S: Simd, V: SimdBase<S> + Copy, const N: usize>(mut rows: [V; N]) -> [V; N] {
    for _ in 0..N.ilog2() {
        let before = rows;
        for pair in 0..N / 2 {
            (rows[pair], rows[pair + N / 2]) = before[2 * pair].deinterleave(before[2 * pair + 1]);
        }
    }
    rows
}

/// The reverse of [`to_fields`].
#[inline(always)]
fn to_records<S: Simd, const N: usize>(mut rows: [f64x8<S>; N]) -> [f64x8<S>; N] {
    for _ in 0..N.ilog2() {
        let before = rows;
        for pair in 0..N / 2 {
            (rows[2 * pair], rows[2 * pair + 1]) = before[pair].interleave(before[pair + N / 2]);
        }
    }
    rows
}

/// [`to_fields`] for a square, which is its own reverse. Registers of four words take fewer shuffles by quarters.
#[inline(always)]
fn transposed<S: Simd>(mut rows: [f64x8<S>; HALF]) -> [f64x8<S>; HALF] {
    if S::f64s::LEN != 4 {
        return to_fields(rows);
    }
    let mut quarters = [[rows[0].split().0; 4]; 4];
    for row in 0..HALF {
        (quarters[row / 4][row % 4], quarters[2 + row / 4][row % 4]) = rows[row].split();
    }
    for quarter in &mut quarters {
        *quarter = to_fields(*quarter);
    }
    for row in 0..HALF {
        rows[row] = quarters[row / 4 * 2][row % 4].combine(quarters[row / 4 * 2 + 1][row % 4]);
    }
    rows
}

/// Eight flights, one a lane.
#[derive(Clone, Copy)]
pub(crate) struct Flights<S: Simd> {
    pub motion: Motion<f64x8<S>>,
    /// The id and the kind, where they lie in the last word.
    lasting: u64x8<S>,
}

/// Where the id and the counters lie in a flight's last word.
const ID_SHIFT: u32 = if cfg!(target_endian = "little") { 0 } else { 32 };
const COUNTERS_SHIFT: u32 = 32 - ID_SHIFT;

impl<S: Simd> Flights<S> {
    #[inline(always)]
    pub fn load<'a>(simd: S, flight: impl Fn(usize) -> &'a Flight) -> Self {
        let mut rows = [f64x8::splat(simd, 0.0); HALF];
        for (lane, row) in rows.iter_mut().enumerate() {
            *row = f64x8::load_array_ref(simd, bytemuck::cast_ref(flight(lane)));
        }
        let [x, y, vx, vy, time, radius, mass_or_spin, last] = transposed(rows);
        let [depth, guard] = unpack_counters(last.to_bits() >> COUNTERS_SHIFT);
        let depth = f64x8::from_bits(depth | INTEGER_BIAS.to_bits()) - INTEGER_BIAS;
        let guard = f64x8::from_bits(guard | INTEGER_BIAS.to_bits()) - INTEGER_BIAS;
        let motion = Motion {
            position: Vector { x, y },
            velocity: Vector { x: vx, y: vy },
            time,
            radius,
            mass_or_spin,
            depth,
            guard,
        };
        Self {
            motion,
            lasting: last.to_bits()
                & (u64::from(u32::MAX) << ID_SHIFT | u64::from(Flight::KIND_MASK) << COUNTERS_SHIFT),
        }
    }

    /// The lanes in which this has the lower id.
    #[inline(always)]
    pub fn precedes(&self, other: &Self) -> u64 {
        let ids = u64::from(u32::MAX) << ID_SHIFT;
        (self.lasting & ids).simd_lt(other.lasting & ids).to_bitmask()
    }

    /// One flight in every lane, as far as a proxy needs it.
    #[inline(always)]
    pub fn splat(simd: S, flight: &Flight) -> Motion<f64x8<S>> {
        let zero = f64x8::splat(simd, 0.0);
        Motion {
            position: Vector { x: f64x8::splat(simd, flight.position.x), y: f64x8::splat(simd, flight.position.y) },
            velocity: Vector { x: f64x8::splat(simd, flight.velocity.x), y: f64x8::splat(simd, flight.velocity.y) },
            time: f64x8::splat(simd, flight.time),
            radius: f64x8::splat(simd, flight.radius),
            mass_or_spin: zero,
            depth: zero,
            guard: zero,
        }
    }

    /// Stores the same balls on new flights.
    #[inline(always)]
    pub fn store_with(&self, motion: &Motion<f64x8<S>>, flights: &mut [Flight; HALF]) {
        let Motion { position, velocity, time, radius, mass_or_spin, .. } = *motion;
        let counters = (motion.packed_counters() + INTEGER_BIAS).to_bits() & u64::from(u32::MAX);
        let last = f64x8::from_bits(counters << COUNTERS_SHIFT | self.lasting);
        let rows = transposed([position.x, position.y, velocity.x, velocity.y, time, radius, mass_or_spin, last]);
        for lane in 0..HALF {
            rows[lane].store_array(bytemuck::cast_mut(&mut flights[lane]));
        }
    }
}

/// [`Law::pairing`] for eight pairs, which are these motions. `pair` gives the flights of each lane.
#[inline(always)]
pub(crate) fn pairings<'a, S: Simd>(
    simd: S,
    law: &Law,
    [a, b]: [&Motion<f64x8<S>>; 2],
    pair: impl Fn(usize) -> [&'a Flight; 2],
) -> Pairing<f64x8<S>> {
    let mut pairing = Pairing {
        restitution: f64x8::splat(simd, law.restitution),
        friction: f64x8::splat(simd, law.frictions[0][0]),
        masses: [a.mass_or_spin, b.mass_or_spin],
    };
    if !law.pair_restitutions.is_empty() {
        pairing.restitution = f64x8::from_fn(simd, |lane| law.restitution_of(pair(lane)[0], pair(lane)[1]));
        if law.is_rough {
            pairing.friction = f64x8::from_fn(simd, |lane| law.friction_of(pair(lane)[0], pair(lane)[1]));
        }
    }
    if let Some(mass) = law.common_mass {
        pairing.masses = [f64x8::splat(simd, mass); 2];
    } else if law.is_rough {
        for (side, masses) in pairing.masses.iter_mut().enumerate() {
            *masses = f64x8::from_fn(simd, |lane| law.masses[pair(lane)[side].id as usize]);
        }
    }
    pairing
}

/// Where a ball may be in its tile: its fat bounds, as a `Rect`, and how many box
/// lengths its copy lies short of its flight.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
pub(crate) struct SlotBounds {
    pub fat_bounds: [f32; 4],
    pub base_image: glam::DVec2,
}

/// Sixteen slot bounds, one a lane.
#[derive(Clone, Copy)]
pub(crate) struct SlotBoundsLanes<S: Simd> {
    pub fat_bounds: [f32x16<S>; 4],
    pub base_image: [Vector<f64x8<S>>; 2],
}

impl<S: Simd> SlotBoundsLanes<S> {
    #[inline(always)]
    pub fn load<'a>(simd: S, bounds: impl Fn(usize) -> &'a SlotBounds) -> Self {
        let mut halves = [[f64x8::splat(simd, 0.0); 4]; 2];
        for pair in 0..HALF {
            let first = fearless_simd::f64x4::load_array_ref(simd, bytemuck::cast_ref(bounds(2 * pair)));
            let second = fearless_simd::f64x4::load_array_ref(simd, bytemuck::cast_ref(bounds(2 * pair + 1)));
            halves[pair / 4][pair % 4] = first.combine(second);
        }
        let a = to_fields(halves[0]);
        let b = to_fields(halves[1]);
        let (left, bottom) = a[0].bitcast::<f32x16<S>>().deinterleave(b[0].bitcast::<f32x16<S>>());
        let (right, top) = a[1].bitcast::<f32x16<S>>().deinterleave(b[1].bitcast::<f32x16<S>>());
        Self {
            fat_bounds: [left, bottom, right, top],
            base_image: [Vector { x: a[2], y: a[3] }, Vector { x: b[2], y: b[3] }],
        }
    }

    /// The first in the lower half, and the second in the upper.
    #[inline(always)]
    pub fn splat(simd: S, [a, b]: [&SlotBounds; 2]) -> Self {
        let mut fat_bounds = [f32x16::splat(simd, 0.0); 4];
        for (side, fat_bounds) in fat_bounds.iter_mut().enumerate() {
            *fat_bounds = fearless_simd::f32x8::splat(simd, a.fat_bounds[side]).combine(b.fat_bounds[side]);
        }
        Self {
            fat_bounds,
            base_image: [
                Vector { x: f64x8::splat(simd, a.base_image.x), y: f64x8::splat(simd, a.base_image.y) },
                Vector { x: f64x8::splat(simd, b.base_image.x), y: f64x8::splat(simd, b.base_image.y) },
            ],
        }
    }

    #[inline(always)]
    pub fn store(&self, slot_bounds: &mut [SlotBounds; LANES]) {
        let low = self.fat_bounds[0].interleave(self.fat_bounds[1]);
        let high = self.fat_bounds[2].interleave(self.fat_bounds[3]);
        let words: &mut [[f64; HALF]; HALF] = bytemuck::cast_mut(slot_bounds);
        for (half, (low, high)) in [(low.0, high.0), (low.1, high.1)].into_iter().enumerate() {
            let rows = to_records([low.bitcast(), high.bitcast(), self.base_image[half].x, self.base_image[half].y]);
            for row in 0..4 {
                rows[row].store_array(&mut words[4 * half + row]);
            }
        }
    }
}

/// The name of the vector instructions in use.
pub(crate) fn vector_name() -> String {
    let level = format!("{:?}", vector_level());
    level.split(['(', ' ']).next().unwrap_or_default().to_lowercase()
}

/// `max` and `min` for numbers that are never NaN. WebAssembly's own take eight instructions on x86.
pub(crate) trait Extremes<S: Simd> {
    fn greater(self, other: impl SimdInto<f32x16<S>, S>) -> Self;
    fn lesser(self, other: impl SimdInto<f32x16<S>, S>) -> Self;
}

impl<S: Simd> Extremes<S> for f32x16<S> {
    #[inline(always)]
    fn greater(self, other: impl SimdInto<Self, S>) -> Self {
        let other = other.simd_into(self.simd);
        if cfg!(target_family = "wasm") { self.simd_gt(other).select(self, other) } else { self.max(other) }
    }

    #[inline(always)]
    fn lesser(self, other: impl SimdInto<Self, S>) -> Self {
        let other = other.simd_into(self.simd);
        if cfg!(target_family = "wasm") { self.simd_lt(other).select(self, other) } else { self.min(other) }
    }
}
