//! Checks that cut across all layers. They are compiled only for the tests and the fuzz targets.

pub mod every_tuning;
pub mod every_view;
#[cfg(test)]
mod tests;
