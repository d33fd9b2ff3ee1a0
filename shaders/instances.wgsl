// Free motion for the picture: flies each ball from its last collision to the frame's time, and
// writes the instance that is drawn. Lengths are in pixels from the middle of the picture, and
// each flight's age is its unit of time.

struct Sprite {
    x: f32,
    y: f32,
    vx: f32,
    vy: f32,
    gravity: f32,
    radius: f32,
    color: u32,
}

struct Instance {
    centre: vec2f,
    radius: f32,
    color: u32,
}

@group(0) @binding(0) var<storage, read> sprites: array<Sprite>;
@group(0) @binding(1) var<storage, read_write> instances: array<Instance>;

@compute @workgroup_size(WORKGROUP)
fn fly(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&sprites) {
        let sprite = sprites[id.x];
        let centre = vec2(sprite.x, sprite.y) + vec2(sprite.vx, sprite.vy - 0.5 * sprite.gravity);
        instances[id.x] = Instance(centre, sprite.radius, sprite.color);
    }
}
