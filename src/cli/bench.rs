use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use serde::Serialize;

use super::arguments::{count, positive};
use super::{Ending, check_writable, extension, note, say, say_json, stages};
use crate::backend::vectors::vector_name;
use crate::error::ensure;
use crate::formats::{Chart, Series};
use crate::measure::Timing;
use crate::simulation::options::Pool;
use crate::{Backend, Goal, Gpu, Options, Overrides, Recipe, Result, Simulation};

/// All pairs would take minutes beyond this.
const MOST_FOR_REFERENCE: u64 = 3000;
/// `gpu-resident` on a software adapter too.
const MOST_FOR_SOFTWARE: u64 = 100_000;
/// Hashes are compared after a collision for each ball, within this range.
const CHECKED_COLLISIONS: [u64; 2] = [2000, 100_000];
const COLUMN: usize = 19;
/// A frame counts as the time in which a ball of the gas moves about this many diameters.
const FRAME_TIME: f64 = 0.05;

#[derive(Args)]
pub(super) struct Bench {
    /// Ball counts
    #[arg(long, value_name = "N,…", value_parser = count, value_delimiter = ',', default_value = "1e2,1e3,1e4,1e5,1e6")]
    balls: Vec<u64>,
    /// Area fractions
    #[arg(long, value_name = "F,…", value_delimiter = ',', default_value = "0.3")]
    area_fraction: Vec<f64>,
    /// Backends [default: all that can run here, each up to the count at which it gets slow]
    #[arg(long, value_delimiter = ',')]
    backend: Vec<Backend>,
    /// The GPU: its number in `carom devices`, or a part of its name [default: the best]
    #[arg(long, value_name = "N|NAME")]
    adapter: Option<String>,
    /// Worker threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// How long to time each case
    #[arg(long, value_parser = positive, default_value = "0.5")]
    seconds: f64,
    /// Also show where the time goes, and the counts of work on the GPU
    #[arg(long)]
    stages: bool,
    /// Print the results as one JSON object
    #[arg(long)]
    json: bool,
    /// Plot speed against ball count (.svg)
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

#[derive(Serialize)]
pub(super) struct Case {
    pub backend: Backend,
    pub balls: u64,
    pub area_fraction: f64,
    /// It reaches the hash of `cpu`.
    pub same_bits: bool,
    /// The time that carom's own threads spent on a core, where the system tells it.
    pub busy_seconds: Option<f64>,
    #[serde(flatten)]
    pub timing: Timing,
}

/// The most balls that keep up with 60 frames a second.
#[derive(Serialize)]
struct RealTime {
    backend: Backend,
    area_fraction: f64,
    balls: u64,
}

#[derive(Serialize)]
struct BenchReport {
    adapter: Option<String>,
    software_adapter: bool,
    cases: Vec<Case>,
    at_60_frames_a_second: Vec<RealTime>,
}

impl Bench {
    /// All of it runs on one pool, so that those threads' clocks cover the work.
    pub fn execute(self) -> Result<Ending> {
        Pool::new(self.threads)?.run(|| self.report())
    }

    fn report(&self) -> Result<Ending> {
        if let Some(path) = &self.plot {
            ensure!(extension(path) == "svg", "{}: plots are .svg files", path.display());
            check_writable(path)?;
        }
        let all = self.backend.is_empty();
        let gpu = match (all || self.backend.iter().any(|backend| backend.needs_gpu())).then(|| self.gpu()).transpose()
        {
            Err(error) if all && self.adapter.is_none() => {
                note(format_args!("leaving out gpu: {error}"));
                None
            }
            gpu => gpu?,
        };
        let can_run = |backend: &Backend| match backend {
            Backend::Gpu => gpu.is_some(),
            Backend::GpuResident => gpu.as_ref().is_some_and(|gpu| gpu.resident_arithmetic(Default::default()).is_ok()),
            _ => true,
        };
        let usual = [Backend::Cpu, Backend::Gpu, Backend::GpuResident, Backend::Reference];
        let backends = if all { usual.into_iter().filter(can_run).collect() } else { self.backend.clone() };
        let adapter = gpu.as_ref().map(Gpu::name);
        let software_adapter = gpu.as_ref().is_some_and(Gpu::is_software);
        let threads = rayon::current_num_threads();
        self.say(format!("carom {}, {threads} threads, {}", env!("CARGO_PKG_VERSION"), vector_name()))?;
        if let Some(adapter) = &adapter {
            let caveat = if software_adapter { "; it is software, so its figures are not a GPU's" } else { "" };
            self.say(format!("adapter: {adapter}{caveat}"))?;
        }
        self.say("millions of collisions a second (times cpu); ✓ where the bits are those of cpu".into())?;

        let mut report =
            BenchReport { adapter, software_adapter, cases: Vec::new(), at_60_frames_a_second: Vec::new() };
        let mut chart = Chart::new("Speed of the hard-disk gas", "balls", "collisions a second").logarithmic();
        for &area_fraction in &self.area_fraction {
            let cases = self.sweep(area_fraction, &backends, gpu.as_ref())?;
            let mut last_row = Vec::new();
            for &backend in &backends {
                let sweep: Vec<_> = cases.iter().filter(|case| case.backend == backend).collect();
                let balls = real_time_balls(&sweep);
                last_row.push(balls.to_string());
                report.at_60_frames_a_second.push(RealTime { backend, area_fraction, balls });
                let points = sweep.iter().map(|case| (case.balls as f64, case.timing.collisions_per_second));
                chart.series.push(Series::line(format!("{backend}, area fraction {area_fraction}"), points));
            }
            self.say(row("balls at 60 fps", last_row))?;
            report.cases.extend(cases);
        }
        if self.stages {
            stages::lines(&report.cases).into_iter().try_for_each(|line| self.say(line))?;
        }
        self.plot.as_deref().map_or(Ok(()), |path| chart.save(path))?;
        if self.json {
            say_json(&report)?;
        }
        if report.cases.iter().all(|case| case.same_bits) {
            return Ok(Ending::Done);
        }
        note("error: a backend gave other bits than cpu; `carom compare` finds the first collision that differs");
        Ok(Ending::Failed)
    }

    fn gpu(&self) -> Result<Gpu> {
        let adapter =
            self.adapter.as_deref().map_or_else(|| Gpu::best_adapter(&Gpu::instance(), None), Gpu::chosen_adapter)?;
        if self.stages { Gpu::open_with(&adapter, &Gpu::descriptor(&adapter)) } else { Gpu::open(&adapter) }
    }

    fn say(&self, line: String) -> Result<()> {
        if self.json { Ok(()) } else { say(line) }
    }

    /// Times each ball count on each backend, and prints the table a row at a time.
    fn sweep(&self, area_fraction: f64, backends: &[Backend], gpu: Option<&Gpu>) -> Result<Vec<Case>> {
        self.say(format!("\nhard-disk gas at area fraction {area_fraction}"))?;
        self.say(row("balls", backends.iter().map(Backend::to_string)))?;
        let mut cases = Vec::new();
        for &balls in &self.balls {
            let overrides =
                Overrides { balls: Some(balls), area_fraction: Some(area_fraction), ..Overrides::default() };
            let scene = Recipe::builtin("gas")?.build(&overrides)?;
            let checked = |backend: Backend| -> Result<Simulation> {
                let options = Options { backend, gpu: gpu.cloned(), ..Options::default() };
                let mut simulation = Simulation::new(scene.clone(), &options)?;
                let [least, most] = CHECKED_COLLISIONS;
                simulation.advance(Goal::collisions(balls.clamp(least, most))).map(|_| simulation)
            };
            let wanted = checked(Backend::Cpu)?.state_hash();
            let is_too_slow = |backend: Backend| match backend {
                Backend::Reference => balls > MOST_FOR_REFERENCE,
                Backend::GpuResident => balls > MOST_FOR_SOFTWARE && gpu.is_some_and(Gpu::is_software),
                _ => false,
            };
            let first = cases.len();
            for &backend in backends.iter().filter(|&&backend| !self.backend.is_empty() || !is_too_slow(backend)) {
                let mut simulation = checked(backend)?;
                let same_bits = simulation.snapshot()?.state_hash() == wanted;
                let length = Duration::from_secs_f64(self.seconds.min(1e6));
                let mut busy_before = None;
                let timing = Timing::measure_with(&mut simulation, length, || busy_before = busy_seconds())?;
                let busy_seconds = busy_seconds().zip(busy_before).map(|(after, before)| after - before);
                cases.push(Case { backend, balls, area_fraction, same_bits, busy_seconds, timing });
            }
            self.say(row(&balls.to_string(), backends.iter().map(|&backend| cell(&cases[first..], backend))))?;
        }
        Ok(cases)
    }
}

/// Of the pool's threads. A software adapter's threads are not among them.
fn busy_seconds() -> Option<f64> {
    #[cfg(unix)]
    let of_thread = || Duration::try_from(rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime)).ok();
    #[cfg(not(unix))]
    let of_thread = || None::<Duration>;
    rayon::broadcast(|_| of_thread().map(|time| time.as_secs_f64())).into_iter().sum()
}

fn row(label: &str, cells: impl IntoIterator<Item = String>) -> String {
    let row = cells.into_iter().fold(format!("{label:>15}"), |row, cell| format!("{row}{cell:>COLUMN$}"));
    row.trim_end().into()
}

/// One backend's figures among those of one ball count.
fn cell(cases: &[Case], backend: Backend) -> String {
    let find = |backend: Backend| cases.iter().find(|case| case.backend == backend);
    let Some(case) = find(backend) else { return String::new() };
    let speed = case.timing.collisions_per_second;
    if backend == Backend::Cpu {
        return format!("{:.2}", speed / 1e6);
    }
    let ratio = find(Backend::Cpu).map(|cpu| format!(" ({:.2}×)", speed / cpu.timing.collisions_per_second));
    format!("{:.2}{} {}", speed / 1e6, ratio.unwrap_or_default(), if case.same_bits { '✓' } else { '✗' })
}

/// Scales the largest case that keeps up, but not past the first that does not.
fn real_time_balls(sweep: &[&Case]) -> u64 {
    let headroom = |case: &Case| case.timing.time_per_second / (60.0 * FRAME_TIME);
    let balls = |case: &Case| (case.balls as f64 * headroom(case)) as u64;
    let too_slow = sweep.iter().filter(|case| headroom(case) < 1.0).min_by_key(|case| case.balls);
    let kept_up = sweep.iter().filter(|case| headroom(case) >= 1.0).map(|case| case.balls).max().unwrap_or(0);
    too_slow.map_or(kept_up, |case| balls(case).max(kept_up))
}
