//! The buffers of one simulation.

use wgpu::BufferUsages as Usage;

use super::kernels::Kernels;
use super::layout::{BOUNDS_BYTES, CANDIDATE_BYTES, Clock, EVENT_BYTES, FLIGHT_BYTES, LEG_BYTES, Setup, ShaderLaw};
use super::sums::SUM_BYTES;
use crate::Gpu;
use crate::gpu::shaders::CHUNK;

/// In the order of their bindings in `shaders/resident/state.wgsl`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ResidentBinding {
    Law,
    Setup,
    Clock,
    Flights,
    Legs,
    Events,
    SweptBounds,
    Lists,
    Cells,
}

impl ResidentBinding {
    pub const ALL: [Self; 9] = {
        use ResidentBinding::*;
        [Law, Setup, Clock, Flights, Legs, Events, SweptBounds, Lists, Cells]
    };

    pub fn is_uniform(self) -> bool {
        matches!(self, Self::Law | Self::Setup)
    }

    pub fn bytes(self, setup: &Setup) -> u64 {
        let balls = u64::from(setup.balls);
        let events = u64::from(setup.event_room);
        let legs = u64::from(setup.pool) + 2 * events;
        let counters = SUM_BYTES as u64 + 4 * (balls + u64::from(setup.blocks.element_product()));
        match self {
            Self::Law => size_of::<ShaderLaw>() as u64,
            Self::Setup => size_of::<Setup>() as u64,
            Self::Clock => (size_of::<Clock>() as u64 + counters).next_multiple_of(16),
            Self::Flights => legs * FLIGHT_BYTES,
            Self::Legs => legs * LEG_BYTES,
            Self::Events => events * EVENT_BYTES,
            Self::SweptBounds => balls * BOUNDS_BYTES,
            Self::Lists => (2 * u64::from(setup.candidate_room) + events / 2) * CANDIDATE_BYTES,
            Self::Cells => cell_bytes(setup) + (8 * u64::from(setup.masses)).next_multiple_of(16),
        }
    }
}

/// The table of masses follows these.
pub(super) fn cell_bytes(setup: &Setup) -> u64 {
    4 * u64::from((setup.chunks + 1) * CHUNK)
}

/// Two for the stages of rounds to take in turn, and one for the rest.
pub(super) type DispatchSizes = [(wgpu::Buffer, wgpu::BindGroup); 3];

pub(super) struct Buffers {
    all: [wgpu::Buffer; 9],
    pub bindings: wgpu::BindGroup,
    pub dispatch_sizes: DispatchSizes,
}

impl Buffers {
    /// Takes over those of the old ones that are large enough.
    pub fn new(gpu: &Gpu, kernels: &Kernels, setup: &Setup, old: Option<Self>) -> Self {
        let mut kept = old.into_iter().flat_map(|old| old.all);
        let all = ResidentBinding::ALL.map(|binding| {
            let kind = if binding.is_uniform() { Usage::UNIFORM } else { Usage::STORAGE };
            let new = || gpu.buffer(binding.bytes(setup), kind | Usage::COPY_SRC | Usage::COPY_DST);
            kept.next().filter(|buffer| buffer.size() >= binding.bytes(setup)).unwrap_or_else(new)
        });
        let parts = ResidentBinding::ALL.map(|binding| (&all[binding as usize], binding.bytes(setup)));
        let dispatch_sizes = std::array::from_fn(|_| {
            let buffer = gpu.buffer(256, Usage::STORAGE | Usage::INDIRECT);
            let bindings = gpu.bind(&kernels.layouts[1], &[(&buffer, buffer.size())]);
            (buffer, bindings)
        });
        Self { bindings: gpu.bind(&kernels.layouts[0], &parts), all, dispatch_sizes }
    }

    /// The most bytes that the adapter can bind at once. Shaders count them in 32 bits.
    pub fn largest(gpu: &Gpu) -> u64 {
        let limits = gpu.device.limits();
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(u32::MAX.into())
    }

    pub fn bytes(&self) -> u64 {
        self.all.iter().map(wgpu::Buffer::size).sum()
    }
}

impl std::ops::Index<ResidentBinding> for Buffers {
    type Output = wgpu::Buffer;

    fn index(&self, binding: ResidentBinding) -> &wgpu::Buffer {
        &self.all[binding as usize]
    }
}
