//! Tests that take all the views together.

use std::fs;
use std::path::PathBuf;

use crate::every_view::render_all;

/// Every sample profile that can be read.
fn samples() -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for folder in ["small", "other", "valgrind", "broken"] {
        for entry in fs::read_dir(format!("testdata/profiles/{folder}")).unwrap() {
            paths.push(entry.unwrap().path());
        }
    }
    paths.retain(|path| !path.ends_with("undefined-id.callgrind"));
    paths.sort();
    paths
}

fn is_unprintable(character: char) -> bool {
    character.is_control() && character != '\n' && character != '\t'
}

#[test]
fn every_view_of_every_function_of_every_sample_renders_as_printable_text() {
    for path in samples() {
        let mut views = 0;
        render_all(&fs::read(&path).unwrap(), usize::MAX, &mut |text| {
            assert!(!text.contains(is_unprintable), "{path:?}");
            views += 1;
        });
        assert!(views > 40, "{path:?} has {views} views");
    }
}
