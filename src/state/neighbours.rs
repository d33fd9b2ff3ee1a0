//! Finds the discs near a disc, in a picture that stands still.

use glam::DVec2;
use rayon::prelude::*;

use super::grid::PointGrid;
use crate::physics::{Law, World};

/// Cells of this many median radii hold one to four touching discs.
const CELL_RADII: f64 = 4.0;
/// So many radii give their median.
const SAMPLE: usize = 1024;
/// Overlaps are sought in bands of the box, so that no grid need hold all of a large scene. Each band costs a pass over
/// all discs, and must be many radii high, since it takes in those near its edges too.
const BAND_DISCS: usize = 1 << 16;
const MOST_BANDS: usize = 16;
const BAND_RADII: f64 = 32.0;

pub(crate) struct Neighbours<'a> {
    world: &'a World,
    grid: PointGrid,
    radii: Vec<f64>,
}

impl<'a> Neighbours<'a> {
    /// Takes centres and radii.
    pub fn new(world: &'a World, discs: impl Iterator<Item = (DVec2, f64)>) -> Self {
        Self::with_cell(world, discs, CELL_RADII)
    }

    /// With cells this many median radii wide.
    pub fn with_cell(world: &'a World, discs: impl Iterator<Item = (DVec2, f64)>, cell_radii: f64) -> Self {
        let (centres, radii): (Vec<_>, Vec<_>) = discs.unzip();
        let mut sample: Vec<_> = radii.iter().copied().step_by(radii.len() / SAMPLE + 1).collect();
        sample.sort_by(f64::total_cmp);
        let median = sample.get(sample.len() / 2).unwrap_or(&1.0);
        let mut grid = PointGrid::new(world, cell_radii * median, radii.len());
        (0..).zip(centres).for_each(|(index, centre)| grid.insert(index, world.wrap(centre).0));
        Self { world, grid, radii }
    }

    pub fn disc(&self, index: usize) -> (DVec2, f64) {
        (self.grid.position(index), self.radii[index])
    }

    /// Visits every other disc, through every image, whose centre is within `range` of this one's,
    /// with the offset to it.
    pub fn within(&self, index: usize, range: f64, mut visit: impl FnMut(usize, DVec2)) {
        self.grid.within(self.world, self.grid.position(index), range, |other, offset| {
            if other as usize != index {
                visit(other as usize, offset);
            }
        });
    }

    /// Visits the smaller discs that this one touches, so that each pair comes up once.
    pub fn touching(&self, index: usize, mut visit: impl FnMut(usize, DVec2)) {
        let radius = self.radii[index];
        self.within(index, 2.0 * radius, |other, offset| {
            let other_radius = self.radii[other];
            if (other_radius, other) < (radius, index) && offset.length() <= radius + other_radius {
                visit(other, offset);
            }
        });
    }
}

/// The deepest overlap of two discs, or of a disc and a boundary, as a share of the contact distance.
pub(crate) fn max_overlap(law: &Law, discs: impl Iterator<Item = (DVec2, f64)> + Clone + Sync, time: f64) -> f64 {
    let largest = discs.clone().map(|(_, radius)| radius).fold(0.0, f64::max);
    let bands = (discs.size_hint().0 / BAND_DISCS).min((law.size.y / (BAND_RADII * largest)) as usize).min(MOST_BANDS);
    if bands <= 1 {
        return max_overlap_among(law, discs, time);
    }
    let height = law.size.y / bands as f64;
    let period = if law.periodic.y { law.size.y } else { 0.0 };
    let inverse_period = if law.periodic.y { 1.0 / law.size.y } else { 0.0 };
    let in_band = |band: usize| {
        let middle = (band as f64 + 0.5) * height;
        // A pair that touches has both centres within the largest radius of the band that holds their middle.
        let is_near = move |(centre, _): &(DVec2, f64)| {
            let offset = if law.periodic.y { centre.y } else { centre.y.clamp(0.0, law.size.y) } - middle;
            let boxes = (offset * inverse_period + 0.5f64.copysign(offset)) as i64;
            (offset - boxes as f64 * period).abs() <= 0.5 * height + 2.0 * largest
        };
        max_overlap_among(law, discs.clone().filter(is_near), time)
    };
    (0..bands).into_par_iter().map(in_band).reduce(|| 0.0, f64::max)
}

fn max_overlap_among(law: &Law, discs: impl Iterator<Item = (DVec2, f64)>, time: f64) -> f64 {
    let neighbours = Neighbours::new(law, discs);
    let deepest = |index: usize| {
        let (centre, radius) = neighbours.disc(index);
        let mut deepest: f64 = 0.0;
        law.boundaries_touching(centre, radius, time, |_, depth| deepest = deepest.max(depth));
        neighbours.touching(index, |other, offset| {
            deepest = deepest.max(1.0 - offset.length() / (radius + neighbours.radii[other]));
        });
        deepest
    };
    (0..neighbours.radii.len()).into_par_iter().with_min_len(4096).map(deepest).reduce(|| 0.0, f64::max) + 0.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overlap_across_the_edge_of_a_band_or_of_the_box_is_found() {
        let size = DVec2::new(1024.0, 512.0);
        let law = Law::new(World::periodic(size), DVec2::ZERO);
        let site = |index: u32| (DVec2::new(f64::from(index % 512), f64::from(index / 512)) * 2.0 + 1.0, 0.25);
        for edge in [256.0, 0.0, -1024.0] {
            let pair = [-0.2, 0.2].map(|offset| (DVec2::new(2.0, edge + offset), 0.25));
            let overlap = max_overlap(&law, (0..2 * BAND_DISCS as u32).map(site).chain(pair), 0.0);
            assert!((overlap - 0.2).abs() < 1e-9, "{overlap} at {edge}");
        }
    }
}
