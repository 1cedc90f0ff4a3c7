//! The card: the public face of one compiled policy, signed by its owner.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use zkmcp_circuits::{CIRCUITS, Digest, Element, MAX_PARTS};
use zkmcp_facts::{Floor, Json, Shown};

use crate::{
    fault::Fault,
    groth16::VerifyingKey,
    signing::{PublicKey, SecretKey, Signature},
    team::{Person, Team},
    verifier::Verifier,
    versioned::Versioned,
};

pub const MAX_CARD_BYTES: u64 = 16 << 20;

/// How the Groth16 keys were made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", deny_unknown_fields)]
pub enum KeysOrigin {
    /// By one party, who could have kept what it takes to forge proofs.
    Local,
    /// By several, in a snarkjs ceremony. This is the owner's word, until it is held against that ceremony's key.
    Ceremony { contributions: Vec<Contribution> },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Contribution {
    /// What snarkjs showed its contributor, as 128 hex digits.
    pub hash: String,
    pub name: String,
    /// Its randomness is public.
    pub beacon: bool,
}

impl fmt::Display for Contribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.beacon { "a public beacon " } else { "" };
        write!(
            f,
            "{:.128}, {kind}named \"{:.64}\"",
            Shown(&self.hash),
            Shown(&self.name)
        )
    }
}

/// What an owner says in a card.
#[derive(Clone, Debug)]
pub struct CardTerms {
    pub serial: u64,
    pub circuit: Digest,
    pub verifying_key: VerifyingKey,
    pub keys_origin: KeysOrigin,
    pub root: Element,
    pub parts: u32,
    pub floor: Option<Floor>,
    pub normalizer: Digest,
    pub gateway_key: PublicKey,
    pub approvers: Team,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Document {
    version: u32,
    serial: u64,
    circuit: Digest,
    verifying_key: VerifyingKey,
    keys_origin: KeysOrigin,
    root: Element,
    parts: u32,
    floor: Option<Floor>,
    normalizer: Digest,
    gateway_key: PublicKey,
    /// By name: a key in version 1, and a [`Person`] in version 2.
    approvers: Value,
    /// Only in version 2.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    unattended: Option<BTreeSet<String>>,
    owner_key: PublicKey,
    signature: Option<Signature>,
}

impl Document {
    fn team(&self) -> Result<Team, String> {
        let misspelt = "an approver is not in the one spelling that this version of the card has";
        match (self.version, &self.unattended) {
            (1, None) => {
                let keys = BTreeMap::<String, PublicKey>::deserialize(&self.approvers);
                let team = Team::from_iter(keys.map_err(|error| error.to_string())?);
                team.check_credentials()?;
                Ok(team)
            }
            (2, Some(unattended)) => {
                let people = BTreeMap::deserialize(&self.approvers);
                let team = Team {
                    people: people.map_err(|error| error.to_string())?,
                    unattended: unattended.clone(),
                };
                if json!(team.people) != self.approvers {
                    return Err(misspelt.into());
                }
                team.check()?;
                Ok(team)
            }
            _ => Err("a card has `unattended` if and only if it is of version 2".into()),
        }
    }
}

/// Fingerprints that came some other way than from a card. Where none is given, any will do.
#[derive(Default)]
pub struct Pins {
    pub owner: Option<Digest>,
    /// Of each verifying key that is accepted.
    pub keys: Vec<Digest>,
}

/// The signature of a card's owner on something that is said about the card, outside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OwnerSignature(Signature);

impl OwnerSignature {
    /// `digest` must have a label of its own, so that it is never that of a card.
    pub fn new(owner: &SecretKey, digest: Digest) -> Self {
        Self(owner.sign(digest))
    }

    pub fn verify(&self, card: &Card, digest: Digest) -> Result<(), Fault> {
        card.document.owner_key.verify("owner", digest, &self.0)
    }
}

/// A card whose owner's signature and whose points have been checked. It vouches only for itself.
pub struct Card {
    document: Document,
    commitment: Digest,
    team: Team,
    pub(crate) verifier: Verifier,
}

impl Card {
    /// It is of version 1 unless its people or its floor's reasons need version 2, so that earlier guards and
    /// verifiers go on reading it.
    pub fn sign(terms: CardTerms, owner: &SecretKey) -> Result<Self, Fault> {
        let team = &terms.approvers;
        let mut floor_rules = terms.floor.iter().flat_map(|floor| &floor.0);
        let gives_a_reason = floor_rules.any(|rule| rule.reason.is_some());
        let plain_keys = team.as_plain_keys().filter(|_| !gives_a_reason);
        let mut document = Document {
            version: if plain_keys.is_some() { 1 } else { 2 },
            serial: terms.serial,
            circuit: terms.circuit,
            verifying_key: terms.verifying_key,
            keys_origin: terms.keys_origin,
            root: terms.root,
            parts: terms.parts,
            floor: terms.floor,
            normalizer: terms.normalizer,
            gateway_key: terms.gateway_key,
            unattended: plain_keys.is_none().then(|| team.unattended.clone()),
            approvers: plain_keys.map_or_else(|| json!(team.people), |keys| json!(keys)),
            owner_key: owner.public(),
            signature: None,
        };
        let text = |document: &Document| serde_json::to_string_pretty(document).map_err(malformed);
        let unsigned = Json::parse(&text(&document)?).map_err(malformed)?;
        document.signature = Some(owner.sign(unsigned_digest("card", &unsigned)));
        // Only a card that can be read back is handed out.
        Self::parse(&text(&document)?)
    }

    pub fn parse(text: &str) -> Result<Self, Fault> {
        if text.len() as u64 > MAX_CARD_BYTES {
            return Err(malformed("it is larger than 16 MiB"));
        }
        let stored = Versioned::read("card", text)?;
        match stored.version {
            1 | 2 => Self::check(stored.parse()?, text),
            _ => Err(stored.unknown()),
        }
    }

    fn check(document: Document, text: &str) -> Result<Self, Fault> {
        let json = Json::parse(text).map_err(malformed)?;
        if Json::canonical_of(&document).map_err(malformed)? != json.canonical() {
            return Err(malformed(
                "a field is missing or unknown, or is not in its one spelling",
            ));
        }
        let commitment = unsigned_digest("card", &json);
        let signature = document.signature.ok_or(Fault::Signature("owner"))?;
        document.owner_key.verify("owner", commitment, &signature)?;
        if !CIRCUITS.contains(&document.circuit.to_string().as_str()) {
            return Err(Fault::Circuit(document.circuit));
        }
        if !(1..=MAX_PARTS).contains(&document.parts) || !(1..1 << 53).contains(&document.serial) {
            return Err(malformed(format!(
                "a card has 1 to {MAX_PARTS} parts, and a serial from 1 to 2^53"
            )));
        }
        Ok(Self {
            verifier: Verifier::new(&document.verifying_key)?,
            team: document.team().map_err(malformed)?,
            document,
            commitment,
        })
    }

    /// The text of `card.json`.
    pub fn to_json(&self) -> Result<String, Fault> {
        serde_json::to_string_pretty(&self.document)
            .map(|text| text + "\n")
            .map_err(malformed)
    }

    /// The `policyCommitment`.
    pub fn commitment(&self) -> Digest {
        self.commitment
    }

    pub fn serial(&self) -> u64 {
        self.document.serial
    }

    pub fn circuit(&self) -> Digest {
        self.document.circuit
    }

    pub fn root(&self) -> Element {
        self.document.root
    }

    pub fn parts(&self) -> u32 {
        self.document.parts
    }

    pub fn floor(&self) -> Option<&Floor> {
        self.document.floor.as_ref()
    }

    pub fn verifying_key(&self) -> &VerifyingKey {
        &self.document.verifying_key
    }

    pub fn verifier(&self) -> &Verifier {
        &self.verifier
    }

    pub fn keys_origin(&self) -> &KeysOrigin {
        &self.document.keys_origin
    }

    pub fn gateway_key(&self) -> &PublicKey {
        &self.document.gateway_key
    }

    pub fn team(&self) -> &Team {
        &self.team
    }

    pub fn approvers(&self) -> &BTreeMap<String, Person> {
        &self.team.people
    }

    /// `approvers`, as this version of the card writes it.
    pub fn approvers_as_written(&self) -> &Value {
        &self.document.approvers
    }

    /// What it says, for the next card to start from.
    pub fn terms(&self) -> CardTerms {
        let document = self.document.clone();
        CardTerms {
            serial: document.serial,
            circuit: document.circuit,
            verifying_key: document.verifying_key,
            keys_origin: document.keys_origin,
            root: document.root,
            parts: document.parts,
            floor: document.floor,
            normalizer: document.normalizer,
            gateway_key: document.gateway_key,
            approvers: self.team.clone(),
        }
    }

    /// The fingerprint of the owner's key.
    pub fn owner(&self) -> Digest {
        self.document.owner_key.fingerprint()
    }

    pub fn check_pins(&self, Pins { owner, keys }: &Pins) -> Result<(), Fault> {
        let pins = [
            ("owner", owner.as_slice(), self.owner()),
            (
                "verifying key",
                keys.as_slice(),
                self.verifying_key().fingerprint(),
            ),
        ];
        for (what, pinned, found) in pins {
            if !pinned.is_empty() && !pinned.contains(&found) {
                return Err(Fault::Pin {
                    what,
                    serial: self.serial(),
                    found,
                });
            }
        }
        Ok(())
    }

    /// The salted digest of its normalizer.
    pub fn normalizer(&self) -> Digest {
        self.document.normalizer
    }
}

fn malformed(why: impl ToString) -> Fault {
    Fault::malformed("card", why)
}

/// The labelled digest of an object's canonical form, less its `signature`.
pub(crate) fn unsigned_digest(label: &str, object: &Json) -> Digest {
    let unsigned = object
        .members()
        .iter()
        .filter(|(key, _)| key != "signature")
        .cloned()
        .collect();
    Digest::labelled(label, &[Json::Object(unsigned).canonical().as_bytes()])
}
