//! The law: pure `f64` functions of flights. Every backend calls these and nothing else to change a
//! ball, which is why all of them give the same bits.
//!
//! Rules for code here: no fused multiply-add, no platform `sin` or `ln`, no notion of "now".

mod boundary;
mod bounds;
mod contact;
mod event;
mod flight;
mod friction;
mod growth;
pub(crate) mod guard;
mod lanes;
mod law;
mod motion;
mod obstacle;
mod random;
mod restitution;
mod ring;
mod thermostat;
pub(crate) mod validate;
mod wall;
mod world;

pub(crate) use boundary::Surface;
pub(crate) use bounds::{Bounds, images_between};
pub use event::Partner;
pub(crate) use event::{EventKey, FIRST_BOUNDARY};
pub(crate) use flight::{Flight, unpack_counters};
pub use growth::Growth;
pub(crate) use growth::Swell;
pub(crate) use lanes::{INTEGER_BIAS, Real, Vector};
pub(crate) use law::{CHAIN_GAP, Law};
pub(crate) use motion::Motion;
pub use obstacle::Obstacle;
pub(crate) use obstacle::ObstacleIndex;
pub(crate) use random::{Random, direction};
pub use restitution::velocities_after;
pub(crate) use restitution::{Effect, Pairing, stress_terms};
pub use thermostat::Thermostat;
pub use wall::{Piston, Shake, Side, Wall};
pub(crate) use world::is_default;
pub use world::{PairRestitution, World};
#[cfg(feature = "gpu")]
pub(crate) use {
    contact::GRAZE,
    motion::LEAST_VELOCITY,
    restitution::{LEAST_PARTING, LEAST_PARTING_SPEED},
};
