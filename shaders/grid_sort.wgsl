// Step 2a: a counting sort of each tile's balls by cell, around the prefix sum.

fn chunks_of(tile: u32) -> vec2u {
    return vec2(tiles[tile].first_cell, tiles[tile].grid.mask + 1u) / CHUNK;
}

@compute @workgroup_size(WORKGROUP)
fn scatter(@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u) {
    let tile = &tiles[group.y];
    if id.x >= (*tile).balls {
        return;
    }
    let ball = (*tile).first_ball + id.x;
    let path = flown[ball];
    let slot = (*tile).first_ball + cells[(*tile).first_cell + path.cell] + path.rank;
    slots[slot] = Slot(proxy_of(group.y, id.x), path.duration);
    order[slot] = id.x;
}
