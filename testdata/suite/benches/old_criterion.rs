use criterion05 as criterion;

include!("common/criterion.rs");
