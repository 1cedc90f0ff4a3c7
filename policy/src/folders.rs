//! From a condition on one path to one on a folder's check, which stands for many.
//!
//! A permit must hold for every path that the check could stand for, and a forbid for none. So each
//! test of the path becomes one that shows it true of them all, or one that shows it false of them all.

use zkmcp_facts::{
    Action, Condition, Pattern, Stance,
    folder::{self, ANY_ENDING, PATH, SCOPE},
};

use crate::lower::hidden;

/// A permit's result holds only if it holds for all the paths, and a forbid's if it may hold for any.
pub(crate) fn for_folder(condition: &Condition, stance: Stance, action: &Action) -> Condition {
    match stance {
        Stance::Permit => surely(condition, true, action),
        Stance::Forbid => surely(condition, false, action).negated(),
    }
}

/// It holds only if `condition` has this truth for all the paths.
fn surely(condition: &Condition, truth: bool, action: &Action) -> Condition {
    match condition {
        Condition::All(parts) | Condition::Any(parts) => {
            let all = matches!(condition, Condition::All(_)) == truth;
            Condition::join(all, parts.iter().map(|part| surely(part, truth, action)))
        }
        Condition::Not(inner) => surely(inner, !truth, action),
        Condition::OneOf { name, .. } if name == PATH && truth => Condition::constant(false),
        Condition::OneOf { name, values } if name == PATH => {
            Condition::join(true, values.iter().map(|path| is_not_among_them(path)))
        }
        Condition::Like { name, patterns }
            if name == PATH && hidden(action, name, patterns).is_some() =>
        {
            Condition::join(true, patterns.iter().map(|cut| of_cut(cut, truth)))
        }
        // The paths have all else in common, and that includes the disclosed patterns that they match.
        same if truth => same.clone(),
        same => same.clone().negated(),
    }
}

/// A hidden pattern is `PREFIX*` or `*SUFFIX`.
fn of_cut(Pattern(pieces): &Pattern, truth: bool) -> Condition {
    match (pieces.as_slice(), truth) {
        ([prefix, end], true) if end.is_empty() => Condition::IsTrue(folder::under(prefix)),
        ([prefix, end], false) if end.is_empty() => {
            let is_under_it = Condition::IsTrue(folder::under(prefix));
            let is_above_it = scope_is(folders_around(prefix).collect());
            Condition::join(false, [is_under_it, is_above_it]).negated()
        }
        ([_, suffix], false) => lacks_the_ending_of(suffix),
        _ => Condition::constant(false),
    }
}

/// A dot-file's ending is rare, so that rules it out without a look into each folder on its way.
fn is_not_among_them(path: &str) -> Condition {
    let parent = folder::parent(path);
    if path
        .strip_prefix(parent)
        .is_some_and(|name| name.starts_with('.'))
    {
        return lacks_the_ending_of(path);
    }
    let scopes = folders_around(path).chain([folder::shallow(parent)]);
    scope_is(scopes.collect()).negated()
}

fn lacks_the_ending_of(path: &str) -> Condition {
    let may_have = [ANY_ENDING.into(), folder::ending_of(path)].map(Condition::IsTrue);
    Condition::join(false, may_have).negated()
}

/// The deep scope of each prefix of a text that ends in a slash.
fn folders_around(text: &str) -> impl Iterator<Item = String> {
    text.match_indices('/')
        .filter_map(|(slash, _)| text.get(..=slash))
        .map(folder::deep)
}

fn scope_is(values: Vec<String>) -> Condition {
    Condition::OneOf {
        name: SCOPE.into(),
        values,
    }
}
