// A round's second stage: the law works out each winner. If its contact comes before both legs end, it ends them
// instead, and begins two new ones. No other invocation writes to these two balls.

// The order of one ball's events.
struct Key {
    time: Real,
    depth: u32,
}

struct Side {
    index: u32,
    leg: Leg,
    flight: Flight,
}

fn side_at(index: u32) -> Side {
    let leg = leg_at(index);
    return Side(index, leg, unpacked(flights[home_of(index, leg)]));
}

fn mass_of(flight: Flight) -> Real {
    if ROUGH {
        let word = (setup.chunks + 1u) * CHUNK + 2u * flight.id;
        return Real(cells[word], cells[word + 1u]);
    }
    return flight.mass_or_spin;
}

// Whether the leg is still flown when its ball meets this partner: a ball's id, or a wall's code.
fn lasts_until(leg: Leg, key: Key, partner: u32) -> bool {
    if leg.next == NONE {
        return true;
    }
    let end = flights[leg.next][2].xy;
    if any(key.time != end) {
        return below(key.time, end);
    }
    let depth = depth_in(flights[leg.next][3].w);
    let second = events[birth_of(leg.next)].parents.y;
    let other = select(flights[leg.next ^ 1u][3].z, second, second >= FIRST_BOUNDARY);
    return key.depth < depth || (key.depth == depth && partner < other);
}

// Ends a leg, and makes `next` the leg of its new flight. Returns the event that the search must have cancelled.
fn turn(side: Side, next: u32, flight: Flight, time: f32) -> u32 {
    let slot = slot_of(side.index, side.leg);
    let leg = leg_of(flight, slot);
    flights[next] = packed(flight);
    store_leg(next, leg);
    store_end(side.index, side.leg, time, next);

    let touched = swept(leg, time);
    swept_bounds[slot] = coarse_union(swept_bounds[slot], coarse(touched));
    mark_blocks(touched, legs[slot][0].xy);

    if side.leg.next != NONE && kill(birth_of(side.leg.next)) {
        return birth_of(side.leg.next);
    }
    return NONE;
}

fn leave_unused(index: u32) {
    legs[index][1] = vec4(0u, 0u, NONE, NONE);
}

// Returns how many legs it has begun.
fn work_out(event: u32) -> u32 {
    let parents = events[event].parents;
    let at_wall = WALLED && parents.y == WALLS;
    let a = side_at(parents.x);
    let b = side_at(select(parents.y, parents.x, at_wall));
    if !(is_live(a.index) && is_live(b.index)) {
        return 0u;
    }
    var key: Key;
    var partner = b.flight.id;
    var contact: Meeting;
    if at_wall {
        let wall = first_wall(a.flight);
        key.time = lesser(wall.time, clock.end);
        key.depth = wall_depth(key.time, a.flight);
        partner = FIRST_BOUNDARY + wall.side;
    } else {
        contact = meeting(a.flight, b.flight, clock.start);
        key.time = lesser(contact.time, clock.end);
        key.depth = pair_depth(key.time, a.flight, b.flight);
    }
    if !(below(key.time, clock.end) && lasts_until(a.leg, key, partner) && (at_wall || lasts_until(b.leg, key, a.flight.id))) {
        return 0u;
    }
    // The CPU deals with a missed contact, and with a chain so deep that it may be a jam.
    if below(key.time, clock.start) || key.depth >= setup.depth_limit {
        give_up();
    }

    var outcome: Outcome;
    if at_wall {
        outcome = reflect_off(a.flight, mass_of(a.flight), WallMeeting(key.time, partner - FIRST_BOUNDARY), key.depth);
        events[event].parents = vec2(parents.x, partner);
    } else {
        outcome = bounce(a.flight, b.flight, Vector(mass_of(a.flight), mass_of(b.flight)), contact, key.depth);
    }
    let time = narrow(sub(key.time, clock.start), clock.time_power) / clock.duration;
    var replaced = vec2(turn(a, setup.pool + 2u * event, outcome.first, time), NONE);
    if !at_wall {
        replaced.y = turn(b, setup.pool + 2u * event + 1u, outcome.second, time);
    }
    let effect = outcome.effect;
    events[event].replaced = replaced;
    events[event].time = time;
    events[event].effect[0] = vec4(effect.push, effect.energy);
    if !WALLED || ROUGH {
        events[event].effect[1] = vec4(effect.stress.x, effect.stress.y);
    }
    if LOSSY {
        events[event].effect[2] = vec4(effect.kinetic_energy_integral, effect.guard_energy);
    }
    return 2u - u32(at_wall);
}

fn collide_items() -> u32 {
    return min(atomicLoad(&clock.events), setup.event_room) - min(clock.old_events, setup.event_room);
}

// Hands the lists over to the search, and counts the round.
fn close_round() {
    let candidates = atomicExchange(&clock.candidates, 0u);
    var agenda = Agenda(setup.pool + 2u * clock.old_events, 2u * collide_items(), 0u, 0u);
    agenda.lengthened = atomicExchange(&clock.lengthened, 0u);
    agenda.waiting = atomicExchange(&clock.waiting, 0u);
    clock.round += u32(candidates > 0u);
    if clock.round == MOST_ROUNDS {
        give_up();
    }
    if has_given_up() {
        agenda = Agenda();
    }
    clock.agenda = agenda;
    clock.wide_rounds += u32(candidates > TAIL_ITEMS);
    clock.searches += agenda.new_legs + agenda.lengthened;
    clock.most_candidates = max(clock.most_candidates, candidates);
    clock.work.candidates = wide_add(clock.work.candidates, Wide(candidates, 0u));
    announce(DISPATCH_SEARCH, search_items());
}

fn collide_item(item: u32) {
    if item < collide_items() {
        let event = clock.old_events + item;
        let begun = work_out(event);
        atomicStore(&events[event].is_live, begun);
        if begun < 2u {
            leave_unused(setup.pool + 2u * event + begun);
            leave_unused(setup.pool + 2u * event + 1u);
        }
        if out_of_range {
            give_up();
        }
    }
    if item == 0u {
        close_round();
    }
}

@compute @workgroup_size(GROUP)
fn collide(invocation: Invocation) {
    collide_item(item_of(invocation));
}
