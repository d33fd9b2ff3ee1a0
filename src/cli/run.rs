//! `carom run`: its options, and the summary.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::arguments::{EngineArguments, SceneArguments, count, duration, pair, positive};
use super::progress::Terminal;
use super::{Ending, say, say_json};
use crate::measure::{Observable, Summary};
use crate::run::{Files, Job, LogOptions, Outcome, PlanOptions};
use crate::{Backend, Result};

#[derive(Args, Default)]
pub(super) struct Run {
    /// How long to run; from a checkpoint, how much further
    #[arg(long, value_name = "T", value_parser = duration, conflicts_with = "collisions")]
    time: Option<f64>,
    /// Instead of --time: stop after this many collisions between balls
    #[arg(long, value_name = "N", value_parser = count)]
    collisions: Option<u64>,
    /// Run this long first, left out of counts, averages, timing and outputs
    #[arg(long, value_name = "T0", value_parser = duration)]
    warmup: Option<f64>,
    /// Write the final state (.csv, .tsv, .xyz, .gsd); may be repeated
    #[arg(long, value_name = "FILE")]
    out: Vec<PathBuf>,
    /// Make each --out a trajectory: the start, then a frame each DT
    #[arg(long, value_name = "DT", value_parser = positive, requires = "out")]
    every: Option<f64>,
    /// Space the frames logarithmically instead, from DT on, this many to a factor of ten
    #[arg(long, value_name = "N", requires = "every")]
    per_decade: Option<u32>,
    /// Write every collision, in order (.csv)
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// Log only collisions with these: balls, walls, obstacles, left, obstacle-0, a ball's id…
    #[arg(long, value_name = "PARTNER,…", value_delimiter = ',', requires = "events")]
    events_with: Vec<String>,
    /// Add the normal to the log, and the velocities and spins before and after
    #[arg(long, requires = "events")]
    events_velocities: bool,
    /// Measure these, and write each as a table and plots
    #[arg(long, value_name = "WHAT,…", value_delimiter = ',')]
    measure: Vec<Observable>,
    /// The folder for them [default: measurements]
    #[arg(long, value_name = "FOLDER", requires = "measure")]
    measure_dir: Option<PathBuf>,
    /// How often to sample them during the run [default: 128]
    #[arg(long, value_name = "N", requires = "measure")]
    samples: Option<u64>,
    /// The columns and rows for --measure fields [default: about square, by the ball count]
    #[arg(long, value_name = "NX,NY", value_parser = pair::<u32>, requires = "measure")]
    bins: Option<[u32; 2]>,
    /// Save here at the end, at intervals and on an interrupt; the same command then resumes (.carom)
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Seconds of wall time between checkpoints [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = positive)]
    checkpoint_every: Option<f64>,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scene: SceneArguments,
    #[command(flatten)]
    engine: EngineArguments,
}

impl Run {
    pub fn lasting(time: f64, engine: EngineArguments) -> Self {
        Self { time: Some(time), engine, ..Self::default() }
    }

    pub fn execute(self) -> Result<Ending> {
        let Self { time, collisions, warmup, every, per_decade, samples, measure, bins, out, events, .. } = self;
        let log = LogOptions { with: self.events_with, velocities: self.events_velocities };
        let measurements = (!measure.is_empty()).then(|| self.measure_dir.unwrap_or_else(|| "measurements".into()));
        let plain = Job::new("");
        let interval = |seconds| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
        let job = Job {
            scene: self.scene.source(),
            request: PlanOptions { time, collisions, warmup, every, per_decade, samples, measure, bins, log },
            files: Files { out, events, measurements },
            checkpoint: self.checkpoint,
            checkpoint_every: self.checkpoint_every.map_or(plain.checkpoint_every, interval),
            engine: self.engine.options(Backend::Auto),
        };
        let outcome = job.run(&mut Terminal::default())?;
        match outcome {
            Outcome::Done(summary) => say_summary(&summary, self.json).map(|()| Ending::Done),
            Outcome::Interrupted => Ok(Ending::Interrupted),
            Outcome::Failed(summary, cause) => {
                say_summary(&summary, self.json).ok();
                Err(cause)
            }
        }
    }
}

fn say_summary(summary: &Summary, json: bool) -> Result<()> {
    let (false, Ok(serde_json::Value::Object(fields))) = (json, serde_json::to_value(summary)) else {
        return say_json(summary);
    };
    let mut shown = fields.iter().filter(|(_, value)| !value.is_null());
    shown.try_for_each(|(key, value)| {
        say(format_args!("{key:22} {}", value.as_str().map_or_else(|| value.to_string(), Into::into)))
    })
}
