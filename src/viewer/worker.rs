//! The simulation's thread: gives a [`Session`] the clock, the files and the interface's commands.
//!
//! It works out a frame whenever the window has taken the last one. So the display sets the pace, no timer has to be
//! exact, and a window that is paused or hidden costs nothing.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use super::files::{FileKind, Recording, save_picture};
use crate::formats::Checkpoint;
use crate::player::session::{Command, Report, Session};
use crate::{Gpu, Result};

/// Where nothing waits for the display, frames come no faster than this.
const SHORTEST_FRAME: Duration = Duration::from_millis(8);
/// How long to simulate before posting a report. A scene too heavy for this slows its clock.
const SLICE: Duration = Duration::from_millis(30);
/// How often a scene's files are looked at while nothing else happens.
const WATCH: Duration = Duration::from_millis(400);
/// Time that is lost beyond this, as when the machine sleeps, is not made up for.
const LONGEST_FRAME: Duration = Duration::from_millis(100);

pub(super) enum Order {
    Command(Command),
    /// The window has taken the last report.
    NextFrame,
    /// Writes the present, or starts a film.
    Save(FileKind, PathBuf),
    StopFilm,
    Quit,
}

/// A report, and the seconds of film so far.
pub(super) type Posting = (Report, Option<f64>);

/// The window's end.
pub(super) struct Link {
    pub orders: Sender<Order>,
    pub postings: Receiver<Posting>,
    thread: Option<JoinHandle<()>>,
}

impl Drop for Link {
    /// Waits for the thread: a driver may crash if the process ends while it is still in use.
    fn drop(&mut self) {
        self.orders.send(Order::Quit).ok();
        self.thread.take().map(JoinHandle::join);
    }
}

/// Each file's path, and when it was last saved.
type Stamps = Vec<(PathBuf, Option<SystemTime>)>;

fn stamps(paths: &[PathBuf]) -> Stamps {
    paths.iter().map(|path| (path.clone(), std::fs::metadata(path).and_then(|found| found.modified()).ok())).collect()
}

pub(super) struct Worker {
    session: Session,
    /// For pictures and films.
    gpu: Gpu,
    stamps: Stamps,
    recording: Option<Recording>,
}

impl Worker {
    /// `wake` tells the window of a posting.
    pub fn spawn(session: Session, gpu: Gpu, wake: impl Fn() + Send + 'static) -> Link {
        let (orders, inbox) = channel();
        let (outbox, postings) = channel();
        let mut worker = Self { stamps: stamps(session.inputs()), session, gpu, recording: None };
        let thread = std::thread::spawn(move || {
            worker.serve(&inbox, |posting| outbox.send(posting).into_iter().for_each(|()| wake()));
            worker.stop_film();
        });
        Link { orders, postings, thread: Some(thread) }
    }

    fn serve(&mut self, inbox: &Receiver<Order>, post: impl Fn(Posting)) {
        let mut is_wanted = true;
        let mut has_news = true;
        // When the last frame began, if the clock has run since.
        let mut last: Option<Instant> = None;
        loop {
            let is_due = is_wanted && (has_news || self.session.player().is_busy());
            let first = match inbox.recv_timeout(if is_due { Duration::ZERO } else { WATCH }) {
                Err(RecvTimeoutError::Disconnected) => return,
                first => first.ok(),
            };
            let mut commands = Vec::new();
            for order in first.into_iter().chain(inbox.try_iter()) {
                has_news |= !matches!(order, Order::NextFrame);
                match order {
                    Order::Command(command) => commands.push(command),
                    Order::NextFrame => is_wanted = true,
                    Order::Save(kind, path) => {
                        self.session.carry_out(commands.drain(..));
                        let outcome = self.save(kind, &path);
                        commands.push(Command::Tell(outcome));
                    }
                    Order::StopFilm => self.stop_film(),
                    Order::Quit => return,
                }
            }
            self.session.carry_out(commands);
            has_news |= self.reload_if_saved();
            if is_wanted && (has_news || self.session.player().is_busy()) {
                let shortest = if self.recording.is_some() { Recording::FRAME } else { SHORTEST_FRAME };
                std::thread::sleep(last.map_or(Duration::ZERO, |last| shortest.saturating_sub(last.elapsed())));
                let elapsed =
                    last.replace(Instant::now()).map_or(Duration::ZERO, |last| last.elapsed().min(LONGEST_FRAME));
                match self.frame(elapsed) {
                    Ok(report) => {
                        post((report, self.recording.as_ref().map(Recording::seconds)));
                        is_wanted = false;
                    }
                    Err(error) => self.session.carry_out([Command::Tell(Err(error))]),
                }
                has_news = false;
                last.take_if(|_| !self.session.player().is_busy());
            }
        }
    }

    fn reload_if_saved(&mut self) -> bool {
        let old = std::mem::replace(&mut self.stamps, stamps(self.session.inputs()));
        let is_saved = old.iter().any(|old| self.stamps.iter().any(|new| new.0 == old.0 && new.1 != old.1));
        self.session.carry_out(is_saved.then_some(Command::Reload));
        is_saved
    }

    /// A film's frames are evenly spaced, however long they take.
    fn frame(&mut self, elapsed: Duration) -> Result<Report> {
        let seconds = if self.recording.is_some() { Recording::FRAME } else { elapsed }.as_secs_f64();
        let slice = if self.recording.is_some() { 30 * SLICE } else { SLICE };
        self.session.tick(seconds, Some(Instant::now() + slice));
        let report = self.session.report()?;
        if let Some(Err(error)) = self.recording.as_mut().map(|recording| recording.add(&report)) {
            self.recording = None;
            self.session.carry_out([Command::Tell(Err(error))]);
            return self.session.report();
        }
        Ok(report)
    }

    fn save(&mut self, kind: FileKind, path: &Path) -> Result<String> {
        let present = self.session.player().simulation().snapshot()?;
        match kind {
            FileKind::Scene => {
                self.session.presentation().save_scene(present, path)?;
                self.session.mark_saved();
                // The scene's own file need not be opened again.
                self.stamps.clear();
            }
            FileKind::Checkpoint => Checkpoint::write(path, present, &[])?,
            FileKind::Picture => save_picture(&self.gpu, &self.session.report()?, path)?,
            FileKind::Film => {
                self.recording = Some(Recording::start(&self.gpu, &self.session.report()?, path)?);
                return Ok("Recording whatever plays.".into());
            }
        }
        Ok(format!("Saved {}", path.display()))
    }

    fn stop_film(&mut self) {
        let outcome = self.recording.take().map(Recording::finish);
        self.session
            .carry_out(outcome.map(|outcome| Command::Tell(outcome.map(|path| format!("Saved {}", path.display())))));
    }
}
