//! Displacements and velocity correlations at logarithmic lags, averaged over many origins.
//!
//! Long lags lie between evenly spaced samples, of which ever fewer old ones are kept, as in a multiple-tau
//! correlator (Ramírez and others, J. Chem. Phys. 133, 154103, 2010). Shorter ones are taken in bursts.

use glam::DVec2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Column, Estimate, Table};
use crate::Snapshot;

/// At most so many balls are followed, which bounds the memory at about 20 MB.
const MOST_TRACERS: usize = 1 << 15;
/// Balls wander independently enough for so many groups of them to give the error.
pub(crate) const GROUPS: usize = 16;
/// A burst reaches down to this share of the mean free time.
const SHORTEST_LAG: f64 = 0.125;
const BALLS_A_TASK: usize = 4096;
const MOST_SHORT_LAGS: usize = 60;

/// Up to `most` balls, evenly spread over the ids, as seen from a frame that drifts with them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tracers {
    pub time: f64,
    pub positions: Vec<DVec2>,
    pub velocities: Vec<DVec2>,
}

impl Tracers {
    pub fn of(snapshot: &Snapshot, most: usize) -> Self {
        let drift = snapshot.law.drift;
        let time = snapshot.time();
        let places = snapshot.places().par_iter().step_by(snapshot.ball_count().div_ceil(most).max(1));
        let places = places.with_min_len(BALLS_A_TASK);
        let balls =
            places.filter_map(|&place| snapshot.flights.get(place as usize)).map(|flight| snapshot.ball_of(flight));
        let (positions, velocities) = balls.map(|ball| (ball.position - drift * time, ball.velocity - drift)).unzip();
        Self { time, positions, velocities }
    }

    /// From the positions of all balls.
    pub fn at_rest(time: f64, positions: &[DVec2], drift: DVec2) -> Self {
        let chosen = positions.iter().step_by(positions.len().div_ceil(MOST_TRACERS).max(1));
        let positions: Vec<_> = chosen.map(|position| position - drift * time).collect();
        Self { time, velocities: vec![DVec2::ZERO; positions.len()], positions }
    }
}

/// Sums over the origins of one lag.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Lag {
    /// In intervals between samples.
    pub steps: f64,
    pub origins: f64,
    pub time: f64,
    /// Each group's mean of |Δr|², and of v·v₀.
    pub squares: Vec<f64>,
    pub products: Vec<f64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Correlator {
    /// The samples that are still origins, with their indices.
    pub origins: Vec<(u64, Tracers)>,
    /// In order.
    pub lags: Vec<Lag>,
    /// The time between samples, and the shares of it at which a burst looks.
    interval: f64,
    short_lags: Vec<f64>,
    /// Its origin, and how many of its lags are done.
    burst: Option<(Tracers, usize)>,
}

/// How far apart the origins of a lag of so many samples lie: 1 for 1 to 4, 2 for 6 and 8, 4 for 12 and 16.
/// `None` for a lag that is not measured.
pub(crate) fn spacing(steps: u64) -> Option<u64> {
    let spacing = steps.div_ceil(4).next_power_of_two();
    steps.is_multiple_of(spacing).then_some(spacing)
}

impl Correlator {
    /// Also measures lags below the `interval` between samples: 3/4, 1/2, 3/8, 1/4 of it and so on.
    pub fn add_short_lags(&mut self, interval: f64, mean_free_time: f64) {
        let shares = (0..MOST_SHORT_LAGS).map(|index| libm::scalbn([0.75, 0.5][index % 2], -(index as i32 / 2)));
        self.short_lags = shares.take_while(|share| share * interval > SHORTEST_LAG * mean_free_time).collect();
        self.short_lags.reverse();
        self.interval = interval;
    }

    /// Takes the sample with this index.
    pub fn sample(&mut self, index: u64, snapshot: &Snapshot) {
        let now = Tracers::of(snapshot, MOST_TRACERS);
        for (origin, then) in &self.origins {
            let steps = index.saturating_sub(*origin);
            if spacing(steps).is_some_and(|spacing| origin.is_multiple_of(spacing)) {
                add(&mut self.lags, steps as f64, then, &now);
            }
        }
        self.origins
            .retain(|(origin, _)| *origin == 0 || index.saturating_sub(*origin) / 4 < 1 << origin.trailing_zeros());
        self.origins.push((index, now));
    }

    /// Starts a burst, unless one is under way.
    pub fn start_burst(&mut self, snapshot: &Snapshot) {
        if self.next_short_lag().is_none() {
            let now = Tracers::of(snapshot, MOST_TRACERS);
            add(&mut self.lags, 0.0, &now, &now);
            self.burst = (!self.short_lags.is_empty()).then_some((now, 0));
        }
    }

    /// When the burst next needs to look.
    pub fn next_short_lag(&self) -> Option<f64> {
        let (origin, done) = self.burst.as_ref()?;
        self.short_lags.get(*done).map(|share| origin.time + share * self.interval)
    }

    pub fn sample_short_lag(&mut self, snapshot: &Snapshot) {
        if let Some((origin, done)) = &mut self.burst
            && let Some(&share) = self.short_lags.get(*done)
        {
            add(&mut self.lags, share, origin, &Tracers::of(snapshot, MOST_TRACERS));
            *done += 1;
        }
    }

    /// `time` is the lag after the `start`.
    pub fn table(&self, name: &'static str, start: f64, sums: impl Fn(&Lag) -> &[f64]) -> Table {
        let estimate = |lag: &Lag| {
            let groups: Vec<_> = sums(lag).iter().map(|sum| sum / lag.origins).collect();
            let error = Estimate::of_blocks(&groups).map_or(f64::NAN, |estimate| estimate.error);
            (groups.iter().sum::<f64>() / groups.len() as f64, error)
        };
        let lags = || self.lags.iter().map(|lag| lag.time / lag.origins);
        let columns = vec![
            Column::new("time", lags().map(|lag| start + lag)),
            Column::with_errors(name, self.lags.iter().map(estimate)),
            Column::new("lag", lags()),
        ];
        Table { name, columns }
    }
}

fn add(lags: &mut Vec<Lag>, steps: f64, then: &Tracers, now: &Tracers) {
    let place = lags.partition_point(|lag| lag.steps < steps);
    if lags.get(place).is_none_or(|lag| lag.steps != steps) {
        lags.insert(place, Lag { steps, ..Lag::default() });
    }
    let lag = &mut lags[place];
    lag.origins += 1.0;
    lag.time += now.time - then.time;
    let count = now.positions.len();
    let groups = GROUPS.min(count);
    // Groups may differ in size by one ball, and the mean of their sums must still be that of all balls.
    let weight = groups as f64 / count as f64;
    lag.squares.resize(groups, 0.0);
    lag.products.resize(groups, 0.0);
    let add_terms = |sums: &mut [f64], then: &[DVec2], now: &[DVec2], term: fn(DVec2, DVec2) -> f64| {
        for (then, now) in then.chunks(GROUPS).zip(now.chunks(GROUPS)) {
            sums.iter_mut().zip(then.iter().zip(now)).for_each(|(sum, (a, b))| *sum += weight * term(*a, *b));
        }
    };
    add_terms(&mut lag.squares, &then.positions, &now.positions, DVec2::distance_squared);
    add_terms(&mut lag.products, &then.velocities, &now.velocities, DVec2::dot);
}
