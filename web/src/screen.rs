//! The canvas: shows the interface, and passes on what the user asks for.

use std::cell::RefCell;
use std::sync::Arc;

use carom::Gpu;
use carom::glam::USizeVec2;
use carom::interface::{Action, Backdrop, Interface};
use eframe::egui;
use eframe::egui_wgpu::{RenderState, WgpuSetupCreateNew};
use wasm_bindgen::prelude::*;
use web_time::{Duration, Instant};

use crate::worker::{self, MAILBOX, Order};
use crate::{page, suspension};

/// A turn that has taken this long is announced.
const LONG_TURN: Duration = Duration::from_millis(600);
/// A browser has no folder to save in unasked, no encoder that suits a film, and its own way to close.
const HIDDEN: [Action; 4] = [Action::Film, Action::SaveScene, Action::SavePicture, Action::Quit];
/// A picture is taken halfway through so many frames. The menu has to close first, and WebGL reads it back only
/// while it draws.
const PICTURE_FRAMES: u32 = 16;

thread_local! {
    static RUNNER: eframe::WebRunner = eframe::WebRunner::new();
    /// It outlives a canvas whose GPU is lost. There is none until the first report.
    static INTERFACE: RefCell<Option<Interface>> = const { RefCell::new(None) };
}

/// Shows the window on a canvas, by WebGPU or else WebGL2. A second call means that the first one's GPU is lost.
#[wasm_bindgen]
pub async fn show(canvas: web_sys::HtmlCanvasElement) -> Result<(), JsValue> {
    let mut setup = WgpuSetupCreateNew::without_display_handle();
    setup.device_descriptor =
        Arc::new(|adapter| wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() });
    let mut options = eframe::WebOptions { dithering: false, ..Default::default() };
    options.wgpu_options.wgpu_setup = setup.into();
    let open = |creation: &eframe::CreationContext<'_>| {
        let state = creation.wgpu_render_state.as_ref().ok_or("there is nothing to draw with")?;
        Ok(Box::new(Screen::open(&creation.egui_ctx, state)) as _)
    };
    RUNNER.with(Clone::clone).start(canvas, options, Box::new(open)).await
}

struct Screen {
    backdrop: Backdrop,
    /// The frames still to draw for a picture.
    picture_frames: u32,
}

impl Screen {
    fn open(context: &egui::Context, state: &RenderState) -> Self {
        Interface::adopt(context);
        let gpu = Gpu::adopt(&state.device, state.queue.clone());
        let device = state.device.as_webgpu();
        device.into_iter().for_each(|device| page::watch_device(device));
        page::publish("drawing", if device.is_some() { "webgpu" } else { "webgl2" });
        MAILBOX.with_borrow_mut(|mailbox| {
            let is_first = mailbox.context.replace(context.clone()).is_none();
            mailbox.gpu = (is_first && device.is_some() && suspension::can_suspend()).then(|| gpu.clone());
            mailbox.orders.extend((!is_first).then_some(Order::LeaveGpu));
        });
        Self { backdrop: Backdrop::new(&gpu, state.target_format), picture_frames: 0 }
    }

    fn pass_on(&mut self, interface: &mut Interface) {
        let mut orders: Vec<_> = interface.commands.drain(..).map(Order::Command).collect();
        for request in interface.requests.drain(..) {
            match request {
                Action::Open => page::ask_to_open(),
                Action::SaveAs => orders.push(Order::SaveScene),
                Action::SaveCheckpoint => orders.push(Order::SaveCheckpoint),
                Action::Share => orders.push(Order::Share),
                Action::PictureAs => self.picture_frames = PICTURE_FRAMES,
                Action::FullScreen => page::toggle_full_screen(),
                _ => {}
            }
        }
        MAILBOX.with_borrow_mut(|mailbox| mailbox.orders.append(&mut orders));
    }

    fn save_picture_if_due(&mut self, context: &egui::Context, interface: &Interface) {
        let Some(left) = self.picture_frames.checked_sub(1) else { return };
        self.picture_frames = left;
        context.request_repaint();
        if left == PICTURE_FRAMES / 2 {
            let name = worker::file_name(&interface.report().status.name, "png");
            let (camera, corner) = interface.viewport();
            let save = move |screen: Arc<egui::ColorImage>| {
                // The window may have shrunk since.
                let size = USizeVec2::from(screen.resolution());
                let corner = corner.as_usizevec2().min(size - 1);
                let part = screen.region_by_pixels(corner.into(), camera.size.as_usizevec2().min(size - corner).into());
                page::save_picture(&name, part.width(), part.as_raw().into());
            };
            context.send_viewport_cmd(egui::ViewportCommand::Screenshot(egui::ScreenshotCallback::new(save)));
        }
    }
}

impl eframe::App for Screen {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        let (report, backends) =
            MAILBOX.with_borrow_mut(|mailbox| (mailbox.report.take(), worker::backends(mailbox.gpu.as_ref())));
        INTERFACE.with_borrow_mut(|interface| {
            match (interface.as_mut(), report) {
                (Some(interface), Some(report)) => interface.take(report),
                (None, report) => *interface = report.map(Interface::new),
                _ => {}
            }
            let Some(interface) = interface else { return };
            interface.hidden = HIDDEN.into();
            interface.backends = backends;
            self.backdrop.show(ui, interface);
            self.pass_on(interface);
            self.save_picture_if_due(ui.ctx(), interface);
        });
        ask_for_a_turn(ui.ctx());
    }

    fn clear_color(&self, visuals: &egui::Visuals) -> [f32; 4] {
        visuals.panel_fill.to_normalized_gamma_f32()
    }
}

/// Or says why the last is taking long.
fn ask_for_a_turn(context: &egui::Context) {
    let asked = MAILBOX.with_borrow_mut(|mailbox| {
        if mailbox.asked.is_none() && !(mailbox.is_at_rest && mailbox.orders.is_empty()) {
            mailbox.asked = Some(Instant::now());
            page::schedule_turn();
        }
        mailbox.asked
    });
    let Some(asked) = asked else { return };
    context.request_repaint_after(LONG_TURN);
    if asked.elapsed() >= LONG_TURN {
        let text = if suspension::is_compiling() { "Preparing the GPU's programs" } else { "Working" };
        let area = egui::Area::new(egui::Id::unique("wait")).anchor(egui::Align2::CENTER_CENTER, egui::Vec2::ZERO);
        area.interactable(false).show(context, |ui| {
            let label = egui::Label::new(format!("{text}… {} s", asked.elapsed().as_secs())).extend();
            egui::Frame::popup(ui.style()).inner_margin(14).show(ui, |ui| ui.add(label));
        });
    }
}
