//! Turns the sums that `shaders/resident/commit.wgsl` keeps into a tally.

use crate::physics::Side;
use crate::state::{ExactSum, Tally};

pub(crate) const PAIR_SUMS: usize = 6;
pub(crate) const WALL_SUMS: usize = 3;
pub(crate) const SUMS: usize = PAIR_SUMS + Side::ALL.len() * WALL_SUMS;
/// Workgroups spread their additions over these.
pub(crate) const SUM_COPIES: usize = 2;
/// Four of them hold a term's 85 bits, and a workgroup's terms add up to less than 31.
pub(crate) const LIMB_BITS: usize = 22;
pub(crate) const SUM_BYTES: usize = SUM_COPIES * SUMS * ExactSum::BINS * size_of::<[i64; 4]>();

pub(super) fn tally(bytes: &[u8], [ball, wall, guarded, _]: [u32; 4]) -> Tally {
    let mut bins = [[0i128; ExactSum::BINS]; SUMS];
    for (index, limb) in bytes.as_chunks().0.iter().copied().map(i64::from_le_bytes).enumerate() {
        bins.as_flattened_mut()[index / 4 % (SUMS * ExactSum::BINS)] += i128::from(limb) << (index % 4 * LIMB_BITS);
    }
    let sums: &[ExactSum] = bytemuck::cast_slice(&bins);
    let mut tally = Tally {
        ball_collisions: ball.into(),
        wall_collisions: wall.into(),
        guarded_collisions: guarded.into(),
        virial: sums[0],
        wall_impulses: Side::ALL.map(|side| sums[PAIR_SUMS + side as usize * WALL_SUMS]),
        kinetic_energy_integral: sums[4],
        guard_energy: sums[5],
        ..Tally::default()
    };
    let ledger = &mut tally.ledger;
    let [difference, shear] = &mut ledger.stress;
    let mut lazy = vec![(&mut ledger.dissipation, 1), (difference, 2), (shear, 3)];
    for (side, account) in Side::ALL.into_iter().zip(&mut ledger.accounts) {
        let first = PAIR_SUMS + side as usize * WALL_SUMS;
        lazy.extend([(&mut account.energy, first + 1), (&mut account.momentum[1 - side.axis()], first + 2)]);
    }
    for (sum, index) in lazy {
        if sums[index] != ExactSum::default() {
            sum.merge(&sums[index]);
        }
    }
    tally
}
