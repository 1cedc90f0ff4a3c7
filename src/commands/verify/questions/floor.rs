//! Did every card have the floor that the auditor expects?

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use serde_json::json;
use zkmcp_directory::{At, OperatorError};
use zkmcp_receipt::{Card, Findings, MAX_CARD_BYTES, Watcher};

use crate::commands::verify::{
    answer::{Answer, Topic},
    documents::read_text,
    question::{Given, Question},
    words::{counted, floor_rules},
};

pub(in crate::commands::verify) fn begin(
    path: &Path,
    given: &Given,
) -> Result<Box<dyn Question>, OperatorError> {
    Ok(Box::new(Expected {
        model: Card::parse(&read_text(path, MAX_CARD_BYTES)?).at(path)?,
        path: path.to_owned(),
        given: given.card.clone(),
    }))
}

struct Expected {
    model: Card,
    path: PathBuf,
    given: Arc<Card>,
}

impl Watcher for Expected {}

impl Question for Expected {
    fn answer(self: Box<Self>, findings: &Findings) -> Result<Vec<Answer>, OperatorError> {
        if findings.ledger_fault.is_some() {
            return Ok(vec![Answer::ledger_unsound(Topic::Floor)]);
        }
        let mut cards: Vec<_> = findings.cards.iter().collect();
        let given = self.given.commitment();
        if cards.iter().all(|card| card.commitment() != given) {
            cards.push(&self.given);
        }
        let others: Vec<_> = cards
            .iter()
            .filter(|card| card.floor() != self.model.floor())
            .collect();
        let path = self.path.display();
        let mut answer = Answer::yes(
            Topic::Floor,
            format_args!(
                "The floor, which is the public part of a policy, is that of {path} in {} of {}.",
                cards.len() - others.len(),
                counted(cards.len(), "card")
            ),
        );
        for card in &others {
            let has = match card.floor() {
                Some(_) => "another floor than",
                None => "no floor, unlike",
            };
            answer = answer.fault(format_args!("card {} has {has} {path}", card.serial()));
        }
        let serials: Vec<_> = others.iter().map(|card| card.serial()).collect();
        Ok(vec![
            answer
                .detail("Taken from", path)
                .listing(
                    "Its rules",
                    floor_rules(&self.model).join("\n"),
                )
                .limit("That the facts which the floor names meant the same under each card. An opening shows how they were defined.")
                .json(json!({ "cardsWithAnotherFloor": serials })),
        ])
    }
}
