use super::{Ending, say};
use crate::backend::vectors::vector_name;
use crate::gpu::device::name_of;
use crate::{Error, Gpu, Result};

pub(super) fn execute() -> Result<Ending> {
    say(format_args!("CPU, {} threads, {}: cpu, reference", rayon::current_num_threads(), vector_name()))?;
    let adapters = Gpu::adapters(&Gpu::instance());
    for (index, adapter) in adapters.iter().enumerate() {
        let info = adapter.get_info();
        let kind = if info.device_type == wgpu::DeviceType::Cpu {
            "software".into()
        } else {
            format!("{:?}", info.device_type)
        };
        let backends = match Gpu::can_use(adapter).then(|| Gpu::open(adapter)?.resident_arithmetic(Default::default()))
        {
            None => "none; it lacks compute shaders or storage buffers".into(),
            Some(Ok(arithmetic)) => format!("gpu, gpu-resident with {arithmetic}"),
            Some(Err(Error::Unsuitable { reason, .. })) => format!("gpu; not gpu-resident, since {reason}"),
            Some(Err(error)) => format!("none; {error}"),
        };
        say(format_args!("{index}: {} ({kind}, {}): {backends}", name_of(&info), info.driver_info))?;
    }
    if adapters.iter().any(Gpu::can_use) { Ok(Ending::Done) } else { Err(Error::NoAdapter) }
}
