use serde::{Deserialize, Serialize};

use super::exact_sum::Terms;
use super::{ExactSum, Ledger};
use crate::physics::{Effect, EventKey, Law, Partner, is_default};

/// Counts and sums over collisions. They are exact, so tiles and threads cannot change them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tally {
    pub ball_collisions: u64,
    pub wall_collisions: u64,
    pub guarded_collisions: u64,
    pub guard_energy: ExactSum,
    pub virial: ExactSum,
    /// By side.
    pub wall_impulses: [ExactSum; 4],
    /// Heat integrated over the flights that have ended; not kept where it is constant.
    pub kinetic_energy_integral: ExactSum,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ledger: Ledger,
}

impl Tally {
    /// Counts so many collisions of two balls: one, or one a lane, with no effect in the lanes that have none.
    #[inline(always)]
    pub fn count_pairs(&mut self, law: &Law, effect: &Effect<impl Terms>, count: u32) {
        self.ball_collisions += u64::from(count);
        self.virial.add(effect.virial);
        self.ledger.stress[0].add(effect.stress[0]);
        self.ledger.stress[1].add(effect.stress[1]);
        if !law.keeps_kinetic_energy {
            self.ledger.dissipation.add(effect.loss);
        }
        self.count_losses(law, effect);
    }

    #[inline(always)]
    pub fn count_boundary(&mut self, law: &Law, key: &EventKey, effect: &Effect) {
        self.wall_collisions += 1;
        let partner = Partner::from_code(key.partner);
        if let Partner::Wall(side) = partner {
            self.wall_impulses[side as usize].add(effect.impulse);
        }
        if law.swell.is_under_way() {
            self.virial.add(effect.virial);
        }
        self.ledger.count_boundary(law, partner, effect);
        self.count_losses(law, effect);
    }

    #[inline(always)]
    fn count_losses(&mut self, law: &Law, effect: &Effect<impl Terms>) {
        if !law.keeps_kinetic_energy {
            self.kinetic_energy_integral.add(effect.kinetic_energy_integral);
            let guarded = effect.guard_energy.count_nonzero();
            self.guarded_collisions += guarded;
            if guarded > 0 {
                self.guard_energy.add(effect.guard_energy);
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.ball_collisions += other.ball_collisions;
        self.wall_collisions += other.wall_collisions;
        self.guarded_collisions += other.guarded_collisions;
        self.guard_energy.merge(&other.guard_energy);
        self.virial.merge(&other.virial);
        self.wall_impulses.iter_mut().zip(&other.wall_impulses).for_each(|(sum, more)| sum.merge(more));
        self.kinetic_energy_integral.merge(&other.kinetic_energy_integral);
        self.ledger.merge(&other.ledger);
    }
}
