// Free motion for the picture, from the flights where they are.

struct Disc {
    centre: vec2f,
    radius: f32,
    color: u32,
}

@group(0) @binding(1) var<uniform> time: vec4u;
@group(0) @binding(2) var<storage, read> flights: array<StoredFlight>;
// By id.
@group(0) @binding(3) var<storage, read> colors: array<u32>;
@group(0) @binding(4) var<storage, read_write> discs: array<Disc>;

@compute @workgroup_size(GROUP)
fn place_discs(@builtin(global_invocation_id) id: vec3u) {
    let ball = id.y * (ROW * GROUP) + id.x;
    if ball < arrayLength(&discs) {
        let flight = unpacked(flights[ball]);
        let position = position_at(flight, time.xy);
        let boxes = times_each(position, vector_of(law.inverse_period));
        let centre = minus(position, times_each(Vector(whole_below(boxes.x), whole_below(boxes.y)), vector_of(law.size)));
        discs[ball] = Disc(vec2(narrow(centre.x, 0), narrow(centre.y, 0)), narrow(flight.radius, 0), colors[flight.id]);
    }
}
