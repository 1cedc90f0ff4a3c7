//! The annotations of a policy that mean something to zkMCP.

use cedar_policy_core::ast;
use zkmcp_facts::{Condition, Shown, causes::MAX_REASON_CHARACTERS, suggestion};

use crate::problem::Problem;

const KNOWN: [&str; 3] = ["id", "disclose", "reason"];

/// Its `@reason`, on one line and within the limit. `None` if it has none, or an empty one.
pub(crate) fn reason(policy: &ast::Policy) -> Option<String> {
    let whole = whole_reason(policy).filter(|text| !text.is_empty())?;
    Some(whole.chars().take(MAX_REASON_CHARACTERS).collect())
}

fn whole_reason(policy: &ast::Policy) -> Option<String> {
    let mut annotations = policy.annotations();
    let (_, annotation) = annotations.find(|(key, _)| key.as_ref() == "reason")?;
    Some(Vec::from_iter(annotation.val.split_whitespace()).join(" "))
}

/// `conditions` are the policy's, for each action.
pub(crate) fn warnings(policy: &ast::Policy, conditions: &[Condition]) -> Vec<Problem> {
    let mut warnings = Vec::new();
    for (key, annotation) in policy.annotations() {
        let key: &str = key.as_ref();
        let at = annotation.loc.as_ref().or(policy.loc());
        if !KNOWN.contains(&key) {
            let message = format!(
                "the annotation `@{:.80}` is not known, and does nothing{}",
                Shown(key),
                suggestion(key, KNOWN)
            );
            let help = "zkMCP knows `@id`, `@reason` and `@disclose`";
            warnings.push(Problem::new(message, at).help(help));
        } else if key == "reason" {
            warnings
                .extend(doubt_about_reason(policy, conditions).map(|why| Problem::new(why, at)));
        }
    }
    warnings
}

fn doubt_about_reason(policy: &ast::Policy, conditions: &[Condition]) -> Option<String> {
    let reason = whole_reason(policy)?;
    let is_of_approvals_or_usage = |test: &Condition| matches!(test, Condition::Between { name, .. } if name.starts_with("approv") || name.starts_with("usage."));
    let mut tests = conditions.iter().flat_map(Condition::tests);
    if reason.is_empty() {
        Some("this reason is empty, so nothing is told".into())
    } else if policy.effect() == ast::Effect::Permit && !tests.any(is_of_approvals_or_usage) {
        Some(
            "this reason is never told: a permit is why a call stops only if it asks for approval or sets a budget; \
             put the reason on a forbid"
                .into(),
        )
    } else if reason.chars().count() > MAX_REASON_CHARACTERS {
        Some(format!(
            "only the first {MAX_REASON_CHARACTERS} characters of this reason are told"
        ))
    } else {
        None
    }
}
