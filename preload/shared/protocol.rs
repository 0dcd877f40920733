//! What the pacer asks about a reading of the clock, and what the recorder answers. Both compile
//! this file, and each message is sent as its words.

/// Names the socket on which the recorder listens.
pub const SOCKET_VARIABLE: &core::ffi::CStr = c"_CARGO_PROFILER_PACER";

/// If it is set, the process serves requests for runs. Each request is its arguments, every one ended
/// by a NUL, and is filled up with more of those. The answer is a process id, and later its status.
pub const SERVER_VARIABLE: &core::ffi::CStr = c"_CARGO_PROFILER_SERVER";
pub const REQUEST_BYTES: usize = 16 << 10;
pub const MOST_ARGUMENTS: usize = 16;

/// The id of the process's parent, the clock's id, two times, and four return addresses.
///
/// The first time is the sum of the regions that have ended since the last question. The second is
/// how long ago the last region started. Both are in nanoseconds.
pub type Question = [u64; 8];

/// The orders, the return address that they are for, and how many nanoseconds to add to the
/// staged clock.
pub type Answer = [u64; 3];

/// The bits of an answer's orders. With none, the reader just gets the true time.
pub mod order {
    /// Follow the next three orders whenever this address reads the clock, and do not ask again.
    pub const REMEMBER: u64 = 1;
    /// Give the time of the staged clock, which moves only when the recorder says so.
    pub const STAGE: u64 = 1 << 1;
    pub const START_REGION: u64 = 1 << 2;
    pub const END_REGION: u64 = 1 << 3;
    pub const SETTLE_HEAP: u64 = 1 << 4;
    pub const START_CALLGRIND: u64 = 1 << 5;
    pub const DUMP: u64 = 1 << 6;
    pub const STOP_CALLGRIND: u64 = 1 << 7;
}
