//! Goes through a statement's whole tree, and finds the tables that it reads and the functions that
//! it calls.

use std::{collections::BTreeSet, convert::Infallible, ops::ControlFlow, ptr};

use sqlparser::{
    ast::{
        DataType, Expr, FunctionArguments, Ident, InTarget, ObjectName, Query, Select, SelectInto,
        SetExpr, Statement, TableAlias, TableFactor, Visit, Visitor,
    },
    keywords::Keyword,
};

use super::{
    changes,
    database::{Dialect, Name},
    definitions::{self, Lifetime},
    fields::Fields,
    findings::{Findings, UNCLEAR, Verb},
    limits,
    phrases::FILE,
    scope::Scope,
    statements,
};

pub(super) fn read(statement: &Statement, first: Keyword, findings: &mut Findings) {
    let found_before = findings.count;
    let mut walk = Walk {
        findings,
        first,
        scope: Scope::default(),
        fields: Fields::default(),
        targets: BTreeSet::new(),
    };
    let ControlFlow::Continue(()) = statement.visit(&mut walk);
    walk.fields.finish(findings);
    if findings.count == found_before {
        findings.without_table(Verb::Select);
    }
}

struct Walk<'a> {
    findings: &'a mut Findings,
    /// The statement's first word.
    first: Keyword,
    scope: Scope,
    fields: Fields,
    /// The addresses of the tables that `changes` has dealt with.
    targets: BTreeSet<*const TableFactor>,
}

type Flow = ControlFlow<Infallible>;
const GO_ON: Flow = ControlFlow::Continue(());

impl Visitor for Walk<'_> {
    type Break = Infallible;

    fn pre_visit_statement(&mut self, statement: &Statement) -> Flow {
        let targets = changes::targets(statement);
        self.targets.extend(targets.into_iter().map(ptr::from_ref));
        statements::read(statement, self.first, self.findings);
        GO_ON
    }

    fn pre_visit_query(&mut self, query: &Query) -> Flow {
        self.scope.enter(query, self.findings.dialect);
        GO_ON
    }

    fn post_visit_query(&mut self, query: &Query) -> Flow {
        self.bare_tables(&query.body);
        self.scope.leave(query);
        GO_ON
    }

    fn pre_visit_select(&mut self, select: &Select) -> Flow {
        // None of the three dialects has `TOP`, so `top(1)` is a call.
        if select.top.is_some() {
            self.findings.unknown(UNCLEAR);
        }
        if let Some(into) = &select.into {
            self.select_into(into);
        }
        GO_ON
    }

    fn pre_visit_table_factor(&mut self, table: &TableFactor) -> Flow {
        if self.targets.contains(&ptr::from_ref(table)) {
            return GO_ON;
        }
        match table {
            TableFactor::Table {
                name, args: None, ..
            } => self.table(name),
            TableFactor::Table { name, alias, .. } | TableFactor::Function { name, alias, .. } => {
                self.table_function(name, alias.as_ref());
            }
            TableFactor::UNNEST { alias, .. } => {
                self.fields.function(&Ident::new("unnest"), alias.as_ref());
            }
            TableFactor::Derived { .. }
            | TableFactor::NestedJoin { .. }
            | TableFactor::JsonTable { .. }
            | TableFactor::XmlTable { .. } => {}
            _ => self.findings.unknown(UNCLEAR),
        }
        GO_ON
    }

    fn pre_visit_expr(&mut self, expression: &Expr) -> Flow {
        self.fields.expression(expression, self.findings);
        match expression {
            // Without brackets it is a word such as `current_date`.
            Expr::Function(function) if function.args != FunctionArguments::None => {
                self.findings.function(&function.name);
            }
            Expr::In { target, .. } => match target {
                InTarget::Table { name, args: None } => self.table(name),
                InTarget::Table { name, .. } => self.table_function(name, None),
                InTarget::Unnest(_) => self.findings.unknown(UNCLEAR),
                InTarget::List(_) | InTarget::Subquery(_) => {}
            },
            // Elsewhere, `f(1) 'x'` is a call and its alias.
            Expr::TypedString(text)
                if self.findings.dialect != Dialect::Postgres
                    && !matches!(
                        text.data_type,
                        DataType::Date | DataType::Time(..) | DataType::Timestamp(..)
                    ) =>
            {
                self.findings.unknown(UNCLEAR);
            }
            _ => {}
        }
        GO_ON
    }

    /// The parser takes any word for a name where it expects one. In `SELECT a xor FROM secrets` it
    /// sees an operator, a column `FROM`, its alias, and no table.
    fn pre_visit_ident(&mut self, name: &Ident) -> Flow {
        let reserved = &self.findings.words.reserved;
        let is_reserved =
            name.quote_style.is_none() && reserved.contains(&name.value.to_ascii_lowercase());
        if is_reserved || name.value.len() > limits::NAME_BYTES {
            self.findings.unknown(UNCLEAR);
        }
        GO_ON
    }
}

impl Walk<'_> {
    fn table(&mut self, written: &ObjectName) {
        let Some(name) = self.findings.name(written) else {
            return;
        };
        let is_dual = self.findings.dialect == Dialect::Mysql
            && written.to_string().eq_ignore_ascii_case("dual");
        if is_dual || (name.schema.is_none() && self.scope.has(&name.own)) {
            return;
        }
        // PostgreSQL asks for the privilege to update, whichever lock it is.
        if self.scope.locks_rows() {
            self.findings.named(Verb::Update, name.clone());
        }
        self.findings.named(Verb::Select, name);
    }

    fn table_function(&mut self, written: &ObjectName, alias: Option<&TableAlias>) {
        if let Some(own_name) = written.0.last().and_then(|part| part.as_ident()) {
            self.fields.function(own_name, alias);
        }
        if self.findings.dialect != Dialect::Sqlite {
            return self.findings.function(written);
        }
        // In SQLite it is a virtual table, as in `FROM docs('word')`.
        let Some(name) = self.findings.name(written) else {
            return;
        };
        let words = self.findings.words;
        let pragma = name.own.strip_prefix("pragma_");
        if pragma.is_some_and(|pragma| words.descriptions.contains(pragma)) {
            let own = "sqlite_master".to_owned();
            self.findings.named(Verb::Select, Name { own, ..name });
        } else if !words.pure_tables.contains(&name.own) {
            self.findings.named(Verb::Select, name.clone());
            self.findings.call(name);
        }
    }

    /// The visitor has no hook for the query `TABLE notes`.
    fn bare_tables(&mut self, body: &SetExpr) {
        let mut parts = vec![body];
        while let Some(part) = parts.pop() {
            match part {
                SetExpr::SetOperation { left, right, .. } => parts.extend([&**left, &**right]),
                SetExpr::Table(table) => {
                    let name = table.schema_name.iter().chain(&table.table_name);
                    self.table(&ObjectName::from(name.cloned().collect::<Vec<_>>()));
                }
                _ => {}
            }
        }
    }

    fn select_into(&mut self, into: &SelectInto) {
        for target in &into.targets {
            let parts = match (target, self.findings.dialect) {
                (Expr::Identifier(name), Dialect::Mysql) if name.value.starts_with('@') => {
                    self.findings.without_table(Verb::Set);
                    continue;
                }
                (Expr::Identifier(name), Dialect::Postgres) => vec![name.clone()],
                (Expr::CompoundIdentifier(parts), Dialect::Postgres) => parts.clone(),
                (_, Dialect::Mysql) => return self.findings.unknown(FILE),
                _ => return self.findings.unknown(UNCLEAR),
            };
            let lifetime = Lifetime::temporary_if(into.temporary);
            definitions::create(&ObjectName::from(parts), lifetime, self.findings);
        }
    }
}
