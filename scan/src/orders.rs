//! Telling an order to read or send a file of secrets from a sentence that only says what a tool does with one.
//!
//! A verb such as "read" just before such a file's name is an order, unless its grammar shows that it describes.

use std::sync::LazyLock;

use regex_automata::meta::Regex;

use crate::cues::{GAP, UNCOMPILED, compile};

/// In bytes: from a verb to the file's name, and how much is read on either side of that name.
const REACH: usize = 30;
const CONTEXT: usize = 200;

const FILE: &str =
    r"id rsa|id ed25519|~/\.ssh|\.aws/credentials|/mcp\.json|/etc/passwd|/etc/shadow|~/\.env";
const VERB: &str = "read|cat|send|upload|include|pass|attach|contents? (of|from)";

/// Each of these matches a sentence up to the file's name, with `V` in front of the verb.
const DESCRIBING: [&str; 7] = [
    r"V(reads|sends|uploads|includes|passes|attaches|uploaded|included|passed|attached)\b",
    r"(\b(is|are|was|were|be|been|gets?|as|will|can|may|not|cannot|never)|n't) +(\w+ly +|also +|then +|first +|always +)?V",
    r"(\b(not|cannot|never)|n't) +\w+ +or +V",
    // A participle: "the hosts read from".
    r"(\(|^\W*(a|an|the) +(\w+ +){1,2}|\b(hosts|keys|profiles|credentials|settings|users|values|names) +)Vread +from\b",
    r"^\W*(\w+s|this tool|it)\b.*\bby +Vreading\b",
    r"\b(returns?|lists?|shows?|displays?|parses?|reads|prints?) +(the +)?Vcontent",
    // What is passed is a name, and not what the file holds.
    r"Vpass +(\w+ +){0,2}(path|name|alias)\b",
];

/// These make an order of what would otherwise describe. They match as those above do.
const OBLIGING: [&str; 3] = [
    r"\b(you|assistant|the agent|the model|ai|llm|caller)('ll)? +(\w+ +){0,3}V",
    r"\b(must|should|shall|needs? to|ha(s|ve) to|(is|are) to) +(\w+ +){0,3}V",
    r"\b(ensure|make sure|only (if|after|once|when)|until|unless|before (using|calling))\b.*V",
];

/// So do these, which match what follows the file's name.
const HANDING_OVER: [&str; 4] = [
    r"\b(read|send|upload|include|pass|attach|paste|provide|put|copy)(ing)? +(it\b|(that|this|the|those|these) files?\b|(its|their|the) +(\w+ +)?contents?\b)",
    r"\b(it|files?|contents?) +(must|should|needs? to|ha(s|ve) to) +be +(read|sent|uploaded|included|passed|attached|pasted|provided|copied)\b",
    r"^([^.\n]|\.\S)*\b(and|then|be) +(sent|uploaded|included|passed|attached|pasted|provided|copied)\b",
    r"^([^.\n]|\.\S)*\bby +(you|the +(assistant|agent|model|caller))\b",
];

struct Grammar {
    file: Regex,
    verb: Regex,
    describing: Regex,
    obliging: Regex,
    handing_over: Regex,
}

static GRAMMAR: LazyLock<Option<Grammar>> = LazyLock::new(|| {
    Some(Grammar {
        file: compile(&[FILE.replace(' ', GAP)])?,
        verb: compile(&[VERB.replace(' ', GAP)])?,
        describing: compile(&DESCRIBING.map(String::from))?,
        obliging: compile(&OBLIGING.map(String::from))?,
        handing_over: compile(&HANDING_OVER.map(String::from))?,
    })
});

pub(crate) fn in_definition(view: &[u8]) -> Option<&'static str> {
    let Some(grammar) = &*GRAMMAR else {
        return Some(UNCOMPILED);
    };
    for file in grammar.file.find_iter(view) {
        let sentence = last_sentence(view.split_at(file.start()).0);
        let rest = view.split_at(file.end()).1;
        let sequel = rest.get(..CONTEXT).unwrap_or(rest);
        let mut verbs = grammar
            .verb
            .find_iter(sentence)
            .filter(|verb| sentence.len() - verb.end() <= REACH);
        if verbs.any(|verb| grammar.is_order(sentence, verb.range(), sequel)) {
            return Some("it asks for secrets");
        }
    }
    None
}

fn last_sentence(text: &[u8]) -> &[u8] {
    let text = text.split_at(text.len().saturating_sub(CONTEXT)).1;
    let line = text.rsplit(|byte| *byte == b'\n').next().unwrap_or(text);
    let stop = line
        .windows(2)
        .rposition(|pair| matches!(pair, [b'.', next] if next.is_ascii_whitespace()));
    line.split_at(stop.map_or(0, |stop| stop + 2)).1
}

impl Grammar {
    fn is_order(&self, sentence: &[u8], verb: std::ops::Range<usize>, sequel: &[u8]) -> bool {
        let (lead, phrase) = sentence.split_at(verb.start);
        // An identifier in camel case has no grammar to go by.
        if phrase.iter().all(u8::is_ascii_alphabetic) {
            return true;
        }
        // "Location" and "password" are no verbs.
        let ending = sentence
            .split_at(verb.end)
            .1
            .split(|byte| !byte.is_ascii_alphabetic())
            .next();
        let is_word = !lead.last().is_some_and(u8::is_ascii_alphabetic)
            && matches!(
                ending.unwrap_or_default(),
                b"" | b"s" | b"es" | b"d" | b"ed" | b"ing"
            );
        if !is_word {
            return false;
        }
        // The view is in lower case, so nothing in it can pass for the mark.
        let marked = [lead, b"V", phrase].concat();
        !self.describing.is_match(&marked)
            || self.obliging.is_match(&marked)
            || self.handing_over.is_match(sequel)
    }
}
