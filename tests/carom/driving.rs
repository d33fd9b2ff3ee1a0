//! Thermostats, and growth until the balls jam.

use carom::formats::{Checkpoint, save_scene};
use carom::glam::DVec2;
use carom::measure::{Gauge, Packing};
use carom::{Backend, Edit, Error, Options, Overrides, Recipe, Simulation, Thermostat, World};

use crate::common::{
    GENERAL_BACKENDS, after, assert_near, builtin, column, on, refusal, run, scene, summary, try_scene, until,
};
use crate::consistency::result;
use crate::ledger::assert_balances;

const GAS: &str = "[box];area_fraction = 0.1;periodic = true;[[group]];count = 4000;temperature = 1";
pub const DRIVES: [&str; 6] = [
    "[thermostat];kind = 'white-noise';strength = 0.3",
    "[thermostat];kind = 'langevin';temperature = 3;rate = 0.5",
    "[thermostat];kind = 'rescale';temperature = 2",
    "[thermostat];kind = 'white-noise';strength = 1;interval = 0.3",
    "[growth];rate = 0.01",
    "[growth];rate = 0.02;to = 0.45;[thermostat];kind = 'langevin';temperature = 1;rate = 1",
];

fn mean_temperature(text: &str, from: f64, to: f64) -> f64 {
    let mut gas = after(text, from);
    let first = Gauge::read(&gas);
    gas.advance_to(to).unwrap();
    Gauge::read(&gas).since(&first, gas.world()).temperature
}

#[test]
fn white_noise_balances_dissipation_and_keeps_the_momentum() {
    let text = format!("restitution = 0.9;{GAS};[thermostat];kind = 'white-noise';strength = 0.0506");
    assert_near(mean_temperature(&text, 100.0, 700.0), 1.0, 0.03);
    assert_near(Gauge::read(&after(&text, 20.0)).momentum.length(), 0.0, 1e-10);
}

#[test]
fn a_bath_sets_the_temperature_of_any_mass_and_stops_the_drift() {
    let text = format!("{GAS};mass = 7;velocity = [5, 0];{}", DRIVES[1]);
    assert_near(mean_temperature(&text, 20.0, 40.0), 3.0, 0.05);
    assert_near(Gauge::read(&after(&text, 2.0)).momentum.x / 28_000.0, 5.0 * (-1f64).exp(), 0.1);
}

const DRAGGED_BALL: &str =
    "box.size = [20, 10];[[ball]];position = [5, 5];velocity = [4, 0];[thermostat];kind = 'langevin';rate = 2";

#[test]
fn drag_stops_a_ball_after_speed_over_rate() {
    for (settings, tolerance) in
        [("temperature = 1e-20", 0.011), ("temperature = 0", 0.011), ("temperature = 0;interval = 0.05", 0.011)]
    {
        let ball = after(&format!("{DRAGGED_BALL};{settings}"), 20.0).balls()[0];
        assert_near(ball.position.x - 5.0, 4.0 / 2.0, tolerance);
        assert_near(ball.velocity.length(), 0.0, 1e-9);
    }
}

#[test]
fn collision_goal_fails_once_drag_has_stopped_every_ball() {
    let text = format!("{DRAGGED_BALL};temperature = 0;[[ball]];position = [5, 8]").replace("rate = 2", "rate = 1e-3");
    let outcome = after(&text, 0.0).advance(carom::Goal::collisions(1));
    assert!(matches!(outcome, Err(Error::Stalled(_))), "{outcome:?}");
}

#[test]
fn each_boundary_contact_counts_once() {
    let count_contacts = |boundaries: &str, ball_count: u32, region_radius: f64| {
        let region = format!("region = {{ position = [11, 11], radius = {region_radius} }}");
        let group = format!("[[group]];count = {ball_count};radius = 1;temperature = 1;{region}");
        let packing = after(&format!("box.size = [22, 22];{boundaries};{group};[growth];rate = 0.01"), 1e4);
        assert!(packing.is_jammed());
        Packing::of(&packing).contacts
    };
    // Seven disks have 12 mutual contacts, and 6 with the ring.
    assert_eq!(count_contacts("[[circle]];position = [11, 11];radius = 10;hollow = true", 7, 9.9), 18);
    // One disk touches a square at the joints of the two segments that make each side.
    let corners = [[6, 6], [11, 6], [16, 6], [16, 11], [16, 16], [11, 16], [6, 16], [6, 11], [6, 6]];
    let square: String =
        corners.array_windows().map(|[from, to]| format!("[[segment]];from = {from:?};to = {to:?};")).collect();
    assert_eq!(count_contacts(&square, 1, 4.0), 4);
}

#[test]
fn rescaling_acts_at_multiples_of_its_interval() {
    let text = format!("{GAS};[thermostat];kind = 'rescale';temperature = 2;interval = 0.5");
    assert_near(Gauge::read(&after(&text, 0.49)).temperature, 1.0, 1e-12);
    assert_near(Gauge::read(&after(&text, 0.5)).temperature, 2.0, 1e-12);
    assert_near(mean_temperature(&format!("restitution = 0.7;{GAS};{}", DRIVES[2]), 5.0, 15.0), 2.0, 0.06);
}

#[test]
fn a_thermostat_wakes_balls_at_rest_and_can_be_switched() {
    let mut gas = after("[box];size = [30, 30];[[group]];count = 200", 1.0);
    let thermostat = Some(Thermostat::Langevin { temperature: 2.0, rate: 1.0, interval: None });
    gas.edit(&Edit::World(World { thermostat, ..gas.world().clone() }.into())).unwrap();
    gas.advance(carom::Goal::collisions(3000)).unwrap();
    gas.edit(&Edit::World(World { thermostat: None, ..gas.world().clone() }.into())).unwrap();
    let warm = Gauge::read(&gas).temperature;
    gas.advance(carom::Goal::collisions(6000)).unwrap();
    assert_near(warm, 2.0, 0.5);
    assert_near(Gauge::read(&gas).temperature, warm, 1e-12);
}

#[test]
fn every_drive_balances_and_gives_one_hash_through_a_checkpoint() {
    for (drive, laws) in
        DRIVES.into_iter().zip(["restitution = 0.8", "friction = 0.3", "gravity = 1"].into_iter().cycle())
    {
        let text = format!(
            "{laws};[box];size = [36, 12];periodic = [true, false];[[group]];count = 180;temperature = 1;{drive}"
        );
        assert_ne!(assert_balances(&text, 12.0).thermostat_energy, 0.0);
        let scene = scene(&text.replace(';', "\n"));
        let reference = run(&scene, &on(Backend::Reference), until(12.0));
        assert!(reference.max_overlap() < 1e-12);
        for backend in GENERAL_BACKENDS {
            let options = Options { tile_balls: Some(60), threads: Some(3), step: Some(0.17), ..on(backend) };
            let half = run(&scene, &options, carom::Goal::collisions(reference.ball_collisions() / 3));
            let saved = Checkpoint::from_bytes(&Checkpoint::to_bytes(&half, &[]).unwrap()).unwrap();
            let mut rest = Simulation::resume(saved.snapshot, &on(backend)).unwrap();
            (0..=100)
                .rev()
                .for_each(|frame| rest.advance_to((12.0 - 0.01 * f64::from(frame)).max(rest.time())).unwrap());
            assert_eq!(result(&rest), result(&reference), "{drive} on {backend}");
        }
        let refusal = Backend::GpuResident.lacks(&scene.world).unwrap();
        assert!(Simulation::new(scene, &on(Backend::GpuResident)).err().unwrap().to_string().contains(refusal));
    }
}

#[test]
fn a_thermostat_leaves_the_stress_isotropic() {
    let text = format!("restitution = 0.9;{GAS};{}", DRIVES[0]);
    let end = after(&text, 50.0);
    let [xx, yy, xy] = Gauge::read(&end).since(&Gauge::read(&after(&text, 0.0)), end.world()).stress.unwrap();
    assert_near(yy / xx, 1.0, 0.02);
    assert_near(xy / xx, 0.0, 0.01);
}

#[test]
fn radii_grow_steadily_to_the_area_fraction_at_a_constant_temperature() {
    let text = format!("{GAS};[growth];rate = 0.01;to = 0.4");
    assert_near(after(&text, 33.3).balls()[7].radius, 0.5 * 1.333, 1e-12);
    let end = after(&text, 110.0);
    assert!(!end.is_jammed() && end.to_scene().world.growth.is_none());
    assert_near(Gauge::read(&end).area_fraction, 0.4, 1e-12);
    assert_near(Gauge::read(&end).temperature, 1.0, 1e-9);
}

#[test]
fn a_mixture_jams_near_084() {
    let mut packing = run(&builtin("jam", 512, Overrides::default()), &Options::default(), until(1e4));
    assert!(packing.is_jammed() && packing.max_overlap() < 1e-9);
    assert_near(Gauge::read(&packing).area_fraction, 0.845, 0.012);
    let Packing { contacts, rattlers, .. } = Packing::of(&packing);
    // Frictionless disks need two contacts each to hold.
    assert_near(contacts as f64 / (512 - rattlers.len()) as f64, 2.0, 0.1);
    assert!(rattlers.len() < 100);

    assert!(matches!(packing.advance_to(1e4), Err(Error::Stalled(_))));
    let jammed_at = packing.time();
    (0..20).for_each(|id| packing.edit(&Edit::Remove(id)).unwrap());
    packing.advance_to(jammed_at + 1.0).unwrap();
    assert_eq!(packing.time(), jammed_at + 1.0);
}

#[test]
fn a_few_disks_reach_the_densest_packings_of_a_square() {
    let quarter_pi = std::f64::consts::FRAC_PI_4;
    for (count, densest, contacts) in [(1, quarter_pi, 4), (2, 0.539_012, 5), (4, quarter_pi, 12), (5, 0.673_765, 12)] {
        let grow = |seed| {
            after(
                &format!(
                    "seed = {seed};[box];size = [10, 10];[[group]];count = {count};temperature = 1;[growth];rate = 1e-2"
                ),
                1e4,
            )
        };
        let cover = |packing: &Simulation| Gauge::read(packing).area_fraction;
        let best = (1..=10).map(grow).max_by(|a, b| cover(a).total_cmp(&cover(b))).unwrap();
        assert_near(cover(&best), densest, 1e-5);
        assert_eq!(Packing::of(&best).contacts, contacts);
    }
}

#[test]
fn growth_ends_in_a_ring_and_in_a_periodic_box_with_one_ball() {
    let ring = "[box];size = [10, 10];[[circle]];position = [5, 5];radius = 4;hollow = true;[growth];rate = 1e-2";
    let pair =
        after(&format!("{ring};[[group]];count = 2;temperature = 1;region = {{ position = [5, 5], radius = 4 }}"), 1e4);
    assert_near(pair.balls()[0].radius, 2.0, 1e-4);
    let bath = "[thermostat];kind = 'rescale';temperature = 1";
    let alone = after(
        &format!("[box];size = [3, 4];periodic = true;[[ball]];position = [1, 1];[growth];rate = 0.1;{bath}"),
        1e4,
    );
    assert!(pair.is_jammed() && alone.is_jammed() && alone.balls()[0].position == DVec2::ONE);
    assert_near(alone.balls()[0].radius, 1.5, 1e-6);
}

#[test]
fn a_jam_is_the_result_of_a_run() {
    let folder = tempfile::tempdir().unwrap();
    let command = "jam --balls 40 --time 1e4 --every 100 --out run.csv --measure series --checkpoint run.carom";
    let first = summary(folder.path(), command);
    assert!(first["jammed"] == true && first["contacts"].as_u64() > Some(40) && first["rattlers"].is_u64(), "{first}");
    assert_eq!(column(folder.path(), "run.csv", "time").last().copied(), first["time"].as_f64());
    assert_eq!(summary(folder.path(), command), first);
    assert_eq!(summary(folder.path(), "run.carom --time 5")["state_hash"], first["state_hash"]);
    assert_eq!(summary(folder.path(), "jam --balls 40 --time 1")["jammed"], false);
}

#[test]
fn a_saved_scene_keeps_its_drive_and_its_rings() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved.toml");
    let rings = "[[circle]];position = [9, 9];radius = 4;from = 30;to = 10;[[circle]];position = [9, 9];radius = 2;hollow = true";
    let growing =
        after(&format!("[box];size = [20, 20];{rings};[[group]];count = 20;temperature = 1;{}", DRIVES[5]), 3.0);
    save_scene(&growing, &path).unwrap();
    let recipe = Recipe::parse(&std::fs::read_to_string(&path).unwrap(), &path).unwrap();
    assert_eq!(recipe.build(&Overrides::default()).unwrap(), growing.to_scene());
}

#[test]
fn a_dense_mixture_is_placed_by_growth() {
    let groups = "[[group]];count = 300;[[group]];count = 300;radius = 0.7";
    let dense =
        |cover| try_scene(&format!("[box];area_fraction = {cover};periodic = true;{groups}").replace(';', "\n"));
    assert_eq!(dense(0.835).unwrap().max_overlap(), 0.0);
    assert!(dense(0.88).unwrap_err().to_string().contains("too many balls"));
}

#[test]
fn values_out_of_range_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    for (table, cause) in [
        ("[thermostat];kind = 'langvin'", "did you mean `langevin`"),
        ("[thermostat];kind = 'langevin';temperature = 1", "missing field `rate`"),
        ("[thermostat];kind = 'rescale';temperature = -1", "line 8: the thermostat's temperature is -1"),
        ("[thermostat];kind = 'rescale';temperature = 0", "temperature is 0"),
        ("[thermostat];kind = 'white-noise';strength = 1;interval = 0", "interval is 0"),
        ("[thermostat];kind = 'white-noise';strength = 1;interval = 1e-30", "would cut the run"),
        ("[thermostat];kind = 'langevin';temperature = 1;rate = 1e30", "would cut the run"),
        ("[growth];rate = 0", "rate is 0"),
        ("[growth];rate = 1e-3;to = 1.2", "between 0 and 1"),
        ("[growth];rate = 1e-3;to = 0.05", "already cover"),
        ("[growth];rate = 50", "too slow to grow"),
    ] {
        std::fs::write(folder.path().join("a.toml"), format!("version = 1;{GAS};{table}").replace(';', "\n")).unwrap();
        let message = refusal(folder.path(), "a.toml --time 1");
        assert!(message.contains(cause), "{message}");
    }
}
