//! Works out what a picture shows beyond the balls' places: colours by quantity, and trails.

use std::sync::Arc;

use super::stripes::{is_featureless, stripes};
use super::trails::{FEW_BALLS, Trail, Trails};
use super::{Scales, Theme};
use crate::measure::local_psi6;
use crate::scene::view::{Coloring, Overlay, SceneView};
use crate::{Collision, Color, Partner, Snapshot};

/// Frames over which collisions are counted.
const MEMORY: f32 = 60.0;
/// The scale of collision rates ends at this many times their mean.
const TOP_RATE: f64 = 2.2;
/// It moves by this share a frame, so that colours do not flicker.
const RATE_SCALE_PACE: f64 = 0.03;

/// How to draw.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Style {
    /// What colours show.
    pub coloring: Coloring,
    /// Draw where some of the balls have been.
    pub trails: bool,
    /// Draw velocities.
    pub arrows: bool,
    /// A ball to ring and, among many, to trail.
    pub selected: Option<u32>,
}

impl Style {
    pub(crate) fn of(view: &SceneView, selected: Option<u32>) -> Self {
        Self {
            coloring: view.color.unwrap_or_default(),
            trails: view.overlays.contains(&Overlay::Trails),
            arrows: view.overlays.contains(&Overlay::Arrows),
            selected,
        }
    }
}

impl Coloring {
    /// For a scene that names none.
    pub(crate) fn suiting(scene: &Snapshot) -> Self {
        if is_featureless(scene) { Self::Origin } else { Self::Own }
    }
}

/// A [`Style`], worked out for one frame.
#[derive(Clone, Debug, Default)]
pub struct Paint {
    pub(super) style: Style,
    pub(super) theme: Theme,
    /// By id; empty where balls have their own or their species'.
    colors: Arc<Vec<Color>>,
    /// The quantity at the top of the colour scale.
    pub top: f64,
    pub(super) trails: Vec<(u32, Trail)>,
    /// By id, how far each ball has turned; empty where none can.
    pub(super) angles: Vec<f64>,
    pub(crate) scales: Scales,
}

impl Paint {
    /// The colour at this share of the scale: viridis, which colour-blind people can read, less its darkest end.
    pub fn shade(share: f32) -> Color {
        static SCALE: std::sync::LazyLock<[Color; 256]> = std::sync::LazyLock::new(|| {
            std::array::from_fn(|step| {
                Color(colorous::VIRIDIS.eval_continuous(0.2 + 0.8 * step as f64 / 255.0).into_array())
            })
        });
        SCALE[usize::from((255.0 * share) as u8)]
    }

    pub(crate) fn color(&self, id: u32, (own, species): (Color, u16)) -> Color {
        let plain = if self.style.coloring == Coloring::Species { Color::of_species(species) } else { own };
        self.theme.legible(self.colors.get(id as usize).copied().unwrap_or(plain))
    }
}

/// Follows a simulation from frame to frame. The first frame sets the scales of arrows and of speeds.
#[derive(Debug, Default)]
pub struct Painter {
    pub(crate) style: Style,
    /// The colours of everything but the balls.
    pub theme: Theme,
    /// The ids of balls that leave a long, bright trail.
    pub traced: Vec<u32>,
    pub(crate) scales: Option<Scales>,
    /// By id, collisions that fade from frame to frame, and the time that they were counted over.
    counts: Vec<f32>,
    counted_time: f64,
    top_rate: Option<f64>,
    last_time: Option<f64>,
    origins: Option<Arc<Vec<Color>>>,
    trails: Trails,
    /// By id. An angle changes no collision, so it is no part of the state: the frames add up the spins.
    angles: Vec<f64>,
}

impl Painter {
    /// A painter that has seen nothing yet.
    pub fn new(style: Style) -> Self {
        Self { style, ..Self::default() }
    }

    /// A painter for a scene that starts like this, with the colours, arrows and trails that it asks for.
    pub fn for_scene(view: &SceneView, start: &Snapshot) -> Self {
        let coloring = view.color.unwrap_or_else(|| Coloring::suiting(start));
        let mut painter = Self { traced: view.trace.clone(), ..Self::new(Style { coloring, ..Style::of(view, None) }) };
        painter.begin_at(start);
        painter
    }

    /// How it draws.
    pub fn style(&self) -> Style {
        self.style
    }

    /// Whether it needs to [`see`](Self::see) collisions.
    pub fn counts_collisions(&self) -> bool {
        self.style.coloring == Coloring::CollisionRate
    }

    /// The same, or else whether they would sharpen its trails at little cost.
    pub(crate) fn wants_collisions(&self, balls: usize) -> bool {
        self.counts_collisions() || balls <= FEW_BALLS && (self.style.trails || !self.traced.is_empty())
    }

    /// Notes a collision.
    pub fn see(&mut self, collision: &Collision) {
        self.trails.see(collision);
        if self.counts_collisions() {
            let partner = if let Partner::Ball(id) = collision.partner { Some(id) } else { None };
            for id in partner.into_iter().chain([collision.ball]).map(|id| id as usize) {
                self.counts.resize(self.counts.len().max(id + 1), 0.0);
                self.counts[id] += 1.0;
            }
        }
    }

    /// Takes stripes, if it shows them, and scales from the start of a run, unless it has them.
    pub(crate) fn begin_at(&mut self, start: &Snapshot) {
        self.scales.get_or_insert_with(|| Scales::of(start));
        if self.style.coloring == Coloring::Origin {
            self.origins.get_or_insert_with(|| stripes(start).into());
        }
    }

    /// The clock has jumped to this time.
    pub(crate) fn jump_to(&mut self, time: f64) {
        self.trails.cut(time);
        self.counts.clear();
        self.counted_time = 0.0;
        self.last_time = None;
    }

    /// Forgets the run, and keeps the scales.
    pub(crate) fn clear(&mut self) {
        let traced = std::mem::take(&mut self.traced);
        *self = Self { theme: self.theme, traced, scales: self.scales, ..Self::new(self.style) };
    }

    /// The paint for balls in their own colours, with nothing on them.
    pub(crate) fn plain(&self) -> Paint {
        Paint { theme: self.theme, scales: self.scales.unwrap_or_default(), ..Paint::default() }
    }

    /// The paint for the next frame.
    pub fn paint(&mut self, snapshot: &Snapshot) -> Paint {
        self.begin_at(snapshot);
        let mut paint = Paint { style: self.style, ..self.plain() };
        let elapsed = snapshot.time() - self.last_time.replace(snapshot.time()).unwrap_or(snapshot.time());
        let (values, top) = match self.style.coloring {
            Coloring::Speed => {
                let speeds = snapshot.velocities().into_iter().map(|velocity| velocity.length());
                (speeds.collect(), paint.scales.top_colored_speed())
            }
            Coloring::Psi6 if snapshot.ball_count() > 0 => {
                (local_psi6(snapshot).iter().map(|psi6| psi6.length()).collect(), 1.0)
            }
            Coloring::CollisionRate => self.rates(snapshot, elapsed),
            _ => (Vec::new(), 1.0),
        };
        paint.top = top;
        if !values.is_empty() {
            let mut colors = vec![Color::PALETTE[0]; snapshot.labels.len()];
            for (id, value) in snapshot.ids().into_iter().zip(values) {
                colors[id as usize] = Paint::shade((value / top) as f32);
            }
            paint.colors = colors.into();
        } else if self.style.coloring == Coloring::Origin {
            paint.colors = self.origins.clone().unwrap_or_default();
        }
        let selected = self.style.selected.filter(|_| snapshot.ball_count() > FEW_BALLS);
        let traced: Vec<_> = self.traced.iter().copied().chain(selected).collect();
        paint.trails = self.trails.follow(snapshot, &traced, self.style.trails);
        if snapshot.has_spin() {
            self.angles.resize(snapshot.labels.len(), 0.0);
            for flight in &snapshot.flights {
                self.angles[flight.id as usize] += snapshot.law.spin(flight) * elapsed;
            }
            paint.angles.clone_from(&self.angles);
        }
        paint
    }

    /// How often each ball has collided lately, in the order of the ids, and the top of their scale.
    fn rates(&mut self, snapshot: &Snapshot, elapsed: f64) -> (Vec<f64>, f64) {
        let fade = if elapsed > 0.0 { 1.0 - 1.0 / MEMORY } else { 1.0 };
        self.counts.resize(snapshot.labels.len(), 0.0);
        self.counts.iter_mut().for_each(|count| *count *= fade);
        self.counted_time = (self.counted_time + elapsed.max(0.0)) * f64::from(fade);
        let rate = |id: u32| f64::from(self.counts[id as usize]) / self.counted_time.max(f64::MIN_POSITIVE);
        let rates: Vec<_> = snapshot.ids().into_iter().map(rate).collect();
        let wanted = TOP_RATE * rates.iter().sum::<f64>() / rates.len().max(1) as f64;
        let near = self.top_rate.filter(|top| (0.1..10.0).contains(&(wanted / top)));
        (rates, *self.top_rate.insert(near.map_or(wanted, |top| top + RATE_SCALE_PACE * (wanted - top))))
    }
}
