//! Sums over rows of costs.

use ndarray::{Array2, ArrayView1};

/// Adds `costs` to one row. It saturates because nested calls can sum past any true cost.
#[inline]
pub fn add_row(sums: &mut Array2<i64>, row: usize, costs: ArrayView1<i64>) {
    let add = |sum: &mut i64, cost: &i64| *sum = sum.saturating_add(*cost);
    let start = row * sums.ncols();
    // Rows are short, so setting up ndarray's general loop would cost more than the sum.
    match (sums.as_slice_mut(), costs.as_slice()) {
        (Some(sums), Some(costs)) => sums[start..]
            .iter_mut()
            .zip(costs)
            .for_each(|(sum, cost)| add(sum, cost)),
        _ => sums.row_mut(row).zip_mut_with(&costs, add),
    }
}

/// Sums the rows of `costs` into `groups` rows. A row whose group is `None` is left out.
pub fn scatter_add(
    costs: &Array2<i64>,
    groups: usize,
    group_of_row: impl IntoIterator<Item = Option<usize>>,
) -> Array2<i64> {
    let mut sums = Array2::zeros((groups, costs.ncols()));
    for (row, group) in costs.rows().into_iter().zip(group_of_row) {
        if let Some(group) = group {
            add_row(&mut sums, group, row);
        }
    }
    sums
}
