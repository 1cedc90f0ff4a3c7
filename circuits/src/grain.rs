//! Poseidon's round constants and matrix, from the Grain generator of the Poseidon paper.
//!
//! Every process derives them, and a hook is a process for one call. Arkworks has this generator too, but
//! steps it a bit at a time, which was a sixth of a denial's processor time.

use ark_bn254::Fr;
use ark_ff::{BigInt, BigInteger, Field, PrimeField};

const REGISTER_BITS: u32 = 80;
const TAPS: [u32; 6] = [0, 13, 23, 38, 51, 62];

/// So many new bits depend on none of one another, since the last tap is 18 from the end.
const STRIDE: u32 = 16;

pub(crate) struct Constants {
    /// A row for each round.
    pub(crate) added: Vec<Vec<Fr>>,
    pub(crate) mix: Vec<Vec<Fr>>,
}

struct Grain {
    /// Its oldest bit is the lowest.
    register: u128,
    /// The lowest `waiting` bits are output that is not taken yet, with the oldest the highest.
    output: u128,
    waiting: u32,
}

pub(crate) fn constants(width: usize, full_rounds: usize, partial_rounds: usize) -> Constants {
    let mut grain = Grain::new(width, full_rounds, partial_rounds);
    let added = (0..full_rounds + partial_rounds)
        .map(|_| (0..width).map(|_| grain.uniform()).collect())
        .collect();
    let rows: Vec<_> = (0..width).map(|_| grain.reduced()).collect();
    let columns: Vec<_> = (0..width).map(|_| grain.reduced()).collect();
    let cauchy_row = |row: &Fr| {
        let entry = |column: &Fr| (row + column).inverse().unwrap_or_default();
        columns.iter().map(entry).collect()
    };
    Constants {
        added,
        mix: rows.iter().map(cauchy_row).collect(),
    }
}

impl Grain {
    fn new(width: usize, full_rounds: usize, partial_rounds: usize) -> Self {
        // Each with its number of bits. The first two say that the field is prime and the S-box a power.
        let fields = [
            (1, 2),
            (0, 4),
            (u128::from(Fr::MODULUS_BIT_SIZE), 12),
            (width as u128, 12),
            (full_rounds as u128, 10),
            (partial_rounds as u128, 10),
            ((1 << 30) - 1, 30),
        ];
        let seed = fields
            .iter()
            .fold(0, |seed: u128, (value, bits)| seed << bits | value);
        let mut grain = Self {
            register: seed.reverse_bits() >> (u128::BITS - REGISTER_BITS),
            output: 0,
            waiting: 0,
        };
        for _ in 0..2 * REGISTER_BITS / STRIDE {
            grain.step();
        }
        grain
    }

    fn step(&mut self) -> u32 {
        let feedback = TAPS.iter().fold(0, |sum, tap| sum ^ self.register >> tap);
        let new = feedback & ((1 << STRIDE) - 1);
        self.register = self.register >> STRIDE | new << (REGISTER_BITS - STRIDE);
        new as u32
    }

    /// At most 64. Of each pair of bits, the second is output if the first is set.
    fn bits(&mut self, count: u32) -> u64 {
        while self.waiting < count {
            let new = self.step();
            let mut kept = 0;
            let mut length = 0;
            for pair in 0..STRIDE / 2 {
                let keeps = new >> (2 * pair) & 1;
                kept = kept << keeps | (new >> (2 * pair + 1) & keeps);
                length += keeps;
            }
            self.output = self.output << length | u128::from(kept);
            self.waiting += length;
        }
        self.waiting -= count;
        (self.output >> self.waiting & ((1 << count) - 1)) as u64
    }

    /// With as many bits as the modulus.
    fn number(&mut self) -> BigInt<4> {
        let mut limbs = [Fr::MODULUS_BIT_SIZE % 64, 64, 64, 64].map(|count| self.bits(count));
        limbs.reverse();
        BigInt::new(limbs)
    }

    fn uniform(&mut self) -> Fr {
        loop {
            if let Some(element) = Fr::from_bigint(self.number()) {
                return element;
            }
        }
    }

    fn reduced(&mut self) -> Fr {
        Fr::from_le_bytes_mod_order(&self.number().to_bytes_le())
    }
}
