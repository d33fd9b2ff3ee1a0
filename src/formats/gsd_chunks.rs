//! Finds the named arrays of a GSD file.
//!
//! The `hoomd-gsd` crate does the writing. It cannot do this: it panics on a file that is cut short, and
//! reads only arrays whose width is known when compiling, which that of the type names is not.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::checkpoint::version_1::Fields;

pub(super) const MARK: [u8; 8] = 0x65DF_65DF_65DF_65DF_u64.to_le_bytes();
/// Which axes wrap. The schema has no word for a wall.
pub(super) const PERIODIC: &str = "log/carom/periodic";
const HEADER_BYTES: u64 = 256;
pub(super) const ENTRY_BYTES: u64 = 32;
const NAME_BYTES: u64 = 64;

fn damaged() -> io::Error {
    io::Error::other("the GSD file is cut short or damaged")
}

/// Where one array lies.
#[derive(Clone, Copy)]
pub(super) struct Chunk {
    frame: u64,
    rows: u64,
    location: u64,
    pub columns: u32,
    name: u16,
    number_type: u8,
}

impl Chunk {
    fn parse(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        Some(Self {
            frame: fields.u64()?,
            rows: fields.u64()?,
            location: fields.u64()?,
            columns: fields.u32()?,
            name: fields.u16()?,
            number_type: fields.u8()?,
        })
    }

    /// Types 1 to 4 are unsigned, 5 to 8 signed, 9 and 10 floats, and 11 is text.
    fn number_bytes(&self) -> Option<u64> {
        [1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 1].get(usize::from(self.number_type).checked_sub(1)?).copied()
    }

    fn length(&self) -> Option<u64> {
        self.rows.checked_mul(self.columns.into())?.checked_mul(self.number_bytes()?)
    }
}

pub(super) struct Chunks {
    file: File,
    pub schema: String,
    pub index_location: u64,
    /// In the order of their frames. Each lies within the file.
    index: Vec<Chunk>,
    /// The index ends in a half-written entry, which is left out.
    pub is_torn: bool,
    names: Vec<Vec<u8>>,
}

fn read_at(mut file: &File, start: u64, length: Option<u64>) -> io::Result<Vec<u8>> {
    let room = file.metadata()?.len().checked_sub(start).ok_or_else(damaged)?;
    let mut bytes = vec![0; length.filter(|&length| length <= room).ok_or_else(damaged)? as usize];
    file.seek(SeekFrom::Start(start))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn before_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

impl Chunks {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let header = read_at(&file, 0, Some(HEADER_BYTES))?;
        let mut fields = Fields(header.strip_prefix(&MARK).ok_or_else(damaged)?);
        let [index_location, entries, names_location, names] = fields.array(Fields::u64).ok_or_else(damaged)?;
        let [_schema_version, version] = fields.array(Fields::u32).ok_or_else(damaged)?;
        let schema = String::from_utf8_lossy(before_nul(&fields.0[NAME_BYTES as usize..])).into_owned();

        let names = read_at(&file, names_location, names.checked_mul(NAME_BYTES))?;
        let names: Vec<&[u8]> = match version >> 16 {
            1 => names.chunks(NAME_BYTES as usize).map(before_nul).collect(),
            2 => names.split(|&byte| byte == 0).take(1 << u16::BITS).collect(),
            major => return Err(io::Error::other(format!("this is GSD version {major}, and carom reads 1 and 2"))),
        };
        let names: Vec<_> = names.into_iter().take_while(|name| !name.is_empty()).map(Vec::from).collect();

        let index = read_at(&file, index_location, entries.checked_mul(ENTRY_BYTES))?;
        let index = index.chunks(ENTRY_BYTES as usize).map_while(Chunk::parse);
        let mut index: Vec<_> = index.take_while(|chunk| chunk.location != 0).collect();
        // An entry's type is never 0, and is the last of it to be written.
        let is_torn = index.pop_if(|last| last.number_type == 0).is_some();
        let size = file.metadata()?.len();
        let is_sound = |chunk: &Chunk| {
            let end = chunk.length().and_then(|length| length.checked_add(chunk.location));
            end.is_some_and(|end| end <= size) && usize::from(chunk.name) < names.len() && chunk.frame < u64::MAX
        };
        if !index.iter().all(is_sound) || !index.is_sorted_by_key(|chunk| chunk.frame) {
            return Err(damaged());
        }
        Ok(Self { file, schema, index_location, index, is_torn, names })
    }

    pub fn frames(&self) -> u64 {
        self.index.last().map_or(0, |last| last.frame + 1)
    }

    /// The entries of the index that belong to a frame.
    pub fn entries(&self, frame: u64) -> std::ops::Range<usize> {
        self.index.partition_point(|chunk| chunk.frame < frame)
            ..self.index.partition_point(|chunk| chunk.frame <= frame)
    }

    pub fn find(&self, frame: u64, name: &str) -> Option<Chunk> {
        let is_named = |chunk: &&Chunk| self.names[usize::from(chunk.name)] == name.as_bytes();
        self.index[self.entries(frame)].iter().find(is_named).copied()
    }

    pub fn bytes(&self, chunk: Chunk) -> io::Result<Vec<u8>> {
        read_at(&self.file, chunk.location, chunk.length())
    }

    /// Row by row.
    pub fn numbers(&self, chunk: Chunk) -> io::Result<Vec<f64>> {
        let width = chunk.number_bytes().ok_or_else(damaged)? as usize;
        let number = |bytes: &[u8]| {
            let mut padded = [0; 8];
            padded[..width].copy_from_slice(bytes);
            let bits = u64::from_le_bytes(padded);
            let spare = 64 - 8 * width;
            match chunk.number_type {
                5..=8 => ((bits << spare) as i64 >> spare) as f64,
                9 => f32::from_bits(bits as u32).into(),
                10 => f64::from_bits(bits),
                _ => bits as f64,
            }
        };
        Ok(self.bytes(chunk)?.chunks(width).map(number).collect())
    }
}
