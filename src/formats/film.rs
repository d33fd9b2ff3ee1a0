//! Writes frames as a GIF, or through ffmpeg as an MP4.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use glam::UVec2;

use super::PendingFile;
use crate::{Error, Result};

enum Encoder {
    Gif(gif::Encoder<BufWriter<File>>),
    Ffmpeg(Child),
}

/// A film that is being written. It takes its name only once it is finished.
pub struct Film {
    encoder: Encoder,
    file: PendingFile,
    path: PathBuf,
    size: UVec2,
    rate: u32,
    frames: u32,
}

impl Film {
    /// A GIF, or else an MP4, by the path's extension. `rate` is in frames a second.
    ///
    /// # Errors
    /// If the file cannot be written, or an MP4 is wanted and there is no ffmpeg.
    pub fn start(path: &Path, size: UVec2, rate: u32) -> Result<Self> {
        let file = PendingFile::create(path)?;
        let encoder = if super::extension(path) == "gif" {
            gif(file.temporary_path(), size)
        } else {
            ffmpeg(file.temporary_path(), size, rate)
        };
        Ok(Self {
            encoder: encoder.map_err(|source| Error::Write { path: path.into(), source })?,
            file,
            path: path.into(),
            size,
            rate,
            frames: 0,
        })
    }

    /// Takes rows of RGBA bytes.
    ///
    /// # Errors
    /// If they cannot be written.
    pub fn add(&mut self, mut pixels: Vec<u8>) -> Result<()> {
        let written = match &mut self.encoder {
            Encoder::Gif(encoder) => {
                let mut frame = gif::Frame::from_rgba_speed(self.size.x as u16, self.size.y as u16, &mut pixels, 20);
                // A GIF counts in hundredths of a second.
                frame.delay = ((self.frames + 1) * 100 / self.rate - self.frames * 100 / self.rate) as u16;
                encoder.write_frame(&frame).map_err(io::Error::other)
            }
            Encoder::Ffmpeg(child) => child
                .stdin
                .iter_mut()
                .try_for_each(|pipe| pipe.write_all(&pixels))
                .map_err(|_| io::Error::other("ffmpeg stopped")),
        };
        self.frames += 1;
        written.map_err(|source| Error::Write { path: self.path.clone(), source })
    }

    /// # Errors
    /// If the file cannot be completed.
    pub fn finish(self) -> Result<()> {
        let closed = match self.encoder {
            Encoder::Gif(encoder) => encoder.into_inner().map_err(io::Error::other).and_then(|mut file| file.flush()),
            Encoder::Ffmpeg(mut child) => child
                .wait()
                .and_then(|status| status.success().then_some(()).ok_or_else(|| io::Error::other("ffmpeg failed"))),
        };
        closed.map_err(|source| Error::Write { path: self.path, source })?;
        self.file.commit()
    }
}

fn gif(path: &Path, size: UVec2) -> io::Result<Encoder> {
    let mut encoder = gif::Encoder::new(BufWriter::new(File::create(path)?), size.x as u16, size.y as u16, &[])
        .map_err(io::Error::other)?;
    encoder.set_repeat(gif::Repeat::Infinite).map_err(io::Error::other)?;
    Ok(Encoder::Gif(encoder))
}

/// `path` is absolute, so ffmpeg cannot take it for an option or a protocol.
fn ffmpeg(path: &Path, size: UVec2, rate: u32) -> io::Result<Encoder> {
    let input = format!("-y -loglevel error -f rawvideo -pix_fmt rgba -s {}x{} -r {rate} -i -", size.x, size.y);
    // Left to itself, ffmpeg takes whichever codec it has, and a matrix that players of large films do not assume.
    let output = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709:out_range=tv -pix_fmt yuv420p \
        -c:v libx264 -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1 -color_range tv -f mp4";
    let child =
        Command::new("ffmpeg").args(input.split(' ')).args(output.split(' ')).arg(path).stdin(Stdio::piped()).spawn();
    let missing = |error| {
        io::Error::other(format!(
            "MP4 needs the program ffmpeg, which did not start ({error}); install it, or write a .gif"
        ))
    };
    child.map(Encoder::Ffmpeg).map_err(missing)
}
