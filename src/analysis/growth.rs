//! Fits `cost = c * size^exponent` by least squares on log-log axes.

use ndarray::Array1;

/// A power law that misses a point by more than this factor describes the data badly.
const POOR_FIT: f64 = 1.15;
/// From this exponent on, growth is called worse than linear. At usual sizes, `n log n` gives
/// about 1.15.
const SUPERLINEAR: f64 = 1.1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fit {
    pub exponent: f64,
    /// The power law misses a point badly, or had to leave out a point with no cost.
    pub is_poor: bool,
    pub is_superlinear: bool,
}

/// Fits points of size and cost. The sizes are positive, distinct and in rising order.
///
/// There is no fit with fewer than two positive costs.
pub fn fit(points: &[(f64, i64)]) -> Option<Fit> {
    let mut log_sizes = Vec::new();
    let mut log_costs = Vec::new();
    for &(size, cost) in points {
        if cost > 0 {
            log_sizes.push(size.ln());
            log_costs.push((cost as f64).ln());
        }
    }
    let sizes = centred(log_sizes)?;
    let costs = centred(log_costs)?;

    let exponent = sizes.dot(&costs) / sizes.dot(&sizes);
    if !exponent.is_finite() {
        return None;
    }
    let residuals = &costs - &(&sizes * exponent);
    let misses_a_point = residuals.iter().any(|miss| miss.abs() > POOR_FIT.ln());

    // A constant start-up cost can hide quadratic growth from the overall slope, but not from the
    // slope between the two largest sizes.
    let last = sizes.len() - 1;
    let last_slope = (costs[last] - costs[last - 1]) / (sizes[last] - sizes[last - 1]);
    let ends_steeply = points.is_sorted_by_key(|&(_, cost)| cost) && last_slope >= SUPERLINEAR;

    Some(Fit {
        // Rounding keeps the last bits of a platform's `ln` out of reports, and adding zero turns
        // `-0.0` into `0.0`.
        exponent: (exponent * 1000.0).round() / 1000.0 + 0.0,
        is_poor: misses_a_point || sizes.len() < points.len(),
        is_superlinear: ends_steeply && (misses_a_point || exponent >= SUPERLINEAR),
    })
}

/// Subtracts their mean from the values, unless there are none.
fn centred(values: Vec<f64>) -> Option<Array1<f64>> {
    let values = Array1::from(values);
    Some(&values - values.mean()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fitted(cost: impl Fn(i64) -> i64) -> Option<(f64, bool, bool)> {
        let fit = fit(&[250, 500, 1000, 2000].map(|n| (n as f64, cost(n))))?;
        Some((fit.exponent, fit.is_poor, fit.is_superlinear))
    }

    #[test]
    fn power_laws_give_their_exponent() {
        assert_eq!(fitted(|_| 7), Some((0.0, false, false)));
        assert_eq!(fitted(|n| 3 * n), Some((1.0, false, false)));
        assert_eq!(fitted(|n| 5 * n * n), Some((2.0, false, true)));
    }

    #[test]
    fn a_cliff_fits_badly_and_stands_out() {
        assert!(matches!(
            fitted(|n| if n > 1000 { 9000 } else { 1000 }),
            Some((_, true, true))
        ));
    }

    #[test]
    fn one_positive_cost_has_no_exponent() {
        assert_eq!(fitted(|n| n / 2000), None);
        assert_eq!(fitted(|_| 0), None);
    }
}
