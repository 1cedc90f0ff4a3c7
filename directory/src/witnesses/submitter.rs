//! Asking one witness to cosign, by c2sp.org/tlog-witness.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use jiff::Timestamp;
use reqwest::StatusCode;
use url::Url;
use zkmcp_facts::Shown;
use zkmcp_gate::{http_client, root_cause};
use zkmcp_gateway::read_body;
use zkmcp_ledger::{LedgerError, Reader, Setback, Submission, WitnessState};
use zkmcp_receipt::{SecretKey, WITNESS_MARGIN, WitnessKey, read_cosignature};

use crate::{
    config::{Config, WitnessConfig},
    error::OperatorError,
    layout::{self, Directory},
    runtime::block_on,
};

const PATIENCE: Duration = Duration::from_secs(10);

/// Sixteen post-quantum cosignatures fit.
const MAX_ANSWER_BYTES: usize = 128 << 10;

/// Its methods block.
pub struct Submitter {
    pub key: WitnessKey,
    url: Url,
    authority: Option<String>,
    directory: Directory,
    /// All the witnesses share one connection, and none holds it while it waits for an answer.
    ledger: Arc<Mutex<Reader>>,
}

struct Reply {
    status: StatusCode,
    text: String,
}

impl Submitter {
    /// One for each witness.
    pub fn all(config: &Config) -> Result<Vec<Self>, OperatorError> {
        let witnesses = &config.witnesses.distinct;
        if witnesses.is_empty() {
            return Ok(Vec::new());
        }
        let ledger = Arc::new(Mutex::new(Reader::open(&config.ledger()?)?));
        let submitter = |witness: &WitnessConfig| {
            let mut url = witness.url.0.clone();
            let prefix = url.path().trim_end_matches('/');
            let prefix = prefix.strip_suffix("/add-checkpoint").unwrap_or(prefix);
            url.set_path(&format!("{prefix}/add-checkpoint"));
            Ok(Self {
                key: witness.key.clone(),
                url,
                authority: config.pem(witness.ca_file.as_ref())?,
                directory: config.directory.clone(),
                ledger: ledger.clone(),
            })
        };
        witnesses.iter().map(submitter).collect()
    }

    pub(super) fn ledger(&self) -> MutexGuard<'_, Reader> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn state(&self) -> Result<WitnessState, LedgerError> {
        self.ledger().witness_state(&self.key)
    }

    /// Whatever comes of it is kept in the ledger, for [`Self::state`].
    pub fn submit(&self) -> Result<(), LedgerError> {
        match self.have_cosigned(self.state()?.size) {
            Ok(()) => Ok(()),
            Err(setback) => self.ledger().keep_setback(&self.key, &setback),
        }
    }

    fn have_cosigned(&self, known_size: u64) -> Result<(), Setback> {
        // It is read each time, since a new card may have come with a new key.
        let gateway = self.directory.secret_key(layout::GATEWAY_KEY);
        let gateway = gateway.map_err(trouble)?;
        let prepare = |old| self.ledger().submission(&gateway, old).map_err(trouble);
        let mut submission = prepare(known_size)?;
        let mut reply = self.post(&submission)?;
        if let Some(theirs) = reply.conflicting_size() {
            // The log is read again: another process may have shown them more of it meanwhile.
            submission = prepare(theirs)?;
            let ours = submission.checkpoint.size;
            if theirs > ours {
                return Err(Setback::Alarm(format!(
                    "it has cosigned {theirs} entries of this ledger, which has only {ours}: {FORKED}"
                )));
            }
            reply = self.post(&submission)?;
        }
        match reply.status {
            StatusCode::OK => self.keep(&submission, &reply.text),
            _ => Err(reply.refusal(&submission, &gateway)),
        }
    }

    fn post(&self, submission: &Submission) -> Result<Reply, Setback> {
        let exchange = async {
            let client = http_client(&self.url, self.authority.as_deref())?;
            let request = client.post(self.url.clone()).timeout(PATIENCE);
            let request = request.body(submission.body.clone());
            let response = request.send().await.map_err(root_cause)?;
            let status = response.status();
            let body = read_body(response, MAX_ANSWER_BYTES).await?;
            let text = String::from_utf8_lossy(&body).into();
            Ok(Reply { status, text })
        };
        block_on(async { exchange.await.map_err(OperatorError::Wrong) })
            .map_err(|why| trouble(format!("it gave no answer: {why}")))
    }

    fn keep(&self, submission: &Submission, answer: &str) -> Result<(), Setback> {
        let cosignature = read_cosignature(&self.key, &submission.checkpoint, answer)
            .map_err(trouble)?
            .ok_or_else(|| {
                trouble("its answer has no cosignature by the `key` that zkmcp.toml gives for it")
            })?;
        self.ledger()
            .keep_cosignature(&self.key, submission, &cosignature)
            .map_err(trouble)?;
        if Timestamp::now().duration_since(cosignature.time).abs() > WITNESS_MARGIN {
            return Err(trouble(format!(
                "it cosigned, but dated that {}; set its clock or this machine's, \
                 or an audit will find decisions with false dates",
                cosignature.time
            )));
        }
        Ok(())
    }
}

const FORKED: &str =
    "a backup was restored, or a second copy of the ledger is in use with this gateway key";

fn trouble(why: impl ToString) -> Setback {
    Setback::Trouble(why.to_string())
}

impl Reply {
    /// The size that the witness has, if that is not the one that the proof started from.
    fn conflicting_size(&self) -> Option<u64> {
        let size = self.text.trim().parse().ok();
        size.filter(|_| self.status == StatusCode::CONFLICT)
    }

    fn refusal(&self, submission: &Submission, gateway: &SecretKey) -> Setback {
        let Submission {
            checkpoint, old, ..
        } = submission;
        let verifier_key = checkpoint.verifier_key(&gateway.public());
        // Earlier versions of the protocol answer 409 to another root of the same size.
        if self.status == StatusCode::UNPROCESSABLE_ENTITY || self.conflicting_size() == Some(*old)
        {
            return Setback::Alarm(format!(
                "the {old} entries that it has cosigned are not this ledger's first: {FORKED}"
            ));
        }
        trouble(match self.status {
            StatusCode::NOT_FOUND => format!(
                "it does not know this ledger, or its `url` is wrong; \
                 give its keeper the origin {} and the key {verifier_key}",
                checkpoint.origin
            ),
            StatusCode::FORBIDDEN => format!(
                "it does not know this ledger, or there is a new gateway key; \
                 give its keeper the origin {} and the key {verifier_key}",
                checkpoint.origin
            ),
            status => format!("it answered {status}: {:.200}", Shown(self.text.trim())),
        })
    }
}
