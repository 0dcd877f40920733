//! Puts questions to the recorder. Each takes a connection of its own, so threads need no lock.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;
use core::{mem, ptr};

use crate::protocol::{Answer, Question, SOCKET_VARIABLE};

const AF_UNIX: u16 = 1;
const STREAM_CLOSED_ON_EXEC: c_int = 0o2000001;
const MSG_NOSIGNAL: c_int = 0x4000;
const EINTR: c_int = 4;

#[repr(C)]
struct SocketAddress {
    family: u16,
    path: [u8; 108],
}

/// It points into the environment that the process started with, which is never freed.
static PATH: AtomicPtr<c_char> = AtomicPtr::new(ptr::null_mut());

// SAFETY: these are glibc's signatures.
unsafe extern "C" {
    fn getenv(name: *const c_char) -> *mut c_char;
    safe fn socket(domain: c_int, kind: c_int, protocol: c_int) -> c_int;
    fn connect(socket: c_int, address: *const SocketAddress, length: u32) -> c_int;
    fn send(socket: c_int, bytes: *const c_void, length: usize, flags: c_int) -> isize;
    fn read(file: c_int, bytes: *mut c_void, length: usize) -> isize;
    fn close(file: c_int) -> c_int;
    safe fn __errno_location() -> *mut c_int;
}

// SAFETY: the loader calls each function in this section once, before the program starts.
#[unsafe(link_section = ".init_array")]
#[used]
static AT_START: extern "C" fn() = take_path;

extern "C" fn take_path() {
    // SAFETY: the name ends in NUL, and no other thread exists yet.
    PATH.store(unsafe { getenv(SOCKET_VARIABLE.as_ptr()) }, Relaxed);
}

/// It waits for as long as the recorder likes. `None` if that has gone.
pub fn ask(question: Question) -> Option<Answer> {
    let address = address()?;
    let socket = socket(AF_UNIX.into(), STREAM_CLOSED_ON_EXEC, 0);
    let mut answer = Answer::default();
    let (asked, answered) = (size_of::<Question>(), size_of::<Answer>());
    // SAFETY: each pointer goes with the size of what it points to, and the socket is ours to close.
    unsafe {
        let length = mem::size_of_val(&address) as u32;
        let is_answered = retry(|| connect(socket, &address, length) as isize) == 0
            && retry(|| send(socket, question.as_ptr().cast(), asked, MSG_NOSIGNAL)) > 0
            && retry(|| read(socket, answer.as_mut_ptr().cast(), answered)) == answered as isize;
        close(socket);
        is_answered.then_some(answer)
    }
}

fn address() -> Option<SocketAddress> {
    let path = ptr::NonNull::new(PATH.load(Relaxed))?;
    // SAFETY: it is the value of a variable, which ends in NUL.
    let path = unsafe { CStr::from_ptr(path.as_ptr()) }.to_bytes();
    let mut address = SocketAddress {
        family: AF_UNIX,
        path: [0; 108],
    };
    for (to, from) in address.path.iter_mut().zip(path) {
        *to = *from;
    }
    Some(address)
}

fn retry(mut call: impl FnMut() -> isize) -> isize {
    loop {
        let result = call();
        // SAFETY: libc gives each thread a valid place for its error number.
        if result >= 0 || unsafe { __errno_location().read() } != EINTR {
            return result;
        }
    }
}
