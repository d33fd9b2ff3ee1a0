//! Files that grow during a run, and that a resumed run carries on.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::growing_text::GrowingText;
#[cfg(feature = "files")]
use super::gsd_out;
use super::{PendingFile, table_out, xyz_out};
use crate::{Ball, Collision, Error, Result, Snapshot, World};

/// A format for frames of balls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Comma-separated rows.
    Csv,
    /// Tab-separated rows.
    Tsv,
    /// Extended XYZ.
    Xyz,
    /// HOOMD's binary format.
    Gsd,
}

impl Format {
    /// By the file's extension.
    ///
    /// # Errors
    /// If that is none of the formats'.
    pub fn of(path: &Path) -> Result<Self> {
        match super::extension(path).as_str() {
            "csv" => Ok(Self::Csv),
            "tsv" => Ok(Self::Tsv),
            "xyz" | "extxyz" => Ok(Self::Xyz),
            "gsd" if !cfg!(feature = "files") => {
                Err(Error::Invalid("this build of carom lacks the `files` feature, which writes GSD".into()))
            }
            "gsd" => Ok(Self::Gsd),
            _ => Err(Error::Invalid(format!("{}: balls are written as .csv, .tsv, .xyz or .gsd", path.display()))),
        }
    }
}

/// The balls at one time.
#[derive(Clone, Debug)]
pub struct Frame {
    pub(super) world: World,
    pub(super) time: f64,
    pub(super) ids: Vec<u32>,
    pub(super) balls: Vec<Ball>,
    pub(super) species: Vec<String>,
    /// It has a column for spin.
    pub(super) has_spin: bool,
}

impl Frame {
    /// The simulation as it is now.
    pub fn of(snapshot: &Snapshot) -> Self {
        Self::reusing(None, snapshot)
    }

    /// The same, in the memory of a frame that is no longer needed.
    pub fn reusing(spare: Option<Self>, snapshot: &Snapshot) -> Self {
        let mut balls = spare.map(|frame| frame.balls).unwrap_or_default();
        snapshot.copy_balls(&mut balls);
        let World { size, periodic, inertia, .. } = *snapshot.world();
        Self {
            world: World { periodic, inertia, ..World::walled(size) },
            time: snapshot.time(),
            ids: snapshot.ids(),
            balls,
            species: snapshot.species().into(),
            has_spin: snapshot.has_spin(),
        }
    }

    /// Whether the format of this file can hold the frame's numbers.
    pub(crate) fn check_fit(&self, path: &Path) -> Result<()> {
        match Format::of(path)? {
            #[cfg(feature = "files")]
            Format::Gsd => gsd_out::check_range(self).map_err(cannot_write(path)),
            _ => Ok(()),
        }
    }

    /// Writes a file with just this frame. It takes its name only once it is complete.
    ///
    /// # Errors
    /// If the extension names no format, or the file cannot be written.
    pub fn save(&self, path: &Path) -> Result<()> {
        let file = PendingFile::create(path)?;
        let sink = Sink::create(file.temporary_path(), Format::of(path)?).map_err(cannot_write(path))?;
        let mut writer = FrameWriter { path: path.into(), sink, frames: 0, time: None };
        writer.append(self)?;
        writer.bookmark()?;
        drop(writer);
        file.commit()
    }
}

/// How far a file had been written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bookmark {
    pub(crate) frames: u64,
    pub(crate) bytes: u64,
    /// A hash of the last bytes, or of GSD's last frame, so that no other file is ever carried on.
    pub(crate) tail: Option<u64>,
    /// That of the last frame.
    pub(crate) time: Option<f64>,
}

/// The file is another run's. That is a fault of the command, not of the disk.
const FOREIGN: io::ErrorKind = io::ErrorKind::AlreadyExists;

pub(super) fn not_ours() -> io::Error {
    io::Error::new(FOREIGN, "this is not the file that the checkpoint's run wrote; put that back, or name a new one")
}

pub(super) fn goes_on_differently() -> io::Error {
    let message = "it goes on past the checkpoint, and differs there from this run; name a new file, \
                   or repeat the command that wrote it";
    io::Error::new(FOREIGN, message)
}

fn cannot_write(path: &Path) -> impl Fn(io::Error) -> Error {
    |source| match source.kind() {
        FOREIGN => Error::File { path: path.into(), line: None, message: source.to_string() },
        _ => Error::Write { path: path.into(), source },
    }
}

type TextFile = BufWriter<GrowingText>;

/// A pipe or a device has no place to go back to.
fn carried_on(path: &Path, bookmark: Option<Bookmark>) -> Option<Bookmark> {
    bookmark.filter(|_| path.metadata().map_or(true, |found| found.is_file()))
}

fn resume_text(path: &Path, bookmark: Bookmark) -> io::Result<TextFile> {
    GrowingText::resume(path, bookmark.bytes, bookmark.tail).map(BufWriter::new)
}

fn text_bookmark(file: &mut TextFile) -> io::Result<Bookmark> {
    file.flush()?;
    let (bytes, tail) = file.get_mut().place()?;
    Ok(Bookmark { bytes, tail, ..Bookmark::default() })
}

enum Sink {
    Text(TextFile, Format),
    #[cfg(feature = "files")]
    Gsd(Box<gsd_out::Trajectory>),
}

impl Sink {
    fn create(path: &Path, format: Format) -> io::Result<Self> {
        Ok(match format {
            #[cfg(feature = "files")]
            Format::Gsd => Self::Gsd(gsd_out::Trajectory::create(path)?.into()),
            _ => Self::Text(BufWriter::new(GrowingText::create(path)?), format),
        })
    }

    fn resume(path: &Path, format: Format, bookmark: Bookmark) -> io::Result<Self> {
        Ok(match format {
            #[cfg(feature = "files")]
            Format::Gsd => Self::Gsd(gsd_out::Trajectory::resume(path, bookmark.frames, bookmark.tail)?.into()),
            _ => Self::Text(resume_text(path, bookmark)?, format),
        })
    }
}

/// Writes a trajectory, in constant memory.
pub struct FrameWriter {
    path: PathBuf,
    sink: Sink,
    frames: u64,
    time: Option<f64>,
}

impl FrameWriter {
    /// Starts a file in the format of its extension or, given a bookmark, carries it on from there.
    /// What the file holds beyond the bookmark stays, and the frames that follow must agree with it.
    ///
    /// # Errors
    /// If the file cannot be written, or is not the one that the bookmark came from.
    pub fn open(path: &Path, bookmark: Option<Bookmark>) -> Result<Self> {
        Self::open_as(Format::of(path)?, path, bookmark)
    }

    pub(crate) fn open_as(format: Format, path: &Path, bookmark: Option<Bookmark>) -> Result<Self> {
        let bookmark = carried_on(path, bookmark);
        let sink = bookmark.map_or_else(|| Sink::create(path, format), |at| Sink::resume(path, format, at));
        let Bookmark { frames, time, .. } = bookmark.unwrap_or_default();
        Ok(Self { path: path.into(), sink: sink.map_err(cannot_write(path))?, frames, time })
    }

    /// Adds a frame.
    ///
    /// # Errors
    /// If the file cannot be written, or has another frame in this place.
    pub fn append(&mut self, frame: &Frame) -> Result<()> {
        let first = self.frames == 0;
        let written = match &mut self.sink {
            Sink::Text(file, Format::Xyz) => xyz_out::frame(file, frame),
            Sink::Text(file, Format::Tsv) => table_out::frame(file, frame, b'\t', first),
            Sink::Text(file, _) => table_out::frame(file, frame, b',', first),
            #[cfg(feature = "files")]
            Sink::Gsd(_) if first && let Err(error) = gsd_out::check_range(frame) => Err(error),
            #[cfg(feature = "files")]
            Sink::Gsd(file) => file.append(self.frames, frame),
        };
        self.frames += 1;
        self.time = Some(frame.time);
        written.map_err(cannot_write(&self.path))
    }

    /// Adds a frame, unless the last one was of that very time.
    pub(crate) fn append_if_later(&mut self, frame: &Frame) -> Result<()> {
        if self.time == Some(frame.time) { Ok(()) } else { self.append(frame) }
    }

    /// Puts everything on the disk, where other programs can read it, and notes the place.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn bookmark(&mut self) -> Result<Bookmark> {
        let bookmark = match &mut self.sink {
            Sink::Text(file, _) => text_bookmark(file),
            #[cfg(feature = "files")]
            Sink::Gsd(file) => file.sync().map(|()| Bookmark { tail: file.latest, ..Bookmark::default() }),
        };
        Ok(Bookmark { frames: self.frames, time: self.time, ..bookmark.map_err(cannot_write(&self.path))? })
    }
}

/// Writes the collision log, as CSV.
pub struct EventWriter {
    path: PathBuf,
    file: TextFile,
    has_velocities: bool,
}

impl EventWriter {
    /// Starts the file or, given a bookmark, carries it on from there, as [`FrameWriter::open`] does.
    ///
    /// # Errors
    /// If the file cannot be written, or is not the one that the bookmark came from.
    pub fn open(path: &Path, bookmark: Option<Bookmark>) -> Result<Self> {
        Self::open_with(path, bookmark, false)
    }

    /// The same, with or without the columns for the normal, and for velocities and spins before and after.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn open_with(path: &Path, bookmark: Option<Bookmark>, has_velocities: bool) -> Result<Self> {
        let create = || {
            let mut file = BufWriter::new(GrowingText::create(path)?);
            file.write_all(table_out::events_header(has_velocities).as_bytes()).map(|()| file)
        };
        let file = carried_on(path, bookmark).map_or_else(create, |bookmark| resume_text(path, bookmark));
        Ok(Self { path: path.into(), file: file.map_err(cannot_write(path))?, has_velocities })
    }

    /// Adds a row for each collision.
    ///
    /// # Errors
    /// If the file cannot be written, or has other rows in this place.
    pub fn append(&mut self, collisions: &[Collision]) -> Result<()> {
        table_out::events(&mut self.file, collisions, self.has_velocities).map_err(cannot_write(&self.path))
    }

    /// Puts everything on the disk, and notes the place.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn bookmark(&mut self) -> Result<Bookmark> {
        text_bookmark(&mut self.file).map_err(cannot_write(&self.path))
    }
}
