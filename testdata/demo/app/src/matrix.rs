#[inline(never)]
pub fn sum_by_columns(cells: &[u64], side: usize) -> u64 {
    let mut sum = 0;
    for column in 0..side {
        for row in 0..side {
            let cell = std::hint::black_box(cells[row * side + column]); // column-major walk
            sum += cell;
        }
    }
    sum
}
