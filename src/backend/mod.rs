//! The ways to find a window's collisions on the CPU, and the trait that every backend implements.

mod interrupt;
mod profile;
mod reference;
mod replay;
pub(crate) mod tiled;
pub(crate) mod vectors;
mod window;

pub use interrupt::Interrupt;
pub use profile::Profile;
pub(crate) use profile::Stopwatch;
pub(crate) use reference::Reference;
pub(crate) use replay::replay;
use serde::Serialize;
pub(crate) use window::{Limits, Request, Stepper, Window};

use crate::{Error, Result, Wall, World};

/// How collisions are found. All backends give the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Backend {
    /// The fastest one that can run the scene.
    #[default]
    Auto,
    /// Free motion and broad phase in compute shaders; collisions on the CPU's threads.
    Gpu,
    /// Everything in compute shaders. No obstacles, moving or hot walls, thermostat or growth.
    GpuResident,
    /// Everything on the CPU's threads.
    Cpu,
    /// All pairs on one thread: slow, and simple enough to check the others against.
    Reference,
}

impl Backend {
    /// Whether it cannot run without a GPU.
    pub fn needs_gpu(self) -> bool {
        matches!(self, Self::Gpu | Self::GpuResident)
    }

    /// Whether it can run this world.
    pub fn supports(self, world: &World) -> bool {
        self.lacks(world).is_none()
    }

    pub(crate) fn check(self, world: &World) -> Result<()> {
        let refusal = |lack| Error::Invalid(format!("{self} takes no {lack}; use the backend cpu or gpu"));
        self.lacks(world).map(refusal).map_or(Ok(()), Err)
    }

    /// The first thing in this world that it cannot run, in the plural or as a mass noun.
    pub fn lacks(self, world: &World) -> Option<&'static str> {
        if self != Self::GpuResident {
            return None;
        }
        let features = [
            (!world.obstacles.is_empty(), "obstacles"),
            (world.walls.iter().any(Wall::moves), "moving walls"),
            (world.walls.iter().any(|wall| wall.temperature.is_some()), "hot walls"),
            (world.thermostat.is_some(), "thermostat"),
            (world.growth.is_some(), "growth"),
        ];
        features.into_iter().find_map(|(is_used, name)| is_used.then_some(name))
    }
}

impl std::fmt::Display for Backend {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}
