//! The trusted context of a call: all that enters its proof and does not come from the model.

use std::collections::BTreeMap;

use jiff::Timestamp;
use zkmcp_facts::{Context, Digest, Normalizer, Reading, Usage};
use zkmcp_ledger::{Inquiry, Meter, Metered, Premises, Subject};
use zkmcp_receipt::{Code, MAX_APPROVALS, Unfit, Warrant, call_digest};

use super::{Admitted, Gateway, Prompt, cards::Active};
use crate::{
    authority::{DELEGATION_KEY, Token, WARRANT_KEY, is_over},
    refusal::Failure,
    wire::{Object, elements},
};

pub(super) struct Trusted {
    pub(super) context: Context,
    pub(super) premises: Premises,
    /// Those that count.
    pub(super) warrants: Vec<Warrant>,
    /// Why the call is refused whatever the policy says.
    pub(super) objection: Option<Failure>,
    /// A person has refused it, so it is not put to one again.
    pub(super) declined: bool,
}

pub fn meter(normalizer: &Normalizer, usage: &Usage, agent: &str, now: Timestamp) -> Meter {
    Meter {
        key: usage.key(),
        agent: usage.per_agent.then(|| agent.into()),
        since: normalizer.window_start(usage, now),
    }
}

/// The warrants that came with a call.
#[derive(Default)]
struct Shown {
    fitting: Vec<Warrant>,
    /// Genuine, and for another call or agent. Whoever showed them should not have had them.
    burnt: Vec<Warrant>,
    objection: Option<Failure>,
}

impl Shown {
    fn read(active: &Active, Admitted { caller, meta, .. }: &Admitted, call: Digest, unix: i64) -> Self {
        let (mut shown, given) =
            (Self::default(), Object::of(meta.as_deref().unwrap_or("{}")).given(WARRANT_KEY));
        let tokens = if given.is_some_and(|given| given.starts_with('[')) {
            elements(given)
        } else {
            given.into_iter().collect()
        };
        if tokens.len() > MAX_APPROVALS as usize {
            shown.objection =
                Some(Failure::invalid(format!("a call shows at most {MAX_APPROVALS} warrants")));
        }
        for token in tokens.into_iter().take(MAX_APPROVALS as usize) {
            let warrant =
                serde_json::from_str::<String>(token).ok().and_then(|token| Warrant::from_token(&token));
            let unfit = warrant.as_ref().map_or(Some(Unfit::Forged), |warrant| {
                warrant.check(&active.card, &caller.agent, call, unix).err()
            });
            let Some(unfit) = unfit else {
                shown.fitting.extend(warrant);
                continue;
            };
            let (code, burns) = match unfit {
                Unfit::OtherAgent => (Code::OtherAgent, true),
                Unfit::OtherCall => (Code::OtherCall, true),
                Unfit::Expired => (Code::ExpiredWarrant, false),
                Unfit::Forged | Unfit::TooLong => (Code::ForgedWarrant, false),
            };
            shown.burnt.extend(warrant.filter(|_| burns));
            let why =
                format!("its warrant does not hold: {unfit}{}", if burns { ", and is now void" } else { "" });
            shown.objection.get_or_insert(Failure::new(code, why));
        }
        shown
    }
}

impl Gateway {
    /// This reads files and the ledger, and checks signatures, so it does not run on the async runtime.
    pub(super) fn trusted(
        &self,
        active: &Active,
        admitted: &Admitted,
        reading: Option<&Reading>,
        decision: Digest,
        now: Timestamp,
    ) -> Result<Trusted, Failure> {
        let (Active { normalizer, card, .. }, caller, unix) = (active, &admitted.caller, now.as_second());
        let (agent, call) = (caller.agent.as_str(), call_digest(&admitted.call).map_err(Failure::invalid)?);
        let (shown, subject) = (Shown::read(active, admitted, call, unix), Subject::new(agent, call));
        let meters: Vec<_> =
            normalizer.usages().iter().map(|usage| meter(normalizer, usage, agent, now)).collect();
        let inquiry = Inquiry { agent, meters: &meters, subject, shown: &shown.fitting, now: unix };
        let standing = self.ledger.standing(&inquiry).map_err(Failure::unrecorded)?;

        let mut context = Context::new(agent, caller.groups_under(normalizer), normalizer.time(now));
        let mut metered = Vec::new();
        for ((usage, meter), spent) in normalizer.usages().iter().zip(meters).zip(standing.spent) {
            let adds = reading.map_or(0, |reading| reading.adds(usage));
            context.usage.insert(usage.name.clone(), spent.saturating_add(adds));
            metered.push(Metered { meter, spent, adds });
        }
        let (ended, lasting): (Vec<_>, Vec<_>) =
            standing.taints.into_iter().partition(|taint| is_over(taint, unix));
        context.tainted = !lasting.is_empty();

        // One for each approver. Where a person has given two, both are spent, since each approves this call.
        let genuine = shown
            .fitting
            .into_iter()
            .filter(|_| !standing.replayed && !standing.declined)
            .chain(standing.warrants);
        let named: Vec<_> = genuine
            .filter_map(|warrant| Some((warrant.check(card, agent, call, unix).ok()?, warrant)))
            .collect();
        let counted: BTreeMap<_, _> = named.iter().cloned().collect();
        context.elicited = admitted.prompt == Prompt::Approved && counted.is_empty() && !standing.declined;
        context.approvals = counted.len() as u32 + u32::from(context.elicited);

        let delegation = self.delegation(admitted, now);
        context.delegation = delegation.as_ref().ok().copied().flatten();
        let replay = standing.replayed.then(|| Failure::new(Code::Replay, "its warrant has been used"));
        let unprompted = if let Prompt::Refused(why) = admitted.prompt {
            Some(Failure::new(Code::Declined, why))
        } else {
            None
        };
        let warrants: Vec<_> = counted.into_values().collect();
        let spent = named.into_iter().map(|(_, warrant)| warrant).collect();
        Ok(Trusted {
            context,
            premises: Premises {
                subject,
                holder: decision,
                now: now.as_millisecond(),
                meters: metered,
                ended,
                burnt: shown.burnt,
                warrants: spent,
            },
            warrants,
            objection: delegation.err().or(shown.objection).or(replay).or(unprompted),
            declined: standing.declined,
        })
    }

    /// The fingerprint of its token, where it needs one.
    fn delegation(
        &self,
        Admitted { call, caller, meta, .. }: &Admitted,
        now: Timestamp,
    ) -> Result<Option<Digest>, Failure> {
        if !caller.needs_delegation && caller.token_file.is_none() {
            return Ok(None);
        }
        let missing = || {
            Failure::new(
                Code::NoDelegation,
                "it needs a delegation token, in `_meta` or as the argument `_proof`",
            )
        };
        let token =
            match (Object::of(meta.as_deref().unwrap_or("{}")).given(DELEGATION_KEY), &caller.token_file) {
                (Some(sent), _) => Token::new(&zeroize::Zeroizing::new(
                    serde_json::from_str::<String>(sent).unwrap_or_default(),
                )),
                (None, Some(path)) => Token::read(path)
                    .map_err(|error| missing().logging(format!("{}: {error}", path.display())))?,
                (None, None) => return Err(missing()),
            };
        self.delegator.check(&token, &caller.agent, call, now).map(Some)
    }
}
