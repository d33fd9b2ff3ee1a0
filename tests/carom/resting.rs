//! Balls at rest or in a tight place.

use carom::measure::{Gauge, compare};
use carom::{Backend, Options, Scene, Simulation};

use crate::common::{BACKENDS, Dice, GENERAL_BACKENDS, assert_near, on, run, scene, until};

const FALLING: &str = "gravity = 9.81; restitution = 0.5; box.size = [60, 20];";

/// A scene in which `;` ends a line.
fn lines(text: &str) -> Scene {
    scene(&text.replace(';', "\n"))
}

/// The greatest height of a ball between two times.
fn highest(text: &str, id: u32, from: f64, to: f64) -> f64 {
    let mut simulation = Simulation::new(lines(text), &Options::default()).unwrap();
    let height = |step: u32| {
        simulation.advance_to(from + (to - from) * f64::from(step) / 4000.0).unwrap();
        simulation.ball(id).unwrap().position.y
    };
    (0..=4000).map(height).fold(0.0, f64::max)
}

fn speeds_after(text: &str, time: f64) -> Vec<f64> {
    run(&lines(text), &Options::default(), until(time)).balls().iter().map(|ball| ball.velocity.x).collect()
}

#[test]
fn a_ball_dropped_on_a_resting_one_obeys_the_formula() {
    let stack = format!("{FALLING} [[ball]]; position = [5, 0.5]; [[ball]]; position = [5, 11.5]");
    // Four collisions leave the upper ball 0.21875 of its speed.
    let rebound = highest(&stack, 1, 1.5, 5.0) - 1.5;
    assert!((rebound - 10.0 * 0.21875f64.powi(2)).abs() < 0.01, "{rebound}");
    let heavy = highest(&format!("{stack}; mass = 100"), 1, 1.5, 5.0) - 1.5;
    assert!(heavy < 0.1, "{heavy}");
}

#[test]
fn balls_on_the_floor_move_sideways_as_in_free_space() {
    assert_eq!(
        speeds_after(&format!("{FALLING} [[ball]]; position = [2.5, 0.5]; velocity = [-0.05, 0]"), 60.0),
        [0.025]
    );
    let row = [10.0, 11.001, 12.002].map(|x| format!("[[ball]]; position = [{x}, 0.5];")).concat();
    let speeds = speeds_after(&format!("{FALLING} [[ball]]; position = [2, 0.5]; velocity = [1, 0]; {row}"), 12.0);
    assert!(speeds.iter().zip([0.1738, 0.1934, 0.2109, 0.4219]).all(|(got, wanted)| (got - wanted).abs() < 2e-3));
}

fn vee(x: f64, degrees: f64, top: f64) -> String {
    let half = (top - 1.0) * degrees.to_radians().tan();
    [x - half, x + half].map(|end| format!("[[segment]]; from = [{end}, {top}]; to = [{x}, 1];")).concat()
}

/// Segments around the lower half of a circle of radius 10.
fn bowl(pieces: u32) -> String {
    let point = |piece: u32| {
        let (sin, cos) = (std::f64::consts::PI * f64::from(piece) / f64::from(pieces)).sin_cos();
        [11.0 + 10.0 * cos, 11.0 - 10.0 * sin]
    };
    (0..pieces).map(|piece| format!("[[segment]]; from = {:?}; to = {:?};", point(piece), point(piece + 1))).collect()
}

#[test]
fn no_seat_launches_a_ball() {
    let pegs = [4.00005, 5.99995].map(|x| format!("[[circle]]; position = [{x}, 5]; radius = 0.5;")).concat();
    let shaker =
        "gravity = 1; restitution = 0; box.size = [100, 10]; wall.left.shake = { amplitude = 0.001, period = 0.01 };";
    let mut cases = vec![
        (format!("{FALLING} {pegs}"), 5.0, 5.011, 20.0),
        (shaker.into(), 90.0, 0.5, 20.0),
        ("gravity = 1; box.size = [5, 5];".into(), 2.0, 0.5, 20.0),
        (format!("gravity = 10; restitution = 0; box.size = [22, 22]; {}", bowl(180)), 19.268, 6.322, 300.0),
    ];
    for degrees in [1f64, 0.3] {
        let seat = 1.0 + 0.5 / degrees.to_radians().sin();
        let room = format!("gravity = 10; restitution = 0.5; box.size = [4, {}];", 2.0 * seat + 1.0);
        cases.push((room + &vee(2.0, degrees, 2.0 * seat), 2.0, seat + 0.01, 5.0));
    }
    for (room, x, y, time) in cases {
        let rise = highest(&format!("{room} [[ball]]; position = [{x}, {y}]"), 0, 0.0, time) - y;
        assert!(rise < 0.003, "{rise} from ({x}, {y})");
    }
}

#[test]
fn a_ball_falls_through_a_gap_of_its_own_width() {
    for (x, restitution, thickness) in [(5.0, 1.0, 1.0), (5.3, 0.5, 1.0), (50.1, 0.0, 0.2), (5.7, 1.0, 0.0)] {
        let peg =
            |x: f64| format!("[[segment]]; from = [{x}, 3]; to = [{x}, {}]; thickness = {thickness};", 3.0 + thickness);
        let pegs = [-0.5, 0.5].map(|side| peg(x + side * (1.0 + thickness))).concat();
        let text = format!(
            "gravity = 1; restitution = {restitution}; box.size = [60, 10]; {pegs} [[ball]]; position = [{x}, 9]"
        );
        let fallen = run(&lines(&text), &Options::default(), until(4.0)).balls()[0].position.y;
        assert!((fallen - 1.0).abs() < 1e-6, "{fallen} at {x}");
    }
}

#[test]
fn ball_passes_under_a_tip_at_its_own_height_if_faster_than_its_hops() {
    const HOP_SPEED: f64 = 0.07;
    for (restitution, speed) in [(0.0, 1.0), (0.0, 1e-4), (0.5, 1.0), (0.5, 1e-4), (0.9, 1e-2)] {
        // It comes late, when the clock is coarse.
        let time = 900.0f64.min(9.0 / speed);
        let text = format!(
            "gravity = 1; restitution = {restitution}; box.size = [40, 9]; [[segment]]; from = [11, 8]; to = [11, 1];
            [[ball]]; position = [{}, 0.5]; velocity = [{speed}, 0]",
            11.0 - speed * time
        );
        let simulation = run(&lines(&text), &Options::default(), until(2.0 * time));
        assert!(simulation.max_overlap() < 1e-9 && simulation.wall_collisions() < 2_000_000, "{restitution}, {speed}");
        let ball = simulation.balls()[0];
        // A slower ball may hit the tip during a hop and turn back, but must not be ejected.
        let distance_ratio = (ball.position.x - 11.0) / (speed * time);
        if speed > HOP_SPEED {
            assert_near(distance_ratio, 1.0, 0.01);
        }
        assert!(distance_ratio.abs() < 1.5, "{restitution}, {speed}: {ball:?}");
        assert_near(ball.position.y, 0.5, 0.01);
    }
}

/// Ten bins of so many diameters, times `room`.
fn bins(diameters: u32, room: f64, seed: u32) -> String {
    let width = f64::from(diameters) * room;
    format!(
        "seed = {seed}; gravity = 1; restitution = 0.5; wall_restitution = {}; box.size = [{}, 15];
        [[segment]]; from = [{width}, 0]; to = [{width}, 5]; repeat = [{{ count = 9, step = [{width}, 0] }}];
        [[group]]; count = {}; region = [[0, 6], [{}, 15]]; temperature = 1",
        0.5 * f64::from(seed % 2),
        10.0 * width,
        15 * diameters,
        10 * diameters
    )
}

/// Balls rain on a row of twenty that fills the floor, but for `room`.
fn full_row(room: f64, seed: u32) -> String {
    let row: String =
        (0..20).map(|index| format!("[[ball]]; position = [{}, 0.5];", (f64::from(index) + 0.5) * room)).collect();
    let rain = "[[group]]; count = 40; region = [[0, 3], [20, 20]]; temperature = 1";
    format!("seed = {seed}; gravity = 1; restitution = 0.5; box.size = [{}, 20]; {row} {rain}", 20.0 * room)
}

#[test]
fn an_exact_fit_takes_under_ten_times_the_events_of_a_roomy_one() {
    for (seed, diameters) in (1..=4).flat_map(|seed| [0, 1, 2, 3].map(|diameters| (seed, diameters))) {
        let [exact, roomy] = [1.0, 1.01].map(|room| {
            let text = if diameters == 0 { full_row(room, seed) } else { bins(diameters, room, seed) };
            let simulation = run(&lines(&text), &Options::default(), until(50.0));
            assert!(simulation.max_overlap() < 1e-9);
            simulation.ball_collisions() + simulation.wall_collisions()
        });
        println!("{diameters} diameters, seed {seed}: {exact} and {roomy}");
        assert!(exact < 10 * roomy);
    }
}

#[test]
fn every_backend_agrees_on_exact_fits() {
    let column = "restitution = 0.5; box.size = [1, 9]; [[ball]]; position = [0.5, 5]; velocity = [1, 0.1]";
    for (text, backends) in
        [(full_row(1.0, 1), &BACKENDS[..]), (bins(2, 1.0, 1), &GENERAL_BACKENDS), (column.into(), &BACKENDS)]
    {
        for &backend in &backends[1..] {
            let [mut ours, mut theirs] =
                [backend, Backend::Reference].map(|backend| Simulation::new(lines(&text), &on(backend)).unwrap());
            assert_eq!(compare([&mut ours, &mut theirs], until(9.0)).unwrap(), None, "{backend}");
            assert_eq!(Gauge::read(&ours), Gauge::read(&theirs), "{backend}");
        }
    }
}

#[test]
fn an_inelastic_row_with_no_room_comes_to_rest_along_itself() {
    for (periodic, left) in [(false, 0.0), (true, 1.0 / 3.0)] {
        let column: String = [(0.5, 1), (1.5, 0), (2.5, 0)]
            .map(|(y, vy)| format!("[[ball]]; position = [2, {y}]; velocity = [0, {vy}];"))
            .concat();
        let scene = lines(&format!("restitution = 0.9; box = {{ size = [9, 3], periodic = {periodic} }}; {column}"));
        for backend in BACKENDS {
            let balls = run(&scene, &on(backend), until(1.0)).balls();
            assert!(balls.iter().all(|ball| (ball.velocity.y - left).abs() < 1e-12), "{backend}: {balls:?}");
        }
    }
}

/// Pegs, wedges, slopes, bowls and stacks on round numbers, with masses over six decades.
fn cluttered(seed: u64) -> Scene {
    let mut dice = Dice(seed);
    let [e, wall_e] = [(); 2].map(|()| [0.0, 0.3, 0.5, 0.9][dice.below(4)]);
    let gravity = [1, 10][dice.below(2)];
    let mut text = format!(
        "seed = {seed}; gravity = {gravity}; restitution = {e}; wall_restitution = {wall_e}; box.size = [22, 24];"
    );
    for _ in 0..=dice.below(3) {
        let x = 4 + dice.below(10);
        text += &match dice.below(5) {
            0 => format!(
                "[[circle]]; position = [{x}, 3]; radius = 0.5; repeat = [{{ count = 4, step = [{}, 0] }}];",
                [1.5, 2.0][dice.below(2)]
            ),
            1 => vee(x as f64, [3.0, 10.0, 20.0][dice.below(3)], 11.0),
            2 => format!("[[segment]]; from = [{x}, 0]; to = [22, {}];", 1 + dice.below(9)),
            3 => format!(
                "[[segment]]; from = [{x}, 0]; to = [{x}, 6]; repeat = [{{ count = 3, step = [{}, 0] }}];",
                1 + dice.below(3)
            ),
            _ => bowl(40),
        };
    }
    let heaviest = [1.0, 1.0, 10.0, 1e3][dice.below(4)];
    let x = 2 + dice.below(18);
    for level in 0..dice.below(4) {
        text += &format!("[[ball]]; position = [{x}, {}]; mass = {};", 12 + level, [1.0, heaviest][dice.below(2)]);
    }
    text += &format!("[[group]]; count = {}; region = [[0, 16], [22, 24]]; speed = 1;", 1 + dice.below(20));
    text += &format!("mass = {{ min = {}, max = {heaviest}, power = -1 }}", 1.0 / heaviest);
    lines(&text)
}

/// `docs/physics.md` states this bound: as if each ball were lifted by so many times ε radii.
const JITTER: f64 = 10.0;

/// A heavy ball on a light one takes very many collisions, so a scene may end early, after `most_events`.
fn check_energy(seeds: std::ops::Range<u64>, time: f64, most_events: u64) {
    for (seed, scene) in seeds.map(|seed| (seed, cluttered(seed))) {
        let world = &scene.world;
        let lift = |ball: &carom::Ball| ball.mass * world.gravity * JITTER * world.collapse_guard * ball.radius;
        let jitter: f64 = scene.balls.iter().map(lift).sum();
        let mut simulation = Simulation::new(scene.clone(), &Options::default()).unwrap();
        let mut lowest = f64::INFINITY;
        while simulation.time() < time && simulation.ball_collisions() + simulation.wall_collisions() < most_events {
            simulation.advance_to(simulation.time() + 0.05).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            let gauge = Gauge::read(&simulation);
            let energy = gauge.kinetic_energy + gauge.potential_energy;
            lowest = lowest.min(energy);
            assert!(energy - lowest < jitter, "seed {seed}: {} jitters", (energy - lowest) / jitter);
        }
        assert!(simulation.max_overlap() < 1e-9 && simulation.wall_collisions() > 0, "seed {seed}");
    }
}

#[test]
fn with_nothing_driving_it_energy_rises_by_no_more_than_the_jitter() {
    check_energy(0..60, 100.0, 300_000);
    // These have full bins, which jitter most.
    [315, 376, 456].into_iter().for_each(|seed| check_energy(seed..seed + 1, 1000.0, 2_000_000));
}

#[test]
#[ignore = "takes minutes"]
fn nor_in_many_more_scenes_however_long() {
    check_energy(60..600, 1000.0, 1_000_000);
}

const SUPERBALL: &str = "friction = inf; tangential_restitution = 1; inertia = 1";
const BELT: &str = "wall.bottom.slide = 3";

/// Runs on `backend` beside the reference, and bounds the cost.
fn check_wedged(text: &str, backend: Backend) {
    const MOST_COLLISIONS_A_BALL: u64 = 300_000;
    // A superball gains speed each time that it visits a wedge, so the way back must take that away.
    let scene = lines(&format!("box.size = [20, 8]; wall.left.restitution = 0; wall.top.restitution = 0; {text}"));
    let most = MOST_COLLISIONS_A_BALL * scene.balls.len() as u64;
    let [mut ours, mut theirs] =
        [backend, Backend::Reference].map(|backend| Simulation::new(scene.clone(), &on(backend)).unwrap());
    // A short step at a time, so that a crawl fails and does not hang.
    for step in 1..=2000 {
        theirs.advance_to(0.01 * f64::from(step)).unwrap_or_else(|error| panic!("{error}: {text}"));
        assert!(theirs.wall_collisions() < most, "{text}");
    }
    assert!(theirs.max_overlap() < 1e-9, "{text}");
    ours.advance_to(theirs.time()).unwrap();
    assert_eq!((ours.state_hash(), Gauge::read(&ours)), (theirs.state_hash(), Gauge::read(&theirs)), "{text}");
}

#[test]
fn a_floor_that_carries_a_ball_into_a_wedge_does_not_stall_the_run() {
    let laws = [
        format!("{BELT}; restitution = 0.3; friction = 0.5"),
        format!("{BELT}; restitution = 0.9; friction = inf"),
        format!("{BELT}; {SUPERBALL}"),
        format!("{BELT}; wall.bottom.friction = 0.5; {SUPERBALL}"),
        format!("{BELT}; wall.bottom.temperature = 1; restitution = 0.5"),
        "restitution = 0; friction = inf".into(),
    ];
    let wedges = [
        "segment = [{ from = [8, 1.2], to = [18, 0.7] }]",
        "segment = [{ from = [10, 2], to = [12, 0] }]",
        "segment = [{ from = [12, 1], to = [14, 5] }]",
        "circle = [{ position = [12, 3], radius = 2.6 }]",
        "circle = [{ position = [12, 3.499], radius = 2.5 }]",
    ];
    for laws in &laws {
        for wedge in wedges {
            let ball = "ball = [{ position = [5, 0.6], velocity = [1, -0.2] }]";
            check_wedged(&format!("gravity = 1; {laws}; {wedge}; {ball}"), Backend::Cpu);
        }
    }
}

#[test]
fn nor_does_a_corner() {
    let superball = format!("{SUPERBALL}; ball = [{{ position = [19.4, 0.6], velocity = [0, -0.2], spin = 3 }}]");
    check_wedged(&format!("wall.right.piston.speed = 0.3; {superball}"), Backend::Cpu);
    let row: String = (0..20).map(|index| format!("[[ball]]; position = [{index}.5, 0.5];")).collect();
    for backend in [Backend::Cpu, Backend::GpuResident] {
        check_wedged(&format!("gravity = 1; {BELT}; {superball}"), backend);
        check_wedged(&format!("gravity = 1; {BELT}; restitution = 0; friction = 0.5; {row}"), backend);
    }
}
