//! Tunes windows, cells, halos and the number of tiles from counts of work. None of them can change
//! a result, only its cost. The numbers were found with `carom bench` and `benches/cliffs.rs`.

use std::f64::consts::{FRAC_PI_4, PI};

use glam::DVec2;

use super::broad::grid::REACH;
use super::domain::block_index;
use super::domain::frame::FallingFrame;
use super::domain::partition::Tile;
use super::resolve::resolver::Halt;
use crate::error::Number;
use crate::physics::{Flight, World};
use crate::state::sums;
use crate::{Error, Result};

/// Rough costs, in nanoseconds; only their ratios matter.
mod cost {
    pub const WINDOW: f64 = 3000.0;
    pub const BALL: f64 = 20.0;
    pub const EVENT: f64 = 70.0;
    pub const CANDIDATE: f64 = 6.0;
    pub const EXIT: f64 = 300.0;
    /// A new leg brings up about this many candidates, and at most this many of them go stale through its collision.
    pub const CANDIDATES_A_LEG: u64 = 16;
    pub const STALE_A_LEG: u64 = 8;
    /// The power of the window's length with which exits and halos grow.
    pub const EXIT_STEEPNESS: f64 = 4.0;
    pub const HALO_STEEPNESS: f64 = 0.7;
}

/// The size of a tile's cells.
mod cell {
    /// Balls in the square around a ball that keep nearly every search within one vector.
    pub const CROWDING: f64 = 9.0;
    /// Longer searches are cheaper than an overflow list: each percent of oversized balls asks for 70% more
    /// crowding, up to five times.
    pub const CROWDING_FOR_OVERSIZED: f64 = 70.0;
    pub const MOST_CROWDING: f64 = 5.0;
    /// Crowding goes with the square of the size, so a power just under ½ settles without swinging.
    pub const GAIN: f64 = 0.4;
    pub const CHANGE: [f64; 2] = [0.25, 2.0];
    /// In radii of the smallest ball: in a smaller cell, every ball would be oversized.
    pub const LEAST_RADII: f64 = 4.0;
    /// A cell may be so many boxes high between walls, and so many typical radii in any case.
    pub const MOST_BOXES: f64 = 4.0;
    pub const ALLOWED_RADII: f64 = 5.0;
}

/// The length of a window.
mod window {
    /// At first a typical ball flies this share of the room in its fat bounds, or so many free paths.
    pub const FIRST_SLACK: f64 = 0.9;
    pub const FIRST_FREE_PATHS: f64 = 2.2;
    /// Tuning stays within about this factor of that estimate, so a longer window was tuned for slower balls.
    pub const MAX_OVER_ESTIMATE: f64 = 2.0;
    /// The free path is estimated for no denser a gas than this.
    pub const DENSEST: f64 = 0.85;
    /// It follows the balance of fixed cost and waste to this power, which damps the noise in the counts.
    pub const GAIN: f64 = 0.3;
    /// The most that it changes at once. Among several tiles it grows more slowly, so that halos can follow.
    pub const MOST_CHANGE: f64 = 4.0;
    pub const MOST_GROWTH_WITH_SEAMS: f64 = 1.5;
    /// It grows by this while it is cut short. Faster, and it overshoots between goals that lie a few windows apart.
    pub const CREEP: f64 = 1.1;
    /// After running out of budget it is half of what was reached, but at least this share of what it was.
    pub const LEAST_AFTER_BUDGET: f64 = 1.0 / 16.0;
    /// A tile halts after this many exits per ball, plus `SPARE_EXITS`. A well-tuned window has under 0.02, so the
    /// limit only ends one that was tuned before a wall or a thermostat sped the balls up.
    pub const MAX_EXITS_PER_BALL: f64 = 0.5;
    pub const SPARE_EXITS: f64 = 512.0;
    /// Tuning keeps the busiest tile at this fraction of that limit, since a halt among several tiles wastes the window.
    pub const TARGET_EXIT_FRACTION: f64 = 0.4;
    /// After a ball was too fast, that ball crosses this many cells in it.
    pub const CELLS_OF_FASTEST: f64 = 256.0;
}

/// The width of a halo.
mod halo {
    /// A cell, and so many typical radii, which covers a short chain of collisions.
    pub const RADII: f64 = 8.0;
    /// The share of tiles that may fail their first run, times the threads that then wait for the rerun.
    pub const FAILURES: f64 = 0.05;
    /// All halos grow by this share for each failure too many, by at most so much a window, and within this range.
    pub const GAIN: f64 = 0.08;
    pub const MOST_GROWTH: f64 = 0.2;
    pub const SCALES: [f64; 2] = [0.4, 8.0];
    /// They follow the root of the events that a ball has in the window, with these added for its free flight, over
    /// this usual number; within this range. The window's length alone would not do, since it grows as a gas cools.
    pub const FREE_EVENTS: f64 = 0.2;
    pub const USUAL_EVENTS: f64 = 0.9;
    pub const FOR_EVENTS: [f64; 2] = [0.5, 3.0];
    /// Finer tiles start with no more than this scale.
    pub const FRESH_SCALE: f64 = 1.5;
    /// A tile's own factor after it fails, and after each window; and its most once the window is shortened.
    pub const AFTER_FAILURE: f64 = 1.3;
    pub const FADING: f64 = 0.93;
    pub const AFTER_SHORTENING: f64 = 2.0;
    /// How far balls reach out of their tiles, in cells: at first, at least, and what is left of it a window later.
    pub const FIRST_OVERHANG: f64 = 0.6;
    pub const LEAST_OVERHANG: f64 = 0.3;
    pub const OVERHANG_FADING: f64 = 0.95;
}

/// The number of tiles.
mod tiles {
    /// A tile of this many balls stays in cache.
    pub const BALLS: usize = 12_000;
    /// Fewer balls a thread do not pay for their halo.
    pub const LEAST_BALLS: usize = 1_200;
    /// All work over useful work: above the first the tiles are halved in number, and below the second doubled again.
    pub const TOO_MUCH_OVERHEAD: f64 = 1.9;
    pub const LITTLE_OVERHEAD: f64 = 1.35;
    /// Reruns come and go, so they count for only this share of their cost.
    pub const RERUN_WEIGHT: f64 = 0.25;
    /// Windows until finer tiles get another try. It doubles each time that they fail.
    pub const FIRST_WAIT: u32 = 4;
    pub const LONGEST_WAIT: u32 = 256;
    pub const MOST_HALVINGS: u32 = 30;
}

/// What a tile did in one window.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Work {
    pub balls: u64,
    pub own_balls: u64,
    pub events: u64,
    pub own_events: u64,
    pub candidates: u64,
    /// Those that a collision overtook.
    pub stale: u64,
    /// How often a ball left its fat bounds.
    pub exits: u64,
    /// Balls too large for their fat bounds.
    pub oversized: u64,
    pub crowding: f64,
    /// Of its own balls, in the window's frame.
    pub velocity_sum: DVec2,
}

impl Work {
    pub fn cost(&self) -> f64 {
        cost::BALL * self.balls as f64 + cost::EVENT * self.events as f64
    }

    fn legs(&self) -> u64 {
        self.events + self.exits
    }

    /// The cost of oversized balls, and of candidates that only their wide margins bring up.
    fn fixed_cost(&self) -> f64 {
        let idle = self.candidates.saturating_sub(cost::CANDIDATES_A_LEG * self.legs());
        cost::EXIT * self.oversized as f64 + cost::CANDIDATE * idle as f64
    }

    fn useful_cost(&self) -> f64 {
        cost::BALL * self.own_balls as f64 + cost::EVENT * self.own_events as f64
    }

    /// The cost that a shorter window would save, weighted by how steeply it grows with the window.
    fn waste(&self) -> f64 {
        // Candidates also go stale when oversized balls get their fat bounds, which no shorter window prevents.
        cost::CANDIDATE * self.stale.min(cost::STALE_A_LEG * self.legs()) as f64
            + cost::EXIT_STEEPNESS * cost::EXIT * self.exits as f64
            + cost::HALO_STEEPNESS * (self.cost() - self.useful_cost())
    }
}

/// The runs of a window that had to be repeated.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reruns {
    /// Tiles whose first halo was too narrow.
    pub failures: usize,
    pub cost: f64,
}

/// For a tile whose halo was too narrow.
pub(crate) fn widen_halo(tile: &mut Tile) {
    tile.halo_factor *= halo::AFTER_FAILURE;
}

/// For a window that is tried again, shorter.
pub(crate) fn limit_halo(tile: &mut Tile) {
    tile.halo_factor = tile.halo_factor.min(halo::AFTER_SHORTENING);
}

fn clamped(value: f64, [least, most]: [f64; 2]) -> f64 {
    value.clamp(least, most)
}

#[derive(Debug)]
pub(crate) struct Tuner {
    pub window: f64,
    /// The balls' mean velocity.
    pub drift: DVec2,
    /// How far a typical ball flies in a window of the estimated length, and can fly within its fat bounds.
    first_travel: f64,
    fat_bounds_slack: f64,
    pub candidates_per_ball: f64,
    /// [`window::MAX_EXITS_PER_BALL`], unless a test forces long windows.
    pub max_exits_per_ball: f64,
    /// Scales every halo, so that few tiles fail but some do.
    halo_scale: f64,
    /// And so does this, for the events that the present window will have.
    halo_for_events: f64,
    /// Events a ball and unit of time, once there has been a window.
    event_rate: Option<f64>,
    /// How far balls have lately reached out of their tiles, in cells.
    pub overhang: f64,
    threads: usize,
    /// What the GPU adds to the cost of a window and of a ball.
    offload_costs: (f64, f64),
    typical_radius: f64,
    /// The least and the greatest size of a cell.
    cell_range: [f64; 2],
    /// Halvings of the tile count, where halos have proved too costly.
    halvings: u32,
    /// Windows until finer tiles get another try, and how long the next wait will be.
    wait: u32,
    next_wait: u32,
}

impl Tuner {
    /// A first guess for flights sorted in space, and the cell size that goes with it.
    pub fn new(world: &World, flights: &[Flight], time: f64, threads: usize, offload_costs: (f64, f64)) -> (Self, f64) {
        let count = flights.len().max(1) as f64;
        let typical_radius = flights.iter().map(|flight| flight.radius).sum::<f64>() / count;
        let smallest = flights.iter().map(|flight| flight.radius).fold(world.size.min_element(), f64::min);
        let between_walls = DVec2::splat(cell::MOST_BOXES * world.size.max_element());
        let longest = DVec2::select(world.periodic, world.size, between_walls).min_element();
        let cell_range = [cell::LEAST_RADII * smallest, longest.max(cell::ALLOWED_RADII * typical_radius)];

        let spacing = block_index::spacing(world, flights, time);
        let cell = clamped(cell::CROWDING.sqrt() * spacing, cell_range);
        let reach = f64::from(REACH) * cell;
        let slack = (reach - typical_radius).max(reach / 3.0);
        // In a dense gas, the free path sets the window rather than the room in the fat bounds.
        let cover = (PI * (typical_radius / spacing).powi(2)).min(window::DENSEST);
        let free_path = typical_radius * (1.0 - cover).powi(2) / (2.0 * cover);
        let travel = (window::FIRST_SLACK * slack * slack / reach).min(window::FIRST_FREE_PATHS * free_path);
        let mut tuner = Self {
            window: f64::INFINITY,
            drift: DVec2::ZERO,
            first_travel: travel,
            fat_bounds_slack: slack,
            candidates_per_ball: 1.0,
            max_exits_per_ball: window::MAX_EXITS_PER_BALL,
            halo_scale: 1.0,
            halo_for_events: 1.0,
            event_rate: None,
            overhang: halo::FIRST_OVERHANG,
            threads,
            offload_costs,
            typical_radius,
            cell_range,
            halvings: 0,
            wait: 0,
            next_wait: tiles::FIRST_WAIT,
        };
        tuner.measure_velocities(world, flights, time);
        (tuner, cell)
    }

    /// Measures the drift of flights that no window has produced, and shortens the window if they are too fast for it.
    pub fn measure_velocities(&mut self, world: &World, flights: &[Flight], time: f64) {
        let totals = sums(flights, |flight| {
            let velocity = flight.velocity_at(time, world.gravity);
            [velocity.x, velocity.y, velocity.length_squared()]
        });
        let [vx, vy, squared_speed] = totals.map(|total| total / flights.len().max(1) as f64);
        self.drift = DVec2::new(vx, vy);
        // The mean speed once the balls have shared their energy. The current mean would suit only the resting
        // majority in a blast.
        let speed = (FRAC_PI_4 * (squared_speed - self.drift.length_squared()).max(0.0)).sqrt();
        let estimate = self.first_travel / (speed + (world.gravity.abs() * self.fat_bounds_slack).sqrt());
        if self.window > window::MAX_OVER_ESTIMATE * estimate {
            self.window = estimate;
        }
    }

    pub fn halo(&self, tile: &Tile) -> f64 {
        let radius = self.typical_radius.min(tile.cell / cell::LEAST_RADII);
        (tile.cell + halo::RADII * radius) * self.halo_scale * self.halo_for_events * tile.halo_factor
    }

    pub fn compute_max_exits(&self, ball_count: usize) -> u64 {
        (self.max_exits_per_ball * ball_count as f64 + window::SPARE_EXITS) as u64
    }

    pub fn begin_window(&mut self, length: f64) {
        let events = self.event_rate.map_or(halo::USUAL_EVENTS, |rate| rate * length + halo::FREE_EVENTS);
        self.halo_for_events = clamped((events / halo::USUAL_EVENTS).sqrt(), halo::FOR_EVENTS);
    }

    pub fn tile_count(&self, balls: usize, forced: Option<usize>) -> usize {
        let threads = self.threads;
        let finest = match forced {
            Some(tile_balls) => balls.div_ceil(tile_balls),
            None if balls < 2 * tiles::BALLS && threads == 1 => 1,
            None if balls < threads * tiles::BALLS => threads.min(balls / tiles::LEAST_BALLS),
            None => (balls / tiles::BALLS).next_multiple_of(threads),
        };
        (finest >> self.halvings).max(1)
    }

    /// Halves the number of tiles for a while.
    pub fn coarsen(&mut self) {
        self.halvings = (self.halvings + 1).min(tiles::MOST_HALVINGS);
        self.wait = self.next_wait;
        self.next_wait = (2 * self.next_wait).min(tiles::LONGEST_WAIT);
    }

    /// Learns from a window that stopped at `reached`.
    pub fn shorten(&mut self, halt: Halt, frame: &FallingFrame, reached: f64) -> Result<()> {
        let length = frame.length();
        self.window = match halt {
            Halt::TooDeep | Halt::Missed(_) => length,
            Halt::OverBudget => ((reached - frame.start) / 2.0).max(window::LEAST_AFTER_BUDGET * length),
            Halt::TooManyExits => (reached - frame.start) / 2.0,
            Halt::TooFast(_) if frame.end == frame.start.next_up() => {
                let message = "a ball is too fast for the clock's precision; start again from a saved state";
                return Err(Error::Stalled(format!("at time {} {message}", Number(reached))));
            }
            Halt::TooFast(cells) => length * window::CELLS_OF_FASTEST / f64::from(cells.min(f32::MAX)),
        };
        Ok(())
    }

    /// Learns how far the balls of each tile reached out of it, in cells.
    pub fn note_overhangs(&mut self, overhangs: impl Iterator<Item = f64>) {
        self.overhang = overhangs.fold(halo::OVERHANG_FADING * self.overhang, f64::max).max(halo::LEAST_OVERHANG);
    }

    pub fn tune_tile(&self, tile: &mut Tile, work: &Work) {
        if work.balls > 0 {
            let more = 1.0 + cell::CROWDING_FOR_OVERSIZED * work.oversized as f64 / work.balls as f64;
            let wanted = cell::CROWDING * more.min(cell::MOST_CROWDING);
            let change = clamped((wanted / work.crowding).powf(cell::GAIN), cell::CHANGE);
            tile.cell = clamped(tile.cell * change, self.cell_range);
        }
        tile.halo_factor = (tile.halo_factor * halo::FADING).max(1.0);
    }

    /// Learns from a whole window of this length.
    pub fn tune(&mut self, length: f64, works: &[Work], reruns: Reruns, keep_tiles: bool) {
        self.tune_window(length, works, reruns);
        if works.len() > 1 {
            self.tune_halos(works.len() as f64, reruns);
        }
        let cost = total(works, Work::cost) + tiles::RERUN_WEIGHT * reruns.cost;
        self.tune_tile_count(cost / total(works, Work::useful_cost).max(1.0), works.len(), keep_tiles);
    }

    /// The best length is where the cost that every window has equals the waste that grows with it.
    fn tune_window(&mut self, length: f64, works: &[Work], reruns: Reruns) {
        let before = self.window.min(window::MOST_CHANGE * length);
        let balls = total(works, |work| work.balls as f64).max(1.0);
        let (offload_window, offload_ball) = self.offload_costs;
        let fixed = cost::WINDOW * works.len() as f64
            + total(works, Work::fixed_cost)
            + offload_window
            + (cost::BALL + offload_ball) * balls;
        let balance = fixed / (total(works, Work::waste) + reruns.cost.min(fixed)).max(1.0);
        let most_growth = if works.len() == 1 { window::MOST_CHANGE } else { window::MOST_GROWTH_WITH_SEAMS };
        let get_exit_fraction = |work: &Work| work.exits as f64 / self.compute_max_exits(work.balls as usize) as f64;
        let exit_headroom = window::TARGET_EXIT_FRACTION / works.iter().map(get_exit_fraction).fold(0.0, f64::max);
        let growth = balance.powf(window::GAIN).min(exit_headroom).clamp(1.0 / window::MOST_CHANGE, most_growth);
        // A window that was cut short says little about a longer one, unless it was too long itself.
        // If it was far too short, so may the longer one be, and short frames must not hold that down.
        self.window = match growth {
            ..=1.0 => length * growth,
            _ if growth == most_growth => {
                (length * growth).max(before * window::CREEP).min(window::MOST_CHANGE * length)
            }
            _ => (length * growth).max(before),
        };
        self.candidates_per_ball = total(works, |work| work.candidates as f64) / balls;
        self.event_rate =
            Some(total(works, |work| work.events as f64) / balls / length).filter(|rate| rate.is_finite());
    }

    fn tune_halos(&mut self, tiles: f64, reruns: Reruns) {
        let expected = halo::FAILURES / self.threads.max(2) as f64 * tiles;
        let surprise = (reruns.failures as f64 - expected) * halo::GAIN.min(2.0 / tiles);
        self.halo_scale = clamped(self.halo_scale * (1.0 + surprise.min(halo::MOST_GROWTH)), halo::SCALES);
    }

    fn tune_tile_count(&mut self, overhead: f64, tiles: usize, keep_tiles: bool) {
        // Fewer tiles than threads leave some idle, which is worse than much overhead.
        let allowance = |tiles: usize| if tiles <= self.threads { (tiles as f64 / 2.0).sqrt().max(1.0) } else { 1.0 };
        if overhead > tiles::TOO_MUCH_OVERHEAD * allowance(tiles) && !keep_tiles {
            self.coarsen();
        } else if self.wait > 0 {
            self.wait -= 1;
        } else if self.halvings > 0 && overhead < tiles::LITTLE_OVERHEAD * allowance(2 * tiles) {
            self.halvings -= 1;
            self.wait = self.next_wait / 2;
            self.halo_scale = self.halo_scale.min(halo::FRESH_SCALE);
        }
    }
}

fn total(works: &[Work], of: fn(&Work) -> f64) -> f64 {
    works.iter().map(of).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tuner() -> Tuner {
        let flight =
            |id: u32| Flight::new(id, 0.0, DVec2::new(f64::from(id), 1.0), DVec2::from_angle(id.into()), 0.4, 1.0);
        Tuner::new(&World::walled(DVec2::splat(100.0)), &Vec::from_iter((0..64).map(flight)), 0.0, 2, (0.0, 0.0)).0
    }

    const PLAIN: Work = Work {
        balls: 10_000,
        own_balls: 10_000,
        events: 0,
        own_events: 0,
        candidates: 0,
        stale: 0,
        exits: 0,
        oversized: 0,
        crowding: cell::CROWDING,
        velocity_sum: DVec2::ZERO,
    };

    #[test]
    fn the_window_settles_where_waste_equals_the_fixed_cost() {
        // Exits weigh 1200 × 1000 × length², and a window 203,000.
        let best = (203_000.0f64 / 1_200_000.0).sqrt();
        for first in [1e-6, 1e3] {
            let mut tuner = Tuner { window: first, ..tuner() };
            for _ in 0..40 {
                let work = Work { exits: (1000.0 * tuner.window * tuner.window) as u64, ..PLAIN };
                tuner.tune(tuner.window, &[work], Reruns::default(), false);
            }
            assert!((tuner.window / best - 1.0).abs() < 0.02, "{}", tuner.window);
        }
    }

    #[test]
    fn cheap_short_windows_do_not_make_it_overshoot() {
        let mut tuner = Tuner { window: 1.6, ..tuner() };
        (0..2).for_each(|_| tuner.tune(1.0, &[PLAIN; 2], Reruns::default(), false));
        assert!((1.7..2.0).contains(&tuner.window), "{}", tuner.window);
    }

    #[test]
    fn halos_do_not_grow_as_a_gas_cools() {
        let mut tuner = tuner();
        let tile = Tile { rect: crate::physics::Bounds::EVERYWHERE, origin: DVec2::ZERO, cell: 3.0, halo_factor: 1.0 };
        let first = tuner.halo(&tile);
        for _ in 0..20 {
            let length = tuner.window;
            tuner.tune(
                length,
                &[Work { events: 7000, own_events: 7000, exits: 100, ..PLAIN }; 2],
                Reruns::default(),
                false,
            );
            tuner.begin_window(tuner.window);
            assert!(tuner.window > length && tuner.halo(&tile) < 1.1 * first);
        }
    }

    #[test]
    fn costly_halos_halve_the_tiles_and_cheap_ones_bring_them_back() {
        let mut tuner = tuner();
        assert_eq!(tuner.tile_count(96_000, None), 8);
        tuner.tune(1.0, &[Work { balls: 30_000, ..PLAIN }; 8], Reruns::default(), false);
        assert_eq!(tuner.tile_count(96_000, None), 4);
        (0..=tiles::FIRST_WAIT).for_each(|_| tuner.tune(1.0, &[PLAIN; 4], Reruns::default(), false));
        assert_eq!(tuner.tile_count(96_000, None), 8);
    }
}
