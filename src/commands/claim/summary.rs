//! What the operator is told on standard error: how far it has come, what failed, and what the file gives away.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use indicatif::ProgressBar;
use zkmcp_directory::words::{counted, facts_in_words};
use zkmcp_evidence::{Claimed, Failure};
use zkmcp_facts::Digest;

use super::history::History;
use crate::terminal::output::{note, progress};

/// Without a terminal for a bar, a line says how far it has come this often.
pub(super) const PROGRESS_EVERY: Duration = Duration::from_secs(5);

/// The most failing calls, and the most gaps, that are listed.
const MOST_LISTED: usize = 20;

pub(super) enum Fate {
    Proved,
    /// Its proofs are those of an earlier run.
    Resumed,
    Fails(Failure),
    Pruned,
}

pub(super) struct Summary {
    bar: ProgressBar,
    reported: Instant,
    proved: u64,
    resumed: u64,
    failing: u64,
    pruned: u64,
    first_failing: Vec<(Digest, Failure)>,
}

impl Summary {
    pub(super) fn begin(history: &History) -> Self {
        note(format_args!(
            "Proving {}. If this is interrupted, run it again and it goes on.",
            counted(history.allowed, "allowed call")
        ));
        Self {
            bar: progress("Proving", Some(history.allowed)),
            reported: Instant::now(),
            proved: 0,
            resumed: 0,
            failing: 0,
            pruned: 0,
            first_failing: Vec::new(),
        }
    }

    pub(super) fn count(&mut self, call: Digest, fate: Fate) {
        match fate {
            Fate::Proved => self.proved += 1,
            Fate::Resumed => self.resumed += 1,
            Fate::Pruned => self.pruned += 1,
            Fate::Fails(failure) => {
                self.failing += 1;
                if self.first_failing.len() < MOST_LISTED {
                    self.first_failing.push((call, failure));
                }
            }
        }
        self.bar.inc(1);
        if self.bar.is_hidden() && self.reported.elapsed() > PROGRESS_EVERY {
            let all = self.bar.length().unwrap_or_default();
            note(format_args!("{} of {all} calls done", self.bar.position()));
            self.reported = Instant::now();
        }
    }

    /// Says whether every allowed call was proved.
    pub(super) fn tell(self, history: &History, claimed: &Claimed) -> bool {
        self.bar.finish_and_clear();
        note(format_args!(
            "{} proved, {} failing, {} pruned.",
            counted(self.proved + self.resumed, "call"),
            self.failing,
            self.pruned
        ));
        if self.resumed > 0 {
            let resumed = counted(self.resumed, "call");
            note(format_args!(
                "The proofs of {resumed} came from an earlier run."
            ));
        }
        if self.failing > 0 {
            self.tell_failures();
            tell_gaps(history, claimed);
        }
        if self.pruned > 0 {
            note("A pruned call can no longer be proved, so the auditor's answer will be no.");
        }
        if history.unenforced > 0 {
            note(format_args!(
                "Besides these, `warn` or `audit` mode forwarded {} unenforced. Nothing can be proved \
                 of such a call, so the auditor's answer will be no.",
                counted(history.unenforced, "call")
            ));
        }
        if let Claimed::Cedar(_) = claimed {
            note(format_args!(
                "\nBefore you hand the file over: it shows, for each allowed call, whether it kept to \
                 the claim, and the export gives that call's time. It also holds facts.toml and the \
                 disclosed patterns of {}, so the names of your servers, tools, groups and budgets. \
                 It holds no argument and no private rule. Each further claim tells one more thing \
                 about each call.",
                counted(history.cards.len(), "card")
            ));
        }
        self.failing == 0 && self.pruned == 0
    }

    fn tell_failures(&self) {
        note("\nThese calls fail the claim. The file names them, and not why.");
        for (call, failure) in &self.first_failing {
            let why = match failure {
                Failure::Check(facts) => facts_in_words(facts),
                Failure::Folder(facts) => format!(
                    "it was checked as a whole folder, which could hold a path that the claim \
                     does not allow: {}",
                    facts_in_words(facts)
                ),
                Failure::Opening => "its opening in the ledger does not fit its receipt".into(),
            };
            note(format_args!("  {call}  {why}"));
        }
        let unlisted = self.failing - self.first_failing.len() as u64;
        if unlisted > 0 {
            note(format_args!(
                "  and {unlisted} more, which are the file's other lines with \"result\":\"fails\""
            ));
        }
        note(
            "`zkmcp ledger disclose ID` shows a call whole, and `zkmcp policy explain ID` why it was allowed.",
        );
    }
}

fn tell_gaps(history: &History, claimed: &Claimed) {
    let Claimed::Cedar(claim) = claimed else {
        return;
    };
    let trees = (0..history.cards.len()).filter_map(|card| claim.tree(card));
    let gaps: BTreeSet<_> = trees.flat_map(|tree| &tree.gaps).collect();
    if !gaps.is_empty() {
        note("A call also fails where its facts cannot settle the claim. Under some cards:");
    }
    for gap in gaps.into_iter().take(MOST_LISTED) {
        note(format_args!("  {gap}"));
    }
}
