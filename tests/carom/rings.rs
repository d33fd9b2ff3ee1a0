//! Hollow circles, arcs, and groups that fill a disc.

use carom::glam::DVec2;
use carom::measure::Gauge;
use carom::{Error, Options, Simulation};

use crate::common::{after, assert_near, scene, try_scene, until};

const TABLE: &str = "[box];size = [22, 22];[[circle]];position = [11, 11];radius = 10;hollow = true";
const MIDDLE: DVec2 = DVec2::splat(11.0);

#[test]
fn a_round_table_keeps_angular_momentum() {
    let ball = after(&format!("{TABLE};[[ball]];position = [14, 11];velocity = [0.3, 1]"), 10_000.0).balls()[0];
    assert_near((ball.position - MIDDLE).perp_dot(ball.velocity), 3.0, 1e-8);
}

#[test]
fn a_ball_bounces_in_a_bowl_for_ever_with_its_energy() {
    let text = format!("gravity = 3;{TABLE};[[ball]];position = [14, 11];velocity = [0.3, 1]");
    let end = after(&text, 3000.0);
    let gauge = Gauge::read(&end);
    assert!(end.wall_collisions() > 500 && end.balls()[0].position.distance(MIDDLE) < 9.5);
    assert_near(gauge.kinetic_energy + gauge.potential_energy, 33.545, 1e-8);
}

#[test]
fn a_ball_slides_around_the_inside_without_collapse() {
    for e in [1, 0] {
        let end = after(&format!("restitution = {e};{TABLE};[[ball]];position = [20.5, 11];velocity = [0, 2]"), 100.0);
        assert_near(end.balls()[0].velocity.length(), 2.0, if e == 1 { 1e-9 } else { 1e-4 });
        assert_near((end.balls()[0].position - MIDDLE).angle_to(DVec2::from_angle(200.0 / 9.5)), 0.0, 1e-3);
    }
}

#[test]
fn a_disk_rolls_in_a_bowl_like_a_pendulum() {
    // The period is 2π √(1.5 (R − r) / g).
    let half_period = std::f64::consts::PI * (1.5f64 * 9.5 / 10.0).sqrt();
    let text = format!("gravity = 10;restitution = 0.3;friction = 1;{TABLE};[[ball]];position = [12, 1.553]");
    assert_near(after(&text, half_period / 2.0).balls()[0].position.x, 11.0, 0.01);
    assert_near(after(&text, half_period).balls()[0].position.x, 10.0, 0.01);
}

#[test]
fn an_arc_has_two_sides_two_ends_and_an_opening() {
    let arc = "[box];size = [40, 40];[[circle]];position = [20, 20];radius = 5;from = 270;to = 90";
    for (start, time, wanted) in [
        // In through the opening and back from the inside; back from the outside; back from an end.
        ("[10, 20];velocity = [1, 0]", 20.0, [19.0, 20.0]),
        ("[30, 20];velocity = [-1, 0]", 5.0, [26.0, 20.0]),
        ("[15, 25];velocity = [1, 0]", 5.0, [19.0, 25.0]),
    ] {
        let ball = after(&format!("{arc};[[ball]];position = {start}"), time).balls()[0];
        assert_near(ball.position.distance(wanted.into()), 0.0, 1e-12);
    }
}

#[test]
fn a_ball_that_meets_both_ends_at_once_bounces_off_one_and_then_the_other() {
    // The normals are at right angles, so the two bounces turn it back.
    let arc = "[[circle]];position = [5, 5];radius = 3;from = 180;to = 360";
    let radius = 18f64.sqrt();
    let text = format!("box.size = [10, 30];{arc};[[ball]];position = [5, 10];velocity = [0, -1];radius = {radius}");
    let mut simulation = after(&text, 0.0);
    let normals = [(); 2].map(|()| simulation.next_collision(until(3.0)).unwrap().unwrap().normal);
    assert_near(normals[0].dot(normals[1]), 0.0, 1e-12);
    assert_near(simulation.balls()[0].velocity.distance(DVec2::Y), 0.0, 1e-12);
}

#[test]
fn a_cup_of_the_balls_own_radius_holds_it() {
    for (radius, x, laws) in [
        (0.5, 5.0, "restitution = 0.5"),
        (0.5, 5.01, "restitution = 0;friction = inf"),
        (0.500001, 5.01, "restitution = 0.5"),
    ] {
        let cup = format!("[[circle]];position = [5, 3];radius = {radius};from = 180;to = 360");
        let simulation =
            after(&format!("gravity = 1;{laws};box.size = [9, 9];{cup};[[ball]];position = [{x}, 4.5]"), 20.0);
        // It hops by less than ε·r.
        assert_near(simulation.balls()[0].position.distance(DVec2::new(5.0, 3.0)), 0.0, 5e-3);
    }
}

#[test]
fn a_ball_that_fills_a_ring_is_a_jam() {
    for shape in ["hollow = true", "from = 90;to = 0"] {
        let text = format!(
            "restitution = 0.5;gravity = 1;box.size = [9, 9];[[circle]];position = [5, 3];radius = 0.5;{shape}
            [[ball]];position = [5, 3];velocity = [1, 0.3]"
        );
        let outcome = Simulation::new(scene(&text.replace(';', "\n")), &Options::default()).unwrap().advance_to(1.0);
        assert!(matches!(outcome, Err(Error::Jam { .. })), "{outcome:?}");
    }
}

#[test]
fn a_group_fills_a_disc_and_stays_in_its_ring() {
    for (cover, rest) in [
        (0.7, "radius = { min = 0.2, max = 0.3 }"),
        (0.82, "radius = 0.2"),
        (0.81, "radius = { min = 0.2, max = 0.3 }"),
    ] {
        let group = format!(
            "[[group]];region = {{ position = [11, 11], radius = 10 }};area_fraction = {cover};temperature = 1;{rest}"
        );
        let text = format!("gravity = 1;{TABLE};{group}");
        let filled = scene(&text.replace(';', "\n"));
        assert_near(filled.balls.iter().map(|ball| ball.radius * ball.radius).sum(), 100.0 * cover, 0.1);
        assert_eq!(filled.max_overlap(), 0.0);
        assert!(
            after(&text, 1.0).balls().iter().all(|ball| ball.position.distance(MIDDLE) + ball.radius < 10.0 + 1e-9)
        );
    }
}

#[test]
fn mistakes_are_named() {
    let circle = "[box];size = [22, 22];[[circle]];position = [11, 11];radius = 10";
    for (rest, cause) in [
        (
            "[[ball]];position = [12, 12]",
            "line 7: [12, 12] is inside obstacle 0, a solid circle; to keep balls within it, give it `hollow = true`",
        ),
        ("[[group]];count = 9;region = { position = [11, 11], radius = 9 }", "`hollow = true`"),
        ("[[group]];count = 9;region = { position = [11, 11], radius = 12 }", "a disc within"),
        ("[[group]];count = 9;region = { position = [11, 11], radis = 2 }", "did you mean `radius`"),
        ("from = 10", "both `from` and `to`"),
        ("from = 10;to = 10", "more than 0"),
        ("from = 10;to = nan", "more than 0"),
        ("from = 0;to = 90;hollow = false", "only a hollow circle"),
    ] {
        let message = try_scene(&format!("{circle};{rest}").replace(';', "\n")).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
