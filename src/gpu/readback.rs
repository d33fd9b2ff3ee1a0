//! Brings bytes back from the GPU, and makes sure that they are new.
//!
//! Metal reports commands that have failed as completed. So the last command of each read-back copies a serial
//! number to the head of the buffer, and bytes under an old number are refused.

use wgpu::BufferUsages as Usage;

use super::Gpu;
use super::transfer::Mapping;
use crate::Result;

const SERIALS: [u64; 4] = [1, 2, 3, 4];
/// Room for the serial number, which keeps the bytes after it aligned.
const HEAD_BYTES: u64 = 16;

/// A stretch of a buffer: its offset and its size.
pub(super) type Part<'a> = (&'a wgpu::Buffer, u64, u64);

pub(super) struct Readback {
    gpu: Gpu,
    buffer: wgpu::Buffer,
    serials: wgpu::Buffer,
    turn: usize,
    mapping: Option<Mapping>,
}

impl Readback {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            gpu: gpu.clone(),
            buffer: gpu.buffer(HEAD_BYTES, Usage::MAP_READ | Usage::COPY_DST),
            serials: gpu.filled(bytemuck::bytes_of(&SERIALS), Usage::COPY_SRC),
            turn: 0,
            mapping: None,
        }
    }

    /// Submits the commands, and then fetches these parts, one after another. Returns their size.
    pub fn start(&mut self, mut encoder: wgpu::CommandEncoder, parts: &[Part<'_>]) -> u64 {
        let size = parts.iter().map(|part| part.2).sum::<u64>();
        self.gpu.reserve(&mut self.buffer, HEAD_BYTES + size);
        let mut filled = HEAD_BYTES;
        for &(buffer, offset, size) in parts {
            encoder.copy_buffer_to_buffer(buffer, offset, &self.buffer, filled, size);
            filled += size;
        }
        self.turn = (self.turn + 1) % SERIALS.len();
        encoder.copy_buffer_to_buffer(&self.serials, 8 * self.turn as u64, &self.buffer, 0, 8);
        self.mapping = Some(self.gpu.submit_and_map(encoder, &self.buffer, filled));
        size
    }

    /// Waits for the bytes and lends them out.
    pub fn read<T>(&mut self, reader: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let serial = bytemuck::bytes_of(&SERIALS[self.turn]);
        let if_new = |bytes: &[u8]| bytes.starts_with(serial).then(|| reader(&bytes[HEAD_BYTES as usize..]));
        self.mapping.take().ok_or_else(Gpu::lost_commands)?.read(if_new)?.ok_or_else(Gpu::lost_commands)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bytes_of_an_earlier_read_back_are_refused() {
        let gpu = crate::testing::gpu();
        let source = gpu.filled(&[7; 8], Usage::COPY_SRC);
        let mut readback = Readback::new(&gpu);
        readback.start(gpu.encoder(), &[(&source, 4, 4)]);
        assert_eq!(readback.read(<[u8]>::to_vec).unwrap(), [7; 4]);
        // As if the next one's commands had failed without a word.
        readback.turn += 1;
        readback.mapping = Some(gpu.submit_and_map(gpu.encoder(), &readback.buffer, HEAD_BYTES + 4));
        assert!(readback.read(|_| ()).unwrap_err().to_string().contains("did not run"));
    }
}
