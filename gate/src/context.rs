//! The trusted context of a call: all that enters its proof and does not come from the model.

use std::collections::BTreeMap;

use jiff::Timestamp;
use zkmcp_facts::{Context, Digest, Effects, Normalizer, Pool, Reading, Usage};
use zkmcp_ledger::{AgentCall, Denial, Inquiry, Ledger, Meter, Metered, Premises, Standing, Taint};
use zkmcp_receipt::{Card, Code, Warrant, call_digest};

use crate::{
    approval::ShownWarrants,
    attempt::{Attempt, Prompt},
    cards::Active,
    clock::Clock,
    delegation::{DelegationToken, Delegator},
    holder::is_over,
    refusal::Failure,
};

pub(crate) struct ContextReader {
    pub(crate) ledger: Ledger,
    pub(crate) delegator: Delegator,
    pub(crate) clock: Clock,
}

pub(crate) struct Trusted {
    pub(crate) now: Timestamp,
    pub(crate) context: Context,
    pub(crate) premises: Premises,
    /// Those that count: one for each approver.
    pub(crate) warrants: Vec<Warrant>,
    /// Why the call is refused whatever the policy says.
    pub(crate) objection: Option<Failure>,
    /// A person has refused it, so it is not put to one again.
    pub(crate) declined: Option<Denial>,
    /// Who could add their approval.
    pub(crate) pool: Pool,
}

/// The meter of a usage, as an agent sees it now.
pub fn meter(normalizer: &Normalizer, usage: &Usage, agent: &str, now: Timestamp) -> Meter {
    Meter {
        key: usage.key(),
        agent: usage.per_agent.then(|| agent.into()),
        since: normalizer.window_start(usage, now),
    }
}

impl ContextReader {
    /// This reads files and the ledger, and checks signatures, so it does not run on the async runtime.
    pub(crate) fn read(
        &self,
        active: &Active,
        attempt: &Attempt,
        reading: Option<&Reading>,
        id: Digest,
    ) -> Result<Trusted, Failure> {
        let Active {
            normalizer, card, ..
        } = active;
        let agent = attempt.caller.agent.as_str();
        let now = self.clock.now();
        let unix = now.as_second();
        let call = call_digest(&attempt.call).map_err(Failure::invalid)?;
        let subject = AgentCall::new(agent, call);
        let shown = ShownWarrants::read(&attempt.credentials.warrants, card, agent, call, unix);
        let meters: Vec<_> = normalizer
            .usages()
            .iter()
            .map(|usage| meter(normalizer, usage, agent, now))
            .collect();
        let inquiry = Inquiry {
            agent,
            meters: &meters,
            subject,
            shown: &shown.fitting,
            now: unix,
        };
        let standing = self.ledger.standing(&inquiry)?;

        let mut context = Context::new(
            agent,
            attempt.caller.groups_under(normalizer),
            normalizer.time(now),
        );
        let mut metered = Vec::new();
        for ((usage, meter), &spent) in normalizer.usages().iter().zip(meters).zip(&standing.spent)
        {
            let adds = reading.map_or(0, |reading| reading.adds(usage));
            context
                .usage
                .insert(usage.name.clone(), spent.saturating_add(adds));
            metered.push(Metered { meter, spent, adds });
        }

        let ended: Vec<_> = standing
            .taints
            .iter()
            .filter(|taint| is_over(taint, unix))
            .cloned()
            .collect();
        let client = &attempt.caller.holder.0;
        let bearing =
            |taints: &[Taint]| taints.iter().filter(|taint| taint.bears_on(client)).count();
        context.tainted = bearing(&ended) < bearing(&standing.taints);
        context.prompted = attempt.prompt == Prompt::ClientWillAsk;
        context.origin.clone_from(&attempt.origin);
        context.laptop = attempt.laptop.as_ref().map(|laptop| laptop.mark);

        // Where a person has given two warrants, one counts and both are spent, since each approves this call.
        let given = warrants_given(&standing, shown.fitting, card, agent, call, unix);
        let counted: BTreeMap<_, _> = given.iter().cloned().collect();
        context.elicited =
            attempt.prompt == Prompt::Approved && counted.is_empty() && standing.declined.is_none();
        let approvers = counted.keys().map(|name| (*name).to_owned()).collect();
        let panel = active.panel(agent);
        let signed = panel.tally(&approvers);
        context.approvals = signed.approvals + u32::from(context.elicited);
        context.approved_by = signed.approved_by;

        let objection = shown
            .objection
            .or_else(|| objection_to_approvals(&standing, attempt.prompt));

        let premises = Premises {
            subject,
            holder: id,
            now: now.as_millisecond(),
            meters: metered,
            client: client.clone(),
            ended,
            burnt: shown.burnt,
            warrants: given.into_iter().map(|(_, warrant)| warrant).collect(),
        };
        let warrants = counted.into_values().collect();
        Ok(Trusted {
            now,
            context,
            premises,
            warrants,
            objection,
            declined: standing.declined,
            pool: panel.pool(&approvers),
        })
    }

    /// The fingerprint of the token that covers the call, if one has to. A scope may name its effects.
    pub(crate) fn delegation(
        &self,
        attempt: &Attempt,
        effects: Option<&Effects>,
        now: Timestamp,
    ) -> Result<Option<Digest>, Failure> {
        let Attempt { call, caller, .. } = attempt;
        let judged = effects.iter().flat_map(|effects| &effects.judged);
        let kinds = judged.map(|effect| effect.kind).collect();
        if !caller.needs_delegation && caller.token_file.is_none() {
            return self
                .delegator
                .check_standing(&caller.agent, call, &kinds, now);
        }
        let missing = || {
            Failure::new(
                Code::NoDelegation,
                "it needs a delegation token, in `_meta` or as the argument `_proof`",
            )
        };
        let token = match (&attempt.credentials.delegation, &attempt.caller.token_file) {
            (Some(shown), _) => shown.clone(),
            (None, Some(path)) => DelegationToken::read(path)
                .map_err(|error| missing().logging(format!("{}: {error}", path.display())))?,
            (None, None) => return Err(missing()),
        };
        self.delegator
            .check(&token, &caller.agent, call, &kinds, now)
            .map(Some)
    }
}

/// The warrants that hold now, from the queue or shown with the call, each with its approver's name.
fn warrants_given<'c>(
    standing: &Standing,
    mut shown: Vec<Warrant>,
    card: &'c Card,
    agent: &str,
    call: Digest,
    unix: i64,
) -> Vec<(&'c str, Warrant)> {
    if standing.replayed || standing.declined.is_some() {
        shown.clear();
    }
    let all = shown.into_iter().chain(standing.warrants.iter().cloned());
    all.filter_map(|warrant| Some((warrant.check(card, agent, call, unix).ok()?, warrant)))
        .collect()
}

fn objection_to_approvals(standing: &Standing, prompt: Prompt) -> Option<Failure> {
    match prompt {
        _ if standing.replayed => Some(Failure::new(Code::Replay, "its warrant has been used")),
        Prompt::Declined => Some(Failure::new(Code::Declined, "the user did not approve it")),
        Prompt::TooLate => Some(Failure::new(
            Code::Declined,
            "the user did not approve it in time",
        )),
        _ => None,
    }
}
