//! Galperin's way to count π: a ball 100ⁿ times heavier pushes a light one against a wall, and the
//! number of collisions is the first n + 1 digits of π.
//!
//!     cargo run --release --example pi

use carom::glam::dvec2;
use carom::{Ball, Goal, Options, Scene, Simulation, World};

fn main() -> carom::Result<()> {
    for digits in 1..=7 {
        let light = Ball { position: dvec2(3.0, 5.0), ..Ball::default() };
        let heavy =
            Ball { position: dvec2(6.0, 5.0), velocity: dvec2(-1.0, 0.0), mass: 100f64.powi(digits - 1), ..light };
        // The far wall is out of reach.
        let scene = Scene::new(World::walled(dvec2(1e4, 10.0)), vec![light, heavy]);
        let mut simulation = Simulation::new(scene, &Options::default())?;

        let mut count = 0;
        while simulation.next_collision(Goal::until(1e3))?.is_some() {
            count += 1;
        }
        println!("mass ratio {:5e}: {count} collisions", heavy.mass);
    }
    Ok(())
}
