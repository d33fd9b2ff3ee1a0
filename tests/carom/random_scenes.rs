//! Awkward scenes, drawn at random, on the other backends beside the reference.

use std::cell::Cell;
use std::f64::consts::TAU;

use carom::glam::DVec2;
use carom::measure::{Gauge, compare};
use carom::{Backend, Edit, Error, Goal, Options, Scene, Side, Simulation, Snapshot};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::common::{on, run, try_scene};
use crate::consistency::result;
use crate::driving::DRIVES;

/// A gas in part of a box, with a few odd balls: large, light or fast ones.
fn scenes() -> impl Strategy<Value = Option<Scene>> {
    let laws =
        (select(&[1.0, 1.0, 0.9, 0.4, 0.0][..]), select(&[0.0, 0.0, 0.0, 0.3, 20.0, -1.0][..]), any::<[bool; 2]>());
    let gas = (
        select(&[1, 2, 5, 30, 150, 400][..]),
        select(&[0.002, 0.05, 0.3, 0.6][..]),
        select(&[1.0, 1.5, 6.0][..]),
        select(&[0.0, 0.0, 40.0][..]),
    );
    let shape = (select(&[1.0, 1.0, 7.0, 0.02][..]), select(&[1.0, 1.0, 3.0, 1e5][..]), select(&[1.0, 1e-9, 1e6][..]));
    let odd =
        (0..4u32, select(&[0.1, 1.0, 4.0, 12.0][..]), select(&[1e-4, 1.0, 1e5][..]), select(&[0.0, 3.0, 500.0][..]));
    let friction = select(&["", "", "", "friction = 0.3", "friction = inf\ntangential_restitution = 1"][..]);
    (laws, gas, shape, odd, friction, any::<u32>()).prop_map(|(laws, gas, shape, odd, friction, seed)| {
        let ((restitution, gravity, [wraps_x, wraps_y]), (count, cover, spread, wind)): ((f64, f64, _), (u32, f64, f64, f64)) = (laws, gas);
        let (aspect, room, unit): (f64, f64, f64) = shape;
        let (odd_count, odd_radius, odd_mass, odd_speed): (u32, f64, f64, f64) = odd;
        let height = ((f64::from(count) * spread + 4.0 * f64::from(odd_count) * odd_radius * odd_radius) / cover / aspect).sqrt() * unit;
        let width = aspect * height;
        let region = format!("region = [[0, 0], [{:e}, {height:e}]]", aspect * height);
        let text = format!(
            "seed = {seed}\n{friction}\nrestitution = {restitution:e}\ngravity = {:e}
            [box]\nsize = [{:e}, {:e}]\nperiodic = [{wraps_x}, {}]
            [[group]]\ncount = {odd_count}\n{region}\nradius = {:e}\nmass = {odd_mass:e}\nspeed = {:e}
            [[group]]\ncount = {count}\n{region}\nradius = {{ min = {:e}, max = {:e}, power = -2 }}\ntemperature = {:e}\nvelocity = [{:e}, 0]",
            gravity * unit,
            width * room,
            height * room,
            wraps_y && gravity == 0.0,
            odd_radius * unit,
            odd_speed * unit,
            0.5 * unit,
            0.5 * spread * unit,
            unit * unit,
            wind * unit,
        );
        try_scene(&text).ok()
    })
}

/// A gas of two species among obstacles and walls of every kind, perhaps rough, heated or growing.
fn furnished_scenes() -> impl Strategy<Value = Option<Scene>> {
    const ROUGHNESS: [&str; 5] = [
        "",
        "",
        "friction = 0.3",
        "friction = inf\ntangential_restitution = 1\ninertia = 1",
        "friction = 2\nwall_friction = 0\ntangential_restitution = 0.4",
    ];
    const WALLS: [&str; 10] = [
        "slide = 3\nfriction = 0.5",
        "slide = -1\ntemperature = 1",
        "",
        "",
        "restitution = 0.3",
        "temperature = 3",
        "piston = { speed = 0.3, to = 4 }",
        "piston = { speed = 2, from = 3, to = 0 }",
        "shake = { amplitude = 0.4, period = 0.9 }",
        "shake = { amplitude = 0.05, period = 0.2 }\nrestitution = 0",
    ];
    let drive = prop_oneof![Just(""), select(&DRIVES[..])];
    let e = || select(&[1.0, 1.0, 0.8, 0.0][..]);
    let point = || (0..=30, 0..=20);
    let obstacles = proptest::collection::vec((point(), point(), 0..6, e()), 0..6);
    let laws = (e(), e(), select(&[0.0, 0.0, 1.0, 30.0][..]), any::<[bool; 2]>(), select(&ROUGHNESS[..]));
    (laws, proptest::array::uniform4(select(&WALLS[..])), obstacles, select(&[2, 20, 110][..]), any::<u32>(), drive).prop_map(
        |((e, mixed_e, gravity, [wraps_x, wraps_y], roughness), walls, obstacles, count, seed, drive)| {
            let wraps = [wraps_x, wraps_y && gravity == 0.0];
            let mut text = format!("seed = {seed}\n{roughness}\nrestitution = {e}\ngravity = {gravity}\n[box]\nsize = [30, 20]\nperiodic = {wraps:?}\n");
            for (side, wall) in Side::ALL.into_iter().zip(walls).filter(|(side, _)| !wraps[*side as usize / 2]) {
                text += &format!("[wall.{}]\n{wall}\n", side.name());
            }
            for (from, to, kind, e) in obstacles {
                let [from, to]: [[i32; 2]; 2] = [from.into(), to.into()];
                text += &match kind {
                    0 => format!("[[circle]]\nposition = {from:?}\nradius = 2.5\n"),
                    1 => format!("[[circle]]\nposition = [{}, {}]\nradius = 0.1\nrepeat = [{{ count = 9, step = [1.7, 0.3] }}]\n", from[0] / 2, from[1] / 2),
                    4 => format!("[[circle]]\nposition = {from:?}\nradius = 7\nhollow = true\n"),
                    5 => format!("[[circle]]\nposition = {from:?}\nradius = 4\nfrom = {}\nto = {}\n", 11 * to[0], 15 * to[1] + 1),
                    _ => format!("[[segment]]\nfrom = {from:?}\nto = {to:?}\nthickness = {}\n", kind - 2),
                };
                text += &format!("restitution = {e}\n");
            }
            for (species, radius, mass) in [("a", 0.3, 1), ("b", 0.5, 6)] {
                text += &format!("[[group]]\nspecies = '{species}'\ncount = {count}\nradius = {radius}\nmass = {mass}\ntemperature = 2\n");
            }
            // Rescaling would keep a heavy pile rattling at great cost.
            text += &if gravity < 30.0 { drive.replace(';', "\n") } else { String::new() };
            try_scene(&(text + &format!("\n[[pair]]\nspecies = ['a', 'b']\nrestitution = {mixed_e}"))).ok()
        },
    )
}

/// The deepest overlap at moments so close together that no ball could cross an obstacle between two.
fn deepest_overlap(scene: Scene, end: f64) -> carom::Result<f64> {
    let mut simulation = Simulation::new(scene, &Options::default())?;
    let mut deepest = 0f64;
    for _ in 0..400 {
        simulation.advance_to((simulation.time() + 0.01).min(end))?;
        deepest = deepest.max(simulation.max_overlap());
    }
    Ok(deepest)
}

/// Whether contacts on opposite sides hold the ball. On a floor it could move in half of all directions, and in a
/// corner in a quarter.
fn is_confined(snapshot: &Snapshot, id: u32) -> bool {
    const DIRECTION_COUNT: u32 = 16;
    const DISPLACEMENT_RADII: f64 = 0.05;
    let ball = snapshot.ball(id).unwrap();
    let is_free = |direction: &u32| {
        let offset = DVec2::from_angle(TAU * f64::from(*direction) / f64::from(DIRECTION_COUNT));
        let edit = Edit::Move(id, ball.position + offset * DISPLACEMENT_RADII * ball.radius);
        Simulation::resume(snapshot.clone(), &Backend::Reference.into()).unwrap().edit(&edit).is_ok()
    };
    (0..DIRECTION_COUNT).filter(is_free).count() < DIRECTION_COUNT as usize / 4
}

/// A jam ends a case early, so frequent ones would leave little compared.
const MIN_CASES_PER_JAM: u32 = 20;
const TILED: &[Backend] = &[Backend::Cpu, Backend::Cpu, Backend::Cpu, Backend::Gpu];

fn check(scenes: impl Strategy<Value = Option<Scene>>, backends: &'static [Backend], cases: u32, seed: u64) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    };
    let options = (select(backends), select(&[None, Some(8), Some(60)][..]));
    let jam_count = Cell::new(0);
    let outcome = TestRunner::new(config).run(
        &(scenes.prop_filter_map("does not fit", |scene| scene.map(Quiet)), options),
        |(scene, (backend, tile_balls))| {
            println!("{backend}: {scene:?}");
            let mut ours = Simulation::new(scene.0.clone(), &Options { tile_balls, ..on(backend) })?;
            let mut theirs = Simulation::new(scene.0.clone(), &on(Backend::Reference))?;
            let goal = Goal { time: Some(60.0), ball_collisions: Some(3000), deadline: None };
            match compare([&mut ours, &mut theirs], goal) {
                Err(Error::Jam { balls, .. }) => {
                    jam_count.update(|count| count + 1);
                    let free_ball = balls.iter().find(|&&id| !is_confined(&ours, id));
                    prop_assert!(
                        !balls.is_empty() && free_ball.is_none(),
                        "jam of {balls:?}, but {free_ball:?} can move"
                    );
                    prop_assert_eq!(ours.state_hash(), theirs.state_hash());
                    return Ok(());
                }
                outcome => prop_assert_eq!(outcome?, None),
            }
            prop_assert_eq!(Gauge::read(&ours), Gauge::read(&theirs));
            if backend == Backend::GpuResident {
                // Unobserved, it runs its windows in batches.
                prop_assert_eq!(result(&run(&scene.0, &on(backend), goal)), result(&theirs));
            }
            prop_assert!(ours.max_overlap() < 1e-5);
            if !scene.0.world.obstacles.is_empty() {
                prop_assert!(deepest_overlap(scene.0, ours.time())? < 1e-9);
            }
            Ok(())
        },
    );
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(jam_count.get() <= cases / MIN_CASES_PER_JAM, "{} of {cases} scenes jammed", jam_count.get());
}

/// Prints a scene without its hundreds of balls.
struct Quiet(Scene);

impl std::fmt::Debug for Quiet {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:?} with {} balls from {:?}", self.0.world, self.0.balls.len(), self.0.balls[0])
    }
}

#[test]
fn tiles_agree_with_the_reference() {
    check(scenes(), TILED, 200, 1);
}

#[test]
fn boundaries_of_every_kind_hold_on_every_backend() {
    check(furnished_scenes(), TILED, 200, 1);
}

#[test]
fn relaxation_agrees_with_the_reference() {
    check(scenes(), &[Backend::GpuResident], 12, 1);
}

#[test]
#[ignore = "takes minutes"]
fn relaxation_agrees_with_the_reference_at_length() {
    check(scenes(), &[Backend::GpuResident], 300, 2);
}

#[test]
#[ignore = "takes minutes"]
fn tiles_agree_with_the_reference_at_length() {
    check(scenes(), TILED, 4000, 2);
    check(furnished_scenes(), TILED, 4000, 2);
}
