//! One sample of how the balls are spread over speed, place and species.

use glam::DVec2;

use crate::physics::Law;
use crate::{Ball, Snapshot};

pub(crate) const SPEED_BINS: usize = 50;
pub(super) const PROFILE_BINS: usize = 40;

fn heat(law: &Law, ball: &Ball) -> f64 {
    0.5 * ball.mass * (ball.velocity - law.drift).length_squared()
}

/// The mean of ½mv² for each species, if there are several.
pub(super) fn species_temperatures(snapshot: &Snapshot) -> Vec<f64> {
    if snapshot.species().len() < 2 {
        return Vec::new();
    }
    let balls = snapshot.balls();
    let law = &snapshot.law;
    let mut sums = vec![DVec2::ZERO; snapshot.species().len()];
    balls.iter().for_each(|ball| sums[usize::from(ball.species)] += DVec2::new(heat(law, ball), 1.0));
    sums.iter().map(|sum| sum.x / sum.y).collect()
}

/// A histogram reaches this many times the root of the mean square speed.
const SPEED_RANGE: f64 = 3.0;

/// A speed that few balls pass at a kT of 1.
pub(crate) fn reduced_top_speed(snapshot: &Snapshot) -> f64 {
    let [lightness] = crate::state::sums(&snapshot.flights, |flight| [1.0 / snapshot.law.mass(flight)]);
    SPEED_RANGE * (2.0 * lightness / snapshot.ball_count().max(1) as f64).sqrt()
}

/// A speed that few balls will pass, even after a fall or a hot wall.
pub(crate) fn top_speed(law: &Law, balls: &[Ball]) -> f64 {
    let mean = |of: &dyn Fn(&Ball) -> f64| balls.iter().map(of).sum::<f64>() / balls.len() as f64;
    let walls = law.walls.iter().filter_map(|wall| wall.temperature).fold(0.0, f64::max);
    let temperature = mean(&|ball| heat(law, ball) + ball.mass * law.gravity.abs() * ball.position.y / 2.0).max(walls);
    let top = SPEED_RANGE * (2.0 * temperature * mean(&|ball| 1.0 / ball.mass)).sqrt();
    if top > 0.0 { top } else { 1.0 }
}

/// The density of speeds in each bin up to `top`, and then Maxwell's for these masses at this temperature.
pub(crate) fn speeds(law: &Law, balls: &[Ball], top: f64, temperature: f64) -> Vec<f64> {
    let width = top / SPEED_BINS as f64;
    let mut bins = vec![0.0; 2 * SPEED_BINS];
    for bin in
        balls.iter().map(|ball| ((ball.velocity - law.drift).length() / width) as usize).filter(|&bin| bin < SPEED_BINS)
    {
        bins[bin] += 1.0 / (width * balls.len() as f64);
    }
    let masses = balls.iter().step_by((balls.len() / 1000) | 1).map(|ball| ball.mass);
    let weight = 1.0 / (width * masses.len() as f64);
    for mass in masses {
        let faster = |edge: usize| libm::exp(-0.5 * mass * (edge as f64 * width).powi(2) / temperature);
        (0..SPEED_BINS).for_each(|bin| bins[SPEED_BINS + bin] += weight * (faster(bin) - faster(bin + 1)));
    }
    bins
}

/// The number of balls in each slice across this axis, and then their heat.
pub(super) fn profile(law: &Law, balls: &[Ball], axis: usize) -> Vec<f64> {
    let mut bins = vec![0.0; 2 * PROFILE_BINS];
    for ball in balls {
        let bin =
            ((law.wrap(ball.position).0[axis] / law.size[axis] * PROFILE_BINS as f64) as usize).min(PROFILE_BINS - 1);
        bins[bin] += 1.0;
        bins[PROFILE_BINS + bin] += heat(law, ball);
    }
    bins
}
