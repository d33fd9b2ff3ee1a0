//! Runs free motion, the grid sort and the contact search on the GPU: one submission and one
//! read-back for a batch of tiles.

use rayon::prelude::*;
use wgpu::BufferUsages as Usage;

use super::batch::{Batch, Binding, PROXY_BYTES, SPARE_PAIRS};
use super::readback::Readback;
use super::shaders::{BUNDLE, CHUNK};
use super::timestamps::Timestamps;
use super::{Gpu, Shader};
use crate::Result;
use crate::backend::tiled::broad::input::TileInput;
use crate::backend::tiled::broad::offload::{Layout, Offload};
use crate::backend::{Profile, Stopwatch};

/// The CPU's time to record and submit a window's commands. The wait does not count: a window long enough to hide it
/// would cost the resolver many times more.
const SUBMISSION_NANOSECONDS: f64 = 1e4;
/// What the CPU saves on each ball, since it neither sorts it nor finds its first contacts.
const SAVED_BALL_NANOSECONDS: f64 = 8.0;
/// Room for candidates is this much more than the last need, and shrinks by no more than this share a batch.
const PAIR_MARGIN: f32 = 1.3;
const PAIR_FADING: f32 = 0.95;

/// What a kernel has one invocation for.
#[derive(Clone, Copy)]
enum Each {
    Ball,
    Chunk,
    Bundle,
}

const PASSES: [&[(&str, Each)]; 2] = [
    &[
        ("fly", Each::Ball),
        ("sum_chunks", Each::Chunk),
        ("sum_bundles", Each::Bundle),
        ("start_cells", Each::Chunk),
        ("scatter", Each::Ball),
    ],
    &[("search", Each::Ball)],
];

struct Lane {
    buffers: [wgpu::Buffer; 8],
    bindings: Option<wgpu::BindGroup>,
    readback: Readback,
    timestamps: Timestamps,
    batch: Batch,
}

pub(crate) struct BroadPhase {
    gpu: Gpu,
    adapter: String,
    layout: wgpu::BindGroupLayout,
    passes: [Vec<(wgpu::ComputePipeline, Each)>; 2],
    lanes: [Lane; 2],
    /// Room for candidates. All of it is read back, so it follows the need both ways.
    pairs_a_ball: f32,
}

impl BroadPhase {
    pub fn new(gpu: Gpu) -> Result<Self> {
        let layout = gpu.layout(&Binding::ALL.map(|_| false));
        let module = Shader::BroadPhase.compile(&gpu);
        let pipeline_layout = gpu.pipeline_layout(&[&layout]);
        let passes = crate::browser::compiled_aside(|| {
            PASSES.map(|pass| {
                pass.iter().map(|&(name, each)| (gpu.kernel(&module, name, Some(&pipeline_layout)), each)).collect()
            })
        });
        let lanes = [(); 2].map(|()| Lane {
            buffers: Binding::ALL.map(|_| gpu.buffer(256, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST)),
            bindings: None,
            readback: Readback::new(&gpu),
            timestamps: Timestamps::new(&gpu, PASSES.len() as u32),
            batch: Batch::default(),
        });
        gpu.check()?;
        Ok(Self { adapter: gpu.name(), gpu, layout, passes, lanes, pairs_a_ball: 1.0 })
    }
}

impl Offload for BroadPhase {
    fn adapter(&self) -> &str {
        &self.adapter
    }

    fn costs(&self) -> (f64, f64) {
        (SUBMISSION_NANOSECONDS, -SAVED_BALL_NANOSECONDS)
    }

    fn start(&mut self, lane: usize, inputs: &[TileInput], profile: &mut Profile) -> Result<()> {
        let mut watch = Stopwatch::start();
        let gpu = &self.gpu;
        let Lane { buffers, bindings, readback, timestamps, batch } = &mut self.lanes[lane];
        *batch = Batch::new(inputs, self.pairs_a_ball);
        if batch.entries.is_empty() {
            return Ok(());
        }
        for binding in Binding::ALL {
            let buffer = &mut buffers[binding as usize];
            bindings.take_if(|_| buffer.size() < batch.bytes(binding));
            gpu.reserve(buffer, batch.bytes(binding));
        }
        let buffer = |binding: Binding| &buffers[binding as usize];
        gpu.queue.write_buffer(buffer(Binding::Tiles), 0, bytemuck::cast_slice(&batch.entries));
        batch.entries.par_iter().zip(&batch.inputs).for_each(|(entry, &input)| {
            upload_proxies(gpu, &inputs[input], buffer(Binding::Proxies), entry.first_ball);
        });

        let bindings = bindings
            .get_or_insert_with(|| gpu.bind(&self.layout, &buffers.each_ref().map(|buffer| (buffer, buffer.size()))));
        let mut encoder = gpu.encoder();
        encoder.clear_buffer(buffer(Binding::Cells), 0, Some(batch.bytes(Binding::Cells)));
        for (index, kernels) in (0..).zip(&self.passes) {
            let mut pass = timestamps.begin_pass(&mut encoder, index);
            pass.set_bind_group(0, &*bindings, &[]);
            for (pipeline, each) in kernels {
                let groups = batch.groups(|entry| match each {
                    Each::Ball => entry.balls,
                    Each::Chunk => entry.grid.cells() as u32 / CHUNK,
                    Each::Bundle => (entry.grid.cells() as u32).div_ceil(CHUNK * BUNDLE),
                });
                pass.set_pipeline(pipeline);
                pass.dispatch_workgroups(groups, batch.entries.len() as u32, 1);
            }
        }
        let mut parts = Binding::READ_BACK.map(|binding| (buffer(binding), 0, batch.bytes(binding))).to_vec();
        parts.extend(timestamps.resolve(&mut encoder, PASSES.len() as u32));
        profile.bytes_downloaded += readback.start(encoder, &parts);
        profile.bytes_uploaded += batch.bytes(Binding::Tiles) + batch.bytes(Binding::Proxies);
        profile.round_trips += 1;
        profile.gpu_wait_seconds += watch.lap();
        gpu.check()
    }

    fn finish(
        &mut self,
        lane: usize,
        inputs: &[TileInput],
        profile: &mut Profile,
        borrower: &mut dyn FnMut(&[Option<Layout<'_>>]),
    ) -> Result<()> {
        loop {
            let mut watch = Stopwatch::start();
            let Lane { batch, readback, timestamps, .. } = &mut self.lanes[lane];
            if batch.entries.is_empty() {
                borrower(&vec![None; inputs.len()]);
                return Ok(());
            }
            let (needed, overflowed) = readback.read(|bytes| {
                profile.gpu_wait_seconds += watch.lap();
                let (bytes, ticks) = bytes.split_at(batch.read_back_bytes() as usize);
                let stages = [&mut profile.gpu_sort_seconds, &mut profile.gpu_pairs_seconds];
                stages.into_iter().zip(timestamps.seconds(ticks)).for_each(|(total, seconds)| *total += seconds);

                let mut layouts = vec![None; inputs.len()];
                let groups = batch.groups(|entry| entry.balls);
                let mut needed = 0f32;
                let mut overflowed = false;
                for ((entry, layout), &input) in batch.unpack(bytes).zip(&batch.inputs) {
                    if entry.searched != groups {
                        return Err(Gpu::lost_commands());
                    }
                    if entry.crowded == 0 {
                        needed = needed.max(entry.pairs.saturating_sub(SPARE_PAIRS / 2) as f32 / entry.balls as f32);
                        overflowed |= entry.pairs > entry.pair_room;
                    }
                    layouts[input] = layout;
                }
                if !overflowed {
                    profile.gpu_broad_phase_balls +=
                        layouts.iter().flatten().map(|layout| layout.order.len() as u64).sum::<u64>();
                    borrower(&layouts);
                }
                Ok((needed, overflowed))
            })??;
            self.pairs_a_ball = (PAIR_MARGIN * needed).max(PAIR_FADING * self.pairs_a_ball);
            if !overflowed {
                return Ok(());
            }
            self.start(lane, inputs, profile)?;
        }
    }
}

fn upload_proxies(gpu: &Gpu, input: &TileInput, buffer: &wgpu::Buffer, first_ball: u32) {
    let offset = u64::from(first_ball) * PROXY_BYTES as u64;
    let size = wgpu::BufferSize::new((input.count * PROXY_BYTES) as u64);
    // A failure reaches the device's error handler.
    let Some(mut upload) = size.and_then(|size| gpu.queue.write_buffer_with(buffer, offset, size)) else { return };
    for (field, offset) in input.proxies.fields(input.count).zip((0..).step_by(input.count * size_of::<f32>())) {
        upload.slice(offset..offset + size_of_val(field)).copy_from_slice(bytemuck::cast_slice(field));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::tiled::Tiled;
    use crate::backend::{Request, Stepper};
    use crate::{Overrides, Recipe, Snapshot};

    #[test]
    fn a_search_that_did_not_run_is_an_error_and_no_empty_list() -> Result<()> {
        let mut broad_phase = BroadPhase::new(crate::testing::gpu())?;
        broad_phase.passes[1].clear();
        let mut gas = Snapshot::try_from(Recipe::builtin("gas")?.build(&Overrides::default())?)?;
        let mut tiled = Tiled::new(&gas.law, &mut gas.flights, 0.0, None, Some(Box::new(broad_phase)));
        let outcome = tiled.run(&Request::new(&gas, 0.1, false), &mut gas.flights.clone(), &mut Profile::default());
        assert!(outcome.is_err_and(|error| error.to_string().contains("did not run")));
        Ok(())
    }
}
