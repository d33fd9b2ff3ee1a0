// IEEE 754 numbers of 64 bits, held as two words so that any adapter can store them. `add` and `mul` come from
// `soft.wgsl` or `hardware.wgsl`; all else is here. Each result is correctly rounded, or else sets `out_of_range`.

alias Real = vec2u;

const HIDDEN_BIT = 0x100000u;
const BIAS = 1023;
const INFINITE_EXPONENT = 2047;

// Set by a number that is infinite, NaN or subnormal. The results are then worthless, and the CPU must do the work.
var<private> out_of_range: bool;

// As it is stored, with the bias.
fn exponent_of(value: Real) -> i32 {
    return i32((value.y >> 20u) & 0x7ffu);
}

fn power_of_two(exponent: i32) -> Real {
    return Real(0u, u32(exponent) << 20u);
}

// 53 bits, or none for zero.
fn mantissa_of(value: Real) -> Wide {
    return Wide(value.x, (value.y % HIDDEN_BIT) | select(HIDDEN_BIT, 0u, exponent_of(value) == 0));
}

fn is_zero(value: Real) -> bool {
    return (value.x | (value.y << 1u)) == 0u;
}

fn check_range(value: Real) {
    out_of_range |= !is_zero(value) & (u32(exponent_of(value) - 1) >= u32(INFINITE_EXPONENT - 1));
}

// The mantissa has 53 bits, or is 0, or has just been rounded up to a power of two.
fn assemble(sign: u32, exponent: i32, mantissa: Wide) -> Real {
    let vanishes = (mantissa.x | mantissa.y) == 0u;
    // The top exponent is left out, since rounding may carry from it into infinity.
    out_of_range |= !vanishes & (u32(exponent - 1) >= u32(INFINITE_EXPONENT - 2));
    return Real(mantissa.x, (sign & SIGN) | select((u32(exponent - 1) << 20u) + mantissa.y, 0u, vanishes));
}

fn neg(value: Real) -> Real {
    return Real(value.x, value.y ^ SIGN);
}

fn magnitude(value: Real) -> Real {
    return Real(value.x, value.y & ~SIGN);
}

fn sub(a: Real, b: Real) -> Real {
    return add(a, neg(b));
}

fn below(a: Real, b: Real) -> bool {
    return wide_less(negated_if(magnitude(a), a.y >= SIGN), negated_if(magnitude(b), b.y >= SIGN));
}

fn is_positive(value: Real) -> bool {
    return (value.y < SIGN) & !is_zero(value);
}

fn is_negative(value: Real) -> bool {
    return (value.y >= SIGN) & !is_zero(value);
}

fn greater(a: Real, b: Real) -> Real {
    return select(b, a, below(b, a));
}

fn lesser(a: Real, b: Real) -> Real {
    return select(b, a, below(a, b));
}

// Long division, with digits that are guessed in f32. A guess may be off by one either way, since the remainder is exact
// and signed. Vulkan does not promise exact quotients and roots, so hardware f64 would not do.
struct Division {
    quotient: Wide,
    remainder: Wide,
}

fn next_digit(division: Division, divisor: Wide, reciprocal: f32, bits: u32) -> Division {
    let digit = wide_from(i32(round(wide_to_f32(division.remainder) * (reciprocal * f32(1u << bits)))));
    let remainder = wide_sub(shift_left(division.remainder, bits), wide_mul(digit, divisor));
    return Division(wide_add(shift_left(division.quotient, bits), digit), remainder);
}

// Moves a result by one if what is left over passes a limit. Neither a quotient nor a root can lie halfway.
fn mended(result: Wide, left: Wide, limit: Wide) -> Wide {
    return wide_add(result, wide_from(i32(wide_less(limit, left)) - i32(!wide_less(wide_sub(Wide(), limit), left))));
}

fn div(a: Real, b: Real) -> Real {
    check_range(a);
    check_range(b);
    out_of_range |= is_zero(b);
    let divisor = mantissa_of(b) | Wide(0u, HIDDEN_BIT);
    let borrow = wide_less(mantissa_of(a), divisor);
    let reciprocal = 1.0 / wide_to_f32(divisor);
    var division = Division(Wide(), shift_left(mantissa_of(a), u32(borrow)));
    division = next_digit(division, divisor, reciprocal, 17u);
    division = next_digit(division, divisor, reciprocal, 18u);
    division = next_digit(division, divisor, reciprocal, 17u);
    let quotient = mended(division.quotient, shift_left(division.remainder, 1u), divisor);
    return assemble(a.y ^ b.y, exponent_of(a) - exponent_of(b) + BIAS - i32(borrow), quotient);
}

// A step of Newton's that adds 13 bits to the root of `square`, which has been scaled to suit the old root.
fn longer_root(root: Wide, square: Wide, reciprocal: f32) -> Wide {
    let digit = i32(round(wide_to_f32(wide_sub(square, wide_mul(root, root))) * reciprocal));
    return wide_add(shift_left(root, 13u), wide_from(digit));
}

fn square_root(value: Real) -> Real {
    check_range(value);
    out_of_range |= is_negative(value);
    let exponent = exponent_of(value) + BIAS;
    let square = shift_left(mantissa_of(value) | Wide(0u, HIDDEN_BIT), u32(exponent & 1));
    let guess = sqrt(wide_to_f32(square));
    var root = longer_root(Wide(u32(guess), 0u), square, 4096.0 / guess);
    root = longer_root(root, shift_left(square, 26u), 0.5 / guess);
    root = mended(root, wide_sub(shift_left(square, 52u), wide_mul(root, root)), root);
    return select(assemble(0u, exponent >> 1u, root), value, is_zero(value));
}

fn nearest_whole(value: Real) -> Real {
    // From this power of two on, a number has no bits after the point.
    let unit = power_of_two(BIAS + 52);
    let size = lesser(magnitude(value), unit);
    return select(value, sub(add(size, unit), unit) | Real(0u, value.y & SIGN), wide_less(size, unit));
}

fn whole_below(value: Real) -> Real {
    let nearest = nearest_whole(value);
    return sub(nearest, select(ZERO, ONE, below(value, nearest)));
}

// The low 32 bits of the whole part of `value × 2^power`.
fn low_bits(value: Real, power: i32) -> u32 {
    let shift = BIAS + 52 - power - exponent_of(value);
    let bits = select(shift_right(mantissa_of(value), u32(min(shift, 63))).x, value.x << u32(-shift), shift < 0);
    return select(select(bits, 0u - bits, value.y >= SIGN), 0u, shift <= -32);
}

// `value × 2^power` as the nearest f32. What is too small gives 0, and what is too large stays finite.
fn narrow(value: Real, power: i32) -> f32 {
    let exponent = exponent_of(value) + power - BIAS + 127;
    let cut = (u32(clamp(exponent, 0, 253)) << 23u) | ((value.y % HIDDEN_BIT) << 3u) | (value.x >> 29u);
    let bits = cut + u32((value.x & 0x1fffffffu) + (cut & 1u) > 0x10000000u);
    return bitcast<f32>(select(bits | (value.y & SIGN), 0u, (exponent < 1) | (exponent_of(value) == 0)));
}

// Of a normal number.
fn widen(value: f32) -> Real {
    let bits = bitcast<u32>(value);
    return Real(bits << 29u, (bits & SIGN) | (((bits & ~SIGN) >> 3u) + (u32(BIAS - 127) << 20u)));
}
