//! What holds many threads back. It needs no more cores than the machine has, since it goes by counts of work.
//!
//!     cargo bench --bench cores           # all scenes
//!     cargo bench --bench cores -- pile   # those whose name contains a word

use std::path::Path;

use carom::{Backend, Options, Overrides, Profile, Recipe, Result, Simulation, Snapshot};

/// Each scene's name, the time to run first, the length of a stretch of tens of windows, and its file.
fn scenes() -> Vec<(&'static str, f64, f64, String)> {
    let gas = |count: f64| {
        format!(
            "[box]\narea_fraction = 0.3\nperiodic = true\n[[group]]\ncount = {count}\narrangement = 'lattice'\ntemperature = 1"
        )
    };
    // It starts dense, since a rain of so many would take hours to settle.
    let pile = "gravity = 1\nrestitution = 0.5\n[box]\nsize = [1500.3, 100]\n[[group]]\ncount = 1e5\nregion = [[0, 0], [1500.3, 67]]\narrangement = 'lattice'\ntemperature = 1";
    vec![
        ("gas", 0.0, 50.0, gas(1e5)),
        ("gas", 0.0, 8.0, gas(1e6)),
        ("pile", 10.0, 1.0, pile.into()),
        ("clusters", 2000.0, 150.0, format!("restitution = 0.7\n{}", gas(1e5))),
    ]
}

/// The profile of the second stretch. In the first, the tuner settles.
fn profile(start: &Snapshot, stretch: f64, options: Options) -> Result<Profile> {
    let mut simulation = Simulation::resume(start.clone(), &options)?;
    simulation.advance_to(start.time() + stretch)?;
    simulation.restart_profile();
    simulation.advance_to(start.time() + 2.0 * stretch)?;
    Ok(simulation.profile().clone())
}

fn main() -> Result<()> {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let cpu = |threads| Options { threads: Some(threads), ..Backend::Cpu.into() };
    println!("scene       balls  threads  tiles  serial  longest tile  work over one thread's  speed-up at most");
    for (name, warm_up, stretch, text) in scenes() {
        if !words.is_empty() && !words.iter().any(|word| name.contains(word)) {
            continue;
        }
        let scene =
            Recipe::parse(&format!("version = 1\n{text}"), Path::new("bench.toml"))?.build(&Overrides::default())?;
        let mut start = Simulation::new(scene, &Backend::Cpu.into())?;
        let balls = start.ball_count();
        start.advance_to(warm_up)?;
        let alone = profile(&start, stretch, cpu(1))?;
        let tile_seconds = alone.copy_seconds
            + alone.sort_seconds
            + alone.first_contact_seconds
            + alone.resolve_seconds
            + alone.check_seconds;
        for threads in [16, 64] {
            let many = profile(&start, stretch, cpu(threads))?;
            let tiles = (many.tile_runs - many.tile_reruns).div_ceil(many.windows) as usize;
            // Idle threads would take the core from the serial part, so that is timed with one, and as many tiles.
            let timed = profile(&start, stretch, Options { tile_balls: Some(balls.div_ceil(tiles)), ..cpu(1) })?;
            let serial = timed.serial_seconds / timed.windows as f64 * many.windows as f64 / tile_seconds;
            println!(
                "{name:8} {balls:8} {threads:8} {tiles:6} {:6.2}% {:12.1}% {:23.2} {:17.1}",
                100.0 * serial,
                100.0 * many.longest_tile_work / many.tile_work,
                many.tile_work / alone.tile_work,
                1.0 / (serial + many.critical_work / alone.tile_work)
            );
        }
    }
    Ok(())
}
