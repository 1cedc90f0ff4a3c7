//! Numbers and facts, as messages have them.

use zkmcp_facts::Tally;
use zkmcp_gate::WaitingCall;
pub use zkmcp_receipt::{counted, facts_in_words};

/// Why no group can approve a call, and what mends that.
pub const UNKNOWN_AGENT: &str = "this agent has no known person, so no approval counts for a group; \
    see `zkmcp approver change NAME --agent AGENT` and `zkmcp approver unattended AGENT`";

/// `2 approvals`, `1 approval from finance`, `3 approvals including 1 from finance and 1 from legal`.
pub fn tally_in_words(tally: &Tally) -> String {
    let groups = tally.approved_by.iter();
    if tally.approved_by.is_empty() {
        counted(tally.approvals, "approval")
    } else if tally.approvals > tally.largest_group() {
        let each = groups.map(|(group, count)| format!("{count} from {group}"));
        let in_all = counted(tally.approvals, "approval");
        format!("{in_all} including {}", Vec::from_iter(each).join(" and "))
    } else {
        let each =
            groups.map(|(group, count)| format!("{} from {group}", counted(count, "approval")));
        Vec::from_iter(each).join(" and ")
    }
}

/// How far a waiting call is from running.
pub fn approval_progress(request: &WaitingCall) -> String {
    let names = Vec::from_iter(request.approved_by.iter().map(String::as_str)).join(" and ");
    let lacking = request.lacking();
    let wanted = match lacking.as_slice() {
        [] => return format!("Approved by {names}: it runs when the agent retries it."),
        [only] if only.approved_by.is_empty() && !names.is_empty() => {
            format!("{} more", only.approvals)
        }
        ways => Vec::from_iter(ways.iter().map(tally_in_words)).join("; or "),
    };
    let names_a_group = lacking.iter().any(|way| !way.approved_by.is_empty());
    let helpers = if names_a_group {
        who_can_help(request)
    } else {
        String::new()
    };
    if names.is_empty() {
        format!("It needs {wanted}.{helpers}")
    } else {
        format!("Approved by {names}; it needs {wanted}.{helpers}")
    }
}

fn who_can_help(request: &WaitingCall) -> String {
    const MOST_NAMED: usize = 8;
    let named = request.could_help.iter().take(MOST_NAMED);
    let named = Vec::from_iter(named.map(String::as_str)).join(", ");
    match request.could_help.len() {
        0 if !request.is_agent_known => format!(" Nobody can give that now: {UNKNOWN_AGENT}."),
        0 => " Nobody can give that now: the card has no further person there, other than any whom the agent acts for; \
              see `zkmcp approver list` and `zkmcp approver add NAME --group GROUP`."
            .into(),
        count if count > MOST_NAMED => {
            format!(" Ask {named} or one of {} more.", count - MOST_NAMED)
        }
        1 => format!(" Ask {named}."),
        _ => format!(" Ask among {named}."),
    }
}
