include!("common/criterion.rs");
