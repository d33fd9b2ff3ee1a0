use serde::Serialize;

/// Where a simulation's time and data went. Stage times are seconds, summed over threads.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Profile {
    /// Accepted windows.
    pub windows: u64,
    /// Those of them that `gpu-resident` left to the CPU.
    pub handed_over_windows: u64,
    /// Windows that it began again, shorter.
    pub redone_windows: u64,
    /// Its rounds of relaxation.
    pub rounds: u64,
    /// How often it searched for the end of a flight, each ball's first of a window included.
    pub path_rebuilds: u64,
    /// The pairs of flights that it tested for a contact.
    pub pair_tests: u64,
    /// The dispatches that it was sent, empty ones included.
    pub dispatches: u64,
    /// The bytes that its kernels read and wrote, worked out from their counts.
    pub gpu_traffic: u64,
    /// The bytes of its buffers.
    pub gpu_memory: u64,
    /// Runs of one tile through one window.
    pub tile_runs: u64,
    /// Those of them that had to be repeated.
    pub tile_reruns: u64,
    /// What those runs cost, from their counts of balls and events, in rough nanoseconds.
    pub tile_work: f64,
    /// What the longest cost, of each set that ran at once.
    pub longest_tile_work: f64,
    /// The same, or each thread's equal share of the set if that is more.
    pub critical_work: f64,
    /// Balls that the CPU sorted into a grid and searched for first contacts.
    pub cpu_broad_phase_balls: u64,
    /// Balls for which the GPU did so.
    pub gpu_broad_phase_balls: u64,
    /// Read-backs from the GPU.
    pub round_trips: u64,
    /// Bytes sent to the GPU.
    pub bytes_uploaded: u64,
    /// Bytes read back from it.
    pub bytes_downloaded: u64,
    /// Copying balls into tiles and out again.
    pub copy_seconds: f64,
    /// Sorting into the grid, on the CPU.
    pub sort_seconds: f64,
    /// First contacts with walls and, on `cpu`, with balls.
    pub first_contact_seconds: f64,
    /// Collisions, and the look-ups after them.
    pub resolve_seconds: f64,
    /// Checking tiles against each other.
    pub check_seconds: f64,
    /// Planning the tiles and joining their results, on one thread.
    pub serial_seconds: f64,
    /// Uploading to the GPU, waiting for it and reading back.
    pub gpu_wait_seconds: f64,
    /// Free motion and sorting by the GPU's own clock; 0 if it has none.
    pub gpu_sort_seconds: f64,
    /// The first search for pairs by the GPU's own clock.
    pub gpu_pairs_seconds: f64,
    /// The later rounds of `gpu-resident` by the GPU's own clock.
    pub gpu_resolve_seconds: f64,
}

impl Profile {
    /// The share of windows that `gpu-resident` left to the CPU.
    pub fn handed_over(&self) -> f64 {
        self.handed_over_windows as f64 / self.windows.max(1) as f64
    }

    /// Adds the costs of tile runs that these threads carried out at once.
    pub(crate) fn add_round(&mut self, costs: impl Iterator<Item = f64>, threads: usize) {
        let (all, longest) = costs.fold((0.0, 0.0), |(all, longest), cost| (all + cost, cost.max(longest)));
        self.tile_work += all;
        self.longest_tile_work += longest;
        self.critical_work += longest.max(all / threads as f64);
    }

    /// Adds what one tile run measured.
    pub(crate) fn add_tile(&mut self, tile: &Self) {
        self.tile_runs += 1;
        self.cpu_broad_phase_balls += tile.cpu_broad_phase_balls;
        self.copy_seconds += tile.copy_seconds;
        self.sort_seconds += tile.sort_seconds;
        self.first_contact_seconds += tile.first_contact_seconds;
        self.resolve_seconds += tile.resolve_seconds;
        self.check_seconds += tile.check_seconds;
    }
}

/// Splits elapsed time between stages.
pub(crate) struct Stopwatch(web_time::Instant);

impl Stopwatch {
    pub fn start() -> Self {
        Self(web_time::Instant::now())
    }

    /// Seconds since the last lap.
    pub fn lap(&mut self) -> f64 {
        let last = std::mem::replace(self, Self::start());
        (self.0 - last.0).as_secs_f64()
    }
}
