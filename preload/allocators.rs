//! Preloaded by `heap` into a program that has jemalloc or mimalloc linked in.
//!
//! DHAT sees only what goes through libc's allocator. Valgrind replaces a function with any loaded
//! one whose name says so: `_vgr00000ZU_NONE_mi_free` replaces `mi_free` in the executable. After
//! `ZZ`, `Za` is a wildcard, which covers jemalloc with and without its prefix. Each replacement
//! here hands its work to libc. A program that calls an entry point with no replacement is not given
//! this library; `record/notes/allocator.rs` sees to that.
//!
//! # Safety
//!
//! Each function has the signature and the contract of the one that it replaces, less any last
//! arguments that it has no use for. No symbol has these names by accident. All of an allocator's
//! blocks now come from libc and go back to it, and DHAT ignores the release of a block that it
//! does not know.

#![no_std]

use core::ffi::{c_int, c_void};

type Block = *mut c_void;

/// What `malloc` aligns every block to.
const USUAL_ALIGNMENT: usize = 16;
/// Some of mimalloc's functions take a size in words.
const WORD: usize = size_of::<usize>();
/// The flags of jemalloc hold the logarithm of the alignment, and a bit that asks for zeros.
const ALIGNMENT_BITS: c_int = 0x3f;
const ZERO_BIT: c_int = 0x40;

#[link(name = "c")]
unsafe extern "C" {
    safe fn malloc(size: usize) -> Block;
    safe fn calloc(count: usize, size: usize) -> Block;
    safe fn memalign(alignment: usize, size: usize) -> Block;
    fn realloc(block: Block, size: usize) -> Block;
    fn posix_memalign(block: *mut Block, alignment: usize, size: usize) -> c_int;
    fn free(block: Block);
    fn malloc_usable_size(block: Block) -> usize;
}

fn allocate(size: usize, alignment: usize, is_zeroed: bool) -> Block {
    if alignment <= USUAL_ALIGNMENT {
        return if is_zeroed {
            calloc(1, size)
        } else {
            malloc(size)
        };
    }
    let block = memalign(alignment, size);
    if is_zeroed && !block.is_null() {
        // SAFETY: the block has just been allocated with this size.
        unsafe { block.cast::<u8>().write_bytes(0, size) };
    }
    block
}

/// # Safety
///
/// `block` must be null, or a live block of libc's.
unsafe fn resize(block: Block, size: usize, alignment: usize, is_zeroed: bool) -> Block {
    // SAFETY: the caller vouches for `block`, and no more is copied than both blocks hold.
    unsafe {
        if alignment <= USUAL_ALIGNMENT && !is_zeroed {
            return realloc(block, size);
        }
        let resized = allocate(size, alignment, is_zeroed);
        if !resized.is_null() && !block.is_null() {
            let kept = size.min(malloc_usable_size(block));
            resized
                .cast::<u8>()
                .copy_from_nonoverlapping(block.cast(), kept);
            free(block);
        }
        resized
    }
}

/// # Safety
///
/// `block` must be null or a live block of libc's, and `size` must be null or writable.
unsafe fn tell_size(block: Block, size: *mut usize) -> Block {
    if !size.is_null() {
        // SAFETY: the caller vouches for both.
        unsafe { size.write(malloc_usable_size(block)) };
    }
    block
}

fn alignment(flags: c_int) -> usize {
    1 << (flags & ALIGNMENT_BITS)
}

/// Declares replacements. Their safety is argued at the top of this file.
macro_rules! replace {
    ($($symbol:literal fn $name:ident($($parameter:ident: $kind:ty),*) -> $result:ty = $body:expr;)*) => {$(
        #[unsafe(export_name = concat!("_vgr00000", $symbol))]
        #[allow(unused_unsafe)]
        unsafe extern "C" fn $name($($parameter: $kind),*) -> $result {
            unsafe { $body }
        }
    )*};
}

replace! {
    "ZU_NONE_mi_malloc" fn mi_malloc(size: usize) -> Block = malloc(size);
    "ZU_NONE_mi_zalloc" fn mi_zalloc(size: usize) -> Block = calloc(1, size);
    "ZU_NONE_mi_calloc" fn mi_calloc(count: usize, size: usize) -> Block = calloc(count, size);
    "ZU_NONE_mi_realloc" fn mi_realloc(block: Block, size: usize) -> Block = realloc(block, size);
    "ZU_NONE_mi_free" fn mi_free(block: Block) -> () = free(block);
    "ZU_NONE_mi_usable_size" fn mi_usable_size(block: Block) -> usize = malloc_usable_size(block);
    "ZU_NONE_mi_malloc_aligned" fn mi_malloc_aligned(size: usize, to: usize) -> Block =
        allocate(size, to, false);
    "ZU_NONE_mi_zalloc_aligned" fn mi_zalloc_aligned(size: usize, to: usize) -> Block =
        allocate(size, to, true);
    "ZU_NONE_mi_realloc_aligned" fn mi_realloc_aligned(block: Block, size: usize, to: usize) -> Block =
        resize(block, size, to, false);
    "ZU_NONE_mi_malloc_small" fn mi_malloc_small(size: usize) -> Block = malloc(size);
    "ZU_NONE_mi_zalloc_small" fn mi_zalloc_small(size: usize) -> Block = calloc(1, size);
    "ZU_NONE_mi_wmalloc_small" fn mi_wmalloc_small(words: usize) -> Block = malloc(words * WORD);
    "ZU_NONE_mi_wzalloc_small" fn mi_wzalloc_small(words: usize) -> Block = calloc(words, WORD);
    "ZU_NONE_mi_umalloc" fn mi_umalloc(size: usize, usable: *mut usize) -> Block =
        tell_size(malloc(size), usable);
    "ZU_NONE_mi_uzalloc" fn mi_uzalloc(size: usize, usable: *mut usize) -> Block =
        tell_size(calloc(1, size), usable);
    "ZU_NONE_mi_umalloc_aligned" fn mi_umalloc_aligned(size: usize, to: usize, usable: *mut usize) -> Block =
        tell_size(allocate(size, to, false), usable);
    "ZU_NONE_mi_uzalloc_aligned" fn mi_uzalloc_aligned(size: usize, to: usize, usable: *mut usize) -> Block =
        tell_size(allocate(size, to, true), usable);
    "ZU_NONE_mi_urealloc" fn mi_urealloc(block: Block, size: usize, old: *mut usize, new: *mut usize) -> Block =
        tell_size(realloc(tell_size(block, old), size), new);
    "ZU_NONE_mi_urealloc_aligned"
    fn mi_urealloc_aligned(block: Block, size: usize, to: usize, old: *mut usize, new: *mut usize) -> Block =
        tell_size(resize(tell_size(block, old), size, to, false), new);
    "ZU_NONE_mi_free_small" fn mi_free_small(block: Block) -> () = free(block);
    "ZU_NONE_mi_free_small_nonnull" fn mi_free_small_nonnull(block: Block) -> () = free(block);
    "ZU_NONE_mi_free_size" fn mi_free_size(block: Block) -> () = free(block);
    "ZU_NONE_mi_free_aligned" fn mi_free_aligned(block: Block) -> () = free(block);
    "ZU_NONE_mi_free_size_aligned" fn mi_free_size_aligned(block: Block) -> () = free(block);

    "ZU_NONE__rjem_malloc" fn je_malloc(size: usize) -> Block = malloc(size);
    "ZU_NONE__rjem_calloc" fn je_calloc(count: usize, size: usize) -> Block = calloc(count, size);
    "ZU_NONE__rjem_realloc" fn je_realloc(block: Block, size: usize) -> Block = realloc(block, size);
    "ZU_NONE__rjem_free" fn je_free(block: Block) -> () = free(block);
    "ZU_NONE__rjem_malloc_usable_size" fn je_usable_size(block: Block) -> usize =
        malloc_usable_size(block);
    "ZU_NONE__rjem_free_sized" fn je_free_sized(block: Block) -> () = free(block);
    "ZU_NONE__rjem_free_aligned_sized" fn je_free_aligned_sized(block: Block) -> () = free(block);
    "ZU_NONE__rjem_aligned_alloc" fn je_aligned_alloc(to: usize, size: usize) -> Block =
        allocate(size, to, false);
    "ZU_NONE__rjem_posix_memalign" fn je_posix_memalign(block: *mut Block, to: usize, size: usize) -> c_int =
        posix_memalign(block, to, size);
    "ZZ_NONE_Zasallocx" fn sallocx(block: Block) -> usize = malloc_usable_size(block);
    "ZZ_NONE_Zamallocx" fn mallocx(size: usize, flags: c_int) -> Block =
        allocate(size, alignment(flags), flags & ZERO_BIT != 0);
    "ZZ_NONE_Zarallocx" fn rallocx(block: Block, size: usize, flags: c_int) -> Block =
        resize(block, size, alignment(flags), flags & ZERO_BIT != 0);
    "ZZ_NONE_Zaxallocx" fn xallocx(block: Block) -> usize = malloc_usable_size(block);
    "ZZ_NONE_Zadallocx" fn dallocx(block: Block) -> () = free(block);
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // Nothing above can panic.
    loop {
        core::hint::spin_loop();
    }
}
