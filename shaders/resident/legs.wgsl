// A flight's free motion as a leg, and the cells and blocks that it touches.

// Beyond this many steps, the nearest image of a neighbour may not be the one that is hit.
const LONGEST = 1e9;
// The most that rounding may blur a disc, as a share of its radius.
const BLUR = 1e-3;
// Lengths are cut to this, so that their sums stay finite. It is far too large to pass the test for blur.
const VAST = 1e20;
const COARSE = 0xffffu;

// Neighbouring parts of the fold, which may wrap around.
struct Span {
    first: vec2u,
    count: vec2u,
}

fn part_at(place: vec2u, parts: vec2u) -> vec2u {
    return vec2(product_high(place.x, parts.x), product_high(place.y, parts.y));
}

fn span_of(bounds: Bounds, parts: vec2u) -> Span {
    let high = bounds.low + bounds.size;
    let first = part_at(bounds.low, parts);
    let last = part_at(high, parts) + select(vec2(0u), parts, high < bounds.low);
    return Span(first, min(last - first + 1u, parts));
}

fn wrapped(part: u32, parts: u32) -> u32 {
    return min(part, part - parts);
}

// The index in `counters` of one of a span's blocks.
fn block_index(span: Span, at: vec2u) -> u32 {
    let row = wrapped(span.first.y + at.y, setup.blocks.y);
    return first_block() + row * setup.blocks.x + wrapped(span.first.x + at.x, setup.blocks.x);
}

// The part after this one. Its row is `span.count.y` after the last.
fn next_part(span: Span, at: vec2u) -> vec2u {
    return select(vec2(at.x + 1u, at.y), vec2(0u, at.y + 1u), at.x + 1u == span.count.x);
}

fn steps_in(length: vec2f) -> vec2f {
    return clamp(length / setup.grain, vec2(-2.0 * LONGEST), vec2(2.0 * LONGEST));
}

// Covers the disc from this time to the end of the window.
fn swept(leg: Leg, start: f32) -> Bounds {
    let low = vec2i(steps_in(min(leg.velocity * start, leg.velocity) - leg.radius));
    let high = vec2i(steps_in(max(leg.velocity * start, leg.velocity) + leg.radius));
    return Bounds(leg.place + bitcast<vec2u>(low), bitcast<vec2u>(high - low));
}

// A word for each axis, with 16 bits each for the size and the low edge. They wrap around sooner than the fold does,
// which can only make more of them meet.
fn coarse(bounds: Bounds) -> vec2u {
    let size = min((bounds.size >> setup.coarse_bits) + 1u, vec2(COARSE));
    return (size << vec2(16u)) | ((bounds.low >> setup.coarse_bits) & vec2(COARSE));
}

fn coarse_meet(a: vec2u, b: vec2u) -> bool {
    let size = b >> vec2(16u);
    return all(((b + size - a) & vec2(COARSE)) <= (a >> vec2(16u)) + size);
}

// Covers both, on whichever side of `a` the other is taken to lie.
fn coarse_union(a: vec2u, b: vec2u) -> vec2u {
    let offset = bitcast<vec2i>((b - a) << vec2(16u)) >> vec2(16u);
    let low = min(offset, vec2(0));
    let high = max(offset + vec2i(b >> vec2(16u)), vec2i(a >> vec2(16u)));
    return (min(vec2u(high - low), vec2(COARSE)) << vec2(16u)) | ((a + bitcast<vec2u>(low)) & vec2(COARSE));
}

// Tells the blocks under `touched` how far from there the ball's first place, which gave it its cell, may be.
fn mark_blocks(touched: Bounds, first_place: vec2u) {
    let span = span_of(touched, setup.blocks);
    let low = vec2f(bitcast<vec2i>(touched.low - first_place));
    let steps = max(-low, low + vec2f(touched.size));
    if span.count.x * span.count.y > MOST_STEPS / 2u || any(steps > vec2(LONGEST)) {
        give_up();
        return;
    }
    let sides = steps * setup.grain;
    let reach = bitcast<u32>(max(sides.x, sides.y) * (1.0 + SLOP));
    var at = vec2(0u);
    loop {
        atomicMax(&clock.counters[block_index(span, at)], reach);
        continuing {
            at = next_part(span, at);
            break if at.y == span.count.y;
        }
    }
}

fn narrow_vector(vector: Vector, power: i32) -> vec2f {
    return clamp(vec2(narrow(vector.x, power), narrow(vector.y, power)), vec2(-VAST), vec2(VAST));
}

// An endless leg.
fn leg_of(flight: Flight, ball: u32) -> Leg {
    let length_power = setup.length_power;
    let speed_power = length_power - clock.time_power;
    let position = position_at(flight, clock.start);
    let velocity = velocity_at(flight, clock.start);
    let folds = times_each(position, vector_of(setup.folds));
    let way = narrow_vector(minus(velocity, vector_of(setup.frame_velocity)), speed_power) * clock.duration;

    let place = narrow_vector(position, length_power);
    let box = narrow_vector(vector_of(law.size), length_power);
    let speed = narrow_vector(velocity, speed_power);
    let speeds = abs(speed) + abs(narrow_vector(flight.velocity, speed_power));
    let fall = min(abs(narrow(law.gravity, speed_power - clock.time_power)), VAST) * clock.duration;
    let sizes = abs(narrow_vector(flight.position, length_power)) + abs(place) + speeds * clock.age + box;
    let rounding = 1e-14 * (sizes.x + sizes.y + fall * clock.age);

    let radius = min(narrow(flight.radius, length_power), VAST);
    let blur = rounding + 4.0 * max(setup.grain.x, setup.grain.y);
    let grown = radius + blur + SLOP * (radius + abs(way.x) + abs(way.y));
    if !(blur < BLUR * radius && all(steps_in(abs(way) + grown) < vec2(LONGEST))) {
        give_up();
    }

    var is_near_wall = false;
    if WALLED {
        let travel = 1.001 * clock.duration * speed;
        let reach = 1.001 * (radius + fall * clock.duration) + rounding;
        let gaps = min(place + min(travel, vec2(0.0)), box * (1.0 - SLOP) - place - max(travel, vec2(0.0)));
        is_near_wall = any((law.inverse_period.yw == vec2(0u)) & (gaps < vec2(reach)));
    }
    let tag = ball | select(0u, NEAR_WALL, is_near_wall);
    return Leg(vec2(low_bits(folds.x, 32), low_bits(folds.y, 32)), way, grown, LATER, NONE, tag);
}
