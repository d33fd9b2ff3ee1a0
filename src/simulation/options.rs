use std::sync::Arc;
use std::thread::JoinHandle;

use crate::error::ensure;
use crate::{Backend, Error, Result};

const MOST_THREADS: usize = 1024;

/// How a simulation is computed. Nothing here changes its result.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The backend. A named one runs or fails; it never falls back.
    pub backend: Backend,
    /// Worker threads; by default one for each core.
    pub threads: Option<usize>,
    /// The longest window of time that is resolved at once.
    pub step: Option<f64>,
    /// Balls a tile; by default as many as stay in cache.
    pub tile_balls: Option<usize>,
    /// The device for the GPU backends; by default the best adapter's.
    #[cfg(feature = "gpu")]
    pub gpu: Option<crate::Gpu>,
}

impl From<Backend> for Options {
    fn from(backend: Backend) -> Self {
        Self { backend, ..Self::default() }
    }
}

/// A simulation's own threads, or else the program's.
#[derive(Clone)]
pub(crate) struct Pool(Option<Arc<OwnThreads>>);

/// The fields drop in this order: the pool tells its threads to end, and then they are waited for.
struct OwnThreads {
    pool: rayon::ThreadPool,
    _joiner: Joiner,
}

/// Rayon does not wait for its threads, and one that is still ending can crash a GPU driver that shuts down.
#[derive(Default)]
struct Joiner(Vec<JoinHandle<()>>);

impl Drop for Joiner {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|thread| drop(thread.join()));
    }
}

impl OwnThreads {
    fn start(threads: usize) -> Result<Self> {
        ensure!((1..=MOST_THREADS).contains(&threads), "{threads} threads: use 1 to {MOST_THREADS}");
        let mut joiner = Joiner::default();
        let builder = rayon::ThreadPoolBuilder::new().num_threads(threads).spawn_handler(|worker| {
            std::thread::Builder::new().spawn(|| worker.run()).map(|thread| joiner.0.push(thread))
        });
        let pool = builder.build().map_err(|error| Error::Invalid(format!("cannot start the threads: {error}")))?;
        Ok(Self { pool, _joiner: joiner })
    }
}

impl Pool {
    pub fn new(threads: Option<usize>) -> Result<Self> {
        threads.map(|threads| OwnThreads::start(threads).map(Arc::new)).transpose().map(Self)
    }

    pub fn threads(&self) -> usize {
        self.0.as_ref().map_or_else(rayon::current_num_threads, |own| own.pool.current_num_threads())
    }

    pub fn run<T: Send>(&self, job: impl FnOnce() -> T + Send) -> T {
        match &self.0 {
            Some(own) => own.pool.install(job),
            None => rayon::scope(|_| job()),
        }
    }
}

impl Options {
    pub(super) fn validate(&self) -> Result<()> {
        let step = self.step.unwrap_or(1.0);
        ensure!(step > 0.0, "the step is {step}: it must be above 0");
        ensure!(self.tile_balls != Some(0), "a tile must hold at least one ball");
        Ok(())
    }
}
