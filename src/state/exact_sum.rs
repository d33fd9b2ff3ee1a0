use fearless_simd::prelude::*;
use fearless_simd::{f64x8, i64x8};
use rayon::prelude::*;

use crate::physics::Flight;

/// Each bin takes 32 binary exponents: a term fills 85 bits of it, which leaves room for 2⁴² terms.
const BINS: usize = 64;

/// A sum of floats with no rounding, so neither the order of its terms nor their grouping can
/// change it.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable, serde::Serialize, serde::Deserialize)]
#[serde(into = "Vec<(u8, i128)>", try_from = "Vec<(u8, i128)>")]
#[repr(transparent)]
pub(crate) struct ExactSum([i128; BINS]);

/// The bins that are not 0. Bin k counts in units of 2^(32k − 1075).
impl From<ExactSum> for Vec<(u8, i128)> {
    fn from(sum: ExactSum) -> Self {
        (0..).zip(sum.0).filter(|(_, bin)| *bin != 0).collect()
    }
}

impl TryFrom<Vec<(u8, i128)>> for ExactSum {
    type Error = &'static str;

    fn try_from(bins: Vec<(u8, i128)>) -> Result<Self, Self::Error> {
        let mut sum = Self::default();
        for (index, bin) in bins {
            *sum.0.get_mut(usize::from(index)).ok_or("a sum is out of range")? = bin;
        }
        Ok(sum)
    }
}

impl Default for ExactSum {
    fn default() -> Self {
        Self([0; BINS])
    }
}

/// A number, or a vector of them, for an [`ExactSum`]. Subnormal ones count as zero.
pub(crate) trait Terms: Copy {
    fn add_to(self, sum: &mut ExactSum);

    fn count_nonzero(self) -> u64;
}

const FRACTION: u64 = (1 << 52) - 1;

impl Terms for f64 {
    #[inline(always)]
    fn add_to(self, sum: &mut ExactSum) {
        let bits = self.to_bits();
        let exponent = (bits >> 52) as usize & 0x7ff;
        let magnitude = ((bits & FRACTION | 1 << 52) * u64::from(exponent != 0)) as i64;
        let mantissa = if self.is_sign_negative() { -magnitude } else { magnitude };
        sum.0[exponent / 32] += i128::from(mantissa) * i128::from(1i64 << (exponent % 32));
    }

    #[inline(always)]
    fn count_nonzero(self) -> u64 {
        u64::from(self != 0.0)
    }
}

impl<S: Simd> Terms for f64x8<S> {
    /// Vectors have no 128 bits, so each product comes in two words.
    #[inline(always)]
    fn add_to(self, sum: &mut ExactSum) {
        let bits = self.to_bits().cast_signed();
        let zero = i64x8::splat(self.simd, 0);
        let exponents = bits >> 52 & 0x7ff;
        let magnitudes = exponents.simd_eq(0).select(zero, bits & FRACTION as i64 | 1 << 52);
        let mantissas = bits.simd_lt(0).select(zero - magnitudes, magnitudes);
        let shifts = exponents & 31;
        // Opaque, or the compiler would pick each lane out of its register.
        let parts = [exponents >> 5, mantissas << shifts, mantissas >> 32 >> (zero + 32 - shifts)];
        let [bins, low_words, high_words] = std::hint::black_box(&parts);
        for lane in 0..8 {
            sum.0[bins[lane] as usize % BINS] +=
                i128::from(high_words[lane]) << 64 | i128::from(low_words[lane] as u64);
        }
    }

    #[inline(always)]
    fn count_nonzero(self) -> u64 {
        self.simd_ne(0.0).to_bitmask().count_ones().into()
    }
}

impl ExactSum {
    #[cfg(feature = "gpu")]
    pub const BINS: usize = BINS;

    /// So many rows are worth handing to another thread.
    pub const CHUNK: usize = 4096;

    #[inline(always)]
    pub fn add(&mut self, terms: impl Terms) {
        terms.add_to(self);
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(bin, more)| *bin += more);
    }

    pub fn value(&self) -> f64 {
        let bins = self.0.iter().zip(0..).filter(|(bin, _)| **bin != 0);
        bins.fold(0.0, |total, (&bin, index)| total + libm::scalbn(bin as f64, 32 * index - 1075))
    }

    /// A sum over all flights for each of their terms.
    pub fn over<const N: usize>(flights: &[Flight], terms: impl Fn(&Flight) -> [f64; N] + Sync) -> [Self; N] {
        Self::of_chunks(flights.par_chunks(Self::CHUNK).map(|flights| flights.iter().map(&terms)))
    }

    /// A sum for each term of the rows in these chunks.
    pub fn of_chunks<const N: usize>(chunks: impl ParallelIterator<Item: Iterator<Item = [f64; N]>>) -> [Self; N] {
        let zero = || [Self::default(); N];
        let merge = |mut sums: [Self; N], more: [Self; N]| {
            sums.iter_mut().zip(&more).for_each(|(sum, more)| sum.merge(more));
            sums
        };
        let sums = chunks.map(|rows| {
            let mut sums = zero();
            rows.for_each(|row| sums.iter_mut().zip(row).for_each(|(sum, term)| sum.add(term)));
            sums
        });
        sums.reduce_with(merge).unwrap_or_else(zero)
    }
}

/// Sums over all flights, in which their order in memory cannot show.
pub(crate) fn sums<const N: usize>(flights: &[Flight], terms: impl Fn(&Flight) -> [f64; N] + Sync) -> [f64; N] {
    ExactSum::over(flights, terms).map(|sum| sum.value())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn total(terms: &[f64]) -> f64 {
        let mut sum = ExactSum::default();
        terms.iter().for_each(|&term| sum.add(term));
        sum.value()
    }

    #[test]
    fn a_vector_adds_what_its_lanes_do() {
        let mut random = crate::physics::Random::new(&[1]);
        let [mut one_by_one, mut at_once] = [ExactSum::default(); 2];
        for _ in 0..10_000 {
            let mut terms = [0; 8].map(|_| (random.unit() - 0.5) * libm::exp2(random.unit() * 2090.0 - 1070.0));
            terms[random.below(8)] = -0.0;
            terms.into_iter().for_each(|term| one_by_one.add(term));
            fearless_simd::dispatch!(fearless_simd::Level::new(), simd => at_once.add(f64x8::simd_from(simd, terms)));
        }
        assert_eq!(one_by_one, at_once);
    }

    #[test]
    fn keeps_what_a_float_sum_loses() {
        assert_eq!(total(&[1e100, 0.1, -1e100, 0.0, -0.0]), 0.1);
        assert_eq!(total(&[0.1; 10]), 1.0);
    }
}
