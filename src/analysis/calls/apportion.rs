//! Shares an integer out by proportion, so that the parts sum to it.

use std::cmp::Reverse;

use smallvec::{SmallVec, smallvec};

/// This many parts need no allocation.
const FEW_PARTS: usize = 8;

pub type Parts = SmallVec<[i64; FEW_PARTS]>;

/// Splits `amount` in proportion to `weights`, which are not negative.
///
/// Every part is first rounded down, and the units that are then missing go to the parts with the
/// largest remainders: 10 by `[1, 0, 2]` is `[3, 0, 7]`. All parts are zero if all weights are.
pub fn apportion(amount: i64, weights: &[i64]) -> Parts {
    let whole = wide_sum(weights);
    if whole == 0 || whole == i128::from(amount) {
        return Parts::from_slice(weights);
    }
    let mut parts: Parts = smallvec![0; weights.len()];
    // Most functions have one caller, and that case needs no division.
    if let Some(only) = weights
        .iter()
        .position(|&weight| i128::from(weight) == whole)
    {
        parts[only] = amount;
        return parts;
    }

    let mut missing = amount;
    let mut remainders: SmallVec<[_; FEW_PARTS]> = SmallVec::with_capacity(weights.len());
    for (index, &weight) in weights.iter().enumerate() {
        if weight > 0 {
            let scaled = i128::from(amount) * i128::from(weight);
            let part = scaled / whole;
            parts[index] = part as i64;
            missing -= parts[index];
            remainders.push((Reverse((scaled - part * whole).abs()), index));
        }
    }

    let missing = missing.unsigned_abs() as usize;
    if missing > 0 {
        remainders.select_nth_unstable(missing - 1);
        for &(_, index) in &remainders[..missing] {
            parts[index] += amount.signum();
        }
    }
    parts
}

/// Sums in a type that cannot overflow.
pub fn wide_sum(weights: &[i64]) -> i128 {
    weights.iter().copied().map(i128::from).sum()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::parse::tests::seeded(500))]
        #[test]
        fn parts_sum_to_the_amount(
            amount: i64,
            weights in prop::collection::vec(1..i64::MAX, 1..9),
        ) {
            prop_assert_eq!(wide_sum(&apportion(amount, &weights)), i128::from(amount));
        }
    }

    #[test]
    fn the_largest_remainder_is_rounded_up() {
        assert_eq!(apportion(10, &[1, 0, 2])[..], [3, 0, 7]);
        assert_eq!(apportion(-10, &[1, 0, 2])[..], [-3, 0, -7]);
    }
}
