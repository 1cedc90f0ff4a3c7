//! The allowed calls of a ledger, at 25 bytes each, for guards' logs to be held against.

use zkmcp_circuits::Digest;

/// What the guards' logs have said of a call so far.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sighting {
    Unseen,
    Ran,
    Answered,
}

#[derive(Clone)]
pub(super) struct RecordedCall {
    /// Of its nullifier.
    id: [u8; 16],
    /// Of what the gateway signed, and the further warrants that the ledger spent.
    content: [u8; 8],
    pub(super) sighting: Sighting,
}

#[derive(Clone)]
pub(super) struct RecordedCalls {
    /// It is chosen after the files were made, so nobody can have sought two calls with one short hash.
    salt: Digest,
    calls: Vec<RecordedCall>,
    is_sorted: bool,
}

impl RecordedCalls {
    pub(super) fn new() -> Self {
        Self {
            salt: Digest::random(),
            calls: Vec::new(),
            is_sorted: true,
        }
    }

    pub(super) fn add(&mut self, nullifier: Digest, signed: Digest, also_spent: &[Digest]) {
        self.calls.push(RecordedCall {
            id: self.short_hash(nullifier, &[]),
            content: self.short_hash(signed, also_spent),
            sighting: Sighting::Unseen,
        });
        self.is_sorted = false;
    }

    pub(super) fn with_nullifier(&mut self, nullifier: Digest) -> Option<&mut RecordedCall> {
        if !self.is_sorted {
            self.calls.sort_unstable_by_key(|call| call.id);
            self.is_sorted = true;
        }
        let id = self.short_hash(nullifier, &[]);
        let at = self.calls.binary_search_by_key(&id, |call| call.id).ok()?;
        self.calls.get_mut(at)
    }

    /// A dishonest gateway can give two calls one nullifier, so all that it signed has to agree.
    pub(super) fn same_call(
        &mut self,
        nullifier: Digest,
        signed: Digest,
        also_spent: &[Digest],
    ) -> Option<&mut RecordedCall> {
        let content = self.short_hash(signed, also_spent);
        self.with_nullifier(nullifier)
            .filter(|call| call.content == content)
    }

    fn short_hash<const N: usize>(&self, first: Digest, rest: &[Digest]) -> [u8; N] {
        let rest: Vec<_> = rest.iter().flat_map(|digest| digest.0).collect();
        let hash = Digest::labelled("recorded", &[&self.salt.0, &first.0, &rest]);
        hash.0.first_chunk().copied().unwrap_or([0; N])
    }
}
