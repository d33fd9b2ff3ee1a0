//! Places a mixture that is too dense to scatter: it starts smaller, and grows.

use std::f64::consts::PI;

use glam::DVec2;

use super::Scene;
use super::region::Patch;
use super::scatter::{MAX_RELOCATIONS, scatter};
use crate::Ball;
use crate::physics::{Growth, Law, Obstacle, Random, World};

/// The balls start at this share of their radius, which is a quarter less area.
const FIRST_SIZE: f64 = 0.87;
/// They end this much larger than wanted, so that rounding leaves no overlap.
const SPARE: f64 = 1e-6;
/// The speeds of the edges, over that of the balls. Each takes ten times as long as the last, and packs two sizes
/// about 0.01 denser.
const PACES: [f64; 2] = [5e-3, 5e-4];
/// The slower pace is not tried if the faster one falls short by more than this share of the area.
const HOPELESS: f64 = 0.025;

/// Runs a scene that grows until it has arrived, and gives its balls; or else the share of the wanted area at which
/// they would jam. Running is not this folder's business.
pub(crate) type Grower = fn(Scene) -> Result<Vec<Ball>, f64>;

/// As [`scatter`].
pub(super) fn compact(
    law: &Law,
    patch: Patch,
    balls: &mut [Ball],
    fixed: &[Ball],
    random: &mut Random,
    grow: Grower,
) -> bool {
    let small =
        |ball: &Ball| Ball { radius: FIRST_SIZE * ball.radius, velocity: random.direction(), ..Ball::default() };
    let mut start: Vec<_> = balls.iter().map(small).collect();
    if !scatter(law, patch, &mut start, fixed, MAX_RELOCATIONS, random) {
        return false;
    }
    let pegs =
        fixed.iter().map(|ball| Obstacle { ends: [ball.position; 2], radius: ball.radius, ..Obstacle::default() });
    let plain = law.obstacles.iter().map(|&obstacle| Obstacle { restitution: None, friction: None, ..obstacle });
    let obstacles = plain.chain(pegs).chain(patch.fences(law)).collect();
    let world = World { periodic: law.periodic, obstacles, ..World::walled(law.size) };
    let radius = start.iter().map(|ball| ball.radius).sum::<f64>() / start.len() as f64;
    let area: f64 = balls.iter().map(|ball| PI * (ball.radius * (1.0 + SPARE)).powi(2)).sum();
    for pace in PACES {
        let growth = Some(Growth { rate: pace / radius, to: Some(area / DVec2::element_product(law.size)) });
        match grow(Scene::new(World { growth, ..world.clone() }, start.clone())) {
            Ok(grown) => {
                balls.iter_mut().zip(grown).for_each(|(ball, grown)| ball.position = law.wrap(grown.position).0);
                return true;
            }
            Err(share) if share < 1.0 - HOPELESS => break,
            Err(_) => {}
        }
    }
    false
}
