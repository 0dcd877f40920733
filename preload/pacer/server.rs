//! Stops the program before `main`, and forks it once for each run that the recorder asks for.
//!
//! Valgrind then starts, and reads the debug info, only once. No code of the program's has run yet,
//! so each run starts from the same state. Standard input is a socket to the recorder.

use core::ffi::{c_char, c_int, c_ulong, c_void};
use core::{mem, ptr};

use crate::protocol::{MOST_ARGUMENTS, REQUEST_BYTES, SERVER_VARIABLE};
use crate::{_exit, RTLD_NEXT, callgrind, dlsym};

const PR_SET_PDEATHSIG: c_int = 1;
const SIGKILL: c_ulong = 9;
const MSG_WAITALL: c_int = 0x100;

type Pointer = *mut c_void;
type Arguments = *mut *mut c_char;
type Start =
    unsafe extern "C" fn(Pointer, c_int, Arguments, Pointer, Pointer, Pointer, Pointer) -> c_int;

// SAFETY: these are glibc's signatures.
unsafe extern "C" {
    fn getenv(name: *const c_char) -> *mut c_char;
    fn unsetenv(name: *const c_char) -> c_int;
    fn recv(socket: c_int, bytes: Pointer, length: usize, flags: c_int) -> isize;
    fn write(file: c_int, bytes: *const c_void, length: usize) -> isize;
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn close(file: c_int) -> c_int;
    fn fork() -> c_int;
    fn prctl(option: c_int, ...) -> c_int;
    safe fn waitpid(process: c_int, status: &mut c_int, options: c_int) -> c_int;
}

/// # Safety
///
/// Only the program's entry point may call it, as it would libc's.
// SAFETY: replacing libc's symbol is the purpose, and the signature is libc's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __libc_start_main(
    main: Pointer,
    mut count: c_int,
    mut arguments: Arguments,
    init: Pointer,
    fini: Pointer,
    loaders_fini: Pointer,
    stack_end: Pointer,
) -> c_int {
    // This frame lasts as long as the program, since libc's function never returns.
    let mut request = [0; REQUEST_BYTES];
    let mut requested = [ptr::null_mut(); MOST_ARGUMENTS + 2];
    // SAFETY: the names end in NUL, no other thread uses the environment yet, a program has at least
    // one argument, and the symbol is libc's function of this signature.
    unsafe {
        let start: Start = mem::transmute(dlsym(RTLD_NEXT, c"__libc_start_main".as_ptr()));
        // The programs that start valgrind have this library too.
        if callgrind::is_running() && !getenv(SERVER_VARIABLE.as_ptr()).is_null() {
            // The processes that a benchmark starts are to run as usual.
            unsetenv(SERVER_VARIABLE.as_ptr());
            serve(&mut request);
            requested[0] = *arguments;
            count = 1 + split(&mut request, &mut requested[1..=MOST_ARGUMENTS]);
            arguments = requested.as_mut_ptr();
        }
        start(main, count, arguments, init, fini, loaders_fini, stack_end)
    }
}

/// It returns only in a child, whose `request` has then been filled.
fn serve(request: &mut [u8; REQUEST_BYTES]) {
    // SAFETY: each pointer goes with the size of what it points to, and the path ends in NUL.
    unsafe {
        while recv(0, request.as_mut_ptr().cast(), REQUEST_BYTES, MSG_WAITALL)
            == REQUEST_BYTES as isize
        {
            let child = fork();
            if child == 0 {
                prctl(PR_SET_PDEATHSIG, SIGKILL);
                // The lowest free number is taken, so this becomes standard input.
                close(0);
                open(c"/dev/null".as_ptr(), 0);
                return;
            }
            let mut status = 0;
            if child < 0
                || write(0, (&raw const child).cast(), 4) != 4
                || waitpid(child, &mut status, 0) != child
            {
                break;
            }
            write(0, (&raw const status).cast(), 4);
        }
    }
    _exit(1);
}

/// Points at each argument of a request, and says how many there are.
fn split(request: &mut [u8], arguments: &mut [*mut c_char]) -> c_int {
    let words = request.split_inclusive_mut(|&byte| byte == 0);
    let mut count = 0;
    for (argument, word) in arguments.iter_mut().zip(words) {
        if word.len() == 1 {
            break;
        }
        *argument = word.as_mut_ptr().cast();
        count += 1;
    }
    count
}
