//! The compiled kernels, and the commands of one window.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::buffers::{Buffers, ResidentBinding};
use super::layout::{GROUP, IndirectDispatch, ROW};
use super::{Arithmetic, Variant, probe};
use crate::browser::compiled_aside;
use crate::gpu::Shader;
use crate::{Error, Gpu, Result};

/// With the reason where the adapter cannot be used.
pub(crate) type KernelCache = Mutex<HashMap<Variant, Result<Arc<Kernels>, String>>>;

/// A kernel, and what sizes its dispatch.
type Stage = (wgpu::ComputePipeline, IndirectDispatch);

const SORT: [(&str, IndirectDispatch); 5] = [
    ("count_balls", IndirectDispatch::Balls),
    ("sum_chunks", IndirectDispatch::Chunks),
    ("sum_bundles", IndirectDispatch::Bundles),
    ("start_cells", IndirectDispatch::Chunks),
    ("scatter", IndirectDispatch::Balls),
];
const ROUND: [(&str, IndirectDispatch); 3] = [
    ("select_winners", IndirectDispatch::Select),
    ("collide", IndirectDispatch::Collide),
    ("search", IndirectDispatch::Search),
];
/// The buffer of sizes that the kernels of clock.wgsl write.
const STEERED: usize = 2;

#[derive(Debug)]
pub(crate) struct Kernels {
    pub(super) arithmetic: Arithmetic,
    /// Of the simulation's buffers, and of the sizes of dispatches.
    pub(super) layouts: [wgpu::BindGroupLayout; 2],
    pub(super) begin_batch: wgpu::ComputePipeline,
    sort: [Stage; 5],
    round: [Stage; 3],
    pub(super) tail: wgpu::ComputePipeline,
    commit: wgpu::ComputePipeline,
    pub(super) reorder: [wgpu::ComputePipeline; 2],
    pub(super) write_journal: wgpu::ComputePipeline,
    pub(super) place_discs: wgpu::ComputePipeline,
}

impl Gpu {
    /// Compiled and checked against the CPU on first use.
    pub(super) fn resident_kernels(&self, variant: Variant) -> Result<Arc<Kernels>> {
        let mut cache = self.kernels.lock().unwrap_or_else(PoisonError::into_inner);
        let kernels = cache.entry(variant).or_insert_with(|| Kernels::new(self, variant).map(Arc::new)).clone();
        kernels.map_err(|reason| Error::Unsuitable { adapter: self.name(), reason })
    }

    /// What `gpu-resident` computes in here. It fails if nothing gives the CPU's bits.
    pub(crate) fn resident_arithmetic(&self, variant: Variant) -> Result<Arithmetic> {
        self.resident_kernels(variant).map(|kernels| kernels.arithmetic)
    }
}

impl Kernels {
    pub(super) fn new(gpu: &Gpu, variant: Variant) -> Result<Self, String> {
        let arithmetic = probe::choose(gpu, variant, |arithmetic| Shader::Probe(variant, arithmetic).source())?;
        let compile = || Ok(compiled_aside(|| Self::compile(gpu, variant, arithmetic)));
        gpu.catching(compile).map_err(|error| error.to_string())
    }

    fn compile(gpu: &Gpu, variant: Variant, arithmetic: Arithmetic) -> Self {
        let layouts = [gpu.layout(&ResidentBinding::ALL.map(ResidentBinding::is_uniform)), gpu.layout(&[false])];
        let layout = gpu.pipeline_layout(&layouts.each_ref());
        let module = Shader::Relaxation(variant, arithmetic).compile(gpu);
        let kernel = |name| gpu.kernel(&module, name, Some(&layout));
        let stage = |(name, size)| (kernel(name), size);
        Self {
            arithmetic,
            layouts,
            begin_batch: kernel("begin_batch"),
            sort: SORT.map(stage),
            round: ROUND.map(stage),
            tail: kernel("tail"),
            commit: kernel("commit"),
            reorder: ["gather_flights", "return_flights"].map(kernel),
            write_journal: kernel("write_journal"),
            place_discs: gpu.kernel(&Shader::Discs(variant, arithmetic).compile(gpu), "place_discs", None),
        }
    }
}

/// The workgroups for an invocation an item.
pub(super) fn groups_for(items: u32) -> [u32; 2] {
    let groups = items.div_ceil(GROUP);
    [groups.min(ROW), groups.div_ceil(ROW)]
}

/// Records dispatches into a pass, and counts them.
pub(super) struct Commands<'a> {
    pass: wgpu::ComputePass<'a>,
    kernels: &'a Kernels,
    buffers: &'a Buffers,
    count: &'a mut u64,
}

impl<'a> Commands<'a> {
    pub fn new(
        mut pass: wgpu::ComputePass<'a>,
        kernels: &'a Kernels,
        buffers: &'a Buffers,
        count: &'a mut u64,
    ) -> Self {
        pass.set_bind_group(0, &buffers.bindings, &[]);
        Self { pass, kernels, buffers, count }
    }

    /// The kernel may write to the buffer of sizes with this number.
    fn prepare(&mut self, kernel: &wgpu::ComputePipeline, sizes: usize) {
        self.pass.set_pipeline(kernel);
        self.pass.set_bind_group(1, &self.buffers.dispatch_sizes[sizes].1, &[]);
        *self.count += 1;
    }

    pub fn direct(&mut self, kernel: &wgpu::ComputePipeline, items: u32) {
        self.prepare(kernel, STEERED);
        let [x, y] = groups_for(items);
        self.pass.dispatch_workgroups(x, y, 1);
    }

    fn indirect(&mut self, kernel: &wgpu::ComputePipeline, size: IndirectDispatch, [read, written]: [usize; 2]) {
        self.prepare(kernel, written);
        self.pass.dispatch_workgroups_indirect(&self.buffers.dispatch_sizes[read].0, 16 * size as u64);
    }

    pub fn sort(&mut self) {
        for (kernel, size) in &self.kernels.sort {
            self.indirect(kernel, *size, [STEERED, 0]);
        }
    }

    pub fn first_search(&mut self) {
        self.indirect(
            &self.kernels.round[IndirectDispatch::Search as usize].0,
            IndirectDispatch::FirstSearch,
            [STEERED, 0],
        );
    }

    /// So many rounds with dispatches of their own, the rest in one, and the commit.
    pub fn resolve(&mut self, rounds: u32) {
        let stages = std::iter::repeat_n(&self.kernels.round, rounds as usize).flatten();
        for (turn, (kernel, size)) in stages.enumerate() {
            self.indirect(kernel, *size, [turn % 2, 1 - turn % 2]);
        }
        self.direct(&self.kernels.tail, 1);
        self.indirect(&self.kernels.commit, IndirectDispatch::Commit, [STEERED, 0]);
    }
}
