// When two balls touch, and what the collision does.

struct Meeting {
    time: Real,
    // From the second ball to its image that is met.
    shift: Vector,
}

// Two balls at the instant of a collision.
struct Impact {
    p: Vector,
    velocity: Vector,
    other_velocity: Vector,
    distance: Real,
    approach: Real,
    parting: Real,
    least: Real,
    friction: Real,
    masses: Vector,
    reduced_mass: Real,
    guard_energy: Real,
    sideways_loss: Real,
}

// The whole boxes in a separation.
fn boxes_in(separation: Vector) -> Vector {
    let boxes = times_each(separation, vector_of(law.inverse_period));
    return Vector(nearest_whole(boxes.x), nearest_whole(boxes.y));
}

// With the image of `b` that is nearest to `a` at the time `when`, or when the later flight starts.
fn meeting(a: Flight, b: Flight, when: Real) -> Meeting {
    let start = greater(a.time, b.time);
    let unshifted = minus(position_at(b, start), position_at(a, start));
    let v = minus(velocity_at(b, start), velocity_at(a, start));
    let boxes = boxes_in(plus(unshifted, times(v, sub(greater(when, start), start))));
    let shift = times_each(Vector(neg(boxes.x), neg(boxes.y)), vector_of(law.size));
    let p = plus(unshifted, shift);
    let reach = add(a.radius, b.radius);
    let reach_squared = mul(reach, reach);
    let opening = inner(p, v);
    let across = cross_of(p, v);
    let head_on = mul(inner(v, v), reach_squared);
    let discriminant = sub(head_on, mul(across, across));
    if !(below(mul(head_on, GRAZE), discriminant) && is_negative(opening)) {
        return Meeting(NEVER, shift);
    }
    let delay = div(sub(inner(p, p), reach_squared), sub(square_root(discriminant), opening));
    return Meeting(add(start, greater(delay, ZERO)), shift);
}

fn pair_depth(time: Real, a: Flight, b: Flight) -> u32 {
    let speed = add(taxicab(a.velocity), taxicab(b.velocity));
    return max(depth_after(a, time, speed), depth_after(b, time, speed));
}

fn loses(restitution: Real, friction: Real) -> bool {
    return below(restitution, ONE) || (ROUGH && is_positive(friction) && below(friction, law.lossless_friction));
}

fn impact_of(a: Flight, b: Flight, masses: Vector, time: Real, separation: Vector, pairing: vec4u) -> Impact {
    let velocity = velocity_at(a, time);
    let other_velocity = velocity_at(b, time);
    let v = minus(other_velocity, velocity);
    let p = select_vector(separation, Vector(neg(v.x), neg(v.y)), is_zero(separation.x) && is_zero(separation.y));
    let distance = square_root(inner(p, p));
    let approach = neg(inner(p, v));
    var speeds = add(taxicab(velocity), taxicab(other_velocity));
    if ROUGH {
        speeds = add(speeds, taxicab(Vector(rim_speed(a), rim_speed(b))));
    }
    let least = add(mul(speeds, LEAST_PARTING), LEAST_PARTING_SPEED);
    let parting = greater(mul(approach, pairing.xy), mul(least, distance));
    let reduced_mass = div(mul(masses.x, masses.y), add(masses.x, masses.y));
    return Impact(p, velocity, other_velocity, distance, approach, parting, least, pairing.zw, masses, reduced_mass, ZERO, ZERO);
}

fn bounce(a: Flight, b: Flight, masses: Vector, contact: Meeting, depth: u32) -> Outcome {
    let time = contact.time;
    let place = position_at(a, time);
    let other_place = position_at(b, time);
    var pairing = vec4(ONE, ZERO);
    if LOSSY {
        pairing = law.pairings[(a.counters >> KIND_SHIFT) * KINDS + (b.counters >> KIND_SHIFT)];
    }
    var impact = impact_of(a, b, masses, time, plus(minus(other_place, place), contact.shift), pairing);
    let is_guarded = LOSSY && loses(pairing.xy, pairing.zw);
    var guards: Guards;
    if is_guarded {
        guards = guard_pair(time, a, b, pairing.xy, &impact);
    }

    let p = impact.p;
    let mass = add(masses.x, masses.y);
    let shares = Vector(div(masses.y, mass), div(masses.x, mass));
    let push = add(impact.approach, impact.parting);
    let scale = div(push, inner(p, p));
    var change = times(p, scale);
    var loss = ZERO;
    var words = Vector(a.mass_or_spin, b.mass_or_spin);
    if LOSSY {
        loss = mul(mul(scale, HALF), sub(impact.approach, impact.parting));
    }
    if ROUGH {
        let rims = add(rim_speed(a), rim_speed(b));
        let slip = add(cross_of(p, minus(impact.velocity, impact.other_velocity)), mul(rims, impact.distance));
        let rubbed = rub(slip, impact.friction, push);
        let slide = div(rubbed, inner(p, p));
        let turns = times(shares, mul(mul(slide, impact.distance), law.inverse_inertia));
        change = plus(change, times(Vector(neg(p.y), p.x), slide));
        loss = add(loss, mul(slide, sub(slip, mul(rubbed, law.spin_weight))));
        words = Vector(flushed(sub(words.x, div(turns.x, a.radius))), flushed(sub(words.y, div(turns.y, b.radius))));
    }

    var outcome: Outcome;
    outcome.first = restarted(a, time, place, minus(impact.velocity, times(change, shares.x)), depth);
    outcome.second = restarted(b, time, other_place, plus(impact.other_velocity, times(change, shares.y)), depth);
    outcome.first.mass_or_spin = words.x;
    outcome.second.mass_or_spin = words.y;
    if is_guarded {
        outcome.first = with_guard(outcome.first, guards.first);
        outcome.second = with_guard(outcome.second, guards.second);
    }
    outcome.effect.push = mul(mul(mul(impact.reduced_mass, scale), impact.distance), add(a.radius, b.radius));
    if LOSSY && law.keeps_kinetic_energy == 0u {
        outcome.effect.kinetic_energy_integral = add(kinetic_energy_integral(a, masses.x, time), kinetic_energy_integral(b, masses.y, time));
        outcome.effect.guard_energy = impact.guard_energy;
        outcome.effect.energy = add(mul(impact.reduced_mass, loss), impact.sideways_loss);
    }
    if !WALLED {
        let momentum = times(change, impact.reduced_mass);
        let shift = contact.shift;
        outcome.effect.stress = Vector(cross_of(momentum, Vector(shift.y, shift.x)), inner(momentum, Vector(shift.y, shift.x)));
    }
    return outcome;
}
