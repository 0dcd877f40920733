//! Sums over rows of costs.

use std::hint::black_box;
use std::iter::zip;

use ndarray::{Array2, ArrayView1};

/// A matrix of zeros, most rows of which are about to be added to.
fn zero_sums(rows: usize, events: usize) -> Array2<i64> {
    let mut sums = Array2::zeros((rows, events));
    // Writing the zeros now saves page faults. An addition reads before it writes, and a fresh page
    // of memory would then fault once for each. `black_box` keeps the compiler from dropping the
    // write.
    sums.fill(black_box(0));
    sums
}

/// Adds `costs` to the first of the `sums`. It saturates, because the costs of recursive calls
/// count the same work many times over.
#[inline]
pub fn add_costs(sums: &mut [i64], costs: ArrayView1<i64>) {
    // Rows are short, so setting up ndarray's general loop would take longer than the additions.
    match costs.as_slice() {
        Some(costs) => zip(sums, costs).for_each(|(sum, cost)| add_saturating(sum, cost)),
        None => zip(sums, costs).for_each(|(sum, cost)| add_saturating(sum, cost)),
    }
}

/// Adds `costs` to one row, as [`add_costs`] does.
#[inline]
pub fn add_row(sums: &mut Array2<i64>, row: usize, costs: ArrayView1<i64>) {
    let start = row * sums.ncols();
    match sums.as_slice_mut() {
        Some(sums) => add_costs(&mut sums[start..], costs),
        None => sums.row_mut(row).zip_mut_with(&costs, add_saturating),
    }
}

#[inline]
fn add_saturating(sum: &mut i64, cost: &i64) {
    // A branch that is almost never taken is cheaper than saturating every sum.
    if let Some(exact) = sum.checked_add(*cost) {
        *sum = exact;
    } else {
        std::hint::cold_path();
        *sum = if *cost < 0 { i64::MIN } else { i64::MAX };
    }
}

/// Sums the rows of `costs` into `groups` rows. A row whose group is `None` is left out.
pub fn scatter_add(
    costs: &Array2<i64>,
    groups: usize,
    group_of_row: impl IntoIterator<Item = Option<usize>>,
) -> Array2<i64> {
    let mut sums = zero_sums(groups, costs.ncols());
    for (row, group) in costs.rows().into_iter().zip(group_of_row) {
        if let Some(group) = group {
            add_row(&mut sums, group, row);
        }
    }
    sums
}
