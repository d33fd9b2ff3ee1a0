// This folder repeats the law of `src/physics`, operation for operation, for balls and for walls that stand still.
// `probe.wgsl` holds the two copies together on each adapter. The constants WALLED, LOSSY and ROUGH leave out what
// a world does not have; only a lossy one has gravity.

struct Flight {
    position: Vector,
    velocity: Vector,
    time: Real,
    radius: Real,
    mass_or_spin: Real,
    id: u32,
    counters: u32,
}

// As it lies in a buffer. Some compilers would load each member of a struct by itself.
alias StoredFlight = array<vec4u, 4>;

struct Wall {
    restitution: Real,
    friction: Real,
    // Along the normal turned to the left.
    slide: Real,
    is_guarded: u32,
    drags: u32,
}

struct Law {
    size: vec4u,
    // 1 / size along a periodic axis, else 0.
    inverse_period: vec4u,
    drift: vec4u,
    gravity: Real,
    collapse_guard: Real,
    chain_gap: Real,
    inertia: Real,
    inverse_inertia: Real,
    grip: Real,
    spin_weight: Real,
    lossless_friction: Real,
    keeps_kinetic_energy: u32,
    zero: u32,
    @align(16) walls: array<Wall, 4>,
    // The restitution and the friction, by the kinds of two balls.
    pairings: array<vec4u, KINDS * KINDS>,
}

// What an event adds to the running sums.
struct Effect {
    // The virial of a pair, or the impulse on a wall.
    push: Real,
    // The stress terms of a pair. For a wall, the first is the momentum that it gives along itself.
    stress: Vector,
    kinetic_energy_integral: Real,
    guard_energy: Real,
    // Lost by a pair, or given by a wall.
    energy: Real,
}

struct Outcome {
    first: Flight,
    second: Flight,
    effect: Effect,
}

@group(0) @binding(0) var<uniform> law: Law;

fn unpacked(stored: StoredFlight) -> Flight {
    return Flight(vector_of(stored[0]), vector_of(stored[1]), stored[2].xy, stored[2].zw, stored[3].xy, stored[3].z, stored[3].w);
}

fn packed(flight: Flight) -> StoredFlight {
    return StoredFlight(
        vec4(flight.position.x, flight.position.y),
        vec4(flight.velocity.x, flight.velocity.y),
        vec4(flight.time, flight.radius),
        vec4(flight.mass_or_spin, flight.id, flight.counters),
    );
}

fn depth_in(counters: u32) -> u32 {
    return (counters & ~KIND_MASK) >> GUARD_BITS;
}

fn guard_of(flight: Flight) -> u32 {
    return flight.counters % (1u << GUARD_BITS);
}

// The speed of the rim about the centre.
fn rim_speed(flight: Flight) -> Real {
    return mul(flight.mass_or_spin, flight.radius);
}

fn position_at(flight: Flight, time: Real) -> Vector {
    let elapsed = sub(time, flight.time);
    var mean_velocity = flight.velocity;
    if LOSSY {
        mean_velocity.y = sub(mean_velocity.y, mul(elapsed, mul(HALF, law.gravity)));
    }
    return plus(flight.position, times(mean_velocity, elapsed));
}

fn velocity_at(flight: Flight, time: Real) -> Vector {
    if LOSSY {
        return Vector(flight.velocity.x, sub(flight.velocity.y, mul(sub(time, flight.time), law.gravity)));
    }
    return flight.velocity;
}

fn flushed(speed: Real) -> Real {
    return select(speed, ZERO, wide_less(magnitude(speed), LEAST_VELOCITY));
}

fn restarted(flight: Flight, time: Real, position: Vector, velocity: Vector, depth: u32) -> Flight {
    let counters = (flight.counters & KIND_MASK) | (depth << GUARD_BITS) | guard_of(flight);
    let kept = Vector(flushed(velocity.x), flushed(velocity.y));
    return Flight(position, kept, time, flight.radius, flight.mass_or_spin, flight.id, counters);
}

fn depth_after(flight: Flight, time: Real, speed: Real) -> u32 {
    let is_apart = below(mul(flight.radius, law.chain_gap), mul(sub(time, flight.time), speed));
    return select(depth_in(flight.counters) + 1u, 0u, is_apart);
}

fn kinetic_energy_integral(flight: Flight, mass: Real, time: Real) -> Real {
    let elapsed = sub(time, flight.time);
    let midway = minus(velocity_at(flight, add(flight.time, mul(elapsed, HALF))), vector_of(law.drift));
    let fall = mul(elapsed, law.gravity);
    return mul(mul(mul(mass, HALF), elapsed), add(inner(midway, midway), mul(mul(fall, fall), TWELFTH)));
}

// By how much the centres' relative speed along a contact falls, if that along the normal changes by `push`.
fn rub(slip: Real, friction: Real, push: Real) -> Real {
    let limit = greater(mul(friction, push), ZERO);
    return lesser(greater(mul(slip, law.grip), neg(limit)), limit);
}
