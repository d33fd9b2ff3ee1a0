//! Writes GSD files of the `hoomd` schema.

use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use bytemuck::cast_slice;
use hoomd_gsd::file_layer::{GsdFile, Mode, WriteError};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Frame;
use super::gsd_chunks::{Chunks, ENTRY_BYTES, PERIODIC};
use super::stream::{goes_on_differently, not_ours};
use crate::{Ball, World};

/// What tells one frame from another.
const MOTION: [&str; 3] = ["particles/position", "particles/velocity", "log/time"];
/// Readers take what a frame lacks from the first one, so these are written again only once balls have
/// been added or removed.
const CONSTANTS: [&str; 3] = ["particles/typeid", "particles/mass", "particles/diameter"];

/// The crate's own message leaves out the system's, such as that the disk is full.
fn fault(error: impl std::error::Error + 'static) -> io::Error {
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    io::Error::other(causes.last().map(ToString::to_string).unwrap_or_default())
}

fn hash(arrays: [&[u8]; 3]) -> u64 {
    arrays.into_iter().fold(0, |seed, bytes| xxh3_64_with_seed(bytes, seed))
}

/// The hash of three arrays of a frame in a file, if it has them.
fn stored_hash(chunks: &Chunks, frame: u64, names: [&str; 3]) -> Option<u64> {
    let [a, b, c] = names.map(|name| chunks.bytes(chunks.find(frame, name)?).ok());
    Some(hash([&a?, &b?, &c?]))
}

/// The entries of the index that follow the last whole frame, in a file that has a frame.
fn half_listed(chunks: &Chunks) -> std::ops::Range<usize> {
    let last = chunks.frames() - 1;
    let entries = chunks.entries(last);
    let start = if stored_hash(chunks, last, MOTION).is_some() { entries.end } else { entries.start };
    start..entries.end + usize::from(chunks.is_torn)
}

pub(super) struct Trajectory {
    file: GsdFile,
    /// What the file held when it was opened.
    stored: Option<Chunks>,
    /// The hash of the first frame's [`CONSTANTS`].
    constants: Option<u64>,
    /// That of the latest frame's [`MOTION`].
    pub latest: Option<u64>,
}

impl Trajectory {
    pub fn create(path: &Path) -> io::Result<Self> {
        let file = GsdFile::create(path, concat!("carom ", env!("CARGO_PKG_VERSION")), "hoomd", (1, 4));
        Ok(Self { file: file.map_err(fault)?, stored: None, constants: None, latest: None })
    }

    /// Opens a file that must have at least these `frames`, the last of them with this hash.
    pub fn resume(path: &Path, frames: u64, latest: Option<u64>) -> io::Result<Self> {
        let mut stored = Chunks::open(path).map_err(|_| not_ours())?;
        let found = frames.checked_sub(1).and_then(|last| stored_hash(&stored, last, MOTION));
        if frames > 0 && (found.is_none() || latest.is_some() && found != latest) {
            return Err(not_ours());
        }
        // A kill in the middle of writing the index lists only part of the last frame, or tears an entry.
        if let Some(entries) = (frames > 0).then(|| half_listed(&stored)).filter(|entries| !entries.is_empty()) {
            let mut file = std::fs::File::options().write(true).open(path)?;
            file.seek(SeekFrom::Start(stored.index_location + entries.start as u64 * ENTRY_BYTES))?;
            file.write_all(&vec![0; entries.len() * ENTRY_BYTES as usize])?;
            stored = Chunks::open(path)?;
        }
        Ok(Self {
            file: GsdFile::open(path, Mode::Write).map_err(fault)?,
            constants: stored_hash(&stored, 0, CONSTANTS),
            stored: Some(stored),
            latest: found,
        })
    }

    /// Frames can be read only once this has listed them in the index.
    pub fn sync(&mut self) -> io::Result<()> {
        self.file.sync_all().map_err(fault)
    }

    /// Adds the frame with this index or, if the file has one already, checks that it is the same.
    pub fn append(&mut self, index: u64, frame: &Frame) -> io::Result<()> {
        let arrays = Arrays::of(frame);
        let motion = hash([cast_slice(&arrays.positions), cast_slice(&arrays.velocities), &frame.time.to_le_bytes()]);
        self.latest = Some(motion);
        if let Some(stored) = self.stored.as_ref().filter(|stored| index < stored.frames()) {
            return if stored_hash(stored, index, MOTION) == Some(motion) {
                Ok(())
            } else {
                Err(goes_on_differently())
            };
        }
        let constants = hash([cast_slice(&arrays.types), cast_slice(&arrays.masses), cast_slice(&arrays.diameters)]);
        let with_constants = self.constants != Some(constants);
        if index == 0 {
            self.constants = Some(constants);
        }
        arrays.write(&mut self.file, index, frame, with_constants).map_err(fault)?;
        self.file.end_frame().map_err(fault)
    }
}

fn moment_of_inertia(world: &World, ball: &Ball) -> f64 {
    world.inertia * ball.mass * ball.radius * ball.radius
}

/// Whether 32-bit floats can hold the frame.
pub(super) fn check_range(frame: &Frame) -> io::Result<()> {
    let sizes = frame.balls.iter().flat_map(|ball| [ball.mass, ball.radius]).chain(frame.world.size.to_array());
    let fastest = frame.balls.iter().map(|ball| ball.velocity.length()).fold(0.0, f64::max);
    let spinning = frame.balls.iter().filter(|_| frame.has_spin);
    let inertias = spinning.clone().map(|ball| moment_of_inertia(&frame.world, ball));
    let most_spin =
        spinning.map(|ball| 2.0 * moment_of_inertia(&frame.world, ball) * ball.spin.abs()).fold(0.0, f64::max);
    if sizes
        .chain(inertias)
        .chain([fastest, most_spin].into_iter().filter(|most| *most > 0.0))
        .all(|value| (value as f32).is_normal())
    {
        return Ok(());
    }
    Err(io::Error::other("GSD holds only numbers from 1e-38 to 1e38; write .xyz or .csv, or change the units"))
}

#[derive(Default)]
struct Arrays {
    positions: Vec<[f32; 3]>,
    velocities: Vec<[f32; 3]>,
    images: Vec<[i32; 3]>,
    types: Vec<u32>,
    masses: Vec<f32>,
    diameters: Vec<f32>,
    /// These two are empty unless the frame has spin.
    inertias: Vec<[f32; 3]>,
    angular_momenta: Vec<[f32; 4]>,
}

impl Arrays {
    fn of(Frame { world, balls, has_spin, .. }: &Frame) -> Self {
        // The box is centred on the origin, and rounding must not put a ball on its upper edge.
        let half = world.size.as_vec2() / 2.0;
        let upper = half.map(f32::next_down);
        let mut arrays = Self::default();
        for ball in balls {
            let (place, image) = world.wrap(ball.position);
            let centred = (place - world.size / 2.0).as_vec2().max(-half).min(upper);
            arrays.positions.push([centred.x, centred.y, 0.0]);
            arrays.velocities.push(ball.velocity.as_vec2().extend(0.0).to_array());
            arrays.images.push([image.x, image.y, 0]);
            arrays.types.push(ball.species.into());
            arrays.masses.push(ball.mass as f32);
            arrays.diameters.push((2.0 * ball.radius) as f32);
            if *has_spin {
                let inertia = moment_of_inertia(world, ball);
                arrays.inertias.push([0.0, 0.0, inertia as f32]);
                // Twice the angular momentum, as a quaternion: carom keeps no orientation.
                arrays.angular_momenta.push([0.0, 0.0, 0.0, (2.0 * inertia * ball.spin) as f32]);
            }
        }
        arrays
    }

    fn write(self, file: &mut GsdFile, index: u64, frame: &Frame, with_constants: bool) -> Result<(), WriteError> {
        let Frame { world, time, species, .. } = frame;
        file.write_scalars("configuration/step", [index])?;
        if with_constants {
            let size = world.size.as_vec2();
            file.write_scalars("configuration/dimensions", [2u8])?;
            file.write_scalars("configuration/box", [size.x, size.y, 0.0, 0.0, 0.0, 0.0])?;
            file.write_scalars(PERIODIC, [world.periodic.x, world.periodic.y].map(u8::from))?;
            file.write_scalars("particles/N", [self.types.len() as u32])?;
            file.write_arrays("particles/types", species.iter().map(|name| type_name(name)))?;
            file.write_scalars("particles/typeid", self.types)?;
            file.write_scalars("particles/mass", self.masses)?;
            file.write_scalars("particles/diameter", self.diameters)?;
        }
        file.write_arrays("particles/position", self.positions)?;
        file.write_arrays("particles/velocity", self.velocities)?;
        if frame.has_spin {
            file.write_arrays("particles/moment_inertia", self.inertias)?;
            file.write_arrays("particles/angmom", self.angular_momenta)?;
        }
        if world.periodic.any() {
            file.write_arrays("particles/image", self.images)?;
        }
        file.write_scalars("log/time", [*time])
    }
}

fn type_name(name: &str) -> [u8; 256] {
    let name = &name[..name.floor_char_boundary(255)];
    let mut padded = [0; 256];
    padded[..name.len()].copy_from_slice(name.as_bytes());
    padded
}
