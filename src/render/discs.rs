use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use wgpu::BufferUsages as Usage;

use crate::error::ensure;
use crate::{Gpu, Result, Simulation};

/// One ball in the buffer of [`Discs`].
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Disc {
    /// In the simulation's units, wrapped into the box, with y up.
    pub centre: [f32; 2],
    /// In the same units.
    pub radius: f32,
    /// Red, green, blue and alpha, in sRGB.
    pub color: [u8; 4],
}

/// A GPU buffer with a [`Disc`] for each ball, in no fixed order, to draw in a pass of one's own. It can
/// be bound as vertices or as storage, and copied from. `examples/own_pass.rs` shows how.
///
/// If the simulation runs on [`Backend::GpuResident`](crate::Backend::GpuResident) with a clone of this `Gpu`,
/// the balls never leave the GPU. Clones share the buffer.
#[derive(Clone, Debug)]
pub struct Discs {
    pub(super) gpu: Gpu,
    buffer: wgpu::Buffer,
    count: u32,
}

impl Discs {
    /// One instance for each ball: the centre at location 0, the radius at 1 and the colour at 2.
    pub const LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
        array_stride: size_of::<Disc>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32, 2 => Unorm8x4],
    };

    /// With no ball yet.
    pub fn new(gpu: &Gpu) -> Self {
        let usage = Usage::VERTEX | Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST;
        Self { gpu: gpu.clone(), buffer: gpu.buffer(256, usage), count: 0 }
    }

    /// Fills the buffer with the simulation's present, in time for the queue's next submission.
    ///
    /// # Errors
    /// If the device cannot hold so many balls.
    pub fn update(&mut self, simulation: &Simulation) -> Result<()> {
        let count = simulation.ball_count();
        let gpu = &self.gpu;
        let bytes = count as u64 * Self::LAYOUT.array_stride;
        ensure!(
            bytes <= gpu.device.limits().max_buffer_size,
            "{count} balls are too many for a buffer of {}",
            gpu.name()
        );
        gpu.reserve(&mut self.buffer, bytes);
        self.count = count as u32;
        if !simulation.place_discs(gpu, (&self.buffer, bytes)) {
            let snapshot = simulation.snapshot()?;
            let discs = snapshot.flights.par_iter().with_min_len(8192).map(|flight| {
                let ball = snapshot.ball_of(flight);
                let centre = snapshot.law.wrap(ball.position).0.as_vec2().into();
                Disc { centre, radius: ball.radius as f32, color: ball.color.opaque() }
            });
            gpu.queue.write_buffer(&self.buffer, 0, bytemuck::cast_slice(&discs.collect::<Vec<_>>()));
        }
        Ok(())
    }

    /// The buffer. [`update`](Self::update) replaces it when the balls outgrow it.
    pub fn buffer(&self) -> &wgpu::Buffer {
        &self.buffer
    }

    /// How many discs it starts with.
    pub fn count(&self) -> u32 {
        self.count
    }
}
