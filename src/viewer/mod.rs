//! The desktop's window. The session runs on a thread of its own, so no scene can freeze the interface.

mod files;
mod screen;
mod worker;

use std::sync::Arc;
use std::time::{Duration, Instant};

use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::{StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop, EventLoopProxy};
use winit::window::{Fullscreen, Window, WindowId};

use self::files::{FileKind, ask_to_open, ask_to_save};
use self::screen::Screen;
use self::worker::{Link, Order, Worker};
use crate::interface::{Action, Interface};
use crate::player::session::{Command, Loaded, Loader, Session};
use crate::{Backend, Error, Gpu, Options, Result};

/// Why no window could be opened.
pub(crate) struct Unavailable(pub String);

/// Shows the scene until the window is closed.
pub(crate) fn show(first: Loaded, loader: Loader, options: Options) -> Result<Result<(), Unavailable>> {
    let Ok(event_loop) = EventLoop::new() else { return Ok(Err(Unavailable("there is no display".into()))) };
    let mut viewer = Viewer {
        waiting: Some((first, loader, options)),
        waker: event_loop.create_proxy(),
        live: None,
        outcome: Ok(()),
    };
    event_loop.run_app(&mut viewer).map_err(Gpu::error)?;
    match viewer.outcome {
        Err(error @ Error::NoAdapter) => Ok(Err(Unavailable(error.to_string()))),
        outcome => outcome.map(Ok),
    }
}

struct Viewer {
    waiting: Option<(Loaded, Loader, Options)>,
    waker: EventLoopProxy<()>,
    live: Option<Live>,
    outcome: Result<()>,
}

struct Live {
    link: Link,
    screen: Screen,
    interface: Interface,
    /// The adapter that the user chose.
    wanted: Option<Gpu>,
}

impl Live {
    fn order(&self, order: Order) {
        self.link.orders.send(order).ok();
    }

    /// Returns how soon the interface wants another frame.
    fn redraw(&mut self, event_loop: &ActiveEventLoop) -> Result<Duration> {
        let Some(frame) = self.screen.next_frame()? else { return Ok(Duration::MAX) };
        let posting = self.link.postings.try_recv().ok();
        let is_new = posting.is_some();
        if let Some((report, recorded)) = posting {
            self.interface.take(report);
            self.interface.recorded = recorded;
        }
        let output = self.screen.run(&mut self.interface);
        self.pass_on(event_loop);
        // The next frame is worked out while this one is drawn.
        if is_new {
            self.order(Order::NextFrame);
        }
        self.screen.draw(frame, &self.interface, output)
    }

    fn pass_on(&mut self, event_loop: &ActiveEventLoop) {
        std::mem::take(&mut self.interface.commands)
            .into_iter()
            .for_each(|command| self.order(Order::Command(command)));
        for request in std::mem::take(&mut self.interface.requests) {
            let save = |kind: FileKind| self.order(Order::Save(kind, kind.unused_name()));
            let save_as = |kind| ask_to_save(kind, &self.interface.report().status.name, self.link.orders.clone());
            let window = self.screen.window();
            match request {
                Action::Open => ask_to_open(self.link.orders.clone()),
                Action::SaveAs => save_as(FileKind::Scene),
                Action::PictureAs => save_as(FileKind::Picture),
                Action::Film if self.interface.recorded.is_some() => self.order(Order::StopFilm),
                Action::Film => save_as(FileKind::Film),
                Action::SaveScene => save(FileKind::Scene),
                Action::SaveCheckpoint => save(FileKind::Checkpoint),
                Action::SavePicture => save(FileKind::Picture),
                Action::FullScreen => {
                    window.set_fullscreen(window.fullscreen().xor(Some(Fullscreen::Borderless(None))))
                }
                Action::Quit => event_loop.exit(),
                _ => {}
            }
        }
    }
}

impl Viewer {
    fn open(&mut self, event_loop: &ActiveEventLoop) -> Result<()> {
        let Some((first, loader, mut options)) = self.waiting.take() else { return Ok(()) };
        let attributes = Window::default_attributes()
            .with_title("carom")
            .with_inner_size(LogicalSize::new(1280, 720))
            .with_min_inner_size(LogicalSize::new(360, 360));
        let window = Arc::new(event_loop.create_window(attributes).map_err(Gpu::error)?);
        let wanted = options.gpu.clone();
        let screen = Screen::open(event_loop, window, wanted.as_ref())?;
        // With a device and threads of its own, the simulation never holds up the drawing.
        options.gpu = Some(wanted.clone().map_or_else(|| Gpu::open(screen.adapter()), Ok)?);
        options.threads.get_or_insert(rayon::current_num_threads());
        if options.backend == Backend::Auto {
            options.backend = Backend::Gpu;
        }
        let mut session = Session::new(first, loader, options, Some(screen.gpu()))?;
        let interface = Interface::new(session.report()?);
        let waker = self.waker.clone();
        let link = Worker::spawn(session, screen.gpu().clone(), move || waker.send_event(()).unwrap_or_default());
        self.live = Some(Live { link, screen, interface, wanted });
        Ok(())
    }

    fn handle(&mut self, event_loop: &ActiveEventLoop, event: &WindowEvent) -> Result<()> {
        let Some(live) = &mut self.live else { return Ok(()) };
        match event {
            WindowEvent::CloseRequested => {
                live.interface.act(Action::Quit);
                live.pass_on(event_loop);
                self.redraw();
            }
            WindowEvent::DroppedFile(path) => {
                live.order(Order::Command(Command::Load(path.to_string_lossy().into())));
                live.order(Order::Command(Command::Settle));
            }
            WindowEvent::KeyboardInput { is_synthetic: true, .. } => {}
            WindowEvent::RedrawRequested => match live.redraw(event_loop) {
                Ok(again) => event_loop.set_control_flow(
                    Instant::now().checked_add(again).map_or(ControlFlow::Wait, ControlFlow::WaitUntil),
                ),
                // The simulation is on another thread, and outlives any device.
                Err(_) if live.screen.has_drawn() => {
                    let Live { link, screen, interface, wanted } = self.live.take().expect("seen above");
                    let screen = Screen::open(event_loop, screen.into_window(), wanted.as_ref())?;
                    self.live = Some(Live { link, screen, interface, wanted });
                    self.redraw();
                }
                Err(error) => return Err(error),
            },
            _ => live.screen.take_input(event),
        }
        Ok(())
    }

    fn redraw(&self) {
        self.live.iter().for_each(|live| live.screen.window().request_redraw());
    }

    fn settle(&mut self, event_loop: &ActiveEventLoop, outcome: Result<()>) {
        if outcome.is_err() {
            self.outcome = outcome;
            event_loop.exit();
        }
    }
}

impl ApplicationHandler for Viewer {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let outcome = self.open(event_loop);
        self.settle(event_loop, outcome);
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let outcome = self.handle(event_loop, &event);
        self.settle(event_loop, outcome);
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.live = None;
    }

    fn user_event(&mut self, _: &ActiveEventLoop, (): ()) {
        self.redraw();
    }

    fn new_events(&mut self, event_loop: &ActiveEventLoop, cause: StartCause) {
        if matches!(cause, StartCause::ResumeTimeReached { .. }) {
            event_loop.set_control_flow(ControlFlow::Wait);
            self.redraw();
        }
    }
}
