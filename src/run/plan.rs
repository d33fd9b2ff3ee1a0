//! What a run is to do: how long, and when to stop and look.

use serde::{Deserialize, Serialize};

use super::{Files, LogFilter, LogOptions};
use crate::error::ensure;
use crate::measure::fields::check_bins;
use crate::measure::{BLOCKS, Observable};
use crate::physics::validate::SIZES;
use crate::physics::{Random, is_default};
use crate::state::MAX_GROWTH_PER_STEP;
use crate::{Goal, Result, Snapshot};

const SAMPLES: u64 = 128;
/// A block for the error bar needs a few collisions a ball to be independent of the next.
const COLLISIONS_A_BLOCK: f64 = 4.0;
/// More samples give a better correlation time. This far apart they cost about 1% of the run.
const COLLISIONS_A_SPARE_SAMPLE: f64 = 40.0;
const MOST_FRAMES: f64 = 1e8;
/// Every sample is kept in memory and in checkpoints.
const MAX_SAMPLE_COUNT: u64 = 100_000;
const MAX_FRAMES_PER_DECADE: u32 = 10_000;

/// A plan as the user gave it, which does not depend on the scene. With no length, a checkpoint's run is finished.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PlanOptions {
    /// How long to run.
    pub time: Option<f64>,
    /// Or else: for how many collisions between balls.
    pub collisions: Option<u64>,
    /// How long to run first, left out of all results.
    pub warmup: Option<f64>,
    /// The time between frames, which makes each output a trajectory.
    pub every: Option<f64>,
    /// Spaces the frames logarithmically, so many to a factor of ten.
    pub per_decade: Option<u32>,
    /// How often to sample.
    pub samples: Option<u64>,
    /// What to measure.
    pub measure: Vec<Observable>,
    /// The columns and rows of the fields.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bins: Option<[u32; 2]>,
    /// What the collision log holds.
    #[serde(default, skip_serializing_if = "is_default")]
    pub log: LogOptions,
}

impl PlanOptions {
    pub(super) fn has_length(&self) -> bool {
        self.time.is_some() || self.collisions.is_some()
    }

    /// Refuses an option that would have no effect, since the output that it applies to is missing.
    pub(super) fn check_outputs(&self, files: &Files) -> Result<()> {
        let has_log = files.events.is_some();
        for (option, is_given, required, is_required_given) in [
            ("every", self.every.is_some(), "out", !files.out.is_empty()),
            ("events-with", !self.log.with.is_empty(), "events", has_log),
            ("events-velocities", self.log.velocities, "events", has_log),
            ("measure-dir", files.measurements.is_some(), "measure", !self.measure.is_empty()),
        ] {
            ensure!(!is_given || is_required_given, "the option `{option}` needs the option `{required}`");
        }
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Plan {
    /// The clock at the end of the warm-up.
    pub start: f64,
    pub time: Option<f64>,
    pub collisions: Option<u64>,
    pub every: Option<f64>,
    pub per_decade: Option<u32>,
    pub samples: u64,
    pub measure: Vec<Observable>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bins: Option<[u32; 2]>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub log: LogOptions,
}

impl Plan {
    pub fn new(request: &PlanOptions, scene: &Snapshot) -> Result<Self> {
        let PlanOptions { time, collisions, warmup, every, per_decade, samples, mut measure, bins, log } =
            request.clone();
        ensure!(time.is_none() || collisions.is_none(), "give a time or a count of collisions, not both");
        let is_time = |time: &f64| (0.0..=*SIZES.end()).contains(time);
        ensure!([time, warmup].iter().flatten().all(is_time), "a time must be from 0 to 1e45");
        ensure!(every.is_none_or(|every| SIZES.contains(&every)), "the time between frames must be above 0");
        if let Some(count) = samples {
            let is_valid = (1..=MAX_SAMPLE_COUNT).contains(&count);
            ensure!(is_valid, "the option `samples` must be in [1, {MAX_SAMPLE_COUNT}], got {count}");
        }
        if let Some(count) = per_decade {
            let is_valid = (1..=MAX_FRAMES_PER_DECADE).contains(&count);
            ensure!(is_valid, "the option `per-decade` must be in [1, {MAX_FRAMES_PER_DECADE}], got {count}");
            ensure!(every.is_some(), "the option `per-decade` needs the option `every`");
        }
        ensure!(
            bins.is_none() || measure.contains(&Observable::Fields),
            "the option `bins` applies only to measuring `fields`"
        );
        bins.map_or(Ok(()), check_bins)?;
        LogFilter::new(&log.with, scene)?;
        measure.sort();
        measure.dedup();
        let start = scene.time() + warmup.unwrap_or(0.0);
        let mut plan = Self { start, time, collisions, every, per_decade, samples: 1, measure, bins, log };
        if let Some(every) = every.filter(|_| per_decade.is_none()) {
            let frames = time.unwrap_or_else(|| scene.time_until(plan.end(scene.ball_collisions()))) / every;
            ensure!(
                frames <= MOST_FRAMES,
                "the option `every` would make {frames:.1e} frames, and the most is {MOST_FRAMES:e}"
            );
        }
        plan.samples = samples.unwrap_or_else(|| plan.default_samples(scene));
        Ok(plan)
    }

    fn default_samples(&self, scene: &Snapshot) -> u64 {
        // The mean pressure before a piston, or in growth, needs short intervals, in each of which the room hardly changes.
        let world = scene.world();
        if !self.measure.is_empty() || world.walls.iter().any(|wall| wall.piston.is_some()) {
            return SAMPLES;
        }
        let length = || self.time.unwrap_or_else(|| scene.time_until(self.end(scene.ball_collisions())));
        // Growth ends a window this often anyway.
        let for_growth =
            world.growth.map_or(1, |growth| (growth.rate * length() / MAX_GROWTH_PER_STEP) as u64).clamp(1, SAMPLES);
        let per_ball = match self.collisions {
            Some(collisions) => 2.0 * collisions as f64 / scene.ball_count() as f64,
            None => self.time.unwrap_or(0.0) * scene.collision_rate(),
        };
        if per_ball < BLOCKS as f64 * COLLISIONS_A_BLOCK {
            return for_growth;
        }
        ((per_ball / COLLISIONS_A_SPARE_SAMPLE) as u64).clamp(BLOCKS as u64, SAMPLES).max(for_growth)
    }

    /// When a sample is due, given the count of collisions at the start. The last is at the end of the run.
    pub fn sample(&self, index: u64, counted: u64) -> Goal {
        let share = |total: u64| (u128::from(total) * u128::from(index) / u128::from(self.samples)) as u64;
        Goal {
            time: self.time.map(|time| self.start + time * (index as f64 / self.samples as f64)),
            ball_collisions: self.collisions.map(|total| counted.saturating_add(share(total))),
            deadline: None,
        }
    }

    /// When the observation before that sample is due: at a random moment since the last, so that it cannot lock
    /// to any period.
    pub fn observation(&self, index: u64, counted: u64) -> Goal {
        let share = Random::new(&[index]).unit();
        let from = self.sample(index - 1, counted);
        let to = self.sample(index, counted);
        Goal {
            time: from.time.zip(to.time).map(|(from, to)| (from + share * (to - from)).min(to)),
            ball_collisions: from
                .ball_collisions
                .zip(to.ball_collisions)
                .map(|(from, to)| from + (share * (to - from) as f64) as u64),
            deadline: None,
        }
    }

    pub fn end(&self, counted: u64) -> Goal {
        self.sample(self.samples, counted)
    }

    /// When a frame is due; `None` if that is after the end.
    pub fn frame(&self, index: u64) -> Option<f64> {
        let since = self.every?
            * match self.per_decade {
                Some(per_decade) if index > 0 => libm::exp10((index - 1) as f64 / f64::from(per_decade)),
                _ => index as f64,
            };
        // A frame that rounding puts just after the end belongs to it.
        let end = self.time.unwrap_or(f64::MAX / 2.0);
        (since <= end * (1.0 + 1e-12)).then(|| self.start + since.min(end))
    }
}
