// A round's first stage: candidates that have won their balls get an event each, and the others wait. Events that
// have been replaced are cancelled, with all that followed from them.

// Its search starts where it used to end.
fn lengthen(index: u32, leg: Leg) {
    store_end(index, leg, LATER, NONE);
    let rank = atomicAdd(&clock.lengthened, 1u);
    if first_lengthened() + rank < arrayLength(&lists) {
        lists[first_lengthened() + rank] = vec4(index, index, bitcast<u32>(max(leg.end - 2.0 * TICK, 0.0)), 0u);
    } else {
        give_up();
    }
}

// Takes one side of an event at a time: a leg that it ended, and the leg that it began.
fn cancel(first: u32) {
    var event = first;
    var side = 0u;
    var stack = NONE;
    loop {
        let parent = events[event].parents[side];
        let child = setup.pool + 2u * event + side;
        if parent < FIRST_BOUNDARY {
            let leg = leg_at(parent);
            if leg.next == child {
                lengthen(parent, leg);
            }
            let next = leg_at(child).next;
            if next != NONE && kill(birth_of(next)) {
                events[birth_of(next)].following = stack;
                stack = birth_of(next);
            }
        }
        side ^= 1u;
        if side == 0u {
            event = stack;
            if event != NONE {
                stack = events[event].following;
            }
        }
        steps++;
        continuing {
            break if event == NONE || steps > MOST_STEPS;
        }
    }
    if event != NONE {
        give_up();
    }
}

fn select_items() -> u32 {
    return min(atomicLoad(&clock.candidates), setup.candidate_room);
}

fn select_group(item: u32, local: u32) {
    steps = 0u;
    var candidate = Candidate(vec2(CANCEL), 0.0);
    var has_won = false;
    var rank = 0u;
    if item < select_items() {
        candidate = candidate_at(item);
        if candidate.legs.y == CANCEL {
            cancel(candidate.legs.x);
        } else {
            has_won = wins(candidate);
            rank = atomicAdd(&group_counts[u32(has_won)], 1u);
        }
    }
    workgroupBarrier();
    if local == 0u {
        let winners = take_group_count(1u);
        group_shares = vec2(atomicAdd(&clock.waiting, take_group_count(0u)), atomicAdd(&clock.events, winners));
        grow_dispatch(DISPATCH_COLLIDE, min(group_shares.y + winners - clock.old_events, setup.event_room), GROUP);
        if item == 0u {
            announce(DISPATCH_COLLIDE, 0u);
        }
    }
    workgroupBarrier();
    if !has_won {
        if candidate.legs.y != CANCEL {
            lists[first_waiting() + group_shares.x + rank] = vec4(candidate.legs, bitcast<u32>(candidate.time), 0u);
        }
    } else if group_shares.y + rank < setup.event_room {
        events[group_shares.y + rank].parents = candidate.legs;
    } else {
        give_up();
    }
}

@compute @workgroup_size(GROUP)
fn select_winners(invocation: Invocation) {
    clear_group_counts(invocation.local);
    select_group(item_of(invocation), invocation.local);
}
