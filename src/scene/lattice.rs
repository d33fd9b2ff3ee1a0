//! Places equal balls on a lattice.

use glam::{BVec2, DVec2};

use crate::physics::Bounds;

/// A square lattice is used while its gaps are at least this share of a diameter.
const SQUARE_GAP: f64 = 0.03;
/// Touching balls would jam.
const LEAST_GAP: f64 = 1e-5;

/// A box that is shaped for a crystal is at most this much longer one way than the other.
const MOST_ASPECT: f64 = 2.0;

#[derive(Clone, Copy)]
pub(super) struct Lattice {
    first: DVec2,
    pitch: DVec2,
    columns: usize,
    rows: usize,
    /// Every other row is moved by half a pitch.
    staggered: bool,
}

impl Lattice {
    /// The roomiest lattice of at least `count` sites in `region`, which `wraps` on some axes. It is
    /// square if that leaves room, and else triangular.
    pub fn fit(region: Bounds, wraps: BVec2, count: usize, radius: f64) -> Option<Self> {
        let roomiest = |staggered: bool, gap: f64| {
            let ideal = (count as f64 * region.size().x / region.size().y).sqrt().min(count as f64);
            let choices = ((0.8 * ideal) as usize).max(1)..=((1.2 * ideal) as usize + 1).min(count);
            let lattices =
                choices.map(|columns| Self::new(region, wraps, [columns, count.div_ceil(columns)], staggered, radius));
            let best = lattices.max_by(|a, b| a.0.total_cmp(&b.0))?;
            (best.0 >= 2.0 * radius * (1.0 + gap)).then_some(best.1)
        };
        roomiest(false, SQUARE_GAP).or_else(|| roomiest(true, LEAST_GAP)).or_else(|| roomiest(false, LEAST_GAP))
    }

    /// The lattice, after the distance between its nearest sites.
    fn new(region: Bounds, wraps: BVec2, [columns, rows]: [usize; 2], staggered: bool, radius: f64) -> (f64, Self) {
        let rows = if staggered && wraps.y { rows.next_multiple_of(2) } else { rows };
        let size = region.size();
        let counts = DVec2::new(columns as f64, rows as f64);
        let steps = counts - DVec2::new(if staggered { 0.5 } else { 1.0 }, 1.0);
        // At an edge, keep half a pitch or, if that is too little, just over a radius.
        let even = size / (steps + 1.0);
        let margin = if staggered { DVec2::ZERO } else { even / 2.0 }.max(DVec2::splat(radius * (1.0 + LEAST_GAP)));
        let pitch = DVec2::select(wraps, size / counts, (size - 2.0 * margin) / steps.max(DVec2::splat(1e-9)));
        let first =
            region.min + DVec2::select(wraps, pitch * DVec2::new(if staggered { 0.25 } else { 0.5 }, 0.5), margin);
        let diagonal = (pitch * DVec2::new(0.5, 1.0)).length().min(2.0 * pitch.y);
        let nearest =
            if pitch.min_element() < 0.0 { 0.0 } else { pitch.x.min(if staggered { diagonal } else { pitch.y }) };
        (nearest, Self { first, pitch, columns, rows, staggered })
    }

    /// How many sites `count` balls leave empty, if they make a crystal. A square lattice melts.
    pub fn vacancies(self, count: usize) -> usize {
        if self.staggered { self.columns * self.rows - count } else { 0 }
    }

    /// The size of a box of this area, as near a square as may be, in which the balls make a whole crystal.
    pub fn whole_box(area: f64, wraps: BVec2, count: usize, radius: f64) -> Option<DVec2> {
        let row_pitch = 0.75f64.sqrt();
        let aspect = |rows: usize| {
            let width = (count / rows) as f64 + if wraps.x { 0.0 } else { 0.5 };
            width / (rows as f64 * row_pitch + if wraps.y { 0.0 } else { 1.0 - row_pitch })
        };
        let skew = |aspect: &f64| aspect.max(1.0 / aspect);
        let rows = (1..=2 * count.isqrt()).filter(|&rows| count.is_multiple_of(rows));
        let mut aspects: Vec<_> = rows.map(aspect).filter(|aspect| skew(aspect) < MOST_ASPECT).collect();
        aspects.sort_by(|a, b| skew(a).total_cmp(&skew(b)));
        aspects.into_iter().map(|aspect| DVec2::new(aspect, 1.0) * (area / aspect).sqrt()).find(|&size| {
            let lattice = Self::fit(Bounds { min: DVec2::ZERO, max: size }, wraps, count, radius);
            lattice.is_some_and(|lattice| lattice.staggered && lattice.vacancies(count) == 0)
        })
    }

    /// `count` of the sites, with the gaps spread evenly.
    pub fn sites(self, count: usize) -> impl Iterator<Item = DVec2> {
        (0..count).map(move |index| {
            let site = (index as u64 * (self.columns * self.rows) as u64 / count as u64) as usize;
            let column = site % self.columns;
            let row = site / self.columns;
            let stagger = if self.staggered && row % 2 == 1 { 0.5 } else { 0.0 };
            self.first + DVec2::new(column as f64 + stagger, row as f64) * self.pitch
        })
    }

    /// The most balls, up to `count`, that would fit.
    pub fn capacity(region: Bounds, wraps: BVec2, count: usize, radius: f64) -> usize {
        let mut fits = 0;
        let mut fails = count + 1;
        while fails - fits > 1 {
            let middle = fits.midpoint(fails);
            if Self::fit(region, wraps, middle, radius).is_some() {
                fits = middle;
            } else {
                fails = middle;
            }
        }
        fits
    }
}

/// The `count` sites of a triangular lattice that are nearest the middle of a disc, spread to fill it; or else how many fit.
pub(super) fn sites_in_disc(middle: DVec2, disc_radius: f64, count: usize, radius: f64) -> Result<Vec<DVec2>, usize> {
    let half = (0.7 * (count as f64).sqrt()) as i32 + 2;
    let site = |column: i32, row: i32| {
        DVec2::new(f64::from(column) + 0.5 * f64::from(row & 1), f64::from(row) * 0.75f64.sqrt())
    };
    let mut sites: Vec<_> =
        (-half..=half).flat_map(|row| (-half..=half).map(move |column| site(column, row))).collect();
    sites.sort_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
    sites.truncate(count);
    let room = disc_radius - radius * (1.0 + LEAST_GAP);
    let fit = sites.partition_point(|site| site.length() * 2.0 * radius * (1.0 + LEAST_GAP) <= room);
    let pitch = room / sites.last().map_or(1.0, |site| site.length().max(1.0));
    if fit < count { Err(fit) } else { Ok(sites.into_iter().map(|site| middle + site * pitch).collect()) }
}
