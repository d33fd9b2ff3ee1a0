use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, RwLock};

use super::resident::{Arithmetic, KernelCache};
use crate::browser::block_on;
use crate::error::ensure;
use crate::{Error, Result};

/// The process that loaded the drivers.
static OPENED_BY: OnceLock<u32> = OnceLock::new();

/// An open GPU device. Clones share it.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    info: wgpu::AdapterInfo,
    /// The first error that the device reported.
    fault: Arc<OnceLock<String>>,
    pub(super) kernels: Arc<KernelCache>,
    /// wgpu fails to configure a surface while another thread submits.
    submitting: Arc<RwLock<()>>,
    /// It is the program's, or has a surface.
    may_present: Arc<AtomicBool>,
}

/// A forked process has a driver's memory without its threads, and would wait for those for ever.
fn check_not_inherited() -> Result<()> {
    ensure!(
        OPENED_BY.get().is_none_or(|&process| process == std::process::id()),
        "a GPU cannot be used in a fork of a process that has used one; start workers afresh, or use the backend cpu"
    );
    Ok(())
}

impl Gpu {
    /// Fewer balls do not fill a GPU, so the CPU is faster.
    pub const LEAST_BALLS: usize = 20_000;

    /// Opens the best adapter. `WGPU_BACKEND` and `WGPU_ADAPTER_NAME` narrow the choice.
    ///
    /// # Errors
    /// If no adapter can run compute shaders.
    pub fn new() -> Result<Self> {
        check_not_inherited()?;
        Self::open(&Self::best_adapter(&Self::instance(), None)?)
    }

    /// Opens the adapter with this number in the list of `carom devices`, or else the best one that has this text in
    /// its [name](Self::name).
    ///
    /// # Errors
    /// If there is none, or it refuses.
    pub fn choose(choice: &str) -> Result<Self> {
        check_not_inherited()?;
        Self::open(&Self::chosen_adapter(choice)?)
    }

    pub(crate) fn chosen_adapter(choice: &str) -> Result<wgpu::Adapter> {
        let mut adapters = Self::adapters(&Self::instance());
        let names: Vec<_> = adapters.iter().map(|adapter| name_of(&adapter.get_info())).collect();
        let adapter = adapters.swap_remove(find_adapter(&names, choice)?);
        ensure!(Self::can_use(&adapter), "{} lacks compute shaders or storage buffers", name_of(&adapter.get_info()));
        Ok(adapter)
    }

    /// It lasts as long as the process. Dropping it would unload the drivers, and a thread that has used one
    /// crashes if it ends after that.
    pub(crate) fn instance() -> wgpu::Instance {
        static INSTANCE: OnceLock<wgpu::Instance> = OnceLock::new();
        #[cfg(unix)]
        OPENED_BY.get_or_init(std::process::id);
        let open = || Self::instance_from(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        INSTANCE.get_or_init(open).clone()
    }

    pub(crate) fn instance_from(mut descriptor: wgpu::InstanceDescriptor) -> wgpu::Instance {
        // That check adds a dispatch to each indirect one, and our shaders keep within the limits.
        descriptor.flags = (descriptor.flags - wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL).with_env();
        wgpu::Instance::new(descriptor)
    }

    /// All adapters, the most promising first.
    pub(crate) fn adapters(instance: &wgpu::Instance) -> Vec<wgpu::Adapter> {
        use wgpu::DeviceType::{Cpu, DiscreteGpu, IntegratedGpu, Other, VirtualGpu};
        let mut adapters = block_on(instance.enumerate_adapters(wgpu::Backends::all()));
        adapters.sort_by_cached_key(|adapter| {
            let info = adapter.get_info();
            let kind =
                [DiscreteGpu, IntegratedGpu, VirtualGpu, Other, Cpu].iter().position(|&kind| kind == info.device_type);
            (kind, info.backend == wgpu::Backend::Gl)
        });
        adapters
    }

    pub(crate) fn best_adapter(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface<'_>>,
    ) -> Result<wgpu::Adapter> {
        Self::usable_adapters(instance, surface).into_iter().next().ok_or(Error::NoAdapter)
    }

    /// Those that can run carom's shaders and draw on the surface, the most promising first.
    pub(crate) fn usable_adapters(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface<'_>>,
    ) -> Vec<wgpu::Adapter> {
        let wanted = std::env::var("WGPU_ADAPTER_NAME").unwrap_or_default().to_lowercase();
        let suits = |adapter: &wgpu::Adapter| {
            Self::can_use(adapter)
                && adapter.get_info().name.to_lowercase().contains(&wanted)
                && surface.is_none_or(|surface| adapter.is_surface_supported(surface))
        };
        Self::adapters(instance).into_iter().filter(suits).collect()
    }

    /// Whether the adapter has compute shaders with the storage buffers that WebGPU promises.
    pub(crate) fn can_use(adapter: &wgpu::Adapter) -> bool {
        adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS)
            && adapter.limits().max_storage_buffers_per_shader_stage
                >= wgpu::Limits::default().max_storage_buffers_per_shader_stage
    }

    /// Opens this adapter.
    ///
    /// # Errors
    /// If it refuses.
    pub fn open(adapter: &wgpu::Adapter) -> Result<Self> {
        let mut descriptor = Self::descriptor(adapter);
        // Timestamps add commands to every window, and only a benchmark reads them.
        descriptor.required_features.remove(wgpu::Features::TIMESTAMP_QUERY);
        Self::open_with(adapter, &descriptor)
    }

    pub(crate) fn open_with(adapter: &wgpu::Adapter, descriptor: &wgpu::DeviceDescriptor<'_>) -> Result<Self> {
        let (device, queue) = block_on(adapter.request_device(descriptor)).map_err(Self::error)?;
        Ok(Self { may_present: Arc::default(), ..Self::adopt(&device, queue) })
    }

    /// Like [`lend`](Self::lend), but takes over the device's error handlers.
    #[doc(hidden)]
    pub fn adopt(device: &wgpu::Device, queue: wgpu::Queue) -> Self {
        let gpu = Self::lend(device.clone(), queue);
        let report = {
            let fault = Arc::clone(&gpu.fault);
            move |message: String| drop(fault.set(message))
        };
        let report_loss = report.clone();
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| report(error.to_string())));
        device.set_device_lost_callback(move |_, message| report_loss(format!("the device was lost: {message}")));
        gpu
    }

    /// Uses a device that the program has opened itself. Its error handlers stay as they are.
    ///
    /// WebGPU's defaults are enough. [`Backend::GpuResident`](crate::Backend::GpuResident) is faster, and holds more
    /// balls, on one that was opened with [`descriptor`](Self::descriptor).
    pub fn lend(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let (fault, kernels, submitting) = Default::default();
        Self {
            info: device.adapter_info(),
            device,
            queue,
            fault,
            kernels,
            submitting,
            may_present: Arc::new(true.into()),
        }
    }

    /// The features and limits of this adapter that carom can use.
    pub fn descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        // Metal has only a few dozen timestamp buffers, and wgpu loses the device beyond that.
        let is_metal = adapter.get_info().backend == wgpu::Backend::Metal;
        let timestamps = if is_metal { wgpu::Features::empty() } else { wgpu::Features::TIMESTAMP_QUERY };
        wgpu::DeviceDescriptor {
            label: Some("carom"),
            required_features: adapter.features() & (Arithmetic::wanted_features() | timestamps),
            required_limits: adapter.limits(),
            ..Default::default()
        }
    }

    /// The adapter's name and graphics interface.
    pub fn name(&self) -> String {
        name_of(&self.info)
    }

    /// Whether it was opened on this adapter, which may be of another instance.
    pub fn is_on(&self, adapter: &wgpu::Adapter) -> bool {
        self.info == adapter.get_info()
    }

    /// Whether the "GPU" is a program on the CPU.
    pub fn is_software(&self) -> bool {
        self.info.device_type == wgpu::DeviceType::Cpu
    }

    /// Whether the two are clones. wgpu would take devices of different instances for the same.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.fault, &other.fault)
    }

    pub(crate) fn submit(&self, commands: impl IntoIterator<Item = wgpu::CommandBuffer>) -> wgpu::SubmissionIndex {
        let _shared = self.submitting.read();
        self.queue.submit(commands)
    }

    pub(crate) fn configure(&self, surface: &wgpu::Surface<'_>, config: &wgpu::SurfaceConfiguration) {
        let _alone = self.submitting.write();
        self.may_present.store(true, Ordering::Relaxed);
        surface.configure(&self.device, config);
    }

    pub(super) fn may_present(&self) -> bool {
        self.may_present.load(Ordering::Relaxed)
    }

    pub(crate) fn error(error: impl std::fmt::Display) -> Error {
        Error::Gpu(error.to_string())
    }

    pub(crate) fn lost_commands() -> Error {
        Self::error("its commands did not run; it may be out of memory")
    }

    /// Fails if the device has reported an error.
    pub(crate) fn check(&self) -> Result<()> {
        self.fault.get().map_or(Ok(()), |message| Err(Self::error(message)))
    }

    /// Returns the device's errors during the job, which a lent device's own handler would get.
    pub(crate) fn catching<T>(&self, job: impl FnOnce() -> Result<T>) -> Result<T> {
        use wgpu::ErrorFilter::{OutOfMemory, Validation};
        let [outer, inner] = [Validation, OutOfMemory].map(|filter| self.device.push_error_scope(filter));
        let outcome = job();
        let errors = [inner, outer].map(|scope| block_on(scope.pop()));
        errors.into_iter().flatten().next().map_or(outcome, |error| Err(Self::error(error)))
    }
}

pub(crate) fn name_of(info: &wgpu::AdapterInfo) -> String {
    match info.backend {
        // Browsers keep the card's name to themselves.
        wgpu::Backend::BrowserWebGpu => "WebGPU".into(),
        backend => format!("{} on {backend:?}", info.name),
    }
}

/// Equal cards have equal names, so a number in the list comes before a number in a name.
fn find_adapter(names: &[String], choice: &str) -> Result<usize> {
    let text = choice.trim().to_lowercase();
    // A card's model has three digits or more.
    let found = match text.parse::<usize>() {
        Ok(index) if text.len() < 3 => Some(index).filter(|&index| index < names.len()),
        _ => names.iter().position(|name| name.to_lowercase().contains(&text)),
    };
    let list: Vec<_> = names.iter().enumerate().map(|(index, name)| format!("{index}: {name}")).collect();
    match found {
        Some(index) => Ok(index),
        None if names.is_empty() => Err(Error::NoAdapter),
        None => Err(Error::Invalid(format!("there is no such adapter; this machine has {}", list.join("; ")))),
    }
}

#[cfg(test)]
mod tests {
    use super::find_adapter;

    #[test]
    fn equal_cards_are_told_apart_by_number() {
        let names = ["RTX 4060 on Vulkan", "RTX 4060 on Vulkan", "Iris Xe on Gl"].map(String::from);
        let found = ["1", "4060", " iris ", "on gl", "4"].map(|choice| find_adapter(&names, choice).ok());
        assert_eq!(found, [Some(1), Some(0), Some(2), Some(2), None]);
        assert!(find_adapter(&names, "radeon").unwrap_err().to_string().contains("2: Iris Xe"));
    }
}
