//! The overlays that need words or curves, worked out for one frame.

use std::f64::consts::{PI, TAU};

use glam::DVec2;

use crate::player::{LabKind, Overlay, SceneView};
use crate::render::{FEW_BALLS, Paint, Scales, sample};
use crate::{Color, Snapshot};

/// A ball has landed once it is slower than this share of the speed of a fall through the box.
const LANDED: f64 = 0.06;
/// Fewer landed balls than this have no shape yet.
const LEAST_FOR_BELL: usize = 40;

#[derive(Clone, Debug, Default)]
pub struct Marks {
    pub box_size: DVec2,
    pub time: f64,
    pub scales: Scales,
    /// The quantity at the top of the colour scale.
    pub top_colored: f64,
    /// The first few species and their colours, if there are several.
    pub species: Vec<(String, Color)>,
    pub counter: Option<u64>,
    /// Where balls grow: their area fraction, and whether they have jammed.
    pub growth: Option<(f64, bool)>,
    /// By species, the balls in the left half and in the right.
    pub sides: Vec<[u64; 2]>,
    pub bell: Vec<DVec2>,
    /// With the arrow of all momentum, if momenta are shown.
    pub centre_of_mass: Option<(DVec2, DVec2)>,
    /// Each ball's lowest point, which keeps its arrow clear of that of its velocity; the arrow; and its colour.
    pub momenta: Vec<(DVec2, DVec2, Color)>,
    /// The centres and radii of the balls that a formula calls 1 and 2.
    pub numbered: Vec<(DVec2, f64)>,
}

pub(super) fn count_sides(present: &Snapshot) -> Vec<[u64; 2]> {
    let world = present.world();
    let mut sides = vec![[0; 2]; present.species().len()];
    for ball in present.flights.iter().map(|flight| present.ball_of(flight)) {
        sides[usize::from(ball.species)][usize::from(world.wrap(ball.position).0.x > world.size.x / 2.0)] += 1;
    }
    sides
}

/// The first few species, each with the colour of its first ball.
pub(super) fn species_colors(present: &Snapshot) -> Vec<(String, Color)> {
    let color = |species: u16| present.labels.iter().find(|label| label.1 == species).map(|label| label.0);
    let named = (0..).zip(present.species()).take(super::readings::MOST_SPECIES);
    named.map(|(species, name)| (name.clone(), color(species).unwrap_or(Color::of_species(species)))).collect()
}

impl Marks {
    /// For balls that stay on the GPU, and so have no overlays.
    pub(super) fn bare(box_size: DVec2, time: f64, paint: &Paint) -> Self {
        Self { box_size, time, scales: paint.scales, top_colored: paint.top, ..Self::default() }
    }

    pub fn of(present: &Snapshot, view: &SceneView, paint: &Paint) -> Self {
        let world = present.world();
        let shows = |overlay: Overlay| view.overlays.contains(&overlay);
        let few = if present.ball_count() <= FEW_BALLS { present.balls() } else { Vec::new() };
        let place = |ball: &crate::Ball| world.wrap(ball.position).0;
        let arrow =
            |ball: &crate::Ball| ball.velocity * (ball.mass * paint.scales.arrow_time / paint.scales.arrow_mass);
        let mut marks = Self::bare(world.size, present.time(), paint);
        if present.species().len() > 1 || shows(Overlay::Sides) {
            marks.species = species_colors(present);
        }
        marks.counter = shows(Overlay::Counter).then(|| present.ball_collisions() + present.wall_collisions());
        let area = world.room(present.time()).size().element_product();
        marks.growth = world.growth.map(|_| (super::gas::cover(present) / area, present.is_jammed()));
        if shows(Overlay::Sides) {
            marks.sides = count_sides(present);
        }
        if shows(Overlay::BellCurve) {
            marks.bell = bell(present).unwrap_or_default();
        }
        if shows(Overlay::Momenta) {
            marks.momenta =
                few.iter().map(|ball| (place(ball) - DVec2::Y * ball.radius, arrow(ball), ball.color)).collect();
        }
        if shows(Overlay::CentreOfMass) && present.ball_count() > 0 {
            let balls = present.flights.iter().map(|flight| present.ball_of(flight));
            let moments: glam::DVec3 = balls.map(|ball| ball.position.extend(1.0) * ball.mass).sum();
            let total = marks.momenta.iter().map(|momentum| momentum.1).sum();
            marks.centre_of_mass = Some((world.wrap(moments.truncate() / moments.z).0, total));
        }
        if view.lab == Some(LabKind::Collision) && few.len() == 2 {
            marks.numbered = few.iter().map(|ball| (place(ball), ball.radius)).collect();
        }
        marks
    }
}

/// The heap with the mean, the spread and the mean height of the balls that have landed below the pegs.
fn bell(present: &Snapshot) -> Option<Vec<DVec2>> {
    let world = present.world();
    let pegs = world.obstacles.iter().filter(|obstacle| obstacle.is_solid_circle());
    let top = pegs.map(|peg| peg.ends[0].y).fold(world.size.y, f64::min);
    let slow = LANDED * (2.0 * world.gravity * world.size.y).sqrt();
    let landed = sample(present).into_iter().filter(|ball| ball.position.y < top && ball.velocity.length() < slow);
    let places: Vec<_> = landed.map(|ball| world.wrap(ball.position).0).collect();
    let mean = places.iter().sum::<DVec2>() / places.len() as f64;
    let spread = (places.iter().map(|place| (place.x - mean.x).powi(2)).sum::<f64>() / places.len() as f64).sqrt();
    // A normal heap of area A has its centre of mass at the height A / 4σ√π.
    let peak = 4.0 * PI.sqrt() * mean.y / TAU.sqrt();
    let point = |step: u32| {
        let x = world.size.x * f64::from(step) / 120.0;
        DVec2::new(x, peak * (-0.5 * ((x - mean.x) / spread).powi(2)).exp())
    };
    (places.len() >= LEAST_FOR_BELL && spread > 0.0).then(|| (0..=120).map(point).collect())
}
