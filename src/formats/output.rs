//! Puts files in their places, so that no earlier result and no new one is lost.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// As many links as Linux follows.
const MOST_LINKS: usize = 40;
/// On Windows a virus scanner holds a new file for a moment, and the rename fails meanwhile.
const RENAME_WAITS: [Duration; 3] = [Duration::from_millis(20), Duration::from_millis(200), Duration::from_secs(1)];

pub(crate) fn cannot_write(path: &Path) -> impl Fn(io::Error) -> Error {
    |source| Error::Write { path: path.into(), source }
}

/// The path without links and dots, whether or not the file exists.
pub(crate) fn resolved(path: &Path) -> PathBuf {
    let mut whole = std::path::absolute(path).unwrap_or_else(|_| path.into());
    if let Ok(existing) = whole.canonicalize() {
        return existing;
    }
    for _ in 0..MOST_LINKS {
        let Ok(target) = whole.read_link() else { break };
        whole = whole.with_file_name("").join(target);
    }
    let in_folder = || Some(whole.parent()?.canonicalize().ok()?.join(whole.file_name()?));
    in_folder().unwrap_or(whole)
}

/// `a.partial.xyz` for number 1, then `a.partial-2.xyz` and so on.
pub(crate) fn partial_name(path: &Path, number: u32) -> PathBuf {
    let mut extension = if number == 1 { "partial".into() } else { format!("partial-{number}") };
    extension.extend(path.extension().map(|own| format!(".{}", own.to_string_lossy())));
    path.with_extension(extension)
}

/// The first number whose [`partial_name`] nothing has.
pub(crate) fn free_partial(path: &Path) -> u32 {
    (1..u32::MAX).find(|&number| partial_name(path, number).symlink_metadata().is_err()).unwrap_or(u32::MAX)
}

/// A name that nothing has, for a result that must not replace an earlier one.
pub(crate) fn beside(path: &Path) -> PathBuf {
    partial_name(path, free_partial(path))
}

/// Gives a file that is to replace another one that one's mode, before it holds anything.
pub(crate) fn copy_mode(replaced: &Path, file: &Path) {
    // Some file systems have no modes.
    replaced.metadata().and_then(|old| std::fs::set_permissions(file, old.permissions())).ok();
}

/// Renames a complete file. If that fails, the file stays where it is.
pub(crate) fn move_into_place(file: &Path, place: &Path) -> io::Result<()> {
    for wait in RENAME_WAITS {
        if std::fs::rename(file, place).is_ok() {
            return Ok(());
        }
        std::thread::sleep(wait);
    }
    std::fs::rename(file, place)
}

pub(crate) fn kept_in(file: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{error}; the result is in {}", file.display()))
}

/// A file that takes its name only once it is complete, so a failed run leaves an earlier result as it was.
pub struct PendingFile {
    path: PathBuf,
    place: PathBuf,
    file: BufWriter<NamedTempFile>,
}

impl PendingFile {
    /// Starts the file, under a temporary name beside `path`. A link is followed, and a mode is kept.
    ///
    /// # Errors
    /// If nothing can be written there.
    pub fn create(path: &Path) -> Result<Self> {
        let fault = cannot_write(path);
        let place = resolved(path);
        match place.metadata() {
            Ok(old) if !old.is_file() => return Err(fault(io::Error::other("it is not a regular file"))),
            Ok(old) if old.permissions().readonly() => return Err(fault(io::Error::other("it is read-only"))),
            _ => {}
        }
        let folder = place.parent().unwrap_or(&place);
        let file = tempfile::Builder::new().prefix(".carom-").make_in(folder, |name| File::create_new(name));
        let file = file.map_err(|error| fault(error.kind().into()))?;
        copy_mode(&place, file.path());
        Ok(Self { path: path.into(), file: BufWriter::new(file), place })
    }

    /// Where the file is until it is complete.
    pub(crate) fn temporary_path(&self) -> &Path {
        self.file.get_ref().path()
    }

    /// Adds to the file.
    ///
    /// # Errors
    /// If `write` fails.
    pub fn write(&mut self, write: impl FnOnce(&mut BufWriter<NamedTempFile>) -> io::Result<()>) -> Result<()> {
        write(&mut self.file).map_err(cannot_write(&self.path))
    }

    /// Gives the file its name.
    ///
    /// # Errors
    /// If the last bytes cannot be written, or the file cannot be renamed. In that case it is kept, and the
    /// error says where.
    pub fn commit(mut self) -> Result<()> {
        self.write(|file| file.flush().and_then(|()| file.get_ref().as_file().sync_data()))?;
        let fault = cannot_write(&self.path);
        let file = self.file.into_parts().0.into_temp_path().keep().map_err(|kept| fault(kept.error))?;
        move_into_place(&file, &self.place).map_err(|error| {
            let visible = beside(&self.place);
            fault(kept_in(if std::fs::rename(&file, &visible).is_ok() { &visible } else { &file }, &error))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rename_that_fails_keeps_the_result() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.csv");
        let mut file = PendingFile::create(&path).unwrap();
        file.write(|out| out.write_all(b"result")).unwrap();
        std::fs::create_dir(&path).unwrap();
        assert!(file.commit().unwrap_err().to_string().contains("a.partial.csv"));
        assert_eq!(std::fs::read(folder.path().join("a.partial.csv")).unwrap(), b"result");
    }
}
