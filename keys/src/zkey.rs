//! Reading the key that a snarkjs ceremony ends with.
//!
//! That the key follows from the powers of tau and from its contributions is not checked here:
//! `snarkjs zkey verify` does that.

use std::collections::BTreeMap;

use ark_bn254::{Fq, Fq2, Fr, G1Affine, G2Affine, g1, g2};
use ark_ec::{
    AffineRepr,
    short_weierstrass::{Affine, SWCurveConfig},
};
use ark_ff::{BigInt, BigInteger, Field, PrimeField};
use ark_groth16::VerifyingKey;
use ark_serialize::{CanonicalDeserialize, Valid};
use blake2::{Blake2b512, Digest};
use rayon::prelude::*;
use zkmcp_circuits::DOMAIN;

use crate::{
    circuit::{Circuit, Shape},
    error::KeyError,
    setup::{ProvingKey, probe},
};

/// Several times what a key for the call's circuit takes.
pub const MAX_ZKEY_BYTES: u64 = 128 << 20;
const MAX_CONTRIBUTIONS: usize = 10_000;

pub struct Ceremony {
    pub key: ProvingKey,
    pub contributions: Vec<ZkeyContribution>,
}

pub struct ZkeyContribution {
    /// What snarkjs showed its contributor, in hex.
    pub hash: String,
    /// No hash covers it.
    pub name: String,
    /// Its randomness is public.
    pub beacon: bool,
}

struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    fn take(&mut self, length: usize) -> Result<&'a [u8], KeyError> {
        self.0.split_off(..length).ok_or(KeyError::Damaged)
    }

    fn number(&mut self, bytes: usize) -> Result<usize, KeyError> {
        let number = self
            .take(bytes)?
            .iter()
            .rev()
            .fold(0, |number, byte| number << 8 | u64::from(*byte));
        number.try_into().map_err(|_| KeyError::Damaged)
    }

    fn end(self) -> Result<(), KeyError> {
        if self.0.is_empty() {
            Ok(())
        } else {
            Err(KeyError::Damaged)
        }
    }

    /// On the curve and in the subgroup. A point of zeros is that at infinity.
    fn points<C: Group>(
        &mut self,
        count: usize,
        of: &'static str,
    ) -> Result<Vec<Affine<C>>, KeyError> {
        let point = |bytes: &[u8]| {
            let (x, y) = bytes.split_at(bytes.len() / 2);
            let is_zero = bytes.iter().all(|byte| *byte == 0);
            let point = if is_zero {
                Affine::identity()
            } else {
                Affine::new_unchecked(C::coordinate(x)?, C::coordinate(y)?)
            };
            point.check().is_ok().then_some(point)
        };
        self.take(count * C::POINT_BYTES)?
            .par_chunks(C::POINT_BYTES)
            .map(point)
            .collect::<Option<_>>()
            .ok_or(KeyError::Point(of))
    }

    fn point<C: Group>(&mut self, of: &'static str) -> Result<Affine<C>, KeyError> {
        self.points(1, of)?
            .pop()
            .filter(|point| !point.is_zero())
            .ok_or(KeyError::Point(of))
    }
}

trait Group: SWCurveConfig {
    const POINT_BYTES: usize;
    /// From little-endian Montgomery form, which must be reduced.
    fn coordinate(bytes: &[u8]) -> Option<Self::BaseField>;
}

impl Group for g1::Config {
    const POINT_BYTES: usize = 64;

    fn coordinate(bytes: &[u8]) -> Option<Fq> {
        BigInt::deserialize_uncompressed(bytes)
            .ok()
            .filter(|limbs| *limbs < Fq::MODULUS)
            .map(Fq::new_unchecked)
    }
}

impl Group for g2::Config {
    const POINT_BYTES: usize = 128;

    fn coordinate(bytes: &[u8]) -> Option<Fq2> {
        let (real, imaginary) = bytes.split_at_checked(32)?;
        Some(Fq2::new(
            g1::Config::coordinate(real)?,
            g1::Config::coordinate(imaginary)?,
        ))
    }
}

struct Sections<'a>(BTreeMap<usize, &'a [u8]>);

impl<'a> Sections<'a> {
    fn read(file: &'a [u8]) -> Result<Self, KeyError> {
        let mut file = Bytes(
            file.strip_prefix(b"zkey\x01\0\0\0")
                .ok_or(KeyError::NotZkey)?,
        );
        let mut sections = BTreeMap::new();
        let count = file.number(4)?;
        if count > 64 {
            return Err(KeyError::Damaged);
        }
        for _ in 0..count {
            let kind = file.number(4)?;
            let length = file.number(8)?;
            if sections.insert(kind, file.take(length)?).is_some() {
                return Err(KeyError::Damaged);
            }
        }
        file.end()?;
        Ok(Self(sections))
    }

    fn get(&self, kind: usize) -> Result<Bytes<'a>, KeyError> {
        self.0
            .get(&kind)
            .map(|bytes| Bytes(bytes))
            .ok_or(KeyError::Damaged)
    }

    fn points<C: Group>(
        &self,
        kind: usize,
        count: usize,
        of: &'static str,
    ) -> Result<Vec<Affine<C>>, KeyError> {
        let mut section = self.get(kind)?;
        let points = section.points(count, of)?;
        section.end()?;
        Ok(points)
    }
}

/// The points of the header, which follow its curve and its sizes.
fn header<'a>(sections: &Sections<'a>, shape: Shape) -> Result<Bytes<'a>, KeyError> {
    let protocol = sections.get(1)?.number(4)?;
    if protocol != 1 {
        return Err(KeyError::NotZkey);
    }
    let mut header = sections.get(2)?;
    for modulus in [Fq::MODULUS, Fr::MODULUS] {
        if header.number(4)? != 32 || header.take(32)? != modulus.to_bytes_le() {
            return Err(KeyError::Curve);
        }
    }
    if [header.number(4)?, header.number(4)?, header.number(4)?]
        != [shape.variables, shape.public_inputs, DOMAIN]
    {
        return Err(KeyError::Circuit);
    }
    Ok(header)
}

/// Whether the file states the sizes of this circuit. Only [`import`] shows that it is a key for it.
pub fn zkey_is_for(file: &[u8], shape: Shape) -> bool {
    Sections::read(file).is_ok_and(|sections| header(&sections, shape).is_ok())
}

/// No size in the file is believed: each is held against the circuit's own.
pub fn import(file: &[u8], circuit: &dyn Circuit) -> Result<Ceremony, KeyError> {
    let shape = circuit.shape();
    let sections = Sections::read(file)?;
    let mut header = header(&sections, shape)?;
    check_coefficients(sections.get(4)?, circuit)?;
    let alpha_g1 = header.point("alpha")?;
    let beta_g1 = header.point("beta")?;
    let beta_g2 = header.point("beta")?;
    let gamma_g2 = header.point("gamma")?;
    let delta_g1 = header.point("delta")?;
    let delta_g2 = header.point("delta")?;
    let contributions = contributions(sections.get(10)?, delta_g1)?;
    if contributions.iter().all(|contribution| contribution.beacon) || delta_g2.x == gamma_g2.x {
        return Err(KeyError::Ceremony(
            "it has no secret contribution, so anyone could forge proofs; run `snarkjs zkey contribute`",
        ));
    }
    if alpha_g1 == G1Affine::generator() || beta_g2 == G2Affine::generator() {
        return Err(KeyError::Ceremony(
            "its powers of tau have no contribution, so anyone could forge proofs",
        ));
    }
    let key = ProvingKey {
        vk: VerifyingKey {
            alpha_g1,
            beta_g2,
            gamma_g2,
            delta_g2,
            gamma_abc_g1: sections.points(3, shape.instance(), "IC")?,
        },
        beta_g1,
        delta_g1,
        a_query: sections.points(5, shape.variables, "A")?,
        b_g1_query: sections.points(6, shape.variables, "B in G1")?,
        b_g2_query: sections.points(7, shape.variables, "B in G2")?,
        l_query: sections.points(8, shape.variables - shape.instance(), "C")?,
        h_query: sections.points(9, DOMAIN, "H")?,
    };
    probe(&key, circuit)?;
    Ok(Ceremony { key, contributions })
}

/// The file repeats A and B, with one more row of A for each input, and each weight times 2^512.
fn check_coefficients(mut section: Bytes, circuit: &dyn Circuit) -> Result<(), KeyError> {
    let [a, b, _] = circuit.abc();
    let scale = Fr::from(2).pow([512]);
    let rows = [a, b].into_iter().enumerate().flat_map(|(matrix, rows)| {
        rows.iter()
            .enumerate()
            .map(move |(at, row)| (matrix, at, row))
    });
    let ours = rows.flat_map(|(matrix, at, row)| {
        row.iter()
            .map(move |(weight, variable)| ([matrix, at, *variable], *weight))
    });
    let inputs = (0..circuit.shape().instance())
        .map(|input| ([0, circuit.constraints() + input, input], Fr::ONE));
    let mut ours: Vec<_> = ours
        .chain(inputs)
        .map(|(place, weight)| (place, (weight * scale).into_bigint()))
        .collect();
    if section.number(4)? != ours.len() {
        return Err(KeyError::Circuit);
    }
    let mut next = || {
        let place = [section.number(4)?, section.number(4)?, section.number(4)?];
        Ok((
            place,
            BigInt::deserialize_uncompressed(section.take(32)?).map_err(|_| KeyError::Damaged)?,
        ))
    };
    let mut theirs = ours
        .iter()
        .map(|_| next())
        .collect::<Result<Vec<_>, KeyError>>()?;
    ours.sort_unstable();
    theirs.sort_unstable();
    if ours == theirs {
        section.end()
    } else {
        Err(KeyError::Circuit)
    }
}

/// Each must carry the hash of those before it, and the last must end at the key's delta.
fn contributions(mut section: Bytes, delta: G1Affine) -> Result<Vec<ZkeyContribution>, KeyError> {
    const OF: &str = "a contribution";
    let big_endian = |coordinates: &[Fq]| {
        coordinates
            .iter()
            .flat_map(|coordinate| coordinate.into_bigint().to_bytes_be())
            .collect::<Vec<_>>()
    };
    let mut so_far = Blake2b512::new_with_prefix(section.take(64)?);
    let mut last = G1Affine::generator();
    let mut all = Vec::new();
    let count = section.number(4)?;
    if count > MAX_CONTRIBUTIONS {
        return Err(KeyError::Ceremony(
            "it claims more than 10,000 contributions",
        ));
    }
    for _ in 0..count {
        let [after, s, sx]: [G1Affine; 3] =
            [section.point(OF)?, section.point(OF)?, section.point(OF)?];
        let spx: G2Affine = section.point(OF)?;
        let transcript = section.take(64)?;
        if so_far
            .clone()
            .chain_update(big_endian(&[s.x, s.y, sx.x, sx.y]))
            .finalize()[..]
            != *transcript
        {
            return Err(KeyError::Ceremony(
                "a contribution does not follow from those before it",
            ));
        }
        let points = big_endian(&[
            after.x, after.y, s.x, s.y, sx.x, sx.y, spx.x.c1, spx.x.c0, spx.y.c1, spx.y.c0,
        ]);
        let public_key = [&points, transcript].concat();
        let beacon = section.number(4)? == 1;
        let length = section.number(4)?;
        // The parameters are in order of their tags, and a name's is the lowest.
        let name = match section.take(length)? {
            [1, length, rest @ ..] => {
                String::from_utf8_lossy(rest.get(..usize::from(*length)).ok_or(KeyError::Damaged)?)
                    .into()
            }
            _ => String::new(),
        };
        so_far.update(&public_key);
        all.push(ZkeyContribution {
            hash: hex::encode(Blake2b512::digest(public_key)),
            name,
            beacon,
        });
        last = after;
    }
    section.end()?;
    if last != delta {
        return Err(KeyError::Ceremony(
            "its delta is not the one that its contributions end at",
        ));
    }
    Ok(all)
}
