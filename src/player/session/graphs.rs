//! The live plots, as numbers. An axis is set at the start of a run, and only ever grows, so that a change can be seen.

use std::f64::consts::PI;

use super::marks::species_colors;
use super::readings::{Readings, Sample};
use super::words::{number, number_beside};
use crate::measure::{SPEED_BINS, speeds};
use crate::player::{PlotKind, Units};
use crate::render::{Scales, round_up, sample};
use crate::{Color, Snapshot};

const BLUE: Color = Color::PALETTE[0];
const ORANGE: Color = Color::PALETTE[1];
const GREEN: Color = Color::PALETTE[2];
const PINK: Color = Color::PALETTE[3];
const RED: Color = Color::PALETTE[5];

/// Up to so many balls have an energy bar each.
const MOST_BARS: usize = 7;
/// Fewer balls than this make no histogram and no steady pressure.
const LEAST_FOR_STATISTICS: usize = 50;
/// A time axis starts with this many seconds of playing.
const FIRST_SECONDS: f64 = 20.0;
/// An axis ends at least this factor above its greatest value.
const HEADROOM: f64 = 1.15;
/// A histogram's speeds go this far beyond those of the start, to leave room for heating.
const ROOM_TO_HEAT: f64 = 1.25;
const HEIGHT_BINS: usize = 15;
const COOLING_DECADES: i32 = 4;

#[derive(Clone, Debug)]
pub struct Graph {
    pub kind: PlotKind,
    /// The present value, with its unit.
    pub reading: String,
    pub x: GraphAxis,
    pub y: GraphAxis,
    pub curves: Vec<Curve>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct GraphAxis {
    /// The quantity and its unit.
    pub label: String,
    pub range: [f64; 2],
    pub is_logarithmic: bool,
    /// Words that stand at 0.5, 1.5 and so on, in place of numbers.
    pub names: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Curve {
    /// Empty if it needs no key.
    pub name: String,
    /// By default that of the text.
    pub color: Option<Color>,
    pub look: Look,
    pub points: Vec<[f64; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Look {
    /// A measurement, with a dot on its last point.
    Trace,
    /// The same without the dot.
    Line,
    /// A theory.
    Dashed,
    /// Of this width.
    Bars(f64),
}

impl PlotKind {
    pub const ALL: [Self; 11] = [
        Self::Speeds,
        Self::Energy,
        Self::EnergyBars,
        Self::Temperature,
        Self::Pressure,
        Self::PressureArea,
        Self::Heights,
        Self::Sides,
        Self::Order,
        Self::Cooling,
        Self::Distance,
    ];

    /// What the window calls it.
    pub fn title(self) -> &'static str {
        match self {
            Self::Speeds => "Speeds",
            Self::Energy => "Energy",
            Self::EnergyBars => "Energy bars",
            Self::Temperature => "Temperature",
            Self::Pressure => "Pressure",
            Self::PressureArea => "P–V diagram",
            Self::Heights => "Heights",
            Self::Sides => "In the right half",
            Self::Order => "Crystal order",
            Self::Cooling => "Cooling",
            Self::Distance => "Distance from the start",
        }
    }
}

/// Whether one pressure describes the whole box.
pub(super) fn has_pressure(world: &crate::World) -> bool {
    world.gravity == 0.0 && world.obstacles.is_empty()
}

/// For a scene that names none.
pub(super) fn suiting(scene: &Snapshot) -> Vec<PlotKind> {
    match scene.ball_count() {
        ..=MOST_BARS => vec![PlotKind::EnergyBars],
        count if count < LEAST_FOR_STATISTICS => vec![PlotKind::Energy],
        _ if has_pressure(scene.world()) => vec![PlotKind::Speeds, PlotKind::Pressure],
        _ => vec![PlotKind::Speeds, PlotKind::Energy],
    }
}

fn axis(label: String, top: f64) -> GraphAxis {
    GraphAxis { label, range: [0.0, top], ..GraphAxis::default() }
}

fn curve(name: &str, color: Option<Color>, look: Look, points: impl IntoIterator<Item = [f64; 2]>) -> Curve {
    let points = points.into_iter().filter(|point| point[0].is_finite() && point[1].is_finite()).collect();
    Curve { name: name.into(), color, look, points }
}

/// Evenly spaced values from one to another.
fn steps(from: f64, to: f64) -> impl Iterator<Item = f64> + Clone {
    (0..=60).map(move |step| from + (to - from) * f64::from(step) / 60.0)
}

/// Z = PA/NkT of hard disks at this area fraction, by Henderson.
fn compressibility(cover: f64) -> f64 {
    (1.0 + cover * cover / 8.0) / (1.0 - cover).powi(2)
}

/// kT on an adiabat is in proportion to this: the integral of d ln kT = Z d ln φ.
fn adiabat(cover: f64) -> f64 {
    cover * (1.0 - cover).powf(-7.0 / 8.0) * (9.0 / 8.0 / (1.0 - cover)).exp()
}

/// All that a plot is made from.
pub(super) struct Plotter<'a> {
    pub present: &'a Snapshot,
    pub readings: &'a Readings,
    pub first: &'a Sample,
    pub now: &'a Sample,
    pub scales: Scales,
    pub units: &'a Units,
    /// The scene's own playback speed.
    pub speed: f64,
    pub held_temperature: Option<f64>,
}

impl Plotter<'_> {
    pub fn graph(&self, kind: PlotKind) -> Graph {
        let Units { length, energy, .. } = self.units;
        let mut graph = match kind {
            PlotKind::Speeds => self.speeds(),
            PlotKind::Energy => self.energy(),
            PlotKind::EnergyBars => self.energy_bars(),
            PlotKind::Temperature => self.over_time("kT", energy, ORANGE, |sample| sample.gauge.temperature),
            PlotKind::Pressure => self.pressure(),
            PlotKind::PressureArea => self.pressure_area(),
            PlotKind::Heights => self.heights(),
            PlotKind::Sides => self.sides(),
            PlotKind::Order => {
                Graph { y: axis("mean |ψ₆|".into(), 1.0), ..self.over_time("", "", GREEN, |sample| sample.order) }
            }
            PlotKind::Cooling => self.cooling(),
            PlotKind::Distance => self.over_time("distance", length, ORANGE, |sample| sample.distance),
        };
        graph.kind = kind;
        graph
    }

    fn greatest(&self, value: impl Fn(&Sample) -> f64) -> f64 {
        self.readings.all().map(value).fold(0.0, f64::max)
    }

    fn history(&self, name: &str, color: Color, value: impl Fn(&Sample) -> f64) -> Curve {
        curve(name, Some(color), Look::Trace, self.readings.past().map(|sample| [sample.gauge.time, value(sample)]))
    }

    fn over_time(&self, quantity: &str, unit: &str, color: Color, value: impl Fn(&Sample) -> f64) -> Graph {
        let start = self.first.gauge.time;
        let first_span = round_up(FIRST_SECONDS * self.speed);
        let doublings = ((self.greatest(|sample| sample.gauge.time) - start) / first_span).log2().ceil().max(0.0);
        let range = [start, start + first_span * doublings.exp2()];
        Graph {
            kind: PlotKind::Energy,
            reading: format!("{} {unit}", number(value(self.now))),
            x: GraphAxis { range, ..axis(format!("time ({})", self.units.time), 0.0) },
            y: axis(format!("{quantity} ({unit})"), round_up(HEADROOM * self.greatest(&value))),
            curves: vec![self.history("", color, value)],
        }
    }

    fn energy(&self) -> Graph {
        let mut graph = self.over_time("energy", &self.units.energy, GREEN, Sample::energy);
        if self.greatest(|sample| sample.gauge.potential_energy) > 0.0 {
            graph.curves[0].name = "total".into();
            graph.curves.push(self.history("kinetic", ORANGE, |sample| sample.gauge.kinetic_energy));
            graph.curves.push(self.history("potential", BLUE, |sample| sample.gauge.potential_energy));
        }
        graph
    }

    fn energy_bars(&self) -> Graph {
        let Self { present, now, .. } = self;
        let balls = if present.ball_count() <= MOST_BARS { present.balls() } else { Vec::new() };
        let prefix = if balls.len() <= 2 { "ball " } else { "" };
        let kinetic = |ball: &crate::Ball| {
            0.5 * ball.mass
                * (ball.velocity.length_squared() + present.world().inertia * (ball.spin * ball.radius).powi(2))
        };
        let mut bars: Vec<_> = (1..)
            .zip(&balls)
            .map(|(count, ball)| (format!("{prefix}{count}"), kinetic(ball), Some(ball.color)))
            .collect();
        bars.push((if balls.is_empty() { "kinetic" } else { "sum" }.into(), now.gauge.kinetic_energy, None));
        bars.extend(
            (present.world().gravity != 0.0).then(|| ("height".into(), now.gauge.potential_energy, Some(PINK))),
        );
        bars.push(("lost".into(), (now.supplied - now.energy()).max(0.0), Some(RED)));
        let curves =
            (0..).zip(&bars).map(|(at, bar)| curve("", bar.2, Look::Bars(0.62), [[f64::from(at) + 0.5, bar.1]]));
        let top = round_up(HEADROOM * self.greatest(|sample| sample.supplied.max(sample.energy())));
        Graph {
            kind: PlotKind::EnergyBars,
            reading: format!("{} {}", number_beside(now.gauge.kinetic_energy, now.supplied), self.units.energy),
            curves: curves.collect(),
            y: axis(format!("energy ({})", self.units.energy), top),
            x: GraphAxis {
                names: bars.iter().map(|bar| bar.0.clone()).collect(),
                ..axis(String::new(), bars.len() as f64)
            },
        }
    }

    fn speeds(&self) -> Graph {
        const BINS: usize = SPEED_BINS / 2;
        let top = ROOM_TO_HEAT * self.scales.top_speed;
        let width = top / BINS as f64;
        let balls = sample(self.present);
        let densities = speeds(&self.present.law, &balls, top, self.now.gauge.temperature);
        let (measured, maxwell) = densities.split_at(SPEED_BINS);
        let bars = (0..)
            .zip(measured.chunks(2))
            .map(|(bin, two)| [(f64::from(bin) + 0.5) * width, 50.0 * width * (two[0] + two[1])]);
        let bars = curve("", Some(BLUE), Look::Bars(0.86 * width), bars);
        let theory =
            (0..).zip(maxwell).map(|(bin, density)| [(f64::from(bin) + 0.5) * width / 2.0, 100.0 * width * density]);
        let beyond = 100.0 - bars.points.iter().map(|bar| bar[1]).sum::<f64>();
        let unit = format!("{}/{}", self.units.length, self.units.time);
        let mean = balls.iter().map(|ball| ball.velocity.length()).sum::<f64>() / balls.len() as f64;
        let off_the_scale =
            if beyond >= 2.0 && !balls.is_empty() { format!(", {beyond:.0}% off the scale") } else { String::new() };
        Graph {
            kind: PlotKind::Speeds,
            reading: format!("mean {} {unit}{off_the_scale}", number(mean)),
            x: axis(format!("speed ({unit})"), top),
            // Maxwell's curve starts with 13% in its tallest bar.
            y: axis("balls (%)".into(), 20.0),
            curves: vec![bars, curve("Maxwell", None, Look::Dashed, [[0.0; 2]].into_iter().chain(theory))],
        }
    }

    fn pressure(&self) -> Graph {
        let mut graph =
            self.over_time("pressure", &self.units.pressure(), PINK, |sample| sample.pressure().unwrap_or(f64::NAN));
        // Until there is a measurement, theory tells how high the axis must be.
        let gauge = &self.first.gauge;
        let expected =
            gauge.balls * gauge.temperature / self.first.area * compressibility(gauge.area_fraction.min(0.7));
        let greatest = self.greatest(|sample| sample.pressure().unwrap_or(0.0));
        graph.y.range[1] = round_up((HEADROOM * greatest).max(1.5 * expected));
        if self.present.world().growth.is_some() {
            // It rises without bound.
            let bottom = 10f64.powf(round_up(expected).log10().floor() - 1.0);
            let top = 10f64.powf(graph.y.range[1].log10().ceil()).max(1e4 * bottom);
            graph.y = GraphAxis { range: [bottom, top], is_logarithmic: true, ..graph.y };
        }
        if self.now.pressure().is_none() {
            graph.reading = if has_pressure(self.present.world()) { "measuring…" } else { "uneven in this box" }.into();
        }
        graph
    }

    fn pressure_area(&self) -> Graph {
        let Self { first, now, .. } = self;
        let whole = self.present.world().size.element_product();
        let covered = now.gauge.area_fraction * now.area;
        let pressure =
            |area: f64, temperature: f64| now.gauge.balls * temperature / area * compressibility(covered / area);
        let held = self.held_temperature.unwrap_or(first.gauge.temperature);
        let heated = |area: f64| first.gauge.temperature * adiabat(covered / area) / adiabat(covered / first.area);
        // Henderson's formula ends where the disks freeze.
        let areas = steps((covered / 0.7).max(0.1 * whole), whole);
        let path = self.readings.past().map(|sample| [sample.area, sample.pressure().unwrap_or(f64::NAN)]);
        let mut graph = self.pressure();
        let first_pressure = first.gauge.balls * first.gauge.temperature / first.area;
        graph.y.range[1] = graph.y.range[1].max(round_up(4.0 * first_pressure));
        graph.x = axis(format!("area ({}²)", self.units.length), whole);
        graph.curves = vec![
            curve("same kT", Some(BLUE), Look::Dashed, areas.clone().map(|area| [area, pressure(area, held)])),
            curve("insulated", Some(ORANGE), Look::Dashed, areas.map(|area| [area, pressure(area, heated(area))])),
            curve("", Some(PINK), Look::Trace, path),
        ];
        graph
    }

    fn heights(&self) -> Graph {
        let world = self.present.world();
        let thickness = world.size.y / HEIGHT_BINS as f64;
        let balls = sample(self.present);
        let mut curves = Vec::new();
        for (species, (name, color)) in (0..).zip(species_colors(self.present)) {
            let own: Vec<_> = balls.iter().filter(|ball| ball.species == species).collect();
            let mut shares = [0.0; HEIGHT_BINS];
            for ball in &own {
                shares[((world.wrap(ball.position).0.y / thickness) as usize).min(HEIGHT_BINS - 1)] +=
                    100.0 / own.len() as f64;
            }
            let mass = own.iter().map(|ball| ball.mass).sum::<f64>() / own.len() as f64;
            let weight = |height: f64| (-mass * world.gravity * height / self.now.gauge.temperature).exp();
            let middles = (0..HEIGHT_BINS).map(|bin| (bin as f64 + 0.5) * thickness);
            let all: f64 = middles.clone().map(weight).sum();
            let theory = steps(0.0, world.size.y).map(|height| [100.0 * weight(height) / all, height]);
            curves.push(curve(&name, Some(color), Look::Line, shares.into_iter().zip(middles).map(Into::into)));
            curves.push(curve("", None, Look::Dashed, theory));
        }
        curves.last_mut().into_iter().for_each(|theory| theory.name = "exp(−mgh/kT)".into());
        Graph {
            kind: PlotKind::Heights,
            reading: format!("kT {} {}", number(self.now.gauge.temperature), self.units.energy),
            x: axis("balls (%)".into(), 60.0),
            y: axis(format!("height ({})", self.units.length), world.size.y),
            curves,
        }
    }

    fn sides(&self) -> Graph {
        let species = species_colors(self.present).into_iter().enumerate();
        let curves = species
            .map(|(index, (name, color))| self.history(&name, color, |sample| 100.0 * sample.on_the_right[index]));
        let mut graph = Graph {
            y: axis("balls (%)".into(), 100.0),
            curves: curves.collect(),
            ..self.over_time("", "", BLUE, |_| 0.0)
        };
        graph.reading.clear();
        graph.curves.push(curve("", None, Look::Dashed, graph.x.range.map(|time| [time, 50.0])));
        graph
    }

    fn cooling(&self) -> Graph {
        let mut graph = self.over_time("kT", &self.units.energy, ORANGE, |sample| sample.gauge.temperature);
        let top = round_up(self.greatest(|sample| sample.gauge.temperature)).log10().ceil() as i32;
        graph.y = GraphAxis {
            range: [top - COOLING_DECADES, top].map(|power| 10f64.powi(power)),
            is_logarithmic: true,
            ..graph.y
        };
        // Enskog's collision rate, of which each collision takes (1 − e²)/2 of kT.
        let gauge = &self.first.gauge;
        let cover = gauge.area_fraction;
        let radius = (cover * self.first.area / (PI * gauge.balls)).sqrt();
        let contact = (compressibility(cover) - 1.0) / (2.0 * cover);
        let rate = 4.0 * gauge.balls / self.first.area
            * radius
            * contact
            * (PI * gauge.temperature / self.scales.arrow_mass).sqrt();
        let loss = (1.0 - self.present.world().restitution.powi(2)) / 4.0 * rate;
        let [start, end] = graph.x.range;
        let times = steps(0.0, 1.0).map(|share| share * share * (end - start));
        let haff = times.map(|time| [start + time, gauge.temperature / (1.0 + loss * time).powi(2)]);
        graph.curves.insert(0, curve("Haff's law", None, Look::Dashed, haff));
        graph
    }
}

impl Units {
    /// In two dimensions, pressure is a force for each length.
    pub(crate) fn pressure(&self) -> String {
        if (self.energy.as_str(), self.length.as_str()) == ("J", "m") {
            "N/m".into()
        } else {
            format!("{}/{}²", self.energy, self.length)
        }
    }
}
