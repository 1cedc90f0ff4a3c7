//! Eight signed integers in one of the processor's vector registers.

use super::{LANES, Limbs};

/// The most lane-sized words that a field element has.
pub(crate) const MOST_WORDS: usize = 8;

/// A register is made only by [`Register::load`] or from another register. So to have one shows that the
/// processor has its instructions, and the other methods are safe.
pub(crate) trait Register: Copy + Send + Sync + 'static {
    /// The bits of a lane.
    const WIDTH: usize;

    /// Register `n` has word `n` of each element. Those past an element's end are 0.
    ///
    /// # Safety
    ///
    /// The processor must have the register's instructions.
    #[expect(unsafe_code, reason = "vector instructions")]
    unsafe fn load(elements: [&Limbs; LANES]) -> [Self; MOST_WORDS];
    fn store(words: [Self; MOST_WORDS]) -> [Limbs; LANES];

    /// Another register, with this value in each lane.
    fn splat(self, value: i64) -> Self;

    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;

    /// A shift by the width or more gives 0.
    fn shift_left(self, bits: usize) -> Self;
    fn shift_right(self, bits: usize) -> Self;
    fn shift_right_signed(self, bits: usize) -> Self;

    /// `self + other` in the lanes where `sign` is negative, and `self` in the rest.
    fn add_where_negative(self, sign: Self, other: Self) -> Self;
    /// `other` in the lanes whose bit is set, and `self` in the rest.
    fn blend(self, mask: u8, other: Self) -> Self;
}
