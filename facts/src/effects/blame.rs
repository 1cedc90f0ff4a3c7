//! Telling an agent which effect was refused, and no more than it wrote or could find out.

use super::{arrange::Opinion, folder::parent, judged::Judged, kind::EffectKind};
use crate::{
    arguments::Reading,
    call::{Call, Context},
    shown::Shown,
};

impl Reading<'_> {
    /// Words such as ``it would read `$WORKSPACE/.env` ``, or `None` if every effect is allowed.
    pub fn refused_effect(
        &self,
        call: &Call,
        context: &Context,
        opinion: &mut Opinion,
    ) -> Option<String> {
        let judged = &context.effects.as_ref()?.judged;
        let approved = context.with(&opinion.pool.all_approving(&context.tally()));
        let allowed_now = opinion.on(self, context, judged);
        let allowed_if_approved = opinion.on(self, &approved, judged);
        // What no approval would help comes first, and a single path before the folder that it is in.
        let (_, refused) = allowed_now
            .into_iter()
            .zip(allowed_if_approved)
            .zip(judged)
            .filter(|((now, _), _)| !now)
            .map(|((_, if_approved), effect)| ((if_approved, effect.folder.is_some()), effect))
            .min_by_key(|(rank, _)| *rank)?;

        let written = call.arguments.get();
        let mut may_list = |folder: &str| {
            opinion.passes(self, context, &Judged::of_path(EffectKind::Read, folder))
        };
        Some(match refused.kind {
            EffectKind::Read | EffectKind::Write => path_in_words(refused, written, &mut may_list),
            EffectKind::Run => run_in_words(refused, written),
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

/// A name that only a link, a glob or a walk gave is told if the agent may list its folder anyway.
fn path_in_words(effect: &Judged, written: &str, may_list: &mut dyn FnMut(&str) -> bool) -> String {
    let verb = effect.kind.as_str();
    let path = match &effect.folder {
        Some(folder) => without_last_slash(&folder.prefix),
        None => effect.field("path"),
    };
    let mut told = path;
    while let Some((_, name)) = told.rsplit_once('/')
        && !written.contains(name)
        && !may_list(without_last_slash(parent(told)))
    {
        told = without_last_slash(parent(told));
    }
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
fn run_in_words(effect: &Judged, written: &str) -> String {
    let field = if written.contains(['*', '?', '[']) {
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
