//! The modes, and the one place where they are applied.

use serde::{Deserialize, Serialize};
use zkmcp_receipt::{Need, Proved};

use crate::{reasons::Reasons, refusal::Failure};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Prove nothing, and record everything.
    Audit,
    /// Prove what can be proved, and let the rest through with a warning.
    Warn,
    /// Let through only what is proved.
    #[default]
    Strict,
}

/// What becomes of a call.
pub(crate) enum Ruling {
    Allow(Proved),
    /// It needs approvals.
    Ask(Need, Reasons),
    Refuse(Failure),
    /// It goes through without a proof. In `warn` mode this is what `strict` would have said.
    Unenforced(Option<Failure>),
}

/// What holds for a call whatever its mode.
pub(crate) enum Constraint {
    None,
    /// It reaches zkMCP's own files, or takes a secret.
    NeedsProof,
    Barred(Failure),
    /// Its server does not list it. `denial` is set if the policy denies it without a look at its rules.
    Unlisted {
        failure: Failure,
        denial: Option<Failure>,
    },
}

/// What a mode does with a call.
enum Course<'a> {
    Refuse(&'a Failure),
    Enforce,
    /// It is proved if it can be, and goes through either way.
    Warn,
    OnlyRecord,
}

impl Mode {
    fn course(self, constraint: &Constraint) -> Course<'_> {
        match (constraint, self) {
            (
                Constraint::Unlisted {
                    denial: Some(denial),
                    ..
                },
                Self::Strict,
            ) => Course::Refuse(denial),
            (Constraint::Barred(failure) | Constraint::Unlisted { failure, .. }, _) => {
                Course::Refuse(failure)
            }
            (Constraint::NeedsProof, _) | (Constraint::None, Self::Strict) => Course::Enforce,
            (Constraint::None, Self::Warn) => Course::Warn,
            (Constraint::None, Self::Audit) => Course::OnlyRecord,
        }
    }

    /// Whether a prover is asked about an ordinary call at all.
    pub fn needs_the_policy(self) -> bool {
        self.proves(&Constraint::None)
    }

    /// Whether [`Self::apply`] will ask for a proof.
    pub(crate) fn proves(self, constraint: &Constraint) -> bool {
        matches!(self.course(constraint), Course::Enforce | Course::Warn)
    }

    /// Whether [`Self::apply`] can rule that a call which is not barred goes through with no proof.
    pub(crate) fn lets_through_unproved(self, needs_proof: bool) -> bool {
        let constraint = if needs_proof {
            Constraint::NeedsProof
        } else {
            Constraint::None
        };
        matches!(self.course(&constraint), Course::Warn | Course::OnlyRecord)
    }

    /// `strict` gives the ruling of strict mode. It is not awaited unless that is needed.
    pub(crate) async fn apply(
        self,
        constraint: Constraint,
        strict: impl Future<Output = Ruling>,
    ) -> Ruling {
        match self.course(&constraint) {
            Course::Refuse(failure) => Ruling::Refuse(failure.clone()),
            Course::Enforce => strict.await,
            Course::Warn => match strict.await {
                Ruling::Ask(_, reasons) => Ruling::Unenforced(Some(Failure {
                    reasons,
                    ..Failure::needs_approval()
                })),
                Ruling::Refuse(failure) => Ruling::Unenforced(Some(failure)),
                ruling => ruling,
            },
            Course::OnlyRecord => Ruling::Unenforced(None),
        }
    }
}

impl Ruling {
    pub(crate) fn reasons_to_wait(&self) -> Reasons {
        match self {
            Self::Ask(_, reasons) => reasons.clone(),
            _ => Reasons::default(),
        }
    }

    pub(crate) fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Refuse(failure) => Some(failure),
            Self::Unenforced(failure) => failure.as_ref(),
            Self::Allow(_) | Self::Ask(..) => None,
        }
    }
}
