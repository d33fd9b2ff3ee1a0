use glam::{DVec2, UVec2, Vec2};
use wgpu::BufferUsages as Usage;

use super::picture::Sprite;
use super::strokes::Stroke;
use super::{Camera, Discs, Picture};
use crate::Gpu;
use crate::gpu::{Shader, WORKGROUP};
use crate::physics::Bounds;

/// `Instance` in `shaders/instances.wgsl` is a disc in pixels.
const INSTANCE_BYTES: u64 = Discs::LAYOUT.array_stride;
/// Keeps a binding under 128 MiB and a dispatch under 65,535 workgroups.
const SPRITES_A_PART: usize = 1 << 21;

struct Part {
    sprites: wgpu::Buffer,
    instances: wgpu::Buffer,
}

/// Draws pictures. Colours are blended as they are stored, so the target should not be an sRGB format.
pub struct Renderer {
    gpu: Gpu,
    /// WebGL has no compute shaders.
    fly: Option<wgpu::ComputePipeline>,
    /// Each with its own binding of `outlook`.
    circles: (wgpu::RenderPipeline, wgpu::BindGroup),
    discs: (wgpu::RenderPipeline, wgpu::BindGroup),
    lines: (wgpu::RenderPipeline, wgpu::BindGroup),
    outlook: wgpu::Buffer,
    parts: Vec<Part>,
    strokes: wgpu::Buffer,
}

impl Renderer {
    /// A renderer for targets of this format.
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        let module = Shader::Circles.compile(gpu);
        let can_compute = gpu.device.limits().max_compute_workgroups_per_dimension > 0;
        let outlook = gpu.buffer(48, Usage::UNIFORM | Usage::COPY_DST);
        let pipeline = |vertex: &str, array_stride: u64, attributes: &[wgpu::VertexAttribute]| {
            let target = wgpu::ColorTargetState {
                format,
                blend: Some(wgpu::BlendState::ALPHA_BLENDING),
                write_mask: wgpu::ColorWrites::ALL,
            };
            let pipeline = gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(vertex),
                layout: None,
                vertex: wgpu::VertexState {
                    module: &module,
                    entry_point: Some(vertex),
                    compilation_options: Default::default(),
                    buffers: &[Some(wgpu::VertexBufferLayout {
                        array_stride,
                        step_mode: wgpu::VertexStepMode::Instance,
                        attributes,
                    })],
                },
                fragment: Some(wgpu::FragmentState {
                    module: &module,
                    entry_point: None,
                    compilation_options: Default::default(),
                    targets: &[Some(target)],
                }),
                primitive: wgpu::PrimitiveState {
                    topology: wgpu::PrimitiveTopology::TriangleStrip,
                    ..Default::default()
                },
                depth_stencil: None,
                multisample: Default::default(),
                multiview_mask: None,
                cache: None,
            });
            let bindings = gpu.bind(&pipeline.get_bind_group_layout(0), &[(&outlook, outlook.size())]);
            (pipeline, bindings)
        };
        Self {
            gpu: gpu.clone(),
            fly: can_compute.then(|| gpu.kernel(&Shader::Instances.compile(gpu), "fly", None)),
            circles: pipeline("circle", INSTANCE_BYTES, Discs::LAYOUT.attributes),
            discs: pipeline("disc", INSTANCE_BYTES, Discs::LAYOUT.attributes),
            lines: pipeline(
                "stroke",
                size_of::<Stroke>() as u64,
                &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Float32, 3 => Unorm8x4],
            ),
            outlook,
            parts: Vec::new(),
            strokes: gpu.buffer(256, Usage::VERTEX | Usage::COPY_DST),
        }
    }

    /// Records the drawing of `picture` over all of `target`, which has the camera's size.
    pub fn draw(&mut self, encoder: &mut wgpu::CommandEncoder, picture: &Picture, target: &wgpu::TextureView) {
        self.upload(encoder, picture);
        self.draw_uploaded(&mut Self::begin_pass(encoder, picture, target), picture, (picture.camera, UVec2::ZERO));
    }

    /// A pass that clears `target` to the picture's background.
    pub(crate) fn begin_pass<'a>(
        encoder: &'a mut wgpu::CommandEncoder,
        picture: &Picture,
        target: &wgpu::TextureView,
    ) -> wgpu::RenderPass<'a> {
        let [r, g, b] = picture.theme.background().0.map(|channel| f64::from(channel) / 255.0);
        let ops = wgpu::Operations {
            load: wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a: 1.0 }),
            store: wgpu::StoreOp::Store,
        };
        let attachment = wgpu::RenderPassColorAttachment { view: target, depth_slice: None, resolve_target: None, ops };
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment)],
            ..Default::default()
        })
    }

    /// Draws the picture that was last uploaded as a camera sees it, whose top left corner is at this pixel. That need
    /// not be the picture's own camera, and must lie within the target.
    pub(crate) fn draw_uploaded(
        &self,
        pass: &mut wgpu::RenderPass<'_>,
        picture: &Picture,
        (camera, corner): (Camera, UVec2),
    ) {
        let size = camera.size;
        let zooms = Vec2::new(camera.zoom as f32, (camera.zoom / picture.camera.zoom) as f32);
        let shift = camera.offset(picture.camera.centre).as_vec2();
        let outlook = [2.0 / size.as_vec2(), camera.centre.as_vec2(), picture.period, zooms, shift];
        self.gpu.queue.write_buffer(&self.outlook, 0, bytemuck::bytes_of(&outlook));
        pass.set_viewport(corner.x as f32, corner.y as f32, size.x as f32, size.y as f32, 0.0, 1.0);
        // Periodic copies end at the edge of the box.
        let clip = Bounds::of_points([DVec2::ZERO, picture.box_size].map(|point| camera.pixel(point)));
        let [min, max] = [clip.min.floor(), clip.max.ceil()].map(|pixel| corner + pixel.as_uvec2().min(size));
        pass.set_scissor_rect(min.x, min.y, max.x - min.x, max.y - min.y);
        pass.set_pipeline(&self.circles.0);
        pass.set_bind_group(0, &self.circles.1, &[]);
        for (part, sprites) in self.parts.iter().zip(picture.sprites.chunks(SPRITES_A_PART)) {
            pass.set_vertex_buffer(0, part.instances.slice(..));
            pass.draw(0..4, 0..sprites.len() as u32);
        }
        if let Some(discs) = picture.discs.as_ref().filter(|discs| discs.gpu.is(&self.gpu)) {
            pass.set_pipeline(&self.discs.0);
            pass.set_bind_group(0, &self.discs.1, &[]);
            pass.set_vertex_buffer(0, discs.buffer().slice(..));
            for copy in 0..if picture.period == Vec2::ZERO { 1 } else { 4 } {
                pass.draw(4 * copy..4 * copy + 4, 0..discs.count());
            }
        }
        pass.set_scissor_rect(corner.x, corner.y, size.x, size.y);
        pass.set_pipeline(&self.lines.0);
        pass.set_bind_group(0, &self.lines.1, &[]);
        pass.set_vertex_buffer(0, self.strokes.slice(..));
        pass.draw(0..4, 0..picture.strokes.len() as u32);
    }

    /// Uploads the flights, and has the GPU turn them into instances.
    pub(crate) fn upload(&mut self, encoder: &mut wgpu::CommandEncoder, picture: &Picture) {
        let gpu = &self.gpu;
        let write = |buffer: &mut wgpu::Buffer, bytes: &[u8]| {
            gpu.reserve(buffer, bytes.len() as u64);
            gpu.queue.write_buffer(buffer, 0, bytes);
        };
        write(&mut self.strokes, bytemuck::cast_slice(&picture.strokes));
        for (index, sprites) in picture.sprites.chunks(SPRITES_A_PART).enumerate() {
            if index == self.parts.len() {
                let storage = if self.fly.is_some() { Usage::STORAGE } else { Usage::empty() };
                let instances = gpu.buffer(256, storage | Usage::VERTEX | Usage::COPY_DST);
                self.parts.push(Part { sprites: gpu.buffer(256, storage | Usage::COPY_DST), instances });
            }
            let part = &mut self.parts[index];
            let Some(fly) = &self.fly else {
                write(&mut part.instances, bytemuck::cast_slice(&Vec::from_iter(sprites.iter().map(Sprite::flown))));
                continue;
            };
            let count = sprites.len() as u64;
            write(&mut part.sprites, bytemuck::cast_slice(sprites));
            gpu.reserve(&mut part.instances, count * INSTANCE_BYTES);
            let buffers =
                [(&part.sprites, count * size_of::<Sprite>() as u64), (&part.instances, count * INSTANCE_BYTES)];
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(fly);
            pass.set_bind_group(0, &gpu.bind(&fly.get_bind_group_layout(0), &buffers), &[]);
            pass.dispatch_workgroups((count as u32).div_ceil(WORKGROUP), 1, 1);
        }
    }
}
