//! The ledger as users see it: forces, energies and the stress.

use glam::DVec2;
use serde::{Deserialize, Serialize, Serializer};

use crate::state::{ACCOUNTS, Ledger, Tally};
use crate::{Side, World};

/// The ledger's totals at one instant.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LedgerReading {
    dissipation: f64,
    thermostat_energy: f64,
    /// The integrals over time of xx − yy and xy + yx, times the area.
    pub stress: [f64; 2],
    /// Momentum and energy.
    pub accounts: [(DVec2, f64); ACCOUNTS],
}

impl LedgerReading {
    /// `moments` are the [`stress_terms`](crate::physics::stress_terms) of the balls as they are.
    pub(super) fn new(tally: &Tally, moments: [f64; 2]) -> Self {
        let Ledger { dissipation, thermostat_energy, stress, accounts } = &tally.ledger;
        let mut accounts = accounts
            .each_ref()
            .map(|account| (DVec2::from(account.momentum.each_ref().map(|sum| sum.value())), account.energy.value()));
        for side in Side::ALL {
            accounts[side as usize].0 += side.normal() * tally.wall_impulses[side as usize].value();
        }
        Self {
            dissipation: dissipation.value(),
            thermostat_energy: thermostat_energy.value(),
            stress: [0, 1].map(|part| stress[part].value() + moments[part]),
            accounts,
        }
    }

    pub(super) fn since(&self, earlier: &Self, elapsed: f64, world: &World) -> Balance {
        let boundary = |(index, name): (usize, String)| {
            let (momentum, energy) = self.accounts[index];
            let (momentum_before, energy_before) = earlier.accounts[index];
            let force = if elapsed > 0.0 { (momentum - momentum_before) / elapsed } else { DVec2::ZERO };
            Boundary { name, force, energy: energy - energy_before }
        };
        Balance {
            boundaries: Ledger::account_names(world).into_iter().map(boundary).collect(),
            dissipation: self.dissipation - earlier.dissipation,
            thermostat_energy: self.thermostat_energy - earlier.thermostat_energy,
        }
    }
}

/// Where the balls' energy came from over a stretch of time. The boundaries' energies and the thermostat's, less the
/// dissipation, add up to the change of kinetic and potential energy.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Balance {
    /// The walls and then the obstacles. More than eight obstacles count as one, called `obstacles`.
    #[serde(serialize_with = "by_name")]
    pub boundaries: Vec<Boundary>,
    /// Lost in collisions between balls. Growth makes it negative.
    pub dissipation: f64,
    /// Given by the thermostat, or by holding kT during growth.
    pub thermostat_energy: f64,
}

/// What a wall or an obstacle did to the balls.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Boundary {
    /// As in the collision log.
    #[serde(skip)]
    pub name: String,
    /// Its mean force on them.
    pub force: DVec2,
    /// Work and heat, less what it absorbed.
    pub energy: f64,
}

fn by_name<S: Serializer>(boundaries: &[Boundary], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(boundaries.iter().map(|boundary| (&boundary.name, boundary)))
}
