// What the invocations of a workgroup do together, and the sizes of dispatches.

// Large dispatches have several rows of workgroups.
struct Invocation {
    @builtin(global_invocation_id) global: vec3u,
    @builtin(local_invocation_index) local: u32,
}

// Additions to one address queue up, so a workgroup counts here and then adds once.
var<workgroup> group_counts: array<atomic<u32>, 4>;
// What it has then been given: places in lists.
var<workgroup> group_shares: vec2u;

fn item_of(invocation: Invocation) -> u32 {
    return invocation.global.y * (ROW * GROUP) + invocation.global.x;
}

fn clear_group_counts(local: u32) {
    if local < 4u {
        atomicStore(&group_counts[local], 0u);
    }
    workgroupBarrier();
}

fn take_group_count(index: u32) -> u32 {
    return atomicExchange(&group_counts[index], 0u);
}

fn clear_dispatch(dispatch: u32) {
    atomicStore(&dispatch_sizes[4u * dispatch], 0u);
    atomicStore(&dispatch_sizes[4u * dispatch + 1u], 0u);
}

fn grow_dispatch(dispatch: u32, items: u32, group: u32) {
    let groups = (items + group - 1u) / group;
    atomicMax(&dispatch_sizes[4u * dispatch], min(groups, ROW));
    atomicMax(&dispatch_sizes[4u * dispatch + 1u], (groups + ROW - 1u) / ROW);
    atomicStore(&dispatch_sizes[4u * dispatch + 2u], 1u);
}

// A buffer cannot both size a dispatch and be bound to it, so the stages of a round take two in turn. Each sizes the
// next, which has at least the invocation that keeps the books, and clears the other two sizes for later.
fn announce(next: u32, items: u32) {
    grow_dispatch(next, max(items, 1u), GROUP);
    clear_dispatch((next + 1u) % 3u);
    clear_dispatch((next + 2u) % 3u);
}
