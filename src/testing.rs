//! Helpers for unit tests.

use proptest::test_runner::{Config, RngSeed};

/// Runs the same cases every time.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Fails, saying what to install, if there is no adapter.
#[cfg(feature = "gpu")]
pub fn gpu() -> crate::Gpu {
    static GPU: std::sync::LazyLock<crate::Gpu> =
        std::sync::LazyLock::new(|| crate::Gpu::new().unwrap_or_else(|error| panic!("{error}")));
    println!("adapter: {}", GPU.name());
    GPU.clone()
}
