use web_time::{Duration, Instant};

use serde::Serialize;

use crate::{Backend, Goal, Profile, Result, Simulation};

/// `gpu-resident` works in batches of windows, so it is timed for about one, after a few more.
const SETTLING_WINDOWS: u64 = 4;
const BATCH_WINDOWS: f64 = 24.0;

/// How fast a simulation runs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Timing {
    /// Collisions between balls while it was timed.
    pub collisions: u64,
    /// Those, over the wall time.
    pub collisions_per_second: f64,
    /// Simulated time over the wall time.
    pub time_per_second: f64,
    /// Where the time went.
    pub profile: Profile,
}

impl Timing {
    /// Runs the simulation for a third of `length` to settle its tuning, and then times it for `length`.
    ///
    /// # Errors
    /// If the run fails.
    pub fn measure(simulation: &mut Simulation, length: Duration) -> Result<Self> {
        Self::measure_with(simulation, length, || ())
    }

    /// Calls `at_start` just before the timed part.
    pub(crate) fn measure_with(simulation: &mut Simulation, length: Duration, at_start: impl FnOnce()) -> Result<Self> {
        let until = |deadline| Goal { deadline: Some(deadline), ..Goal::default() };
        simulation.advance(until(Instant::now() + length / 3))?;
        let mut length = length;
        if simulation.backend() == Backend::GpuResident {
            simulation.restart_profile();
            let clock = Instant::now();
            while simulation.profile().windows < SETTLING_WINDOWS {
                simulation.advance(until(Instant::now() + length / 3))?;
            }
            length = length.max(clock.elapsed().mul_f64(BATCH_WINDOWS / simulation.profile().windows as f64));
        }
        simulation.restart_profile();
        at_start();
        let clock = Instant::now();
        let time = simulation.time();
        let counted = simulation.ball_collisions();
        simulation.advance(until(clock + length))?;
        let seconds = clock.elapsed().as_secs_f64();
        let collisions = simulation.ball_collisions() - counted;
        Ok(Self {
            collisions,
            collisions_per_second: collisions as f64 / seconds,
            time_per_second: (simulation.time() - time) / seconds,
            profile: simulation.profile().clone(),
        })
    }
}
