use glam::{DVec2, IVec2};

use super::World;

/// An axis-aligned rectangle, edges included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub min: DVec2,
    pub max: DVec2,
}

impl Bounds {
    pub const EMPTY: Self = Self { min: DVec2::INFINITY, max: DVec2::NEG_INFINITY };
    pub const EVERYWHERE: Self = Self { min: DVec2::NEG_INFINITY, max: DVec2::INFINITY };

    #[inline(always)]
    pub fn point(point: DVec2) -> Self {
        Self { min: point, max: point }
    }

    pub fn of_points(points: impl IntoIterator<Item = DVec2>) -> Self {
        points.into_iter().map(Self::point).fold(Self::EMPTY, Self::union)
    }

    #[inline(always)]
    pub fn grown(self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    #[inline(always)]
    pub fn moved(self, by: DVec2) -> Self {
        Self { min: self.min + by, max: self.max + by }
    }

    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline(always)]
    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    #[inline(always)]
    pub fn touches(self, other: Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).all()
    }

    pub fn size(self) -> DVec2 {
        self.max - self.min
    }
}

impl World {
    pub(crate) fn bounds(&self) -> Bounds {
        Bounds { min: DVec2::ZERO, max: self.size }
    }

    /// What the walls enclose at this time.
    pub(crate) fn room(&self, time: f64) -> Bounds {
        self.inside(self.walls.map(|wall| wall.stance(time).offset))
    }

    /// The box, less these distances from its left, right, bottom and top.
    pub(crate) fn inside(&self, [left, right, bottom, top]: [f64; 4]) -> Bounds {
        Bounds { min: DVec2::new(left, bottom), max: self.size - DVec2::new(right, top) }
    }

    /// The images of `moving` that may touch `fixed`. On an axis with walls, or one along
    /// which `fixed` has no end, there is only image 0.
    #[inline(always)]
    pub(crate) fn images_touching(&self, moving: Bounds, fixed: Bounds) -> impl Iterator<Item = IVec2> + use<> {
        let mut first = IVec2::ZERO;
        let mut last = IVec2::ZERO;
        if self.periodic.any() {
            let [low, high] =
                [((fixed.min - moving.max) / self.size).ceil(), ((fixed.max - moving.min) / self.size).floor()];
            first = DVec2::select(self.periodic & low.is_finite_mask(), low, DVec2::ZERO).as_ivec2();
            last = DVec2::select(self.periodic & high.is_finite_mask(), high, DVec2::ZERO).as_ivec2();
        }
        images_between(first, last)
    }
}

/// All images from `first` to `last` on both axes, as one flat loop.
#[inline(always)]
pub(crate) fn images_between(first: IVec2, last: IVec2) -> impl Iterator<Item = IVec2> {
    let mut next = first.cmple(last).all().then_some(first);
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let image = next?;
            next = if image.x < last.x {
                Some(image + IVec2::X)
            } else {
                (image.y < last.y).then(|| IVec2::new(first.x, image.y + 1))
            };
            Some(image)
        },
    )
}
