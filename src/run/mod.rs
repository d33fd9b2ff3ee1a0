//! A run with its files: how it starts, resumes or goes further, and what it writes.

mod files;
#[cfg(feature = "gpu")]
mod footage;
mod in_memory;
mod lock;
mod log;
mod plan;
mod report;
mod runner;
mod source;
mod start;
mod state;
mod streams;
mod trajectories;
mod version_1;

use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use files::Files;
pub(crate) use files::check_writable;
#[cfg(feature = "gpu")]
pub use footage::Footage;
pub use in_memory::{Findings, Journey, advance, save};
pub use log::{LogFilter, LogOptions};
pub use plan::PlanOptions;
pub use runner::Outcome;
pub use source::{Source, SourceOptions};
pub use trajectories::Trajectories;

use crate::{Collision, Goal, Options, Simulation};

/// A killed run loses at most this much, and saving takes a thousandth of the time or less.
const CHECKPOINT_EVERY: Duration = Duration::from_secs(300);
/// Short enough that an interrupt seems to be heard at once.
pub(crate) const SLICE: Duration = Duration::from_millis(100);

/// A run with its outputs, as `carom run` does it. `docs/commands.md` explains each option.
///
/// ```
/// use carom::run::{Job, Outcome};
///
/// let mut job = Job::new("gas");
/// job.request.warmup = Some(1.0);
/// job.request.collisions = Some(5000);
/// let Outcome::Done(summary) = job.run(&mut ())? else { panic!("nothing interrupts it") };
/// assert_eq!(summary.ball_collisions, 5000);
/// # Ok::<(), carom::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Job {
    /// What to start from.
    pub scene: SourceOptions,
    /// How long to run, and what to look at.
    pub request: PlanOptions,
    /// What to write.
    pub files: Files,
    /// Where to save, and so where the same job resumes from.
    pub checkpoint: Option<PathBuf>,
    /// The wall time between checkpoints.
    pub checkpoint_every: Duration,
    /// How to compute it.
    pub engine: Options,
}

impl Job {
    /// For a built-in scene or a path, with no length and no outputs yet.
    pub fn new(scene: &str) -> Self {
        Self {
            scene: SourceOptions::new(scene),
            request: PlanOptions::default(),
            files: Files::default(),
            checkpoint: None,
            checkpoint_every: CHECKPOINT_EVERY,
            engine: Options::default(),
        }
    }
}

/// Whoever watches a run. `()` ignores it, and never interrupts.
pub trait Monitor {
    /// A stretch of the run begins, which will end at this goal.
    fn begin(&mut self, _simulation: &Simulation, _end: Goal) {}

    /// The deadline for the next slice of work; `None` to interrupt the run.
    fn tick(&mut self, _simulation: &Simulation) -> Option<Instant> {
        Some(Instant::now() + SLICE)
    }

    /// What is to see each collision after the warm-up, in a run that writes no log.
    fn observer(&mut self) -> Option<&mut (dyn FnMut(&Collision) + Send)> {
        None
    }

    /// Something that the user should know.
    fn note(&mut self, _text: &str) {}
}

impl Monitor for () {}
