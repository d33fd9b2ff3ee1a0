//! Scenes whose answers follow from the formulas, on every backend.

use carom::glam::{DVec2, dvec2};
use carom::{Ball, Error, Scene, Simulation, World};

use crate::common::{BACKENDS, ball, collisions, on, run, until};
use crate::conservation::assert_contacts_are_exact;

const ANY: f64 = f64::NAN;

struct Case {
    scene: Scene,
    time: f64,
    tolerance: f64,
}

fn square(side: f64) -> World {
    World::walled(DVec2::splat(side))
}

fn falling(size: DVec2, restitution: f64) -> World {
    World { gravity: 10.0, ..World::walled(size).with_restitution(restitution) }
}

fn sized(ball: Ball, radius: f64, mass: f64) -> Ball {
    Ball { radius, mass, ..ball }
}

fn after(time: f64, world: World, balls: &[Ball]) -> Case {
    Case { scene: Scene::new(world, balls.into()), time, tolerance: 1e-9 }
}

impl Case {
    fn within(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Checks the counts of ball and wall collisions, and x, y, vx and vy of the first balls.
    #[track_caller]
    fn gives(self, counts: impl Into<Option<[u64; 2]>>, states: &[[f64; 4]]) {
        let counts = counts.into();
        let hashes = BACKENDS.map(|backend| {
            let simulation = run(&self.scene, &on(backend), until(self.time));
            let counted = [simulation.ball_collisions(), simulation.wall_collisions()];
            assert_eq!(counted, counts.unwrap_or(counted), "{backend}");
            for (ball, wanted) in simulation.balls().iter().zip(states) {
                let got = [ball.position.x, ball.position.y, ball.velocity.x, ball.velocity.y];
                let close = |(got, wanted): (&f64, &f64)| wanted.is_nan() || (got - wanted).abs() <= self.tolerance;
                assert!(got.iter().zip(wanted).all(close), "{backend}: {got:?} is not {wanted:?}");
            }
            simulation.state_hash()
        });
        assert!(hashes.iter().all(|&hash| hash == hashes[0]));
        assert_contacts_are_exact(&self.scene, self.time, 400_000);
    }
}

#[test]
fn equal_balls_swap_velocities_head_on() {
    after(3.0, square(20.0), &[ball(8.0, 10.0, 1.0, 0.0), ball(12.0, 10.0, -1.0, 0.0)])
        .gives([1, 0], &[[8.0, 10.0, -1.0, 0.0], [12.0, 10.0, 1.0, 0.0]]);
}

#[test]
fn restitution_holds_for_unequal_masses() {
    let pair = [ball(8.0, 10.0, 1.0, 0.0), sized(ball(10.0, 10.0, 0.0, 0.0), 0.5, 3.0)];
    after(3.0, square(20.0).with_restitution(0.5), &pair)
        .gives([1, 0], &[[8.75, 10.0, -0.125, 0.0], [10.75, 10.0, 0.375, 0.0]]);
    after(5.0, square(20.0).with_restitution(0.0), &pair)
        .gives([1, 0], &[[10.0, 10.0, 0.25, 0.0], [11.0, 10.0, 0.25, 0.0]]);
}

#[test]
fn an_oblique_hit_is_the_same_far_from_the_origin() {
    for (offset, side, tolerance) in [(0.0, 20.0, 1e-9), (1e6, 2e6, 1e-8)] {
        let x = offset + 10.0;
        let y = offset + 10.0;
        after(2.2, square(side), &[ball(x - 2.0, y, 1.0, 0.0), ball(x, y + 0.6, 0.0, 0.0)])
            .within(tolerance)
            .gives([1, 0], &[[x - 0.44, y - 0.48, 0.36, -0.48], [x + 0.64, y + 1.08, 0.64, 0.48]]);
    }
}

#[test]
fn a_millionth_decides_a_graze() {
    for (y, hits) in [(10.999_999, 1), (11.000_001, 0)] {
        after(8.0, square(40.0), &[ball(10.0, 10.0, 1.0, 0.0), ball(15.0, y, 0.0, 0.0)]).gives([hits, 0], &[]);
    }
}

#[test]
fn fast_small_balls_do_not_tunnel() {
    let pair = [ball(49.0, 50.0, 1000.0, 0.0), ball(51.0, 50.0, -1000.0, 0.0)].map(|ball| sized(ball, 0.01, 1.0));
    after(0.01, square(100.0), &pair).gives([1, 0], &[[40.98, 50.0, -1000.0, 0.0], [59.02, 50.0, 1000.0, 0.0]]);
}

#[test]
fn walls_reflect_and_the_ball_flies_on() {
    let small = |ball| [sized(ball, 0.25, 1.0)];
    after(6.5, square(4.5), &small(ball(1.0, 1.0, 1.0, 1.0))).gives([0, 2], &[[1.0, 1.0, -1.0, -1.0]]);
    after(1.0, square(4.5), &small(ball(0.25, 1.0, -1.0, 0.0))).gives([0, 1], &[[1.25, 1.0, 1.0, 0.0]]);
    after(2.0, square(10.0), &[ball(0.501, 5.0, -0.001, 1.0)]).gives([0, 1], &[[0.501, 7.0, 0.001, 1.0]]);
    after(18.0, square(10.0), &[ball(5.0, 5.0, 3.0, 4.0)]).gives([0, 14], &[[5.0, 5.0, 3.0, 4.0]]);
}

#[test]
fn chains_at_one_instant_keep_their_order() {
    after(4.0, square(10.0), &[ball(0.5, 5.0, 0.0, 0.0), ball(3.5, 5.0, -1.0, 0.0)])
        .gives([2, 1], &[[0.5, 5.0, 0.0, 0.0], [3.5, 5.0, 1.0, 0.0]]);
    let cradle = [5.0, 7.0, 8.0, 9.0, 10.0].map(|x| ball(x, 10.0, f64::from(x == 5.0), 0.0));
    after(3.0, square(20.0), &cradle)
        .gives([4, 0], &[6.0, 7.0, 8.0, 9.0, 12.0].map(|x| [x, 10.0, f64::from(x == 12.0), 0.0]));
}

#[test]
fn a_cradle_deeper_than_the_jam_check_is_no_jam() {
    let row: Vec<_> = (0..5000).map(|index| ball(0.5 + f64::from(index), 1.0, f64::from(index == 0), 0.0)).collect();
    after(0.25, World::walled(dvec2(5000.5, 2.0)), &row).gives([4999, 0], &[[0.5, 1.0, 0.0, 0.0]]);
}

#[test]
fn an_overlapping_pair_bounces_once() {
    after(1.0, square(20.0), &[ball(10.0, 10.0, 1.0, 0.0), ball(10.9, 10.0, -1.0, 0.0)])
        .gives([1, 0], &[[9.0, 10.0, -1.0, 0.0], [11.9, 10.0, 1.0, 0.0]]);
}

#[test]
fn balls_at_rest_stay_so() {
    after(1e9, square(20.0), &[ball(10.0, 10.0, 0.0, 0.0), ball(11.0, 10.0, 0.0, 0.0)])
        .gives([0, 0], &[[10.0, 10.0, 0.0, 0.0], [11.0, 10.0, 0.0, 0.0]]);
}

#[test]
fn a_tiny_periodic_box_has_several_images_in_reach() {
    after(10.0, World::periodic(DVec2::splat(2.5)), &[ball(0.6, 1.0, -1.0, 0.0), ball(1.85, 1.0, 0.0, 0.0)])
        .gives([20, 0], &[]);
}

#[test]
fn radii_may_differ_a_thousandfold() {
    let pair = [sized(ball(300.0, 500.0, 0.0, 0.0), 100.0, 1e4), sized(ball(500.0, 500.0, -1.0, 0.0), 0.1, 1.0)];
    let recoil = 2.0 / 10_001.0;
    let rebound = 9_999.0 / 10_001.0;
    after(100.9, square(1000.0), &pair)
        .gives([1, 0], &[[300.0 - recoil, 500.0, -recoil, 0.0], [400.1 + rebound, 500.0, rebound, 0.0]]);
}

#[test]
fn collisions_count_the_digits_of_pi() {
    let pair = [sized(ball(3.0, 5.0, 0.0, 0.0), 0.2, 1.0), sized(ball(6.0, 5.0, -1.0, 0.0), 1.0, 1e10)];
    after(16.0, World::walled(dvec2(100.0, 10.0)), &pair).gives([157_080, 157_079], &[]);
}

#[test]
fn three_inelastic_balls_obey_the_formula_and_their_collapse_ends() {
    let row = [ball(48.0, 50.0, 1.0, 0.0), ball(50.0, 50.0, 0.0, 0.0), ball(53.0, 50.0, -1.0, 0.0)];
    after(10.0, square(100.0).with_restitution(0.5), &row)
        .gives([3, 0], &[-0.359_375, 0.046_875, 0.3125].map(|vx| [ANY, 50.0, vx, 0.0]));
    let resting = [-1.0, 0.0, 1.0].map(|place| [151.0 / 3.0 + place, 50.0, 0.0, 0.0]);
    after(5.0, square(100.0).with_restitution(0.05), &row).within(1e-3).gives(None, &resting);
}

#[test]
fn a_dropped_ball_bounces_as_it_should() {
    let size = DVec2::splat(10.0);
    let dropped = [ball(5.0, 5.5, 0.0, 0.0)];
    after(2000.0, falling(size, 1.0), &dropped).gives([0, 1000], &[[5.0, 5.5, 0.0, 0.0]]);
    after(2.906_25, falling(size, 0.5), &dropped).gives([0, 5], &[[5.0, 0.5 + 5.0 / 1024.0, 0.0, 0.0]]);
}

#[test]
fn settled_balls_stay_put_and_the_clock_runs_on() {
    after(5.0, falling(dvec2(10.0, 600.0), 0.5), &[ball(2.0, 5.5, 0.0, 0.0), ball(8.0, 500.5, 0.0, 0.0)])
        .within(0.01)
        .gives(None, &[[2.0, 0.5, 0.0, ANY], [8.0, 375.5, 0.0, -50.0]]);
    after(100.0, falling(DVec2::splat(10.0), 0.5), &[ball(5.0, 0.5, 0.0, 0.0), ball(5.0, 1.5, 0.0, 0.0)])
        .within(0.03)
        .gives(None, &[[5.0, 0.5, 0.0, ANY], [5.0, 1.5, 0.0, ANY]]);
}

#[test]
fn a_jam_is_an_error_that_names_its_balls() {
    // A diameter of 0.1 leaves gaps of a rounding error, through which the clock creeps on.
    for (diameter, world) in [(1.0, World::walled as fn(_) -> _), (0.1, World::walled), (1.0, World::periodic)] {
        let row =
            [0.5, 1.5, 2.5].map(|x| sized(ball(x * diameter, 5.0, f64::from(x == 0.5), 0.0), diameter / 2.0, 1.0));
        let scene = Scene::new(
            world(dvec2(3.0 * diameter, 10.0)),
            [&row[..], &[sized(ball(diameter, 9.0, 0.0, 0.0), 0.01, 1.0)]].concat(),
        );
        for backend in BACKENDS {
            let outcome = Simulation::new(scene.clone(), &on(backend)).unwrap().advance_to(1.0);
            assert!(matches!(&outcome, Err(Error::Jam { balls, .. }) if balls == &[0, 1, 2]), "{backend}: {outcome:?}");
        }
    }
}

#[test]
fn waiting_for_collisions_that_never_come_is_an_error() {
    for speed in [0.0, 1.0] {
        let scene = Scene::new(square(10.0), vec![ball(2.0, 2.0, speed, 0.0), ball(2.0, 8.0, -speed, 0.0)]);
        for backend in BACKENDS {
            let outcome = Simulation::new(scene.clone(), &on(backend)).unwrap().advance(collisions(1));
            assert!(matches!(outcome, Err(Error::Stalled(_))), "{backend}: {outcome:?}");
        }
    }
}
