//! Checkpoints: a mark, a version, a length, the body, and a checksum of all those.
//!
//! The body is a MessagePack map with named fields, so a new optional field needs no new version.
//! `tests/data` holds files of each version.

pub(crate) mod version_1;

use std::io::Write;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use self::version_1::Fields;
use super::PendingFile;
use super::text_in::cannot_read;
use crate::memory::check_memory;
use crate::state::SnapshotRecord;
use crate::{Error, Result, Snapshot};

const MARK: &[u8; 8] = b"CAROM\r\n\x1a";
const VERSION: u32 = 2;
const HEADER: usize = 20;
/// A running simulation takes about this many times the bytes of its checkpoint.
const MEMORY_A_BYTE: u64 = 3;

/// Appends a value as MessagePack, with the names of its fields.
pub(crate) fn encode(value: &impl Serialize, mut bytes: Vec<u8>) -> Result<Vec<u8>> {
    rmp_serde::encode::write_named(&mut bytes, value).map_err(|error| Error::Invalid(error.to_string()))?;
    Ok(bytes)
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    rmp_serde::from_slice(bytes).map_err(|error| match error.to_string() {
        cause if cause.starts_with("unknown ") => {
            let name = cause.split(',').next().unwrap_or_default();
            format!("the checkpoint has an {name}; use a newer carom")
        }
        cause => damaged(cause),
    })
}

fn damaged(cause: impl std::fmt::Display) -> String {
    format!("the checkpoint is damaged: {cause}")
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
    snapshot: SnapshotRecord,
    #[serde(with = "serde_bytes")]
    extra: Vec<u8>,
}

/// A saved simulation.
#[derive(Clone, Debug)]
pub struct Checkpoint {
    /// Give it to [`Simulation::resume`](crate::Simulation::resume).
    pub snapshot: Snapshot,
    /// Whatever the program that saved it wanted to keep beside it.
    pub extra: Vec<u8>,
}

impl Checkpoint {
    /// Saves a simulation. The file is replaced in one step, so it is always whole.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn write(path: &Path, snapshot: &Snapshot, extra: &[u8]) -> Result<()> {
        let bytes = Self::to_bytes(snapshot, extra)?;
        let mut file = PendingFile::create(path)?;
        file.write(|out| out.write_all(&bytes))?;
        file.commit()
    }

    /// Loads a checkpoint of this version or an earlier one.
    ///
    /// # Errors
    /// If the file is missing, cut short, altered or from a newer carom.
    pub fn read(path: &Path) -> Result<Self> {
        let fault = |message| Error::File { path: path.into(), line: None, message };
        let length = path.metadata().map_err(cannot_read(path))?.len();
        check_memory("the checkpoint", MEMORY_A_BYTE * length).map_err(|error| fault(error.to_string()))?;
        Self::parse(&std::fs::read(path).map_err(cannot_read(path))?).map_err(fault)
    }

    /// Loads a checkpoint from the bytes of its file.
    ///
    /// # Errors
    /// As for [`read`](Self::read).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::parse(bytes).map_err(Error::Invalid)
    }

    /// The bytes of the file that [`write`](Self::write) makes.
    ///
    /// # Errors
    /// If `extra` is too long, at 4 GB.
    pub fn to_bytes(snapshot: &Snapshot, extra: &[u8]) -> Result<Vec<u8>> {
        let header = [&MARK[..], &VERSION.to_le_bytes(), &[0; 8]].concat();
        let mut bytes = encode(&Body { snapshot: snapshot.into(), extra: extra.into() }, header)?;
        let length = (bytes.len() - HEADER) as u64;
        bytes[HEADER - 8..HEADER].copy_from_slice(&length.to_le_bytes());
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        Ok(bytes)
    }

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        const TRUNCATED: &str = "the checkpoint is truncated";
        if !bytes.starts_with(&MARK[..bytes.len().min(MARK.len())]) {
            return Err("this is not a carom checkpoint".into());
        }
        let mut header = Fields(bytes.get(MARK.len()..).unwrap_or_default());
        let (version, length) = header.u32().zip(header.u64()).ok_or(TRUNCATED)?;
        if !(1..=VERSION).contains(&version) {
            return Err(format!(
                "the checkpoint has version {version}, and this carom reads versions 1 to {VERSION}; use a newer carom"
            ));
        }
        let (summed, checksum) = bytes
            .split_last_chunk::<8>()
            .filter(|(summed, _)| summed.len() as u64 >= length.saturating_add(HEADER as u64))
            .ok_or(TRUNCATED)?;
        if xxh3_64(summed) != u64::from_le_bytes(*checksum) {
            return Err("the checkpoint has been altered: its checksum is wrong".into());
        }
        let body = &summed[HEADER..];
        let Body { snapshot, extra } = match version {
            1 => version_1::body(body).ok_or_else(|| damaged("its fields do not add up"))?,
            _ => decode(body)?,
        };
        Ok(Self { snapshot: snapshot.try_into().map_err(damaged)?, extra })
    }
}
