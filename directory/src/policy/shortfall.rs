//! Why a claim cannot be attested, in words for the policy's owner. They quote the private policy.

use std::fmt;

use zkmcp_facts::{Condition, Floor, Normalizer, Shown};
use zkmcp_policy::{Breach, Cause, ClaimGoals, Comparison, Goal, Implication, Policy, Purpose};

use super::sources::SourceFile;
use crate::words::facts_in_words;

const MOST_QUOTED_RULES: usize = 3;
const MOST_QUOTED_LINES: usize = 12;
const MOST_GAPS: usize = 3;

/// Each has the lines that say why.
pub enum Shortfall {
    False(Vec<String>),
    BeyondTheMethod(Vec<String>),
    Undecided(Vec<String>),
}

impl fmt::Display for Shortfall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (headline, lines) = match self {
            Self::False(lines) => ("the claim is false, so it cannot be attested.", lines),
            Self::BeyondTheMethod(lines) => (
                "the claim is true but beyond the method, so it cannot be attested.",
                lines,
            ),
            Self::Undecided(lines) => (
                "the claim cannot be attested, and may be false. No call was found that breaks it.",
                lines,
            ),
        };
        f.write_str(headline)?;
        for line in lines {
            write!(f, "\n  {:.1000}", Shown(line))?;
        }
        Ok(())
    }
}

/// The policy that a claim is about.
pub struct PolicyAtIssue<'a> {
    pub source: &'a SourceFile,
    pub policy: &'a Policy<'a>,
    /// With the patterns that the policy disclosed.
    pub normalizer: &'a Normalizer,
    pub floor: Option<&'a Floor>,
    pub parts: u32,
}

impl PolicyAtIssue<'_> {
    /// `unmet` is one of `goals` that no part implies. Call it on a large stack.
    pub fn shortfall(&self, claim: &SourceFile, goals: &ClaimGoals, unmet: &Goal) -> Shortfall {
        let obstacle = self.obstacle(goals, unmet);
        let Ok(parsed) = claim.parse(self.normalizer, Purpose::Floor) else {
            return Shortfall::Undecided(obstacle);
        };
        let comparison = Comparison {
            policy: self.policy,
            claim: &parsed,
            normalizer: self.normalizer,
            floor: self.floor,
        };
        match comparison.implication() {
            Implication::Holds => Shortfall::BeyondTheMethod(obstacle),
            Implication::Broken(breach) => Shortfall::False(self.in_words(&breach)),
            Implication::Unknown(None) => Shortfall::Undecided(obstacle),
            Implication::Unknown(Some(breach)) => {
                let mut lines = self.in_words(&breach);
                lines.push(
                    "If no call can have all that together, the claim is true but beyond the method, \
                     which knows nothing of how one fact bears on another."
                        .into(),
                );
                lines.push(INSTEAD.into());
                Shortfall::Undecided(lines)
            }
        }
    }

    fn in_words(&self, breach: &Breach) -> Vec<String> {
        let mut facts = breach.facts.clone();
        let what = match (&breach.call, facts.remove("effect")) {
            (Some(call), _) => format!(
                "this `{}` on the server `{}`: {} {}",
                call.method.as_str(),
                call.server,
                call.name,
                call.arguments
            ),
            (None, Some(_)) => format!(
                "a call with the effect {}: {}",
                breach.action.trim_start_matches("effect:"),
                facts_in_words(&facts)
            ),
            (None, None) => format!(
                "these facts of {}: {}",
                breach.action,
                facts_in_words(&facts)
            ),
        };
        let mut lines = vec![format!("The policy would allow {what}")];
        if !breach.context.is_empty() {
            lines.push(format!("  when {}", facts_in_words(&breach.context)));
        }
        if !breach.groups.is_empty() {
            lines.push(format!(
                "  from an agent in {}",
                breach.groups.join(" and ")
            ));
        }
        lines.push(match breach.forbids.first() {
            Some(forbid) => format!("The claim forbids that at line {}.", forbid.line),
            None => "The claim has no permit for that. A claim is a whole policy, and usually \
                     starts with `permit (principal, action, resource);`."
                .into(),
        });
        for permit in breach.permits.iter().take(MOST_QUOTED_RULES) {
            lines.extend(self.quoted(permit));
        }
        lines
    }

    fn quoted(&self, permit: &Cause) -> Vec<String> {
        let mut lines = vec![format!(
            "The rule that allows it is at line {} of the policy:",
            permit.line
        )];
        let from_its_start = self.source.text.lines().skip(permit.line - 1);
        for line in from_its_start.take(MOST_QUOTED_LINES) {
            lines.push(format!("    {}", line.replace('\t', "    ")));
            if line.trim_end().ends_with(';') {
                return lines;
            }
        }
        lines.push("    …".into());
        lines
    }

    fn obstacle(&self, goals: &ClaimGoals, unmet: &Goal) -> Vec<String> {
        let checks = if unmet.form.folder {
            "the check of a whole folder"
        } else {
            "a check"
        };
        let wanted = match unmet.clause.as_constant() {
            Some(_) => "is never allowed".into(),
            None => format!("is allowed only if {:.400}", unmet.clause.to_string()),
        };
        let mut lines = vec![format!(
            "It must be shown that {checks} of {} {wanted}. For that, each compiled rule needs one \
             condition that says so by itself, and some rule has none.",
            unmet.action
        )];
        if excludes_a_text(&unmet.clause) {
            lines.push(
                "The claim names what is ruled out, where the policy may only list what is allowed. \
                 A proof cannot see that one hidden text differs from another. Say what is allowed \
                 instead, as in `unless { context.input.path like \"/repo/*\" }`, or add the claim's \
                 forbid to the policy."
                    .into(),
            );
        } else {
            lines.push(
                "It may follow only from two conditions together, or the rule may have had no room \
                 for the shorter prefixes of its texts. Add the claim's forbid to the policy, or \
                 use the policy's own texts in the claim."
                    .into(),
            );
        }
        if self.parts > 1 {
            lines.push(format!(
                "The policy has {} parts, and one of them alone must show it for every action.",
                self.parts
            ));
        }
        let gaps = goals.gaps.iter().take(MOST_GAPS);
        lines.extend(gaps.map(|gap| format!("Also, {gap}.")));
        lines.push(INSTEAD.into());
        lines
    }
}

const INSTEAD: &str = "`zkmcp claim prove` can still show that every past call kept to it.";

fn excludes_a_text(clause: &Condition) -> bool {
    match clause {
        Condition::Any(parts) => parts.iter().any(excludes_a_text),
        Condition::Not(test) => matches!(**test, Condition::OneOf { .. } | Condition::Like { .. }),
        _ => false,
    }
}
