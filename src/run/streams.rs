//! Writes trajectories and the collision log on a thread of their own, while the simulation goes on.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, SyncSender, channel, sync_channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::state::{Place, RunState};
use super::{Files, LogOptions};
use crate::formats::output::{cannot_write, copy_mode, free_partial, kept_in, move_into_place, partial_name, resolved};
use crate::formats::{Bookmark, EventWriter, Format, Frame, FrameWriter};
use crate::{Collision, Error, Result, Snapshot};

/// What is written can be read, and survives a kill, after this long at most.
const SYNC_EVERY: Duration = Duration::from_secs(2);

impl Place {
    /// The partial name if a file has it, which is so until the run is complete.
    fn partial_path(&self) -> Option<PathBuf> {
        self.partial.map(|number| partial_name(&self.path, number)).filter(|path| path.exists())
    }

    pub fn working_path(&self) -> PathBuf {
        self.partial_path().unwrap_or_else(|| self.path.clone())
    }

    /// A new log with these options, or else a trajectory. If it would replace another, it takes a free partial name.
    fn start(name: &Path, log: Option<&LogOptions>) -> Result<Self> {
        let path = resolved(name);
        let partial = path.is_file().then(|| free_partial(&path));
        if let Some(working) = partial.map(|number| partial_name(&path, number)) {
            std::fs::File::create_new(&working).map_err(cannot_write(&working))?;
            copy_mode(&path, &working);
        }
        Ok(Self {
            path,
            is_log: log.is_some(),
            log: log.cloned().unwrap_or_default(),
            partial,
            bookmark: Bookmark::default(),
        })
    }
}

enum Message {
    Frame(Box<Frame>),
    Events(Vec<Collision>),
    Bookmarks(Sender<Vec<Bookmark>>),
}

enum Writer {
    Frames(FrameWriter),
    Log(EventWriter),
}

pub(super) struct Streams {
    /// One for each writer.
    places: Vec<Place>,
    /// `None` once the thread has been told to end.
    messages: Option<SyncSender<Message>>,
    /// Frames that have been written.
    spares: Receiver<Frame>,
    thread: Option<JoinHandle<Result<()>>>,
}

impl Streams {
    /// Carries on the files that the run has a place in, and starts the others.
    pub fn open(files: &Files, state: &RunState) -> Result<Self> {
        let mut names: Vec<_> = files.streams(state.plan.every.is_some()).collect();
        // No new file is made until the old ones are known to be right.
        names.sort_by_key(|name| state.place_of(name).is_none());
        let mut places = Vec::new();
        let mut writers = Vec::new();
        for name in names {
            let old = state.place_of(name);
            let log = (files.events.as_ref() == Some(name)).then_some(&state.plan.log);
            let mut place = old.cloned().map_or_else(|| Place::start(name, log), Ok)?;
            let partial = place.partial_path();
            place.partial = place.partial.filter(|_| partial.is_some());
            let path = partial.as_ref().unwrap_or(name);
            let bookmark = old.map(|place| place.bookmark);
            writers.push(match place.is_log {
                true => Writer::Log(EventWriter::open_with(path, bookmark, place.log.velocities)?),
                false => Writer::Frames(FrameWriter::open_as(Format::of(name)?, path, bookmark)?),
            });
            places.push(place);
        }
        // With no room for waiting messages, memory holds one frame being written and one being made.
        let (messages, inbox) = sync_channel(0);
        let (returns, spares) = channel();
        let thread = (!writers.is_empty()).then(|| std::thread::spawn(move || serve(&inbox, &returns, &mut writers)));
        Ok(Self { places, spares, messages: Some(messages), thread })
    }

    fn send(&mut self, message: Message) -> Result<()> {
        if self.places.is_empty() {
            return Ok(());
        }
        match self.messages.as_ref().map(|messages| messages.send(message)) {
            Some(Ok(())) => Ok(()),
            _ => Err(self.failure()),
        }
    }

    fn failure(&mut self) -> Error {
        self.end().err().unwrap_or_else(|| Error::Stalled("an output could not be written".into()))
    }

    /// Waits for the thread, and passes on its error.
    fn end(&mut self) -> Result<()> {
        self.messages = None;
        self.thread
            .take()
            .map_or(Ok(()), |thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }

    pub fn frame(&mut self, snapshot: &Snapshot) -> Result<()> {
        self.send(Message::Frame(Frame::reusing(self.spares.try_recv().ok(), snapshot).into()))
    }

    pub fn events(&mut self, collisions: Vec<Collision>) -> Result<()> {
        self.send(Message::Events(collisions))
    }

    /// Waits until everything so far is on the disk.
    pub fn places(&mut self) -> Result<Vec<Place>> {
        if self.places.is_empty() {
            return Ok(Vec::new());
        }
        let (reply, answer) = channel();
        self.send(Message::Bookmarks(reply))?;
        let bookmarks = answer.recv().map_err(|_| self.failure())?;
        self.places.iter_mut().zip(bookmarks).for_each(|(place, bookmark)| place.bookmark = bookmark);
        Ok(self.places.clone())
    }

    /// The name of each file that does not have it yet, and its partial name.
    pub fn partials(&self) -> impl Iterator<Item = (&Path, PathBuf)> {
        self.places.iter().filter_map(|place| Some((place.path.as_path(), place.partial_path()?)))
    }

    /// Closes the files, and gives them their names.
    pub fn complete(&mut self) -> Result<Vec<Place>> {
        self.end()?;
        for place in &mut self.places {
            if let Some(partial) = place.partial_path() {
                let moved = move_into_place(&partial, &place.path);
                moved.map_err(|error| cannot_write(&place.path)(kept_in(&partial, &error)))?;
            }
            place.partial = None;
        }
        Ok(self.places.clone())
    }
}

impl Drop for Streams {
    /// A run that fails still leaves whole rows and frames.
    fn drop(&mut self) {
        self.end().ok();
    }
}

fn bookmarks(writers: &mut [Writer]) -> Result<Vec<Bookmark>> {
    let bookmark = |writer: &mut Writer| match writer {
        Writer::Frames(writer) => writer.bookmark(),
        Writer::Log(writer) => writer.bookmark(),
    };
    writers.iter_mut().map(bookmark).collect()
}

fn serve(inbox: &Receiver<Message>, returns: &Sender<Frame>, writers: &mut [Writer]) -> Result<()> {
    // When the oldest thing that is not yet on the disk must be.
    let mut due: Option<Instant> = None;
    loop {
        let wait = due.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()));
        let message = if wait.is_zero() { Err(RecvTimeoutError::Timeout) } else { inbox.recv_timeout(wait) };
        let message = match message {
            Err(RecvTimeoutError::Disconnected) => return bookmarks(writers).map(drop),
            Err(RecvTimeoutError::Timeout) => Message::Bookmarks(channel().0),
            Ok(message) => message,
        };
        for writer in &mut *writers {
            match (writer, &message) {
                (Writer::Frames(writer), Message::Frame(frame)) => writer.append_if_later(frame)?,
                (Writer::Log(writer), Message::Events(collisions)) => writer.append(collisions)?,
                _ => {}
            }
        }
        due.get_or_insert_with(|| Instant::now() + SYNC_EVERY);
        match message {
            Message::Frame(frame) => drop(returns.send(*frame)),
            Message::Events(_) => {}
            Message::Bookmarks(reply) => {
                reply.send(bookmarks(writers)?).ok();
                due = None;
            }
        }
    }
}
