// An arm64 program whose costs can be counted by hand. README.md says how it was recorded.

        .macro  function name
        .global \name
        .type   \name, %function
\name:
        .endm

        .file   1 "walk.c"
        .file   2 "inlined.h"
        .text
// 6 instructions of its own. Callgrind does not count the one that ends the process.
function _start
        .loc    1 1
        bl      looping
        mov     x0, #3
        bl      recursive
        bl      tail_calling
        mov     x0, #0
        mov     x8, #93
        svc     #0
        .size   _start, . - _start

// 45 instructions. It branches while it has a frame, which makes callgrind miss its return.
// The branch leads to a line of another file, which callgrind takes for another function.
function looping
        stp     x19, x30, [sp, #-16]!
        mov     x19, #10
        .loc    2 5
1:      cbz     x19, 2f
        .loc    1 2
        bl      leaf
        sub     x19, x19, #1
        b       1b
2:      ldp     x19, x30, [sp], #16
        ret
        .size   looping, . - looping

// 23 instructions in 4 calls, of which 3 are its own.
function recursive
        cbz     x0, 1f
        str     x30, [sp, #-16]!
        sub     x0, x0, #1
        bl      recursive
        b       2f
2:      ldr     x30, [sp], #16
1:      ret
        .size   recursive, . - recursive

// 1 instruction, which is a call although it is a `b`.
function tail_calling
        b       leaf
        .size   tail_calling, . - tail_calling

// 2 instructions in each of 11 calls.
function leaf
        nop
        ret
        .size   leaf, . - leaf

// Valgrind reads symbols only from a file that has data.
        .data
        .quad   0
