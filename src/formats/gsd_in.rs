//! Reads GSD files of the `hoomd` schema.

use std::path::Path;

use glam::{BVec2, DQuat, DVec2};

use super::gsd_chunks::{Chunk, Chunks, PERIODIC, before_nul};
use super::{BallFile, Fault, MOVES_ALONG_Z, ReadOptions, no_such_frame, unreadable};
use crate::memory::check_room;
use crate::scene::species_index;
use crate::{Ball, Color};

struct Reader {
    chunks: Chunks,
    frame: u64,
}

impl Reader {
    /// What a frame lacks comes from the first one.
    fn find(&self, name: &str) -> Option<Chunk> {
        self.chunks.find(self.frame, name).or_else(|| self.chunks.find(0, name))
    }

    /// `None` where the schema's default holds: if there is no such array, or only one for another count of balls.
    fn numbers(&self, name: &str, count: usize) -> Result<Option<Vec<f64>>, Fault> {
        let numbers = self.find(name).map(|chunk| self.chunks.numbers(chunk)).transpose().map_err(unreadable)?;
        match numbers {
            Some(numbers) if numbers.len() == count => Ok(Some(numbers)),
            Some(numbers) if self.chunks.find(self.frame, name).is_some() => {
                Err(unreadable(format!("{name} has {} numbers, where {count} belong", numbers.len())))
            }
            _ => Ok(None),
        }
    }

    fn type_names(&self) -> Result<Vec<String>, Fault> {
        let Some(chunk) = self.find("particles/types") else { return Ok(vec!["A".into()]) };
        let bytes = self.chunks.bytes(chunk).map_err(unreadable)?;
        let names = bytes.chunks(chunk.columns.max(1) as usize);
        Ok(names.map(|name| String::from_utf8_lossy(before_nul(name)).into_owned()).collect())
    }

    fn empty_box(&self) -> Result<(BallFile, DVec2), Fault> {
        let size = match self.numbers("configuration/box", 6)?.as_deref() {
            Some(&[width, height, _, 0.0, ..]) => DVec2::new(width, height),
            Some(_) => return Err(unreadable("the box is tilted, and carom's is a rectangle")),
            None => DVec2::ONE,
        };
        let wraps = self.numbers(PERIODIC, 2)?;
        let periodic = wraps.map_or(BVec2::TRUE, |wraps| BVec2::new(wraps[0] != 0.0, wraps[1] != 0.0));
        Ok((BallFile { size: Some(size), periodic: Some(periodic), ..BallFile::default() }, size))
    }
}

pub(super) fn read(path: &Path, options: &ReadOptions) -> Result<BallFile, Fault> {
    let chunks = Chunks::open(path).map_err(unreadable)?;
    if chunks.schema != "hoomd" {
        return Err(unreadable(format!("its schema is '{}', and carom reads 'hoomd'", chunks.schema.escape_debug())));
    }
    let frame = options.frame.unwrap_or(chunks.frames().saturating_sub(1));
    if frame >= chunks.frames() {
        return Err(no_such_frame(frame, chunks.frames()));
    }
    let reader = Reader { chunks, frame };
    let (mut file, size) = reader.empty_box()?;
    let count = reader.numbers("particles/N", 1)?.map_or(0, |count| count[0] as u32) as usize;
    check_room(count as u64).map_err(unreadable)?;
    let positions = reader.numbers("particles/position", 3 * count)?;
    let velocities = reader.numbers("particles/velocity", 3 * count)?;
    let masses = reader.numbers("particles/mass", count)?;
    let diameters = reader.numbers("particles/diameter", count)?;
    let types = reader.numbers("particles/typeid", count)?;
    let orientations = reader.numbers("particles/orientation", 4 * count)?;
    let angular_momenta = reader.numbers("particles/angmom", 4 * count)?;
    let inertias = reader.numbers("particles/moment_inertia", 3 * count)?;
    if count == 0 || count > 1 && positions.is_none() {
        return Err(unreadable("the frame has no balls, or no positions"));
    }
    // The schema's diameter is 1 unless it is given.
    options.check_radii(diameters.is_some() || options.radius.is_none(), "").map_err(unreadable)?;
    let names = reader.type_names()?;
    let species: Vec<_> = names.iter().map_while(|name| species_index(&mut file.species, name)).collect();
    for index in 0..count {
        let scalar = |array: &Option<Vec<f64>>| array.as_ref().map(|array| array[index]);
        let vector =
            |array: &Option<Vec<f64>>| [0, 1, 2].map(|axis| array.as_ref().map_or(0.0, |all| all[3 * index + axis]));
        let [x, y, z] = vector(&positions);
        let [vx, vy, vz] = vector(&velocities);
        if vz != 0.0 {
            return Err(unreadable(format!("ball {index}: {MOVES_ALONG_Z}")));
        }
        let species = species.get(scalar(&types).unwrap_or(0.0) as usize);
        let species = *species.ok_or_else(|| unreadable(format!("ball {index}: its type has no name")))?;
        // The schema keeps 2·q·L, for the orientation q.
        let quaternion = |all: &Vec<f64>| {
            DQuat::from_xyzw(all[4 * index + 1], all[4 * index + 2], all[4 * index + 3], all[4 * index])
        };
        let orientation = orientations.as_ref().map_or(DQuat::IDENTITY, quaternion);
        let [_, _, inertia] = vector(&inertias);
        let momentum = angular_momenta.as_ref().filter(|_| inertia > 0.0).map(quaternion);
        let ball = Ball {
            spin: momentum.map_or(0.0, |momentum| 0.5 * (orientation.conjugate() * momentum).z / inertia),
            position: DVec2::new(x, y) + size / 2.0,
            velocity: DVec2::new(vx, vy),
            radius: options.radius.unwrap_or(scalar(&diameters).unwrap_or(1.0) / 2.0),
            mass: scalar(&masses).unwrap_or(1.0),
            color: Color::of_species(species),
            species,
        };
        file.push(ball, z, None, None)?;
    }
    Ok(file)
}
