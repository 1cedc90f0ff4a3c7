//! How the cards' facts changed along a ledger.
//!
//! A claim is proved on each card's own facts. So a card that reads `amount` from another argument,
//! if only for a minute, lets any payment pass a claim about amounts. No proof can tell that from an
//! honest repair, and the auditor has to be shown it.

use std::collections::BTreeSet;

use serde::Serialize;
use zkmcp_facts::Normalizer;
use zkmcp_receipt::Capped;

use crate::review::listings;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FactChanges {
    /// Each setting that a card dropped or added, in words. One that it changed is both.
    pub lines: Capped<String, 200>,
    /// The serials of the cards that did more than add settings.
    pub redefining_cards: BTreeSet<u64>,
    /// The settings of the card in force.
    #[serde(skip)]
    settings: Option<BTreeSet<String>>,
}

impl FactChanges {
    /// It must be given the cards in the ledger's order.
    pub(super) fn take(&mut self, serial: u64, normalizer: &Normalizer) -> Result<(), String> {
        let listing = listings::facts(normalizer)?;
        let settings: BTreeSet<_> = listing.lines().map(str::to_owned).collect();
        if let Some(before) = &self.settings {
            for dropped in before.difference(&settings) {
                self.redefining_cards.insert(serial);
                self.lines
                    .push(format!("card {serial} drops {dropped:.1000}"));
            }
            for added in settings.difference(before) {
                self.lines.push(format!("card {serial} adds {added:.1000}"));
            }
        }
        self.settings = Some(settings);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const AMOUNT: &str = "facts.amount = { type = 'integer', from = ['/amount'] }";

    fn changes(cards: &[&str]) -> FactChanges {
        let mut changes = FactChanges::default();
        for (serial, facts) in (1..).zip(cards) {
            let facts = format!("[servers.bank.tools.pay]\n{facts}");
            let normalizer = Normalizer::from_toml(&facts).unwrap();
            changes.take(serial, &normalizer).unwrap();
        }
        changes
    }

    #[test]
    fn a_fact_that_one_card_reads_from_another_argument_is_a_redefinition() {
        let found = changes(&[AMOUNT, AMOUNT, &AMOUNT.replace("/amount", "/fee"), AMOUNT]);
        assert_eq!(found.redefining_cards, BTreeSet::from([3, 4]));
        let added = &found.lines.listed()[1];
        assert!(added.starts_with("card 3 adds") && added.contains("/fee"));
    }

    #[test]
    fn a_further_fact_is_listed_and_redefines_nothing() {
        let more = format!("{AMOUNT}\nfacts.payee = {{ type = 'string', from = ['/payee'] }}");
        let found = changes(&[AMOUNT, &more]);
        assert!(found.redefining_cards.is_empty());
        assert_eq!(found.lines.count(), 1);
    }
}
