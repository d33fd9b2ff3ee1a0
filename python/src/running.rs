//! A simulation that Python's threads share, and that a forked process can carry on.

use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};
use std::thread::ThreadId;
use std::time::Duration;

use carom::{Backend, Edit, Gpu, Options, Simulation, Snapshot};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::ThreadPool;

use crate::errors::{OrRaise, warn};
use crate::threads;

/// How often a thread that waits for another's run tries again, and looks for Ctrl-C.
const RETRY: Duration = Duration::from_millis(1);

pub struct Running {
    pub simulation: Simulation,
    pub options: Options,
    /// The one in which the simulation's threads and GPU live.
    process: u32,
}

impl Running {
    pub fn start(py: Python<'_>, snapshot: Snapshot, mut options: Options) -> PyResult<Self> {
        let pool = threads::pool_for(py, snapshot.ball_count(), options.threads)?;
        let simulation = threads::run(py, pool, || {
            // Opened here, it serves every copy and restart.
            if options.backend.needs_gpu() && options.gpu.is_none() {
                options.gpu = Some(Gpu::new()?);
            }
            Simulation::resume(snapshot, &options)
        });
        Ok(Self { simulation: simulation.or_raise()?, options, process: std::process::id() })
    }

    pub fn pool(&self, py: Python<'_>) -> PyResult<Option<&'static ThreadPool>> {
        threads::pool_for(py, self.simulation.ball_count(), self.options.threads)
    }

    pub fn snapshot(&self) -> PyResult<&Snapshot> {
        self.simulation.snapshot().or_raise()
    }

    /// Carries on from another state, or else changes nothing.
    pub fn restart(&mut self, py: Python<'_>, snapshot: Snapshot) -> PyResult<()> {
        Self::start(py, snapshot, self.options.clone()).map(|running| *self = running)
    }

    /// Makes all of a change or none of it, by trying it on a copy first.
    pub fn rehearsed<T: Send>(
        &mut self,
        py: Python<'_>,
        steps: usize,
        change: impl Fn(&mut Simulation) -> carom::Result<T> + Sync,
    ) -> PyResult<T> {
        let outcome = threads::run(py, None, || {
            if steps > 1 {
                change(&mut Simulation::resume(self.simulation.snapshot()?.clone(), &Backend::Reference.into())?)?;
            }
            change(&mut self.simulation)
        });
        outcome.or_raise()
    }

    pub fn edit(&mut self, py: Python<'_>, edit: &Edit) -> PyResult<()> {
        threads::run(py, self.pool(py)?, || self.simulation.edit(edit)).or_raise()
    }

    /// Starts afresh in a forked process, which has the memory but not the threads.
    fn adopt(&mut self, py: Python<'_>) -> PyResult<()> {
        let backend = self.options.backend;
        let on_cpu = if backend.needs_gpu() { Backend::Auto } else { backend };
        let options = Options { backend: on_cpu, gpu: None, ..self.options.clone() };
        let adopted = Self::start(py, self.snapshot()?.clone(), options)?;
        std::mem::forget(std::mem::replace(self, adopted));
        if backend.needs_gpu() {
            warn(py, &format!("{backend} does not outlast a fork; the CPU carries on, with the same result"))?;
        }
        Ok(())
    }
}

pub struct Shared {
    /// `None` only while it is dropped.
    running: Option<Mutex<Running>>,
    /// The process and the thread that took the lock last. It is touched only with the GIL.
    user: Mutex<Option<(u32, ThreadId)>>,
}

impl Shared {
    pub fn new(running: Running) -> Self {
        Self { running: Some(running.into()), user: Mutex::new(None) }
    }

    /// Waits for other threads to finish with it.
    pub fn lock(&self, py: Python<'_>) -> PyResult<MutexGuard<'_, Running>> {
        threads::work_alone()?;
        let caller = (std::process::id(), std::thread::current().id());
        let user = || self.user.lock().unwrap_or_else(PoisonError::into_inner);
        let mut running = loop {
            match self.running.as_ref().map(Mutex::try_lock) {
                Some(Ok(running)) => break running,
                Some(Err(TryLockError::Poisoned(poisoned))) => break poisoned.into_inner(),
                _ if user().is_some_and(|user| user.0 == caller.0 && user.1 != caller.1) => {}
                _ => return Err(PyRuntimeError::new_err("the simulation is in the middle of a run")),
            }
            py.detach(|| std::thread::sleep(RETRY));
            py.check_signals()?;
        };
        *user() = Some(caller);
        if running.process != caller.0 {
            running.adopt(py)?;
        }
        Ok(running)
    }
}

impl Drop for Shared {
    /// An inherited simulation would wait for threads that are not there.
    fn drop(&mut self) {
        let running = self.running.take().map(|lock| lock.into_inner().unwrap_or_else(PoisonError::into_inner));
        std::mem::forget(running.filter(|running| running.process != std::process::id()));
    }
}
