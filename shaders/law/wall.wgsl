// When a ball meets a wall, and how it leaves.

struct WallMeeting {
    time: Real,
    side: u32,
}

fn closing_time(signed_gap: Real, approach: Real, pull: Real) -> Real {
    let toward = is_positive(approach);
    let gap = select(signed_gap, greater(signed_gap, ZERO), toward);
    var meets = toward;
    var ratio = Vector(gap, approach);
    if LOSSY && !is_zero(pull) {
        let discriminant = add(mul(approach, approach), mul(mul(TWO, pull), gap));
        let speed = square_root(greater(discriminant, ZERO));
        meets = select(is_positive(pull), is_positive(discriminant), toward);
        ratio = select_vector(Vector(sub(speed, approach), pull), Vector(mul(TWO, gap), add(approach, speed)), toward);
    }
    if !meets {
        return NEVER;
    }
    return div(ratio.x, ratio.y);
}

// The part of a vector along a wall's axis.
fn across_wall(vector: Vector, side: u32) -> Real {
    return select(vector.x, vector.y, side >= 2u);
}

// Turns a part along the axis into one along the normal, which points into the box, and back.
fn inward(part: Real, side: u32) -> Real {
    return Real(part.x, part.y ^ (side << 31u));
}

// The same for the other axis and the normal turned to the left.
fn leftward(part: Real, side: u32) -> Real {
    return select(part, neg(part), side == 1u || side == 2u);
}

fn pull_towards(side: u32) -> Real {
    return select(ZERO, inward(law.gravity, side), side >= 2u);
}

fn first_wall(flight: Flight) -> WallMeeting {
    var first = WallMeeting(NEVER, 0u);
    // Only gravity can take a ball to the wall that it moves away from.
    for (var turn = 0u; turn < select(2u, 3u, LOSSY); turn++) {
        let ahead = 2u * turn + u32(is_positive(across_wall(flight.velocity, 2u * turn)));
        let side = select(ahead, turn + 1u, LOSSY && turn > 0u);
        let place = across_wall(flight.position, side);
        let far = sub(across_wall(vector_of(law.size), side), flight.radius);
        let gap = sub(select(place, far, side % 2u == 1u), select(flight.radius, place, side % 2u == 1u));
        if is_zero(across_wall(vector_of(law.inverse_period), side)) {
            let approach = neg(inward(across_wall(flight.velocity, side), side));
            let time = add(flight.time, closing_time(gap, approach, pull_towards(side)));
            if below(time, first.time) {
                first = WallMeeting(time, side);
            }
        }
    }
    return first;
}

fn wall_depth(time: Real, flight: Flight) -> u32 {
    return depth_after(flight, time, taxicab(flight.velocity));
}

fn reflect_off(flight: Flight, mass: Real, contact: WallMeeting, depth: u32) -> Outcome {
    let time = contact.time;
    let side = contact.side;
    let velocity = velocity_at(flight, time);
    let approach = neg(inward(across_wall(velocity, side), side));
    let wall = law.walls[side];
    let rubs = ROUGH && is_positive(wall.friction);
    let is_guarded = LOSSY && (wall.is_guarded != 0u || guard_of(flight) != 0u);
    var formula = greater(approach, ZERO);
    var parting = formula;
    var slips_freely = false;
    var guard: Guard;
    if LOSSY {
        formula = greater(mul(wall.restitution, approach), ZERO);
        let guarded = guard_wall(time, flight, side, formula, is_guarded, &guard);
        parting = guarded.speed;
        slips_freely = guarded.is_smooth;
    }

    var along = across_wall(velocity, side ^ 2u);
    var spin = flight.mass_or_spin;
    if rubs && !slips_freely {
        let rubbed = rub(sub(sub(leftward(along, side), rim_speed(flight)), wall.slide), wall.friction, add(approach, parting));
        along = sub(along, leftward(rubbed, side));
        spin = add(spin, div(mul(rubbed, law.inverse_inertia), flight.radius));
    }
    let leaving = select_vector(Vector(inward(parting, side), along), Vector(along, inward(parting, side)), side >= 2u);

    var outcome: Outcome;
    outcome.first = restarted(flight, time, position_at(flight, time), leaving, depth);
    if is_guarded {
        outcome.first = with_guard(outcome.first, guard);
    }
    outcome.effect.push = mul(mass, add(approach, parting));
    if LOSSY && law.keeps_kinetic_energy == 0u {
        let momentum = times(minus(leaving, velocity), mass);
        var gain = inner(momentum, plus(leaving, velocity));
        if rubs {
            let moment = mul(mul(mul(mass, law.inertia), flight.radius), flight.radius);
            gain = add(gain, mul(mul(moment, sub(spin, flight.mass_or_spin)), add(spin, flight.mass_or_spin)));
            outcome.first.mass_or_spin = flushed(spin);
        }
        outcome.effect.stress.x = across_wall(momentum, side ^ 2u);
        outcome.effect.kinetic_energy_integral = kinetic_energy_integral(flight, mass, time);
        outcome.effect.guard_energy = mul(mul(HALF, mass), gain_of(parting, formula));
        outcome.effect.energy = mul(HALF, gain);
    }
    return outcome;
}
