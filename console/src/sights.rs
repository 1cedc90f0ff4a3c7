//! Reading what the pages show. Whatever takes a parse of the policy or a long read is kept from one look to the next.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use maud::Markup;
use zkmcp_directory::{OperatorError, config::Config, policy};
use zkmcp_facts::{Digest, Floor};
use zkmcp_gate::{Active, Clock, WaitingCall, lock};
use zkmcp_ledger::{Listed, Reader};

use crate::{
    budgets::{self, Budget},
    paced::Paced,
    pages::{
        call::Waiting,
        charts::{self, MINUTES, Traffic},
        decisions::{Account, Row},
    },
};

/// Of the latest calls, for the charts.
const MOST_CHARTED: u32 = 300_000;
const MOST_ACCOUNTS: usize = 4096;

/// A card's private policy.
struct ClearPolicy {
    card: Digest,
    /// `None` if it is not on this machine.
    rules: Option<Floor>,
}

pub(crate) struct Sights {
    config: Arc<Config>,
    accounts: Mutex<HashMap<Digest, Account>>,
    policy: Mutex<Option<ClearPolicy>>,
    /// By the card's commitment.
    budgets: Paced<Digest, Arc<[Budget]>>,
    charts: Paced<(), Markup>,
    /// By a waiting call's id, and the number of its approvals.
    obstacles: Paced<(Digest, usize), Option<String>>,
}

impl Sights {
    pub(crate) fn new(config: Arc<Config>) -> Self {
        Self {
            config,
            accounts: Mutex::default(),
            policy: Mutex::default(),
            budgets: Paced::default(),
            charts: Paced::default(),
            obstacles: Paced::default(),
        }
    }

    /// Each decision with its account, in their order.
    pub(crate) fn rows(
        &self,
        reader: &Reader,
        decisions: Vec<Listed>,
    ) -> Result<Vec<Row>, OperatorError> {
        let mut accounts = lock(&self.accounts);
        if accounts.len() > MOST_ACCOUNTS {
            accounts.clear();
        }
        // An account quotes the call, so it is forgotten once that is pruned.
        for pruned in decisions.iter().filter(|each| each.agent.is_none()) {
            accounts.remove(&pruned.nullifier);
        }
        let is_new = |each: &&Listed| !accounts.contains_key(&each.nullifier);
        let new: Vec<_> = decisions.iter().filter(is_new).collect();
        let all_grounds = policy::grounds(&self.config, reader, &new)?;
        for (decision, grounds) in new.into_iter().zip(all_grounds) {
            let opening = reader.opening(decision.nullifier)?;
            let call = opening.as_ref().map(|opening| &opening.call);
            accounts.insert(decision.nullifier, Account::new(grounds, call));
        }
        let row = |decision: Listed| Row {
            account: accounts
                .get(&decision.nullifier)
                .cloned()
                .unwrap_or_default(),
            decision,
        };
        Ok(decisions.into_iter().map(row).collect())
    }

    pub(crate) fn waiting(
        &self,
        reader: &Reader,
        active: &Active,
        request: WaitingCall,
    ) -> Result<Waiting, OperatorError> {
        let held = reader.listed(request.id)?.into_iter().collect();
        let account = self.rows(reader, held)?.pop().map(|row| row.account);
        let key = (request.id, request.approved_by.len());
        let obstacle = self.obstacles.get(key, || {
            let grounds = policy::prospect(&self.config, reader, active, &request)?;
            Ok(grounds.map(|grounds| grounds.summary))
        })?;
        Ok(Waiting {
            request,
            account: account.unwrap_or_default(),
            obstacle,
        })
    }

    pub(crate) fn budgets(
        &self,
        reader: &Reader,
        active: &Active,
    ) -> Result<Arc<[Budget]>, OperatorError> {
        let Active {
            card, normalizer, ..
        } = active;
        self.budgets.get(card.commitment(), || {
            let mut known = lock(&self.policy);
            known.take_if(|known| known.card != card.commitment());
            let private = known.get_or_insert_with(|| ClearPolicy {
                card: card.commitment(),
                rules: policy::in_the_clear(&self.config.directory, card, normalizer).ok(),
            });
            let policies: Vec<_> = private.rules.iter().chain(card.floor()).collect();
            Ok(budgets::read(reader, &self.config, normalizer, &policies)?.into())
        })
    }

    pub(crate) fn charts(&self, reader: &Reader) -> Result<Markup, OperatorError> {
        self.charts.get((), || {
            let first_minute = Clock::system().now().as_second().div_euclid(60) + 1 - MINUTES;
            Ok(charts::charts(&Traffic {
                first_minute,
                minutes: reader.minutes(first_minute, MOST_CHARTED)?,
            }))
        })
    }
}
