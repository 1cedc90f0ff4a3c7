//! The statements that change rows, and what they do to their targets. A target is never a CTE.

use std::iter;

use sqlparser::ast::{
    Assignment, AssignmentTarget, Delete, Expr, FromTable, Ident, Insert, Merge, MergeAction,
    ObjectName, OnConflictAction, OnInsert, SqliteOnConflict, Statement, TableFactor, TableObject,
    TableWithJoins, Update,
};

use super::{
    database::Dialect,
    findings::{Findings, UNCLEAR, Verb},
};

/// MySQL joins at most 61.
const MOST_TABLES: usize = 64;

/// The places where a statement names its target as a query would name a table that it reads.
pub(super) fn targets(statement: &Statement) -> Vec<&TableFactor> {
    match statement {
        Statement::Update(update) if update.table.joins.is_empty() => vec![&update.table.relation],
        Statement::Delete(delete) if delete.tables.is_empty() => {
            let tables = from(delete).iter();
            tables.map(|table| &table.relation).collect()
        }
        Statement::Merge(merge) => vec![&merge.table],
        _ => Vec::new(),
    }
}

pub(super) fn insert(insert: &Insert, findings: &mut Findings) {
    let TableObject::TableName(table) = &insert.table else {
        return findings.unknown(UNCLEAR);
    };
    // The parser takes these words for Hive's, where they are a table's name.
    if insert.overwrite || insert.has_table_keyword {
        findings.unknown(UNCLEAR);
    }
    findings.table(Verb::Insert, table);
    if insert.replace_into || insert.or == Some(SqliteOnConflict::Replace) {
        findings.table(Verb::Delete, table);
    }
    let (updates, names_columns) = match &insert.on {
        None => (false, false),
        Some(OnInsert::OnConflict(conflict)) => (
            matches!(conflict.action, OnConflictAction::DoUpdate(_)),
            conflict.conflict_target.is_some(),
        ),
        Some(_) => (true, true),
    };
    if updates {
        findings.table(Verb::Update, table);
    }
    if updates || names_columns || insert.returning.is_some() {
        findings.table(Verb::Select, table);
    }
}

pub(super) fn update(update: &Update, findings: &mut Findings) {
    let is_blind = update.selection.is_none()
        && update.returning.is_none()
        && update.from.is_none()
        && update.order_by.is_empty()
        && update.assignments.iter().all(assigns_a_constant);
    let tables = joined(&update.table);
    let mut changed = vec![false; tables.len()];
    for assignment in &update.assignments {
        let qualifier = match &assignment.target {
            AssignmentTarget::ColumnName(column) => column.0.iter().nth_back(1),
            AssignmentTarget::Tuple(_) => None,
        };
        let qualifier = qualifier.and_then(|part| part.as_ident());
        mark(&tables, qualifier, &mut changed);
    }
    for table in marked(&tables, &changed) {
        target(Verb::Update, table, findings);
        if update.or == Some(SqliteOnConflict::Replace) {
            target(Verb::Delete, table, findings);
        }
        if !is_blind {
            target(Verb::Select, table, findings);
        }
    }
}

fn assigns_a_constant(assignment: &Assignment) -> bool {
    matches!(assignment.value, Expr::Value(_))
}

pub(super) fn delete(delete: &Delete, findings: &mut Findings) {
    let is_blind = delete.selection.is_none()
        && delete.returning.is_none()
        && delete.using.is_none()
        && delete.order_by.is_empty();
    let mut tables: Vec<_> = from(delete).iter().flat_map(joined).collect();
    // MySQL has `DELETE a FROM a JOIN b` and `DELETE FROM a USING a JOIN b`. The first `a` of each
    // picks among the tables after it.
    let mut picks: Vec<_> = delete.tables.iter().map(last_part).collect();
    if let (Dialect::Mysql, Some(using)) = (findings.dialect, &delete.using) {
        picks.extend(tables.iter().map(|table| known_as(table)));
        tables = using.iter().flat_map(joined).collect();
    }
    if picks.len() * tables.len() > MOST_TABLES.pow(2) {
        return findings.unknown("it names more tables than a database joins");
    }
    let mut changed = vec![picks.is_empty(); tables.len()];
    for pick in picks {
        mark(&tables, pick, &mut changed);
    }
    for table in marked(&tables, &changed) {
        target(Verb::Delete, table, findings);
        if !is_blind {
            target(Verb::Select, table, findings);
        }
    }
}

pub(super) fn merge(merge: &Merge, findings: &mut Findings) {
    target(Verb::Select, &merge.table, findings);
    for clause in &merge.clauses {
        let verb = match clause.action {
            MergeAction::Insert(_) => Verb::Insert,
            MergeAction::Update(_) => Verb::Update,
            MergeAction::Delete { .. } => Verb::Delete,
            MergeAction::DoNothing { .. } => continue,
        };
        target(verb, &merge.table, findings);
    }
}

fn target(verb: Verb, table: &TableFactor, findings: &mut Findings) {
    match table {
        TableFactor::Table {
            name, args: None, ..
        } => findings.table(verb, name),
        _ => findings.unknown("what it changes is not a plain table"),
    }
}

fn from(delete: &Delete) -> &[TableWithJoins] {
    let (FromTable::WithFromKeyword(tables) | FromTable::WithoutKeyword(tables)) = &delete.from;
    tables
}

fn joined(table: &TableWithJoins) -> Vec<&TableFactor> {
    let others = table.joins.iter().map(|join| &join.relation);
    iter::once(&table.relation).chain(others).collect()
}

fn last_part(name: &ObjectName) -> Option<&Ident> {
    name.0.last()?.as_ident()
}

fn known_as(table: &TableFactor) -> Option<&Ident> {
    match table {
        TableFactor::Table { name, alias, .. } => match alias {
            Some(alias) => Some(&alias.name),
            None => last_part(name),
        },
        TableFactor::Derived { alias, .. } => alias.as_ref().map(|alias| &alias.name),
        _ => None,
    }
}

/// Marks the tables that `pick` may mean, which is all of them unless it is surely one's name.
fn mark(tables: &[&TableFactor], pick: Option<&Ident>, changed: &mut [bool]) {
    let is_picked = |table: &TableFactor| match (known_as(table), pick) {
        (Some(name), Some(pick)) => name.value == pick.value,
        _ => false,
    };
    let is_sure = tables.iter().filter(|table| is_picked(table)).count() == 1;
    for (table, changed) in tables.iter().zip(changed) {
        *changed |= !is_sure || is_picked(table);
    }
}

fn marked<'a>(
    tables: &[&'a TableFactor],
    changed: &[bool],
) -> impl Iterator<Item = &'a TableFactor> {
    let pairs = tables.iter().zip(changed);
    pairs.filter_map(|(table, changed)| changed.then_some(*table))
}
