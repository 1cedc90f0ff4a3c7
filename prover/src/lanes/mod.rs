//! Eight field elements at a time. All that is above this module is written once, for any kernel.

#[cfg(target_arch = "x86_64")]
mod adx;
#[cfg(target_arch = "x86_64")]
pub(crate) mod avx2;
#[cfg(target_arch = "x86_64")]
pub(crate) mod avx512;
#[cfg(target_arch = "x86_64")]
pub(crate) mod ifma;
mod inverse;
mod pair;
pub(crate) mod portable;
#[cfg(target_arch = "x86_64")]
mod register;
#[cfg(target_arch = "x86_64")]
pub(crate) mod vector;
#[cfg(target_arch = "x86_64")]
mod ymm;
#[cfg(target_arch = "x86_64")]
mod zmm;

use ark_bn254::{Fq, Fr};
pub(crate) use inverse::{Invert, invert_lanes};
pub(crate) use pair::Pair;

pub(crate) const LANES: usize = 8;

const CACHE_LINE: usize = 64;

/// One lane's bits, as tables store them: little-endian limbs in the kernel's own Montgomery form.
pub(crate) type Limbs = [u64; 4];

/// Values are *tight* (below 2p), or *loose* (below 4p). A loose value may only be multiplied.
pub(crate) trait Lanes: Copy + Send + Sync + 'static {
    type Element: Invert;
    type Words: bytemuck::Pod + Send + Sync;

    /// Runs `work` where this kernel's instructions are enabled. Arithmetic is fast only if it is
    /// inlined into such a closure.
    fn with<R>(work: impl FnOnce() -> R) -> R;

    fn encode(element: Self::Element) -> Self::Words;
    fn decode(words: Self::Words) -> Self::Element;
    fn load(words: [&Self::Words; LANES]) -> Self;
    fn store(&self) -> [Self::Words; LANES];

    fn add(&self, other: &Self) -> Self;
    fn sub(&self, other: &Self) -> Self;
    /// Of tight values this is loose. Of loose ones it is below 8p, and can still be multiplied.
    fn add_loose(&self, other: &Self) -> Self;
    fn sub_loose(&self, other: &Self) -> Self;
    fn mul(&self, other: &Self) -> Self;
    /// Of a tight value.
    fn square(&self) -> Self;
    /// `other` in the lanes whose bit is set, and `self` in the rest.
    fn blend(&self, mask: u8, other: &Self) -> Self;

    /// Starts to bring a value into the processor's cache.
    #[inline(always)]
    fn prefetch<T>(place: &T) {
        let start = std::ptr::from_ref(place).cast::<i8>();
        for offset in (0..size_of::<T>()).step_by(CACHE_LINE) {
            prefetch_line(start.wrapping_add(offset));
        }
    }

    #[inline(always)]
    fn splat(element: Self::Element) -> Self {
        Self::load([&Self::encode(element); LANES])
    }
}

/// The lanes of both fields.
pub(crate) trait Backend: 'static {
    type Base: Lanes<Element = Fq, Words = Limbs>;
    type Scalar: Lanes<Element = Fr, Words = Limbs>;
}

#[inline(always)]
#[expect(unsafe_code, reason = "the standard library has no safe prefetch")]
fn prefetch_line(_line: *const i8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch neither faults nor changes anything.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_line);
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the instruction is part of AArch64, and a prefetch neither faults nor changes anything.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) _line, options(nostack, readonly, preserves_flags));
    }
}
