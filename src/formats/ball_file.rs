//! The balls of one frame of a file, whatever its format.

use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use glam::{BVec2, DVec2};

use super::text_in::{cannot_read, open_text};
use super::{algs4, gsd_chunks, gsd_in, lammps_in, table_in, xyz_in};
use crate::memory::check_room;
use crate::scene::Imported;
use crate::{Ball, Error, Overrides, Result, Scene, World};

/// The format is told from this much of a file.
const HEAD_BYTES: u64 = 1 << 18;
/// Memory is checked each time that so many more balls have been read.
const BALLS_A_CHECK: usize = 1 << 18;

pub(super) const MOVES_ALONG_Z: &str = "the ball moves along z, and carom is two-dimensional";

/// A fault in a file: its line, if it has one, and what is wrong.
pub(super) type Fault = (Option<u64>, String);

pub(super) fn unreadable(error: impl ToString) -> Fault {
    (None, error.to_string())
}

pub(super) fn no_such_frame(wanted: u64, frames: u64) -> Fault {
    (None, format!("there is no frame {wanted}: the file has {frames}, counted from 0"))
}

/// What to add to a message about the last of so many frames.
pub(super) fn take_earlier(frames: u64) -> String {
    frames
        .checked_sub(2)
        .map(|whole| format!("; use the option `frame {whole}` for the last whole one"))
        .unwrap_or_default()
}

/// What to take from a ball file, and what to supply.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReadOptions {
    /// The frame of a trajectory, counted from 0; by default the last.
    pub frame: Option<u64>,
    /// The radius of every ball, for a file that has none.
    pub radius: Option<f64>,
}

impl ReadOptions {
    /// Radii must come from the file or from here. `lack` says where the file has none.
    pub(super) fn check_radii(&self, in_file: bool, lack: &str) -> Result<(), String> {
        match (in_file, self.radius) {
            (true, Some(_)) => Err("the file has radii of its own, so it takes no other".into()),
            (false, None) => Err(format!("{lack}; give all balls one with the option `radius`")),
            _ => Ok(()),
        }
    }
}

/// What a ball file holds.
#[derive(Clone, Debug, Default)]
pub struct BallFile {
    pub(super) path: PathBuf,
    pub(super) balls: Vec<Ball>,
    /// The line of each ball, in a text file.
    pub(super) lines: Vec<u32>,
    /// The file's own id of each ball that has one.
    pub(super) ids: Vec<u64>,
    /// The z of all balls.
    pub(super) plane: Option<f64>,
    pub(super) species: Vec<String>,
    pub(super) size: Option<DVec2>,
    pub(super) periodic: Option<BVec2>,
    /// It was written from a periodic box, but does not say which axes wrapped.
    pub(super) has_images: bool,
    /// What the user should know about how it was read.
    pub(super) notes: Vec<String>,
}

impl BallFile {
    /// Reads a table, extended XYZ, a LAMMPS dump, GSD or an algs4 table, whichever the file holds. Of a
    /// trajectory it takes this frame, counted from 0, or else the last.
    ///
    /// # Errors
    /// With the line and the cause, if the file cannot be read.
    pub fn read(path: &Path, frame: Option<u64>) -> Result<Self> {
        Self::read_with(path, &ReadOptions { frame, radius: None })
    }

    /// Like [`read`](Self::read), with more options.
    ///
    /// # Errors
    /// As for [`read`](Self::read).
    pub fn read_with(path: &Path, options: &ReadOptions) -> Result<Self> {
        let mut mark = [0; 8];
        // A pipe can be read only once, and holds no GSD.
        let has_mark =
            path.is_file() && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut mark)).is_ok();
        if has_mark && mark == gsd_chunks::MARK {
            return Self::finish(gsd_in::read(path, options), path);
        }
        Self::from_text(open_text(path)?, path, options)
    }

    /// Like [`read`](Self::read), from text. `path` names it in errors.
    ///
    /// # Errors
    /// With the line and the cause, if the text is not a ball file.
    pub fn parse(text: &str, path: &Path, frame: Option<u64>) -> Result<Self> {
        Self::from_text(text.as_bytes(), path, &ReadOptions { frame, radius: None })
    }

    /// Keeps no more than one frame in memory.
    pub(crate) fn from_text(mut source: impl BufRead, path: &Path, options: &ReadOptions) -> Result<Self> {
        let mut head = Vec::new();
        source.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(cannot_read(path))?;
        let text = head.as_slice().chain(source);
        let head = &String::from_utf8_lossy(&head);
        let is_in_frames = lammps_in::recognises(head) || xyz_in::recognises(head, path);
        let file = if is_in_frames && head.contains('\r') && !head.contains('\n') {
            Err(unreadable("its lines end in carriage returns alone; save it with Unix or Windows line ends"))
        } else if lammps_in::recognises(head) {
            lammps_in::parse(text, options)
        } else if xyz_in::recognises(head, path) {
            xyz_in::parse(text, options)
        } else if algs4::recognises(head) {
            algs4::parse(&std::io::read_to_string(text).map_err(cannot_read(path))?, options)
        } else {
            table_in::parse(head, text, options)
        };
        Self::finish(file, path)
    }

    fn finish(file: Result<Self, Fault>, path: &Path) -> Result<Self> {
        let file = file.and_then(Self::in_id_order);
        let file = file.map_err(|(line, message)| Error::File { path: path.into(), line, message })?;
        Ok(Self { path: path.into(), ..file })
    }

    pub(super) fn clear_frame(&mut self) {
        self.balls.clear();
        self.lines.clear();
        self.ids.clear();
        self.plane = None;
    }

    /// Adds a ball, whose position counts from the lower left corner. The file's box must be known by now.
    pub(super) fn push(&mut self, mut ball: Ball, z: f64, id: Option<u64>, line: Option<u64>) -> Result<(), Fault> {
        let index = self.balls.len();
        let fault = |message: String| (line, if line.is_some() { message } else { format!("ball {index}: {message}") });
        ball.validate().map_err(|error| fault(error.to_string()))?;
        if *self.plane.get_or_insert(z) != z {
            return Err(fault("z differs from ball to ball, and carom is two-dimensional".into()));
        }
        if let Some((size, periodic)) = self.own_box() {
            ball.position = DVec2::select(periodic, ball.position.rem_euclid(size), ball.position);
        }
        if index % BALLS_A_CHECK == BALLS_A_CHECK - 1 {
            check_room(index as u64).map_err(unreadable)?;
        }
        self.balls.push(ball);
        self.lines.extend(line.map(|line| line as u32));
        self.ids.extend(id);
        Ok(())
    }

    /// Sorts the balls by the file's own ids, if each has one.
    fn in_id_order(mut self) -> Result<Self, Fault> {
        let ids = std::mem::take(&mut self.ids);
        if ids.len() == self.balls.len() && !ids.is_sorted_by(|a, b| a < b) {
            let mut order: Vec<_> = (0..ids.len()).collect();
            order.sort_by_key(|&row| ids[row]);
            if let Some(pair) = order.windows(2).find(|pair| ids[pair[0]] == ids[pair[1]]) {
                return Err((Some(self.lines[pair[1]].into()), format!("the id {} comes twice", ids[pair[1]])));
            }
            (self.balls, self.lines) = order.iter().map(|&row| (self.balls[row], self.lines[row])).unzip();
        }
        Ok(self)
    }

    /// Puts the balls into a box. If they lie around the origin, the box is taken to be centred there.
    ///
    /// # Errors
    /// If the box is neither in the file nor in `overrides`, or a ball lies outside it.
    pub fn into_scene(self, overrides: &Overrides) -> Result<Scene> {
        self.into_scene_with_notes(overrides, &mut Vec::new())
    }

    /// Like [`into_scene`](Self::into_scene), and adds to `notes` what the user should know about the result.
    ///
    /// # Errors
    /// As for [`into_scene`](Self::into_scene).
    pub fn into_scene_with_notes(self, overrides: &Overrides, notes: &mut Vec<String>) -> Result<Scene> {
        let fault = |message: &str| Error::File { path: self.path.clone(), line: None, message: message.into() };
        if overrides.balls.is_some() || overrides.area_fraction.is_some() {
            return Err(fault(
                "a ball file fixes its balls, so the option `balls` and the option `area-fraction` do not apply",
            ));
        }
        if overrides.aspect.is_some() {
            return Err(fault("the option `aspect` does not apply to a ball file; use the option `box`"));
        }
        let size =
            overrides.size.or(self.size).ok_or_else(|| fault("the file has no box; give one with the option `box`"))?;
        if self.has_images && overrides.periodic.is_none() {
            return Err(fault("the file comes from a periodic box; give the option `periodic` or the option `walls`"));
        }
        let world = overrides.apply(World { periodic: self.periodic.unwrap_or(BVec2::FALSE), ..World::walled(size) });
        world.validate()?;
        let (balls, species) = self.into_balls(&world, notes)?;
        Ok(Scene { world, balls, species })
    }

    /// Moves balls that lie around the origin into the box. Axes along which they have been wrapped stay.
    fn centre_in(&mut self, world: &World) {
        let wrapped = self.own_box().map_or(BVec2::FALSE, |(_, periodic)| periodic);
        let shift = DVec2::select(wrapped, DVec2::ZERO, world.size / 2.0);
        let is_negative = |ball: &Ball| ball.position.min_element() < 0.0;
        let fits = |ball: &Ball| (ball.position.abs().cmple(shift) | wrapped).all();
        if self.balls.iter().any(is_negative) && self.balls.iter().all(fits) {
            self.balls.iter_mut().for_each(|ball| ball.position += shift);
            self.notes.push("the balls lie around the origin, and have been moved by half the box".into());
        }
    }
}

impl Imported for BallFile {
    fn own_box(&self) -> Option<(DVec2, BVec2)> {
        self.size.map(|size| (size, self.periodic.unwrap_or(BVec2::FALSE)))
    }

    fn into_balls(mut self, world: &World, notes: &mut Vec<String>) -> Result<(Vec<Ball>, Vec<String>)> {
        self.centre_in(world);
        for (index, ball) in self.balls.iter().enumerate() {
            ball.validate_in(world).map_err(|error| Error::File {
                path: self.path.clone(),
                line: self.lines.get(index).map(|&line| line.into()),
                message: error.to_string(),
            })?;
        }
        notes.extend(self.notes.iter().map(|note| format!("{}: {note}", self.path.display())));
        Ok((self.balls, self.species))
    }
}
