//! The one grid for balls that stand still. The backends have their own, for moving ones.

use glam::{DVec2, I64Vec2};

use crate::physics::{Bounds, World};

const END: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Point {
    position: DVec2,
    id: u32,
    /// The bucket's next point.
    next: u32,
}

/// Points in square cells. Cells share buckets, so memory does not depend on the box.
pub(super) struct PointGrid {
    cell: f64,
    columns: i64,
    /// Each bucket's first point. Their number is a power of two.
    heads: Vec<u32>,
    points: Vec<Point>,
}

impl PointGrid {
    /// With room for `count` points at first.
    pub fn new(world: &World, cell: f64, count: usize) -> Self {
        // An odd number, so that rows do not share their buckets.
        let columns = (world.size.x / cell) as i64 | 1;
        Self { cell, columns, heads: vec![END; count.next_power_of_two()], points: Vec::with_capacity(count) }
    }

    pub fn cell(&self) -> f64 {
        self.cell
    }

    /// That of the point that was added after so many others.
    pub fn position(&self, index: usize) -> DVec2 {
        self.points[index].position
    }

    fn cell_of(&self, position: DVec2) -> I64Vec2 {
        (position / self.cell).as_i64vec2()
    }

    fn bucket(&self, cell: I64Vec2) -> usize {
        cell.y.wrapping_mul(self.columns).wrapping_add(cell.x) as usize & (self.heads.len() - 1)
    }

    /// `position` lies in the box.
    #[inline]
    pub fn insert(&mut self, id: u32, position: DVec2) {
        if self.points.len() == self.heads.len() {
            self.grow();
        }
        let bucket = self.bucket(self.cell_of(position));
        let next = std::mem::replace(&mut self.heads[bucket], self.points.len() as u32);
        self.points.push(Point { position, id, next });
    }

    #[cold]
    fn grow(&mut self) {
        self.heads = vec![END; 2 * self.heads.len()];
        for point in std::mem::take(&mut self.points) {
            self.insert(point.id, point.position);
        }
    }

    /// Visits every point, through every image, that is within `range` of `centre`, with the offset to it.
    #[inline]
    pub fn within(&self, world: &World, centre: DVec2, range: f64, mut visit: impl FnMut(u32, DVec2)) {
        for image in world.images_touching(Bounds::point(centre).grown(range), world.bounds()) {
            let centre = centre + world.shift(image);
            let is_near = |point: &Point| (point.position - centre).length_squared() <= range * range;
            let first = self.cell_of(centre - range);
            let last = self.cell_of(centre + range);
            if (last.as_dvec2() - first.as_dvec2() + 1.0).element_product() > self.points.len() as f64 {
                let near = self.points.iter().filter(|point| is_near(point));
                near.for_each(|point| visit(point.id, point.position - centre));
                continue;
            }
            for y in first.y..last.y + 1 {
                for x in first.x..last.x + 1 {
                    let cell = I64Vec2::new(x, y);
                    let mut next = self.heads[self.bucket(cell)];
                    while let Some(point) = self.points.get(next as usize) {
                        if is_near(point) && self.cell_of(point.position) == cell {
                            visit(point.id, point.position - centre);
                        }
                        next = point.next;
                    }
                }
            }
        }
    }
}
