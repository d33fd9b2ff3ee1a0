//! The window's files: their dialogs and names, pictures and films.

use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use glam::UVec2;
use rfd::{AsyncFileDialog, FileHandle};

use super::worker::Order;
use crate::formats::{Film, save_png};
use crate::interface::Poster;
use crate::player::session::{Command, Report};
use crate::render::Camera;
use crate::{Error, Gpu, Result};

/// No one dismisses a dialog as quickly as this, so there was none.
const LEAST_DIALOG_TIME: Duration = Duration::from_millis(250);
const NO_DIALOG: &str = "No file dialog came up: install xdg-desktop-portal or zenity. Meanwhile, S and P save in the \
    current folder, and `carom FILE` opens a file.";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FileKind {
    Scene,
    Checkpoint,
    Picture,
    Film,
}

impl FileKind {
    /// The first is the usual one.
    fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Scene => &["toml"],
            Self::Checkpoint => &["carom"],
            Self::Picture => &["png"],
            Self::Film => &["gif", "mp4"],
        }
    }

    /// A name in the current folder that no file has.
    pub fn unused_name(self) -> PathBuf {
        let names = (1..).map(|number| PathBuf::from(format!("carom-{number}.{}", self.extensions()[0])));
        names
            .take(1_000_000)
            .find(|path| !path.exists() && !path.with_extension("balls.csv").exists())
            .unwrap_or_default()
    }

    /// Adds the extension if the user has left it out. The dialog has not asked about replacing that file.
    fn complete(self, path: PathBuf) -> Result<PathBuf> {
        if self.extensions().contains(&crate::formats::extension(&path).as_str()) {
            return Ok(path);
        }
        let path = path.with_added_extension(self.extensions()[0]);
        crate::error::ensure!(!path.exists(), "{} exists already. To replace it, give its whole name.", path.display());
        Ok(path)
    }
}

/// Waits for the answer on another thread, so that the window goes on.
fn ask(
    dialog: impl Future<Output = Option<FileHandle>> + Send + 'static,
    orders: Sender<Order>,
    order: impl FnOnce(PathBuf) -> Result<Order> + Send + 'static,
) {
    let asked = Instant::now();
    std::thread::spawn(move || {
        let order = match pollster::block_on(dialog) {
            Some(file) => order(file.path().into()),
            None if asked.elapsed() < LEAST_DIALOG_TIME => Err(Error::Invalid(NO_DIALOG.into())),
            None => return,
        };
        orders.send(order.unwrap_or_else(|error| Order::Command(Command::Tell(Err(error))))).ok();
    });
}

pub(super) fn ask_to_open(orders: Sender<Order>) {
    let dialog = AsyncFileDialog::new().set_title("Open a scene, a ball file or a checkpoint");
    ask(dialog.pick_file(), orders, |path| Ok(Order::Command(Command::Load(path.to_string_lossy().into()))));
}

pub(super) fn ask_to_save(kind: FileKind, scene: &str, orders: Sender<Order>) {
    let name = Path::new(scene).with_extension(kind.extensions()[0]);
    let dialog = AsyncFileDialog::new().add_filter(kind.extensions().join(" or "), kind.extensions());
    let dialog = dialog.set_file_name(name.file_name().unwrap_or_default().to_string_lossy());
    ask(dialog.save_file(), orders, move |path| kind.complete(path).map(|path| Order::Save(kind, path)));
}

/// The window's camera without the room beside the box.
fn cropped(report: &Report) -> Camera {
    let camera = report.picture.camera();
    let with_margin = report.marks.box_size * camera.zoom + 0.04 * f64::from(camera.size.min_element());
    // The counter stands above the box.
    let least = UVec2::new(1, if report.marks.counter.is_some() { camera.size.y } else { 1 });
    Camera { size: camera.size.min(with_margin.ceil().as_uvec2()).max(least), ..camera }
}

pub(super) fn save_picture(gpu: &Gpu, report: &Report, path: &Path) -> Result<()> {
    let camera = cropped(report);
    let mut poster = Poster::new(gpu, camera.size, report.picture.theme(), (&report.view, &report.marks), None)?;
    save_png(path, camera.size, &poster.draw(&report.picture, camera, &report.marks)?)
}

/// A film of what the window plays, with the caption and the clock.
pub(super) struct Recording {
    film: Film,
    poster: Poster,
    path: PathBuf,
    frames: u32,
    /// The clock in the last frame.
    time: Option<f64>,
}

impl Recording {
    const RATE: u32 = 25;
    pub const FRAME: Duration = Duration::from_millis(1000 / Self::RATE as u64);
    /// A GIF is slow to encode, and large.
    const SIZES: [UVec2; 2] = [UVec2::new(1280, 720), UVec2::new(768, 432)];

    pub fn start(gpu: &Gpu, report: &Report, path: &Path) -> Result<Self> {
        let size = Self::SIZES[usize::from(crate::formats::extension(path) == "gif")];
        let poster =
            Poster::new(gpu, size, report.picture.theme(), (&report.view, &report.marks), Some(report.status.speed))?;
        Ok(Self { film: Film::start(path, size, Self::RATE)?, poster, path: path.into(), frames: 0, time: None })
    }

    pub fn seconds(&self) -> f64 {
        f64::from(self.frames) / f64::from(Self::RATE)
    }

    /// Adds a frame, unless the clock stands still.
    pub fn add(&mut self, report: &Report) -> Result<()> {
        if self.time.replace(report.status.time) == self.time {
            return Ok(());
        }
        let seen = cropped(report);
        let size = self.poster.room();
        let camera = Camera { size, zoom: seen.zoom * (size.as_dvec2() / seen.size.as_dvec2()).min_element(), ..seen };
        self.frames += 1;
        self.film.add(self.poster.draw(&report.picture, camera, &report.marks)?)
    }

    pub fn finish(self) -> Result<PathBuf> {
        self.film.finish().map(|()| self.path)
    }
}
