//! Lends carom a wgpu device, and draws the balls in a render pass of its own. The share of the picture
//! that they cover should be their area fraction, 0.30.
//!
//!     cargo run --release --example own_pass

use carom::render::Discs;
use carom::{Backend, Gpu, Options, Overrides, Recipe, Simulation, wgpu};

const SIDE: u32 = 1024;
const SHADER: &str = "
    override BOX: f32;
    struct Corner { @builtin(position) place: vec4f, @location(0) offset: vec2f }

    @vertex
    fn corner(@builtin(vertex_index) index: u32, @location(0) centre: vec2f, @location(1) radius: f32) -> Corner {
        let offset = 2.0 * vec2(f32(index & 1u), f32(index >> 1u)) - 1.0;
        return Corner(vec4(2.0 * (centre + radius * offset) / BOX - 1.0, 0.0, 1.0), offset);
    }

    @fragment
    fn fill(corner: Corner) -> @location(0) vec4f {
        if length(corner.offset) > 1.0 { discard; }
        return vec4(1.0);
    }";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let adapter = pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Gpu::descriptor(&adapter)))?;
    let gpu = Gpu::lend(device.clone(), queue.clone());

    let overrides = Overrides { balls: Some(2000), periodic: Some(false), ..Overrides::default() };
    let options = Options { backend: Backend::Gpu, gpu: Some(gpu.clone()), ..Options::default() };
    let mut gas = Simulation::new(Recipe::builtin("gas")?.build(&overrides)?, &options)?;
    let mut discs = Discs::new(&gpu);
    gas.advance_to(10.0)?;
    discs.update(&gas)?;

    let (format, source) = (wgpu::TextureFormat::R8Unorm, wgpu::ShaderSource::Wgsl(SHADER.into()));
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let constants =
        wgpu::PipelineCompilationOptions { constants: &[("BOX", gas.world().size.x)], ..Default::default() };
    let (buffers, targets) = (&[Some(Discs::LAYOUT)], &[Some(format.into())]);
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: constants.clone(), buffers },
        fragment: Some(wgpu::FragmentState { module, entry_point: None, compilation_options: constants, targets }),
        primitive: wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::TriangleStrip, ..Default::default() },
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let picture = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
    });

    let (mut encoder, view) =
        (device.create_command_encoder(&Default::default()), &picture.create_view(&Default::default()));
    let target =
        wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() };
    let mut pass = encoder
        .begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments: &[Some(target)], ..Default::default() });
    pass.set_pipeline(&pipeline);
    pass.set_vertex_buffer(0, discs.buffer().slice(..));
    pass.draw(0..4, 0..discs.count());
    drop(pass);

    let (size, usage) = (u64::from(SIDE * SIDE), wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST);
    let buffer = &device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(SIDE), ..Default::default() };
    encoder.copy_texture_to_buffer(
        picture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer, layout },
        picture.size(),
    );
    queue.submit([encoder.finish()]);
    buffer.map_async(wgpu::MapMode::Read, .., drop);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    let covered = buffer.get_mapped_range(..)?.iter().filter(|&&pixel| pixel > 0).count();
    println!("{} balls cover {:.3} of the picture", discs.count(), covered as f64 / size as f64);
    Ok(())
}
