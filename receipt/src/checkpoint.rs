//! Checkpoints, as c2sp.org/tlog-checkpoint and c2sp.org/signed-note define them.

use base64::{Engine, engine::general_purpose::STANDARD};
use ed25519_dalek::Signer;
use signed_note::{
    Note, Signature, StandardVerifier, Verifier, VerifierList, new_ed25519_verifier_key,
};
use zkmcp_circuits::Digest;

use crate::{
    cosignature::{Cosignature, WitnessKey},
    fault::Fault,
    log_kind::LogKind,
    merkle::{Frontier, leaf_hash},
    signing::{PublicKey, SecretKey},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkpoint {
    /// The log's name, which is also the name of the key that signs.
    pub origin: String,
    pub size: u64,
    pub root: Digest,
}

/// A log is named after its first entry, so a log that was begun again has another name.
pub(crate) fn origin(kind: LogKind, first_leaf: Digest) -> String {
    format!(
        "{}/{:.32}",
        kind.origin_prefix(),
        first_leaf.to_string().trim_start_matches("0x")
    )
}

impl Checkpoint {
    pub fn of(first_entry: &str, frontier: &Frontier) -> Self {
        Self::of_log(LogKind::Ledger, first_entry, frontier)
    }

    pub fn of_log(kind: LogKind, first_entry: &str, frontier: &Frontier) -> Self {
        Self {
            origin: origin(kind, leaf_hash(first_entry.as_bytes())),
            size: frontier.size(),
            root: frontier.root(),
        }
    }

    /// The key in the form that witnesses and note tools take.
    pub fn verifier_key(&self, gateway: &PublicKey) -> String {
        new_ed25519_verifier_key(&self.origin, &gateway.0)
    }

    /// What is signed.
    pub(crate) fn text(&self) -> String {
        let root = STANDARD.encode(self.root.0);
        format!("{}\n{}\n{root}\n", self.origin, self.size)
    }

    pub fn sign(&self, gateway: &SecretKey) -> Result<String, Fault> {
        let text = self.text();
        let key_id = self.verifier(&gateway.public())?.key_id();
        let signature = Signature::new(
            self.origin.clone(),
            key_id,
            gateway.0.sign(text.as_bytes()).to_vec(),
        )
        .map_err(malformed)?;
        String::from_utf8(
            Note::new(text.as_bytes(), &[signature])
                .map_err(malformed)?
                .to_bytes(),
        )
        .map_err(malformed)
    }

    fn verifier(&self, gateway: &PublicKey) -> Result<StandardVerifier, Fault> {
        StandardVerifier::new(&self.verifier_key(gateway)).map_err(malformed)
    }
}

pub struct UnverifiedCheckpoint {
    note: Note,
    claimed: Checkpoint,
    /// Those of `note`, which does not show them.
    signatures: Vec<Signature>,
}

impl UnverifiedCheckpoint {
    /// Takes a note as an editor or a mail may have saved it: CRLF, and blank space round its lines.
    pub fn parse(text: &str) -> Result<Self, Fault> {
        let lines: Vec<_> = text
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .collect();
        let [origin, size, root, signatures @ ..] = lines.as_slice() else {
            return Err(malformed(
                "expected an origin, a size, a root and a signature, a line each",
            ));
        };
        let root_bytes = STANDARD
            .decode(root)
            .ok()
            .and_then(|root| root.try_into().ok());
        let claimed = Checkpoint {
            origin: (*origin).to_owned(),
            size: size
                .parse()
                .map_err(|_| malformed("its second line is not a size"))?,
            root: root_bytes
                .map(Digest)
                .ok_or_else(|| malformed("its third line is not a root"))?,
        };
        let note = format!("{origin}\n{size}\n{root}\n\n{}\n", signatures.join("\n"));
        Ok(Self {
            note: Note::from_bytes(note.as_bytes()).map_err(malformed)?,
            claimed,
            signatures: signatures
                .iter()
                .map(|line| Signature::from_bytes(line.as_bytes()).map_err(malformed))
                .collect::<Result<_, _>>()?,
        })
    }

    pub fn claimed(&self) -> &Checkpoint {
        &self.claimed
    }

    /// `None` if this witness has not signed it.
    pub fn cosignature(&self, witness: &WitnessKey) -> Result<Option<Cosignature>, Fault> {
        witness.find(&self.claimed.text(), &self.signatures)
    }

    /// Witnesses' signatures may stand beside the gateway's. They are not checked here.
    pub fn verify(&self, gateway: &PublicKey) -> Result<(), Fault> {
        let known = VerifierList::new(vec![Box::new(self.claimed.verifier(gateway)?)]);
        self.note
            .verify(&known)
            .map(drop)
            .map_err(|_| Fault::Signature("checkpoint"))
    }
}

fn malformed(why: impl ToString) -> Fault {
    Fault::malformed("checkpoint", why)
}
