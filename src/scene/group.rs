//! Many balls described at once.

use std::f64::consts::PI;

use glam::DVec2;
use serde::Deserialize;

use super::color::Named;
use crate::error::ensure;
use crate::physics::Random;
use crate::physics::validate::{check_finite, check_size};
use crate::{Ball, Color, Region, Result};

/// One value, or a range to draw from with density ∝ value^power.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
pub struct Spread {
    /// The least value.
    pub min: f64,
    /// The greatest.
    pub max: f64,
    /// 0 draws evenly.
    #[serde(default)]
    pub power: f64,
}

impl<'de> Deserialize<'de> for Spread {
    /// Unlike an untagged enum, this keeps the message about an unknown key.
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        serde_untagged::UntaggedEnumVisitor::new()
            .expecting("a number, or { min = …, max = … }")
            .f64(|value| Ok(Self::fixed(value)))
            .i64(|value| Ok(Self::fixed(value as f64)))
            .map(|map| Self::deserialize(serde::de::value::MapAccessDeserializer::new(map)))
            .deserialize(deserializer)
    }
}

impl Spread {
    /// Always this value.
    pub fn fixed(value: f64) -> Self {
        Self { min: value, max: value, power: 0.0 }
    }

    fn validate(self, what: &str, check: fn(&str, f64) -> Result<()>) -> Result<()> {
        let Self { min, max, power } = self;
        check(what, min).and(check(what, max))?;
        ensure!(min <= max, "{what} has min {min} above max {max}");
        ensure!(
            power == 0.0 || min > 0.0 && power.abs() <= 4.0,
            "{what}: a power needs min above 0, and lies from -4 to 4"
        );
        Ok(())
    }

    /// The value below which this share of the draws lie.
    fn quantile(self, share: f64) -> f64 {
        let Self { min, max, power } = self;
        match power {
            0.0 => min + (max - min) * share,
            -1.0 => min * libm::pow(max / min, share),
            _ => min * libm::pow(1.0 + share * (libm::pow(max / min, power + 1.0) - 1.0), 1.0 / (power + 1.0)),
        }
    }
}

/// How the balls of a group are placed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Arrangement {
    /// Anywhere that there is room.
    #[default]
    Random,
    /// Square while there is room, then triangular.
    Lattice,
}

/// The colours of a group.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "NamedColors")]
pub enum Colors {
    /// The same for all.
    One(Color),
    /// Drawn from these.
    Any(Vec<Color>),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a colour such as \"#56b4e9\" or \"red\", or a list of them to draw from")]
enum NamedColors {
    One(Named),
    Any(Vec<Named>),
}

impl From<NamedColors> for Colors {
    fn from(colors: NamedColors) -> Self {
        match colors {
            NamedColors::One(color) => Self::One(color.0),
            NamedColors::Any(colors) => Self::Any(colors.iter().map(|color| color.0).collect()),
        }
    }
}

/// Many balls described at once: a `[[group]]` of a scene file, or one for [`Scene::add_groups`](crate::Scene::add_groups).
/// More fields may come, so end it with `..Group::default()`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Group {
    /// A whole number. It is a float so that `1e6` is a count.
    pub count: Option<f64>,
    /// The share of the region that they cover. With a count as well, the radii are scaled to fit.
    pub area_fraction: Option<f64>,
    /// By default the whole box.
    pub region: Option<Region>,
    /// How they are placed.
    #[serde(default)]
    pub arrangement: Arrangement,
    /// By default 0.5.
    pub radius: Option<Spread>,
    /// By default 1.
    pub mass: Option<Spread>,
    /// Mass per area, in place of a mass.
    pub density: Option<Spread>,
    /// An exact kT, with no net momentum.
    pub temperature: Option<f64>,
    /// In random directions, in place of a temperature.
    pub speed: Option<Spread>,
    /// Added to every ball.
    #[serde(default)]
    pub velocity: [f64; 2],
    /// Radians a unit of time, counter-clockwise. By default 0.
    pub spin: Option<Spread>,
    /// By default the species' colour.
    pub color: Option<Colors>,
    /// Its name.
    pub species: Option<String>,
}

impl Group {
    pub(super) fn validate(&self) -> Result<()> {
        ensure!(self.count.or(self.area_fraction).is_some(), "a group needs a count or an area_fraction");
        let count = self.count.unwrap_or(0.0);
        ensure!(count >= 0.0 && count.fract() == 0.0, "the count is {count}: it must be a whole number");
        self.area_fraction.map_or(Ok(()), check_fraction)?;
        ensure!(self.mass.and(self.density).is_none(), "give a mass or a density, not both");
        ensure!(self.temperature.and(self.speed).is_none(), "give a temperature or a speed, not both");
        for (what, spread) in [("the radius", self.radius), ("the mass", self.mass), ("the density", self.density)] {
            spread.map_or(Ok(()), |spread| spread.validate(what, check_size))?;
        }
        for (what, spread) in [("the speed", self.speed), ("the spin", self.spin)] {
            spread.map_or(Ok(()), |spread| spread.validate(what, check_finite))?;
        }
        let temperature = self.temperature.unwrap_or(0.0);
        ensure!(
            temperature >= 0.0 && temperature.is_finite(),
            "the temperature is {temperature}: it must be 0 or more"
        );
        ensure!(!matches!(&self.color, Some(Colors::Any(colors)) if colors.is_empty()), "the list of colours is empty");
        Ok(())
    }

    /// Turns an area fraction that stands alone into a count. One that stays is to scale the radii.
    pub(super) fn settle_count(&mut self, area: f64) {
        if self.count.is_none() {
            self.count = self.area_fraction.take().map(|fraction| (fraction * area / self.ball_area()).round());
        }
    }

    /// The radius, if all its balls have the same.
    pub(super) fn equal_radius(&self) -> Option<f64> {
        self.radius.map_or(Some(Ball::default().radius), |spread| (spread.min == spread.max).then_some(spread.min))
    }

    /// Whether the seed can change it.
    pub(super) fn is_random(&self) -> bool {
        let varies =
            [self.radius, self.mass, self.density, self.spin].iter().flatten().any(|spread| spread.min != spread.max);
        let moves = self.speed.is_some() || self.temperature.is_some_and(|temperature| temperature > 0.0);
        varies || moves || self.arrangement == Arrangement::Random || matches!(self.color, Some(Colors::Any(_)))
    }

    /// The mean area of a ball.
    pub(super) fn ball_area(&self) -> f64 {
        self.radii(4096).map(|radius| PI * radius * radius).sum::<f64>() / 4096.0
    }

    /// Even quantiles, so that the total area does not depend on luck.
    fn radii(&self, count: usize) -> impl Iterator<Item = f64> + use<> {
        let spread = self.radius.unwrap_or(Spread::fixed(Ball::default().radius));
        (0..count).map(move |index| spread.quantile((index as f64 + 0.5) / count as f64))
    }

    /// The group's balls, not yet placed. Their radii are scaled by `scale`. A fixed total momentum
    /// takes one ball's freedom from the scene, and `lost_freedom` is this group's share of that.
    pub(super) fn balls(
        &self,
        count: usize,
        scale: f64,
        species: u16,
        lost_freedom: f64,
        random: &mut Random,
    ) -> Vec<Ball> {
        let mut ball = |radius: f64| {
            let radius = radius * scale;
            let mass = match self.density {
                Some(density) => density.quantile(random.unit()) * PI * radius * radius,
                None => self.mass.map_or(1.0, |mass| mass.quantile(random.unit())),
            };
            let speed = match self.speed {
                Some(speed) => speed.quantile(random.unit()),
                None => random.rayleigh() / mass.sqrt(),
            };
            let color = match &self.color {
                None => Color::of_species(species),
                Some(Colors::One(color)) => *color,
                Some(Colors::Any(colors)) => colors[random.below(colors.len())],
            };
            let velocity = random.direction() * speed;
            let spin = self.spin.map_or(0.0, |spin| spin.quantile(random.unit()));
            Ball { position: DVec2::ZERO, velocity, spin, radius, mass, color, species }
        };
        let mut balls: Vec<_> = self.radii(count).map(&mut ball).collect();
        if self.speed.is_none() {
            set_temperature(&mut balls, self.temperature.unwrap_or(0.0), lost_freedom);
        }
        balls.iter_mut().for_each(|ball| ball.velocity += DVec2::from(self.velocity));
        balls
    }
}

pub(super) fn check_fraction(fraction: f64) -> Result<()> {
    ensure!(
        fraction > 0.0 && fraction < 0.907,
        "the area fraction is {fraction}: it must be above 0, and no packing exceeds 0.9069"
    );
    Ok(())
}

/// Takes out the net momentum and makes kT exact.
fn set_temperature(balls: &mut [Ball], temperature: f64, lost_freedom: f64) {
    let mut freedom = balls.len() as f64;
    if balls.len() > 1 {
        let mass: f64 = balls.iter().map(|ball| ball.mass).sum();
        let drift = balls.iter().map(|ball| ball.velocity * ball.mass).sum::<DVec2>() / mass;
        balls.iter_mut().for_each(|ball| ball.velocity -= drift);
        freedom -= lost_freedom;
    }
    let energy: f64 = balls.iter().map(|ball| 0.5 * ball.mass * ball.velocity.length_squared()).sum();
    let scale = (temperature * freedom / energy).sqrt();
    balls.iter_mut().for_each(|ball| ball.velocity *= scale);
}
