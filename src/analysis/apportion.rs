//! Shares an integer out by proportion, so that the parts sum to it.

use std::cmp::Reverse;

/// Splits `amount` in proportion to `weights`, which are not negative.
///
/// Every part is first rounded down, and the units that are then missing go to the parts with the
/// largest remainders: 10 by `[1, 0, 2]` is `[3, 0, 7]`. All parts are zero if all weights are.
pub fn apportion(amount: i64, weights: &[i64]) -> Vec<i64> {
    let whole = wide_sum(weights);
    if whole == 0 || whole == i128::from(amount) {
        return weights.to_vec();
    }
    // Most functions have one caller, and that case needs no division.
    if let Some(only) = weights
        .iter()
        .position(|&weight| i128::from(weight) == whole)
    {
        let mut parts = vec![0; weights.len()];
        parts[only] = amount;
        return parts;
    }

    let size = i128::from(amount).abs();
    let mut parts = Vec::with_capacity(weights.len());
    let mut remainders = Vec::with_capacity(weights.len());
    for (index, &weight) in weights.iter().enumerate() {
        let scaled = size * i128::from(weight);
        parts.push(scaled / whole);
        remainders.push((Reverse(scaled % whole), index));
    }

    let missing = (size - parts.iter().sum::<i128>()) as usize;
    if missing > 0 {
        remainders.select_nth_unstable(missing - 1);
        for &(_, index) in &remainders[..missing] {
            parts[index] += 1;
        }
    }

    let sign = i128::from(amount.signum());
    parts.into_iter().map(|part| (part * sign) as i64).collect()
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
        assert_eq!(apportion(10, &[1, 0, 2]), [3, 0, 7]);
    }
}
