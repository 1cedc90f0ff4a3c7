//! Making glibc give memory back. Left alone, it keeps most of what a burst of large messages took.
//!
//! This is part of the binary alone: a program that embeds the gateway decides about its own allocator.

use std::{ffi::c_int, thread, time::Duration};

/// From `malloc.h`.
const M_TRIM_THRESHOLD: c_int = -1;
const M_MMAP_THRESHOLD: c_int = -3;
const M_ARENA_MAX: c_int = -8;

/// A block of this size is mapped by itself, and so is given back when it is freed. glibc would raise the
/// size to that of the largest block so far. Smaller blocks, such as a proof's, are used again.
const LARGE_BLOCK: c_int = 4 << 20;

const BETWEEN_TRIMS: Duration = Duration::from_secs(2);

// SAFETY: these are glibc's declarations. Neither takes a pointer, and both lock what they change.
#[expect(
    unsafe_code,
    reason = "the standard library has no way to tune the allocator"
)]
unsafe extern "C" {
    safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
    safe fn malloc_trim(pad: usize) -> c_int;
}

/// To be called before there is a second thread.
pub(crate) fn give_back_what_is_freed() {
    mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
    mallopt(M_TRIM_THRESHOLD, 4 * LARGE_BLOCK);
    // Each thread would have a heap of its own, which stays as large as a proof once it has held one.
    let cores = thread::available_parallelism().map_or(1, usize::from);
    mallopt(M_ARENA_MAX, cores.div_ceil(2) as c_int);
    // Free pages between smaller blocks go back only when that is asked for.
    _ = thread::Builder::new()
        .name("trim".into())
        .stack_size(64 << 10)
        .spawn(|| {
            loop {
                thread::sleep(BETWEEN_TRIMS);
                malloc_trim(0);
            }
        });
}
