// The collapse guard.

struct Guard {
    peak: Real,
    count: u32,
    blocked: u32,
}

struct Guards {
    first: Guard,
    second: Guard,
}

const LEFT_SIDE = 1u;
const RIGHT_SIDE = 2u;
const BOTH_SIDES = 3u;

struct Assessment {
    guard: Guard,
    chatters: bool,
    is_tight: bool,
}

struct Leaving {
    speed: Real,
    is_smooth: bool,
}

fn octave_of(velocity: Vector) -> i32 {
    return exponent_of(add(taxicab(velocity), LEAST_VELOCITY));
}

fn with_guard(flight: Flight, guard: Guard) -> Flight {
    let peak = clamp(exponent_of(guard.peak) - octave_of(flight.velocity) + i32(PEAK_OFFSET), 0, i32(PEAK_CODES) - 1);
    let code = guard.count + guard.blocked * COUNT_CODES + u32(peak) * PEAK_UNIT;
    var changed = flight;
    changed.counters = flight.counters - guard_of(flight) + select(0u, code, guard.count > 0u);
    return changed;
}

fn assess(flight: Flight, time: Real, approach: Real, fall: Real) -> Assessment {
    let code = guard_of(flight);
    let old_count = code % COUNT_CODES;
    let elapsed = sub(time, flight.time);
    let reach = mul(flight.radius, law.collapse_guard);
    let travelled = mul(approach, elapsed);
    let rapid = below(travelled, reach) && below(fall, approach);
    let count = u32(clamp(i32(old_count) + select(-1, 1, rapid), 0, i32(COUNT_CODES) - 1));

    var peak = power_of_two(exponent_of(mul(greater(approach, LEAST_VELOCITY), SQRT_2)));
    if old_count > 0u {
        let old_peak = i32(code / PEAK_UNIT) - i32(PEAK_OFFSET) + octave_of(flight.velocity);
        let halvings = div(power_of_two(old_peak), mul(flight.radius, PEAK_RADII));
        let fades = below(mul(flight.time, halvings), whole_below(mul(time, halvings)));
        peak = greater(power_of_two(old_peak - i32(fades)), peak);
    }

    let tight = mul(reach, TIGHT);
    let blocked = select(0u, (code / COUNT_CODES) & BOTH_SIDES, below(mul(magnitude(flight.velocity.x), elapsed), tight));
    let chatters = rapid && count > RAPID_LIMIT;
    return Assessment(Guard(peak, count, blocked), chatters, chatters && below(travelled, tight));
}

fn hop_speed(radius: Real, acceleration: Real) -> Real {
    return square_root(mul(mul(radius, law.collapse_guard), acceleration));
}

fn gain_of(now: Real, before: Real) -> Real {
    return sub(mul(now, now), mul(before, before));
}

fn loaded_hop_speed(hop: Real, elapsed: Real) -> Real {
    if !is_positive(magnitude(law.gravity)) {
        return hop;
    }
    let fall = greater(mul(mul(elapsed, magnitude(law.gravity)), HALF_LOADED_RATE), LEAST_VELOCITY);
    return mul(hop, lesser(greater(square_root(div(hop, fall)), ONE), MOST_LOADED_HOPS));
}

// Changes the impact if a ball chatters, and returns what the balls remember of it.
fn guard_pair(time: Real, a: Flight, b: Flight, e: Real, impact: ptr<function, Impact>) -> Guards {
    let formula = *impact;
    let p = formula.p;
    let distance = formula.distance;
    let speed = div(formula.approach, distance);
    let first = assess(a, time, speed, NO_FALL);
    let second = assess(b, time, speed, NO_FALL);
    var guards = Guards(first.guard, second.guard);
    if !(first.chatters || second.chatters) {
        return guards;
    }
    let hop = hop_speed(lesser(a.radius, b.radius), magnitude(law.gravity));
    let loaded_hop = loaded_hop_speed(hop, sub(time, lesser(a.time, b.time)));
    let least = mul(mul(loaded_hop, square_root(div(magnitude(p.y), distance))), distance);
    let hops = mul(loaded_hop, ELASTIC_HOPS);
    let cap = mul(greater(hops, mul(greater(first.guard.peak, second.guard.peak), PEAK_SHARE)), distance);
    let guarded = greater(greater(formula.parting, lesser(formula.approach, cap)), least);
    (*impact).parting = guarded;
    (*impact).guard_energy = div(mul(mul(formula.reduced_mass, HALF), gain_of(guarded, formula.parting)), inner(p, p));
    if ROUGH && below(mul(hops, distance), formula.approach) && !below(cap, formula.approach) {
        (*impact).friction = ZERO;
    }

    if (first.is_tight || second.is_tight) && below(magnitude(p.y), mul(distance, LEVEL)) {
        let left = select(second.guard.blocked, first.guard.blocked, is_positive(p.x)) & LEFT_SIDE;
        let right = select(first.guard.blocked, second.guard.blocked, is_positive(p.x)) & RIGHT_SIDE;
        guards.first.blocked |= left | right;
        guards.second.blocked |= left | right;
        if (left | right) == BOTH_SIDES {
            *impact = stopped_sideways(formula, e, hop);
        }
    }
    return guards;
}

fn stopped_sideways(formula: Impact, e: Real, hop: Real) -> Impact {
    let a = formula.velocity;
    let b = formula.other_velocity;
    let up = select(ONE, neg(ONE), is_negative(formula.p.y));
    let closing = select(mul(sub(a.y, b.y), up), ZERO, is_zero(formula.p.y));
    let opening = select(neg(closing), greater(greater(mul(closing, e), hop), formula.least), is_positive(closing));
    let sideways = inner(times_each(formula.masses, Vector(a.x, b.x)), Vector(a.x, b.x));
    let gain = sub(mul(formula.reduced_mass, gain_of(opening, closing)), sideways);
    let by_formula = div(mul(formula.reduced_mass, gain_of(formula.parting, formula.approach)), inner(formula.p, formula.p));
    var impact = formula;
    impact.p = Vector(ZERO, up);
    impact.velocity.x = ZERO;
    impact.other_velocity.x = ZERO;
    impact.distance = ONE;
    impact.approach = closing;
    impact.parting = opening;
    impact.friction = ZERO;
    impact.guard_energy = mul(sub(gain, by_formula), HALF);
    impact.sideways_loss = mul(sideways, HALF);
    return impact;
}

fn least_off_wall(flight: Flight, velocity: Vector, side: u32) -> Real {
    var speeds = taxicab(velocity);
    if ROUGH && is_positive(law.walls[side].friction) {
        speeds = add(speeds, magnitude(rim_speed(flight)));
    }
    return add(mul(LEAST_PARTING, speeds), LEAST_PARTING_SPEED);
}

// How a ball leaves a wall, given the formula's speed.
fn guard_wall(time: Real, flight: Flight, side: u32, formula: Real, is_guarded: bool, guard: ptr<function, Guard>) -> Leaving {
    let velocity = velocity_at(flight, time);
    let approach = neg(inward(across_wall(velocity, side), side));
    let pull = pull_towards(side);
    let pressing = greater(pull, ZERO);
    let hop = hop_speed(flight.radius, pressing);
    let resting = mul(RESTING, hop);
    if !is_guarded {
        return Leaving(greater(formula, resting), false);
    }
    let grazing = square_root(mul(mul(flight.radius, GRAZING_HOP), pressing));
    let may_have_hopped = is_positive(pull) && below(mul(HALF, grazing), approach);
    let own = assess(flight, time, approach, select(NO_FALL, mul(pull, sub(time, flight.time)), may_have_hopped));
    let is_side = side < 2u;
    *guard = own.guard;
    (*guard).blocked |= select(0u, 1u << side, is_side && own.is_tight);
    let is_blocked = own.is_tight && (*guard).blocked == BOTH_SIDES;

    if is_blocked && is_side {
        return Leaving(ZERO, false);
    }
    if own.is_tight && is_negative(pull) {
        return Leaving(least_off_wall(flight, velocity, side), true);
    }
    let has_chattered = guard_of(flight) % COUNT_CODES > RAPID_LIMIT;
    var rebound = formula;
    if ROUGH && own.chatters && law.walls[side].drags != 0u {
        rebound = least_off_wall(flight, velocity, side);
    }
    let grazes = has_chattered && !may_have_hopped;
    let parting = greater(greater(rebound, lesser(approach, hop)), select(resting, grazing, grazes));
    let is_spared = own.chatters && !is_blocked;
    if !is_spared && !has_chattered {
        return Leaving(parting, false);
    }
    let speed = select(parting, greater(parting, lesser(approach, mul(PEAK_SHARE, own.guard.peak))), is_spared);
    let is_locked = below(mul(approach, sub(time, flight.time)), mul(mul(flight.radius, law.collapse_guard), LOCKED));
    return Leaving(speed, is_locked || (is_spared && below(mul(ELASTIC_HOPS, hop), approach) && !below(speed, approach)));
}
