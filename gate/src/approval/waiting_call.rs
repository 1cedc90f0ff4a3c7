//! A call in the queue, as the card in force sees it.

use std::collections::BTreeSet;

use jiff::Timestamp;
use zkmcp_facts::{Call, Digest, Need, Shown, Tally};
use zkmcp_ledger::Waiting;
use zkmcp_receipt::{Card, Uncounted, call_digest};

use super::sentence::sentence;
use crate::cards::Active;

pub struct WaitingCall {
    pub id: Digest,
    pub agent: String,
    pub call: Call,
    pub since: Timestamp,
    pub sentence: String,
    /// As its last try found it.
    pub need: Need,
    /// Those whose warrants hold now.
    pub approved_by: BTreeSet<String>,
    /// What their approvals come to.
    pub tally: Tally,
    /// When the first of those warrants expires.
    pub lapses: Option<Timestamp>,
    /// Those whose approval would bring it nearer to running.
    pub could_help: BTreeSet<String>,
    /// It has a known person, or is declared unattended. If not, no approval counts for a group.
    pub is_agent_known: bool,
}

impl WaitingCall {
    pub fn new(active: &Active, waiting: Waiting, now: Timestamp) -> Self {
        let Waiting {
            id,
            agent,
            call,
            need,
            since,
            warrants,
        } = waiting;
        let mut approved_by = BTreeSet::new();
        let mut expiries = Vec::new();
        // A call may be large, so it is hashed only if there is a warrant to hold against it.
        if !warrants.is_empty()
            && let Ok(digest) = call_digest(&call)
        {
            for warrant in &warrants {
                if let Ok(name) = warrant.check(&active.card, &agent, digest, now.as_second()) {
                    approved_by.insert(name.to_owned());
                    expiries.push(warrant.expires());
                }
            }
        }
        let panel = active.panel(&agent);
        let tally = panel.tally(&approved_by);
        let helps = |name: &&String| {
            !need.is_met_by(&tally) && need.is_helped_by(&tally, &panel.groups_of(name))
        };
        let could_help = panel.others(&approved_by).filter(helps).cloned().collect();
        Self {
            id,
            sentence: sentence(Some(&active.normalizer), &agent, &call),
            agent,
            call,
            since: Timestamp::from_second(since).unwrap_or_default(),
            need,
            approved_by,
            tally,
            lapses: expiries.into_iter().min(),
            could_help,
            is_agent_known: panel.knows_the_agent(),
        }
    }

    pub fn is_approved(&self) -> bool {
        self.need.is_met_by(&self.tally)
    }

    /// What is lacking of each way to approve it. Any one of them would do, and none asks for all of another.
    pub fn lacking(&self) -> Vec<Tally> {
        if self.is_approved() {
            return Vec::new();
        }
        let mut lacking: Vec<Tally> = Vec::new();
        for way in &self.need.ways {
            let mut short = self.tally.short_of(way);
            short.approvals = short.approvals.max(short.largest_group());
            if !lacking.iter().any(|other| short.meets(other)) {
                lacking.retain(|other| !other.meets(&short));
                lacking.push(short);
            }
        }
        lacking
    }

    /// Why this person's approval would not bring it nearer to running, if that is so.
    pub fn doubt(&self, card: &Card, name: &str) -> Option<String> {
        if self.is_approved() || self.could_help.contains(name) || self.approved_by.contains(name) {
            return None;
        }
        let agent = Shown(&self.agent);
        Some(match card.team().panel(&self.agent, &[]).uncounted(name) {
            Some(Uncounted::OwnAgent) => {
                format!(
                    "the agent `{agent}` acts for {name}, so their approval counts for no group"
                )
            }
            Some(Uncounted::UnknownAgent) => format!(
                "the agent `{agent}` has no known person and is not declared unattended, so no approval counts for a group"
            ),
            None => format!("{name} is in no group that this call still waits for"),
        })
    }
}
