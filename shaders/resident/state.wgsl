// The buffers of `gpu-resident`. docs/architecture.md explains the relaxation.
//
// A ball's path through the window is a chain of legs, one for each flight. The first legs are the balls' slots in
// cell order. Each event begins two more in the pool, whose flights have the same numbers.
//
// Legs are straight, since they are seen from a frame that falls and drifts with the balls. Time runs from 0 to 1 over
// the window. A place is a share of the fold, in 32 bits that wrap around. The fold is the periodic box, or any length
// that brings distant balls into one grid.

struct Setup {
    // 1 / the fold's size.
    folds: vec4u,
    frame_velocity: vec4u,
    until: Real,
    longest_window: Real,
    // One step of a place, in the unit of a leg's velocity and radius.
    grain: vec2f,
    cells: vec2u,
    blocks: vec2u,
    // Coarse bounds leave out this many low bits.
    coarse_bits: vec2u,
    // Lengths times 2 to this power are in that unit.
    length_power: i32,
    chunks: u32,
    balls: u32,
    // The first leg of the pool. It is even, so an event's two differ in their last bit.
    pool: u32,
    event_room: u32,
    candidate_room: u32,
    depth_limit: u32,
    // The batch stops short of this many ball collisions, and after this many windows.
    most_collisions: u32,
    most_windows: u32,
}

// What a search has to do.
struct Agenda {
    first_new_leg: u32,
    new_legs: u32,
    lengthened: u32,
    waiting: u32,
}

// Totals over a batch.
struct WorkCounts {
    rounds: Wide,
    searches: Wide,
    tests: Wide,
    glances: Wide,
    candidates: Wide,
    events: Wide,
}

// One invocation of a dispatch may change a plain member, if no other reads it.
struct Clock {
    start: Real,
    end: Real,
    // Of the next window, and the most that it may have after a setback.
    length: Real,
    ceiling: Real,
    // Times are multiplied by 2 to this power to fit an f32, as the window's length and its end are here.
    time_power: i32,
    duration: f32,
    age: f32,
    relaxing: u32,
    agenda: Agenda,
    round: u32,
    // Events that earlier rounds began, and those of the window that is to be committed.
    old_events: u32,
    committed_events: u32,
    setbacks_running: u32,
    // These count one window: rounds too large for one workgroup, searches, and the longest list of candidates.
    wide_rounds: u32,
    searches: u32,
    most_candidates: u32,
    // And these one batch.
    halt: u32,
    windows: u32,
    setbacks: u32,
    most_wide_rounds: u32,
    work: WorkCounts,
    // The lengths of the lists.
    candidates: atomic<u32>,
    waiting: atomic<u32>,
    lengthened: atomic<u32>,
    events: atomic<u32>,
    // Legs and swept bounds that the window's searches have read.
    tests: atomic<u32>,
    glances: atomic<u32>,
    // Set when the window cannot be finished.
    trouble: atomic<u32>,
    records: atomic<u32>,
    // Ball, wall and guarded collisions, and balls with a new flight.
    collisions: array<atomic<u32>, 4>,
    // The sums; each slot's claim; and for each block of the fold, the bits of the reach of the legs that touch it.
    counters: array<atomic<u32>>,
}

struct Leg {
    // Where the straight line is at time 0.
    place: vec2u,
    velocity: vec2f,
    // Includes a margin for all rounding.
    radius: f32,
    end: f32,
    next: u32,
    // NEAR_WALL, plus the number of a first leg's flight or of a later leg's slot. NONE for a leg that is not used.
    ball: u32,
}

struct Event {
    // The legs that it ends. The second is FIRST_BOUNDARY plus the side for a wall.
    parents: vec2u,
    // The events that ended those before, if it is this one's job to cancel them.
    replaced: vec2u,
    time: f32,
    // The next on a stack of events that are being cancelled.
    following: u32,
    is_live: atomic<u32>,
    effect: array<vec4u, 3>,
}

// Two legs that may touch, or a leg and WALLS, or an event and CANCEL.
struct Candidate {
    legs: vec2u,
    // They do not touch before this.
    time: f32,
}

// A rectangle that may wrap around.
struct Bounds {
    low: vec2u,
    size: vec2u,
}

struct Record {
    time: Real,
    depth: u32,
    ball: u32,
    image: vec2u,
    partner: u32,
}

const NONE = 0xffffffffu;
const WALLS = FIRST_BOUNDARY;
const CANCEL = NONE;
const NEAR_WALL = 0x80000000u;
// More than the rounding of a time.
const TICK = 1e-6;
// Some drivers silently end loops after 65,535 iterations, which neighbouring lanes share.
const MOST_STEPS = 3000u;

// WebGPU promises eight storage buffers. Where two names share a binding, no kernel uses both.
@group(0) @binding(1) var<uniform> setup: Setup;
@group(0) @binding(2) var<storage, read_write> clock: Clock;
@group(0) @binding(3) var<storage, read_write> flights: array<StoredFlight>;
@group(0) @binding(4) var<storage, read_write> legs: array<array<vec4u, 2>>;
@group(0) @binding(5) var<storage, read_write> events: array<Event>;
// By slot: coarse bounds that hold the disc on all of the ball's legs.
@group(0) @binding(6) var<storage, read_write> swept_bounds: array<vec2u>;
// This round's candidates, those that wait for the next, and the legs that have been lengthened.
@group(0) @binding(7) var<storage, read_write> lists: array<vec4u>;
@group(0) @binding(7) var<storage, read_write> chunk_ends: array<u32>;
@group(0) @binding(7) var<storage, read_write> journal: array<Record>;
// Each cell's count of balls, and then its first slot. After the cells come the masses of a rough world, by id.
@group(0) @binding(8) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(8) var<storage, read_write> cells: array<u32>;
@group(0) @binding(8) var<storage, read_write> cell_quads: array<vec4u>;
// Four words for each of the constants that start with DISPATCH.
@group(1) @binding(0) var<storage, read_write> dispatch_sizes: array<atomic<u32>>;

fn leg_at(index: u32) -> Leg {
    let line = legs[index][0];
    let rest = legs[index][1];
    return Leg(line.xy, bitcast<vec2f>(line.zw), bitcast<f32>(rest.x), bitcast<f32>(rest.y), rest.z, rest.w);
}

fn store_end(index: u32, leg: Leg, end: f32, next: u32) {
    legs[index][1] = vec4(bitcast<u32>(leg.radius), bitcast<u32>(end), next, leg.ball);
}

fn store_leg(index: u32, leg: Leg) {
    legs[index][0] = vec4(leg.place, bitcast<vec2u>(leg.velocity));
    store_end(index, leg, leg.end, leg.next);
}

fn slot_of(index: u32, leg: Leg) -> u32 {
    return select(leg.ball & ~NEAR_WALL, index, index < setup.pool);
}

// Where the leg's flight is.
fn home_of(index: u32, leg: Leg) -> u32 {
    return select(index, leg.ball & ~NEAR_WALL, index < setup.pool);
}

// The event that began a leg of the pool.
fn birth_of(index: u32) -> u32 {
    return (index - setup.pool) / 2u;
}

fn is_live(index: u32) -> bool {
    return index < setup.pool || atomicLoad(&events[birth_of(index)].is_live) != 0u;
}

// True for the one invocation that must then cancel all that follows from the event.
fn kill(event: u32) -> bool {
    return atomicExchange(&events[event].is_live, 0u) != 0u;
}

fn candidate_at(entry: u32) -> Candidate {
    let stored = lists[entry];
    return Candidate(stored.xy, bitcast<f32>(stored.z));
}

fn first_waiting() -> u32 {
    return setup.candidate_room;
}

fn first_lengthened() -> u32 {
    return 2u * setup.candidate_room;
}

fn claim_index(slot: u32) -> u32 {
    return SUM_WORDS + slot;
}

fn first_block() -> u32 {
    return SUM_WORDS + setup.balls;
}

fn give_up() {
    atomicStore(&clock.trouble, 1u);
}

fn has_given_up() -> bool {
    return atomicLoad(&clock.trouble) != 0u;
}
