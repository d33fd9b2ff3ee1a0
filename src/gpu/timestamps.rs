//! Times compute passes by the GPU's own clock, where it has one.

use wgpu::BufferUsages as Usage;

use super::Gpu;
use super::readback::Part;

pub(super) struct Timestamps {
    queries: Option<(wgpu::QuerySet, wgpu::Buffer)>,
    seconds_a_tick: f64,
}

impl Timestamps {
    pub fn new(gpu: &Gpu, passes: u32) -> Self {
        let queries = gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| {
            let descriptor =
                wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 * passes };
            let resolved = gpu.buffer(16 * u64::from(passes), Usage::QUERY_RESOLVE | Usage::COPY_SRC);
            (gpu.device.create_query_set(&descriptor), resolved)
        });
        Self { queries, seconds_a_tick: f64::from(gpu.queue.get_timestamp_period()) * 1e-9 }
    }

    pub fn begin_pass<'a>(&self, encoder: &'a mut wgpu::CommandEncoder, index: u32) -> wgpu::ComputePass<'a> {
        let timestamp_writes = self.queries.as_ref().map(|(query_set, _)| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(2 * index),
            end_of_pass_write_index: Some(2 * index + 1),
        });
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes })
    }

    /// The part to read back for the first `passes`, if there is a clock.
    pub fn resolve(&self, encoder: &mut wgpu::CommandEncoder, passes: u32) -> Option<Part<'_>> {
        let (query_set, resolved) = self.queries.as_ref()?;
        encoder.resolve_query_set(query_set, 0..2 * passes, resolved, 0);
        Some((resolved, 0, 16 * u64::from(passes)))
    }

    /// How long each pass took, from the bytes read back.
    pub fn seconds(&self, bytes: &[u8]) -> impl Iterator<Item = f64> {
        let ticks = bytes.as_chunks().0.iter().copied().map(bytemuck::cast::<[u8; 16], [u64; 2]>);
        ticks.map(|[start, end]| end.saturating_sub(start) as f64 * self.seconds_a_tick)
    }
}
