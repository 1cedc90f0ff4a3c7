//! Looking for a check that meets a condition, case by case.

use zkmcp_facts::{Condition, Floor, Stance};

use super::assumed::{Assumed, Domain};
use crate::lower::folded;

/// What a case costs, in tests, that is handed to the caller.
const WORK_OF_A_CASE: usize = 2000;

/// A condition, and the truth that it is to have.
type Wanted<'c> = (&'c Condition, bool);

/// One of these must be met.
type Choice<'c> = Vec<Wanted<'c>>;

/// The work is counted and not timed, so that every machine comes to the same answer.
pub(crate) struct Search {
    work: usize,
    /// Some case was left open: the work ran out, or the caller had no use for it.
    is_unsure: bool,
}

impl Search {
    pub(crate) fn new(work: usize) -> Self {
        Self {
            work,
            is_unsure: false,
        }
    }

    /// Whether it may have missed a check, in any search so far.
    pub(crate) fn is_unsure(&self) -> bool {
        self.is_unsure
    }

    /// Hands `take` each case that meets the condition and is not seen to be impossible, until it takes one.
    pub(crate) fn find<T>(
        &mut self,
        domain: Domain,
        condition: &Condition,
        take: &mut dyn FnMut(&Assumed) -> Option<T>,
    ) -> Option<T> {
        let nothing = Assumed::nothing(domain);
        self.explore(nothing, vec![(condition, true)], Vec::new(), take)
    }

    /// True only if no check meets the condition.
    pub(crate) fn rules_out(&mut self, domain: Domain, condition: &Condition) -> bool {
        self.find(domain, condition, &mut |_| Some(())).is_none() && !self.is_unsure
    }

    fn explore<'c, T>(
        &mut self,
        mut assumed: Assumed,
        mut pending: Vec<Wanted<'c>>,
        mut choices: Vec<Choice<'c>>,
        take: &mut dyn FnMut(&Assumed) -> Option<T>,
    ) -> Option<T> {
        while !pending.is_empty() {
            self.assume_all(&mut assumed, &mut pending, &mut choices)?;
            for choice in std::mem::take(&mut choices) {
                self.narrow_choice(&assumed, choice, &mut pending, &mut choices)?;
            }
        }
        let numbered = choices.iter().enumerate();
        let Some((fewest, _)) = numbered.min_by_key(|(_, choice)| choice.len()) else {
            self.spend(WORK_OF_A_CASE)?;
            let taken = take(&assumed);
            self.is_unsure |= taken.is_none();
            return taken;
        };
        for way in choices.swap_remove(fewest) {
            self.spend(choices.len() + 1)?;
            let found = self.explore(assumed.clone(), vec![way], choices.clone(), take);
            if found.is_some() {
                return found;
            }
        }
        None
    }

    /// `None` if they contradict each other.
    fn assume_all<'c>(
        &mut self,
        assumed: &mut Assumed,
        pending: &mut Vec<Wanted<'c>>,
        choices: &mut Vec<Choice<'c>>,
    ) -> Option<()> {
        while let Some((condition, holds)) = pending.pop() {
            match condition {
                Condition::Not(inner) => pending.push((inner, !holds)),
                Condition::All(parts) | Condition::Any(parts) => {
                    let each = parts.iter().map(|part| (part, holds));
                    if matches!(condition, Condition::All(_)) == holds {
                        pending.extend(each);
                    } else {
                        choices.push(each.collect());
                    }
                }
                test => {
                    self.spend(assumed.cost(test))?;
                    assumed.assume(test, holds).then_some(())?;
                }
            }
        }
        Some(())
    }

    /// Drops a choice that is met, and the ways that are closed. `None` if all are.
    fn narrow_choice<'c>(
        &mut self,
        assumed: &Assumed,
        choice: Choice<'c>,
        pending: &mut Vec<Wanted<'c>>,
        choices: &mut Vec<Choice<'c>>,
    ) -> Option<()> {
        let mut open = Vec::new();
        for (way, holds) in choice {
            if !self.allows(assumed, way, !holds) {
                return Some(());
            }
            if self.allows(assumed, way, holds) {
                open.push((way, holds));
            }
        }
        match open.len() {
            0 => return None,
            1 => pending.extend(open),
            _ => choices.push(open),
        }
        Some(())
    }

    /// It looks at each test by itself, so it may say yes where the answer is no.
    fn allows(&mut self, assumed: &Assumed, condition: &Condition, holds: bool) -> bool {
        match condition {
            Condition::Not(inner) => self.allows(assumed, inner, !holds),
            Condition::All(parts) | Condition::Any(parts) => {
                let mut each = parts.iter();
                if matches!(condition, Condition::All(_)) == holds {
                    each.all(|part| self.allows(assumed, part, holds))
                } else {
                    each.any(|part| self.allows(assumed, part, holds))
                }
            }
            test => self.spend(assumed.cost(test)).is_none() || assumed.allows(test, holds),
        }
    }

    fn spend(&mut self, work: usize) -> Option<()> {
        let left = self.work.checked_sub(work);
        self.work = left.unwrap_or(0);
        self.is_unsure |= left.is_none();
        left.map(drop)
    }
}

/// The condition under which a floor lets a check of one path through.
pub(crate) fn floor_allows(floor: &Floor, domain: Domain) -> Condition {
    let key = domain.action.key();
    let any_rule = |stance| {
        let mut conditions = Vec::new();
        for rule in floor.0.iter().filter(|rule| rule.effect == stance) {
            if rule.actions.as_ref().is_none_or(|keys| keys.contains(&key)) {
                conditions.push(rule.when.clone());
            }
        }
        Condition::Any(conditions)
    };
    let sides = vec![any_rule(Stance::Permit), any_rule(Stance::Forbid).negated()];
    if domain.form.caseless {
        return folded(Condition::All(sides), domain.action);
    }
    Condition::All(sides)
}
