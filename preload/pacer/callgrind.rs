//! Valgrind's client requests: a run of instructions that does nothing, and that valgrind knows.

use core::arch::asm;

const RUNNING_ON_VALGRIND: usize = 0x1001;
const DUMP_STATS_AT: usize = 0x4354_0003;
const START_INSTRUMENTATION: usize = 0x4354_0004;
const STOP_INSTRUMENTATION: usize = 0x4354_0005;

pub fn is_running() -> bool {
    request(RUNNING_ON_VALGRIND, 0) != 0
}

pub fn start() {
    request(START_INSTRUMENTATION, 0);
}

pub fn stop() {
    request(STOP_INSTRUMENTATION, 0);
}

pub fn dump() {
    request(DUMP_STATS_AT, c"pacer".as_ptr().expose_provenance());
}

fn request(code: usize, argument: usize) -> usize {
    let words = [code, argument, 0, 0, 0, 0];
    let mut result = 0;
    // SAFETY: the rotations add up to two whole turns, and the last instruction changes nothing.
    // Valgrind only reads `words`, and sets the result.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") words.as_ptr(), inout("rdx") result, options(nostack),
        );
        #[cfg(target_arch = "aarch64")]
        asm!(
            "ror x12, x12, #3", "ror x12, x12, #13", "ror x12, x12, #51", "ror x12, x12, #61",
            "orr x10, x10, x10",
            in("x4") words.as_ptr(), inout("x3") result, options(nostack),
        );
    }
    result
}
