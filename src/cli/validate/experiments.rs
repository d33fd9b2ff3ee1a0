//! The experiments. Unless one says otherwise, diameter, mass and kT are 1.

use std::f64::consts::PI;
use std::path::{Path, PathBuf};

use super::driven;
use crate::formats::{Chart, Series};
use crate::measure::{Estimate, Gauge, Observable, Recorder, Table};
use crate::{Ball, Options, Overrides, Recipe, Result, Scene, Simulation};

type Experiment = fn(&Lab) -> Result<Vec<Finding>>;

/// The longest first, so that the cores finish together.
pub(super) const EXPERIMENTS: [Experiment; 13] = [
    equation_of_state,
    |lab| small_box(lab, 72, 0.65, 6.901_074, 1.6e8),
    |lab| small_box(lab, 870, 0.67, 7.986_779, 1.2e8),
    driven::conduction,
    driven::jamming,
    compression,
    driven::rough_cooling,
    driven::white_noise,
    collision_rate,
    cooling,
    atmosphere,
    equipartition,
    hot_walls,
];

pub(super) struct Finding {
    pub name: String,
    pub measured: f64,
    pub error: f64,
    pub published: f64,
    /// It may be off by this share of the published value, plus so many standard errors.
    pub share: f64,
    pub errors: f64,
}

impl Finding {
    pub fn new(name: impl Into<String>, samples: &[f64], published: f64, share: f64, errors: f64) -> Self {
        let (measured, error) =
            Estimate::of_samples(samples).map_or((f64::NAN, f64::NAN), |estimate| (estimate.mean, estimate.error));
        Self { name: name.into(), measured, error, published, share, errors }
    }
}

pub(super) struct Lab {
    pub seed: u64,
    /// Scales how long each experiment runs.
    pub length: f64,
    pub plots: Option<PathBuf>,
}

impl Lab {
    pub fn scene(&self, repeat: u64, text: &str) -> Result<Scene> {
        let seed = Some(self.seed.wrapping_mul(1000).wrapping_add(repeat));
        Recipe::parse(&format!("version = 1\n{text}"), Path::new("validation"))?
            .build(&Overrides { seed, ..Overrides::default() })
    }

    /// Runs for `warm_up`, and then samples the scene over `time`.
    pub fn record(&self, scene: Scene, warm_up: f64, time: f64, observables: &[Observable]) -> Result<Vec<Table>> {
        const SAMPLES: u32 = 320;
        let mut simulation = start(scene)?;
        simulation.advance_to(warm_up)?;
        let mut recorder = Recorder::new(&simulation, observables);
        for sample in 1..=SAMPLES {
            simulation.advance_to(warm_up + self.length * time * f64::from(sample) / f64::from(SAMPLES))?;
            recorder.sample(&simulation);
        }
        Ok(recorder.tables(&simulation))
    }

    /// The time series of a periodic gas over about this many collisions.
    fn gas(&self, balls: u32, cover: f64, collisions: f64) -> Result<Table> {
        let rate = enskog_rate(cover);
        let scene = self.scene(0, &gas(balls, cover))?;
        let time = 2.0 * collisions / (f64::from(balls) * rate);
        Ok(self.record(scene, 0.01 * time + 300.0 / rate, time, &[Observable::Series])?.remove(0))
    }

    fn plot(
        &self,
        name: &str,
        mut chart: Chart,
        dots: Vec<(f64, f64, f64)>,
        label: &str,
        theory: impl Fn(f64) -> f64,
    ) -> Result<()> {
        let first = dots[0].0;
        let last = dots[dots.len() - 1].0;
        let curve = (0..=100).map(|step| first + (last - first) * f64::from(step) / 100.0).map(|x| (x, theory(x)));
        chart.series = vec![Series::line(label, curve), Series::dots("carom", dots)];
        self.plots.as_ref().map_or(Ok(()), |folder| chart.save(&folder.join(name).with_extension("svg")))
    }
}

pub(super) fn start(scene: Scene) -> Result<Simulation> {
    Simulation::new(scene, &Options { threads: Some(1), ..Options::default() })
}

pub(super) fn gas(balls: u32, cover: f64) -> String {
    format!(
        "[box]\narea_fraction = {cover}\nperiodic = true\n[[group]]\ncount = {balls}\narrangement = 'lattice'\ntemperature = 1"
    )
}

/// A column's values after the first sample.
pub(super) fn later<'a>(table: &'a Table, name: &str) -> &'a [f64] {
    table.column(name).map_or(&[], |column| &column.values[1..])
}

/// Z by the fit of Kolafa and Rottner, Mol. Phys. 104, 3435 (2006).
pub(super) fn compressibility(cover: f64) -> f64 {
    const TERMS: [f64; 13] = [
        1.0,
        2.0,
        1.128_017_75,
        1.818_952_91e-3,
        -5.261_347_37e-2,
        5.049_516_68e-2,
        -3.254_338_46e-2,
        1.339_465_31e-2,
        1.742_656_04e-3,
        -9.446_322_02e-3,
        8.511_117_68e-3,
        -3.596_352_5e-3,
        5.773_451_06e-4,
    ];
    let x = cover / (1.0 - cover);
    TERMS.iter().rev().fold(0.0, |sum, term| sum * x + term) - 1.063_991_27e-7 * x.powi(19)
}

pub(super) fn enskog_rate(cover: f64) -> f64 {
    4.0 * (compressibility(cover) - 1.0) / PI.sqrt()
}

fn equation_of_state(lab: &Lab) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    let mut dots = Vec::new();
    for (density, published) in
        [(0.4f64, 2.151_439), (0.5, 2.760_124), (0.6, 3.663_691), (0.7, 5.082_362), (0.8, 7.476_491)]
    {
        let series =
            lab.gas(if lab.length < 1.0 { 2500 } else { 16_384 }, density * PI / 4.0, 2e8 * density.powi(2))?;
        let finding =
            Finding::new(format!("Z at ρ = {density}"), later(&series, "compressibility"), published, 1e-3, 0.0);
        dots.push((density, finding.measured, finding.error));
        findings.push(finding);
    }
    let chart = Chart::new("Equation of state of hard disks", "density ρ", "Z = PA/NkT");
    lab.plot("equation-of-state", chart, dots, "Kolafa and Rottner", |density| compressibility(density * PI / 4.0))
        .map(|()| findings)
}

/// Against Li, Nishikawa, Höllmer, Carillo, Maggs and Krauth (2022).
fn small_box(lab: &Lab, balls: u32, cover: f64, published: f64, collisions: f64) -> Result<Vec<Finding>> {
    let series = lab.gas(balls, cover, collisions)?;
    Ok(vec![Finding::new(
        format!("Pd²/kT for N = {balls}, φ = {cover}"),
        later(&series, "pressure"),
        published,
        1e-3,
        0.0,
    )])
}

fn collision_rate(lab: &Lab) -> Result<Vec<Finding>> {
    let at = |cover: f64| {
        let series = lab.gas(4096, cover, 4e6)?;
        Ok(Finding::new(
            format!("Enskog rate at φ = {cover}"),
            later(&series, "collision_rate"),
            enskog_rate(cover),
            5e-3,
            0.0,
        ))
    };
    [0.05, 0.3].into_iter().map(at).collect()
}

/// Follows kT through several runs, and gives its mean and error at each of the times.
fn temperatures(times: &[f64], repeats: u64, scene: impl Fn(u64) -> Result<Scene>) -> Result<Vec<Vec<f64>>> {
    let mut samples = vec![Vec::new(); times.len()];
    for repeat in 0..repeats {
        let mut simulation = start(scene(repeat)?)?;
        for (&time, samples) in times.iter().zip(&mut samples) {
            simulation.advance_to(time)?;
            samples.push(Gauge::read(&simulation).temperature);
        }
    }
    Ok(samples)
}

fn dots(places: impl IntoIterator<Item = f64>, samples: &[Vec<f64>]) -> Vec<(f64, f64, f64)> {
    let estimates = samples.iter().filter_map(|samples| Estimate::of_samples(samples));
    places.into_iter().zip(estimates).map(|(place, estimate)| (place, estimate.mean, estimate.error)).collect()
}

fn cooling(lab: &Lab) -> Result<Vec<Finding>> {
    let e = 0.95;
    let cover = 0.05;
    let balls = (20_000.0 * lab.length.sqrt()) as u32;
    let scale = 4.0 / ((1.0 - e * e) * enskog_rate(cover));
    let times: Vec<_> = (0..=10).map(|step| f64::from(step) / 10.0).collect();
    let samples = temperatures(&times.iter().map(|time| time * scale).collect::<Vec<_>>(), 8, |repeat| {
        // An elastic run first melts the lattice.
        let mut melt = start(lab.scene(repeat, &gas(balls, cover))?)?;
        melt.advance_to(10.0 / enskog_rate(cover))?;
        let balls = melt.balls().into_iter().map(|ball| Ball { position: melt.world().wrap(ball.position).0, ..ball });
        Ok(Scene::new(melt.world().clone().with_restitution(e), balls.collect()))
    })?;
    lab.plot(
        "haff",
        Chart::new("Free cooling at e = 0.95", "t / t₀", "T / T₀"),
        dots(times, &samples),
        "Haff",
        |time| (1.0 + time).powi(-2),
    )?;
    Ok(vec![Finding::new("Haff's law: T/T₀ at t₀, e = 0.95", &samples[10], 0.25, 0.02, 0.0)])
}

fn compression(lab: &Lab) -> Result<Vec<Finding>> {
    let balls = 1000.0;
    let length = 600.0;
    let height = 13.0;
    let travel = 400.0;
    let speed = 0.06 / lab.length.powf(0.25);
    let text = format!(
        "[box]\nsize = [{length}, {height}]\nperiodic = [false, true]\n[wall.right]\npiston = {{ speed = {speed}, to = {travel} }}\n[[group]]\ncount = {balls}\ntemperature = 1"
    );
    // d ln T = −Z d ln A, over the area that the centres can reach.
    let adiabat = |moved: f64| {
        let from = f64::ln(length - 1.0);
        let to = f64::ln(length - 1.0 - moved);
        let z = |step: u32| {
            compressibility(balls * PI / 4.0 / (height * (from + (to - from) * (f64::from(step) + 0.5) / 200.0).exp()))
        };
        ((from - to) * (0..200).map(z).sum::<f64>() / 200.0).exp()
    };
    let places: Vec<_> = (0..=10).map(|step| travel * f64::from(step) / 10.0).collect();
    let samples = temperatures(&places.iter().map(|moved| moved / speed).collect::<Vec<_>>(), 4, |repeat| {
        lab.scene(repeat, &text)
    })?;
    lab.plot(
        "compression",
        Chart::new("Slow compression", "the piston's travel", "kT"),
        dots(places, &samples),
        "adiabat",
        adiabat,
    )?;
    Ok(vec![Finding::new("kT after slow compression to a third", &samples[10], adiabat(travel), 0.01, 3.0)])
}

fn atmosphere(lab: &Lab) -> Result<Vec<Finding>> {
    let balls = 400.0;
    let width = 1000.0;
    let gravity = 0.01;
    let text = format!(
        "gravity = {gravity}\n[box]\nsize = [{width}, 1600]\nperiodic = [true, false]\n[wall.bottom]\ntemperature = 1\n[[group]]\ncount = {balls}\nregion = [[0, 0], [{width}, 200]]\ntemperature = 1"
    );
    let tables = lab.record(lab.scene(0, &text)?, 2e4, 1e6, &[Observable::Series, Observable::Profile])?;
    let heights: Vec<_> =
        later(&tables[0], "potential_energy").iter().map(|energy| energy / (balls * gravity) - 0.5).collect();
    let mut findings = vec![Finding::new("Barometric law: mean height", &heights, 1.0 / gravity, 0.01, 3.0)];

    // The mean of the exponential over a slice, 40 high, around y.
    let theory =
        |y: f64| balls / (40.0 * width) * ((-gravity * (y - 20.5).max(0.0)).exp() - (-gravity * (y + 19.5)).exp());
    let [y, density, _] = &tables[2].columns[..] else { return Ok(findings) };
    let dots: Vec<_> = (0..12)
        .map(|bin| (y.values[bin], density.values[bin], density.errors.as_ref().map_or(0.0, |errors| errors[bin])))
        .collect();
    for (y, density, error) in [dots[2], dots[7]] {
        let name = format!("Barometric law: 1000 × density at y = {y}");
        findings.push(Finding {
            name,
            measured: 1e3 * density,
            error: 1e3 * error,
            published: 1e3 * theory(y),
            share: 0.01,
            errors: 3.0,
        });
    }
    lab.plot("atmosphere", Chart::new("A dilute gas under gravity", "height", "density"), dots, "exp(−mgy/kT)", theory)
        .map(|()| findings)
}

fn equipartition(lab: &Lab) -> Result<Vec<Finding>> {
    let text = "[box]\narea_fraction = 0.2\n[[group]]\nspecies = 'light'\ncount = 500\ntemperature = 2\n[[group]]\nspecies = 'heavy'\ncount = 500\nmass = 100";
    let series = lab.record(lab.scene(0, text)?, 1000.0, 2e4, &[Observable::Series])?.remove(0);
    let ratios: Vec<_> = later(&series, "temperature_heavy")
        .iter()
        .zip(later(&series, "temperature_light"))
        .map(|(heavy, light)| heavy / light)
        .collect();
    Ok(vec![Finding::new("Equipartition: kT of heavy over light, masses 1:100", &ratios, 1.0, 0.01, 3.0)])
}

fn hot_walls(lab: &Lab) -> Result<Vec<Finding>> {
    let text = "[box]\narea_fraction = 0.1\naspect = 0.1\n[wall]\nleft.temperature = 2\nright.temperature = 2\n[[group]]\ncount = 400\ntemperature = 0.2";
    let series = lab.record(lab.scene(0, text)?, 1000.0, 5e4, &[Observable::Series])?.remove(0);
    Ok(vec![Finding::new("kT between walls at 2, from 0.2", later(&series, "temperature"), 2.0, 0.01, 3.0)])
}
