use carom::measure::{Gauge, Observable, Recorder, Table};
use carom::{Backend, Options, Overrides, Scene, Simulation};

use crate::common::{GENERAL_BACKENDS, builtin, carom, on, run, scene, summary, text, until};

fn record(scene: Scene, options: &Options, time: f64, observables: &[Observable]) -> Vec<Table> {
    let mut simulation = Simulation::new(scene, options).unwrap();
    let mut recorder = Recorder::new(&simulation, observables);
    for sample in 1..=32 {
        simulation.advance_to(time * f64::from(sample) / 32.0).unwrap();
        recorder.sample(&simulation);
    }
    recorder.tables(&simulation)
}

#[test]
fn published_values_are_reproduced() {
    let output = carom(tempfile::tempdir().unwrap().path(), "validate --quick");
    assert!(
        output.status.success() && text(&output.stdout).matches("| ok |").count() == 20,
        "{}",
        text(&output.stdout)
    );
}

#[test]
#[ignore = "takes minutes"]
fn published_values_are_reproduced_in_full() {
    let output = carom(tempfile::tempdir().unwrap().path(), "validate");
    assert!(output.status.success(), "{}", text(&output.stdout));
}

#[test]
fn every_measurement_has_the_same_bits_on_every_backend() {
    use Observable::{Gr, Msd, Profile, Psi6, Series, Speeds, Vacf};
    let scene = builtin("atmosphere", 300, Overrides { restitution: Some(0.9), ..Overrides::default() });
    let [first, rest @ ..] = GENERAL_BACKENDS.map(|backend| {
        format!("{:?}", record(scene.clone(), &on(backend), 200.0, &[Series, Speeds, Profile, Gr, Msd, Psi6, Vacf]))
    });
    assert!(rest.iter().all(|other| *other == first));
}

#[test]
fn one_ball_between_walls_has_z_1() {
    let scene = scene("[box]\nsize = [10, 10]\n[[ball]]\nposition = [5, 5]\nvelocity = [3, 4]\nmass = 2");
    let [before, after] = [0.0, 18.0].map(|time| Gauge::read(&run(&scene, &on(Backend::Cpu), until(time))));
    let mean = after.since(&before, &scene.world);
    assert_eq!(mean.wall_forces, [2.0, 2.0, 32.0 / 9.0, 32.0 / 9.0]);
    assert!((mean.compressibility.unwrap() - 1.0).abs() < 1e-14);
}

#[test]
fn a_thin_mixture_has_maxwells_speeds_no_structure_and_free_flight() {
    let groups = "[[group]]\ncount = 4000\ntemperature = 1\n[[group]]\ncount = 4000\nmass = 9\ntemperature = 1";
    let gas = scene(&format!("[box]\narea_fraction = 0.01\n{groups}"));
    let tables = record(gas.clone(), &Options::default(), 3000.0, &[Observable::Speeds, Observable::Gr]);
    let [_, density, maxwell] = &tables[0].columns[..] else { panic!() };
    assert!(density.values.iter().zip(&maxwell.values).all(|(ours, theirs)| (ours - theirs).abs() < 0.02));
    assert!((tables[1].columns[1].values[60..].iter().sum::<f64>() / 60.0 - 1.0).abs() < 0.02);
    // Before any collision, the mean of v²t² is (2 + 2/9)/2 × t².
    let msd = record(gas, &Options::default(), 0.01, &[Observable::Msd])[0].columns[1].values.pop().unwrap();
    assert!((msd / (1e-4 * 10.0 / 9.0) - 1.0).abs() < 2e-3, "{msd}");
}

#[test]
fn psi6_tells_a_crystal_from_a_gas() {
    let order = |area_fraction: f64| {
        let gas = builtin("gas", 2500, Overrides { area_fraction: Some(area_fraction), ..Overrides::default() });
        record(gas, &Options::default(), 4.0, &[Observable::Psi6])[0].columns[1].values[32]
    };
    assert!(order(0.85) > 0.95 && order(0.3) < 0.05);
}

#[test]
fn a_gas_stays_accurate_after_cooling_by_a_factor_of_1e12() {
    let scene = scene(
        "restitution = 0.99\n[box]\narea_fraction = 0.1\nperiodic = true\n[[group]]\ncount = 100\ntemperature = 1",
    );
    let mut simulation = Simulation::new(scene, &Options::default()).unwrap();
    while Gauge::read(&simulation).temperature > 1e-12 {
        simulation.advance_to(2.0 * simulation.time() + 1.0).unwrap();
    }
    let before = Gauge::read(&simulation);
    simulation.advance_to(4.0 * simulation.time()).unwrap();
    let after = Gauge::read(&simulation);
    // It still follows Haff's t⁻², and Z is still that of the elastic gas, 1.236.
    assert!((16.0 * after.temperature / before.temperature - 1.0).abs() < 0.15);
    assert!((after.since(&before, simulation.world()).compressibility.unwrap() - 1.236).abs() < 0.02);
    assert!(simulation.max_overlap() < 1e-10 && after.guarded_collisions == 0);
}

#[test]
fn the_command_writes_tables_and_plots() {
    let folder = tempfile::tempdir().unwrap();
    summary(folder.path(), "diffusion --balls 200 --time 50 --measure series,speeds,profile,gr,msd,psi6 --samples 16");
    let read = |name: &str| std::fs::read_to_string(folder.path().join("measurements").join(name)).unwrap();
    assert!(
        read("series.csv").lines().count() == 18
            && read("series.csv").contains("force_top,temperature,temperature_light")
    );
    assert!(read("gr.csv").starts_with("r,g,g_error\n") && read("averages.csv").contains("\ncollision_rate,"));
    assert!(
        ["series_temperature", "speeds", "profile_y_density", "gr", "msd", "psi6"]
            .iter()
            .all(|name| read(&format!("{name}.svg")).contains("</svg>"))
    );
}
