//! Fits `cost = c * size^exponent` by least squares on log-log axes.

use ndarray::Array1;

/// A power law that misses a point by more than this factor describes the data badly.
const POOR_FIT: f64 = 1.15;
/// From here growth is called worse than linear. `n log n` gives about 1.15 at usual sizes.
const SUPERLINEAR: f64 = 1.1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fit {
    pub exponent: f64,
    /// It misses a point badly, or had to leave out one with no cost.
    pub is_poor: bool,
    pub is_superlinear: bool,
}

/// Takes distinct positive sizes in rising order. `None` with fewer than two positive costs.
pub fn fit(points: &[(f64, i64)]) -> Option<Fit> {
    let positive = || points.iter().filter(|(_, cost)| *cost > 0);
    let sizes: Array1<f64> = positive().map(|(size, _)| size.ln()).collect();
    let costs: Array1<f64> = positive().map(|&(_, cost)| (cost as f64).ln()).collect();
    let (sizes, costs) = (&sizes - sizes.mean()?, &costs - costs.mean()?);
    let exponent =
        Some(sizes.dot(&costs) / sizes.dot(&sizes)).filter(|exponent| exponent.is_finite())?;
    let misses = (&costs - &(&sizes * exponent))
        .iter()
        .any(|miss| miss.abs() > POOR_FIT.ln());
    // A constant start-up cost can hide quadratic growth from the overall slope.
    let last = sizes.len() - 1;
    let last_slope = (costs[last] - costs[last - 1]) / (sizes[last] - sizes[last - 1]);
    let rises = points.is_sorted_by_key(|&(_, cost)| cost);
    Some(Fit {
        // Rounding also keeps the last bits of a platform's `ln` out of reports.
        exponent: (exponent * 1000.0).round() / 1000.0 + 0.0,
        is_poor: misses || sizes.len() < points.len(),
        is_superlinear: rises && last_slope >= SUPERLINEAR && (misses || exponent >= SUPERLINEAR),
    })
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
