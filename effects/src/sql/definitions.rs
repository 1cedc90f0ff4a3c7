//! The statements that make, change, empty and remove tables, views and indexes.

use sqlparser::ast::{
    AlterTable, AlterTableOperation, CascadeOption, ColumnOption, CreateIndex, CreateTable,
    CreateTableLikeKind, CreateTableOptions, CreateView, DropBehavior, ObjectName, ObjectType,
    RenameTable, RenameTableNameKind, SqlOption, TableConstraint, Truncate,
};

use super::{
    database::{Dialect, Name},
    findings::{Findings, Verb},
};

pub(super) const CASCADE: &str = "CASCADE reaches what the statement does not name";

#[derive(Clone, Copy)]
pub(super) enum Lifetime {
    Lasting,
    Temporary,
}

impl Lifetime {
    pub(super) fn temporary_if(temporary: bool) -> Self {
        if temporary {
            Self::Temporary
        } else {
            Self::Lasting
        }
    }
}

/// Gives the name that is created.
pub(super) fn create(
    written: &ObjectName,
    lifetime: Lifetime,
    findings: &mut Findings,
) -> Option<Name> {
    let schema = match (lifetime, findings.dialect) {
        (Lifetime::Temporary, Dialect::Postgres) => Some("pg_temp".to_owned()),
        (Lifetime::Temporary, Dialect::Sqlite) => Some("temp".to_owned()),
        _ => None,
    };
    let name = findings.name(written)?.or_in(schema);
    findings.exactly(Verb::Create, name.clone());
    Some(name)
}

pub(super) fn create_table(table: &CreateTable, findings: &mut Findings) {
    let lifetime = Lifetime::temporary_if(table.temporary);
    let Some(name) = create(&table.name, lifetime, findings) else {
        return;
    };
    if table.or_replace {
        findings.exactly(Verb::Drop, name.clone());
    }
    if let Some(CreateTableLikeKind::Plain(like) | CreateTableLikeKind::Parenthesized(like)) =
        &table.like
    {
        findings.table(Verb::Select, &like.name);
    }
    // The new table's rows become the parent's.
    for parent in table.inherits.iter().flatten().chain(&table.partition_of) {
        findings.table(Verb::Alter, parent);
    }
    for option in table.columns.iter().flat_map(|column| &column.options) {
        column_option(&option.option, &name, findings);
    }
    for each in &table.constraints {
        constraint(each, &name, findings);
    }
    if let CreateTableOptions::Plain(options) = &table.table_options
        && !options.iter().all(|option| is_local(option, findings))
    {
        findings.unknown("a table's options may join it to a file, a server or other tables");
    }
}

fn is_local(option: &SqlOption, findings: &Findings) -> bool {
    let phrase = match option {
        SqlOption::Comment(_) => return true,
        SqlOption::KeyValue { key, .. } => key.to_string(),
        SqlOption::NamedParenthesizedList(list) => match &list.name {
            Some(name) => format!("{}={}", list.key, name.value),
            None => return false,
        },
        _ => return false,
    };
    let phrase = phrase.to_ascii_lowercase().replace(' ', "_");
    findings.words.table_options.contains(&phrase)
}

fn column_option(option: &ColumnOption, table: &Name, findings: &mut Findings) {
    if let ColumnOption::ForeignKey(key) = option {
        references(&key.foreign_table, table, findings);
    }
}

fn constraint(constraint: &TableConstraint, table: &Name, findings: &mut Findings) {
    if let TableConstraint::ForeignKey(key) = constraint {
        references(&key.foreign_table, table, findings);
    }
}

/// A foreign key tells whoever inserts a row which values the other table holds.
fn references(other: &ObjectName, table: &Name, findings: &mut Findings) {
    if let Some(other) = findings.name(other) {
        let other = match findings.dialect {
            Dialect::Postgres => other,
            Dialect::Sqlite | Dialect::Mysql => other.or_in(table.schema.clone()),
        };
        findings.named(Verb::Select, other);
    }
}

pub(super) fn create_view(view: &CreateView, findings: &mut Findings) {
    let lifetime = Lifetime::temporary_if(view.temporary);
    let Some(name) = create(&view.name, lifetime, findings) else {
        return;
    };
    let is_elsewhere = name.schema.is_some() && name.schema != findings.default_schema;
    if findings.dialect == Dialect::Sqlite && is_elsewhere && !view.temporary {
        findings.unknown("a view finds its tables in its own schema");
    }
    if view.or_replace {
        findings.exactly(Verb::Alter, name);
    }
}

pub(super) fn create_index(index: &CreateIndex, findings: &mut Findings) {
    // SQLite has the table's schema before the index's name.
    let own_name = index.name.as_ref().and_then(|name| findings.name(name));
    if let Some(table) = findings.name(&index.table_name) {
        let schema = own_name.and_then(|name| name.schema);
        findings.named(Verb::Create, table.or_in(schema));
    }
}

pub(super) fn alter_table(table: &AlterTable, findings: &mut Findings) {
    let Some(name) = findings.name(&table.name) else {
        return;
    };
    findings.named(Verb::Alter, name.clone());
    for operation in &table.operations {
        alteration(operation, &name, findings);
    }
}

fn alteration(operation: &AlterTableOperation, table: &Name, findings: &mut Findings) {
    use AlterTableOperation as Change;
    match operation {
        Change::AddColumn { column_def, .. } => {
            for option in &column_def.options {
                column_option(&option.option, table, findings);
            }
        }
        Change::ChangeColumn { options, .. } | Change::ModifyColumn { options, .. } => {
            for option in options {
                column_option(option, table, findings);
            }
        }
        Change::AddConstraint {
            constraint: added, ..
        } => constraint(added, table, findings),
        Change::DropColumn { drop_behavior, .. }
        | Change::DropConstraint { drop_behavior, .. }
        | Change::DropPrimaryKey { drop_behavior }
        | Change::DropForeignKey { drop_behavior, .. } => {
            if *drop_behavior == Some(DropBehavior::Cascade) {
                findings.unknown(CASCADE);
            }
        }
        Change::RenameTable {
            table_name: RenameTableNameKind::To(new) | RenameTableNameKind::As(new),
        } => {
            let schema = match findings.dialect {
                Dialect::Postgres | Dialect::Sqlite => table.schema.clone(),
                Dialect::Mysql => None,
            };
            if let Some(new) = findings.name(new) {
                findings.exactly(Verb::Create, new.or_in(schema));
            }
        }
        Change::AttachPartitionOf {
            partition: other, ..
        }
        | Change::DetachPartitionOf {
            partition: other, ..
        }
        | Change::Inherit { parent: other }
        | Change::NoInherit { parent: other } => findings.table(Verb::Alter, other),
        Change::AlterColumn { .. }
        | Change::RenameColumn { .. }
        | Change::RenameConstraint { .. }
        | Change::ValidateConstraint { .. }
        | Change::DropIndex { .. }
        | Change::AutoIncrement { .. }
        | Change::Algorithm { .. }
        | Change::Lock { .. }
        | Change::SetLogged
        | Change::SetUnlogged => {}
        _ => findings.unknown("it changes more of a table than its columns and constraints"),
    }
}

pub(super) fn rename_tables(tables: &[RenameTable], findings: &mut Findings) {
    for table in tables {
        findings.table(Verb::Alter, &table.old_name);
        create(&table.new_name, Lifetime::Lasting, findings);
    }
}

/// `indexed` is the table of MySQL's `DROP INDEX … ON`.
pub(super) fn drop(
    kind: ObjectType,
    names: &[ObjectName],
    indexed: Option<&ObjectName>,
    findings: &mut Findings,
) {
    use ObjectType::{ForeignTable, Index, MaterializedView, Sequence, Table, View};
    if let Some(table) = indexed {
        findings.table(Verb::Alter, table);
    }
    match kind {
        Index if indexed.is_some() => {}
        Table | ForeignTable | View | MaterializedView | Index | Sequence => {
            for name in names {
                findings.table(Verb::Drop, name);
            }
        }
        _ => {
            findings.without_table(Verb::Drop);
            findings.unknown("it drops something other than a table, a view or an index");
        }
    }
}

/// It is a `delete` too, so that a rule against deleting holds for it.
pub(super) fn truncate(truncate: &Truncate, findings: &mut Findings) {
    for table in &truncate.table_names {
        findings.table(Verb::Truncate, &table.name);
        findings.table(Verb::Delete, &table.name);
    }
    if truncate.cascade == Some(CascadeOption::Cascade) {
        findings.unknown(CASCADE);
    }
}
