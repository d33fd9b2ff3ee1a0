// Step 2a, for both GPU backends: turns each cell's count of balls into its first slot. It takes
// three passes, over chunks of cells and bundles of chunks, and no barrier, since barriers are very
// slow on software drivers. `chunks_of` gives a grid's first chunk and how many it has.

const QUADS = CHUNK / 4u;

@compute @workgroup_size(WORKGROUP)
fn sum_chunks(@builtin(global_invocation_id) id: vec3u) {
    let chunks = chunks_of(id.y);
    if id.x >= chunks.y {
        return;
    }
    let chunk = chunks.x + id.x;
    var total = vec4(0u);
    for (var quad = 0u; quad < QUADS; quad++) {
        total += cell_quads[chunk * QUADS + quad];
    }
    chunk_ends[chunk] = total.x + total.y + total.z + total.w;
}

@compute @workgroup_size(WORKGROUP)
fn sum_bundles(@builtin(global_invocation_id) id: vec3u) {
    let chunks = chunks_of(id.y);
    var total = 0u;
    for (var chunk = id.x * BUNDLE; chunk < min(id.x * BUNDLE + BUNDLE, chunks.y); chunk++) {
        total += chunk_ends[chunks.x + chunk];
        chunk_ends[chunks.x + chunk] = total;
    }
}

@compute @workgroup_size(WORKGROUP)
fn start_cells(@builtin(global_invocation_id) id: vec3u) {
    let chunks = chunks_of(id.y);
    if id.x >= chunks.y {
        return;
    }
    let chunk = chunks.x + id.x;
    var total = 0u;
    if id.x > 0u {
        total = chunk_ends[chunk - 1u];
    }
    for (var end = BUNDLE; end < id.x; end += BUNDLE) {
        total += chunk_ends[chunks.x + end - 1u];
    }
    for (var quad = chunk * QUADS; quad < (chunk + 1u) * QUADS; quad++) {
        let count = cell_quads[quad];
        cell_quads[quad] = total + vec4(0u, count.x, count.x + count.y, count.x + count.y + count.z);
        total += count.x + count.y + count.z + count.w;
    }
    if id.x + 1u == chunks.y {
        cell_quads[(chunk + 1u) * QUADS] = vec4(total);
    }
}
