// The buffers of the broad phase, for a batch of tiles. The host puts the shared constants in front.
// Lengths are in cells, and time runs from 0 to 1 over the window.

struct Grid {
    fence: vec4f,
    period: vec2f,
    stride: i32,
    offset: i32,
    mask: u32,
}

struct Tile {
    grid: Grid,
    first_ball: u32,
    balls: u32,
    first_cell: u32,
    first_pair: u32,
    pair_room: u32,
    // May pass `pair_room`; the host then makes more room and runs the batch again.
    pairs: atomic<u32>,
    // Set when a ball has too many neighbours; the host then searches this tile itself.
    crowded: atomic<u32>,
    // Workgroups that have ended the search. The host trusts the pairs only if all have.
    searched: atomic<u32>,
}

// A ball's free path. The radius includes a margin for all rounding in these shaders.
struct Proxy {
    x: f32,
    y: f32,
    vx: f32,
    vy: f32,
    radius: f32,
}

struct Flown {
    cell: u32,
    // Among the balls of its cell.
    rank: u32,
    // How long it stays in its fat bounds; negative if it never was in them.
    duration: f32,
}

struct Slot {
    proxy: Proxy,
    duration: f32,
}

struct Pair {
    slot: u32,
    other: u32,
    time: f32,
    image: u32,
}

@group(0) @binding(0) var<storage, read_write> tiles: array<Tile>;
// For each tile, five arrays: one for each field of its proxies.
@group(0) @binding(1) var<storage, read_write> proxies: array<f32>;
@group(0) @binding(2) var<storage, read_write> flown: array<Flown>;
// First the number of balls in each cell, then each cell's first slot. Only the counting needs
// atomics, and no kernel uses two of the names.
@group(0) @binding(3) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> cells: array<u32>;
@group(0) @binding(3) var<storage, read_write> cell_quads: array<vec4u>;
@group(0) @binding(4) var<storage, read_write> chunk_ends: array<u32>;
@group(0) @binding(5) var<storage, read_write> slots: array<Slot>;
@group(0) @binding(6) var<storage, read_write> order: array<u32>;
@group(0) @binding(7) var<storage, read_write> pairs: array<Pair>;

// Every kernel runs with the tile as the y of its workgroup.

fn proxy_of(tile: u32, member: u32) -> Proxy {
    let step = tiles[tile].balls;
    let first = 5u * tiles[tile].first_ball + member;
    return Proxy(proxies[first], proxies[first + step], proxies[first + 2u * step], proxies[first + 3u * step], proxies[first + 4u * step]);
}

fn cell_at(place: vec2f) -> vec2i {
    return vec2i(floor(clamp(place, vec2(-FARTHEST), vec2(FARTHEST)) * vec2(f32(COLUMNS), 1.0)));
}

fn cell_number(grid: Grid, cell: vec2i) -> u32 {
    return (u32(cell.y) * u32(grid.stride) + u32(cell.x) + u32(grid.offset)) & grid.mask;
}

// Rectangles are (-min.x, -min.y, max.x, max.y). This is how one changes when it moves by `by`.
fn outward(by: vec2f) -> vec4f {
    return vec4(-by, by);
}
