//! The symbols under which glibc implements a routine.
//!
//! A program that calls `memcpy` runs `__memcpy_avx_unaligned_erms`, or whichever variant suits the
//! CPU. The symbol `memcpy` is only the loader's own copy, or the code that picks the variant.

/// What glibc puts before a name for its own use. The first that matches is taken, so longer ones
/// come first.
const PREFIXES: [&str; 5] = ["__GI___libc_", "__GI___", "__GI_", "__libc_", "__"];

/// What follows the name of a routine that was tuned for one kind of CPU.
const CPU_FEATURES: [&str; 16] = [
    "sse", "ssse3", "avx", "evex", "erms", "fma", "ia32", "generic", "simd", "asimd", "sve",
    "mops", "a64fx", "thunderx", "power", "vx",
];

/// Routines whose tuned variants are the same code. Valgrind shows either name for it.
const ALIASES: [[&str; 2]; 4] = [
    ["memcpy", "memmove"],
    ["memcmp", "bcmp"],
    ["strchr", "index"],
    ["strrchr", "rindex"],
];

/// Whether `symbol` implements the routine that programs call as `routine`.
pub fn is_variant(symbol: &str, routine: &str) -> bool {
    let (symbol, version) = symbol.split_once('@').unwrap_or((symbol, ""));
    if symbol == routine {
        return !version.is_empty();
    }
    let Some(name) = PREFIXES
        .iter()
        .find_map(|prefix| symbol.strip_prefix(prefix))
    else {
        return false;
    };
    let aliases = ALIASES.iter().filter(|names| names.contains(&routine));
    name == routine
        || is_tuned(name, routine)
        || aliases.flatten().any(|alias| is_tuned(name, alias))
}

fn is_tuned(name: &str, routine: &str) -> bool {
    let suffix = name
        .strip_prefix(routine)
        .and_then(|rest| rest.strip_prefix('_'));
    suffix.is_some_and(|suffix| {
        CPU_FEATURES
            .iter()
            .any(|feature| suffix.starts_with(feature))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variants_are_told_from_other_routines() {
        for (symbol, routine, expected) in [
            ("__memcpy_avx_unaligned_erms", "memcpy", true),
            ("__memmove_sse2_unaligned", "memcpy", true),
            ("memcpy@@GLIBC_2.14", "memcpy", true),
            ("__GI___libc_malloc", "malloc", true),
            ("__strchrnul_avx2", "strchr", false),
            ("__strcasecmp_l_avx", "strcasecmp", false),
            ("__minimal_malloc", "malloc", false),
            ("_int_malloc", "malloc", false),
        ] {
            assert_eq!(is_variant(symbol, routine), expected, "{symbol}");
        }
    }
}
