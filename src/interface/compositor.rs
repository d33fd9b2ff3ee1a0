//! Draws a picture, and egui's shapes over it.

use std::sync::Arc;

use glam::UVec2;

use super::backdrop::{Backdrop, Viewport};
use crate::Gpu;
use crate::render::{Picture, Renderer};

pub struct Compositor {
    gpu: Gpu,
    backdrop: Backdrop,
    widgets: egui_wgpu::Renderer,
}

impl Compositor {
    /// For targets of this format, which should not be sRGB.
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        let widgets = egui_wgpu::Renderer::new(&gpu.device, format, options);
        Self { gpu: gpu.clone(), backdrop: Backdrop::new(gpu, format), widgets }
    }

    /// Submits one frame.
    pub fn draw(
        &mut self,
        target: &wgpu::Texture,
        (picture, viewport): (&Arc<Picture>, Viewport),
        context: &egui::Context,
        output: &mut egui::FullOutput,
    ) {
        let Gpu { device, queue, .. } = &self.gpu;
        let size = UVec2::new(target.width(), target.height());
        let view = target.create_view(&Default::default());
        let mut encoder = device.create_command_encoder(&Default::default());
        let clip_rect = egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(size.x as f32, size.y as f32));
        let clip_rect = clip_rect / output.pixels_per_point;
        let shape = self.backdrop.shape(clip_rect, picture, viewport);
        output.shapes.insert(0, egui::epaint::ClippedShape::new(clip_rect, shape));
        for (&id, changes) in &output.textures_delta.set {
            changes.iter().for_each(|change| self.widgets.update_texture(device, queue, id, change));
        }
        let pixels_per_point = output.pixels_per_point;
        let shapes = context.tessellate(std::mem::take(&mut output.shapes), pixels_per_point);
        let screen = egui_wgpu::ScreenDescriptor { size_in_pixels: size.into(), pixels_per_point };
        let uploads = self.widgets.update_buffers(device, queue, &mut encoder, &shapes, &screen);
        let pass = Renderer::begin_pass(&mut encoder, picture, &view);
        self.widgets.render(&mut pass.forget_lifetime(), &shapes, &screen);
        self.gpu.submit(uploads.into_iter().chain([encoder.finish()]));
        output.textures_delta.free.iter().for_each(|id| self.widgets.free_texture(id));
        output.textures_delta.clear();
    }
}
