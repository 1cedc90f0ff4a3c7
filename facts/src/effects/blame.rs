//! Telling an agent which effect was refused, and no more than it wrote or could find out.

use std::collections::BTreeSet;

use super::{
    answers::Notebook,
    arrange::Opinion,
    folder::parent,
    judged::{Effects, Judged},
    kind::EffectKind,
    named,
};
use crate::{arguments::Reading, call::Context, shown::Shown};

/// The paths that a call names when it is read with no disk, and so all that its agent is known to have written.
/// To look for a name in the call's text instead would confirm each guess that an agent puts there.
#[derive(Default)]
struct Written {
    paths: BTreeSet<(EffectKind, String)>,
    /// Those paths, and the folders that its globs start in.
    folders: BTreeSet<String>,
}

/// Of the refused effects, the one with the lowest is told.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    approval_would_help: bool,
    /// A single path says more than the folder that it is in.
    is_folder: bool,
    /// Otherwise an agent could bisect a hidden name, by seeing which of two paths is told.
    is_from_the_disk: bool,
}

impl Reading<'_> {
    /// Words such as ``it would read `$WORKSPACE/.env` ``, or `None` if every effect is allowed.
    pub fn refused_effect(&self, context: &Context, opinion: &mut Opinion) -> Option<String> {
        let effects = context.effects.as_ref()?;
        let judged = &effects.judged;
        let approved = context.with(&opinion.pool.all_approving(&context.tally()));
        let allowed_now = opinion.on(self, context, judged);
        let allowed_if_approved = opinion.on(self, &approved, judged);
        let written = Written::of(self, effects, context.caseless);
        let mut first: Option<(Rank, &Judged)> = None;
        for (at, effect) in judged.iter().enumerate() {
            if allowed_now.get(at) != Some(&false) {
                continue;
            }
            let rank = Rank {
                approval_would_help: allowed_if_approved.get(at) == Some(&true),
                is_folder: effect.folder.is_some(),
                is_from_the_disk: !path_of(effect).is_empty() && !written.has(effect),
            };
            if first.as_ref().is_none_or(|(lowest, _)| rank < *lowest) {
                first = Some((rank, effect));
            }
        }
        let (_, refused) = first?;

        let mut may_list = |folder: &str| {
            opinion.passes(self, context, &Judged::of_path(EffectKind::Read, folder))
        };
        Some(match refused.kind {
            EffectKind::Read | EffectKind::Write => path_in_words(refused, &written, &mut may_list),
            EffectKind::Run => run_in_words(refused, effects),
            EffectKind::Fetch => format!("it would fetch {}", quoted(refused.field("url"))),
            EffectKind::Sql => match refused.field("table") {
                "" => format!("it has the SQL effect {}", quoted(refused.field("verb"))),
                table => format!(
                    "it has the SQL effect {} on {}",
                    quoted(refused.field("verb")),
                    quoted(table)
                ),
            },
            EffectKind::Unknown => format!(
                "its effect is unknown ({:.300})",
                Shown(refused.field("reason"))
            ),
        })
    }
}

impl Written {
    fn of(reading: &Reading, effects: &Effects, caseless: bool) -> Self {
        let spell = |path: &str| effects.workspace.spell(path, caseless);
        let no_disk = Notebook::blank(false);
        let mut written = Self::default();
        let named = named::read(reading, &effects.workspace, &no_disk).unwrap_or_default();
        for (kind, place) in named.places {
            written.paths.insert((kind, spell(&place.path)));
            written.folders.insert(spell(&place.path));
        }
        for pattern in no_disk.into_patterns() {
            let plain = pattern.split(['*', '?', '[', '\\']).next();
            let folder = without_last_slash(parent(plain.unwrap_or_default()));
            written.folders.insert(spell(folder));
        }
        written
    }

    fn has(&self, effect: &Judged) -> bool {
        self.paths.contains(&(effect.kind, path_of(effect).into()))
    }

    /// As much of a path as the agent could find by listing folders, from one that it wrote or from the top.
    fn findable<'p>(&self, path: &'p str, may_list: &mut dyn FnMut(&str) -> bool) -> &'p str {
        let folders = path.match_indices('/');
        let mut steps = folders
            .filter_map(|(at, _)| path.get(..at.max(1)))
            .chain([path]);
        let mut found = steps.next().unwrap_or(path);
        let mut above = found;
        for step in steps {
            let is_listed = found == above && may_list(above);
            if is_listed || (step != path && self.folders.contains(step) && may_list(step)) {
                found = step;
            }
            above = step;
        }
        found
    }
}

/// It is empty unless the effect is a read or a write.
fn path_of(effect: &Judged) -> &str {
    match &effect.folder {
        Some(folder) => without_last_slash(&folder.prefix),
        None => effect.field("path"),
    }
}

/// A name that only a link, a glob or a walk gave is told if the agent could find it anyway.
fn path_in_words(
    effect: &Judged,
    written: &Written,
    may_list: &mut dyn FnMut(&str) -> bool,
) -> String {
    let verb = effect.kind.as_str();
    let path = path_of(effect);
    let told = if written.has(effect) {
        path
    } else {
        written.findable(path, may_list)
    };
    match &effect.folder {
        Some(folder) => format!(
            "it would {verb} {} paths below {}, and they are too many to check one by one",
            folder.paths,
            quoted(told)
        ),
        None if told == path => format!("it would {verb} {}", quoted(path)),
        None => format!("it would {verb} something below {}", quoted(told)),
    }
}

/// A glob puts the names of files into a command.
fn run_in_words(effect: &Judged, effects: &Effects) -> String {
    let field = if effects.disk.has_globs() {
        "program"
    } else {
        "command"
    };
    format!("it would run {}", quoted(effect.field(field)))
}

fn without_last_slash(prefix: &str) -> &str {
    match prefix {
        "/" => prefix,
        _ => prefix.strip_suffix('/').unwrap_or(prefix),
    }
}

fn quoted(text: &str) -> String {
    format!("`{:.300}`", Shown(text))
}
