//! Under thermostats and growth, the reported totals equal sums over the balls.

use carom::glam::{BVec2, DVec2};
use carom::measure::Gauge;
use carom::{Ball, Goal, Options, Overrides, Simulation, Thermostat};

use crate::common::{after, assert_near, builtin, run, scene, until};

const BALL_COUNT: u64 = 20;
const COLLISIONS_PER_BALL: u64 = 2000;
/// About ten times what those collisions take at kT = 1.
const MAX_TIME: f64 = 2e4;
const SAMPLE_COUNT: u32 = 2000;
const RESCALE: &str = "[thermostat];kind = 'rescale';temperature = 1";
const DRIVES: [&str; 5] = [
    RESCALE,
    "[thermostat];kind = 'white-noise';strength = 0.3",
    "[thermostat];kind = 'langevin';temperature = 1;rate = 0.5",
    "[growth];rate = 1e-4",
    "[growth];rate = 1e-4;[thermostat];kind = 'langevin';temperature = 1;rate = 0.5",
];
/// Each box, and the axes along which its boundaries exert no force.
const BOXES: [(&str, [bool; 2]); 6] = [
    ("box = { size = [9, 9], periodic = true }", [true, true]),
    ("box = { size = [9, 9], periodic = [true, false] }", [true, false]),
    ("box = { size = [9, 9], periodic = [false, true] };wall.left.friction = 0.3", [false, false]),
    ("box = { size = [9, 9], periodic = true };segment = [{ from = [4, 0], to = [4, 9] }]", [false, true]),
    ("box = { size = [9, 9], periodic = true };circle = [{ position = [4, 4], radius = 1 }]", [false, false]),
    ("box.size = [9, 9]", [false, false]),
];
const CONTACT_LAWS: [&str; 4] = ["", "restitution = 0.5", "friction = 0.4", "restitution = 0.9;friction = inf"];

fn sum_momentum(balls: &[Ball]) -> DVec2 {
    balls.iter().map(|ball| ball.velocity * ball.mass).sum()
}

fn sum_kinetic_energy(balls: &[Ball], inertia: f64) -> f64 {
    let get_energy = |ball: &Ball| ball.velocity.length_squared() + inertia * (ball.spin * ball.radius).powi(2);
    balls.iter().map(|ball| 0.5 * ball.mass * get_energy(ball)).sum()
}

/// kT as `docs/physics.md` defines it.
fn compute_temperature(simulation: &Simulation) -> f64 {
    let world = simulation.world();
    let balls = simulation.balls();
    let is_langevin = matches!(world.thermostat, Some(Thermostat::Langevin { .. }));
    let energy = sum_kinetic_energy(&balls, 0.0);
    if world.periodic.all() && world.obstacles.is_empty() && !is_langevin {
        let mass: f64 = balls.iter().map(|ball| ball.mass).sum();
        return (energy - 0.5 * sum_momentum(&balls).length_squared() / mass) / (balls.len() - 1) as f64;
    }
    energy / balls.len() as f64
}

fn assert_totals_match_balls(text: &str, conserving_axes: BVec2) {
    println!("{text}");
    let start = scene(&text.replace(';', "\n"));
    let goal = Goal { time: Some(MAX_TIME), ..Goal::collisions(BALL_COUNT * COLLISIONS_PER_BALL / 2) };
    let end_time = run(&start, &Options::default(), goal).time();
    assert!(end_time < MAX_TIME, "the balls have stopped colliding");
    let mut simulation = Simulation::new(start.clone(), &Options::default()).unwrap();
    let first = Gauge::read(&simulation);
    let mut sampled_temperature = 0.0;
    for sample in 1..=SAMPLE_COUNT {
        simulation.advance_to(end_time * f64::from(sample) / f64::from(SAMPLE_COUNT)).unwrap();
        sampled_temperature += compute_temperature(&simulation) / f64::from(SAMPLE_COUNT);
    }
    let last = Gauge::read(&simulation);
    let balls = simulation.balls();
    let energy = sum_kinetic_energy(&balls, start.world.inertia);
    assert_near(last.kinetic_energy / energy, 1.0, 1e-12);
    assert_near(last.momentum.distance(sum_momentum(&balls)), 0.0, 1e-10);
    assert_near(last.temperature / compute_temperature(&simulation), 1.0, 1e-10);
    assert_near(last.since(&first, &start.world).temperature / sampled_temperature, 1.0, 0.02);

    let momentum_change = sum_momentum(&balls) - sum_momentum(&start.balls);
    assert_near(DVec2::select(conserving_axes, momentum_change, DVec2::ZERO).length(), 0.0, 1e-10);
    let balance = last.balance_since(&first, &start.world).unwrap();
    let boundary_energy: f64 = balance.boundaries.iter().map(|boundary| boundary.energy).sum();
    let energy_change = energy - sum_kinetic_energy(&start.balls, start.world.inertia);
    assert_near(boundary_energy + balance.thermostat_energy - balance.dissipation, energy_change, 1e-8);
}

#[test]
fn totals_equal_sums_over_the_balls_for_every_drive_box_and_contact_law() {
    let cases =
        DRIVES.iter().flat_map(|drive| BOXES.iter().flat_map(move |shape| CONTACT_LAWS.map(|law| (drive, shape, law))));
    for (seed, (drive, (shape, axes), law)) in cases.enumerate() {
        let group = format!("[[group]];count = {BALL_COUNT};temperature = 1;mass = {{ min = 1, max = 3 }}");
        let text = format!("seed = {seed};wall_friction = 0;{law};{shape};{group};{drive}");
        let exchanges_momentum = drive.contains("langevin") && !drive.contains("growth");
        assert_totals_match_balls(&text, if exchanges_momentum { BVec2::FALSE } else { BVec2::from(*axes) });
    }
}

#[test]
fn rescaling_holds_the_temperature_about_a_constant_flow() {
    for periodic in ["true", "[true, false]"] {
        let gas = format!("restitution = 0.5;box = {{ size = [9, 9], periodic = {periodic} }}");
        let text = format!("{gas};[[group]];count = 20;temperature = 1;velocity = [3, 0];{RESCALE};interval = 0.25");
        let balls = after(&text, 300.0).balls();
        assert_near(sum_momentum(&balls).x, 60.0, 1e-10);
        let freedom = if periodic == "true" { 19.0 } else { 20.0 };
        assert_near((sum_kinetic_energy(&balls, 0.0) - 90.0) / freedom, 1.0, 1e-10);
    }
}

#[test]
fn inelastic_growth_keeps_the_momentum_and_jams_with_contacts() {
    let mixture = builtin("jam", 64, Overrides { restitution: Some(0.8), ..Overrides::default() });
    let packing = run(&mixture, &Options::default(), until(1e4));
    assert_near(sum_momentum(&packing.balls()).length(), 0.0, 1e-9);
    assert!(packing.is_jammed() && carom::measure::Packing::of(&packing).contacts > 64);
}

#[test]
fn rescaling_heats_balls_at_rest() {
    for (periodic, flow) in [(false, 0.0), (true, 0.0), (true, 0.3)] {
        let gas =
            format!("box = {{ size = [20, 20], periodic = {periodic} }};[[group]];count = 50;velocity = [{flow}, 0]");
        let simulation = after(&format!("{gas};{RESCALE}"), 100.0);
        assert_near(compute_temperature(&simulation), 1.0, 1e-10);
        assert!(!periodic || sum_momentum(&simulation.balls()).distance(DVec2::X * 50.0 * flow) < 1e-10);
    }
}

#[test]
fn spin_falls_with_the_radius_during_growth() {
    for friction in [0.0, 0.5] {
        let ball = "[[ball]];position = [50, 50];velocity = [0.1, 0];spin = 10";
        let mut simulation =
            after(&format!("friction = {friction};box.size = [200, 200];[growth];rate = 0.01;{ball}"), 100.0);
        for _ in 0..2 {
            let ball = simulation.balls()[0];
            assert_near(ball.radius, 1.0, 1e-12);
            assert_near(ball.spin, 5.0, 1e-12);
            assert_eq!(simulation.spins(), [ball.spin]);
            assert_near(Gauge::read(&simulation).kinetic_energy, sum_kinetic_energy(&[ball], 0.5), 1e-12);
            simulation.edit(&carom::Edit::Throw(0, DVec2::Y)).unwrap();
        }
    }
}
