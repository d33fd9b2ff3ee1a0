// Sums and products in the adapter's own f64, one correctly rounded operation at a time.

fn to_f64(value: Real) -> f64 {
    return bitcast<f64>(u64(value.x) | (u64(value.y) << 32u));
}

// Compilers fuse, factor and reorder expressions. They cannot see through a zero from a buffer.
fn kept(value: f64) -> Real {
    let bits = bitcast<u64>(value);
    return Real(u32(bits), u32(bits >> 32u) ^ law.zero);
}

fn add(a: Real, b: Real) -> Real {
    return kept(to_f64(a) + to_f64(b));
}

fn mul(a: Real, b: Real) -> Real {
    return kept(to_f64(a) * to_f64(b));
}
