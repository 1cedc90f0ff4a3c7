//! The warrants that come with a call.

use zkmcp_facts::Digest;
use zkmcp_receipt::{Card, Code, MAX_APPROVALS, Unfit, Warrant};

use crate::refusal::Failure;

#[derive(Default)]
pub(crate) struct ShownWarrants {
    pub(crate) fitting: Vec<Warrant>,
    /// Genuine, and for another call or agent. Whoever showed them should not have had them.
    pub(crate) burnt: Vec<Warrant>,
    /// What is wrong with the first that does not hold.
    pub(crate) objection: Option<Failure>,
}

impl ShownWarrants {
    pub(crate) fn read(
        tokens: &[String],
        card: &Card,
        agent: &str,
        call: Digest,
        unix: i64,
    ) -> Self {
        let mut shown = Self::default();
        if tokens.len() > MAX_APPROVALS as usize {
            shown.objection = Some(Failure::invalid(format!(
                "a call shows at most {MAX_APPROVALS} warrants"
            )));
        }
        for token in tokens.iter().take(MAX_APPROVALS as usize) {
            let Some(warrant) = Warrant::from_token(token) else {
                shown.object(Unfit::Forged);
                continue;
            };
            match warrant.check(card, agent, call, unix) {
                Ok(_) => shown.fitting.push(warrant),
                Err(unfit @ (Unfit::OtherAgent | Unfit::OtherCall)) => {
                    shown.burnt.push(warrant);
                    shown.object(unfit);
                }
                Err(unfit) => shown.object(unfit),
            }
        }
        shown
    }

    fn object(&mut self, unfit: Unfit) {
        const VOID: &str = ", and is now void";
        let (code, consequence) = match unfit {
            Unfit::OtherAgent => (Code::OtherAgent, VOID),
            Unfit::OtherCall => (Code::OtherCall, VOID),
            Unfit::Expired => (Code::ExpiredWarrant, ""),
            Unfit::Forged | Unfit::Passkey(_) | Unfit::TooLong => (Code::ForgedWarrant, ""),
        };
        self.objection.get_or_insert(Failure::new(
            code,
            format!("its warrant does not hold: {unfit}{consequence}"),
        ));
    }
}
