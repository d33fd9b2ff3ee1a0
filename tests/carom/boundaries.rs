//! Obstacles, moving walls and restitution by species, against answers worked out by hand.

use carom::glam::{DVec2, dvec2};
use carom::{Collision, Error, Partner, Side, Simulation};

use crate::common::{GENERAL_BACKENDS, on, scene, until};

/// The collisions and the first ball's final velocity, which all backends must agree on.
fn outcome(text: &str, time: f64) -> (Vec<Collision>, DVec2) {
    let [first, rest @ ..] = GENERAL_BACKENDS.map(|backend| {
        let mut simulation = Simulation::new(scene(text), &on(backend)).unwrap();
        let mut log = Vec::new();
        simulation.advance_with(until(time), |collision| log.push(*collision)).unwrap();
        (log, simulation.balls()[0].velocity)
    });
    assert!(rest.iter().all(|other| *other == first));
    first
}

#[track_caller]
fn assert_near(got: impl Into<DVec2>, wanted: [f64; 2]) {
    let got = got.into();
    assert!(got.distance(wanted.into()) < 1e-11, "{got} is not {wanted:?}");
}

const BOX: &str = "[box]\nsize = [20, 20]\n";

#[test]
fn a_falling_ball_meets_a_peg_at_the_quartics_root() {
    // At time 1 it is at (10.6, 10.8), one contact distance from the peg, with velocity (−1, −2).
    let (log, velocity) = outcome(
        &format!(
            "gravity = 2\n{BOX}[[circle]]\nposition = [10, 10]\nradius = 0.5\n[[ball]]\nposition = [11.6, 11.8]\nvelocity = [-1, 0]"
        ),
        1.5,
    );
    assert_eq!((log.len(), log[0].partner), (1, Partner::Obstacle(0)));
    assert_near([log[0].time, log[0].impulse], [1.0, 4.4]);
    assert_near(log[0].point, [10.3, 10.4]);
    assert_near(velocity, [-1.0 + 4.4 * 0.6, -2.0 + 4.4 * 0.8 - 1.0]);
}

#[test]
fn a_segment_has_two_faces_and_two_ends() {
    let shot = |x: f64, y: f64, vx: f64| {
        outcome(
            &format!(
                "{BOX}[[segment]]\nfrom = [10, 5]\nto = [10, 10]\n[[ball]]\nposition = [{x}, {y}]\nvelocity = [{vx}, 0]"
            ),
            4.0,
        )
    };
    for (x, y, vx, time, velocity) in [
        (7.0, 6.0, 1.0, 2.5, [-1.0, 0.0]),
        (13.0, 6.0, -1.0, 2.5, [1.0, 0.0]),
        (7.0, 10.3, 1.0, 2.6, [-0.28, 0.96]),
        (7.0, 4.7, 1.0, 2.6, [-0.28, -0.96]),
    ] {
        let (log, after) = shot(x, y, vx);
        assert_near([log.len() as f64, log[0].time], [1.0, time]);
        assert_near(after, velocity);
    }
    assert_eq!((shot(7.0, 10.499_999, 1.0).0.len(), shot(7.0, 10.500_001, 1.0).0.len()), (1, 0));
}

#[test]
fn a_ball_rests_on_a_segment_and_rolls_off_a_peg() {
    let dropped = |obstacle: &str| {
        outcome(&format!("gravity = 10\nrestitution = 0\n{BOX}{obstacle}\n[[ball]]\nposition = [10.01, 12]"), 30.0).0
    };
    assert!(
        dropped("[[segment]]\nfrom = [5, 10]\nto = [15, 10]")
            .iter()
            .all(|collision| collision.partner == Partner::Obstacle(0))
    );
    assert_eq!(
        dropped("[[circle]]\nposition = [10, 10]\nradius = 1").last().unwrap().partner,
        Partner::Wall(Side::Bottom)
    );
}

#[test]
fn a_peg_is_met_across_a_periodic_edge() {
    let (log, _) = outcome(
        &format!(
            "{BOX}periodic = true\n[[circle]]\nposition = [0, 10]\nradius = 1\n[[ball]]\nposition = [10, 10]\nvelocity = [1, 0]"
        ),
        30.0,
    );
    assert_near([log[0].time, log[1].time], [8.5, 25.5]);
}

#[test]
fn a_piston_gives_twice_its_speed_until_it_stops() {
    let pushed = |to: f64| {
        outcome(&format!("{BOX}[wall.left]\npiston = {{ speed = 1, to = {to} }}\n[[ball]]\nposition = [3.5, 10]"), 5.0)
    };
    assert_near([pushed(4.0).0[0].time, pushed(4.0).1.x], [3.0, 2.0]);
    assert!(pushed(2.9).0.is_empty());
}

#[test]
fn a_shaking_wall_hits_with_its_speed_at_that_moment() {
    // Its acceleration is 32 × 1 / 16 = 2, so it has come 0.25 at time 0.5, at speed 1.
    let (log, velocity) = outcome(
        &format!("{BOX}[wall.bottom]\nshake = {{ amplitude = 1, period = 4 }}\n[[ball]]\nposition = [10, 0.75]"),
        3.0,
    );
    assert_near([log[0].time, velocity.y], [0.5, 2.0]);
    // One that arrives 100 periods later finds it at the same phase.
    let text = "[box]\nsize = [20, 900]\n[wall.bottom]\nshake = { amplitude = 1, period = 4 }\n[[ball]]\nposition = [10, 801.75]\nvelocity = [0, -2]";
    let (log, velocity) = outcome(text, 401.0);
    assert_near([log[0].time, velocity.y], [400.5, 4.0]);
}

#[test]
fn a_piston_that_would_crush_the_balls_is_a_jam() {
    for restitution in [1.0, 0.5] {
        let text = format!(
            "restitution = {restitution}\n[box]\nsize = [8, 3.3]\n[wall.right]\npiston = {{ speed = 1 }}\n[[group]]\ncount = 7\ntemperature = 1"
        );
        let times = GENERAL_BACKENDS.map(|backend| {
            match Simulation::new(scene(&text), &on(backend)).unwrap().advance_to(8.0) {
                Err(Error::Jam { time, .. }) => time,
                other => panic!("{backend}: {other:?}"),
            }
        });
        assert!(times[0] > 4.0 && times == [times[0]; 3], "{times:?}");
    }
}

#[test]
fn pairs_and_walls_have_their_own_restitution() {
    let balls = "[[ball]]\nposition = [5, 5]\nvelocity = [1, 0]\nspecies = 'steel'\n[[ball]]\nposition = [7, 5]\nspecies = 'clay'\n";
    let with_pair =
        |species: &str| outcome(&format!("{BOX}{balls}[[pair]]\nspecies = {species}\nrestitution = 0.5"), 2.0).1;
    assert_eq!([with_pair("['clay', 'steel']"), with_pair("['clay', 'clay']")], [dvec2(0.25, 0.0), DVec2::ZERO]);
    let corner = format!("{BOX}[wall.top]\nrestitution = 0.25\n[[ball]]\nposition = [19, 19]\nvelocity = [1, 1]");
    assert_eq!(outcome(&corner, 1.0).1, dvec2(-1.0, -0.25));
}

#[test]
fn so_is_a_ball_pinched_between_a_shaking_wall_and_a_segment() {
    let text = format!(
        "{BOX}[wall.bottom]\nshake = {{ amplitude = 1, period = 4 }}\n[[segment]]\nfrom = [0, 2]\nto = [20, 2]\n[[ball]]\nposition = [10, 1]"
    );
    let outcome = Simulation::new(scene(&text), &on(GENERAL_BACKENDS[1])).unwrap().advance_to(4.0);
    assert!(matches!(outcome, Err(Error::Jam { time, .. }) if (time - 1.0).abs() < 1e-3), "{outcome:?}");
}
