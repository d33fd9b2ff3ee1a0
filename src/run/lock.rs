//! Keeps two runs from writing one file.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::formats::output::resolved;
use crate::{Error, Result};

/// A lock on a file beside the output, since the output itself may be replaced by a rename. The system
/// releases it when the process ends, so one that a killed run leaves behind stops nothing.
pub(super) struct Lock {
    path: PathBuf,
    _held: Handle,
}

impl Lock {
    /// `None` in a folder that cannot be written. On a file system without locks, the run goes on unlocked.
    pub fn take(output: &Path) -> Result<Option<Self>> {
        let place = resolved(output);
        let path = place.with_file_name(format!(".{}.lock", place.file_name().unwrap_or_default().to_string_lossy()));
        loop {
            let Ok(file) = File::options().read(true).append(true).create(true).open(&path) else { return Ok(None) };
            if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
                return Err(Error::Invalid(format!(
                    "another run is writing {}; choose another name",
                    output.display()
                )));
            }
            let Ok(held) = Handle::from_file(file) else { return Ok(None) };
            // The run before may have removed the file between our opening and locking it.
            if Handle::from_path(&path).is_ok_and(|named| named == held) {
                return Ok(Some(Self { path, _held: held }));
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        std::fs::remove_file(&self.path).ok();
    }
}
