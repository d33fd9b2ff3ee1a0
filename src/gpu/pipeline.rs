//! Shader modules, kernels and their bindings.

use super::Gpu;

impl Gpu {
    pub(crate) fn module(&self, label: &str, source: &str) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(source.into());
        self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(label), source })
    }

    /// A group of buffers for kernels. Each is a uniform, or else can be read and written.
    pub(crate) fn layout(&self, uniform: &[bool]) -> wgpu::BindGroupLayout {
        use wgpu::BufferBindingType::{Storage, Uniform};
        let entries = (0..).zip(uniform).map(|(binding, &uniform)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: if uniform { Uniform } else { Storage { read_only: false } },
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            count: None,
        });
        let entries = &entries.collect::<Vec<_>>();
        self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries })
    }

    pub(crate) fn pipeline_layout(&self, groups: &[&wgpu::BindGroupLayout]) -> wgpu::PipelineLayout {
        let bind_group_layouts = &groups.iter().copied().map(Some).collect::<Vec<_>>();
        self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() })
    }

    pub(crate) fn kernel(
        &self,
        module: &wgpu::ShaderModule,
        name: &str,
        layout: Option<&wgpu::PipelineLayout>,
    ) -> wgpu::ComputePipeline {
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(name),
            layout,
            module,
            entry_point: Some(name),
            // The kernels clear what they need themselves.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        })
    }

    /// Binds the first bytes of each buffer, in order.
    pub(crate) fn bind(&self, layout: &wgpu::BindGroupLayout, buffers: &[(&wgpu::Buffer, u64)]) -> wgpu::BindGroup {
        let entries = (0..).zip(buffers).map(|(binding, &(buffer, size))| wgpu::BindGroupEntry {
            binding,
            resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer,
                offset: 0,
                size: size.try_into().ok(),
            }),
        });
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries.collect::<Vec<_>>(),
        })
    }

    /// Submits one dispatch of a kernel that has no layout of ours.
    pub(crate) fn run_once(&self, kernel: &wgpu::ComputePipeline, buffers: &[(&wgpu::Buffer, u64)], [x, y]: [u32; 2]) {
        let mut encoder = self.encoder();
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(kernel);
        pass.set_bind_group(0, &self.bind(&kernel.get_bind_group_layout(0), buffers), &[]);
        pass.dispatch_workgroups(x, y, 1);
        drop(pass);
        self.submit([encoder.finish()]);
    }
}
