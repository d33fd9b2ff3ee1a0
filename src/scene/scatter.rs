//! Places balls of any sizes at random, without overlap.
//!
//! Each ball first gets a patch of the region in proportion to its area, so the cover is even at
//! every scale. What overlaps remain are then local, and pushing them apart takes linear time.

use glam::DVec2;

use super::region::Patch;
use crate::Ball;
use crate::physics::{Bounds, Law, Partner, Random};
use crate::state::Neighbours;

/// Overlapping balls are pushed to this share of their contact distance beyond touching.
const GAP: f64 = 2e-3;
/// Pairs within this many contact distances are watched during a round.
const SKIN: f64 = 1.25;
const SWEEPS: usize = 24;
/// Rounds without a smaller total overlap after which pushing is abandoned.
const MAX_STALLED_ROUNDS: usize = 12;
/// Pushing cannot free a ball that is trapped among fixed balls or boundaries, so it is relocated. More than this
/// fraction of the balls, plus `SPARE_TRAPPED_COUNT`, are not trapped: they do not fit.
const MAX_TRAPPED_FRACTION: f64 = 0.01;
const SPARE_TRAPPED_COUNT: f64 = 8.0;
/// Relocations after which the balls are refused, where growth is no alternative. Each costs a full relaxation.
pub(super) const MAX_RELOCATIONS: usize = 8;

/// Gives `balls` positions in `region`, clear of each other and of `fixed`, and returns whether they fit. Trapped
/// balls are relocated up to `max_relocations` times.
pub(super) fn scatter(
    law: &Law,
    region: Patch,
    balls: &mut [Ball],
    fixed: &[Ball],
    max_relocations: usize,
    random: &mut Random,
) -> bool {
    let mut discs: Vec<_> =
        balls.iter().zip(0u32..).map(|(ball, id)| LooseDisc { centre: DVec2::ZERO, radius: ball.radius, id }).collect();
    random.shuffle(&mut discs);
    share_out(region.bounds, &mut discs, random);
    discs.iter_mut().for_each(|disc| disc.centre = region.spread(disc.centre));
    let free = discs.len();
    let near = fixed
        .iter()
        .filter(|ball| region.wraps.any() || region.bounds.grown(ball.radius).touches(Bounds::point(ball.position)));
    discs.extend(near.map(|ball| LooseDisc { centre: ball.position, radius: ball.radius, id: u32::MAX }));
    let mut crowd = Crowd { law, region, discs, free };
    let is_placed = crowd.remove_overlaps(random)
        || (0..max_relocations).any(|_| crowd.relocate_trapped(random) && crowd.remove_overlaps(random));
    if is_placed {
        crowd.discs[..free].iter().for_each(|disc| balls[disc.id as usize].position = disc.centre);
    }
    is_placed
}

#[derive(Clone, Copy)]
struct LooseDisc {
    centre: DVec2,
    radius: f64,
    id: u32,
}

/// Splits the patch again and again, in proportion to the discs' areas.
fn share_out(patch: Bounds, discs: &mut [LooseDisc], random: &mut Random) {
    let size = patch.size();
    match discs {
        [] => {}
        [disc] => {
            let play = (size - 2.0 * disc.radius).max(0.05 * size);
            disc.centre = patch.min + size / 2.0 + play * (DVec2::new(random.unit(), random.unit()) - 0.5);
        }
        _ => {
            let area = |discs: &[LooseDisc]| discs.iter().map(|disc| disc.radius * disc.radius).sum::<f64>();
            // Uneven cuts keep rows from forming.
            let middle = ((0.35 + 0.3 * random.unit()) * discs.len() as f64).round() as usize;
            let (first, second) = discs.split_at_mut(middle.clamp(1, discs.len() - 1));
            let axis = size.max_position();
            let first_area = area(first);
            let cut = patch.min[axis] + size[axis] * first_area / (first_area + area(second));
            let mut lower = patch;
            let mut upper = patch;
            lower.max[axis] = cut;
            upper.min[axis] = cut;
            share_out(lower, first, random);
            share_out(upper, second, random);
        }
    }
}

/// Two discs, of which the first may move, and the periodic shift of the second.
struct NearPair(u32, u32, DVec2);

struct Crowd<'a> {
    law: &'a Law,
    region: Patch,
    /// Those that may move come first.
    discs: Vec<LooseDisc>,
    free: usize,
}

impl Crowd<'_> {
    /// Pushes the discs apart until no overlap remains, or until that stalls. Returns whether none remains.
    fn remove_overlaps(&mut self, random: &mut Random) -> bool {
        let mut min_overlap = f64::INFINITY;
        let mut stalled_rounds = 0;
        while stalled_rounds < MAX_STALLED_ROUNDS {
            crate::browser::give_way();
            let blocked = self.confine(random);
            let pairs = self.near_pairs();
            let overlap = pairs.iter().map(|pair| self.measure_remaining_overlap(pair)).sum::<f64>() + blocked;
            if overlap == 0.0 {
                return true;
            }
            (min_overlap, stalled_rounds) =
                if overlap < 0.95 * min_overlap { (overlap, 0) } else { (min_overlap, stalled_rounds + 1) };
            if !self.move_buried(&pairs, random) {
                self.push_apart(&pairs);
            }
        }
        false
    }

    fn measure_remaining_overlap(&self, pair: &NearPair) -> f64 {
        self.overlap(pair, 1.0 + GAP / 8.0).0.max(0.0)
    }

    /// Moves one disc of each overlapping pair to a random position, unless there are too many. Returns whether it did.
    fn relocate_trapped(&mut self, random: &mut Random) -> bool {
        let mut pairs = self.near_pairs();
        pairs.retain(|pair| self.measure_remaining_overlap(pair) > 0.0);
        let are_trapped = pairs.len() as f64 <= MAX_TRAPPED_FRACTION * self.free as f64 + SPARE_TRAPPED_COUNT;
        for pair in pairs.iter().filter(|_| are_trapped) {
            self.discs[pair.0 as usize].centre = self.anywhere(random);
        }
        are_trapped
    }

    /// The nearest place for the disc that is in the region and out of the obstacles, as far as one step finds it.
    fn inside(&self, disc: &LooseDisc) -> DVec2 {
        let mut centre = disc.centre;
        let radius = disc.radius * (1.0 + GAP);
        if !self.law.obstacles.is_empty() {
            self.law.obstacle_index.near(self.law, Bounds::point(centre).grown(radius), |id, image| {
                let obstacle = &self.law.obstacles[id as usize];
                let (normal, distance) = obstacle.normal(centre - self.law.shift(image));
                centre += normal * (radius + obstacle.padding() - distance).max(0.0);
            });
        }
        self.region.confine(centre, radius)
    }

    fn anywhere(&self, random: &mut Random) -> DVec2 {
        let bounds = self.region.bounds;
        self.region.spread(bounds.min + bounds.size() * DVec2::new(random.unit(), random.unit()))
    }

    /// How deep the disc is in obstacles.
    fn blocked(&self, disc: &LooseDisc) -> f64 {
        let mut total = 0.0;
        if !self.law.obstacles.is_empty() {
            self.law.boundaries_touching(disc.centre, disc.radius, 0.0, |partner, depth| {
                if let Partner::Obstacle(id) = partner {
                    total += depth * (disc.radius + self.law.obstacles[id as usize].padding());
                }
            });
        }
        total
    }

    /// Brings the discs into the region, and throws those that are buried or wedged in obstacles
    /// somewhere else. Returns how deep they are still in.
    fn confine(&mut self, random: &mut Random) -> f64 {
        const THROWS: usize = 50;
        let mut total = 0.0;
        for index in 0..self.free {
            let mut disc = self.discs[index];
            for _ in 0..THROWS {
                if self.blocked(&disc) < 2.0 * disc.radius {
                    disc.centre = self.law.wrap(self.inside(&disc)).0;
                    if self.blocked(&disc) == 0.0 {
                        break;
                    }
                }
                disc.centre = self.anywhere(random);
            }
            total += self.blocked(&disc);
            self.discs[index] = disc;
        }
        total
    }

    fn near_pairs(&self) -> Vec<NearPair> {
        let neighbours = Neighbours::new(self.law, self.discs.iter().map(|disc| (disc.centre, disc.radius * SKIN)));
        let mut pairs = Vec::new();
        for a in 0..self.discs.len() {
            neighbours.touching(a, |b, offset| {
                let shift = offset - (self.discs[b].centre - self.discs[a].centre);
                if a.min(b) < self.free {
                    pairs.push(if a < b {
                        NearPair(a as u32, b as u32, shift)
                    } else {
                        NearPair(b as u32, a as u32, -shift)
                    });
                }
            });
        }
        pairs
    }

    /// How much nearer than `scale` contact distances the pair is, and the offset between them.
    fn overlap(&self, pair: &NearPair, scale: f64) -> (f64, DVec2) {
        let a = &self.discs[pair.0 as usize];
        let b = &self.discs[pair.1 as usize];
        let offset = b.centre - a.centre + pair.2;
        (scale * (a.radius + b.radius) - offset.length(), offset)
    }

    /// Throws discs that lie deep inside a fixed one somewhere else. Returns whether there were any.
    fn move_buried(&mut self, pairs: &[NearPair], random: &mut Random) -> bool {
        let mut moved = 0;
        for pair in pairs.iter().filter(|pair| pair.1 as usize >= self.free) {
            if self.overlap(pair, 1.0).0 > 3.0 * self.discs[pair.0 as usize].radius {
                self.discs[pair.0 as usize].centre = self.anywhere(random);
                moved += 1;
            }
        }
        moved > 0
    }

    fn push_apart(&mut self, pairs: &[NearPair]) {
        // Overshooting lets a push spread through a dense crowd in far fewer sweeps.
        const OVERSHOOT: f64 = 1.7;
        for _ in 0..SWEEPS {
            let mut calm = true;
            for pair in pairs {
                let (overlap, offset) = self.overlap(pair, 1.0 + GAP);
                if overlap > 0.0 {
                    let a = pair.0 as usize;
                    let b = pair.1 as usize;
                    let radius = self.discs[a].radius;
                    let other_radius = self.discs[b].radius;
                    calm &= overlap < GAP / 2.0 * (radius + other_radius);
                    let push = offset.normalize_or(DVec2::X)
                        * (overlap + (OVERSHOOT - 1.0) * overlap.min(0.3 * radius.min(other_radius)));
                    let share = if b < self.free { other_radius / (radius + other_radius) } else { 1.0 };
                    for (index, by) in [(a, -push * share), (b, push * (1.0 - share))] {
                        if index < self.free {
                            self.discs[index].centre += by;
                            self.discs[index].centre = self.inside(&self.discs[index]);
                        }
                    }
                }
            }
            if calm {
                break;
            }
        }
    }
}
