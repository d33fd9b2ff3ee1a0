//! Where momentum and energy come from and go to, as exact sums.

use serde::{Deserialize, Serialize};

use super::ExactSum;
use super::exact_sum::Terms;
use crate::physics::{Effect, Law, Partner, Side, World, is_default};

/// Up to this many obstacles have an account each, and more of them share one. Each costs time in every window.
const NAMED_OBSTACLES: usize = 8;
/// The walls come first.
pub(crate) const ACCOUNTS: usize = Side::ALL.len() + NAMED_OBSTACLES;

/// An [`ExactSum`] that takes no room until it has a term, since most scenes use few of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct LazySum(Option<Box<ExactSum>>);

impl LazySum {
    #[inline(always)]
    pub fn add(&mut self, terms: impl Terms) {
        if terms.count_nonzero() > 0 {
            let sum = if let Some(sum) = &mut self.0 { sum } else { self.begin() };
            sum.add(terms);
        }
    }

    #[cold]
    fn begin(&mut self) -> &mut ExactSum {
        self.0.get_or_insert_default()
    }

    pub fn merge(&mut self, more: &ExactSum) {
        self.begin().merge(more);
    }

    pub fn value(&self) -> f64 {
        self.0.as_deref().map_or(0.0, ExactSum::value)
    }
}

/// What one boundary has given the balls.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Account {
    /// Along x and y. Of a wall only the part along it: the rest is in [`Tally::wall_impulses`](super::Tally).
    pub momentum: [LazySum; 2],
    pub energy: LazySum,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Ledger {
    /// Lost in collisions between balls.
    pub dissipation: LazySum,
    /// Given by the thermostat, and by holding kT during growth.
    pub thermostat_energy: LazySum,
    /// Of [`stress_terms`](crate::physics::stress_terms): those of collisions, less those of any other kick.
    pub stress: [LazySum; 2],
    #[serde(skip_serializing_if = "is_default")]
    pub accounts: [Account; ACCOUNTS],
}

impl Ledger {
    #[inline(always)]
    pub fn count_boundary(&mut self, law: &Law, partner: Partner, effect: &Effect) {
        let account = match partner {
            Partner::Wall(side) => {
                let along = 1 - side.axis();
                let account = &mut self.accounts[side as usize];
                account.momentum[along].add(effect.push[along]);
                account
            }
            Partner::Obstacle(id) => {
                let place = if law.obstacles.len() <= NAMED_OBSTACLES { id as usize } else { 0 };
                let account = &mut self.accounts[Side::ALL.len() + place];
                account.momentum[0].add(effect.push.x);
                account.momentum[1].add(effect.push.y);
                account
            }
            Partner::Ball(_) => return,
        };
        if !law.keeps_kinetic_energy {
            account.energy.add(-effect.loss);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        let merge = |sum: &mut LazySum, more: &LazySum| more.0.iter().for_each(|more| sum.merge(more));
        merge(&mut self.dissipation, &other.dissipation);
        merge(&mut self.thermostat_energy, &other.thermostat_energy);
        self.stress.iter_mut().zip(&other.stress).for_each(|(sum, more)| merge(sum, more));
        for (account, more) in self.accounts.iter_mut().zip(&other.accounts) {
            account.momentum.iter_mut().zip(&more.momentum).for_each(|(sum, more)| merge(sum, more));
            merge(&mut account.energy, &more.energy);
        }
    }

    /// The index and the name of each account that this world uses.
    pub fn account_names(world: &World) -> Vec<(usize, String)> {
        let walls = world.sides().map(|side| (side as usize, side.name().into()));
        let obstacles = match world.obstacles.len() {
            count @ ..=NAMED_OBSTACLES => (0..count as u32).map(|id| Partner::Obstacle(id).to_string()).collect(),
            _ => vec!["obstacles".into()],
        };
        walls.chain((Side::ALL.len()..).zip(obstacles)).collect()
    }
}
