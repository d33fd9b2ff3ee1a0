//! The cost of a collision in awkward scenes, over that in a plain gas of as many balls. Piles are better judged by the
//! last column, since they jitter with ever more collisions the deeper they are. A second table has transients in which
//! most balls rest: their wall time with the default window, over that with the best `step`.
//!
//!     cargo bench --bench cliffs           # all scenes
//!     cargo bench --bench cliffs -- pile   # those whose name contains a word

use std::f64::consts::FRAC_PI_4;
use std::path::Path;
use std::time::Instant;

use carom::glam::dvec2;
use carom::{Edit, Goal, Options, Overrides, Recipe, Result, Simulation};

/// Collisions a ball to time, between these limits on their total.
const COLLISIONS_A_BALL: u64 = 40;
const COLLISIONS: (u64, u64) = (3_000_000, 10_000_000);
/// How long each transient runs: while few balls move, and until the front has passed thousands.
const TRANSIENT_DURATIONS: [f64; 2] = [2.0, 20.0];
/// Steps are halved from half the duration on, until one takes this many times the best wall time so far.
const STEP_SEARCH_CUTOFF: f64 = 1.5;
/// A transient is repeated up to this often, or for a second, and its shortest wall time counts.
const MAX_REPETITIONS: usize = 5;

fn gas(count: f64, cover: f64) -> String {
    format!(
        "[box]\narea_fraction = {cover}\nperiodic = true\n[[group]]\ncount = {count}\narrangement = 'lattice'\ntemperature = 1"
    )
}

fn mixture(cover: f64, group: &str) -> String {
    format!("[box]\narea_fraction = {cover}\nperiodic = true\n[[group]]\ntemperature = 1\n{group}")
}

fn with_one(side: f64, count: f64, ball: &str) -> String {
    let middle = side / 2.0;
    format!(
        "[box]\nsize = [{side}, {side}]\nperiodic = true\n[[ball]]\nposition = [{middle}, {middle}]\n{ball}\n[[group]]\ncount = {count}\ntemperature = 1"
    )
}

fn pegs(rows: f64) -> String {
    let step = 400.0 / rows;
    let gas = "[[group]]\ncount = 2e4\ntemperature = 1";
    let repeat = format!("[{{ count = {rows}, step = [{step}, 0] }}, {{ count = {rows}, step = [0, {step}] }}]");
    format!(
        "[box]\nsize = [400, 400]\n[[circle]]\nposition = [{0}, {0}]\nradius = {1}\nrepeat = {repeat}\n{gas}",
        step / 2.0,
        step / 8.0
    )
}

/// Twice as wide as it is deep.
fn pile(count: f64) -> String {
    let width = (2.0 * count).sqrt().floor() + 0.3;
    format!("gravity = 1\nrestitution = 0.5\n[box]\nsize = [{width}, 200]\n[[group]]\ncount = {count}\ntemperature = 1")
}

/// Each scene's name, the time to run before timing it, and its file.
fn scenes() -> Vec<(&'static str, f64, String)> {
    let crowded = "[box]\nsize = [5000, 5000]\n[[group]]\ncount = 1e5\nregion = [[0, 0], [500, 500]]\ntemperature = 1";
    let cluster = |[x, y]: [f64; 2]| {
        format!("[[group]]\ncount = 1e4\nregion = [[{x}, {y}], [{}, {}]]\ntemperature = 1\n", x + 120.0, y + 120.0)
    };
    let cage = |[x, y]: [f64; 2]| {
        let corners = [[x - 1.0, y - 1.0], [x + 121.0, y - 1.0], [x + 121.0, y + 121.0], [x - 1.0, y + 121.0]];
        [0, 1, 2, 3]
            .map(|side| format!("[[segment]]\nfrom = {:?}\nto = {:?}\n", corners[side], corners[(side + 1) % 4]))
            .concat()
    };
    let apart =
        [[9.0, 9.0], [1e8, 9.0], [9.0, 1e8]].map(|at| cluster(at) + &cage(at)).concat() + "[box]\nsize = [2e8, 2e8]";
    let pi = "[box]\nsize = [100, 10]\n[[ball]]\nposition = [3, 5]\nradius = 0.2\n[[ball]]\nposition = [6, 5]\nvelocity = [-1, 0]\nradius = 1\nmass = 1e14";
    vec![
        ("one of 100 times the radius", 3.0, with_one(520.0, 1e5, "radius = 50\nmass = 1e4")),
        ("one of 30 times, among 1e4", 3.0, with_one(165.0, 1e4, "radius = 15\nmass = 900")),
        (
            "radii 1:100, power -3",
            20.0,
            mixture(0.3, "count = 1e5\nradius = { min = 0.5, max = 50, power = -3 }\ndensity = 1"),
        ),
        ("radii 1:100, power -2", 50.0, mixture(0.5, "count = 3e4\nradius = { min = 0.5, max = 50, power = -2 }")),
        (
            "radii 1:3, dense",
            3.0,
            mixture(0.7, "count = 18000\n[[group]]\ncount = 2000\nradius = 1.5\ntemperature = 1"),
        ),
        ("one 1000 times faster", 0.0, with_one(512.0, 1e5, "velocity = [1200, 400]")),
        ("one 1000 times faster and light", 3.0, with_one(512.0, 1e5, "velocity = [1200, 400]\nmass = 1e-6")),
        ("one 1000 times faster, among 1e4", 3.0, with_one(162.0, 1e4, "velocity = [1200, 400]\nmass = 1e-6")),
        ("masses 1:1e8", 3.0, mixture(0.3, "count = 1e5\nmass = { min = 1, max = 1e8, power = -1 }")),
        ("all in a hundredth of the box", 0.0, crowded.into()),
        ("three cages 1e8 apart", 0.0, apart),
        ("box 1000 times longer", 3.0, gas(1e5, 0.3).replace("periodic = true", "periodic = true\naspect = 1000")),
        ("box 1000 times taller, walled", 3.0, gas(1e4, 0.3).replace("periodic = true", "aspect = 0.001")),
        ("area fraction 0.85", 0.3, gas(1e5, 0.85)),
        ("area fraction 0.85, 1e4", 0.3, gas(1e4, 0.85)),
        ("clusters, e = 0.7", 3000.0, format!("restitution = 0.7\n{}", gas(1e5, 0.3))),
        ("clusters, e = 0.7, 1e4", 10000.0, format!("restitution = 0.7\n{}", gas(1e4, 0.15))),
        ("settled pile", 40.0, pile(5000.0)),
        ("settled pile, 8,000", 40.0, pile(8000.0)),
        ("pi, mass ratio 1e14", 0.0, pi.into()),
        ("5 balls, walled", 3.0, gas(5.0, 0.3).replace("periodic = true", "")),
        ("100 balls, dense and walled", 3.0, gas(100.0, 0.7).replace("periodic = true", "")),
        ("9 pegs", 3.0, pegs(3.0)),
        ("10,000 pegs", 3.0, pegs(100.0)),
        ("area fraction 0.001", 100.0, gas(1e5, 0.001)),
    ]
}

fn start_simulation(text: &str) -> Result<Simulation> {
    let scene = Recipe::parse(&format!("version = 1\n{text}"), Path::new("bench.toml"))?.build(&Overrides::default())?;
    Simulation::new(scene, &Options::default())
}

/// Brings a transient among this many balls to its start.
type TransientSetup = fn(f64) -> Result<Simulation>;

fn start_blast(ball_count: f64) -> Result<Simulation> {
    let side = (ball_count * FRAC_PI_4 / 0.15).sqrt();
    let region = format!("region = {{ position = [{0}, {0}], radius = 4 }}", side / 2.0);
    start_simulation(&format!(
        "box.size = [{side}, {side}]\n[[group]]\n{region}\ncount = 10\ntemperature = 1000\n[[group]]\ncount = {ball_count}"
    ))
}

/// One ball hits a round rack at area fraction 0.85.
fn start_break_shot(ball_count: f64) -> Result<Simulation> {
    let radius = (ball_count / 4.0 / 0.85).sqrt();
    let [width, height, rack_x, rack_y] = [6.0, 3.0, 4.0, 1.5].map(|factor| factor * radius);
    let cue_ball = format!("[[ball]]\nposition = [{}, {}]\nvelocity = [100, 0]", rack_x - radius - 5.0, rack_y + 0.1);
    let rack = format!("arrangement = 'lattice'\nregion = {{ position = [{rack_x}, {rack_y}], radius = {radius} }}");
    start_simulation(&format!("box.size = [{width}, {height}]\n{cue_ball}\n[[group]]\ncount = {ball_count}\n{rack}"))
}

/// The window has been tuned for the cold gas by the time that it is stirred.
fn start_stirred_gas(ball_count: f64) -> Result<Simulation> {
    let mut simulation = start_simulation(&gas(ball_count, 0.3).replace("temperature = 1", "temperature = 1e-6"))?;
    simulation.advance_to(100.0)?;
    let centre = simulation.world().size / 2.0;
    simulation.edit(&Edit::Stir { centre, radius: 10.0, velocity: dvec2(50.0, 17.0) })?;
    Ok(simulation)
}

/// The shortest wall time, in seconds, in which a simulation from `start` advances by `duration`.
fn time_transient(start: impl Fn() -> Result<Simulation>, duration: f64) -> Result<f64> {
    let mut samples = Vec::new();
    while samples.len() < MAX_REPETITIONS && samples.iter().sum::<f64>() < 1.0 {
        let mut simulation = start()?;
        let clock = Instant::now();
        simulation.advance_to(simulation.time() + duration)?;
        samples.push(clock.elapsed().as_secs_f64());
    }
    Ok(samples.into_iter().fold(f64::INFINITY, f64::min))
}

fn print_transient(name: &str, setup: TransientSetup, ball_count: f64) -> Result<()> {
    let snapshot = setup(ball_count)?.snapshot()?.clone();
    for duration in TRANSIENT_DURATIONS {
        let default_seconds = time_transient(|| setup(ball_count), duration)?;
        let (mut best_step, mut best_seconds) = (duration, f64::INFINITY);
        for step in std::iter::successors(Some(duration / 2.0), |step| Some(step / 2.0)) {
            let options = Options { step: Some(step), ..Options::default() };
            let seconds = time_transient(|| Simulation::resume(snapshot.clone(), &options), duration)?;
            if seconds < best_seconds {
                (best_step, best_seconds) = (step, seconds);
            } else if seconds > STEP_SEARCH_CUTOFF * best_seconds {
                break;
            }
        }
        let ratio = default_seconds / best_seconds;
        println!(
            "{name:18} {ball_count:8} {duration:9} {default_seconds:10.3} {best_step:10.3} {best_seconds:8.3} {ratio:6.1}"
        );
    }
    Ok(())
}

/// The ball count, nanoseconds for each collision, with a wall or not, and seconds for each unit of time.
fn time(text: &str, warm_up: f64) -> Result<(usize, f64, f64)> {
    let mut simulation = start_simulation(text)?;
    simulation.advance_to(warm_up)?;
    simulation.restart_profile();
    let count = |simulation: &Simulation| simulation.ball_collisions() + simulation.wall_collisions();
    let before = count(&simulation);
    let clock = Instant::now();
    let wanted = (COLLISIONS_A_BALL * simulation.ball_count() as u64).clamp(COLLISIONS.0, COLLISIONS.1);
    while count(&simulation) - before < wanted && clock.elapsed().as_secs() < 5 {
        simulation.advance(Goal {
            deadline: Some(Instant::now() + std::time::Duration::from_millis(20)),
            ..Goal::default()
        })?;
    }
    let seconds = clock.elapsed().as_secs_f64();
    let nanoseconds = 1e9 * seconds / (count(&simulation) - before) as f64;
    Ok((simulation.ball_count(), nanoseconds, seconds / (simulation.time() - warm_up)))
}

fn main() -> Result<()> {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_selected = |name: &str| words.is_empty() || words.iter().any(|word| name.contains(word));
    let mut plain = std::collections::HashMap::new();
    println!("scene                                 balls  ns/collision  plain gas   ratio  s/time unit");
    for (name, warm_up, text) in scenes() {
        if is_selected(name) {
            let (balls, cost, pace) = time(&text, warm_up)?;
            let size = if balls > 1000 { balls / 1000 * 1000 } else { balls };
            let plain = match plain.get(&size) {
                Some(&known) => known,
                None => *plain.entry(size).or_insert(time(&gas(size as f64, 0.3), 3.0)?.1),
            };
            println!("{name:34} {balls:8} {cost:13.0} {plain:10.0} {:7.1} {pace:12.2e}", cost / plain);
        }
    }
    println!("\ntransient             balls  duration  default s  best step   best s  ratio");
    let transients: [(&str, TransientSetup); 3] =
        [("blast", start_blast), ("break shot", start_break_shot), ("stirred cold gas", start_stirred_gas)];
    for (name, setup) in transients.into_iter().filter(|(name, _)| is_selected(name)) {
        [1e3, 1e4, 1e5, 1e6].into_iter().try_for_each(|ball_count| print_transient(name, setup, ball_count))?;
    }
    Ok(())
}
