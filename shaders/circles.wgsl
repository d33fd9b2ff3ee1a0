// Step 4: draws instanced, anti-aliased circles, and lines with round ends. Lengths are in pixels
// from the middle of the picture, with y up.

struct Outlook {
    // Clip units a pixel.
    scale: vec2f,
    // For discs, which are in the box's units: the camera, and the box's size on periodic axes.
    centre: vec2f,
    period: vec2f,
    zoom: f32,
    // For circles and lines: from the camera that they were made for to the present one.
    stretch: f32,
    shift: vec2f,
}

@group(0) @binding(0) var<uniform> outlook: Outlook;

struct Varyings {
    @builtin(position) position: vec4f,
    // From the shape's middle, along it and across it.
    @location(0) offset: vec2f,
    // Half its length, and its radius.
    @location(1) @interpolate(flat, either) size: vec2f,
    @location(2) @interpolate(flat, either) color: vec4f,
}

// A smaller shape is drawn at this radius and paler, so that it neither vanishes nor shimmers.
const LEAST_RADIUS = 1.0;

fn corner(vertex: u32) -> vec2f {
    return vec2(f32(vertex & 1u), f32((vertex >> 1u) & 1u)) * 2.0 - 1.0;
}

fn around(vertex: u32, centre: vec2f, radius: f32, color: vec4f) -> Varyings {
    let drawn = max(radius, LEAST_RADIUS);
    let offset = corner(vertex) * (drawn + 0.5);
    let share = radius / drawn;
    return Varyings(vec4((centre + offset) * outlook.scale, 0.0, 1.0), offset, vec2(0.0, drawn), vec4(color.rgb, color.a * share * share));
}

struct Round {
    @location(0) centre: vec2f,
    @location(1) radius: f32,
    @location(2) color: vec4f,
}

@vertex
fn circle(@builtin(vertex_index) vertex: u32, round: Round) -> Varyings {
    return around(vertex, round.centre * outlook.stretch + outlook.shift, round.radius * outlook.stretch, round.color);
}

// Vertices 4 to 15 are the copies of a disc that lies on a periodic edge.
@vertex
fn disc(@builtin(vertex_index) vertex: u32, round: Round) -> Varyings {
    let across = vec2((vertex & 4u) != 0u, (vertex & 8u) != 0u);
    let on_edge = (min(round.centre, outlook.period - round.centre) < vec2(round.radius)) & (outlook.period > vec2(0.0));
    let shift = select(-outlook.period, outlook.period, 2.0 * round.centre < outlook.period) * vec2f(across);
    // One corner four times over covers nothing.
    let shown = select(vertex, 0u, any(across & !on_edge));
    return around(shown, (round.centre + shift - outlook.centre) * outlook.zoom, round.radius * outlook.zoom, round.color);
}

@vertex
fn stroke(
    @builtin(vertex_index) vertex: u32,
    @location(0) start: vec2f,
    @location(1) end: vec2f,
    @location(2) radius: f32,
    @location(3) color: vec4f,
) -> Varyings {
    let half_length = distance(start, end) / 2.0;
    let along = select(vec2(1.0, 0.0), (end - start) / max(2.0 * half_length, 1e-6), half_length > 1e-3);
    let offset = corner(vertex) * vec2(half_length + radius + 0.5, radius + 0.5);
    let place = (start + end) / 2.0 + along * offset.x + vec2(-along.y, along.x) * offset.y;
    return Varyings(vec4((place * outlook.stretch + outlook.shift) * outlook.scale, 0.0, 1.0), offset, vec2(half_length, radius), color);
}

@fragment
fn shade(in: Varyings) -> @location(0) vec4f {
    let from_spine = length(vec2(max(abs(in.offset.x) - in.size.x, 0.0), in.offset.y));
    return vec4(in.color.rgb, in.color.a * saturate(in.size.y + 0.5 - from_spine));
}
