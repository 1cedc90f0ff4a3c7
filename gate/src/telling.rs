//! Adding to a refusal or a hold what its agent may know of why: the effect, and the policy's reasons.
//! Nothing here changes what becomes of the call.

use std::sync::Arc;

use zkmcp_facts::{
    Context, Facts, Shown,
    causes::{Miss, Weighed, blame},
};
use zkmcp_proto::{Atoms, ExplainRequest};
use zkmcp_receipt::{Code, Opening};

use crate::{
    cards::Active,
    mode::Ruling,
    normalize::{Normalized, name_the_effect},
    opinion::{Advisers, bytes},
    prover::ProverLink,
    reasons::Reasons,
    refusal::{Failure, blocking},
};

pub(crate) struct Teller<'a> {
    pub(crate) prover: &'a ProverLink,
    pub(crate) advisers: &'a Advisers,
    pub(crate) active: &'a Arc<Active>,
    pub(crate) normalized: &'a Normalized,
    /// A held call must look like a denied one.
    pub(crate) conceals: bool,
}

/// The reasons that the public floor gives, and the request for those of the private policy.
#[derive(Default)]
struct Inquest {
    of_floor: Vec<String>,
    request: Option<ExplainRequest>,
}

impl Teller<'_> {
    pub(crate) async fn tell(&self, ruling: Ruling) -> Ruling {
        let context = &self.normalized.opening.context;
        match ruling {
            Ruling::Refuse(denial)
                if denial.code == Code::Denied && self.normalized.is_approvable =>
            {
                let utmost = self.normalized.pool.all_approving(&context.tally());
                let texts = self.reasons(Miss::Refused, context.with(&utmost)).await;
                Ruling::Refuse(Failure {
                    reasons: Reasons::new(texts),
                    ..self.with_its_effect(denial).await
                })
            }
            // These are asked for even if they will be concealed, so that the time taken does not tell.
            Ruling::Ask(need, _) => {
                let mut texts = Vec::new();
                for way in &need.ways {
                    texts.extend(self.reasons(Miss::Held, context.with(way)).await);
                }
                Ruling::Ask(need, Reasons::new(texts))
            }
            other => other,
        }
    }

    async fn with_its_effect(&self, denial: Failure) -> Failure {
        if self.conceals || self.normalized.opening.context.effects.is_none() {
            return denial;
        }
        let active = self.active.clone();
        let adviser = self.advisers.next().await;
        let opening = Opening::clone(&self.normalized.opening);
        let pool = self.normalized.pool.clone();
        let naming =
            blocking(move || Ok(name_the_effect(denial, &active, &adviser, &opening, &pool)));
        naming.await.unwrap_or_else(|failure| failure)
    }

    /// A prover that cannot give its reasons leaves the call with none of them.
    async fn reasons(&self, miss: Miss, approved: Context) -> Vec<String> {
        let active = self.active.clone();
        let opening = Opening::clone(&self.normalized.opening);
        let preparing = blocking(move || Ok(inquest(&active, &opening, &approved, miss)));
        let inquest = preparing.await.ok().flatten().unwrap_or_default();
        let mut texts = inquest.of_floor;
        if let Some(request) = inquest.request {
            match self.prover.explain(request).await {
                Ok(private) => texts.extend(private),
                Err(failure) => {
                    tracing::debug!("the prover gave no reasons: {}", Shown(failure.cause()));
                }
            }
        }
        texts
    }
}

/// `None` if the call has no checks, and so was stopped by no policy.
fn inquest(active: &Active, opening: &Opening, approved: &Context, miss: Miss) -> Option<Inquest> {
    let reading = active.normalizer.read(&opening.call).ok()??;
    let checks = reading.checks(&opening.context).ok()?;
    let approved = reading.checks(approved).ok()?;

    let mut inquest = Inquest::default();
    if let Some(floor) = active.card.floor() {
        let pairs = checks.iter().zip(&approved);
        let weighed: Vec<_> = pairs
            .map(|(now, approved)| floor.weigh(now, approved))
            .collect();
        let blamed = blame(miss, &weighed).into_iter();
        inquest.of_floor = blamed
            .filter_map(|blamed| floor.0.get(blamed.rule)?.reason.clone())
            .collect();
        // What the floor refuses is refused without a look at the private policy.
        if weighed.iter().any(Weighed::is_hopeless) {
            return Some(inquest);
        }
    }
    inquest.request = Some(ExplainRequest {
        policy_commitment: active.card.commitment().0.into(),
        checks: atoms_of(&checks)?,
        approved: atoms_of(&approved)?,
        held: miss == Miss::Held,
    });
    Some(inquest)
}

fn atoms_of(checks: &[Facts]) -> Option<Vec<Atoms>> {
    let of_one = |facts: &Facts| {
        let atoms = bytes(facts.atoms().ok()?.atoms().iter().copied());
        Some(Atoms { atoms })
    };
    checks.iter().map(of_one).collect()
}
