//! The past of a run. Runs are deterministic, so a few snapshots and the list of changes bring back any moment.

use std::sync::Arc;

use super::{Change, Exchange};
use crate::{Result, Simulation, Snapshot};

/// They are thinned out beyond so many, or so many balls in all, which is about 300 MB.
const MOST_SNAPSHOTS: usize = 64;
pub(super) const MOST_BALLS: usize = 4_000_000;

#[derive(Clone)]
pub(super) struct Moment {
    pub snapshot: Arc<Snapshot>,
    /// The last collision of a pair.
    pub exchange: Option<Exchange>,
    /// The number of changes made before it.
    made: usize,
}

pub(super) struct Timeline {
    /// In order. The first is the start.
    moments: Vec<Moment>,
    changes: Vec<(f64, Arc<Change>)>,
    /// The changes that the present has behind it.
    pub made: usize,
    /// The least time between snapshots. It doubles whenever they fill their room.
    interval: f64,
    /// The latest time reached.
    pub end: f64,
}

impl Timeline {
    pub fn new(start: Arc<Snapshot>, interval: f64) -> Self {
        let end = start.time();
        let moments = vec![Moment { snapshot: start, exchange: None, made: 0 }];
        Self { end, moments, changes: Vec::new(), made: 0, interval }
    }

    /// The same changes after another start, but for those of the laws, which that start has.
    pub fn replayed_from(&self, start: Arc<Snapshot>, interval: f64) -> Self {
        let changes = self.changes.iter().filter(|change| !change.1.sets_a_law()).cloned().collect();
        Self { changes, end: self.end, ..Self::new(start, interval) }
    }

    /// A copy that has only the start and the present.
    pub fn ending_with(&self, snapshot: Snapshot, exchange: Option<Exchange>) -> Self {
        let mut moments = vec![self.moments[0].clone()];
        let is_later = snapshot.time() > self.start().time();
        moments.extend(is_later.then(|| Moment { snapshot: Arc::new(snapshot), exchange, made: self.made }));
        Self { moments, changes: self.changes.clone(), ..*self }
    }

    pub fn start(&self) -> &Snapshot {
        &self.moments[0].snapshot
    }

    pub fn last(&self) -> &Moment {
        &self.moments[self.moments.len() - 1]
    }

    /// Notes the present.
    pub fn pass(&mut self, present: &Simulation, exchange: Option<Exchange>) -> Result<()> {
        self.end = self.end.max(present.time());
        if present.time() >= self.last().snapshot.time() + self.interval {
            self.moments.push(Moment { snapshot: Arc::new(present.snapshot()?.clone()), exchange, made: self.made });
            if self.moments.len() > (MOST_BALLS / present.ball_count().max(1)).clamp(2, MOST_SNAPSHOTS) {
                self.moments = std::mem::take(&mut self.moments).into_iter().step_by(2).collect();
                self.interval *= 2.0;
            }
        }
        Ok(())
    }

    /// Notes a change that has just led to `present`. It replaces the future, unless it only sets a law.
    pub fn note(&mut self, present: &Snapshot, change: Change) {
        let time = present.time();
        let mut coming = self.changes.split_off(self.made);
        coming.retain(|later| change.sets_a_law() && !later.1.sets_a_law());
        if time == self.start().time() {
            *self = Self::new(Arc::new(present.clone()), self.interval);
        } else {
            self.moments.retain(|moment| moment.snapshot.time() <= time && moment.made <= self.made);
            self.changes.push((time, Arc::new(change)));
            self.made = self.changes.len();
        }
        self.end = coming.last().map_or(time, |last| last.0);
        self.changes.append(&mut coming);
    }

    /// Some times of changes: at least one in each of so many equal parts of the timeline that has any.
    pub fn change_times(&self, parts: u32) -> Vec<f64> {
        let part = (self.end - self.start().time()) / f64::from(parts);
        let after = |time: &f64| self.changes.get(self.changes.partition_point(|change| change.0 <= time + part));
        std::iter::successors(self.changes.first().map(|first| first.0), |time| Some(after(time)?.0)).collect()
    }

    /// When the next change of the recorded future is due.
    pub fn next_change_time(&self) -> f64 {
        self.changes.get(self.made).map_or(f64::INFINITY, |change| change.0)
    }

    /// Takes that change, if it is due by `time`.
    pub fn due_change(&mut self, time: f64) -> Option<Arc<Change>> {
        let (_, change) = self.changes.get(self.made).filter(|change| change.0 <= time)?;
        self.made += 1;
        Some(Arc::clone(change))
    }

    /// The moment from which to replay to `time`, unless going on from `now` is quicker.
    pub fn rewind(&mut self, now: f64, time: f64) -> Option<Moment> {
        let moment = self.moments.iter().rfind(|moment| moment.snapshot.time() <= time).unwrap_or(&self.moments[0]);
        (time < now || moment.snapshot.time() > now).then(|| {
            self.made = moment.made;
            moment.clone()
        })
    }
}
