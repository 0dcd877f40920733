//! Bounds on what a profile may hold, far above real use. `docs/formats.md` lists them.

pub const LINE_BYTES: usize = 16 << 20;
/// Recorded events, and separately `event:` lines. Valgrind writes at most about 25.
pub const EVENTS: usize = 128;
/// Distinct function names; likewise files, objects and compression ids.
pub const NAMES: usize = 3_000_000;
pub const NAME_BYTES: usize = 1 << 30;
/// Distinct places with cost, and separately distinct calls.
pub const ROWS: usize = 50_000_000;
/// Inline frames around one instruction.
pub const INLINE_DEPTH: usize = 1000;
/// What an export says about its run, in comments.
pub const NOTE_BYTES: usize = 256 << 20;
