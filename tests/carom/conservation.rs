use carom::measure::Gauge;
use carom::{Options, Overrides, Partner, Scene, Side, Simulation};

use crate::common::{builtin, collisions, run};

#[test]
fn energy_and_momentum_survive_ten_million_collisions() {
    let scene = builtin("gas", 5000, Overrides::default());
    let [before, after] =
        [0, 10_000_000].map(|count| Gauge::read(&run(&scene, &Options::default(), collisions(count))));
    assert_eq!(after.ball_collisions, 10_000_000);
    assert!((after.kinetic_energy / before.kinetic_energy - 1.0).abs() < 1e-10);
    assert!(after.momentum.length() < 1e-10);
}

/// Stops at each of the first collisions, and checks that the two only just touch: within a few
/// ulps of the coordinates and of speed × clock, or no deeper than they started.
pub fn assert_contacts_are_exact(scene: &Scene, end: f64, most: usize) {
    let start = || Simulation::new(scene.clone(), &Options::default()).unwrap();
    let mut log = Vec::new();
    let goal = carom::Goal { time: Some(end), ball_collisions: Some(most as u64), deadline: None };
    start().advance_with(goal, |collision| log.push(*collision)).unwrap();
    let mut simulation = start();
    let world = &scene.world;
    let given = scene.max_overlap();
    let mut fastest = vec![0.0f64; scene.balls.len()];
    for collision in log.iter().take(most) {
        simulation.advance_to(collision.time).unwrap();
        let balls = simulation.balls();
        let mut scale = |id: u32| {
            let ball = balls[id as usize];
            let fastest = &mut fastest[id as usize];
            *fastest = fastest.max(ball.velocity.length());
            ball.position.length().max(world.size.max_element()) + *fastest * collision.time
        };
        let a = balls[collision.ball as usize];
        let (distance, contact, scale) = match collision.partner {
            Partner::Ball(id) => {
                let b = balls[id as usize];
                (
                    world.nearest(b.position - a.position).length(),
                    a.radius + b.radius,
                    scale(collision.ball) + scale(id),
                )
            }
            Partner::Obstacle(_) => unreachable!("these scenes have none"),
            Partner::Wall(side) => {
                let near = a.position;
                let far = world.size - a.position;
                (
                    [near.x, far.x, near.y, far.y][Side::ALL.iter().position(|&other| other == side).unwrap()],
                    a.radius,
                    scale(collision.ball),
                )
            }
        };
        let allowed = 4.0 * f64::EPSILON * scale;
        assert!(
            distance - contact <= allowed && contact - distance <= allowed + given * contact,
            "{collision}: off by {:e}",
            distance - contact
        );
    }
}

#[test]
fn balls_only_just_touch_when_they_collide() {
    for (periodic, restitution, gravity) in
        [(false, 1.0, 0.0), (true, 1.0, 0.0), (true, 0.2, 0.0), (false, 1.0, 3.0), (false, 0.1, 3.0)]
    {
        let periodic = Some(periodic);
        let restitution = Some(restitution);
        let gravity = Some(gravity);
        let scene = builtin("classic", 60, Overrides { periodic, restitution, gravity, ..Overrides::default() });
        assert_contacts_are_exact(&scene, 2000.0, 30_000);
    }
}
