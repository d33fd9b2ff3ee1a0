//! A few fast balls among many at rest.

use carom::glam::dvec2;
use carom::{Edit, Options, Scene, Simulation};

use crate::common::{run, scene, until};
use crate::consistency::result;

/// Ten hot balls in the middle of `resting_count` balls at rest.
fn build_blast(side: u32, resting_count: u32) -> Scene {
    let region = format!("region = {{ position = [{0}, {0}], radius = 4 }}", side / 2);
    scene(&format!(
        "box.size = [{side}, {side}]\n[[group]]\n{region}\ncount = 10\ntemperature = 1000\n[[group]]\ncount = {resting_count}"
    ))
}

fn make_options(step: Option<f64>) -> Options {
    Options { threads: Some(1), step, ..Options::default() }
}

#[test]
fn blast_gives_one_result_with_and_without_a_step() {
    let blast = build_blast(400, 30_558);
    let [actual, expected] = [None, Some(0.1)].map(|step| run(&blast, &make_options(step), until(2.0)));
    assert_eq!(result(&actual), result(&expected));
}

#[test]
fn blast_computes_nothing_beyond_its_goal() {
    let mut simulation = run(&build_blast(700, 93_583), &make_options(None), until(2.0));
    let window_count = simulation.profile().windows;
    assert!(window_count < 10, "{window_count} windows");
    simulation.advance_to(2.001).unwrap();
    assert!(simulation.profile().windows > window_count, "the last window reached beyond time 2");
}

#[test]
fn windows_shorten_once_resting_balls_speed_up() {
    const GAS: &str = "box.size = [60, 60]\n[[group]]\ncount = 1000\ntemperature = 1e-6";
    let mut stirred = run(&scene(GAS), &make_options(None), until(100.0));
    stirred.edit(&Edit::Stir { centre: dvec2(30.0, 30.0), radius: 10.0, velocity: dvec2(50.0, 0.0) }).unwrap();
    let thermostat = "[thermostat]\nkind = 'rescale'\ntemperature = 50\ninterval = 100";
    let heated = run(&scene(&format!("{GAS}\n{thermostat}")), &make_options(None), until(100.0));
    for mut simulation in [stirred, heated] {
        let mut expected = Simulation::resume(simulation.clone(), &make_options(Some(0.05))).unwrap();
        simulation.restart_profile();
        simulation.advance_to(105.0).unwrap();
        expected.advance_to(105.0).unwrap();
        assert_eq!(result(&simulation), result(&expected));
        assert!(simulation.profile().windows > 10, "{:?}", simulation.profile());
    }
}

#[test]
fn ball_trapped_among_earlier_balls_is_relocated() {
    let blast = build_blast(560, 59_893);
    assert_eq!((blast.balls.len(), blast.max_overlap()), (59_903, 0.0));
}
