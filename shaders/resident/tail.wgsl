// Most rounds have few candidates, and a dispatch each would leave the GPU idle. So one workgroup loops over them, and
// then ends the window.

// It leaves the rest to the next set of commands once its loops have run this often, well before a driver would end them.
const TAIL_STEPS = 8000u;
// The loops in a stage that `steps` does not count.
const UNCOUNTED_STEPS = 16u;

var<workgroup> group_items: u32;

// Waits for the workgroup's writes to buffers, and gives all its invocations the first one's number.
fn agree_on(local: u32, items: u32) -> u32 {
    if local == 0u {
        group_items = items;
    }
    return workgroupUniformLoad(&group_items);
}

@compute @workgroup_size(GROUP)
fn tail(@builtin(local_invocation_index) local: u32) {
    clear_group_counts(local);
    var spent = 0u;
    loop {
        let goes_on = select_items() <= 2u * TAIL_ITEMS && atomicLoad(&group_counts[3]) < TAIL_STEPS && !has_given_up();
        let candidates = agree_on(local, select(0u, select_items(), goes_on));
        if candidates == 0u {
            break;
        }
        for (var first = 0u; first < candidates; first += GROUP) {
            select_group(first + local, local);
            spent += steps + UNCOUNTED_STEPS;
        }
        storageBarrier();
        let winners = agree_on(local, max(collide_items(), 1u));
        for (var first = 0u; first < winners; first += GROUP) {
            collide_item(first + local);
            spent += UNCOUNTED_STEPS;
        }
        storageBarrier();
        let searches = agree_on(local, max(search_items(), 1u));
        for (var first = 0u; first < searches; first += GROUP) {
            search_group(first + local, local);
            spent += steps + UNCOUNTED_STEPS;
            workgroupBarrier();
        }
        atomicMax(&group_counts[3], spent);
        storageBarrier();
        workgroupBarrier();
    }
    check_loops();
    storageBarrier();
    if local == 0u {
        steer();
    }
}
