//! The pressure of a gas of hard disks, as Z = PA/NkT, beside Henderson's formula (1975), which is good
//! to about 1% at these densities.
//!
//!     cargo run --release --example equation_of_state

use carom::measure::Gauge;
use carom::{Options, Overrides, Recipe, Simulation};

fn main() -> carom::Result<()> {
    println!("area fraction  measured  Henderson");
    for fraction in [0.1, 0.2, 0.3, 0.4, 0.5] {
        let overrides = Overrides { balls: Some(10_000), area_fraction: Some(fraction), ..Overrides::default() };
        let mut gas = Simulation::new(Recipe::builtin("gas")?.build(&overrides)?, &Options::default())?;

        // The lattice that it starts from has to melt first.
        gas.advance_to(20.0)?;
        let before = Gauge::read(&gas);
        gas.advance_to(120.0)?;
        let measured = Gauge::read(&gas).since(&before, gas.world()).compressibility.unwrap_or(f64::NAN);

        let henderson = (1.0 + fraction * fraction / 8.0) / (1.0 - fraction).powi(2);
        println!("{fraction:13} {measured:9.3} {henderson:10.3}");
    }
    Ok(())
}
