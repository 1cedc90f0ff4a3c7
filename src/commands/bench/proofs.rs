//! Proofs alone, in this process: stock code and our kernels on the same statements.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use zkmcp_circuits::{PublicInputs, Witness};
use zkmcp_directory::{
    Directory, OperatorError,
    config::Config,
    files::{self, MAX_SMALL_FILE},
    layout,
};
use zkmcp_facts::{Call, Context, Digest, Method, Normalizer};
use zkmcp_policy::Committed;
use zkmcp_prover::{Engine, Kernel, StockProver};
use zkmcp_receipt::{Card, Receipt, SaltedNormalizer};

use super::{peer::nth_write, samples::time};

pub(super) struct Proofs {
    directory: Directory,
    card: Card,
    normalizer: Normalizer,
    rules: Committed,
    stock: StockProver,
    made: AtomicUsize,
}

pub(super) fn read_normalizer(
    directory: &Directory,
    card: &Card,
) -> Result<SaltedNormalizer, OperatorError> {
    serde_json::from_str(&files::read(
        &directory.normalizer(card.commitment()),
        MAX_SMALL_FILE,
    )?)
    .map_err(OperatorError::wrong)
}

pub(super) fn nth_call(n: usize) -> Result<Call, OperatorError> {
    let arguments =
        serde_json::value::to_raw_value(&nth_write(n, "src")).map_err(OperatorError::wrong)?;
    Ok(Call {
        server: "files".into(),
        method: Method::CallTool,
        name: "write_file".into(),
        arguments,
    })
}

impl Proofs {
    pub(super) fn new(directory: Directory) -> Result<Self, OperatorError> {
        let card = files::read_card(&directory.file(layout::CARD))?;
        Ok(Self {
            normalizer: read_normalizer(&directory, &card)?
                .open(&card)
                .map_err(OperatorError::wrong)?,
            rules: zkmcp_directory::held::read_rules(&directory, &card)?,
            stock: StockProver::new(zkmcp_directory::keys::proving_key(
                &directory,
                card.verifying_key().fingerprint(),
            )?),
            made: AtomicUsize::new(0),
            card,
            directory,
        })
    }

    pub(super) fn engine(&self, kernel: Kernel) -> Result<Engine, OperatorError> {
        zkmcp_directory::keys::open_engine(
            &self.directory,
            &Config::load(&self.directory)?.state_dir(),
            kernel,
            self.card.verifying_key().fingerprint(),
            &|_, _| {},
        )
    }

    /// The statement of a write that no earlier one has been about.
    fn statement(&self) -> Result<(PublicInputs, Witness), OperatorError> {
        let call = nth_call(self.made.fetch_add(1, Ordering::Relaxed))?;
        let context = Context::new(
            "default",
            Default::default(),
            self.normalizer.time(jiff::Timestamp::now()),
        );
        let salt = Digest::random().cut();
        let binding = Digest::random().cut();
        let statement = || {
            let check = self
                .normalizer
                .read(&call)
                .ok()??
                .checks(&context)
                .ok()?
                .first()?
                .atoms()
                .ok()?;
            let public = PublicInputs {
                root: self.card.root(),
                facts_commitment: check.commitment(salt),
                binding,
                part: 1,
            };
            Some((
                public,
                self.rules.witnesses(&check, salt)?.into_iter().next()?,
            ))
        };
        statement().ok_or_else(|| {
            OperatorError::wrong("the example does not let `files` write under /repo/src")
        })
    }

    /// The time of one proof by `engine`, or by stock code.
    pub(super) fn one(&self, engine: Option<&Engine>) -> Result<f64, OperatorError> {
        let (public, witness) = self.statement()?;
        time(|| {
            rayon::scope(|_| {
                engine.map_or_else(
                    || self.stock.prove(&public, &witness),
                    |engine| engine.prove(&public, &witness),
                )
            })
            .map_err(OperatorError::wrong)
        })
    }

    /// Proofs a second on so many threads, with always more waiting.
    pub(super) fn rate(
        &self,
        engine: &Engine,
        threads: usize,
        count: usize,
    ) -> Result<f64, OperatorError> {
        let statements = (0..count)
            .map(|_| self.statement())
            .collect::<Result<Vec<_>, _>>()?;
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .map_err(OperatorError::wrong)?;
        let prove_all = || {
            statements
                .par_iter()
                .try_for_each(|(public, witness)| engine.prove(public, witness).map(drop))
        };
        time(|| pool.install(prove_all).map_err(OperatorError::wrong))
            .map(|took| count as f64 * 1e3 / took)
    }

    /// The time to check receipts one by one with stock code, on one thread or spread over all.
    pub(super) fn verify_with_stock(
        &self,
        receipts: &[String],
        spread: bool,
    ) -> Result<f64, OperatorError> {
        let verifier = self.stock.verifier();
        let valid = |text: &String| {
            let statements =
                Receipt::parse(text).and_then(|receipt| receipt.statements(&self.card));
            statements.is_ok_and(|statements| {
                statements
                    .iter()
                    .all(|(public, proof)| verifier.verify(public, &proof.to_bytes()))
            })
        };
        let all_valid = || {
            if spread {
                receipts.par_iter().all(valid)
            } else {
                receipts.iter().all(valid)
            }
        };
        time(|| {
            if all_valid() {
                Ok(())
            } else {
                Err(OperatorError::No("stock code refuses a receipt".into()))
            }
        })
    }
}
