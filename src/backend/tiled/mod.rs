//! The `cpu` and `gpu` backends. Each window, the box is cut into tiles; each tile copies its balls
//! and a halo, sorts them into a grid and resolves the window alone, in cache, on any thread. The
//! window is accepted once the seams between tiles agree.
//!
//! Each tile is an event-driven simulation (Alder and Wainwright, 1959) that drops stale events only when their turn
//! comes (Lubachevsky, 1991). Running tiles on trust, and redoing those that prove wrong, is optimistic parallel
//! simulation (Jefferson, 1985).
//!
//! The modules below use only those before them: `domain`, `broad`, `resolve`, `tune`, `tile_run`, `scheduler`.

pub(crate) mod broad;
pub(crate) mod domain;
pub(crate) mod resolve;
mod scheduler;
mod tile_run;
mod tune;

use std::sync::Mutex;

use glam::DVec2;
use rayon::prelude::*;

use self::broad::offload::Offload;
use self::domain::block_index::{self, BlockIndex};
use self::domain::frame::FallingFrame;
use self::domain::partition::{self, Load, Tile};
use self::domain::plan::{self, TilePlan};
use self::domain::seams;
use self::resolve::resolver::{Halt, History};
use self::scheduler::TileScheduler;
use self::tile_run::{TileRun, Unclaimed, WindowContext};
use self::tune::{Reruns, Tuner};
use super::{Profile, Request, Stepper, Stopwatch, Window};
use crate::physics::{Bounds, Flight, World};
use crate::{Error, Partner, Result};

/// Runs with ever wider halos before the window is given up.
const MOST_ROUNDS: usize = 6;
/// Windows between fresh cuts, which keep the tiles even.
const RECUT: u32 = 16;
/// After so many failures of one window, a single tile takes the whole box.
const MOST_FAILURES: u32 = 3;
/// A window that failed is tried again this many times shorter than it got, but as if it had got at least this far.
const SHORTENING: f64 = 3.0;
const LEAST_PROGRESS: f64 = 1.0 / 64.0;

pub(crate) struct Tiled {
    scheduler: TileScheduler,
    tuner: Tuner,
    tiles: Vec<Tile>,
    /// The count that `tiles` were cut for; `None` for exactly one.
    cut_for: Option<usize>,
    windows_since_cut: u32,
    tile_balls: Option<usize>,
    /// Empty until the flights have been indexed.
    block_indexes: Vec<BlockIndex>,
    /// Empty unless the last window has left the flights as they are.
    loads: Vec<Load>,
    /// Memory for each tile's results.
    histories: Vec<History>,
    /// The flights have been changed since the tuner last saw their velocities.
    has_unknown_velocities: bool,
}

/// Why a window was given up.
enum Failure {
    /// The reason, and the time reached.
    Halted(Halt, f64),
    SeamsDiffer,
    Interrupted,
}

impl Tiled {
    /// Reorders `flights` for the tiles' sake.
    pub fn new(
        world: &World,
        flights: &mut Vec<Flight>,
        time: f64,
        tile_balls: Option<usize>,
        offload: Option<Box<dyn Offload>>,
    ) -> Self {
        *flights = block_index::sorted_in_space(world, flights, time);
        let offload_costs = offload.as_ref().map_or((0.0, 0.0), |offload| offload.costs());
        let (tuner, cell) = Tuner::new(world, flights, time, rayon::current_num_threads(), offload_costs);
        Self {
            scheduler: TileScheduler::new(offload),
            tuner,
            tiles: vec![Tile { rect: Bounds::EVERYWHERE, origin: DVec2::ZERO, cell, halo_factor: 1.0 }],
            cut_for: Some(0),
            windows_since_cut: 0,
            tile_balls,
            block_indexes: Vec::new(),
            loads: Vec::new(),
            histories: Vec::new(),
            has_unknown_velocities: false,
        }
    }

    pub fn uses_tiles(&self, world: &World, balls: usize) -> bool {
        self.tuner.tile_count(balls, self.tile_balls) > 1 || partition::is_vast(world, self.tiles[0].cell)
    }

    /// Lets a window run to its requested end, however many exits that takes.
    #[cfg(all(test, feature = "gpu"))]
    pub fn allow_long_windows(&mut self) {
        self.tuner.max_exits_per_ball = f64::INFINITY;
    }

    /// The GPU that does the broad phase, if one does.
    pub fn adapter(&self) -> Option<&str> {
        self.scheduler.adapter()
    }

    /// Each tile's rectangle, and the height of its cells.
    pub fn tiles(&self) -> Vec<(Bounds, f64)> {
        self.tiles.iter().map(|tile| (tile.rect, tile.cell)).collect()
    }

    /// Plans, runs, verifies and merges one window, with about `count` tiles or else exactly one.
    fn attempt(
        &mut self,
        request: &Request<'_>,
        count: Option<usize>,
        next: &mut [Flight],
        histories: &mut Vec<History>,
        profile: &mut Profile,
    ) -> Result<Result<Window, Failure>> {
        let mut watch = Stopwatch::start();
        let Some(plans) = self.plan(request, count) else { return Ok(Err(Failure::SeamsDiffer)) };
        histories.resize_with(plans.len(), History::default);
        let half = plans.len() / 2;
        let tile_run = |(index, (plan, history))| TileRun::new(plan, history, index >= half);
        let mut runs: Vec<_> = plans.into_iter().zip(histories).enumerate().map(tile_run).collect();
        let unclaimed = Unclaimed(Mutex::new((0, next)));
        let Request { law, start, end, .. } = *request;
        let frame = FallingFrame {
            start,
            end,
            drift: self.tuner.drift,
            gravity: law.gravity,
            growth: law.swell.scale(end) - 1.0,
        };

        profile.serial_seconds += watch.lap();
        let mut reruns = Reruns::default();
        for round in 1.. {
            let block_indexes = &self.block_indexes;
            let shared = WindowContext { request, frame, block_indexes, tuner: &self.tuner, unclaimed: &unclaimed };
            self.scheduler.run(&shared, &mut runs, profile)?;
            if request.is_interrupted() {
                return Ok(Err(Failure::Interrupted));
            }
            close_round(&mut runs)?;
            if let Err(failure) = self.verify(law, round, &mut runs, &mut reruns, profile) {
                return Ok(Err(failure));
            }
            if runs.iter().all(|run| !run.pending) {
                break;
            }
        }
        assert!(unclaimed.is_spent(), "a ball was in no tile");
        watch.lap();
        let window = self.merge(request, &frame, runs, reruns);
        profile.serial_seconds += watch.lap();
        window.map(Ok)
    }

    /// Cuts the box afresh if that is due, and gives each tile its halo. `None` if one would meet itself around the box.
    fn plan(&mut self, request: &Request<'_>, count: Option<usize>) -> Option<Vec<TilePlan>> {
        let Request { law, flights, start, .. } = *request;
        if self.block_indexes.is_empty() {
            self.block_indexes = BlockIndex::index(law, flights, start, self.tiles[0].cell);
        }
        if self.cut_for != count || self.windows_since_cut >= RECUT {
            self.tiles = partition::cut(law, flights, start, count, &self.tiles, &self.loads);
            self.cut_for = count;
            self.windows_since_cut = 0;
        }
        plan::plan_tiles(law, &self.tiles, &self.block_indexes, |tile| self.tuner.halo(tile), self.tuner.overhang)
    }

    /// Checks the seams, and leaves the tiles that fail pending, with wider halos.
    fn verify(
        &mut self,
        world: &World,
        round: usize,
        runs: &mut [TileRun<'_>],
        reruns: &mut Reruns,
        profile: &mut Profile,
    ) -> Result<(), Failure> {
        // One tile has no seams, and may stop at any event.
        if runs.len() == 1 {
            return Ok(());
        }
        let halts = runs.iter().filter_map(|run| Some((run.history.halt?, run.history.now)));
        if let Some((halt, reached)) = halts.min_by(|a, b| a.1.total_cmp(&b.1)) {
            return Err(Failure::Halted(halt, reached));
        }
        let mut watch = Stopwatch::start();
        let seams: Vec<_> = runs.iter().map(|run| &run.history.seam).collect();
        let check = |(this, run): (usize, &TileRun<'_>)| seams::check(world, this, &run.plan, &seams);
        let checks: Vec<_> = runs.par_iter().with_min_len(4).enumerate().map(check).collect();
        profile.check_seconds += watch.lap();
        for ((run, tile), check) in runs.iter_mut().zip(&mut self.tiles).zip(&checks) {
            run.pending = check.differs || check.intrusion.is_some();
            if !run.pending {
                continue;
            }
            if check.differs {
                tune::widen_halo(tile);
                reruns.failures += usize::from(round == 1);
            }
            reruns.cost += run.work.cost();
            profile.tile_reruns += 1;
            if round == MOST_ROUNDS || !run.plan.widen(world, check, self.tuner.halo(tile), round) {
                return Err(Failure::SeamsDiffer);
            }
        }
        Ok(())
    }

    /// Joins the tiles' results into one window, and learns from them for the next.
    fn merge(
        &mut self,
        request: &Request<'_>,
        frame: &FallingFrame,
        runs: Vec<TileRun<'_>>,
        reruns: Reruns,
    ) -> Result<Window> {
        let Request { law, flights, start, end, .. } = *request;
        let mut window = Window { end, ..Window::default() };
        let works: Vec<_> = runs.iter().map(|run| run.work).collect();
        if let Some(halt) = runs[0].history.halt {
            window.end = runs[0].history.now;
            window.too_deep = halt == Halt::TooDeep;
            self.tuner.shorten(halt, frame, window.end)?;
        } else {
            self.tuner.tune(frame.length(), &works, reruns, self.tile_balls.is_some());
        }
        let velocity_sum: DVec2 = works.iter().map(|work| work.velocity_sum).sum();
        self.tuner.drift += velocity_sum / flights.len() as f64 - DVec2::Y * (law.gravity * (window.end - start));
        self.tuner.note_overhangs(runs.iter().map(|run| run.history.seam.overhang(&run.plan) / run.plan.tile.cell));
        self.windows_since_cut += 1;
        self.block_indexes.clear();
        self.loads.clear();
        window.journal.reserve_exact(runs.iter().map(|run| run.history.journal.len()).sum());
        for (run, tile) in runs.into_iter().zip(&mut self.tiles) {
            window.tally.merge(&run.history.tally);
            window.journal.append(&mut run.history.journal);
            self.tuner.tune_tile(tile, &run.work);
            if let Some((first, flights)) = run.claim.filter(|(_, flights)| !flights.is_empty()) {
                self.loads.push((first..first + flights.len(), run.work.cost()));
                tile.origin = run.middle;
            }
            if window.end == end {
                self.block_indexes.push(run.block_index);
            }
        }
        match self.tiles.len() {
            1 => {}
            2 => window.journal.sort_by_key(|record| record.key),
            _ => window.journal.par_sort_by_key(|record| record.key),
        }
        Ok(window)
    }
}

/// Marks all runs as done. It fails if one has missed a contact.
fn close_round(runs: &mut [TileRun<'_>]) -> Result<()> {
    for run in runs {
        run.pending = false;
        if let Some(Halt::Missed(key)) = run.history.halt {
            return Err(Error::Missed { time: key.time, ball: key.ball, partner: Partner::from_code(key.partner) });
        }
    }
    Ok(())
}

impl Stepper for Tiled {
    fn span(&self) -> f64 {
        self.tuner.window
    }

    fn run(&mut self, request: &Request<'_>, next: &mut [Flight], profile: &mut Profile) -> Result<Option<Window>> {
        let mut request = *request;
        if std::mem::take(&mut self.has_unknown_velocities) {
            let previous_window = self.tuner.window;
            self.tuner.measure_velocities(request.law, request.flights, request.start);
            if self.tuner.window < previous_window {
                request.end = request.end.min((request.start + self.tuner.window).max(request.start.next_up()));
            }
        }
        let mut histories = std::mem::take(&mut self.histories);
        let mut alone = false;
        let mut failures = 0;
        self.tuner.begin_window(request.end - request.start);
        loop {
            let count = (!alone).then(|| self.tuner.tile_count(request.flights.len(), self.tile_balls));
            let failure = match self.attempt(&request, count, next, &mut histories, profile)? {
                Ok(window) => {
                    profile.windows += 1;
                    self.histories = histories;
                    return Ok(Some(window));
                }
                Err(Failure::Interrupted) => return Ok(None),
                Err(failure) => failure,
            };
            failures += 1;
            // One tile has no seams and can stop at any event, so it always gets somewhere.
            alone = failures == MOST_FAILURES || matches!(failure, Failure::Halted(Halt::TooDeep, _));
            self.tiles.iter_mut().for_each(tune::limit_halo);
            if !alone {
                let start = request.start;
                let length = request.end - start;
                let progress = match failure {
                    // Exits are spread over time, so unlike a burst of collisions they show how long a window can be.
                    Failure::Halted(Halt::TooManyExits, reached) => reached - start,
                    Failure::Halted(_, reached) => (reached - start).max(LEAST_PROGRESS * length),
                    _ => length,
                };
                request.end = (start + progress / SHORTENING).max(start.next_up());
            }
            if failures > 1 {
                self.tuner.coarsen();
            }
        }
    }

    fn invalidate(&mut self) {
        self.block_indexes.clear();
        self.loads.clear();
        self.has_unknown_velocities = true;
    }
}
