use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::correlator::{Correlator, Tracers};
use super::fields::{FieldSums, check_bins};
use super::{Gauge, distributions, structure};
use crate::{Result, Snapshot};

/// How many mean diameters g(r) reaches.
const CORRELATION_RANGE: f64 = 6.0;
/// So many balls show whether the others have left their places.
const WITNESSES: usize = 256;
/// Hard disks flow at any area fraction below this.
const LEAST_GLASS: f64 = 0.7;
/// Balls with this much global ψ6 are one crystal.
const CRYSTAL_ORDER: f64 = 0.7;

/// Area fractions at which equal disks are between fluid and solid. An infinite system is from 0.70 to 0.72, and the
/// range widens in a small box.
const MELTING_RANGE: RangeInclusive<f64> = 0.68..=0.73;
/// Disks count as equal up to this relative standard deviation of their radii.
const MAX_POLYDISPERSITY: f64 = 0.05;
/// In that range, a run must have this many collisions per ball, times the ball count. 224 disks at 0.706 stay in one
/// phase for about 2e4 collisions per ball, which this covers 50 times, and larger systems relax diffusively.
const MELTING_COLLISIONS_PER_SQUARED_COUNT: f64 = 5000.0;
/// A crystal has defects if more than this fraction of its balls lack six neighbours. Thermal motion alone gives less.
const MAX_DEFECT_FRACTION: f64 = 0.01;

/// Something to measure. Each costs time linear in the balls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Observable {
    /// Energy, temperature by species, pressure, collision rate and wall forces over time.
    Series,
    /// The histogram of speeds, beside Maxwell's.
    Speeds,
    /// Density and temperature along x and along y.
    Profile,
    /// The pair correlation g(r).
    Gr,
    /// Mean squared displacement, by lag.
    Msd,
    /// Sixfold order ψ6 over time.
    Psi6,
    /// The velocity autocorrelation, by lag.
    Vacf,
    /// Density, flow velocity and the temperature about that flow, on a grid.
    Fields,
}

/// Collects samples of a run, and turns them into tables.
///
/// ```
/// use carom::measure::{Observable, Recorder};
/// use carom::{Options, Overrides, Recipe, Simulation};
///
/// let mut gas = Simulation::new(Recipe::builtin("gas")?.build(&Overrides::default())?, &Options::default())?;
/// gas.advance_to(5.0)?;
/// let mut recorder = Recorder::new(&gas, &[Observable::Gr]);
/// for _ in 0..20 {
///     gas.advance_to(gas.time() + 1.0)?;
///     recorder.sample(&gas);
/// }
/// let g = &recorder.tables(&gas)[0].columns[1].values;
/// assert!(g[19] == 0.0 && (g[20] - 1.75).abs() < 0.1); // Nothing inside a diameter; a peak at contact.
/// # Ok::<(), carom::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recorder {
    pub(crate) readings: Vec<Gauge>,
    /// Those of each species at each reading, if the series is measured.
    pub(crate) temperatures: Vec<Vec<f64>>,
    /// The time and kT of each observation.
    pub(crate) instants: Vec<(f64, f64)>,
    /// For each observable, a row of numbers for each observation.
    pub(crate) samples: Vec<(Observable, Vec<Vec<f64>>)>,
    /// The end of the histogram of speeds, over √kT.
    pub(crate) top_speed: f64,
    pub(crate) range: f64,
    pub(crate) correlator: Option<Correlator>,
    /// At the first reading.
    pub(crate) witnesses: Option<Tracers>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) fields: Option<FieldSums>,
}

impl Recorder {
    /// Takes the first sample. It starts the time series, and is left out of averages.
    pub fn new(snapshot: &Snapshot, observables: &[Observable]) -> Self {
        Self::start(snapshot, observables, None)
    }

    /// The same, with the fields on so many columns and rows.
    ///
    /// # Errors
    /// If that makes no bins, or too many.
    pub fn with_bins(snapshot: &Snapshot, observables: &[Observable], bins: [u32; 2]) -> Result<Self> {
        check_bins(bins).map(|()| Self::start(snapshot, observables, Some(bins)))
    }

    pub(crate) fn start(snapshot: &Snapshot, observables: &[Observable], bins: Option<[u32; 2]>) -> Self {
        let diameter = 2.0 * structure::mean_radius(snapshot);
        let correlates = observables.iter().any(|observable| matches!(observable, Observable::Msd | Observable::Vacf));
        let mut recorder = Self {
            readings: Vec::new(),
            temperatures: Vec::new(),
            instants: Vec::new(),
            samples: observables.iter().map(|&observable| (observable, Vec::new())).collect(),
            top_speed: distributions::reduced_top_speed(snapshot),
            range: (CORRELATION_RANGE * diameter).min(snapshot.world().size.min_element() / 2.0),
            correlator: correlates.then(Correlator::default),
            witnesses: None,
            fields: observables.contains(&Observable::Fields).then(|| FieldSums::new(snapshot, bins)),
        };
        recorder.sample(snapshot);
        recorder.witnesses =
            (recorder.readings[0].area_fraction > LEAST_GLASS).then(|| Tracers::of(snapshot, WITNESSES));
        recorder
    }

    /// Takes a sample of the same simulation: [`observe`](Self::observe) and [`read`](Self::read) at once.
    pub fn sample(&mut self, snapshot: &Snapshot) {
        self.observe(snapshot);
        self.read(snapshot);
    }

    /// Reads the totals, from which the time series, exact means and displacements follow. Even intervals suit it.
    pub fn read(&mut self, snapshot: &Snapshot) {
        if let Some(correlator) = &mut self.correlator {
            correlator.sample(self.readings.len() as u64, snapshot);
        }
        self.readings.push(Gauge::read(snapshot));
        if self.samples.iter().any(|sample| sample.0 == Observable::Series) {
            self.temperatures.push(distributions::species_temperatures(snapshot));
        }
    }

    /// Samples all that is averaged over instants. A random one between each two readings suits it, since even
    /// intervals can lock to a shaking wall.
    pub fn observe(&mut self, snapshot: &Snapshot) {
        if self.samples.is_empty() {
            return;
        }
        let law = &snapshot.law;
        // Elastic balls in free flight keep their energies, which saves a pass over them.
        let known = self.readings.last().filter(|_| law.keeps_kinetic_energy);
        let gauge = known.copied().unwrap_or_else(|| Gauge::read(snapshot));
        self.instants.push((snapshot.time(), gauge.temperature));
        self.correlator.iter_mut().for_each(|correlator| correlator.start_burst(snapshot));
        let balls = std::cell::LazyCell::new(|| snapshot.balls());
        self.fields.iter_mut().for_each(|fields| fields.observe(law, &balls));
        for (observable, rows) in &mut self.samples {
            rows.push(match observable {
                Observable::Series => {
                    [vec![gauge.potential_energy], distributions::species_temperatures(snapshot)].concat()
                }
                Observable::Speeds => {
                    let thermal = gauge.temperature.sqrt();
                    let densities = distributions::speeds(law, &balls, self.top_speed * thermal, gauge.temperature);
                    densities.iter().map(|density| density * thermal).collect()
                }
                Observable::Profile => [0, 1].map(|axis| distributions::profile(law, &balls, axis)).concat(),
                Observable::Gr => structure::pair_correlation(snapshot, self.range),
                Observable::Psi6 => structure::order(snapshot).into(),
                Observable::Msd | Observable::Vacf | Observable::Fields => Vec::new(),
            });
        }
    }

    /// Also measures displacements and velocity correlations at lags below the `interval` between readings. Call
    /// [`sample_short_lag`](Self::sample_short_lag) at each time that [`next_short_lag`](Self::next_short_lag) gives.
    pub fn add_short_lags(&mut self, snapshot: &Snapshot, interval: f64) {
        if let Some(correlator) = &mut self.correlator {
            correlator.add_short_lags(interval, 1.0 / snapshot.collision_rate());
        }
    }

    /// When a short lag is next due.
    pub fn next_short_lag(&self) -> Option<f64> {
        self.correlator.as_ref()?.next_short_lag()
    }

    /// Takes the short lag that is due.
    pub fn sample_short_lag(&mut self, snapshot: &Snapshot) {
        self.correlator.iter_mut().for_each(|correlator| correlator.sample_short_lag(snapshot));
    }

    /// The totals at each reading.
    pub fn readings(&self) -> &[Gauge] {
        &self.readings
    }

    /// Whether the run may have sampled only one of several long-lived states. Its means then belong to that state, and
    /// no analysis of the series can show it.
    pub(super) fn may_be_metastable(&self, snapshot: &Snapshot) -> bool {
        self.is_unrelaxed_monodisperse(snapshot) || self.is_glass(snapshot)
    }

    /// Whether equal disks near melting have had too few collisions to alternate between fluid and solid, or form a
    /// periodic crystal with defects, which anneal even more slowly.
    fn is_unrelaxed_monodisperse(&self, snapshot: &Snapshot) -> bool {
        let Gauge { area_fraction, balls: ball_count, ball_collisions, .. } = self.readings[0];
        if area_fraction < *MELTING_RANGE.start() || structure::compute_polydispersity(snapshot) > MAX_POLYDISPERSITY {
            return false;
        }
        if MELTING_RANGE.contains(&area_fraction) {
            let collision_count = snapshot.ball_collisions().saturating_sub(ball_collisions) as f64;
            return 2.0 * collision_count / ball_count < MELTING_COLLISIONS_PER_SQUARED_COUNT * ball_count;
        }
        snapshot.world().is_boundless() && structure::compute_defect_fraction(snapshot) > MAX_DEFECT_FRACTION
    }

    /// Whether most balls have kept their positions in a packing that is no crystal.
    fn is_glass(&self, snapshot: &Snapshot) -> bool {
        let Some(then) = &self.witnesses else { return false };
        let now = Tracers::of(snapshot, WITNESSES);
        let diameter = 2.0 * structure::mean_radius(snapshot);
        let caged = then.positions.iter().zip(&now.positions).filter(|(a, b)| a.distance(**b) < diameter).count();
        2 * caged > now.positions.len() && structure::order(snapshot)[0] < CRYSTAL_ORDER
    }
}
