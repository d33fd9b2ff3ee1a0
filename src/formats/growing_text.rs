//! A text file that only ever grows.
//!
//! A resumed run writes again what it wrote after its last checkpoint. That is compared with what the
//! file holds, and never replaces it, so nothing that another run added can be lost.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use super::stream::{goes_on_differently, not_ours};

/// This much before a bookmark tells a file from any other.
const TAIL_BYTES: u64 = 4096;

pub(super) struct GrowingText {
    file: File,
    /// How much of the file lies ahead.
    unchecked: u64,
}

impl GrowingText {
    pub fn create(path: &Path) -> io::Result<Self> {
        // Opened for reading too, a pipe would never close.
        let readable = path.metadata().map_or(true, |found| found.is_file());
        let file = File::options().read(readable).write(true).create(true).truncate(true).open(path)?;
        Ok(Self { file, unchecked: 0 })
    }

    /// Opens a file at a place that [`place`](Self::place) gave.
    pub fn resume(path: &Path, bytes: u64, tail: Option<u64>) -> io::Result<Self> {
        let mut file = File::options().read(true).write(true).open(path)?;
        if tail.is_none() || tail_hash(&mut file, bytes).ok() != tail {
            return Err(not_ours());
        }
        // After a power cut, a file may end in zeros for the bytes that never reached the disk.
        let length = file.metadata()?.len();
        let mut end = length;
        while end > bytes {
            let last = read_before(&mut file, end, bytes)?;
            let zeros = last.iter().rev().take_while(|&&byte| byte == 0).count();
            end -= zeros as u64;
            if zeros < last.len() {
                break;
            }
        }
        if end < length {
            file.set_len(end)?;
        }
        file.seek(SeekFrom::Start(bytes))?;
        Ok(Self { file, unchecked: end - bytes })
    }

    /// Puts everything on the disk. Returns how far it has come, and a hash of the last bytes unless it
    /// is a pipe or a device.
    pub fn place(&mut self) -> io::Result<(u64, Option<u64>)> {
        if !self.file.metadata()?.is_file() {
            return Ok((0, None));
        }
        self.file.sync_data()?;
        let bytes = self.file.stream_position()?;
        Ok((bytes, Some(tail_hash(&mut self.file, bytes)?)))
    }
}

impl Write for GrowingText {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.unchecked == 0 {
            return self.file.write(bytes);
        }
        let mut stored = vec![0; self.unchecked.min(bytes.len() as u64) as usize];
        self.file.read_exact(&mut stored)?;
        if !bytes.starts_with(&stored) {
            // A later write must meet the same bytes, and not get past them.
            self.file.seek_relative(-(stored.len() as i64))?;
            return Err(goes_on_differently());
        }
        self.unchecked -= stored.len() as u64;
        Ok(stored.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// The last bytes between `start` and `end`. It leaves the file at `end`.
fn read_before(file: &mut File, end: u64, start: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (end - start).min(TAIL_BYTES) as usize];
    file.seek(SeekFrom::Start(end - bytes.len() as u64))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn tail_hash(file: &mut File, end: u64) -> io::Result<u64> {
    read_before(file, end, 0).map(|bytes| xxhash_rust::xxh3::xxh3_64(&bytes))
}
