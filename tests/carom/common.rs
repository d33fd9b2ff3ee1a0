use std::path::Path;
use std::process::{Command, Output};
use std::sync::LazyLock;

use carom::glam::dvec2;
use carom::{Backend, Ball, Goal, Gpu, Options, Overrides, Recipe, Scene, Simulation};

pub const BACKENDS: [Backend; 4] = [Backend::Reference, Backend::Cpu, Backend::Gpu, Backend::GpuResident];
/// Those that take obstacles, and moving or hot walls.
pub const GENERAL_BACKENDS: [Backend; 3] = [Backend::Reference, Backend::Cpu, Backend::Gpu];

/// Fails, saying what to install, if there is no adapter.
pub fn gpu() -> Gpu {
    static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::new().unwrap_or_else(|error| panic!("{error}")));
    println!("adapter: {}", GPU.name());
    GPU.clone()
}

pub fn on(backend: Backend) -> Options {
    Options { gpu: backend.needs_gpu().then(gpu), ..backend.into() }
}

/// Of diameter 1 and mass 1.
pub fn ball(x: f64, y: f64, vx: f64, vy: f64) -> Ball {
    Ball { position: dvec2(x, y), velocity: dvec2(vx, vy), ..Ball::default() }
}

pub fn builtin(name: &str, balls: u64, overrides: Overrides) -> Scene {
    Recipe::builtin(name).unwrap().build(&Overrides { balls: Some(balls), ..overrides }).unwrap()
}

/// From a scene file's text, less its version line.
pub fn try_scene(text: &str) -> carom::Result<Scene> {
    Recipe::parse(&format!("version = 1\n{text}"), Path::new("test.toml"))?.build(&Overrides::default())
}

pub fn scene(text: &str) -> Scene {
    try_scene(text).unwrap_or_else(|error| panic!("{error}"))
}

/// From a scene file's text in which `;` ends a line, run to this time.
pub fn after(text: &str, time: f64) -> Simulation {
    run(&scene(&text.replace(';', "\n")), &Options::default(), until(time))
}

#[track_caller]
pub fn assert_near(got: f64, wanted: f64, within: f64) {
    assert!((got - wanted).abs() <= within, "{got} is not within {within} of {wanted}");
}

pub fn until(time: f64) -> Goal {
    Goal::until(time)
}

pub fn collisions(count: u64) -> Goal {
    Goal::collisions(count)
}

pub fn run(scene: &Scene, options: &Options, goal: Goal) -> Simulation {
    let mut simulation = Simulation::new(scene.clone(), options).unwrap();
    simulation.advance(goal).unwrap_or_else(|error| panic!("{error} with {options:?}"));
    simulation
}

/// The `carom` command in `folder`, with arguments split at spaces and no display.
pub fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_carom"));
    command.current_dir(folder).args(arguments.split_whitespace()).env("XDG_RUNTIME_DIR", folder);
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    command
}

pub fn carom(folder: &Path, arguments: &str) -> Output {
    command(folder, arguments).output().unwrap()
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

/// The summary of a run that must succeed.
pub fn summary(folder: &Path, arguments: &str) -> serde_json::Value {
    let output = carom(folder, &format!("run --json {arguments}"));
    assert!(output.status.success(), "{arguments}: {}", text(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The message of a run that must be refused as bad input.
pub fn refusal(folder: &Path, arguments: &str) -> String {
    let output = carom(folder, &format!("run {arguments}"));
    assert_eq!(output.status.code(), Some(2), "{arguments}: {}", text(&output.stderr));
    text(&output.stderr)
}

/// A column of numbers in a CSV file; NaN for an empty cell.
pub fn column(folder: &Path, file: &str, name: &str) -> Vec<f64> {
    let mut table = csv::Reader::from_path(folder.join(file)).unwrap();
    let index = table.headers().unwrap().iter().position(|heading| heading == name).unwrap();
    table.records().map(|row| row.unwrap()[index].parse().unwrap_or(f64::NAN)).collect()
}

/// The limit only keeps a broken test from hanging.
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let start = std::time::Instant::now();
    while !condition() {
        assert!(start.elapsed().as_secs() < 300, "it never happened");
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}

/// Seeded random numbers.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, count: usize) -> usize {
        self.0 = xxhash_rust::xxh3::xxh3_64(&self.0.to_le_bytes());
        (self.0 % count as u64) as usize
    }
}
