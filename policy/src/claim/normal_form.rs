//! A condition as clauses that must all hold, each a disjunction of tests.

use std::collections::BTreeSet;

use zkmcp_facts::Condition;

/// A test, and the truth that it is to have.
pub(super) type Literal = (Condition, bool);

pub(super) type Clause = BTreeSet<Literal>;

/// The clauses of `condition` if `holds`, and of its negation if not. `None` if there are more than `most`.
pub(super) fn clauses(condition: &Condition, holds: bool, most: usize) -> Option<Vec<Clause>> {
    let found = match condition {
        Condition::Not(inner) => return clauses(inner, !holds, most),
        Condition::All(parts) | Condition::Any(parts) => {
            let is_conjunction = matches!(condition, Condition::All(_)) == holds;
            let mut so_far = Vec::from_iter((!is_conjunction).then(Clause::new));
            for part in parts {
                let own = clauses(part, holds, most)?;
                if is_conjunction {
                    so_far.extend(own);
                } else {
                    so_far = either(so_far, &own, most)?;
                }
                (so_far.len() <= most).then_some(())?;
            }
            so_far
        }
        // To be none of a list is one test for each entry.
        Condition::OneOf { name, values } if !holds => {
            let is_not = |value: &String| {
                let name = name.clone();
                let values = vec![value.clone()];
                Clause::from([(Condition::OneOf { name, values }, false)])
            };
            values.iter().map(is_not).collect()
        }
        test => vec![Clause::from([(test.clone(), holds)])],
    };
    (found.len() <= most).then(|| without_weaker(found))
}

fn either(mut left: Vec<Clause>, right: &[Clause], most: usize) -> Option<Vec<Clause>> {
    if let [only] = right {
        for clause in &mut left {
            clause.extend(only.iter().cloned());
        }
        return Some(left);
    }
    (left.len() * right.len() <= most).then_some(())?;
    let with_each = |one| right.iter().map(move |other| other | one);
    Some(left.iter().flat_map(with_each).collect())
}

/// A clause that has all the tests of another says nothing more.
fn without_weaker(mut clauses: Vec<Clause>) -> Vec<Clause> {
    clauses.sort_by_key(BTreeSet::len);
    let mut kept: Vec<Clause> = Vec::new();
    for clause in clauses {
        if !kept.iter().any(|stronger| stronger.is_subset(&clause)) {
            kept.push(clause);
        }
    }
    kept
}
