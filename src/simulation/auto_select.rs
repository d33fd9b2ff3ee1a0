//! Lets `auto` try the GPU. Opening one takes a second or so, which only a long run repays, and that
//! happens beside the run.

use std::thread::JoinHandle;

use crate::Gpu;
use crate::backend::{Limits, Request, Window};
use crate::gpu::resident::Variant;

/// The GPU is opened once this many seconds of suitable work have been done, or lie ahead.
const SECONDS_BEHIND: f64 = 3.0;
const SECONDS_AHEAD: f64 = 10.0;
/// Work suits it if the flights are not wanted for this many of the CPU's windows.
const LEAST_WINDOWS: f64 = 4.0;
/// The share of the CPU's timings that is kept from window to window.
const MEMORY: f64 = 0.8;
/// The GPU's first batches upload and settle, so they are not timed.
const SETTLING_BATCHES: u32 = 2;
/// A GPU takes a moment to leave its idle clocks, so it loses only after so many timed seconds.
const TRIAL_SECONDS: f64 = 0.3;

#[derive(Default)]
pub(super) struct AutoSelect {
    lent: Option<Gpu>,
    opening: Option<JoinHandle<Option<Gpu>>>,
    /// The CPU's last window: its seconds, its length and its collisions.
    last: [f64; 3],
    /// The CPU's seconds and simulated time, lately.
    recent: [f64; 2],
    suitable_seconds: f64,
    batches: u32,
    trial_seconds: f64,
}

pub(super) enum Decision<T> {
    Pending,
    Passed(T),
    Failed,
}

/// A batch system hides the cards from a job that was given none by this variable, which Vulkan does not heed.
fn may_take_a_gpu(visible_devices: Option<String>) -> bool {
    visible_devices.is_none_or(|devices| !["", "-1", "NoDevFiles"].contains(&devices.trim()))
}

impl AutoSelect {
    pub fn new(lent: Option<Gpu>) -> Self {
        let mut trial = Self::default();
        trial.lent = lent;
        trial
    }

    pub fn note_cpu(&mut self, seconds: f64, start: f64, window: &Window) {
        self.last = [seconds, window.end - start, window.tally.ball_collisions as f64];
        self.recent = [0, 1].map(|part| MEMORY * self.recent[part] + self.last[part]);
    }

    /// The GPU, once it is worth trying and ready.
    pub fn open(&mut self, request: &Request<'_>, limits: &Limits) -> Decision<Gpu> {
        let [seconds, length, collisions] = self.last;
        let windows = ((request.end - request.start) / length).min(limits.collisions as f64 / collisions);
        if windows < LEAST_WINDOWS || seconds == 0.0 {
            return Decision::Pending;
        }
        self.suitable_seconds += seconds;
        if let Some(opened) = self.opening.take_if(|opening| opening.is_finished()) {
            return opened.join().ok().flatten().map_or(Decision::Failed, Decision::Passed);
        }
        let worthwhile = self.suitable_seconds > SECONDS_BEHIND
            || self.suitable_seconds > SECONDS_BEHIND / 10.0 && windows * seconds > SECONDS_AHEAD;
        if self.opening.is_none() && worthwhile {
            let lent = self.lent.take();
            // A software adapter would only take the cores from the run.
            let variant = Variant::of(request.law, request.flights);
            let usable = move |gpu: &Gpu| !gpu.is_software() && gpu.resident_arithmetic(variant).is_ok();
            let open_own = || may_take_a_gpu(std::env::var("CUDA_VISIBLE_DEVICES").ok()).then(Gpu::new)?.ok();
            self.opening = Some(std::thread::spawn(move || lent.or_else(open_own).filter(usable)));
        }
        Decision::Pending
    }

    /// Judges by a batch on the GPU.
    pub fn note_gpu(&mut self, seconds: f64, length: f64) -> Decision<()> {
        self.batches += 1;
        if self.batches <= SETTLING_BATCHES {
            return Decision::Pending;
        }
        self.trial_seconds += seconds;
        match length / seconds > self.recent[1] / self.recent[0] {
            true => Decision::Passed(()),
            // One that gets nowhere will not do better when it is warm.
            false if self.trial_seconds < TRIAL_SECONDS && length > 0.0 => Decision::Pending,
            false => Decision::Failed,
        }
    }
}

impl Drop for AutoSelect {
    /// A driver may crash if the process ends while it is still in use.
    fn drop(&mut self) {
        self.opening.take().map(JoinHandle::join);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulation::engine::Role;
    use crate::{Backend, Overrides, Recipe, Simulation};

    #[test]
    fn a_job_that_was_given_no_card_takes_none() {
        let allowed =
            [None, Some("0"), Some("1,2"), Some(""), Some("-1")].map(|value| may_take_a_gpu(value.map(Into::into)));
        assert_eq!(allowed, [true, true, true, false, false]);
    }

    #[test]
    fn a_gpu_that_is_slow_only_while_it_wakes_up_is_kept() {
        let outcome = |idle_batches: u32| {
            let mut trial = AutoSelect::new(None);
            trial.recent = [1.0, 1.0];
            let speed = |batch| if batch < idle_batches { 0.2 } else { 3.0 };
            let mut decisions = (0..).map(|batch| trial.note_gpu(0.01, 0.01 * speed(batch)));
            decisions.find(|decision| !matches!(decision, Decision::Pending))
        };
        assert!(matches!([outcome(25), outcome(40)], [Some(Decision::Passed(())), Some(Decision::Failed)]));
    }

    #[test]
    fn the_faster_one_is_kept_and_the_trial_changes_no_bit() {
        let scene =
            Recipe::builtin("gas").unwrap().build(&Overrides { balls: Some(1000), ..Overrides::default() }).unwrap();
        let start = || Simulation::new(scene.clone(), &Backend::Cpu.into()).unwrap();
        let mut plain = start();
        plain.advance_to(20.0).unwrap();
        // A made-up record of the CPU's: far slower than any GPU, or far faster.
        for (recent, winner) in [([1e9, 1.0], Backend::GpuResident), ([1.0, 1e15], Backend::Cpu)] {
            let gpu = crate::testing::gpu();
            let mut simulation = start();
            let opening = std::thread::spawn(|| Some(gpu));
            while !opening.is_finished() {
                std::thread::yield_now();
            }
            let trial = AutoSelect {
                lent: None,
                opening: Some(opening),
                last: [0.0; 3],
                recent,
                suitable_seconds: 0.0,
                batches: 0,
                trial_seconds: TRIAL_SECONDS,
            };
            simulation.engine.role = Role::Waiting(trial);
            simulation.advance_to(20.0).unwrap();
            assert_eq!((simulation.backend(), simulation.state_hash()), (winner, plain.state_hash()));
            assert!(simulation.profile().path_rebuilds > 0 && simulation.gpu_fault().is_none());
        }
    }
}
