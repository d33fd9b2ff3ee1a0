use web_time::{Duration, Instant};

use crate::physics::FIRST_BOUNDARY;
use crate::state::{Record, Snapshot};

/// When [`Simulation::advance`](crate::Simulation::advance) returns: at the first of these.
#[derive(Clone, Copy, Debug, Default)]
pub struct Goal {
    /// The clock reaches this time. Collisions at that very instant are still to come.
    pub time: Option<f64>,
    /// The count of collisions between balls, since the start, reaches this number.
    pub ball_collisions: Option<u64>,
    /// This moment has passed. It is checked between windows, so some progress is always made.
    pub deadline: Option<Instant>,
}

impl Goal {
    /// The clock reaches this time.
    pub fn until(time: f64) -> Self {
        Self { time: Some(time), ..Self::default() }
    }

    /// The count of collisions between balls, since the start, reaches this number.
    pub fn collisions(count: u64) -> Self {
        Self { ball_collisions: Some(count), ..Self::default() }
    }

    /// The same goal, given up once this much wall time has passed from now.
    #[must_use]
    pub fn within(self, budget: Duration) -> Self {
        Self { deadline: Instant::now().checked_add(budget), ..self }
    }
}

/// A goal with every limit filled in.
#[derive(Clone, Copy)]
pub(super) struct Stop {
    pub time: f64,
    pub ball_collisions: u64,
    /// Those with boundaries too. Only an observed run can stop at this.
    pub all_collisions: u64,
    pub deadline: Option<Instant>,
}

impl From<Goal> for Stop {
    fn from(goal: Goal) -> Self {
        Self {
            time: goal.time.unwrap_or(f64::INFINITY),
            ball_collisions: goal.ball_collisions.unwrap_or(u64::MAX),
            all_collisions: u64::MAX,
            deadline: goal.deadline,
        }
    }
}

impl Stop {
    /// Those of the coming records that lie before the stop, or make up its count.
    pub fn records_due<'a>(&self, state: &Snapshot, coming: &'a [Record]) -> &'a [Record] {
        let mut pairs = state.ball_collisions();
        let is_due = |(record, all): &(&Record, u64)| {
            let due = record.key.time < self.time && pairs < self.ball_collisions && *all < self.all_collisions;
            pairs += u64::from(record.key.partner < FIRST_BOUNDARY);
            due
        };
        &coming[..coming.iter().zip(state.ball_collisions() + state.wall_collisions()..).take_while(is_due).count()]
    }

    pub fn has_counted(&self, state: &Snapshot) -> bool {
        state.ball_collisions() >= self.ball_collisions
            || state.ball_collisions() + state.wall_collisions() >= self.all_collisions
    }

    pub fn has_come(&self, state: &Snapshot) -> bool {
        state.time >= self.time || self.has_counted(state) || state.is_jammed()
    }
}

impl Snapshot {
    /// Roughly how long it is until the goal; 0 if there is no telling.
    pub(crate) fn time_until(&self, goal: Goal) -> f64 {
        let by_count = |count: u64| {
            let left = count.saturating_sub(self.ball_collisions()) as f64;
            Some(2.0 * left / (self.ball_count() as f64 * self.collision_rate())).filter(|time| time.is_finite())
        };
        let by_time = goal.time.map(|time| time - self.time);
        by_time.into_iter().chain(goal.ball_collisions.and_then(by_count)).reduce(f64::min).unwrap_or(0.0)
    }
}
