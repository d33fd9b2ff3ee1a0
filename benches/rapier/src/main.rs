//! Runs one walled gas in carom and in rapier2d, a time-stepping game engine, at its default step and at a long one.
//!
//!     cargo run --release --manifest-path benches/rapier/Cargo.toml [BALLS [LONG_STEP]]

use std::time::Instant;

use carom::glam::dvec2;
use carom::{Options, Overrides, Recipe, Result, Scene, Simulation};
use rapier2d::prelude::*;

const TIME: f64 = 50.0;
/// The longest that keeps the worst overlap near 25%.
const LONG_STEP: f32 = 0.12;

fn with_rapier(scene: &mut Scene, step: f32) {
    let mut world = PhysicsWorld::new();
    world.integration_parameters.dt = step;
    world.gravity = Vector::ZERO;
    let size = Vector::new(scene.world.size.x as f32, scene.world.size.y as f32);
    for (normal, corner) in [(Vector::X, Vector::ZERO), (Vector::Y, Vector::ZERO), (-Vector::X, size), (-Vector::Y, size)] {
        let wall = ColliderBuilder::new(SharedShape::halfspace(normal)).restitution(1.0).friction(0.0);
        world.insert(RigidBodyBuilder::fixed().translation(corner), wall);
    }
    let vector = |vector: carom::glam::DVec2| Vector::new(vector.x as f32, vector.y as f32);
    let bodies: Vec<_> = (scene.balls.iter())
        .map(|ball| {
            let body = RigidBodyBuilder::dynamic().translation(vector(ball.position)).linvel(vector(ball.velocity));
            let disc = ColliderBuilder::ball(ball.radius as f32).mass(ball.mass as f32).restitution(1.0).friction(0.0);
            world.insert(body.can_sleep(false), disc).0
        })
        .collect();
    for _ in 0..(TIME / f64::from(world.integration_parameters.dt)).round() as u32 {
        world.step();
    }
    for (ball, body) in scene.balls.iter_mut().zip(bodies) {
        let (position, velocity) = (world.bodies[body].translation(), world.bodies[body].linvel());
        ball.position = dvec2(position.x.into(), position.y.into());
        ball.velocity = dvec2(velocity.x.into(), velocity.y.into());
    }
}

fn main() -> Result<()> {
    let balls = std::env::args().nth(1).and_then(|count| count.parse().ok()).unwrap_or(2e3f64);
    let long_step = std::env::args().nth(2).and_then(|step| step.parse().ok()).unwrap_or(LONG_STEP);
    let overrides = Overrides { balls: Some(balls as u64), periodic: Some(false), ..Overrides::default() };
    let start = Recipe::builtin("gas")?.build(&overrides)?;
    let energy = |scene: &Scene| scene.balls.iter().map(|ball| ball.mass * ball.velocity.length_squared()).sum::<f64>();
    println!("{balls} balls for {TIME} time units, on one thread");
    println!("engine     step  M ball·time units/s  energy drift  worst overlap at the end");
    for step in [None, Some(long_step), Some(IntegrationParameters::default().dt)] {
        let (mut scene, clock) = (start.clone(), Instant::now());
        if let Some(step) = step {
            with_rapier(&mut scene, step);
        } else {
            let mut simulation = Simulation::new(start.clone(), &Options { threads: Some(1), ..Options::default() })?;
            simulation.advance_to(TIME)?;
            scene.balls = simulation.balls();
        }
        let engine = step.map_or("carom".into(), |step| format!("rapier2d {step:6.3}"));
        let speed = balls * TIME / clock.elapsed().as_secs_f64() / 1e6;
        println!("{engine:15} {speed:20.3} {:13.1e} {:25.1e}", energy(&scene) / energy(&start) - 1.0, scene.max_overlap());
    }
    Ok(())
}
