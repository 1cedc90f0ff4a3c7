//! Reading a `.r1cs` file, from iden3's description of the format and with nothing of ours.

use ark_bn254::Fr;
use ark_ff::{BigInteger, PrimeField};

/// Variables and their weights. Variable 0 is the constant 1.
pub(crate) type Sum = Vec<(usize, Fr)>;

/// `a·b = c`.
pub(crate) struct Row {
    pub(crate) a: Sum,
    pub(crate) b: Sum,
    pub(crate) c: Sum,
}

pub(crate) struct R1cs {
    pub(crate) variables: usize,
    /// They are the variables from 1 on.
    pub(crate) public_inputs: usize,
    pub(crate) rows: Vec<Row>,
}

struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    fn take(&mut self, length: usize) -> &'a [u8] {
        self.0.split_off(..length).unwrap()
    }

    fn word(&mut self) -> usize {
        u32::from_le_bytes(self.take(4).try_into().unwrap()) as usize
    }

    fn section(&mut self, kind: usize) -> Self {
        assert_eq!(self.word(), kind);
        let length = u64::from_le_bytes(self.take(8).try_into().unwrap());
        Self(self.take(length as usize))
    }

    fn sum(&mut self) -> Sum {
        let sum: Sum = (0..self.word())
            .map(|_| (self.word(), Fr::from_le_bytes_mod_order(self.take(32))))
            .collect();
        // The check counts a variable that a sum names as one that it depends on.
        assert!(sum.is_sorted_by(|(first, _), (second, _)| first < second));
        assert!(sum.iter().all(|(_, weight)| *weight != Fr::from(0)));
        sum
    }
}

impl R1cs {
    pub(crate) fn read(file: &[u8]) -> Self {
        let mut file = Bytes(file.strip_prefix(b"r1cs\x01\0\0\0\x03\0\0\0").unwrap());
        let mut header = file.section(1);
        let field_size = header.word();
        assert_eq!(header.take(field_size), Fr::MODULUS.to_bytes_le());
        let variables = header.word();
        let public_outputs = header.word();
        let public_inputs = public_outputs + header.word();
        let _private_inputs = header.word();
        let _labels = header.take(8);
        let mut body = file.section(2);
        let row = |_| Row {
            a: body.sum(),
            b: body.sum(),
            c: body.sum(),
        };
        let rows = (0..header.word()).map(row).collect();
        assert!(body.0.is_empty());
        Self {
            variables,
            public_inputs,
            rows,
        }
    }
}
