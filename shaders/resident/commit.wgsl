// Once no candidate is left, the live events are the exact history. Each goes into the sums, and each ball keeps its
// last flight. The cells are cleared for the next window.
//
// The sums are the bins of `ExactSum`s. A term is cut into four limbs, short enough that a workgroup can add up its
// own without a carry. It gathers the few bins that it uses, and then adds them to 64-bit limbs in one of several copies.

const GROUP_BINS = GROUP / 4u;

// One more than the bin that each place holds.
var<workgroup> group_bins: array<atomic<u32>, GROUP_BINS>;
var<workgroup> group_limbs: array<atomic<i32>, GROUP>;
var<private> first_bin: u32;

fn cell_quad_count() -> u32 {
    return (setup.chunks + 1u) * (CHUNK / 4u);
}

fn add_limb(bin: u32, limb: u32, amount: i32) {
    let word = 8u * (first_bin + bin) + 2u * limb;
    let wide = wide_from(amount);
    let before = atomicAdd(&clock.counters[word], wide.x);
    atomicAdd(&clock.counters[word + 1u], wide.y + u32(before + wide.x < before));
}

fn add_term(sum: u32, term: Real) {
    let exponent = u32(exponent_of(term));
    if exponent == 0u {
        return;
    }
    let low = shift_left(mantissa_of(term), exponent % 32u);
    let high = shift_right(mantissa_of(term), 32u - exponent % 32u);
    let pieces = vec4(low.x, shift_right(low, LIMB_BITS).x, shift_right(high, 2u * LIMB_BITS - 32u).x, high.y >> (3u * LIMB_BITS - 64u));
    let limbs = vec4i(pieces & vec4((1u << LIMB_BITS) - 1u)) * select(1, -1, term.y >= SIGN);

    let bin = sum * BINS + exponent / 32u;
    let place = (3u * sum + exponent / 32u) % GROUP_BINS;
    let claim = atomicCompareExchangeWeak(&group_bins[place], 0u, bin + 1u);
    if claim.exchanged || claim.old_value == bin + 1u {
        atomicAdd(&group_limbs[4u * place], limbs.x);
        atomicAdd(&group_limbs[4u * place + 1u], limbs.y);
        atomicAdd(&group_limbs[4u * place + 2u], limbs.z);
        atomicAdd(&group_limbs[4u * place + 3u], limbs.w);
    } else {
        for (var limb = 0u; limb < 4u; limb++) {
            add_limb(bin, limb, limbs[limb]);
        }
    }
}

// Pairs have the first PAIR_SUMS, and each wall then has WALL_SUMS. sums.rs reads them in this order.
fn tally(event: u32) {
    let second = events[event].parents.y;
    let at_wall = WALLED && second >= FIRST_BOUNDARY;
    let first_sum = select(0u, PAIR_SUMS + (second - FIRST_BOUNDARY) * WALL_SUMS, at_wall);
    let push_and_energy = events[event].effect[0];
    atomicAdd(&group_counts[u32(at_wall)], 1u);
    add_term(first_sum, push_and_energy.xy);
    if !WALLED || ROUGH {
        add_term(first_sum + 2u, events[event].effect[1].xy);
    }
    if !WALLED {
        add_term(3u, events[event].effect[1].zw);
    }
    if LOSSY {
        let integral_and_guard = events[event].effect[2];
        add_term(first_sum + 1u, push_and_energy.zw);
        add_term(4u, integral_and_guard.xy);
        add_term(5u, integral_and_guard.zw);
        atomicAdd(&group_counts[2], u32(!is_zero(integral_and_guard.zw)));
    }
}

fn keep_if_last(index: u32) {
    let leg = leg_at(index);
    if leg.next == NONE && leg.ball != NONE {
        let slot = slot_of(index, leg);
        flights[home_of(slot, leg_at(slot))] = flights[index];
        atomicAdd(&group_counts[3], 1u);
    }
}

fn is_committed(event: u32) -> bool {
    return event < clock.committed_events && atomicLoad(&events[event].is_live) != 0u;
}

@compute @workgroup_size(GROUP)
fn commit(invocation: Invocation) {
    let item = item_of(invocation);
    let local = invocation.local;
    first_bin = item / GROUP % SUM_COPIES * SUMS * BINS;
    atomicStore(&group_bins[local / 4u], 0u);
    atomicStore(&group_limbs[local], 0);
    clear_group_counts(local);
    if item < cell_quad_count() {
        cell_quads[item] = vec4(0u);
    }
    if is_committed(item) {
        tally(item);
        keep_if_last(setup.pool + 2u * item);
        keep_if_last(setup.pool + 2u * item + 1u);
    }
    workgroupBarrier();
    let amount = atomicLoad(&group_limbs[local]);
    if amount != 0 {
        add_limb(atomicLoad(&group_bins[local / 4u]) - 1u, local % 4u, amount);
    }
    if local < 4u && atomicLoad(&group_counts[local]) != 0u {
        atomicAdd(&clock.collisions[local], atomicLoad(&group_counts[local]));
    }
}

// Lists the last window's events, in any order.
@compute @workgroup_size(GROUP)
fn write_journal(invocation: Invocation) {
    let event = item_of(invocation);
    if !is_committed(event) {
        return;
    }
    let own = unpacked(flights[setup.pool + 2u * event]);
    var record = Record(own.time, depth_in(own.counters), own.id, vec2(0u), events[event].parents.y);
    if record.partner < FIRST_BOUNDARY {
        let other = unpacked(flights[setup.pool + 2u * event + 1u]);
        let boxes = boxes_in(minus(own.position, other.position));
        let image = vec2(low_bits(boxes.x, 0), low_bits(boxes.y, 0));
        record.ball = min(own.id, other.id);
        record.partner = max(own.id, other.id);
        record.image = select(0u - image, image, own.id < other.id);
    }
    journal[atomicAdd(&clock.records, 1u)] = record;
}
