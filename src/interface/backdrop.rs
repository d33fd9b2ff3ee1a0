//! The picture behind the interface, in a render pass that egui's shapes share.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use egui_wgpu::{CallbackResources, CallbackTrait, ScreenDescriptor};
use glam::UVec2;

use super::Interface;
use crate::Gpu;
use crate::render::{Camera, Picture, Renderer};

/// A picture's camera, and its top left corner in the target.
pub(super) type Viewport = (Camera, UVec2);

struct Uploads {
    renderer: Renderer,
    /// A frame that only the interface needs does not upload the balls again.
    picture: Weak<Picture>,
}

pub struct Backdrop(Arc<Mutex<Uploads>>);

impl Backdrop {
    /// For targets of this format, which should not be sRGB.
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        Self(Arc::new(Mutex::new(Uploads { renderer: Renderer::new(gpu, format), picture: Weak::new() })))
    }

    /// Shows the interface over its picture, for a host that draws with `egui_wgpu` and clears to the theme's background.
    pub fn show(&self, ui: &mut egui::Ui, interface: &mut Interface) {
        let painter = ui.painter().clone();
        let place = painter.add(egui::Shape::Noop);
        interface.show(ui);
        painter.set(place, self.shape(painter.clip_rect(), &interface.report().picture, interface.viewport()));
    }

    pub(super) fn shape(&self, screen: egui::Rect, picture: &Arc<Picture>, viewport: Viewport) -> egui::Shape {
        let drawing = BackdropDrawing { uploads: Arc::clone(&self.0), picture: Arc::clone(picture), viewport };
        egui_wgpu::Callback::new_paint_callback(screen, drawing).into()
    }
}

struct BackdropDrawing {
    uploads: Arc<Mutex<Uploads>>,
    picture: Arc<Picture>,
    viewport: Viewport,
}

impl CallbackTrait for BackdropDrawing {
    fn prepare(
        &self,
        _: &wgpu::Device,
        _: &wgpu::Queue,
        _: &ScreenDescriptor,
        encoder: &mut wgpu::CommandEncoder,
        _: &mut CallbackResources,
    ) -> Vec<wgpu::CommandBuffer> {
        let Uploads { renderer, picture } = &mut *self.uploads.lock().unwrap_or_else(PoisonError::into_inner);
        if !std::mem::replace(picture, Arc::downgrade(&self.picture)).ptr_eq(picture) {
            renderer.upload(encoder, &self.picture);
        }
        Vec::new()
    }

    fn paint(&self, info: egui::PaintCallbackInfo, pass: &mut wgpu::RenderPass<'static>, _: &CallbackResources) {
        let size = UVec2::from(info.screen_size_px);
        let (mut camera, corner) = self.viewport;
        // In a tiny window, the panels leave no room.
        let corner = corner.min(size - 1);
        camera.size = camera.size.min(size - corner);
        let uploads = self.uploads.lock().unwrap_or_else(PoisonError::into_inner);
        uploads.renderer.draw_uploaded(pass, &self.picture, (camera, corner));
    }
}
