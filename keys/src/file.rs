//! The proving key's file: a header that names the format and the circuit, a digest, and the key
//! in arkworks's uncompressed encoding.

use ark_bn254::{G1Affine, G2Affine};
use ark_groth16::VerifyingKey;
use ark_serialize::{CanonicalDeserialize, CanonicalSerialize, Valid};
use rayon::prelude::*;
use zkmcp_circuits::{DOMAIN, Digest};

use crate::{circuit::Shape, error::KeyError, setup::ProvingKey};

/// The version follows it, and ends the first line.
const MAGIC: &[u8] = b"zkmcp proving key ";

/// Four times what a key for the call's circuit takes.
pub const MAX_FILE_BYTES: u64 = 16 << 20;

/// The file of a key for the call's circuit.
pub fn encode(key: &ProvingKey) -> Result<Vec<u8>, KeyError> {
    Shape::CALL.encode(key)
}

/// A key for the call's circuit.
pub fn decode(bytes: &[u8]) -> Result<ProvingKey, KeyError> {
    Shape::CALL.decode(bytes)
}

impl Shape {
    pub fn encode(self, key: &ProvingKey) -> Result<Vec<u8>, KeyError> {
        let mut body = Vec::new();
        key.serialize_uncompressed(&mut body)
            .map_err(|_| KeyError::Damaged)?;
        Ok([
            MAGIC,
            b"1\n",
            self.id.as_bytes(),
            &Digest::labelled("proving-key", &[&body]).0,
            &body,
        ]
        .concat())
    }

    /// Checks every length against the circuit, and every point against its curve and subgroup.
    pub fn decode(self, bytes: &[u8]) -> Result<ProvingKey, KeyError> {
        match bytes.strip_prefix(MAGIC) {
            Some([b'1', b'\n', rest @ ..]) => decode_version_1(self, rest),
            _ => Err(KeyError::Format),
        }
    }
}

fn decode_version_1(shape: Shape, bytes: &[u8]) -> Result<ProvingKey, KeyError> {
    let bytes = bytes
        .strip_prefix(shape.id.as_bytes())
        .ok_or(KeyError::Circuit)?;
    let (digest, body) = bytes.split_first_chunk::<32>().ok_or(KeyError::Damaged)?;
    if Digest::labelled("proving-key", &[body]).0 != *digest {
        return Err(KeyError::Damaged);
    }
    let mut body = Body(body);
    let key = ProvingKey {
        vk: VerifyingKey {
            alpha_g1: body.one()?,
            beta_g2: body.one()?,
            gamma_g2: body.one()?,
            delta_g2: body.one()?,
            gamma_abc_g1: body.many::<G1Affine>(shape.instance())?,
        },
        beta_g1: body.one()?,
        delta_g1: body.one()?,
        a_query: body.many(shape.variables)?,
        b_g1_query: body.many(shape.variables)?,
        b_g2_query: body.many::<G2Affine>(shape.variables)?,
        h_query: body.many(DOMAIN)?,
        l_query: body.many(shape.variables - shape.instance())?,
    };
    if body.0.is_empty() {
        Ok(key)
    } else {
        Err(KeyError::Damaged)
    }
}

struct Body<'a>(&'a [u8]);

impl Body<'_> {
    fn one<T: CanonicalDeserialize>(&mut self) -> Result<T, KeyError> {
        T::deserialize_uncompressed(&mut self.0).map_err(|_| KeyError::Damaged)
    }

    /// The length is checked before anything is allocated, and the points on every core.
    fn many<T: CanonicalDeserialize + Sync>(&mut self, length: usize) -> Result<Vec<T>, KeyError> {
        if self.one::<u64>()? != length as u64 {
            return Err(KeyError::Circuit);
        }
        let points: Result<Vec<T>, _> = (0..length)
            .map(|_| T::deserialize_uncompressed_unchecked(&mut self.0))
            .collect();
        points
            .ok()
            .filter(|points| points.par_iter().all(|point| Valid::check(point).is_ok()))
            .ok_or(KeyError::Damaged)
    }
}
