//! Compares each backend with the reference in windows far longer than its tuner would choose.

use glam::{BVec2, DVec2};
use proptest::prelude::*;
use proptest::sample::select;

use crate::backend::tiled::Tiled;
use crate::backend::{Reference, Request, Stepper};
use crate::gpu::BroadPhase;
use crate::gpu::resident::Resident;
use crate::physics::Random;
use crate::testing::{gpu, seeded};
use crate::{Backend, Group, Profile, Scene, Snapshot, World};

const BALL_COUNT: f64 = 250.0;
const BOX_SIZE: DVec2 = DVec2::new(45.0, 33.0);
/// One in this many balls moves.
const MOVING_STRIDE: usize = 10;
const SPEED_DECADES: f64 = 12.0;

/// Most balls rest. The others have speeds spaced evenly in the logarithm, up to `max_speed`.
fn build_snapshot(seed: u64, periodic: [bool; 2], max_speed: f64) -> Snapshot {
    let mut scene = Scene::new(World { seed, periodic: BVec2::from(periodic), ..World::walled(BOX_SIZE) }, Vec::new());
    scene.add_groups(&[Group { count: Some(BALL_COUNT), ..Group::default() }]).unwrap();
    let mut random = Random::new(&[seed]);
    let moving = scene.balls.iter_mut().step_by(MOVING_STRIDE);
    let decades_per_ball = SPEED_DECADES / (moving.len() - 1) as f64;
    for (rank, ball) in moving.enumerate() {
        ball.velocity = random.direction() * max_speed * libm::exp10(-decades_per_ball * rank as f64);
    }
    scene.try_into().unwrap()
}

/// Requests all the remaining time up to `end` in each window. Returns the longest window that `stepper` completed.
fn advance_to(stepper: &mut dyn Stepper, snapshot: &mut Snapshot, end: f64) -> f64 {
    let mut next = snapshot.flights.clone();
    let mut profile = Profile::default();
    let mut longest_window = 0f64;
    while snapshot.time < end {
        let request = Request::new(snapshot, end, false);
        let window = stepper.run(&request, &mut next, &mut profile).unwrap();
        longest_window = longest_window.max(window.as_ref().map_or(0.0, |window| window.end - request.start));
        let window = window.unwrap_or_else(|| {
            stepper.invalidate();
            Reference.run(&request, &mut next, &mut profile).unwrap().unwrap()
        });
        std::mem::swap(&mut snapshot.flights, &mut next);
        snapshot.time = window.end;
        snapshot.tally.merge(&window.tally);
    }
    longest_window
}

/// `travel` is the distance that the fastest ball would cover by the end.
fn assert_matches_reference(backend: Backend, tile_balls: Option<usize>, start: &Snapshot, end: f64, travel: f64) {
    let [mut expected, mut actual] = [start.clone(), start.clone()];
    advance_to(&mut Reference, &mut expected, end);
    let mut stepper: Box<dyn Stepper> = if backend == Backend::GpuResident {
        let mut resident = Resident::new(gpu());
        resident.cpu_span = end;
        Box::new(resident)
    } else {
        let offload = (backend == Backend::Gpu).then(|| Box::new(BroadPhase::new(gpu()).unwrap()) as _);
        let mut tiled = Tiled::new(&start.law, &mut actual.flights, 0.0, tile_balls, offload);
        tiled.allow_long_windows();
        Box::new(tiled)
    };
    let longest_window = advance_to(&mut *stepper, &mut actual, end);
    assert_eq!((actual.state_hash(), &actual.tally), (expected.state_hash(), &expected.tally), "{backend}");
    assert!(expected.ball_collisions() > 0, "no collision in a travel of {travel}");
    // Seams, and the buffers of `gpu-resident`, shorten a window. One tile must take it whole.
    let min_window = if backend == Backend::GpuResident || tile_balls.is_some() { f64::MIN_POSITIVE } else { end };
    assert!(longest_window >= min_window, "{backend}: the longest window is {longest_window} of {end}");
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn long_windows_miss_no_collision_at_any_speed(
        seed in 0..u64::from(u32::MAX),
        periodic: [bool; 2],
        max_speed in select(&[1e-6, 1.0, 1e6, 1e12][..]),
        travel in select(&[30.0, 100.0, 2000.0][..]),
        tile_balls in select(&[None, None, Some(60)][..]),
    ) {
        let start = build_snapshot(seed, periodic, max_speed);
        for backend in [Backend::Cpu, Backend::Gpu, Backend::GpuResident] {
            assert_matches_reference(backend, tile_balls, &start, travel / max_speed, travel);
        }
    }
}
