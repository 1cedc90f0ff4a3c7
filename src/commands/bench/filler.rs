//! Filling a ledger with decisions that need no proof.

use std::path::Path;

use tokio::task::JoinSet;
use zkmcp_directory::{Directory, OperatorError, files, layout};
use zkmcp_facts::{Context, Digest, Normalizer, Salt};
use zkmcp_ledger::{
    AgentCall, CommittedOpening, DecisionRecord, Disposition, InForce, Ledger, Meter, Metered,
    Premises,
};
use zkmcp_receipt::{Code, Opening, SaltedNormalizer};

use super::proofs::{nth_call, read_normalizer};
use crate::terminal::output::progress;

pub(super) struct Filler {
    pub(super) ledger: Ledger,
    commitment: Digest,
    salted: SaltedNormalizer,
    normalizer: Normalizer,
}

impl Filler {
    pub(super) async fn new(directory: &Directory, path: &Path) -> Result<Self, OperatorError> {
        let ledger = Ledger::open(
            &path.to_owned().into(),
            directory.secret_key(layout::GATEWAY_KEY)?,
        )?;
        let card = files::read_card(&directory.file(layout::CARD))?;
        let InForce {
            card,
            normalizer: salted,
        } = ledger
            .offer_card(Some(InForce {
                normalizer: read_normalizer(directory, &card)?,
                card,
            }))
            .await?;
        Ok(Self {
            ledger,
            commitment: card.commitment(),
            normalizer: salted.open(&card).map_err(OperatorError::wrong)?,
            salted,
        })
    }

    /// On a runtime of one thread they are recorded in their order.
    pub(super) async fn fill(
        &self,
        count: usize,
        nth: impl Fn(&Self, usize) -> Result<DecisionRecord, OperatorError>,
    ) -> Result<(), OperatorError> {
        let bar = progress("Filling a ledger", Some(count as u64));
        let mut appends = JoinSet::new();
        for n in 0..count {
            let ledger = self.ledger.clone();
            let record = nth(self, n)?;
            appends.spawn(async move { ledger.record(record).await.map(drop) });
            while appends.len() > if n + 1 < count { 2000 } else { 0 } {
                appends
                    .join_next()
                    .await
                    .transpose()
                    .map_err(OperatorError::wrong)?
                    .transpose()?;
                bar.inc(1);
            }
        }
        Ok(())
    }

    pub(super) fn denial(&self, n: usize) -> Result<DecisionRecord, OperatorError> {
        let context = Context::new(
            "default",
            Default::default(),
            self.normalizer.time(jiff::Timestamp::now()),
        );
        let opening = Opening::new(
            Digest::random(),
            nth_call(n)?,
            context,
            Salt::random(),
            self.salted.clone(),
        );
        Ok(DecisionRecord {
            verdict: Disposition::Denied(Code::Denied),
            policy_commitment: self.commitment,
            opening: CommittedOpening::new(opening).map_err(OperatorError::wrong)?,
            premises: None,
            took: None,
        })
    }

    pub(super) fn meter() -> Meter {
        Meter {
            key: "bench/calls".into(),
            agent: Some("default".into()),
            since: 0,
        }
    }

    /// A call that adds 1 to the meter in millisecond `n`, so that each has a row of its own.
    pub(super) fn spending(&self, n: usize) -> Result<DecisionRecord, OperatorError> {
        let subject = AgentCall::new("default", Digest::random());
        let meters = vec![Metered {
            meter: Self::meter(),
            spent: 0,
            adds: 1,
        }];
        let premises = Premises {
            subject,
            holder: Digest::random(),
            now: n as i64,
            meters,
            client: String::new(),
            ended: Vec::new(),
            burnt: Vec::new(),
            warrants: Vec::new(),
        };
        Ok(DecisionRecord {
            verdict: Disposition::Unenforced(None),
            premises: Some(premises),
            ..self.denial(n)?
        })
    }
}
