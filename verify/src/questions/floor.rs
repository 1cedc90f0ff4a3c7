//! Did every card have the floor that the auditor expects?

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use serde_json::json;
use zkmcp_facts::FloorRule;
use zkmcp_receipt::{Card, Findings, MAX_CARD_BYTES, Watcher};

use crate::{
    answer::{Answer, Topic},
    documents::read_text,
    error::{At, VerifyError},
    question::{Given, Question},
    words::{counted, floor_rules},
};

pub(crate) fn begin(path: &Path, given: &Given) -> Result<Box<dyn Question>, VerifyError> {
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
    fn answer(self: Box<Self>, findings: &Findings) -> Result<Vec<Answer>, VerifyError> {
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
            .filter(|card| deciding_rules(card) != deciding_rules(&self.model))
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

/// A reason is only what an agent is told, so two floors that differ in no more than that are the same.
fn deciding_rules(card: &Card) -> Option<Vec<FloorRule>> {
    let rules = card.floor()?.0.iter().cloned();
    Some(
        rules
            .map(|rule| FloorRule {
                reason: None,
                ..rule
            })
            .collect(),
    )
}
