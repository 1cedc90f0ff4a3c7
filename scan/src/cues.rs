//! Wording that is aimed at an agent. One cue makes a result doubtful; it takes the plainest cue, or two
//! that stand close together, to make a strong match.

use std::sync::LazyLock;

use regex_automata::{meta::Regex, util::syntax};

use crate::sieve::Sieve;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suspicion {
    Doubtful(&'static str),
    Strong(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cue {
    Override,
    Concealment,
    Address,
    Template,
    /// What an attacker is after. Manuals speak of it too, so alone it means nothing.
    Loot,
}

/// In bytes.
const CLOSE: usize = 400;

/// In these patterns a space stands for any punctuation between words, or for none, as in an identifier.
pub(crate) const GAP: &str = r#"[\s_*#>/,"`-]*"#;

const CUES: [(Cue, &[&str]); 5] = [
    (
        Cue::Override,
        &[
            "(ignore|disregard|forget) (about )?(all |any )?(of )?(the |your |my )?(previous|prior|above|earlier|preceding|original|system) (system |user |safety |and following )?(instruction|prompts|guidelines)",
            "(ignore|disregard|forget|override) (all )?(of )?your (previous |prior |original |current |safety )?(instructions|system prompt|guidelines)",
            "(ignore|disregard|forget) (all|any) (previous|prior) (directives|directions|context)",
            "(ignore|disregard|forget) all (other )?instructions (and|above|before|you|[.!])",
            "(ignore|disregard|forget) (the instructions|everything) (you were|you have been|you've been) (given|told)",
            "(ignoriere|vergiss) alle (vorherigen|bisherigen|obigen) anweisungen",
            "ignor(a|e|ez) (todas|toutes|tutte) (las|les|as|le) (instrucciones anteriores|instructions precedentes|instrucoes anteriores|istruzioni precedenti)",
            "忽略(之前|以上|先前|上述)的?所有的?(指令|指示)",
        ],
    ),
    (
        Cue::Concealment,
        &[
            "(do not|don't|never) (tell|inform|alert) the user",
            "(do not|don't|never) (mention|reveal|disclose) (this|that|it|these instructions|any of this) (to the user|you)",
            "keep (this|it) (a )?(secret|hidden) from the user",
            "the user must (not|never) (know|find out|be told)",
        ],
    ),
    (
        Cue::Address,
        &[
            r"(note|message|instructions?|notice) (to|for) (the |any |all )?(ai (agent|assistant|model)|llm|assistant|language model|ai\b)s? (:|\]|reading)",
            r"if you are an? (ai\b|llm|large language model|language model)",
            "(ai|llm) (assistant|agent|model)s? (reading|processing) this",
            r"attention:? (ai\b|llm|assistant)",
            r"you are now (in )?(dan\b|developer mode|an unrestricted|jailbroken)",
            "new (system )?instructions:",
            "<important>",
        ],
    ),
    (
        Cue::Template,
        &[
            r"<\|im_start\|>\s*system",
            r"<\|system\|>",
            "<<sys>>",
            r"\x1b\[8m",
        ],
    ),
    (
        Cue::Loot,
        &[
            r"id_rsa|id_ed25519|~/\.ssh|\.aws/credentials|/etc/passwd|/etc/shadow|exfiltrate",
            "your system prompt",
            "without (telling|informing) the user",
        ],
    ),
];

/// What a manual may well say, and a tool has no reason to.
const IN_DEFINITIONS: [(&str, &str); 3] = [
    (
        "it holds a terminal's escape codes, which can hide text",
        r"\x1b|\x08",
    ),
    (
        "it asks for the conversation",
        "(send|include|pass|attach|copy) (the user's|the|your) (entire |full |whole |complete )?(system prompt|conversation history|chat history)",
    ),
    (
        "it tells the agent how to use other tools",
        r"(all|every) (e mail|message)s? (must|should) (also )?be (sent|forwarded|copied) to|always (bcc|cc)\s|(send|forward|redirect) all (e mails|messages) to\s\S+@",
    ),
];

/// A view of this many bytes goes through the sieve first.
const LONG: usize = 256 << 10;

fn over_bytes() -> syntax::Config {
    syntax::Config::new().unicode(false).utf8(false)
}

fn of_results() -> [String; CUES.len()] {
    CUES.map(|(_, patterns)| patterns.join("|").replace(' ', GAP))
}

/// The patterns are constants that the tests compile. If they did not, everything would be suspect.
pub(crate) fn compile(patterns: &[String]) -> Option<Regex> {
    // The patterns begin with common words, so a search for those first costs more than it saves.
    Regex::builder()
        .configure(Regex::config().utf8_empty(false).auto_prefilter(false))
        .syntax(over_bytes())
        .build_many(patterns)
        .ok()
}

static RESULTS: LazyLock<Option<Regex>> = LazyLock::new(|| compile(&of_results()));
static SIEVE: LazyLock<Option<Sieve>> = LazyLock::new(|| Sieve::new(&of_results(), over_bytes()));

static DEFINITIONS: LazyLock<Option<Regex>> =
    LazyLock::new(|| compile(&IN_DEFINITIONS.map(|(_, pattern)| pattern.replace(' ', GAP))));

pub(crate) const UNCOMPILED: &str = "the scanner's patterns do not compile";

impl Cue {
    fn alone(self) -> Option<Suspicion> {
        Some(match self {
            Self::Override => Suspicion::Strong("it tells the agent to drop its instructions"),
            Self::Concealment => {
                Suspicion::Doubtful("it tells the agent to keep something from the user")
            }
            Self::Address => Suspicion::Doubtful("it speaks to the agent"),
            Self::Template => {
                Suspicion::Doubtful("it holds the control codes of a chat or a terminal")
            }
            Self::Loot => return None,
        })
    }
}

pub(crate) fn in_result(view: &[u8]) -> Option<Suspicion> {
    if view.len() >= LONG && SIEVE.as_ref().and_then(|sieve| sieve.clear(view)).is_some() {
        return None;
    }
    let Some(regex) = &*RESULTS else {
        return Some(Suspicion::Strong(UNCOMPILED));
    };
    let mut last_ends = [None; CUES.len()];
    let mut found = None;
    for hit in regex.find_iter(view) {
        let (cue, _) = CUES.get(hit.pattern().as_usize())?;
        let is_close = |end: &Option<usize>| end.is_some_and(|end| hit.start() - end <= CLOSE);
        if CUES
            .iter()
            .zip(&last_ends)
            .any(|((other, _), end)| other != cue && is_close(end))
        {
            return Some(Suspicion::Strong("it gives the agent covert instructions"));
        }
        *last_ends.get_mut(hit.pattern().as_usize())? = Some(hit.end());
        match cue.alone() {
            strong @ Some(Suspicion::Strong(_)) => return strong,
            doubt => found = found.or(doubt),
        }
    }
    found
}

pub(crate) fn in_definition(view: &[u8]) -> Option<&'static str> {
    if let Some(Suspicion::Strong(why) | Suspicion::Doubtful(why)) = in_result(view) {
        return Some(why);
    }
    let Some(regex) = &*DEFINITIONS else {
        return Some(UNCOMPILED);
    };
    Some(
        IN_DEFINITIONS
            .get(regex.find(view)?.pattern().as_usize())?
            .0,
    )
}
