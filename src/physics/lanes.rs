//! Lets the law be written once, for one number and for a vector of them. Both give the same bits.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, mask64x8};
use glam::DVec2;

/// Added to a small whole number, this leaves that number in the low bits.
pub(crate) const INTEGER_BIAS: f64 = (1u64 << 52) as f64;
const EXPONENT_BIAS: f64 = 1023.0;
const MANTISSA_BITS: u32 = 52;

pub(crate) trait Real:
    Copy
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
{
    type Truth: Copy + BitAnd<Output = Self::Truth> + BitOr<Output = Self::Truth>;

    /// `value`, in as many lanes as `self` has.
    fn splat(self, value: f64) -> Self;
    fn sqrt(self) -> Self;
    fn abs(self) -> Self;
    fn floor(self) -> Self;
    /// ⌊log₂⌋ of a positive number.
    fn exponent(self) -> Self;
    /// 2 to the power of a whole number.
    fn power_of_two(self) -> Self;
    /// Whether the truth holds in any lane.
    fn any(truth: Self::Truth) -> bool;
    fn below(self, other: Self) -> Self::Truth;
    fn at_most(self, other: Self) -> Self::Truth;
    fn select(truth: Self::Truth, yes: Self, no: Self) -> Self;

    /// Whether work can be skipped since the truth fails. That pays only for one number.
    #[inline(always)]
    fn rules_out(_: Self::Truth) -> bool {
        false
    }

    /// Unlike the processor's own, these two treat NaN and −0 alike on every machine.
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self::select(other.below(self), self, other)
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self::select(self.below(other), self, other)
    }
}

impl Real for f64 {
    type Truth = bool;

    #[inline(always)]
    fn splat(self, value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn floor(self) -> Self {
        self.floor()
    }

    #[inline(always)]
    fn exponent(self) -> Self {
        (self.to_bits() >> MANTISSA_BITS) as f64 - EXPONENT_BIAS
    }

    #[inline(always)]
    fn power_of_two(self) -> Self {
        Self::from_bits((self + (EXPONENT_BIAS + INTEGER_BIAS)).to_bits() << MANTISSA_BITS)
    }

    #[inline(always)]
    fn any(truth: bool) -> bool {
        truth
    }

    #[inline(always)]
    fn below(self, other: Self) -> bool {
        self < other
    }

    #[inline(always)]
    fn at_most(self, other: Self) -> bool {
        self <= other
    }

    #[inline(always)]
    fn select(truth: bool, yes: Self, no: Self) -> Self {
        if truth { yes } else { no }
    }

    #[inline(always)]
    fn rules_out(truth: bool) -> bool {
        !truth
    }
}

impl<S: Simd> Real for f64x8<S> {
    type Truth = mask64x8<S>;

    #[inline(always)]
    fn splat(self, value: f64) -> Self {
        <Self as SimdBase<S>>::splat(self.simd, value)
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        SimdFloat::sqrt(self)
    }

    #[inline(always)]
    fn abs(self) -> Self {
        SimdBase::abs(self)
    }

    #[inline(always)]
    fn floor(self) -> Self {
        SimdFloat::floor(self)
    }

    #[inline(always)]
    fn exponent(self) -> Self {
        Self::from_bits(self.to_bits() >> MANTISSA_BITS | INTEGER_BIAS.to_bits()) - (EXPONENT_BIAS + INTEGER_BIAS)
    }

    #[inline(always)]
    fn power_of_two(self) -> Self {
        Self::from_bits((self + (EXPONENT_BIAS + INTEGER_BIAS)).to_bits() << MANTISSA_BITS)
    }

    #[inline(always)]
    fn any(truth: Self::Truth) -> bool {
        truth.any_true()
    }

    #[inline(always)]
    fn below(self, other: Self) -> Self::Truth {
        self.simd_lt(other)
    }

    #[inline(always)]
    fn at_most(self, other: Self) -> Self::Truth {
        self.simd_le(other)
    }

    #[inline(always)]
    fn select(truth: Self::Truth, yes: Self, no: Self) -> Self {
        truth.select(yes, no)
    }
}

/// A vector of the plane in each lane.
#[derive(Clone, Copy)]
pub(crate) struct Vector<T> {
    pub x: T,
    pub y: T,
}

impl<T: Real> Vector<T> {
    #[inline(always)]
    pub fn select(truth: T::Truth, yes: Self, no: Self) -> Self {
        Self { x: T::select(truth, yes.x, no.x), y: T::select(truth, yes.y, no.y) }
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> T {
        self.x * other.x + self.y * other.y
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> T {
        self.x * other.y - self.y * other.x
    }

    /// |x| + |y|
    #[inline(always)]
    pub fn taxicab(self) -> T {
        self.x.abs() + self.y.abs()
    }

    #[inline(always)]
    pub fn scaled(self, by: DVec2) -> Self {
        Self { x: self.x * by.x, y: self.y * by.y }
    }

    #[inline(always)]
    pub fn less(self, point: DVec2) -> Self {
        Self { x: self.x - point.x, y: self.y - point.y }
    }
}

impl<T: Real> Add for Vector<T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

impl<T: Real> Sub for Vector<T> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y }
    }
}

impl<T: Real> Mul<T> for Vector<T> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: T) -> Self {
        Self { x: self.x * factor, y: self.y * factor }
    }
}

impl From<DVec2> for Vector<f64> {
    #[inline(always)]
    fn from(vector: DVec2) -> Self {
        Self { x: vector.x, y: vector.y }
    }
}

impl From<Vector<f64>> for DVec2 {
    #[inline(always)]
    fn from(vector: Vector<f64>) -> Self {
        Self::new(vector.x, vector.y)
    }
}
