// Step 1: flies each ball as if it hit nothing, until the window ends or the ball leaves its fat bounds,
// which is its cell grown by REACH. Also counts the balls of each cell.

@compute @workgroup_size(WORKGROUP)
fn fly(@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u) {
    let tile = &tiles[group.y];
    if id.x >= (*tile).balls {
        return;
    }
    let ball = (*tile).first_ball + id.x;
    let proxy = proxy_of(group.y, id.x);
    let grid = (*tile).grid;
    let place = vec2(proxy.x, proxy.y);
    let cell = cell_at(place);

    let size = vec2(1.0 / f32(COLUMNS), 1.0);
    let fat_bounds = min(vec4(-vec2f(cell) * size, vec2f(cell + 1) * size) + REACH, grid.fence);
    // The margin keeps this leg from ending before the CPU's, however each of them rounds.
    let margin = SLOP * (abs(proxy.x) + abs(proxy.y) + 4.0);
    let room = fat_bounds + margin - (outward(place) + proxy.radius);
    let times = min(room, vec4(1e9)) / max(outward(vec2(proxy.vx, proxy.vy)), vec4(1e-20));
    let duration = min(1.0, min(min(times.x, times.y), min(times.z, times.w)));

    let number = cell_number(grid, cell);
    let rank = atomicAdd(&counts[(*tile).first_cell + number], 1u);
    flown[ball] = Flown(number, rank, select(duration, -1.0, any(room < vec4(0.0))));
}
