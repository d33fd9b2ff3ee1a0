// Pairs of `Real`s.

struct Vector {
    x: Real,
    y: Real,
}

fn plus(a: Vector, b: Vector) -> Vector {
    return Vector(add(a.x, b.x), add(a.y, b.y));
}

fn minus(a: Vector, b: Vector) -> Vector {
    return Vector(sub(a.x, b.x), sub(a.y, b.y));
}

fn times(a: Vector, factor: Real) -> Vector {
    return Vector(mul(a.x, factor), mul(a.y, factor));
}

fn times_each(a: Vector, b: Vector) -> Vector {
    return Vector(mul(a.x, b.x), mul(a.y, b.y));
}

fn inner(a: Vector, b: Vector) -> Real {
    return add(mul(a.x, b.x), mul(a.y, b.y));
}

fn cross_of(a: Vector, b: Vector) -> Real {
    return sub(mul(a.x, b.y), mul(a.y, b.x));
}

fn taxicab(a: Vector) -> Real {
    return add(magnitude(a.x), magnitude(a.y));
}

fn select_vector(otherwise: Vector, chosen: Vector, condition: bool) -> Vector {
    return Vector(select(otherwise.x, chosen.x, condition), select(otherwise.y, chosen.y, condition));
}

// One of two numbers that share an element of an array.
fn half_of(pair: vec4u, index: u32) -> Real {
    return select(pair.xy, pair.zw, index % 2u == 1u);
}

fn vector_of(pair: vec4u) -> Vector {
    return Vector(pair.xy, pair.zw);
}
