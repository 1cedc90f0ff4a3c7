//! A Montgomery product in x86's BMI2 and ADX instructions, which keep two chains of carries going at once.
//! The compiler does not make them. Its safe twin is in [`super::portable`].

#![expect(unsafe_code, reason = "assembly")]

use std::arch::asm;

use ark_ff::MontConfig;

use super::Limbs;

/// Adds `rdx` times the four limbs at an address to five registers, the lowest first.
#[rustfmt::skip]
macro_rules! add_product {
    ($limbs:literal to $t0:literal $t1:literal $t2:literal $t3:literal $t4:literal) => { concat!(
        "xor {low:e}, {low:e}\n",
        "mulx {high}, {low}, [", $limbs, "]\n",
        "adox ", $t0, ", {low}\n",
        "adcx ", $t1, ", {high}\n",
        "mulx {high}, {low}, [", $limbs, " + 8]\n",
        "adox ", $t1, ", {low}\n",
        "adcx ", $t2, ", {high}\n",
        "mulx {high}, {low}, [", $limbs, " + 16]\n",
        "adox ", $t2, ", {low}\n",
        "adcx ", $t3, ", {high}\n",
        "mulx {high}, {low}, [", $limbs, " + 24]\n",
        "adox ", $t3, ", {low}\n",
        "adcx ", $t4, ", {high}\n",
        "adox ", $t4, ", {zero}\n",
    ) };
}

/// Adds `a` times one limb of `b`, and then the multiple of the modulus that makes the lowest register 0.
/// That register is the next round's highest.
#[rustfmt::skip]
macro_rules! round {
    ($offset:literal: $t0:literal $t1:literal $t2:literal $t3:literal $t4:literal) => { concat!(
        "mov rdx, [{b} + ", $offset, "]\n",
        add_product!("{a}" to $t0 $t1 $t2 $t3 $t4),
        "mov rdx, ", $t0, "\n",
        "imul rdx, [{modulus} + 32]\n",
        add_product!("{modulus}" to $t0 $t1 $t2 $t3 $t4),
    ) };
}

/// One exists only on a processor with BMI2 and ADX.
#[derive(Clone, Copy)]
pub(crate) struct Adx(());

impl Adx {
    #[inline(always)]
    pub(crate) fn detect() -> Option<Self> {
        (is_x86_feature_detected!("bmi2") && is_x86_feature_detected!("adx")).then_some(Self(()))
    }

    /// `a·b/R`. It is below 2p if both are.
    #[inline(always)]
    pub(crate) fn product<C: MontConfig<4>>(self, a: &Limbs, b: &Limbs) -> Limbs {
        let modulus_and_inverse = &const {
            let [p0, p1, p2, p3] = C::MODULUS.0;
            [p0, p1, p2, p3, C::INV]
        };
        let mut product = [0; 4];
        // SAFETY: `self` exists, so the processor has the instructions. They read the limbs behind three
        // references, and write only the registers that are named.
        unsafe {
            asm!(
                round!(0: "{t0}" "{t1}" "{t2}" "{t3}" "{t4}"),
                round!(8: "{t1}" "{t2}" "{t3}" "{t4}" "{t0}"),
                round!(16: "{t2}" "{t3}" "{t4}" "{t0}" "{t1}"),
                round!(24: "{t3}" "{t4}" "{t0}" "{t1}" "{t2}"),
                a = in(reg) a,
                b = in(reg) b,
                modulus = in(reg) modulus_and_inverse,
                zero = in(reg) 0u64,
                t4 = inout(reg) 0u64 => product[0],
                t0 = inout(reg) 0u64 => product[1],
                t1 = inout(reg) 0u64 => product[2],
                t2 = inout(reg) 0u64 => product[3],
                t3 = inout(reg) 0u64 => _,
                low = out(reg) _,
                high = out(reg) _,
                out("rdx") _,
                options(pure, readonly, nostack),
            );
        }
        product
    }
}
