//! Colours for balls too small to tell apart. Mixed colours would blur into grey; stripes show how the balls mix.

use glam::{DVec2, DVec3};

use crate::{Ball, Color, Snapshot};

/// With more balls than this, one has only a few pixels of a window.
const MOST_DISTINCT: usize = 20_000;
const STRIPES: f64 = 12.0;
/// Neighbours differ in lightness as well as in hue.
const ORDER: [usize; 6] = [0, 1, 2, 4, 3, 5];
/// The box is cut into this many patches each way, to see whether its own colours make a pattern.
const PATCHES: usize = 12;
/// Mean colours that differ by less than this, out of 255, look alike. Chance stays below it.
const ALIKE: f64 = 40.0;
/// The mean colour of fewer balls than this is mostly chance.
const LEAST_IN_PATCH: f64 = 100.0;

/// Where the ball is, from 0 to just under 1 each way.
fn share_of_box(snapshot: &Snapshot, ball: &Ball) -> DVec2 {
    let world = snapshot.world();
    (world.wrap(ball.position).0 / world.size).clamp(DVec2::ZERO, DVec2::splat(1f64.next_down()))
}

/// By id, the colour of the stripe in which each ball lies.
pub(super) fn stripes(snapshot: &Snapshot) -> Vec<Color> {
    let mut colors: Vec<_> = snapshot.labels.iter().map(|label| label.0).collect();
    for flight in &snapshot.flights {
        let stripe = (share_of_box(snapshot, &snapshot.ball_of(flight)).x * STRIPES) as usize;
        colors[flight.id as usize] = Color::PALETTE[ORDER[stripe % ORDER.len()]];
    }
    colors
}

/// Whether the balls are so many, and their own colours so even, that a picture of them would show nothing.
pub(crate) fn is_featureless(snapshot: &Snapshot) -> bool {
    if snapshot.ball_count() <= MOST_DISTINCT || snapshot.species().len() > 1 {
        return false;
    }
    let mut patches = [(DVec3::ZERO, 0.0); PATCHES * PATCHES];
    for ball in snapshot.flights.iter().map(|flight| snapshot.ball_of(flight)) {
        let cell = share_of_box(snapshot, &ball) * PATCHES as f64;
        let (sum, count) = &mut patches[cell.y as usize * PATCHES + cell.x as usize];
        *sum += DVec3::from(ball.color.0.map(f64::from));
        *count += 1.0;
    }
    let mean = patches.iter().map(|patch| patch.0).sum::<DVec3>() / snapshot.ball_count() as f64;
    patches.iter().all(|&(sum, count)| count < LEAST_IN_PATCH || (sum / count - mean).abs().max_element() < ALIKE)
}
