//! Keeps flights on the GPU, and takes them through batches of windows with one read-back each.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use web_time::Instant;
use wgpu::BufferUsages as Usage;

use super::buffers::{Buffers, ResidentBinding, cell_bytes};
use super::kernels::{Commands, Kernels, groups_for};
use super::layout::{Clock, FLIGHT_BYTES, Setup, ShaderLaw, ShaderRecord, StopReason, TAIL_ITEMS};
use super::sums::{SUM_BYTES, tally};
use super::traffic::bytes_moved;
use super::{Variant, fold};
use crate::backend::{Limits, Profile, Request, Stopwatch, Window};
use crate::gpu::readback::Readback;
use crate::gpu::timestamps::Timestamps;
use crate::physics::{EventKey, FIRST_BOUNDARY, Flight};
use crate::state::{Record, Tally};
use crate::{Color, Gpu, Result};

const MOST_WINDOWS: u32 = 32;
/// A first batch is short, since its commands are sent for a mere guess at the windows' length and rounds.
const FIRST_WINDOWS: u32 = 4;
/// Sorting, the first search, and the rounds with the commit.
const PASSES: u32 = 3;
/// In this many windows a ball of a gas strays a few places from its neighbours in memory.
const WINDOWS_IN_ORDER: u32 = 64;
/// `NEVER` in the shaders, which have no infinity.
pub(crate) const NEVER: f64 = 1e300;

pub(super) struct Relaxation {
    gpu: Gpu,
    kernels: Arc<Kernels>,
    buffers: Buffers,
    readback: Readback,
    timestamps: Timestamps,
    setup: Setup,
    /// As it was last read back.
    clock: Clock,
    /// Those that are sent for each window, besides the tail.
    rounds: u32,
    /// Since the flights were last put in the order of their cells; `None` if never.
    windows_in_order: Option<u32>,
    /// By id, once a picture has needed them.
    colors: OnceLock<wgpu::Buffer>,
}

impl Relaxation {
    /// Uploads the request's flights. `spacing` is the usual distance between neighbours, and `length`
    /// a guess at a window's. It uses what it can of an old one.
    pub fn load(gpu: &Gpu, request: &Request<'_>, spacing: f64, length: f64, old: Option<Self>) -> Result<Self> {
        let Request { law, flights, start, .. } = *request;
        let setup = fold::plan(gpu, law, flights, start, spacing)?;
        let kernels = gpu.resident_kernels(Variant::of(law, flights))?;
        // The candidates fall by about two fifths in each round.
        let first_rounds = (f64::from(setup.balls) / f64::from(2 * TAIL_ITEMS)).log(1.7).max(1.0) as u32;
        let (buffers, readback, timestamps, rounds) = match old {
            Some(old) => (Some(old.buffers), old.readback, old.timestamps, old.rounds),
            None => (None, Readback::new(gpu), Timestamps::new(gpu, MOST_WINDOWS * PASSES), first_rounds),
        };
        let buffers = Buffers::new(gpu, &kernels, &setup, buffers);
        gpu.queue.write_buffer(&buffers[ResidentBinding::Law], 0, bytemuck::bytes_of(&ShaderLaw::from(law)));
        gpu.upload(&buffers[ResidentBinding::Cells], cell_bytes(&setup), bytemuck::cast_slice(&law.masses))?;
        gpu.upload(&buffers[ResidentBinding::Flights], 0, bytemuck::cast_slice(flights))?;
        Ok(Self {
            gpu: gpu.clone(),
            kernels,
            buffers,
            readback,
            timestamps,
            setup,
            clock: Clock { start, length: length.min(NEVER), ceiling: NEVER, ..Clock::default() },
            rounds,
            windows_in_order: None,
            colors: OnceLock::new(),
        })
    }

    /// The length that suits the next window.
    pub fn span(&self) -> f64 {
        self.clock.length
    }

    /// Whether the last batch stopped at a window that is better left to the CPU.
    pub fn needs_cpu(&self) -> bool {
        self.clock.halt == StopReason::NeedsCpu as u32
    }

    /// Runs at most `windows` windows; `None` if it finished none.
    pub fn run(
        &mut self,
        request: &Request<'_>,
        (limits, windows): (&Limits, u32),
        profile: &mut Profile,
    ) -> Result<Option<Window>> {
        let mut watch = Stopwatch::start();
        self.setup = Setup {
            until: request.end.min(NEVER),
            longest_window: limits.step.min(NEVER),
            depth_limit: request.depth_limit,
            most_collisions: limits.collisions.min(1 << 31) as u32,
            most_windows: windows,
            ..self.setup
        };
        self.begin_batch(profile);
        let needed = ((request.end - self.clock.start) / self.span().min(limits.step)).ceil().max(1.0);
        let most = if self.windows_in_order.is_some() { MOST_WINDOWS } else { FIRST_WINDOWS };
        let mut sent = (needed as u32).min(windows).min(most);
        let tally = loop {
            let before = self.clock;
            sent = self.send(sent, limits.deadline, profile)?;
            let tally = self.read_status(sent, profile)?;
            if self.clock.windows > 0 || self.clock.halt != 0 {
                break tally;
            }
            // Commands that use a buffer which could not be allocated are dropped, and the error shows only later.
            if bytemuck::bytes_of(&self.clock) == bytemuck::bytes_of(&before) {
                return Err(Gpu::lost_commands());
            }
        };
        let clock = self.clock;
        let keeps_journal = request.journal && clock.windows > 0;
        let journal = if keeps_journal { self.read_journal(request.flights, profile)? } else { Vec::new() };

        if clock.windows > 0 {
            self.rounds = clock.most_wide_rounds.max(self.rounds - self.rounds.div_ceil(4)).max(1);
            self.windows_in_order = Some(self.windows_in_order.map_or(WINDOWS_IN_ORDER, |old| old + clock.windows));
        }
        profile.windows += u64::from(clock.windows);
        profile.redone_windows += u64::from(clock.setbacks);
        profile.rounds += clock.work.rounds;
        profile.path_rebuilds += clock.work.searches;
        profile.pair_tests += clock.work.tests;
        profile.gpu_traffic += bytes_moved(&self.setup, &clock);
        profile.gpu_memory = self.buffers.bytes();
        profile.gpu_wait_seconds += watch.lap();
        Ok((clock.windows > 0).then_some(Window { end: clock.start, tally, journal, too_deep: false }))
    }

    fn commands<'a>(&'a self, pass: wgpu::ComputePass<'a>, profile: &'a mut Profile) -> Commands<'a> {
        Commands::new(pass, &self.kernels, &self.buffers, &mut profile.dispatches)
    }

    /// A window that the last batch left unfinished starts again.
    fn begin_batch(&mut self, profile: &mut Profile) {
        let Clock { start, length, ceiling, .. } = self.clock;
        self.clock = Clock { start, length, ceiling, ..Clock::default() };
        let reorders = self.windows_in_order.as_mut().filter(|windows| **windows >= WINDOWS_IN_ORDER);
        let reorders = reorders.map(std::mem::take).is_some();
        let Self { gpu, buffers, kernels, setup, .. } = &*self;
        gpu.queue.write_buffer(&buffers[ResidentBinding::Setup], 0, bytemuck::bytes_of(setup));
        gpu.queue.write_buffer(&buffers[ResidentBinding::Clock], 0, bytemuck::bytes_of(&self.clock));
        let mut encoder = gpu.encoder();
        encoder.clear_buffer(&buffers[ResidentBinding::Clock], size_of::<Clock>() as u64, Some(SUM_BYTES as u64));
        encoder.clear_buffer(&buffers[ResidentBinding::Cells], 0, Some(cell_bytes(setup)));
        if reorders {
            profile.gpu_traffic += 4 * FLIGHT_BYTES * u64::from(setup.balls);
        }
        let mut commands = self.commands(encoder.begin_compute_pass(&Default::default()), profile);
        kernels.reorder.iter().filter(|_| reorders).for_each(|kernel| commands.direct(kernel, setup.balls));
        commands.direct(&kernels.begin_batch, 1);
        drop(commands);
        gpu.submit([encoder.finish()]);
    }

    /// Submits the commands for this many windows, or for those that begin before the deadline.
    fn send(&self, windows: u32, deadline: Option<Instant>, profile: &mut Profile) -> Result<u32> {
        let mut last = None;
        for window in 0..windows {
            let mut encoder = self.gpu.encoder();
            let pass = window * PASSES;
            self.commands(self.timestamps.begin_pass(&mut encoder, pass), profile).sort();
            self.commands(self.timestamps.begin_pass(&mut encoder, pass + 1), profile).first_search();
            self.commands(self.timestamps.begin_pass(&mut encoder, pass + 2), profile).resolve(self.rounds);
            // Waiting for the window before keeps the GPU busy, and reads nothing back.
            let before = last.replace(self.gpu.submit_watched([encoder.finish()]));
            if let Some((deadline, before)) = deadline.zip(before) {
                self.gpu.wait_for(&before)?;
                if Instant::now() >= deadline {
                    return Ok(window + 1);
                }
            }
        }
        Ok(windows)
    }

    /// Reads the clock and the sums.
    fn read_status(&mut self, windows: u32, profile: &mut Profile) -> Result<Tally> {
        let mut encoder = self.gpu.encoder();
        let mut parts = vec![(&self.buffers[ResidentBinding::Clock], 0, (size_of::<Clock>() + SUM_BYTES) as u64)];
        parts.extend(self.timestamps.resolve(&mut encoder, windows * PASSES));
        profile.round_trips += 1;
        profile.bytes_downloaded += self.readback.start(encoder, &parts);
        self.readback.read(|bytes| {
            let (clock, rest) = bytes.split_at(size_of::<Clock>());
            let (sums, ticks) = rest.split_at(SUM_BYTES);
            for (pass, seconds) in self.timestamps.seconds(ticks).enumerate() {
                let Profile { gpu_sort_seconds, gpu_pairs_seconds, gpu_resolve_seconds, .. } = profile;
                *[gpu_sort_seconds, gpu_pairs_seconds, gpu_resolve_seconds][pass % PASSES as usize] += seconds;
            }
            self.clock = bytemuck::pod_read_unaligned(clock);
            tally(sums, self.clock.collisions)
        })
    }

    /// The events of a window that began with these flights, in order.
    fn read_journal(&self, flights: &[Flight], profile: &mut Profile) -> Result<Vec<Record>> {
        let [ball_collisions, wall_collisions, ..] = self.clock.collisions;
        let mut records: Vec<ShaderRecord> = bytemuck::zeroed_vec((ball_collisions + wall_collisions) as usize);
        if records.is_empty() {
            return Ok(Vec::new());
        }
        let mut encoder = self.gpu.encoder();
        let pass = encoder.begin_compute_pass(&Default::default());
        self.commands(pass, profile).direct(&self.kernels.write_journal, self.setup.event_room);
        self.gpu.submit([encoder.finish()]);
        self.gpu.download(&self.buffers[ResidentBinding::Lists], 0, bytemuck::cast_slice_mut(&mut records))?;
        profile.round_trips += 1;
        profile.bytes_downloaded += size_of_val(&records[..]) as u64;
        let places = Flight::places_by_id(flights);
        let record = |&ShaderRecord { time, depth, ball, image, partner, .. }: &ShaderRecord| {
            let place = |id: u32| places.get(id as usize).copied().filter(|&place| place != Flight::NOWHERE);
            let places = [place(ball)?, place(if partner < FIRST_BOUNDARY { partner } else { ball })?];
            Some(Record { key: EventKey { time, depth, ball, partner }, places, image })
        };
        let mut journal: Vec<_> =
            records.par_iter().map(record).collect::<Option<_>>().ok_or_else(Gpu::lost_commands)?;
        journal.par_sort_unstable_by_key(|record| record.key);
        Ok(journal)
    }

    /// Reads the flights back.
    pub fn download(&self, flights: &mut [Flight]) -> Result<()> {
        let buffer = &self.buffers[ResidentBinding::Flights];
        self.gpu.catching(|| self.gpu.download(buffer, 0, bytemuck::cast_slice_mut(flights)))
    }

    /// Fills `discs` from the flights where they are.
    pub fn place_discs(&self, labels: &[(Color, u16)], discs: (&wgpu::Buffer, u64)) {
        let colors = self.colors.get_or_init(|| {
            let colors: Vec<_> = labels.iter().map(|(color, _)| color.opaque()).collect();
            self.gpu.filled(colors.as_flattened(), Usage::STORAGE)
        });
        let time = self.gpu.filled(bytemuck::bytes_of(&[self.clock.start, 0.0]), Usage::UNIFORM);
        let [law, time, flights, colors] =
            [&self.buffers[ResidentBinding::Law], &time, &self.buffers[ResidentBinding::Flights], colors]
                .map(|buffer| (buffer, buffer.size()));
        let buffers = [law, time, flights, colors, discs];
        self.gpu.run_once(&self.kernels.place_discs, &buffers, groups_for(self.setup.balls));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Overrides, Recipe, Snapshot};

    #[test]
    fn commands_that_do_nothing_are_an_error_and_no_endless_loop() {
        let gpu = crate::testing::gpu();
        let gas = Snapshot::try_from(Recipe::builtin("gas").unwrap().build(&Overrides::default()).unwrap()).unwrap();
        let request = Request::new(&gas, 1.0, true);
        let mut relaxation = Relaxation::load(&gpu, &request, 1.6, 0.1, None).unwrap();
        // Nothing steers, so every other dispatch is empty.
        let mut idle = Kernels::new(&gpu, Variant::default()).unwrap();
        idle.begin_batch = idle.write_journal.clone();
        idle.tail = idle.write_journal.clone();
        relaxation.kernels = idle.into();
        let limits = Limits { collisions: u64::MAX, step: f64::INFINITY, deadline: None };
        let outcome = relaxation.run(&request, (&limits, 1), &mut Profile::default());
        assert!(outcome.is_err_and(|error| error.to_string().contains("did not run")));
    }
}
