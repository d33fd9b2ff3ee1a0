//! Forces, energies and the stress.

use carom::glam::DVec2;
use carom::measure::Gauge;

use crate::common::{after, assert_near, column, refusal, summary};

/// Checks that the ledger accounts for the change of energy over the first `time` of a scene.
#[track_caller]
pub fn assert_balances(text: &str, time: f64) -> carom::measure::Balance {
    let end = after(text, time);
    let [first, last] = [Gauge::read(&after(text, 0.0)), Gauge::read(&end)];
    let balance = last.balance_since(&first, end.world()).unwrap();
    let given: f64 = balance.boundaries.iter().map(|boundary| boundary.energy).sum();
    let energy = |gauge: Gauge| gauge.kinetic_energy + gauge.potential_energy;
    assert_near(given + balance.thermostat_energy - balance.dissipation, energy(last) - energy(first), 1e-7);
    balance
}

#[test]
fn heat_flows_in_at_the_hot_wall() {
    let walls = "[wall.left];temperature = 2;[wall.right];temperature = 1";
    let text = format!("restitution = 0.99;[box];size = [60, 30];{walls};[[group]];count = 300;temperature = 1");
    let balance = assert_balances(&text, 500.0);
    assert!(balance.boundaries[0].name == "left" && balance.boundaries[0].energy > 0.0 && balance.dissipation > 0.0);
}

#[test]
fn energy_and_momentum_balance_among_rough_and_moving_boundaries() {
    let walls = "[wall.bottom];shake = { amplitude = 0.2, period = 1 };[wall.left];slide = 2";
    let pegs = "[[circle]];position = [5, 14];radius = 1;[[segment]];from = [9, 13];to = [14, 16]";
    let text = format!(
        "gravity = 2;restitution = 0.6;friction = 0.4;[box];size = [20, 30];{walls};{pegs};[[group]];count = 150"
    );
    let balance = assert_balances(&text, 30.0);
    let names: Vec<_> = balance.boundaries.iter().map(|boundary| boundary.name.as_str()).collect();
    assert_eq!(names, ["left", "right", "bottom", "top", "obstacle-0", "obstacle-1"]);
    let force = balance.boundaries.iter().map(|boundary| boundary.force).sum::<DVec2>() - DVec2::Y * 300.0;
    assert_near(Gauge::read(&after(&text, 30.0)).momentum.distance(30.0 * force), 0.0, 1e-7);
}

#[test]
fn the_stress_is_that_of_the_flights_and_the_collisions() {
    // Two balls pass a speed of 1 around the box along x, and collide once in each 8 of time.
    let text =
        "[box];size = [10, 5];periodic = true;[[ball]];position = [2, 2];velocity = [1, 0];[[ball]];position = [7, 2]";
    let end = after(text, 800.0);
    let [xx, yy, xy] = Gauge::read(&end).since(&Gauge::read(&after(text, 0.0)), end.world()).stress.unwrap();
    // About the centre of mass Σ mv² is ½, and each collision adds its impulse times the diameter.
    assert_near(50.0 * (xx - yy), 0.5 + 1.0 / 8.0, 1e-12);
    assert_near(xy, 0.0, 1e-12);
}

#[test]
fn fields_take_the_flow_out_of_the_temperature() {
    let folder = tempfile::tempdir().unwrap();
    let text = "version = 1;[box];size = [80, 40];periodic = true;[[group]];count = 1200;mass = 2;temperature = 1.5;velocity = [3, -1]";
    std::fs::write(folder.path().join("a.toml"), text.replace(';', "\n")).unwrap();
    summary(folder.path(), "a.toml --time 200 --measure fields --bins 4,2");
    let field = |name| column(folder.path(), "measurements/fields.csv", name);
    assert_eq!([field("x")[5], field("y")[5], field("x").len() as f64], [30.0, 30.0, 8.0]);
    for (name, wanted) in [("density", 0.375), ("vx", 3.0), ("vy", -1.0), ("temperature", 1.5)] {
        field(name).into_iter().for_each(|value| assert_near(value / wanted, 1.0, 0.04));
    }
    assert!(folder.path().join("measurements/fields_flow.svg").exists());
    assert!(refusal(folder.path(), "a.toml --time 1 --measure fields --bins 0,2").contains("from 1 to"));
    assert!(refusal(folder.path(), "a.toml --time 1 --measure gr --bins 2,2").contains("only to measuring"));
}

#[test]
fn rough_walls_shear_the_grains_between_them() {
    let folder = tempfile::tempdir().unwrap();
    let walls =
        &summary(folder.path(), "shear --balls 300 --warmup 100 --time 100 --measure fields --bins 1,4")["boundaries"];
    let flow = column(folder.path(), "measurements/fields.csv", "vx");
    assert!(flow.is_sorted() && flow[0] < -0.5 && flow[3] > 0.5, "{flow:?}");
    assert!(column(folder.path(), "measurements/fields.csv", "spin").iter().all(|spin| *spin < 0.0));
    assert!(walls["top"]["force"][0].as_f64() > Some(0.0) && walls["top"]["force"][1].as_f64() < Some(0.0));
}

#[test]
fn the_log_keeps_the_chosen_partners_with_their_velocities() {
    let folder = tempfile::tempdir().unwrap();
    let run = "classic --balls 100 --time 20 --friction 0.2";
    summary(folder.path(), &format!("{run} --events all.csv"));
    summary(
        folder.path(),
        &format!("{run} --events some.csv --events-with left,7 --events-velocities --checkpoint a.carom"),
    );
    let [all, some] = ["all.csv", "some.csv"].map(|name| std::fs::read_to_string(folder.path().join(name)).unwrap());
    let is_wanted = |row: &&str| row.split(',').skip(1).take(2).any(|cell| ["left", "7"].contains(&cell));
    let wanted: Vec<_> = all.lines().filter(is_wanted).collect();
    assert!(wanted.len() > 10 && some.lines().count() == wanted.len() + 1);
    assert!(some.lines().skip(1).zip(&wanted).all(|(long, short)| long.starts_with(short)));
    let [before, after] = ["vx_a_before", "vx_a_after"].map(|name| column(folder.path(), "some.csv", name));
    let at_wall = (0..wanted.len()).filter(|&row| wanted[row].contains("left"));
    at_wall.for_each(|row| assert_eq!(after[row], -before[row]));

    assert!(refusal(folder.path(), "a.carom --time 1 --events some.csv").contains("another choice of rows or columns"));
    assert!(refusal(folder.path(), "gas --time 1 --events b.csv --events-with left").contains("no 'left'"));
}
