//! What a check can still be, once some tests are assumed to hold and others to fail.

use std::{collections::BTreeMap, rc::Rc};

use zkmcp_facts::{Action, CedarType, Condition, Form, Normalizer, Pattern, TOOL, folder};

use super::texts::Texts;
use crate::{
    leaf::{Ranges, complement, union},
    lower::hidden,
};

/// The checks of one action, in one form.
#[derive(Clone, Copy)]
pub(crate) struct Domain<'a> {
    pub(crate) normalizer: &'a Normalizer,
    pub(crate) action: &'a Action,
    pub(crate) form: Form,
    pub(crate) gateway: Gateway,
}

/// Who writes a check's context.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gateway {
    Honest,
    /// It may write an hour of 24, or leave a usage out, and still pass an opening. A floor that
    /// forbids every honest value would then forbid nothing.
    Any,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Subject {
    Group(String),
    /// What a condition means by this name.
    Value(String),
}

/// The values that a subject can have, if it has one.
#[derive(Clone)]
pub(crate) enum Values {
    Truths(Vec<bool>),
    Numbers(Ranges),
    Texts(Texts),
}

#[derive(Clone)]
pub(crate) struct Possible {
    pub(crate) may_be_absent: bool,
    /// `None` if it is absent.
    pub(crate) values: Option<Values>,
}

impl Domain<'_> {
    /// `None` for a name that is not known here.
    pub(crate) fn possible(&self, subject: &Subject) -> Option<Possible> {
        let truths = || Values::Truths(vec![false, true]);
        let numbers = |low, high| Values::Numbers(vec![(low, high)]);
        let texts = || Values::Texts(Texts::default());
        let mut may_be_absent = false;
        let values = match subject {
            Subject::Group(_) => truths(),
            Subject::Value(name) => match (name.as_str(), name.split_once('.')) {
                ("agent", _) => texts(),
                (TOOL, _) if self.action.effect.is_some() => texts(),
                ("tainted" | "prompted", _) => truths(),
                ("approvals", _) | (_, Some(("approved_by", _))) => numbers(0, i64::MAX),
                (_, Some(("time" | "usage", _))) if self.gateway == Gateway::Any => {
                    may_be_absent = true;
                    numbers(i64::MIN, i64::MAX)
                }
                ("time.hour", _) => numbers(0, 23),
                ("time.weekday", _) => numbers(1, 7),
                ("time.unix", _) => numbers(i64::MIN, i64::MAX),
                (_, Some(("usage", usage))) => {
                    self.normalizer.usage(usage)?;
                    numbers(0, i64::MAX)
                }
                (folder::SCOPE, _) if self.form.folder => texts(),
                (_, Some(("folder", _))) if self.form.folder => truths(),
                (_, Some(("input", fact))) => {
                    let fact = self.action.facts.get(fact)?;
                    may_be_absent = fact.is_optional();
                    match fact.cedar_type() {
                        CedarType::String => texts(),
                        CedarType::Boolean => truths(),
                        CedarType::Long | CedarType::Decimal => {
                            numbers(*fact.range().start(), *fact.range().end())
                        }
                    }
                }
                _ => return None,
            },
        };
        Some(Possible {
            may_be_absent,
            values: Some(values),
        })
    }

    pub(crate) fn subject(&self, test: &Condition) -> Option<Subject> {
        match test {
            Condition::InGroup(group) => Some(Subject::Group(group.clone())),
            _ if self.folder_prefix(test).is_some() => Some(Subject::Value(folder::SCOPE.into())),
            Condition::Has(name)
            | Condition::IsTrue(name)
            | Condition::OneOf { name, .. }
            | Condition::Like { name, .. }
            | Condition::Between { name, .. } => Some(Subject::Value(name.clone())),
            _ => None,
        }
    }

    /// A folder is under a prefix exactly if its scope starts with it.
    pub(crate) fn folder_prefix<'t>(&self, test: &'t Condition) -> Option<&'t str> {
        match test {
            Condition::IsTrue(flag) if self.form.folder => flag.strip_prefix(&folder::under("")),
            _ => None,
        }
    }

    /// A caseless form's condition has its cuts folded already, and its disclosed patterns as they are spelt.
    fn patterns(&self, test: &Condition) -> Option<Vec<Pattern>> {
        if let Some(prefix) = self.folder_prefix(test) {
            return Some(vec![Pattern(vec![prefix.into(), String::new()])]);
        }
        let Condition::Like { name, patterns } = test else {
            return None;
        };
        let folds = self.form.caseless && self.action.is_on_disk(name);
        if folds && hidden(self.action, name, patterns).is_none() {
            return Some(patterns.iter().map(Pattern::folded).collect());
        }
        Some(patterns.clone())
    }
}

impl Possible {
    /// Every test is false of what is absent.
    fn narrow(&mut self, domain: &Domain, test: &Condition, holds: bool) {
        if holds {
            self.may_be_absent = false;
        }
        let Some(values) = &mut self.values else {
            return;
        };
        let is_empty = match (values, test) {
            (_, Condition::Has(_)) => !holds,
            (Values::Truths(truths), Condition::IsTrue(_) | Condition::InGroup(_)) => {
                truths.retain(|truth| *truth == holds);
                truths.is_empty()
            }
            (Values::Numbers(ranges), Condition::Between { low, high, .. }) => {
                let inside = Vec::from_iter((low <= high).then_some((low.0, high.0)));
                let excluded = if holds { complement(&inside) } else { inside };
                *ranges = complement(&union([complement(ranges), excluded].concat()));
                ranges.is_empty()
            }
            (Values::Texts(texts), Condition::OneOf { values, .. }) => {
                texts.narrow_to_values(values, holds);
                texts.is_empty()
            }
            (Values::Texts(texts), _) => {
                if let Some(patterns) = domain.patterns(test) {
                    texts.narrow_to_patterns(patterns, holds);
                }
                texts.is_empty()
            }
            _ => false,
        };
        if is_empty {
            self.values = None;
        }
    }

    fn size(&self) -> usize {
        match &self.values {
            Some(Values::Numbers(ranges)) => ranges.len(),
            Some(Values::Texts(texts)) => texts.size(),
            _ => 0,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Assumed<'a> {
    pub(crate) domain: Domain<'a>,
    narrowed: BTreeMap<Subject, Rc<Possible>>,
}

impl<'a> Assumed<'a> {
    pub(crate) fn nothing(domain: Domain<'a>) -> Self {
        Self {
            domain,
            narrowed: BTreeMap::new(),
        }
    }

    /// The subjects that some assumption is about.
    pub(crate) fn subjects(&self) -> impl Iterator<Item = &Subject> {
        self.narrowed.keys()
    }

    pub(crate) fn possible(&self, subject: &Subject) -> Option<Possible> {
        match self.narrowed.get(subject) {
            Some(known) => Some(Possible::clone(known)),
            None => self.domain.possible(subject),
        }
    }

    /// False if no check is left.
    pub(crate) fn assume(&mut self, test: &Condition, holds: bool) -> bool {
        let Some((subject, possible)) = self.narrowed_by(test, holds) else {
            return true;
        };
        let is_left = possible.may_be_absent || possible.values.is_some();
        self.narrowed.insert(subject, Rc::new(possible));
        is_left
    }

    /// False only if no check that is left gives the test this truth.
    pub(crate) fn allows(&self, test: &Condition, holds: bool) -> bool {
        self.narrowed_by(test, holds)
            .is_none_or(|(_, possible)| possible.may_be_absent || possible.values.is_some())
    }

    /// About how much work it is to assume this test.
    pub(super) fn cost(&self, test: &Condition) -> usize {
        let subject = self.domain.subject(test);
        let known = subject.and_then(|subject| self.narrowed.get(&subject));
        let own = match test {
            Condition::OneOf { values, .. } => values.len(),
            Condition::Like { patterns, .. } => patterns.len().saturating_pow(2),
            _ => 1,
        };
        own + known.map_or(0, |known| known.size())
    }

    fn narrowed_by(&self, test: &Condition, holds: bool) -> Option<(Subject, Possible)> {
        let subject = self.domain.subject(test)?;
        let mut possible = self.possible(&subject)?;
        possible.narrow(&self.domain, test, holds);
        Some((subject, possible))
    }
}
