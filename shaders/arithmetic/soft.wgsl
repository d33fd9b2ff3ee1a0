// Sums and products in 32-bit integers, which every adapter has and no compiler can reorder.

// `bits` has its top bit set, or is 0. Its lowest bit is set if any were lost below it.
fn rounded(sign: u32, exponent: i32, bits: Wide) -> Real {
    let cut = shift_right(bits, 11u);
    let up = (bits.x & 0x7ffu) + (cut.x & 1u) > 0x400u;
    return assemble(sign, exponent, wide_add(cut, Wide(u32(up), 0u)));
}

fn add(a: Real, b: Real) -> Real {
    check_range(a);
    check_range(b);
    let swaps = wide_less(magnitude(a), magnitude(b));
    let large = select(a, b, swaps);
    let small = select(b, a, swaps);
    // Ten spare bits below, and one above for a carry.
    let addend = shift_left(mantissa_of(small), 10u);
    let gap = u32(min(exponent_of(large) - exponent_of(small), 63));
    var aligned = shift_right(addend, gap);
    aligned.x |= u32(any(shift_left(aligned, gap) != addend));
    let total = wide_add(shift_left(mantissa_of(large), 10u), negated_if(aligned, (a.y ^ b.y) >= SIGN));

    let zeros = select(0u, 32u, total.y == 0u) + countLeadingZeros(select(total.y, total.x | 1u, total.y == 0u));
    // Only two negative zeros add up to another.
    let sign = select(large.y, a.y & b.y, (total.x | total.y) == 0u);
    return rounded(sign, exponent_of(large) + 1 - i32(zeros), shift_left(total, zeros));
}

// With limbs this short, a column of products fits a word.
const LIMB = 0x3fffu;

fn limbs_of(value: Real) -> vec4u {
    let mantissa = mantissa_of(value);
    return vec4(mantissa.x, mantissa.x >> 14u, (mantissa.x >> 28u) | (mantissa.y << 4u), mantissa.y >> 10u) & vec4(LIMB);
}

fn mul(a: Real, b: Real) -> Real {
    check_range(a);
    check_range(b);
    let p = limbs_of(a);
    let q = limbs_of(b);
    let column_0 = p.x * q.x;
    let column_1 = p.x * q.y + p.y * q.x + (column_0 >> 14u);
    let column_2 = p.x * q.z + p.y * q.y + p.z * q.x + (column_1 >> 14u);
    let column_3 = p.x * q.w + p.y * q.z + p.z * q.y + p.w * q.x + (column_2 >> 14u);
    let column_4 = p.y * q.w + p.z * q.z + p.w * q.y + (column_3 >> 14u);
    let column_5 = p.z * q.w + p.w * q.z + (column_4 >> 14u);
    let column_6 = p.w * q.w + (column_5 >> 14u);

    let lost = u32(((column_0 | column_1 | column_2) & LIMB) != 0u);
    let low = (column_3 & LIMB) | ((column_4 & LIMB) << 14u) | (column_5 << 28u) | lost;
    let product = Wide(low, ((column_5 & LIMB) >> 4u) | (column_6 << 10u));
    let carries = product.y >= SIGN;
    let exponent = exponent_of(a) + exponent_of(b) - BIAS + i32(carries);
    return rounded(a.y ^ b.y, exponent, select(shift_left(product, 1u), product, carries));
}
