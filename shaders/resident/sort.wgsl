// A counting sort of the first legs by cell, around the prefix sum. The flights stay where they are.

fn chunks_of(grid: u32) -> vec2u {
    return vec2(0u, setup.chunks);
}

fn cell_of(place: vec2u) -> u32 {
    let cell = part_at(place, setup.cells);
    return cell.y * setup.cells.x + cell.x;
}

// Leaves each leg in the pool, with its rank in its cell as `next`.
@compute @workgroup_size(GROUP)
fn count_balls(invocation: Invocation) {
    let ball = item_of(invocation);
    if ball < setup.blocks.x * setup.blocks.y {
        atomicStore(&clock.counters[first_block() + ball], 0u);
    }
    if ball < setup.balls {
        var leg = leg_of(unpacked(flights[ball]), ball);
        leg.next = atomicAdd(&counts[cell_of(leg.place)], 1u);
        store_leg(setup.pool + ball, leg);
        atomicStore(&clock.counters[claim_index(ball)], 0u);
        if out_of_range {
            give_up();
        }
    }
}

@compute @workgroup_size(GROUP)
fn scatter(invocation: Invocation) {
    let ball = item_of(invocation);
    if ball < setup.balls {
        var leg = leg_at(setup.pool + ball);
        let slot = cells[cell_of(leg.place)] + leg.next;
        leg.next = NONE;
        store_leg(slot, leg);
        let touched = swept(leg, 0.0);
        swept_bounds[slot] = coarse(touched);
        mark_blocks(touched, leg.place);
    }
}

// Between batches, these two put the flights into the order of the last sort, so that neighbours share cache lines.
@compute @workgroup_size(GROUP)
fn gather_flights(invocation: Invocation) {
    let slot = item_of(invocation);
    if slot < setup.balls {
        flights[setup.pool + slot] = flights[home_of(slot, leg_at(slot))];
    }
}

@compute @workgroup_size(GROUP)
fn return_flights(invocation: Invocation) {
    let slot = item_of(invocation);
    if slot < setup.balls {
        flights[slot] = flights[setup.pool + slot];
    }
}
