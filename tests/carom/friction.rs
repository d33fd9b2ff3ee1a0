//! Disks that slip, roll and throw each other.

use carom::formats::{Checkpoint, save_scene};
use carom::measure::Gauge;
use carom::{Backend, Edit, Options, Overrides, Simulation};

use crate::common::{
    BACKENDS, after, assert_near, builtin, collisions, column, on, run, scene, summary, try_scene, until,
};
use crate::consistency::result;

#[test]
fn a_superball_keeps_a_third_of_its_speed() {
    let text = "friction = inf;tangential_restitution = 1;[box];size = [20, 9];[[ball]];position = [5, 1.5];velocity = [3, -1]";
    let ball = after(text, 2.0).balls()[0];
    assert_near(ball.velocity.x, 1.0, 1e-12);
    assert_near(ball.spin, -8.0, 1e-12);
}

#[test]
fn spin_throws_the_other_ball() {
    // The normal impulse is 1 and the contact slips throughout, so the tangential one is μ.
    let text = "friction = 0.1;[box];size = [20, 20];[[ball]];position = [5, 10];velocity = [1, 0];spin = 10;[[ball]];position = [7, 10]";
    for (ball, [vy, spin]) in after(text, 2.0).balls().into_iter().zip([[-0.1, 9.6], [0.1, -0.4]]) {
        assert_near(ball.velocity.y, vy, 1e-12);
        assert_near(ball.spin, spin, 1e-12);
    }
}

#[test]
fn a_disk_slips_until_it_rolls() {
    let text = "gravity = 10;restitution = 0.5;friction = 0.2;[box];size = [99, 9];[[ball]];position = [5, 0.5];velocity = [3, 0]";
    assert_near(after(text, 0.25).balls()[0].velocity.x, 2.5, 0.03);
    let rolling = after(text, 5.0).balls()[0];
    assert_near(rolling.velocity.x, 2.0, 1e-6);
    assert_near(rolling.spin, -4.0, 1e-6);
}

#[test]
fn a_ring_rolls_down_a_slope_more_slowly_than_a_disk() {
    for inertia in [0.5, 1.0] {
        let slope = "[[segment]];from = [0, 150];to = [200, 0];[[ball]];position = [10.3, 142.9]";
        let text = format!(
            "inertia = {inertia};gravity = 10;restitution = 0.3;friction = 0.5;[box];size = [200, 200];{slope}"
        );
        assert_near(after(&text, 5.0).balls()[0].velocity.length(), 30.0 / (1.0 + inertia), 0.1);
    }
}

#[test]
fn a_sliding_wall_drags_along_its_own_axis() {
    for (side, velocity, axis) in
        [("bottom", "0, -1", 0), ("top", "0, 1", 0), ("left", "-1, 0", 1), ("right", "1, 0", 1)]
    {
        let text = format!(
            "friction = inf;[box];size = [20, 20];[wall.{side}];slide = 3;[[ball]];position = [10, 10];velocity = [{velocity}]"
        );
        assert_near(after(&text, 10.0).balls()[0].velocity[axis], 1.0, 1e-12);
    }
}

#[test]
fn rough_elastic_disks_share_their_energy_with_their_spin() {
    let text = "friction = inf;tangential_restitution = 1;[box];area_fraction = 0.1;periodic = true;[[group]];count = 4000;temperature = 1";
    let gauge = Gauge::read(&after(text, 60.0));
    assert_near(gauge.rotational_temperature / gauge.temperature, 1.0, 0.08);
    assert_near(gauge.kinetic_energy, 3999.0, 1e-7);
}

#[test]
fn rough_disks_of_many_masses_agree_on_every_backend_and_through_a_checkpoint() {
    for restitution in [1.0, 0.7] {
        let overrides = Overrides { friction: Some(0.4), restitution: Some(restitution), ..Overrides::default() };
        let scene = builtin("classic", 700, overrides);
        let reference = run(&scene, &on(Backend::Reference), collisions(9000));
        for backend in BACKENDS {
            let half = run(&scene, &Options { tile_balls: Some(60), ..on(backend) }, collisions(4000));
            let saved = Checkpoint::from_bytes(&Checkpoint::to_bytes(&half, &[]).unwrap()).unwrap();
            let mut rest = Simulation::resume(saved.snapshot, &on(backend)).unwrap();
            rest.advance(collisions(9000)).unwrap();
            assert_eq!(result(&rest), result(&reference), "{backend}");
        }
    }
}

#[test]
fn switching_friction_keeps_masses_and_spins() {
    let mut simulation = run(&builtin("classic", 50, Overrides::default()), &Options::default(), until(1.0));
    simulation.edit(&Edit::Spin(7, 2.5)).unwrap();
    let before = (simulation.balls(), simulation.state_hash());
    for friction in [0.5, 0.0] {
        simulation.edit(&Edit::Friction(friction)).unwrap();
        assert_eq!((simulation.balls(), simulation.state_hash()), before);
    }
}

#[test]
fn every_file_carries_spin() {
    let folder = tempfile::tempdir().unwrap();
    let rough = scene("friction = inf\n[box]\nsize = [9, 9]\n[[ball]]\nposition = [3, 3]\nspin = -1.5\nmass = 2");
    save_scene(&rough.try_into().unwrap(), &folder.path().join("a.toml")).unwrap();
    summary(folder.path(), "a.toml --time 0 --out a.csv --out a.xyz --out a.gsd");
    for name in ["a.csv", "a.xyz", "a.gsd"] {
        summary(folder.path(), &format!("{name} --box 9 --time 0 --out b.csv"));
        assert_eq!(column(folder.path(), "b.csv", "spin"), [-1.5], "{name}");
    }
}

#[test]
fn values_out_of_range_are_refused() {
    for (line, cause) in [
        ("friction = -1", "the friction is -1"),
        ("wall_friction = nan", "the friction is NaN"),
        ("tangential_restitution = 1.5", "from -1 to 1"),
        ("inertia = 0", "the inertia is 0"),
    ] {
        let message = try_scene(&format!("{line}\n[box]\nsize = [9, 9]")).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_ball_that_a_belt_draws_into_a_wedge_does_not_stop_the_clock() {
    for laws in ["friction = 0.5;restitution = 0.3", "friction = inf;tangential_restitution = 1;restitution = 0"] {
        let wedge = "[wall.bottom];slide = 3;friction = 0.5;[[segment]];from = [5, 3];to = [19, 0]";
        let text = format!("gravity = 1;{laws};[box];size = [20, 9];{wedge};[[ball]];position = [8, 0.5]");
        let end = after(&text, 30.0);
        assert!(end.balls()[0].position.x > 13.0 && end.wall_collisions() < 3_000_000, "{}", end.wall_collisions());
    }
}
