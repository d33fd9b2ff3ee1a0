// Step 2b: lists every pair whose free paths may touch while both are in their fat bounds. A ball looks
// only ahead of itself in slot order, and across periodic edges only at images above (0, 0), since
// its partner would find the same pair from the other side.

// Some drivers silently end loops after 65,535 iterations, which neighbouring lanes share.
const MOST_STEPS = 2000u;

@compute @workgroup_size(WORKGROUP)
fn search(@builtin(global_invocation_id) id: vec3u) {
    search_ahead(id.xy);
    if id.x % WORKGROUP == 0u {
        atomicAdd(&tiles[id.y].searched, 1u);
    }
}

// Of the slot `id.x` in the tile `id.y`.
fn search_ahead(id: vec2u) {
    let tile = &tiles[id.y];
    let first_ball = (*tile).first_ball;
    if id.x >= (*tile).balls || slots[first_ball + id.x].duration < 0.0 {
        return;
    }
    let me = slots[first_ball + id.x];
    let grid = (*tile).grid;
    let first_cell = (*tile).first_cell;
    let place = vec2(me.proxy.x, me.proxy.y);
    let velocity = vec2(me.proxy.vx, me.proxy.vy);
    let swept = outward(place) + me.proxy.radius + max(outward(velocity), vec4(0.0)) * me.duration;

    let wraps = grid.period > vec2(0.0);
    let fence = select(vec4(0.0), grid.fence, wraps.xyxy);
    let period = select(vec2(1.0), grid.period, wraps);
    let first_image = select(vec2(0), vec2i(ceil((-fence.xy - swept.zw) / period)), wraps);
    let last_image = select(vec2(0), vec2i(floor((fence.zw + swept.xy) / period)), wraps);

    // One flat loop over images, rows and the two parts of a row that the fold of the grid cuts.
    var image = vec2(0);
    var shift = vec2(0.0);
    var radius = me.proxy.radius;
    var first = cell_at(vec2(-swept.x - REACH, place.y));
    var last = cell_at(swept.zw + REACH);
    var cell = cell_number(grid, cell_at(place));
    var cells_end = cell + u32(last.x - cell_at(place).x + 1);
    var begin = id.x + 1u;
    var steps = 0u;
    loop {
        let end = cells[first_cell + min(cells_end, grid.mask + 1u)];
        steps += 1u + max(end, begin) - begin;
        if steps > MOST_STEPS {
            atomicStore(&(*tile).crowded, 1u);
            return;
        }
        for (var other = begin; other < end; other++) {
            let proxy = slots[first_ball + other].proxy;
            let time = contact_delay(vec2(proxy.x, proxy.y) - (place + shift), vec2(proxy.vx, proxy.vy) - velocity, radius + proxy.radius);
            if time <= me.duration && other != id.x {
                let index = atomicAdd(&(*tile).pairs, 1u);
                if index < (*tile).pair_room {
                    let packed = (u32(-image.x) & 0xffffu) | (u32(-image.y) << 16u);
                    pairs[(*tile).first_pair + index] = Pair(id.x, other, time, packed);
                }
            }
        }

        if cells_end > grid.mask + 1u {
            cell = 0u;
            cells_end -= grid.mask + 1u;
        } else {
            first.y += 1;
            if first.y > last.y {
                image = select(vec2(image.x + 1, image.y), vec2(first_image.x, image.y + 1), image.x >= last_image.x);
                if image.y > last_image.y {
                    return;
                }
                shift = vec2f(image) * grid.period;
                let rounding = SLOP * (abs(shift.x) + abs(shift.y));
                let around = swept + outward(shift) + (rounding + REACH);
                radius = me.proxy.radius + rounding;
                first = cell_at(-around.xy);
                last = cell_at(around.zw);
            }
            cell = cell_number(grid, first);
            cells_end = cell + u32(last.x - first.x + 1);
        }
        begin = cells[first_cell + cell];
    }
}
