//! Pictures as files.

use std::io::{self, Write};
use std::path::Path;

use glam::UVec2;

use crate::Result;
use crate::formats::PendingFile;

/// Saves rows of RGBA bytes.
pub(crate) fn save_png(path: &Path, size: UVec2, pixels: &[u8]) -> Result<()> {
    let mut file = PendingFile::create(path)?;
    file.write(|out| encode_png(out, size, pixels))?;
    file.commit()
}

/// Writes rows of RGBA bytes as a PNG.
///
/// # Errors
/// If they do not have this size, or cannot be written.
pub fn encode_png(out: impl Write, size: UVec2, pixels: &[u8]) -> io::Result<()> {
    let mut encoder = png::Encoder::new(out, size.x, size.y);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    Ok(writer.finish()?)
}
