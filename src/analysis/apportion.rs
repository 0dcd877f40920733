//! Shares an integer out by proportion, so that the parts sum to it.

/// Splits `amount` by `weights`, which are not negative. The largest remainders are rounded up.
///
/// All parts are zero if all weights are.
pub fn apportion(amount: i64, weights: &[i64]) -> Vec<i64> {
    let whole = sum(weights);
    if whole == 0 || whole == i128::from(amount) {
        return weights.to_vec();
    }
    if weights.iter().any(|&weight| i128::from(weight) == whole) {
        return weights
            .iter()
            .map(|&weight| if weight > 0 { amount } else { 0 })
            .collect();
    }
    let size = i128::from(amount).abs();
    let mut parts: Vec<i128> = weights
        .iter()
        .map(|&weight| size * i128::from(weight) / whole)
        .collect();
    let missing = (size - parts.iter().sum::<i128>()) as usize;
    if missing > 0 {
        let remainder =
            |(index, &weight): (usize, &i64)| (-(size * i128::from(weight) % whole), index);
        let mut order: Vec<(i128, usize)> = weights.iter().enumerate().map(remainder).collect();
        order.select_nth_unstable(missing - 1);
        order[..missing]
            .iter()
            .for_each(|&(_, index)| parts[index] += 1);
    }
    parts
        .into_iter()
        .map(|part| (part * i128::from(amount.signum())) as i64)
        .collect()
}

pub fn sum(weights: &[i64]) -> i128 {
    weights.iter().copied().map(i128::from).sum()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::parse::tests::seeded(500))]
        #[test]
        fn parts_sum_to_the_amount(amount: i64, weights in prop::collection::vec(1..i64::MAX, 1..9)) {
            prop_assert_eq!(sum(&apportion(amount, &weights)), i128::from(amount));
        }
    }

    #[test]
    fn the_largest_remainder_is_rounded_up() {
        assert_eq!(apportion(10, &[1, 0, 2]), [3, 0, 7]);
    }
}
