//! Means and their error bars, and how scenes are filled for them.

use std::fs;
use std::path::Path;

use carom::measure::{Gauge, Observable, Recorder};
use carom::run::SourceOptions;
use carom::{Options, Overrides, Recipe, Simulation};

use crate::common::{assert_near, builtin, carom, column, refusal, scene, summary, text};

/// A cell of `averages.csv`.
fn average(folder: &Path, quantity: &str, heading: &str) -> serde_json::Value {
    let mut table = csv::Reader::from_path(folder.join("measurements/averages.csv")).unwrap();
    let index = table.headers().unwrap().iter().position(|name| name == heading).unwrap();
    table.records().flatten().find(|row| &row[0] == quantity).unwrap()[index].parse().unwrap()
}

fn write_scene(folder: &Path, text: &str) {
    fs::write(folder.join("scene.toml"), format!("version = 1\n{}", text.replace(';', "\n"))).unwrap();
}

#[test]
fn a_cooling_gas_is_said_to_drift_and_keeps_maxwells_shape() {
    let folder = tempfile::tempdir().unwrap();
    let got = summary(folder.path(), "gas --area-fraction 0.05 --restitution 0.95 --time 2000 --measure series,speeds");
    assert!(average(folder.path(), "temperature", "still_drifting") == true && got["still_drifting"] == true);
    let [speeds, density, maxwell] =
        ["speed", "density", "maxwell"].map(|name| column(folder.path(), "measurements/speeds.csv", name));
    let temperature = average(folder.path(), "temperature", "mean").as_f64().unwrap();
    let peak = (-0.5f64).exp() / temperature.sqrt();
    for (bin, speed) in speeds.into_iter().enumerate() {
        let wanted = speed / temperature * (-0.5 * speed * speed / temperature).exp();
        assert!((maxwell[bin] - wanted).abs() < 0.02 * peak && (density[bin] - wanted).abs() < 0.05 * peak, "{speed}");
    }
}

#[test]
fn a_piston_has_one_mean_pressure() {
    let folder = tempfile::tempdir().unwrap();
    let got = summary(folder.path(), "piston --time 600 --measure series");
    for quantity in ["pressure", "compressibility"] {
        assert_eq!(got[quantity], average(folder.path(), quantity, "mean"));
        assert_eq!(got[quantity], summary(folder.path(), "piston --time 600")[quantity]);
    }
    assert!((got["compressibility"].as_f64().unwrap() - 1.62).abs() < 0.03);
}

#[test]
fn samples_do_not_strobe_a_shaken_wall() {
    let folder = tempfile::tempdir().unwrap();
    write_scene(
        folder.path(),
        "gravity = 1; restitution = 0.9; wall_restitution = 1; box = { size = [50, 100], periodic = [true, false] };
        wall.bottom.shake = { amplitude = 2, period = 5 };
        [[group]]; count = 150; region = [[0, 5], [50, 40]]; temperature = 1; species = 'a';
        [[group]]; count = 150; region = [[0, 5], [50, 40]]; temperature = 1; species = 'b'",
    );
    for warmup in [200.0, 202.5] {
        summary(folder.path(), &format!("scene.toml --warmup {warmup} --time 640 --measure series"));
        for quantity in ["temperature", "temperature_a"] {
            let mean = average(folder.path(), quantity, "mean").as_f64().unwrap();
            assert!((mean - 4.8).abs() < 0.25, "{quantity} after {warmup}: {mean}");
        }
    }
}

#[test]
fn error_bars_cover_the_spread_of_forty_seeds() {
    for (area_fraction, time) in [(0.3, 300.0), (0.65, 400.0)] {
        let estimate = |seed: u64| {
            let overrides = Overrides { seed: Some(seed), area_fraction: Some(area_fraction), ..Overrides::default() };
            let mut gas = Simulation::new(builtin("gas", 100, overrides), &Options::default()).unwrap();
            gas.advance_to(50.0).unwrap();
            let mut recorder = Recorder::new(&gas, &[Observable::Series]);
            for sample in 1..=128 {
                gas.advance_to(50.0 + time * f64::from(sample) / 128.0).unwrap();
                recorder.sample(&gas);
            }
            recorder.averages(&gas).into_iter().find(|average| average.0 == "compressibility").unwrap().1
        };
        let estimates: Vec<_> = (1..=40).map(estimate).collect();
        let mean = estimates.iter().map(|estimate| estimate.mean).sum::<f64>() / 40.0;
        let spread = (estimates.iter().map(|estimate| (estimate.mean - mean).powi(2)).sum::<f64>() / 39.0).sqrt();
        let stated = estimates.iter().map(|estimate| estimate.error).sum::<f64>() / 40.0;
        let covered = estimates.iter().filter(|estimate| (estimate.mean - mean).abs() < 2.0 * estimate.error).count();
        let alarms = estimates.iter().filter(|estimate| estimate.drifts).count();
        println!("{area_fraction}: stated {stated}, spread {spread}, {covered} covered, {alarms} alarms");
        assert!((0.75..1.4).contains(&(stated / spread)) && covered >= 35 && alarms <= 2);
    }
}

#[test]
fn run_near_melting_or_with_crystal_defects_is_too_short() {
    let directory = tempfile::tempdir().unwrap();
    // The first stays fluid for the whole run, so its series looks converged. The second keeps its empty sites.
    for (options, expected) in [
        ("--area-fraction 0.706 --seed 6", true),
        ("--area-fraction 0.735 --seed 4", true),
        ("--area-fraction 0.735 --aspect 1.0104", false),
        ("--area-fraction 0.66", false),
    ] {
        let actual = summary(directory.path(), &format!("gas --balls 224 --warmup 200 --time 500 {options}"));
        assert_eq!(actual["too_short"], expected, "{options}");
    }
}

#[test]
fn balls_at_rest_have_pressure_zero_and_no_compressibility() {
    let directory = tempfile::tempdir().unwrap();
    write_scene(directory.path(), "box.size = [10, 10];[[group]];count = 20");
    for option in ["--walls", "--periodic"] {
        let actual = summary(directory.path(), &format!("scene.toml --time 5 {option}"));
        assert!(actual["pressure"] == 0.0 && actual["compressibility"].is_null(), "{actual}");
    }
}

#[test]
fn reshaped_box_is_reported_and_aspect_fixes_the_shape() {
    let build = |name: &str, overrides: Overrides| {
        let mut notes = Vec::new();
        let size = Recipe::builtin(name).unwrap().build_with_notes(&overrides, &mut notes).unwrap().world.size;
        (size, notes.iter().any(|note| note.contains("option `aspect`")))
    };
    let dense = Overrides { balls: Some(72), area_fraction: Some(0.75), ..Overrides::default() };
    let (reshaped, is_reported) = build("gas", dense.clone());
    assert!(reshaped.x != reshaped.y && is_reported);
    let (square, is_reported) = build("gas", Overrides { aspect: Some(1.0), ..dense });
    assert!(square.x == square.y && !is_reported);
    assert_near(square.element_product() / reshaped.element_product(), 1.0, 1e-12);

    let [original, wide] =
        [None, Some(4.0)].map(|aspect| build("classic", Overrides { aspect, ..Overrides::default() }).0);
    assert_near(wide.x / wide.y, 4.0, 1e-12);
    assert_near(wide.element_product() / original.element_product(), 1.0, 1e-12);
    let directory = tempfile::tempdir().unwrap();
    summary(directory.path(), "gas --balls 10 --time 0 --aspect 2 --out state.xyz --checkpoint state.carom");
    for options in ["gas --box 90", "state.xyz", "state.carom"] {
        assert!(refusal(directory.path(), &format!("{options} --time 1 --aspect 2")).contains("aspect"), "{options}");
    }
}

#[test]
fn a_glass_is_said_to_be_too_short_and_a_fluid_or_a_crystal_is_not() {
    let folder = tempfile::tempdir().unwrap();
    write_scene(
        folder.path(),
        "box = { area_fraction = 0.8, periodic = true };
        [[group]]; count = 200; temperature = 1; [[group]]; count = 200; radius = 0.7; temperature = 1",
    );
    for (scene, wanted) in
        [("scene.toml", true), ("gas --balls 400", false), ("gas --balls 400 --area-fraction 0.8", false)]
    {
        assert_eq!(summary(folder.path(), &format!("{scene} --warmup 50 --time 100"))["too_short"], wanted, "{scene}");
    }
}

#[test]
fn displacements_and_velocity_correlations_give_one_diffusion_constant() {
    let folder = tempfile::tempdir().unwrap();
    summary(folder.path(), "gas --balls 1000 --area-fraction 0.1 --warmup 100 --time 1280 --measure msd,vacf");
    let read = |file: &str, name: &str| column(folder.path(), &format!("measurements/{file}.csv"), name);
    let lags = read("msd", "lag");
    let msd = read("msd", "msd");
    let vacf = read("vacf", "vacf");
    assert!(lags == read("vacf", "lag") && lags.len() < 30 && lags[0] == 0.0 && lags[1] < 0.35, "{lags:?}");
    assert_eq!((lags.last(), read("msd", "time").last()), (Some(&1280.0), Some(&1380.0)));
    assert!((vacf[0] - 2.0 * 0.999).abs() < 1e-9 && (msd[1] / (2.0 * lags[1] * lags[1]) - 1.0).abs() < 0.06);
    // The slope of the first is twice the integral of the second.
    let end = lags.iter().position(|&lag| lag == 20.0).unwrap();
    let integral: f64 = (0..end).map(|row| (vacf[row] + vacf[row + 1]) / 2.0 * (lags[row + 1] - lags[row])).sum();
    let slope = (msd[end + 1] - msd[end - 1]) / (lags[end + 1] - lags[end - 1]);
    assert!((slope / (2.0 * integral) - 1.0).abs() < 0.05, "{slope} and {integral}");
}

#[test]
fn many_groups_have_their_temperature() {
    let groups: String =
        (40..60).map(|size| format!("[[group]]\ncount = 5\nradius = 0.{size}\ntemperature = 1\n")).collect();
    let mixture = scene(&format!("box = {{ area_fraction = 0.3, periodic = true }}\n{groups}"));
    assert!((Gauge::read(&mixture.try_into().unwrap()).temperature - 1.0).abs() < 1e-12);
}

#[test]
fn a_crystal_is_whole_or_its_holes_are_named() {
    let notes = |name: &str, overrides: Overrides| {
        let mut notes = Vec::new();
        Recipe::builtin(name).unwrap().build_with_notes(&overrides, &mut notes).unwrap();
        notes.into_iter().filter(|note| !note.contains("option `aspect`")).collect::<String>()
    };
    let dense = |balls, periodic| Overrides {
        balls: Some(balls),
        area_fraction: Some(0.78),
        periodic: Some(periodic),
        ..Overrides::default()
    };
    for balls in [100, 1000, 2500, 10_000] {
        assert_eq!(notes("gas", dense(balls, true)) + &notes("gas", dense(balls, false)), "", "{balls}");
    }
    assert!(Recipe::BUILTIN.iter().all(|scene| SourceOptions::new(scene.0).load().unwrap().notes.is_empty()));
    let prime = notes("gas", dense(2503, true));
    let whole = prime.split("; ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!(prime.contains("empty sites") && notes("gas", dense(whole, true)).is_empty(), "{prime}");
    let got = summary(tempfile::tempdir().unwrap().path(), "gas --area-fraction 0.78 --warmup 10 --time 30");
    assert!((got["compressibility"].as_f64().unwrap() - 14.31).abs() < 0.05);
}

#[test]
fn a_seed_that_changes_nothing_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let warns = |scene: &str| {
        text(&carom(folder.path(), &format!("run {scene} --seed 2 --time 0")).stderr).contains("changes nothing")
    };
    assert!(warns("cradle") && !warns("gas"));
}
