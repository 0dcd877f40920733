//! What makes two runs comparable. `previous`, the status line, `diff` and the gate all ask here.

use std::fmt;

use super::{Meta, meta_key};

/// Something that is recorded with each run, and that can move its counts.
struct Factor {
    key: &'static str,
    /// What a warning calls it.
    description: &'static str,
}

const FACTORS: [Factor; 10] = [
    Factor {
        key: meta_key::TOOL,
        description: "tool",
    },
    Factor {
        key: meta_key::RUSTC,
        description: "toolchain",
    },
    Factor {
        key: meta_key::VALGRIND,
        description: "valgrind",
    },
    Factor {
        key: meta_key::CACHE,
        description: "cache shape",
    },
    Factor {
        key: meta_key::ARGS,
        description: "arguments",
    },
    Factor {
        key: meta_key::TARGET,
        description: "target",
    },
    Factor {
        key: meta_key::PROFILE,
        description: "cargo profile",
    },
    Factor {
        key: meta_key::ONLY,
        description: "measured part",
    },
    Factor {
        key: meta_key::DETERMINISTIC,
        description: "`--deterministic`",
    },
    Factor {
        key: meta_key::CPU,
        description: "CPU, by which glibc picks its routines",
    },
];

/// One way in which two runs are unlike. It displays as a warning.
pub struct Difference {
    factor: &'static Factor,
    old: String,
    new: String,
}

/// How two runs differ. What only one of them records is not held against it.
pub fn differences(old: &Meta, new: &Meta) -> Vec<Difference> {
    let mut differences = Vec::new();
    for factor in &FACTORS {
        if let Some(old) = old.get(factor.key)
            && let Some(new) = new.get(factor.key)
            && old != new
        {
            differences.push(Difference {
                factor,
                old: old.clone(),
                new: new.clone(),
            });
        }
    }
    differences
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "the two runs differ in {}: {} before, {} after",
            self.factor.description,
            quoted(&self.old),
            quoted(&self.new)
        )
    }
}

fn quoted(value: &str) -> String {
    if value.is_empty() {
        "none".to_owned()
    } else {
        format!("`{value}`")
    }
}
