// A round's last stage, all in f32: each new or lengthened leg proposes the legs that it may hit, and the candidates
// that lost the last round are proposed again.

// A disc touches at most six of its own size, and of most pairs only one side proposes.
const GROUP_ROOM = 5u * GROUP;

struct Seeker {
    index: u32,
    // Its own, and for a new leg also that of the ball which it has just left.
    skipped_slots: vec2u,
    leg: Leg,
    start: f32,
    // Of two new legs only the higher proposes the pair, so it looks below this.
    limit: u32,
    // The other leg of the event that began it, which it cannot hit.
    sibling: u32,
}

var<workgroup> group_candidates: array<Candidate, GROUP_ROOM>;
var<private> seeker: Seeker;
var<private> steps: u32;
var<private> tests: u32;

fn propose(candidate: Candidate) {
    group_candidates[min(atomicAdd(&group_counts[0], 1u), GROUP_ROOM - 1u)] = candidate;
}

// Whether a contact from this time on could end both legs sooner than they end now.
fn may_interrupt(time: f32, a: Leg, b: Leg) -> bool {
    return time <= min(min(a.end, b.end), 1.0) + TICK && (a.next ^ b.next) != 1u;
}

fn try_leg(index: u32, other: Leg, other_start: f32) {
    let start = max(seeker.start, other_start);
    let v = other.velocity - seeker.leg.velocity;
    let p = vec2f(bitcast<vec2i>(other.place - seeker.leg.place)) * setup.grain + v * start;
    let reach = seeker.leg.radius + other.radius;
    let speeds = dot(abs(other.velocity) + abs(seeker.leg.velocity), vec2(1.0)) + 4.0 * BLUR * reach;
    let surely_parting = dot(p, v) > speeds * (4.0 * BLUR * reach + SLOP * speeds);
    let time = start + contact_delay(p, v, reach);
    let has_just_parted = index == seeker.sibling || other.next == seeker.sibling;
    if !surely_parting & !has_just_parted & (index < seeker.limit) & may_interrupt(time, seeker.leg, other) {
        propose(Candidate(vec2(seeker.index, index), time));
    }
}

// Tries each leg of up to eight balls. Lanes gather first and then walk together, which keeps them in step.
fn walk(gathered: vec4u, more: vec4u) {
    var rest = gathered;
    var later = more;
    var start = 0.0;
    loop {
        let other = leg_at(rest.x);
        try_leg(rest.x, other, start);
        let ends = other.next == NONE;
        rest = select(vec4(other.next, rest.yzw), vec4(rest.yzw, later.x), ends);
        later = select(later, vec4(later.yzw, NONE), ends);
        start = select(other.end, 0.0, ends);
        steps++;
        tests++;
        continuing {
            break if rest.x == NONE || steps > MOST_STEPS;
        }
    }
}

// Covers the first places of all balls that have a leg in these bounds.
fn surroundings(touched: Bounds) -> Bounds {
    let span = span_of(touched, setup.blocks);
    var reach = 0u;
    var at = vec2(0u);
    loop {
        reach = max(reach, atomicLoad(&clock.counters[block_index(span, at)]));
        steps++;
        continuing {
            at = next_part(span, at);
            break if at.y == span.count.y || steps > MOST_STEPS;
        }
    }
    let margin = vec2u(min(steps_in(vec2(bitcast<f32>(reach))), vec2(1.01 * LONGEST))) + 1u;
    return Bounds(touched.low - margin, touched.size + 2u * margin);
}

fn search_grid() {
    let own = swept(seeker.leg, seeker.start);
    let span = span_of(surroundings(own), setup.cells);
    let coarse_own = coarse(own);
    let last = span.first.x + span.count.x;
    // A row that wraps around has two runs of slots.
    let wraps = u32(last > setup.cells.x);
    var runs = span.count.y << wraps;
    var slot = 0u;
    var end = 0u;
    loop {
        var gathered = vec4(NONE);
        var more = vec4(NONE);
        loop {
            if slot >= end && runs > 0u {
                runs--;
                let row = wrapped(span.first.y + (runs >> wraps), setup.cells.y) * setup.cells.x;
                let columns = select(vec2(span.first.x, min(last, setup.cells.x)), vec2(0u, last - setup.cells.x), (runs & wraps) == 1u);
                slot = cells[row + columns.x];
                end = min(cells[row + columns.y], seeker.limit);
            }
            if slot < end {
                let meets = coarse_meet(coarse_own, swept_bounds[slot]) & all(vec2(slot) != seeker.skipped_slots);
                more = select(more, vec4(gathered.w, more.xyz), meets);
                gathered = select(gathered, vec4(slot, gathered.xyz), meets);
                slot++;
            }
            steps++;
            continuing {
                break if more.w != NONE || (slot >= end && runs == 0u) || steps > MOST_STEPS;
            }
        }
        if gathered.x != NONE {
            walk(gathered, more);
        }
        continuing {
            break if (slot >= end && runs == 0u) || steps > MOST_STEPS;
        }
    }
}

// Returns what else it has to propose, if the second leg is not 0.
fn search_item(item: u32) -> Candidate {
    let agenda = clock.agenda;
    let is_new = item < agenda.new_legs;
    let later = item - agenda.new_legs;
    let waits = !is_new && later >= agenda.lengthened;
    var subject = Candidate(vec2(agenda.first_new_leg + item), 0.0);
    if !is_new {
        subject = candidate_at(select(first_lengthened() + later, first_waiting() + later - agenda.lengthened, waits));
    }
    let index = subject.legs.x;
    let leg = leg_at(index);
    if waits {
        let other = select(subject.legs.y, index, subject.legs.y == WALLS);
        if may_interrupt(subject.time, leg, leg_at(other)) && is_live(index) && is_live(other) {
            propose(subject);
        }
        return Candidate();
    }
    if leg.ball == NONE {
        return Candidate();
    }

    var extra = Candidate();
    seeker = Seeker(index, vec2(slot_of(index, leg)), leg, subject.time, select(NONE, index, is_new), NONE - 1u);
    if index >= setup.pool {
        let birth = birth_of(index);
        seeker.sibling = index ^ 1u;
        seeker.start = max(subject.time, events[birth].time);
        let replaced = events[birth].replaced[index % 2u];
        if is_new {
            seeker.skipped_slots.y = slot_of(seeker.sibling, leg_at(seeker.sibling));
            extra.legs = vec2(replaced, select(CANCEL, 0u, replaced == NONE));
        }
    }
    if is_live(index) {
        search_grid();
        if WALLED && leg.ball >= NEAR_WALL {
            propose(Candidate(vec2(index, WALLS), seeker.start));
        }
    }
    return extra;
}

fn search_items() -> u32 {
    return clock.agenda.new_legs + clock.agenda.lengthened + clock.agenda.waiting;
}

fn search_group(item: u32, local: u32) {
    steps = 0u;
    tests = 0u;
    if item < search_items() && !has_given_up() {
        let extra = search_item(item);
        if extra.legs.y != 0u {
            propose(extra);
        }
        if steps > MOST_STEPS {
            give_up();
        }
        atomicAdd(&group_counts[1], tests);
        atomicAdd(&group_counts[2], steps - tests);
    }
    workgroupBarrier();
    if local == 0u {
        let proposed = take_group_count(0u);
        let count = min(proposed, GROUP_ROOM);
        if proposed > GROUP_ROOM {
            give_up();
        }
        group_shares = vec2(atomicAdd(&clock.candidates, count), count);
        grow_dispatch(DISPATCH_SELECT, min(group_shares.x + count, setup.candidate_room), GROUP);
        atomicAdd(&clock.tests, take_group_count(1u));
        // The first search reads the bounds in order, so each comes from memory once.
        atomicAdd(&clock.glances, take_group_count(2u) * u32(clock.round > 0u));
        if item == 0u {
            announce(DISPATCH_SELECT, 0u);
            clock.old_events = atomicLoad(&clock.events);
        }
    }
    workgroupBarrier();
    var rank = local;
    loop {
        if rank < group_shares.y {
            enter(group_shares.x + rank, group_candidates[rank]);
        }
        continuing {
            rank += GROUP;
            break if rank >= group_shares.y;
        }
    }
}

@compute @workgroup_size(GROUP)
fn search(invocation: Invocation) {
    clear_group_counts(invocation.local);
    search_group(item_of(invocation), invocation.local);
}
