//! Gives a [`Session`] the clock, the files and the interface's commands, in turns between frames.
//!
//! Only a frame asks for a turn, so a page that is paused or hidden costs nothing.

use std::cell::RefCell;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use carom::formats::Checkpoint;
use carom::player::session::{Command, OpenedFiles, Report, Session};
use carom::{Backend, Error, Gpu, Options, Result, Simulation};
use eframe::egui;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::js_sys::Uint8Array;
use web_time::{Duration, Instant};

use crate::address::{self, Address, FIRST_SCENE};
use crate::{page, suspension};

/// How long to simulate between two frames. A scene too heavy for this slows its clock.
const SLICE: Duration = Duration::from_millis(20);
/// Time that is lost beyond this, as in a hidden tab, is not made up for.
const LONGEST_FRAME: Duration = Duration::from_millis(100);

pub enum Order {
    Command(Command),
    Open(Vec<(String, Vec<u8>)>),
    SaveScene,
    SaveCheckpoint,
    Share,
    LeaveGpu,
}

/// What the screen and the worker pass each other. Neither keeps it borrowed.
#[derive(Default)]
pub struct Mailbox {
    /// The first screen's, if it can compute.
    pub gpu: Option<Gpu>,
    pub context: Option<egui::Context>,
    pub orders: Vec<Order>,
    pub report: Option<Report>,
    /// When the turn that is under way was asked for.
    pub asked: Option<Instant>,
    /// A turn without orders would change nothing.
    pub is_at_rest: bool,
}

thread_local! {
    pub static MAILBOX: RefCell<Mailbox> = RefCell::default();
    static WORKER: RefCell<Option<Worker>> = const { RefCell::new(None) };
}

pub fn order(order: Order) {
    MAILBOX.with_borrow_mut(|mailbox| {
        mailbox.orders.push(order);
        mailbox.context.iter().for_each(egui::Context::request_repaint);
    });
}

/// Those that the page can run.
pub fn backends(gpu: Option<&Gpu>) -> Vec<Backend> {
    [Backend::Gpu, Backend::GpuResident, Backend::Cpu]
        .into_iter()
        .filter(|backend| gpu.is_some() || !backend.needs_gpu())
        .collect()
}

/// Shows a notice.
#[wasm_bindgen]
pub fn tell(text: String, is_error: bool) {
    order(Order::Command(Command::Tell(if is_error { Err(Error::Invalid(text)) } else { Ok(text) })));
}

/// Opens files that were chosen together.
#[wasm_bindgen]
pub fn open(names: Vec<String>, contents: Vec<Uint8Array>) {
    order(Order::Open(names.into_iter().zip(contents.iter().map(Uint8Array::to_vec)).collect()));
}

/// Carries out the orders, plays, and posts a report. The page calls it through `WebAssembly.promising`.
#[wasm_bindgen]
pub fn turn() {
    suspension::suspendable(|| {
        WORKER.with_borrow_mut(|worker| {
            let worker = worker.get_or_insert_with(|| Worker::start().expect("the first scene runs on cpu"));
            worker.obey(MAILBOX.with_borrow_mut(|mailbox| std::mem::take(&mut mailbox.orders)));
            let report = worker.frame().map_err(|error| order(Order::Command(Command::Tell(Err(error))))).ok();
            MAILBOX.with_borrow_mut(|mailbox| {
                mailbox.report = report;
                mailbox.asked = None;
                mailbox.is_at_rest = !worker.session.player().is_busy();
                mailbox.context.iter().for_each(egui::Context::request_repaint);
            });
        });
    });
}

/// A file name for the scene of this name.
pub fn file_name(scene: &str, extension: &str) -> String {
    let stem = Path::new(scene).file_stem().and_then(|stem| stem.to_str());
    format!("{}.{extension}", stem.unwrap_or("carom"))
}

struct Worker {
    session: Session,
    files: Arc<Mutex<OpenedFiles>>,
    gpu: Option<Gpu>,
    /// The backend that the worker has chosen, until the user chooses one.
    automatic: Option<Backend>,
    /// When the last frame began, if the clock has run since.
    last: Option<Instant>,
}

impl Worker {
    /// Whatever is wrong with the address becomes a notice.
    fn start() -> Result<Self> {
        let address = Address::of_page();
        let (first, fault) = match address.scene() {
            Ok(first) => (first, None),
            Err(error) => (OpenedFiles::default().load(FIRST_SCENE, None)?, Some(error)),
        };
        let gpu = MAILBOX.with_borrow(|mailbox| mailbox.gpu.clone());
        let files = Arc::<Mutex<OpenedFiles>>::default();
        let opened = Arc::clone(&files);
        let loader = move |name: &str, balls| opened.lock().unwrap_or_else(PoisonError::into_inner).load(name, balls);
        let options = Options { gpu: gpu.clone(), ..Backend::Cpu.into() };
        let session = Session::new(first, Box::new(loader), options, gpu.as_ref())?;
        let mut worker = Self { session, files, gpu, automatic: Some(Backend::Cpu), last: None };
        // The scene shows while a GPU's shaders are compiled.
        let backend = address.backend().map(|name| worker.command_for_backend(&name));
        let report = worker.session.report()?;
        MAILBOX.with_borrow_mut(|mailbox| mailbox.report = Some(report));
        backend.into_iter().chain(fault.map(|fault| Command::Tell(Err(fault)))).map(Order::Command).for_each(order);
        Ok(worker)
    }

    fn command_for_backend(&self, name: &str) -> Command {
        let offered = backends(self.gpu.as_ref());
        let names: Vec<_> = offered.iter().map(Backend::to_string).collect();
        match names.iter().position(|offered| offered == name) {
            Some(index) => Command::Backend(offered[index]),
            None => {
                let names = names.join(", ");
                Command::Tell(Err(Error::Invalid(format!(
                    "The address names a backend that this browser lacks. It has: {names}."
                ))))
            }
        }
    }

    fn obey(&mut self, orders: Vec<Order>) {
        let mut commands = Vec::new();
        for order in orders {
            match order {
                Order::Command(command) => {
                    self.automatic.take_if(|_| matches!(command, Command::Backend(_)));
                    commands.push(command);
                }
                Order::Open(files) => {
                    let name = self.files.lock().unwrap_or_else(PoisonError::into_inner).add(files);
                    commands.extend(name.map(Command::Load).into_iter().chain([Command::Settle]));
                }
                Order::LeaveGpu => {
                    self.automatic = None;
                    let notice = "The GPU was lost, and the CPU carries on. Reload the page to compute on it again.";
                    commands.extend(
                        self.gpu
                            .take()
                            .map(|_| [Command::Backend(Backend::Cpu), Command::Tell(Ok(notice.into()))])
                            .into_iter()
                            .flatten(),
                    );
                }
                Order::SaveScene | Order::SaveCheckpoint | Order::Share => {
                    self.session.carry_out(commands.drain(..));
                    commands.extend(self.export(&order).err().map(|error| Command::Tell(Err(error))));
                }
            }
        }
        self.session.carry_out(commands);
        let fastest = self.fastest(self.session.player().simulation());
        if self.automatic.as_mut().is_some_and(|chosen| std::mem::replace(chosen, fastest) != fastest) {
            self.session.carry_out([Command::Backend(fastest)]);
        }
    }

    fn fastest(&self, simulation: &Simulation) -> Backend {
        let is_real = self.gpu.as_ref().is_some_and(|gpu| !gpu.is_software());
        let pays = simulation.ball_count() >= Gpu::LEAST_BALLS && Backend::GpuResident.supports(simulation.world());
        if is_real && pays { Backend::GpuResident } else { Backend::Cpu }
    }

    fn export(&mut self, order: &Order) -> Result<()> {
        let name = |extension| file_name(self.session.name(), extension);
        match order {
            Order::SaveScene => page::save_file(&name("toml"), self.session.scene_text()?.into_bytes()),
            Order::SaveCheckpoint => {
                page::save_file(
                    &name("carom"),
                    Checkpoint::to_bytes(self.session.player().simulation().snapshot()?, &[])?,
                );
            }
            _ => page::share(&address::fragment(&self.session.shared()?)?),
        }
        self.session.mark_saved();
        Ok(())
    }

    fn frame(&mut self) -> Result<Report> {
        let elapsed =
            self.last.replace(Instant::now()).map_or(Duration::ZERO, |last| last.elapsed().min(LONGEST_FRAME));
        self.session.tick(elapsed.as_secs_f64(), Some(Instant::now() + SLICE));
        let report = self.session.report()?;
        let player = self.session.player();
        self.last.take_if(|_| !player.is_busy());
        let hash = if player.is_busy() { None } else { Some(player.simulation().snapshot()?.state_hash()) };
        publish(&report, hash);
        Ok(report)
    }
}

/// A canvas says nothing to a screen reader or a script.
fn publish(Report { view, status, .. }: &Report, hash: Option<u64>) {
    page::describe(&view.title, status.notice.as_ref().map_or("", |notice| &notice.text));
    let check = status.agreement.map(|check| {
        format!("{} {} {}", check.backend, if check.agrees { "agrees" } else { "differs" }, check.collisions)
    });
    for (key, value) in [
        ("scene", status.name.clone()),
        ("backend", status.backend.to_string()),
        ("balls", status.balls.to_string()),
        ("time", status.time.to_string()),
        ("hash", hash.map(|hash| format!("{hash:016x}")).unwrap_or_default()),
        ("check", check.unwrap_or_default()),
        ("unsaved", status.has_unsaved_work.to_string()),
    ] {
        page::publish(key, &value);
    }
}
