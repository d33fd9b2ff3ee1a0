//! A window, its surface, and what draws on it.

use std::sync::Arc;
use std::time::Duration;

use glam::UVec2;
use wgpu::CurrentSurfaceTexture as Current;
use winit::event::WindowEvent;
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

use crate::interface::{Compositor, Interface};
use crate::{Error, Gpu, Result};

pub(super) struct Screen {
    window: Arc<Window>,
    instance: wgpu::Instance,
    adapter: wgpu::Adapter,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    configured: bool,
    has_drawn: bool,
    gpu: Gpu,
    compositor: Compositor,
    input: egui_winit::State,
    title: String,
}

/// The result of the first choice that works, or else the first one's error.
fn first_that_works<C, T>(choices: impl IntoIterator<Item = C>, mut attempt: impl FnMut(C) -> Result<T>) -> Result<T> {
    let mut first_error = None;
    for choice in choices {
        match attempt(choice) {
            Ok(result) => return Ok(result),
            Err(error) => drop(first_error.get_or_insert(error)),
        }
    }
    Err(first_error.unwrap_or(Error::NoAdapter))
}

fn size_of(window: &Window, gpu: &Gpu) -> UVec2 {
    UVec2::from(<[u32; 2]>::from(window.inner_size())).min(UVec2::splat(gpu.device.limits().max_texture_dimension_2d))
}

impl Screen {
    /// On the adapter of `wanted` if that can show the window, and else on the best one that can.
    pub fn open(event_loop: &ActiveEventLoop, window: Arc<Window>, wanted: Option<&Gpu>) -> Result<Self> {
        let display = Box::new(event_loop.owned_display_handle());
        let instance = Gpu::instance_from(wgpu::InstanceDescriptor::new_with_display_handle_from_env(display));
        let mut adapters = {
            let surface = instance.create_surface(Arc::clone(&window)).map_err(|_| Error::NoAdapter)?;
            Gpu::usable_adapters(&instance, Some(&surface))
        };
        adapters.sort_by_key(|adapter| wanted.is_some_and(|gpu| !gpu.is_on(adapter)));
        first_that_works(adapters, |adapter| Self::open_on(&instance, adapter, &window))
    }

    /// The discrete GPU of a hybrid laptop may claim a surface and then fail to configure it. wgpu would panic at the
    /// first frame, so that is found out here.
    fn open_on(instance: &wgpu::Instance, adapter: wgpu::Adapter, window: &Arc<Window>) -> Result<Self> {
        let surface = instance.create_surface(Arc::clone(window)).map_err(Gpu::error)?;
        let gpu = Gpu::open(&adapter)?;
        let size = size_of(window, &gpu).max(UVec2::ONE);
        let mut config = surface.get_default_config(&adapter, size.x, size.y).ok_or(Error::NoAdapter)?;
        let formats = surface.get_capabilities(&adapter).formats;
        let plain = [wgpu::TextureFormat::Bgra8Unorm, wgpu::TextureFormat::Rgba8Unorm];
        config.format = formats.into_iter().find(|format| plain.contains(format)).unwrap_or(config.format);
        config.present_mode = wgpu::PresentMode::AutoVsync;
        gpu.configure(&surface, &config);
        gpu.check()?;
        let scale = Some(window.scale_factor() as f32);
        Ok(Self {
            input: egui_winit::State::new(Interface::context(), egui::ViewportId::ROOT, window, scale, None, None),
            compositor: Compositor::new(&gpu, config.format),
            window: Arc::clone(window),
            instance: instance.clone(),
            adapter,
            surface,
            config,
            configured: true,
            has_drawn: false,
            gpu,
            title: String::new(),
        })
    }

    pub fn window(&self) -> &Window {
        &self.window
    }

    pub fn into_window(self) -> Arc<Window> {
        self.window
    }

    pub fn adapter(&self) -> &wgpu::Adapter {
        &self.adapter
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub fn has_drawn(&self) -> bool {
        self.has_drawn
    }

    pub fn take_input(&mut self, event: &WindowEvent) {
        if self.input.on_window_event(&self.window, event).repaint {
            self.window.request_redraw();
        }
    }

    /// The texture to draw in; `None` while the window cannot be seen.
    pub fn next_frame(&mut self) -> Result<Option<wgpu::SurfaceTexture>> {
        let size = size_of(&self.window, &self.gpu);
        if size.min_element() == 0 {
            return Ok(None);
        }
        if !self.configured || size != UVec2::new(self.config.width, self.config.height) {
            self.config.width = size.x;
            self.config.height = size.y;
            self.configured = true;
            self.gpu.configure(&self.surface, &self.config);
            self.gpu.check()?;
        }
        match self.surface.get_current_texture() {
            Current::Success(frame) | Current::Suboptimal(frame) => return Ok(Some(frame)),
            Current::Occluded | Current::Validation => return self.gpu.check().map(|()| None),
            Current::Timeout => {}
            Current::Outdated => self.configured = false,
            Current::Lost => {
                self.surface = self.instance.create_surface(Arc::clone(&self.window)).map_err(Gpu::error)?;
                self.configured = false;
            }
        }
        // The simulation waits for this frame.
        self.window.request_redraw();
        self.gpu.check().map(|()| None)
    }

    /// Lays out the interface.
    pub fn run(&mut self, interface: &mut Interface) -> egui::FullOutput {
        let input = self.input.take_egui_input(&self.window);
        let mut output = self.input.egui_ctx().run_ui(input, |ui| interface.show(ui));
        self.input.handle_platform_output(&self.window, std::mem::take(&mut output.platform_output));
        if std::mem::replace(&mut self.title, interface.title()) != self.title {
            self.window.set_title(&self.title);
        }
        output
    }

    /// Shows what was laid out. Returns how soon the interface wants another frame.
    pub fn draw(
        &mut self,
        frame: wgpu::SurfaceTexture,
        interface: &Interface,
        mut output: egui::FullOutput,
    ) -> Result<Duration> {
        let scene = (&interface.report().picture, interface.viewport());
        self.compositor.draw(&frame.texture, scene, self.input.egui_ctx(), &mut output);
        self.window.pre_present_notify();
        self.gpu.queue.present(frame);
        self.gpu.check()?;
        self.has_drawn = true;
        Ok(output.viewport_output.get(&egui::ViewportId::ROOT).map_or(Duration::MAX, |viewport| viewport.repaint_delay))
    }
}

#[cfg(test)]
mod tests {
    use super::{Error, Gpu, first_that_works};

    #[test]
    fn an_adapter_that_fails_gives_way_to_the_next() {
        let open = |name: &'static str| if name == "integrated" { Ok(name) } else { Err(Gpu::error(name)) };
        assert_eq!(first_that_works(["discrete", "integrated", "software"], open).unwrap(), "integrated");
        assert_eq!(first_that_works(["discrete", "software"], open).unwrap_err().to_string(), "GPU error: discrete");
        assert!(matches!(first_that_works([], open), Err(Error::NoAdapter)));
    }
}
