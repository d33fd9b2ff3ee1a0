//! The experiments with friction, thermostats, growth and heat flow.

use std::f64::consts::PI;

use super::experiments::{Finding, Lab, compressibility, enskog_rate, gas, later, start};
use crate::Result;
use crate::measure::{Gauge, Observable, Recorder};

/// Against Maxwellian kinetic theory (Luding, Huthmann, McNamara and Zippelius, Phys. Rev. E 58, 3416, 1998), which is
/// good where collisions are nearly elastic.
pub(super) fn rough_cooling(lab: &Lab) -> Result<Vec<Finding>> {
    const COLLISIONS_A_BALL: u64 = 40;
    let [e, beta, inertia] = [0.95, 0.8, 0.5];
    let eta = inertia * (1.0 + beta) / (2.0 * (1.0 + inertia));
    // The ratio R is steady where motion and spin cool at one rate: η²R²/q + bR − 2η²/q = 0.
    let b = 2.0 * eta / inertia * (1.0 - eta / inertia) - 0.5 * (1.0 - e * e) - eta * (1.0 - eta);
    let a: f64 = eta * eta / inertia;
    let published = ((b * b + 8.0 * a * a).sqrt() - b) / (2.0 * a);

    let balls = (20_000.0 * lab.length.sqrt()) as u32;
    let text = format!("restitution = {e}\nfriction = inf\ntangential_restitution = {beta}\n{}", gas(balls, 0.02));
    let ratio = |repeat| {
        let mut simulation = start(lab.scene(repeat, &text)?)?;
        simulation.advance(crate::Goal::collisions(COLLISIONS_A_BALL / 2 * u64::from(balls)))?;
        let gauge = Gauge::read(&simulation);
        Ok(gauge.rotational_temperature / gauge.temperature)
    };
    let ratios = (0..8).map(ratio).collect::<Result<Vec<_>>>()?;
    Ok(vec![Finding::new("Rough cooling: kT of spin over kT, e = 0.95, β = 0.8", &ratios, published, 0.01, 3.0)])
}

/// The noise makes up for the dissipation where m·ξ² = (1 − e²)·ω·kT/2. In a denser gas, neighbours come to move alike,
/// and collide less.
pub(super) fn white_noise(lab: &Lab) -> Result<Vec<Finding>> {
    let e = 0.95;
    let strength = (1.0 - e * e) * enskog_rate(0.02) / 2.0;
    let text =
        format!("restitution = {e}\n{}\n[thermostat]\nkind = 'white-noise'\nstrength = {strength}", gas(4096, 0.02));
    let series = lab.record(lab.scene(0, &text)?, 500.0, 3e4, &[Observable::Series])?.remove(0);
    Ok(vec![Finding::new("kT under white noise, e = 0.95", later(&series, "temperature"), 1.0, 0.01, 3.0)])
}

/// Against Donev, Torquato, Stillinger and Connelly, J. Appl. Phys. 95, 989 (2004), and O'Hern, Silbert, Liu and
/// Nagel, Phys. Rev. E 68, 011306 (2003).
pub(super) fn jamming(lab: &Lab) -> Result<Vec<Finding>> {
    let count = if lab.length < 1.0 { 32 } else { 128 };
    let group = |radius: f64| format!("[[group]]\ncount = {count}\nradius = {radius}\ntemperature = 1\n");
    let text =
        format!("[box]\narea_fraction = 0.6\nperiodic = true\n[growth]\nrate = 2e-3\n{}{}", group(0.5), group(0.7));
    let cover = |repeat| {
        let mut simulation = start(lab.scene(repeat, &text)?)?;
        simulation.advance_to(1e3).map(|()| Gauge::read(&simulation).area_fraction)
    };
    let covers = (0..8).map(cover).collect::<Result<Vec<_>>>()?;
    Ok(vec![Finding::new("Jamming fraction of radii 1 : 1.4", &covers, 0.842, 0.01, 0.0)])
}

/// Enskog's conductivity of hard disks at a kT of 1 (Gass, J. Chem. Phys. 54, 1898, 1971).
fn enskog_conductivity(cover: f64) -> f64 {
    let excess = compressibility(cover) - 1.0;
    1.029 * 2.0 / PI.sqrt() * 2.0 * cover * (1.0 / excess + 1.5 + 0.8718 * excess)
}

/// The flux from the ledger, over the gradient in the middle, away from the jumps at the walls.
pub(super) fn conduction(lab: &Lab) -> Result<Vec<Finding>> {
    const BLOCKS: u32 = 8;
    let [length, height, cover] = [100.0, 20.0, 0.1];
    let walls = "[wall]\nleft.temperature = 1.5\nright.temperature = 0.5";
    let text = format!(
        "[box]\nsize = [{length}, {height}]\nperiodic = [false, true]\n{walls}\n[[group]]\narea_fraction = {cover}\ntemperature = 1"
    );
    let mut simulation = start(lab.scene(0, &text)?)?;
    simulation.advance_to(2000.0)?;
    let duration = 4e4 * lab.length;
    let samples = (4000.0 * lab.length.sqrt()) as u32;
    let mut ratios = Vec::new();
    for _ in 0..BLOCKS {
        let first = Gauge::read(&simulation);
        let mut recorder = Recorder::with_bins(&simulation, &[Observable::Fields], [10, 1])?;
        for sample in 1..=samples {
            simulation.advance_to(first.time + duration * f64::from(sample) / f64::from(samples))?;
            recorder.observe(&simulation);
        }
        let fields = recorder.tables(&simulation).remove(0);
        let balance = Gauge::read(&simulation).balance_since(&first, simulation.world());
        let flux = balance.map_or(f64::NAN, |walls| walls.boundaries[0].energy - walls.boundaries[1].energy)
            / (2.0 * duration * height);
        // Bins 1 to 8 of the 10.
        let [temperatures, covers] = ["temperature", "area_fraction"].map(|name| &later(&fields, name)[..8]);
        let step = |bin: usize| {
            let conductivity = enskog_conductivity(covers[bin].midpoint(covers[bin + 1]));
            conductivity
                * temperatures[bin].midpoint(temperatures[bin + 1]).sqrt()
                * (temperatures[bin] - temperatures[bin + 1])
        };
        ratios.push(flux / ((0..7).map(step).sum::<f64>() / (0.7 * length)));
    }
    Ok(vec![Finding::new("Heat flux over Enskog's, φ = 0.1", &ratios, 1.0, 0.05, 3.0)])
}
