//! Times `bench` on a suite of small criterion benchmarks, where valgrind's start is most of the work.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::PROFILER;
use crate::measure::{Case, compare};

const MANIFEST: &str = r#"
package = { name = "small", edition = "2024" }
dev-dependencies.criterion = { version = "0.5", default-features = false }
bench = [{ name = "small", path = "small.rs", harness = false }]
"#;

const SOURCE: &str = r#"
fn main() {
    let mut criterion = criterion::Criterion::default().configure_from_args();
    for size in 1..=20 {
        criterion.bench_function(&format!("join/{size}"), |bencher| {
            bencher.iter(|| (0..size * 10).map(|n| n.to_string()).collect::<String>());
        });
    }
}
"#;

/// `other` is another release of this program.
pub fn time(other: Option<&str>, scratch: &Path) -> Result<()> {
    let manifest = scratch.join("Cargo.toml");
    fs::write(&manifest, MANIFEST)?;
    fs::write(scratch.join("small.rs"), SOURCE)?;
    let bench = |name: &str, program: &str| {
        Case::new(name, program)
            .args(["bench", "--manifest-path"])
            .arg(&manifest)
    };

    let mut build = bench("the build", PROFILER).arg("--list");
    ensure!(build.run_once()?, "the suite does not build");
    let mut cases = vec![
        bench("bench", PROFILER),
        bench("bench --cold", PROFILER).arg("--cold"),
    ];
    cases.extend(other.map(|program| bench("the other release", program)));
    compare("20 small criterion benchmarks", cases)
}
