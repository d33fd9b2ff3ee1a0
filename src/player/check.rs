//! A second simulation on another backend, whose every bit is compared with the first's.

use crate::{Backend, Edit, Goal, Result, Simulation, Snapshot};

pub(super) struct Check {
    pub backend: Backend,
    twin: Simulation,
    pub agrees: bool,
    /// Those that both have been through before they were found equal.
    pub collisions: u64,
    /// The twin's count when that was last found.
    compared: u64,
}

pub(super) fn all_collisions(simulation: &Simulation) -> u64 {
    simulation.ball_collisions() + simulation.wall_collisions()
}

impl Check {
    pub fn new(present: &Snapshot, backend: Backend) -> Result<Self> {
        let twin = Simulation::resume(present.clone(), &backend.into())?;
        Ok(Self { backend, compared: all_collisions(&twin), twin, agrees: true, collisions: 0 })
    }

    /// Goes on from another moment. A difference that it has found is not forgotten.
    pub fn jump(&mut self, present: &Snapshot) -> Result<()> {
        *self = Self { agrees: self.agrees, collisions: self.collisions, ..Self::new(present, self.backend)? };
        Ok(())
    }

    pub fn edit(&mut self, edit: &Edit) -> Result<()> {
        self.twin.edit(edit)
    }

    /// Catches up with a simulation that has been advanced towards this goal.
    pub fn follow(&mut self, simulation: &Simulation, goal: Goal) -> Result<()> {
        if self.twin.time() < simulation.time() {
            self.twin.advance_to(simulation.time())?;
        }
        // Part-way through an instant, the two need not be equally far.
        let count = all_collisions(&self.twin);
        let is_level = goal.time == Some(simulation.time()) || count == all_collisions(simulation);
        if is_level && goal.ball_collisions != Some(simulation.ball_collisions()) {
            self.agrees &= self.twin.state_hash() == simulation.snapshot()?.state_hash();
            self.collisions += count - std::mem::replace(&mut self.compared, count);
        }
        Ok(())
    }
}
