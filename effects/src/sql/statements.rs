//! What each kind of statement does itself. The queries and expressions in it are left to `walk`.

use sqlparser::{
    ast::{ContextModifier, CopySource, CopyTarget, ObjectName, Reset, Set, Statement},
    keywords::Keyword,
};

use super::{
    changes, definitions,
    findings::{Findings, SETTING, Verb},
    phrases::{self, CODE, FILE},
};

pub(super) fn read(statement: &Statement, first: Keyword, findings: &mut Findings) {
    match statement {
        // An explained statement needs the same privileges whether or not it is run.
        Statement::Query(_) | Statement::Explain { .. } => {}
        Statement::Insert(insert) => changes::insert(insert, findings),
        Statement::Update(update) => changes::update(update, findings),
        Statement::Delete(delete) => changes::delete(delete, findings),
        Statement::Merge(merge) => changes::merge(merge, findings),
        Statement::Truncate(truncate) => definitions::truncate(truncate, findings),
        Statement::CreateTable(table) => definitions::create_table(table, findings),
        Statement::CreateView(view) => definitions::create_view(view, findings),
        Statement::CreateIndex(index) => definitions::create_index(index, findings),
        Statement::AlterTable(table) => definitions::alter_table(table, findings),
        Statement::RenameTable(tables) => definitions::rename_tables(tables, findings),
        Statement::Drop {
            object_type,
            names,
            cascade,
            table,
            ..
        } => {
            definitions::drop(*object_type, names, table.as_ref(), findings);
            if *cascade {
                findings.unknown(definitions::CASCADE);
            }
        }
        Statement::Copy {
            source, to, target, ..
        } => {
            if let CopySource::Table { table_name, .. } = source {
                findings.table(if *to { Verb::Select } else { Verb::Insert }, table_name);
            }
            if !matches!(target, CopyTarget::Stdin | CopyTarget::Stdout) {
                findings.unknown(FILE);
            }
        }
        Statement::Call(procedure) => {
            if let Some(name) = findings.routine(&procedure.name) {
                findings.call(name);
            }
        }
        Statement::Analyze(analyze) => upkeep(Verb::Analyze, &analyze.table_name, findings),
        Statement::Vacuum(vacuum) => upkeep(Verb::Vacuum, &vacuum.table_name, findings),
        Statement::RefreshMaterializedView(view) => findings.table(Verb::Refresh, &view.name),
        Statement::Lock(lock) => {
            for table in &lock.tables {
                findings.table(Verb::Lock, &table.name);
            }
        }
        Statement::ExplainTable {
            table_name,
            has_table_keyword: false,
            ..
        } => findings.table(Verb::Show, table_name),
        Statement::StartTransaction { .. }
        | Statement::Commit { .. }
        | Statement::Rollback { .. }
        | Statement::Savepoint { .. }
        | Statement::ReleaseSavepoint { .. }
        | Statement::Set(Set::SetTransaction { .. }) => findings.without_table(Verb::Transaction),
        Statement::Set(Set::SetTimeZone { .. }) => findings.without_table(Verb::Set),
        Statement::Set(Set::SingleAssignment {
            variable, scope, ..
        }) if *scope != Some(ContextModifier::Global) => {
            setting(variable, findings);
        }
        Statement::Reset(reset) => match &reset.reset {
            Reset::ConfigurationParameter(name) => setting(name, findings),
            _ => findings.unknown(SETTING),
        },
        Statement::Set(_) | Statement::Use(_) | Statement::Discard { .. } => {
            findings.unknown(SETTING);
        }
        Statement::Prepare { .. }
        | Statement::Execute { .. }
        | Statement::CreateFunction(_)
        | Statement::CreateProcedure { .. }
        | Statement::CreateTrigger(_)
        | Statement::CreateRule(_) => phrases::unread(first, CODE, findings),
        _ => phrases::unread(first, "this kind of statement is not read", findings),
    }
}

fn upkeep(verb: Verb, table: &Option<ObjectName>, findings: &mut Findings) {
    match table {
        Some(table) => findings.table(verb, table),
        None => findings.without_table(verb),
    }
}

fn setting(name: &ObjectName, findings: &mut Findings) {
    let name = name.to_string().to_ascii_lowercase();
    if findings.words.settings.contains(&name) {
        findings.without_table(Verb::Set);
    } else {
        findings.unknown(SETTING);
    }
}
