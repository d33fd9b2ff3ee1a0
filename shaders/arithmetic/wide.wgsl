// Whole numbers of 64 bits in two words, the low one first. They wrap around.

alias Wide = vec2u;

const SIGN = 0x80000000u;

fn wide_from(value: i32) -> Wide {
    return bitcast<vec2u>(vec2(value, value >> 31u));
}

// Of a signed number. It may be off by 256, besides the usual rounding.
fn wide_to_f32(value: Wide) -> f32 {
    return f32(bitcast<i32>(value.y)) * 4294967296.0 + f32(value.x);
}

fn wide_add(a: Wide, b: Wide) -> Wide {
    let low = a.x + b.x;
    return Wide(low, a.y + b.y + u32(low < a.x));
}

fn wide_sub(a: Wide, b: Wide) -> Wide {
    return Wide(a.x - b.x, a.y - b.y - u32(a.x < b.x));
}

fn negated_if(value: Wide, condition: bool) -> Wide {
    return select(value, wide_sub(Wide(), value), condition);
}

// Of signed numbers.
fn wide_less(a: Wide, b: Wide) -> bool {
    return select((bitcast<i32>(a.y) < bitcast<i32>(b.y)), (a.x < b.x), a.y == b.y);
}

// By fewer than 64 bits, like the next. A word cannot be shifted by 32, so the bits that cross over take two steps.
fn shift_left(value: Wide, bits: u32) -> Wide {
    let part = bits % 32u;
    let low = value.x << part;
    return select(Wide(low, (value.y << part) | ((value.x >> 1u) >> (31u - part))), Wide(0u, low), bits >= 32u);
}

fn shift_right(value: Wide, bits: u32) -> Wide {
    let part = bits % 32u;
    let high = value.y >> part;
    return select(Wide((value.x >> part) | ((value.y << 1u) << (31u - part)), high), Wide(high, 0u), bits >= 32u);
}

// The high word of a product.
fn product_high(a: u32, b: u32) -> u32 {
    let first = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    let second = (a & 0xffffu) * (b >> 16u) + (first & 0xffffu);
    return (a >> 16u) * (b >> 16u) + (first >> 16u) + (second >> 16u);
}

fn wide_mul(a: Wide, b: Wide) -> Wide {
    return Wide(a.x * b.x, product_high(a.x, b.x) + a.x * b.y + a.y * b.x);
}
