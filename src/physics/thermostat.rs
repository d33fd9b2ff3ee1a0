//! Thermostats. They act on all balls at once, now and then, so they need no kind of event of their own.

use serde::{Deserialize, Serialize};

use super::validate::check_size;
use crate::Result;

/// By default a bath acts before velocities have decayed by this much. Diffusion is then right to 0.5%.
const MOST_DECAY: f64 = 0.25;

/// What heats or cools all balls. It acts at multiples of its `interval`, or by default as often as the scene needs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Thermostat {
    /// Random kicks, which add up to nothing along a periodic axis.
    WhiteNoise {
        /// The rate at which the variance of each velocity component grows.
        strength: f64,
        /// The time between kicks.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        interval: Option<f64>,
    },
    /// Drag and kicks, as from a fluid at rest.
    Langevin {
        /// The fluid's kT. At 0 there is drag and no noise.
        temperature: f64,
        /// The rate at which velocities decay.
        rate: f64,
        /// The time between kicks.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        interval: Option<f64>,
    },
    /// Scales all velocities by one factor, about the mean velocity along each periodic axis.
    Rescale {
        /// The kT that this restores.
        temperature: f64,
        /// The time between two scalings.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        interval: Option<f64>,
    },
}

impl Thermostat {
    pub(crate) fn interval(self) -> Option<f64> {
        let (Self::WhiteNoise { interval, .. } | Self::Langevin { interval, .. } | Self::Rescale { interval, .. }) =
            self;
        interval
    }

    /// What the interval cannot exceed, whatever the balls do.
    pub(crate) fn longest_interval(self) -> Option<f64> {
        self.interval().or(if let Self::Langevin { rate, .. } = self { Some(MOST_DECAY / rate) } else { None })
    }

    /// The kT that it aims at, if it has one.
    pub fn temperature(self) -> Option<f64> {
        match self {
            Self::WhiteNoise { .. } => None,
            Self::Langevin { temperature, .. } | Self::Rescale { temperature, .. } => Some(temperature),
        }
    }

    /// Roughly the speed that it gives a ball of this mass which starts at rest and goes this far.
    pub(crate) fn speed(self, mass: f64, distance: f64) -> f64 {
        match self {
            Self::WhiteNoise { strength, .. } => libm::cbrt(strength * distance),
            Self::Langevin { temperature, .. } | Self::Rescale { temperature, .. } => (2.0 * temperature / mass).sqrt(),
        }
    }

    pub(crate) fn validate(self) -> Result<()> {
        match self {
            Self::WhiteNoise { strength, .. } => check_size("the thermostat's strength", strength)?,
            Self::Langevin { rate, .. } => check_size("the thermostat's rate", rate)?,
            Self::Rescale { .. } => {}
        }
        let is_pure_drag = matches!(self, Self::Langevin { temperature: 0.0, .. });
        check_size("the thermostat's temperature", self.temperature().filter(|_| !is_pure_drag).unwrap_or(1.0))?;
        check_size("the thermostat's interval", self.interval().unwrap_or(1.0))
    }
}
