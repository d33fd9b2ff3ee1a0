// Steers the windows without the host. That sends the same commands for each one, and one invocation here sets the
// sizes of their dispatches. A window whose rounds run out goes on in the next set of commands.

// Windows are kept short enough for about this many rounds, and pair tests a search.
const USUAL_ROUNDS = 64.0;
const USUAL_TESTS = 9.0;
// And to fill this share of the room for events and for candidates. The rest is for chance.
const USUAL_FILL = 0.85;
const MOST_SETBACKS = 4u;

// A driver that has begun to end loops early ends this one too.
fn check_loops() {
    var turns = 0u;
    while turns < 3u + law.zero {
        turns++;
    }
    if turns < 3u {
        give_up();
    }
}

fn set_dispatch(dispatch: u32, items: u32, group: u32) {
    clear_dispatch(dispatch);
    grow_dispatch(dispatch, items, group);
}

fn begin_window() {
    let left = sub(setup.until, clock.start);
    let begins = u32(clock.relaxing == 0u && clock.halt == 0u && is_positive(left) && clock.windows < setup.most_windows);
    clock.agenda = Agenda(0u, begins * setup.balls, 0u, 0u);
    if begins != 0u {
        let length = lesser(clock.length, setup.longest_window);
        let end = lesser(add(clock.start, lesser(length, mul(left, HALF))), setup.until);
        clock.end = select(setup.until, end, below(length, left));
        let duration = sub(clock.end, clock.start);
        clock.time_power = BIAS - exponent_of(duration);
        clock.duration = max(narrow(duration, clock.time_power), 1.0);
        clock.age = min(abs(narrow(clock.end, clock.time_power)), 1e17);
        clock.relaxing = 1u;
        clock.round = 0u;
        clock.wide_rounds = 0u;
        clock.searches = setup.balls;
        clock.most_candidates = 0u;
        atomicStore(&clock.events, 0u);
        atomicStore(&clock.trouble, u32(!is_positive(duration) || out_of_range));
    }
    set_dispatch(DISPATCH_BALLS, begins * max(setup.balls, setup.blocks.x * setup.blocks.y), GROUP);
    set_dispatch(DISPATCH_CHUNKS, begins * setup.chunks, WORKGROUP);
    set_dispatch(DISPATCH_BUNDLES, begins * setup.chunks, WORKGROUP * BUNDLE);
    set_dispatch(DISPATCH_FIRST_SEARCH, max(clock.agenda.new_legs, 1u), GROUP);
}

// Sets the next window's length from this one's work.
fn tune_length(length: Real, events: u32, tests: u32) {
    // A few balls have room to spare, but gain nothing from more than an event each.
    let by_events = min(USUAL_FILL * f32(setup.event_room), f32(setup.balls + 16u)) / f32(events + 1u);
    let by_room = min(by_events, USUAL_FILL * f32(setup.candidate_room) / f32(clock.most_candidates + 1u));
    // In a thin gas the tests grow with the square of the length. In a crowd, no length has few.
    let by_tests = max(sqrt(USUAL_TESTS * f32(clock.searches) / f32(tests + 1u)), by_events / 100.0);
    let growth = clamp(pow(min(min(by_room, by_tests), USUAL_ROUNDS / f32(clock.round + 1u)), 0.7), 0.4, 2.0);
    // A window that was cut short says little about a longer one, unless it was too long itself.
    let before = select(ZERO, clock.length, growth > 1.0);
    clock.ceiling = lesser(mul(clock.ceiling, widen(1.03)), NEVER);
    clock.length = lesser(greater(mul(length, widen(growth)), before), clock.ceiling);
}

fn end_window() {
    let length = sub(clock.end, clock.start);
    let events = atomicLoad(&clock.events);
    let tests = atomicExchange(&clock.tests, 0u);
    atomicStore(&clock.candidates, 0u);
    clock.relaxing = 0u;
    clock.work.rounds = wide_add(clock.work.rounds, Wide(clock.round, 0u));
    clock.work.searches = wide_add(clock.work.searches, Wide(clock.searches, 0u));
    clock.work.tests = wide_add(clock.work.tests, Wide(tests, 0u));
    clock.work.glances = wide_add(clock.work.glances, Wide(atomicExchange(&clock.glances, 0u), 0u));
    clock.work.events = wide_add(clock.work.events, Wide(events, 0u));
    if has_given_up() {
        clock.length = mul(length, widen(0.25));
        clock.ceiling = mul(length, widen(0.6));
        clock.setbacks++;
        clock.setbacks_running++;
        clock.halt = select(0u, HALT_NEEDS_CPU, clock.setbacks_running >= MOST_SETBACKS);
    } else if atomicLoad(&clock.collisions[0]) + events >= setup.most_collisions {
        clock.halt = HALT_NEAR_GOAL;
    } else {
        tune_length(length, events, tests);
        clock.committed_events = events;
        clock.start = clock.end;
        clock.windows++;
        clock.setbacks_running = 0u;
        clock.most_wide_rounds = max(clock.most_wide_rounds, clock.wide_rounds);
        // One long chain among idle balls is work for one thread.
        let is_serial = f32(clock.round) > USUAL_ROUNDS / 2.0 && events < max(setup.balls / 128u, 2u * clock.round);
        clock.halt = select(0u, HALT_NEEDS_CPU, is_serial);
    }
}

// Ends the window if it is at rest or lost, and begins the next.
fn steer() {
    let ends = clock.relaxing != 0u && (atomicLoad(&clock.candidates) == 0u || has_given_up());
    if ends {
        clock.committed_events = 0u;
        end_window();
    }
    set_dispatch(DISPATCH_COMMIT, u32(ends) * max(clock.committed_events, cell_quad_count()), GROUP);
    begin_window();
}

@compute @workgroup_size(1)
fn begin_batch() {
    steer();
}
