//! Chooses the backend, and makes every fallback from one to another. All of them give the same bits, so the
//! choice may change at any window.

use super::Options;
#[cfg(feature = "gpu")]
use super::auto_select::{AutoSelect, Decision};
#[cfg(feature = "gpu")]
use super::handover::Handover;
#[cfg(feature = "gpu")]
use crate::backend::Stopwatch;
use crate::backend::tiled::Tiled;
use crate::backend::{Limits, Reference, Request, Stepper, Window};
use crate::error::ensure;
#[cfg(feature = "gpu")]
use crate::gpu::{BroadPhase, resident::Resident};
use crate::physics::{Bounds, Flight};
use crate::{Backend, Error, Profile, Result, Snapshot};

/// Up to this many in a periodic box, or twice as many between walls, all pairs beat a grid.
const FEW_BALLS: usize = 10;
/// Windows in each batch of a trial.
#[cfg(feature = "gpu")]
const TRIAL_WINDOWS: u32 = 4;

/// What resolves a window on the CPU.
pub(super) enum Host {
    Reference(Reference),
    /// With or without a broad phase on a GPU.
    Tiled(Box<Tiled>),
}

impl Host {
    fn stepper(&mut self) -> &mut dyn Stepper {
        match self {
            Self::Reference(reference) => reference,
            Self::Tiled(tiled) => &mut **tiled,
        }
    }
}

/// What part `gpu-resident` plays.
#[cfg(feature = "gpu")]
pub(super) enum Role {
    /// None: the host does everything.
    Unused,
    /// `auto` times the host, and opens a GPU once the run is long enough.
    Waiting(AutoSelect),
    /// `auto` times a few batches on that GPU.
    OnTrial(AutoSelect),
    /// It takes every window that it does not hand over.
    Chosen,
    /// It has failed, and the host does the rest.
    Failed,
}

pub(super) struct Engine {
    pub host: Host,
    #[cfg(feature = "gpu")]
    pub role: Role,
    /// It outlasts its role until the host next runs, since it may still have the flights.
    #[cfg(feature = "gpu")]
    resident: Option<Box<Resident>>,
    #[cfg(feature = "gpu")]
    adapter: String,
    #[cfg(feature = "gpu")]
    handover: Handover,
    /// The first error of `gpu-resident`, in a window or in a download.
    #[cfg(feature = "gpu")]
    gpu_error: std::sync::OnceLock<String>,
    /// It may use more than one thread.
    pub parallel: bool,
    /// The count that it was set up for.
    pub balls: usize,
}

impl Engine {
    /// This may reorder the flights. A GPU that it opens is kept in the options, for the next start.
    pub fn start(options: &mut Options, present: &mut Snapshot) -> Result<Self> {
        let backend = options.backend;
        backend.check(present.world())?;
        ensure!(cfg!(feature = "gpu") || !backend.needs_gpu(), "this build of carom lacks the `gpu` feature");
        present.places = Default::default();
        let Snapshot { law, flights, time, .. } = present;
        let balls = flights.len();
        let few = balls <= if law.periodic.any() { FEW_BALLS } else { 2 * FEW_BALLS };
        if backend == Backend::Reference || backend == Backend::Auto && few {
            return Ok(Self::on_host(Host::Reference(Reference), false, balls));
        }
        #[cfg(feature = "gpu")]
        if backend.needs_gpu() && options.gpu.is_none() {
            options.gpu = Some(crate::Gpu::new()?);
        }
        #[cfg(feature = "gpu")]
        let offload = match options.gpu.clone().filter(|_| backend == Backend::Gpu) {
            Some(gpu) => Some(Box::new(BroadPhase::new(gpu)?) as _),
            None => None,
        };
        #[cfg(not(feature = "gpu"))]
        let offload = None;
        let tiled = Tiled::new(law, flights, *time, options.tile_balls, offload);
        let parallel = backend.needs_gpu() || tiled.uses_tiles(law, balls);
        let engine = Self::on_host(Host::Tiled(tiled.into()), parallel, balls);
        #[cfg(feature = "gpu")]
        let engine = engine.with_role(options, present)?;
        Ok(engine)
    }

    fn on_host(host: Host, parallel: bool, balls: usize) -> Self {
        Self {
            host,
            #[cfg(feature = "gpu")]
            role: Role::Unused,
            #[cfg(feature = "gpu")]
            resident: None,
            #[cfg(feature = "gpu")]
            adapter: String::new(),
            #[cfg(feature = "gpu")]
            handover: Handover::default(),
            #[cfg(feature = "gpu")]
            gpu_error: Default::default(),
            parallel,
            balls,
        }
    }

    /// What really runs, and the name of its GPU.
    pub fn backend(&self) -> (Backend, Option<&str>) {
        #[cfg(feature = "gpu")]
        if matches!(self.role, Role::OnTrial(_) | Role::Chosen) && self.fault().is_none() {
            return (Backend::GpuResident, Some(&self.adapter));
        }
        match &self.host {
            Host::Reference(_) => (Backend::Reference, None),
            Host::Tiled(tiled) => tiled.adapter().map_or((Backend::Cpu, None), |adapter| (Backend::Gpu, Some(adapter))),
        }
    }

    /// The window length that suits the backend whose turn it is.
    pub fn span(&mut self) -> f64 {
        #[cfg(feature = "gpu")]
        if let Some(resident) = self.resident_in_turn() {
            return resident.span();
        }
        self.host.stepper().span()
    }

    /// Resolves one window, and fills `next` with the flights at its end; `None` if it is interrupted.
    pub fn run(&mut self, request: &Request<'_>, next: &mut [Flight], profile: &mut Profile) -> Result<Option<Window>> {
        #[cfg(feature = "gpu")]
        if let Some(window) = self.on_gpu(request, profile, |resident, profile| resident.run(request, next, profile)) {
            return Ok(Some(window));
        }
        #[cfg(feature = "gpu")]
        let watch = Stopwatch::start();
        let Some(window) = self.host.stepper().run(request, next, profile)? else { return Ok(None) };
        #[cfg(feature = "gpu")]
        self.note_host_window(watch, request, &window, profile);
        Ok(Some(window))
    }

    /// The next window will not start from the flights that the last one ended with.
    pub fn invalidate(&mut self) {
        self.host.stepper().invalidate();
        #[cfg(feature = "gpu")]
        self.resident.iter_mut().for_each(|resident| resident.invalidate());
    }

    /// Each tile's rectangle, and the height of its cells.
    pub fn tiles(&self) -> Vec<(Bounds, f64)> {
        match &self.host {
            #[cfg(feature = "gpu")]
            _ if self.is_gpus_turn() => Vec::new(),
            Host::Tiled(tiled) => tiled.tiles(),
            Host::Reference(_) => Vec::new(),
        }
    }
}

#[cfg(not(feature = "gpu"))]
impl Engine {
    pub fn fault(&self) -> Option<&str> {
        None
    }

    pub fn run_resident(&mut self, _: &Request<'_>, _: &Limits, _: &mut Profile) -> Option<Window> {
        None
    }

    pub fn download(&self, _: &mut [Flight]) -> Result<()> {
        Err(Error::NoAdapter)
    }
}

#[cfg(feature = "gpu")]
impl Engine {
    fn with_role(mut self, options: &Options, present: &Snapshot) -> Result<Self> {
        let worth_a_trial = self.balls >= crate::Gpu::LEAST_BALLS && Backend::GpuResident.supports(present.world());
        match (options.backend, options.gpu.clone()) {
            (Backend::GpuResident, Some(gpu)) => {
                let mut resident = Resident::new(gpu);
                resident.check(&present.law, &present.flights, present.time)?;
                self.take_on(resident, Role::Chosen);
            }
            (Backend::Auto, lent) if worth_a_trial => {
                self.role = Role::Waiting(AutoSelect::new(lent));
                self.parallel = true;
            }
            _ => {}
        }
        Ok(self)
    }

    fn take_on(&mut self, resident: Resident, role: Role) {
        self.adapter = resident.gpu().name();
        self.resident = Some(resident.into());
        self.role = role;
    }

    /// Why the CPU has taken over from the GPU for good.
    pub fn fault(&self) -> Option<&str> {
        self.gpu_error.get().map(String::as_str)
    }

    fn is_gpus_turn(&self) -> bool {
        matches!(self.role, Role::OnTrial(_) | Role::Chosen) && self.fault().is_none() && !self.handover.is_under_way()
    }

    fn resident_in_turn(&mut self) -> Option<&mut Resident> {
        let in_turn = self.is_gpus_turn();
        let resident = self.resident.as_deref_mut().filter(|_| in_turn)?;
        resident.cpu_span = self.host.stepper().span();
        Some(resident)
    }

    /// Does a job on the GPU, if it is its turn. `None` leaves the next window to the host.
    fn on_gpu(
        &mut self,
        request: &Request<'_>,
        profile: &mut Profile,
        job: impl FnOnce(&mut Resident, &mut Profile) -> Result<Option<Window>>,
    ) -> Option<Window> {
        let resident = self.resident_in_turn()?;
        let windows_before = profile.windows;
        let cut_short = Handover::is_cut_short(request, resident.span());
        let outcome = job(resident, profile);
        let needs_cpu = resident.needs_cpu();
        self.host.stepper().invalidate();
        match outcome {
            Ok(window) => {
                self.handover.note_gpu(window.as_ref(), profile.windows - windows_before, cut_short, needs_cpu);
                window
            }
            Err(error) => {
                self.record_gpu_error(&error);
                self.role = if self.fault().is_some() { Role::Failed } else { Role::Unused };
                self.invalidate();
                None
            }
        }
    }

    /// The error of a GPU that is only on trial is not reported, since nobody requested that GPU.
    fn record_gpu_error(&self, error: &Error) {
        if matches!(self.role, Role::Chosen) {
            self.gpu_error.get_or_init(|| error.to_string());
        }
    }

    fn note_host_window(
        &mut self,
        mut watch: Stopwatch,
        request: &Request<'_>,
        window: &Window,
        profile: &mut Profile,
    ) {
        self.resident.take_if(|_| matches!(self.role, Role::Unused | Role::Failed));
        self.resident.iter_mut().for_each(|resident| resident.invalidate());
        self.handover.note_cpu();
        profile.handed_over_windows += u64::from(!matches!(self.role, Role::Unused | Role::Waiting(_)));
        if let Role::Waiting(trial) | Role::OnTrial(trial) = &mut self.role {
            trial.note_cpu(watch.lap(), request.start, window);
        }
    }

    /// Runs several windows, and leaves the flights at their end on the GPU; `None` if the next window needs
    /// [`run`](Self::run).
    pub fn run_resident(&mut self, request: &Request<'_>, limits: &Limits, profile: &mut Profile) -> Option<Window> {
        self.begin_trial_if_due(request, limits);
        let was_in_turn = self.is_gpus_turn();
        let most_windows = if matches!(self.role, Role::OnTrial(_)) { TRIAL_WINDOWS } else { u32::MAX };
        let mut watch = Stopwatch::start();
        let window = self.on_gpu(request, profile, |resident, profile| {
            resident.run_resident(request, limits, most_windows, profile)
        });
        // A batch that the goal stopped says nothing about speed.
        let near_goal = window.is_none() && !self.handover.is_under_way();
        if let Role::OnTrial(trial) = &mut self.role
            && was_in_turn
            && !near_goal
        {
            match trial.note_gpu(watch.lap(), window.as_ref().map_or(0.0, |window| window.end - request.start)) {
                Decision::Pending => {}
                Decision::Passed(()) => self.role = Role::Chosen,
                Decision::Failed => self.role = Role::Unused,
            }
        }
        window
    }

    fn begin_trial_if_due(&mut self, request: &Request<'_>, limits: &Limits) {
        let Role::Waiting(trial) = &mut self.role else { return };
        let opened = match trial.open(request, limits) {
            Decision::Pending => return,
            Decision::Passed(gpu) => Some(Resident::new(gpu)),
            Decision::Failed => None,
        };
        if let (Role::Waiting(trial), Some(resident)) = (std::mem::replace(&mut self.role, Role::Unused), opened) {
            self.take_on(resident, Role::OnTrial(trial));
        }
    }

    /// The flights that [`run_resident`](Self::run_resident) left on the GPU.
    pub fn download(&self, flights: &mut [Flight]) -> Result<()> {
        self.resident
            .as_ref()
            .ok_or(Error::NoAdapter)?
            .download(flights)
            .inspect_err(|error| self.record_gpu_error(error))
    }

    pub fn resident(&self) -> Option<&Resident> {
        self.resident.as_deref()
    }
}
