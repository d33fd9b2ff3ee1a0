//! Changes to a snapshot that a running simulation cannot take as an edit. One is resumed from the result.

use super::species_index;
use crate::error::ensure;
use crate::state::Neighbours;
use crate::{Color, Error, Result, Snapshot, World};

/// Less than this is rounding in the digits that the balls were given with.
pub(crate) const NOTABLE_OVERLAP: f64 = 1e-6;

impl Snapshot {
    /// The same balls in another world, whose box may differ. The clock and the counts go on.
    ///
    /// # Errors
    /// If the world is invalid, or a ball would lie outside it or overlap anything.
    pub fn in_world(mut self, world: World) -> Result<Self> {
        self.enter_world(world)?;
        self.check_overlaps().map(|()| self)
    }

    /// The index of a species, which is added if it is new.
    ///
    /// # Errors
    /// If there are too many.
    pub fn species_named(&mut self, name: &str) -> Result<u16> {
        species_index(&mut self.species, name).ok_or_else(|| Error::Invalid("there are too many species".into()))
    }

    /// Gives every ball a colour, in the order of their ids. No flight changes.
    ///
    /// # Errors
    /// If there is not one for each.
    pub fn set_colors(&mut self, colors: &[Color]) -> Result<()> {
        ensure!(
            colors.len() == self.ball_count(),
            "there are {} colours for {} balls",
            colors.len(),
            self.ball_count()
        );
        self.ids().into_iter().zip(colors).for_each(|(id, &color)| self.labels[id as usize].0 = color);
        Ok(())
    }

    /// # Errors
    /// Names a ball that overlaps another or a boundary by more than rounding.
    pub fn check_overlaps(&self) -> Result<()> {
        let neighbours = Neighbours::new(&self.law, self.discs());
        for (index, flight) in self.flights.iter().enumerate() {
            let (centre, radius) = neighbours.disc(index);
            let mut deepest = (NOTABLE_OVERLAP, None);
            let mut note = |depth: f64, other: Option<u32>| {
                if depth > deepest.0 {
                    deepest = (depth, Some(other));
                }
            };
            self.law.boundaries_touching(centre, radius, self.time, |_, depth| note(depth, None));
            neighbours.touching(index, |other, offset| {
                note(1.0 - offset.length() / (radius + neighbours.disc(other).1), Some(self.flights[other].id));
            });
            if let (depth, Some(other)) = deepest {
                let other = other.map_or_else(|| "a boundary".into(), |id| format!("ball {id}"));
                let percent = 100.0 * depth;
                return Err(Error::Invalid(format!("ball {} overlaps {other}, by {percent:.4}%", flight.id)));
            }
        }
        Ok(())
    }
}
