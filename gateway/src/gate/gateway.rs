//! What all of a process's agents and servers share, and what it can tell them apart from deciding a call.

use std::{path::PathBuf, sync::Arc};

use serde::{Deserialize, Serialize};
use zkmcp_facts::{Disk, Method, atoms};
use zkmcp_ledger::{History, Ledger, Location, Taint};
use zkmcp_proto::{Atoms, Case, ConsiderRequest, Knowledge, MAX_CASES};
use zkmcp_receipt::SecretKey;

use super::{
    Caller, CardFiles, ProverLink,
    acceptances::Acceptances,
    backlog::Backlog,
    cards::{Active, Cards},
    meters::Meters,
    queue::Queue,
    verifier::Verifier,
};
use crate::{
    Defences, SetupError, Vault,
    authority::{Approvals, Delegator},
    clock,
    refusal::Failure,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Prove nothing, and record everything.
    Audit,
    /// Prove what can be proved, and forward the rest with a warning.
    Warn,
    /// Forward only what is proved.
    #[default]
    Strict,
}

/// How calls to one server are treated.
pub struct Settings {
    pub server: String,
    pub mode: Mode,
    pub disk: Disk,
    /// The server stands behind `zkmcp guard`, and is sent each call's opening.
    pub guarded: bool,
    /// The server is sent each call's receipt. Some servers refuse any `_meta`.
    pub sends_receipt: bool,
    /// An agent may read its own decisions through a tool.
    pub decisions_tool: bool,
    /// What comes back from it taints the agent.
    pub untrusted: bool,
    /// `tools/list` leaves out what the policy never lets the agent call.
    pub hide_tools: bool,
    /// A refused tool call gets a JSON-RPC error, and not a result.
    pub refusals_as_errors: bool,
    pub defences: Defences,
}

pub struct Options {
    /// Of the calls that wait for a decision. One agent may have a quarter of them.
    pub max_queue: usize,
    pub approvals: Approvals,
    pub delegations: PathBuf,
    pub vault: Vault,
}

pub struct Gateway {
    pub(crate) ledger: Ledger,
    pub(crate) history: Arc<History>,
    pub(crate) acceptances: Acceptances,
    pub(crate) approvals: Approvals,
    pub(crate) vault: Vault,
    pub(super) cards: Cards,
    pub(super) prover: ProverLink,
    pub(super) verifier: Verifier,
    pub(super) queue: Queue,
    pub(super) backlog: Backlog,
    pub(super) meters: Meters,
    pub(super) delegator: Delegator,
}

impl Gateway {
    pub async fn open(
        location: Location,
        files: CardFiles,
        key: SecretKey,
        prover: ProverLink,
        Options { max_queue, approvals, delegations, vault }: Options,
    ) -> Result<Self, SetupError> {
        let public = key.public();
        let ledger = Ledger::open(&location, key)?;
        let cards = Cards::open(files, public, ledger.clone()).await?;
        let history = Arc::new(History::new(location));
        Ok(Self {
            ledger,
            acceptances: Acceptances::new(history.clone()),
            history,
            approvals,
            vault,
            cards,
            queue: Queue::new(max_queue, prover.capacity()),
            backlog: Backlog::default(),
            prover,
            verifier: Verifier::default(),
            meters: Meters::new(),
            delegator: Delegator::new(delegations),
        })
    }

    /// Holds the configuration against the card's facts.
    pub async fn check(&self, servers: &[&str], callers: &[Caller]) -> Result<(), SetupError> {
        let active = self.cards.current().await?;
        for server in
            servers.iter().filter(|server| active.normalizer.servers().all(|known| known != **server))
        {
            tracing::warn!(
                "the card's facts do not declare the server `{server}`, so the policy allows none of its calls"
            );
        }
        let check = |caller: &Caller| active.normalizer.check_groups(&caller.agent, &caller.groups);
        callers.iter().try_for_each(check).map_err(SetupError)
    }

    /// What stands in the way of a decision now, if anything.
    pub(crate) async fn readiness(&self, mode: Mode) -> Result<(), &'static str> {
        self.ledger.probe().await.map_err(|error| error.told())?;
        if mode == Mode::Strict && !self.prover.is_serving().await {
            return Err("the prover is not ready");
        }
        Ok(())
    }

    /// Roots would move the base of a server's relative paths, so it gets none if its facts have one.
    pub(crate) async fn allows_roots(&self, server: &str) -> bool {
        let has_no_base = |active: Arc<Active>| {
            active.normalizer.actions().iter().all(|action| action.server != server || !action.uses_base())
        };
        self.cards.current().await.is_ok_and(has_no_base)
    }

    pub(crate) async fn offers_completions(&self, server: &str) -> Result<bool, Failure> {
        Ok(self.cards.current().await.map_err(Failure::unrecorded)?.normalizer.offers_completions(server))
    }

    pub(crate) async fn distrusts(&self, server: &str) -> bool {
        !self.cards.current().await.is_ok_and(|active| !active.normalizer.distrusts(server))
    }

    /// Returns once it is on disk that this agent has read untrusted content.
    pub(crate) async fn taint(&self, caller: &Caller) -> Result<(), Failure> {
        let taint = Taint { holder: caller.holder.0.clone(), active: clock::now().as_second() };
        let withheld = |error| {
            Failure::unanswered("its result is untrusted, and is withheld because that cannot be recorded")
                .logging(error)
        };
        self.ledger.taint(caller.agent.clone(), taint).await.map_err(withheld)
    }

    /// For each tool, whether the policy might ever let this agent call it.
    pub(crate) async fn might_allow(
        &self,
        server: &str,
        caller: &Caller,
        tools: &[String],
    ) -> Result<Vec<bool>, Failure> {
        let active = self.cards.current().await.map_err(Failure::unrecorded)?;
        let groups = caller.groups_under(&active.normalizer);
        let case = |tool: &String| {
            let action = active.normalizer.action(server, Method::CallTool, tool)?;
            let name = (action.name == "*").then(|| atoms::value("input.name", tool));
            let knowledge = if name.is_some() { Knowledge::CallerAndName } else { Knowledge::Caller };
            let known = atoms::caller(&action.key(), &caller.agent, &groups).into_iter().chain(name);
            Some(Case {
                atoms: known.map(|atom| atom.to_bytes().into()).collect(),
                knowledge: knowledge.into(),
            })
        };
        let (cases, mut allowed) = (tools.iter().map(case).collect::<Vec<_>>(), Vec::new());
        for some in cases.chunks(MAX_CASES) {
            let (policy_commitment, cases) =
                (active.card.commitment().0.into(), some.iter().flatten().cloned().collect());
            let mut answers = self
                .prover
                .consider(ConsiderRequest { policy_commitment, checks: vec![Atoms::default()], cases })
                .await?
                .into_iter();
            allowed.extend(some.iter().map(|declared| declared.is_some() && answers.next() == Some(true)));
        }
        Ok(allowed)
    }
}
