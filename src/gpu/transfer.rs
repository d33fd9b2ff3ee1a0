//! Buffers, and moving bytes to and from them.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use wgpu::BufferUsages as Usage;

use super::Gpu;
use super::readback::Readback;
use crate::{Result, browser};

/// Large transfers go in parts, which bounds the memory in between.
const PART_BYTES: usize = 32 << 20;
/// Between two looks at a device that draws too.
const POLL_INTERVAL: Duration = Duration::from_micros(100);

impl Gpu {
    pub(crate) fn buffer(&self, size: u64, usage: Usage) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
    }

    /// wgpu's own helper for this panics once the device is lost.
    pub(crate) fn filled(&self, contents: &[u8], usage: Usage) -> wgpu::Buffer {
        let buffer = self.buffer(contents.len() as u64, usage | Usage::COPY_DST);
        self.queue.write_buffer(&buffer, 0, contents);
        buffer
    }

    /// Replaces `buffer` with an empty, larger one if it has less than `size` bytes.
    pub(crate) fn reserve(&self, buffer: &mut wgpu::Buffer, size: u64) {
        if buffer.size() < size {
            let roomy = (size + size / 4).next_multiple_of(256).min(self.device.limits().max_buffer_size);
            *buffer = self.buffer(roomy.max(size), buffer.usage());
        }
    }

    /// Submits the commands, and returns what to wait for.
    pub(crate) fn submit_watched(&self, commands: impl IntoIterator<Item = wgpu::CommandBuffer>) -> Pending<()> {
        let (pending, set) = Pending::new(self.submit(commands));
        self.queue.on_submitted_work_done(move || set(()));
        pending
    }

    pub(crate) fn wait_for<'a, T>(&self, pending: &'a Pending<T>) -> Result<&'a T> {
        loop {
            self.check()?;
            if let Some(outcome) = pending.outcome.get() {
                return Ok(outcome);
            }
            if let Some(browser) = browser::attached() {
                browser.suspend();
            } else if !self.may_present() {
                self.poll(wgpu::PollType::Wait { submission_index: Some(pending.submission.clone()), timeout: None })?;
            } else {
                // A wait holds a lock that presenting needs. One with a timeout panics if another thread polls too.
                self.poll(wgpu::PollType::Poll)?;
                if pending.outcome.get().is_none() {
                    std::thread::sleep(POLL_INTERVAL);
                }
            }
        }
    }

    fn poll(&self, how: wgpu::PollType) -> Result<()> {
        // wgpu panics if it is this call that finds the device lost.
        let polled = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.device.poll(how)));
        polled.map_err(|_| Self::error("the device was lost"))?.map(drop).map_err(Self::error)
    }

    pub(crate) fn upload(&self, buffer: &wgpu::Buffer, offset: u64, bytes: &[u8]) -> Result<()> {
        for (part, offset) in bytes.chunks(PART_BYTES).zip((offset..).step_by(PART_BYTES)) {
            self.queue.write_buffer(buffer, offset, part);
            self.wait_for(&self.submit_watched([]))?;
        }
        Ok(())
    }

    /// Fills `bytes` from this offset of `buffer` on.
    pub(crate) fn download(&self, buffer: &wgpu::Buffer, offset: u64, bytes: &mut [u8]) -> Result<()> {
        let mut readback = Readback::new(self);
        for (part, offset) in bytes.chunks_mut(PART_BYTES).zip((offset..).step_by(PART_BYTES)) {
            readback.start(self.encoder(), &[(buffer, offset, part.len() as u64)]);
            readback.read(|read| part.copy_from_slice(read))?;
        }
        Ok(())
    }

    pub(crate) fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    /// Submits the commands, which fill the first `size` bytes of `readback`, and starts to map those.
    pub(crate) fn submit_and_map(&self, encoder: wgpu::CommandEncoder, readback: &wgpu::Buffer, size: u64) -> Mapping {
        let (pending, set) = Pending::new(self.submit([encoder.finish()]));
        readback.map_async(wgpu::MapMode::Read, ..size, set);
        Mapping { gpu: self.clone(), buffer: readback.clone(), size, pending }
    }
}

/// What a callback will tell, once a submission is done.
pub(crate) struct Pending<T> {
    submission: wgpu::SubmissionIndex,
    outcome: Arc<OnceLock<T>>,
}

impl<T: Send + Sync + 'static> Pending<T> {
    /// With that callback.
    fn new(submission: wgpu::SubmissionIndex) -> (Self, impl FnOnce(T) + Send + 'static) {
        let outcome = Arc::new(OnceLock::new());
        (Self { submission, outcome: Arc::clone(&outcome) }, move |value| {
            outcome.get_or_init(|| value);
            browser::wake();
        })
    }
}

/// A read-back on its way.
pub(crate) struct Mapping {
    gpu: Gpu,
    buffer: wgpu::Buffer,
    size: u64,
    pending: Pending<Result<(), wgpu::BufferAsyncError>>,
}

impl Mapping {
    /// Waits for the bytes and lends them out.
    pub fn read<T>(self, reader: impl FnOnce(&[u8]) -> T) -> Result<T> {
        self.gpu.wait_for(&self.pending)?.as_ref().map_err(Gpu::error)?;
        let result = reader(&self.buffer.get_mapped_range(..self.size).map_err(Gpu::error)?);
        self.buffer.unmap();
        Ok(result)
    }
}
