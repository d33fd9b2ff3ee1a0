//! The GPU: its device, and the two backends that run on it.

mod batch;
mod broad_phase;
pub(crate) mod device;
mod pipeline;
mod readback;
pub(crate) mod resident;
mod shaders;
mod timestamps;
mod transfer;

pub(crate) use broad_phase::BroadPhase;
pub use device::Gpu;
pub(crate) use shaders::{Shader, WORKGROUP};
