//! The `gpu-resident` backend: whole windows on the GPU, by relaxation. The flights stay there between windows.

mod buffers;
mod fold;
mod kernels;
pub(super) mod layout;
pub(super) mod probe;
pub(super) mod relaxation;
pub(super) mod sums;
#[cfg(test)]
mod tests;
mod traffic;
mod variant;

pub(super) use self::kernels::KernelCache;
use self::relaxation::Relaxation;
pub(crate) use self::variant::{Arithmetic, Variant};
use crate::backend::tiled::domain::block_index::{sorted_in_space, spacing};
use crate::backend::{Limits, Profile, Request, Stepper, Window};
use crate::physics::{Flight, Law};
use crate::{Color, Error, Gpu, Result};

/// The GPU's first window, as a share of the CPU's.
const FIRST_LENGTH: f64 = 0.3;

pub(crate) struct Resident {
    gpu: Gpu,
    relaxation: Option<Relaxation>,
    /// The GPU has the flights that the next window starts from.
    loaded: bool,
    /// The distance between neighbours, unless it has to be found again.
    spacing: Option<f64>,
    /// The last window's length, if that still suits.
    length: Option<f64>,
    /// The CPU's window length, from which a new one is guessed.
    pub cpu_span: f64,
}

impl Resident {
    pub fn new(gpu: Gpu) -> Self {
        Self { gpu, relaxation: None, loaded: false, spacing: None, length: None, cpu_span: f64::INFINITY }
    }

    /// Fails if the adapter cannot hold these flights, which are sorted in space, or gets their law wrong.
    pub fn check(&mut self, law: &Law, flights: &[Flight], time: f64) -> Result<()> {
        let spacing = *self.spacing.insert(spacing(law, flights, time));
        fold::plan(self.gpu(), law, flights, time, spacing)?;
        self.gpu().resident_arithmetic(Variant::of(law, flights)).map(drop)
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Whether the last call stopped at a window that is better left to the CPU.
    pub fn needs_cpu(&self) -> bool {
        self.relaxation.as_ref().is_some_and(Relaxation::needs_cpu)
    }

    /// Runs at most `most_windows`, and keeps the flights at their end on the GPU; `None` if it finished none.
    /// While the GPU has the flights, the request's are not looked at.
    pub fn run_resident(
        &mut self,
        request: &Request<'_>,
        limits: &Limits,
        most_windows: u32,
        profile: &mut Profile,
    ) -> Result<Option<Window>> {
        let relaxation = match self.relaxation.take() {
            Some(relaxation) if self.loaded => relaxation,
            old => self.load(request, old, profile)?,
        };
        let relaxation = self.relaxation.insert(relaxation);
        let outcome = self.gpu.catching(|| relaxation.run(request, (limits, most_windows), profile));
        self.loaded = outcome.is_ok();
        self.length = Some(relaxation.span());
        if self.needs_cpu() {
            self.spacing = None;
            self.length = None;
        }
        outcome
    }

    fn load(&mut self, request: &Request<'_>, old: Option<Relaxation>, profile: &mut Profile) -> Result<Relaxation> {
        let Request { law, flights, start, .. } = *request;
        let spacing = *self.spacing.get_or_insert_with(|| spacing(law, &sorted_in_space(law, flights, start), start));
        let length = self.length.unwrap_or(FIRST_LENGTH * self.cpu_span);
        profile.bytes_uploaded += size_of_val(flights) as u64;
        self.gpu.catching(|| Relaxation::load(&self.gpu, request, spacing, length, old))
    }

    fn with_flights(&self) -> Option<&Relaxation> {
        self.relaxation.as_ref().filter(|_| self.loaded)
    }

    /// The flights at the end of the last window.
    pub fn download(&self, flights: &mut [Flight]) -> Result<()> {
        self.with_flights().ok_or_else(|| Error::Gpu("the flights were lost".into()))?.download(flights)
    }

    /// Fills `discs` from those flights. Returns whether it could, which needs them to be on this very GPU.
    pub fn place_discs(&self, gpu: &Gpu, labels: &[(Color, u16)], discs: (&wgpu::Buffer, u64)) -> bool {
        let relaxation = self.with_flights().filter(|_| self.gpu.is(gpu));
        relaxation.inspect(|relaxation| relaxation.place_discs(labels, discs)).is_some()
    }
}

impl Stepper for Resident {
    fn span(&self) -> f64 {
        self.length.unwrap_or(self.cpu_span)
    }

    fn run(&mut self, request: &Request<'_>, next: &mut [Flight], profile: &mut Profile) -> Result<Option<Window>> {
        let limits = Limits { collisions: u64::MAX, step: f64::INFINITY, deadline: None };
        let Some(window) = self.run_resident(request, &limits, 1, profile)? else { return Ok(None) };
        profile.round_trips += 1;
        profile.bytes_downloaded += size_of_val(next) as u64;
        self.download(next).map(|()| Some(window))
    }

    fn invalidate(&mut self) {
        self.loaded = false;
    }
}
