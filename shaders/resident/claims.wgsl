// A candidate claims its two balls. It is worked out in a round in which it is the earliest for both.

// From the top: the round, how early it is, a hash that breaks ties, and TAKEN.
const TAKEN = 1u;
const HASH_BITS = 4u;
const TIME_BITS = 19u;
const MOST_ROUNDS = (1u << (31u - HASH_BITS - TIME_BITS)) - 2u;

fn claim_of(candidate: Candidate) -> u32 {
    let earliness = u32((1.0 - min(candidate.time, 1.0)) * f32((1u << TIME_BITS) - 1u));
    let hash = ((candidate.legs.x * 0x9e3779b1u) ^ (candidate.legs.y + clock.round)) * 0x85ebca6bu;
    return (((((clock.round + 1u) << TIME_BITS) | earliness) << HASH_BITS) | (hash >> (32u - HASH_BITS))) << 1u;
}

// Where its claims are, the lower first. A wall's candidate has one, twice.
fn claim_indices(candidate: Candidate) -> vec2u {
    let pair = vec2(candidate.legs.x, select(candidate.legs.y, candidate.legs.x, candidate.legs.y == WALLS));
    let first = slot_of(pair.x, leg_at(pair.x));
    let second = slot_of(pair.y, leg_at(pair.y));
    return vec2(claim_index(min(first, second)), claim_index(max(first, second)));
}

fn enter(entry: u32, candidate: Candidate) {
    if entry >= setup.candidate_room {
        give_up();
        return;
    }
    lists[entry] = vec4(candidate.legs, bitcast<u32>(candidate.time), 0u);
    if candidate.legs.y != CANCEL {
        let indices = claim_indices(candidate);
        atomicMax(&clock.counters[indices.x], claim_of(candidate));
        atomicMax(&clock.counters[indices.y], claim_of(candidate));
    }
}

// Equal claims may compete. Taking the lower ball first lets at least one of them win.
fn wins(candidate: Candidate) -> bool {
    let indices = claim_indices(candidate);
    let claim = claim_of(candidate);
    return atomicLoad(&clock.counters[indices.y]) == claim
        && atomicLoad(&clock.counters[indices.x]) == claim
        && atomicOr(&clock.counters[indices.x], TAKEN) == claim
        && (indices.x == indices.y || atomicOr(&clock.counters[indices.y], TAKEN) == claim);
}
