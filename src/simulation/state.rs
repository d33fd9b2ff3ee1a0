//! The one home of a simulation's state, whether its flights are in memory or on a GPU.

use std::sync::{Mutex, OnceLock};

use super::engine::Engine;
use super::options::Pool;
use super::{Options, Simulation};
use crate::backend::Window;
use crate::physics::Flight;
use crate::state::{Editor, Tally};
use crate::{Backend, Error, Result, Snapshot};

pub(super) struct State {
    /// Its clock and counts are always those of the present. While there is a `device`, its flights are those
    /// that were last uploaded.
    pub snapshot: Snapshot,
    /// Memory for the flights at the end of the window that was resolved last.
    pub next: Vec<Flight>,
    /// Lasts from an edit until the clock moves.
    pub editor: Option<Editor>,
    device: Option<DeviceState>,
}

/// What is known while only the GPU has the present flights.
struct DeviceState {
    /// The clock and the counts that go with the flights in memory.
    uploaded_time: f64,
    uploaded_tally: Tally,
    /// Memory to download into.
    spare: Mutex<Vec<Flight>>,
    downloaded: OnceLock<Snapshot>,
}

impl State {
    pub fn new(snapshot: Snapshot) -> Self {
        Self { next: snapshot.flights.clone(), snapshot, editor: None, device: None }
    }

    /// Whether the flights in memory are out of date.
    pub fn is_on_device(&self) -> bool {
        self.device.is_some()
    }

    /// Moves the clock and the counts through windows whose flights stay on the GPU.
    pub fn advance_on_device(&mut self, window: &Window) {
        self.keep_download();
        self.device.get_or_insert_with(|| DeviceState {
            uploaded_time: self.snapshot.time,
            uploaded_tally: self.snapshot.tally.clone(),
            spare: Mutex::new(std::mem::take(&mut self.next)),
            downloaded: OnceLock::new(),
        });
        self.snapshot.time = window.end;
        self.snapshot.tally.merge(&window.tally);
    }

    /// If someone has looked at the flights, those in memory are up to date again.
    pub fn keep_download(&mut self) {
        if let Some(downloaded) = self.device.as_mut().and_then(|device| device.downloaded.take()) {
            self.next = std::mem::replace(&mut self.snapshot, downloaded).flights;
            self.device = None;
        }
    }

    /// The present, which may take a download or, if the GPU is lost, a replay.
    pub fn present(&self, engine: &Engine, pool: &Pool) -> Result<&Snapshot> {
        let Some(device) = &self.device else { return Ok(&self.snapshot) };
        // One thread downloads, and the others wait for it here.
        let mut spare = device.spare.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        if let Some(downloaded) = device.downloaded.get() {
            return Ok(downloaded);
        }
        let present = match engine.download(&mut spare) {
            Ok(()) => self.snapshot.with_flights(std::mem::take(&mut spare)),
            Err(_) => self.replay(device, pool.threads())?,
        };
        Ok(device.downloaded.get_or_init(|| present))
    }

    /// Brings the flights in memory up to date.
    pub fn download(&mut self, engine: &Engine, pool: &Pool) -> Result<()> {
        self.present(engine, pool)?;
        self.keep_download();
        Ok(())
    }

    /// Runs the lost windows again on the CPU. It keeps off the program's pool, whose threads may all be waiting
    /// for this very snapshot.
    fn replay(&self, device: &DeviceState, threads: usize) -> Result<Snapshot> {
        let uploaded =
            Snapshot { time: device.uploaded_time, tally: device.uploaded_tally.clone(), ..self.snapshot.clone() };
        let present = self.snapshot.time;
        let replay = move |threads| {
            let mut replay = Simulation::resume(uploaded, &Options { threads, ..Backend::Cpu.into() })?;
            replay.advance_to(present).map(|()| replay.state.snapshot)
        };
        if cfg!(target_family = "wasm") {
            return replay(None);
        }
        let failed = || Error::Gpu("the device was lost, and its work could not be done again".into());
        std::thread::Builder::new()
            .spawn(move || replay(Some(threads)))
            .map_err(|_| failed())?
            .join()
            .map_err(|_| failed())?
    }
}
