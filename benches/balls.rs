//! Collisions a second against the number of balls, for the standard gas on each backend.
//!
//!     cargo bench --bench balls            # 1e2 to 1e6 balls
//!     cargo bench --bench balls -- 1e7     # other counts

use std::time::Duration;

use carom::measure::Timing;
use carom::{Backend, Overrides, Recipe, Result, Simulation};

fn main() -> Result<()> {
    let mut counts: Vec<f64> = std::env::args().filter_map(|argument| argument.parse().ok()).collect();
    if counts.is_empty() {
        counts = vec![1e2, 1e3, 1e4, 1e5, 1e6];
    }
    println!("backend         balls  M collisions/s");
    for backend in [Backend::Reference, Backend::Cpu, Backend::Gpu, Backend::GpuResident] {
        for &count in counts.iter().filter(|&&count| backend != Backend::Reference || count <= 1e3) {
            let scene =
                Recipe::builtin("gas")?.build(&Overrides { balls: Some(count as u64), ..Overrides::default() })?;
            let mut simulation = Simulation::new(scene, &backend.into())?;
            let speed = Timing::measure(&mut simulation, Duration::from_secs(2))?.collisions_per_second / 1e6;
            println!("{:12} {count:8} {speed:15.2}  {}", backend.to_string(), simulation.adapter().unwrap_or_default());
        }
    }
    Ok(())
}
