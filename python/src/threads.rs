//! Keeps all work off rayon's global pool, whose threads a forked process would wait for in vain.

use std::cell::Cell;
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::errors::SimulationError;

/// The engine gives fewer balls than this to one thread, and waking others would cost more than a short call.
pub const LEAST_SHARED: usize = 2048;

fn cannot_start(error: rayon::ThreadPoolBuildError) -> PyErr {
    SimulationError::new_err(format!("cannot start the threads: {error}"))
}

/// A pool of so many threads, or with 0 one for each core.
pub fn start(threads: usize) -> PyResult<ThreadPool> {
    ThreadPoolBuilder::new().num_threads(threads).build().map_err(cannot_start)
}

/// Makes this thread a pool of its own, so that parallel loops that start on it stay on it.
pub fn work_alone() -> PyResult<()> {
    thread_local!(static IS_POOL: Cell<bool> = const { Cell::new(false) });
    if !IS_POOL.replace(true) {
        std::mem::forget(ThreadPoolBuilder::new().num_threads(1).use_current_thread().build().map_err(cannot_start)?);
    }
    Ok(())
}

/// This process's pool. Python forks only while it holds the GIL, so no fork inherits the lock.
pub fn shared(_: Python<'_>) -> PyResult<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let mut known = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = known.filter(|known| known.0 == std::process::id()) {
        return Ok(pool);
    }
    let pool = Box::leak(Box::new(start(0)?));
    Ok(known.insert((std::process::id(), pool)).1)
}

/// The pool for a simulation of this size; `None` if the calling thread should do the work.
pub fn pool_for(py: Python<'_>, balls: usize, threads: Option<usize>) -> PyResult<Option<&'static ThreadPool>> {
    work_alone()?;
    (balls >= LEAST_SHARED && threads != Some(1)).then(|| shared(py)).transpose()
}

/// Does the work without the GIL.
pub fn run<T: Send>(py: Python<'_>, pool: Option<&ThreadPool>, work: impl FnOnce() -> T + Send) -> T {
    py.detach(|| match pool {
        Some(pool) => pool.install(work),
        None => work(),
    })
}
