// The f32 test that both GPU backends put before the law. Its callers grow the radii by a margin
// for all rounding, so it is never later than the law.

// After any window.
const LATER = 2.0;

// How long a disc at `p`, with velocity `v`, takes to come within `reach` of the origin.
fn contact_delay(p: vec2f, v: vec2f, reach: f32) -> f32 {
    let clearance = dot(p, p) - reach * reach;
    if clearance <= 0.0 {
        return 0.0;
    }
    let opening = dot(p, v);
    let across = p.x * v.y - p.y * v.x;
    let discriminant = dot(v, v) * reach * reach - across * across;
    if opening >= 0.0 || discriminant <= 0.0 {
        return LATER;
    }
    return clearance / (sqrt(discriminant) - opening);
}
