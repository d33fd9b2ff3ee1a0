//! Text files, read as they come.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use crate::{Error, Result};

pub(super) fn cannot_read(path: &Path) -> impl Fn(io::Error) -> Error {
    |source| Error::Read { path: path.into(), source }
}

/// A file as UTF-8, whichever byte-order mark it starts with.
pub(super) fn open_text(path: &Path) -> Result<impl BufRead + use<>> {
    let file = std::fs::File::open(path).map_err(cannot_read(path))?;
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    let decoder =
        decoder.encoding(Some(encoding_rs::UTF_8)).bom_override(true).build_with_buffer(file, vec![0; 1 << 16]);
    decoder.map(|decoder| BufReader::with_capacity(1 << 16, decoder)).map_err(cannot_read(path))
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    io::read_to_string(open_text(path)?).map_err(cannot_read(path))
}

/// Hands out at most one line at a time, and so knows which line its reader has come to.
pub(super) struct Lines<R> {
    source: R,
    piece: Vec<u8>,
    /// Counting from 1.
    pub line: u64,
    /// The text has ended. While a row is being read, that means that it has no line break.
    pub has_run_out: bool,
}

impl<R> Lines<R> {
    pub fn new(source: R) -> Self {
        Self { source, piece: vec![b'\n'], line: 0, has_run_out: false }
    }
}

impl<R: BufRead> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let ended = self.piece.ends_with(b"\n");
        self.piece.clear();
        let length = self.source.by_ref().take(buffer.len() as u64).read_until(b'\n', &mut self.piece)?;
        self.line += u64::from(ended && length > 0);
        self.has_run_out = length == 0;
        buffer[..length].copy_from_slice(&self.piece);
        Ok(length)
    }
}
