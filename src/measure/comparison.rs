//! Runs two simulations of one scene side by side, collision by collision.

use crate::{Collision, Goal, Result, Simulation};

/// Where two runs part.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// How many collisions, those with walls too, agreed before it.
    pub agreed: u64,
    /// What each run had next; `None` if it had nothing more.
    pub collisions: [Option<Collision>; 2],
}

/// Advances both simulations to the goal, and returns the first collision in which they differ by
/// even one bit. If only their final states differ, the difference has no collisions.
///
/// # Errors
/// If either run fails before they differ.
pub fn compare(simulations: [&mut Simulation; 2], goal: Goal) -> Result<Option<Difference>> {
    let [first, second] = simulations;
    // Short rounds bound the memory, and find a difference before its consequences stop a run.
    let round = (first.ball_count() as u64).max(1000);
    let mut agreed = first.ball_collisions() + first.wall_collisions();
    let part = Goal { deadline: None, ..goal };
    first.check_step(part)?;
    loop {
        let [ours, theirs] = [&mut *first, &mut *second].map(|simulation| {
            let mut log = Vec::new();
            let outcome = simulation.advance_through(round, part, |collision| log.push(*collision));
            (log, outcome)
        });
        let same = ours.0.iter().zip(&theirs.0).take_while(|(ours, theirs)| ours == theirs).count();
        let collisions = [ours.0.get(same).copied(), theirs.0.get(same).copied()];
        agreed += same as u64;
        if collisions.contains(&None) {
            ours.1.and(theirs.1)?;
        }
        if collisions != [None; 2] || first.state_hash() != second.state_hash() {
            return Ok(Some(Difference { agreed, collisions }));
        }
        let late = goal.deadline.is_some_and(|deadline| web_time::Instant::now() >= deadline);
        if late
            || first.is_jammed()
            || goal.time == Some(first.time())
            || goal.ball_collisions.is_some_and(|count| first.ball_collisions() >= count)
        {
            return Ok(None);
        }
    }
}

impl std::fmt::Display for Collision {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { time, ball, partner, impulse, .. } = self;
        write!(formatter, "ball {ball} with {partner} at time {time}, impulse {impulse}")
    }
}
