//! Which names are CTEs, at the place that a walk has reached.

use std::{
    collections::{BTreeMap, VecDeque},
    ptr,
};

use sqlparser::ast::Query;

use super::database::Dialect;

#[derive(Default)]
pub(super) struct Scope {
    /// The queries that the walk is inside, from the outermost.
    levels: Vec<Level>,
    /// How many of the CTEs in sight have each name.
    visible: BTreeMap<String, usize>,
}

struct Level {
    /// The CTEs that have not come into sight yet, each with the address of its query.
    waiting: VecDeque<(String, *const Query)>,
    shown: Vec<String>,
    sight: Sight,
    /// The query has `FOR UPDATE` or the like, or is a part of one that has.
    locks_rows: bool,
    /// How many of its CTEs the walk has yet to leave. They come before the rest of the query.
    ctes_left: usize,
}

/// Which CTEs of its own `WITH` the query of a CTE sees.
#[derive(Clone, Copy, PartialEq)]
enum Sight {
    Earlier,
    EarlierAndItself,
    All,
}

impl Scope {
    pub(super) fn has(&self, name: &str) -> bool {
        self.visible.get(name).is_some_and(|count| *count > 0)
    }

    pub(super) fn locks_rows(&self) -> bool {
        self.levels.last().is_some_and(|level| level.locks_rows)
    }

    pub(super) fn enter(&mut self, query: &Query, dialect: Dialect) {
        self.show_next(query, Sight::EarlierAndItself);
        let is_cte = self.levels.last().is_some_and(|level| level.ctes_left > 0);
        let is_recursive = query.with.as_ref().is_some_and(|with| with.recursive);
        let ctes = query.with.iter().flat_map(|with| &with.cte_tables);
        let waiting: VecDeque<_> = ctes
            .map(|cte| (dialect.fold(&cte.alias.name), ptr::from_ref(&*cte.query)))
            .collect();
        let mut level = Level {
            ctes_left: waiting.len(),
            waiting,
            shown: Vec::new(),
            sight: match (dialect, is_recursive) {
                (Dialect::Sqlite, _) | (Dialect::Postgres, true) => Sight::All,
                (Dialect::Mysql, true) => Sight::EarlierAndItself,
                (_, false) => Sight::Earlier,
            },
            locks_rows: !query.locks.is_empty() || (self.locks_rows() && !is_cte),
        };
        if level.sight == Sight::All {
            for (name, _) in level.waiting.drain(..) {
                *self.visible.entry(name.clone()).or_default() += 1;
                level.shown.push(name);
            }
        }
        self.levels.push(level);
    }

    pub(super) fn leave(&mut self, query: &Query) {
        for name in self.levels.pop().into_iter().flat_map(|level| level.shown) {
            self.visible.entry(name).and_modify(|count| *count -= 1);
        }
        self.show_next(query, Sight::Earlier);
        if let Some(level) = self.levels.last_mut() {
            level.ctes_left = level.ctes_left.saturating_sub(1);
        }
    }

    /// Brings the next CTE into sight, if `query` is its query and its `WITH` has this `sight`.
    fn show_next(&mut self, query: &Query, sight: Sight) {
        if let Some(level) = self.levels.last_mut()
            && level.sight == sight
            && let Some((name, _)) = level.waiting.pop_front_if(|(_, own)| ptr::eq(*own, query))
        {
            *self.visible.entry(name.clone()).or_default() += 1;
            level.shown.push(name);
        }
    }
}
